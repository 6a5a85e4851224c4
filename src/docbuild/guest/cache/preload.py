"""Has a guest that stays loaded do, while nobody waits, what each of its builds would do first."""

from __future__ import annotations

import gc
import importlib
import re
import sys
import warnings
from contextlib import suppress

from ..protocol import Pattern, Preload
from ..sphinx_api import interpreter
from ..tracking.observer import Observer
from .index import Index
from .store import Store, load_ahead
from .supported import documents_a_tool, is_supported

_MOST_PATTERNS = 3000  # Some come from pages, so there may be any number.


def collect(observer: Observer, store: Store, index: Index) -> Preload:
    """What this build has loaded that a later one may find in place."""
    job = observer.job
    standard = set(getattr(sys, "stdlib_module_names", ())) - set(job.modules)
    files = {
        name: vars(module).get("__file__")
        for name, module in list(sys.modules.items())
        if is_supported(name) or name.partition(".")[0] in standard
    }
    modules = [name for name, path in files.items() if path and not observer.tracks(path)]
    return Preload(
        modules=[] if documents_a_tool(job) else modules,
        patterns=[Pattern(*each) for each in interpreter.compiled_patterns()[:_MOST_PATTERNS]],
        folder=store.folder,
        objects=[reading.effects for reading in index.readings.values()],
    )


def load(wanted: Preload) -> None:
    """Each build is a fork of this process, so the library itself is imported afresh every time."""
    interpreter.keep_more_patterns()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in wanted.modules:
            with suppress(Exception):
                importlib.import_module(name)
        for pattern in wanted.patterns:
            with suppress(Exception):
                re.compile(pattern.text, pattern.flags)
        if "babel.dates" in sys.modules:
            with suppress(Exception):  # Babel loads its tables for the first date.
                sys.modules["babel.dates"].format_date(locale="en")
    load_ahead(wanted.folder, wanted.objects)
    gc.unfreeze()
    gc.collect()
    gc.freeze()
