"""Renders a site, doing as little as leaves the result equal to a clean build's."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any, ContextManager

from ..application import provenance
from ..application.start import Application, Hooks, start
from ..describe import digest
from ..job import Job
from ..protocol import Mode, Pages, Render, Restart
from ..sphinx_api import speedups, startup, versions
from ..tracking.observer import Observer, Seen
from . import preload
from .adapters.autosummary import Stubs
from .compiled import Compiled
from .index import Index
from .store import Store
from .strategy import Planner, StartOver
from .whole_site import WholeSite


def render(job: Job, task: Render) -> Pages | Restart:
    try:
        return _Build(job, task).run()
    except StartOver as request:
        return Restart(request.strategy)


class _Build(Hooks):
    def __init__(self, job: Job, task: Render) -> None:
        super().__init__()
        self.job = job
        self.task = task
        self.planner = Planner(task.strategy)
        self.store = Store(job, task.store, task.tools)
        self.last: Index | None = self.store.load_index() if task.strategy.reuses_pages else None
        self.observer = Observer(job)
        self.site = WholeSite(self.observer, self.store, task.out)
        self.compiled = Compiled(self.observer, self.last.compiled if self.last else {})
        borrowed = self.last.stubs if self.last and task.strategy.mode is Mode.EDITED_FIRST else {}
        self.stubs = Stubs(self.observer, borrowed)

    def warn(self, text: str) -> None:
        self.observer.seen.warnings.append(text)

    def clock_was_read(self) -> None:
        self.observer.seen.variables.add("SOURCE_DATE_EPOCH")

    def unobserved(self) -> ContextManager[object]:
        return self.observer.scope()

    def setup(self, app: Any) -> None:
        if not versions.is_too_old_for_pages():
            speedups.write_stubs_quickly()
            self.stubs.setup(app)

    def run(self) -> Pages:
        last = self.last
        if last and self.site.is_unchanged_before_setup(last):
            return self._with_preload(self.site.restore(last), last)
        self.observer.install(self.compiled.code)
        self.planner.consider_sphinx(self.job)
        startup.report_warnings_at_once()
        speedups.keep_compiled_templates(self.compiled.template)
        if not versions.is_too_old_for_pages():
            speedups.keep_module_analyses(self.compiled.analysis)
        with start(self.job, self) as sphinx:
            return self._build(sphinx)

    def _build(self, sphinx: Application) -> Pages:
        observer, last = self.observer, self.last
        new = Index(listing=digest(repr(sorted(self.job.listing))), expires=sphinx.inventories.expires)
        in_setup = observer.seen
        observer.seen = Seen(written=set(in_setup.written))
        rebuilt: dict[str, str] | None
        if self.planner.strategy.mode is Mode.WHOLE_SITE:
            rebuilt = sphinx.build_all(self.planner.strategy.reason)
        else:
            rebuilt = self._build_pages(sphinx, new, in_setup)
        with observer.paused():
            copies = provenance.imported_copies(self.job)
            wrong_library = provenance.differing(copies)
        if rebuilt is None:
            assert last
            sources, warnings = self.site.restore(last).sources, in_setup.warnings + last.warnings
            return self._with_preload(sphinx.pages(sources, warnings, wrong_library, {}), last)
        observer.seen.files.update(copies)
        new.strategy, new.warnings = self.planner.strategy, observer.seen.warnings
        new.compiled, new.stubs = self.compiled.entries, self.stubs.files
        new.pages = sphinx.pages(sphinx.sources(), in_setup.warnings + new.warnings, wrong_library, {})
        preload.remember(observer, new)
        self.site.save(sphinx, new, in_setup)
        return self._with_preload(replace(new.pages, rebuilt=rebuilt), new)

    def _build_pages(self, sphinx: Application, new: Index, in_setup: Seen) -> dict[str, str] | None:
        """Why each page was rendered, or None if the last build stands as it is."""
        # Importing these loads much of Sphinx, which a build that reuses the whole site never needs.
        from .extensions import Extensions
        from .reading import Reader
        from .state import LIBRARY, BuildState, setup_of
        from .writing import Writer

        job, observer, planner, last = self.job, self.observer, self.planner, self.last
        with observer.scope():
            extensions = Extensions(job, sphinx.app, sphinx.conf)
        new.setup = setup_of(sphinx, observer, extensions)
        planner.consider_last_build(last, self.store.why_none, new.setup)
        planner.consider_extensions(extensions.shared_state)
        old = last if last and last.setup == new.setup else Index()
        state = BuildState(sphinx, observer, self.store, self.compiled, extensions, planner, old, new)
        if LIBRARY not in state.reasons and self.site.is_unchanged_after_setup(sphinx, old, new):
            self.stubs.make_if_postponed()
            return None
        sources = {str(sphinx.app.env.doc2path(name)) for name in sphinx.app.env.found_docs}
        observer.seen.files |= sources | set(sphinx.inventories.files)
        if planner.strategy.mode is Mode.WHOLE_SITE:
            self.stubs.make_if_postponed()
            rebuilt = sphinx.build_all(planner.strategy.reason)
        else:
            if not planner.strategy.reuses_pages:
                state.old = Index()
            rebuilt = Writer(state, Reader(state, self.stubs)).build()
        state.library |= set(filter(observer.tracks, in_setup.files - in_setup.written - sources))
        # Modules that only replayed pages import are still part of the library.
        earlier = map(job.local, state.old.library)
        self._keep_library(sphinx, new, {*state.library, *observer.imported, *earlier, *self._loaded_files()})
        return rebuilt

    def _keep_library(self, sphinx: Application, new: Index, paths: set[str]) -> None:
        """Store the library's sources, so that the next build can tell how deep a change to one goes."""
        job, observer = self.job, self.observer
        new.library = observer.digests(path for path in paths if not path.startswith(job.scratch))
        with observer.paused():
            for path in paths:
                source = observer.read(path) if path.endswith(".py") else None
                if source is not None:
                    new.sources[job.portable(path)] = self.store.put(
                        sphinx.placeholders.without_commit(source)
                    )

    def _loaded_files(self) -> list[str]:
        """The project's modules, with the compiled ones, whose import the observer does not see."""
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        return [path for path in files if isinstance(path, str) and self.observer.tracks(path)]

    def _with_preload(self, pages: Pages, index: Index) -> Pages:
        if self.task.wants_preload:
            pages.preload = preload.wanted(self.store, index)
        return pages
