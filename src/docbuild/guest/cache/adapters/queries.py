"""Sets apart what a page asks of the extensions that look at the library, so that it can be asked again.

Such a page does not depend on the library, but on the replies.
"""

from __future__ import annotations

import pickle
from contextlib import contextmanager
from typing import Any, Iterator

from ...digests import digest
from ...tracking.answers import PLACE, USE, USE_OF_CODE
from ...tracking.observer import Seen
from ..index import Query, Reading
from ..state import BuildState
from .outlines import Outlines
from .typehints import WIPE, Typehints

_HISTORY = "an earlier page imports or changes the library"


class Queries:
    def __init__(self, state: BuildState) -> None:
        self.state, self.app, self.observer = state, state.app, state.observer
        self.reading = Reading()  # of the current page; between pages, one that is thrown away
        # Nothing asks this query again, so a page that is in doubt is read.
        self.typehints = Typehints(self.observer, self.app, lambda: self.asking("typehints", None))
        self.outlines = Outlines(
            self.observer, state.values, state.library.history, self.typehints.guards.names_for
        )

    @contextmanager
    def asking(self, extension: str, call: Any) -> Iterator[list[Any]]:
        """Surrounds one call of the extension. Put its reply in the list."""
        state, outer, reply = self.state, self.observer.seen, []  # type: ignore[var-annotated]
        query = self.reading.queries.setdefault(extension, Query())
        query.calls.append(pickle.dumps(call))
        if not any(each is query.asked for each in state.inner):
            state.inner.append(query.asked)
        inner = Seen(query.asked, outer.written, outer.spilled, outer.private, documents=True)
        try:
            with self.observer.scope(inner), state.library.unwatched():
                yield reply
        finally:
            self.typehints.note_wipes()
            outer.warnings += inner.warnings
            query.looks |= inner.looks
            if inner.looks:
                self.outlines.forget()
            query.warned |= bool(inner.warnings)
            outer.leaves = outer.leaves or inner.leaves
            with self.observer.guarded():
                query.reply = digest(query.reply + state.values.digest([reply, inner.warnings]))
            # It wants an object's file and line, and the page is asked again when that file is edited.
            if extension == "linkcode" and query.asked.pop(USE, None) is not None:
                query.asked[USE_OF_CODE] = self.observer.answer(*USE_OF_CODE)
            # A hook that uses an extension's data may change it, so it is run only along with its page.
            places = {each: query.asked.pop(each) for each in list(query.asked) if each[0] == PLACE}
            if places:
                outer.asked.update({**places, **outer.asked})
                self.observer.ask(*USE)

    def note_names(self, names: list[str]) -> None:
        """The page has just been told about these."""
        known = self.reading.outlines
        new = self.outlines.of([name for name in names if not known.get(name)])
        known.update({name: each.digest for name, each in new.items()})

    def finish(self, reading: Reading) -> None:
        """The page is read. Something that it imported late may have changed what it showed early."""
        now = self.outlines.of([*reading.outlines])
        reading.imports_in_turn = any(
            old not in ("", now[name].digest) for name, old in reading.outlines.items()
        )
        reading.outlines = {name: each.digest for name, each in now.items()}
        files = {path for each in now.values() for path in each.files}
        reading.files = sorted(map(self.state.job.portable, files))
        reading.is_vague = any(each.is_vague for each in now.values())

    def is_unsure(self, reading: Reading, fresh: bool, history: str) -> bool:
        """Whether the library may differ from what the page saw in more than docstrings."""
        return (self.state.edits.beyond_docstrings and not fresh) or reading.history != history

    def doubt(self, reading: Reading, fresh: bool, is_early: bool = False) -> str | None:
        """Why the page's queries must be asked again, whatever the outlines of its objects are.

        If it `is_early` for the page, the library's history says nothing yet.
        """
        state, edits, queries = self.state, self.state.edits, reading.queries.values()
        if not queries:
            return None
        foreign = any(query.asked for query in queries)
        is_edited = not fresh and not edits.files.isdisjoint((*reading.modules, *reading.files))
        is_unsure = self.is_unsure(reading, fresh, reading.history if is_early else state.library.history())
        # A page that is replayed would not add the annotations that an earlier one no longer does.
        is_unseen = reading.is_vague or not (is_early or reading.annotated == state.library.annotated())
        is_unseen |= any(step.typehints.startswith(WIPE) for step in reading.imports)
        is_touchy = (reading.imports_in_turn and reading.imports) or any(query.warned for query in queries)
        edit = "" if fresh else edits.reason
        if is_unsure and (is_edited or is_unseen or is_touchy or any(query.looks for query in queries)):
            return edit or _HISTORY
        if (is_touchy and edit) or (foreign and is_edited):
            return edit or _HISTORY  # A warning or a hook may name a line.
        asked = (self.observer.changed(query.asked) for query in queries)
        return next(map(state.explain, filter(None, asked)), None)

    def changed_name(self, reading: Reading) -> str | None:
        now = self.outlines.of([*reading.outlines])
        return next(
            (f"{name} changed" for name, old in reading.outlines.items() if old != now[name].digest), None
        )
