"""sphinx-autodoc-typehints runs a module's `if TYPE_CHECKING:` block once, on the first page that needs it.

Later pages see the names that this binds, so it is a step in the library's history, like an import.
"""

from __future__ import annotations

import functools
import inspect
import sys
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from ...job import read_file
from ...sphinx_api import generators, interpreter, startup
from ...tracking.answers import Loaded, named
from ...tracking.observer import Observer
from ...tracking.owners import TRUSTED, scope_of

_MODULE, _CLASS, _OWN = "<module>", "<class>", "<own>"  # or the module that has its globals


class TypeGuards:
    def __init__(self, observer: Observer, app: Any) -> None:
        self.observer, self.config = observer, app.config
        self._resolve, self._tables = generators.type_guard_runner()
        self._before: dict[object, list[tuple[Any, Any]]] = {}  # for each step, copies of what it may change
        if self._resolve and observer.owners.of_value(self._resolve) == TRUSTED:
            interpreter.on_call(self._resolve, self._note)

    def names_for(self, scope: Any) -> Any:
        """Newer versions keep the names beside the module."""
        overlays = (each for each in self._tables if type(each) is dict)
        return next(overlays, {}).get(scope.get("__name__"), {})

    def _note(self, _code: CodeType, args: Any, _kwargs: Any) -> None:
        with self.observer.guarded():
            step, scope = _step(args[1])
            if step and _key(step) not in self._before:
                self._before[_key(step)] = [(each, each.copy()) for each in (scope, *self._tables)]
                self.observer.loaded.append(step)

    def replay(self, step: Loaded) -> None:
        value: Any = sys.modules[step.module]
        if step.typehints == _CLASS:
            value = type("", (), {"__module__": step.module})
        elif step.typehints != _MODULE:
            scope = (
                _own_scope(step.module, step.part)
                if step.typehints == _OWN
                else vars(sys.modules[step.typehints])
            )
            value = FunctionType(_own_scope.__code__, {} if scope is None else scope)
            value.__module__, value.__qualname__ = step.module, step.part
        self._resolve(self.config.autodoc_mock_imports, value)

    def take_back(self, step: Loaded) -> None:
        (scope, names), *tables = self._before.pop(_key(step))
        for name in scope.keys() - names.keys():
            if name[:2] != "__" and f"{scope.get('__name__')}.{name}" not in sys.modules:
                del scope[name]
        scope.update(names)
        for table, entries in tables:
            table.clear()
            table.update(entries)


def _key(step: Loaded) -> object:
    return step.module, step.part, step.typehints


def _step(value: Any) -> tuple[Loaded | None, Any]:
    """With the globals that the block is run in. A decorator or attrs gives a function those of another."""
    module, part, guard, scope = "", "", "", None
    with suppress(Exception):
        module = value.__name__ if inspect.ismodule(value) else value.__module__
        guard = _MODULE if inspect.ismodule(value) else _CLASS if inspect.isclass(value) else ""
        scope = vars(sys.modules[module]) if guard else value.__globals__
        if not guard and scope is scope_of(sys.modules.get(str(scope.get("__name__")))):
            guard = scope["__name__"]
        elif not guard:
            guard, part = _OWN, value.__qualname__
    is_guarded = type(scope) is dict and type(module) is str and any(map(_has_guard, (module, guard)))
    return (Loaded(module, startup.current_mocks(), part, typehints=guard) if is_guarded else None), scope


def _own_scope(module: str, name: str) -> Any:
    with suppress(AttributeError):
        return inspect.unwrap(named(module, name)).__globals__
    return None


def _has_guard(module: str) -> bool:
    return _mentions_guard(str(scope_of(sys.modules.get(module)).get("__file__")))


@functools.lru_cache(None)
def _mentions_guard(path: str) -> bool:
    return path.endswith(".py") and b"TYPE_CHECKING" in (read_file(path) or b"")
