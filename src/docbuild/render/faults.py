"""Remembers that the page cache keeps failing on a project, so that its site is not built twice each time."""

import time
from contextlib import suppress
from pathlib import Path

from docbuild import cache
from docbuild.records import Checkout

_WEEK = 7 * 24 * 3600


class Faults:
    """One fault may be chance. Two in a row hold for a week, or until the packages or conf.py change."""

    def __init__(self, home: Path, tools: str, checkout: Checkout) -> None:
        self._file = home / "faults"
        conf = checkout.conf.read_bytes().hex() if checkout.conf else ""
        self._key = cache.key(tools, conf)

    def are_lasting(self) -> bool:
        with suppress(OSError, ValueError):
            entries = [line.split() for line in self._file.read_text("ascii").splitlines()]
            return sum(key == self._key and time.time() - float(when) < _WEEK for key, when in entries) > 1
        return False

    def add(self) -> None:
        with suppress(OSError), self._file.open("a", encoding="ascii") as file:
            file.write(f"{self._key} {time.time()}\n")

    def clear(self) -> None:
        cache.remove(self._file)
