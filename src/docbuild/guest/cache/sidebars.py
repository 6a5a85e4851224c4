"""Renders a sidebar once for related pages that lie too deep to appear in it.

On a large API reference, the sidebar costs more than all the rest of a page.
"""

from __future__ import annotations

import functools
import posixpath
import sys
from typing import Any, Callable

from ..sphinx_api import speedups, write_phase
from ..tracking.answers import COMMON
from ..tracking.lookups import TREES, Keys, Lookups
from ..tracking.navigation import Kin
from ..tracking.owners import PYTHON, TRUSTED
from .state import BuildState


class Sidebars:
    lookups: Lookups  # once reading is over

    def __init__(self, state: BuildState) -> None:
        self.state = state
        self._folders: set[str] | None = None
        self._made: dict[object, tuple[str, Any, Keys] | None] = {}  # the page, its sidebar, its lookups
        # Sphinx's function is wrapped before a theme calls it, and pydata-sphinx-theme's once it is there.
        for name, priority in (("toctree", 0), ("generate_toctree_html", 999)):
            state.app.connect("html-page-context", functools.partial(self._share, name), priority)
        if state.observer.owners.of_module(sys.modules.get("pydata_sphinx_theme")) == TRUSTED:
            write_phase.replace_theme_sidebars(_ThemeSidebars(self))

    def _share(self, name: str, app: Any, page: str, _template: str, context: Any, _tree: Any) -> None:
        state = self.state
        if not state.tables.keys or name not in context:
            return
        with state.observer.paused():
            if self._folders is None:
                self._folders = {each[:at] for each in app.env.tocs for at in _slashes(each)}
            kin = None if page in self._folders else self.lookups.navigation.kin(page)
        if kin and state.observer.owners.of_value(context[name]) in (PYTHON, TRUSTED):
            common = name, posixpath.dirname(page), app.builder.get_target_uri(page).count("/")
            context[name] = functools.partial(self._sidebar, kin, common, page, context[name])

    def _sidebar(
        self, kin: Kin, common: object, page: str, make: Callable[..., Any], *args: Any, **kwargs: Any
    ) -> Any:
        state = self.state
        common = common, repr([args, kwargs]), state.observer.answer(*COMMON)
        made = self._made.get((kin.cousins, common)) or self._made.get((kin.siblings, common))
        if made:
            other, sidebar, looked_up = made
            self.lookups.repeat(looked_up, {other: page, page: other})
            return sidebar
        if (kin.siblings, common) in self._made:
            return make(*args, **kwargs)
        before = len(state.observer.seen.warnings), state.foreign.calls
        with self.lookups.apart() as looked_up:
            sidebar = make(*args, **kwargs)
        self.lookups.repeat(looked_up, {})
        text = str(sidebar)
        shows_page = 'href="#' in text or 'href=""' in text or "raw" in [*args, *kwargs.values()]
        if shows_page or before != (len(state.observer.seen.warnings), state.foreign.calls):
            self._made[kin.siblings, common] = None
        else:
            speedups.print_as(sidebar, text)
            family = kin.siblings if kin.has_open_parent(looked_up) else kin.cousins
            self._made[family, common] = page, sidebar, looked_up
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


def _slashes(page: str) -> list[int]:
    return [at for at, letter in enumerate(page) if letter == "/"]
