"""Starts the guest in a build environment, and exchanges the protocol's messages with it."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from docbuild import cache, process
from docbuild.guest import protocol
from docbuild.guest.lifeline import Lifeline
from docbuild.guest.protocol import Forecast, Message, Notice, Progress
from docbuild.records import Workspace
from docbuild.templating import TEMPLATES

FOLDER = Path(protocol.__file__).parent
Listener = Callable[[Progress | Notice | Forecast], None]


class Guest:
    """With `warm`, one process stays up and forks for each request."""

    def __init__(self, workspace: Workspace, *, jobs: int = 1, warm: bool = False) -> None:
        self.workspace = workspace
        self.jobs = jobs
        self.warm = warm and hasattr(os, "fork")
        # The checkout's entry in the cache is locked, so what is beside the checkout is ours too.
        self.home = workspace.checkout.root.parent
        self.scratch = self.home / "scratch"
        self._journal = self.home / "journal"
        self._aside = self.home / "aside"
        self._log = self.home / "log"
        self._stack = ExitStack()
        self._child: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        self._child = None
        with suppress(OSError):  # A closed pipe is no BrokenPipeError on Windows.
            self._stack.close()
        cache.remove(self._aside)

    def preload(self, wanted: protocol.Preload) -> None:
        if self._child:
            self._send(wanted)

    def request(
        self, task: protocol.Task[Any], listener: Listener = lambda _: None, *, again: bool = False
    ) -> Message | None:
        """The task's answer, a `Failure` or a `Restart`. None means that the process ended without one.

        With `again`, the guest first undoes what the last request did to the checkout.
        """
        if not again:
            cache.remove(self._journal)
        if os.name == "nt" or not self.scratch.is_dir():  # There, the guest cannot remove read-only files.
            cache.remove(self.scratch)
        self._log.write_bytes(b"")
        if self._child is None or self._child.poll() is not None:
            self._start()
        assert self._child
        assert self._child.stdout
        self._send(protocol.Request(self._project(), task, stay_loaded=self.warm))
        answer = None
        try:
            with _watched(self._child, self.workspace.settings.timeout):
                for message in map(protocol.decode, self._child.stdout):
                    if isinstance(message, protocol.Done):
                        break
                    if isinstance(message, Progress | Notice | Forecast):
                        listener(message)
                    else:
                        answer = message
        finally:
            if not self.warm or answer is None:
                self.close()
        return answer

    def output(self) -> str:
        """All that was printed during the last request."""
        return process.redact(self._log.read_text(encoding="utf-8", errors="replace"))

    def _project(self) -> protocol.Project:
        checkout, environment = self.workspace.checkout, self.workspace.environment
        revision, call = checkout.revision, self.workspace.call
        conf = checkout.conf.parent if checkout.conf else checkout.docs
        with cache.entry("inventories", "all") as inventories:
            pass  # The guest replaces these files whole, so it needs no lock.
        return protocol.Project(
            root=str(checkout.root),
            docs=str(checkout.docs),
            conf=str(conf),
            builder=checkout.builder,
            scratch=str(self.scratch),
            journal=str(self._journal),
            aside=str(self._aside),
            inventories=str(inventories),
            templates=str(TEMPLATES),
            paths=list(map(str, environment.paths)),
            spare=list(map(str, environment.spare)),
            modules={name: str(path) for name, path in environment.modules.items()},
            version=environment.version,
            release=revision.version,
            name=revision.name,
            commit=revision.commit if revision.commit.strip("0") else "",
            dirty=revision.dirty,
            epoch=int(revision.date.timestamp()),
            overrides=dict(self.workspace.settings.sphinx),
            workdir=str(call.workdir or conf),
            tags=list(call.tags),
            defines=dict(call.defines),
            as_hosted=checkout.follows_hosted,
            jobs=self.jobs,
        )

    def _start(self) -> None:
        self.close()
        environment = self.workspace.environment
        variables = {**environment.variables, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
        if sys.platform == "darwin":  # Otherwise a fork ends when it first uses one of Apple's classes.
            variables["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"
        if self.workspace.checkout.follows_hosted:  # What conf.py puts in its `html` is part of the site.
            variables["READTHEDOCS_OUTPUT"] = f"{self.scratch}{os.sep}"
        log = self._stack.enter_context(self._log.open("ab"))
        command = [environment.python, FOLDER / "__main__.py"]
        pipe = subprocess.PIPE
        started = process.started(command, cwd=self.home, env=variables, stdin=pipe, stdout=pipe, stderr=log)
        self._child = self._stack.enter_context(started)
        self._stack.callback(Lifeline(self._child.pid).release)

    def _send(self, message: Message) -> None:
        assert self._child
        assert self._child.stdin
        with suppress(OSError):  # The missing answer is reported, with the log.
            self._child.stdin.write(protocol.encode(message))
            self._child.stdin.flush()


@contextmanager
def _watched(child: subprocess.Popen[bytes], seconds: float) -> Iterator[None]:
    """End the guest when its time is up. If it dies, end its forks, which would keep its pipe open."""
    done, late, deadline = threading.Event(), threading.Event(), time.monotonic() + seconds

    def watch() -> None:
        while not done.wait(0.2):
            if time.monotonic() > deadline:
                late.set()
            if late.is_set() or child.poll() is not None:
                return process.end_group(child)
        return None

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    if late.is_set():
        raise process.timed_out("Sphinx", seconds)
