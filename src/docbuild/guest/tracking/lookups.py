"""Notes what a page looks up about other pages while it is written, and finds which answers changed."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Dict, Iterator, Optional

from sphinx import addnodes

from ..sphinx_api import write_phase
from ..sphinx_api.env_tables import IMAGES, RELATIONS, Name
from .owners import TRUSTED
from .tables import Tables

Keys = Dict[Name, Dict[Any, None]]
Digests = Dict[Name, Dict[Any, Optional[str]]]
_TOCS, _METADATA = ("env", "tocs"), ("env", "metadata")
# Sphinx has no such tables. They are worked out here, for lookups that need less than a whole entry.
_HEADINGS = ("derived", "headings")  # a page as a collapsed or titles-only sidebar shows it
_ANCESTORS = ("derived", "ancestors")
TREES = ("derived", "doctrees")


class Lookups:
    """Reading is over, and the tables are final. `trees` has a digest of each page's tree."""

    def __init__(self, tables: Tables, trees: dict[str, str]) -> None:
        self.tables, self.env = tables, tables.env
        self._parents = {
            child: parent for parent, children in self.env.toctree_includes.items() for child in children
        }
        self.more: dict[Name, Any] = {name: tables.get(name) for name in (RELATIONS, IMAGES)}
        self.more[_HEADINGS] = {page: self._heading(page) for page in trees}
        self.more.update({_ANCESTORS: {page: self._ancestors(page) for page in trees}, TREES: trees})
        self.digests: Digests = {}  # of the entries that any page has used
        self._root_tree: Any = None
        write_phase.replace_root_tree(self.env, self._get_root_tree)
        write_phase.watch_toctrees(self._toctree_entry, self._get_ancestors)

    def take(self, used: dict[Name, Any]) -> None:
        for name, keys in used.items():
            table, known = self.more.get(name, self.tables.get(name)), self.digests.setdefault(name, {})
            for key in keys:
                if key not in known:
                    known[key] = "no table" if table is None else self.tables.fingerprint(name, table, key)

    def changed(self, old: Digests) -> dict[Name, set[Any]]:
        """The keys of each table whose entries differ from those in an earlier build."""
        self.take(old)
        found = {
            name: {key for key in old[name] if old[name][key] != self.digests[name][key]} for name in old
        }
        return {name: keys for name, keys in found.items() if keys}

    @contextmanager
    def apart(self) -> Iterator[Keys]:
        """Collect the lookups inside by themselves, for `repeat`."""
        outer, self.tables.keys = self.tables.keys, {name: {} for name in self.tables.keys}
        try:
            yield self.tables.keys
        finally:
            self.tables.keys = outer

    def repeat(self, used: Keys, swapped: dict[str, str]) -> None:
        """Count the lookups of earlier work as the current page's."""
        for name, keys in used.items():
            self.tables.keys.get(name, {}).update(dict.fromkeys(swapped.get(key, key) for key in keys))

    def _heading(self, page: str) -> list[Any]:
        parts: list[Any] = [self.env.metadata.get(page, {}).get("tocdepth")]
        for top in self.env.tocs[page].children if page in self.env.tocs else ():
            trees = [[tree, *_conditions(tree)] for tree in top.findall(addnodes.toctree)]
            parts += [top[0], *trees] if top.tagname == "list_item" else [top]
        return parts

    def _ancestors(self, page: str) -> list[str]:
        found: list[str] = []
        while page in self._parents and page not in found:
            found.append(page)
            page = self._parents[page]
        return found

    def _get_root_tree(self) -> Any:
        """Sphinx wants only its toctrees, so an edit to the root page's prose is no change."""
        root = self.env.config.root_doc
        is_sphinx = self.tables.observer.owners.caller()[0] == TRUSTED
        self.tables.note(_HEADINGS if is_sphinx else TREES, root)
        if self._root_tree is None:
            with self.apart():
                self._root_tree = self.env.get_doctree(root)
        return self._root_tree

    def _get_ancestors(self, page: str) -> list[str]:
        self.tables.note(_ANCESTORS, page)
        return self._ancestors(page)

    @contextmanager
    def _toctree_entry(self, page: str, by_title_alone: bool) -> Iterator[None]:
        """Note the page's heading, in place of the larger entries that Sphinx looks up to find it."""
        keys, covered = self.tables.keys, (_METADATA, _TOCS) if by_title_alone else (_METADATA,)
        first_seen_here = [name for name in covered if keys and page not in keys[name]]
        self.tables.note(_HEADINGS, page)
        try:
            yield
        finally:
            for name in first_seen_here:
                keys[name].pop(page, None)


def _conditions(node: Any) -> Iterator[str]:
    """Those of the `only` directives around it."""
    while node.parent is not None:
        node = node.parent
        yield from [node["expr"]] if isinstance(node, addnodes.only) else []
