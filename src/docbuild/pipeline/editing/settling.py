"""Derives the rest of the site from its versions, as the last step of each change."""

import re
from collections.abc import Iterator
from dataclasses import replace

from docbuild import cache
from docbuild.paths import is_page
from docbuild.pipeline.editing import additions, history, root_copy, site_root
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.publish.objects import Node
from docbuild.site import storage
from docbuild.site.names import ASSETS, MANIFEST, STABLE
from docbuild.site.rootfiles import redirect_page
from docbuild.source.ref_names import tag_order

_JEKYLL = frozenset({"_config.yml", "_config.yaml", "_config.toml", "_layouts", "_posts", "index.md"})


def settle(contents: SiteContents) -> None:
    """Bring `stable`, the aliases' folders, the history, the site's root and the manifest into line."""
    if gone := [entry.name for entry in contents.manifest.versions if not contents.get(entry.name)]:
        contents.remove(*gone)
        contents.notices.append(
            f"The branch has no folder for {', '.join(gone)} any more, so the lists leave that out. "
            f"`docbuild rollback {gone[0]}` brings a version back."
        )
    contents.follow_releases()
    _note_withdrawn(contents)
    _write_aliases(contents)
    _write_nojekyll(contents)
    history.write(contents)
    root_copy.write(contents)
    site_root.write(contents)
    if found := [entry.name for entry in contents.manifest.versions if entry.origin == "found"]:
        contents.standing.append(
            f"Another tool published {', '.join(found)}, which docbuild lists and leaves alone. "
            "`docbuild adopt` takes them over."
        )
    elif contents.is_foreign(STABLE):
        contents.standing.append("docbuild did not write `stable`, so it does not follow releases.")
    _write_manifest(contents)


def _note_withdrawn(contents: SiteContents) -> None:
    manifest, stored = contents.manifest, contents.stored
    gone = {*stored.withdrawn, *stored.release_tags}.difference(manifest.release_tags)
    newest = manifest.highest_final.release if manifest.highest_final else None
    withdrawn = (tag for tag in gone if newest is None or tag_order(tag)[0] > newest)
    contents.manifest = replace(manifest, withdrawn=tuple(sorted(withdrawn)))


def _write_manifest(contents: SiteContents) -> None:
    """It remembers which standing notices were given. That alone is no reason for a commit."""
    if contents.manifest != contents.stored or contents.tree.root != contents.before.root:
        standing = {cache.key(text)[:8]: text for text in contents.standing}
        contents.notices += (text for key, text in standing.items() if key not in contents.stored.noticed)
        contents.manifest = replace(contents.manifest, noticed=tuple(sorted(standing)))
    contents.write(MANIFEST, storage.dump_manifest(contents.manifest))


def _has_changed(contents: SiteContents, name: str) -> bool:
    return contents.get(name) != contents.before.get(contents.path(name))


def _write_aliases(contents: SiteContents) -> None:
    manifest, stored = contents.manifest, contents.stored
    aliases, earlier = manifest.aliases, stored.aliases
    for alias in earlier.keys() - aliases.keys():
        if not manifest.get(alias):
            contents.put(alias, None)
    same_pages = (manifest.alias_style, manifest.url) == (stored.alias_style, stored.url)
    for alias, name in aliases.items():
        if (
            earlier.get(alias) == name
            and same_pages
            and contents.get(alias)
            and not _has_changed(contents, name)
        ):
            continue
        folder = contents.get(name) if manifest.alias_style == "copy" else _redirects(contents, alias, name)
        contents.put(alias, additions.kept_in_alias(contents, alias, folder))


def _redirects(contents: SiteContents, alias: str, name: str) -> Node | None:
    """A redirect for each page. Programs do not follow these, so other files stay as they are."""
    files, objects = contents.files(name), contents.objects

    def pages() -> Iterator[tuple[str, bytes]]:
        for path in filter(is_page, files):
            yield path, redirect_page(path, name, contents.manifest.url, contents.templates)

    stored = {node.oid for node in contents.files(alias).values()}
    return objects.add_folder(files | objects.add_files(pages(), stored)) if files else None


def _write_nojekyll(contents: SiteContents) -> None:
    top = contents.tree.listing("")
    if ".nojekyll" in top:
        return
    if _JEKYLL.isdisjoint(top):
        contents.tree.write(".nojekyll", b"")
        return
    changed = (entry.name for entry in contents.manifest.versions if _has_changed(contents, entry.name))
    parts = {part for name in changed for path in contents.files(name) for part in path.split("/")}
    config = (contents.tree.read("_config.yml") or b"").decode("utf-8", "replace")
    included = re.findall(r"[\w.-]+", config)
    # By name, because patterns in `include` do not work in every version of Jekyll.
    if hidden := sorted({part for part in (ASSETS, *parts) if part[0] == "_"}.difference(included)):
        contents.notices.append(
            "The branch holds a Jekyll site, so .nojekyll was not written, and Jekyll drops whatever "
            f"starts with an underscore. Add this to its _config.yml: include: [{', '.join(hidden)}]"
        )
