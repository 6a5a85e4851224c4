"""Turns values into text and digests that are the same in every process."""

from __future__ import annotations

import hashlib
import re
import types
from collections import deque
from typing import Any, Mapping

MEMORY_ADDRESS = "0x[0-9a-fA-F]{8,}"
SCALARS = (type(None), bool, int, float, complex, str, bytes)
CONTAINERS = (list, tuple, set, frozenset, deque, dict)


def digest(data: str | bytes) -> str:
    raw = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()[:32]


def describe(value: Any, depth: int = 12) -> str:
    """Like `repr`, but whole for document nodes, and free of addresses and set order."""
    kind = type(value)
    try:
        if kind in SCALARS:
            return repr(value)
        if kind.__module__ == "sphinx.locale":  # Sphinx's stand-in for text that is not translated yet
            return repr(str(value))
        if depth < 0:
            return "..."
        if issubclass(kind, (type, types.FunctionType)):
            return f"{value.__module__}.{value.__qualname__}"
        if issubclass(kind, types.ModuleType):
            return f"module {object.__getattribute__(value, '__name__')}"
        if hasattr(kind, "pformat") and hasattr(kind, "walkabout"):
            # A list of to-dos shows where each one is; titles gain a place just by being rendered.
            place = "" if value.tagname in ("title", "bullet_list") else f"{value.source}:{value.line}:"
            return place + markup(value)
        if kind.__module__.startswith("sphinx.builders.html"):  # a script or a style sheet
            return describe(vars(value), 2)
        if issubclass(kind, (dict, types.MappingProxyType)):
            parts = [
                f"{describe(key, depth - 1)}: {describe(item, depth - 1)}" for key, item in _items(value)
            ]
        elif issubclass(kind, (set, frozenset)):
            parts = sorted(describe(item, depth - 1) for item in value)
        elif issubclass(kind, CONTAINERS):
            parts = [describe(item, depth - 1) for item in value]
        else:
            return f"{kind.__qualname__} {re.sub(MEMORY_ADDRESS, '', repr(value))}"
        return f"{kind.__qualname__}({', '.join(parts)})"
    except Exception as error:
        return f"{kind.__qualname__} raised {type(error).__name__}"


def markup(node: Any) -> str:
    """All of a document node, in a third of the time that its `pformat` takes."""
    if isinstance(node, str):
        return repr(str(node))
    attributes = [item for item in node.attributes.items() if item[1] != []]
    return f"<{node.tagname} {attributes} {''.join(map(markup, node.children))}>"


def _items(table: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    return [item for item in list(table.items()) if not (type(item[0]) is str and item[0] == "__builtins__")]


def is_plain(value: Any, depth: int = 12) -> bool:
    """Whether `value` is data through and through, so that `describe` leaves nothing out."""
    kind = type(value)
    if kind in SCALARS or kind is re.Pattern or kind.__module__.startswith("pathlib"):
        return True
    if depth < 0 or not issubclass(kind, CONTAINERS):
        return False
    return all(is_plain(item, depth - 1) for item in (value.items() if issubclass(kind, dict) else value))


def difference(old: dict[str, str], new: dict[str, str]) -> str:
    """The first key whose value differs, or "". Tables of digests have the reason to give as their keys."""
    return next((reason for reason in {**new, **old} if old.get(reason) != new.get(reason)), "")
