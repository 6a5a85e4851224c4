"""The questions that work can ask of the world around it, and today's answers."""

from __future__ import annotations

import fnmatch
import functools
import os
import re
import shutil
import sys
from contextlib import suppress
from typing import Any, Callable, Container, Dict, Mapping, NamedTuple, Optional, Tuple

from ..digests import digest
from ..job import Job, read_file

Question = Tuple[str, str]  # its kind, and a portable path or a name
Asked = Dict[Question, Optional[str]]
# About a path
CONTENT, KIND, SIZE, STAT, LINK = "content", "kind", "size", "stat", "link"
ENTRIES, ENTRY_STATS, MODULES = "entries", "entry stats", "modules"  # what is in a folder
MATCHES = "matches"  # the part of that which a pattern matches; the subject is the pattern's path
VARIABLE = "variable"  # with no name, all of them
LASTING = "*"  # in place of a name: all but those that shells and CI systems set anew for each run
OF_ONE_RUN = re.compile(
    r"(GITHUB|ACTIONS|RUNNER|CI|GITLAB)_|(_|(OLD)?PWD|SHLVL|HOSTNAME|SOURCE_DATE_EPOCH|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID)$"
    r"|(SSH_(CLIENT|CONNECTION|TTY)|(I?TERM|XDG)_SESSION_ID|WINDOWID|TMUX(_PANE)?|ImageVersion)$"
)
TOOL = "tool"  # which program a name on the PATH stands for
PROGRAM = "program"  # another program or the network; no two answers are the same
ONE_BUILD = "one build"  # no other build can give this answer; the subject says why
# About memory
CODE = "code"  # an owner's modules, functions and classes, with all that they hold
PLACE = (
    "place"  # an attribute of Sphinx's application, environment or builder, or an entry in a domain's data
)
A_TABLE = "a table"  # the answer for a place whose entries are watched one by one
COMMON = ("common", "")  # the settings, scripts and registered code that Sphinx consults for every page
CHANCE = ("chance", "the stream of random numbers")
USE = ("library", "")  # any of its code and data
USE_OF_CODE = ("library", "but for docstrings")
EXAMPLE = "example"  # which run of a notebook, script or directive still stands
_STEADY = (CONTENT, KIND, VARIABLE, CODE, COMMON[0])  # Replaying a page changes none of these.
_REASONS = {
    ONE_BUILD: "{}",
    VARIABLE: "${} changed",
    PROGRAM: "{} runs a program, or uses the network",
    CODE: "the code or data of {} changed",
    PLACE: "an extension's {} changed",
    COMMON[0]: "an extension changed the settings or scripts",
    ENTRIES: "files were added to {} or removed",
    MATCHES: "files that match {} were added or removed",
    EXAMPLE: "one of its examples ran again",
}


def reason(kind: str, subject: str) -> str:
    """For users, when the question has another answer."""
    if kind == VARIABLE and subject in ("", LASTING):
        return "it lists the variables, and one of them changed"
    return _REASONS.get(kind, "{} changed").format(subject)


class Loaded(NamedTuple):
    """A step in the library's history: an import, or a change that autodoc or a hook of it makes."""

    module: str
    mocks: list[str]
    part: str = ""
    annotations: dict[str, str] | None = None
    by_library: bool = False  # whether its own code made the import
    typehints: str = ""  # what sphinx-autodoc-typehints did; see adapters/typehints.py


def named(module: str, part: str) -> Any:
    """What a `Loaded` with these is about."""
    return functools.reduce(getattr, filter(None, part.split(".")), sys.modules[module])


class Answers:
    """Other modules add the kinds of question that they answer to `kinds`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._contents: dict[str, str | None] = {}  # each file is read once, until it is written
        self.standing: set[tuple[Question, str | None]] = set()  # Empty this whenever code may have run.
        self.own_files: Container[str] = ()  # The work that asks has written these, so they are no input.
        self.variables: Mapping[str, str] = os.environ
        of_paths: dict[str, Callable[[str], object]] = {
            KIND: lambda path: os.stat(path).st_mode & 0o170100,
            SIZE: os.path.getsize,
            STAT: _stat,
            LINK: lambda path: job.portable(os.readlink(path)),
            ENTRIES: lambda path: (
                _entries(path, os.path.isdir, self.own_files) if os.path.exists(path) else []
            ),
            MATCHES: self._matches,
            ENTRY_STATS: lambda path: _entries(path, _stat),
            MODULES: lambda path: [
                name.partition("-")[0] for name, fits in _entries(path, self._is_importable) if fits
            ],
        }
        self.kinds = {kind: self._of_path(answer) for kind, answer in of_paths.items()}
        # Every example asks this of the same folders, and what a build adds to the checkout does not count.
        modules = self.kinds[MODULES]
        kept = functools.lru_cache(None)(modules)
        self.kinds[MODULES] = lambda path: (kept if path.replace("<root>/", "") in job.folders else modules)(
            path
        )
        self.kinds.update({CONTENT: self._content, VARIABLE: self._variable})
        self.kinds[TOOL] = lambda name: self._content(shutil.which(name) or os.devnull)
        self.kinds[PROGRAM] = self.kinds[ONE_BUILD] = lambda _: os.urandom(8).hex()

    def forget(self, path: str = "") -> None:
        """Call this when the file changes, or with no path when any may have."""
        self._contents.pop(path, None) if path else self._contents.clear()
        if not path.startswith(self.job.scratch):
            self.standing.clear()

    def changed(self, asked: Asked) -> Question | None:
        """The first question that has another answer now. Most pages ask the same ones."""
        standing = self.standing
        for item in [item for item in asked.items() if item not in standing]:
            (kind, subject), old = item
            if self.kinds[kind](subject) != old:
                return item[0]
            if kind in _STEADY and not subject.startswith("<scratch>"):
                standing.add(item)
        return None

    def _of_path(self, answer: Callable[[str], object]) -> Callable[[str], str | None]:
        def answering(path: str) -> str | None:
            with suppress(OSError, ValueError):
                return digest(repr(answer(self.job.local(path))))
            return None

        return answering

    def _matches(self, pattern: str) -> object:
        folder, name = os.path.split(pattern)
        return _entries(folder, os.path.isdir, self.own_files, name) if os.path.exists(folder) else []

    def read(self, path: str) -> bytes | None:
        """A file's content, which spares reading it again for an answer."""
        data = read_file(path)
        self._contents[path] = None if data is None else digest(data)
        return data

    def _content(self, name: str) -> str | None:
        path = self.job.local(name)
        if path not in self._contents:
            # Sphinx compiles each catalogue in every build, and may put the time into it.
            is_compiled = path.endswith(".mo") and self.job.is_generated(path)
            data = (is_compiled and read_file(path[:-2] + "po")) or (
                read_file(path) if os.path.isfile(path) else None
            )
            self._contents[path] = None if data is None else digest(data)
        return self._contents[path]

    def _is_importable(self, path: str) -> bool:
        """What the build generates is left out: it is there or not, depending on when this is asked."""
        job = self.job
        if os.path.isdir(path):
            return not job.is_generated(path) or path[len(job.root) + 1 :] in job.folders
        return path.endswith((".py", ".pyi", ".so", ".pyd")) and not job.is_generated(path)

    def _variable(self, name: str) -> str | None:
        """A digest, since a value may be a secret."""
        now = self.variables
        if name == LASTING:
            now, name = {key: each for key, each in now.items() if not OF_ONE_RUN.match(key)}, ""
        return digest(self.job.portable(repr(now.get(name) if name else sorted(now.items()))))


def _stat(path: str) -> object:
    facts = os.stat(path)
    return facts.st_mode, facts.st_size, facts.st_mtime_ns


def _entries(
    folder: str, fact: Callable[[str], object], left_out: Container[str] = (), pattern: str = "*"
) -> list[Any]:
    names = sorted(fnmatch.filter(os.listdir(folder), pattern))
    paths = {name: os.path.join(folder, name) for name in names if name != "__pycache__"}
    return [(name, fact(path)) for name, path in paths.items() if path not in left_out]
