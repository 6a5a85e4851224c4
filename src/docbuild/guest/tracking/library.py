"""Notices when work uses the documented library, other than through autodoc, and whether it changes it."""

from __future__ import annotations

import sys
from contextlib import contextmanager
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import interpreter
from .answers import USE
from .observer import Observer, Seen
from .owners import LIBRARY, scope_of
from .places import Places
from .values import Globals

_ONLY_PASSING = frozenset(["__name__", "__file__", "__class__"])  # as a search through all modules reads them


class Library:
    def __init__(self, observer: Observer, places: Places) -> None:
        self.observer = observer
        self.places = places
        self._watch = interpreter.ModuleWatch(lambda _, name: None if name in _ONLY_PASSING else self.use())
        self._modules: list[Any] = []
        self._contents: list[Globals] = []
        self._loaded = 0
        self._changes = ""  # stands for what earlier work has done to it
        self._watching = False
        self._before: tuple[int, str] | None = None
        observer.on_import = self.use
        observer.answers.kinds[USE[0]] = lambda _: places.values.library + self.history()

    def history(self) -> str:
        """Stands for the modules that have been imported, in their order, and for changes to them."""
        return digest(" ".join([self._changes, *self.observer.import_order]))

    def use(self) -> None:
        if self._watching and not self.observer.is_paused:
            self._watching = False
            self._watch.stop(self._modules)
            self.observer.needs_turn()
            self.observer.ask(*USE)
            with self.observer.guarded():
                self._before = self._state()

    @contextmanager
    def watching(self, key: str, seen: Seen) -> Iterator[None]:
        """Surrounds a piece of work, whose own input is `key`."""
        self._before = None
        self._start()
        try:
            yield
        finally:
            self._watching = False
        if self._before and self._before != self._state():
            seen.leaves = seen.leaves or "it imports or changes the library"
            # The same input makes the same change. The library's version is compared by itself.
            asked = [each for each in seen.asked.items() if each[0] != USE]
            self._changes = digest(repr([self._changes, key, asked]))

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        watching, self._watching = self._watching, False
        self._watch.stop(self._modules)
        try:
            yield
        finally:
            if watching:
                self._start()

    def _start(self) -> None:
        self._watching = True
        self._list()
        self._watch.start(self._modules)

    def _list(self) -> None:
        if self._loaded != len(sys.modules):
            self._loaded, owners = len(sys.modules), self.observer.owners
            found = [each for each in list(sys.modules.values()) if owners.of_module(each) == LIBRARY]
            if len(found) != len(self._modules):
                self._modules, self._contents = found, [Globals(scope_of(each)) for each in found]

    def _state(self) -> tuple[int, str]:
        self._list()
        self.places.checked.discard(USE)
        return len(self.observer.import_order), self.places.get(USE, self._contents, [LIBRARY]).digest
