"""Answers a few questions about HTML bytes, without the cost of parsing a whole page."""

import html
import re
from typing import Literal

# Comments and scripts may hold anything that looks like a tag, so each search steps over them.
_OPAQUE = rb"!--.*?(?:-->|\Z)|(script|style|title)\b[^<]*+(?:<(?!/\1)[^<]*+)*+"
_FLAGS = re.IGNORECASE | re.DOTALL
_HEAD_END = re.compile(rb"<(?:%s|(?P<end>/head\s*>|body[\s>]))" % _OPAQUE, _FLAGS)
_CANONICAL = re.compile(rb"<(?:%s|(?P<link>link\s[^<>]*?\brel=[\"']?canonical\b[^<>]*>))" % _OPAQUE, _FLAGS)
_REFRESH = re.compile(rb"<meta\s(?=[^<>]*http-equiv=[\"']?refresh)[^<>]*url=", _FLAGS)
# Some themes write their markup from a script's template string, where these three are not plain text.
_SCRIPT_SAFE = str.maketrans({"`": "&#96;", "$": "&#36;", "\\": "&#92;"})


def head_end(page: bytes) -> int | None:
    """Where the head of a whole document ends; None for a fragment."""
    return next((part.start() for part in _HEAD_END.finditer(page) if part.lastgroup == "end"), None)


def title_start(head: bytes) -> int:
    """Where the title starts, or else where the head ends."""
    titles = (part.start() for part in _HEAD_END.finditer(head) if (part[1] or b"").lower() == b"title")
    return next(titles, len(head))


def canonical_links(head: bytes) -> list[tuple[int, int]]:
    if (last := head.lower().rfind(b"canonical")) < 0:
        return []
    end = head.find(b">", last) + 1
    return [part.span() for part in _CANONICAL.finditer(head, 0, end) if part.lastgroup == "link"]


def is_redirect(head: bytes) -> bool:
    return bool(_REFRESH.search(head))


def escape(text: str) -> bytes:
    """Text that stays text in an element or an attribute, whatever the page's encoding."""
    return html.escape(text).translate(_SCRIPT_SAFE).encode("ascii", "xmlcharrefreplace")


def open_element(page: bytes, at: int, name: bytes) -> int:
    """Where the `name` element around `at` starts, or -1. For elements that do not nest."""
    start = page.rfind(b"<" + name, 0, at)
    return start if start >= 0 and page.find(b"</" + name, start, at) < 0 else -1


def context(page: bytes, at: int) -> Literal["script", "plain", "text"]:
    """What a position lies in: a script, a place that allows no elements, or ordinary text."""
    script = open_element(page, at, b"script")
    if script >= 0 and page.find(b">", script, at) >= 0:
        return "script"
    if page.rfind(b"<", 0, at) > page.rfind(b">", 0, at):
        return "plain"
    closed = (b"title", b"style", b"textarea", b"option", b"svg")
    return "plain" if any(open_element(page, at, name) >= 0 for name in closed) else "text"
