"""Sets apart what a page asks of the extensions that look at the library, so that it can be asked again.

Such a page does not depend on the library, but on the replies.
"""

from __future__ import annotations

import pickle
from contextlib import contextmanager
from typing import Any, Iterator

from ...digests import digest
from ...tracking.answers import PLACE, USE
from ...tracking.observer import Seen
from ..index import Query, Reading
from ..state import BuildState


class Queries:
    def __init__(self, state: BuildState) -> None:
        self.state, self.app, self.observer = state, state.app, state.observer
        self.reading = Reading()  # of the current page; between pages, one that is thrown away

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
            outer.warnings += inner.warnings
            query.warned |= bool(inner.warnings)
            outer.leaves = outer.leaves or inner.leaves
            with self.observer.guarded():
                query.reply = digest(query.reply + state.values.digest([reply, inner.warnings]))
            # A hook that uses an extension's data may change it, so it is run only along with its page.
            places = {each: query.asked.pop(each) for each in list(query.asked) if each[0] == PLACE}
            if places:
                outer.asked.update({**places, **outer.asked})
                self.observer.ask(*USE)

    def doubt(self, reading: Reading, fresh: bool, sketch: bool) -> str | None:
        """Why the page's queries must be asked again, whatever its docstrings are."""
        state, edits = self.state, self.state.edits
        if not reading.queries or (sketch and not edits.files.intersection(reading.modules)):
            return None
        foreign = {each: old for query in reading.queries.values() for each, old in query.asked.items()}
        is_ordered = reading.imports_in_turn and reading.imports
        may_show_lines = bool(foreign and edits.files.intersection(reading.modules))
        may_show_lines = may_show_lines or any(query.warned for query in reading.queries.values())
        if edits.reason and not fresh and (may_show_lines or edits.beyond_docstrings or is_ordered):
            return edits.reason
        question = self.observer.changed(foreign)
        if question:
            return state.explain(question)
        is_same = sketch or reading.history == state.library.history()
        return None if is_same else "an earlier page imports or changes the library"
