"""Has autosummary write its stubs quickly."""

from __future__ import annotations

from typing import Any, Callable

from ...sphinx_api import startup, stubs
from ...tracking.observer import Observer


def write_quickly(app: Any, observer: Observer) -> None:
    def wrap(generate: Callable[[Any], None]) -> Callable[[Any], None]:
        def generating(app: Any) -> None:
            before, written = set(observer.seen.written), observer.seen.written

            def stub(path: str) -> bytes | None:
                if path not in written or path in before:
                    return None
                with observer.paused():
                    return observer.answers.read(path) or b""

            with stubs.written_quickly(app, stub):
                generate(app)

        return generating

    startup.wrap_handlers(app, "builder-inited", "sphinx.ext.autosummary", wrap)
