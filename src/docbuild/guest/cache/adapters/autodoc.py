"""Records the text that autodoc and autosummary generate for a page, and has them generate it again."""

from __future__ import annotations

import importlib
import sys
import warnings
from contextlib import ExitStack, suppress
from typing import Any, Callable

from ...sphinx_api import generators, startup
from ...tracking.answers import Loaded, named
from ...tracking.observer import Seen
from ..index import Reading
from .queries import Queries


class _Generated(BaseException):
    """Keeps the text from being parsed."""


class Autodoc:
    def __init__(self, queries: Queries) -> None:
        self.queries, self.state, self.app = queries, queries.state, queries.app
        self._call = ExitStack()
        self._reply: list[Any] | None = None  # while text is being generated
        self._names: list[str] = []  # of the objects in that text
        self._asked: list[str] = []  # what the directive's own names may stand for
        self._again = False
        if "autodoc-process-docstring" in self.app.events.events:
            generators.watch(self._run, self._generated)
            generators.on_annotations_added(self._note_annotations)
            for event in ("autodoc-process-docstring", "autodoc-process-signature"):
                self.app.connect(event, self._note_object)

    def _run(self, directive: Any, run: Callable[[], Any]) -> Any:
        if self._reply is not None:  # A hook is parsing text of its own.
            return run()
        call, self._names = generators.call_of(directive, self.state.job.portable), []
        self._asked = generators.names_in(directive)
        for name in self._asked:  # With no text to show, the directive ends before `_generated`.
            self.queries.reading.outlines.setdefault(name, "")
        with ExitStack() as self._call:
            self._reply = self._call.enter_context(self.queries.asking("autodoc", call))
            self._call.callback(setattr, self, "_reply", None)
            return run()

    def _generated(self, text: Any) -> None:
        """From here on, parsing is the page's own work."""
        if self._reply is not None:
            hints = generators.type_hints(self.app.env)
            self._reply += [text, [hints.get(name) for name in self._names]]
            self._call.close()
            self.queries.note_names([*self._names, *self._asked])
            if self._again:
                raise _Generated

    def _note_object(self, _app: Any, _kind: str, name: str, *_: Any) -> None:
        if self._reply is not None:
            self._names.append(name)

    def _note_annotations(self, owner: Any, added: dict[str, Any]) -> None:
        names = (
            (owner.__module__, owner.__qualname__)
            if isinstance(owner, type)
            else (getattr(owner, "__name__", None), "")
        )
        self.state.observer.loaded.append(
            Loaded(str(names[0]), [], names[1], {key: str(added[key]) for key in added})
        )

    def ask_again(self, calls: list[Any]) -> None:
        self._again = True
        try:
            for call in calls:
                with suppress(_Generated):
                    generators.directive_for(self.app, call, self.state.job.local).run()
        finally:
            self._again = False

    def catch_up(self, reading: Reading, is_unsure: bool) -> bool:
        """Import what the page imported, and say whether that went as before.

        If the library's code `is_unsure`, what that imported is left to it.
        """
        observer, seen = self.state.observer, Seen(documents=True)
        for step in (each for each in reading.imports if not (is_unsure and each.by_library)):
            with startup.mocked(step.mocks), observer.scope(seen), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                with suppress(Exception, SystemExit):  # It failed for the page too.
                    importlib.import_module(step.module)
                    if step.typehints:
                        self.queries.typehints.replay(step)
                    elif step.annotations and step not in observer.loaded:
                        observer.loaded.append(step)
                        part = named(step.module, step.part)
                        part.__annotations__ = {**generators.own_annotations(part), **step.annotations}
        are_there = all(step.module in sys.modules for step in reading.imports)
        return not is_unsure or (are_there and not seen.warnings)

    def take_back(self, steps: list[Loaded]) -> None:
        """Asking again has added these annotations, and the page itself must start without them."""
        for step in filter(lambda step: step.annotations, steps):
            self.state.observer.loaded.remove(step)
            with suppress(AttributeError, KeyError):
                generators.remove_annotations(named(step.module, step.part), step.annotations or {})
