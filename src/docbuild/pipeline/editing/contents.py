"""The site inside one tree of the publishing branch, as a command reads and edits it."""

import copy
import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from docbuild.errors import DocbuildError, UsageError
from docbuild.publish.objects import Node
from docbuild.publish.tree import Tree
from docbuild.records import Label, Project
from docbuild.site import foreign, storage
from docbuild.site.manifest import Entry, Manifest
from docbuild.site.names import ASSETS, MANIFEST, ROOT_RECORD, STABLE, check_name, folded, version_paths

#: From the tip backwards: the tree before each commit, the tree after it, and its message.
History = Callable[[], Iterable[tuple[Tree, Tree, str]]]


class SiteContents:
    """Commands edit `manifest` and the versions' folders; `settling` derives everything else.

    Paths are from the site's root, which is the folder `prefix` of the branch.
    """

    def __init__(self, project: Project, tree: Tree, prefix: str, history: History = tuple) -> None:
        self.project, self.tree, self.prefix, self.history = project, tree, prefix, history
        self.objects = tree.objects
        #: What users should hear, once the change is committed.
        self.notices: list[str] = []
        #: What they should hear once, however long it holds.
        self.standing: list[str] = []
        self.before = copy.copy(tree)
        self.is_new = MANIFEST not in tree.listing(prefix)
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

    def update(self, changes: Mapping[str, Node | None]) -> None:
        """Like `put` for each path, where no file is in the way of a folder."""
        self.tree.put(self.prefix, self.objects.updated(self.get(""), changes))

    def files(self, folder: str) -> dict[str, Node]:
        return self.objects.files(self.get(folder))

    @property
    def templates(self) -> Path | None:
        chosen = self.project.settings.templates
        return self.project.root / chosen if chosen else None

    @cached_property
    def root_record(self) -> storage.RootRecord:
        return storage.load_root(self.read(ROOT_RECORD), self.path(ROOT_RECORD))

    @cached_property
    def copied_names(self) -> set[str]:
        """The files and folders at the site's root that are there for `root = "stable"`."""
        return {path.partition("/")[0] for path in self.root_record.written}

    @property
    def canonical(self) -> Entry | None:
        """The version whose pages search engines should show."""
        manifest = self.manifest
        return manifest.home_entry if manifest.root == STABLE else manifest.stable

    @property
    def canonical_files(self) -> frozenset[str]:
        return frozenset(self.files(self.canonical.name) if self.canonical else ())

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
        if self.get(name) and name in self.copied_names:
            raise root_clash(name, self.stored.home or STABLE)
        names = (other for entry in self.manifest.versions for other in (entry.name, *entry.aliases))
        for other in (*self.tree.listing(self.prefix), *names):
            if other != name and folded(other) == folded(name):
                how = "case" if other.casefold() == name.casefold() else "how Unicode writes an accent"
                raise UsageError(
                    "name-taken",
                    f"The site already has {other}, which differs from {name} only in {how}.",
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
        self.update({path: None for name in versions for path in version_paths(name)})
        self.manifest = self.manifest.without(*names)

    def follow_releases(self) -> None:
        if not self.is_foreign(STABLE):
            self.manifest = self.manifest.following_releases()
        if not (stable := self.manifest.stable):
            return
        for alias in self.project.settings.stable_aliases:
            check_name(alias)
            if self.manifest.get(alias) or self.is_foreign(alias):
                self.standing.append(
                    f"{alias} is no alias of docbuild's, so it cannot follow `stable`. "
                    f"Run `docbuild adopt`, and if it is still a version, `docbuild delete {alias}`."
                )
            else:
                self.check_claim(alias)
                self.manifest = self.manifest.with_alias(alias, stable.name)

    def refuse_follower(self, alias: str) -> None:
        if alias != STABLE and alias in self.project.settings.stable_aliases:
            raise DocbuildError(
                "stable-follows",
                f"{alias} is in `stable-aliases`, so it would come back on the version that `stable` has.",
                "Take it out of that setting first.",
            )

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
            adopted=entry.origin != "built",
            stable_in_root=self.manifest.root == STABLE,
        )

    def _with_foreign_versions(self, manifest: Manifest) -> Manifest:
        """Looks only into folders that the manifest does not know, so the cost is not the site's size."""
        top = self.tree.listing(self.prefix)
        kept = [entry for entry in manifest.versions if entry.origin != "found" or entry.name in top]
        listed = {name for entry in kept for name in (entry.name, *entry.aliases)}
        found = [
            foreign.entry_for(name)
            for name, node in top.items()
            if name not in listed
            and foreign.is_version(name, self.objects.listing(node), top)
            and name not in self.copied_names
        ]
        return replace(manifest, versions=(*kept, *found))


def root_clash(name: str, home: str) -> UsageError:
    return UsageError(
        "name-taken",
        f'{name} cannot name a version or an alias: {home} has a {name}, which `root = "stable"` puts there.',
        'Give that version another name, rename that part of the docs, or set `root = "redirect"`.',
    )


def _not_ours(path: str) -> DocbuildError:
    return DocbuildError(
        "not-adopted",
        f"The publishing branch has {path}, which docbuild did not write.",
        "Run `docbuild adopt` first if it is a version of these docs, or choose another name.",
    )
