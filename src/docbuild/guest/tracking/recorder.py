"""Logs what an example uses, from inside each process that runs some of it.

All those processes append to one file. Events are written as they happen, since a process may be killed.
"""

from __future__ import annotations

import atexit
import glob
import marshal
import os
import pickle
import re
import signal
import sys
import threading
from contextlib import suppress
from itertools import islice, takewhile
from types import CodeType, FrameType, FunctionType
from typing import Any, Callable, Iterator

from ..digests import digest
from ..job import Job, read_file, write_file
from ..sphinx_api import executed
from . import answers as kinds
from .observer import BY_DESCRIPTOR, FOLDERS, MOVES, PROGRAMS, REMOVALS, TEMPORARY, Observer, kind_of_question
from .owners import LIBRARY, PYTHON, TRUSTED, scope_of

LOG = "DOCBUILD_EXAMPLE_LOG"
_AHEAD = "-ahead"
_BOOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot")
# What these print follows from their input, their version and the machine.
_FILTERS = re.compile(
    r"(dot|neato|twopi|circo|s?fdp|ffmpeg|magick|convert|optipng|gs|(pdf|xe|lua)?(la|hb)?tex|dvipng|kpsewhich|pandoc"
    r"|fc-list|uname|lscpu|sysctl|file|ldconfig|gcc|ld|objdump)$"
)
_PYTHON = re.compile(r"python[\d.]*$")
_MORE_EVENTS = ("object.__getattr__", "os.mkdir")
_IMPORT_SYSTEM = {"_find_and_load", "find_spec", "_fill_cache", "children"}


def variables_for(log: str) -> dict[str, str]:
    """With these, a Python that is started adds to the log."""
    usual = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return {LOG: log, "PYTHONPATH": os.pathsep.join(filter(None, dict.fromkeys([_BOOT, *usual])))}


def new_log(job: Job, is_ahead: bool) -> str:
    """An example that runs ahead of its turn may write only new files, that no other example is writing."""
    folder = os.path.join(job.scratch, "examples")
    if not os.path.exists(os.path.join(folder, "job")):
        os.makedirs(folder, exist_ok=True)
        write_file(os.path.join(folder, "job"), pickle.dumps(job))
    return os.path.join(folder, os.urandom(8).hex() + _AHEAD * is_ahead)


def claim_for(log: str, path: str) -> str:
    return os.path.join(os.path.dirname(log), digest(path) + ".claim")


def events(log: str) -> Iterator[tuple[Any, ...]]:
    with suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), open(log, "rb") as file:
        while True:
            yield pickle.load(file)


def join(log: str) -> None:
    """Start recording in a new Python."""
    folder = os.path.dirname(log)
    job = pickle.loads(read_file(os.path.join(folder, "job")) or b"")

    def compile_once(source: bytes, path: str, make: Callable[[], CodeType]) -> CodeType:
        with recorder.unheard():
            kept = os.path.join(folder, digest(f"{sys.version} {sys.flags.optimize} {path}") + digest(source))
            if not os.path.exists(kept):
                write_file(kept, marshal.dumps(make()))
            code: CodeType = marshal.loads(read_file(kept) or b"")
            return code

    observer = Observer(job)
    observer.owners.setting_up = False
    recorder = Recorder(observer, log)
    observer.install(compile_once)
    recorder.log("started")
    recorder.start()
    if os.path.realpath(sys.prefix) != os.path.realpath(job.roots.get("<prefix>", "")):
        for path in filter(lambda path: path.endswith("-packages"), sys.path):
            recorder.log("asked", kinds.ENTRIES, path, observer.answers.kinds[kinds.ENTRIES](path))


class Recorder:
    def __init__(self, observer: Observer, log: str) -> None:
        self.observer, self.job, self.owners, self._log = observer, observer.job, observer.owners, log
        self._thread = threading.local()
        self._logged: set[tuple[Any, ...]] = set()
        self._written: set[str] = set()
        self._private: tuple[str, ...] = ()

    def turn_to(self, log: str) -> None:
        """Another example follows in this process."""
        self._log, self._logged, self._written = log, set(), set()
        self.observer.answers.forget()
        os.environ.update(variables_for(log))

    def start(self) -> None:
        self.observer.divert(self._hear)
        executed.on_search(lambda name, folders: self._hear("search", (name, folders)))
        executed.on_docstring_read(lambda owner, text: self._hear("docstring", (owner, text)))
        sys.addaudithook(lambda event, args: self._hear(event, args) if event in _MORE_EVENTS else None)
        executed.before_sudden_exit(self.report)
        atexit.register(self.report)
        os.register_at_fork(after_in_child=self._forked)  # type: ignore[attr-defined, unused-ignore]
        self._report_when_terminated(is_worker="--multiprocessing-fork" in getattr(sys, "argv", ()))

    def log(self, *event: Any) -> None:
        with self.unheard():
            file = os.open(self._log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(file, pickle.dumps((os.getpid(), *event), 4))
            os.close(file)

    def report(self) -> None:
        with self.unheard(), suppress(FileNotFoundError):  # A process may outlive the build.
            self.log("ran", self.observer.calls.report(), self.observer.compiled_modules())

    def unheard(self) -> Any:
        return _Unheard(self._thread)

    def _forked(self) -> None:
        self.log("forked")
        self._report_when_terminated(is_worker=True)

    def _report_when_terminated(self, is_worker: bool) -> None:
        """That is how a pool ends its workers. One that waits for a lock may never get to run a handler."""

        def terminate(*_: object) -> None:
            self.report()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.kill(os.getpid(), signal.SIGTERM)

        def stand_by(signals: int) -> None:
            heard = False
            with suppress(OSError):  # A fork that is to run a program closes all its files.
                heard = bytes([signal.SIGTERM]) in iter(lambda: os.read(signals, 1), b"")
            if heard and signal.getsignal(signal.SIGTERM) is terminate:
                self.report()
                os.kill(os.getpid(), signal.SIGKILL)  # type: ignore[attr-defined, unused-ignore]

        handler = signal.getsignal(signal.SIGTERM)
        if handler == signal.SIG_DFL or getattr(handler, "__code__", None) is terminate.__code__:
            signal.signal(signal.SIGTERM, terminate)
            if is_worker:
                signals, feed = os.pipe()
                os.set_blocking(feed, False)  # type: ignore[attr-defined, unused-ignore]
                signal.set_wakeup_fd(feed, warn_on_full_buffer=False)
                threading.Thread(target=stand_by, args=(signals,), daemon=True).start()

    def _once(self, *event: Any) -> None:
        if event not in self._logged:
            self._logged.add(event)
            self.log(*event)

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if not getattr(self._thread, "busy", False):
            with self.unheard():
                try:
                    self._take(event, args)
                except Exception as error:  # The example must not notice.
                    self.log("unsure", f"watching it failed with {error!r}")

    def _take(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "docstring":
            self._docstring(*args)
        elif event == "object.__getattr__":
            if args[1] == "__code__" and not self._is_looked_at():
                self.observer.calls.borrowed.add(id(args[0].__code__))
        elif event == "module":
            self._once("module", args[0])
        elif event == "search":
            for folder in filter(None, map(self._path, sys.path if args[1] is None else args[1])):
                self._once("search", folder, args[0].rpartition(".")[2])
        elif event == "variable":
            self._variable(args[0])
        elif event in PROGRAMS:
            self._program(event, args)
        elif event in TEMPORARY:
            self._private += (args[0],)
        elif event == "os.mkdir":
            path = self._path(args[0])
            self._write(path * (not os.path.lexists(path) and os.path.isdir(os.path.dirname(path))))
        elif event in MOVES:
            self._read("open", self._path(args[0]))
            self._write(self._path(args[1]), event == "os.symlink")
            self._write(self._path(args[0]) * (event == "os.rename"))
        elif event in REMOVALS:
            self._write(self._path(args[0]) * (args[1:] in ((), (None,), (-1,))))
        elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
            if not args[2] & (os.O_TRUNC | os.O_EXCL):
                self._read(event, self._path(args[0]))
            self._write(self._path(args[0]))
        elif event in FOLDERS and isinstance(args[0], int):
            if kind_of_question(event, *self.owners.caller()):
                self._once("unsure", f"it {BY_DESCRIPTOR}")
        else:
            self._read(event, self._path(args[0]))

    def _path(self, name: Any) -> str:
        """The absolute path, or "" if the result cannot depend on it."""
        try:
            path = self.job.absolute(os.fsdecode(name or "."))
        except (TypeError, FileNotFoundError):
            return ""
        if "__pycache__" in path or path.startswith(self._private) or path.endswith(".claim"):
            return ""
        is_ignored = (path + os.sep).startswith(self.observer.ignored)
        return "" if is_ignored and not self.owners.is_projects(path) else path

    def _read(self, event: str, path: str) -> None:
        if not path or path in self._written:
            return
        caller, through = self.owners.caller()
        # An example's own code passes for Python's, and is no part of the way that the question took.
        own = {frame.f_code.co_name for frame in takewhile(lambda each: not _is_example(each), _frames())}
        kind, name = kind_of_question(event, caller, through & own), self.job.portable(path)
        if kind == kinds.ENTRY_STATS and not (_is_tool(caller) and not _is_example_running()):
            for entry in filter(os.path.isfile, glob.glob(os.path.join(glob.escape(path), "*"))):
                size = self.job.portable(entry)
                if entry not in self._written:
                    self._once("asked", kinds.SIZE, size, self.observer.answers.kinds[kinds.SIZE](size))
        if kind in (kinds.STAT, kinds.SIZE):  # A fresh checkout has other times.
            kind = kinds.KIND if os.path.isdir(path) else kinds.CONTENT
        kind = kinds.ENTRIES if kind == kinds.ENTRY_STATS else kind
        if name.startswith("<metadata"):
            self._once("version")
        elif f"{os.sep}.git{os.sep}" in path:
            self._program("git", ())
        elif kind and not through & _IMPORT_SYSTEM and (kind, name) not in self._logged:
            is_tools = _is_tool(caller) and not _is_example_running()
            if not is_tools or kind == kinds.CONTENT:
                self._logged.update([(kind, name)] * (not is_tools))
                self.observer.answers.own_files = self._written if event in FOLDERS else ()
                answer = self.observer.answers.kinds[kind](name)
                self._once("tool asked" if is_tools else "asked", kind, name, answer)

    def _write(self, path: str, is_link: bool = False) -> None:
        if path and path not in self._written:
            self._written.add(path)
            self.observer.answers.forget(path)
            if self.job.portable(path) != path:
                if not os.path.isdir(os.path.dirname(path)):
                    self.log("asked", kinds.KIND, self.job.portable(os.path.dirname(path)), None)
                self._claim(path)
                self.observer.protect(path)
                if is_link:
                    self.log("unsure", "it makes a link")
            self.log("wrote", path)

    def _claim(self, path: str) -> None:
        claim = claim_for(self._log, path)
        if self._log.endswith(_AHEAD):
            with suppress(FileExistsError):
                if not os.path.lexists(path):
                    os.symlink(self._log, claim)
            if not os.path.islink(claim) or os.readlink(claim) != self._log:
                self.log("put off")
                os.kill(os.getpid(), signal.SIGKILL)  # type: ignore[attr-defined, unused-ignore]

    def _variable(self, name: str) -> None:
        caller, through = self.owners.caller()
        is_own = caller == LIBRARY or not self._package()
        if name and not through & {"__iter__", "copy"}:
            self._once("variable", name, is_own)
        elif not name and is_own and "_execute_child" not in through:
            self._once("variable", kinds.LASTING, True)

    def _program(self, event: str, args: tuple[Any, ...]) -> None:
        command = args[1] if event in ("subprocess.Popen", "os.posix_spawn") else []
        program = os.fsdecode(args[0]) if command else ""
        name = os.path.basename(program)
        if event == "os.fork" or (event == "os.posix_spawn" and "_execute_child" in self.owners.caller()[1]):
            return
        if self.owners.caller()[0].startswith(("jupyter_", "ipykernel")) and not _is_example_running():
            return  # A kernel looks for the machine's addresses as it starts.
        if _PYTHON.match(name):
            self.log("expected")
        elif _FILTERS.match(name):
            self._once("asked", kinds.TOOL, name, self.observer.answers.kinds[kinds.TOOL](program))
            self._once(
                "arguments", *(os.path.join(args[2] or os.getcwd(), each) for each in map(str, command))
            )
        elif not any(map(_is_import, _frames())):  # At import, a library asks git for its version.
            what = "uses the network" if event == "socket.connect" else f"runs {name or 'a program'}"
            self._once("unsure", f"it {what}")

    def _docstring(self, owner: Any, text: Any) -> None:
        inside = owner.fget if isinstance(owner, property) else owner
        module = inside if isinstance(inside, type(sys)) else sys.modules.get(_module_name(inside))
        path = scope_of(module).get("__file__")
        if path in self.observer.imported:
            caller = next(_frames())
            if caller.f_globals.get("__name__") != "functools" and not any(map(_is_import, _frames())):
                self.observer.calls.in_sight.update(id(frame.f_code) for frame in _frames())
                code = inside.__code__ if type(inside) is FunctionType else None
                is_foreign = bool(code and not self.owners.is_projects(code.co_filename))
                self._once("docstring", path, " ".join(str(text or "").split()), is_foreign)

    def _is_looked_at(self) -> bool:
        """Whether a function's code is wanted only for its signature or its place."""
        caller = self.owners.caller()[0]
        is_own = all(self.owners.of_scope(frame.f_globals) == PYTHON for frame in islice(_frames(), 1))
        return is_own or caller in (TRUSTED, LIBRARY) or _is_tool(caller)

    def _package(self) -> bool:
        """Whether the nearest caller outside Python's own code is an installed package."""
        for frame in _frames():
            if _is_example(frame):
                return False
            if self.owners.of_scope(frame.f_globals) != PYTHON:
                return not self.owners.is_projects(frame.f_code.co_filename)
        return True


class _Unheard:
    def __init__(self, thread: threading.local) -> None:
        self._thread = thread

    def __enter__(self) -> None:
        self._before, self._thread.busy = getattr(self._thread, "busy", False), True

    def __exit__(self, *_: object) -> None:
        self._thread.busy = self._before


def _frames() -> Iterator[FrameType]:
    """From the caller up to the start of the example's process."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_serve_steps":
        if not str(frame.f_globals.get("__name__")).startswith(("docbuild_guest", "contextlib")):
            yield frame
        frame = frame.f_back


def _is_import(frame: FrameType) -> bool:
    return frame.f_code.co_name == "_find_and_load"


def _is_example(frame: FrameType) -> bool:
    """An example runs as `__main__`, as does the launcher of a kernel, which has a loader."""
    scope = frame.f_globals
    return scope.get("__name__") in ("__main__", "__mp_main__", None) and not getattr(
        scope.get("__spec__"), "loader", None
    )


def _is_example_running() -> bool:
    return any(map(_is_example, _frames()))


def _is_tool(owner: str) -> bool:
    """What runs an example looks at many files, such as its own outputs, that are no input of the example."""
    return owner in ("", TRUSTED) or owner.startswith(
        ("sphinx_gallery", "matplotlib.sphinxext", "IPython", "ipykernel", "jupyter_", "traitlets", "debugpy")
    )


def _module_name(owner: Any) -> str:
    name = getattr(owner, "__module__", None)
    return name if isinstance(name, str) else ""
