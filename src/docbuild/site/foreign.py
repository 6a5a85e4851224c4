"""Recognises the version folders and the version list that other tools write."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from packaging.version import InvalidVersion, Version

from docbuild.site.documents import field, texts
from docbuild.site.manifest import Entry
from docbuild.site.names import MANIFEST, PREVIEW, name_fault

_USUAL = re.compile(
    r"main|master|trunk|dev|devel|develop|development|latest|stable|nightly|v?\d+(\.\w+)+|v\d+"
)
_SPHINX = frozenset({"objects.inv", "searchindex.js", ".buildinfo"})
_INVENTORY = re.compile(rb"# Sphinx inventory version \d\r?\n# Project: (.*)\n# Version: (.*)\n")


@dataclass(frozen=True)
class Listed:
    """A version in mike's `versions.json`."""

    title: str
    aliases: tuple[str, ...]
    properties: dict[str, Any]


def mike_versions(data: bytes | None) -> dict[str, Listed] | None:
    """None unless it is mike's: other tools use the same file name with other shapes."""
    try:
        found = {}
        for item in field({"list": json.loads(data or b"")}, "list", list):
            listed = Listed(
                field(item, "title", str), texts(item, "aliases"), field(item, "properties", dict, {})
            )
            found[field(item, "version", str)] = listed
    except (ValueError, RecursionError):
        return None
    return found


def is_sphinx_site(files: Collection[str]) -> bool:
    return not _SPHINX.isdisjoint(files)


def is_version(name: str, files: Collection[str], beside: Collection[str]) -> bool:
    """Whether the folder `name`, which holds `files` and lies `beside` others, is a version of docs."""
    if name_fault(name) or MANIFEST in files or name.startswith("_"):
        return False
    # In a site that has no versions, `dev/index.html` is a page like any other.
    usual = (_USUAL.fullmatch(name) or PREVIEW.fullmatch(name)) and not is_sphinx_site(beside)
    return is_sphinx_site(files) or bool(usual and "index.html" in files)


def entry_for(name: str) -> Entry:
    """All that a folder's name tells."""
    version = re.sub(r"^[vV](?=\d)", "", name)
    try:
        Version(version)
    except InvalidVersion:
        return Entry(name, "preview" if PREVIEW.fullmatch(name) else "branch", name, name, origin="found")
    return Entry(name, "release", version, version, origin="found")


def exact_release(entry: Entry, read: Callable[[str], bytes | None]) -> Entry:
    """The folder 7.1 may hold 7.1.2, as its scripts then say. `read` gives a file of the site."""
    options = read(f"{entry.name}/_static/documentation_options.js")
    found = re.search(rb"""VERSION: ['"]v?([\w.]+)['"]""", options or b"")
    exact = replace(entry, version=found[1].decode()) if found else entry
    return exact if exact.release and exact.version.startswith(f"{entry.version}.") else entry


def project_and_version(inventory: bytes | None) -> tuple[str, str]:
    """What the header of an `objects.inv` says."""
    found = _INVENTORY.match((inventory or b"")[:1000].replace(b"\0", b""))
    project, version = (
        text.decode("utf-8", "replace").strip() for text in (found.groups() if found else (b"", b""))
    )
    return project, version
