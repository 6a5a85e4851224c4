"""Cuts a page into the parts that a search leads to: its sections and its API objects."""

from collections import Counter
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from docbuild.content import lookup, pages

_LONGEST_TEXT = 12_000
_LONGEST_WORD = 40
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# These repeat what other pages say.
_LISTS = ".toctree-wrapper, nav.contents, div.contents, table.autosummary"


class Section(NamedTuple):
    anchor: str
    title: str
    page_title: str
    text: str
    weights: dict[str, int]  #: From 1 to 9, for each word.


def sections(main: LexborNode) -> list[Section]:
    """This takes `main` apart."""
    for node in reversed(main.css(_LISTS)):
        node.decompose()
    for node in main.css(".classifier, br, td, th"):
        node.insert_before(" ")
    page_title, found, has_objects = pages.words(main.css_first("h1")), [], False
    first = main.css_first("h1")
    top = first and first.parent
    # From the innermost, so that each part is left with its own text alone.
    for node in reversed(main.css("section[id], div.section[id], dl")):
        heads = [child for child in node.iter() if child.tag in (*_HEADINGS, "dt")]
        if not heads or node.mem_id in (main.mem_id, top and top.mem_id):
            continue
        if node.tag == "dl":
            anchor, name = pages.attribute(heads[0], "id"), pages.words(heads[0].css_first(".descname"))
            if not (anchor and name):
                continue
            title, has_objects = anchor if anchor.endswith(name) else name, True
        else:
            anchor, title, heads = pages.attribute(node, "id"), pages.words(heads[0]), heads[:1]
        more = " ".join(map(pages.words, heads))
        for head in heads:
            head.decompose()
        found.append(_section(anchor, title, page_title, pages.words(node), more))
        node.decompose()
    if first := main.css_first("h1"):
        first.decompose()
    if (text := pages.words(main)) or (page_title and not has_objects):
        found.append(_section("", page_title, page_title, text, ""))
    return found[::-1]


def _section(anchor: str, title: str, page_title: str, text: str, more: str) -> Section:
    weights = dict.fromkeys(lookup.words(f"{page_title} {more}"), 1)
    weights |= {word: min(count.bit_length(), 4) + 1 for word, count in Counter(lookup.words(text)).items()}
    weights |= dict.fromkeys(lookup.words(title), 8 if anchor else 9)
    kept = {word: weight for word, weight in weights.items() if len(word) <= _LONGEST_WORD}
    return Section(anchor, title, page_title, text[:_LONGEST_TEXT], kept)
