"""Adds to a warning about a docstring the text of its line, since extensions move the lines about."""

from __future__ import annotations

import logging
import re
from typing import Any

from ..protocol import EXCERPT

_PLACE = re.compile(r"docstring of ([^:]+):(\d+)$")


def setup(app: Any) -> None:
    """Only docutils' own warnings get it. They come while the page is read, so the cache keeps them whole."""
    processed: dict[str, list[str]] = {}

    def remember(_app: Any, _kind: str, name: str, _value: Any, _options: Any, lines: list[str]) -> None:
        processed.setdefault(name, []).extend(lines + [""] * bool(lines and lines[-1]))

    def add_excerpt(record: logging.LogRecord) -> bool:
        place = _PLACE.search(str(getattr(record, "location", "")))
        lines = processed.get(place[1], [])[: int(place[2])] if place and not record.args else []
        text = next((line for line in reversed(lines) if line.strip()), "")
        record.msg = f"{record.msg}{EXCERPT}{text.strip()}{EXCERPT}" if text else record.msg
        return True

    if "sphinx.ext.autodoc" in app.extensions:
        # After every extension's own, whenever that was connected.
        app.connect("builder-inited", lambda _: app.connect("autodoc-process-docstring", remember))
        app.connect("source-read", lambda *_: processed.clear())
        logging.getLogger("sphinx.sphinx.util.docutils").addFilter(add_excerpt)
