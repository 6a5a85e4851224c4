"""Tells what an example leaves in memory for those that Sphinx would run after it in the same process.

A place goes by its bare name, since that is all that can be seen of it in the code that reads it.
"""

from __future__ import annotations

import os
import re
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import executed
from .calls import all_code
from .glances import PLAIN, glance, has_grown
from .observer import Observer
from .owners import Owners, scope_of

SETTINGS = "<settings>"  # how common packages print
# How a place changed: a plain value gave way, a container gained entries, or anything else happened.
REPLACED, FILLED, ALTERED = "replaced", "filled", "altered"
# How an example needs one: it changes it too, or only functions name it that had run before the example.
WRITES, EARLY = "writes ", "early "


class Leaks:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._before: dict[str, dict[tuple[str, str], Any]] = {}  # by module
        self._settings: dict[str, Any] = {}
        self._variables: dict[bytes, bytes] = {}
        self._noted: set[str] = set()
        self._early: set[int] = set()
        executed.around_imports(lambda: None, self._note_new)

    def begin(self) -> None:
        self._before, self._settings = {}, {}
        self._variables = _variables()
        self._note_new()

    def end(self, code: str) -> tuple[dict[str, str], dict[str, str]]:
        """The places that it may have read, each with who did, and those that it changed, each with how."""
        changes: dict[str, str] = {}
        glances: dict[int, Any] = {}
        for name, module in self._modules():
            now, before = dict(self._places(module, glances)), self._before.get(name, {})
            for key in {*now, *before} if now != before else ():
                if now.get(key) != before.get(key):
                    how = _how(before.get(key), now.get(key))
                    changes[key[1]] = how if changes.get(key[1], how) == how else ALTERED
        readers: dict[str, set[str]] = {word: {code} for word in re.findall(r"\w+", code)}
        late = set(readers)
        for _, function in self._observer.calls.functions():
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
        if any(self._settings.get(name, now) != now for name, now in _settings(self._observer.owners)):
            changes[SETTINGS] = ALTERED
        variables = _variables().items() ^ self._variables.items()
        changes.update((f"${os.fsdecode(name)}", ALTERED) for name, _ in variables)
        return needs, changes

    def _note_new(self) -> None:
        if len(self._before) < len(self._observer.imported):
            new = {name: module for name, module in self._modules() if name not in self._before}
            glances: dict[int, Any] = {}
            self._before.update({name: dict(self._places(each, glances)) for name, each in new.items()})
            self._note_early({scope_of(module)["__file__"] for module in new.values()} - self._noted)
        self._settings = {**dict(_settings(self._observer.owners)), **self._settings}

    def _note_early(self, paths: set[str]) -> None:
        """That a function has run cannot be undone, so these count as run by every example."""
        if paths:
            self._noted |= paths
            self._early.update(id(code) for path, code in self._observer.calls.functions() if path in paths)

    def _modules(self) -> Iterator[tuple[str, Any]]:
        imported = self._observer.imported
        return ((name, module) for name, module, path in self._observer.own_modules() if path in imported)

    def _places(self, module: Any, glances: dict[int, Any]) -> Iterator[tuple[tuple[str, str], Any]]:
        """`glances` has those of this pass by id, since packages export the same values again."""
        scope, owners = scope_of(module), self._observer.owners
        for name, value in list(scope.items()):
            kind = type(value)
            if not name.startswith("__") and not issubclass(kind, ModuleType):
                if id(value) not in glances:
                    glances[id(value)] = glance(value, owners)
                yield ("", name), glances[id(value)]
                if issubclass(kind, type) and vars(value).get("__module__") == scope.get("__name__"):
                    for part, each in list(vars(value).items()):
                        if not part.startswith(("__", "_abc")):
                            yield (name, part), glance(each, owners)
                        elif type(each) is FunctionType:  # No code names a special method.
                            yield (part, name), id(each)


def _words(function: CodeType) -> set[str]:
    names = (each for inner in all_code(function) for each in (*inner.co_names, *inner.co_consts))
    return {each for each in names if type(each) is str}


def _how(before: Any, now: Any) -> str:
    if type(before) in PLAIN:
        return REPLACED
    return FILLED if has_grown(before, now) else ALTERED


def _variables() -> dict[bytes, bytes]:
    return dict(vars(os.environ)["_data"])


def _settings(owners: Owners) -> Iterator[tuple[str, Any]]:
    numpy, pandas = (scope_of(sys.modules.get(name)) for name in ("numpy", "pandas._config.config"))
    if "get_printoptions" in numpy:
        yield "numpy", repr(numpy["get_printoptions"]())
    if "_global_config" in pandas:
        yield "pandas", glance(pandas["_global_config"].get("display"), owners)
