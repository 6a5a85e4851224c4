"""Gathers pip requirement lines, following the files and groups that they name."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files
from docbuild.environment.recipe.requirement_line import SLOPPY, extras_of, parse
from docbuild.errors import DocbuildError
from docbuild.settings import PACKAGING_FILES

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--no-index", "--pre")
_URL = re.compile(r"(?!file:)[a-z][a-z0-9+]*://\S+", re.IGNORECASE)
# A path in the repository, as `./lib[extra]`, `lib[extra] @ file:lib` or `file:lib#egg=lib`.
_LOCAL = re.compile(
    r"(?:[\w.-]+(?:\[(?P<named>[^\]]*)\])?\s*@\s*)?(?:file:(?://)?)?(?P<path>[^\[;#]+?)(?:#egg=[\w.-]+)?\s*(?:\[(?P<extras>[^\]]*)\])?\s*(?:;.*)?"
)
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_DEEPEST = 50
_OR_SET_INSTALL = "or list the packages in `install` (in `overrides` for old versions)."


@dataclass
class Wanted:
    """What a revision asks to have installed. `root` is the repository, which no path may leave."""

    root: Path
    packages: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  #: Lines that say where packages come from.
    local: dict[Path, set[str]] = field(default_factory=dict)  #: Projects in the repository, with extras.
    bare: set[Path] = field(default_factory=set)  #: Those of them that come without their dependencies.
    by_uv: bool = False  #: Whether the recipe installs with uv, which prefers the first index.
    #: The lines that only come with uv's default groups, which are mostly for tests.
    incidental: list[str] = field(default_factory=list)
    chosen: set[str] = field(default_factory=set)  #: The packages that the user's settings name.
    origins: dict[str, str] = field(default_factory=dict)  #: Who asks for each line.
    _read: set[tuple[Path, object]] = field(default_factory=set)  #: Files and groups, which may form cycles.

    def __bool__(self) -> bool:
        return bool(self.packages or any(self.local.values()))

    def add(self, lines: Iterable[str], cwd: Path, origin: str) -> None:
        """Add lines as pip would read them when run in `cwd`. `origin` names their source in messages."""
        for line in lines:
            self._line(line, cwd, cwd, origin, self.packages, 0)

    def add_group(self, name: str, folder: Path, depth: int = 0) -> None:
        """Add a dependency group of the pyproject.toml in `folder`, or with `*` all of them."""
        if (folder, name) in self._read or depth > _DEEPEST:
            return
        self._read.add((folder, name))
        groups: dict[str, Any] = files.table(files.toml(folder / "pyproject.toml"), "dependency-groups")
        for key in groups:
            if name == "*" or canonicalize_name(key) == canonicalize_name(name):
                self.add(files.strings(groups, key), folder, f"the `{key}` group of pyproject.toml")
                for item in files.items(groups, key):
                    if included := files.string(item, "include-group"):
                        self.add_group(included, folder, depth + 1)

    def _line(self, line: str, base: Path, cwd: Path, origin: str, into: list[str], depth: int) -> None:
        """Add one line. `base` is the folder of its file, and `into` is `packages` or `constraints`."""
        line = re.sub(r"(^|\s)#.*", "", line.replace("\xa0", " ").replace("\ufeff", "")).strip()
        line = re.sub(r"\s--(hash|global-option|install-option|config-settings)\b.*", "", line).strip()
        if not line:
            return
        if "\0" in line or "\n" in line:
            raise _bad(line, origin)
        option = _OPTION.fullmatch(line)
        flag, value = (option[1], option[2].strip("\"' ")) if option else ("", line)
        if flag in ("-r", "--requirement", "-c", "--constraint"):
            into = into if flag in ("-r", "--requirement") else self.constraints
            self._file(value, base, cwd, origin, into, depth)
        elif flag == "--group":
            file, _, name = value.rpartition(":")
            self.add_group(name, (cwd / file).parent if file else cwd)
        elif flag in _INDEX_OPTIONS:
            place = self._path(value, base, cwd) if flag in ("-f", "--find-links") else None
            self.options.append(f"{flag} {place.as_uri() if place else value}".strip())
        elif flag in ("", "-e", "--editable"):
            known = len(into)
            self._requirement(value, base, cwd, origin, into, editable=bool(flag))
            self.origins |= dict.fromkeys(into[known:], origin)

    def _file(self, name: str, base: Path, cwd: Path, origin: str, into: list[str], depth: int) -> None:
        if _URL.fullmatch(name):
            into.append(f"-r {name}")
            return
        path = self._path(name, base, cwd)
        if path is None or not path.is_file() or depth > _DEEPEST:
            raise DocbuildError(
                "bad-requirements",
                f"{origin} names the requirements file {name}, which this revision does not have.",
                f"Correct the path, {_OR_SET_INSTALL}",
            )
        if path.name in PACKAGING_FILES:  # uv takes the project's dependencies from it.
            self.local.setdefault(path.parent, set())
        elif (path, into is self.packages) not in self._read:
            self._read.add((path, into is self.packages))
            content = re.sub(r"(?m)^\s*#.*", "", files.text(path))
            for line in re.sub(r"\\[ \t]*(\n|$)", " ", content).splitlines():
                self._line(line, path.parent, cwd, path.relative_to(self.root).as_posix(), into, depth + 1)

    def _requirement(
        self, line: str, base: Path, cwd: Path, origin: str, into: list[str], editable: bool
    ) -> None:
        if _URL.match(line):
            into.append(line)
            return
        if requirement := parse(line):
            # `-e lib`, `lib.whl` and `lib @ file:lib` are valid requirements, but they name paths.
            names_a_path = editable or line.endswith(_ARCHIVES) or requirement.url
            if not names_a_path or _URL.match(requirement.url or ""):
                into.append(str(requirement))
                return
        local = _LOCAL.fullmatch(
            re.sub(r"\$?\{(PROJECT_ROOT|root:uri|root)\}", ".", line).replace("///.", ".")
        )
        path = self._path(local["path"], cwd, base) if local else None
        if local and path and (path.is_dir() or path.name.endswith(_ARCHIVES)):
            if into is self.packages:
                extras = extras_of(f"project[{local['extras'] or local['named'] or ''}]")
                self.local.setdefault(path, set()).update(extras)
        elif SLOPPY.fullmatch(line):
            into.append(line)
        else:
            raise _bad(line, origin)

    def _path(self, written: str, *bases: Path) -> Path | None:
        """The path from the first of `bases` at which it exists inside the repository."""
        for base in bases:
            path = Path(os.path.normpath(base / written.strip().replace("\\", "/")))
            if path.is_relative_to(self.root) and os.path.exists(path):
                return path
        return None


def _bad(line: str, origin: str) -> DocbuildError:
    return DocbuildError(
        "bad-requirements",
        f"{line[:200]!r} in {origin} is neither a requirement nor a path in this revision.",
        f"Correct that line, {_OR_SET_INSTALL}",
    )
