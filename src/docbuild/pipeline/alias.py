"""Points an alias at a published version."""

from collections.abc import Sequence

from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.records import Project
from docbuild.site.names import check_name


def alias(project: Project, name: str, version: str, *, how: ChangeOptions = LOCALLY) -> Managed:
    """Point the alias `name` at a version. `stable` then stays there until that alias is deleted."""
    check_name(name)

    def edit(contents: SiteContents) -> tuple[Sequence[str], str]:
        target = contents.entry(version).name
        contents.refuse_follower(name)
        contents.point(name, target)
        return [name], f"Point {name} at {target}"

    with working_on(project, how) as site:
        return apply(site, edit)
