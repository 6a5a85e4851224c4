"""Tells what an example leaves in memory for those that Sphinx would run after it in the same process.

A place goes by its bare name, since that is all that can be seen of it in the code that reads it.
"""

from __future__ import annotations

import os
import pickle
import re
import sys
from collections import deque
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import executed
from .calls import all_code
from .observer import Observer
from .owners import scope_of

SETTINGS = "<settings>"  # how common packages print
# How a place changed: a plain value gave way, a container gained entries, or anything else happened.
REPLACED, FILLED, ALTERED = "replaced", "filled", "altered"
# How an example needs one: it changes it too, or only functions name it that had run before the example.
WRITES, EARLY = "writes ", "early "
_PLAIN = (str, bytes, int, float, bool, type(None))
_ITEMS = 1000  # of a container; beyond these only its length counts


class Leaks:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._before: dict[str, dict[tuple[str, str], Any]] = {}  # by module
        self._settings: dict[str, Any] = {}
        self._variables: dict[bytes, bytes] = {}
        self._noted: set[str] = set()
        self._early: set[int] = set()
        executed.after_imports(self._note_new)

    def begin(self) -> None:
        self._before, self._settings = {}, {}
        self._variables = _variables()
        self._note_new()

    def end(self, code: str) -> tuple[dict[str, str], dict[str, str]]:
        """The places that it may have read, each with who did, and those that it changed, each with how."""
        changes: dict[str, str] = {}
        for name, module in self._modules():
            now, before = dict(self._places(module)), self._before.get(name, {})
            for key in {*now, *before}:
                if now.get(key) != before.get(key):
                    how = _how(before.get(key), now.get(key))
                    changes[key[1]] = how if changes.get(key[1], how) == how else ALTERED
        readers: dict[str, set[str]] = {word: {code} for word in re.findall(r"\w+", code)}
        late = set(readers)
        self._observer.calls.prepare()
        for path in self._observer.imported:
            for function in self._observer.calls.functions(path):
                words = _words(function)
                late.update(() if id(function) in self._early else words)
                for word in words:
                    readers.setdefault(word, set()).add(function.co_name)
        needs = {
            word: (WRITES if word in changes else "" if word in late else EARLY) + digest(repr(sorted(each)))
            for word, each in readers.items()
            if word.isidentifier()
        }
        needs[SETTINGS] = ""
        if any(self._settings.get(name, now) != now for name, now in _settings()):
            changes[SETTINGS] = ALTERED
        variables = _variables().items() ^ self._variables.items()
        changes.update((f"${os.fsdecode(name)}", ALTERED) for name, _ in variables)
        return needs, changes

    def _note_new(self) -> None:
        if len(self._before) < len(self._observer.imported):
            for name, module in self._modules():
                if name not in self._before:
                    self._before[name] = dict(self._places(module))
                    self._note_early(scope_of(module)["__file__"])
        self._settings = {**dict(_settings()), **self._settings}

    def _note_early(self, path: str) -> None:
        """That a function has run cannot be undone, so these count as run by every example."""
        if path not in self._noted:
            self._noted.add(path)
            self._observer.calls.prepare()
            self._early.update(map(id, self._observer.calls.functions(path)))

    def _modules(self) -> Iterator[tuple[str, Any]]:
        imported = self._observer.imported
        return (each for each in list(sys.modules.items()) if scope_of(each[1]).get("__file__") in imported)

    def _places(self, module: Any) -> Iterator[tuple[tuple[str, str], Any]]:
        scope = scope_of(module)
        for name, value in list(scope.items()):
            kind = type(value)
            if not name.startswith("__") and not issubclass(kind, ModuleType):
                yield ("", name), _picture(value, 3)
                if issubclass(kind, type) and vars(value).get("__module__") == scope.get("__name__"):
                    for part, each in list(vars(value).items()):
                        if not part.startswith(("__", "_abc")):
                            yield (name, part), _picture(each, 3)


def _words(function: CodeType) -> set[str]:
    names = (each for inner in all_code(function) for each in (*inner.co_names, *inner.co_consts))
    return {each for each in names if type(each) is str}


def _how(before: Any, now: Any) -> str:
    if type(before) in _PLAIN:
        return REPLACED
    return FILLED if _has_grown(before, now) else ALTERED


def _has_grown(before: Any, now: Any) -> bool:
    """Compares pictures, where a container is its length and its items, and an object its id and its dict."""
    if type(before) is not tuple or type(now) is not tuple:
        return bool(before == now)
    if type(before[1]) is list and type(now[1]) is list:
        return before[0] <= now[0] and all(map(_has_grown, before[1], now[1]))
    return before[0] == now[0] and _has_grown(before[1], now[1])


def _picture(value: Any, depth: int) -> Any:
    """Runs none of the value's own code."""
    kind = type(value)
    if kind in _PLAIN:
        return value if value == value else "nan"
    if not depth or issubclass(kind, (FunctionType, type, ModuleType)):
        return id(value)
    for base in (dict, list, tuple, set, deque):
        if issubclass(kind, base):
            items = dict.items(value) if base is dict else base.__iter__(value)
            inner = depth - (base is not dict)
            return base.__len__(value), [_picture(each, inner) for each in list(islice(items, _ITEMS))]
    if kind.__name__ == "ndarray" and value.nbytes < 1 << 16:
        return value.tobytes()
    if kind.__name__ in ("Random", "RandomState", "Generator", "count"):
        return repr(value) if kind.__name__ == "count" else _pickled(value)
    if kind.__module__ == "logging":  # A logger notes which levels it was asked about.
        return getattr(value, "level", 0)
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return id(value)
    # What stands in for a function, such as its compiled form, keeps only what speeds it up.
    return id(value) if "__wrapped__" in attributes else (id(value), _picture(attributes, depth - 1))


def _pickled(value: Any) -> Any:
    try:
        return pickle.dumps(value)
    except Exception:  # It is another class by that name.
        return id(value)


def _variables() -> dict[bytes, bytes]:
    return dict(vars(os.environ)["_data"])


def _settings() -> Iterator[tuple[str, Any]]:
    numpy, pandas = (scope_of(sys.modules.get(name)) for name in ("numpy", "pandas._config.config"))
    if "get_printoptions" in numpy:
        yield "numpy", repr(numpy["get_printoptions"]())
    if "_global_config" in pandas:
        yield "pandas", _picture(pandas["_global_config"].get("display"), 3)
