"""Fingerprints what autodoc would see of an object, wherever its docstring and defaults came from."""

from __future__ import annotations

import functools
import inspect
import re
import sys
import types
from typing import Any, Callable, Iterable, Iterator

from ..describe import SCALARS, describe, digest
from ..sphinx_api import startup
from .observer import Observer

_MISSING = object()
# Python and autodoc add these attributes while they run, so they say nothing about the source.
_INCIDENTAL = re.compile(r"_abc_\w+|__(annotat\w+|slotnames__|warningregistry__|firstlineno__|builtins__)")
_FACTS = (
    *("__doc__", "__name__", "__qualname__", "__module__"),
    *("__isabstractmethod__", "__final__", "__deprecated__"),
    *("__text_signature__", "__type_params__", "__supertype__", "__bound__", "__constraints__", "__value__"),
)
_FLAGS = (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS, inspect.CO_COROUTINE, inspect.CO_ASYNC_GENERATOR)
_WRAPPED = ("__wrapped__", "__func__", "func", "fget", "fset", "dispatcher")


class Fingerprints:
    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self._views: dict[object, tuple[object, str, set[str]]] = {}
        self.incomplete = False  # a module loads members on demand, so looking at them would change it
        self._loaded = 0
        self._modules: set[str] = set()  # whose files the current object's documentation reads

    def modules_in(self, names: Iterable[str]) -> list[str]:
        """What had to be imported to reach `names`."""
        return sorted({module for name in names for module, _ in _splits(name)})

    def take(self, name: str) -> tuple[str, set[str]]:
        """The fingerprint of `name`, and the source files that autodoc reads for it."""
        if self._loaded != len(sys.modules):  # an import may have changed any class
            self._loaded = len(sys.modules)
            self.forget()
        self._modules = set()
        # `a.b` may be both a module and a function of `a`, so each reading of the name counts.
        views = {self._reach(module, path) for module, path in _splits(name)} - {""}
        files = (getattr(sys.modules.get(module), "__dict__", {}).get("__file__") for module in self._modules)
        return digest(repr(sorted(views))), {path for path in files if path and self.observer.tracks(path)}

    def forget(self) -> None:
        """Code has run that may have changed any object."""
        self._views = {}

    def _once(self, key: object, value: object, view: Callable[[], str]) -> str:
        """Many names lead to one object. Holding on to `value` keeps its `id` from being used again."""
        if key not in self._views:
            outer, self._modules = self._modules, set()
            self._views[key] = (value, "itself", set())
            self._views[key] = (value, digest(view()), self._modules)
            self._modules = outer
        _, found, modules = self._views[key]
        self._modules |= modules
        return found

    def _reach(self, module: str, path: list[str]) -> str:
        parent: Any = None
        value: Any = sys.modules[module]
        for part in path:
            if value is _MISSING:
                return ""
            parent, value = value, _get(value, part)
        if isinstance(value, types.ModuleType):
            return self._module(value)
        if isinstance(parent, types.ModuleType):
            self._modules.add(parent.__name__)
        owners = parent.__mro__ if isinstance(parent, type) else [parent]
        parts = [describe(_hints(owner).get(path[-1])) for owner in owners]
        if isinstance(parent, type):  # inherited docstrings, and attributes that only instances have
            self._modules.update(str(owner.__module__) for owner in owners)
            parts += [self._member(vars(owner).get(path[-1], _MISSING)) for owner in owners]
        elif value is _MISSING and not _hints(parent).get(path[-1]):
            return ""
        if isinstance(value, type):
            return repr([self._once(id(value), value, lambda: self._class(value)), parts])
        return repr([self._member(value), parts])

    def _module(self, module: types.ModuleType) -> str:
        """Its docstring, and what decides which members are shown. Those are fingerprinted separately."""
        self._modules.add(module.__name__)
        names = vars(module).get("__all__") or dir(module)
        self.incomplete |= "__getattr__" in vars(module) and not vars(module).keys() >= set(names)
        members = []
        for name, value in list(vars(module).items()):
            if not _INCIDENTAL.fullmatch(name) and not issubclass(type(value), types.ModuleType):
                doc = _get(value, "__doc__")
                marks = [bool(doc.strip()), re.findall(r":meta .*", doc)] if type(doc) is str else None
                members.append((name, type(value).__name__, describe(_get(value, "__module__")), marks))
        return repr([module.__doc__, describe(vars(module).get("__all__")), members])

    def _class(self, value: type) -> str:
        parts = [describe(_get(value, "__orig_bases__")), self._signature(value), self._facts(value)]
        for owner in (*value.__mro__, *type.mro(type(value))):
            parts.append(describe(owner))
            self._modules.add(str(owner.__module__))
            scope = getattr(sys.modules.get(owner.__module__), "__dict__", {})
            if owner is value or (scope.get("__file__") and self.observer.tracks(scope["__file__"])):
                members = [
                    item for item in list(vars(owner).items()) if not _INCIDENTAL.fullmatch(str(item[0]))
                ]
                parts += [f"{name} {self._member(member)}" for name, member in members]
                parts.append(self._resolved(_hints(owner), scope))
        return repr(parts)

    def _member(self, value: Any, depth: int = 6) -> str:
        if type(value) in SCALARS or value is _MISSING:
            return "" if value is _MISSING else repr(value)
        return self._once((id(value), depth), value, lambda: self._object(value, depth))

    def _object(self, value: Any, depth: int) -> str:
        if type(value) is types.FunctionType and not vars(value):
            return self._function(value)
        parts = [describe(value), describe(type(value)), self._facts(value)]
        if issubclass(type(value), type) or not depth:
            return repr(parts)
        if callable(value):
            parts.append(self._signature(value))
        if type(value) is types.FunctionType:
            # Not its code, which a decorator may replace at the first call.
            self._modules.add(str(value.__globals__.get("__name__")))
            flags = (inspect.iscoroutinefunction(value), inspect.isasyncgenfunction(value))
            parts += [repr(flags), self._resolved(_hints(value), value.__globals__)]
            overloads = vars(value).get("registry")
            if isinstance(overloads, types.MappingProxyType):  # functools.singledispatch
                parts += [describe(kind) + self._member(function, 1) for kind, function in overloads.items()]
        if issubclass(type(value), functools.partial) or callable(value) or hasattr(type(value), "__get__"):
            inner = (_get(value, name) for name in _WRAPPED)
            parts += [
                self._member(item, depth - 1)
                for item in inner
                if item is not _MISSING and not startup.is_mock(item)
            ]
        return repr(parts)

    def _function(self, value: types.FunctionType) -> str:
        """All that a function without attributes has to show. Most objects are such, so this is quick."""
        code, scope = value.__code__, value.__globals__
        self._modules.update([str(scope.get("__name__")), str(value.__module__)])
        flags = [bool(code.co_flags & flag) for flag in _FLAGS]
        counts = [code.co_argcount, getattr(code, "co_posonlyargcount", 0), code.co_kwonlyargcount]
        names = code.co_varnames[: counts[0] + counts[2] + flags[0] + flags[1]]
        extras = [value.__defaults__, value.__kwdefaults__, getattr(value, "__type_params__", None)]
        facts = [value.__name__, value.__qualname__, value.__module__, flags, counts, names]
        described = [describe(each) for each in (value.__doc__, *extras)]
        return repr([facts, described, self._resolved(_hints(value), scope)])

    def _facts(self, value: Any) -> str:
        module = _get(value, "__module__")
        if type(module) is str:
            self._modules.add(module)
        return describe(
            [fact if fact is not _MISSING else None for fact in (_get(value, name) for name in _FACTS)]
        )

    def _signature(self, value: Any) -> str:
        try:
            signature = inspect.signature(value)
        except Exception:
            return ""
        rows = [
            (each.name, int(each.kind), each.default, each.annotation)
            for each in signature.parameters.values()
        ]
        return describe([rows, signature.return_annotation])

    def _resolved(self, hints: dict[str, Any], scope: dict[str, Any]) -> str:
        """What the names in annotations stand for: an alias may have changed in another module."""

        def meaning(hint: Any) -> str:
            text = hint if type(hint) is str else describe(hint)
            names = (dotted.split(".") for dotted in re.findall(r"[A-Za-z_][\w.]*", text))
            found = [functools.reduce(_get, rest, scope[first]) for first, *rest in names if first in scope]
            return repr([type(hint) is str, text, describe(found)])

        return repr(
            [
                (name, self._once((id(hint), id(scope), ""), (hint, scope), functools.partial(meaning, hint)))
                for name, hint in list(hints.items())
            ]
        )


def _splits(name: str) -> Iterator[tuple[str, list[str]]]:
    parts = name.split(".")
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        if sys.modules.get(module) is not None:
            yield module, parts[length:]


def _get(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception:
        return _MISSING


def _hints(owner: Any) -> dict[str, Any]:
    hints = _get(owner, "__annotations__")
    if isinstance(owner, type) and sys.version_info < (3, 10):  # There, a class inherits its base's.
        hints = vars(owner).get("__annotations__")
    return hints if type(hints) is dict else {}
