"""Reads the pages in Sphinx's own order, replaying each one whose inputs are as they were.

Every build starts from an empty environment, and a page is replayed only if it would see now what
it saw then. So the environment ends up as a clean build leaves it, duplicates and order included.
"""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from typing import Iterator, NamedTuple

from ..describe import digest
from ..protocol import Mode, Progress
from ..sphinx_api import read_phase
from . import forks
from .adapters import linkcode
from .adapters.autosummary import Stubs
from .index import Reading
from .recorder import Postponed, Recorder
from .state import DOCUMENTS, EARLIER, LIBRARY, LOGIC, BuildState
from .strategy import edit_needs_usual_order


class _ReadApart(NamedTuple):
    """What one worker process brings back."""

    readings: dict[str, Reading]
    independent: bool  # no page was seen to leave anything for another
    library: set[str]
    imported: dict[str, bytes]
    compiled: dict[str, bytes]


class Reader:
    def __init__(self, state: BuildState, stubs: Stubs) -> None:
        self.stubs = stubs
        self.state = state
        self.job = state.job
        self.app = state.sphinx.app
        self.planner = state.planner
        self.recorder = Recorder(state)
        self.reasons: dict[str, str] = {}  # why each page was read
        read_phase.replace_loop(self.app, self.read_all)

    @property
    def _edited_first(self) -> bool:
        return self.planner.strategy.mode is Mode.EDITED_FIRST

    def read_all(self, docnames: list[str]) -> None:
        state, old = self.state, self.state.old
        state.new.documents = digest(repr(sorted(self.app.env.found_docs)))
        if state.new.documents != old.documents:
            state.reasons[DOCUMENTS] = state.reasons[EARLIER] = "pages were added or removed"
        outdated = {name: self._outdated(name) for name in docnames}
        due = [name for name in docnames if outdated[name]]
        if self._edited_first and self._depends_on_order(due):
            self.planner.keep_usual_order()
        if not self._edited_first:
            self.stubs.make_if_postponed()
        ahead = self._read_ahead(due)
        snapshot = state.extensions.snapshot(library=False)
        for name in docnames:
            reading = ahead.get(name) if outdated[name] else old.readings[name]
            why = self._replay(name, reading, fresh=name in ahead) if reading else outdated[name]
            if why or name in ahead:
                self.reasons[name] = outdated[name] or str(why)
                state.reasons.setdefault(EARLIER, "an earlier page changed")
            if why:
                self.job.send(Progress("Reading"))
                reading = self.recorder.read(name)
            assert reading
            state.new.readings[name] = reading
            state.account(reading)
        state_left = self.recorder.state_left(snapshot)
        if state_left:
            self.planner.pages_share_state(state_left)

    def _depends_on_order(self, due: list[str]) -> bool:
        """Whether modules may import otherwise than last time, or a page that is due could tell."""
        if self.state.reasons.keys() & {DOCUMENTS, LOGIC}:
            return True
        return any(self.state.old.readings[name].needs & {LIBRARY, LOGIC} for name in due)

    def check_postponed(self) -> None:
        """Check, in order, the stubs and objects that were taken for unchanged to show the edit first."""
        state = self.state
        self.stubs.make_if_postponed()
        for name, reading in state.new.readings.items() if self._edited_first else ():
            why = self._changed_object(reading, links=LIBRARY in state.reasons)
            if name in self.reasons and reading.needs & {LIBRARY, LOGIC}:
                why = "it runs the project's code"
            if reading.imports != state.old.readings[name].imports:
                why = "it imports other modules"
            if why:
                edit_needs_usual_order(f"{name} must be read in its turn, as {why}")

    def _outdated(self, name: str) -> str | None:
        """Why the page must be read, as far as that shows without importing anything."""
        state = self.state
        reading = state.old.readings.get(name)
        if not self.planner.strategy.reuses_pages:
            return self.planner.strategy.reason
        if reading is None:
            return "it is new"
        if reading.key != self.recorder.key(name):
            return "its source changed"
        outline = min(reading.outlines & state.outlines, default=None)
        return f"{self.job.relative_text(outline)} changed" if outline else state.outdated(reading)

    def _replay(self, name: str, reading: Reading, fresh: bool) -> str | None:
        """Replay the page, or say why it must be read. A `fresh` reading is a worker's, from this build."""
        state, env = self.state, self.app.env
        if not self.planner.strategy.independent_pages:
            return self.planner.strategy.reason
        if EARLIER in reading.needs and EARLIER in state.reasons:
            return state.reasons[EARLIER]
        if not self._edited_first or reading.outlines & state.edited:
            why = self._changed_object(reading, links=not fresh and LIBRARY in state.reasons)
            if why:
                return why
        with state.observer.paused():
            reading.effects, effects = state.store.move_here(reading.effects)
        why = self.recorder.tables.conflict(effects)
        if why:
            return why
        self.planner.assumed_independent = True
        self.recorder.tables.replay(name, effects)
        for path in reading.images:
            env.images.add_file(name, self.job.local(path))
        for path in reading.downloads:
            env.dlfiles.add_file(name, self.job.local(path))
        state.restore(reading)
        return None

    def _changed_object(self, reading: Reading, links: bool) -> str | None:
        if not reading.objects and not reading.links:
            return None
        with warnings.catch_warnings(), self.state.observer.scope() as seen:
            warnings.simplefilter("ignore")
            why = self.recorder.autodoc.changed(reading)
            if links and not why:
                why = linkcode.changed(self.app.config, reading)
        self.state.library |= seen.files
        return why

    def _read_ahead(self, names: list[str]) -> dict[str, Reading]:
        """Read pages side by side, each as if it came first. Replaying them shows where that was wrong."""
        state = self.state
        in_order = state.extensions.opaque_reading or not self.planner.strategy.independent_pages
        if in_order or forks.processes(self.job, len(names)) < 2:
            return {}
        parts = forks.spread(self.job, self._read_some, names)
        found: dict[str, Reading] = {}
        for part in parts:
            found.update(part.readings)
            state.library |= part.library
            state.observer.imported.update(part.imported)
            state.compiled.entries.update(part.compiled)
        for reading in found.values():
            for path in reading.outputs:  # Replaying the page brings these back, in their turn.
                with suppress(FileNotFoundError):
                    os.unlink(self.job.local(path))
        return found if all(part.independent for part in parts) else {}

    def _read_some(self, names: Iterator[str]) -> _ReadApart:
        state, readings = self.state, {}
        snapshot = state.extensions.snapshot(library=False)
        self.recorder.postponing = True
        for name in names:
            self.job.send(Progress("Reading"))
            with suppress(Postponed):
                readings[name] = self.recorder.read(name)
        independent = self.planner.strategy.independent_pages and not self.recorder.state_left(snapshot)
        return _ReadApart(
            readings, independent, state.library, state.observer.imported, state.compiled.entries
        )
