"""Keeps bytecode, compiled templates and Sphinx's analyses of modules from one build to the next."""

from __future__ import annotations

import importlib.util
import marshal
import pickle
from types import CodeType
from typing import Any, Callable

from ..digests import digest
from ..sphinx_api import interpreter
from ..tracking.observer import Observer

_ANALYSIS = "analysis of "


class Compiled:
    """An exception from a `make` is the project's, such as a syntax error, so those calls are not guarded."""

    def __init__(self, observer: Observer, last: dict[str, bytes]) -> None:
        self.observer = observer
        self.on_text_template: Callable[[], None] = lambda: None
        self._last = last
        # Only pages that are read ask for analyses, so these are kept even by builds that do not.
        self.entries = {key: data for key, data in last.items() if key.startswith(_ANALYSIS)}

    def code(self, source: bytes, path: str, make: Callable[[], CodeType]) -> CodeType:
        with self.observer.guarded():
            key = digest(importlib.util.MAGIC_NUMBER + source)
            stored = self.entries.get(key) or self._last.get(key)
        made = None if stored else make()
        with self.observer.guarded():
            self.entries[key] = stored or marshal.dumps(made)
            code: CodeType = marshal.loads(self.entries[key])
            interpreter.move_code(code, path)
        return code

    def template(self, facts: str, path: str, make: Callable[[], CodeType]) -> CodeType:
        if path == "<template>":
            self.on_text_template()
        return self.code(self.observer.job.portable(facts).encode("utf-8", "surrogatepass"), path, make)

    def analysis(self, module: str, source: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        key, mark = _ANALYSIS + module, digest(source).encode()
        made = None if self.entries.get(key, b"").startswith(mark) else make()
        with self.observer.guarded():
            if made is not None:
                self.entries[key] = mark + pickle.dumps(made)
            found: dict[str, Any] = pickle.loads(self.entries[key][len(mark) :])
        return found
