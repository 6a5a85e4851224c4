"""Rebuilds the working tree on each save, and hands each result to the server."""

import itertools
import os
import re
import time
import zlib
from collections.abc import Generator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from docbuild import cache, source
from docbuild.errors import DocbuildError
from docbuild.pipeline.building import extras
from docbuild.pipeline.building.build import refuse_warnings, workspace
from docbuild.pipeline.html import standalone_label
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.preview.server import Server, View
from docbuild.preview.watcher import Watcher
from docbuild.records import Project, Rendered
from docbuild.render import Mode, Renderer
from docbuild.stamp import Stamper

# A change to one of these may change the settings, the packages or the built library.
_NEEDS_NEW_ENVIRONMENT = re.compile(
    r"(\.(toml|lock|c|cc|cpp|h|hpp|pyx|pxd|rs)|setup\.(py|cfg)|tox\.ini|readthedocs\.ya?ml|requirements.*\.(txt|in)"
    r"|Makefile|(env|doc)[^/]*\.ya?ml)$"
)
_EARLY_PAGES = 40


@dataclass(frozen=True)
class Rebuild:
    result: Rendered | DocbuildError
    seconds: float


def rebuilds(project: Project, options: BuildOptions, server: Server) -> Generator[Rebuild, None, None]:
    """Build now, and again after each change, for ever."""
    watcher = Watcher(project.git)
    with watcher.running(), cache.output_folder() as folder, ExitStack() as held:
        builder = _Builder(project, options, server, held)
        touched: set[str] = set()
        for number in itertools.count():
            start = time.monotonic()
            yield Rebuild(builder.build(folder / str(number), touched), time.monotonic() - start)
            if builder.renderer:
                builder.renderer.warm_up(folder / "unseen")
            touched = watcher.wait()


class _Builder:
    def __init__(self, project: Project, options: BuildOptions, server: Server, held: ExitStack) -> None:
        self.project = project
        self.options = options
        self.server = server
        self.held = held
        self.renderer: Renderer | None = None
        self.good: Rendered | None = None
        self.view = server.view
        self._early: dict[str, bytes] = {}

    def build(self, folder: Path, touched: set[str]) -> Rendered | DocbuildError:
        self._early = {}
        try:
            renderer = self._ready(touched)
            rendered = renderer.render(folder, Mode.SKETCH, self._show_early)
            if self.options.strict:
                refuse_warnings(rendered)
        except DocbuildError as error:
            text = f"{error.cause}\n{error.remedy}\n\n" + "\n".join(error.details.splitlines()[-30:])
            self.server.show(replace(self.view, error=text.strip()))
            cache.remove(folder)
            return error
        stamper = Stamper(rendered, standalone_label(self.project, rendered))
        problems = dict.fromkeys((*rendered.omitted, *rendered.warnings))
        self.view = View(stamper.file, _assets(folder), warnings=tuple(map(str, problems)))
        self.server.show(self.view)
        if rendered.search or rendered.markdown:  # No page waits for these.
            extras.add(renderer.workspace, rendered)
        if self.good:
            with suppress(PermissionError):  # Windows removes no file that the server is reading.
                cache.remove(self.good.folder)
        self.good = rendered
        return rendered

    def _ready(self, touched: set[str]) -> Renderer:
        renderer = self.renderer
        if (
            renderer
            and not renderer.workspace.generated
            and not any(map(_NEEDS_NEW_ENVIRONMENT.search, touched))
        ):
            before = renderer.workspace
            checkout = source.refresh(self.project, before.checkout)
            old, new = before.checkout.revision, checkout.revision
            # A version that comes from git is worked out when the library is built.
            from_git = old.commit[:7] in (before.environment.version or "")
            if old.commit == new.commit and (old.dirty == new.dirty or not from_git):
                renderer.workspace = replace(before, checkout=before.call.applied_to(checkout))
                return renderer
        self.renderer = None
        self.held.close()
        self.project = open_project(self.project.root)
        ready = self.held.enter_context(
            workspace(self.project, source.working_tree(self.project), self.options)
        )
        self.renderer = self.held.enter_context(Renderer(ready, jobs=self.options.processes, warm=True))
        return self.renderer

    def _show_early(self, folder: Path, page: str) -> None:
        """Lay a page that has just been written over the last good site."""
        if self.good and len(self._early) < _EARLY_PAGES and not self.options.strict:
            label = standalone_label(self.project, self.good)
            data = Stamper(replace(self.good, folder=folder), label).file(page)
            if data:
                early, view = self._early, self.view
                early[page] = data
                self.server.show(replace(view, read=lambda path: early.get(path) or view.read(path)))


def _assets(folder: Path) -> int:
    checksum = 0
    for part in ("_static", "_images"):
        for parent, _, names in sorted(os.walk(folder / part)):
            for name in sorted(names):
                checksum = zlib.crc32(Path(parent, name).read_bytes(), checksum)
    return checksum
