"""Gives one run of an example its log, and makes a record from that."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager, suppress
from typing import Any, Callable, Iterator

from ...tracking import recorder
from .outputs import Outputs
from .records import Record, Result
from .usage import Usage


@contextmanager
def logged(outputs: Outputs) -> Iterator[tuple[str, list[Any]]]:
    """Yields the log's path, and a list that holds its events afterwards."""
    observer, job = outputs.observer, outputs.job
    log = recorder.new_log(job, observer.in_worker)
    events: list[Any] = [(0, "began", time.time_ns())]
    yield log, events
    events += recorder.events(log)
    observer.answers.forget()
    written = sorted({event[2] for event in events if event[1] == "wrote"}, reverse=True)
    is_put_off = any(event[1] == "put off" for event in events)
    for path in written:
        if is_put_off and job.portable(path) != path:
            outputs.put(path, None)
        with suppress(OSError):
            os.unlink(recorder.claim_for(log, path))
    if is_put_off:
        observer.needs_turn()


def in_kernel(record: Record, execute: Callable[[], Result], usage: Usage, outputs: Outputs) -> Record:
    with logged(outputs) as (log, events), variables(recorder.variables_for(log)):
        result = execute()
    usage.fill_in(record, result, [*events, (0, "expected")])
    return record


@contextmanager
def variables(more: dict[str, str]) -> Iterator[None]:
    """Set these, and afterwards leave all as they were."""
    before = os.environ.copy()
    os.environ.update(more)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
