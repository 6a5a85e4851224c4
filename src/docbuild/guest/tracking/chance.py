"""The shared generators of random numbers, whose seeded streams run on from page to page."""

from __future__ import annotations

import importlib
import pickle
import random
import sys


def begin() -> None:
    """With a fixed start, work that draws numbers can be replayed. Any start is as good as another."""
    random.seed(0)


def state() -> bytes:
    """NumPy's counts only once it is seeded, which makes it forget where its first state came from."""
    numpy = sys.modules.get("numpy.random")
    generator = getattr(numpy, "get_bit_generator", lambda: None)()
    is_seeded = numpy and getattr(generator, "seed_seq", None) is None
    return pickle.dumps([random.getstate(), numpy.get_state() if numpy and is_seeded else None], 4)


def restore(saved: bytes) -> None:
    own, numpy = pickle.loads(saved)
    random.setstate(own)
    if numpy:
        importlib.import_module("numpy.random").set_state(numpy)
