"""Finds the release tags that are due to be published."""

from collections.abc import Sequence

from packaging.version import Version

from docbuild import source
from docbuild.pipeline.editing.age import rank
from docbuild.pipeline.editing.published import open_site
from docbuild.pipeline.options import several
from docbuild.progress import log
from docbuild.records import Project
from docbuild.source.ref_names import tag_version


def plan(
    project: Project, patterns: Sequence[str] = (), *, include_published: bool = False, only_new: bool = False
) -> dict[str, str]:
    """The release tags that match and are not published yet, each with its folder's name.

    `only_new` leaves out all but those newer than the site's newest release: all, if the site has none.
    """
    tags = source.release_tags(project, several(patterns))
    if include_published and not only_new:
        return tags
    with open_site(project) as site:
        versions = {entry.name: entry for entry in site.manifest.versions}
    elsewhere = {entry.release for entry in versions.values() if entry.origin != "built"}
    releases = [entry.release for entry in versions.values() if entry.release]
    if only_new and tags and not releases:
        log.warning("The site has no release yet, so none counts as new. Publish the first by its tag.")

    def is_due(tag: str, name: str) -> bool:
        release, present = Version(tag_version(tag) or "0"), versions.get(name)
        if only_new and not _is_new(release, releases):
            return False
        if present is None:
            return release not in elsewhere
        return present.origin == "built" and bool(present.release and rank(present.release) < rank(release))

    return {tag: name for tag, name in tags.items() if is_due(tag, name)}


def _is_new(release: Version, published: Sequence[Version]) -> bool:
    # A candidate for 2.0 must not hold back 1.9.1, which would become stable.
    finals = [] if release.is_prerelease else [one for one in published if not one.is_prerelease]
    return bool(published) and release > max(finals or published)
