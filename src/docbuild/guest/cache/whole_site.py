"""Keeps a finished site, and gives it back when nothing that its build read has changed."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from ..application import reproducible
from ..application.placeholders import Placeholders
from ..application.start import Application
from ..describe import digest
from ..protocol import Pages
from ..tracking.observer import Observer, Seen
from .index import Index, Inputs
from .store import Store


class WholeSite:
    """There are two moments to find that nothing has changed: before Sphinx starts, and once it is set up.

    The second is for a conf.py that runs a program, as many do to ask git for the version.
    """

    def __init__(self, observer: Observer, store: Store, out: str) -> None:
        self.job = observer.job
        self.observer = observer
        self.store = store
        self.out = out

    def is_unchanged_before_setup(self, last: Index) -> bool:
        return time.time() < last.expires and self._holds(last.from_start, self._start_key())

    def is_unchanged_after_setup(self, sphinx: Application, last: Index, new: Index) -> bool:
        return self._holds(last.after_setup, _setup_key(sphinx, new))

    def _holds(self, inputs: Inputs | None, key: str) -> bool:
        if inputs is None or not inputs.repeatable or inputs.key != key:
            return False
        return not (
            self.observer.changed_variable(inputs.variables) or self.observer.changed_file(inputs.files)
        )

    def restore(self, last: Index) -> Pages:
        """Put the last build's files in place, and give its answer with this commit's stamp."""
        assert last.pages
        for path, name in last.outputs.items():
            self.store.restore(name, os.path.join(self.out, path))
        placeholders = Placeholders(self.job, last.declared_versions)
        for date in last.dates:
            placeholders.date(*date)
        return replace(last.pages, stamp=placeholders.stamp, tokens=placeholders.tokens())

    def save(self, sphinx: Application, new: Index, in_setup: Seen) -> None:
        """Store the files that Sphinx wrote, with all that they depend on, and move them into place."""
        new.declared_versions, new.dates = sphinx.placeholders.declared, sphinx.placeholders.dates
        with self.observer.paused():
            shows_commit = self._keep_files(sphinx, new)
            self._keep_inputs(
                sphinx, new, in_setup, repeatable=not (shows_commit or self.observer.seen.outside)
            )
            self.store.save_index(new)
        os.rename(self.job.html, self.out)

    def _keep_files(self, sphinx: Application, new: Index) -> bool:
        """Returns whether a file that is not a page's shows the commit. Pages record that for themselves."""
        job, written = self.job, self.observer.seen.written
        stored = {
            job.local(path): name for work in new.writings.values() for path, name in work.outputs.items()
        }
        shows_commit = False
        for path in reproducible.site_files(job):
            if path in stored and path not in written and os.stat(path).st_nlink > 1:
                name = stored[path]  # It is still a link to the store's file.
            else:
                data = reproducible.scrub_file(job, path)
                shows_commit |= sphinx.placeholders.mentioned_in(data)
                name = self.store.take(path, data)
            new.outputs[os.path.relpath(path, job.html)] = name
        return shows_commit

    def _keep_inputs(self, sphinx: Application, new: Index, in_setup: Seen, repeatable: bool) -> None:
        job, observer, seen = self.job, self.observer, self.observer.seen
        read_later = seen.files - (seen.written - in_setup.written)
        read_later = {path for path in read_later if not path.startswith(job.scratch)}
        read_later |= set(filter(os.path.isfile, in_setup.written))
        new.after_setup = Inputs(
            _setup_key(sphinx, new),
            observer.digests(read_later),
            observer.variables(seen.variables),
            repeatable,
        )
        code = {*map(job.local, new.library), *observer.imported, os.path.join(job.conf, "conf.py")}
        read = (read_later | in_setup.files | code) - seen.written
        edits_checkout = not all(map(self._is_generated, seen.written))
        new.from_start = Inputs(
            self._start_key(),
            observer.digests(path for path in read if not self._is_generated(path)),
            observer.variables(seen.variables | in_setup.variables),
            # A release's key holds its commit, so asking git gives the same answer again.
            bool(job.release) or (repeatable and not in_setup.outside and not edits_checkout),
        )

    def _is_generated(self, path: str) -> bool:
        job = self.job
        is_new = path.startswith(job.root + os.sep) and path[len(job.root) + 1 :] not in job.listing
        return path.startswith(job.scratch) or (is_new and os.path.exists(path))

    def _start_key(self) -> str:
        """All that the request gives a build, but for a branch's commit, which is behind placeholders."""
        job = self.job
        layout = [job.docs, job.conf, job.builder, job.paths, job.modules, sorted(job.listing)]
        revision = [job.version, job.release, job.release and job.commit, job.name, job.dirty]
        return digest(job.portable(repr([layout, revision, job.overrides, time.gmtime(job.epoch).tm_year])))


def _setup_key(sphinx: Application, new: Index) -> str:
    return digest(repr([new.listing, len(getattr(sphinx.app.env, "intersphinx_cache", ()))]))
