"""What the commands share that change the site without building, such as `alias` and `delete`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.published import SQUASH, Site
from docbuild.publish.branch import Outcome


@dataclass(frozen=True)
class Managed:
    """What a command did to the site."""

    summary: str  #: The commit's subject; empty when there was nothing to do.
    names: tuple[str, ...]  #: The versions and aliases that it touched.
    outcome: Outcome


#: Edits the site, and returns the names that it touched and the commit message.
Edit = Callable[[SiteContents], tuple[Sequence[str], str | None]]


def apply(site: Site, edit: Edit, *, squash: bool = False) -> Managed:
    names: Sequence[str] = ()
    message: str | None = None

    def remember(contents: SiteContents) -> str | None:
        nonlocal names, message
        names, message = edit(contents)
        return message

    outcome = site.change(remember, squash=squash)
    summary = (message or SQUASH).partition("\n")[0] if outcome.changed else ""
    return Managed(summary, tuple(names) if outcome.changed else (), outcome)
