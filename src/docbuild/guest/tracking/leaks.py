"""Tells what an example leaves in memory for those that Sphinx would run after it in the same process.

A place goes by its bare name, since that is all that can be seen of it in the code that reads it.
"""

from __future__ import annotations

import os
import pickle
import random
import re
import sys
from collections import deque
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import executed
from .calls import all_code
from .observer import Observer
from .owners import scope_of

SETTINGS = "<settings>"  # how common packages print
CHANCE = "<chance>"  # the seeded streams of random numbers
_PLAIN = (str, bytes, int, float, bool, type(None))
_ITEMS = 1000  # of a container; beyond these only its length counts


class Leaks:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._before: dict[str, dict[tuple[str, str], Any]] = {}  # by module
        self._settings: dict[str, Any] = {}
        self._streams: dict[str, bytes] = {}
        self._variables: dict[bytes, bytes] = {}
        executed.after_imports(self._note_new)

    def begin(self) -> None:
        self._before, self._settings, self._streams = {}, {}, {}
        self._variables = _variables()
        self._note_new()

    def end(self, code: str) -> tuple[dict[str, str], set[str]]:
        """The places that it may have read, each with a digest of the readers, and those that it changed."""
        changes: set[str] = set()
        for name, module in self._modules():
            now, before = dict(self._places(module)), self._before.get(name, {})
            changes.update(key[1] for key in {*now, *before} if now.get(key) != before.get(key))
        readers: dict[str, set[str]] = {word: {code} for word in re.findall(r"\w+", code)}
        self._observer.calls.prepare()
        for path in self._observer.imported:
            for function in self._observer.calls.functions(path):
                for inner in all_code(function):
                    for word in (*inner.co_names, *(each for each in inner.co_consts if type(each) is str)):
                        readers.setdefault(word, set()).add(function.co_name)
        needs = {word: digest(repr(sorted(each))) for word, each in readers.items() if word.isidentifier()}
        needs[SETTINGS] = ""
        if any(self._settings.get(name, now) != now for name, now in _settings()):
            changes.add(SETTINGS)
        variables = _variables().items() ^ self._variables.items()
        changes.update(f"${os.fsdecode(name)}" for name, _ in variables)
        if any(self._streams.get(name, now) != now for name, now in _streams()):
            changes.add(CHANCE)
            if not re.search(r"seed\(", code):
                needs[CHANCE] = ""
        return needs, changes

    def _note_new(self) -> None:
        if len(self._before) < len(self._observer.imported):
            for name, module in self._modules():
                if name not in self._before:
                    self._before[name] = dict(self._places(module))
        self._settings = {**dict(_settings()), **self._settings}
        self._streams = {**dict(_streams()), **self._streams}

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
        return id(value), _picture(object.__getattribute__(value, "__dict__"), depth - 1)
    except AttributeError:
        return id(value)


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


def _streams() -> Iterator[tuple[str, bytes]]:
    yield "random", pickle.dumps(random.getstate())
    for name, function in (("numpy.random", "get_state"), ("torch.random", "get_rng_state")):
        state = scope_of(sys.modules.get(name)).get(function)
        if state:
            yield name, pickle.dumps(state()) if function == "get_state" else bytes(state().tolist())
