"""Keeps a finished site, and gives it back when all that its build asked has the same answer."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from typing import Any

from ..application import reproducible
from ..application.placeholders import Placeholders
from ..application.start import Application
from ..digests import digest
from ..job import inside
from ..protocol import Forecast, Pages
from ..sphinx_api import write_phase
from ..tracking import answers
from .examples.runner import Examples
from .index import Index
from .reach import Reach
from .store import Store

# These follow from the rest.
_IN_MEMORY = (
    answers.CODE,
    answers.PLACE,
    answers.COMMON[0],
    answers.USE[0],
    answers.CHANCE[0],
    answers.EXAMPLE,
)


class WholeSite:
    def __init__(self, examples: Examples, store: Store, out: str) -> None:
        self.examples, observer = examples, examples.observer
        self.job, self.observer, self.store, self.out = observer.job, observer, store, out
        self.variables = os.environ.copy()

    def is_unchanged(self, last: Index) -> bool:
        is_same = time.time() < last.expires and not last.whole.leaves and last.whole.key == self._key(last)
        return is_same and not self.observer.changed(last.whole.asked)

    def restore(self, last: Index) -> Pages:
        """Put the last build's files in place, and give its answer with this commit's stamp."""
        for path, name in last.whole.outputs.items():
            self.store.restore(name, os.path.join(self.out, path))
        return self._restamped(last)

    def forecast(self, last: Index) -> Forecast:
        files = {path: f"{self.store.folder}/{name}" for path, name in last.whole.outputs.items()}
        return Forecast(replace(self._restamped(last), files={}, warnings=[]), files)

    def _restamped(self, last: Index) -> Pages:
        assert last.pages
        placeholders = Placeholders(self.job, last.declared_versions)
        for date in last.dates:
            placeholders.date(*date)
        return replace(last.pages, stamp=placeholders.stamp, tokens=placeholders.tokens())

    def write_on_all_cores(self, sphinx: Application) -> None:
        """Reading stays in one process, as its order decides on duplicates and on the names of images."""
        observer = self.observer
        notes: list[Any] = [observer.seen.asked, observer.seen.written, observer.library, observer.imported]
        notes.append(observer.touched)

        def hear(theirs: list[Any]) -> None:
            for ours, more in zip(notes, theirs):
                ours.update(more)

        write_phase.hear_from_workers(lambda: notes, hear)
        sphinx.app.connect("env-updated", lambda *_: sphinx.use_cores())

    def save(self, sphinx: Application, new: Index, more_files: list[str]) -> None:
        """Store the files that Sphinx wrote, with all that they depend on, and move them into place."""
        new.declared_versions, new.dates = sphinx.placeholders.declared, sphinx.placeholders.dates
        self._keep_files(sphinx, new)
        self._keep_questions(new, more_files)
        assert new.pages
        new.pages.files = {path: name[:16] for path, name in new.whole.outputs.items()}
        os.rename(self.job.html, self.out)

    def _keep_files(self, sphinx: Application, new: Index) -> None:
        job, written = self.job, self.observer.seen.written
        steps = (step for writing in new.writings.values() for step in writing.parts)
        stored = {job.local(path): name for step in steps for path, name in step.outputs.items()}
        for path in reproducible.site_files(job):
            if path in stored and path not in written and os.stat(path).st_nlink > 1:
                name = stored[path]  # It is still a link to the store's file.
            else:
                data = reproducible.scrub_file(job, path)
                if sphinx.placeholders.mentioned_in(data):
                    new.whole.leaves = "it shows the commit"
                name = self.store.take(path, data)
            new.whole.outputs[inside(job.html, path)] = name

    def _keep_questions(self, new: Index, more_files: list[str]) -> None:
        job, observer, whole = self.job, self.observer, new.whole
        files = [
            *new.sources,
            *observer.compiled_modules(),
            *map(job.portable, [*observer.imported, *more_files]),
        ]
        questions = {*observer.seen.asked, *observer.library, *new.templates}
        for record in self.examples.history.values():
            questions.update(self.examples.usage.questions(record))
            observer.touched.update(map(job.local, record.searched))
            whole.leaves = whole.leaves or record.once
        questions.update((answers.CONTENT, path) for path in files)
        new.reach = Reach.of(job, observer.touched, questions)
        observer.answers.variables = self.variables
        for kind, subject in questions:
            # The key says which files there are, and the build makes the same files from the same input.
            is_known = subject == "<root>" or job.is_generated(job.local(subject))
            if kind not in _IN_MEMORY and (kind == answers.ENTRY_STATS or not is_known):
                whole.asked[kind, subject] = observer.answer(kind, subject)
        written = {
            *observer.seen.written,
            *(job.local(path) for each in new.readings.values() for path in each.outputs),
        }
        if not all(map(job.is_generated, written)):
            whole.leaves = "it edits the checkout"
        whole.key = self._key(new)

    def _key(self, index: Index) -> str:
        """All that the request gives a build, but for a branch's commit, which is behind placeholders."""
        job = self.job
        files = index.reach.within(job), job.link_targets
        layout = [job.docs, job.conf, job.builder, job.paths, job.modules, files]
        call = [job.workdir, job.tags, job.defines, job.as_hosted, job.overrides]
        revision = [job.version, job.release, job.release and job.commit, job.name, job.dirty]
        return digest(job.portable(repr([layout, revision, call, time.gmtime(job.epoch).tm_year])))
