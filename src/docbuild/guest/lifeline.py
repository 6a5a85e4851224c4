"""Ends a group of processes when the process that started it dies, even of a signal that cannot be caught."""

from __future__ import annotations

import os
import subprocess


class Lifeline:
    """A shell waits for a pipe from this process to close, and then kills the group that `leader` leads."""

    def __init__(self, leader: int) -> None:
        self._shell = None
        if os.name == "posix":
            command = ["/bin/sh", "-c", f"read -r _ || kill -s KILL -- -{leader}"]
            nothing = subprocess.DEVNULL
            self._shell = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=nothing, stderr=nothing, start_new_session=True
            )

    def release(self) -> None:
        """Call this once the leader has ended, since another process may get its number."""
        shell, self._shell = self._shell, None
        if shell:
            shell.communicate(b"\n")
