"""The page cache on disk: files named by their content, and one index that is written last."""

from __future__ import annotations

import copyreg
import functools
import io
import os
import pathlib
import pickle
import shutil
import sys
import zlib
from contextlib import suppress
from dataclasses import replace
from typing import Any, Iterable

from ..digests import digest
from ..job import Job, read_file, write_file
from ..sphinx_api.speedups import pickled
from .index import Index, Packed
from .strategy import DAMAGED, StartOver, start_clean

_ready: dict[str | Packed, Any] = {}  # what `load_ahead` unpickled before this process forked


class Store:
    def __init__(self, job: Job, folder: str, tools: str) -> None:
        """`tools` stands for the packages and docbuild itself; an index that others wrote is not read."""
        self.job = job
        self._tools = tools
        self.folder = os.path.join(folder, "objects")
        self._index = os.path.join(folder, "index")
        self._roots = pickle.dumps(job.roots)
        self.why_none = "nothing is cached"
        self.intact: set[str] = set()  # the objects that have been checked
        os.makedirs(self.folder, exist_ok=True)
        for kind in (pathlib.PosixPath, pathlib.WindowsPath):
            pickle_as_text(kind)

    def load_index(self) -> Index | None:
        """The last build's record, but for `Index.PARTS`. If there is none to use, `why_none` says why."""
        with suppress(OSError), open(self._index, "rb") as file:
            header, data = file.readline(), file.read()
            if header == f"{self._tools} {_checksum(data)}\n".encode():
                index: Index = pickle.loads(data)
                return index
            same_tools = header.startswith(self._tools.encode())
            self.why_none = DAMAGED if same_tools else "the packages, `env`, `prepare` or docbuild changed"
        return None

    def complete(self, index: Index) -> None:
        """Load the large parts, which a build that reuses the whole site does without."""
        vars(index).update(_ready.pop(index.parts, None) or pickle.loads(self.get(index.parts)))

    def put_parts(self, index: Index) -> str:
        parts = {name: getattr(index, name) for name in Index.PARTS}
        return self.put(pickle.dumps(parts, pickle.HIGHEST_PROTOCOL))

    def save_index(self, index: Index) -> None:
        """Its parts must have been put."""
        head = replace(index, **dict.fromkeys(Index.PARTS, None))  # type: ignore[arg-type]
        data = pickle.dumps(head, pickle.HIGHEST_PROTOCOL)
        write_file(self._index, f"{self._tools} {_checksum(data)}\n".encode() + data)
        self.keep_only(index.objects())

    def keep_only(self, names: Iterable[str]) -> None:
        for name in set(os.listdir(self.folder)).difference(names):
            os.unlink(os.path.join(self.folder, name))

    def put(self, data: bytes) -> str:
        name = _name(data)
        if not self.has(name):
            write_file(os.path.join(self.folder, name), data)
        return name

    def holds(self, name: str, data: bytes) -> bool:
        return name == _name(data)

    def get(self, name: str) -> bytes:
        data = read_file(f"{self.folder}/{name}")
        if data is None or not name.endswith(_checksum(data)):
            start_clean(DAMAGED)
        self.intact.add(name)
        return data

    def take(self, path: str, data: bytes) -> str:
        """Keep the file at `path`, which holds `data`, by linking to it."""
        name = _name(data)
        if not self.has(name):
            _link(path, os.path.join(self.folder, name))
            self.intact.add(name)
        return name

    def restore(self, name: str, path: str) -> None:
        if not self.has(name):
            start_clean(DAMAGED)
        _link(os.path.join(self.folder, name), path)

    def has(self, name: str) -> bool:
        if name not in self.intact:
            with suppress(StartOver):
                self.get(name)
        return name in self.intact

    def put_object(self, value: object) -> str:
        return self.put_pickle(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def get_object(self, name: str) -> Any:
        return pickle.loads(self.get_pickle(name))

    def put_pickle(self, data: bytes) -> str:
        """Pickles hold absolute paths, so each is kept with the folders that it was made in."""
        return self.put(len(self._roots).to_bytes(4, "big") + self._roots + data)

    def get_pickle(self, name: str) -> bytes:
        stored = self.get(name)
        start = 4 + int.from_bytes(stored[:4], "big")
        return self._moved(stored[4:start], stored[start:])

    def pack(self, value: object) -> Packed:
        """For the index to hold: each build needs the value, and opening a file would be the main cost."""
        return self._roots, pickled(value)

    def unpack(self, packed: Packed) -> Any:
        return pickle.loads(self._moved(*packed))

    def move_here(self, packed: Packed) -> tuple[Packed, Any]:
        """Unpack a value, and pack it anew if it names other folders than today's."""
        if _ready and packed[0] == self._roots and packed in _ready:
            return packed, _ready.pop(packed)
        data = self._moved(*packed)
        return (self._roots, data), pickle.loads(data)

    def _moved(self, roots: bytes, data: bytes) -> bytes:
        if roots == self._roots:
            return data
        moves = [(old, self.job.roots.get(label, old)) for label, old in pickle.loads(roots).items()]
        if any(old != new and old.encode("utf-8", "surrogatepass") in data for old, new in moves):
            return _relocate(data, moves)
        return data


def load_ahead(folder: str, name: str) -> None:
    """Unpickle an index's parts and its pages' effects while nobody waits, but import no module for that."""

    class Loader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return getattr(sys.modules[module], name)

    last, data = _ready.copy(), read_file(os.path.join(folder, name)) or b""
    _ready.clear()
    if name.endswith(_checksum(data)):
        _ready[name] = parts = pickle.loads(data)
        for packed in (reading.effects for reading in parts["readings"].values()):
            with suppress(Exception):
                _ready[packed] = last.get(packed) or Loader(io.BytesIO(packed[1])).load()


def _name(data: bytes) -> str:
    return digest(data) + _checksum(data)


def _checksum(data: bytes) -> str:
    """Tells damage, in an eighth of the time that a digest takes."""
    return f"{zlib.crc32(data):08x}{len(data):x}"


def pickle_as_text(kind: type) -> None:
    """A path pickles as its parts, in which a moved folder could not be found."""
    copyreg.pickle(kind, lambda path: (_path, (kind, str(path))))


@functools.lru_cache(None)
def _path(kind: type, text: str) -> object:
    """Many pages name the same files, and a new path is slow to hash."""
    return kind(text)


def _relocate(data: bytes, moves: list[tuple[str, str]]) -> bytes:
    class Marker(pickle.Pickler):
        def persistent_id(self, value: Any) -> bytes | None:
            if type(value) is str:
                for old, new in moves:
                    if old in value:
                        return value.replace(old, new).encode("utf-8", "surrogatepass")
            return None

    class Mover(pickle.Unpickler):
        def persistent_load(self, moved: Any) -> Any:
            return moved.decode("utf-8", "surrogatepass")

    return pickled(Mover(io.BytesIO(pickled(pickle.loads(data), Marker))).load())


def _link(source: str, target: str) -> None:
    with suppress(OSError):
        return os.link(source, target)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    partial = f"{target}.{os.getpid()}"
    try:
        os.link(source, partial)
    except OSError:  # a file system without hard links
        shutil.copyfile(source, partial)
    os.replace(partial, target)
    with suppress(FileNotFoundError):  # renaming one link onto another of the same file leaves both
        os.unlink(partial)
    return None
