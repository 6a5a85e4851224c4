"""Writes one git pack with its index, so that git need not inflate and hash the objects again.

Objects are stored whole. Git keeps the deltas that it is given, and only a delta against a page's
previous publication is small; left alone, it finds exactly those when it repacks.
`bench/pack.py` compares this with `git fast-import`, and docs/performance.md has the result.
"""

import hashlib
import itertools
import os
import struct
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from isal import isal_zlib

_TYPES = {"tree": 2, "blob": 3}
_LARGE = 1 << 31


def encode(kind: str, data: bytes) -> bytes:
    """An object as a pack stores it."""
    header = bytearray([_TYPES[kind] << 4 | len(data) & 15])
    size = len(data) >> 4
    while size:
        header[-1] |= 128
        header.append(size & 127)
        size >>= 7
    return bytes(header) + isal_zlib.compress(data, 1)  # in a fifth of the time of zlib's fastest level


class Pack:
    """A pack under way. Git sees nothing of it before `save`."""

    def __init__(self, folder: Path, algorithm: str) -> None:
        folder.mkdir(exist_ok=True)
        # `git gc` clears away files with this prefix that a killed process leaves.
        handle, name = tempfile.mkstemp(prefix="tmp_pack_", dir=folder)
        self._path, self._file = Path(name), os.fdopen(handle, "w+b")
        self._algorithm = algorithm
        self._entries: dict[str, tuple[int, int, int]] = {}
        self._end = self._file.write(bytes(12))

    def __contains__(self, oid: str) -> bool:
        return oid in self._entries

    def add(self, oid: str, encoded: bytes) -> None:
        if oid not in self._entries:
            self._entries[oid] = self._end, len(encoded), zlib.crc32(encoded)
            self._end += self._file.write(encoded)

    def read(self, oid: str) -> bytes:
        offset, length, _ = self._entries[oid]
        self._file.seek(offset)
        encoded = self._file.read(length)
        self._file.seek(self._end)
        start = next(index for index, byte in enumerate(encoded, 1) if byte < 128)
        return zlib.decompress(encoded[start:])

    def save(self) -> None:
        """Move the pack into place, the index last: git finds packs by their index."""
        self._file.seek(0)
        self._file.write(struct.pack(">4sII", b"PACK", 2, len(self._entries)))
        self._file.seek(0)
        checksum = hashlib.file_digest(self._file, self._algorithm).digest()
        self._file.write(checksum)
        self._file.close()
        index = self._path.with_name(f"{self._path.name}_idx")
        index.write_bytes(self._index(checksum))
        for path, suffix in ((self._path, "pack"), (index, "idx")):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            path.chmod(0o444)
            target = path.with_name(f"pack-{checksum.hex()}.{suffix}")
            if target.exists():
                path.chmod(0o600)
                path.unlink()
            else:
                path.replace(target)

    def discard(self) -> None:
        for path in (self._path, self._path.with_name(f"{self._path.name}_idx")):
            try:
                self._file.close()
            finally:  # Closing fails too on a full disk, where freeing the space matters most.
                path.unlink(missing_ok=True)

    def _index(self, checksum: bytes) -> bytes:
        oids = sorted(self._entries)
        by_first_byte = Counter(int(oid[:2], 16) for oid in oids)
        offsets, large = [], list[int]()
        for offset in (self._entries[oid][0] for oid in oids):
            offsets.append(offset if offset < _LARGE else _LARGE | len(large))
            if offset >= _LARGE:
                large.append(offset)
        index = b"".join(
            [
                b"\xfftOc\0\0\0\2",
                struct.pack(">256I", *itertools.accumulate(by_first_byte[byte] for byte in range(256))),
                bytes.fromhex("".join(oids)),
                struct.pack(f">{len(oids)}I", *(self._entries[oid][2] for oid in oids)),
                struct.pack(f">{len(oids)}I{len(large)}Q", *offsets, *large),
                checksum,
            ]
        )
        return index + hashlib.new(self._algorithm, index).digest()
