"""Runs an example that Sphinx would run in its own process: in a fork, after those that it must follow."""

from __future__ import annotations

import os
import re
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any, Callable

from ...tracking import streams
from ...tracking.answers import VARIABLE
from ...tracking.leaks import ALTERED
from . import imports, watching
from .order import History, Order, is_name
from .outputs import Outputs
from .records import FAILED, Record, Result, Step
from .sessions import Given, Outcome, Session
from .usage import Usage


class InProcess:
    def __init__(self, order: Order, usage: Usage, outputs: Outputs) -> None:
        self.order, self.usage, self.outputs, self.observer = order, usage, outputs, usage.observer
        self.tools: dict[str, Callable[..., Result]] = {}  # These run a step in a fork.
        self.prepare: Callable[[], None] = lambda: None  # is called in each new fork
        self._packages: list[str] = []  # those that later forks are likely to want
        self._session: Session | None = None

    def run(self, draft: Record, old: Record | None, is_sound: bool) -> Record:
        """Which examples it must follow shows only as it runs, so it may have to run twice.

        `old` is sound if it is outdated only by what came before it.
        """
        order = self.order
        if (
            old
            and is_sound
            and not old.after
            and not (order.has_other_streams(old) or order.has_other_filters(old))
        ):
            record = old
        else:
            if old:
                draft.needs, draft.harmless = old.needs if old.after else {}, old.harmless
                self._packages += old.packages
            record = self._attempt(draft, order.predecessors(draft))
            if old:
                record.packages = [*dict.fromkeys((*old.packages, *record.packages))]  # It had those already.
                record.harmless |= old.harmless if self._is_same_run(old, record) else set()
            if self.observer.in_worker and record.once != FAILED:
                self.usage.records.put(record)  # The worker may have to leave the rest to the example's turn.
        while not order.holds_for(record):
            self.outputs.undo(record, order.history.values())
            draft.needs = record.needs
            if not self._shares_only_caches(draft, record):
                record = self._attempt(draft, {**order.followed_by(record), **order.predecessors(record)})
        record.harmless |= order.harmless & record.needs.items()
        if record.step.shares_names:
            record.unsteady |= any(each.unsteady for each in order.followed_by(record).values())
        return record

    def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    def _shares_only_caches(self, draft: Record, record: Record) -> bool:
        """Try it after an example that fills them. If it shows the same, so will all that use them alike."""
        order, caches = self.order, self.order.caches(record)
        if not order.holds_for(record, caches):
            return False
        if not record.unsteady:
            earlier = order.followed_by(record)
            for filler in caches.values():
                earlier.update({**order.followed_by(filler), filler.step.key: filler})
            trial = self._attempt(draft, earlier)
            self.outputs.undo(trial, order.history.values())
            if self._shown(trial) != self._shown(record):
                return False
        record.harmless |= caches.keys()
        return True

    def _is_same_run(self, old: Record, new: Record) -> bool:
        """Whether the same functions of the same modules ran and showed the same, so that trials stand."""
        ran = [
            {name: (each.modules[name], lines) for name, lines in each.functions.items() if lines != set()}
            for each in (old, new)
        ]
        return old.step.code == new.step.code and ran[0] == ran[1] and self._shown(old) == self._shown(new)

    def _shown(self, record: Record) -> object:
        pictures = {
            path: each for path, each in record.outputs.items() if path.endswith((".png", ".jpg", ".gif"))
        }
        return self.usage.records.store.get_object(record.result).printed, pictures

    def _attempt(self, draft: Record, earlier: History) -> Record:
        step, session = draft.step, self._session_after(earlier, draft.step)
        record = Record(step, draft.build, draft.reason, draft.setup, after=dict(session.history))
        given = Given(self.order.seeded_streams(), self.order.filters())
        outcome, events = self._in_session(session, step, given)
        session.history[step.key] = record.run
        result = outcome.result
        self.usage.fill_in(record, result, events)
        self.usage.add_earlier_questions(record)
        words = set(re.findall(r"\w+", step.code))
        lacked = (each for each in draft.needs if is_name(each) and each.split(":")[1] in words)
        variables = (f"${name}" for kind, name in record.asked if kind == VARIABLE)
        record.needs = {**outcome.needs, **dict.fromkeys((*lacked, *variables, *result.needs), "")}
        said = "\n".join([result.printed, *(each.getMessage() for each in result.logged)])
        record.needs.update(dict.fromkeys(imports.lacked(said), ""))
        record.had_filters, record.filters = given.filters, outcome.filters
        record.filters_on_page = self.order.filters(step.page)
        record.warned = bool(re.search(r"Warning\b|\.py:\d+: \w+: ", said))
        record.changes = {**outcome.changes, **dict.fromkeys(result.changes, ALTERED)}
        stem = os.path.splitext(os.path.basename(step.source))[0]
        names_source = stem and re.search(re.escape(stem) + r"(\.[a-z]+\b|:\d)", result.printed)
        record.has_line = bool(result.logged or result.error or names_source)
        self._note_streams(record, outcome.streams)
        record.packages = outcome.packages
        self._packages += outcome.packages
        return record

    def _note_streams(self, record: Record, moved: dict[str, streams.Moved]) -> None:
        step, seeded = record.step, self.order.seeded_streams()
        for name, (state, is_own, is_seeded) in moved.items():
            if not is_own:
                record.drew_from[name] = seeded.get(name)
            if is_seeded is None:
                is_seeded = name in seeded or streams.may_be_seeded_by(step.code)
            record.streams[name] = state if is_seeded else b""
            record.unsteady |= not is_seeded
        on_page = (each.streams for each in self.order.history.values() if each.step.page == step.page)
        record.follows_on_page = record.drew_from.keys() <= {name for each in on_page for name in each}

    def _session_after(self, earlier: History, step: Step) -> Session:
        if not (self._session and self._can_go_on(self._session, earlier)):
            self.close()
            self._preload()
            self._session = Session(self.observer, self.tools, self.prepare)
        session = self._session
        for key, record in list(self.order.history.items()):
            if key in earlier and key not in session.history:
                if record.step.page != step.page:
                    self.observer.needs_turn()  # Other workers may want its files.
                drew_from = {name: state for name, state in record.drew_from.items() if state}
                with self.outputs.set_aside(record):
                    self._in_session(session, record.step, Given(drew_from, record.had_filters or (), True))
                session.history[key] = record.run
        return session

    def _can_go_on(self, session: Session, earlier: History) -> bool:
        """Whether it has run some of `earlier`, nothing outdated, and nothing after the rest of them."""
        runs = [(key, record.run) for key, record in self.order.history.items()]
        if not (
            session.is_ours and session.history.keys() & earlier and session.history.items() <= set(runs)
        ):
            return False
        last = max(map(runs.index, session.history.items()))
        return all(key in session.history for key, _ in runs[:last] if key in earlier)

    def _in_session(self, session: Session, step: Step, given: Given) -> tuple[Outcome, list[Any]]:
        with watching.logged(self.outputs) as (log, events):
            outcome = session.run(step, given, log)
            if not outcome:
                self.close()
        if not outcome:
            raise RuntimeError(f"the process that ran {step.name} has ended")
        return outcome, events

    def _preload(self) -> None:
        """Each fork would import these anew, where a plain build does so once."""
        with watching.variables({}), self.observer.scope(), self.observer.paused(
            False
        ), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in self._packages:
                with suppress(Exception, SystemExit):
                    import_module(name)
        self._packages = []
