"""Records the links that viewcode and linkcode give a page's objects, and caches viewcode's pages singly."""

from __future__ import annotations

import functools
from typing import Any, Callable

from sphinx import addnodes
from sphinx.pycode import ModuleAnalyzer

from ...digests import digest
from ...sphinx_api import source_listings, startup
from ...tracking.answers import CONTENT
from ..index import ShownModule
from ..state import BuildState
from .queries import Queries

_FOLDER = "_modules/"


class SourceLinks:
    def __init__(self, queries: Queries) -> None:
        self.queries, self.app = queries, queries.app
        self.askers: dict[str, Callable[[list[Any]], None]] = {}
        for name in ("viewcode", "linkcode"):
            startup.wrap_handlers(
                self.app, "doctree-read", f"sphinx.ext.{name}", functools.partial(self._wrap, name)
            )
        resolve, hide = (
            getattr(self.app.config, "linkcode_resolve", None),
            queries.state.sphinx.placeholders.hide,
        )
        if callable(resolve):
            self.app.config.linkcode_resolve = lambda *args: hide(resolve(*args))

    def _wrap(self, name: str, usual: Any) -> Any:
        def add_links(app: Any, tree: Any) -> None:
            found = [
                (each.get("domain"), [line for line in each if isinstance(line, addnodes.desc_signature)])
                for each in tree.findall(addnodes.desc)
            ]
            if name == "viewcode":
                source_listings.reset(app.env)
            if not found:
                return
            call = [(domain, [line.attributes for line in lines]) for domain, lines in found]
            sizes = [(line, len(line)) for _, lines in found for line in lines]
            with self.queries.asking(name, call) as reply:
                usual(app, tree)
                reply += [[each.pformat() for each in line[size:]] for line, size in sizes]
                reply.append(self._note_listings() if name == "viewcode" else None)
            names = (f"{line['module']}.{line.get('fullname')}" for line, _ in sizes if line.get("module"))
            self.queries.note_names([*names])

        def ask_again(calls: list[Any]) -> None:
            for call in calls:
                tree = addnodes.desc_content()
                for domain, lines in call:
                    tree += addnodes.desc(
                        "", *(addnodes.desc_signature(**each) for each in lines), domain=domain
                    )
                add_links(self.app, tree)

        self.askers[name] = ask_again
        return add_links

    def _note_listings(self) -> object:
        shown, env = self.queries.reading.shown, self.app.env
        for module in source_listings.modules(env):
            listing = source_listings.get(env, module)
            if listing is None:
                shown[module] = None
            elif listing.pages:  # viewcode forgets a module in which it found nothing.
                found_by_hook = self.app.emit_firstresult("viewcode-find-source", module)
                path = "" if found_by_hook else str(ModuleAnalyzer.for_module(module).srcname)
                portable = self.queries.state.job.portable(path)
                shown[module] = ShownModule(portable, list(listing.pages), listing.public_module)
        return shown


class SourcePages:
    """What viewcode would have gathered, had every page been read in this build."""

    def __init__(self, state: BuildState) -> None:
        self.state, self.app = state, state.app
        self.modules: dict[str, ShownModule | None] = {}
        self._pages: dict[str, dict[str, str]] = {}  # for each module, the page of each object
        for name, reading in state.new.readings.items():
            for module, shown in reading.shown.items():
                if self.modules.setdefault(module, shown) and shown:
                    self._pages.setdefault(module, {}).update(dict.fromkeys(shown.objects, name))

    def keys(self) -> dict[str, str]:
        """For each source page, a digest of all that it shows."""
        keys = {}
        for module, shown in sorted(self.modules.items()):
            if shown:
                source = self.state.observer.answer(CONTENT, shown.path) if shown.path else self._code(module)
                parents = sorted(other for other in self.modules if module.startswith(other + "."))
                facts = [source, self._pages[module], shown.public_module, parents]
                keys[_FOLDER + module.replace(".", "/")] = digest(repr(facts))
        return keys

    def prepare(self, name: str) -> None:
        """Leave viewcode only this page's module to list."""
        module = name[len(_FOLDER) :].replace("/", ".")
        shown = self.modules[module]
        assert shown
        listing = source_listings.Listing(*self._code(module), self._pages[module], shown.public_module)
        source_listings.reset(self.app.env, self.modules, {module: listing})

    def _code(self, module: str) -> tuple[str, dict[str, Any]]:
        with self.state.observer.scope():
            found: Any = self.app.emit_firstresult("viewcode-find-source", module)
            if found is None:
                analyzer = ModuleAnalyzer.for_module(module)
                analyzer.find_tags()
                found = analyzer.code, analyzer.tags
        return found[0], found[1]
