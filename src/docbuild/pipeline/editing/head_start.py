"""Stamps the last build's files for the new commit, on another core, while Sphinx works."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from docbuild import cache, git
from docbuild.errors import DocbuildError
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.new_version import NewVersion
from docbuild.pipeline.editing.stamp_memo import Stamped
from docbuild.records import Build, OnForecast, Packages, Rendered, Revision


@contextmanager
def head_start(
    contents: SiteContents, revisions: Sequence[Revision], done: dict[str, Stamped]
) -> Iterator[OnForecast | None]:
    """Surrounds the builds, and adds to `done`. A file is used only if the build gives the very same."""
    ended = threading.Event()
    started: list[Future[None]] = []

    def work(lay_out: Callable[[Path], Rendered]) -> None:
        with cache.output_folder() as folder, suppress(DocbuildError):
            version = NewVersion(
                Build(revisions[0], lay_out(folder), Packages("", ())), shared=False, ahead={}
            )
            label = contents.label(version.entry, contents.canonical_files)
            done.update(version.stamp_files(contents, label, {}, lambda _: not ended.is_set()))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(git.prepare_to_commit)
        try:
            is_useful = len(revisions) == 1 and contents.project.settings.stamp != "shared"
            yield (lambda lay_out: started.append(pool.submit(work, lay_out))) if is_useful else None
        finally:
            ended.set()
    for future in started:
        future.result()
