"""Describes all that autodoc can learn about a name, in far less time than autodoc takes to document it.

It asks the objects what autodoc asks, so the library's own properties and decorators have their say.
"""

from __future__ import annotations

import enum
import functools
import gc
import inspect
import os
import re
import sys
import types
import warnings
from contextlib import suppress
from typing import Any, Callable, Iterator, NamedTuple

from ...digests import MEMORY_ADDRESS, digest
from ...sphinx_api import generators, startup
from ...tracking.observer import Observer
from ...tracking.owners import scope_of
from ...tracking.values import SCALARS, Picture, Values, essentials

_MISSING: Any = object()
_INSIDE = ("__wrapped__", "__func__", "func", "fget", "fset", "dispatcher")
_FACTS = ("__doc__", "__module__", "__name__", "__qualname__", "__isabstractmethod__")
_OF_CLASSES = ("__orig_bases__", "__slots__", "__type_params__", "__supertype__", "__final__", "_fields")
_STARRED = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_TYPING = ("typing", "typing_extensions", "types", "annotationlib", "collections.abc")
_NAME, _QUOTED = re.compile(r"[^\W\d][\w.]*"), re.compile(r"""'[^']*'|"[^"]*\"""")
_TYPES_IN_SOURCE = re.compile(
    r"(?s)@[\w.]*overload\b.*?\bdef\b.*?(?=\n\s*(?:@|def |async |class )|\Z)|#\s*type:[^\n]*"
)
_ADDRESS = re.compile(f" at {MEMORY_ADDRESS}")


class Outline(NamedTuple):
    digest: str
    files: frozenset[str]  # Autodoc reads comments and overloads from these.
    is_vague: bool  # It holds a value that any of the library's code may help to show.


class Outlines:
    def __init__(
        self, observer: Observer, values: Values, history: Callable[[], str], guarded: Callable[[Any], Any]
    ) -> None:
        """`guarded` gives the names that a scope has only for its annotations."""
        self.observer, self.values, self._guarded = observer, values, guarded
        self._history, self._known_for = history, ""
        self._known: dict[str, Outline] = {}
        self._sources: dict[str, list[object]] = {}
        self._files: set[str] = set()
        self._is_vague = False

    def forget(self) -> None:
        """Call this when code may have changed the library in a way that its history does not show."""
        self._known.clear()
        self._sources.clear()

    def of(self, names: list[str]) -> dict[str, Outline]:
        if self._known_for != self._history():
            self._known_for = self._history()
            self.forget()
        with self.observer.paused(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in names:
                if name not in self._known:
                    self._files, self._is_vague = set(), False
                    text = self.observer.job.portable(repr([*self._name(name.replace("::", ".").split("."))]))
                    self._known[name] = Outline(digest(text)[:16], frozenset(self._files), self._is_vague)
        return {name: self._known[name] for name in names}

    def _name(self, parts: list[str]) -> Iterator[object]:
        found: list[Any] = []
        for length in range(1, len(parts) + 1):  # `a.b` may be both a module and a function of `a`.
            owner, value = None, sys.modules.get(".".join(parts[:length]), _MISSING)
            home = value
            for part in parts[length:] if value is not _MISSING else ():
                home = value if _is_module(value) else home
                is_private = _is_class(value) and part[:2] == "__" != part[-2:]
                part = f"_{_get(value, '__name__').lstrip('_')}{part}" if is_private else part
                owner, value = value, _get(value, part, _MISSING)
                if value is _MISSING:
                    break
            if home is not _MISSING and not any(owner is a and value is b for a, b in found):
                found.append((owner, value))
                yield length, self._member(home, owner, part if owner is not None else "", value)

    def _member(self, home: Any, owner: Any, name: str, value: Any) -> list[object]:
        """An attribute that only `__init__` sets, or that is only annotated, has no value here."""
        facts = [self._source(home), _reference(owner if _is_class(owner) else type(owner))]
        for holder in _bases(owner) or [owner] * _is_module(owner):
            own = scope_of(holder).get(name, _MISSING)
            hint = generators.own_annotations(holder).get(name, _MISSING) if not callable(value) else _MISSING
            facts += self._source(_module_of(holder)), self._hint(hint, holder)
            facts.append(self._object(own) if own is not value else None)
        if value is _MISSING and _is_module(owner):  # It may have become a module that nobody has imported.
            places = (os.path.join(each, name) for each in scope_of(owner).get("__path__", ()))
            facts.append([os.path.exists(each) or os.path.exists(f"{each}.py") for each in places])
        if value is _MISSING or not callable(value):
            slots = _get(owner, "__slots__") if _is_class(owner) else None
            facts.append(self._value(slots))
        return [*facts, self._object(value)]

    def _object(self, value: Any, depth: int = 6) -> object:
        if value is _MISSING or value is None:
            return value is None
        if type(value) in SCALARS or startup.is_mock(value):
            return repr(value)
        if not depth:
            self._is_vague = True
            return None
        facts: list[object] = [_reference(type(value)), self._facts(value)]
        if _is_module(value):
            return [*facts, self._module(value)]
        if _is_class(value):
            return [*facts, self._class(value, depth)]
        if type(value) is types.FunctionType and not vars(value):
            return [*facts, self._callable(value)]
        # A mock or a proxy makes up any plain name that is asked for, without end.
        real = (
            name
            for name in _INSIDE
            if name[0] == "_" or name in scope_of(value) or hasattr(type(value), name)
        )
        inside = {name: _get(value, name) for name in real}
        facts += (self._object(each, depth - 1) for each in inside.values() if each is not None)
        if inspect.ismethod(value):
            bases = _bases(type(value.__self__)) + _bases(value.__self__)
            facts += (self._value(_get(vars(base).get(value.__name__), "__doc__")) for base in bases)
        if type(_get(value, "registry")) is types.MappingProxyType:  # functools.singledispatch
            facts += ((_shown(kind), self._object(each, depth - 1)) for kind, each in value.registry.items())
        if callable(value) and type(value).__module__ not in _TYPING:
            facts.append(self._callable(value))
        elif not hasattr(type(value), "__get__"):
            facts.append(self._value(value, may_show=False))
        elif all(each is None for each in inside.values()):
            # A descriptor of the library's own can be shown as a value.
            self._is_vague |= self._is_projects(type(value))
        return facts

    def _facts(self, value: Any) -> list[object]:
        facts = map(scope_of(value).get if _is_module(value) else functools.partial(_get, value), _FACTS)
        return [each if type(each) in SCALARS else self._value(each) for each in facts]

    def _callable(self, value: Any) -> list[object]:
        code, scope = _get(value, "__code__"), _get(value, "__globals__")
        module = _module_of(value)
        facts: list[object] = [self._source(module), self._value(_get(value, "__type_params__") or None)]
        if type(code) is types.CodeType:
            facts.append(code.co_flags)
            self._note_file(code.co_filename)
        holders, hints = [scope if type(scope) is dict else {}, module], _get(value, "__annotations__")
        if type(hints) is dict:
            facts += ((name, self._hint(each, *holders)) for name, each in hints.items())
        if type(value) is types.FunctionType and type(hints) is dict and not vars(value):
            counts = code.co_argcount, code.co_kwonlyargcount, _get(code, "co_posonlyargcount")
            names = code.co_varnames[: counts[0] + counts[1] + bin(code.co_flags & _STARRED).count("1")]
            return [*facts, counts, names, self._value([value.__defaults__, value.__kwdefaults__])]
        try:
            signature = inspect.signature(value, follow_wrapped=False)
        except Exception as error:
            return [*facts, type(error).__name__]
        for each in signature.parameters.values():
            default = None if each.default is each.empty else [self._value(each.default)]
            facts.append((each.name, int(each.kind), default, self._hint(each.annotation, *holders)))
        return [*facts, self._hint(signature.return_annotation, *holders)]

    def _class(self, kind: Any, depth: int) -> list[object]:
        facts: list[object] = [self._value(_get(kind, name)) for name in _OF_CLASSES]
        for base in _bases(kind):
            facts += _reference(base), self._source(_module_of(base)), self._members(base)
        for owner, name in ((type(kind), "__call__"), (kind, "__new__"), (kind, "__init__")):
            found = _get(owner, name)
            facts.append(self._object(found, depth - 1) if inspect.isfunction(found) else None)
        if self._is_projects(type(kind)):  # A metaclass may make up members.
            facts += self._source(_module_of(type(kind))), self._members(type(kind))
            facts += ((name, self._brief(_get(kind, name))) for name in _names(kind))
        return [*facts, str(_get(kind, "__signature__")), self._callable(kind)]

    def _module(self, module: Any) -> list[object]:
        scope = scope_of(module)
        listed = _get(module, "__all__") if "__all__" in scope or "__getattr__" in scope else None
        self._is_vague |= "__getattr__" in scope or "__dir__" in scope  # Asking would import.
        return [self._source(module), self._value(listed), self._members(module)]

    def _members(self, holder: Any) -> list[object]:
        """What decides whether each is shown. One that is shown has an outline of its own."""
        members = [(name, self._brief(each)) for name, each in essentials(scope_of(holder)).items()]
        for each in scope_of(holder).values() if _is_class(holder) else ():
            # Their code decides what a class gives for a name, and numpydoc may show a comment above it.
            for part in [each] if type(each) is types.FunctionType else _bases(type(each)):
                self._source(_module_of(part))
        hints = generators.own_annotations(holder).items()
        return [*members, *((name, self._hint(each, holder)) for name, each in hints)]

    def _brief(self, value: Any) -> object:
        if type(value) in SCALARS:
            return type(value).__name__
        text, home = _get(value, "__doc__"), _get(value, "__module__")
        own = [each if type(each) is str else None for each in (text, home)]
        is_plain = type(value) is types.FunctionType and own[0]
        return type(value).__name__, own, None if is_plain else sorted(_docstrings_behind(value))

    def _value(self, value: Any, may_show: bool = True, depth: int = 6) -> object:
        """With `may_show`, autodoc takes its `repr`, so doing the same can do no harm."""
        kind = type(value)
        if kind in SCALARS or value is inspect.Parameter.empty:
            return repr(value)
        if depth and kind in (list, tuple, dict, set, frozenset):
            items = (
                self._value(each, may_show, depth - 1) for each in (value.items() if kind is dict else value)
            )
            return kind.__name__, sorted(items, key=repr) if kind in (set, frozenset) else [*items]
        if issubclass(kind, enum.Enum):
            return _reference(kind), _get(value, "name"), _shown(value)
        if may_show or kind.__module__ in _TYPING:
            bounds = [
                _get(value, name) for name in ("__bound__", "__constraints__", "__value__", "__supertype__")
            ]
            return _reference(kind), _shown(value), _shown(bounds) if kind.__module__ in _TYPING else None
        self._is_vague = True
        return Picture(self.values, value).apart_from_library()

    def _hint(self, hint: Any, *holders: Any) -> object:
        """An annotation, with what the names in its quotes stand for."""
        if hint is _MISSING or hint is inspect.Parameter.empty:
            return None
        text = repr(self._value(hint)) if type(hint) is not str else repr(hint)
        scopes = [each if type(each) is dict else scope_of(each) for each in holders]
        scopes += [scope_of(_module_of(each)) for each in holders if _is_class(each)]
        return text, self._meanings(_quoted_names(hint), scopes)

    def _meanings(self, names: list[str], scopes: list[Any]) -> dict[str, object]:
        found: dict[str, object] = {}
        scopes = [*map(self._guarded, scopes), *scopes] if names else []
        for name in names:  # It grows, as an alias may have quotes too.
            first, *rest = name.split(".")
            value = next((scope[first] for scope in scopes if first in scope), _MISSING)
            for part in rest:
                value = (
                    scope_of(value).get(part, _MISSING) if _is_module(value) else _get(value, part, _MISSING)
                )
            if name not in found and value is not _MISSING:
                is_type = _is_class(value) or type(value) is str or type(value).__module__ in _TYPING
                found[name] = self._value(value) if is_type else _reference(type(value))
                names += _quoted_names(value) if is_type else ()
        return found

    def _source(self, module: Any) -> object:
        """Note the module's file. Types in its overloads and comments may come from other files."""
        path = scope_of(module).get("__file__")
        if type(path) is not str or not self._note_file(path):
            return None
        if path not in self._sources:
            names = _types_in(self.observer.imported.get(path, b""))
            found = self._meanings([*names], [scope_of(module)]) if names else {}
            self._sources[path] = [digest(repr(sorted(found.items())))] if found else []
        return self._sources[path]

    def _note_file(self, path: str) -> bool:
        is_projects = self.observer.owners.is_projects(path)
        if is_projects:
            self._files.add(path)
        return is_projects

    def _is_projects(self, kind: type) -> bool:
        return self.observer.owners.is_projects(str(scope_of(_module_of(kind)).get("__file__")))


@functools.lru_cache(None)
def _types_in(source: bytes) -> list[str]:
    """The names in a module's overloads and type comments."""
    text = source.decode("utf-8", "replace")
    parts = [text] if re.search(r"overload\s+as\b", text) else _TYPES_IN_SOURCE.findall(text)
    return [name for name in dict.fromkeys(_NAME.findall(" ".join(parts))) if not name.startswith("__")]


def _docstrings_behind(value: Any, depth: int = 3) -> set[str]:
    """A class or a method may inherit its docstring, and a descriptor may give a function that it holds."""
    if _is_class(value):
        return {text for text in (vars(base).get("__doc__") for base in _bases(value)) if type(text) is str}
    if type(value) in (types.FunctionType, types.MethodType):
        with suppress(Exception):
            return {inspect.getdoc(value) or ""}
    if not depth or not (hasattr(type(value), "__get__") or type(value) is functools.partial):
        return set()
    held = [*scope_of(value).values(), *gc.get_referents(value)]
    return {text for each in held if not _is_class(each) for text in _docstrings_behind(each, depth - 1)}


def _quoted_names(hint: Any) -> list[str]:
    if type(hint) is type:
        return []
    return _NAME.findall(hint if type(hint) is str else " ".join(_QUOTED.findall(_shown(hint))))


def _shown(value: Any) -> str:
    try:
        return _ADDRESS.sub("", repr(value))
    except Exception as error:
        return type(error).__name__


def _reference(kind: Any) -> str:
    if issubclass(kind, types.ModuleType):  # While it is watched, a module has a class of ours by that name.
        return str(kind.__name__)
    return f"{_get(kind, '__module__')}.{_get(kind, '__qualname__')}"


def _names(kind: Any) -> list[str]:
    try:
        return [*essentials(dict.fromkeys(dir(kind)))]
    except Exception:
        return []


def _module_of(value: Any) -> Any:
    name = None if _is_module(value) else _get(value, "__module__")
    return sys.modules.get(name) if type(name) is str else value if _is_module(value) else None


def _is_module(value: Any) -> bool:
    return issubclass(type(value), types.ModuleType)


def _is_class(value: Any) -> bool:
    return issubclass(type(value), type)


def _bases(value: Any) -> list[Any]:
    return [*value.__mro__[:-1]] if _is_class(value) else []


def _get(owner: Any, name: str, default: Any = None) -> Any:
    try:
        return getattr(owner, name, default)
    except Exception:
        return default
