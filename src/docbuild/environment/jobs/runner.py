"""Runs shell scripts in a checkout, and holds the one that calls Sphinx until the pages are ready."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from docbuild import cache, process
from docbuild.environment import stand_in
from docbuild.guest.lifeline import Lifeline
from docbuild.progress import log
from docbuild.records import Checkout


class Runner:
    """What the scripts leave running, such as a virtual screen, ends with `held`."""

    def __init__(
        self,
        checkout: Checkout,
        variables: Mapping[str, str],
        tasks: dict[str, dict[str, str]],
        timeout: int,
        held: ExitStack,
    ) -> None:
        from uv import find_uv_bin

        self._timeout, self._held = timeout, held
        self._folder = checkout.root.with_name("stand-ins")
        self._log = self._folder / "log"
        self._child: subprocess.Popen[bytes] | None = None
        self.script = ""  #: The one that was started last.
        self.call: dict[str, Any] | None = None  #: What the stand-in for Sphinx has reported.
        commands = self._folder / "bin"
        cache.remove(self._folder)
        commands.mkdir(parents=True)
        (self._folder / "tasks.json").write_text(json.dumps(tasks | {"uv": {"path": find_uv_bin()}}))
        (commands / "activate").touch()
        write_stand_ins(commands, (*stand_in.NAMES, stand_in.SHELL))
        # docbuild itself may be run by make.
        self.variables = {k: v for k, v in variables.items() if k not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
        self.variables["PATH"] = os.pathsep.join([str(commands), variables.get("PATH", os.defpath)])
        self.variables["DOCBUILD_STAND_INS"] = str(commands)
        if checkout.follows_hosted:
            self.variables["READTHEDOCS_VIRTUALENV_PATH"] = str(self._folder)

    def run(self, script: str, cwd: Path) -> int | None:
        """The script's exit status, or None if it has come to Sphinx."""
        self.script = script
        command = [str(self._folder / "bin" / stand_in.SHELL), "-c", script]
        with self._log.open("wb") as output:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self._child = self._held.enter_context(
                process.started(command, cwd=cwd, env=self.variables, **streams)
            )
        self._held.callback(Lifeline(self._child.pid).release)
        self._held.callback(process.end_group, self._child)
        return self._wait()

    def resume(self) -> int:
        """Let the script that waits for Sphinx go on. Later calls of Sphinx are real."""
        (self._folder / "done").touch()
        return (self._wait() or 0) if self._child else 0

    def _wait(self) -> int | None:
        assert self._child
        deadline, report = time.monotonic() + self._timeout, self._folder / "call"
        while self._child.poll() is None:
            if self.call is None and report.exists():
                self.call = json.loads(report.read_bytes())
                break
            if time.monotonic() > deadline:
                raise process.timed_out(f"`{self.script}`", self._timeout)
            time.sleep(0.003)
        log.debug("%s", self.output())
        with suppress(FileNotFoundError):
            named = self._folder / "left-out"
            log.warning(
                "Left out of the project's recipe: %s.", ", ".join(named.read_text("utf-8").splitlines())
            )
            named.unlink()
        return self._child.returncode

    def output(self) -> str:
        return process.redact(self._log.read_text("utf-8", "replace"))


def write_stand_ins(commands: Path, names: tuple[str, ...]) -> None:
    start = shlex.join([sys.executable, "-I", "-S", stand_in.__file__, str(commands.parent)])
    for name in names:
        (commands / name).write_text(f'#!/bin/sh\nexec {start} {name} "$@"\n', encoding="utf-8")
        (commands / name).chmod(0o755)
