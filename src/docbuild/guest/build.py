"""Runs one job, doing as little as leaves the result equal to a clean build's."""

from __future__ import annotations

import glob
import importlib
import os
import re
import shutil
import sys
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from .describe import digest
from .index import Index, Inputs
from .job import Job
from .observe import Observer, Seen
from .provenance import strangers
from .steady import scrub_file
from .store import Store, pickle_as_text
from .stubs import Stubs

if TYPE_CHECKING:
    from .application import Application


def run(job: Job) -> Any:
    shutil.rmtree(job.scratch, ignore_errors=True)
    os.makedirs(job.scratch)
    os.chdir(job.conf)
    sys.path[:] = [*job.paths, *(path for path in sys.path if path not in job.paths), *job.spare, job.conf]
    importlib.invalidate_caches()
    job.find_folders()
    os.environ["SOURCE_DATE_EPOCH"] = str(job.epoch)
    job.listing = job.files()
    if job.plain:
        return _run_without_cache(job)
    store = None if job.task else Store(job)
    last: Index | None = store.load_index() if store and not job.clean else None
    observer = Observer(job, last.bytecode if last else {})
    if store and last and time.time() < last.expires and _holds(last.from_start, _start_key(job), observer):
        return _reuse(job, store, last, _restamped(job, last))
    observer.install()
    with ExitStack() as stack:
        from .application import Application

        sphinx = Application(job, observer, Stubs(observer, last.stubs if last else {}), stack)
        if store is None:
            return importlib.import_module(f"{__package__}.{job.task}").run(sphinx.app, job.payload)
        return _build(sphinx, store, last)


def _run_without_cache(job: Job) -> Any:
    from .application import Application

    # Python's bytecode files go by size and time, which a quick edit defeats.
    for folder in glob.glob(os.path.join(glob.escape(job.root), "**", "__pycache__"), recursive=True):
        shutil.rmtree(folder, ignore_errors=True)
    observer = Observer(job, {})  # not installed: it only collects the warnings
    with ExitStack() as stack:
        sphinx = Application(job, observer, Stubs(observer, {}), stack)
        if job.task:
            return importlib.import_module(f"{__package__}.{job.task}").run(sphinx.app, job.payload)
        rebuilt = _build_plainly(sphinx, "the page cache failed")
        for folder, _, names in os.walk(job.html):
            for path in (os.path.join(folder, name) for name in names):
                os.unlink(path) if ".buildinfo" in os.path.basename(path) else scrub_file(job, path)
        os.rename(job.html, job.out)
        return {
            "stamp": sphinx.placeholders.stamp,
            "placeholders": sphinx.placeholders.listed(),
            "title": str(sphinx.app.config.project),
            "strangers": strangers(job, observer),
            "preload": {"modules": [], "patterns": [], "objects": ("", [])},
            "sources": sphinx.sources(),
            "warnings": list(dict.fromkeys(observer.seen.warnings)),
            "rebuilt": rebuilt,
        }


def _build(sphinx: Application, store: Store, last: Index | None) -> dict[str, Any]:
    job, observer = sphinx.job, sphinx.observer
    new = Index({}, listing=digest(repr(sorted(job.listing))), expires=sphinx.inventories.expires)
    setup_seen = observer.seen
    observer.seen = seen = Seen(written=set(setup_seen.written))
    if _can_cache_pages():
        rebuilt = _build_with_cache(sphinx, store, last, new, setup_seen)
    else:
        new.whole = "pages are cached from Sphinx 7 on"
        rebuilt = _build_plainly(sphinx, new.whole)
    objects = (
        store.folder,
        [reading.effects for reading in (last if rebuilt is None and last else new).readings.values()],
    )
    result = {
        "stamp": sphinx.placeholders.stamp,
        "placeholders": sphinx.placeholders.listed(),
        "title": str(sphinx.app.config.project),
        "strangers": strangers(job, observer),
        "preload": {"modules": sphinx.preloadable(), "patterns": _patterns(), "objects": objects},
        "declared": sphinx.placeholders.declared,
        "dates": sphinx.placeholders.dates,
    }
    if rebuilt is None:
        assert last
        warnings = list(dict.fromkeys(setup_seen.warnings + last.warnings))
        return _reuse(job, store, last, {**last.result, **result, "warnings": warnings})
    new.warnings = seen.warnings
    warnings = list(dict.fromkeys(setup_seen.warnings + seen.warnings))
    new.result = {**result, "sources": sphinx.sources(), "warnings": warnings}
    with observer.paused():
        _save(sphinx, store, new, setup_seen)
    os.rename(job.html, job.out)
    return {**new.result, "rebuilt": rebuilt}


def _patterns() -> list[tuple[str, int]]:
    """The regular expressions that this build compiled. Some come from pages, hence the limit."""
    keys = list(vars(re).get("_cache", ()))[:3000]
    return [(key[1], int(key[2])) for key in keys if key[0] is str]


def _can_cache_pages() -> bool:
    import sphinx

    return sphinx.version_info >= (7,) and sys.version_info >= (3, 8)


def _build_plainly(sphinx: Application, why: str) -> dict[str, str]:
    sphinx.app.connect("source-read", lambda *_: sphinx.job.send(step="Reading"))
    sphinx.app.connect("html-page-context", lambda *_: sphinx.job.send(step="Writing"))
    sphinx.app.build()
    return dict.fromkeys(sphinx.sources(), why)


def _build_with_cache(
    sphinx: Application, store: Store, last: Index | None, new: Index, setup_seen: Seen
) -> dict[str, str] | None:
    """Why each page was rebuilt, or None if the last build stands as it is."""
    from . import changes, reading, shortcuts, trust, writing

    job, observer, app = sphinx.job, sphinx.observer, sphinx.app
    with observer.scope():
        judged = trust.Trust(job, app, sphinx.conf)
    new.setup, new.context = changes.setup_of(sphinx, judged), changes.context_of(sphinx)
    why = job.clean or (changes.difference(last.setup, new.setup) if last else store.why_none)
    old = last if last and not why else Index({})
    state = changes.Changes(sphinx, judged, store, old, new, why or old.whole)
    same_library = changes.LIBRARY not in state.reasons
    if not why and same_library and _holds(old.after_setup, _setup_key(sphinx, new), observer):
        sphinx.stubs.catch_up()
        return None
    sources = {str(app.env.doc2path(name)) for name in app.env.found_docs}
    observer.seen.files |= sources | set(sphinx.inventories.files)
    if judged.whole:
        sphinx.stubs.catch_up()
        new.whole = judged.whole
        rebuilt = _build_plainly(sphinx, new.whole)
    else:
        new.whole = job.clean if job.entangled else old.whole
        state.old = old if not new.whole else Index({})
        writer = writing.Writer(state, reading.Reader(state))
        shortcuts.leave_environment_unsaved(app)
        shortcuts.pass_over_todos()
        shortcuts.prepare_states_when_used()
        if not isinstance(app.srcdir, str):
            pickle_as_text(type(app.srcdir))
        app.build()
        rebuilt = {sphinx.page(name): new.whole or reason for name, reason in writer.reasons.items()}
    state.library |= set(filter(observer.tracks, setup_seen.files - setup_seen.written - sources))
    # Modules that only replayed pages import are still part of the library.
    paths = {*state.library, *observer.imported, *map(job.local, state.old.library), *_compiled(observer)}
    new.library = observer.digests(path for path in paths if not path.startswith(job.scratch))
    with observer.paused():
        for path in paths:
            source = observer.read(path) if path.endswith(".py") else None
            if source is not None:
                new.sources[job.portable(path)] = store.put(sphinx.placeholders.steady(source))
    return rebuilt


def _compiled(observer: Observer) -> list[str]:
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return [path for path in files if isinstance(path, str) and observer.tracks(path)]


def _save(sphinx: Application, store: Store, new: Index, setup_seen: Seen) -> None:
    job, observer = sphinx.job, sphinx.observer
    seen = observer.seen
    known = {job.local(path): name for work in new.writings.values() for path, name in work.outputs.items()}
    shows_commit = False
    for folder, _, names in os.walk(job.html):
        for path in (os.path.join(folder, name) for name in names if not name.startswith(".buildinfo")):
            untouched = path in known and path not in seen.written and os.stat(path).st_nlink > 1
            if not untouched:
                scrub_file(job, path)
                shows_commit |= sphinx.placeholders.mentioned_in(observer.read(path) or b"")
            new.outputs[os.path.relpath(path, job.html)] = known[path] if untouched else store.take(path)
    for name in set(os.listdir(job.html)) & {".buildinfo", ".buildinfo.bak"}:  # a digest of paths and tokens
        os.unlink(os.path.join(job.html, name))
    repeatable = not seen.outside and not shows_commit
    later = {
        path for path in seen.files - (seen.written - setup_seen.written) if not path.startswith(job.scratch)
    }
    later |= set(filter(os.path.isfile, setup_seen.written))
    new.after_setup = Inputs(
        _setup_key(sphinx, new), observer.digests(later), observer.variables(seen.variables), repeatable
    )
    library = set(map(job.local, new.library)) | set(observer.imported)
    given = (later | setup_seen.files | library | {os.path.join(job.conf, "conf.py")}) - seen.written
    given = {path for path in given if not path.startswith(job.scratch) and not _is_generated(job, path)}
    edited = any(not _is_generated(job, path) and not path.startswith(job.scratch) for path in seen.written)
    new.from_start = Inputs(
        _start_key(job),
        observer.digests(given),
        observer.variables(seen.variables | setup_seen.variables),
        bool(job.release) or (repeatable and not setup_seen.outside and not edited),
    )
    new.bytecode, new.stubs = observer.bytecode, sphinx.stubs.files
    store.save_index(new, new.objects())


def _is_generated(job: Job, path: str) -> bool:
    inside = path.startswith(job.root + os.sep)
    return inside and path[len(job.root) + 1 :] not in job.listing and os.path.exists(path)


def _start_key(job: Job) -> str:
    """All that the request gives a build, but for a branch's commit, which is behind placeholders."""
    facts: list[object] = [
        job.docs,
        job.conf,
        job.builder,
        job.paths,
        job.modules,
        job.version,
        job.release,
        job.overrides,
    ]
    facts += [
        job.release and job.commit,
        job.name,
        job.dirty,
        time.gmtime(job.epoch).tm_year,
        sorted(job.listing),
    ]
    return digest(job.portable(repr(facts)))


def _setup_key(sphinx: Application, new: Index) -> str:
    return digest(repr([new.listing, len(getattr(sphinx.app.env, "intersphinx_cache", ()))]))


def _holds(inputs: Inputs | None, key: str, observer: Observer) -> bool:
    if inputs is None or not inputs.repeatable or inputs.key != key:
        return False
    return not observer.changed_variable(inputs.variables) and not observer.changed_file(inputs.files)


def _restamped(job: Job, last: Index) -> dict[str, Any]:
    from .placeholders import Placeholders

    placeholders = Placeholders(job, last.result["declared"])
    for date in last.result["dates"]:
        placeholders.date(*date)
    return {**last.result, "stamp": placeholders.stamp, "placeholders": placeholders.listed()}


def _reuse(job: Job, store: Store, last: Index, result: dict[str, Any]) -> dict[str, Any]:
    for path, name in last.outputs.items():
        store.restore(name, os.path.join(job.out, path))
    return {**result, "rebuilt": {}}
