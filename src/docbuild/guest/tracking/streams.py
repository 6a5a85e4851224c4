"""The shared streams of random numbers, which run on from one example to the next once seeded."""

from __future__ import annotations

import functools
import importlib
import pickle
import re
import sys
from typing import Any, Dict, NamedTuple

from ..sphinx_api import executed

States = Dict[str, bytes]  # by module
_FUNCTIONS = {
    "random": ("getstate", "setstate", "seed"),
    "numpy.random": ("get_state", "set_state", "seed"),
    "torch": ("get_rng_state", "set_rng_state", "manual_seed"),
}


class Moved(NamedTuple):
    state: bytes
    is_own: bool  # The step gave it a seed before it drew a number.
    is_seeded: bool | None  # whether it was last seeded with a value; None if no seeding was seen


class Streams:
    """Watches them for the rest of the process."""

    def __init__(self) -> None:
        self._before: States = {}
        self._own: set[str] = set()
        self._seeded: dict[str, bool] = {}
        executed.after_import(dict.fromkeys(_FUNCTIONS, self._watch))

    def begin(self, saved: States) -> None:
        for name, data in saved.items():
            module, state = importlib.import_module(name), pickle.loads(data)
            getattr(module, _FUNCTIONS[name][1])(module.ByteTensor(state) if name == "torch" else state)
        self._before, self._own, self._seeded = {name: _state(name) for name in self._before}, set(), {}

    def end(self) -> dict[str, Moved]:
        return {
            name: Moved(_state(name), name in self._own, self._seeded.get(name))
            for name, before in self._before.items()
            if name in self._own or _state(name) != before
        }

    def _watch(self, module: Any) -> None:
        name = module.__name__
        _, setter, seeder = _FUNCTIONS[name]
        if type(module) is not type(sys) or not hasattr(module, seeder):  # It is a mock, or a namesake.
            return
        self._before[name] = _state(name)

        def seeding(*arguments: Any, **options: Any) -> None:
            self._seeded[name] = next(iter((*arguments, *options.values())), None) is not None
            if _state(name) == self._before[name]:
                self._own.add(name)

        def setting(*_: Any, **__: Any) -> None:
            """It may bring back the state that the step was given."""
            self._own.discard(name)
            self._seeded.pop(name, None)

        _call_first(module, seeder, seeding)
        _call_first(module, setter, setting)


def may_be_seeded_by(code: str) -> bool:
    """Seeding is not seen through a name that was imported before the step."""
    return bool(re.search(r"(?m)^[^#\n]*seed\w*\(", code))


def _state(name: str) -> bytes:
    state = getattr(sys.modules[name], _FUNCTIONS[name][0])()
    return pickle.dumps(state.tolist() if name == "torch" else state, 4)


def _call_first(module: Any, name: str, note: Any) -> None:
    usual = getattr(module, name)

    @functools.wraps(usual)
    def calling(*arguments: Any, **options: Any) -> Any:
        note(*arguments, **options)
        return usual(*arguments, **options)

    calling.__module__, calling.__qualname__ = module.__name__, name  # so that it can be pickled
    setattr(module, name, calling)
