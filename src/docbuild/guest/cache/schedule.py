"""Takes pages in Sphinx's own order, and replays each, takes it from a worker, or does it.

Workers do pages ahead, each as if it came next. A result is judged in its turn, like the last build's.
"""

from __future__ import annotations

import abc
import gc
import os
from contextlib import suppress
from itertools import takewhile
from typing import Generic, Iterator, TypeVar

from ..tracking.answers import CODE
from ..tracking.observer import Postponed
from . import forks
from .index import Reading, Writing
from .state import BuildState

Record = TypeVar("Record", Reading, Writing)
_IN_A_ROW = 3  # A worker that must put off this many stops, as it would waste the others' beginnings too.
_GENERATION = 30  # pages


class Phase(abc.ABC, Generic[Record]):
    WORKERS_LEARN = False  # whether `pass_over` does anything

    def __init__(self, state: BuildState) -> None:
        self.state, self.job, self.app = state, state.job, state.app
        self.reasons: dict[str, str] = {}  # why each page was not replayed
        self._due_to: dict[str, str | None] = {}  # why it was given to a worker
        self._done = 0

    def begin(self, name: str) -> None:
        """The page's turn has come."""

    @abc.abstractmethod
    def outdated(self, name: str, record: Record, fresh: bool) -> str | None:
        """Why the page cannot be replayed, as far as that shows before its turn."""

    @abc.abstractmethod
    def replay(self, name: str, record: Record, fresh: bool) -> str | None:
        """Replay the page, or say why that would not do."""

    @abc.abstractmethod
    def do(self, name: str, earlier: Record | None) -> Record:
        """Do the work, or the part of it in which `earlier` is outdated."""

    def pass_over(self, record: Record) -> None:
        """A worker's next page comes after this one. Do what of it that page's result is judged by."""

    def run(self, names: list[str], old: dict[str, Record], why_none: str) -> Iterator[tuple[str, Record]]:
        ahead: dict[str, Record] = {}
        tried: set[str] = set()
        next_round, pause, in_vain, patience = 0, 1, 0, _IN_A_ROW
        self.state.observer.answers.standing.clear()
        for number, name in enumerate(names):
            self.begin(name)
            fresh = ahead.pop(name, None)
            record, why = self._reuse(name, fresh, old.get(name), why_none)
            if why or not record:
                self.reasons[name] = str(why)
                record = self._do_and_sweep(name, record)
                in_vain += bool(fresh) and self.WORKERS_LEARN
                # This page has loaded what all need, and has shown whether pages can be done apart.
                if number >= next_round and not (ahead or _needs_turn(record)):
                    later = names[number + 1 :]
                    ahead = self._do_ahead(self._due(later, old, tried), later, old, tried)
                    pause = 1 if forks.processes(self.job, len(ahead)) > 1 else pause * 4
                    next_round = number + pause
                elif in_vain > patience:
                    ahead.update(self._do_again(names[number + 1 :], old, ahead))
                    in_vain, patience = 0, patience * 2
            for part in record.parts:
                self.state.account(name, part)
            yield name, record

    def run_examples_ahead(self, names: list[str]) -> None:
        """Workers do these pages only for their examples, which then need not run in their turn."""
        observer = self.state.observer

        def do_some(share: Iterator[str]) -> None:
            observer.in_worker = True
            for name in share:
                with suppress(Postponed, Exception), observer.paused(False):
                    self.begin(name)
                    self._remove_outputs(self.do(name, None), always=True)
            self.state.examples.in_process.close()

        if forks.processes(self.job, len(names), 1) > 1:
            forks.spread(self.job, do_some, names, 1)
            observer.answers.forget()

    def _do_and_sweep(self, name: str, earlier: Record | None) -> Record:
        """A page's trees are cheapest to free at once, while the processor's cache still holds them."""
        record = self.do(name, earlier)
        self._done += 1
        # The first sweep takes in all there is.
        if self._done > _GENERATION or self.state.observer.in_worker:
            gc.collect((self._done % _GENERATION == 0) + (self._done % _GENERATION**2 == 0))
        return record

    def _reuse(
        self, name: str, fresh: Record | None, old: Record | None, why_none: str
    ) -> tuple[Record | None, str | None]:
        """Replay a worker's result, or else the last build's. If neither holds, say why."""
        if fresh and not (self.outdated(name, fresh, True) or self.replay(name, fresh, True)):
            self.reasons[name] = self._due_to.get(name) or why_none
            return fresh, None
        if fresh:
            self._remove_outputs(fresh, always=True)
            # What made it due may have been only that the pages before it had not had their turn.
            if not old or self.outdated(name, old, False) or self.replay(name, old, False):
                return fresh, self._due_to.get(name) or why_none
            return old, None
        return old, (self.outdated(name, old, False) or self.replay(name, old, False)) if old else why_none

    def _due(self, names: list[str], old: dict[str, Record], tried: set[str]) -> list[str]:
        """The pages for workers. Those after a page that leaves something cannot be judged yet."""
        due = []
        for name in names:
            record = old.get(name)
            if record and any(part.leaves for part in record.parts):
                break
            if name not in tried and not (record and _needs_turn(record)):
                self._due_to[name] = self.outdated(name, record, False) if record else ""
                due += [name] * (self._due_to[name] is not None)
        return due

    def _do_ahead(
        self, names: list[str], among: list[str], old: dict[str, Record], tried: set[str], again: bool = False
    ) -> dict[str, Record]:
        """With `again`, the `old` records of these pages are from workers, and some may hold."""
        state, observer = self.state, self.state.observer
        if forks.processes(self.job, len(names)) == 1:
            return {}
        for name in names if again else ():
            self._remove_outputs(old[name], always=True)

        def do_some(share: Iterator[str]) -> tuple[dict[str, Record | None], list[dict[object, object]]]:
            observer.in_worker, put_off, coming = True, 0, iter(among)
            done: dict[str, Record | None] = {}
            for name in share:
                done[name], runs = None, state.examples.runs
                if not self._come_to(name, coming, old):
                    break
                # An error is the main process's to raise, in its turn.
                with suppress(Postponed, Exception), observer.paused(False):
                    self.begin(name)
                    if again and not self.outdated(name, old[name], True):
                        self.pass_over(old[name])
                        continue
                    done[name] = self._do_and_sweep(name, old.get(name))
                record = done[name]
                put_off = 0 if record or state.examples.runs > runs else put_off + 1  # A run is kept.
                if put_off == _IN_A_ROW or (record and any(part.leaves for part in record.parts)):
                    list(share)  # What comes after it may depend on it, so no worker goes on.
            state.examples.in_process.close()
            return done, shared

        shared: list[dict[object, object]] = [observer.library, observer.imported]  # type: ignore[list-item]
        shared += [state.compiled.entries, state.new.templates]  # type: ignore[list-item]
        ahead = {}
        with observer.paused():
            results = forks.spread(self.job, do_some, names)
            observer.answers.forget()
        for done, theirs in results:
            for table, more in zip(shared, theirs):
                table.update(more)
            tried.update(done)
            for name, record in done.items():
                if record:
                    self._remove_outputs(record)
                    ahead[name] = record
        return ahead

    def _do_again(
        self, names: list[str], old: dict[str, Record], ahead: dict[str, Record]
    ) -> dict[str, Record]:
        """The first round has shown what the pages do that workers pass over, up to one that was put off."""
        known = {**old, **ahead}
        names = list(takewhile(known.__contains__, names))
        return self._do_ahead([name for name in names if name in ahead], names, known, set(), again=True)

    def _come_to(self, name: str, coming: Iterator[str], known: dict[str, Record]) -> bool:
        """Pass over the pages before `name`. If that is broken off, the worker is in no state to go on."""
        with suppress(Postponed), self.state.observer.paused(False):
            for record in filter(None, map(known.get, iter(coming.__next__, name))):
                self.pass_over(record)
            return True
        return False

    def _remove_outputs(self, record: Record, always: bool = False) -> None:
        """Foreign code may look for a file, so one that it wrote must not be there before its turn."""
        for part in record.parts:
            for path in part.outputs if always or any(kind == CODE for kind, _ in part.asked) else ():
                with self.state.observer.paused(), suppress(FileNotFoundError):
                    os.unlink(self.job.local(path))


def _needs_turn(record: Reading | Writing) -> bool:
    return any(part.leaves or part.needs_turn for part in record.parts)
