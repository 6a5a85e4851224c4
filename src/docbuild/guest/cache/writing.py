"""Writes the pages whose content or surroundings changed, side by side, and restores the rest."""

from __future__ import annotations

import os
from typing import Any, Iterable, Iterator

from ..describe import describe, difference, digest
from ..protocol import Progress
from ..sphinx_api import search, speedups, startup, write_phase
from ..tracking.lookups import TREES, Lookups
from ..tracking.tables import ALL
from . import doctrees, forks
from .adapters.viewcode import SourcePages
from .index import Writing
from .reading import Reader
from .sidebars import Sidebars
from .state import ALWAYS, EARLIER, FOREIGN, LIBRARY, LISTING, BuildState
from .store import pickle_as_text

_INDEX = "genindex"
_FEW = 3


class Writer:
    def __init__(self, state: BuildState, reader: Reader) -> None:
        self.state = state
        self.job = state.job
        self.app = state.sphinx.app
        self.builder = self.app.builder
        self.planner = state.planner
        self.reader = reader
        self.lookups = Lookups(self.job, self.app.env, self.reader.recorder.tables)
        self.reasons: dict[str, str] = {}  # why each page was written
        self._show = False
        self._usual = write_phase.Loop(self.builder, self.write_all)
        doctrees.serve_from_store(state, self.lookups)

    def build(self) -> dict[str, str]:
        """Have Sphinx build, with our loops in place of its own. Returns why each page was rendered."""
        speedups.leave_environment_unsaved(self.app)
        speedups.prepare_states_when_used()
        write_phase.skip_needless_todo_lists()
        if startup.folder_class(self.app) is not str:
            pickle_as_text(startup.folder_class(self.app))
        self.app.build()
        strategy = self.planner.strategy
        return {
            self.state.sphinx.page(name): reason if strategy.reuses_pages else strategy.reason
            for name, reason in self.reasons.items()
        }

    def write_all(self, docnames: Iterable[str]) -> None:
        state, old, new = self.state, self.state.old, self.state.new
        self.lookups.start(self.builder, {name: reading.doctree for name, reading in new.readings.items()})
        self._source_pages = SourcePages(self.app, state.observer, new.readings)
        if self.builder.indexer:
            speedups.index_words_quickly(self.builder.indexer)
        snapshot = state.extensions.snapshot(library=False)
        new.common = self._common(snapshot)
        keys = {name: new.readings[name].doctree + new.readings[name].key for name in docnames}
        keys.update(self._source_pages.keys())
        keys.update({_INDEX: ""} if self.builder.use_index else {})
        strategy = self.planner.strategy
        everything = difference(old.common, new.common) if strategy.reuses_pages else strategy.reason
        # A live preview shows each page as it is written, the edited ones first, unless an import failed.
        self._show = "failed to import" not in str(state.observer.seen.warnings)
        edited = (
            []
            if everything
            else [name for name in self.reader.reasons if self._outdated(name, keys[name], {})]
        )
        written = self._write(edited, snapshot) if 0 < len(edited) <= _FEW else {}
        self.reader.check_postponed()
        snapshot = state.extensions.snapshot(library=False)
        changed = {} if everything else self.lookups.changed(old.tables)
        for name, key in keys.items():
            why = everything or self._outdated(name, key, changed)
            if why:
                self.reasons[name] = self.reader.reasons.get(name, why)
        rest = sorted(
            (name for name in self.reasons if name not in written),
            key=lambda name: name not in self.reader.reasons,
        )
        if len(rest) > _FEW and not state.extensions.opaque_writing:
            Sidebars(self.app, state.observer, self.lookups)
        written.update(self._write(rest, snapshot))
        sources = {str(self.app.env.doc2path(name)) for name in new.readings}
        for name, key in keys.items():
            if name in written:
                writing = written[name]
                writing.key = key
            else:
                writing = old.writings[name]
                state.restore(writing)
            new.writings[name] = writing
            new.ran_program |= ALWAYS in writing.needs
            state.account(writing)
            if state.extensions.opaque_writing:  # That code may have read a file once, for all pages.
                state.library.update(set(map(self.job.local, writing.files)) - sources)
            self.builder.images.update(
                {self.job.local(path): image for path, image in writing.images.items()}
            )
            if writing.words:
                with state.observer.paused():
                    search.add(self.builder.indexer, name, state.store.get_object(writing.words))
        new.tables = self.lookups.digests(
            sorted({name for each in new.writings.values() for name in each.tables})
        )
        self._source_pages.finish()

    def _common(self, snapshot: dict[str, str]) -> dict[str, str]:
        """What every page shares, each under the reason to give if it differs."""
        job, observer = self.job, self.state.observer
        folders = [os.path.join(job.conf, folder) for folder in self.app.config.templates_path]
        folders += [str(folder) for folder in self.builder.theme.get_theme_dirs()]
        inside = tuple(os.path.join(os.path.normpath(folder), "") for folder in folders)
        templates = {
            path for path in (os.path.join(job.root, name) for name in job.listing) if path.startswith(inside)
        }
        observer.seen.files |= templates
        # A page links to each script and style sheet by its checksum.
        assets = {path for path in observer.seen.written if path.endswith((".css", ".js"))}
        jinja = getattr(self.builder.templates, "environment", None)
        parts = {
            "a template changed": observer.digests(templates),
            "a script or style sheet changed": observer.digests(assets),
            "an intersphinx inventory changed": observer.digests(self.state.sphinx.inventories.files),
            "the projects that intersphinx reaches changed": len(
                getattr(self.app.env, "intersphinx_cache", ())
            ),
            **{
                f"the templates' `{name}` changed": value
                for name, value in self.builder.globalcontext.items()
            },
            "a value for templates changed": jinja and jinja.globals,
            "an extension's data changed": [
                self.lookups.others(),
                self.state.extensions.sees_finished_files and snapshot,
            ],
        }
        return {reason: digest(job.portable(describe(value))) for reason, value in parts.items()}

    def _outdated(self, name: str, key: str, changed: dict[Any, set[Any]]) -> str | None:
        state = self.state
        earlier, reading = state.old.writings.get(name), state.new.readings.get(name)
        if earlier is None:
            return "it is new"
        if earlier.key != key:
            return "its source changed"
        if reading and FOREIGN in reading.needs and state.old.ran_program:
            return "it may share a generated image"
        if changed.keys() & earlier.tables:
            with state.observer.paused():
                lookups = state.store.get_object(earlier.lookups)
            for table, keys in changed.items():
                found = min(keys.intersection(lookups.get(table, ())), key=str, default=None)
                if found is not None:
                    return (
                        f"the site's {table[1]} changed" if found == ALL else f"it shows or links to {found}"
                    )
        why = state.outdated(earlier)
        return (
            f"{state.extensions.opaque_writing} may show anything"
            if why and EARLIER in earlier.needs
            else why
        )

    def _write(self, names: list[str], snapshot: dict[str, str]) -> dict[str, Writing]:
        state = self.state
        self.planner.assumed_independent |= len(names) < len(state.new.readings)

        def write_some(some: Iterator[str]) -> tuple[dict[str, Writing], str]:
            written = {name: self._write_one(name) for name in some}
            place = difference(snapshot, state.extensions.snapshot(library=False))
            return written, place and f"{place} keeps data across pages"

        unsupported = (
            extension
            for name, extension in self.app.extensions.items()
            if not state.extensions.supports_module(name)
        )
        safe = all(extension.parallel_write_safe for extension in unsupported)
        if safe and self.planner.strategy.independent_pages and forks.processes(self.job, len(names)) > 1:
            self.planner.assumed_independent = True
            results = forks.spread(self.job, write_some, names)
        else:
            results = [write_some(iter(names))]
        for _, state_left in results:
            if state_left:
                self.planner.pages_share_state(state_left)
        return {name: result for written, _ in results for name, result in written.items()}

    def _write_one(self, name: str) -> Writing:
        state, builder = self.state, self.builder
        search.clear(builder.indexer)
        builder.images = {}
        with state.observer.scope() as seen, self.lookups.watching() as looked_up:
            self._render(name)
        # Jinja loads a template for the first page alone, so templates count as common to all pages.
        writing = Writing(
            images={self.job.portable(str(path)): image for path, image in builder.images.items()}
        )
        seen.files = {path for path in seen.files if not path.startswith(self.job.html)}
        # A warning about the sidebar names a line in another page.
        places = (warning.partition(":")[0] for warning in seen.warnings if "toctree" in warning)
        seen.files |= {os.path.join(self.job.root, place) for place in places}
        state.record(writing, seen)
        if state.extensions.opaque_writing:
            writing.needs.update([LIBRARY, LISTING, EARLIER])
        looked_up[TREES].pop(name, None)  # A page's own tree is part of its key.
        lookups = {table: list(keys) for table, keys in looked_up.items() if keys}
        writing.tables = list(lookups)
        words = search.share_of(builder.indexer, name)
        with state.observer.paused():
            writing.lookups = state.store.put_object(lookups)
            writing.words = state.store.put_object(words) if words else ""
        search.clear(builder.indexer)
        builder.images = {}
        self.job.send(Progress("Writing", state.sphinx.page(name) if self._show else ""))
        return writing

    def _render(self, name: str) -> None:
        if name in self.state.new.readings:
            self._usual.write_pages([name])
        elif name == _INDEX:
            self._usual.write_index()
        else:
            self._source_pages.write(name)
