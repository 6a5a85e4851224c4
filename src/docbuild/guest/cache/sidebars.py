"""Renders a sidebar once for sibling pages that lie too deep to appear in it.

On a large API reference, the sidebar costs more than all the rest of a page.
"""

from __future__ import annotations

import functools
import posixpath
from collections import Counter
from typing import Any, Callable

from sphinx import addnodes

from ..sphinx_api import speedups
from ..tracking.lookups import Lookups
from ..tracking.observer import Observer


class Sidebars:
    def __init__(self, app: Any, observer: Observer, lookups: Lookups) -> None:
        self.observer = observer
        self.lookups = lookups
        self._families = _families(app)
        self._made: dict[object, tuple[str, Any, Any] | None] = {}  # the page, its sidebar, its lookups
        # Sphinx's function is wrapped before a theme calls it, and pydata-sphinx-theme's once it is there.
        for name, priority in (("toctree", 0), ("generate_toctree_html", 999)):
            app.connect("html-page-context", functools.partial(self._share, name), priority)

    def _share(self, name: str, _app: Any, page: str, _template: str, context: Any, _tree: Any) -> None:
        if self.lookups.seen and name in context and page in self._families:
            context[name] = functools.partial(self._sidebar, page, name, context[name])

    def _sidebar(self, page: str, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        key = (self._families[page], name, repr([args, kwargs]))
        if key not in self._made:
            warnings = self.observer.seen.warnings
            before = len(warnings)
            with self.lookups.watching() as looked_up:
                sidebar = make(*args, **kwargs)
            self.lookups.repeat(looked_up, {})
            text = str(sidebar)
            shows_page = 'href="#' in text or 'href=""' in text
            shared = not shows_page and len(warnings) == before and "raw" not in [*args, *kwargs.values()]
            if shared:
                speedups.print_once(sidebar)
            self._made[key] = (page, sidebar, looked_up) if shared else None
            return sidebar
        made = self._made[key]
        if made is None:
            return make(*args, **kwargs)
        sibling, sidebar, looked_up = made
        self.lookups.repeat(looked_up, {sibling: page, page: sibling})
        return sidebar


def _families(app: Any) -> dict[str, object]:
    """For each page that one toctree lists and that has none itself, a key that its siblings share."""
    env = app.env
    trees = [tree for parent in env.toctree_includes for tree in env.tocs[parent].findall(addnodes.toctree)]
    listed = Counter(page for tree in trees for _, page in tree["entries"])
    folders = {page[:end] for page in env.tocs for end, letter in enumerate(page) if letter == "/"}
    return {
        page: (number, posixpath.dirname(page), app.builder.get_target_uri(page).count("/"))
        for number, tree in enumerate(trees)
        for _, page in tree["entries"]
        if listed[page] == 1 and page in env.tocs and page not in folders and _is_leaf(env.tocs[page])
    }


def _is_leaf(toc: Any) -> bool:
    titled = toc.children and all(top.tagname == "list_item" for top in toc.children)
    return bool(titled) and not any(True for _ in toc.findall(addnodes.toctree))
