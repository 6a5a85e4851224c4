"""Names the files of a built site, and tells its pages from the rest."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import quote

SEARCH_INDEX = "_static/docbuild-search/"
FULL_TEXT = "llms-full.txt"
#: Each kind of download, with what readers see it called.
DOWNLOADS = {"pdf": "PDF", "epub": "ePub", "zip": "HTML zip"}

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


def markdown_of(page: str) -> str:
    return f"{os.path.splitext(page)[0]}.md"


def is_for_programs(path: str) -> bool:
    """Whether a file is one that the `markdown` setting adds."""
    return (path.endswith(".md") and not is_asset(path)) or path.startswith(FULL_TEXT.removesuffix(".txt"))


def download_name(title: str, version: str, kind: str) -> str:
    """It says what it is, also in a reader's folder of downloads."""
    return f"{_plain(title)[:60]}{_download_end(version, kind)}".lstrip("-._")


def downloads_among(names: Collection[str], version: str) -> dict[str, str]:
    """The file of each kind of download that a release has."""
    ends = {kind: _download_end(version, kind) for kind in DOWNLOADS}
    return {kind: name for kind, end in ends.items() for name in sorted(names) if f"-{name}".endswith(end)}


def _download_end(version: str, kind: str) -> str:
    return f"-{_plain(version)}-docs.{kind}"


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9._]+", "-", letters).strip("-")
