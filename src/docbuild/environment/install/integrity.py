"""Tells a finished, undamaged cache entry from one that must be made again."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from docbuild import cache

_SEAL = "sealed.json"


def intact_entry(kind: str, name: str, make: Callable[[Path, bool], None], held: ExitStack) -> Path:
    """A cache entry that `make` has filled, now or earlier. `held` keeps it from being removed.

    `make` gets the empty folder, and whether it replaces an entry that was damaged.
    """
    with cache.entry(kind, name) as entry:
        if not _is_intact(entry):
            damaged = (entry / _SEAL).exists()
            # The seal goes first, so that an interrupted run leaves an entry that is plainly unfinished.
            for path in (entry / _SEAL, *entry.iterdir()):
                cache.remove(path)
            make(entry, damaged)
            _seal(entry)
        held.enter_context(cache.lease(entry))
    return entry


def _seal(entry: Path) -> None:
    """Record each file's size, as the last step of making an entry."""
    sizes: dict[str, int] = {}
    listings = {}
    for parent, folders, names in os.walk(entry):
        place = os.path.relpath(parent, entry)
        folders[:] = [name for name in folders if name != "__pycache__"]
        sizes |= {os.path.join(place, name): os.stat(os.path.join(parent, name)).st_size for name in names}
        if place.endswith("site-packages"):
            listings[place] = _listing(parent)
    (entry / _SEAL).write_text(json.dumps([sizes, listings]))


def _listing(folder: str) -> list[str]:
    return sorted(set(os.listdir(folder)) - {"__pycache__"})


def _is_intact(entry: Path) -> bool:
    """Whether every file has its size, and no package was added. Comparing contents would take seconds."""
    try:
        sizes, listings = json.loads((entry / _SEAL).read_bytes())
        return all(os.stat(f"{entry}/{name}").st_size == size for name, size in sizes.items()) and all(
            _listing(f"{entry}/{place}") == names for place, names in listings.items()
        )
    except (OSError, ValueError, TypeError, AttributeError):
        return False
