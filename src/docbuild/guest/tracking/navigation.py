"""Divides what toctrees look up into small entries, so that a page depends only on what its own show."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Callable, ContextManager, Iterator, NamedTuple

from docutils import nodes
from sphinx import addnodes
from sphinx.util import url_re

from ..sphinx_api.env_tables import Name
from ..sphinx_api.toctrees import Shown
from .tables import Tables
from .watched import ALL

_TOCS, _METADATA = ("env", "tocs"), ("env", "metadata")
# Sphinx has no such tables.
_TITLE = ("derived", "title")  # a page as the last level of a toctree shows it
HEADINGS = ("derived", "headings")  # with its toctrees, and without its sections
_ANCESTORS = ("derived", "ancestors")  # every way to it
_GENERATED = {"genindex": "genindex", "modindex": "py-modindex", "search": "search"}


class _Derived:
    """A table whose entries are worked out when they are asked for."""

    def __init__(self, entry: Callable[[str], object]) -> None:
        self.get = lambda page, _default: entry(page)


class Kin(NamedTuple):
    """Keys that a page with no toctree shares with those to which toctrees lead in the same way."""

    siblings: object  # They are in the same toctrees.
    cousins: object  # They are on the same pages, in any section.
    parents: list[str]

    def has_open_parent(self, looked_up: dict[Name, dict[Any, None]]) -> bool:
        """Whether a toctree with these lookups may show more of a parent than its title."""
        return any(each in looked_up[name] for name in (_TOCS, HEADINGS) for each in (ALL, *self.parents))


class _Listing(NamedTuple):
    parent: str
    place: tuple[Any, ...]  # of the toctree; see `_toctrees`
    is_hidden: bool
    depth: object  # the parent's `tocdepth`


class Navigation:
    """Reading is over, and the tables are final."""

    def __init__(self, tables: Tables, apart: Callable[[], ContextManager[object]]) -> None:
        self.tables, env = tables, tables.env
        self.out_of_sight = apart
        self._tocs, self._metadata = env.tocs, env.metadata
        self._parents = {child: parent for parent, each in env.toctree_includes.items() for child in each}
        self._listed_in: dict[str, list[_Listing]] = {}
        self._trees: dict[str, list[int]] = {}  # those that list each page, by id
        self._leading: dict[str, set[str]] = {}
        odd = {page for page, toc in self._tocs.items() if {top.tagname for top in toc} != {"list_item"}}
        for parent, toc in self._tocs.items():
            for tree, place in _toctrees(toc, ()):
                listing = _Listing(parent, place, bool(tree.get("hidden")), self._depth(parent))
                for _, page in tree["entries"]:
                    if page not in self._tocs and not (page in (*_GENERATED, "self") or url_re.match(page)):
                        odd.add(parent)
                    self._listed_in.setdefault(_GENERATED.get(page, page), []).append(listing)
                    self._trees.setdefault(page, []).append(id(tree))
        parents = {each.parent for listings in self._listed_in.values() for each in listings}
        odd.update(page for page in parents if page in self._above(page))
        self._odd = odd.union(*map(self._above, odd))
        entries = {_TITLE: self._title, HEADINGS: self._heading, _ANCESTORS: self._ways}
        self.derived: dict[Name, Any] = {name: _Derived(entry) for name, entry in entries.items()}

    def ancestors(self, page: str) -> list[str]:
        self.tables.note(_ANCESTORS, page)
        return self._ancestors(page)

    def leading_to(self, page: str) -> set[str]:
        if page not in self._leading:
            self._leading = {page: {page, *self._above(page)}}
        return self._leading[page]

    def is_plain(self, page: str) -> bool:
        return page in self._tocs and page not in self._odd and page not in (*_GENERATED, "self")

    def kin(self, page: str) -> Kin | None:
        if not self.is_plain(page) or page not in self._trees or any(_toctrees(self._tocs[page], ())):
            return None
        above, listings = tuple(self._ancestors(page)[1:]), self._listed_in[page]
        # A `tocdepth` cuts off the toctrees in deep sections.
        ways = tuple(
            each if each.depth else each._replace(place=_conditions(each.place)) for each in listings
        )
        return Kin((above, *self._trees[page]), (above, ways), [each.parent for each in listings])

    @contextmanager
    def showing(self, page: str, shown: Shown) -> Iterator[None]:
        """Note the part of the page that is shown, in place of the larger entries that Sphinx looks up."""
        keys, covered = self.tables.keys, (_METADATA,) if shown is Shown.SECTIONS else (_METADATA, _TOCS)
        first_seen_here = [name for name in covered if keys and page not in keys[name]]
        self.tables.note(HEADINGS if shown is Shown.TITLES else _TITLE, page)
        try:
            yield
        finally:
            for name in first_seen_here:
                keys[name].pop(page, None)

    def _depth(self, page: str) -> object:
        return self._metadata.get(page, {}).get("tocdepth")

    def _title(self, page: str) -> list[Any]:
        tops = self._tocs[page].children if page in self._tocs else ()
        titles = (top[0] if top.tagname == "list_item" else top for top in tops)
        return [self._depth(page), self.is_plain(page), *titles]

    def _heading(self, page: str) -> list[Any]:
        trees = _toctrees(self._tocs[page], ()) if page in self._tocs else ()
        return [*self._title(page), *([tree, _conditions(place)] for tree, place in trees)]

    def _ways(self, page: str) -> list[Any]:
        listings = [self._listed_in.get(each) for each in sorted({page, *self._above(page)})]
        return [self._ancestors(page), self.is_plain(page), listings]

    def _ancestors(self, page: str) -> list[str]:
        found: list[str] = []
        while page in self._parents and page not in found:
            found.append(page)
            page = self._parents[page]
        return found

    def _above(self, page: str) -> set[str]:
        found, todo = set(), [page]
        while todo:
            for parent, *_ in self._listed_in.get(todo.pop(), ()):
                if parent not in found:
                    found.add(parent)
                    todo.append(parent)
        return found


def _toctrees(node: Any, place: tuple[Any, ...]) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each with its place: its top entry, then the condition or None of each node on the way."""
    for number, child in enumerate(node.children):
        if isinstance(child, addnodes.toctree):
            yield child, place or (number,)
        elif isinstance(child, (nodes.list_item, nodes.bullet_list, addnodes.only)):
            yield from _toctrees(child, (*(place or (number,)), child.get("expr")))


def _conditions(place: tuple[Any, ...]) -> tuple[Any, ...]:
    """A place without the sections on the way."""
    return tuple(each for each in place if each is not None)
