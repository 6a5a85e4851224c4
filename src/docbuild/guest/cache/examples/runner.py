"""Runs an example, or replays it while all that it used is the same."""

from __future__ import annotations

import logging
import os
from typing import Callable

from ...digests import difference
from ...protocol import Progress
from ...tracking import answers
from ...tracking.observer import Observer, Postponed
from .. import forks
from . import watching
from .in_process import InProcess
from .order import Order
from .outputs import Outputs
from .records import FAILED, NEW, Record, Records, Result, Step
from .usage import Usage


class Examples:
    def __init__(self, observer: Observer, records: Records, build: str, reuses: bool) -> None:
        self.observer, self.job, self.records = observer, observer.job, records
        self._build, self._reuses = build, reuses
        self._order, self._outputs = Order(), Outputs(observer, records)
        self.history, self.usage = self._order.history, Usage(observer, records)
        self.in_process = InProcess(self._order, self.usage, self._outputs)
        self.setup: dict[str, Callable[[], str]] = {}  # for the steps that run in a fork; see `Record`
        self._failures: dict[str, BaseException | None] = {}
        self._can_fork: bool | None = None
        self.runs = 0
        self.only_replays = False  # as in a sketch, which cannot wait for an example
        observer.answers.kinds[answers.EXAMPLE] = self._answer

    def can_fork(self) -> bool:
        """The first answer stands, since steps that share names must all run in the same way."""
        if self._can_fork is None:
            self._can_fork = forks.can_fork()
        return self._can_fork

    def run(self, step: Step, in_kernel: Callable[[], Result] | None = None) -> Result:
        """Puts the files in place and gives the warnings, but not the error. `in_kernel` runs a notebook."""
        with self.observer.paused():
            record = self._record_for(step, in_kernel)
            self._outputs.restore(record)
            self._order.add(record)
            self.observer.seen.asked[answers.EXAMPLE, step.key] = record.run
            result: Result = self.records.store.get_object(record.result)
        if result.failed and (in_kernel or record.reason != NEW):
            self._failures[step.name] = result.error
        for warning in result.logged:
            logging.getLogger(warning.name).handle(warning)
        return result

    def is_due(self, step: Step) -> bool:
        """Whether it must run, whatever the examples before it do."""
        record = self.records.get(step.key)
        return isinstance(record, str) or bool(self._change(record, step))

    def run_ahead(self, step: Step) -> None:
        self._outputs.undo(self._record_for(step, None), self.history.values())

    def replayed(self, asked: answers.Asked) -> None:
        """A page that was not read again has had its turn."""
        for key in (subject for kind, subject in asked if kind == answers.EXAMPLE):
            record = self.history.get(key) or self.records.get(key)
            if not isinstance(record, str):
                self._order.add(record)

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
            if record.step.tool not in self.in_process.tools and last_line and last_line in printed:
                record.once = FAILED
                self.records.put(record)
                return record.step.name
        return ""

    def finish(self) -> dict[str, str]:
        """Returns why each example ran that did."""
        self.in_process.close()
        self.records.keep_only(list(self.history.values()))
        return {each.step.name: each.reason for each in self.history.values() if each.build == self._build}

    def _record_for(self, step: Step, in_kernel: Callable[[], Result] | None) -> Record:
        if self.only_replays:
            if step.key not in self.history or step.code != self.history[step.key].step.code:
                raise Postponed
            return self.history[step.key]
        found = self.records.get(step.key)
        old, change = (None, found) if isinstance(found, str) else (found, self._change(found, step))
        reason = change or (self._order.change(old, None) if old else "")
        if old and not reason:
            old.step, harmless = step, self._order.harmless & old.needs.items()
            if not harmless <= old.harmless:
                old.harmless |= harmless
                self.records.put(old)
            return old
        if old and (
            old.after.keys() - self.history.keys()
            or (old.had_filters and (old.warned or not change))
            or (any(old.drew_from.values()) and not old.follows_on_page)
        ):
            self.observer.needs_turn()  # A worker knows too little of the examples before it.
        self.job.send(Progress("Running"))
        self.runs += 1
        setup = self._setup(step)
        draft = Record(step, self._build, old.reason if old and old.build == self._build else reason, setup)
        if in_kernel:
            record = watching.in_kernel(draft, in_kernel, self.usage, self._outputs)
        else:
            record = self.in_process.run(draft, old, is_sound=not change)
        if record.once == FAILED and self.observer.in_worker:  # It may only have come too early.
            self._outputs.undo(record, self.history.values())
            self.observer.needs_turn()
        self.records.put(record)
        return record

    def _change(self, record: Record, step: Step) -> str:
        """Why the record does not stand for a run of `step` now, leaving aside the other examples."""
        if record.build != self._build and (record.once or not self._reuses):
            return record.once if self._reuses else "the build is a clean one"
        if step.code != record.step.code:
            return "its code changed"
        if step.settings != record.step.settings:
            return "its settings changed"
        if record.has_line and step.line != record.step.line:
            return "it moved, and its warning says where it is"
        return difference(record.setup, self._setup(step)) or self.usage.change(record)

    def _setup(self, step: Step) -> dict[str, str]:
        is_in_process = step.tool in self.in_process.tools
        return {reason: now() for reason, now in self.setup.items() if is_in_process}

    def _answer(self, key: str) -> str:
        record = self.records.get(key)
        if (
            isinstance(record, str)
            or self._change(record, record.step)
            or self._order.change(record, self.records.get)
        ):
            return os.urandom(8).hex()
        return record.run
