"""Says which earlier examples one must follow in the same process, since Sphinx would run them all in one."""

from __future__ import annotations

from typing import Collection, Dict, Tuple

from ...tracking.leaks import EARLY, FILLED, REPLACED, WRITES
from .records import Record

History = Dict[str, Record]  # by key, in the order of a plain build
Need = Tuple[str, str]  # a place in memory, and a digest of the code that reads it


def predecessors(record: Record, history: History, harmless: Collection[Need]) -> History:
    """Those that changed what `record` may read, and those that they followed."""
    step, found = record.step, []
    needs = {**record.needs, **dict.fromkeys(step.needs, "")}
    followed: set[str] = set()
    for key, earlier in reversed(list(history.items())):
        is_chain = step.shares_names and earlier.step.tool == step.tool
        shared = {
            place
            for place, how in earlier.changes.items()
            if place in needs
            and not ((place, needs[place]) in harmless and _is_like_cache(needs[place], how))
        }
        if key != step.key and (shared or key in followed or (is_chain and earlier.step.page == step.page)):
            found.append((key, earlier))
            followed.update(earlier.after)
            # Whatever touched a name last has followed all that touched it before.
            for place in shared:
                if is_name(place):
                    del needs[place]
    return dict(reversed(found))


def seeded_streams(history: History) -> dict[str, bytes]:
    return {name: state for record in history.values() for name, state in record.streams.items()}


def is_name(place: str) -> bool:
    """It is a variable that the steps of one tool share, such as `ipython:x`."""
    return ":" in place


def caches(record: Record, earlier: History, known: Collection[Need]) -> dict[Need, Record]:
    """The needs that look like those of a cache or a counter, each with the first example to change it."""
    found: dict[Need, Record] = {}
    for each in earlier.values():
        for place, how in each.changes.items():
            need = place, record.needs.get(place, "")
            if _is_like_cache(need[1], how) and need not in known:
                found.setdefault(need, each)
    return found


def _is_like_cache(readers: str, how: str) -> bool:
    return readers.startswith({FILLED: (WRITES, EARLY), REPLACED: (WRITES,)}.get(how, ()))
