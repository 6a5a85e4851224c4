"""Spreads work over copies of this process."""

from __future__ import annotations

import gc
import os
import pickle
import sys
import threading
import traceback
from typing import Callable, Iterator, Sequence, TypeVar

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

    gc.freeze()  # Otherwise the collector would touch, and so copy, every page of memory.
    sys.stdout.flush()
    children = {}
    for number in range(count):
        path = os.path.join(job.scratch, f"fork-{number}")
        child = os.fork()  # type: ignore[attr-defined, unused-ignore]
        if not child:
            _finish(lambda: work(share()), path)
        children[child] = path
    os.close(queue)
    failed = [child for child in children if os.waitpid(child, 0)[1]]
    if failed:
        raise RuntimeError("a worker process failed")
    results = []
    for path in children.values():
        with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
            results.append(pickle.load(file))
        os.unlink(path)
        if isinstance(results[-1], StartOver):
            raise results[-1]
    return results


def _finish(work: Callable[[], object], path: str) -> None:
    status = 1
    try:
        try:
            result = work()
        except StartOver as reason:
            result = reason
        with open(path, "wb") as file:
            pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
