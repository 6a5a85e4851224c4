"""Builds revisions and commits them to the site, for `publish` and `republish`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from docbuild.errors import DocbuildError
from docbuild.pipeline.building import batch
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.head_start import head_start
from docbuild.pipeline.editing.placement import Placement, Placer, VersionResult, result_of
from docbuild.pipeline.editing.published import Site
from docbuild.pipeline.editing.stamp_memo import Stamped
from docbuild.pipeline.options import BuildOptions
from docbuild.publish.branch import Outcome
from docbuild.records import Build, Packages, Revision


@dataclass(frozen=True)
class Publication:
    """What a publish did. When one of several builds fails, it is in `failed`, and nothing is raised."""

    versions: tuple[VersionResult, ...]
    outcome: Outcome

    @property
    def failed(self) -> tuple[VersionResult, ...]:
        return tuple(result for result in self.versions if result.error)


def build_and_commit(
    site: Site,
    contents: SiteContents,
    placer: Placer,
    revisions: Sequence[Revision],
    settled: Mapping[str, VersionResult],
    placement: Placement,
    options: BuildOptions,
    recorded: Mapping[str, Packages],
) -> Publication:
    results = dict(settled)
    wanted = [revision for revision in revisions if revision.name not in results]
    ahead: dict[str, Stamped] = {}
    with ExitStack() as held:
        with head_start(contents, wanted, ahead) as on_forecast:
            made = held.enter_context(batch.build_all(site.project, wanted, options, recorded, on_forecast))
        builds = [one for one in made.values() if isinstance(one, Build)]
        for revision in wanted:
            if isinstance(error := made[revision.name], DocbuildError):
                results[revision.name] = failed_result(revision, error)
        errors = [result.error for result in results.values() if result.error]
        if errors and len(revisions) == 1:
            raise errors[0]
        if errors and not (placement.keep_going and builds):
            outcome = Outcome(site.branch.local, False, None, pushed=False, dry_run=site.how.dry_run)
            results |= {build.revision.name: result_of(build, "built") for build in builds}
        else:
            outcome, placed = placer.commit(builds, ahead)
            results |= placed
    return Publication(tuple(results[revision.name] for revision in revisions), outcome)


def failed_result(revision: Revision, error: DocbuildError) -> VersionResult:
    return VersionResult(
        revision.name, revision.commit, "failed", error=error, log=batch.write_log(revision, error)
    )
