"""Has Sphinx read one page, and records all that the result depends on and all that it changed."""

from __future__ import annotations

import os
import re
from typing import Any, Callable

from ..describe import difference
from ..sphinx_api import read_phase
from ..tracking.tables import ALL, Tables
from .adapters import linkcode, plot_directive, viewcode
from .adapters.autodoc import Autodoc
from .index import Reading
from .state import ALWAYS, DOCUMENTS, EARLIER, FOREIGN, LIBRARY, LISTING, LOGIC, BuildState
from .supported import PLOTS


class Postponed(BaseException):
    """This page runs the project's code, which only the main process may do, in order."""


class Recorder:
    def __init__(self, state: BuildState) -> None:
        self.state = state
        self.job = state.job
        self.observer = state.observer
        self.app = state.sphinx.app
        self.env = self.app.env
        self.tables = Tables(self.env)
        self.autodoc = Autodoc(self.app, self.observer)
        self.postponing = False  # this is a worker process
        self.reading = Reading()  # of the current page; between pages, one that is thrown away
        self._library_snapshot: dict[str, str] | None = None
        self._watch()

    def key(self, name: str) -> str:
        path = str(self.env.doc2path(name))
        return f"{os.path.splitext(path)[1]} {self.observer.digest(path)}"

    def read(self, name: str) -> Reading:
        state, env = self.state, self.env
        reading = self.reading = Reading(key=self.key(name))
        self.autodoc.begin_page()
        viewcode.begin_page(env)
        self.observer.notes_sources = True
        if state.extensions.opaque_reading:
            self._runs_code()
        try:
            with self.observer.scope() as seen, self.tables.recording(name) as effects:
                read_phase.read_page(self.app, name)
        finally:
            self.reading = Reading()
        tree = os.path.join(self.job.doctrees, *f"{name}.doctree".split("/"))
        seen.written.discard(tree)
        noted = {
            os.path.abspath(os.path.join(self.job.docs, path)) for path in env.dependencies.get(name, ())
        }
        source = {str(env.doc2path(name))}
        state.library |= {
            path
            for path in seen.files - seen.written - noted - source
            if LIBRARY in reading.needs or path.startswith(self.job.library)
        }
        seen.files |= {
            path for path in noted if self.observer.tracks(path) and path not in self.observer.imported
        }
        state.record(reading, seen)
        with self.observer.paused():
            data = self.observer.read(tree) or b""
            reading.doctree = state.store.put_pickle(data)
            reading.effects = state.store.put_object(effects)
            os.unlink(tree)
        with self.observer.scope():
            self.autodoc.record(reading)
            viewcode.record(self.job, env, reading)
        if seen.warnings:  # A name or a file that is missing may turn up anywhere.
            reading.needs.update(
                [LISTING, LIBRARY] if re.search("import|autodoc", str(seen.warnings)) else [LISTING]
            )
        if reading.images and self.app.config.language not in (None, "en"):  # Images have translations.
            reading.needs.add(LISTING)
        if any(ALL in keys for keys in effects.seen.values()):
            reading.needs.add(EARLIER)
        if state.sphinx.placeholders.mentioned_in(data) or (name in env.reread_always and not seen.warnings):
            reading.needs.add(ALWAYS)
        if effects.unknown:
            state.planner.pages_share_state(f"an extension keeps data across pages in {effects.unknown}")
        return reading

    def state_left(self, snapshot: dict[str, str]) -> str:
        """Names code that has kept something from the pages that it saw since `snapshot` was taken."""
        before = {**(self._library_snapshot or {}), **snapshot}
        now = self.state.extensions.snapshot(library=self._library_snapshot is not None)
        own = self.state.extensions.snapshot(library=False)
        # The library's modules gain names as they are imported; conf.py's and the extensions' do not.
        place = difference(snapshot, own) or next(
            (name for name in before if now.get(name) != before[name]), ""
        )
        return place and f"{place} keeps data across pages"

    def _runs_code(self) -> None:
        if self.postponing:
            raise Postponed
        self.reading.needs.update([LIBRARY, LISTING])
        if self._library_snapshot is None:
            self._library_snapshot = self.state.extensions.snapshot(library=True)

    def _watch(self) -> None:
        def may_run_code(name: str, role: Any) -> bool:
            # autosummary's `autolink` imports its target.
            return name == "autolink" or not self.state.extensions.supports(role)

        read_phase.around_directives(self._run)
        read_phase.on_role_used(self.env, may_run_code, self._runs_code)
        read_phase.on_pages_listed(self.env, lambda: self.reading.needs.add(DOCUMENTS))
        read_phase.on_files_added(
            self.env,
            image=lambda path: self.reading.images.append(self.job.portable(path)),
            download=lambda path: self.reading.downloads.append(self.job.portable(path)),
        )
        linkcode.watch(self.app.config, self.state.sphinx.placeholders, lambda: self.reading)

    def _run(self, directive: Any, run: Callable[[], Any]) -> Any:
        # A domain wraps each of its directives in a subclass of its own.
        modules = {kind.__module__ for kind in type(directive).__mro__[:-1]} - {"typing", "abc"}
        is_autodoc = self.autodoc.note_directive(directive, modules)
        if modules & {"sphinx.domains.c", "sphinx.domains.cpp"}:
            self.state.planner.pages_share_state("the C and C++ domains keep data across pages")
        if PLOTS in modules and plot_directive.shares_context(directive):
            self.state.planner.pages_share_state("plots share their context")
        supported = all(map(self.state.extensions.supports_module, modules))
        if not supported or (PLOTS in modules and plot_directive.may_show_docstrings(directive)):
            self._runs_code()
            self.reading.needs.add(FOREIGN)
        elif PLOTS in modules:
            self.reading.needs.add(LOGIC)
        before, self.observer.notes_sources = self.observer.notes_sources, not is_autodoc
        try:
            return run()
        finally:
            self.observer.notes_sources = before
