"""Patches on Python itself. Nothing here imports Sphinx."""

from __future__ import annotations

import functools
import inspect
import itertools
import os
import re
import sys
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.machinery import SourceFileLoader
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, Callable, Iterable, Iterator, TypeVar

from . import internals

Function = TypeVar("Function", bound=Callable[..., Any])


@contextmanager
def substitute_modules(file: str, substitutes: dict[str, ModuleType]) -> Iterator[None]:
    """Give the code in `file`, and no other, these modules when it imports their names."""
    usual = internals.IMPORT.get()

    def importing(name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
        if name in substitutes and globals and str(globals.get("__file__")) == file:
            return substitutes[name]
        return usual(name, globals, *args, **kwargs)

    internals.IMPORT.set(importing)
    try:
        yield
    finally:
        if internals.IMPORT.get() is importing:
            internals.IMPORT.set(usual)


def undate_archives() -> None:
    """A zip file that the build makes, such as a gallery's download, would hold the time of each member."""
    usual = internals.ZIP_MEMBER.get()

    def undated(member: Any, *args: Any, **kwargs: Any) -> None:
        usual(member, *args, **kwargs)
        member.date_time = (1980, 1, 1, 0, 0, 0)

    internals.ZIP_MEMBER.set(undated)


def on_variable_read(note: Callable[[str], None]) -> None:
    """Call `note` with each name that is looked up in `os.environ`, and with "" when all are listed."""
    lookup, listing = internals.VARIABLE_LOOKUP.get(), internals.VARIABLE_LISTING.get()

    def looking_up(table: Any, name: str) -> Any:
        if table is os.environ and name and isinstance(name, str):
            note(name)
        return lookup(table, name)

    def listing_all(table: Any) -> Any:
        note("")
        return listing(table)

    internals.VARIABLE_LOOKUP.set(looking_up)
    internals.VARIABLE_LISTING.set(listing_all)


def on_path_asked(note: Callable[[str, Any], None]) -> None:
    """Call `note(function, path)` before each function of `os` that tells about a file without opening it."""

    def watch(internal: internals.Internal) -> None:
        usual = internal.get()

        @functools.wraps(usual)
        def asking(path: Any, *args: Any, **kwargs: Any) -> Any:
            if kwargs.get("dir_fd") is None:
                note(usual.__name__, path)
            return usual(path, *args, **kwargs)

        _replace_in_os(internal, asking)

    for internal in internals.PATH_QUESTIONS:
        watch(internal)


def pattern_of_glob() -> Any:
    """That of the `glob.glob` which is listing a folder now."""
    frame: Any = sys._getframe()
    while frame.f_code.co_name != internals.GLOB_IN_FOLDER.name:
        frame = frame.f_back
    return frame.f_locals.get("pattern", "*")


def on_process_started(note: Callable[[], None]) -> None:
    usual = internals.START_PROGRAM.get()

    def starting(*args: Any) -> Any:
        note()
        return usual(*args)

    internals.START_PROGRAM.set(starting)


def sort_listings() -> None:
    """Each file system lists a folder in an order of its own, which would reach the pages and the cache."""
    names, entries = internals.LIST_NAMES.get(), internals.LIST_ENTRIES.get()

    class Entries(itertools.chain, AbstractContextManager):  # type: ignore[type-arg]
        def close(self, *_: object) -> None:
            """The folder is closed already."""

        __exit__ = close

    @functools.wraps(entries)
    def scanning(path: Any = None) -> Any:
        return Entries(sorted(entries(path), key=lambda entry: entry.name))

    _replace_in_os(internals.LIST_NAMES, functools.wraps(names)(lambda path=None: sorted(names(path))))
    _replace_in_os(internals.LIST_ENTRIES, scanning)


def _replace_in_os(internal: internals.Internal, function: Any) -> None:
    usual = internal.get()
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        able.update([function] * (usual in able))
    for holder in (each.get(default=None) for each in internals.PATH_ACCESSORS):
        if getattr(holder, internal.name, None) is usual:
            internal.set(staticmethod(function), holder)
    internal.set(function)


def on_call(function: Any, note: Callable[[CodeType, Any, Any], None]) -> None:
    """Call `note(code, args, kwargs)` before each call, wherever it is kept. Signature and source stay."""
    code = function.__code__
    if own_code(function) is not code or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        return
    usual = FunctionType(code, function.__globals__, None, None, function.__closure__)

    def calling(*args: Any, **kwargs: Any) -> Any:
        note(code, args, kwargs)
        return usual(*args, **kwargs)

    stand_in = _forwarder(str(inspect.signature(usual)), code.co_freevars)
    constants = tuple(calling if each == "callee" else each for each in stand_in.co_consts)
    place = {name: getattr(code, name) for name in ("co_name", "co_filename", "co_firstlineno")}
    internals.FUNCTION_CODE.set(stand_in.replace(co_consts=constants, **place), function)
    _own_code[id(function.__code__)] = function.__code__, code


_own_code: dict[int, tuple[CodeType, CodeType]] = {}


def own_code(function: Any) -> CodeType:
    """The function's code as it was before `on_call`."""
    return _own_code.get(id(function.__code__), (None, function.__code__))[1]


@functools.lru_cache(None)
def _forwarder(signature: str, closure: tuple[str, ...]) -> Any:
    """Code with this signature and closure that hands its arguments on to a constant."""
    before, star, after = re.split(r"(\*\w*|$)", re.sub(r"[()/]|\*\*\w+", "", signature), maxsplit=1)
    names = [*re.findall(r"\w+", before), star.rstrip("*"), *re.findall(r"\*\*\w+", signature)]
    arguments = [*filter(None, names), *(f"{name}={name}" for name in re.findall(r"\w+", after))]
    cells = ", ".join(closure)
    call = f"'callee'.__call__({', '.join(arguments)})"
    scope: dict[str, Any] = {}
    exec(
        f"def outer({cells}):\n def inner{signature}:\n  if 0: ({cells})\n  return {call}\n return inner",
        scope,
    )
    return scope["outer"](*closure).__code__


def let_json_unwrap(kind: type, unwrap: Callable[[Any], Any]) -> None:
    usual = internals.JSON_FALLBACK.get()
    internals.JSON_FALLBACK.set(
        lambda encoder, value: unwrap(value) if type(value) is kind else usual(encoder, value)
    )


def is_python_class(kind: type) -> bool:
    """Whether a `class` statement could have made it, so that it holds no state out of sight."""
    is_heap, is_frozen = kind.__flags__ & 1 << 9, kind.__flags__ & 1 << 8
    return bool(is_heap and not is_frozen) and not isinstance(vars(kind).get("__new__"), BuiltinFunctionType)


class _OfClassAlone(str):
    """A module has no `__module__`. If it had, autodoc would look there for its source."""

    def __get__(self, instance: object, _kind: object = None) -> str:
        if instance is not None:
            raise AttributeError("__module__")
        return self


class ModuleWatch:
    """Calls `note(module, name)` before an attribute of a watched module is read or set."""

    def __init__(self, note: Callable[[Any, str], None]) -> None:
        self._note = note
        self._watching: dict[type, type] = {}
        self._usual: dict[type, type] = {}
        self._methods: dict[type, dict[str, Any]] = {}

    def start(self, modules: Iterable[Any]) -> None:
        for module in modules:
            kind = type(module)
            if kind not in self._watching and kind not in self._usual:
                self._methods[kind] = _noting(kind, self._note)
                home = _OfClassAlone("builtins") if kind is ModuleType else kind.__module__
                facts = {"__module__": home, "__doc__": kind.__doc__, "__slots__": (), **self._methods[kind]}
                self._watching[kind] = watching = type(kind.__name__, (kind,), facts)
                delattr(watching, "__slots__")
                self._usual[watching] = kind
            if kind in self._watching:
                object.__setattr__(module, "__class__", self._watching[kind])

    def listen(self, is_on: bool) -> None:
        """Unlike `start` and `stop`, this takes no longer for a thousand modules than for one."""
        for kind, watching in self._watching.items():
            for name, method in self._methods[kind].items():
                if is_on != (name in vars(watching)):
                    setattr(watching, name, method) if is_on else delattr(watching, name)

    def stop(self, modules: Iterable[Any]) -> None:
        for module in modules:
            if type(module) in self._usual:
                object.__setattr__(module, "__class__", self._usual[type(module)])


def on_attributes(kind: type, note: Callable[[Any, str], None], note_set: Callable[[Any, str], None]) -> Any:
    """Call these with an instance and a name before an attribute is used. Returns what ends that."""
    methods = _noting(kind, note, note_set)
    usual = {name: vars(kind).get(name) for name in ("__getattribute__", "__setattr__", "__delattr__")}
    for name in usual:
        setattr(kind, name, methods[name])

    def stop() -> None:
        for name, method in usual.items():
            setattr(kind, name, method) if method else delattr(kind, name)

    return stop


def _noting(kind: Any, note: Any, note_set: Any = None) -> dict[str, Any]:
    def noted(method: str, hear: Any) -> Any:
        usual = getattr(kind, method)

        def noting(owner: Any, name: str, *value: Any) -> Any:
            hear(owner, name)
            return usual(owner, name, *value)

        return noting

    changes = {method: noted(method, note_set or note) for method in ("__setattr__", "__delattr__")}
    return {"__getattribute__": noted("__getattribute__", note), **changes}


def load_modules_with(load: Callable[[str, SourceFileLoader], CodeType | None]) -> None:
    """Let `load` give the code of each source file that is imported, or None to leave that to Python."""
    usual = internals.MODULE_CODE.get()

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        is_plain = type(loader) is SourceFileLoader  # a subclass may rewrite the code
        code = load(os.path.abspath(loader.get_filename(name)), loader) if is_plain else None
        return code or usual(loader, name)

    internals.MODULE_CODE.set(get_code)


def move_code(code: CodeType, path: str) -> None:
    internals.MOVE_CODE.get()(code, path)


def refuse_network(refuse: Callable[..., Any]) -> None:
    for internal in internals.NETWORK_FUNCTIONS + (internals.SOCKET_METHODS if hasattr(os, "fork") else []):
        internal.set(refuse)


def run_exit_handlers() -> None:
    for handler in reversed(internals.THREAD_EXIT_HANDLERS.get(default=[])):
        with suppress(Exception):
            handler()
    internals.EXIT_HANDLERS.get()()


def on_roomy_stack(function: Function) -> Function:
    """From 3.11, Python keeps its frames in blocks of 16 KB, and frees a block as soon as it is empty.

    So a loop at the edge of one maps memory for each call, which makes it ten times as slow. docutils
    recurses through many edges. A huge frame gets a block of twice its size, and all calls from it fit there.
    """
    if sys.version_info >= (3, 11):
        internals.FUNCTION_CODE.set(function.__code__.replace(co_stacksize=1 << 17), function)
    return function


def keep_more_patterns() -> None:
    internals.PATTERN_CACHE_SIZE.set(4000)


def keep_assembled_patterns(keep: Callable[[str, Callable[[], list[int]]], list[int]]) -> None:
    """`keep(facts, assemble)` gives a pattern's program. Wide ranges of characters make that slow work."""
    usual = internals.ASSEMBLE_PATTERN.get()

    def assembling(parsed: Any, flags: int) -> Any:
        text = getattr(getattr(parsed, "state", None), "str", None)
        if text is None:  # It was put together from parts, or this is Python 3.7.
            return usual(parsed, flags)
        return keep(repr([sys.version, text, int(flags)]), lambda: usual(parsed, flags))

    internals.ASSEMBLE_PATTERN.set(assembling)


def compiled_patterns() -> list[tuple[str, int]]:
    """The text and flags of the regular expressions that this process has compiled."""
    keys = list(internals.PATTERN_CACHE.get(default=()))
    return [(key[1], int(key[2])) for key in keys if key[0] is str]
