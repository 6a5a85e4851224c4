"""Notes what a piece of work reads and writes: files, variables, other programs, and warnings."""

from __future__ import annotations

import os
import shutil
import sys
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any, Callable, Iterable, Iterator

from ..describe import digest
from ..job import Job, read_file
from ..sphinx_api import interpreter

_OUTSIDE = frozenset(["subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "socket.connect"])
_EVENTS = _OUTSIDE | {"open", "os.listdir", "os.scandir", "os.rename"}
_ONLY_PASSING_ON = ("os", "collections.abc", "_collections_abc", "sphinx.util.i18n")


@dataclass
class Seen:
    """What one piece of work did."""

    files: set[str] = field(default_factory=set)  # that it read
    written: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    listed: bool = False  # looked at which files there are
    outside: bool = False  # ran a program or used the network

    def add(self, other: Seen) -> None:
        self.files |= other.files
        self.written |= other.written
        self.variables |= other.variables
        self.warnings += other.warnings
        self.listed |= other.listed
        self.outside |= other.outside


class Observer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.seen = Seen()
        self.imported: dict[str, bytes] = {}  # the source of each module of the project
        self.notes_sources = False  # whether reading a module's file now counts, as for `literalinclude`
        self._start_variables = dict(os.environ)
        self._digests: dict[str, str | None] = {}
        self._paused = False
        # Installed packages are identified by their versions. Any other file is tracked by its content.
        installed = tuple(path + os.sep for path in (sys.prefix, sys.base_prefix, *job.spare))
        editable = [
            path for path in sys.path if os.path.isabs(path) and not (path + os.sep).startswith(installed)
        ]
        editable = [path for path in editable if "site-packages" not in path and "dist-packages" not in path]
        self._tracked = tuple(path + os.sep for path in (job.root, job.scratch, *editable))
        self._installed = tuple(path for path in installed if path.startswith(self._tracked))

    def install(self, compile_once: Callable[[bytes, str, Callable[[], CodeType]], CodeType]) -> None:
        """`compile_once(source, path, compile)` gives the code of each of the project's modules."""

        def load(path: str, loader: SourceFileLoader) -> CodeType | None:
            with self.guarded():
                source = self.read(path) if self.tracks(path) else None
            if source is None:
                return None
            self.imported[path] = source
            return compile_once(source, path, lambda: loader.source_to_code(source, path))

        interpreter.load_modules_with(load)
        interpreter.on_variable_read(self._note_variable)
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(self._audit)
        else:  # Python 3.7 cannot say what a build reads.
            self.seen.outside = True

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Surrounds the cache's own work where the project's code is the caller.

        That code might catch an exception, as autodoc does, and the fault would look like the project's.
        So the process ends instead, and the host builds plainly.
        """
        try:
            yield
        except Exception:
            self._paused = True
            traceback.print_exc()
            os._exit(1)

    def tracks(self, path: str) -> bool:
        if path.startswith(self.job.library):
            return True
        return path.startswith(self._tracked) and not path.startswith(self._installed)

    @contextmanager
    def scope(self) -> Iterator[Seen]:
        """Collect what happens inside apart from the rest."""
        outer, self.seen = self.seen, Seen()
        try:
            yield self.seen
        finally:
            self.seen = outer

    @contextmanager
    def paused(self) -> Iterator[None]:
        before, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused = before

    def read(self, path: str) -> bytes | None:
        with self.paused():
            return read_file(path)

    def digest(self, path: str) -> str | None:
        if path not in self._digests:
            data = self.read(path)
            self._digests[path] = None if data is None else digest(data)
        return self._digests[path]

    def digests(self, paths: Iterable[str]) -> dict[str, str | None]:
        return {self.job.portable(path): self.digest(path) for path in sorted(paths)}

    def changed_file(self, digests: dict[str, str | None]) -> str | None:
        for path, recorded in digests.items():
            if self.digest(self.job.local(path)) != recorded:
                return f"{self.job.relative_text(path)} changed"
        return None

    def variables(self, names: Iterable[str]) -> dict[str, str]:
        """Digests, since a value may be a secret."""
        return {name: digest(self.job.portable(repr(self._start_variables.get(name)))) for name in names}

    def changed_variable(self, digests: dict[str, str]) -> str | None:
        now = self.variables(digests)
        return next((f"${name} changed" for name in sorted(digests) if now[name] != digests[name]), None)

    def forget(self, path: str) -> None:
        self._digests.pop(path, None)

    def _note_variable(self, name: str, caller: FrameType) -> None:
        # Copying all variables serves to start a program, which is noted by itself.
        copying = caller.f_code.co_name in ("__iter__", "copy")
        if not copying and not (name == "SOURCE_DATE_EPOCH" and _is_sphinx(caller)):
            self.seen.variables.add(name)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _EVENTS and not self._paused:
            with self.guarded():
                self._note_event(event, args, sys._getframe().f_back)

    def _note_event(self, event: str, args: tuple[Any, ...], caller: FrameType | None) -> None:
        if event in _OUTSIDE:
            self.seen.outside = True
            return
        target = args[1] if event == "os.rename" else args[0]
        if isinstance(target, int):
            return
        try:
            path = os.path.abspath(os.fsdecode(target or "."))
        except FileNotFoundError:  # The working folder has been deleted, so there is no such file.
            return
        if not self.tracks(path) or "__pycache__" in path or ".dist-info" in path:
            return
        if event in ("os.listdir", "os.scandir"):
            self.seen.listed |= not caller or "importlib" not in caller.f_code.co_filename
        elif event == "os.rename" or args[2] & (os.O_WRONLY | os.O_RDWR):
            self.seen.written.add(path)
            self.forget(path)
            self._before_writing(path)
        elif f"{os.sep}.git{os.sep}" in path[len(self.job.root) :]:
            self.seen.outside = True
        elif self.notes_sources or path not in self.imported:
            self.seen.files.add(path)

    def _before_writing(self, path: str) -> None:
        with self.paused():
            if self.job.leftovers:
                self.job.leftovers.keep_original(path)
            # Cached files are hard links into the store, which writing in place would damage.
            if os.path.isfile(path) and os.stat(path).st_nlink > 1:
                shutil.copyfile(path, path + ".copy")
                os.replace(path + ".copy", path)


def _is_sphinx(caller: Any) -> bool:
    """Sphinx itself wants the time for the copyright's year, and for dates that are behind placeholders."""
    while caller and caller.f_globals.get("__name__") in _ONLY_PASSING_ON:
        caller = caller.f_back
    return bool(caller) and str(caller.f_globals.get("__name__")).startswith(("sphinx.", "docbuild_guest."))
