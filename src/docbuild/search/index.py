"""Puts a version's names, words and texts into one table.

Nothing in it is numbered in order, so a new page or word leaves the other rows as they are.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from docbuild.content import lookup
from docbuild.content.inventory import Listed
from docbuild.paths import SEARCH_INDEX, address
from docbuild.search.sections import Section

#: A word in more sections than this keeps its best ones, and `search.js` does not require it.
_MOST_SECTIONS = 1500


def index_files(
    pages: Mapping[str, Sequence[Section]], objects: Mapping[str, Listed], builder: str = "html"
) -> dict[str, bytes]:
    """By their paths in the version's folder."""
    table: dict[str, object] = {key: item for name, item in objects.items() for key in lookup.name_keys(name)}
    places: dict[str, list[str]] = defaultdict(list)
    for path, parts in pages.items():
        for anchor, title, page_title, text, weights in parts:
            link = (address if builder == "dirhtml" else quote)(path) + f"#{anchor}" * bool(anchor)
            number = lookup.checksum(link)
            table[f"t{number} {len(link)}"] = link, title, page_title, text
            marked = [f"{weight}{number}" for weight in range(10)]
            for word, weight in weights.items():
                places[word].append(marked[weight])
    for word, found in places.items():
        best = sorted(found, reverse=True)[:_MOST_SECTIONS]
        table[f"w{word}"] = "".join(best) + "+" * (len(found) > len(best))
    return {SEARCH_INDEX + name: data for name, data in lookup.files(table).items()}


def unwanted(sphinx_index: bytes, builder: str) -> set[str]:
    """The pages that are marked `:no-search:`. Sphinx's own index lists them with no title."""
    text = sphinx_index.decode("utf-8", "replace")
    starts = (re.search(rf'{key}"?: ?(?=\["(?:[^"\\]|\\.)*"[,\]])', text) for key in ("docnames", "titles"))
    lists: list[list[str]] = [
        json.JSONDecoder().raw_decode(text, start.end())[0] if start else [] for start in starts
    ]
    names = (name for name, title in zip(*lists, strict=False) if not title)
    return {
        name + ("/index" * (builder == "dirhtml" and not re.search("(^|/)index$", name))) + ".html"
        for name in names
    }
