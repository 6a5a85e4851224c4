"""Fills in the placeholders that rendering left for what changes with each commit."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from docbuild.content import inventory
from docbuild.guest.protocol import TOKEN_MARK
from docbuild.paths import is_html, is_page
from docbuild.records import Label, Placeholder
from docbuild.stamp.markup import context, escape
from docbuild.stamp.page import is_shared

_MARK = TOKEN_MARK.encode()
_ORDINARY = re.compile(r"[^\x00-\x1f\"'<>&\\`$]*")
_CODE = re.compile(rb"<(?:pre>|code class=[^<>]*highlight)[^<]*+(?:<(?!/pre>|/code>)[^<]*+)*+")
_SPAN = re.compile(rb"</?span\b[^<>]*>")


class _Value(NamedTuple):
    token: bytes
    text: str
    ordinary: bool  #: Whether the text needs no escaping anywhere.
    key: str | None  #: Its name in the file of values, when `text` only stands in for it.


class Filler:
    """Replaces one build's placeholders."""

    def __init__(self, placeholders: Sequence[Placeholder], label: Label) -> None:
        #: What the script of a shared page fills in, by key.
        self.exact = {"stamp": label.stamp}
        self._values: list[_Value] = []
        capitals = []
        seen: Counter[str] = Counter()
        for placeholder in placeholders:
            text, key = placeholder.value, None
            if is_shared(label):
                seen[placeholder.kind] += 1
                key = f"{placeholder.kind}-{seen[placeholder.kind]}"
                self.exact[key] = text
                text = _stand_in(placeholder, label)
            value = _Value(placeholder.token.encode(), text, bool(_ORDINARY.fullmatch(text)), key)
            self._values.append(value)
            if placeholder.kind == "other" and value.token.upper() != value.token:  # As in `release.upper()`.
                capitals.append(value._replace(token=value.token.upper(), text=text.upper()))
        self._values += capitals
        # A bundle from an older docbuild has tokens without the mark.
        self._are_marked = all(_MARK in value.token for value in self._values)
        self._tails = tuple(value.token[value.token.find(_MARK) :] for value in self._values)

    @property
    def written(self) -> object:
        """All that goes into the files."""
        return self._values

    def fill(self, path: str, data: bytes) -> bytes:
        """A rendered file with its values."""
        if path.endswith(".inv") and (header := inventory.HEADER.match(data)):
            return self.fill("", header[0]) + self._fill_compressed(data[header.end() :])
        if b"\0" in data[:8000] and not is_page(path):
            return data
        values = self._values_in(data)
        if values is None and is_html(path) and b"highlight" in data:
            data = _CODE.sub(self._with_whole_tokens, data)
        for value in self._values if values is None else values:
            if is_html(path) and (value.key or not value.ordinary):
                data = _fill_html(data, value, elements=is_page(path))
            else:
                data = data.replace(value.token, _spell(path, value))
        return data

    def _values_in(self, data: bytes) -> list[_Value] | None:
        """Found in one search. None if that cannot tell, as when a token is in pieces."""
        if not self._are_marked:
            return None
        starts, at = [], -1
        while (at := data.find(_MARK, at + 1)) >= 0:
            if not data.startswith(self._tails, at):
                return None
            starts.append(data[at : at + 40])
        near = b" ".join(starts)
        return [value for value, tail in zip(self._values, self._tails, strict=True) if tail[:40] in near]

    def _with_whole_tokens(self, block: re.Match[bytes]) -> bytes:
        """Highlighting may cut a token in pieces. The tags between them move to its end."""
        code, text = block[0], _SPAN.sub(b"", block[0])
        for value in self._values:
            if value.token in text:
                pieces = rb"(?:%s)*" % _SPAN.pattern
                cut = re.compile(pieces.join(re.escape(bytes([byte])) for byte in value.token))
                code = cut.sub(
                    lambda found: _SPAN.sub(b"", found[0]) + b"".join(_SPAN.findall(found[0])), code
                )
        return code

    def _fill_compressed(self, data: bytes) -> bytes:
        try:
            body = zlib.decompress(data)
        except zlib.error:
            return data
        filled = self.fill("", body)
        return data if filled == body else zlib.compress(filled, 9)


def _stand_in(placeholder: Placeholder, label: Label) -> str:
    """What a shared page says in place of a value: nothing that changes with a merge."""
    # A commit is mostly part of a link to the sources, which also works with the branch's ref.
    return {"stamp": label.name, "commit": label.ref or label.name}.get(placeholder.kind) or ""


def _spell(path: str, value: _Value) -> bytes:
    if not value.ordinary:
        if path.endswith((".js", ".json")):
            return _in_script(value.text)
        if path.endswith((".xml", ".svg")):
            return escape(value.text)
    return value.text.encode()


def _in_script(text: str) -> bytes:
    """Text for the inside of any string in JavaScript or JSON."""
    return re.sub(r"['<>&`$]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text)[1:-1]).encode()


def _fill_html(page: bytes, value: _Value, elements: bool) -> bytes:
    parts: list[bytes] = []
    done = 0
    while (at := page.find(value.token, done)) >= 0:
        place = context(page, at)
        text = _in_script(value.text) if place == "script" else escape(value.text)
        if value.key and elements and place == "text":
            text = b'<span data-docbuild-value="%s">%s</span>' % (value.key.encode(), text)
        parts += page[done:at], text
        done = at + len(value.token)
    return b"".join([*parts, page[done:]])
