"""Tells a page whose content changed from one that only got a new stamp."""

import re
from collections.abc import Iterable

from docbuild.records import Placeholder
from docbuild.stamp import marks
from docbuild.stamp.markup import escape

_STAMP = re.compile(rb'<meta name="docbuild:version" content="([^"]+)"/?>')
_HASH = re.compile(rb"\+.*?([0-9a-f]{7,40})")
_CHECKSUM = re.compile(rb"\?v=[0-9a-f]{8}\b")
_OPTIONS = re.compile(rb"(documentation_options\.js\?v=[0-9a-f]{8})")
_LAST_UPDATED = re.compile(rb"Last updated on [^<]{1,60}")
_LONGEST_VALUE = 64


def same_content(old: bytes, new: bytes, placeholders: Iterable[Placeholder] = ()) -> bool:
    """Whether two stamped pages differ in stamps alone.

    With the new build's `placeholders`, dates in any wording count as part of the stamp too.
    """
    if old == new or _with_stamp_of(new, old) == new:
        return True
    old, new = _bare(old), _bare(new)
    if old == new:
        return True
    values = {escape(item.value) for item in placeholders if item.value and item.kind != "stamp"}
    if not values:
        return False
    first, *pieces = re.split(b"|".join(map(re.escape, sorted(values, key=len, reverse=True))), new)
    # The old page's values are not known, so any short run of plain text may stand where a new one does.
    ends = {len(first)} if old.startswith(first) else set()
    for piece in pieces:
        ends = {
            start + len(piece) for end in ends for start in _gap(old, end) if old.startswith(piece, start)
        }
    return len(old) in ends


def _with_stamp_of(new: bytes, old: bytes) -> bytes:
    """The old page with the new stamp and checksum, which settles most pages in two passes."""
    for pattern, count in (_STAMP, -1), (_OPTIONS, 1):
        if (before := pattern.search(old)) and (after := pattern.search(new)):
            old = old.replace(before[1], after[1], count)
    return old


def _gap(page: bytes, start: int) -> range:
    run = re.split(rb'[<>"\n]', page[start : start + _LONGEST_VALUE], maxsplit=1)[0]
    return range(start + 1, start + len(run) + 1)


def _bare(page: bytes) -> bytes:
    found = _STAMP.search(page)
    page = b"".join(kept for kept, _ in marks.split(page))
    if found:
        page = page.replace(found[1], b"\0")
        if commit := _HASH.search(found[1]):
            first, *rest = page.split(commit[1][:7])
            page = b"\0".join([first, *(piece.lstrip(b"0123456789abcdef") for piece in rest)])
    return _LAST_UPDATED.sub(b"", _CHECKSUM.sub(b"", page))
