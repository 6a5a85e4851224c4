"""Notes what a page looks up about other pages while it is written, and finds which answers changed."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Dict, Iterator, Optional

from ..sphinx_api import searches, toctrees, write_phase
from ..sphinx_api.env_tables import IMAGES, RELATIONS, Name
from .navigation import HEADINGS, Navigation
from .owners import TRUSTED
from .tables import Tables

Keys = Dict[Name, Dict[Any, None]]
Digests = Dict[Name, Dict[Any, Optional[str]]]
TREES = ("derived", "doctrees")
_NAMESAKES = ("derived", "namesakes")  # Python's objects, by their last names


class Lookups:
    """Reading is over, and the tables are final. `trees` has a digest of each page's tree."""

    def __init__(self, tables: Tables, trees: dict[str, str]) -> None:
        self.tables, self.env = tables, tables.env
        self.navigation = navigation = Navigation(tables, self.apart)
        self.more: dict[Name, Any] = {name: tables.get(name) for name in (RELATIONS, IMAGES)}
        self.more.update({**navigation.derived, TREES: trees, _NAMESAKES: {}})
        for each in tables.get(searches.OBJECTS, {}).items():
            self.more[_NAMESAKES].setdefault(searches.last_name(each[0]), []).append(each)
        searches.around_references(lambda name: tables.searching(name, _NAMESAKES))
        self.digests: Digests = {}  # of the entries that any page has used
        self._root_tree: Any = None
        write_phase.replace_root_tree(self.env, self._get_root_tree)
        toctrees.watch(navigation)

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

    def _get_root_tree(self) -> Any:
        """Sphinx wants only its toctrees, so an edit to the root page's prose is no change."""
        root = self.env.config.root_doc
        is_sphinx = self.tables.observer.owners.caller()[0] == TRUSTED
        self.tables.note(HEADINGS if is_sphinx else TREES, root)
        if self._root_tree is None:
            with self.apart():
                self._root_tree = self.env.get_doctree(root)
        return self._root_tree
