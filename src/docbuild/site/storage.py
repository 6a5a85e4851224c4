"""The manifest and a version's records, as the files that hold them on the branch."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any, get_args

from docbuild.errors import DocbuildError
from docbuild.records import Kind, Packages
from docbuild.site import documents
from docbuild.site.documents import choice, field, text_table, texts
from docbuild.site.manifest import Entry, Manifest, Origin, Stop
from docbuild.site.names import MANIFEST, name_fault, path_fault

MAX_BYTES = 16 << 20
MAX_NAMES = 10_000
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MAX_LIST_BYTES = 100 << 20
_ROOT_TABLES = ("written", "sources", "adopted")
_ALWAYS = ("name", "kind", "version", "stamp", "commit", "aliases")


@dataclasses.dataclass(frozen=True)
class RootRecord:
    """The pages and assets at the site's root. Each table gives a git object id for a path."""

    label: str = ""  #: A checksum of what the pages were labelled with.
    written: Mapping[str, str] = dataclasses.field(default_factory=dict)
    sources: Mapping[str, str] = dataclasses.field(default_factory=dict)  #: What each was made from.
    adopted: Mapping[str, str] = dataclasses.field(default_factory=dict)  #: An earlier site's, to replace.


def dump_manifest(manifest: Manifest) -> bytes:
    if len(manifest.versions) + len(manifest.aliases) > MAX_NAMES:
        cause = f"The site would have more than {MAX_NAMES:,} versions and aliases."
        raise DocbuildError("too-many-versions", cause, "Remove some with `docbuild prune`.")
    document = asdict(manifest)
    for key in ("root", "noticed", "withdrawn", "history", "timeline", "timeline_key"):
        if document[key] == getattr(Manifest, key):
            del document[key]
    document["versions"] = [
        {key: value for key, value in entry.items() if value or key in _ALWAYS}
        for entry in document["versions"]
    ]
    return documents.dump(
        document | {key: dict(sorted(document[key].items())) for key in ("redirects", "written")}
    )


def load_manifest(data: bytes, path: str = MANIFEST) -> Manifest:
    try:
        return _manifest(documents.load(data, MAX_BYTES))
    except documents.NewerFormat as error:
        cause = f"A newer docbuild wrote {path} on the publishing branch: {error}."
        raise DocbuildError("newer-manifest", cause, "Upgrade docbuild.") from None
    except ValueError as error:
        raise damaged_manifest(path, str(error)) from None


def damaged_manifest(path: str, fault: str) -> DocbuildError:
    return DocbuildError(
        "damaged-manifest",
        f"The manifest {path} on the publishing branch is damaged: {fault}.",
        "Restore that file from the branch's history, or remove it and `_docbuild` and run `docbuild adopt`.",
    )


def _manifest(document: dict[str, Any]) -> Manifest:
    listed = field(document, "versions", list)
    if len(listed) > MAX_NAMES:
        raise ValueError(f"it has more than {MAX_NAMES:,} versions")
    versions = tuple(map(_entry, listed))
    seen = set()
    for name in (name for entry in versions for name in (entry.name, *entry.aliases)):
        if fault := name_fault(name) or (name in seen and "it is there twice"):
            raise ValueError(f"{name!r:.60} cannot be a name, as {fault}")
        seen.add(name)
    written = text_table(document, "written")
    if any(map(path_fault, written)):
        raise ValueError("`written` holds a path outside the site")
    return Manifest(
        title=field(document, "title", str, ""),
        url=field(document, "url", str, "") or None,
        default_branch=field(document, "default_branch", str, "") or None,
        redirects=text_table(document, "redirects"),
        versions=versions,
        alias_style=choice(document, "alias_style", ("copy", "redirect"), "copy"),
        stable_pinned=field(document, "stable_pinned", bool, False),
        written=written,
        root=choice(document, "root", ("redirect", "stable"), "redirect"),
        noticed=texts(document, "noticed"),
        withdrawn=texts(document, "withdrawn"),
        history=field(document, "history", bool, True),
        timeline=tuple(
            Stop(field(stop, "name", str), field(stop, "release", str), field(stop, "direct", bool))
            for stop in field(document, "timeline", list, [])
        ),
        timeline_key=field(document, "timeline_key", str, ""),
    )


def _entry(table: object) -> Entry:
    commit, date = field(table, "commit", str, ""), field(table, "date", str, "")
    if commit and not COMMIT.fullmatch(commit):
        raise ValueError(f"{commit!r:.60} is not a commit")
    if date and datetime.fromisoformat(date).tzinfo is None:
        raise ValueError(f"the date {date} has no time zone")
    return Entry(
        name=field(table, "name", str),
        kind=choice(table, "kind", get_args(Kind)),
        version=field(table, "version", str)[:1000],
        stamp=field(table, "stamp", str),
        commit=commit or None,
        ref=field(table, "ref", str, ""),
        date=date,
        aliases=texts(table, "aliases"),
        origin=choice(table, "origin", get_args(Origin), "built"),
        shared=field(table, "shared", bool, False),
        size=field(table, "size", int, 0),
        digest=field(table, "digest", str, ""),
        title=field(table, "title", str, ""),
        properties=field(table, "properties", dict, {}),
    )


def dump_packages(packages: Packages) -> bytes:
    return documents.dump(packages_table(packages))


def packages_table(packages: Packages) -> dict[str, object]:
    more = {"conda": packages.conda, "programs": packages.programs}
    return {"python": packages.python, "packages": packages.pins} | {k: v for k, v in more.items() if v}


def packages_from(table: object) -> Packages:
    """Raises ValueError. The lines go to an installer, so none may be an option."""
    python, pins = field(table, "python", str), texts(table, "packages")
    if not re.fullmatch(r"\d[\w.+]*", python):
        raise ValueError(f"{python!r:.60} is not a version of Python")
    for pin in pins:
        if not pin[:1].isalnum() or not pin.isprintable():
            raise ValueError(f"{pin!r:.60} is not a package")
    conda, programs = texts(table, "conda"), texts(table, "programs")
    for pin in conda + programs:
        if not re.fullmatch(r"\w[\w.+-]*=[\w.+!]+=[\w.+]+", pin):
            raise ValueError(f"{pin!r:.60} is not a conda package")
    return Packages(python, pins, conda, programs)


def load_packages(data: bytes | None, name: str) -> Packages:
    try:
        if data is None:
            raise ValueError("it is missing")
        return packages_from(documents.load(data, MAX_BYTES))
    except ValueError as error:
        raise DocbuildError(
            "damaged-record",
            f"The package list of {name} cannot be used: {error}.",
            "Add --refresh to resolve its packages anew.",
        ) from None


def dump_digests(digests: Mapping[str, str]) -> bytes:
    return documents.dump({"pages": dict(sorted(digests.items())), "hash": "sha256"})


def load_digests(data: bytes | None) -> dict[str, str] | None:
    """None when they cannot be read, which costs only time."""
    try:
        document = documents.load(data or b"", MAX_BYTES)
        return text_table(document, "pages") if document.get("hash") == "sha256" else None
    except ValueError:
        return None


def dump_files(paths: Iterable[str]) -> bytes:
    return documents.dump({"files": sorted(paths)})


def load_files(data: bytes | None) -> set[str] | None:
    """None when they cannot be read; the branch's history then tells."""
    try:
        return set(map(str, field(documents.load(data or b"", _MAX_LIST_BYTES), "files", list)))
    except ValueError:
        return None


def dump_root(record: RootRecord) -> bytes:
    tables = {key: dict(sorted(getattr(record, key).items())) for key in _ROOT_TABLES}
    return documents.dump({"label": record.label, **tables})


def load_root(data: bytes | None, path: str) -> RootRecord:
    if data is None:
        return RootRecord()
    try:
        document = documents.load(data, _MAX_LIST_BYTES)
        return RootRecord(
            field(document, "label", str), *(field(document, key, dict) for key in _ROOT_TABLES)
        )
    except ValueError as error:
        raise DocbuildError(
            "damaged-record",
            f"{path}, the list of the pages at the site's root, cannot be used: {error}.",
            "Restore that file from the branch's history, or upgrade docbuild.",
        ) from None
