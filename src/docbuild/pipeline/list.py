"""Lists the published versions."""

from docbuild.pipeline.editing.published import open_site
from docbuild.records import Project
from docbuild.site.manifest import Entry


def list_versions(project: Project) -> tuple[Entry, ...]:
    """The published versions, in the order that readers see."""
    with open_site(project) as site:
        return site.manifest.versions
