"""Notices when work uses the documented library, other than through autodoc, and whether it changes it."""

from __future__ import annotations

import sys
from contextlib import contextmanager
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import interpreter
from .answers import USE, Loaded
from .observer import Observer, Seen
from .owners import LIBRARY, TRUSTED, scope_of
from .places import Places
from .values import Globals

_ONLY_PASSING = frozenset(["__name__", "__file__", "__class__"])  # as a search through all modules reads them


class Library:
    def __init__(self, observer: Observer, places: Places) -> None:
        self.observer = observer
        self.places = places
        self._watch = interpreter.ModuleWatch(lambda _, name: None if name in _ONLY_PASSING else self.use())
        self._modules: list[Any] = []
        self._watched: list[Any] = []
        self._contents: list[Globals] = []
        self._loaded = 0
        self._steps: tuple[list[Loaded], str] = [], ""  # those of its history, and their digest
        self._annotated = digest(repr([]))
        self.code = ""  # stands for its files, but for their docstrings
        self.changes = ""  # stands for what earlier work has done to it
        self._watching = False
        self._before: tuple[int, str] | None = None
        observer.on_import = self._importing
        observer.answers.kinds[USE[0]] = self._answer

    def _answer(self, part: str) -> str:
        return self.code + self.changes if part else self.places.values.library + self.history()

    def history(self) -> str:
        """Stands for the modules that have been imported, in their order, and for changes to them."""
        if self._steps[0] != self.observer.loaded:
            self._steps = [*self.observer.loaded], digest(repr(self.observer.loaded))
            self._annotated = digest(
                repr([step for step in self._steps[0] if step.annotations or step.typehints])
            )
        return self._steps[1] + self.changes

    def annotated(self) -> str:
        """Stands for the part of that history which autodoc and its hooks make up."""
        self.history()
        return self._annotated

    def _importing(self) -> None:
        self.use()
        if not self._watching:
            self.stop_watching()

    def use(self) -> None:
        observer = self.observer
        if not self._watching or observer.is_paused:
            return
        if observer.seen.documents and observer.owners.caller()[0] == TRUSTED:
            return
        self._pause()
        observer.ask(*USE)
        if not observer.seen.documents:
            self.stop_watching()
            observer.needs_turn()
            with observer.guarded():
                self._before = self._state()

    def watch_hook(self) -> None:
        """Foreign code runs as a part of autodoc, and may look beyond the object that it is handed."""
        if not self._watching and self.observer.seen.documents and USE not in self.observer.seen.asked:
            self._start()

    @contextmanager
    def watching(self, seen: Seen) -> Iterator[None]:
        """Surrounds a piece of work."""
        self._before = None
        self._start()
        try:
            yield
        finally:
            self._watching = False
        if self._before and self._before != self._state():
            seen.leaves = seen.leaves or f"{seen.owners()} imports or changes the library"
            self.changes = self.places.get(USE, self._contents, [LIBRARY]).picture.apart_from_library()

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        watching = self._watching
        self._pause()
        try:
            yield
        finally:
            self._watching = False
            if watching:
                self._start()

    def stop_watching(self) -> None:
        """Give the modules their own classes back, before much of the library's code runs."""
        self._watching = False
        self._watch.stop(self._watched)
        self._watched = []

    def _pause(self) -> None:
        self._watching = False
        self._watch.listen(False)

    def _start(self) -> None:
        self._watching = True
        self._list()
        if self._watched is not self._modules:
            self._watched = self._modules
            self._watch.start(self._modules)
        self._watch.listen(True)

    def _list(self) -> None:
        if self._loaded != len(sys.modules):
            self._loaded, owners = len(sys.modules), self.observer.owners
            found = [each for each in list(sys.modules.values()) if owners.of_module(each) == LIBRARY]
            if len(found) != len(self._modules):
                self._modules, self._contents = found, [Globals(scope_of(each)) for each in found]

    def _state(self) -> tuple[int, str]:
        self._list()
        self.places.checked.discard(USE)
        return len(self.observer.imported), self.places.get(USE, self._contents, [LIBRARY]).digest
