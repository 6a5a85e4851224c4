"""Tells a finished, undamaged cache entry from one that must be made again."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from docbuild import cache

_SEAL = "sealed.json"
_Record = TypeVar("_Record")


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


def kept(kind: str, name: str, held: ExitStack) -> Path | None:
    """An entry that was made earlier, if it is still whole."""
    with cache.entry(kind, name) as entry:
        if not _is_intact(entry):
            return None
        held.enter_context(cache.lease(entry))
    return entry


def save(file: Path, record: Any) -> None:
    """Write a dataclass, with a checksum."""
    fields = asdict(record)
    file.write_text(json.dumps([cache.key(fields), fields]))


def load(file: Path, kind: Callable[..., _Record]) -> _Record | None:
    """What `save` wrote, unless the file is missing or fails its checksum."""
    try:
        check, fields = json.loads(file.read_bytes())
        return kind(**fields) if check == cache.key(fields) else None
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _seal(entry: Path) -> None:
    """Record each file's size, as the last step of making an entry."""
    sizes: dict[str, int] = {}
    listings = {}
    for parent, folders, names in os.walk(entry):
        place = os.path.relpath(parent, entry)
        # Programs keep caches of their own under `var`.
        folders[:] = [
            name for name in folders if name != "__pycache__" and (name, place.count(os.sep)) != ("var", 0)
        ]
        for name in names:
            with suppress(FileNotFoundError):  # Some conda packages have links that lead nowhere.
                sizes[os.path.join(place, name)] = os.stat(os.path.join(parent, name)).st_size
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
