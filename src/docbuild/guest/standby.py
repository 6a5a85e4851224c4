"""A fork that imports the project's installed packages while nobody waits, and serves the next sketch.

What a package reads as it is imported is not watched there, and may have changed since. That is good enough
for a sketch, of which nothing is kept, and for no other build.
"""

from __future__ import annotations

import importlib
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Callable, NoReturn

from . import protocol
from .protocol import Mode, Preload, Render, Request


class Standby:
    def __init__(self, wanted: Preload, serve: Callable[[Request], NoReturn]) -> None:
        theirs, self._pipe = os.pipe()
        self._process = os.fork()  # type: ignore[attr-defined, unused-ignore]
        if not self._process:
            try:
                os.close(self._pipe)
                _wait_and_serve(wanted, theirs, serve)
            finally:
                os._exit(1)
        os.close(theirs)

    def offer(self, request: Request) -> bool:
        """Whether it has served the request. Either way, it has ended."""
        if isinstance(request.task, Render) and request.task.strategy.mode is Mode.SKETCH:
            with suppress(BrokenPipeError), open(self._pipe, "wb") as pipe:
                pipe.write(protocol.encode(request))
        else:
            os.close(self._pipe)
            os.kill(self._process, signal.SIGKILL)  # type: ignore[attr-defined, unused-ignore]
        return not os.waitpid(self._process, 0)[1]


def _wait_and_serve(wanted: Preload, pipe: int, serve: Callable[[Request], NoReturn]) -> None:
    os.chdir(wanted.workdir)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in wanted.packages:
            importlib.import_module(name)
    with open(pipe, "rb") as file:
        request = protocol.decode(file.read())
    assert isinstance(request, Request)
    assert isinstance(request.task, Render)
    if sys.modules.keys().isdisjoint(request.project.modules):  # A package may have imported the library.
        request.task.sketch_only = True
        serve(request)
