"""Keeps the files that someone has added to a version's folder when that folder is replaced."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from docbuild.paths import is_html
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.messages import RESTAMP_TRAILER, listed
from docbuild.publish.objects import Node
from docbuild.publish.tree import Tree, has_room
from docbuild.site import storage
from docbuild.site.manifest import Entry
from docbuild.site.names import MANIFEST, files_path, is_site_file, version_paths

_BUILT = re.compile(r"(.*/)?[._]|objects\.inv$|searchindex\.js$")


def record(contents: SiteContents, name: str, folder: Node | None) -> None:
    """Note that all in `folder` is the version's own."""
    contents.write(files_path(name), storage.dump_files(contents.objects.files(folder)))


def record_adopted(contents: SiteContents, name: str) -> None:
    """Note as the version's own what looks like Sphinx's work. Another file may have been added."""
    own = (path for path in contents.files(name) if is_html(path) or is_site_file(path) or _BUILT.match(path))
    contents.write(files_path(name), storage.dump_files(own))


def kept(contents: SiteContents, name: str, folder: Node | None) -> Node | None:
    """`folder`, which is to replace the version's, with what was added to that."""
    entry, old = contents.stored.get(name), contents.files(name)
    own = _recorded(contents, contents.before, name, old)
    # Finding out may fetch history, so only where a file would go.
    if own is None and entry and entry.commit and old.keys() - contents.objects.files(folder).keys():
        own = _last_published(contents, name)
    return folder if own is None else _with(contents, name, folder, old, own)


def kept_in_alias(contents: SiteContents, alias: str, folder: Node | None) -> Node | None:
    """Like `kept`. What an alias has beyond its version's files was added."""
    name = contents.stored.aliases.get(alias)
    version = contents.before.get(contents.path(name)) if name else None
    if not name or not version or version == contents.get(alias):
        return folder
    files = contents.objects.files(version)
    own = {*files, *(_recorded(contents, contents.before, name, files) or ())}
    return _with(contents, alias, folder, contents.files(alias), own)


def take(contents: SiteContents, other: SiteContents, entry: Entry) -> None:
    """Make a version what it is in `other`. Its aliases and added files stay as they are here."""
    name, present = entry.name, contents.manifest.get(entry.name)
    folder = other.get(name)
    own = _recorded(contents, other.tree, name, other.files(name))
    if present and own is not None:  # What was added there may have been removed since.
        folder = contents.objects.updated(folder, dict.fromkeys(other.files(name).keys() - own))
    whole = kept(contents, name, folder) if present else folder
    for path in version_paths(name):
        contents.put(path, whole if path == name else other.get(path))
    if own is None:
        record(contents, name, folder)
    contents.manifest = contents.manifest.with_entry(
        replace(entry, aliases=present.aliases if present else ())
    )


def _recorded(
    contents: SiteContents, tree: Tree, name: str, likely: Collection[str]
) -> Collection[str] | None:
    node = tree.get(contents.path(files_path(name)))
    if node and node.oid == contents.objects.identify(storage.dump_files(likely)):
        return likely  # A partial clone need not fetch it.
    return storage.load_files(tree.read(contents.path(files_path(name))))


def _last_published(contents: SiteContents, name: str) -> Collection[str]:
    """For a version with no record. Only docbuild changes a folder and the manifest in one commit."""
    paths, first = (contents.path(name), contents.path(MANIFEST)), contents.before
    for before, after, message in contents.history():
        if all(before.get(path) != after.get(path) for path in paths) and RESTAMP_TRAILER not in message:
            return contents.objects.files(after.get(paths[0]))
        first = before
    return contents.objects.files(first.get(paths[0]))


def _with(
    contents: SiteContents, name: str, folder: Node | None, old: Mapping[str, Node], own: Collection[str]
) -> Node | None:
    added = {path: node for path, node in old.items() if path not in own}
    fitting = {path: node for path, node in added.items() if has_room(contents.objects, folder, path)}
    new = contents.objects.files(folder) if added else {}
    if lost := sorted(path for path in added.keys() - fitting.keys() if new.get(path) != added[path]):
        contents.notices.append(
            f"The docs' own files have replaced {listed(lost)} in {name}, which someone had added. "
            f"The commit {(contents.tree.commit or '')[:7]} of the publishing branch still has that."
        )
    return contents.objects.updated(folder, fitting)
