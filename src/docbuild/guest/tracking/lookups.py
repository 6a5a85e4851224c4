"""Notes what a page looks up about other pages while it is written, and finds which answers changed."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterable, Iterator

from sphinx import addnodes

from ..describe import describe, digest, markup
from ..job import Job
from ..sphinx_api import read_phase, write_phase
from ..sphinx_api.env_tables import RELATIONS, ROLES, Name
from .tables import ALL, Digests, Tables, Watched

_TOCS, _METADATA = ("env", "tocs"), ("env", "metadata")
# Sphinx has no such tables. They are worked out here, for lookups that need less than a whole entry.
_HEADINGS = ("derived", "headings")  # a page as a collapsed or titles-only sidebar shows it
_ANCESTORS = ("derived", "ancestors")
TREES = ("derived", "doctrees")
_PAGES = ("derived", "pages")


class Lookups:
    def __init__(self, job: Job, env: Any, tables: Tables) -> None:
        self.job = job
        self.env = env
        self.tables = tables
        self.seen: dict[Name, dict[Any, Any]] = {}  # by the current page; empty between pages
        self._raw: dict[Name, Any] = {}
        self._digests: Digests = {}
        self._parents: dict[str, str] = {}
        self._trees: dict[str, str] = {}
        self._root_tree: Any = None
        read_phase.on_pages_listed(env, lambda: self.note(_PAGES, ALL))
        write_phase.replace_root_tree(env, self._get_root_tree)
        write_phase.watch_toctrees(self._toctree_entry, self._get_ancestors)

    def start(self, builder: Any, trees: dict[str, str]) -> None:
        """Reading is over, and the tables are final. `trees` has a digest of each page's tree."""
        self._trees = trees
        self.tables.holders["builder"] = vars(builder)
        self._raw = {name: table for name, table in self.tables.everything().items() if name[0] != "builder"}
        self._raw.update({RELATIONS: self.tables.get(RELATIONS), ("env", "images"): self.env.images})
        del self._raw[ROLES]
        self._parents = {
            child: parent for parent, children in self.env.toctree_includes.items() for child in children
        }

    def others(self) -> str:
        """A digest of the lists and sets that extensions have made, which no page can be seen to read."""
        own = ("reread_always", "glob_toctrees", "numbered_toctrees")
        found = {
            name: each
            for name, each in self._raw.items()
            if isinstance(each, (list, set)) and name[1] not in own
        }
        return digest(self.job.portable(describe(found)))

    @contextmanager
    def watching(self) -> Iterator[dict[Name, dict[Any, Any]]]:
        outer = self.seen
        self.seen = {name: {} for name in (*self._raw, _HEADINGS, _ANCESTORS, TREES, _PAGES)}
        watched = {
            name: Watched(table, self.seen[name], False)
            for name, table in self._raw.items()
            if isinstance(table, dict)
        }
        try:
            with self.tables.standing_in(watched):
                yield self.seen
        finally:
            self.seen = outer

    def repeat(self, looked_up: dict[Name, dict[Any, Any]], swapped: dict[str, str]) -> None:
        """Count the lookups of earlier work as the current page's."""
        for name, keys in looked_up.items():
            self.seen[name].update(dict.fromkeys(swapped.get(key, key) for key in keys))

    def digests(self, names: Iterable[Name]) -> Digests:
        for name in names:
            if name not in self._digests:
                # Sphinx's defaultdicts gain empty entries by being asked.
                texts = {key: describe(value) for key, value in self._table(name).items() if value != {}}
                table = {key: digest(self.job.portable(text)) for key, text in texts.items()}
                self._digests[name] = {**table, ALL: digest(repr(table))}
        return {name: self._digests[name] for name in names}

    def changed(self, old: Digests) -> dict[Name, set[Any]]:
        """The keys of each table whose entries differ from those in an earlier build."""
        new = self.digests(old)
        return {
            name: {key for key in {**old[name], **new[name]} if old[name].get(key) != new[name].get(key)}
            for name in old
            if old[name][ALL] != new[name][ALL]
        }

    def _table(self, name: Name) -> Any:
        if name == _HEADINGS:
            return {page: self._heading(page) for page in self._trees}
        if name == _ANCESTORS:
            return {page: self._ancestors(page) for page in self._trees}
        if name in (TREES, _PAGES):
            return self._trees if name == TREES else dict.fromkeys(self._trees, 1)
        return self._raw.get(name, {})

    def _heading(self, page: str) -> list[Any]:
        parts: list[Any] = [self._raw[_METADATA].get(page, {}).get("tocdepth")]
        for top in self._raw[_TOCS][page].children:
            if top.tagname == "list_item":
                parts += [markup(top[0]), *map(markup, top.findall(addnodes.toctree))]
            else:
                parts.append(markup(top))
        return parts

    def _ancestors(self, page: str) -> list[str]:
        found: list[str] = []
        while page in self._parents and page not in found:
            found.append(page)
            page = self._parents[page]
        return found

    def note(self, name: Name, key: str) -> None:
        if self.seen:
            self.seen[name][key] = None

    def _get_root_tree(self) -> Any:
        """Sphinx wants only its toctrees, so an edit to the root page's prose is no change."""
        root = self.env.config.root_doc
        self.note(_HEADINGS, root)
        if self._root_tree is None:
            seen, self.seen = self.seen, {}
            self._root_tree = self.env.get_doctree(root)
            self.seen = seen
        return self._root_tree

    def _get_ancestors(self, page: str) -> list[str] | None:
        if not self._parents:
            return None
        self.note(_ANCESTORS, page)
        return self._ancestors(page)

    @contextmanager
    def _toctree_entry(self, page: str, by_title_alone: bool) -> Iterator[None]:
        """Note the page's heading, in place of the larger entries that Sphinx looks up to find it."""
        covered = (_METADATA, _TOCS) if by_title_alone else (_METADATA,)
        first_seen_here = [name for name in covered if self.seen and page not in self.seen[name]]
        self.note(_HEADINGS, page)
        try:
            yield
        finally:
            for name in first_seen_here:
                self.seen[name].pop(page, None)
