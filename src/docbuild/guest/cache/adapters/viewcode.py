"""Caches viewcode's source pages one by one. viewcode itself gathers from all pages and writes at the end."""

from __future__ import annotations

from typing import Any

from sphinx.pycode import ModuleAnalyzer

from ...describe import digest
from ...job import Job
from ...sphinx_api import source_listings
from ...tracking.observer import Observer
from ..index import Reading, ShownModule

_FOLDER = "_modules/"


def begin_page(env: Any) -> None:
    source_listings.reset(env)


def record(job: Job, env: Any, reading: Reading) -> None:
    """Note what viewcode gathered from the page that has just been read."""
    for module in source_listings.modules(env):
        listing = source_listings.get(env, module)
        if listing is None:
            reading.shown[module] = None
            continue
        path = job.portable(str(ModuleAnalyzer.for_module(module).srcname))
        reading.outlines.add(path)
        if listing.pages:  # viewcode forgets a module in which it found nothing.
            reading.shown[module] = ShownModule(path, list(listing.pages), listing.public_module)


class SourcePages:
    """What viewcode would have gathered, had every page been read in this build."""

    def __init__(self, app: Any, observer: Observer, readings: dict[str, Reading]) -> None:
        self.app = app
        self.observer = observer
        self._modules: dict[str, ShownModule | None] = {}
        self._pages: dict[str, dict[str, str]] = {}  # for each module, the page of each object
        for name, reading in readings.items():
            for module, shown in reading.shown.items():
                if self._modules.setdefault(module, shown) and shown:
                    self._pages.setdefault(module, {}).update(dict.fromkeys(shown.objects, name))

    def keys(self) -> dict[str, str]:
        """For each source page, a digest of all that it shows."""
        keys = {}
        for module, shown in sorted(self._modules.items()):
            if shown:
                source = self.observer.digest(self.observer.job.local(shown.path))
                parents = sorted(other for other in self._modules if module.startswith(other + "."))
                facts = [source, self._pages[module], shown.public_module, parents]
                keys[_FOLDER + module.replace(".", "/")] = digest(repr(facts))
        return keys

    def write(self, name: str) -> None:
        from sphinx.ext import viewcode

        module = name[len(_FOLDER) :].replace("/", ".")
        analyzer, shown = ModuleAnalyzer.for_module(module), self._modules[module]
        assert shown
        analyzer.find_tags()
        listing = source_listings.Listing(
            analyzer.code, analyzer.tags, self._pages[module], shown.public_module
        )
        source_listings.reset(self.app.env, self._modules, {module: listing})
        self.app.builder.handle_page(*next(viewcode.collect_pages(self.app)))

    def finish(self) -> None:
        """Leave viewcode only its overview of the modules to write."""
        source_listings.reset(self.app.env, self._modules)
