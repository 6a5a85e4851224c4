"""Reads from each page what docbuild derives its own files from, and remembers that for the next build."""

import hashlib
import importlib.metadata
import json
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
    method = cache.key(rendered.search, rendered.markdown, _own_code(rendered))
    earlier, known = _load(memo, method)
    seen, outlines, found = {}, {}, {}
    for path in paths:
        file = rendered.folder / path
        with suppress(OSError):  # The recipe's last jobs may have removed it.
            page = f"{rendered.digests.get(path) or digest(file.read_bytes())} {path}"
            if page in earlier:
                content, following = earlier[page]
            else:
                tree = pages.parse(file.read_bytes())
                link = tree.css_first("link[rel=next]")
                following, main = pages.attribute(link, "href") if link else "", pages.main_content(tree)
                if (content := digest(f"{path} {main.html}".encode())) not in known:
                    known[content] = _outline(main, path, rendered)
            seen[page], outlines[content] = [content, following], known[content]
            found[path] = {**known[content], "next": following}
    if memo and seen != earlier:
        text = json.dumps([seen, outlines]).encode()
        memo.write_bytes(f"{digest(text)}{method} ".encode() + text)
    return found


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _load(memo: Path | None, method: str) -> tuple[dict[str, list[str]], dict[str, Outline]]:
    """Each page's content, as a digest, and its link to the next page; and the outline of each content."""
    with suppress(OSError, ValueError):
        check, _, text = (memo.read_bytes() if memo else b"").partition(b" ")
        if check.decode() == digest(text) + method:
            seen, outlines = json.loads(text)
            return seen, outlines
    return {}, {}


def _outline(main: LexborNode, path: str, rendered: Rendered) -> Outline:
    html = bare = main.html or ""
    # A search index that held the stamp would change with each merge.
    for each in rendered.placeholders:
        bare = bare.replace(each.token, "")
    main = main if bare == html else pages.main_content(pages.parse(bare.encode()))
    outline: Outline = {"api": api.details(main)}
    if rendered.search:
        outline["search"] = search.sections(main)
    if rendered.markdown:
        from docbuild import markdown

        outline["markdown"] = markdown.convert(html, path)
    return outline


def _own_code(rendered: Rendered) -> list[str]:
    package = Path(__file__).parents[2]
    folders = (package / name for name in ("content", "history", "markdown", "search"))
    files = [Path(__file__), *(file for folder in folders for file in sorted(folder.glob("*.py")))]
    converter = importlib.metadata.version("html-to-markdown") if rendered.markdown else ""
    return [converter, *(digest(file.read_bytes()) for file in files)]
