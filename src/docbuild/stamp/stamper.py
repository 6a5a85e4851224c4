"""Turns a rendered folder into the files of a finished version."""

import json
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from docbuild import cache
from docbuild.paths import SEARCH_INDEX, address, is_asset, is_page, walk
from docbuild.records import Label, Rendered
from docbuild.stamp import addresses
from docbuild.stamp.page import OWN_STYLESHEET, SEARCH, VALUES_FILE, is_shared, label_page
from docbuild.stamp.placeholders import Filler
from docbuild.templating import TEMPLATES

_FORWARD = b"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Redirecting</title>
<script>location.replace("./%(page)s" + location.search + location.hash)</script>
<noscript><meta http-equiv="refresh" content="0; url=./%(page)s"></noscript></head>
<body><p><a href="./%(page)s">The documentation</a></p></body></html>
"""
_SEARCH_PARTS = ("checksum", "lookup", "prose", "dialog")
_INVENTORY_VERSION = re.compile(rb"# Sphinx inventory version \d\r?\n.*\n# Version: v?([^\r\n]+)")


def stamped(rendered: Rendered, label: Label) -> Iterator[tuple[str, bytes]]:
    """Every file of the finished version, in the order of their paths."""
    stamper = Stamper(rendered, label)
    for path in sorted({*walk(rendered.folder), *stamper.added}):
        yield path, stamper.read(path)


class Stamper:
    """Stamps one build's files on demand."""

    def __init__(self, rendered: Rendered, label: Label) -> None:
        self._rendered = rendered
        self.label = replace(label, search=rendered.search)
        self._with_markdown = replace(self.label, markdown=True)
        self._filler = Filler(rendered.placeholders, label)
        #: The files that stamping adds.
        self.added: dict[str, bytes] = {}
        if label.name is None:
            self.added[OWN_STYLESHEET] = (TEMPLATES / "stamp/stamp.css").read_bytes()
        elif is_shared(label):
            self.added[VALUES_FILE] = json.dumps(self._filler.exact, indent=1).encode() + b"\n"
        if rendered.search:
            parts = ((TEMPLATES / f"search/{name}.js").read_bytes() for name in _SEARCH_PARTS)
            self.added[f"{SEARCH}.js"] = b"(() => {\n%s})();\n" % b"\n".join(parts)
            self.added[f"{SEARCH}.css"] = (TEMPLATES / "search/search.css").read_bytes()
        # A host answers a folder's address with this file alone.
        if not (rendered.folder / "index.html").exists() and self._is_file(rendered.front):
            self.added["index.html"] = _FORWARD % {b"page": address(rendered.front).encode()}

    def file(self, path: str) -> bytes | None:
        """The finished file at `path`, or None if the version has none there."""
        if path in self.added or self._is_file(path):
            try:
                return self.read(path)
            except FileNotFoundError:  # A live rebuild has just removed it.
                return None
        return None

    def inputs(self, path: str, digest: str) -> str | None:
        """Stands for all that a file with this digest is stamped from. None if that includes other files."""
        if path in self.added or addresses.holds_addresses(path):
            return None
        return f"{self._common}{digest}{path in self._rendered.sources:d}{path in self.label.stable:d}"

    @cached_property
    def _common(self) -> str:
        label = {**vars(self.label), "stamp": "" if is_shared(self.label) else self.label.stamp, "stable": ()}
        files = [*Path(__file__).parent.glob("*.py"), *TEMPLATES.glob("stamp/*.js")]
        code = [path.read_text("utf-8") for path in sorted(files)]
        own = self._rendered.front, self._rendered.markdown
        return cache.key(label, self._filler.written, self._checksums, own, code)

    def _is_file(self, path: str) -> bool:
        parts = path.replace("\\", "/").split("/")
        if ".." in parts or "" in parts or os.path.splitdrive(path)[0]:
            return False
        return os.path.isfile(os.path.join(self._rendered.folder, path))

    def read(self, path: str) -> bytes:
        """The finished file at `path`, which must exist."""
        if path in self.added:
            return self.added[path]
        has_suffix = os.path.splitext(path)[1] == os.path.splitext(self._rendered.front)[1]
        may_be_page = is_page(path) or (has_suffix and not is_asset(path))
        data = self._filler.fill("page.html" if may_be_page else path, self._raw(path))
        if addresses.holds_addresses(path):
            data = addresses.relocate(path, data, list(walk(self._rendered.folder)), self.label)
        elif path == "objects.inv" and self.label.kind == "release":
            data = _with_version(data, self.label.stamp)
        if not may_be_page:
            return data
        for old, new in self._checksums:
            data = data.replace(old, new)
        is_written = path in self._rendered.sources
        has_markdown = self._rendered.markdown and is_written and path not in addresses.NOT_FOUND_PAGES
        return label_page(path, data, self._with_markdown if has_markdown else self.label, is_written)

    def _raw(self, path: str) -> bytes:
        with open(os.path.join(self._rendered.folder, path), "rb", buffering=0) as file:
            return file.read()

    @cached_property
    def _checksums(self) -> list[tuple[bytes, bytes]]:
        """How pages name each script or stylesheet that holds a placeholder, before and after."""
        changes = []
        for path in walk(self._rendered.folder, "_static/") if self._rendered.placeholders else ():
            if path.endswith((".js", ".css")) and not path.startswith(SEARCH_INDEX):
                old = self._raw(path)
                if (new := self._filler.fill(path, old)) != old:
                    changes.append((_versioned(path, old), _versioned(path, new)))
        return changes


def _with_version(inventory: bytes, release: str) -> bytes:
    """Other projects' links name the version in the header, which a conf.py may have failed to raise."""
    found = _INVENTORY_VERSION.match(inventory)
    if not found or re.match(re.escape(found[1]) + rb"(?!\d)", release.encode()):
        return inventory
    return inventory[: found.start(1)] + release.encode() + inventory[found.end(1) :]


def _versioned(path: str, data: bytes) -> bytes:
    """An asset's address with the checksum that Sphinx gives it."""
    return b"%s?v=%08x" % (os.fsencode(path), zlib.crc32(data.replace(b"\r", b"")))
