"""Builds published versions again, from their recorded commits and packages."""

from collections.abc import Sequence
from datetime import UTC, datetime

from docbuild import source
from docbuild.errors import DocbuildError
from docbuild.pipeline.editing.placement import Placement, Placer
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, USUAL_BUILD, BuildOptions, ChangeOptions, several
from docbuild.pipeline.publication import Publication, build_and_commit, failed_result
from docbuild.progress import log
from docbuild.records import Project, Revision
from docbuild.site import storage
from docbuild.site.manifest import Entry
from docbuild.site.names import packages_path


def republish(
    project: Project,
    names: Sequence[str] | None = None,
    *,
    refresh: bool = False,
    keep_going: bool = False,
    how: ChangeOptions = LOCALLY,
    options: BuildOptions = USUAL_BUILD,
) -> Publication:
    """Build versions again from their recorded commits and packages. None means all that docbuild built."""
    with working_on(project, how) as site:
        contents = site.read()
        named = contents.manifest.versions if names is None else map(contents.entry, several(names))
        entries = {entry.name: entry for entry in named}
        if unbuilt := [name for name, entry in entries.items() if not entry.commit]:
            cause = f"docbuild did not build {', '.join(unbuilt)}, so no commit is on record."
            if names is not None:
                remedy = "Publish it from its tag, or use `docbuild restamp`, which needs no build."
                raise DocbuildError("not-built", cause, remedy)
            log.warning(f"{cause} Leaving that as it is.")
        revisions = [_recorded_revision(entry) for entry in entries.values() if entry.commit]
        recorded = {
            one.name: storage.load_packages(contents.read(packages_path(one.name)), one.name)
            for one in revisions
            if not refresh
        }
        placement = Placement(keep_going=keep_going)
        placer = Placer(site, placement, {revision.name: revision.commit for revision in revisions})
        settled = placer.check(contents, revisions)
        for revision in revisions:
            try:
                source.ensure_commit(project, revision.commit)
            except DocbuildError as error:
                settled[revision.name] = failed_result(revision, error)
        return build_and_commit(site, contents, placer, revisions, settled, placement, options, recorded)


def _recorded_revision(entry: Entry) -> Revision:
    date = datetime.fromisoformat(entry.date) if entry.date else datetime.now(UTC)
    version = entry.version if entry.kind == "release" else None
    return Revision(entry.kind, entry.ref or entry.name, entry.name, entry.commit or "", date, version)
