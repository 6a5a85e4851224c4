"""One version of the docs as `diff` sees it, whether it was built just now or published earlier."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from docbuild.content import pages
from docbuild.content.pages import ApiObject
from docbuild.paths import is_external
from docbuild.stamp import unstamp

# Sphinx numbers these, so nobody can rely on them.
_NUMBERED = re.compile(
    r"(id|index-|footnote-reference-|equation-.*-|codecell|sd-tab-\w+-|tab-set--|panel-|tab-)[\d-]+.*|"
)
_INTERSPHINX = re.compile(r"[(\uff08].+[)\uff09]")  # The title of its links: "(in Python v3.13)".
_NO_LINKS = {"toc-backref", "footnote-reference", "fn-backref"}


@dataclass(frozen=True)
class Page:
    """`content` is the HTML of the main content."""

    title: str
    content: str
    anchors: frozenset[str]  #: Those that readers may link to.
    all_anchors: frozenset[str]


@dataclass
class Snapshot:
    """`values` holds what changes with each commit, such as the stamp, by kind."""

    name: str
    values: Mapping[str, str]
    pages: dict[str, Page] = field(default_factory=dict)
    api: dict[str, ApiObject] = field(default_factory=dict)
    forwarded: set[str] = field(default_factory=set)  #: Pages that only send readers on.
    omitted: tuple[str, ...] = ()  #: Why its API pages lack something.


def load(
    name: str, values: Mapping[str, str], files: Iterable[str], read: Callable[[str], bytes]
) -> Snapshot:
    """Read a version's written pages. `files` are its paths, and `read` gives a file's bytes."""
    snapshot = Snapshot(name, values)
    paths = set(files)
    for path in sorted(filter(pages.is_written, paths)):
        tree = pages.parse(unstamp(read(path)))
        if tree.css_first("meta[http-equiv=refresh i]") and not tree.css_first("h1"):
            snapshot.forwarded.add(path)
            continue
        every_anchor = pages.anchors(tree)
        main = pages.main_content(tree)
        for image in main.css("img[src]"):
            file = posixpath.normpath(
                posixpath.join(posixpath.dirname(path), unquote(pages.attribute(image, "src")))
            )
            # Plotting libraries write dates and random names into SVG, so only other pictures count.
            if file in paths and not file.endswith(".svg"):
                image.attrs["data-digest"] = hashlib.sha256(read(file)).hexdigest()[:8]
        for link in main.css("a[href]"):
            if target := _target(link, path):
                link.attrs["data-target"] = target
        for item in pages.api_objects(main, path):
            if item.name not in snapshot.api or (item.anchored and not snapshot.api[item.name].anchored):
                snapshot.api[item.name] = item
        ids = (
            pages.attribute(node, "id") for node in main.css("section[id], .section[id], dt[id], span[id]")
        )
        linkable = frozenset(anchor for anchor in ids if not _NUMBERED.fullmatch(anchor))
        title = pages.words(main.css_first("h1")) or path
        snapshot.pages[path] = Page(title, main.html or "", linkable, frozenset(every_anchor))
    return snapshot


def _target(link: LexborNode, path: str) -> str:
    """Where a link leads, from the version's folder. Empty where that is none of the author's doing."""
    address = pages.attribute(link, "href")
    if is_external(address) or address.startswith("/"):
        return "" if _INTERSPHINX.fullmatch(pages.attribute(link, "title")) else address
    file, mark, anchor = unquote(address).partition("#")
    if pages.classes(link) & _NO_LINKS or "_images/" in file:
        return ""
    file = (
        posixpath.normpath(posixpath.join(posixpath.dirname(path), file)) + "/" * file.endswith("/")
        if file
        else path
    )
    if file.startswith("_downloads/"):  # The folder is named by a checksum.
        return posixpath.basename(file)
    if _NUMBERED.fullmatch(anchor) or re.fullmatch(r"r[0-9a-f]{12}-.*", anchor):
        return "" if file == path else file
    return "" if file.startswith("_modules/") else file + mark + anchor
