"""Derives from a build's pages the record of the API, the search index and the Markdown."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from docbuild import search, stamp
from docbuild.content import inventory
from docbuild.history import api, definitions
from docbuild.paths import markdown_of
from docbuild.pipeline.building import outlines
from docbuild.records import Api, Rendered, Workspace


def add(ready: Workspace, rendered: Rendered, *, remembering: bool = True) -> Rendered:
    """Writes new files into the rendered folder."""
    listed, is_release = {}, ready.checkout.revision.kind == "release"
    with suppress(OSError):
        listed = inventory.objects((rendered.folder / inventory.FILE).read_bytes())
    paths = {api.page_of(item.address) for item in listed.values()}
    if rendered.search or rendered.markdown:
        paths |= rendered.sources.keys() - set(stamp.NOT_FOUND_PAGES)
    memo = ready.checkout.root.with_name("outlines") if remembering and not is_release else None
    pages = outlines.read(rendered, sorted(paths), memo)
    found = Api(api.documented(listed, {path: page["api"] for path, page in pages.items()}))
    if listed and is_release:
        source = definitions.read(ready.environment.modules)
        found = Api(
            {n: definitions.with_known_parameters(source, n, item) for n, item in found.objects.items()},
            source,
        )
    files = _markdown(rendered, pages) if rendered.markdown else {}
    if rendered.search:
        hidden = set()
        with suppress(OSError, ValueError):
            hidden = search.unwanted((rendered.folder / "searchindex.js").read_bytes(), rendered.builder)
        sections = {path: page["search"] for path, page in pages.items() if path not in hidden}
        files |= search.index_files(sections, listed, rendered.builder)
    return replace(with_files(rendered, files), api=found)


def _markdown(rendered: Rendered, pages: Mapping[str, outlines.Outline]) -> dict[str, bytes]:
    from docbuild import markdown

    order = markdown.in_reading_order({path: page["next"] for path, page in pages.items()}, rendered.front)
    version = next((each.token for each in rendered.placeholders if each.kind == "stamp"), rendered.stamp)
    files = markdown.full_text(rendered.title, version, {path: pages[path]["markdown"][1] for path in order})
    return files | {markdown_of(path): page["markdown"][0].encode() for path, page in pages.items()}


def with_files(rendered: Rendered, files: Mapping[str, bytes]) -> Rendered:
    """Where the project's own build has a file of the same name, that one stays."""
    digests = dict(rendered.digests)
    for folder in {(rendered.folder / path).parent for path in files}:
        folder.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        with suppress(FileExistsError, IsADirectoryError), (rendered.folder / path).open("xb") as file:
            file.write(data)
            digests[path] = outlines.digest(data)
    return replace(rendered, digests=digests) if rendered.digests else rendered
