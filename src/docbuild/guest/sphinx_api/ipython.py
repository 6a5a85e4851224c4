"""Newer versions of IPython's directive run nothing inside an `only` that does not apply."""

from __future__ import annotations

from typing import Any

from . import internals


def is_left_out(directive: Any) -> bool:
    return bool(internals.IPYTHON_LEFT_OUT.get(directive, bool)())


def leave_out(directive: Any, answer: bool) -> None:
    internals.IPYTHON_LEFT_OUT.set(lambda: answer, directive)
