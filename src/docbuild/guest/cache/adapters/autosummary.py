"""Lets a preview start from the last build's autosummary stubs, and make its own once the edit is shown."""

from __future__ import annotations

import os
from typing import Any, Callable

from ...sphinx_api import startup
from ...tracking.observer import Observer
from ..strategy import edit_needs_usual_order


class Stubs:
    def __init__(self, observer: Observer, borrowed: dict[str, bytes]) -> None:
        self.observer = observer
        self.job = observer.job
        self.files: dict[str, bytes] = {}  # by portable path; empty if a later build cannot borrow them
        self._borrowed = borrowed
        self._postponed: list[Callable[[], None]] = []

    def setup(self, app: Any) -> None:
        def wrap(generate: Callable[[Any], None]) -> Callable[[Any], None]:
            return lambda app: self._start(app, generate)

        startup.wrap_handlers(app, "builder-inited", "sphinx.ext.autosummary", wrap)

    def make_if_postponed(self) -> None:
        """Make the stubs now, if they were borrowed."""
        while self._postponed:
            self._postponed.pop()()

    def _start(self, app: Any, generate: Callable[[Any], None]) -> None:
        seen = self.observer.seen
        place, pages = len(seen.warnings), startup.page_names(app)

        def make() -> None:
            imported = set(self.observer.imported)
            with self.observer.scope() as made:
                generate(app)
            seen.warnings[place:place], made.warnings = made.warnings, []
            seen.add(made)
            new = all(
                self.job.relative(path).replace("/", os.sep) not in self.job.listing for path in made.written
            )
            if new and all(
                path.startswith(self.job.library) for path in self.observer.imported.keys() - imported
            ):
                self.files = {
                    self.job.portable(path): self.observer.read(path) or b"" for path in made.written
                }

        def make_and_compare() -> None:
            for path in paths:
                os.unlink(path)
            with startup.only_pages(app, pages):
                make()
            if self.files != self._borrowed:
                edit_needs_usual_order("autosummary's stubs changed")

        paths = {self.job.local(path): data for path, data in self._borrowed.items()}
        if not paths or any(map(os.path.exists, paths)):
            return make()
        with self.observer.paused():
            for folder in set(map(os.path.dirname, paths)):
                os.makedirs(folder, exist_ok=True)
            for path, data in paths.items():
                with open(path, "wb", buffering=0) as file:
                    file.write(data)
        seen.written.update(paths)
        return self._postponed.append(make_and_compare)
