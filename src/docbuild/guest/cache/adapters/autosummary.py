"""Has autosummary write its stubs quickly, and keeps them for a sketch, which comes after they are gone."""

from __future__ import annotations

from typing import Any, Callable

from ...sphinx_api import startup, stubs
from ...tracking.observer import Observer


def keep_stubs(app: Any, observer: Observer, kept: dict[str, bytes]) -> None:
    """Put the stubs in `kept`, by their portable paths."""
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

            with stubs.written_quickly(app, stub):
                generate(app)
            for path in written - before:
                if job.portable(path) not in kept:
                    stub(path)

        return generating

    startup.wrap_handlers(app, "builder-inited", "sphinx.ext.autosummary", wrap)
