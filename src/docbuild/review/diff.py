"""Works out what readers will see change between two versions of the docs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from docbuild import source
from docbuild.content import signatures
from docbuild.content.pages import ApiObject
from docbuild.paths import walk
from docbuild.pipeline.building.build import build
from docbuild.pipeline.editing.published import PublishedSite, open_site
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import job, stage
from docbuild.records import Label, Project, Revision
from docbuild.review import moves, snapshot, wording
from docbuild.review.snapshot import Snapshot
from docbuild.stamp import Stamper

_DATE_PATTERNS = ("%b %d, %Y", "%B %d, %Y", "%d %B %Y", "%Y-%m-%d")


@dataclass(frozen=True)
class PageChange:
    """A page that was added, removed or changed, with its words marked."""

    path: str
    title: str
    passages: tuple[wording.Passage, ...]
    was: str = ""  #: Its former path, if it has moved.

    @property
    def links(self) -> list[tuple[str, str, str]]:
        """The links that lead elsewhere: their words, and the old and the new target."""
        return list(dict.fromkeys(link for passage in self.passages for link in passage.relinked))

    def count(self, change: wording.Change) -> int:
        """How many words were added, or removed."""
        marked = (item for passage in self.passages for item in passage.words)
        return sum(mark == change and bool(re.search(r"\w", word.text)) for mark, word in marked)

    @property
    def size(self) -> str:
        added, removed = self.count("added"), self.count("removed")
        if added or removed:
            return f"+{added} -{removed} words"
        return "punctuation or spacing" if any(each.changed for each in self.passages) else "same words"


@dataclass(frozen=True)
class Changes:
    """What differs between the versions named `old` and `new`."""

    old: str
    new: str
    pages_added: tuple[PageChange, ...]
    pages_removed: tuple[PageChange, ...]
    pages_changed: tuple[PageChange, ...]
    api_added: tuple[ApiObject, ...]
    api_removed: tuple[ApiObject, ...]
    api_changed: tuple[tuple[ApiObject, ApiObject], ...]  #: Before and after.
    renamed: Mapping[str, str]  #: Likely new names. They are also among those added and removed.
    broken: Mapping[str, str | None]  #: Addresses that stop working, each with its likely successor.
    pages_moved: tuple[PageChange, ...] = ()  #: They are also among those added and removed.
    #: The old and the new signature of each object whose own has changed, by its new name.
    signatures: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  #: What the comparison leaves out, and why.

    @property
    def redirects(self) -> dict[str, str]:
        """The entries for the `redirects` setting that keep addresses working."""
        return {old: new for old, new in self.broken.items() if new}

    def __bool__(self) -> bool:
        return bool(self.pages_added or self.pages_removed or self.pages_changed or self.broken)

    def as_json(self) -> dict[str, Any]:
        return {
            "pages": {
                "added": [page.path for page in self.pages_added],
                "removed": [page.path for page in self.pages_removed],
                "changed": [page.path for page in self.pages_changed],
                "moved": {page.was: page.path for page in self.pages_moved},
            },
            "api": {
                "added": [item.name for item in self.api_added],
                "removed": [item.name for item in self.api_removed],
                "changed": [item.name for _, item in self.api_changed],
            },
            "renamed": dict(self.renamed),
            "signatures": {name: {"old": old, "new": new} for name, (old, new) in self.signatures.items()},
            "broken": list(self.broken),
            "redirects": self.redirects,
            "links": [
                {"page": page.path, "text": text, "old": old, "new": new}
                for page in (*self.pages_changed, *self.pages_moved)
                for text, old, new in page.links
            ],
            "notes": list(self.notes),
        }


def diff(
    project: Project, old: str | None = None, new: str | None = None, options: BuildOptions | None = None
) -> Changes:
    """Compare two revisions: by default, where HEAD left the default branch and the working tree."""
    revisions = (
        source.merge_base(project) if old is None else source.resolve(project, old),
        source.working_tree(project) if new is None else source.resolve(project, new),
    )
    before, after = (_built(project, revision, options or BuildOptions()) for revision in revisions)
    found, notes = compare(before, after, project.settings.redirects), []
    is_head = new is not None and revisions[1].commit == project.git.commit_of("HEAD")
    if is_head and source.working_tree(project).dirty:
        notes.append(f"Uncommitted edits are left out. To include them, do not name {new}.")
    commits = [revision.commit for revision in revisions if not revision.working_tree]
    if project.git.attempt("diff", "--name-only", *commits, "--", project.root / "docbuild.toml").data:
        notes.append("The change of docbuild.toml is left out: both sides are built with today's settings.")
    return replace(found, notes=(*notes, *found.notes))


def diff_published(project: Project, old: str, new: str) -> Changes:
    """Compare two published versions or aliases, with no build."""
    with open_site(project) as site:
        before, after = (_published(project, site, name) for name in (old, new))
    return compare(before, after, project.settings.redirects)


def _published(project: Project, site: PublishedSite, name: str) -> Snapshot:
    entry = site.entry(name)
    site.download(entry.name)
    commit = entry.commit or ""
    values = {"stamp": entry.name if entry.shared else entry.stamp, "hash": commit, "short hash": commit[:7]}
    # Pages are dated by their commit, and the manifest does not say in which words.
    if commit and project.git.commit_of(commit):
        seconds = project.git("show", "-s", "--no-show-signature", "--format=%ct", commit)
        day = datetime.fromtimestamp(int(seconds), UTC)
        values |= {pattern: day.strftime(pattern) for pattern in _DATE_PATTERNS}
    return snapshot.load(
        name, values, site.files(entry.name), lambda path: site.read(f"{entry.name}/{path}") or b""
    )


def _built(project: Project, revision: Revision, options: BuildOptions) -> Snapshot:
    name = "the working tree" if revision.working_tree else revision.ref
    with job(name), build(project, revision, options, to_compare=True) as built:
        rendered = built.rendered
        stamper = Stamper(rendered, Label(rendered.stamp))
        values = {"stamp": rendered.stamp, "hash": revision.commit, "short hash": revision.commit[:7]}
        for kind in ("date", "other"):
            same_kind = (item.value for item in rendered.placeholders if item.kind == kind)
            values |= {f"{kind} {number}": value for number, value in enumerate(same_kind)}
        files = walk(rendered.folder)
        if revision.kind != "release" and not revision.working_tree and not revision.commit.startswith(name):
            name += f" at {revision.commit[:7]}"
        found = snapshot.load(name, values, files, lambda path: stamper.file(path) or b"")
        return replace(found, omitted=tuple(" ".join(str(each).split()) for each in rendered.omitted))


def compare(old: Snapshot, new: Snapshot, redirects: Mapping[str, str]) -> Changes:
    """The changes between two snapshots. Addresses that `redirects` keeps do not count as broken."""
    stage("Comparing")
    swaps = [(value, new.values[kind]) for kind, value in old.values.items() if kind in new.values]

    added = tuple(new.api[name] for name in sorted(new.api.keys() - old.api.keys()))
    removed = tuple(old.api[name] for name in sorted(old.api.keys() - new.api.keys()))
    renamed = signatures.renames(removed, added)
    moved = moves.moved_pages(old, new, renamed, redirects)
    meanings = moves.meaning(old, moved, renamed), moves.meaning(new, {}, {})

    def change(was: str, path: str) -> PageChange:
        """Either may be empty."""
        before, after = (
            wording.blocks(side.pages[page].content, meant) if page else []
            for side, page, meant in zip((old, new), (was, path), meanings, strict=True)
        )
        title, passages = (new.pages.get(path) or old.pages[was]).title, wording.compare(before, after, swaps)
        return PageChange(path or was, title, tuple(passages), was if path not in ("", was) else "")

    common = [path for path in new.pages if path in old.pages]
    differing = (change(path, path) for path in common if old.pages[path].content != new.pages[path].content)
    pairs = ((item, new.api.get(renamed.get(name, name))) for name, item in sorted(old.api.items()))
    changed = {b.name: both for a, b in pairs if b and (both := _changed_signature(a, b, swaps))}
    return Changes(
        old.name,
        new.name,
        tuple(change("", path) for path in new.pages if path not in old.pages),
        tuple(change(path, "") for path in old.pages if path not in new.pages),
        tuple(page for page in differing if any(passage.changed for passage in page.passages)),
        added,
        removed,
        tuple((old.api[name], new.api[name]) for name in changed if name in old.api),
        renamed,
        dict(moves.broken_addresses(old, new, renamed, redirects)),
        tuple(change(was, path) for was, path in moved.items()),
        changed,
        tuple(
            f"In {side.name}, {text}"
            for side, other in ((new, old), (old, new))
            for text in side.omitted
            if _without_place(text) not in map(_without_place, other.omitted)
        ),
    )


def _without_place(warning: str) -> str:
    return warning.partition(": ")[2]


def _changed_signature(old: ApiObject, new: ApiObject, swaps: wording.Swaps) -> tuple[str, str] | None:
    if old.modifiers != new.modifiers:
        return f"{old.modifiers} {old.signature}".strip(), f"{new.modifiers} {new.signature}".strip()
    spellings = {old.signature, wording.swapped(old.signature, swaps)}
    if new.signature in spellings or signatures.canonical(new.signature) in map(
        signatures.canonical, spellings
    ):
        return None
    return old.signature, new.signature
