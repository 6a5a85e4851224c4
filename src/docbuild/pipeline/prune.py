"""Removes old releases, previews or the branch's history."""

from collections.abc import Sequence

from docbuild.errors import DocbuildError, UsageError
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.messages import listed
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.records import Project


def prune(
    project: Project,
    *,
    keep: int | None = None,
    previews: bool = False,
    squash: bool = False,
    how: ChangeOptions = LOCALLY,
) -> Managed:
    """Remove all but the `keep` highest releases, or previews; `squash` drops the branch's history.

    Branches, versions with an alias, and folders that are not adopted always stay.
    """
    if (keep is None and not previews and not squash) or (keep or 0) < 0:
        raise UsageError(
            "nothing-to-prune", "prune was not told what to remove.", "Add --keep N, --previews or --squash."
        )

    def edit(contents: SiteContents) -> tuple[Sequence[str], str | None]:
        if squash and contents.is_new and contents.tree.commit:
            raise DocbuildError(
                "not-adopted",
                "The publishing branch has no docbuild site, so its history is not docbuild's to drop.",
                "Check --branch and --prefix, or run `docbuild adopt` first.",
            )
        own = [entry for entry in contents.manifest.versions if entry.origin != "found"]
        old = [entry for entry in own if entry.kind == "release"][keep:] if keep is not None else []
        old += [entry for entry in own if previews and entry.kind == "preview"]
        names = [entry.name for entry in old if not entry.aliases]
        contents.remove(*names)
        return names, f"Prune {listed(names)}{' and squash the history' if squash else ''}" if names else None

    with working_on(project, how) as site:
        return apply(site, edit, squash=squash)
