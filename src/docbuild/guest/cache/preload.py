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
from ..tracking.owners import PYTHON, TRUSTED, scope_of
from .index import Index
from .store import Store, load_ahead

_MOST_PATTERNS = 3000  # Some come from pages, so there may be any number.


def remember(observer: Observer, index: Index) -> None:
    """Note what this build has loaded, since a preview may start from its pages without running Sphinx."""
    owners = observer.owners
    files = {name: scope_of(module).get("__file__") for name, module in list(sys.modules.items())}
    trusted = [name for name in files if owners.of_module(sys.modules[name]) in (PYTHON, TRUSTED)]
    index.modules = [name for name in trusted if files[name] and not owners.documents_a_tool]
    index.patterns = interpreter.compiled_patterns()[:_MOST_PATTERNS]


def wanted(store: Store, index: Index) -> Preload:
    return Preload(index.modules, [Pattern(*each) for each in index.patterns], store.folder, index.parts)


def load(request: Preload) -> None:
    """Each build is a fork of this process, so the library itself is imported afresh every time."""
    interpreter.keep_more_patterns()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in request.modules:
            with suppress(Exception):
                importlib.import_module(name)
        for pattern in request.patterns:
            with suppress(Exception):
                re.compile(pattern.text, pattern.flags)
        if "babel.dates" in sys.modules:
            with suppress(Exception):  # Babel loads its tables for the first date.
                sys.modules["babel.dates"].format_date(locale="en")
    load_ahead(request.folder, request.parts)
    gc.unfreeze()
    gc.collect()
    gc.freeze()
