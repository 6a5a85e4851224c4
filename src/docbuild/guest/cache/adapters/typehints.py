"""Follows what sphinx-autodoc-typehints leaves for later pages, so that its memory need not be watched."""

from __future__ import annotations

import inspect
import sys
from contextlib import suppress
from types import FunctionType
from typing import Any, Callable, ContextManager

from ...sphinx_api import generators, startup
from ...tracking.answers import Loaded, named
from ...tracking.observer import Observer
from ...tracking.owners import TRUSTED
from .type_guards import TypeGuards

_PACKAGE = "sphinx_autodoc_typehints"
# From 3.14 on, these add to each signature once that is parsed.
_WRITE_HEADERS = [f"{_PACKAGE}._signature.header.{name}" for name in ("data_types", "type_params")]
WIPE = "<wipe>"  # Before 3.14, it empties the annotations of a function if it cannot evaluate them.


class Typehints:
    def __init__(self, observer: Observer, app: Any, asking: Callable[[], ContextManager[object]]) -> None:
        """`asking` surrounds a look at objects that autodoc has named."""
        self.observer, self._asking = observer, asking
        self.guards = TypeGuards(observer, app)
        self._seen: dict[Any, Any] = {}  # the functions of the current query, with their annotations
        self._wiped: dict[str, tuple[Any, Any]] = {}  # likewise, by the step
        if _PACKAGE in app.extensions and observer.owners.of_module(sys.modules.get(_PACKAGE)) == TRUSTED:
            generators.make_tables_of_type_index(app.env.get_domain("py"))
            for module in _WRITE_HEADERS:
                startup.wrap_handlers(app, "object-description-transform", module, self._as_query)
            for event in ("autodoc-process-signature", "autodoc-process-docstring"):
                app.connect(event, self._note_functions, 0)

    def _as_query(self, usual: Callable[..., None]) -> Callable[..., None]:
        def hook(*args: Any) -> None:
            with self._asking():
                usual(*args)

        return hook

    def _note_functions(self, _app: Any, _kind: str, _name: str, value: Any, *_: Any) -> None:
        with self.observer.paused(), suppress(Exception):
            for function in _functions(value):
                self._seen.setdefault(function, function.__annotations__)

    def note_wipes(self) -> None:
        """Call this as a query ends."""
        seen, self._seen = self._seen, {}
        for function, hints in seen.items():
            if hints and not function.__annotations__:
                self._note_wipe(function, hints)

    def _note_wipe(self, function: Any, hints: Any) -> None:
        with self.observer.paused(), suppress(Exception):  # One that has no name cannot be found again.
            module, name = function.__module__, function.__qualname__
            number = _functions(named(module, name)).index(function)
            step = Loaded(module, [], name, typehints=f"{WIPE}{number}")
            self._wiped[repr(step)] = function, hints
            self.observer.loaded.append(step)

    def replay(self, step: Loaded) -> None:
        if not step.typehints.startswith(WIPE):
            return self.guards.replay(step)
        function = _functions(named(step.module, step.part))[int(step.typehints[len(WIPE) :])]
        hints, function.__annotations__ = function.__annotations__, {}
        return self._note_wipe(function, hints) if hints else None

    def take_back(self, steps: list[Loaded]) -> None:
        """What a page shows before it comes to one of its own steps must not see that step."""
        with self.observer.paused():
            for step in reversed([each for each in steps if each.typehints]):
                self.observer.loaded.remove(step)
                if step.typehints.startswith(WIPE):
                    function, hints = self._wiped.pop(repr(step))
                    function.__annotations__ = hints
                else:
                    self.guards.take_back(step)


def _functions(value: Any) -> list[Any]:
    """Those whose annotations may be shown for the value."""
    names = ("__init__", "__new__") if inspect.isclass(value) else ("fget", "func", "__func__")
    found = [value, *(getattr(value, name, None) for name in names)]
    found += [inspect.unwrap(each) for each in found if callable(each)]
    return [each for each in found if type(each) is FunctionType]
