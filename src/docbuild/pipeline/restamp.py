"""Labels published pages anew, with no build."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from docbuild import stamp
from docbuild.pipeline.editing import history
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.messages import RESTAMP_TRAILER, listed
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions, several
from docbuild.progress import stage
from docbuild.records import Project
from docbuild.site.manifest import Entry


def restamp(project: Project, names: Sequence[str] | None = None, *, how: ChangeOptions = LOCALLY) -> Managed:
    """Give published pages today's label, switcher and head tags. None means every version."""

    def edit(contents: SiteContents) -> tuple[Sequence[str], str | None]:
        if names is None:
            entries = [entry for entry in contents.manifest.versions if entry.origin != "found"]
            if contents.manifest.versions and not entries:
                contents.own_entry(contents.manifest.versions[0].name)
        else:
            entries = list({entry.name: entry for entry in map(contents.own_entry, several(names))}.values())
        contents.follow_releases()
        stable_pages = contents.canonical_files
        changed = [
            entry.name for entry in entries if _restamp(contents, contents.entry(entry.name), stable_pages)
        ]
        return (
            changed,
            f"Restamp {listed(changed) or 'the root pages'}\n\n{RESTAMP_TRAILER}" if entries else None,
        )

    with working_on(project, how) as site:
        return apply(site, edit)


def _restamp(contents: SiteContents, entry: Entry, stable_pages: frozenset[str]) -> bool:
    stage(f"Restamping {entry.name}")
    files, label, growth = contents.files(entry.name), contents.label(entry, stable_pages), 0
    pages = {path: node for path, node in files.items() if node.is_file and stamp.may_change(path)}
    contents.objects.download(node.oid for node in pages.values())
    history.record_from_pages(contents, entry.name)

    def changed() -> Iterator[tuple[str, bytes]]:
        nonlocal growth
        for path, node in pages.items():
            old = contents.objects.read(node.oid)
            if (new := stamp.restamp(path, old, label, files)) != old:
                growth += len(new) - len(old)
                yield path, new

    if nodes := contents.objects.add_files(changed(), stored=()):
        contents.put(entry.name, contents.objects.add_folder(files | nodes))
        contents.manifest = contents.manifest.with_entry(replace(entry, size=entry.size + growth))
    return bool(nodes)
