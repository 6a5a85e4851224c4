"""Splits a page's content into blocks of words, and finds the words that changed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbuild.content import pages
from docbuild.content.signatures import canonical

Change = Literal["same", "added", "removed"]
Swaps = Sequence[tuple[str, str]]

_BLOCKS = {
    *("p", "div", "section", "article", "aside", "nav", "ul", "ol", "li", "dl", "dt", "dd", "pre"),
    *("blockquote", "table", "tr", "figure", "figcaption", "caption", "details", "summary"),
    *(f"h{level}" for level in range(1, 7)),
}
_STYLES = {
    "code": "code",
    "tt": "code",
    "kbd": "code",
    "strong": "strong",
    "b": "strong",
    "em": "em",
    "a": "link",
}
_TOKEN = re.compile(r"\s+|\w+(?:[.+'\u2019-]\w+)*|.")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Word(NamedTuple):
    """A word, a mark or a space. `target` is a link's address (on its first word) or a picture's digest."""

    text: str
    style: str = ""
    target: str = ""
    label: str = ""  #: All the link's words.
    meant: str = ""  #: The target as it is compared, which is the same wherever that has moved.


@dataclass
class Block:
    """A heading, paragraph, signature, list item, table row or piece of code."""

    kind: str
    depth: int
    words: list[Word] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words)

    @property
    def key(self) -> str:
        """What counts in a comparison."""
        if self.kind == "pre":
            return self.text
        if self.kind == "signature" and (parts := re.match(r"([\w. ]*)(.*)", self.text)):
            return "".join(parts[1].split()) + canonical(parts[2])
        text = self.text.translate(_TYPOGRAPHY) + "".join(word.meant for word in self.words)
        text += "".join(word.text for word in self.words if word.style == "code")
        # Sphinx has changed its own words over the years.
        return re.sub(r"^New in version", "Added in version", text).removesuffix(
            ":" if self.kind == "dt" else ""
        )


@dataclass(frozen=True)
class Passage:
    """A block of the new page, or one that left it, with each word marked."""

    kind: str
    depth: int
    words: tuple[tuple[Change, Word], ...]

    @property
    def changed(self) -> bool:
        return any(change != "same" for change, _ in self.words)

    @property
    def relinked(self) -> Iterator[tuple[str, str, str]]:
        """Each link whose words stay, with its old and its new target. One of them may be empty."""
        gone = [word for change, word in self.words if change == "removed"]
        for word in (word for change, word in self.words if change == "added"):
            twins = (old for old in gone if old.text == word.text and (old.label or word.label))
            if old := next((old for old in twins if old.label in ("", word.label) or not word.label), None):
                gone.remove(old)
                if old.meant != word.meant and old.target != word.target:
                    yield word.label or old.label, old.target, word.target


def split(text: str, style: str = "") -> list[Word]:
    return [Word(token, style) for token in _TOKEN.findall(text)]


def blocks(content: str, meant: Callable[[str], str] = str) -> list[Block]:
    found = [Block("p", 0)]

    def visit(parent: LexborNode, kind: str, depth: int, style: str) -> None:
        for node in parent.iter(include_text=True):
            tag, own = node.tag or "", found[-1].words
            if node.is_text_node:
                text = node.text_content or ""
                text = text if kind == "pre" else re.sub(r"\s+", " ", text)
                own += split(text, style)
            elif tag == "img":
                name = pages.attribute(node, "src").rpartition("/")[2][:80]
                digest = pages.attribute(node, "data-digest")
                own.append(Word(f"[picture: {name}]", "em", digest, meant=digest))
            elif tag in _BLOCKS and kind != "tr":
                inner = "signature" if pages.is_signature(node) else tag
                inner = "dt" if "admonition-title" in pages.classes(node) else inner
                first_in_item = (
                    kind == "li" and tag == "p" and not found[-1].text.strip() and found[-1].kind == "li"
                )
                deeper = depth + (tag in ("dd", "li", "blockquote"))
                found.append(Block("li" if first_in_item else inner, deeper))
                visit(node, found[-1].kind, deeper, "")
                found.append(Block("p", depth))
            elif node.is_element_node:
                start = len(own)
                visit(node, kind, depth, style if style == "code" else _STYLES.get(tag, style))
                if tag in ("td", "th", "br", "p"):
                    own.append(Word("\t" if tag[0] == "t" else " "))
                elif (target := pages.attribute(node, "data-target")) and kind != "signature" and own[start:]:
                    at = next((at for at in range(start, len(own)) if not own[at].text.isspace()), start)
                    own[at] = own[at]._replace(
                        target=target,
                        label=pages.words(node) or own[at].text,
                        meant=own[at].meant + meant(target),
                    )

    if body := LexborHTMLParser(content).body:
        visit(body, "p", 0, "")
    for block in found:
        block.words = _trimmed(block.words, block.kind == "pre")
    return [block for block in found if block.words]


def _trimmed(words: list[Word], is_code: bool) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        if not is_code and word.text.isspace() and (not kept or kept[-1].text.isspace()):
            kept[-1:] = [word] if kept and word.text == "\t" else kept[-1:]
        else:
            kept.append(word)
    while kept and kept[-1].text.isspace():
        kept.pop()
    return kept


def compare(old: list[Block], new: list[Block], swaps: Swaps = ()) -> list[Passage]:
    """The new page with its changes marked. `swaps` pairs each old stamp or date with the new one."""
    old_keys, new_keys = [block.key for block in old], [block.key for block in new]
    # Only where the result is on the new page: "Added in 1.0" is not about the stamp of release 1.0.
    present = set(new_keys)
    old_keys = [key if key in present else swapped(key, swaps) for key in old_keys]
    # "Parameters" and its like must not match the same line of another object.
    first, second = (
        list(zip(_owners(side), keys, strict=True)) for side, keys in ((old, old_keys), (new, new_keys))
    )
    passages: list[Passage] = []
    for tag, a, b, c, d in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        if tag == "equal":
            passages += [_whole(block, "same") for block in new[c:d]]
        else:
            passages += _paired(old[a:b], new[c:d])
    return passages


def _owners(blocks: list[Block]) -> Iterator[str]:
    """For each block, the name of the object that it describes."""
    name = ""
    for block in blocks:
        if block.kind == "signature" or not block.depth:
            name = _name(block)
        yield name


def _name(block: Block) -> str:
    return re.split(r"[(:=]", block.text)[0].strip() if block.kind == "signature" else ""


def swapped(text: str, swaps: Swaps) -> str:
    table = {old: new for old, new in swaps if old}
    pattern = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    return (
        re.sub(rf"(?<![\d.])(?:{pattern})(?!\.?\d)", lambda match: table[match[0]], text) if table else text
    )


def _paired(old: list[Block], new: list[Block]) -> Iterator[Passage]:
    """Match each new block with the next old one that resembles it."""
    start = 0
    waiting: list[Passage] = []
    for block in new:
        ahead = range(start, min(len(old), start + 12))
        best = max(ahead, key=lambda index: _likeness(old[index], block), default=None)
        if best is None or (_likeness(old[best], block) < 0.45 and not len(old) == len(new) == 1):
            waiting.append(_whole(block, "added"))
            continue
        yield from (_whole(gone, "removed") for gone in old[start:best])
        yield from waiting
        yield edited(old[best], block)
        start, waiting = best + 1, []
    yield from (_whole(gone, "removed") for gone in old[start:])
    yield from waiting


def _likeness(old: Block, new: Block) -> float:
    first, second = (set(re.findall(r"\w+", block.text)) for block in (old, new))
    if (old.kind == "signature") != (new.kind == "signature"):
        return 0
    same_name = bool(_name(old)) and _name(old) == _name(new)
    return 2 * len(first & second) / (len(first) + len(second) or 1) + same_name


def _whole(block: Block, change: Change) -> Passage:
    return Passage(block.kind, block.depth, tuple((change, word) for word in block.words))


def edited(old: Block, new: Block) -> Passage:
    first, second = (
        [(word.text, word.meant, word.style == "code") for word in block.words] for block in (old, new)
    )
    steps = SequenceMatcher(None, first, second, autojunk=len(second) > 2000).get_opcodes()
    words: list[tuple[Change, Word]] = []
    removed: list[Word] = []
    added: list[Word] = []
    for number, (tag, a, b, c, d) in enumerate([*steps, ("equal", 0, 0, 0, 0)]):
        # A lone space between two changes belongs to them: phrases read better than single words.
        if tag != "equal" or (0 < number < len(steps) - 1 and b - a == 1 and old.words[a].text == " "):
            removed += old.words[a:b]
            added += new.words[c:d]
            continue
        words += [("removed", word) for word in removed]
        words += [("added", word) for word in added]
        words += [("same", word) for word in new.words[c:d]]
        removed, added = [], []
    return Passage(new.kind, new.depth, tuple(words))
