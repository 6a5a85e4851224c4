"""Reads the API objects that a Sphinx inventory lists."""

import re
import zlib
from typing import NamedTuple

from docbuild.paths import is_external

FILE = "objects.inv"
HEADER = re.compile(rb"# Sphinx inventory version 2\r?\n(?:.*\n){3}")
_MAX_BYTES = 1 << 27
_LINE = re.compile(r"^(.{1,500}?) (\w+):(\S+) (-?\d+) (\S*) ", re.MULTILINE)
_STANDARD = ("cmdoption", "envvar", "confval")
_NO_OBJECTS = ("functionParam", "templateParam", "macroParam", "equation", "numref")


class Listed(NamedTuple):
    kind: str
    address: str  #: From the version's folder, as in a link.


def objects(data: bytes | None) -> dict[str, Listed]:
    """Each object by its name, in any language. A missing or damaged file has none."""
    header = HEADER.match(data or b"")
    try:
        body = zlib.decompressobj().decompress(header.string[header.end() :], _MAX_BYTES) if header else b""
    except zlib.error:
        return {}
    found = {}
    lines = _LINE.findall(body.decode("utf-8", "replace"))
    # Python's come last, and so win a name that two languages have.
    for name, domain, kind, priority, address in sorted(lines, key=lambda line: line[1] == "py"):
        is_object = kind in _STANDARD if domain == "std" else kind not in _NO_OBJECTS
        # The priority -1 marks a second name for an object, such as that of its private module.
        if is_object and priority != "-1" and _stays_inside(address):
            found[name] = Listed(kind, address[:-1] + name if address.endswith("$") else address)
    return found


def _stays_inside(address: str) -> bool:
    return not is_external(address) and not re.search(r"^/|\\|(^|/)\.\.(/|#|$)", address)
