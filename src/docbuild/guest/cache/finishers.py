"""Guards the store from hooks that edit the finished site, whose files are links into it."""

from __future__ import annotations

import os
from typing import Any

from ..tracking.observer import Observer


def guard(app: Any, observer: Observer, at_once: bool) -> None:
    """Python's own writes are seen one by one. A program's are not, so before one starts, all is copied.

    Nor are those of compiled code. They show as damage, after which the copies are made `at_once`.
    """

    def copy_all() -> None:
        observer.on_program = lambda: None
        with observer.guarded():
            for folder, _, names in os.walk(observer.job.html):
                for name in names:
                    observer.protect(os.path.join(folder, name))

    def finishing(*_: Any) -> None:
        observer.on_program = copy_all
        if at_once:
            copy_all()

    app.connect("build-finished", finishing, priority=0)
