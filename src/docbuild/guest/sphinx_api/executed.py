"""Tells which functions have run and which docstrings were read, without slowing either down."""

from __future__ import annotations

import functools
import gc
import sys
from types import CodeType, FunctionType, ModuleType
from typing import AbstractSet, Any, Callable, Set

from . import internals

HaveRun = Callable[[AbstractSet[int]], Set[int]]
_TOOL = 4  # one of the two numbers that `sys.monitoring` leaves free
_started: dict[int, CodeType] = {}


@functools.lru_cache(None)
def watch_calls() -> HaveRun:
    """Returns what picks, from the ids of code objects, those that have run since now, or else all.

    It goes by ids because in a fork each object that is touched costs a copy of its page of memory.
    """
    monitoring = getattr(sys, "monitoring", None)
    try:
        return _monitor(monitoring) if monitoring else _counter()
    except (ImportError, ValueError, StopIteration):  # no ctypes, the number is taken, or no counter
        return set


def _monitor(monitoring: Any) -> HaveRun:
    def starting(code: CodeType, _: int) -> Any:
        _started[id(code)] = code
        return monitoring.DISABLE

    monitoring.use_tool_id(_TOOL, "docbuild")
    monitoring.register_callback(_TOOL, monitoring.events.PY_START, starting)
    monitoring.set_events(_TOOL, monitoring.events.PY_START)
    return lambda ids: _started.keys() & ids


def _counter() -> HaveRun:
    """Before 3.12, CPython counts the first calls in each code object, to learn what is worth optimising.

    A trace function would double an example's time. The counter's place is found by trying it out.
    """
    import ctypes

    if sys.implementation.name != "cpython":
        raise ValueError
    probe, pictures = eval("lambda: None"), []
    for _ in range(4):
        pictures.append(ctypes.string_at(id(probe.__code__), CodeType.__basicsize__))
        probe()
    places = range(object.__basicsize__, CodeType.__basicsize__)
    place = next(
        at for at in places if all(each[at] == pictures[0][at] + n for n, each in enumerate(pictures))
    )
    place -= place % 2
    unused, read = pictures[0][place : place + 2], ctypes.string_at
    return lambda ids: {each for each in ids if read(each + place, 2) != unused}


def on_docstring_read(note: Callable[[Any, Any], None]) -> None:
    """Call `note(owner, docstring)` for each function, class, module or property. This cannot be undone."""
    import ctypes

    def trap(kind: type, read: Callable[[Any], Any], write: Callable[[Any, Any], None]) -> None:
        def reading(owner: Any) -> Any:
            text = read(owner)
            note(owner, text)
            return text

        table = gc.get_referents(vars(kind))[0]  # A built-in class refuses `setattr`.
        table["__doc__"] = property(reading, write, lambda owner: write(owner, None))
        internals.CLASS_CHANGED.get()(ctypes.py_object(kind))

    for kind in (FunctionType, type, property):
        usual = vars(kind)["__doc__"]
        trap(kind, usual.__get__, usual.__set__)
    scope = vars(ModuleType)["__dict__"].__get__
    trap(
        ModuleType, lambda module: scope(module).get("__doc__"), lambda m, text: scope(m).update(__doc__=text)
    )


def on_search(note: Callable[[str, Any], None]) -> None:
    """Call `note(name, folders)` before Python looks for a module."""

    class Spy:
        @staticmethod
        def find_spec(name: str, folders: Any = None, target: Any = None) -> None:
            note(name, folders)

    sys.meta_path.insert(0, Spy)


def after_import(patches: dict[str, Callable[[Any], None]]) -> None:
    """Call each patch with the module of that name, which a build may never need, as soon as it is there."""
    usual = internals.RUN_MODULE.get()

    def running(loader: Any, module: Any) -> None:
        usual(loader, module)
        if loader.name in patches:
            patches[loader.name](module)

    internals.RUN_MODULE.set(running)
    for name in filter(sys.modules.__contains__, patches):
        patches[name](sys.modules[name])


def around_imports(before: Callable[[], None], after: Callable[[], None]) -> None:
    """Call these around each module that is run, unless another one is waiting for it."""
    usual = internals.RUN_MODULE.get()
    running: list[Any] = []

    def run(loader: Any, module: Any) -> None:
        if not running:
            before()
        running.append(module)
        try:
            usual(loader, module)
        finally:
            running.pop()
        if not running:
            after()

    internals.RUN_MODULE.set(run)


def before_sudden_exit(finish: Callable[[], None]) -> None:
    """`os._exit` skips the handlers of `atexit`, and is how forked workers end."""
    usual = internals.SUDDEN_EXIT.get()

    def exiting(status: int) -> None:
        try:
            finish()
        finally:
            usual(status)

    internals.SUDDEN_EXIT.set(exiting)


def forget_exit_handlers() -> None:
    internals.CLEAR_EXIT_HANDLERS.get()()
