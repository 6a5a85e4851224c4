"""Records the text that autodoc and autosummary generate for a page, and has them generate it again."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
import types
import warnings
from contextlib import ExitStack, suppress
from typing import Any, Callable, Iterator

from ...digests import digest
from ...sphinx_api import generators, startup
from ...tracking.answers import Loaded
from ...tracking.observer import Seen
from ...tracking.values import Picture, essentials
from ..index import Reading
from .queries import Queries

_WRAPPED = ("__wrapped__", "__func__", "func", "fget", "dispatcher")


class _Generated(BaseException):
    """Keeps the text from being parsed."""


class Autodoc:
    def __init__(self, queries: Queries) -> None:
        self.queries, self.state, self.app = queries, queries.state, queries.app
        self._call = ExitStack()
        self._reply: list[Any] | None = None  # while text is being generated
        self._names: list[str] = []  # of the objects in that text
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
            docstrings = self.queries.reading.queries["autodoc"].docstrings
            docstrings.update({name: docstrings.get(name) or self._docstrings(name) for name in self._names})
            if self._again:
                raise _Generated

    def _note_object(self, _app: Any, _kind: str, name: str, *_: Any) -> None:
        if self._reply is not None:
            self._names.append(name)

    def _note_annotations(self, owner: Any, added: dict[str, Any]) -> None:
        names = (
            (owner.__module__, owner.__qualname__)
            if isinstance(owner, type)
            else (_get(owner, "__name__"), "")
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

    def note_docstrings(self, reading: Reading) -> None:
        """The page is read. Something that it imported late may have changed what it showed early."""
        docstrings = reading.queries["autodoc"].docstrings if "autodoc" in reading.queries else {}
        now = {name: self._docstrings(name) for name in docstrings}
        reading.imports_in_turn = now != docstrings
        docstrings.update(now)

    def catch_up(self, reading: Reading, compare: bool) -> str | None:
        """Import what the page imported. With `compare`, name the first object with another docstring.

        That is enough where no more than docstrings have changed in the library's files.
        """
        observer = self.state.observer
        for step in reading.imports:
            with startup.mocked(step.mocks), observer.scope(Seen(documents=True)), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                with suppress(Exception, SystemExit):  # It failed for the page too.
                    module = importlib.import_module(step.module)
                    if step.annotations and step not in observer.loaded:
                        observer.loaded.append(step)
                        part = _part(module, step)
                        part.__annotations__ = {**generators.own_annotations(part), **step.annotations}
        known = reading.queries["autodoc"].docstrings if compare and "autodoc" in reading.queries else {}
        return next((f"{name} changed" for name in known if known[name] != self._docstrings(name)), None)

    def take_back(self, steps: list[Loaded]) -> None:
        """Asking again has added these annotations, and the page itself must start without them."""
        for step in filter(lambda step: step.annotations, steps):
            self.state.observer.loaded.remove(step)
            with suppress(AttributeError, KeyError):
                generators.remove_annotations(_part(sys.modules[step.module], step), step.annotations or {})

    def _docstrings(self, name: str) -> str:
        """A digest of each docstring that could show under `name`, inherited and copied ones too."""
        found, parts = [], name.replace("::", ".").split(".")
        with self.state.observer.paused(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for length in range(1, len(parts) + 1):  # `a.b` may be both a module and a function of `a`.
                owner, value = None, sys.modules.get(".".join(parts[:length]))
                for part in parts[length:] if value else ():
                    is_private = isinstance(value, type) and part[:2] == "__" != part[-2:]
                    part = f"_{_get(value, '__name__').lstrip('_')}{part}" if is_private else part
                    owner, value = value, _get(value, part)
                inherited = [vars(base).get(parts[-1]) for base in _bases(owner)]
                holders = [value] if isinstance(value, types.ModuleType) else _bases(value)
                members = [*holders, *(each for part in holders for each in essentials(vars(part)).values())]
                found += [text for each in (value, *inherited) for text in _texts(each)]
                found += [_get(each, "__doc__") for each in members]
            texts = digest("\0".join(each if type(each) is str else "" for each in found))
            others = [each for each in found if type(each) is not str]
            return Picture(self.state.values, [texts, others]).apart_from_library()


def _texts(value: Any, depth: int = 4) -> Iterator[Any]:
    """Its docstrings, and the values that it shows, which may have been taken from one."""
    yield from (_get(value, name) for name in ("__doc__", "__defaults__", "__kwdefaults__"))
    if inspect.ismethod(value):
        yield from (
            _get(vars(base).get(value.__name__), "__doc__")
            for base in _bases(type(value.__self__)) + _bases(value.__self__)
        )
    if not callable(value) and not hasattr(type(value), "__get__"):
        yield value
    for inner in (_get(value, name) for name in _WRAPPED) if depth and value is not None else ():
        yield from _texts(inner, depth - 1) if inner is not None and not startup.is_mock(inner) else ()


def _part(module: Any, step: Loaded) -> Any:
    return functools.reduce(getattr, filter(None, step.part.split(".")), module)


def _bases(value: Any) -> list[Any]:
    return [*value.__mro__[:-1]] if issubclass(type(value), type) else []


def _get(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name, None)
    except Exception:
        return None
