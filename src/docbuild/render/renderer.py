"""Renders a workspace's pages, through the page cache that sits beside its checkout."""

import functools
import hashlib
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from docbuild import cache
from docbuild.progress import log, stage
from docbuild.records import Placeholder, Rendered, Workspace
from docbuild.render import failures, guest, starter, warnings
from docbuild.templating import TEMPLATES


class Renderer:
    """Use it in a `with` block. With `warm`, Sphinx stays loaded from one render to the next."""

    def __init__(self, workspace: Workspace, *, jobs: int = 1, warm: bool = False) -> None:
        self.workspace = workspace
        self.jobs = jobs
        # The checkout's entry in the cache is locked, so what is beside the checkout is ours too.
        self._home = workspace.checkout.root.parent
        self._guest = guest.Guest(workspace.environment, self._home / "log", warm=warm)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._guest.release()

    def render(
        self, folder: Path, *, clean: bool = False, on_page: Callable[[Path, str], None] | None = None
    ) -> Rendered:
        """Render into `folder`, a new one in the cache. `on_page` hears of each page as it is written."""
        job = self._job() | {"out": folder, "store": self._home / "pages"}
        job["clean"] = "a clean build was asked for" if clean else ""
        job["hurry"] = on_page is not None
        self._borrow_pages(job)
        stage("Starting Sphinx")
        progress = _Progress()

        def listen(message: Mapping[str, Any]) -> None:
            progress.hear(message)
            if on_page and message.get("page"):
                on_page(self._home / "scratch" / "html", message["page"])

        result = self._run(job, listen)
        self._guest.preload(result["preload"])
        checkout = self.workspace.checkout
        failures.refuse_strangers(result["strangers"], checkout)
        found = warnings.parse(result["warnings"], checkout, self.workspace.environment.modules)
        if not self.workspace.settings.allow_failed_imports:
            failures.refuse_failed_imports(found, checkout)
        for page, reason in result["rebuilt"].items():
            log.debug("%s: %s", page, reason)
        return Rendered(
            folder=folder,
            stamp=result["stamp"],
            placeholders=tuple(Placeholder(*each) for each in result["placeholders"]),
            title=result["title"],
            builder=checkout.builder,
            sources=result["sources"],
            warnings=found,
            rebuilt=result["rebuilt"],
        )

    def ask(self, task: str, payload: object) -> Any:
        return self._run(self._job() | {"task": task, "payload": payload}, lambda _: None)

    def _run(self, job: dict[str, Any], listener: guest.Listener) -> Any:
        # The guest may start over without haste, cached pages or forks; Sphinx alone never does.
        for changes in ({}, {}, {}, {}, {"plain": True}):
            answer = self._guest.request(job | changes, self.workspace.settings.timeout, listener)
            if "start_over" not in answer:
                break
            log.debug("Starting again: %s.\n%s", answer["why"], self._guest.output())
            job = job | answer["start_over"]
            cache.remove(job["out"])
        if "failure" in answer and not job.get("task"):
            # Only a build without the cache can tell whose fault that was.
            trace = self._guest.output() + answer["failure"]["traceback"]
            cache.remove(job["out"])
            answer = self._guest.request(job | {"plain": True}, self.workspace.settings.timeout, listener)
            if "result" in answer:
                cache.remove(job["store"])
                failures.report_cache_fault(trace, self.workspace.checkout)
        if "failure" in answer:
            raise failures.explain(answer["failure"], self._guest.output())
        return answer["result"]

    def _job(self) -> dict[str, Any]:
        checkout, environment, settings = (
            self.workspace.checkout,
            self.workspace.environment,
            self.workspace.settings,
        )
        revision = checkout.revision
        starter.write_starter(self.workspace)
        with cache.entry("inventories", "all") as inventories:
            pass  # the guest replaces its files whole, so it needs no lock
        return {
            "root": checkout.root,
            "docs": checkout.docs,
            "conf": checkout.conf.parent if checkout.conf else checkout.docs,
            "builder": checkout.builder,
            "scratch": self._home / "scratch",
            "inventories": inventories,
            "templates": TEMPLATES,
            "paths": environment.paths,
            "spare": environment.spare,
            "modules": dict(environment.modules),
            "version": environment.version,
            "release": revision.version,
            "name": revision.name,
            "commit": revision.commit if revision.commit.strip("0") else "",
            "dirty": revision.dirty,
            "epoch": int(revision.date.timestamp()),
            "overrides": dict(settings.sphinx),
            "tools": cache.key(environment.packages, dict(settings.env), settings.prepare, _own_code()),
            "jobs": self.jobs,
        }

    def _borrow_pages(self, job: Mapping[str, Any]) -> None:
        """Start a new branch or pull request from another's pages. All is checked by content later."""
        store: Path = job["store"]
        mark = "pages-" + cache.key(job["tools"], sorted(job["modules"]))
        if job["release"] or (self._home / mark).exists():
            return
        for old in self._home.glob("pages-*"):
            old.unlink()
        with suppress(OSError, ValueError):
            others = (path.with_name("pages") / "index" for path in self._home.parent.glob(f"*/{mark}"))
            newest = max(filter(Path.exists, others), key=os.path.getmtime)
            cache.remove(store)
            shutil.copytree(newest.parent, store, copy_function=os.link)
        (self._home / mark).touch()


def ask(workspace: Workspace, task: str, payload: object) -> Any:
    """What `run(app, payload)` of the guest module `task` returns, given a Sphinx that has built nothing."""
    with Renderer(workspace) as renderer:
        return renderer.ask(task, payload)


class _Progress:
    """Turns the guest's word of each page into stages, with a line now and then on a long one."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.shown = 0.0

    def hear(self, message: Mapping[str, Any]) -> None:
        if "notice" in message:
            log.warning("%s", message["notice"])
        if step := message.get("step"):
            self.counts[step] += 1
            if self.counts[step] == 1 or time.monotonic() - self.shown > 15:
                self.shown = time.monotonic()
                stage(f"{step} pages" + (f" ({self.counts[step]:,} so far)" if self.counts[step] > 1 else ""))


@functools.cache
def _own_code() -> str:
    """A digest of all of docbuild that has a part in a cached page."""
    files = sorted([*guest.FOLDER.rglob("*.py"), *filter(Path.is_file, (TEMPLATES / "theme").rglob("*"))])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
