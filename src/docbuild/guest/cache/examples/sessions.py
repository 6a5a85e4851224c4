"""Runs steps one after another in a fork of the build, where all that they use is logged."""

from __future__ import annotations

import gc
import linecache
import logging
import os
import pickle
import random
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import IO, Any, Callable, Mapping, NamedTuple

from ...sphinx_api import executed, interpreter
from ...tracking.filters import Filter, Filters
from ...tracking.leaks import Leaks
from ...tracking.observer import Observer
from ...tracking.recorder import Recorder
from ...tracking.streams import Moved, States, Streams
from . import imports
from .records import Result, Step

Tools = Mapping[str, Callable[..., Result]]


class Outcome(NamedTuple):
    result: Result
    needs: dict[str, str]
    changes: dict[str, str]
    packages: list[str]
    streams: dict[str, Moved]
    filters: list[Filter]


class Given(NamedTuple):
    """What earlier steps hand on, without running in the same process."""

    streams: States
    filters: tuple[Filter, ...]
    is_repeat: bool = False  # It runs only for what it leaves in memory, which is known.


class Session:
    def __init__(self, observer: Observer, tools: Tools, prepare: Callable[[], None]) -> None:
        self.history: dict[str, str] = {}  # the run that each step so far stands for
        self._owner = os.getpid()
        observer.calls.prepare()
        observer.own_modules()
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        stream = random.getstate()
        gc.freeze()
        self._process = os.fork()  # type: ignore[attr-defined, unused-ignore]
        if not self._process:
            try:
                os.close(our_out)
                os.close(our_in)
                random.setstate(stream)  # A fork seeds it anew.
                prepare()
                _serve_steps(observer, tools, os.fdopen(their_in, "rb"), os.fdopen(their_out, "wb"))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.close(their_in)
        os.close(their_out)
        self._out, self._in = os.fdopen(our_out, "wb", 0), os.fdopen(our_in, "rb")

    @property
    def is_ours(self) -> bool:
        """It is not, in a fork of the process that started it."""
        return self._owner == os.getpid()

    def run(self, step: Step, given: Given, log: str) -> Outcome | None:
        """None if the process has died, or the result cannot be handed over."""
        with suppress(Exception):
            self._out.write(pickle.dumps((step, given, log)))
            outcome: Outcome = pickle.load(self._in)
            return outcome
        return None

    def close(self) -> None:
        if self.is_ours:
            with suppress(OSError):
                self._out.write(pickle.dumps(None))
            timer = threading.Timer(5, os.kill, (self._process, signal.SIGKILL))  # type: ignore[attr-defined, unused-ignore]
            timer.start()
            os.waitpid(self._process, 0)
            timer.cancel()
            timer.join()
        self._out.close()
        self._in.close()


def _serve_steps(observer: Observer, tools: Tools, requests: IO[bytes], answers: IO[bytes]) -> None:
    executed.forget_exit_handlers()
    linecache.clearcache()
    warnings = _Collector()
    logging.getLogger("sphinx").handlers[:] = [warnings]
    recorder, leaks, had = Recorder(observer, os.devnull), Leaks(observer), set(sys.modules)
    streams, filters = Streams(), Filters()
    recorder.start()
    with suppress(EOFError):
        for number, (step, given, log) in enumerate(iter(lambda: pickle.load(requests), None)):
            with recorder.unheard():
                recorder.turn_to(log)
                streams.begin(given.streams)
                filters.begin(given.filters)
                modules, path = set(sys.modules), list(sys.path)
                if not (given.is_repeat and number):
                    leaks.begin()
            try:
                result = tools[step.tool](*step.arguments)
            except Exception as error:
                result = Result(printed=str(error), failed=True, error=error)
            with recorder.unheard():
                recorder.report()
                sys.stdout.flush()
                packages = [
                    name for name in list(sys.modules) if name not in had and _is_installed(observer, name)
                ]
                imported = imports.offered(step.code, sys.modules.keys() - modules, sys.path != path)
                result = result._replace(logged=tuple(warnings.take()), changes=(*result.changes, *imported))
                needs, changes = ({}, {}) if given.is_repeat else leaks.end(step.code)
                outcome = Outcome(result, needs, changes, packages, streams.end(), filters.end())
                answers.write(pickle.dumps(outcome))
                answers.flush()
    interpreter.run_exit_handlers()  # They end the pools that an example has left.


def _is_installed(observer: Observer, name: str) -> bool:
    path = vars(sys.modules[name]).get("__file__") if type(sys.modules[name]) is type(sys) else None
    return (
        isinstance(path, str) and path.startswith(observer.ignored) and not observer.owners.is_projects(path)
    )


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._records: list[Any] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append(record)

    def take(self) -> list[Any]:
        from sphinx.util.logging import convert_serializable

        records, self._records = self._records, []
        convert_serializable(records)
        return records
