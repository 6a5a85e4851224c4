"""Writes the pages whose content or surroundings changed, and restores the rest."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from typing import Any, Callable, ContextManager, Iterable, Iterator

from ..application.reproducible import site_files
from ..digests import difference
from ..protocol import Progress
from ..sphinx_api import read_phase, search, source_listings, speedups, startup, write_phase
from ..sphinx_api.env_tables import IMAGES, Name
from ..tracking.answers import CONTENT
from ..tracking.lookups import TREES, Lookups
from ..tracking.observer import Seen
from ..tracking.tables import Effects
from ..tracking.values import Picture
from ..tracking.watched import ALL, SIZE
from . import doctrees
from .adapters import drawings
from .adapters.source_links import SourcePages
from .index import Step, Writing
from .old_sidebars import OldSidebars
from .reading import Reader
from .schedule import Phase
from .sidebars import Sidebars
from .state import BuildState
from .store import pickle_as_text

_INDEX = "./genindex"  # A project may have a page of that name too, to list it in a toctree.
_EDITED = "its source changed"
_LONG = 50_000  # characters of a page's body


class _SameTemplate(BaseException):
    """The rest of the page is as it was."""


class Writer(Phase[Writing]):
    def __init__(self, state: BuildState, reader: Reader) -> None:
        super().__init__(state)
        self.reader, self.builder = reader, state.app.builder
        self._keys: dict[str, str] = {}
        self._changed: dict[Name, set[Any]] = {}  # the keys of each table with other entries than last time
        self._unsteady: set[Name] = set()  # tables that change while pages are written
        self._old, self._why_none = state.old.writings, state.planner.why_none
        self._page, self._earlier, self._name = Writing(), Writing(), ""
        self._step = ExitStack()
        self._tree: Any = None  # of the current page, as its hooks get it
        self.usual = write_phase.Loop(self.builder, self._write_all, self._write_index)
        startup.wrap_handlers(self.app, "html-collect-pages", "sphinx.ext.viewcode", self._write_sources)
        drawings.watch(state.observer, self.app.config)
        self._old_sidebars = OldSidebars(state)
        self._sidebars = Sidebars(state, self._old_sidebars)
        doctrees.serve_from_store(state)
        read_phase.on_files_added(self.app.env, image=self._note_image, download=self._note_download)

    def _note_image(self, _path: str) -> None:
        """Its name depends on the images before it, and changes those of later ones."""
        if self._page.parts:
            self.state.tables.note(IMAGES, ALL, writes=True)

    def _note_download(self, _path: str) -> None:
        if self._page.parts:
            self.state.observer.seen.leaves = "it gains a download as it is written"

    def build(self) -> tuple[dict[str, str], dict[str, str]]:
        """Have Sphinx build with our loops. Returns why each page was rendered, and why worked on at all."""
        speedups.leave_environment_unsaved(self.app)
        speedups.prepare_states_when_used()
        speedups.walk_trees_flatly()
        write_phase.skip_needless_todo_lists()
        if startup.folder_class(self.app) is not str:
            pickle_as_text(startup.folder_class(self.app))
        self.app.build()
        with self.state.observer.paused():
            self.state.new.tables = self.state.store.put_object(self._lookups.digests)
        writings = self.state.new.writings
        for step in (step for each in writings.values() for step in each.parts):
            self._mark_unsteady(step)
        page, read = self.state.sphinx.page, self.reader.reasons
        reasons = {name: read.get(name, why) if why == _EDITED else why for name, why in self.reasons.items()}
        rendered = {page(name): why for name, why in reasons.items() if writings[name].rendered}
        return rendered, {page(name): why for name, why in {**reasons, **read}.items()}

    def _write_all(self, docnames: Iterable[str]) -> None:
        state, old, new = self.state, self.state.old, self.state.new
        with state.observer.paused():
            trees = self._trees = doctrees.names(state)
            self._lookups = self._sidebars.lookups = self._old_sidebars.lookups = Lookups(state.tables, trees)
            if self.builder.indexer:
                speedups.index_words_quickly(self.builder.indexer)
            write_phase.around_template_loads(self.builder, self._for_all_pages)
            speedups.find_assets_once(self._for_all_pages)
            self._has_hooks = state.foreign.hooks_into("html-page-context")
            write_phase.before_hooks_and_template(self.builder, self._before_hooks, self._before_template)
            state.foreign.begin_phase(writing=True)
            new.common = self._common()
            template = state.observer.changed(old.templates)
            everything = (
                "a template changed" if template else old.common and difference(old.common, new.common)
            )
            if everything:
                self._old, self._why_none = {}, everything
            else:
                new.templates.update(old.templates)
                self._changed = self._lookups.changed(
                    state.store.get_object(old.tables) if old.tables else {}
                )
        # A live preview shows each page as it is written, unless an import failed.
        self._show = "failed to import" not in str(state.observer.seen.warnings)
        self._write({name: trees[name] for name in docnames})

    def _for_all_pages(self) -> ContextManager[object]:
        return self.state.observer.scope(Seen(self.state.new.templates))

    def _write_index(self) -> None:
        self._write({_INDEX: ""})

    def _write_sources(self, collect: Callable[[Any], Iterator[Any]]) -> Callable[[Any], Iterator[Any]]:
        def collecting(app: Any) -> Iterator[Any]:
            self._source_pages, self._collect = SourcePages(self.state), collect
            self._write(self._source_pages.keys())
            source_listings.reset(app.env, self._source_pages.modules)  # This leaves it only the overview.
            yield from collect(app)

        return collecting

    def _write(self, keys: dict[str, str]) -> None:
        state, builder, self._keys = self.state, self.builder, keys
        with search.set_aside(builder.indexer):
            images, done = builder.images, dict(self.run(list(keys), self._old, self._why_none))
        builder.images = images
        state.new.writings.update(done)
        with state.observer.paused():
            for name, writing in done.items():
                images.update({self.job.local(path): image for path, image in writing.images.items()})
                if writing.words:
                    search.add(builder.indexer, name, state.store.unpack(writing.words))
                for step in writing.parts if name in self.reasons else ():
                    self._lookups.take(state.store.unpack(step.lookups)[0])

    def _common(self) -> dict[str, str]:
        """What every page shares, each under the reason to give if it differs."""
        state = self.state

        def contents(paths: Iterable[str]) -> list[object]:
            return [
                (path, state.observer.answer(CONTENT, path)) for path in sorted(map(self.job.portable, paths))
            ]

        # A page links to each script and style sheet by its checksum.
        assets = (path for path in site_files(self.job) if path.endswith((".css", ".js", ".mjs")))
        parts = {
            "a script or style sheet changed": contents(assets),
            "an intersphinx inventory changed": write_phase.inventories(self.app.env),
            **{f"the templates' `{name}` changed": each for name, each in self.builder.globalcontext.items()},
        }
        return {reason: state.values.digest(value) for reason, value in parts.items()}

    def outdated(self, name: str, record: Writing, fresh: bool) -> str | None:
        if record.parts[0].key != self._keys[name]:
            return _EDITED
        return next(filter(None, (self._outdated_step(step, fresh) for step in record.parts)), None)

    def _outdated_step(self, step: Step, fresh: bool = False) -> str | None:
        self._mark_unsteady(step)
        changed = {} if fresh else self._changed
        if not step.leaves and (step.has_entries or changed.keys() & step.tables):
            with self.state.observer.paused():
                lookups, entries, _ = self.state.store.unpack(step.lookups)
                conflict = self.state.tables.conflict(Effects(entries))
            if conflict:
                return conflict
            for table, keys in changed.items():
                found = min(keys.intersection(lookups.get(table, ())), key=str, default=None)
                if found is not None:
                    is_whole = found in (ALL, SIZE)
                    return f"the site's {table[1]} changed" if is_whole else f"it shows or links to {found}"
        return self.state.outdated(step, fresh)

    def _mark_unsteady(self, step: Step) -> None:
        for table in self._unsteady.intersection(step.tables):
            step.leaves = step.leaves or f"an extension keeps data across pages in {table[1]}"

    def replay(self, name: str, record: Writing, fresh: bool) -> None:
        for step in record.parts:
            self.state.restore(step)

    def do(self, name: str, earlier: Writing | None) -> Writing:
        state, builder = self.state, self.builder
        # A result of this build that did not hold in its turn is no measure for the last build's lookups.
        earlier = self._earlier = self._old.get(name) or Writing()
        page, self._name = Writing(), name
        self._page, builder.images = page, {}
        search.clear(builder.indexer)
        for step in earlier.parts:
            self._mark_unsteady(step)
        with state.observer.paused():
            self._old_sidebars.begin(earlier.parts, self._changed)
        if name not in self._trees and name != _INDEX:
            self._source_pages.prepare(name)
        has_body = earlier.body and earlier.parts[0].key == self._keys[name]
        lent = state.lenders[name].lent if name in state.lenders else []
        before = state.values.digest(lent, places=False)
        try:
            with suppress(_SameTemplate), self._step:
                if has_body and not self._outdated_step(earlier.parts[0]):
                    page.parts, page.rendered = earlier.parts[:1], False
                    page.body, page.words, page.images = earlier.body, earlier.words, earlier.images
                    state.restore(page.parts[0])
                    with state.observer.paused():
                        write = write_phase.resume_page(builder, state.store.get_pickle(page.body))
                    self._next_step("")
                    write()
                else:
                    self._next_step(self._keys[name])
                    self._render(name)
        finally:
            self._page = Writing()
        with state.observer.paused():
            if before != state.values.digest(lent, places=False):
                page.parts[0].leaves = "an extension holds a part of it that changes as it is written"
                self._unsteady.update(table for table, _ in lent)
            words = search.share_of(builder.indexer, name)
            page.words = state.store.pack(words) if words else page.words
            page.images = {
                self.job.portable(str(path)): each for path, each in builder.images.items()
            } or page.images
        if page.rendered and not (state.observer.in_worker and any(step.leaves for step in page.parts)):
            self.job.send(Progress("Writing", state.sphinx.page(name) if self._show else ""))
        return page

    def _render(self, name: str) -> None:
        if name in self._trees:
            self.usual.write_pages([name])
        elif name == _INDEX:
            self.usual.write_index()
        else:
            with self.state.observer.paused():  # The page's key stands for all that this reads.
                page = next(self._collect(self.app))
            self.builder.handle_page(*page)

    def _next_step(self, key: str) -> None:
        """End the step that is being recorded, and begin another."""
        state, step = self.state, Step(key)
        self._step.close()
        self._page.parts.append(step)

        def finish() -> None:
            used[TREES].pop(self._name, None)  # A page's own tree is part of its key.
            # An extension's own tables may change from page to page, so each answer is kept with its step.
            entries = {table: each for table, each in effects.seen.items() if state.tables.is_foreign(table)}
            lookups = {
                table: [key for key in used[table] if key not in entries.get(table, ())] for table in used
            }
            lookups = {table: keys for table, keys in lookups.items() if keys}
            step.has_entries = bool(entries)
            # A warning about the sidebar names a line in another page.
            for place in (each.partition(":")[0] for each in step.warnings if "toctree" in each):
                question = (CONTENT, self.job.portable(os.path.join(self.job.root, place)))
                step.asked[question] = state.observer.answer(*question)
            changed = {*effects.written, *(table for table, each in effects.created.items() if each)}
            self._unsteady |= changed
            step.tables = list({*lookups, *changed})
            self._mark_unsteady(step)
            with state.observer.paused():
                step.lookups = state.store.pack((lookups, entries, self._old_sidebars.cuts(step, lookups)))

        self._step.callback(finish)
        effects = self._step.enter_context(state.recording(step, self._lookups.more))
        used = state.tables.keys

    def _can_divide(self, steps: int) -> bool:
        """Foreign code that waits for the page to be finished may carry anything from step to step."""
        is_split = self._name == _INDEX and self.app.config.html_split_index
        return len(self._page.parts) == steps and not (
            is_split or self.state.observer.owners.foreign_code_is_running()
        )

    def _before_hooks(self, *args: Any, **kwargs: Any) -> None:
        self._tree = kwargs.get("event_arg")
        if self._can_divide(1):
            self._next_step("")
            with self.state.observer.paused(), suppress(Exception):  # Not every node can be stored.
                body = write_phase.suspend_page(self.builder, args, kwargs)
                self.state.look_for_commit(self._page.parts[0], body)
                self._page.body = self.state.store.put_pickle(body)

    def _before_template(self, template: str, context: Any) -> None:
        state, page, earlier = self.state, self._page, self._earlier.parts[2:]
        if not page.parts or not self._has_hooks:
            page.rendered = True
            return
        divides = self._can_divide(2)
        if divides:
            self._step.close()
        # Describing a long page's tree takes far longer than the template that it might spare.
        left_out = [self._tree] * (page.rendered and len(str(context.get("body"))) > _LONG)
        with state.observer.paused():
            picture = Picture(state.values, [template, context], state.foreign.roots, without=left_out)
        key = os.urandom(8).hex() if left_out else picture.digest
        if divides and earlier and earlier[0].key == key and not self._outdated_step(earlier[0]):
            page.parts += earlier
            state.restore(earlier[0])
            raise _SameTemplate
        if divides:
            self._next_step(key)
        page.rendered = True
        state.foreign.may_run(picture)  # A hook may have made a function just for the template.
