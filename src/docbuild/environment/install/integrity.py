"""Tells a finished, undamaged cache entry from one that must be made again."""

import json
import os
from pathlib import Path

from docbuild import cache

_SEAL = "sealed.json"


def seal(entry: Path) -> None:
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


def was_sealed(entry: Path) -> bool:
    return (entry / _SEAL).exists()


def is_whole(entry: Path) -> bool:
    """Whether no file is gone or cut short, and no package was added. Reading them all would take seconds."""
    try:
        sizes, listings = json.loads((entry / _SEAL).read_bytes())
        return all(os.stat(f"{entry}/{name}").st_size == size for name, size in sizes.items()) and all(
            _listing(f"{entry}/{place}") == names for place, names in listings.items()
        )
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def empty(entry: Path) -> None:
    cache.remove(entry / _SEAL)
    for path in entry.iterdir():
        cache.remove(path)
