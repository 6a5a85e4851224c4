"""Keeps compiled modules, templates and patterns, and Sphinx's analyses, from one build to the next."""

from __future__ import annotations

import importlib.util
import marshal
import pickle
import time
from types import CodeType
from typing import Any, Callable

from ..digests import digest
from ..sphinx_api import interpreter
from ..tracking.observer import Observer

_ANALYSIS, _PATTERN = "analysis of ", "pattern "
_SLOW = 0.001  # seconds


class Compiled:
    """An exception from a `make` is the project's, such as a syntax error, so those calls are not guarded."""

    def __init__(self, observer: Observer, last: dict[str, bytes]) -> None:
        self.observer = observer
        self.on_text_template: Callable[[], None] = lambda: None
        self._last = last
        # Only pages that are worked on ask for these, so they are kept even by builds that do not.
        self.entries = {key: data for key, data in last.items() if key.startswith((_ANALYSIS, _PATTERN))}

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

    def pattern(self, facts: str, make: Callable[[], list[int]]) -> list[int]:
        key = _PATTERN + digest(facts)
        if key in self.entries:
            return list(marshal.loads(self.entries[key]))
        began, program = time.process_time(), make()
        if time.process_time() - began > _SLOW:
            self.entries[key] = marshal.dumps(list(map(int, program)))
        return program

    def analysis(self, module: str, source: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        key, mark = _ANALYSIS + module, digest(source).encode()
        made = None if self.entries.get(key, b"").startswith(mark) else make()
        with self.observer.guarded():
            if made is not None:
                self.entries[key] = mark + pickle.dumps(made)
            found: dict[str, Any] = pickle.loads(self.entries[key][len(mark) :])
        return found
