"""The manifest: which versions the site has, and their aliases."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from packaging.version import InvalidVersion, Version

from docbuild.records import Kind
from docbuild.site.names import STABLE

#: "found" marks a folder that another tool wrote: it is listed, but not changed until it is adopted.
Origin = Literal["built", "adopted", "found"]


@dataclass(frozen=True)
class Entry:
    """One published version."""

    name: str  #: Its folder.
    kind: Kind
    version: str  #: A release's version; for other kinds, the stamp.
    stamp: str
    commit: str | None = None  #: None for a version that docbuild did not build.
    ref: str = ""
    date: str = ""  #: The commit's date, in ISO form.
    aliases: tuple[str, ...] = ()
    origin: Origin = "built"
    shared: bool = False  #: Whether its pages leave the stamp to a script.
    size: int = 0  #: Bytes in its folder.
    digest: str = ""  #: Of what it was stamped from and what came out, to know an unchanged build.
    title: str = ""  #: What mike called an adopted version, where that is not its name.
    properties: Mapping[str, Any] = field(default_factory=dict)  #: mike's, for an adopted version.

    @property
    def release(self) -> Version | None:
        try:
            return Version(self.version) if self.kind == "release" else None
        except InvalidVersion:
            return None


@dataclass(frozen=True)
class Stop:
    """A version in the history of the API."""

    name: str
    release: str  #: What readers are told that a change came in; empty for a branch.
    direct: bool  #: Whether no release is missing before it.


@dataclass(frozen=True)
class Manifest:
    """The site. `versions` is in the order that readers see: branches, newest release first, previews."""

    title: str = ""
    url: str | None = None  #: The public address of the site's root, ending in a slash.
    default_branch: str | None = None  #: The folder name of the project's default branch.
    redirects: Mapping[str, str] = field(default_factory=dict)
    versions: tuple[Entry, ...] = ()
    alias_style: str = "copy"
    stable_pinned: bool = False  #: Whether a user chose `stable`.
    written: Mapping[str, str] = field(default_factory=dict)  #: Root files that docbuild wrote, with ids.
    root: str = "redirect"  #: The setting of that name.
    noticed: tuple[str, ...] = ()  #: Checksums of the notices that still hold, and were given.
    withdrawn: tuple[str, ...] = ()  #: Tags that were deleted or rolled back, and would count as new.
    history: bool = True  #: The setting of that name.
    timeline: tuple[Stop, ...] = ()  #: From the oldest.
    timeline_key: str = ""  #: A checksum of what the history was derived from, and of its files.

    def __post_init__(self) -> None:
        by_name = sorted(self.versions, key=lambda entry: (entry.name != self.default_branch, entry.name))
        by_year = _is_numbered_by_year(self.versions)
        newest_first = sorted(by_name, key=lambda entry: _order(entry, by_year), reverse=True)
        ordered = sorted(newest_first, key=lambda entry: ("branch", "release", "preview").index(entry.kind))
        object.__setattr__(self, "versions", tuple(ordered))

    def get(self, name: str) -> Entry | None:
        """The version whose folder is `name`."""
        return next((entry for entry in self.versions if entry.name == name), None)

    def resolve(self, name: str) -> Entry | None:
        """The version that has `name` as its name or as an alias."""
        return next((entry for entry in self.versions if name == entry.name or name in entry.aliases), None)

    @property
    def aliases(self) -> dict[str, str]:
        """Each alias, with its version's name."""
        return {alias: entry.name for entry in self.versions for alias in entry.aliases}

    @property
    def release_tags(self) -> list[str]:
        """The tags that the releases were built from."""
        return [entry.ref for entry in self.versions if entry.kind == "release" and entry.ref]

    @property
    def stable(self) -> Entry | None:
        return self.resolve(STABLE)

    @property
    def home(self) -> str | None:
        """The folder that the site's root sends readers to. Never a preview."""
        if self.stable:
            return STABLE
        return next((entry.name for entry in self.versions if entry.kind != "preview"), None)

    @property
    def home_entry(self) -> Entry | None:
        return self.resolve(self.home or "")

    @property
    def highest_final(self) -> Entry | None:
        return next(
            (entry for entry in self.versions if entry.release and not entry.release.is_prerelease), None
        )

    def with_entry(self, entry: Entry) -> Self:
        others = (other for other in self.versions if other.name != entry.name)
        return replace(self, versions=(*others, entry))

    def with_alias(self, alias: str, name: str | None) -> Self:
        """With `alias` on version `name` and on no other."""

        def aliases(entry: Entry) -> tuple[str, ...]:
            return tuple(sorted({*entry.aliases, alias} - (set() if entry.name == name else {alias})))

        return replace(self, versions=tuple(replace(item, aliases=aliases(item)) for item in self.versions))

    def without(self, *names: str) -> Self:
        """Without these aliases, and without these versions and their aliases."""
        gone = set(names)
        others = (entry for entry in self.versions if entry.name not in gone)
        versions = (replace(entry, aliases=tuple(sorted(set(entry.aliases) - gone))) for entry in others)
        kept = replace(self, versions=tuple(versions))
        return replace(kept, stable_pinned=self.stable_pinned and STABLE in kept.aliases)

    def following_releases(self) -> Self:
        """With `stable` on the highest final release, unless a user chose it."""
        if self.stable_pinned or self.get(STABLE):
            return self
        return self.with_alias(STABLE, self.highest_final.name if self.highest_final else None)


def _starts_with_year(entry: Entry) -> bool:
    return bool(entry.release and not entry.release.epoch and entry.release.major >= 1990)


def _is_numbered_by_year(versions: tuple[Entry, ...]) -> bool:
    """Whether 2024.1 is above 12.0. It is not where a project has given up such numbers."""
    first: dict[bool, str] = {}
    for entry in sorted((entry for entry in versions if entry.release), key=lambda entry: entry.date):
        if entry.date:
            first.setdefault(_starts_with_year(entry), entry.date)
    return len(first) < 2 or first[True] >= first[False]


def _order(entry: Entry, by_year: bool) -> tuple[bool, Version, bool, bool, int]:
    """Of equal versions, 2.0.0 is above 2.0.0+cuda, a 2.0 that was adopted, and a tag v2 that moves."""
    release = entry.release or Version("0")
    is_current = bool(entry.release) and (by_year or not _starts_with_year(entry))
    return (
        is_current,
        Version(release.public),
        not release.local,
        bool(entry.release and entry.commit),
        len(release.release),
    )
