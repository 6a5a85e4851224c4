"""Derives from a build's pages what docbuild adds to them: the record of the API, and the search index."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from docbuild import search, stamp
from docbuild.content import inventory
from docbuild.history import api, definitions
from docbuild.pipeline.building import outlines
from docbuild.records import Api, Rendered, Workspace


def add(ready: Workspace, rendered: Rendered, *, remembering: bool = True) -> Rendered:
    """Writes new files into the rendered folder."""
    listed = {}
    with suppress(OSError):
        listed = inventory.objects((rendered.folder / inventory.FILE).read_bytes())
    paths = {api.page_of(item.address) for item in listed.values()}
    if rendered.search:
        paths |= rendered.sources.keys() - set(stamp.NOT_FOUND_PAGES)
    is_kept = remembering and ready.checkout.revision.kind != "release"
    facts = outlines.read(
        rendered, sorted(paths), ready.checkout.root.parent / "outlines" if is_kept else None
    )
    found = Api(api.documented(listed, {path: each["api"] for path, each in facts.items()}))
    if listed and ready.checkout.revision.kind == "release":
        found = replace(found, definitions=definitions.read(ready.environment.modules))
    files: dict[str, bytes] = {}
    if rendered.search:
        files |= search.index_files({path: each["search"] for path, each in facts.items()}, listed)
    return replace(rendered, api=found, digests=_write(rendered, files))


def _write(rendered: Rendered, files: Mapping[str, bytes]) -> Mapping[str, str]:
    for folder in {(rendered.folder / path).parent for path in files}:
        folder.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (rendered.folder / path).unlink(missing_ok=True)  # It may be a link into the cache.
        (rendered.folder / path).write_bytes(data)
    return rendered.digests and {
        **rendered.digests,
        **{path: outlines.digest(data) for path, data in files.items()},
    }
