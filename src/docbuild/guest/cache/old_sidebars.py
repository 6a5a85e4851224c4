"""Cuts a sidebar out of the page's last file, when the page is written again for another reason."""

from __future__ import annotations

import functools
from typing import Any, Callable, NamedTuple

from ..sphinx_api.env_tables import Name
from ..tracking.answers import COMMON
from ..tracking.lookups import Keys, Lookups
from ..tracking.observer import Seen
from . import printed
from .index import Step
from .state import BuildState


class Cut(NamedTuple):
    """Where a sidebar is, which depends on nothing but its lookups. Those are among its step's."""

    page: str  # an object in the store
    start: int
    end: int
    is_text: bool
    looked_up: Keys


class OldSidebars:
    lookups: Lookups  # once reading is over

    def __init__(self, state: BuildState) -> None:
        self.state = state
        self._old: dict[str, Cut] = {}  # These two go by the call.
        self._made: dict[str, tuple[bytes, bool, Keys]] = {}

    def begin(self, earlier: list[Step], changed: dict[Name, set[Any]]) -> None:
        """A page is to be written, whose steps in the last build were these."""
        self._old = {
            key: cut
            for step in earlier[-1:]
            for key, cut in self.state.store.unpack(step.lookups)[2].items()
            if not step.leaves and all(changed[t].isdisjoint(cut.looked_up.get(t, ())) for t in changed)
        }

    def sidebar(self, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        state, call = self.state, functools.partial(make, *args, **kwargs)
        key = repr([name, args, kwargs, state.observer.answer(*COMMON)])
        if key not in self._old:
            return self._make(key, call)
        cut = self._old[key]
        with state.observer.guarded():
            data = state.store.get(cut.page)[cut.start : cut.end]
        self.lookups.repeat(cut.looked_up, {})
        self._made[key] = data, cut.is_text, cut.looked_up
        return data.decode() if cut.is_text else printed.Printed(data.decode(), call)

    def cuts(self, step: Step, lookups: dict[Name, list[Any]]) -> dict[str, Cut]:
        """Those of the step that has just ended."""
        made, self._made, found = self._made, {}, {}
        for page in step.outputs.values() if made else ():
            written = self.state.store.get(page)
            for key, (data, is_text, looked_up) in made.items():
                start = written.find(data)
                if start >= 0 and all(looked_up[t].keys() <= {*lookups.get(t, ())} for t in looked_up):
                    found[key] = Cut(page, start, start + len(data), is_text, looked_up)
        return found

    def _make(self, key: str, call: Callable[[], Any]) -> Any:
        observer, calls = self.state.observer, self.state.foreign.calls
        outer, written = observer.seen, len(observer.seen.written)
        inner = Seen({}, outer.written, outer.spilled, outer.private)
        try:
            with observer.scope(inner), self.lookups.apart() as used:
                sidebar = printed.once(call())
        finally:
            self.lookups.repeat(used, {})
            outer.asked.update({**inner.asked, **outer.asked})
            outer.warnings += inner.warnings
            outer.private, outer.leaves = inner.private, outer.leaves or inner.leaves
        # With no lookups, it has come out of a memo of the theme's.
        looked_up = {table: keys for table, keys in used.items() if keys}
        did_more = inner.asked or inner.warnings or len(outer.written) > written
        if looked_up and not did_more and calls == self.state.foreign.calls:
            self._made[key] = str(sidebar).encode("utf-8", "surrogatepass"), type(sidebar) is str, looked_up
        return sidebar
