"""Renders a workspace's pages, through the page cache that sits beside its checkout."""

import functools
import hashlib
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self, cast
from uuid import uuid4

from docbuild import cache
from docbuild.errors import DocbuildError
from docbuild.guest.protocol import (
    Answer,
    Failure,
    Forecast,
    Message,
    Mode,
    Notice,
    Pages,
    Progress,
    Render,
    Restart,
    Strategy,
    Task,
)
from docbuild.progress import job, log, stage
from docbuild.records import BuildWarning, OnForecast, Placeholder, Rendered, Workspace
from docbuild.render import failures, starter, warnings
from docbuild.render.faults import Faults
from docbuild.render.guest_process import FOLDER, Guest, Listener
from docbuild.render.places import Places
from docbuild.templating import TEMPLATES

OnPage = Callable[[Path, str], None]
_ASKED, _JUDGE = "a clean build was asked for", "Sphinx builds it too, for comparison"


class Renderer:
    """Use it in a `with` block. With `warm`, Sphinx stays loaded from one render to the next."""

    def __init__(self, workspace: Workspace, *, jobs: int = 1, warm: bool = False) -> None:
        self.workspace = workspace
        self._guest = Guest(workspace, jobs=jobs, warm=warm)
        self._store = self._guest.home / "pages"
        self._notices: set[str] = set()
        self._lacks_standby = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._guest.close()

    def render(
        self,
        folder: Path,
        mode: Mode,
        on_page: OnPage | None = None,
        on_forecast: OnForecast | None = None,
        *,
        reuses_site: bool = True,
    ) -> Rendered:
        """Render into `folder`, a new one in the cache, in `mode` or a more cautious one.

        `on_page` hears of each page as it is written.
        """
        workspace = self._guest.workspace = self.workspace
        checkout, environment, settings = workspace.checkout, workspace.environment, workspace.settings
        omitted = starter.write_starter(workspace)
        # Other programs may read these unseen. A new commit or cache folder is no reason to start afresh.
        variables = repr(workspace.call.variables).replace(str(self._guest.home), "")
        variables = re.sub(rf"{checkout.revision.commit[:7]}\w*", "", variables)
        tools = cache.key(environment.packages, dict(settings.env), variables, settings.prepare, _own_code())
        self._borrow_pages(tools)
        stage("Starting Sphinx" if reuses_site else "Loading Sphinx for the next edit")
        reason = "a release is always rendered clean" if checkout.revision.kind == "release" else _ASKED
        allowed = Strategy(mode, {Mode.CLEAN: reason, Mode.PLAIN: _JUDGE}.get(mode, ""))
        faults = Faults(self._guest.home, tools, checkout)
        if mode < Mode.CLEAN and faults.are_lasting():
            allowed = Strategy(Mode.PLAIN, "the cache failed twice; --clean tries it again")
        task = Render(
            allowed, str(folder), str(self._store), tools, self._guest.warm, uuid4().hex, mode < Mode.CLEAN
        )
        task.wants_forecast, task.reuses_site = on_forecast is not None, reuses_site
        pages = self._render(task, faults, functools.partial(self._listener, on_page, on_forecast))
        self._lacks_standby = pages.lacks_standby
        if pages.preload:
            self._guest.preload(pages.preload)
        failures.refuse_wrong_library(pages.wrong_library, checkout)
        found = warnings.parse(pages.warnings, checkout, environment.modules)
        if not settings.allow_failed_imports:
            failures.refuse_failed_imports(found, checkout)
        for example, reason in pages.examples.items():
            log.debug("%s ran: %s", example, reason)
        for page, reason in (pages.repeated | pages.rebuilt).items():
            log.debug("%s: %s%s", page, reason, "; checked, and kept" * (page not in pages.rebuilt))
        return replace(
            self._rendered(folder, pages, found), omitted=(*omitted, *failures.failed_imports(found))
        )

    def warm_up(self, folder: Path) -> None:
        """If the last site came from the cache as a whole, start Sphinx after all, for the next sketch."""
        if self._lacks_standby:
            self._lacks_standby = False
            with job(""), suppress(DocbuildError):
                self.render(folder, Mode.INCREMENTAL, reuses_site=False)
            cache.remove(folder)

    def _rendered(self, folder: Path, pages: Pages, found: tuple[BuildWarning, ...] = ()) -> Rendered:
        settings, is_default = self.workspace.settings, starter.is_default(self.workspace.checkout)
        return Rendered(
            folder=folder,
            stamp=pages.stamp,
            placeholders=tuple(Placeholder(each.token, each.value, each.kind) for each in pages.tokens),
            title=pages.title,
            front=pages.front,
            digests=pages.files,
            builder=self.workspace.checkout.builder,
            sources=pages.sources,
            warnings=found,
            rebuilt=pages.rebuilt,
            repeated=pages.repeated,
            cache_limit=pages.cache_limit,
            examples=pages.examples,
            with_examples=pages.with_examples,
            search=(settings.search or ("instant" if is_default else "theme")) == "instant",
            markdown=is_default if settings.markdown is None else settings.markdown,
        )

    def _render(self, task: Render, faults: Faults, listener: Callable[[], Listener]) -> Pages:
        """Each attempt is more cautious than the one before, and the last is plain."""
        fault, first = None, None
        answer = self._guest.request(task, listener())
        while not isinstance(answer, Pages):
            output = self._guest.output()
            if task.strategy.mode is Mode.PLAIN or (isinstance(answer, Failure) and answer.example):
                raise _explained(failures.clearer(answer, first), output, self.workspace)
            if isinstance(answer, Restart) and answer.strategy.mode > task.strategy.mode:
                task = replace(task, strategy=answer.strategy)
            else:
                # Only a build without the cache can tell whether the fault is ours or the project's.
                first = answer
                fault = output + (answer.traceback if isinstance(answer, Failure) else _no_pages(answer))
                task = replace(task, strategy=Strategy(Mode.PLAIN, "the page cache failed"))
            log.debug("Starting again: %s.", task.strategy.reason)
            cache.remove(Path(task.out))
            answer = self._guest.request(task, listener(), again=True)
        if fault:
            self.forget_pages()
            faults.add()
            failures.report_cache_fault(fault, self.workspace.checkout)
        elif task.strategy.mode is not Mode.PLAIN:
            faults.clear()
        elif task.strategy.reason != _JUDGE:
            answer.cache_limit = task.strategy.reason
        return answer

    def forget_pages(self) -> None:
        cache.remove(self._store)

    def _lay_out(self, forecast: Forecast, folder: Path) -> Rendered:
        """A file that the build has removed from the store meanwhile is left out."""
        make_folder = functools.cache(functools.partial(os.makedirs, exist_ok=True))
        for path, stored in forecast.files.items():
            target = os.path.normpath(os.path.join(folder, path))
            if target.startswith(f"{folder}{os.sep}"):
                make_folder(os.path.dirname(target))
                with suppress(OSError):
                    os.link(stored, target)
        return self._rendered(folder, forecast.pages)

    def _listener(self, on_page: OnPage | None, on_forecast: OnForecast | None) -> Listener:
        """Turns the guest's word of each page into stages, with a line now and then on a long one."""
        counts: Counter[str] = Counter()
        shown = 0.0

        def listen(message: Progress | Notice | Forecast) -> None:
            nonlocal shown
            if isinstance(message, Forecast):
                if on_forecast:
                    on_forecast(functools.partial(self._lay_out, message))
                return
            if isinstance(message, Notice):
                if message.text not in self._notices:
                    self._notices.add(message.text)
                    log.warning("%s", message.text)
                return
            counts[message.step] += 1
            count = counts[message.step]
            if count == 1 or time.monotonic() - shown > 15:
                shown = time.monotonic()
                things = "examples" if message.step == "Running" else "pages"
                stage(f"{message.step} {things}" + (f" ({count:,} so far)" if count > 1 else ""))
            if on_page and message.page:
                on_page(self._guest.scratch / "html", message.page)

        return listen

    def _borrow_pages(self, tools: str) -> None:
        """Start a new branch or pull request from another's pages. All is checked by content later."""
        home = self._guest.home
        mark = "pages-" + cache.key(tools, sorted(self.workspace.environment.modules))
        if self.workspace.checkout.revision.version or (home / mark).exists():
            return
        for old in home.glob("pages-*"):
            cache.remove(old)
        with suppress(OSError, ValueError):
            others = (path.with_name("pages") / "index" for path in home.parent.glob(f"*/{mark}"))
            newest = max(filter(Path.exists, others), key=os.path.getmtime)
            cache.remove(self._store)
            shutil.copytree(newest.parent, self._store, copy_function=os.link)
        (home / mark).touch()


def ask(workspace: Workspace, task: Task[Answer], jobs: int = 1) -> Answer:
    """The answer to a task that needs the project's conf.py to have run, and no HTML pages."""
    guest = Guest(workspace, jobs=jobs)
    answer = guest.request(task)
    if answer is None or isinstance(answer, Failure):
        raise _explained(answer, guest.output(), workspace)
    return cast(Answer, answer)


def _explained(failure: Message | None, printed: str, workspace: Workspace) -> DocbuildError:
    is_in_a_page = (
        isinstance(failure, Failure) and failure.kind == "UnicodeDecodeError" and not failure.places
    )
    if is_in_a_page and (found := Places(workspace.checkout).undecodable(cast(Failure, failure).page)):
        remedy = "Save it as UTF-8, or set `source_encoding` in conf.py if all pages have another encoding."
        return DocbuildError("build-failed", f"{found}.", remedy)
    return failures.explain(failure, printed)


def _no_pages(answer: object) -> str:
    return f"The build ended with {answer or 'no answer'}.\n"


@functools.cache
def _own_code() -> str:
    """A digest of all of docbuild that has a part in a cached page."""
    files = sorted([*FOLDER.rglob("*.py"), *filter(Path.is_file, (TEMPLATES / "theme").rglob("*"))])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
