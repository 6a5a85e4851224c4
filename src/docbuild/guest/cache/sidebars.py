"""Renders a sidebar once for sibling pages that lie too deep to appear in it.

On a large API reference, the sidebar costs more than all the rest of a page.
"""

from __future__ import annotations

import functools
import posixpath
import sys
from collections import Counter
from typing import Any, Callable

from sphinx import addnodes

from ..sphinx_api import speedups, write_phase
from ..tracking.answers import COMMON
from ..tracking.lookups import TREES, Keys, Lookups
from ..tracking.owners import PYTHON, TRUSTED
from .state import BuildState


class Sidebars:
    lookups: Lookups  # once reading is over

    def __init__(self, state: BuildState) -> None:
        self.state = state
        self._families: dict[str, object] | None = None
        self._made: dict[object, tuple[str, Any, Keys] | None] = {}  # the page, its sidebar, its lookups
        # Sphinx's function is wrapped before a theme calls it, and pydata-sphinx-theme's once it is there.
        for name, priority in (("toctree", 0), ("generate_toctree_html", 999)):
            state.app.connect("html-page-context", functools.partial(self._share, name), priority)
        if state.observer.owners.of_module(sys.modules.get("pydata_sphinx_theme")) == TRUSTED:
            write_phase.replace_theme_sidebars(_ThemeSidebars(self))

    def _share(self, name: str, app: Any, page: str, _template: str, context: Any, _tree: Any) -> None:
        state = self.state
        if state.tables.keys and name in context:
            if self._families is None:
                with state.observer.paused():
                    self._families = _families(app)
            if page in self._families and state.observer.owners.of_value(context[name]) in (PYTHON, TRUSTED):
                family = self._families[page]
                context[name] = functools.partial(self._sidebar, family, page, name, context[name])

    def _sidebar(
        self, family: object, page: str, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any
    ) -> Any:
        state, key = self.state, (family, name, repr([args, kwargs]), self.state.observer.answer(*COMMON))
        if key not in self._made:
            before = len(state.observer.seen.warnings), state.foreign.calls
            with self.lookups.apart() as looked_up:
                sidebar = make(*args, **kwargs)
            self.lookups.repeat(looked_up, {})
            text = str(sidebar)
            shows_page = 'href="#' in text or 'href=""' in text or "raw" in [*args, *kwargs.values()]
            shared = not shows_page and before == (len(state.observer.seen.warnings), state.foreign.calls)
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


class _ThemeSidebars:
    """Where pydata-sphinx-theme keeps the sidebars that it shares, with what was looked up to make each."""

    def __init__(self, sidebars: Sidebars) -> None:
        self._sidebars = sidebars
        self._made: dict[object, tuple[Any, Keys]] = {}

    def __setitem__(self, key: object, sidebar: Any) -> None:
        keys = self._sidebars.state.tables.keys
        if keys:  # Otherwise the page is one that is not recorded.
            self._made[key] = sidebar, {name: dict(each) for name, each in keys.items() if name != TREES}

    def get(self, key: object) -> Any:
        sidebar, looked_up = self._made.get(key, (None, {}))
        self._sidebars.lookups.repeat(looked_up, {})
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
