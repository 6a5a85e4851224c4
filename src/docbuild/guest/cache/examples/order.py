"""Says which earlier examples one must follow in the same process, since Sphinx would run them all in one."""

from __future__ import annotations

from typing import Callable, Collection, Dict, Tuple

from ...tracking.filters import Filter, last_of_each, make_no_difference
from ...tracking.leaks import EARLY, FILLED, REPLACED, WRITES
from ...tracking.streams import States
from .records import Record

History = Dict[str, Record]  # by key, in the order of a plain build
Need = Tuple[str, str]  # a place in memory, and what stands for the code that reads it


class Order:
    def __init__(self) -> None:
        self.history: History = {}  # the examples that have had their turn
        self.harmless: set[Need] = set()

    def add(self, record: Record) -> None:
        self.history.pop(record.step.key, None)
        self.history[record.step.key] = record
        self.harmless.update(() if record.unsteady else record.harmless)

    def predecessors(self, record: Record, harmless: Collection[Need] = ()) -> History:
        """Those that changed what `record` may read, and those that they followed."""
        step, found, own = record.step, [], record.step.key
        harmless = {*harmless, *self.harmless, *record.harmless}
        needs = {**record.needs, **dict.fromkeys(step.needs, "")}
        followed: set[str] = set()
        for key, earlier in reversed(list(self.history.items())):
            is_chain = step.shares_names and (earlier.step.tool, earlier.step.page) == (step.tool, step.page)
            shared = [
                place
                for place in earlier.changes.keys() & needs.keys()
                if (place, needs[place]) not in harmless
                or not _is_like_cache(needs[place], earlier.changes[place])
            ]
            if key != own and (shared or is_chain or key in followed):
                found.append((key, earlier))
                followed.update(earlier.after)
                for place in filter(is_name, shared):  # The last to touch a name followed those before it.
                    del needs[place]
        return dict(reversed(found))

    def holds_for(self, record: Record, harmless: Collection[Need] = ()) -> bool:
        return self.predecessors(record, harmless).keys() <= record.after.keys()

    def followed_by(self, record: Record) -> History:
        return {key: self.history[key] for key in record.after}

    def caches(self, record: Record) -> dict[Need, Record]:
        """The untried needs that look like a cache or a counter, each with the first to change it."""
        found: dict[Need, Record] = {}
        for earlier in self.predecessors(record).values():
            for place, how in earlier.changes.items():
                need = place, record.needs.get(place, "")
                if _is_like_cache(need[1], how) and need not in self.harmless:
                    found.setdefault(need, earlier)
        return found

    def seeded_streams(self) -> States:
        last = {name: state for record in self.history.values() for name, state in record.streams.items()}
        return {name: state for name, state in last.items() if state}

    def filters(self, page: str | None = None) -> tuple[Filter, ...]:
        """Those that the steps so far have set, or only those of one page."""
        records = (each for each in self.history.values() if page in (None, each.step.page))
        return last_of_each([each for record in records for each in record.filters])

    def has_other_filters(self, record: Record, before_page: bool = False) -> bool:
        now = last_of_each(self.filters() + record.filters_on_page * before_page)
        return record.had_filters is not None and not make_no_difference(
            record.had_filters, now, record.warned
        )

    def has_other_streams(self, record: Record) -> bool:
        seeded = self.seeded_streams() if record.drew_from else {}
        return any(seeded.get(name) != state for name, state in record.drew_from.items())

    def change(self, record: Record, find: Callable[[str], Record | str] | None) -> str:
        """What is different about the examples before this one.

        Until its page is started on, the page's earlier steps have not had their turn, and `find` gives them.
        """
        for key, run in record.after.items():
            earlier = self.history.get(key) or (find(key) if find else "")
            if isinstance(earlier, str) or (
                key not in self.history and earlier.step.page != record.step.page
            ):
                return "an example that it followed is gone"
            if earlier.run != run:
                return f"it follows {earlier.step.name}, which ran again"
        if not (find and record.follows_on_page) and self.has_other_streams(record):
            return "an earlier example leaves other random numbers for it"
        if self.has_other_filters(record, before_page=bool(find)):
            return "an earlier example filters warnings in another way"
        new = (each for key, each in self.predecessors(record).items() if key not in record.after)
        return next((f"{each.step.name} leaves something in memory that it uses" for each in new), "")


def is_name(place: str) -> bool:
    """It is a variable that the steps of one tool share, such as `ipython:x`."""
    return ":" in place


def _is_like_cache(readers: str, how: str) -> bool:
    return readers.startswith({FILLED: (WRITES, EARLY), REPLACED: (WRITES,)}.get(how, ()))
