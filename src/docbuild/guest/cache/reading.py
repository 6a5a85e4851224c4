"""Reads the pages, replaying each one whose questions have the same answers as before.

Every build starts from an empty environment, and a page is replayed only if it would see now what
it saw then. So the environment ends up as a clean build leaves it, duplicates and order included.
"""

from __future__ import annotations

import os
import pickle
from dataclasses import replace

from ..job import read_file
from ..protocol import Progress
from ..sphinx_api import read_phase, searches
from ..tracking.answers import CONTENT, EXAMPLE, ONE_BUILD, USE
from ..tracking.owners import PROJECT
from ..tracking.tables import Effects
from .adapters.autodoc import Autodoc
from .adapters.queries import Queries
from .adapters.source_links import SourceLinks
from .examples import tools
from .index import Reading, Work
from .schedule import Phase
from .state import BuildState
from .strategy import start_clean

_OWN_NOTES = {("env", "dependencies"), ("env", "reread_always")}  # which autodoc writes each time it is asked
_OF_QUERIES = ("queries", "outlines", "files", "is_vague", "imports_in_turn")


class Reader(Phase[Reading]):
    WORKERS_LEARN = True

    def __init__(self, state: BuildState) -> None:
        super().__init__(state)
        self.env = self.app.env
        self.queries = Queries(state)
        self._paths: dict[str, str] = {}
        self._current = ""
        self._autodoc = Autodoc(self.queries)
        self._askers = {"autodoc": self._autodoc.ask_again, **SourceLinks(self.queries).askers}
        # These are of the library, when the current page's turn came.
        self._history, self._annotated, self._imported = "", "", 0
        state.compiled.on_text_template = self._note_template
        read_phase.replace_loop(self.app, self._read_all)
        searches.around_toctrees(state.tables.searching)
        read_phase.on_files_added(
            self.env,
            image=self._note_image,
            download=lambda path: self.queries.reading.downloads.append(self.job.portable(path)),
        )

    def _note_template(self) -> None:
        """A template in a page, as MyST has for substitutions, is code like that in conf.py."""
        if self.queries.reading.key:
            self.state.foreign.ran(PROJECT)

    def _note_image(self, path: str) -> None:
        self.queries.reading.images.append(self.job.portable(path))
        if self.state.tables.keys and self.state.observer.owners.foreign_code_is_running():
            self.state.observer.ask(
                ONE_BUILD, "an extension may use an image's name, which depends on others"
            )

    def _read_all(self, names: list[str]) -> None:
        state = self.state
        with state.observer.paused():
            state.foreign.begin_phase(writing=False)
            self.run_examples_ahead(list(filter(self._may_run_examples, names)))
        state.new.readings.update(self.run(names, state.old.readings, state.planner.why_none))

    def _may_run_examples(self, name: str) -> bool:
        old = self.state.old.readings.get(name)
        if not old:
            return tools.has_examples(self.app, str(self.env.doc2path(name)))
        asked = {question: answer for question, answer in old.asked.items() if question[0] == EXAMPLE}
        return bool(asked) and bool(old.key != self._key(name) or self.state.observer.changed(asked))

    def begin(self, name: str) -> None:
        read_phase.purge(self.app, name)
        self._current = name
        self._history, self._imported = self.state.library.history(), len(self.state.observer.loaded)
        self._annotated = self.state.library.annotated()

    def pass_over(self, record: Reading) -> None:
        self._autodoc.catch_up(record, is_unsure=True)

    def outdated(self, name: str, record: Reading, fresh: bool) -> str | None:
        why = self._outdated_text(name, record, fresh)
        return why or self.queries.doubt(record, fresh, is_early=name != self._current)

    def _outdated_text(self, name: str, record: Reading, fresh: bool) -> str | None:
        return "its source changed" if record.key != self._key(name) else self.state.outdated(record, fresh)

    def _key(self, name: str) -> str:
        if name not in self._paths:
            with self.state.observer.paused():
                self._paths[name] = self.job.portable(str(self.env.doc2path(name)))
        return f"{self._paths[name]} {self.state.observer.answer(CONTENT, self._paths[name])}"

    def replay(self, name: str, record: Reading, fresh: bool) -> str | None:
        state = self.state
        with state.observer.paused():
            record.effects, effects = state.store.move_here(record.effects)
            why = state.tables.conflict(effects)
        why = why or self._catch_up(record, fresh)
        if why:
            return why
        state.tables.replay(effects)
        self._lend(name, effects)
        for path in record.images:
            self.env.images.add_file(name, self.job.local(path))
        for path in record.downloads:
            self.env.dlfiles.add_file(name, self.job.local(path))
        state.restore(record)
        return None

    def _catch_up(self, record: Reading, fresh: bool) -> str | None:
        """Make the page's imports, and name an object that is not what the page was told."""
        edited = "" if fresh else self.state.edits.reason
        history = self._history if record.queries else record.history
        is_unsure = bool(record.queries) and self.queries.is_unsure(record, fresh, history)
        if not self._autodoc.catch_up(record, is_unsure):
            return edited or "the library imports other modules"
        why = self.queries.changed_name(record) if is_unsure or edited else None
        if is_unsure and not why:
            record.history, record.imports = history, self.state.observer.loaded[self._imported :]
        return why

    def _lend(self, name: str, effects: Effects) -> None:
        if effects.lent:
            self.state.lenders[name] = effects
            read_phase.keep_for_writing(self.env, name, effects.tree)

    def do(self, name: str, earlier: Reading | None) -> Reading:
        self._replies: dict[str, str] = {}
        reading = earlier and self._confirm(name, earlier)
        if reading and not self.state.observer.in_worker and self.replay(name, reading, True):
            reading = None
        if not reading:
            self.queries.typehints.take_back(self.state.observer.loaded[self._imported :])
            self._autodoc.take_back(self.state.observer.loaded[self._imported :])
            imported = len(self.state.observer.loaded) > self._imported
            reading = self._read(name)
            if imported and self._replies and self._replies != _replies(reading):
                self._start_over("a module changes what a page has shown before it imports it")
        reading.history, reading.imports = self._history, self.state.observer.loaded[self._imported :]
        reading.annotated = self._annotated
        return reading

    def _confirm(self, name: str, earlier: Reading) -> Reading | None:
        """If only the library is in doubt, ask autodoc and its kin whether they would say the same."""
        state, trial, fresh = self.state, Work(), earlier is not self.state.old.readings.get(name)
        can_ask = earlier.queries and earlier.queries.keys() <= self._askers.keys()
        if not can_ask or self._outdated_text(name, earlier, False):
            return None
        if earlier.imports_in_turn and earlier.imports:
            return None
        has_effects = earlier.outputs or earlier.chance or USE in earlier.asked
        if has_effects and any(query.asked for query in earlier.queries.values()):
            return None  # They may be a hook's, and asking would repeat them.
        reading = self.queries.reading = self._settled(earlier, fresh)
        with state.recording(trial) as effects, read_phase.on_page(self.app, name):
            for extension, query in earlier.queries.items():
                if extension not in reading.queries:
                    self._askers[extension]([*map(pickle.loads, query.calls)])
        self.queries.reading = Reading()
        if (
            trial.leaves
            or trial.outputs
            or trial.chance
            or effects.created
            or effects.written.keys() - _OWN_NOTES
        ):
            self._start_over("a hook of autodoc keeps data across pages")
        self._replies = _replies(reading)
        if self._replies != _replies(earlier) or state.observer.changed(trial.asked):
            return None
        self.queries.finish(reading)
        told = {name: getattr(reading, name) for name in _OF_QUERIES}
        return replace(earlier, imports=[], history=self._history, **told)

    def _settled(self, earlier: Reading, fresh: bool) -> Reading:
        """The queries that need not be asked again: all but linkcode's, if that alone is in doubt."""
        others = {name: query for name, query in earlier.queries.items() if name != "linkcode"}
        if (
            len(others) == len(earlier.queries)
            or self.queries.doubt(replace(earlier, queries=others), fresh)
            or self._catch_up(replace(earlier), fresh)
        ):
            self.queries.typehints.take_back(self.state.observer.loaded[self._imported :])
            return Reading()
        return Reading(queries=others, outlines=dict.fromkeys(earlier.outlines, ""))

    def _start_over(self, why: str) -> None:
        """Asking again has left its traces. A clean build asks again only to check a worker's pages."""
        planner = self.state.planner
        start_clean(why) if planner.strategy.reuses_pages else planner.give_up(why)

    def _read(self, name: str) -> Reading:
        state, observer = self.state, self.state.observer
        reading = self.queries.reading = Reading(key=self._key(name))
        try:
            with state.recording(reading) as effects:
                live = read_phase.read_page(self.app, name)
        except Exception:
            self.job.failed_page = self.job.relative(str(self.env.doc2path(name)))
            raise
        self.queries.reading = Reading()
        self.queries.finish(reading)
        with observer.paused():
            for noted in self.env.dependencies.get(name, ()):
                path = os.path.abspath(os.path.join(self.job.docs, noted))
                if path in observer.imported:
                    reading.modules.append(self.job.portable(path))
                elif (
                    not path.startswith(observer.owners.installed)
                    and self.job.portable(path) not in reading.outputs
                ):
                    question = (CONTENT, self.job.portable(path))
                    reading.asked.setdefault(question, observer.answer(*question))
            tree = os.path.join(self.job.doctrees, *f"{name}.doctree".split("/"))
            data = read_file(tree) or b""
            os.unlink(tree)
            reading.doctree = state.store.put_pickle(data)
            state.tables.find_lent(effects, live)
            self._lend(name, effects)
            try:
                reading.effects = state.store.pack(effects)
            except Exception:  # Sphinx itself could not save such an environment.
                state.planner.give_up("an extension keeps something in the environment that cannot be stored")
            state.look_for_commit(reading, data + reading.effects[1])
        if not (observer.in_worker and reading.leaves):
            self.job.send(Progress("Reading"))
        return reading


def _replies(reading: Reading) -> dict[str, str]:
    return {extension: query.reply for extension, query in reading.queries.items()}
