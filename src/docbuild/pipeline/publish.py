"""Publishes revisions, or the bundles that other jobs built."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from docbuild import source
from docbuild.errors import DocbuildError, UsageError
from docbuild.pipeline.building import bundle
from docbuild.pipeline.editing.age import rank
from docbuild.pipeline.editing.new_version import entry_for
from docbuild.pipeline.editing.placement import Placement, Placer
from docbuild.pipeline.editing.published import Site, working_on
from docbuild.pipeline.options import LOCALLY, USUAL_BUILD, BuildOptions, ChangeOptions, several
from docbuild.pipeline.publication import Publication, build_and_commit
from docbuild.progress import log, stage
from docbuild.records import Project, Revision
from docbuild.site.names import PREVIEW, check_name
from docbuild.source.ci import named_ref
from docbuild.source.ref_names import folder_name
from docbuild.source.series import Series, other_series

_USUAL_PLACE = Placement()


def publish(
    project: Project,
    revisions: Sequence[str] = (),
    *,
    how: ChangeOptions = LOCALLY,
    placement: Placement = _USUAL_PLACE,
    options: BuildOptions = USUAL_BUILD,
) -> Publication:
    """Build refs or tag patterns and commit them. With none: what CI names, else the current branch."""
    _check_names(placement)
    with working_on(project, how) as site:
        contents = site.read()
        tags = contents.manifest.release_tags
        found = source.expand(project, several(revisions), published=tags) or [
            _current(project, tags, placement)
        ]
        chosen = _one_per_folder(site, found, placement, tags)
        placer = Placer(site, placement)
        settled = placer.check(contents, chosen)
        return build_and_commit(site, contents, placer, chosen, settled, placement, options, {})


def publish_bundles(
    project: Project,
    paths: Sequence[Path],
    *,
    how: ChangeOptions = LOCALLY,
    placement: Placement = _USUAL_PLACE,
) -> Publication:
    """Commit what `html --bundle` wrote. None of the project's code runs."""
    _check_names(placement)
    with working_on(project, how) as site, ExitStack() as opened:
        tags = site.read().manifest.release_tags
        stage("Reading the bundles")
        builds = [opened.enter_context(bundle.read(path)) for path in paths]
        by_revision = {_vouched(project, build.revision, placement): build for build in builds}
        chosen = _one_per_folder(site, list(by_revision), placement, tags)
        by_commit = {(one.ref, one.commit): build for one, build in by_revision.items()}
        outcome, results = Placer(site, placement).commit(
            [replace(by_commit[one.ref, one.commit], revision=one) for one in chosen]
        )
        return Publication(tuple(results[one.name] for one in chosen), outcome)


def _current(project: Project, published: Sequence[str], placement: Placement) -> Revision:
    revision = source.resolve(project, None)
    if revision.kind == "release" and not placement.force and not placement.name:
        source.require_own_tag(project, revision.ref, published)
    if (job := named_ref()) and (job.kind, job.ref, revision.kind) == ("tag", revision.ref, "branch"):
        log.warning(
            f"The tag {job.ref} is no release, so it is published as a branch is and `stable` stays. "
            "A release's tag ends in its version, as v1.2.0 and mylib-1.2rc1 do."
        )
    if project.git.attempt("status", "--porcelain", "--untracked-files=no").data:
        log.warning("The working tree has changes. They are not published: only commits are.")
    return revision


def _check_names(placement: Placement) -> None:
    for name in (placement.name, *placement.aliases):
        if name is not None:
            check_name(name)


def _named(revision: Revision, name: str | None) -> Revision:
    if name is None:
        return revision
    return replace(revision, name=name, kind="preview" if PREVIEW.fullmatch(name) else revision.kind)


def _one_per_folder(
    site: Site, revisions: Sequence[Revision], placement: Placement, published: Sequence[str]
) -> list[Revision]:
    if len(revisions) > 1 and (placement.name or placement.aliases):
        raise UsageError(
            "one-revision",
            f"--name and --alias apply to one revision, and there are {len(revisions)}.",
            "Publish that revision by itself.",
        )
    chosen: dict[str, Revision] = {}
    series = Series(site.project, published)
    for revision in (_named(one, placement.name) for one in revisions):
        if revision.kind == "release" and not placement.force and (own := series.rival(revision.ref)):
            if not placement.name:
                raise other_series(revision.ref, f"The site has a release that was published from {own}")
            log.info(f"{revision.ref} is not named like {own}, so it is published as a branch is.")
            revision = replace(revision, kind="branch", version=None)
        if revision.kind == "branch" and revision.ref == site.branch.local:
            raise UsageError(
                "source-branch",
                f"{revision.ref} cannot be both what is built and the publishing branch.",
                "Name the revision to build, or another --branch to publish to.",
            )
        rival = chosen.setdefault(revision.name, revision)
        ours, theirs = entry_for(revision).release, entry_for(rival).release
        if ours and theirs and ours != theirs:
            chosen[revision.name] = revision if rank(ours) > rank(theirs) else rival
            log.info(f"{rival.ref} and {revision.ref} share the folder {rival.name}; the higher one gets it.")
        elif rival.commit != revision.commit:
            raise UsageError(
                "name-taken",
                f"{rival.ref} and {revision.ref} differ, and both would be published as {rival.name}.",
                "Leave one out, or publish it by itself with --name.",
            )
    return list(chosen.values())


def _vouched(project: Project, claimed: Revision, placement: Placement) -> Revision:
    """A bundle's revision, with the name and kind that this job can stand behind."""
    if claimed.dirty:
        raise DocbuildError(
            "bad-bundle",
            "The bundle was built from a working tree with changes, which cannot be published.",
            "Commit the changes, and build that commit.",
        )
    job = named_ref()
    in_pull_request = job is not None and job.kind == "pull"
    name = placement.name or (f"pr-{job.ref}" if job and in_pull_request else None)
    if name and (in_pull_request or claimed.kind == "preview" or PREVIEW.fullmatch(name)):
        return replace(claimed, kind="preview", name=name, ref=name, version=None)
    if claimed.kind == "preview":
        raise UsageError(
            "name-needed",
            "The bundle is a preview, and a preview may not choose its own name.",
            "Give the name with --name pr-NUMBER.",
        )
    if claimed.kind == "release":
        # A release moves `stable`, so the repository must have that tag at that commit.
        tagged = source.resolve(project, f"refs/tags/{claimed.ref}")
        if tagged.commit != claimed.commit:
            raise DocbuildError(
                "bad-bundle",
                f"The bundle was built from {claimed.commit[:7]}, but {tagged.ref} is {tagged.commit[:7]}.",
                "Build it again from the tag.",
            )
        return _named(tagged, name)
    return replace(claimed, name=name or folder_name(claimed.ref), version=None)
