"""The shared streams of random numbers, which run on from one example to the next once seeded."""

from __future__ import annotations

import importlib
import pickle
import re
import sys
from typing import Dict

from .owners import scope_of

States = Dict[str, bytes]  # by module
# The functions that get and set each one's state, and the code that surely seeds it
_STREAMS = {
    "random": ("getstate", "setstate", r"(?<![.\w])random\.seed\(\w"),
    "numpy.random": ("get_state", "set_state", r"\b(np|numpy)\.random\.seed\(\w"),
    "torch.random": ("get_rng_state", "set_rng_state", r"\btorch\.manual_seed\("),
}


def states() -> States:
    getters = {name: scope_of(sys.modules.get(name)).get(each[0]) for name, each in _STREAMS.items()}
    found = {name: get() for name, get in getters.items() if get}
    return {name: pickle.dumps(each.tolist() if "torch" in name else each, 4) for name, each in found.items()}


def restore(saved: States) -> None:
    for name, data in saved.items():
        module, state = importlib.import_module(name), pickle.loads(data)
        getattr(module, _STREAMS[name][1])(module.torch.ByteTensor(state) if "torch" in name else state)


def is_seeded_by(code: str, name: str) -> bool:
    return bool(re.search(_STREAMS[name][2], code))


def may_be_seeded_by(code: str) -> bool:
    return bool(re.search(r"seed\w*\(", code))
