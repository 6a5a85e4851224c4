"""Takes a revision through checkout, environment and Sphinx."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from docbuild import cache, environment, source
from docbuild.errors import DocbuildError
from docbuild.pipeline.building import extras, secrets, verify
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import log, stage
from docbuild.records import Build, OnForecast, Packages, Project, Rendered, Revision, Workspace
from docbuild.render import Mode, Renderer

_NO_INVENTORY = "failed to reach any of the inventories"
_FROM_AN_OUTAGE = re.compile(
    rf"{_NO_INVENTORY}|reference target not found|cross-reference|undefined label"
    r"|unknown (document|keyword|option)|term not in glossary"
)


@contextmanager
def workspace(
    project: Project, revision: Revision, options: BuildOptions, recorded: Packages | None = None
) -> Iterator[Workspace]:
    """The revision, ready for Sphinx. `recorded` gives the packages of an earlier build."""
    settings = project.settings.for_version(revision.version)
    stage(f"Checking out {'the working tree' if revision.working_tree else revision.ref}")
    with (
        source.checkout(project, revision, settings) as checkout,
        secrets.kept_out_of_cache(checkout, settings),
        environment.workspace(checkout, settings, options.venv, recorded) as ready,
    ):
        yield ready


@contextmanager
def build(
    project: Project,
    revision: Revision,
    options: BuildOptions,
    recorded: Packages | None = None,
    *,
    to_compare: bool = False,
    on_forecast: OnForecast | None = None,
) -> Iterator[Build]:
    """The revision's rendered pages, which last while inside.

    The recipe's `fail_on_warning` does not hold for a version that is published already, nor for one that
    is only built `to_compare`, which also gets no downloads.
    """
    fresh = partial(workspace, project, revision, options, recorded)
    with cache.output_folder() as folder:
        with ExitStack() as held:
            ready = held.enter_context(fresh())
            rendered = _finished(ready, render(ready, folder / "html", options, on_forecast))
            built = Build(revision, rendered, ready.environment.packages)
            if options.verify:
                held.close()
                built = _verified(built, fresh, folder)
            if options.strict:
                refuse_warnings(built.rendered)
            elif ready.call.strict and recorded is None and not to_compare:
                _fail_on_warning(built.rendered)
            hosted = ready.checkout.hosted
            kinds = ready.settings.downloads_or(hosted.formats if hosted else ())
            if kinds and revision.kind == "release" and not to_compare:
                from docbuild.pipeline.building import downloads

                ready = held.enter_context(fresh()) if options.verify else ready
                rendered = downloads.add(ready, built.rendered, kinds, folder)
                built = replace(built, rendered=rendered)
        yield built


def _verified(built: Build, fresh: Callable[[], AbstractContextManager[Workspace]], folder: Path) -> Build:
    """Each plain build gets a fresh checkout, since a build may edit it."""

    def plainly(name: str) -> tuple[Rendered, verify.Site]:
        with fresh() as ready, Renderer(ready) as renderer:
            rendered = _finished(ready, renderer.render(folder / name, Mode.PLAIN), remembering=False)
        return rendered, verify.Site.of(replace(rendered, with_examples=examples))

    examples, ours = built.rendered.with_examples, verify.Site.of(built.rendered)
    plain, theirs = plainly("plain")
    found = ours.differences(theirs)
    varying = verify.varying(examples, ours, theirs, lambda: plainly("again")[1])
    if varying:
        log.warning(
            "These show times or random numbers, and were not compared: %s", ", ".join(sorted(varying))
        )
    built = replace(
        built,
        differences=tuple(name for name in found if name not in varying),
        varying=tuple(sorted(varying)),
    )
    if built.differences:
        with fresh() as ready, Renderer(ready) as renderer:
            renderer.forget_pages()
        return replace(built, rendered=plain)
    return built


def _finished(ready: Workspace, rendered: Rendered, *, remembering: bool = True) -> Rendered:
    rendered = replace(rendered, folder=ready.finish(rendered), digests={}) if ready.finish else rendered
    secrets.refuse_in_site(rendered.folder, ready)
    return extras.add(ready, rendered, remembering=remembering)


def render(
    ready: Workspace, folder: Path, options: BuildOptions, on_forecast: OnForecast | None = None
) -> Rendered:
    is_clean = options.clean or ready.checkout.revision.kind == "release"  # A release stands for years.
    with Renderer(ready, jobs=options.processes) as renderer:
        return renderer.render(folder, Mode.CLEAN if is_clean else Mode.INCREMENTAL, on_forecast=on_forecast)


def refuse_warnings(rendered: Rendered) -> None:
    if rendered.warnings:
        number = len(rendered.warnings)
        raise DocbuildError(
            "warnings",
            f"Sphinx gave {number} warning{'s' * (number > 1)}, and --strict allows none.",
            "Fix what is listed above, or leave out --strict.",
            "\n".join(map(str, rendered.warnings)),
        )


def _fail_on_warning(rendered: Rendered) -> None:
    found = rendered.warnings
    if any(_NO_INVENTORY in warning.message for warning in found):
        log.warning("An intersphinx inventory is out of reach, so `fail_on_warning` lets references pass.")
        found = tuple(warning for warning in found if not _FROM_AN_OUTAGE.search(warning.message))
    if found:
        raise DocbuildError(
            "warnings",
            f"Sphinx gave {len(found)} warning{'s' * (len(found) > 1)}, and the recipe allows none.",
            "Fix what is listed above, or turn off `fail_on_warning` in .readthedocs.yaml. "
            "For old versions, set `readthedocs = false` in `overrides`.",
            "\n".join(map(str, found)),
        )
