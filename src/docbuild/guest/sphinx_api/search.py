"""Takes one page's share out of Sphinx's search index, and puts shares back in."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator, List, Tuple

from .internals import SEARCH_BY_PAGE, SEARCH_BY_WORD

Share = Tuple[List[Any], List[List[str]]]  # the page's titles and such; the words of its text and titles


def clear(indexer: Any) -> None:
    for table in (*SEARCH_BY_PAGE, *SEARCH_BY_WORD) if indexer else ():
        table.set({}, indexer)


@contextmanager
def set_aside(indexer: Any) -> Iterator[None]:
    tables = [(table, table.get(indexer)) for table in (*SEARCH_BY_PAGE, *SEARCH_BY_WORD) if indexer]
    yield
    for table, entries in tables:
        table.set(entries, indexer)


def share_of(indexer: Any, page: str) -> Share | None:
    """What an index that was cleared before `page` was written now holds. None if the page is not in it."""
    if not indexer or not SEARCH_BY_PAGE[0].get(indexer):
        return None
    facts = [table.get(indexer).get(page) for table in SEARCH_BY_PAGE]
    return facts, [list(table.get(indexer)) for table in SEARCH_BY_WORD]


def add(indexer: Any, page: str, share: Share) -> None:
    for table, fact in zip(SEARCH_BY_PAGE, share[0]):
        table.get(indexer)[page] = fact
    for table, words in zip(SEARCH_BY_WORD, share[1]):
        pages = table.get(indexer)
        for word in words:
            (pages.get(word) or pages.setdefault(word, set())).add(page)
