"""Takes the host's requests, and hands each to the code that answers it."""

from __future__ import annotations

import gc
import itertools
import os
import sys
import traceback
from typing import Callable, NoReturn

from . import protocol
from .job import Job
from .protocol import Done, Failure, Message, Mode, Preload, Progress, Request, Restart, Strategy
from .sphinx_api import interpreter
from .standby import Standby

# A build makes millions of long-lived nodes, and by default the garbage collector walks them over and over.
# A build of a few pages does best without it, and a long one must not pile up garbage.
_SHORT_BUILD, _LONG_BUILD = (2_000_000, 20, 100), (200_000, 20, 100)
_FEW_PAGES = 10


def main() -> NoReturn:
    # The project's code may print and read, so the channel moves off the standard streams.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    gc.set_threshold(*_SHORT_BUILD)
    interpreter.sort_listings()
    pages = itertools.count()

    def send(message: Message) -> None:
        if isinstance(message, Progress) and next(pages) == _FEW_PAGES:
            gc.set_threshold(*_LONG_BUILD)
        answers.write(protocol.encode(message))
        answers.flush()

    standby = Standby()
    for request in map(protocol.decode, requests):
        if isinstance(request, Preload):
            from .cache import preload

            preload.load(request)
        elif isinstance(request, Request):
            if not request.stay_loaded:
                _serve(request, send, None)
            mode = request.task.strategy.mode if isinstance(request.task, protocol.Render) else Mode.PLAIN
            if mode is Mode.SKETCH and standby.sketches():
                send(Restart(Strategy(Mode.INCREMENTAL, "the other pages are still to be checked")))
            else:
                if mode is Mode.PLAIN:  # The host may discard the cache that it rests on.
                    standby.dismiss()
                with standby.around_build():
                    child = os.fork()  # type: ignore[attr-defined, unused-ignore]
                    if not child:
                        _serve(request, send, standby)
                    os.waitpid(child, 0)
            send(Done())
    os._exit(0)


@interpreter.on_roomy_stack
def _serve(request: Request, send: Callable[[Message], None], standby: Standby | None) -> NoReturn:
    job = Job(request.project, send)
    try:
        send(_answer(job, request.task, standby))
    except BaseException as error:
        sys.stdout.flush()
        send(_failure(job, error))
    finally:
        if job.leftovers:
            job.leftovers.remove()
        interpreter.run_exit_handlers()
        sys.stdout.flush()
        sys.stderr.flush()
        if not request.stay_loaded:
            send(Done())
        # Freeing a large build's objects takes seconds, and the library's threads might never end.
        os._exit(0)


def _answer(job: Job, task: object, standby: Standby | None) -> Message:
    """Each task imports only what it needs. So a plain build does not depend on the cache's code."""
    if isinstance(task, protocol.ListApi):
        from .inspection import api_listing

        return _portable(job, api_listing.run(task))
    job.begin_build()
    if isinstance(task, protocol.FindCoverage):
        from .inspection import coverage

        return _portable(job, coverage.run(job, task))
    if isinstance(task, protocol.CheckLinks):
        from .inspection import links

        return links.run(job, task)
    if isinstance(task, protocol.RunExamples):
        from .inspection import doctests

        return doctests.run(job, task)
    if isinstance(task, protocol.WriteBook):
        from .application import books

        return books.write(job, task)
    assert isinstance(task, protocol.Render)
    if task.strategy.mode is Mode.PLAIN:
        from .application import plain

        return plain.render(job, task)
    if not hasattr(os, "fork"):
        # Windows also answers some questions about files in ways that `tracking` does not see.
        return Restart(Strategy(Mode.PLAIN, "it needs a system that can fork, as Linux and macOS can"))
    from .cache import cached_build

    return cached_build.render(job, task, standby)


def _portable(job: Job, answer: protocol.ApiListing | protocol.Coverage) -> Message:
    for failure in answer.failures:
        failure.reason, failure.traceback = map(job.relative_text, (failure.reason, failure.traceback))
    return answer


def _failure(job: Job, error: BaseException) -> Failure:
    """The deepest cause of `error`, and the places in the user's files that led to it."""
    trace, places = traceback.format_exc(), []
    seen = [error]
    while True:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno))
        for name, line in frames:
            if name.startswith((job.root + os.sep, *job.library)):
                places.append(f"{job.relative_text(name).replace(os.sep, '/')}:{line}")
        cause = error.__cause__ or getattr(error, "orig_exc", None)
        if cause is None and type(error).__module__ == "sphinx.errors":
            cause = error.__context__
        cause = _telling(getattr(error, "exceptions", None), job) or cause
        # Only the outer error of this kind says which extension asks for a newer Sphinx.
        is_clearer = type(error).__name__ == "VersionRequirementError"
        if not isinstance(cause, BaseException) or cause in seen or is_clearer:
            break
        error = cause
        seen.append(error)
    return Failure(
        kind=type(error).__name__,
        message=job.relative_text(str(error).strip()),
        places=list(dict.fromkeys(places)),
        traceback=trace,
        missing=error.name if isinstance(error, ModuleNotFoundError) else None,
        example=next(filter(None, (getattr(each, "docbuild_example", "") for each in seen)), ""),
        page=job.failed_page,
    )


def _telling(group: object, job: Job) -> BaseException | None:
    """Autosummary tries each part of a name as a module. The attempt that ran the most code has the cause."""

    def depth(error: BaseException) -> int:
        inner = error.__cause__ or error.__context__
        files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        files += [error.filename or ""] if isinstance(error, SyntaxError) else []  # That file never ran.
        own = sum(name.startswith((job.root + os.sep, *job.library)) for name in files)
        return own + (depth(inner) if inner else 0)

    attempts = (
        [each for each in group if isinstance(each, BaseException)]
        if isinstance(group, (list, tuple))
        else []
    )
    return max(attempts, key=depth, default=None)
