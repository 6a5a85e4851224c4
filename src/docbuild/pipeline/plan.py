"""Finds the release tags that are due to be published."""

from collections.abc import Sequence

from packaging.version import Version

from docbuild import source
from docbuild.pipeline.editing.age import rank
from docbuild.pipeline.editing.published import open_site
from docbuild.pipeline.options import several
from docbuild.records import Project
from docbuild.source.ref_names import tag_version


def plan(
    project: Project, patterns: Sequence[str] = (), *, include_published: bool = False
) -> dict[str, str]:
    """The release tags that match and are not published yet, each with its folder's name."""
    tags = source.release_tags(project, several(patterns))
    if include_published:
        return tags
    with open_site(project) as site:
        versions = {entry.name: entry for entry in site.manifest.versions}
    elsewhere = {entry.release for entry in versions.values() if entry.origin != "built"}

    def is_due(tag: str, name: str) -> bool:
        release, present = Version(tag_version(tag) or "0"), versions.get(name)
        if present is None:
            return release not in elsewhere
        return present.origin == "built" and bool(present.release and rank(present.release) < rank(release))

    return {tag: name for tag, name in tags.items() if is_due(tag, name)}
