"""Reads a tox environment from tox.ini, tox.toml or pyproject.toml: its packages, and its commands."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from docbuild.environment.recipe import files
from docbuild.environment.recipe.readers.context import DOCS_NAMES, Context
from docbuild.environment.recipe.requirements import Wanted

_FACTORS = re.compile(r"([\w!,.-]+):\s+(.*)")
_SUBSTITUTION = re.compile(r"\{([^{}]*)\}")


def read(context: Context, wanted: Wanted, names: Sequence[str] = DOCS_NAMES) -> str:
    for name in names:
        section = _section(context.project, name)
        lines = [_substitute(dep, name, Path()) for dep in section("deps")]
        lines += [f".[{extra}]" for extra in section("extras")]
        lines += [f"--group {group}" for group in section("dependency_groups")]
        # What is left in braces is for tox to work out.
        if lines := [line for line in lines if "{" not in line]:
            wanted.add(lines, context.project, "tox's settings")
            return f"tox's `{name}` environment"
    return ""


def script(project: Path, name: str) -> str:
    """The environment's commands as a shell script, or nothing if only tox can tell what they are."""
    section = _section(project, name)
    lines = [f"cd {folder}" for folder in section("changedir") or section("change_dir")]
    pairs = (line.partition("=") for line in section("setenv") or section("set_env"))
    lines += [f'export {key.strip()}="{value.strip()}"' for key, sign, value in pairs if sign]
    commands = [*section("commands_pre"), *section("commands"), *section("commands_post")]
    lines += [f"{line[1:]} || true" if line[0] == "-" else line for line in commands]
    # tox puts its values inside quotes too, where the shell would not fill in a variable.
    is_plain = shlex.quote(str(project)) == str(project)
    text = _substitute(
        "\n".join(["cd {toxinidir}", *lines]), name, project if is_plain else Path("$TOX_ROOT")
    )
    if not commands or "{" in text:
        return ""
    start = "" if is_plain else f"TOX_ROOT={shlex.quote(str(project))}\nIFS=\n"
    return start + text.replace("\1", "{").replace("\2", "}")


def _section(project: Path, name: str) -> "_Section":
    written = files.ini(project / "tox.ini")
    sections = {each: section for title, section in written.items() for each in _section_names(title)}
    toml = files.toml(project / "tox.toml") or files.at(files.toml(project / "pyproject.toml"), "tool", "tox")
    own = sections.get(f"testenv:{name}") or files.table(toml, "env", name)
    return _Section(name, own, sections)


class _Section:
    """Call it with a key, for those of its lines that apply to one environment."""

    def __init__(self, name: str, own: dict[str, Any], sections: dict[str, dict[str, str]]) -> None:
        self.factors, self.own, self.sections = set(name.split("-")), own, sections

    def __call__(self, key: str) -> list[str]:
        if self.own:
            return list(self._lines(self.own.get(key), 0))
        # The section that all environments share may have lines for one alone, such as `docs: furo`.
        shared = files.strings(self.sections, "testenv", key)
        return list(self._lines([line for line in shared if _FACTORS.fullmatch(line)], 0))

    def _lines(self, value: Any, depth: int) -> Iterator[str]:
        if isinstance(value, dict):
            value = [f"{key}={text}" for key, text in value.items() if isinstance(text, str)]
        for item in (
            value if isinstance(value, list) else re.sub(r"\\\n", " ", files.string(value)).split("\n")
        ):
            line = " ".join(map(_word, item)) if isinstance(item, list) else files.string(item).strip()
            if condition := _FACTORS.fullmatch(line):
                line = condition[2] if any(map(self._holds, condition[1].split(","))) else ""
            if other := re.fullmatch(r"\{\[([^\]]+)\](\w+)\}", line):
                yield from (
                    self._lines(files.at(self.sections, *other.groups()), depth + 1) if depth < 3 else ()
                )
            elif line:
                yield line

    def _holds(self, condition: str) -> bool:
        return all(
            (part.lstrip("!") in self.factors) != part.startswith("!") for part in condition.split("-")
        )


def _word(word: Any) -> str:
    if files.string(word, "replace") == "posargs":
        return f"{{posargs:{' '.join(files.strings(word, 'default'))}}}"
    if not isinstance(word, str):
        return "{?}"
    return '"{}"'.format(re.sub(r'(["$`\\])', r"\\\1", word)) if "{" in word else shlex.quote(word)


def _section_names(title: str) -> list[str]:
    """`[testenv:docs-{build,links}]` is the section of two environments."""
    found = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", title)
    return [f"{found[1]}{part.strip()}{found[3]}" for part in found[2].split(",")] if found else [title]


def _substitute(text: str, name: str, root: Path) -> str:
    """Fill in tox's values. The shell's own braces are written as the characters 1 and 2."""
    work = f"{root}/.tox"
    values = {"toxinidir": str(root), "toxroot": str(root), "toxworkdir": work, "workdir": work, "/": "/"}
    values |= {"envname": name, "envdir": f"{work}/{name}", "envtmpdir": f"{work}/{name}/tmp", ":": ":"}
    values |= {"envpython": "python", "tempdir": f"{work}/tmp", "envlogdir": f"{work}/{name}/log"}

    def fill(found: re.Match[str]) -> str:
        kind, _, rest = found[1].partition(":")
        if kind == "tty":
            return rest.partition(":")[2]
        if kind == "posargs" and root.parts:
            return f"$\1@:-{rest}\2"
        if kind == "env" and root.parts:
            return "$\1{}:-{}\2".format(*rest.partition(":")[::2])
        return values.get(found[1].replace("_", ""), found[0])

    text = re.sub(r"\{env_?bin_?dir\}(/|\{/\})", "", text)
    return _SUBSTITUTION.sub(fill, _SUBSTITUTION.sub(fill, text))
