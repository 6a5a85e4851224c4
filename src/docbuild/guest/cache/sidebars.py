"""Renders a sidebar once for related pages that lie too deep to appear in it.

On a large API reference, the sidebar costs more than all the rest of a page.
"""

from __future__ import annotations

import functools
import posixpath
import sys
from typing import Any, Callable

from ..sphinx_api import write_phase
from ..tracking.answers import COMMON
from ..tracking.lookups import TREES, Keys, Lookups
from ..tracking.navigation import Kin
from ..tracking.owners import TRUSTED
from . import printed
from .old_sidebars import OldSidebars
from .state import BuildState


class Sidebars:
    lookups: Lookups  # once reading is over

    def __init__(self, state: BuildState, old: OldSidebars) -> None:
        self.state, self._old = state, old
        self._toctree: object = None  # the current page's, as the hooks get it
        self._folders: set[str] | None = None
        # The page, its sidebar's text, whether that is all there is to the sidebar, and its lookups
        self._made: dict[object, tuple[str, str, bool, Keys] | None] = {}
        # Sphinx's function is wrapped before a theme calls it, and pydata-sphinx-theme's once it is there.
        for name, priority in (("toctree", 0), ("generate_toctree_html", sys.maxsize)):
            state.app.connect("html-page-context", functools.partial(self._share, name), priority)
        if state.observer.owners.of_module(sys.modules.get("pydata_sphinx_theme")) == TRUSTED:
            write_phase.replace_theme_sidebars(_ThemeSidebars(self))

    def _share(self, name: str, app: Any, page: str, _template: str, context: Any, _tree: Any) -> None:
        state, make = self.state, context.get(name)
        # A hook may have put its own function or arguments there, or in the `toctree` that the theme calls.
        is_usual = state.observer.owners.of_value(make) == TRUSTED and type(make) is not functools.partial
        is_usual &= name == "toctree" or context.get("toctree") is self._toctree
        if not (state.tables.keys and is_usual):
            return
        with state.observer.paused():
            if self._folders is None:
                self._folders = {each[:at] for each in app.env.tocs for at in _slashes(each)}
            kin = None if page in self._folders else self.lookups.navigation.kin(page)
        if kin:
            common = name, posixpath.dirname(page), app.builder.get_target_uri(page).count("/")
            make = functools.partial(self._sidebar, kin, common, page, make)
        context[name] = functools.partial(self._old.sidebar, name, make)
        self._toctree = context["toctree"]

    def _sidebar(
        self, kin: Kin, common: object, page: str, make: Callable[..., Any], *args: Any, **kwargs: Any
    ) -> Any:
        state, call = self.state, functools.partial(make, *args, **kwargs)
        common = common, repr([args, kwargs]), state.observer.answer(*COMMON)
        made = self._made.get((kin.cousins, common)) or self._made.get((kin.siblings, common))
        if made:
            other, text, is_text, looked_up = made
            self.lookups.repeat(looked_up, {other: page, page: other})
            return text if is_text else printed.Printed(text, call)
        if (kin.siblings, common) in self._made:
            return call()
        before = len(state.observer.seen.warnings), state.foreign.calls
        with self.lookups.apart() as looked_up:
            sidebar = printed.once(call())
        self.lookups.repeat(looked_up, {})
        text = str(sidebar)
        shows_page = 'href="#' in text or 'href=""' in text
        if shows_page or before != (len(state.observer.seen.warnings), state.foreign.calls):
            self._made[kin.siblings, common] = None
        else:
            family = kin.siblings if kin.has_open_parent(looked_up) else kin.cousins
            self._made[family, common] = page, text, type(sidebar) is str, looked_up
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
