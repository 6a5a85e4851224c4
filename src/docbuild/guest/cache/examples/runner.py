"""Runs an example, or replays it while all that it used is the same."""

from __future__ import annotations

import logging
import os
import re
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, Callable, Collection, Iterator

from ...application.placeholders import Placeholders
from ...protocol import Progress
from ...tracking import answers, recorder, streams
from ...tracking.leaks import ALTERED
from ...tracking.observer import Observer
from . import order
from .outputs import Outputs
from .records import FAILED, NEW, Record, Records, Result, Step
from .sessions import Outcome, Session
from .usage import Usage

Event = Any


class Examples:
    def __init__(self, observer: Observer, records: Records, build: str, reuses: bool) -> None:
        self.observer, self.job, self.records = observer, observer.job, records
        self.outputs = Outputs(observer, records)
        self._build, self._reuses = build, reuses
        self.tools: dict[str, Callable[..., Result]] = {}  # These run a step in a fork.
        self.history: order.History = {}
        self.setup: dict[str, Callable[[], str]] = {}  # for the steps that run in a fork; see `Record`
        self.prepare: Callable[[], None] = lambda: None  # is called in each new fork
        self._packages: list[str] = []  # those that later forks are likely to want
        self._failures: dict[str, BaseException | None] = {}
        self._harmless: set[order.Need] = set()
        self._session: Session | None = None
        self._can_fork: bool | None = None
        observer.answers.kinds[answers.EXAMPLE] = self._answer

    def begin(self, placeholders: Placeholders) -> None:
        self.usage = Usage(self.observer, self.records, placeholders)

    def can_fork(self) -> bool:
        """A fork lacks the project's other threads, so code that hands work to one would wait for ever."""
        if self._can_fork is None:
            self._can_fork = hasattr(os, "fork") and threading.active_count() == 1
        return self._can_fork

    def run(self, step: Step, in_kernel: Callable[[], Result] | None = None) -> Result:
        """Puts the files in place and gives the warnings, but not the error. `in_kernel` runs a notebook."""
        with self.observer.paused():
            record = self.record_for(step, in_kernel)
            self.outputs.restore(record)
            self.history.pop(step.key, None)
            self.history[step.key] = record
            self._harmless.update(() if record.unsteady else record.harmless)
            self.observer.seen.asked[answers.EXAMPLE, step.key] = record.run
            result: Result = self.records.store.get_object(record.result)
        if result.failed and (in_kernel or record.reason != NEW):
            self._failures[step.name] = result.error
        for warning in result.logged:
            logging.getLogger(warning.name).handle(warning)
        return result

    def undo(self, record: Record) -> None:
        self.outputs.undo(record, self.history.values())

    def is_due(self, step: Step) -> bool:
        """Whether it must run, whatever the examples before it do."""
        record = self.records.get(step.key)
        return isinstance(record, str) or bool(self._outdated_alone(record, step))

    def record_for(self, step: Step, in_kernel: Callable[[], Result] | None = None) -> Record:
        old = self.records.get(step.key)
        reason = old if isinstance(old, str) else self.outdated(old, step)
        if not isinstance(old, str):
            if not reason:
                old.step, harmless = step, self._harmless & old.needs.items()
                if not harmless <= old.harmless:
                    old.harmless |= harmless
                    self.records.put(old)
                return old
            if (
                not old.after.keys() <= self.history.keys()
                or any(old.drew_from.values())
                and not old.follows_on_page
            ):
                self.observer.needs_turn()
        self.job.send(Progress("Running"))
        draft = Record(step, self._build, reason, self._setup(step))
        record = self._in_kernel(draft, in_kernel) if in_kernel else self._in_fork(draft, old)
        if record.once == FAILED and self.observer.in_worker:  # It may only have come too early.
            self.undo(record)
            self.observer.needs_turn()
        self.records.put(record)
        return record

    def replayed(self, asked: answers.Asked) -> None:
        """A page that was not read again has had its turn."""
        for key in (subject for kind, subject in asked if kind == answers.EXAMPLE):
            record = self.history.pop(key, None) or self.records.get(key)
            if not isinstance(record, str):
                self.history[key] = record
                self._harmless.update(() if record.unsteady else record.harmless)

    def blame(self, error: BaseException) -> str:
        """The example that `error` is about, if a build without the cache would surely fail there too."""
        causes = [error]
        for each in causes:
            causes += [cause for cause in (each.__cause__, each.__context__) if cause and cause not in causes]
        for name, raised in self._failures.items():
            if (raised and raised in causes) or os.path.basename(name) in str(error):
                return name
        # jupyter-sphinx lets every cell run, and then raises for what one has printed.
        last_line = str(error).strip().rpartition("\n")[2]
        for record in list(self.history.values())[-1:]:
            printed = self.records.store.get_object(record.result).printed
            if record.step.tool not in self.tools and last_line and last_line in printed:
                record.once = FAILED
                self.records.put(record)
                return record.step.name
        return ""

    def finish(self) -> dict[str, str]:
        """Returns why each example ran that did."""
        self.close()
        self.records.keep_only(list(self.history.values()))
        return {each.step.name: each.reason for each in self.history.values() if each.build == self._build}

    def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    # Judging

    def outdated(self, record: Record, step: Step | None = None) -> str:
        """Why the record does not stand for a run now. With no `step`, its page has not been started on."""
        return self._outdated_alone(record, step) or self._out_of_order(record, not step)

    def _outdated_alone(self, record: Record, step: Step | None) -> str:
        if record.build != self._build and (record.once or not self._reuses):
            return record.once if self._reuses else "the build is a clean one"
        if step and step.code != record.step.code:
            return "its code changed"
        if step and step.settings != record.step.settings:
            return "its settings changed"
        if step and record.has_line and step.line != record.step.line:
            return "it moved, and its warning says where it is"
        setup = self._setup(record.step)
        why = next((reason for reason, now in setup.items() if record.setup.get(reason) != now), "")
        return why or self.usage.change(record)

    def _out_of_order(self, record: Record, before_page: bool) -> str:
        for key, run in record.after.items():
            earlier = self.history.get(key) or (self.records.get(key) if before_page else "")
            is_there = not isinstance(earlier, str) and (
                key in self.history or earlier.step.page == record.step.page
            )
            if isinstance(earlier, str) or not is_there:
                return "an example that it followed is gone"
            if earlier.run != run:
                return f"it follows {earlier.step.name}, which ran again"
        if self._drew_other_numbers(record, before_page):
            return "an earlier example leaves other random numbers for it"
        for key, earlier in self._predecessors(record).items():
            if key not in record.after:
                return f"{earlier.step.name} leaves something in memory that it uses"
        return ""

    def _drew_other_numbers(self, record: Record, before_page: bool = False) -> bool:
        """Those of its page that come first have not had their turn `before_page`, and are asked apart."""
        seeded = order.seeded_streams(self.history)
        if before_page and record.follows_on_page:
            return False
        return any(seeded.get(name) != state for name, state in record.drew_from.items())

    def _setup(self, step: Step) -> dict[str, str]:
        return {reason: now() for reason, now in self.setup.items()} if step.tool in self.tools else {}

    def _answer(self, key: str) -> str:
        record = self.records.get(key)
        return os.urandom(8).hex() if isinstance(record, str) or self.outdated(record) else record.run

    # Running

    def _in_kernel(self, record: Record, execute: Callable[[], Result]) -> Record:
        with self._logging() as (log, events), _variables(recorder.variables_for(log)):
            result = execute()
        return self._filled(record, result, [*events, (0, "expected")])

    def _in_fork(self, draft: Record, old: Record | str) -> Record:
        """Which examples it must follow shows only as it runs, so it may have to run twice."""
        if isinstance(old, str):
            record = self._attempt(draft, self._predecessors(draft))
        elif (
            not old.after and not self._drew_other_numbers(old) and not self._outdated_alone(old, draft.step)
        ):
            record = old
            draft.reason = old.reason if old.build == self._build else draft.reason
        else:
            draft.needs, draft.harmless = old.needs if old.after else {}, old.harmless
            self._packages += old.packages
            record = self._attempt(draft, self._predecessors(draft))
        while not self._is_in_order(record):
            self.undo(record)
            draft.needs = record.needs
            if not self._shares_only_caches(draft, record):
                record = self._attempt(draft, {**self._followed(record), **self._predecessors(record)})
        record.harmless |= self._harmless & record.needs.items()
        record.unsteady |= record.step.shares_names and any(
            each.unsteady for each in self._followed(record).values()
        )
        return record

    def _is_in_order(self, record: Record, harmless: Collection[order.Need] = ()) -> bool:
        return self._predecessors(record, harmless).keys() <= record.after.keys()

    def _shares_only_caches(self, draft: Record, record: Record) -> bool:
        """Try it after an example that fills them. If it shows the same, so will all that use them alike."""
        caches = order.caches(record, self._predecessors(record), {*self._harmless, *record.harmless})
        if not self._is_in_order(record, caches):
            return False
        if not record.unsteady:
            fillers = {
                key: self.history[key]
                for filler in caches.values()
                for key in (*filler.after, filler.step.key)
            }
            trial = self._attempt(draft, {**self._followed(record), **fillers})
            self.undo(trial)
            if self._shown(trial) != self._shown(record):
                return False
        record.harmless |= caches.keys()
        return True

    def _predecessors(self, record: Record, harmless: Collection[order.Need] = ()) -> order.History:
        return order.predecessors(record, self.history, {*self._harmless, *record.harmless, *harmless})

    def _attempt(self, draft: Record, earlier: order.History) -> Record:
        step, session = draft.step, self._session_after(earlier, draft.step)
        record = Record(step, draft.build, draft.reason, draft.setup, after=dict(session.history))
        seeded = order.seeded_streams(self.history)
        outcome, events = self._in_session(session, step, seeded)
        session.history[step.key] = record.run
        result = outcome.result
        words = set(re.findall(r"\w+", step.code))
        names = {each: "" for each in draft.needs if order.is_name(each) and each.split(":")[1] in words}
        record.needs = {**outcome.needs, **names, **dict.fromkeys((*step.needs, *result.needs), "")}
        record.changes = {**outcome.changes, **dict.fromkeys(result.changes, ALTERED)}
        record.packages = outcome.packages
        record.has_line = bool(
            result.logged or result.error or (os.path.basename(step.source) or "\0") in result.printed
        )
        self._filled(record, result, events)
        record.needs.update({f"${name}": "" for kind, name in record.asked if kind == answers.VARIABLE})
        for name, state in outcome.streams.items():
            if not streams.is_seeded_by(step.code, name):
                record.drew_from[name] = seeded.get(name)
            if name in seeded or streams.may_be_seeded_by(step.code):
                record.streams[name] = state
            else:
                record.unsteady = True
        on_page = (each for each in self.history.values() if each.step.page == step.page)
        record.follows_on_page = record.drew_from.keys() <= {
            name for each in on_page for name in each.streams
        }
        self.usage.add_earlier_questions(record)
        self._packages += outcome.packages
        return record

    def _session_after(self, earlier: order.History, step: Step) -> Session:
        session = self._session
        is_current = session and all(
            self.history[key].run == run if key in self.history else False
            for key, run in session.history.items()
        )
        if session and session.is_ours and is_current and earlier:
            keys = list(self.history)
            last = max(map(keys.index, session.history), default=-1)
            if (
                all(key in session.history or keys.index(key) > last for key in earlier)
                and session.history.keys() & earlier
            ):
                return self._catch_up(session, earlier, step)
        self.close()
        self._preload()
        self._session = Session(self.observer, self.tools, self.prepare)
        return self._catch_up(self._session, earlier, step)

    def _catch_up(self, session: Session, earlier: order.History, step: Step) -> Session:
        """Run steps again for what they leave in memory. Their files stay as they were."""
        for key, record in list(self.history.items()):
            if key in earlier and key not in session.history:
                if self.observer.in_worker and record.step.page != step.page:
                    self.observer.needs_turn()  # Other workers may want its files.
                with self.outputs.set_aside(record):
                    self._in_session(
                        session,
                        record.step,
                        {name: state for name, state in record.drew_from.items() if state},
                    )
                session.history[key] = record.run
        return session

    def _in_session(
        self, session: Session, step: Step, seeded: streams.States
    ) -> tuple[Outcome, list[Event]]:
        with self._logging() as (log, events):
            outcome = session.run(step, seeded, log)
        if not outcome:
            self.close()
            self._put_off(events)
            raise RuntimeError(f"the process that ran {step.name} has ended")
        return outcome, events

    @contextmanager
    def _logging(self) -> Iterator[tuple[str, list[Event]]]:
        log = recorder.new_log(self.job, self.observer.in_worker)
        events: list[Event] = [(0, "began", time.time_ns())]
        try:
            yield log, events
        finally:
            events += recorder.events(log)
            self.observer.answers.contents.clear()
            if any(event[1] == "put off" for event in events):
                self.close()
                self._put_off(events)
            for path in (event[2] for event in events if event[1] == "wrote"):
                with suppress(OSError):
                    os.unlink(recorder.claim_for(log, path))

    def _put_off(self, events: list[Event]) -> None:
        if self.observer.in_worker:
            for path in (event[2] for event in events if event[1] == "wrote"):
                if self.job.portable(path) != path:
                    self.outputs.put(path, None)
            self.observer.needs_turn()

    def _filled(self, record: Record, result: Result, events: list[Event]) -> Record:
        self.usage.fill_in(record, result, events)
        record.result = self.records.store.put_object(result)
        return record

    def _followed(self, record: Record) -> order.History:
        return {key: self.history[key] for key in record.after}

    def _shown(self, record: Record) -> object:
        pictures = {
            path: each for path, each in record.outputs.items() if path.endswith((".png", ".jpg", ".gif"))
        }
        return self.records.store.get_object(record.result).printed, pictures

    def _preload(self) -> None:
        """Each fork would import these anew, where a plain build does so once."""
        with _variables({}), self.observer.scope(), self.observer.paused(False), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in self._packages:
                with suppress(Exception, SystemExit):
                    import_module(name)
        self._packages = []


@contextmanager
def _variables(more: dict[str, str]) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(more)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
