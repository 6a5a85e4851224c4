"""Writes the history as the files that the site's script loads."""

import json
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from docbuild.content import lookup
from docbuild.history.lineages import Step
from docbuild.records import Api


def page_files(lineages: Sequence[Sequence[Step]], oldest: str) -> dict[str, bytes]:
    """A file for each page that ever had an object, with those of its objects to which something happened."""
    found: dict[str, list[str]] = {}
    for steps in lineages:
        is_plain = len(steps) == 1 and steps[0]["in"] == oldest
        for name in {_file_for(step["at"]) for step in steps if "at" in step}:
            found.setdefault(name, []).extend(() if is_plain else [json.dumps(steps, separators=(",", ":"))])
    return {name: b"[%s]\n" % ",\n".join(sorted(rows)).encode() for name, rows in found.items()}


def _file_for(address: str) -> str:
    """As `stem` in addresses.js, so that a change of builder is no move."""
    stem = re.sub(r"(^|/)index\.html$|\.html$|/$", "", address.partition("#")[0])
    return f"{lookup.checksum(unquote(stem))}.json"


def name_files(versions: Mapping[str, Api]) -> dict[str, bytes]:
    """A table of the names that some version lacks, each with the last of `versions` that has it."""
    everywhere = set.intersection(*(set(api.objects) for api in versions.values()))
    table: dict[str, object] = {}
    for version, api in versions.items():
        for name in api.objects.keys() - everywhere:
            item = api.objects[name]
            table |= dict.fromkeys(lookup.name_keys(name), (item.kind, item.address, version))
    return lookup.files(table)
