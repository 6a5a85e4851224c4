"""Reports how much of each page a toctree shows, and spares Sphinx the entries that it would prune.

Sphinx expands a toctree through the whole site and cuts it to its depth afterwards, for each page.
"""

from __future__ import annotations

import enum
from contextlib import nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Container, ContextManager

from . import internals

if TYPE_CHECKING:
    from typing import Protocol
else:  # Python 3.7 lacks it.
    Protocol = object


class Shown(enum.Enum):
    TITLE = enum.auto()
    TITLES = enum.auto()  # its own, and those of the pages in its toctrees
    SECTIONS = enum.auto()


class Guide(Protocol):
    def ancestors(self, page: str) -> list[str]:
        """The page and those above it, by Sphinx's choice of one parent for each."""

    def leading_to(self, page: str) -> Container[str]:
        """The entries that are the page, or have it below them by any way."""

    def is_plain(self, page: str) -> bool:
        """Whether it and all below it start with a title, so that expanding it gives no warning."""

    def showing(self, page: str, shown: Shown) -> ContextManager[object]:
        """Surrounds the making of an entry."""

    def out_of_sight(self) -> ContextManager[object]:
        """Surrounds work on entries that only mark the way to the current page."""


@dataclass
class _List:
    """The entries of one toctree node, while they are being made."""

    page: str  # the current one
    last_depth: int  # below 1, there is no limit
    depth: int = 1
    is_pruned: bool = False
    titles_only: bool = False
    prunes_below: bool = False  # the entry that was made last


def watch(guide: Guide) -> None:
    """Before Sphinx 7.2 this does nothing."""
    entry = internals.TOCTREE_ENTRY.get(default=None)
    if entry is None:
        return
    entries, resolve = internals.TOCTREE_ENTRIES.get(), internals.RESOLVE_TOCTREE.get()
    lists: list[_List] = []
    skeletons: dict[str, Any] = {}

    def resolving(env: Any, page: str, builder: Any, toctree: Any, **options: Any) -> Any:
        depth = options.get("maxdepth") or toctree.get("maxdepth", -1)
        lists.append(_List(page, depth if options.get("prune", True) else 0, depth=0))
        try:
            return resolve(env, page, builder, toctree, **options)
        finally:
            lists.pop()

    def making_entries(env: Any, prune: bool, titles_only: bool, *args: Any, **kwargs: Any) -> Any:
        outer = lists[-1] if lists else _List("", 0)  # An extension has gone around `resolving`.
        depth = outer.depth + _depth_in_page(args[-2]) if outer.depth else 1
        lists.append(_List(outer.page, outer.last_depth, depth, outer.prunes_below, titles_only))
        try:
            with guide.out_of_sight() if outer.prunes_below and not outer.is_pruned else nullcontext():
                return entries(env, prune, titles_only, *args, **kwargs)
        finally:
            lists.pop()

    def making_entry(title: str, page: str, env: Any, prune: bool, collapse: bool, *args: Any) -> Any:
        here, branch = lists[-1] if lists else _List("", 0), args[1]
        here.prunes_below = here.is_pruned or (0 < here.last_depth <= here.depth and guide.is_plain(page))
        if here.prunes_below and page not in branch and page not in guide.leading_to(here.page):
            if here.is_pruned and guide.is_plain(page):
                raise LookupError(page)  # as for a page that is missing
            collapse = True
        if here.prunes_below or (collapse and page not in branch and guide.is_plain(page)):
            shown = Shown.TITLE
        else:
            shown = Shown.TITLES if here.titles_only or (collapse and page not in branch) else Shown.SECTIONS
        with guide.showing(page, shown):
            if (here.prunes_below or here.titles_only) and guide.is_plain(page):
                if page not in skeletons:
                    skeletons[page] = _without_sections(env.tocs[page])
                env = SimpleNamespace(metadata=env.metadata, tocs=skeletons)
            return entry(title, page, env, prune, collapse, *args)

    internals.RESOLVE_TOCTREE.set(resolving)
    internals.TOCTREE_ENTRIES.set(making_entries)
    internals.TOCTREE_ENTRY.set(making_entry)
    internals.TOCTREE_ANCESTORS.set(lambda _includes, page: dict.fromkeys(guide.ancestors(page)).keys())


def _depth_in_page(node: Any) -> int:
    """How many lists lie between a toctree node and the list of its page's titles."""
    lists = 0
    while node.parent is not None:
        node = node.parent
        lists += node.tagname == "bullet_list"
    return lists - 1


def _without_sections(toc: Any) -> Any:
    """A page's titles and the ways to its toctrees. Sphinx would copy all its objects for each sidebar."""

    def kept(node: Any, is_title: bool) -> Any:
        if node.tagname in ("toctree", "compact_paragraph"):
            return node.deepcopy()
        parts = [part for part in (kept(child, node is toc) for child in node.children) if part is not None]
        if not is_title and all(part.tagname == "compact_paragraph" for part in parts):
            return None
        copy = node.copy()
        copy.extend(parts)
        return copy

    return kept(toc, True)
