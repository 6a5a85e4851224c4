"""Spreads work over copies of this process."""

from __future__ import annotations

import gc
import os
import pickle
import sys
import threading
import traceback
from typing import IO, Any, Callable, Iterator, Sequence, TypeVar

from ..job import Job
from .strategy import StartOver

Item = TypeVar("Item")
Result = TypeVar("Result")
_PER_PROCESS = 6  # with fewer items than this, a fork costs more than it saves


def can_fork() -> bool:
    """A fork lacks the project's other threads, so code that hands work to one would wait for ever."""
    return hasattr(os, "fork") and threading.active_count() == 1


def processes(job: Job, items: int, each: int = _PER_PROCESS) -> int:
    return max(1, min(job.jobs, items // each)) if can_fork() else 1


def spread(
    job: Job, work: Callable[[Iterator[Item]], Result], items: Sequence[Item], each: int = _PER_PROCESS
) -> list[Result]:
    """Call `work` once in each of several forks, which take items as they become free."""
    count = processes(job, len(items), each)
    size = max(1, len(items) // (count * 40), len(items) // 1000)
    # The queue is a pipe that holds the number of each batch, in two bytes.
    queue, feed = os.pipe()
    os.write(feed, b"".join(number.to_bytes(2, "big") for number in range(-(-len(items) // size))))
    os.close(feed)

    def share() -> Iterator[Item]:
        for batch in iter(lambda: os.read(queue, 2), b""):
            start = int.from_bytes(batch, "big") * size
            yield from items[start : start + size]

    started = [_start(job, lambda: work(share())) for _ in range(count)]
    os.close(queue)
    return _results(started)


def aside(job: Job, work: Callable[[], Result]) -> Callable[[], Result]:
    """Begin `work` on another core. Call what this returns for its result."""
    if job.jobs == 1 or not can_fork():
        return work
    started = _start(job, work)
    return lambda: _results([started])[0]


def _start(job: Job, work: Callable[[], object]) -> tuple[int, IO[bytes]]:
    """The fork, and the nameless file that its result will be in."""
    gc.freeze()  # Otherwise the collector would touch, and so copy, every page of memory.
    sys.stdout.flush()
    path = os.path.join(job.scratch, f"fork-{os.getpid()}")
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC), "r+b")
    os.unlink(path)
    child = os.fork()  # type: ignore[attr-defined, unused-ignore]
    if not child:
        _finish(work, file)
    return child, file


def _results(started: list[tuple[int, IO[bytes]]]) -> list[Any]:
    if [child for child, _ in started if os.waitpid(child, 0)[1]]:
        raise RuntimeError("a worker process failed")
    results = []
    for _, file in started:
        with file:
            file.seek(0)
            results.append(pickle.load(file))
        if isinstance(results[-1], StartOver):
            raise results[-1]
    return results


def _finish(work: Callable[[], object], file: IO[bytes]) -> None:
    status = 1
    try:
        try:
            result = work()
        except StartOver as reason:
            result = reason
        with file:
            pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
