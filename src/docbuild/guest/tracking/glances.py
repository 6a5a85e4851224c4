"""Takes a shallow picture of a value of the library, to tell whether and how an example has changed it."""

from __future__ import annotations

import gc
import inspect
import pickle
import threading
import zlib
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from types import FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

from .owners import LIBRARY, Owners, scope_of

PLAIN = (str, bytes, int, float, bool, type(None))
_ITEMS = 1000  # of a container; beyond these only its length counts
_DEPTH = 3


def glance(value: Any, owners: Owners, depth: int = _DEPTH) -> Any:
    """A container is its length and its items, and an object its id and its parts. None of its code runs."""
    kind = type(value)
    if kind in PLAIN:
        return value if value == value else "nan"
    if not depth or issubclass(kind, (type, ModuleType)):
        return id(value)
    if kind is FunctionType or kind.__name__ == "_lru_cache_wrapper":
        return (id(value), glance(_held_by(value, owners), owners, depth)) if depth == _DEPTH else id(value)
    if kind is MappingProxyType:
        return glance(gc.get_referents(value)[0], owners, depth)
    for base in (dict, list, tuple, set, deque):
        if issubclass(kind, base):
            items = dict.items(value) if base is dict else base.__iter__(value)
            inner = depth - (base is not dict)
            return base.__len__(value), [glance(each, owners, inner) for each in list(islice(items, _ITEMS))]
    if kind.__name__ == "ndarray" and value.nbytes < 1 << 24:
        return zlib.crc32(value.tobytes()).to_bytes(4, "big")
    if kind.__name__ in ("Random", "RandomState", "Generator", "count"):
        return repr(value) if kind.__name__ == "count" else _pickled(value)
    if kind.__module__ == "logging":  # A logger notes which levels it was asked about.
        return getattr(value, "level", 0)
    parts = _parts(value, kind)
    # What stands in for a function, such as its compiled form, keeps only what speeds it up.
    if parts is None or "__wrapped__" in parts:
        return id(value)
    is_foreign = kind.__module__ not in ("types", "_thread") and owners.of_class(kind) != LIBRARY
    return id(value), glance(parts, owners, depth - is_foreign)


def has_grown(before: Any, now: Any) -> bool:
    if type(before) is not tuple or type(now) is not tuple:
        return bool(before == now)
    if type(before[1]) is list and type(now[1]) is list:
        return before[0] <= now[0] and all(map(has_grown, before[1], now[1]))
    return before[0] == now[0] and has_grown(before[1], now[1])


def _parts(value: Any, kind: type) -> dict[Any, Any] | None:
    if kind is ContextVar:
        return {"": value.get(None)}
    if issubclass(kind, threading.local):
        return dict(threading.local.__getattribute__(value, "__dict__"))
    parts = scope_of(value)
    if any("__slots__" in vars(base) for base in kind.__mro__):
        parts = dict(parts)
        for name, slot in (item for base in kind.__mro__ for item in vars(base).items()):
            with suppress(AttributeError):
                parts.update({name: slot.__get__(value)} if type(slot) is MemberDescriptorType else {})
    return parts


def _held_by(function: Any, owners: Owners) -> list[Any]:
    """Its attributes, its closure, and the one result that a cache has for a function of no arguments."""
    held = [each for name, each in vars(function).items() if not name.startswith("__")]
    if type(function) is not FunctionType:
        wrapped = vars(function).get("__wrapped__")
        if type(wrapped) is FunctionType and not inspect.signature(wrapped).parameters:
            kept = [each for each in gc.get_referents(function) if each is not vars(function)]
            held += [each for part in kept for each in (part.values() if type(part) is dict else [part])]
        return held
    if function.__closure__ and owners.of_scope(function.__globals__) == LIBRARY:
        held += gc.get_referents(*function.__closure__)
    return held


def _pickled(value: Any) -> Any:
    try:
        return pickle.dumps(value)
    except Exception:  # It is another class by that name.
        return id(value)
