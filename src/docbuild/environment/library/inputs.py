"""Tells which of a checkout's files a wheel rests on, and which of those its compiled part does."""

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from docbuild import cache
from docbuild.environment.recipe import files
from docbuild.git import Git
from docbuild.records import Checkout

# Words in the build files which suggest that the version comes from git.
_ASKS_GIT = re.compile(
    r"\bgit\b(?!\+)|scm|vcs|versioneer|versioningit|dunamai|\bpbr\b|miniver|dynamic.versioning"
)
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml", "hatch_build.py", "meson.build")
_PAGES = (".rst", ".md", ".ipynb", ".png", ".jpg", ".svg", ".css", ".html", "/conf.py")
# These are read for the wheel's description, which is no reason to compile.
_PROSE = re.compile(r"(?i)(.*/)?(README|CHANGE|HISTORY|NEWS|AUTHORS|LICEN[CS]E)[^/]*")
# A compiler reads such a file only if a source or a build script names it.
_ENDS = (
    r"\.(?:pyi?|rst|md|txt|ipynb|png|jpe?g|gif|svg|ico|pdf|css|html|js|bib|pot?|ya?ml|ini|csv|jinja2?|tex)"
)
_INERT = re.compile(
    rf"(?!.*(CMakeLists|meson_options)\.txt$).*{_ENDS}|\.github/.*|docbuild\.toml|(uv|poetry|pdm|pixi)\.lock"
    r"|CHANGE\w*|HISTORY|NEWS|AUTHORS|README|(.*/)?[Dd]ocs?/(.*\.json|(.*/)?Makefile|.*\.bat)"
)
_SCRIPT = re.compile(r"(.*/)?(CMakeLists\.txt|.*\.(cmake|sh|mk)|Makefile)")
_LISTS_ALL = ("meson.build", "MANIFEST.in", "pyproject.toml", "setup.cfg")


@dataclass(frozen=True)
class Inputs:
    folder: Path
    checkout: Checkout

    @cached_property
    def build_text(self) -> str:
        """Addresses are dropped, since a link to the repository would look like a use of git."""
        return re.sub(r"\w+://\S+", "", "".join(files.text(self.folder / name) for name in _BUILD_FILES))

    @cached_property
    def states(self) -> dict[str, str]:
        """Every file of the repository but the docs' pages, each with what stands for its content."""
        root, git = self.checkout.root, Git(self.checkout.root)
        docs = f"{self.checkout.docs.relative_to(root).as_posix()}/"
        listed = dict(line.partition("\t")[::-2] for line in git("ls-files", "--stage", "-z").split("\0"))
        for path in filter(None, git("ls-files", "--modified", "--others", "-z").split("\0")):
            file = root / path
            listed[path] = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
            if file.is_dir():  # This is a submodule with changes.
                listed[path] = Git(file)("diff", "HEAD")

        def is_page(path: str) -> bool:
            return (
                path.startswith(docs)
                and path.endswith(_PAGES)
                and posixpath.basename(path) not in self.build_text
            )

        return {
            path: state for path, state in listed.items() if not is_page(path) and "__pycache__/" not in path
        }

    @cached_property
    def history(self) -> list[object]:
        """What the build may learn from git, or nothing if it does not ask."""
        # setup.py may hand work to the repository's other modules.
        names = re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", files.text(self.folder / "setup.py"))
        imports = any(
            (self.folder / name).is_dir() or (self.folder / f"{name}.py").is_file() for name in names
        )
        if not (imports or _ASKS_GIT.search(self.build_text)):
            return []
        revision = self.checkout.revision
        return [revision.commit, revision.dirty, Git(self.checkout.root).attempt("describe", "--tags").text]

    def used(self, read: Collection[str] | None, made: Iterable[Path]) -> list[str] | None:
        """The inert files that had a part in a build, by what it has `read` and `made`. None is for all.

        A pattern such as `data/*.txt` stands for a folder whose files of that kind were all read.
        """
        if read is None:
            return None
        names = set()
        for file in made:  # It may be a source that was moved, translated or compiled.
            names |= {file.name, f"{file.name.partition('.')[0]}.py"}
        for path in self.states:
            if not _INERT.fullmatch(path) and not path.endswith(_LISTS_ALL) and not path.startswith("."):
                end = rb"\b" if _SCRIPT.fullmatch(path) else rb'"'
                with suppress(OSError), open(self.checkout.root / path, "rb") as source:
                    text = source.read(files.MAX_BYTES)
                    for found in re.finditer(_ENDS.encode() + end, text):
                        before = re.split(rb"[^\w.-]", text[max(found.start() - 99, 0) : found.start()])[-1]
                        if before or (
                            text[found.start() - 1 : found.start()] == b"*" and "cmake" in path.lower()
                        ):
                            names.add(os.fsdecode(before + found[0].rstrip(b'"')))
        inert = list(filter(_INERT.fullmatch, self.states))
        # An ending with no name before it comes from a pattern, as in CMake's `file(GLOB`.
        used = {
            path
            for path in inert
            if {posixpath.basename(path), posixpath.splitext(path)[1]} & names
            or (path in read and not _PROSE.fullmatch(path))
        }
        whole = {_pattern(path) for path in used if "/" in path} - {
            _pattern(path) for path in inert if path not in used
        }
        return sorted(used | whole)

    def digest(self, used: Collection[str] | None) -> str:
        """Of all that goes into compiling, if the build uses the same inert files as before."""
        chosen = set(used or ())
        states = {
            path: state
            for path, state in self.states.items()
            if used is None or not _INERT.fullmatch(path) or path in chosen or _pattern(path) in chosen
        }
        packages = {posixpath.dirname(path) for path in self.states if path.endswith("/__init__.py")}
        return cache.key(states, sorted(name for name in packages if posixpath.dirname(name) not in packages))

    def prose(self, read: Collection[str] | None) -> dict[str, str]:
        return {path: self.states.get(path, "") for path in read or () if _PROSE.fullmatch(path)}


def _pattern(path: str) -> str:
    return f"{posixpath.dirname(path)}/*{posixpath.splitext(path)[1]}"


def machine(variables: dict[str, str]) -> str:
    """A digest that changes when a compiler, a program or a library's headers are installed."""
    folders = [
        *variables.get("PATH", "").split(os.pathsep),
        "/usr/include",
        "/usr/local/include",
        "/opt/homebrew/include",
    ]
    listings = [
        sorted(os.listdir(folder))
        for folder in folders
        if os.path.isdir(folder) and os.access(folder, os.R_OK)
    ]
    chosen = re.compile(
        r"CC|CXX|FC|\w*FLAGS|(?!GITHUB_|CI_|RUNNER_|DOCBUILD_|READTHEDOCS_)\w*(PATH|_HOME|_DIR|_ROOT|_CONFIG|_ARGS)"
    )
    return cache.key(listings, {name: value for name, value in variables.items() if chosen.fullmatch(name)})
