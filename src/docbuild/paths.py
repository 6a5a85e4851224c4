"""Names the files of a built site, and tells its pages from the rest."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

SEARCH_INDEX = "_static/docbuild-search/"

_ASSET_FOLDERS = frozenset({"_static", "_sources", "_downloads", "_images"})
# What people set `html_file_suffix` to. A build knows its own suffix besides.
_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".php", ".phtml", ".asp", ".aspx", ".jsp")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:")


def walk(root: Path, folder: str = "") -> Iterator[str]:
    """The files below `root`, or below its `folder` such as "_static/", with forward slashes."""
    if (root / folder).is_dir():
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    yield from walk(root, f"{folder}{entry.name}/")
                elif entry.is_file():
                    yield folder + entry.name


def is_html(path: str) -> bool:
    return path.endswith(_HTML_SUFFIXES)


def is_asset(path: str) -> bool:
    """Whether a file is something that pages use or offer."""
    return not _ASSET_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_page(path: str) -> bool:
    return is_html(path) and not is_asset(path)


def is_external(link: str) -> bool:
    """Whether an address in a page names a scheme or a host."""
    return link.startswith("//") or bool(_SCHEME.match(link))


def address(path: str) -> str:
    """A page's relative address, spelled alike in the sitemap and in canonical links."""
    folder, slash, file = path.rpartition("/")
    return quote(folder + slash if file == "index.html" else path, errors="surrogateescape")
