"""Patches on Python itself. Nothing here imports Sphinx."""

from __future__ import annotations

import os
import sys
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any, Callable, Iterator

from . import internals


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


def on_variable_read(note: Callable[[str, FrameType], None]) -> None:
    """Call `note` with each name that is looked up in `os.environ`, and the frame that does so."""
    usual = internals.VARIABLE_LOOKUP.get()

    def noting(table: Any, name: str) -> Any:
        if table is os.environ and isinstance(name, str):
            note(name, sys._getframe(1))
        return usual(table, name)

    internals.VARIABLE_LOOKUP.set(noting)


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
    internals.EXIT_HANDLERS.get()()


def keep_more_patterns() -> None:
    internals.PATTERN_CACHE_SIZE.set(4000)


def compiled_patterns() -> list[tuple[str, int]]:
    """The text and flags of the regular expressions that this process has compiled."""
    keys = list(internals.PATTERN_CACHE.get(default=()))
    return [(key[1], int(key[2])) for key in keys if key[0] is str]
