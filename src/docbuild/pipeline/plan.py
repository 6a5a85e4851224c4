"""Finds the release tags that are due to be published."""

from collections.abc import Sequence

from packaging.version import Version

from docbuild import source
from docbuild.pipeline.editing.age import rank
from docbuild.pipeline.editing.published import open_site
from docbuild.pipeline.options import several
from docbuild.progress import log
from docbuild.records import Project
from docbuild.site.manifest import Entry
from docbuild.source.ref_names import tag_order


def plan(
    project: Project, patterns: Sequence[str] = (), *, include_published: bool = False, only_new: bool = False
) -> dict[str, str]:
    """The release tags that match and are not published yet, each with its folder's name.

    `only_new` leaves out all but those newer than the site's newest release: all, if the site has none.
    """
    with open_site(project) as site:
        manifest = site.manifest
    tags = source.release_tags(project, several(patterns), manifest.release_tags)
    if include_published and not only_new:
        return tags
    elsewhere = {entry.release for entry in manifest.versions if entry.origin != "built"}
    releases = [entry for entry in manifest.versions if entry.release]
    if only_new and tags and not releases:
        log.warning("The site has no release yet, so none counts as new. Publish the first by its tag.")

    def is_due(tag: str, name: str) -> bool:
        release, present = tag_order(tag)[0], manifest.get(name)
        if present is None:
            return release not in elsewhere
        return present.origin == "built" and bool(present.release and rank(present.release) < rank(release))

    return {
        tag: name
        for tag, name in tags.items()
        if is_due(tag, name)
        and (not only_new or (tag not in manifest.withdrawn and _is_new(project, tag, releases)))
    }


def _is_new(project: Project, tag: str, published: Sequence[Entry]) -> bool:
    """`published` starts with the site's newest release."""
    release = tag_order(tag)[0]
    # A candidate for 2.0 must not hold back 1.9.1, which would become stable.
    finals = [] if release.is_prerelease else [e for e in published if not Version(e.version).is_prerelease]
    newest = next(iter(finals or published), None)
    if newest is None or release <= Version(newest.version):
        return False
    # A higher number may be from before the project changed how it numbers.
    commit = source.resolve(project, f"refs/tags/{tag}").commit
    return newest.commit in (None, commit) or not source.is_ancestor(project, commit, newest.commit or "")
