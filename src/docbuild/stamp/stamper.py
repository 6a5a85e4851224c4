"""Turns a rendered folder into the files of a finished version."""

import json
import os
import zlib
from collections.abc import Iterator
from functools import cached_property

from docbuild.paths import is_page, walk
from docbuild.records import Label, Rendered
from docbuild.stamp.page import OWN_STYLESHEET, VALUES_FILE, is_shared, label_page
from docbuild.stamp.placeholders import Filler
from docbuild.templating import TEMPLATES


def stamped(rendered: Rendered, label: Label) -> Iterator[tuple[str, bytes]]:
    """Every file of the finished version, in the order of their paths."""
    stamper = Stamper(rendered, label)
    for path in sorted({*walk(rendered.folder), *stamper.added}):
        yield path, stamper.read(path)


class Stamper:
    """Stamps one build's files on demand."""

    def __init__(self, rendered: Rendered, label: Label) -> None:
        self._rendered = rendered
        self._label = label
        self._filler = Filler(rendered.placeholders, label)
        #: The files that stamping adds.
        self.added: dict[str, bytes] = {}
        if label.name is None:
            self.added[OWN_STYLESHEET] = (TEMPLATES / "stamp/stamp.css").read_bytes()
        elif is_shared(label):
            self.added[VALUES_FILE] = json.dumps(self._filler.exact, indent=1).encode() + b"\n"

    def file(self, path: str) -> bytes | None:
        """The finished file at `path`, or None if the version has none there."""
        parts = path.replace("\\", "/").split("/")
        if ".." in parts or "" in parts or os.path.splitdrive(path)[0]:
            return None
        if path in self.added or os.path.isfile(os.path.join(self._rendered.folder, path)):
            try:
                return self.read(path)
            except FileNotFoundError:  # A live rebuild has just removed it.
                return None
        return None

    def read(self, path: str) -> bytes:
        """The finished file at `path`, which must exist."""
        if path in self.added:
            return self.added[path]
        data = self._filler.fill(path, self._raw(path))
        if not is_page(path):
            return data
        for old, new in self._checksums:
            data = data.replace(old, new)
        return label_page(path, data, self._label, surely_a_page=path in self._rendered.sources)

    def _raw(self, path: str) -> bytes:
        with open(os.path.join(self._rendered.folder, path), "rb", buffering=0) as file:
            return file.read()

    @cached_property
    def _checksums(self) -> list[tuple[bytes, bytes]]:
        """How pages name each script or stylesheet that holds a placeholder, before and after."""
        changes = []
        for path in walk(self._rendered.folder, "_static/") if self._rendered.placeholders else ():
            if path.endswith((".js", ".css")):
                old = self._raw(path)
                if (new := self._filler.fill(path, old)) != old:
                    changes.append((_versioned(path, old), _versioned(path, new)))
        return changes


def _versioned(path: str, data: bytes) -> bytes:
    """An asset's address with the checksum that Sphinx gives it."""
    return b"%s?v=%08x" % (os.fsencode(path), zlib.crc32(data.replace(b"\r", b"")))
