"""Finds where a revision declares what its docs need."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from docbuild import readthedocs
from docbuild.environment.recipe import conf_py, files, poetry
from docbuild.environment.recipe.requirements import Wanted, name_of
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings

#: The line of the `install` setting that stands for what is found without it.
FOUND = "..."

_DOCS_NAMES = ("docs", "doc", "documentation", "sphinx", "rtd", "readthedocs", "build-docs", "docs-build")
_DEV_NAMES = ("dev", "develop", "development", "test", "tests")
_INSTALLERS = ("pip", "pip3", "uv", "poetry", "pdm", "pipx")
# What a command line uses to install is not what the docs need.
_TOOLS = frozenset({*_INSTALLERS, "tox", "tox-uv", "nox", "hatch", "wheel", "virtualenv", "pipenv"})
_PIP_LINE = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links)")
_TAKES_A_VALUE = re.compile(
    r"-[pC]|--(python|upgrade-strategy|exists-action|(no|only)-binary|exclude-newer|target|cache-dir"
    r"|progress-bar|config-settings|use-feature)"
)


def find(
    checkout: Checkout, settings: Settings, hosted: readthedocs.Config | None, extras: Collection[str]
) -> tuple[Wanted, str]:
    """What the docs need, and the name of the place that says so. `extras` are the library's."""
    if settings.install is None:
        return _declared(checkout, hosted, extras)
    wanted, origin = (
        _declared(checkout, hosted, extras) if FOUND in settings.install else (Wanted(checkout.root), "")
    )
    wanted.add(
        [line for line in settings.install if line != FOUND], checkout.project, "the `install` setting"
    )
    return wanted, f"{origin} and the `install` setting".removeprefix(" and ")


def _declared(
    checkout: Checkout, hosted: readthedocs.Config | None, extras: Collection[str]
) -> tuple[Wanted, str]:
    if checkout.conf is None:
        return Wanted(checkout.root), ""
    reader = _Reader(checkout, extras)
    local: dict[Path, set[str]] = {}
    if hosted:
        try:
            wanted = reader.hosted(hosted)
        except DocbuildError as error:
            # Such a file is often left stale, where the site's own settings took its place.
            log.warning("%s Looking elsewhere for what the docs need.", error.cause)
        else:
            if wanted:
                return wanted, hosted.file.name
            local = wanted.local
    for read in reader.places():
        wanted = Wanted(checkout.root, local=dict(local))
        if (origin := read(wanted)) and wanted:
            return wanted, origin
        local = wanted.local
    return Wanted(checkout.root, local=local), ""


class _Reader:
    """Each place's method adds what it finds to a `Wanted`, and returns the name of that place."""

    def __init__(self, checkout: Checkout, extras: Collection[str]) -> None:
        self.root, self.project, self.extras = checkout.root, checkout.project, extras
        self.docs = checkout.conf.parent if checkout.conf else checkout.docs
        self.pyproject = files.toml(self.project / "pyproject.toml")

    def places(self) -> list[Callable[[Wanted], str]]:
        return [self._group, self._file, self._extra, self._tox, self._tool, self._among_dev_tools]

    def hosted(self, config: readthedocs.Config) -> Wanted:
        wanted = Wanted(self.root)
        wanted.add(config.install, self.root, config.file.name)
        for words in config.commands:
            self._command(wanted, words, config.file.name)
        # pip only warns of an extra that is gone, as when it has become a dependency group.
        wanted.local.get(self.project, set()).intersection_update(self.extras)
        return wanted

    def _command(self, wanted: Wanted, words: Sequence[str], origin: str) -> None:
        programs = [word.rpartition("/")[2] for word in words]
        if "tox" in programs and "-e" in words[:-1]:
            self._tox(wanted, [words[words.index("-e") + 1]])
        if not any(program in _INSTALLERS for program in programs):
            return
        like_pip = "install" in words and any(
            program in ("pip", "pip3") for program in programs[: words.index("install")]
        )
        arguments = words[words.index("install") + 1 :] if like_pip else words
        rest = (part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word]))
        for word in rest:
            if word in ("--group", "--only-group", "-G", "-dG") or (
                word in ("--with", "--only") and "uv" not in programs
            ):
                for name in next(rest, "").split(","):
                    self._named_group(wanted, name)
            elif word in ("--extra", "--extras", "-E"):
                wanted.add([f".[{next(rest, '').replace(' ', ',')}]"], self.project, origin)
            elif word == "--all-extras":
                wanted.add([f".[{','.join(self.extras)}]"], self.project, origin)
            elif word == "--with-requirements":
                wanted.add([f"-r {next(rest, '')}"], self.root, origin)
            elif not like_pip:
                continue
            elif _PIP_LINE.fullmatch(word):
                wanted.add([f"{word} {next(rest, '')}"], self.root, origin)
            elif _TAKES_A_VALUE.fullmatch(word):
                next(rest, "")
            elif word in ("|", ">", ">>", "2>&1"):
                break
            elif not word.startswith("-") and "$" not in word and name_of(word) not in _TOOLS:
                wanted.add([word], self.root, origin)

    def _named_group(self, wanted: Wanted, name: str) -> None:
        for folder in dict.fromkeys((self.project, self.root)):
            wanted.add_group(name, folder)
        self._tool(wanted, [name])
        if name in self.extras and not wanted:
            wanted.add([f".[{name}]"], self.project, "pyproject.toml")

    def _group(self, wanted: Wanted) -> str:
        for folder in dict.fromkeys((self.project, self.root)):
            groups = files.table(files.toml(folder / "pyproject.toml"), "dependency-groups")
            if name := next((name for name in groups if name.lower() in _DOCS_NAMES), None):
                wanted.add_group(name, folder)
                return f"the `{name}` group of pyproject.toml"
        return ""

    def _extra(self, wanted: Wanted) -> str:
        name = next((name for name in _DOCS_NAMES if name in self.extras), "")
        if name:
            wanted.add([f".[{name}]"], self.project, "the packaging files")
        return f"the `{name}` extra"

    def _file(self, wanted: Wanted) -> str:
        docs = [
            folder
            for folder in (self.docs, self.docs.parent)
            if folder.is_relative_to(self.project) and folder != self.project
        ] or [self.docs]
        candidates = [
            *self._files(_DOCS_NAMES, docs),
            *(folder / f"requirements{end}" for folder in docs for end in (".txt", ".pip", ".in")),
            *self._files(_DOCS_NAMES, [self.project, self.root]),
        ]
        for path in candidates:
            if path.is_file():
                name = path.relative_to(self.root).as_posix()
                wanted.add([f"-r {os.path.relpath(path, self.project)}"], self.project, name)
                # Such a file often adds to the extra, or pins it.
                self._extra(wanted)
                return name
        return ""

    def _files(self, names: Sequence[str], folders: Sequence[Path]) -> Iterator[Path]:
        forms = (
            "requirements/{}",
            "requirements-{}",
            "requirements_{}",
            "{}-requirements",
            "{}_requirements",
            "requirements.{}",
            "requirements/requirements-{}",
        )
        for folder in folders:
            yield from (folder / f"{form.format(name)}.txt" for name in names for form in forms)

    def _tox(self, wanted: Wanted, names: Sequence[str] = _DOCS_NAMES) -> str:
        written = files.ini(self.project / "tox.ini")
        sections = {name: section for title, section in written.items() for name in _tox_names(title)}
        native = files.table(
            files.toml(self.project / "tox.toml") or files.at(self.pyproject, "tool", "tox"), "env"
        )
        for name in names:
            section: dict[str, Any] = sections.get(f"testenv:{name}") or files.table(native, name)
            if not section:
                shared = sections.get("testenv", {})
                section = {key: re.findall(rf"(?m)^{re.escape(name)}: +(.*)", shared[key]) for key in shared}
            lines = [line for dep in files.strings(section, "deps") for line in _tox_lines(dep, sections)]
            lines += [f".[{extra}]" for extra in files.strings(section, "extras") if "{" not in extra]
            lines += [f"--group {group}" for group in files.strings(section, "dependency_groups")]
            if lines:
                wanted.add(lines, self.project, "tox's settings")
                return f"tox's `{name}` environment"
        return ""

    def _tool(self, wanted: Wanted, names: Sequence[str] = _DOCS_NAMES) -> str:
        for name in names:
            if lines := self._tool_lines(name):
                wanted.add(lines, self.project, "pyproject.toml")
                return f"the `{name}` group of pyproject.toml"
        return ""

    def _tool_lines(self, name: str) -> list[str]:
        tool = files.table(self.pyproject, "tool")
        hatch = files.table(tool, "hatch", "envs", name) or files.table(
            files.toml(self.project / "hatch.toml"), "envs", name
        )
        return [
            *poetry.group(files.table(tool, "poetry"), name),
            *files.strings(tool, "pdm", "dev-dependencies", name),
            *files.strings(hatch, "dependencies"),
            *files.strings(hatch, "extra-dependencies"),
            *(f".[{extra}]" for extra in files.strings(hatch, "features")),
        ]

    def _among_dev_tools(self, wanted: Wanted) -> str:
        """Take Sphinx and its extensions out of a list that is mostly about tests and linters."""
        everything = Wanted(self.root)
        lines = [
            f"-r {path.relative_to(self.project)}"
            for path in (*self._files(_DEV_NAMES, [self.project]), self.project / "requirements.txt")
            if path.is_file()
        ]
        for name in _DEV_NAMES:
            lines += [
                f"--group {name}",
                *self._tool_lines(name),
                *files.strings(self.pyproject, "project", "optional-dependencies", name),
            ]
        for line in [*lines, *files.strings(self.pyproject, "tool", "uv", "dev-dependencies")]:
            try:
                everything.add([line], self.project, "the development requirements")
            except DocbuildError as error:
                log.debug(error.cause)
        wanted.packages += [line for line in everything.packages if conf_py.is_for_docs(name_of(line))]
        return "the development requirements"


def _tox_names(title: str) -> list[str]:
    """`[testenv:docs-{build,links}]` is the section of two environments."""
    found = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", title)
    return [f"{found[1]}{part.strip()}{found[3]}" for part in found[2].split(",")] if found else [title]


def _tox_lines(dep: str, sections: dict[str, dict[str, str]], depth: int = 0) -> Iterator[str]:
    if other := re.fullmatch(r"\{\[([^\]]+)\](\w+)\}", dep):
        for line in files.strings(sections, other[1], other[2]) if depth < 3 else ():
            yield from _tox_lines(line, sections, depth + 1)
        return
    dep = re.sub(r"\{(toxinidir|tox_root)\}", ".", dep).replace("{/}", "/")
    # What is left in braces, or after a factor (`py27: mock`), is for other environments.
    if "{" not in dep and not re.match(r"[\w!,.-]+:\s", dep):
        yield dep
