"""Restores a version's previous publication from the branch's history."""

from collections.abc import Sequence
from dataclasses import replace

from docbuild.errors import DocbuildError
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import RESTAMP_TRAILER, ROLLBACK_TRAILER, Managed, apply
from docbuild.pipeline.editing.published import Site, working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.records import Project
from docbuild.site.manifest import Entry
from docbuild.site.names import STABLE, check_name


def rollback(project: Project, name: str, *, how: ChangeOptions = LOCALLY) -> Managed:
    """Undo a version's last publication or its deletion. Each further rollback goes one more back."""
    with working_on(project, how) as site:

        def edit(contents: SiteContents) -> tuple[Sequence[str], str]:
            present = contents.manifest.resolve(name)
            version = present.name if present else name
            found = _previous(site, contents, version)
            if found is None:
                contents.entry(name)
                raise DocbuildError(
                    "no-previous",
                    f"The branch's history has no earlier publication of {version}.",
                    f"Publish the revision that you want with `--name {version} --force`, or delete it.",
                )
            earlier, entry = found
            contents.check_claim(version)
            contents.take(earlier, entry)
            for lost in () if present else entry.aliases:
                if lost != STABLE and not contents.manifest.resolve(lost) and not contents.get(lost):
                    contents.point(lost, version)
            origin = f"Built from {entry.commit}.\n\n" if entry.commit else ""
            return [version], f"Roll {version} back to {entry.stamp}\n\n{origin}{ROLLBACK_TRAILER}"

        check_name(name)
        return apply(site, edit)


def _previous(site: Site, contents: SiteContents, name: str) -> tuple[SiteContents, Entry] | None:
    steps, path = 1, contents.path(name)
    for before, after, message in site.branch.history(contents.tree.commit) if contents.tree.commit else ():
        lines = message.splitlines()
        if before.get(path) == after.get(path) or RESTAMP_TRAILER in lines:
            continue
        if ROLLBACK_TRAILER in lines:
            steps += 1
        elif before.get(path):
            steps -= 1
        if not steps:
            earlier = SiteContents(site.project, before, contents.prefix)
            entry = earlier.manifest.get(name)
            if entry and entry.origin == "found":
                entry = replace(entry, origin="adopted")
            return (earlier, entry) if entry else None
    return None
