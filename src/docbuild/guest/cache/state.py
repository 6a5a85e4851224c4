"""What reading and writing share: what has changed since the last build, and the records of both."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Callable

from ..application.reproducible import scrub_file
from ..application.start import Application
from ..describe import describe, digest, is_plain
from ..protocol import Mode
from ..tracking.observer import Observer, Seen
from .compiled import Compiled
from .extensions import Extensions
from .index import Index, Work
from .outline import logic, outline
from .store import Store
from .strategy import Planner
from .supported import documents_a_tool

# What work can need, beyond the files and variables that it read.
ALWAYS = "always"  # it ran a program, or shows the commit
LISTING = "listing"  # which files the checkout has
DOCUMENTS = "documents"  # which pages there are
LIBRARY = "library"  # any of the project's code, and the data that it reads
LOGIC = "logic"  # the same, docstrings and comments aside
EARLIER = "earlier"  # any page that was read before it
FOREIGN = "foreign"  # No change meets this need. It only marks a page that uses an unsupported directive.


@dataclass
class BuildState:
    sphinx: Application
    observer: Observer
    store: Store
    compiled: Compiled
    extensions: Extensions
    planner: Planner
    old: Index  # empty when nothing may be reused
    new: Index

    def __post_init__(self) -> None:
        old, new = self.old, self.new
        new.conf_values = _conf_values(self.sphinx)
        self.job = self.sphinx.job
        self.reasons = {ALWAYS: "it runs a program, or shows the commit"}  # for each need that is unmet
        self.edited: set[str] = set()  # the library's files that changed
        self.outlines: set[str] = set()  # those of them that changed outside bodies and docstrings
        self.library: set[str] = set()  # data files that the project's code has read
        self._logic_matters = self.planner.strategy.mode is Mode.EDITED_FIRST or any(
            LOGIC in reading.needs for reading in old.readings.values()
        )
        if old.listing != new.listing:
            self.reasons[LISTING] = "files were added or removed"
        if old.conf_values != new.conf_values:
            self.reasons[LIBRARY] = self.reasons[LOGIC] = "a value in conf.py changed"
        for path, recorded in old.library.items():
            if self.observer.digest(self.job.local(path)) != recorded:
                self._compare(path)

    def _compare(self, path: str) -> None:
        source = self.observer.read(self.job.local(path))
        before = self.store.get(self.old.sources[path]) if path in self.old.sources else None
        after = None if source is None else self.sphinx.placeholders.without_commit(source)
        if before == after and before is not None:
            return

        def differs(view: Callable[[bytes], object]) -> bool:
            try:
                return before is None or after is None or view(before) != view(after)
            except (SyntaxError, ValueError):
                return True

        why = f"it runs the project's code, and {self.job.relative_text(path)} changed"
        self.reasons.setdefault(LIBRARY, why)
        self.edited.add(path)
        if LOGIC not in self.reasons and self._logic_matters and differs(logic):
            self.reasons[LOGIC] = why
        if differs(outline):
            self.outlines.add(path)

    def outdated(self, work: Work) -> str | None:
        need = next((self.reasons[need] for need in sorted(work.needs) if need in self.reasons), None)
        return (
            self.observer.changed_file(work.files) or self.observer.changed_variable(work.variables) or need
        )

    def record(self, work: Work, seen: Seen) -> None:
        """Fill in `work` from what it was seen to do."""
        work.files = self.observer.digests(seen.files - seen.written)
        work.variables = self.observer.variables(seen.variables)
        work.warnings = seen.warnings
        work.needs.update([ALWAYS] * seen.outside + [LISTING] * seen.listed)
        with self.observer.paused():
            written = [path for path in sorted(seen.written) if os.path.isfile(path)]
            for path in written:
                work.outputs[self.job.portable(path)] = self.store.take(path, scrub_file(self.job, path))

    def restore(self, work: Work) -> None:
        with self.observer.paused():
            for path, name in work.outputs.items():
                # Unsupported code may hand the finished files to a program that edits them in place.
                self.store.restore(name, self.job.local(path), share=not self.extensions.sees_finished_files)
                self.observer.forget(self.job.local(path))

    def account(self, work: Work) -> None:
        """Count `work` as part of this build, whether it was done now or earlier."""
        seen = self.observer.seen
        seen.files.update(map(self.job.local, work.files))
        seen.variables.update(work.variables)
        seen.warnings += work.warnings
        seen.outside |= ALWAYS in work.needs


def setup_of(sphinx: Application, observer: Observer, extensions: Extensions) -> dict[str, str]:
    """Digests of the settings and extensions, each under the reason to give if it differs."""
    job = sphinx.job
    code = {os.path.join(job.conf, "conf.py"), os.path.join(job.conf, "docutils.conf"), *extensions.files()}
    library = () if documents_a_tool(job) else job.library
    code.update(path for path in observer.imported if not path.startswith(library))
    code.update(os.path.join(job.root, name) for name in job.listing if name.endswith(".po"))
    setup = {
        f"{job.relative_text(path)} changed": digest(
            sphinx.placeholders.without_commit(observer.read(path) or b"")
        )
        for path in sorted(code)
        if observer.tracks(path)
    }
    values: dict[str, Any] = {option.name: option.value for option in sphinx.app.config}
    values.update(builder=job.builder, tags=set(sphinx.app.tags), docs=job.docs)
    setup.update(
        {f"`{name}` changed": digest(job.portable(describe(value))) for name, value in values.items()}
    )
    setup["a value that conf.py uses changed"] = digest(job.portable(repr(extensions.data)))
    return setup


def _conf_values(sphinx: Application) -> str:
    """A digest of the values that opaque code in conf.py may read."""
    values = {
        name: value for name, value in sphinx.conf.items() if is_plain(value) and not name.startswith("__")
    }
    return digest(sphinx.job.portable(describe(sphinx.placeholders.hide([values, sphinx.job.version]))))
