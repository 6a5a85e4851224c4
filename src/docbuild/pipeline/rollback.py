"""Restores a version's previous publication from the branch's history."""

from collections.abc import Sequence
from dataclasses import replace

from docbuild.errors import DocbuildError
from docbuild.pipeline.editing import additions
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.messages import RESTAMP_TRAILER, ROLLBACK_TRAILER
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.records import Project
from docbuild.site.manifest import Entry
from docbuild.site.names import MANIFEST, STABLE, check_name


def rollback(project: Project, name: str, *, how: ChangeOptions = LOCALLY) -> Managed:
    """Undo a version's last publication or its deletion. Each further rollback goes one more back."""
    with working_on(project, how) as site:

        def edit(contents: SiteContents) -> tuple[Sequence[str], str]:
            present = contents.manifest.resolve(name)
            version = present.name if present else name
            found = _previous(contents, version)
            if found is None:
                contents.entry(name)
                raise DocbuildError(
                    "no-previous",
                    f"The branch's history has no earlier publication of {version}.",
                    f"Publish the revision that you want with `--name {version} --force`, or delete it.",
                )
            earlier, entry = found
            contents.check_claim(version)
            additions.take(contents, earlier, entry)
            for lost in () if present else entry.aliases:
                if lost != STABLE and not contents.manifest.resolve(lost) and not contents.get(lost):
                    contents.point(lost, version)
            origin = f"Built from {entry.commit}.\n\n" if entry.commit else ""
            start = f" from {_described(present)}" if present else ""
            return [
                version
            ], f"Roll {version} back{start} to {_described(entry)}\n\n{origin}{ROLLBACK_TRAILER}"

        check_name(name)
        return apply(site, edit)


def _described(entry: Entry) -> str:
    commit = (entry.commit or "")[:7]
    return entry.stamp if commit in entry.stamp else f"{entry.stamp} ({commit})"


def _previous(contents: SiteContents, name: str) -> tuple[SiteContents, Entry] | None:
    steps, path, manifest = 1, contents.path(name), contents.path(MANIFEST)
    for before, after, message in contents.history():
        lines = message.splitlines()
        if before.get(path) == after.get(path) or RESTAMP_TRAILER in lines:
            continue
        if before.get(manifest) == after.get(manifest):  # A file that was added by hand stays anyway.
            old, new = (contents.objects.files(tree.get(path)).items() for tree in (before, after))
            if old <= new:
                continue
        if ROLLBACK_TRAILER in lines:
            steps += 1
        elif before.get(path):
            steps -= 1
        if not steps:
            earlier = SiteContents(contents.project, before, contents.prefix)
            entry = earlier.manifest.get(name)
            if entry and entry.origin == "found":
                entry = replace(entry, origin="adopted")
            return (earlier, entry) if entry else None
    return None
