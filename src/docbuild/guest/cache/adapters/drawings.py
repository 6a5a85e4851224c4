"""Answers for the programs that Sphinx has draw graphs and formulas, whose files the observer cannot see."""

from __future__ import annotations

import os
import re
from typing import Any

from ...sphinx_api import write_phase
from ...tracking.answers import PROGRAM, TOOL
from ...tracking.observer import Observer, Seen

_NAMES_A_FILE = re.compile(
    r"(?i)image|shapefile|<img|fontpath|\\(input|include|openin|read)|usepackage.*\{[^}]*/"
)


def watch(observer: Observer, config: Any) -> None:
    def draw(extension: str, source: str, usual: Any) -> Any:
        outer, job = observer.seen, observer.job
        with observer.scope(Seen(warnings=outer.warnings, known_program=True)) as seen:
            result = usual()
        image = str(result[extension == "graphviz"] or "")
        outer.asked.update(
            {each: old for each, old in seen.asked.items() if not job.is_generated(job.local(each[1]))}
        )
        outer.written.update([image, image + ".map"] if image else [])
        if not image or _NAMES_A_FILE.search(source + getattr(config, f"{extension}_latex_preamble", "")):
            outer.asked[PROGRAM, extension] = ""
        for tool in ("dot", "latex", "dvipng", "dvisvgm"):
            if hasattr(config, f"{extension}_{tool}"):
                observer.ask(TOOL, os.fspath(getattr(config, f"{extension}_{tool}")))
        return result

    write_phase.around_drawings(draw)
