"""Says which earlier examples one must follow in the same process, since Sphinx would run them all in one."""

from __future__ import annotations

from typing import Collection, Dict, Iterable, Tuple

from ...tracking.leaks import CHANCE
from .records import Record

History = Dict[str, Record]  # by key, in the order of a plain build
Need = Tuple[str, str]  # a place in memory, and a digest of the code that reads it


def predecessors(record: Record, history: History, harmless: Collection[Need]) -> History:
    """Those that changed what `record` may read, and those that they followed."""
    step, found = record.step, []
    needs = {*step.needs, *(each[0] for each in record.needs.items() if each not in harmless)}
    followed: set[str] = set()
    for key, earlier in reversed(list(history.items())):
        is_chain = step.shares_names and earlier.step.tool == step.tool
        shared = earlier.changes & needs
        if key != step.key and (shared or key in followed or (is_chain and earlier.step.page == step.page)):
            found.append((key, earlier))
            followed.update(earlier.after)
            # Whatever touched a stream or a name last has followed all that touched it before.
            needs -= {place for place in shared if place == CHANCE or is_name(place)}
    return dict(reversed(found))


def is_name(place: str) -> bool:
    """It is a variable that the steps of one tool share, such as `ipython:x`."""
    return ":" in place


def caches(record: Record, earlier: Iterable[Record]) -> set[Need]:
    """What `record` both reads and fills in, as did earlier ones. Mostly that is a harmless cache."""
    both = record.changes & {place for each in earlier for place in each.changes}
    return {each for each in record.needs.items() if each[0] in both and each[0].isidentifier()}
