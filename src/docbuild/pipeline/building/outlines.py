"""Reads from each page what docbuild derives its own files from, and remembers that for the next build."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborNode

from docbuild import cache, search
from docbuild.content import pages
from docbuild.history import api
from docbuild.records import Rendered

#: What one page says, by what it is for.
Outline = dict[str, Any]


def read(rendered: Rendered, paths: Iterable[str], memo: Path | None) -> dict[str, Outline]:
    """A page is parsed only if its bytes have changed, and read only if its main content has."""
    method = cache.key(rendered.search, _own_code())
    earlier, known = _load(memo, method)
    contents, outlines, found = {}, {}, {}
    tokens = re.compile("|".join(re.escape(each.token) for each in rendered.placeholders).encode())
    for path in paths:
        file = rendered.folder / path
        with suppress(OSError):  # The recipe's last jobs may have removed it.
            page = rendered.digests.get(path) or digest(file.read_bytes())
            if (content := earlier.get(page)) is None:
                main = pages.main_content(pages.parse(tokens.sub(b"", file.read_bytes())))
                if (content := digest((main.html or "").encode())) not in known:
                    known[content] = _outline(main, rendered)
            contents[page] = content
            found[path] = outlines[content] = known[content]
    if memo and contents != earlier:
        text = json.dumps([contents, outlines]).encode()
        memo.write_bytes(f"{digest(text)}{method} ".encode() + text)
    return found


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _load(memo: Path | None, method: str) -> tuple[dict[str, str], dict[str, Outline]]:
    """The digest of each page's content by that of the page, and the outline of each content."""
    with suppress(OSError, ValueError):
        check, _, text = (memo.read_bytes() if memo else b"").partition(b" ")
        if check.decode() == digest(text) + method:
            contents, outlines = json.loads(text)
            return contents, outlines
    return {}, {}


def _outline(main: LexborNode, rendered: Rendered) -> Outline:
    outline: Outline = {"api": api.details(main)}
    if rendered.search:
        outline["search"] = search.sections(main)
    return outline


def _own_code() -> list[str]:
    package = Path(__file__).parents[2]
    folders = (package / name for name in ("content", "history", "search"))
    files = [Path(__file__), *(file for folder in folders for file in sorted(folder.glob("*.py")))]
    return [digest(file.read_bytes()) for file in files]
