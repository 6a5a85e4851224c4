"""The cache folder: where it is, how processes share its entries, and how large it grows."""

import hashlib
import itertools
import json
import os
import re
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from docbuild.errors import UsageError
from docbuild.progress import log

# Raising this sets aside everything that an older docbuild cached.
FORMAT = "v1"
DEFAULT_LIMIT = "10GB"
# A finished build is read with no lock, so trimming spares what was used this recently.
_RECENT_SECONDS = 3600
_UNITS = {"K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}


@dataclass(frozen=True)
class Entry:
    folder: Path
    size: int
    used: float

    @property
    def kind(self) -> str:
        return self.folder.parent.name


def root() -> Path:
    chosen = os.environ.get("DOCBUILD_CACHE_DIR")
    usual = platformdirs.user_cache_path("docbuild", appauthor=False)  # Windows limits a path's length.
    return (Path(chosen).expanduser() if chosen else usual).resolve()


def key(*parts: object) -> str:
    """A short name for JSON-like `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


@contextmanager
def _locked(folder: Path, wait: bool) -> Iterator[None]:
    path = Path(f"{folder}.lock")
    try:
        with filelock.FileLock(path).acquire(blocking=wait):
            yield
    finally:
        # An entry is known by this file, which filelock removes on Windows.
        with suppress(OSError):
            path.touch(exist_ok=False)


@contextmanager
def entry(kind: str, name: str, *, wait: bool = True) -> Iterator[Path]:
    """A folder that is this thread's alone while inside. It may be empty, or left half made."""
    folder = root() / FORMAT / kind / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder, wait):
        folder.mkdir(exist_ok=True)
        os.utime(folder)
        yield folder


@contextmanager
def free_entry(kind: str, name: str) -> Iterator[Path]:
    """Like `entry`, but takes a second folder rather than wait: a live preview holds its own for hours."""
    with ExitStack() as stack:
        for number in itertools.count():
            with suppress(filelock.Timeout):
                folder = stack.enter_context(entry(kind, f"{name}-{number}" if number else name, wait=False))
                break
        yield folder


@contextmanager
def lease(folder: Path) -> Iterator[None]:
    """Keep an entry from being removed, while others use it too. Take it inside `entry`."""
    path = Path(f"{folder}.{uuid.uuid4().hex}.lease")
    try:
        with filelock.FileLock(path, thread_local=False):
            yield
    finally:
        with suppress(OSError):
            path.unlink()


@contextmanager
def output_folder() -> Iterator[Path]:
    """A temporary folder in the cache, where files can be linked rather than copied."""
    with entry("rendered", uuid.uuid4().hex) as folder:
        try:
            yield folder
        finally:
            remove(folder)
    Path(f"{folder}.lock").unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Remove a file, a link or a folder, if it is there, even one that a build made read-only."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            try:
                path.unlink()
            except PermissionError:  # Windows removes no read-only file.
                path.chmod(stat.S_IRWXU)
                path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(stat.S_IRWXU)
        for folder, folders, files in os.walk(path):
            for name in folders + (files if os.name == "nt" else []):
                if not Path(folder, name).is_symlink():
                    Path(folder, name).chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def limit() -> int:
    """The size in bytes that the cache keeps under."""
    text = os.environ.get("DOCBUILD_CACHE_SIZE") or DEFAULT_LIMIT
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([KMGT])I?B?", text.strip().upper())
    if not found:
        raise UsageError(
            "bad-cache-size", f"DOCBUILD_CACHE_SIZE cannot be {text!r}.", "Give a size such as 5GB."
        )
    return int(float(found[1]) * _UNITS[found[2]])


def entries() -> list[Entry]:
    """What the cache holds, of any format, least recently used first."""
    found = []
    # DOCBUILD_CACHE_DIR may name a folder that holds other things; an entry is known by its lock.
    for folder in root().glob("v[0-9]*/*/*"):
        with suppress(FileNotFoundError):
            if folder.is_dir() and not folder.is_symlink() and Path(f"{folder}.lock").exists():
                found.append((folder.stat().st_mtime, folder))
    # Environments share files through hard links. Each counts for the entry that would be the last to go.
    counted: set[tuple[int, int]] = set()
    return [Entry(folder, _size(folder, counted), used) for used, folder in sorted(found, reverse=True)][::-1]


def _size(folder: Path, counted: set[tuple[int, int]]) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                facts = os.lstat(os.path.join(parent, name))
                if (facts.st_dev, facts.st_ino) not in counted:
                    total += facts.st_size
                if facts.st_nlink > 1:
                    counted.add((facts.st_dev, facts.st_ino))
    return total


def discard(item: Entry) -> bool:
    """Remove an entry, unless it is in use."""
    folder = item.folder
    try:
        with _locked(folder, wait=False):
            for path in folder.parent.glob(f"{folder.name}.*.lease"):
                filelock.FileLock(path).acquire(blocking=False).lock.release()
                path.unlink(missing_ok=True)
            # The records go first, so that what an interruption leaves is not taken for whole.
            for path in sorted(folder.glob("*"), key=Path.is_dir):
                remove(path)
            remove(folder)
    except filelock.Timeout:
        return False
    return True


def trim() -> None:
    """Remove the least recently used entries until the cache is under its limit."""
    held = entries()
    excess = sum(item.size for item in held) - limit()
    for item in held:
        if excess > 0 and time.time() - item.used > _RECENT_SECONDS and discard(item):
            log.debug("Removed %s from the cache.", item.folder)
            excess -= item.size
    for lock in (root() / FORMAT).glob("*/*.lock"):
        with suppress(OSError):
            if not lock.with_suffix("").exists() and time.time() - lock.stat().st_mtime > _RECENT_SECONDS:
                lock.unlink()


def trim_when_due() -> None:
    """Trim at most once an hour, since measuring a large cache takes seconds."""
    mark = root() / FORMAT / "trimmed"
    due = mark.exists() and time.time() - mark.stat().st_mtime > _RECENT_SECONDS
    if due or not mark.exists():
        mark.touch()
    if due:
        trim()
