"""Keeps a fork of a finished build waiting, with all of Sphinx's tables, to sketch the next edit."""

from __future__ import annotations

import os
import socket
from contextlib import contextmanager, suppress
from typing import Callable, Iterator


class Standby:
    """The guest that stays loaded has one. Each build is its fork, and the standby is a fork of the build."""

    def __init__(self) -> None:
        self._line: socket.socket | None = None  # to the fork that waits
        self._next: tuple[socket.socket, socket.socket] | None = None  # our end and its end, for the next one

    @property
    def is_ready(self) -> bool:
        return self._line is not None

    def sketches(self) -> bool:
        """Whether the fork has found an edit. It has then shown what it could, and has ended."""
        with suppress(OSError):
            if self._line and self._line.send(b"?") and self._line.recv(1) == b"-":
                return False
        was_ready = self.is_ready
        self.dismiss()
        return was_ready

    def dismiss(self) -> None:
        if self._line:
            _hang_up(self._line)
            self._line = None

    @contextmanager
    def around_build(self) -> Iterator[None]:
        ours, theirs = self._next = socket.socketpair()
        yield
        theirs.close()
        try:
            word = ours.recv(1, socket.MSG_DONTWAIT)  # type: ignore[attr-defined, unused-ignore]
        except BlockingIOError:  # A fork of the project's own still has the other end.
            word = b""
        if word:
            self.dismiss()
        if word == b"+":
            self._line = ours
        else:
            ours.close()

    def replace(self, sketch: Callable[[], bool] | None) -> None:
        """A build calls this as it ends. `sketch` shows the edits since then, and says if there are any."""
        assert self._next
        ours, theirs = self._next
        theirs.send(b"+" if sketch else b"-")
        if sketch and not os.fork():  # type: ignore[attr-defined, unused-ignore]
            try:
                ours.close()
                while theirs.recv(1) and not sketch():
                    theirs.send(b"-")
            finally:
                _hang_up(theirs)
                os._exit(0)


def _hang_up(line: socket.socket) -> None:
    """Other forks have copies of it, so closing would not be enough."""
    with suppress(OSError), line:
        line.shutdown(socket.SHUT_RDWR)
