"""Serves the pages of `stable` at the site's root too, for `root = "stable"`."""

from collections.abc import Collection, Iterator
from dataclasses import astuple, replace

from docbuild import cache, stamp
from docbuild.paths import is_asset, is_page
from docbuild.pipeline.editing.contents import SiteContents, root_clash
from docbuild.pipeline.editing.messages import listed
from docbuild.publish.objects import Node
from docbuild.publish.tree import has_room
from docbuild.site import storage
from docbuild.site.manifest import Entry
from docbuild.site.names import ROOT_RECORD, STABLE, folded, is_site_file
from docbuild.site.storage import RootRecord


def write(contents: SiteContents) -> None:
    """Bring the copy into line with its version. Files that docbuild did not write or adopt stay."""
    manifest, last = contents.manifest, contents.root_record
    home = manifest.home_entry if manifest.root == STABLE else None
    wanted = _wanted(contents, home) if home else {}
    ours = remove(contents, but=wanted)
    # While the root's version is the earlier site itself, its pages are better left as they are.
    replaceable = {**manifest.written, **(last.adopted if home and home.commit else {})}
    places, left, top = {}, [], contents.get("")
    for path, node in wanted.items():
        present = contents.get(path)
        if (
            has_room(contents.objects, top, path)
            or path in ours
            or (present and present.oid == replaceable.get(path))
        ):
            places[path] = node
        elif present != node and (not present or present.oid != last.adopted.get(path)):
            left.append(path)
    record = _copy(contents, home, places, ours) if home else RootRecord()
    adopted = {path: oid for path, oid in last.adopted.items() if _holds(contents, path, oid)}
    record = replace(record, adopted={path: oid for path, oid in adopted.items() if path not in places})
    if record.written or record.adopted:
        contents.write(ROOT_RECORD, storage.dump_root(record))
    else:
        contents.put(ROOT_RECORD, None)
    if last.written and manifest.root != STABLE:
        contents.notices.append(
            'Without `root = "stable"` the pages at the root go, and canonical links still name them. '
            "`docbuild restamp --all` corrects those."
        )
    if left:
        contents.standing.append(
            f"The site's root has {listed(sorted(left))}, which docbuild did not write and cannot update. "
            "If that is an earlier site, run `docbuild adopt`; otherwise remove it from the branch."
        )
    if home and home.commit and (old := sorted(path for path in record.adopted if _is_read(path))):
        contents.standing.append(
            f"{listed(old)} of the earlier site will stay as it is, since the docs have no such page now. "
            "To send its readers on, remove it from the branch and add it to `redirects`."
        )


def remove(contents: SiteContents, but: Collection[str] = ()) -> set[str]:
    """Remove the copy's files, except those in `but`. Returns the ones that stay."""
    ours = {path for path, oid in contents.root_record.written.items() if _holds(contents, path, oid)}
    contents.update(dict.fromkeys(ours.difference(but)))
    return ours.intersection(but)


def _holds(contents: SiteContents, path: str, oid: str) -> bool:
    node = contents.get(path)
    return node is not None and node.oid == oid


def _is_read(path: str) -> bool:
    return is_page(path) and not is_site_file(path) and not path.startswith("_")


def _wanted(contents: SiteContents, home: Entry) -> dict[str, Node]:
    manifest = contents.manifest
    names = {folded(name): name for entry in manifest.versions for name in (entry.name, *entry.aliases)}
    for name in contents.tree.listing(contents.path(home.name)):
        if folded(name) in names:
            raise root_clash(names[folded(name)], home.name)
    files = contents.files(home.name)
    if "versions.html" in files:
        contents.standing.append(
            "At the site's root, versions.html is the list of versions, and not the docs' page of that name."
        )
    return {path: node for path, node in files.items() if not is_site_file(path)}


def _copy(contents: SiteContents, home: Entry, places: dict[str, Node], ours: set[str]) -> RootRecord:
    """Pages are labelled anew, as the site's script and list of versions are a folder nearer."""
    last, label = contents.root_record, replace(contents.label(home, frozenset(places)), in_root=True)
    key = cache.key(astuple(replace(label, stable=frozenset())))
    due = {
        path: node
        for path, node in places.items()
        if path not in ours or last.sources.get(path) != node.oid or key != last.label
    }
    pages = {
        path: node
        for path, node in due.items()
        if node.is_file and not is_asset(path) and stamp.may_change(path)
    }
    contents.objects.download(node.oid for node in pages.values())

    def labelled() -> Iterator[tuple[str, bytes]]:
        for path, node in pages.items():
            yield path, stamp.restamp(path, contents.objects.read(node.oid), label)

    stored = {*(node.oid for node in pages.values()), *(last.written[path] for path in ours)}
    due |= contents.objects.add_files(labelled(), stored)
    contents.update(due)
    written = {path: due[path].oid if path in due else last.written[path] for path in places}
    return RootRecord(key, written, {path: node.oid for path, node in places.items()})
