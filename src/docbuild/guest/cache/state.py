"""What reading and writing share: recording a piece of work, judging an earlier one, and replaying it."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Any, Iterator

from ..application.reproducible import scrub_file
from ..application.start import Application
from ..protocol import Mode
from ..sphinx_api import common_state
from ..tracking import answers, chance
from ..tracking.answers import Asked, Question
from ..tracking.foreign import Foreign
from ..tracking.library import Library
from ..tracking.observer import Observer, Postponed
from ..tracking.places import Places
from ..tracking.tables import Effects, Tables
from ..tracking.values import Values
from . import finishers
from .compiled import Compiled
from .examples.runner import Examples
from .index import Index, Work
from .library_edits import LibraryEdits
from .store import Store
from .strategy import DAMAGED, Planner

SHOWS_COMMIT = (answers.ONE_BUILD, "it shows the commit, or a temporary file")


class BuildState:
    def __init__(
        self,
        sphinx: Application,
        examples: Examples,
        store: Store,
        compiled: Compiled,
        planner: Planner,
        new: Index,
    ) -> None:
        self.examples, observer = examples, examples.observer
        self.sphinx, self.observer, self.store, self.compiled = sphinx, observer, store, compiled
        self.planner, self.job, self.app = planner, sphinx.job, sphinx.app
        self.old, self.new = Index(), new  # The old one stays empty when nothing may be reused.
        self.values = Values(observer.owners, sphinx.conf)
        self.values.name(*common_state.watched_apart(self.app))
        self.places = Places(self.values, sphinx.placeholders.without_commit)
        self.tables = Tables(self.app, observer, self.places)
        self.library = Library(observer, self.places)
        examples.in_process.prepare = self.library.stop_watching
        examples.setup["an earlier page changes the library's memory"] = lambda: self.library.changes
        self.foreign = Foreign(observer, self.places, self.tables, self.library, self.app)
        self.edits = LibraryEdits(observer, store, sphinx.placeholders)
        self.inner: list[Asked] = []  # what the current work asked inside its queries
        self.lenders: dict[str, Effects] = {}  # the pages that share nodes of their trees
        self.repeated: dict[str, set[str]] = {}  # the pages that no later build can replay, by the reason
        self._shared: dict[Any, Any] = {}

    def begin(self, old: Index, was_damaged: bool) -> None:
        self.old = old
        if self.foreign.hooks_into("build-finished"):
            self.new.was_damaged = was_damaged or self.planner.strategy.reason == DAMAGED
            finishers.guard(self.app, self.observer, self.new.was_damaged)
        self.edits.compare(old, self.new)
        self.values.library, self.library.code = self.new.library_version, self.new.code_version
        if self.observer.owners.documents_a_tool and self.edits.reason:
            self.old = Index()
            self.planner.lower(Mode.CLEAN, f"Sphinx itself uses the library, and {self.edits.reason}")

    def finish(self) -> str:
        """Returns the reason that has most pages done again in every build, if there is one."""
        seen, patcher = self.observer.seen, self.foreign.new_patch()
        if patcher:
            self.planner.give_up(f"{patcher} patches Sphinx while it builds")
        for _, path in sorted(seen.spilled & seen.asked.keys()):
            self.planner.give_up(f"an extension keeps data across pages in {path}")
        self.edits.finish(self.new)
        most = len(self.new.readings) / 2
        return next((why for why, pages in self.repeated.items() if len(pages) > max(most, 3)), "")

    @contextmanager
    def recording(self, work: Work, more_tables: dict[Any, Any] | None = None) -> Iterator[Effects]:
        """Fill in `work` from what is seen to happen inside."""
        observer, self.inner = self.observer, []
        with observer.scope() as seen, observer.paused():
            with self.library.watching(seen), self.tables.recording(more_tables) as effects:  # noqa: SIM117
                with self.foreign.watching(seen), _undone(observer), observer.paused(False):
                    yield effects
            for (kind, subject), before in [
                item for each in (seen.asked, *self.inner) for item in each.items()
            ]:
                now = observer.answer(kind, subject) if kind in (answers.CODE, answers.PLACE) else before
                if now != before and (before or now != answers.A_TABLE or more_tables):
                    who = subject if kind == answers.CODE else seen.owners()
                    seen.leaves = seen.leaves or f"{who} keeps data across pages"
            share = self._shared.setdefault  # The index then holds each once.
            work.asked = {share(each, each): share(old, old) for each, old in seen.asked.items()}
            work.leaves, work.warnings = seen.leaves, seen.warnings
            work.spilled, work.chance = seen.spilled, chance.state() if answers.CHANCE in seen.asked else b""
            for path in sorted(filter(os.path.isfile, seen.written)):
                data = scrub_file(self.job, path)
                work.outputs[self.job.portable(path)] = self.store.take(path, data)
                self.look_for_commit(work, data)
                if not self.foreign.has_run:  # Sphinx looks before it writes, and writes the same either way.
                    work.asked.pop((answers.KIND, self.job.portable(path)), None)

    def look_for_commit(self, work: Work, data: bytes) -> None:
        temporary = (os.fsencode(os.path.basename(path)) in data for path in self.observer.temporary)
        if self.sphinx.placeholders.mentioned_in(data) or any(temporary):
            work.asked[SHOWS_COMMIT] = ""

    def outdated(self, work: Work, fresh: bool = False) -> str | None:
        """Why `work` cannot be replayed now. It is `fresh` if a worker has done it in this build."""
        asked = (
            {q: old for q, old in work.asked.items() if q[0] != answers.ONE_BUILD} if fresh else work.asked
        )
        question = None if work.leaves else self.observer.changed(asked)
        return self.explain(question) if question else work.leaves or None

    def explain(self, question: Question) -> str:
        kind, subject = question
        if kind == answers.USE[0]:
            return (
                f"it uses the library, and {self.edits.reason or 'an earlier page imports or changes that'}"
            )
        return answers.reason(kind, self.job.relative_text(subject))

    def restore(self, work: Work) -> None:
        with self.observer.paused():
            if work.chance:
                chance.restore(work.chance)
            for path, name in work.outputs.items():
                self.store.restore(name, self.job.local(path))
                self.observer.answers.forget(self.job.local(path))

    def account(self, name: str, work: Work) -> None:
        """Count `work` on the page `name` as part of this build, whether it was done now or earlier."""
        seen = self.observer.seen
        seen.asked.update(work.asked)
        self.examples.replayed(work.asked)
        seen.spilled |= work.spilled
        seen.warnings += work.warnings
        never = (self.explain(each) for each in work.asked if each[0] in (answers.PROGRAM, answers.ONE_BUILD))
        why = work.leaves or next(never, "")
        if why:
            self.repeated.setdefault(why, set()).add(name)


@contextmanager
def _undone(observer: Observer) -> Iterator[None]:
    """A worker that breaks off must leave no files for the work to find in its turn."""
    try:
        yield
    except (Postponed, Exception):
        for path in filter(os.path.isfile, observer.seen.written if observer.in_worker else ()):
            os.unlink(path)
        raise
