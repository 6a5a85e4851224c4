"""Puts finished builds on the site in one commit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from docbuild.errors import DocbuildError, UsageError
from docbuild.paths import is_page
from docbuild.pipeline.editing.age import Ages, is_other_branch
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.new_version import NewVersion, PageChanges, entry_for
from docbuild.pipeline.editing.published import Site
from docbuild.pipeline.editing.stamp_memo import Stamped
from docbuild.publish.branch import Outcome
from docbuild.records import Build, BuildWarning, Revision
from docbuild.site import foreign
from docbuild.site.manifest import Entry
from docbuild.site.names import check_name
from docbuild.site.rootfiles import root_files

#: "built" is a version that was held back because another one failed.
Status = Literal["published", "unchanged", "skipped", "failed", "built"]
_LISTED_PAGES = 50


@dataclass(frozen=True)
class VersionResult:
    """What became of one revision."""

    name: str
    commit: str
    status: Status
    stamp: str | None = None
    reason: str = ""  #: Why it was skipped.
    pages: int = 0
    changes: PageChanges = field(default_factory=PageChanges)
    warnings: tuple[BuildWarning, ...] = ()
    error: DocbuildError | None = None
    log: Path | None = None  #: The output of a failed build.
    cache_limit: str = ""  #: What kept the page cache from sparing all pages, or most.
    differences: tuple[str, ...] = ()  #: With `verify`, the files and warnings that the cache got wrong.
    varying: tuple[str, ...] = ()  #: With `verify`, the files that show times or random numbers.
    left_out: tuple[str, ...] = ()  #: The downloads that could not be made.


@dataclass(frozen=True)
class Placement:
    """How builds take their places on the site."""

    name: str | None = None  #: The folder, for one revision.
    aliases: tuple[str, ...] = ()
    force: bool = False  #: Replace a newer version, or a folder that docbuild did not write.
    keep_going: bool = False  #: Publish the others when a build fails.


class Placer:
    """The rules for replacing a version, applied before the build and again on each tip after it."""

    def __init__(self, site: Site, placement: Placement, expected: Mapping[str, str] | None = None) -> None:
        """With `expected`, a version is replaced only while it still shows that commit."""
        self._site, self._placement, self._expected = site, placement, expected
        self._ages = Ages(site.project)

    def check(self, contents: SiteContents, revisions: Sequence[Revision]) -> dict[str, VersionResult]:
        """Raise what `commit` would raise. Returns the results of revisions that need no build."""
        root_files(contents.manifest, templates=contents.templates)
        skipped = {}
        for revision in revisions:
            if reason := self._obstacle(contents, entry_for(revision)):
                skipped[revision.name] = VersionResult(
                    revision.name, revision.commit, "skipped", reason=reason
                )
            else:
                self._enter(contents, entry_for(revision))
        return skipped

    def commit(
        self, builds: Sequence[Build], ahead: Mapping[str, Stamped] = MappingProxyType({})
    ) -> tuple[Outcome, dict[str, VersionResult]]:
        shared = self._site.project.settings.stamp == "shared"
        versions = [NewVersion(build, shared=shared, ahead=ahead) for build in builds]
        results: dict[str, VersionResult] = {}

        def edit(contents: SiteContents) -> str | None:
            earlier, accepted = contents.manifest, {}
            for version in versions:
                name = version.entry.name
                if reason := self._obstacle(contents, version.entry):
                    results[name] = result_of(version.build, "skipped", reason=reason)
                else:
                    self._enter(contents, version.entry)
                    accepted[name] = version
            if not accepted:
                return None
            contents.follow_releases()
            _choose_title(contents, accepted)

            def read(name: str, path: str) -> bytes | None:
                return accepted[name].read(path) if name in accepted else contents.read(f"{name}/{path}")

            self._site.learn_address(contents, read, accepted)
            stable = contents.canonical
            if stable and stable.name in accepted:
                stable_pages = frozenset(accepted[stable.name].digests)
            else:
                stable_pages = contents.canonical_files
            for name, version in accepted.items():
                label = contents.label(version.entry, stable_pages)
                changes = version.place(contents, earlier.get(name), label, force=self._placement.force)
                results[name] = replace(
                    result_of(version.build, "published" if changes else "unchanged"),
                    pages=sum(map(is_page, version.digests)),
                    changes=changes or PageChanges(),
                )
            return _message([(accepted[name].entry, results[name]) for name in accepted], earlier.get)

        return self._site.change(edit), results

    def _obstacle(self, contents: SiteContents, entry: Entry) -> str | None:
        """Why the version is left as it is, where that is no fault."""
        name, force = entry.name, self._placement.force
        check_name(name)
        present = contents.manifest.get(name)
        if self._expected is not None:
            unmoved = present and present.commit == self._expected[name]
            return None if unmoved else "it was replaced or deleted meanwhile"
        if name in contents.manifest.aliases:
            raise UsageError(
                "name-taken",
                f"{name} is an alias of {contents.manifest.aliases[name]}, so it cannot name a version.",
                f"Choose another --name, or use --alias {name} to move the alias.",
            )
        contents.check_claim(name, force)
        if force:
            return None
        if present and present.kind == "release" != entry.kind and not self._placement.name:
            raise UsageError(
                "name-taken",
                f"{entry.ref} is not a release, and would replace the release {present.version} in {name}.",
                "Choose another folder with --name, or add --force.",
            )
        if present and not self._placement.name and _is_rival_tag(entry, present):
            raise UsageError(
                "ambiguous-tags",
                f"{name} was published from {present.ref}, and {entry.ref} is that version too.",
                "Choose another folder with --name, or add --force to replace it.",
            )
        if present and is_other_branch(entry, present):
            raise UsageError(
                "name-taken",
                f"{name} was published from {present.ref}, and {entry.ref} would take the same folder.",
                f"Choose another folder with --name, or free this one with `docbuild delete {name}`.",
            )
        if present and present.release and not present.commit:
            present = foreign.exact_release(present, contents.read)
        return self._ages.why_older(entry, present)

    def _enter(self, contents: SiteContents, entry: Entry) -> None:
        present = contents.manifest.get(entry.name)
        if present:
            entry = replace(entry, aliases=present.aliases, properties=present.properties)
        contents.manifest = contents.manifest.with_entry(entry)
        for alias in self._placement.aliases:
            contents.refuse_follower(alias)
            contents.point(alias, entry.name, force=self._placement.force)


def _is_rival_tag(entry: Entry, present: Entry) -> bool:
    """Such as `app-1.2` and `lib-1.2` in one repository. A tag that was moved is no rival of itself."""
    same_release = entry.release is not None and entry.release == present.release
    return same_release and present.commit not in (None, entry.commit) and present.ref != entry.ref


def result_of(build: Build, status: Status, reason: str = "") -> VersionResult:
    revision, rendered = build.revision, build.rendered
    result = VersionResult(revision.name, revision.commit, status, rendered.stamp, reason)
    result, found = replace(result, varying=build.varying, left_out=rendered.left_out), build.differences
    return replace(result, warnings=rendered.warnings, cache_limit=rendered.cache_limit, differences=found)


def _choose_title(contents: SiteContents, accepted: Mapping[str, NewVersion]) -> None:
    """The site is named by its first version in the readers' order, so an old name does not come back."""
    for index, entry in enumerate(contents.manifest.versions):
        leads = index == 0 and entry.kind != "preview"
        if entry.name in accepted and (leads or not contents.manifest.title):
            contents.manifest = replace(contents.manifest, title=accepted[entry.name].build.rendered.title)


def _message(placed: list[tuple[Entry, VersionResult]], earlier: Callable[[str], Entry | None]) -> str:
    placed = [(entry, result) for entry, result in placed if result.status == "published"] or placed
    names = [entry.name for entry, _ in placed]
    if len(placed) == 1:
        lines = [f"Publish {names[0]} from {placed[0][1].commit[:7]}"]
    else:
        lines = [f"Publish {', '.join(names) if len(names) <= 4 else f'{len(names)} versions'}"]
    for entry, result in placed:
        lines += ["", f"{entry.name}: {entry.stamp}, built from {entry.ref} at {entry.commit}"]
        pages = [f"  {verb} {path}" for verb, paths in vars(result.changes).items() for path in paths]
        lines += [line if line.isprintable() else ascii(line) for line in pages[:_LISTED_PAGES]]
        if len(pages) > _LISTED_PAGES:
            lines.append(f"  and {len(pages) - _LISTED_PAGES:,} more pages")
        elif not pages and earlier(entry.name):
            lines.append("  no page's content changed")
    return "\n".join(lines)
