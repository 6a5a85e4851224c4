"""Builds several revisions side by side, and keeps the log of each that fails."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from docbuild import cache, process, progress
from docbuild.errors import DocbuildError
from docbuild.pipeline.options import BuildOptions
from docbuild.records import Build, OnForecast, Packages, Project, Revision


@contextmanager
def build_all(
    project: Project,
    revisions: Sequence[Revision],
    options: BuildOptions,
    recorded: Mapping[str, Packages],
    on_forecast: OnForecast | None = None,
) -> Iterator[dict[str, Build | DocbuildError]]:
    """Each revision's build or failure, by name. A failure does not stop the others."""
    from docbuild.pipeline.building.build import build  # Slow to import, and bundles need none of it.

    workers = max(1, min(options.processes, len(revisions)))
    shared = replace(options, jobs=options.processes // workers) if workers > 1 else options

    def attempt(revision: Revision) -> Build | DocbuildError:
        try:
            with progress.job(revision.name if len(revisions) > 1 else ""):
                packages = recorded.get(revision.name)
                made = builds.enter_context(
                    build(project, revision, shared, packages, on_forecast=on_forecast)
                )
        except DocbuildError as error:
            return error
        return replace(made, revision=revision)

    with ExitStack() as builds:
        if workers == 1:
            made = list(map(attempt, revisions))
        else:
            with ThreadPoolExecutor(workers) as pool:
                futures = [pool.submit(attempt, revision) for revision in revisions]
                try:
                    made = [future.result() for future in futures]
                finally:
                    # An interrupt reaches this thread alone, and the others may still start programs.
                    pool.shutdown(wait=False, cancel_futures=True)
                    while running := [future for future in futures if not future.done()]:
                        process.end_all()
                        wait(running, timeout=0.1)
        yield {revision.name: one for revision, one in zip(revisions, made, strict=True)}


def write_log(revision: Revision, error: DocbuildError) -> Path:
    with cache.entry("logs", cache.key(revision.name, revision.commit)) as folder:
        path = folder / "build.log"
        path.write_text(process.redact(f"{error.details}\n\n{error}\n".lstrip()), "utf-8", "replace")
    return path
