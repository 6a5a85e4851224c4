"""Writes a sorted table as small files, of which a browser loads only those that hold the keys it wants.

`templates/search/lookup.js` reads them, and forms the same keys.
"""

import json
import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping
from itertools import accumulate

_LARGEST = 16_000
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
# These scripts put no space between words, so each pair of characters counts as one.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'replace')):08x}"


def words(text: str) -> list[str]:
    """Without case or accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        text = _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", text)
    return _WORD.findall(text.lower())


def _pairs(run: str) -> Iterator[str]:
    return (run[at : at + 2] for at in range(len(run)))


def name_keys(name: str) -> Iterator[str]:
    """The keys by whose start an object is found: `addedge`, `edge` and `graphaddedge` for Graph.add_edge."""
    *owners, last = re.split(r"\.|::", name)
    parts = _NAME_PART.findall(last)
    for text in (*("".join(parts[at:]) for at in range(len(parts))), "".join([*owners[-1:], last])):
        yield f"n{''.join(words(text))} {name}"


def files(table: Mapping[str, object]) -> dict[str, bytes]:
    """They are scripts, since a page that is opened from a disk may load nothing else."""
    keys = sorted(table)
    rows = [_encode([key, table[key]]) for key in keys]
    ends = [0, *accumulate(map(len, rows))]
    # Cutting at the lowest checksum keeps the cuts where they were, so an edit changes few files.
    sums = list(map(checksum, keys))
    found: dict[str, list[str]] = {}
    starts, ranges = [], [(0, len(keys))] * bool(keys)
    while ranges:
        start, end = ranges.pop()
        if end - start > 1 and ends[end] - ends[start] > _LARGEST:
            cut = sums.index(min(sums[start + 1 : end]), start + 1, end)
            ranges += (cut, end), (start, cut)
        else:
            starts.append(keys[start])
            found.setdefault(f"{sums[start]}.js", []).extend(rows[start:end])
    found["index.js"] = list(map(_encode, starts))
    return {
        name: b"document.currentScript.rows=[\n%s]\n" % ",\n".join(lines).encode()
        for name, lines in found.items()
    }
