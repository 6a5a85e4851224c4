"""Runs shell scripts in a checkout, and holds the one that calls Sphinx until the pages are ready."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from docbuild import cache, process
from docbuild.environment import stand_in
from docbuild.environment.provider import Supply
from docbuild.environment.recipe.discovery import Install
from docbuild.errors import DocbuildError
from docbuild.guest.lifeline import Lifeline
from docbuild.progress import log
from docbuild.records import Checkout


class Runner:
    """What the scripts leave running, such as a virtual screen, ends with `held`."""

    def __init__(
        self,
        checkout: Checkout,
        supply: Supply,
        tasks: dict[str, dict[str, str]],
        timeout: int,
        held: ExitStack,
    ) -> None:
        from uv import find_uv_bin

        self._checkout, self._supply, self._timeout, self._held = checkout, supply, timeout, held
        self._folder = checkout.root.with_name("stand-ins")
        self._log = self._folder / "log"
        self._child: subprocess.Popen[bytes] | None = None
        self.script = ""  #: The one that was started last.
        self.variables: dict[str, str] = {}  #: Those that it was started with.
        self.call: dict[str, Any] | None = None  #: What the stand-in for Sphinx has reported.
        cache.remove(self._folder)
        (self._folder / "bin").mkdir(parents=True)
        (self._folder / "bin/activate").touch()
        (self._folder / "tasks.json").write_text(json.dumps(tasks | {"own": {"uv": find_uv_bin()}}))
        write_stand_ins(self._folder / "bin", (*stand_in.NAMES, stand_in.SHELL))
        # Jobs are written for a machine that is thrown away. What they set up stays out of the user's home.
        tools = self._folder / "tools"
        self._kept = dict.fromkeys(("npm_config_prefix", "CARGO_INSTALL_ROOT", "GOPATH"), str(tools))
        self._kept |= {"JUPYTER_DATA_DIR": str(tools / "jupyter"), "PATH": str(tools / "bin")}
        self._kept["GIT_CONFIG_GLOBAL"] = str(self._folder / "gitconfig")

    def run(self, script: str, cwd: Path, takes_over: str = "") -> int | None:
        """The script's exit status, or None if it has come to Sphinx.

        `takes_over` is the folder of the conf.py whose build is docbuild's, or `*` for the first.
        """
        self.script, self.variables = script, self._variables() | {"DOCBUILD_TAKES_OVER": takes_over}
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
        """Let the script that waits for Sphinx go on."""
        (self._folder / "call").unlink(missing_ok=True)
        return (self._wait() or 0) if self._child else 0

    def leftovers(self) -> dict[str, str]:
        """The variables through which Sphinx finds what the scripts have installed, if anything."""
        return self._kept if (self._folder / "tools").exists() else {}

    def output(self) -> str:
        return process.redact(self._log.read_text("utf-8", "replace"))

    def _variables(self) -> dict[str, str]:
        given, commands = self._supply.environment.variables, self._folder / "bin"
        # docbuild itself may be run by make.
        variables = {name: given[name] for name in given if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
        variables |= self._kept | {"DOCBUILD_STAND_INS": str(commands)}
        lists = {
            "PATH": (commands, self._folder / "newest/bin", given.get("PATH"), self._kept["PATH"]),
            "PYTHONPATH": (Path(__file__).with_name("startup"), given.get("PYTHONPATH")),
        }
        variables |= {name: os.pathsep.join(map(str, filter(None, parts))) for name, parts in lists.items()}
        if self._checkout.follows_hosted:
            variables["READTHEDOCS_VIRTUALENV_PATH"] = str(self._folder)
        return variables

    def _wait(self) -> int | None:
        assert self._child
        deadline, report = time.monotonic() + self._timeout, self._folder / "call"
        while self._child.poll() is None:
            if self.call is None and report.exists():
                self.call = json.loads(report.read_bytes())
                break
            for request in self._folder.glob("install-*"):
                self._install(json.loads(request.read_bytes()))
                request.unlink()
            if time.monotonic() > deadline:
                raise process.timed_out(f"`{self.script}`", self._timeout)
            time.sleep(0.003)
        if printed := self.output().strip():
            log.debug("%s", printed)
        with suppress(FileNotFoundError):
            named = self._folder / "left-out"
            log.warning(
                "Left out of the project's recipe: %s.", ", ".join(named.read_text("utf-8").splitlines())
            )
            named.unlink()
        return self._child.returncode

    def _install(self, request: dict[str, Any]) -> None:
        try:
            if not self._supply.install(Install(Path(request["cwd"]), tuple(request["words"]))):
                return
        except DocbuildError as error:
            if self._checkout.follows_hosted and error.code != "bad-requirements":
                raise
            log.warning("Left out of the project's recipe: `%s`. %s", " ".join(request["words"]), error.cause)
            return
        # The script that is running cannot be given other variables.
        environment = self._supply.environment
        cache.remove(self._folder / "newest")
        (self._folder / "newest").symlink_to(environment.python.parents[1])
        (self._folder / "paths").write_text("\n".join(map(str, environment.paths)), encoding="utf-8")


def write_stand_ins(commands: Path, names: tuple[str, ...]) -> None:
    start = shlex.join([sys.executable, "-I", "-S", stand_in.__file__, str(commands.parent)])
    for name in names:
        (commands / name).write_text(f'#!/bin/sh\nexec {start} {name} "$@"\n', encoding="utf-8")
        (commands / name).chmod(0o755)
