"""Notes what a piece of work asks of the world around it, and which files it writes."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, Callable, ContextManager, Iterator

from ..job import Job, read_file
from ..sphinx_api import interpreter, startup
from . import answers as kinds
from .answers import Answers, Asked, Loaded, Question
from .calls import Calls
from .owners import LIBRARY, TRUSTED, Owners, scope_of

PROGRAMS = {"subprocess.Popen", "socket.connect"}
PROGRAMS |= {f"os.{name}" for name in ("system", "posix_spawn", "spawn", "exec", "fork", "forkpty")}
TEMPORARY = {"tempfile.mkdtemp", "tempfile.mkstemp"}
FOLDERS = {"os.listdir", "os.scandir"}
MOVES, REMOVALS = {"os.rename", "os.link", "os.symlink"}, {"os.remove", "shutil.rmtree"}
_EVENTS = frozenset({"open"} | PROGRAMS | TEMPORARY | FOLDERS | MOVES | REMOVALS)
BY_DESCRIPTOR = "lists a folder by its descriptor, as `os.fwalk` does"
_SPHINX = (TRUSTED, "")
_RAW_STAT = {"stat", "lstat", "getmtime", "getctime", "getatime"}


class Postponed(BaseException):
    """A worker has met work that only the main process may do, in its turn."""


@dataclass
class Seen:
    """What one piece of work did."""

    asked: Asked = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    spilled: set[Question] = field(default_factory=set)  # files that it wrote outside the build's folders
    private: tuple[str, ...] = ()  # its own temporary files and folders
    warnings: list[str] = field(default_factory=list)
    leaves: str = ""  # what it leaves for later work that cannot be replayed
    documents: bool = False  # it is autodoc's, so the files that it reads count as the library's
    looks: bool = False  # as part of that, foreign code has used one of the library's objects
    known_program: bool = False  # an adapter answers for the programs that it starts

    def owners(self) -> str:
        """Names the foreign code that ran."""
        return " or ".join(name for kind, name in self.asked if kind == kinds.CODE) or "Sphinx"


class _Thread(threading.local):
    paused = False


class _Pause:
    """A build enters a million of these, for which a generator is too slow."""

    __slots__ = ("_is_guard", "_other", "_thread")

    def __init__(self, thread: _Thread, paused: bool, is_guard: bool) -> None:
        self._thread, self._other, self._is_guard = thread, paused, is_guard

    def __enter__(self) -> None:
        self._other, self._thread.paused = self._thread.paused, self._other

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if self._is_guard and isinstance(error, Exception):
            traceback.print_exception(type(error), error, error.__traceback__)
            os._exit(1)
        self._thread.paused = self._other


class Observer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.owners = Owners(job)
        self.answers = Answers(job)
        self.seen = self._of_build = Seen()
        self.library: Asked = {}  # what was asked while the library, or a package, was imported or run
        self.by_library: set[Question] = set()  # the part of that which its own code asked
        self.calls = Calls()
        self.imported: dict[str, bytes] = {}  # the source of each module of the project
        self.loaded: list[Loaded] = []
        self.temporary: list[str] = []
        self.touched: set[str] = set()  # every path of which this process has heard
        self.in_worker = False
        self.on_import: Callable[[], None] = lambda: None
        self.on_trees: Callable[[], None] = lambda: None
        self.on_program: Callable[[], None] = lambda: None
        self._thread = _Thread()
        self._lister: object = None  # the code that last listed the variables
        self._not_own: set[str] = set()  # the names of installed modules
        self._diverted: Callable[[str, tuple[Any, ...]], None] | None = None
        home = os.path.expanduser("~")
        caches = (os.environ.get("XDG_CACHE_HOME") or f"{home}/.cache", f"{home}/Library/Caches")
        self.ignored = (*self.owners.installed, *caches, "/proc/", "/sys/", "/dev/")

    def install(self, compile_once: Callable[[bytes, str, Callable[[], CodeType]], CodeType]) -> None:
        """`compile_once(source, path, compile)` gives the code of each of the project's modules."""

        def load(path: str, loader: SourceFileLoader) -> CodeType | None:
            with self.guarded():
                is_projects = self.owners.is_projects(path) and not loader.name.startswith("docbuild_guest")
                source = read_file(path) if is_projects else None
            if source is None:
                return None
            if self._diverted:
                self._diverted("module", (path,))
            else:
                self.on_import()
                is_nested = self.owners.behalf() == LIBRARY
                self.loaded.append(Loaded(loader.name, startup.current_mocks(), by_library=is_nested))
            self.imported[path] = source
            code = compile_once(source, path, lambda: loader.source_to_code(source, path))
            self.calls.add(path, code)
            return code

        interpreter.load_modules_with(load)
        interpreter.on_variable_read(lambda name: self._hear("variable", (name,)))
        interpreter.on_path_asked(lambda function, path: self._hear(function, (path,)))
        interpreter.on_process_started(lambda: self._hear("os.fork", ()))
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(lambda event, args: self._hear(event, args) if event in _EVENTS else None)
        else:  # Python 3.7 cannot say what a build reads.
            self.ask(kinds.PROGRAM, "Python 3.7")

    def divert(self, hear: Callable[[str, tuple[Any, ...]], None]) -> None:
        """From now on this process runs an example, and `hear` gets the events of all its threads."""
        self._diverted = hear
        self._thread.paused = _Thread.paused = True

    def own_modules(self) -> list[tuple[str, Any, str]]:
        """The project's modules, each after its name and before its file."""
        modules, found = dict(sys.modules), []
        for name in sorted(modules.keys() - self._not_own):
            path = scope_of(modules[name]).get("__file__")
            if (
                isinstance(path, str)
                and self.owners.is_projects(path)
                and not name.startswith("docbuild_guest")
            ):
                found.append((name, modules[name], path))
            elif isinstance(path, str) and path.startswith(self.owners.installed):
                self._not_own.add(name)
        return found

    def compiled_modules(self) -> list[str]:
        """The project's modules whose import is not seen."""
        return [self.job.portable(path) for _, _, path in self.own_modules() if path not in self.imported]

    def guarded(self) -> ContextManager[None]:
        """Surrounds the cache's own work, which is not observed, where the project's code is the caller.

        That code might catch an exception, as autodoc does, and the fault would look like the project's.
        So the process ends instead, and the host builds plainly.
        """
        return _Pause(self._thread, True, is_guard=True)

    def paused(self, paused: bool = True) -> ContextManager[None]:
        return _Pause(self._thread, paused, is_guard=False)

    @property
    def is_paused(self) -> bool:
        return self._thread.paused

    @contextmanager
    def scope(self, seen: Seen | None = None) -> Iterator[Seen]:
        """Collect what happens inside apart from the rest."""
        outer, self.seen = self.seen, seen or Seen()
        self.answers.standing.clear()
        try:
            yield self.seen
        finally:
            self.answers.standing.clear()
            self.seen = outer

    def answer(self, kind: str, subject: str) -> str | None:
        with self.guarded():
            return self.answers.kinds[kind](subject)

    def ask(self, kind: str, subject: str = "") -> None:
        if (kind, subject) not in self.seen.asked:
            self.seen.asked[kind, subject] = self.answer(kind, subject)

    def changed(self, asked: Asked) -> Question | None:
        """The first question that has another answer now."""
        with self.paused():
            return self.answers.changed(asked)

    def needs_turn(self) -> None:
        """Call this before something that a worker must not do."""
        if self.in_worker:
            self.seen.leaves = "it was put off"  # in case the exception is caught
            raise Postponed

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if self._diverted:
            self._diverted(event, args)
        elif not self._thread.paused:
            with self.guarded():
                self._take(event, args)

    def _take(self, event: str, args: tuple[Any, ...]) -> None:
        if event in PROGRAMS:
            if event != "os.fork" or self.owners.caller()[0] != TRUSTED:  # Sphinx's own workers report back.
                self._program()
        elif event == "variable":
            self._variable(args[0])
        elif event in TEMPORARY:
            self.temporary.append(args[0])
            if self.owners.setting_up:
                self.job.label_temporary(args[0])
            else:
                self.seen.private += (args[0],)
        elif event in MOVES:
            self._move(self._path(args[0]), self._path(args[1]), event == "os.symlink")
        elif event in REMOVALS:
            if args[1:] in ((), (None,), (-1,)):  # Otherwise the name is relative to an open folder.
                self._move(self._path(args[0]), "", False)
        elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
            self._write(self._path(args[0]), keeps_content=not args[2] & (os.O_TRUNC | os.O_EXCL))
        elif event in FOLDERS and isinstance(args[0], int):
            self._list_by_descriptor(event)
        else:
            self._read(event, self._path(args[0]))

    def _path(self, name: Any) -> str:
        """The absolute path, or "" if no page can depend on it."""
        try:
            path = self.job.absolute(os.fsdecode(name or "."))
        except (TypeError, FileNotFoundError):  # It is a descriptor, or the working folder is gone.
            return ""
        self.touched.add(path)
        if path.startswith(self.job.doctrees) and self.owners.caller()[0] != TRUSTED:
            # Extensions keep folders of their own there too.
            top = path[len(self.job.doctrees) + 1 :].partition(os.sep)[0]
            if path.endswith(".doctree") or os.path.isdir(os.path.join(self.job.docs, top)):
                self.on_trees()
        if "__pycache__" in path or path.endswith(".doctree") or path.startswith(self.seen.private):
            return ""
        if path.startswith(tuple(self.temporary)) and self.job.portable(path) == path:
            self.seen.leaves = (
                self.seen.leaves or f"{self.owners.caller()[0]} keeps data across pages in a temporary file"
            )
            return ""
        return "" if path.startswith(self.ignored) and not self.owners.is_projects(path) else path

    def _note(self, kind: str, subject: str, behalf: str) -> None:
        """A library or package may keep what it learns, for work that does not ask again."""
        if not behalf and (not self.seen.documents or self.owners.caller()[0] != TRUSTED):
            self.ask(kind, subject)
        if (behalf or self.seen.documents) and (kind, subject) not in self.library:
            self.library[kind, subject] = self.answer(kind, subject)
        if behalf == LIBRARY:
            self.by_library.add((kind, subject))

    def _program(self) -> None:
        self.on_program()
        self.answers.forget()
        nearest, behalf = self.owners.caller()[0], self.owners.behalf()
        if not self.seen.known_program and behalf in ("", LIBRARY):
            self.needs_turn()
            self.ask(kinds.PROGRAM, nearest)
            self._note(kinds.PROGRAM, nearest, behalf)

    def _variable(self, name: str) -> None:
        (nearest, through), behalf = self.owners.caller(), self.owners.behalf()
        # Sphinx itself wants the time for the copyright's year; if it formats a date, an extension has asked.
        # A package that reads it at import, as NumPy does for generated code, shows it on no page.
        if (
            name
            and behalf == LIBRARY
            and kinds.OF_ONE_RUN.match(name)
            and self._lister == self.owners.place()
        ):
            is_incidental: object = True  # as in `dict(os.environ)`
        elif name:
            is_incidental = through & {"__iter__", "copy"} or (
                name == "SOURCE_DATE_EPOCH"
                and (nearest in _SPHINX or behalf not in ("", LIBRARY))
                and not self.owners.is_running("format_date")
            )
        else:
            self._lister = self.owners.place()
            is_incidental = behalf not in ("", LIBRARY) or nearest in _SPHINX or "_execute_child" in through
        if not is_incidental:
            # A library lists them to find those with its own prefix.
            self._note(kinds.VARIABLE, name or kinds.LASTING * (behalf == LIBRARY), behalf)

    def _read(self, event: str, path: str) -> None:
        if not path or path in self.seen.written:
            return
        if event == "stat" and self.seen is self._of_build and self.job.is_generated(path):
            return  # The build as a whole makes the same files from the same input.
        caller, through = self.owners.caller()
        kind = kind_of_question(event, caller, through)
        if kind == kinds.ENTRIES and "_glob1" in through:
            kind, path = kinds.MATCHES, os.path.join(path, os.fsdecode(interpreter.pattern_of_glob()))
        if kind == kinds.STAT and path in sys.path:
            kind = kinds.KIND  # Whoever lists installed packages keeps them by that time.
        name, behalf = (self.job.portable(path), self.owners.behalf()) if kind else ("", "")
        if f"{os.sep}.git{os.sep}" in path[len(self.job.root) :]:
            self._program()
        elif kind and (behalf in ("", LIBRARY) or name != path):
            self.answers.own_files = self.seen.written
            self._note(kind, name, LIBRARY if kind == kinds.MODULES else behalf)
            self.answers.own_files = ()

    def _list_by_descriptor(self, event: str) -> None:
        (caller, through), behalf = self.owners.caller(), self.owners.behalf()
        if kind_of_question(event, caller, through) and behalf in ("", LIBRARY):
            self._note(kinds.ONE_BUILD, f"{caller} {BY_DESCRIPTOR}", behalf)

    def _write(self, path: str, keeps_content: bool = False) -> None:
        if path and self.job.portable(path) == path:
            self.seen.spilled.add((kinds.CONTENT, path))
        elif path in self.seen.written:
            self.answers.forget(path)
        elif path:
            if keeps_content or (os.path.exists(path) and self.owners.foreign_code_is_running()):
                self.needs_turn()
            if keeps_content:
                self.ask(kinds.CONTENT, self.job.portable(path))
            self.seen.written.add(path)
            self.answers.forget(path)
            self.protect(path)

    def protect(self, path: str) -> None:
        """Call this before a file is written to."""
        if self.job.leftovers:
            self.job.leftovers.keep_original(self.job.behind_links(path))
        # Cached files are hard links into the store, which writing in place would damage.
        if os.path.isfile(path) and os.stat(path).st_nlink > 1:
            shutil.copyfile(path, path + ".copy")
            os.replace(path + ".copy", path)

    def _move(self, source: str, target: str, is_symlink: bool) -> None:
        """Removing, renaming and linking. Only what stays among the work's own files can be replayed."""
        is_own = source in self.seen.written or not os.path.lexists(source)
        if (is_symlink or not is_own) and self.job.portable(target or source) != (target or source):
            self.needs_turn()
            self.seen.leaves = self.seen.leaves or f"{self.owners.caller()[0]} removes or links files"
            self.answers.forget()
            if is_symlink or (target and self._is_input(source)):
                # What is read under the new name would pass for the build's own work.
                self.ask(kinds.ONE_BUILD, f"{self.owners.caller()[0]} renames or links files")
                self.job.links += (target + os.sep,) * is_symlink
        self._write(target)

    def _is_input(self, path: str) -> bool:
        return not self.job.is_generated(path) or path[len(self.job.root) + 1 :] in self.job.folders


def kind_of_question(event: str, caller: str, through: set[str]) -> str:
    """`through` has the functions of Python's own that led to `event`, which show what is wanted."""
    if through & {"makedirs", "mkdir", "rmtree"} or ("realpath" in through and event != "readlink"):
        return ""
    if event in FOLDERS and through & {"_fill_cache", "children"}:  # Python looks for modules or metadata.
        return kinds.MODULES
    if event in FOLDERS:
        return kinds.ENTRY_STATS if event == "os.scandir" and not through else kinds.ENTRIES
    if event == "open" or "checkcache" in through:
        return kinds.CONTENT
    if event == "readlink" or through & {"islink", "is_symlink"}:
        return kinds.LINK
    if event != "access" and through <= _RAW_STAT and caller != TRUSTED:
        return kinds.STAT
    return kinds.SIZE if "getsize" in through else kinds.KIND
