"""Renders a site, doing as little as leaves the result equal to a clean build's."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Callable, ContextManager

from ..application import provenance
from ..application.placeholders import Placeholders
from ..application.start import Application, Hooks, start
from ..job import Job
from ..protocol import Mode, Pages, Render, Restart
from ..sphinx_api import interpreter, speedups, startup, stubs
from ..standby import Standby
from ..tracking import chance
from ..tracking.answers import VARIABLE
from ..tracking.observer import Observer
from . import forks, preload
from .adapters import autosummary, logos
from .compiled import Compiled
from .examples import tools
from .examples.records import Records
from .examples.runner import Examples
from .index import Index
from .store import Store
from .strategy import Planner, StartOver
from .whole_site import WholeSite

if TYPE_CHECKING:
    from .sketch import Sketch

_WORTH_A_SKETCH = 30  # pages; fewer are checked in no time


def render(job: Job, task: Render, standby: Standby | None) -> Pages | Restart:
    build = _Build(job, task, standby)
    try:
        return build.run()
    except StartOver as request:
        return Restart(request.strategy)
    except Exception as error:
        vars(error)["docbuild_example"] = build.examples.blame(error)
        raise
    finally:
        build.examples.in_process.close()


class _Build(Hooks):
    def __init__(self, job: Job, task: Render, standby: Standby | None) -> None:
        super().__init__()
        self.job, self.task, self.standby = job, task, standby
        self.planner = Planner(task.strategy)
        self.store = Store(job, task.store, task.tools)
        self.last: Index | None = self.store.load_index() if task.strategy.reuses_pages else None
        self.new = Index()
        self.rebuilt: dict[str, str] = {}  # These three are for the answer; see `Pages`.
        self.repeated: dict[str, str] = {}
        self.cache_limit = ""
        self.sketch: Sketch | None = None
        self._find_intact: Callable[[], list[str]] = list  # among the last build's files
        self.observer = Observer(job)
        self.observer.ignored += (task.store + os.sep,)
        records = Records(job, os.path.join(task.store, "examples"), task.tools)
        self.examples = Examples(self.observer, records, task.build, task.reuses_examples)
        self.site = WholeSite(self.examples, self.store, task.out)

    def warn(self, text: str) -> None:
        self.observer.seen.warnings.append(text)

    def clock_was_read(self) -> None:
        self.observer.ask(VARIABLE, "SOURCE_DATE_EPOCH")

    def unobserved(self) -> ContextManager[object]:
        return self.observer.paused()

    def setup(self, app: Any, placeholders: Placeholders) -> None:
        self.examples.usage.begin(placeholders)
        tools.adapt(self.examples, app)
        if self.planner.strategy.mode < Mode.WHOLE_SITE:
            stubs.import_quickly()
            logos.keep_apart(app)
            autosummary.write_quickly(app, self.observer)
        if self.task.wants_forecast and self.last and self.last.readings:
            with self.observer.paused():
                self.job.send(self.site.forecast(self.last))

    def run(self) -> Pages:
        last = self.last
        if last and self.task.reuses_site and self.site.is_unchanged(last):
            pages = self._with_preload(self.site.restore(last), last)
            pages.lacks_standby = bool(self.standby and not self.standby.is_ready) and last.is_worth_a_sketch
            return pages
        if last:
            outputs = last.whole.outputs.values()
            self._find_intact = forks.aside(self.job, lambda: [*filter(self.store.has, outputs)])
            self.store.complete(last)
        self.compiled = Compiled(self.observer, last.compiled if last else {})
        chance.begin()
        interpreter.keep_assembled_patterns(self.compiled.pattern)
        self.observer.install(self.compiled.code)
        with self.observer.paused():
            self.planner.consider_sphinx(self.job)
        speedups.keep_compiled_templates(self.compiled.template)
        if self.planner.strategy.mode < Mode.WHOLE_SITE:
            speedups.merge_globals_quickly()
            startup.report_warnings_at_once()
            speedups.keep_module_analyses(self.compiled.analysis)
            speedups.keep_source_ranges(self.compiled.analysis)
        with start(self.job, self) as sphinx:
            return self._build(sphinx)

    def _build(self, sphinx: Application) -> Pages:
        observer, new = self.observer, self.new
        with observer.paused():
            self.store.intact.update(self._find_intact())
        # Having given up, a build still notes its settings, so that the next one can remember.
        if self.planner.strategy.mode < Mode.WHOLE_SITE or self.task.strategy.mode is Mode.WHOLE_SITE:
            self._build_pages(sphinx)
        else:  # The versions are untested, and nothing says that pages share state.
            self.site.write_on_all_cores(sphinx)
        if self.planner.strategy.mode is Mode.WHOLE_SITE:
            self.cache_limit = self.planner.strategy.reason
            self.rebuilt = sphinx.build_all(self.cache_limit)
        with observer.paused():
            ran = self.examples.finish()
            new.strategy, new.compiled = self.planner.strategy, self.compiled.entries
            put_parts = forks.aside(self.job, lambda: self.store.put_parts(new))
            copies = provenance.imported_copies(self.job)
            new.is_worth_a_sketch = len(new.readings) >= _WORTH_A_SKETCH and forks.can_fork()
            new.expires = sphinx.inventories.expires
            new.pages = sphinx.pages(
                sphinx.sources(), observer.seen.warnings, provenance.differing(copies), {}
            )
            for record in self.examples.history.values():
                page = sphinx.page(record.step.page)
                new.pages.with_examples[page] = record.unsteady or new.pages.with_examples.get(page, False)
            preload.remember(observer, new)
            conf = os.path.join(self.job.conf, "conf.py")
            self.site.save(sphinx, new, [conf, *copies, *copies.values(), *sphinx.inventories.files])
            new.parts = put_parts()
            self.store.save_index(new)
            if self.standby:
                self.standby.replace(self.sketch.prepare() if self.sketch and new.is_worth_a_sketch else None)
        pages = replace(
            new.pages,
            rebuilt=self.rebuilt,
            repeated=self.repeated,
            cache_limit=self.cache_limit,
            examples=ran,
        )
        return self._with_preload(pages, new)

    def _build_pages(self, sphinx: Application) -> None:
        # Importing these loads much of Sphinx, which a build that reuses the whole site never needs.
        from . import setup
        from .reading import Reader
        from .state import BuildState
        from .writing import Writer

        observer, planner, new = self.observer, self.planner, self.new
        with observer.paused():
            state = BuildState(sphinx, self.examples, self.store, self.compiled, planner, new)
            observer.owners.setting_up = False
            new.setup = setup.digests(state)
            planner.consider_last_build(self.last, self.store.why_none, new.setup)
            if planner.strategy.mode is Mode.WHOLE_SITE:
                return
            last = self.last or Index()
            state.begin(last if planner.strategy.reuses_pages else Index(), last.was_damaged)
            writer = Writer(state, Reader(state))
        self.rebuilt, self.repeated = writer.build()
        if self.standby:
            from .sketch import Sketch

            self.sketch = Sketch(state, writer.usual.write_pages)
        with observer.paused():
            self.cache_limit = state.finish()

    def _with_preload(self, pages: Pages, index: Index) -> Pages:
        if self.task.wants_preload:
            pages.preload = preload.wanted(self.store, index)
        return pages
