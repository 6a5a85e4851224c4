"""The site inside one tree of the publishing branch, as a command reads and edits it."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from docbuild.errors import DocbuildError, UsageError
from docbuild.paths import is_page
from docbuild.publish.objects import Node
from docbuild.publish.tree import Tree
from docbuild.records import Label, Project
from docbuild.site import foreign, storage
from docbuild.site.manifest import Entry, Manifest
from docbuild.site.names import ASSETS, MANIFEST, STABLE, version_paths
from docbuild.site.rootfiles import redirect_page, root_files

_JEKYLL = frozenset({"_config.yml", "_config.yaml", "_config.toml", "_layouts", "_posts", "index.md"})


class SiteContents:
    """Commands edit `manifest` and the versions' folders; `settle` derives everything else.

    Paths are from the site's root, which is the folder `prefix` of the branch.
    """

    def __init__(self, project: Project, tree: Tree, prefix: str) -> None:
        self.project, self.tree, self.prefix = project, tree, prefix
        self.objects = tree.objects
        #: What users should hear, once the change is committed.
        self.notices: list[str] = []
        self._before = dict(tree.listing(prefix))
        self.is_new = MANIFEST not in self._before
        if self.is_new and self.get(f"{ASSETS}/site.json"):
            raise storage.damaged_manifest(self.path(MANIFEST), "it is missing")
        data = self.read(MANIFEST) or b""
        self.stored = Manifest() if self.is_new else storage.load_manifest(data, self.path(MANIFEST))
        self.manifest = self._with_foreign_versions(self.stored)

    def path(self, path: str) -> str:
        return f"{self.prefix}/{path}" if self.prefix else path

    def get(self, path: str) -> Node | None:
        return self.tree.get(self.path(path))

    def read(self, path: str) -> bytes | None:
        return self.tree.read(self.path(path))

    def put(self, path: str, node: Node | None) -> None:
        self.tree.put(self.path(path), node)

    def write(self, path: str, data: bytes) -> None:
        self.tree.write(self.path(path), data)

    def files(self, folder: str) -> dict[str, Node]:
        return self.objects.files(self.get(folder))

    @property
    def templates(self) -> Path | None:
        chosen = self.project.settings.templates
        return self.project.root / chosen if chosen else None

    def entry(self, name: str) -> Entry:
        """The version with this name or alias."""
        if entry := self.manifest.resolve(name):
            return entry
        names = [*(entry.name for entry in self.manifest.versions), *self.manifest.aliases]
        close = difflib.get_close_matches(name, names, n=1)
        raise DocbuildError(
            "unknown-version",
            f"The site has no version or alias named {name}.",
            f"Did you mean {close[0]}?" if close else "`docbuild list` shows what is published.",
        )

    def own_entry(self, name: str) -> Entry:
        """Like `entry`, for a command that would change the version."""
        entry = self.entry(name)
        if entry.origin == "found":
            raise _not_ours(self.path(entry.name))
        return entry

    def check_claim(self, name: str, force: bool = False) -> None:
        """Refuse to put a version or an alias where something that docbuild did not write would be lost."""
        for other in (*self.tree.listing(self.prefix), *(entry.name for entry in self.manifest.versions)):
            if other != name and other.casefold() == name.casefold():
                raise UsageError(
                    "name-taken",
                    f"The site already has {other}, which differs from {name} only in case.",
                    "Use that spelling, or another name: macOS and Windows cannot hold both.",
                )
        if self.is_foreign(name) and not force:
            raise _not_ours(self.path(name))

    def is_foreign(self, name: str) -> bool:
        entry = self.manifest.get(name)
        if entry:
            return entry.origin == "found"
        return bool(self.get(name)) and name not in self.manifest.aliases and name not in self.stored.aliases

    def point(self, alias: str, name: str, *, force: bool = False) -> None:
        """Put an alias on a version, as a user's choice."""
        if self.manifest.get(alias):
            raise UsageError(
                "name-taken",
                f"{alias} is a version's name, so it cannot be an alias.",
                f"Choose another alias, or first remove that version with `docbuild delete {alias}`.",
            )
        self.check_claim(alias, force)
        pinned = self.manifest.stable_pinned or alias == STABLE
        self.manifest = replace(self.manifest.with_alias(alias, name), stable_pinned=pinned)

    def remove(self, *names: str) -> None:
        """Remove aliases, or versions with their aliases."""
        versions = {entry.name for entry in self.manifest.versions}.intersection(names)
        self.tree.remove(self.path(path) for name in versions for path in version_paths(name))
        self.manifest = self.manifest.without(*names)

    def take(self, other: "SiteContents", entry: Entry) -> None:
        """Make a version what it is in `other`. Its aliases stay as they are here."""
        for path in version_paths(entry.name):
            self.put(path, other.get(path))
        present = self.manifest.get(entry.name)
        self.manifest = self.manifest.with_entry(replace(entry, aliases=present.aliases if present else ()))

    def follow_releases(self) -> None:
        if not self.is_foreign(STABLE):
            self.manifest = self.manifest.following_releases()

    def label(self, entry: Entry, stable_pages: frozenset[str]) -> Label:
        return Label(
            stamp=entry.stamp,
            name=entry.name,
            kind=entry.kind,
            shared=entry.shared,
            head=self.project.settings.head,
            url=self.manifest.url,
            stable=stable_pages,
            ref=entry.ref or None,
            adopted=entry.origin == "adopted",
        )

    def settle(self) -> None:
        """Bring `stable`, the aliases' folders, the root files and the stored manifest into line."""
        if gone := [entry.name for entry in self.manifest.versions if not self.get(entry.name)]:
            self.remove(*gone)
            self.notices.append(
                f"The branch has no folder for {', '.join(gone)} any more, so the lists leave that out. "
                f"`docbuild rollback {gone[0]}` brings a version back."
            )
        self.follow_releases()
        self._write_aliases()
        self._write_root_files()
        self.write(MANIFEST, storage.dump_manifest(self.manifest))
        self._write_nojekyll()
        if found := [entry.name for entry in self.manifest.versions if entry.origin == "found"]:
            self.notices.append(
                f"Another tool published {', '.join(found)}, which docbuild lists and leaves alone. "
                "`docbuild adopt` takes them over."
            )
        elif self.is_foreign(STABLE):
            self.notices.append("docbuild did not write `stable`, so it does not follow releases.")

    def _with_foreign_versions(self, manifest: Manifest) -> Manifest:
        """Looks only into folders that the manifest does not know, so the cost is not the site's size."""
        kept = [entry for entry in manifest.versions if entry.origin != "found" or entry.name in self._before]
        listed = {name for entry in kept for name in (entry.name, *entry.aliases)}
        found = [
            foreign.entry_for(name)
            for name, node in self._before.items()
            if name not in listed and foreign.is_version(name, self.objects.listing(node), self._before)
        ]
        return replace(manifest, versions=(*kept, *found))

    def _write_aliases(self) -> None:
        aliases, earlier = self.manifest.aliases, self.stored.aliases
        for alias in earlier.keys() - aliases.keys():
            if not self.manifest.get(alias):
                self.put(alias, None)
        same_pages = (self.manifest.alias_style, self.manifest.url) == (
            self.stored.alias_style,
            self.stored.url,
        )
        for alias, name in aliases.items():
            unmoved = earlier.get(alias) == name and self._before.get(name) == self.get(name)
            if unmoved and same_pages and self.get(alias):
                continue
            copy = self.manifest.alias_style == "copy"
            self.put(alias, self.get(name) if copy else self._redirects(alias, name))

    def _redirects(self, alias: str, name: str) -> Node | None:
        """A redirect for each page. Programs do not follow these, so other files stay as they are."""
        files = self.files(name)

        def pages() -> Iterator[tuple[str, bytes]]:
            for path in filter(is_page, files):
                yield path, redirect_page(path, name, self.manifest.url, self.templates)

        stored = {node.oid for node in self.files(alias).values()}
        return self.objects.add_folder(files | self.objects.add_files(pages(), stored)) if files else None

    def _write_root_files(self) -> None:
        home = self.manifest.home
        pages = self.files(home) if home else ()
        wanted = root_files(self.manifest, pages, self.templates, self.project.settings.head)
        written, left = {}, []
        for path in sorted(wanted.keys() | self.manifest.written.keys()):
            present = self.get(path)
            oid = self.objects.identify(wanted[path]) if path in wanted else None
            ours = path.startswith(f"{ASSETS}/") or not present
            if present and not ours and present.oid not in (oid, self.manifest.written.get(path)):
                left.append(path)
            elif oid:
                self.write(path, wanted[path])
                written[path] = oid
            else:
                self.put(path, None)
        self.manifest = replace(self.manifest, written=written)
        if left:
            self.notices.append(
                f"Left {', '.join(left)} alone, which docbuild did not write. "
                "To have docbuild's own, remove yours from the branch or run `docbuild adopt --force`."
            )

    def _write_nojekyll(self) -> None:
        top = self.tree.listing("")
        if ".nojekyll" in top:
            return
        if _JEKYLL.isdisjoint(top):
            self.tree.write(".nojekyll", b"")
            return
        changed = (
            one.name for one in self.manifest.versions if self.get(one.name) != self._before.get(one.name)
        )
        parts = {part for name in changed for path in self.files(name) for part in path.split("/")}
        config = (self.tree.read("_config.yml") or b"").decode("utf-8", "replace")
        included = re.findall(r"[\w.-]+", config)
        # By name, because patterns in `include` do not work in every version of Jekyll.
        if hidden := sorted({part for part in (ASSETS, *parts) if part[0] == "_"}.difference(included)):
            self.notices.append(
                "The branch holds a Jekyll site, so .nojekyll was not written, and Jekyll drops whatever "
                f"starts with an underscore. Add this to its _config.yml: include: [{', '.join(hidden)}]"
            )


def _not_ours(path: str) -> DocbuildError:
    return DocbuildError(
        "not-adopted",
        f"The publishing branch has {path}, which docbuild did not write.",
        "Run `docbuild adopt` first if it is a version of these docs, or choose another name.",
    )
