"""Lets a sketch start from the last build's autosummary stubs, which take long to make."""

from __future__ import annotations

import os
from typing import Any, Callable

from ...sphinx_api import startup, stubs
from ...tracking.observer import Observer


def keep_stubs(app: Any, observer: Observer, kept: dict[str, bytes], borrowed: dict[str, bytes]) -> None:
    """Put the stubs in `kept`, by their portable paths, or write those that are `borrowed` in their place."""
    job = observer.job

    def wrap(generate: Callable[[Any], None]) -> Callable[[Any], None]:
        def generating(app: Any) -> None:
            before, written = set(observer.seen.written), observer.seen.written

            def stub(path: str) -> bytes | None:
                if path not in written or path in before:
                    return None
                with observer.paused():
                    kept[job.portable(path)] = data = observer.answers.read(path) or b""
                return data

            if not borrowed:
                with stubs.written_quickly(app, stub):
                    generate(app)
            for path in written - before:
                if job.portable(path) not in kept:
                    stub(path)
            with observer.paused():
                for folder in set(map(os.path.dirname, borrowed)):
                    os.makedirs(job.local(folder), exist_ok=True)
                for path, data in borrowed.items():
                    with open(job.local(path), "wb", buffering=0) as file:
                        file.write(data)

        return generating

    startup.wrap_handlers(app, "builder-inited", "sphinx.ext.autosummary", wrap)
