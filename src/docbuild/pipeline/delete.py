"""Removes versions or aliases from the site."""

from collections.abc import Sequence

from docbuild.errors import DocbuildError
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.messages import listed
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions, several
from docbuild.records import Project
from docbuild.site.names import STABLE


def delete(
    project: Project, names: Sequence[str], *, missing_ok: bool = False, how: ChangeOptions = LOCALLY
) -> Managed:
    """Remove aliases, or versions with their aliases."""

    def edit(contents: SiteContents) -> tuple[Sequence[str], str | None]:
        found = [
            name
            for name in dict.fromkeys(several(names))
            if not missing_ok or contents.manifest.resolve(name)
        ]
        owners = {
            name: contents.entry(name) if name in contents.manifest.aliases else contents.own_entry(name)
            for name in found
        }
        if STABLE in owners and not contents.manifest.stable_pinned and owners[STABLE].name not in found:
            raise DocbuildError(
                "stable-follows",
                f"stable follows the highest release, so it would come back on {owners[STABLE].name}.",
                "Point it elsewhere with `docbuild alias stable NAME`, or delete that release.",
            )
        for name, owner in owners.items():
            if owner.name not in found:
                contents.refuse_follower(name)
        contents.remove(*found)
        return found, f"Delete {listed(found)}" if found else None

    with working_on(project, how) as site:
        return apply(site, edit)
