"""Corrects the addresses that a build wrote for where it took the site to be."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import quote, urljoin, urlsplit

from docbuild.paths import address, is_external
from docbuild.records import Label
from docbuild.stamp import marks
from docbuild.stamp.marks import Edit
from docbuild.stamp.markup import canonical_links, escape, head_end

NOT_FOUND_PAGES = ("404.html", "404/index.html")
_LISTS = re.compile(r"[^/]*sitemap[^/]*\.xml|_static/opensearch\.xml")
_FULL = re.compile(rb"""(?<=[>"'])https?://[^\s"'<>?#]+""")
_LINK = rb"""(?:(?<=\shref=["'])|(?<=\ssrc=["'])|(?<=\saction=["']))"""
_FROM_HOST = re.compile(_LINK + rb"""/(?!/)[^\s"'<>?#]*""")
_RELATIVE = re.compile(_LINK + rb"""[^/#"'][^\s"'<>?#]*""")
_SOCIAL = re.compile(
    rb"""<meta\s[^<>]*?\b(?:og|twitter):(url|image)["'][^<>]*?\scontent=["']([^"'<>]+)[^<>]*>"""
)


def holds_addresses(path: str) -> bool:
    return path in NOT_FOUND_PAGES or bool(_LISTS.fullmatch(path))


def relocate(path: str, data: bytes, files: Collection[str], label: Label) -> bytes:
    """A sitemap or a 404 page of a version that has `files`, with links to where the version is."""
    folder = f"{label.url}{quote(label.name)}/" if label.url and label.name else None
    if path not in NOT_FOUND_PAGES:
        return _rebased(data, _FULL, files, folder) if folder else data
    return _rebased_page(data, files, urlsplit(folder).path if folder else "../" * path.count("/") + "./")


def for_any_address(path: str, page: bytes, files: Collection[str], folder: str, additions: bytes) -> bytes:
    """A version's 404 page as the site's. `folder` is the path of `files` on the host."""

    def from_host(link: re.Match[bytes]) -> bytes:
        text = link[0].decode("latin-1")
        return link[0] if is_external(text) else urljoin(folder + path, text).encode("latin-1")

    page = _RELATIVE.sub(from_host, _rebased_page(marks.unstamp(page), files, folder))
    end = head_end(page) or 0
    edits = [Edit(*span) for span in canonical_links(page[:end])] + [Edit(end, end, additions)]
    return marks.apply(page, edits)


def _rebased_page(page: bytes, files: Collection[str], base: str) -> bytes:
    # Only one that sphinx-notfound-page wrote names its styles so. Other links to the host's root are meant.
    is_generated = any(b"/_static/" in link for link in _FROM_HOST.findall(page))
    return _rebased(page, _FROM_HOST, files, base) if is_generated else page


def _rebased(data: bytes, links: re.Pattern[bytes], files: Collection[str], base: str) -> bytes:
    old = _common_base(links.findall(data), files)
    if old is None:
        return data
    return links.sub(
        lambda link: escape(base) + link[0][len(old) :] if link[0].startswith(old) else link[0], data
    )


def _common_base(links: Iterable[bytes], files: Collection[str]) -> bytes | None:
    """The start that leaves most of these links naming one of `files`."""
    known = {form.encode("utf-8", "surrogateescape") for path in files for form in (path, address(path))}
    starts = Counter(
        link[: slash.end()]
        for link in links
        for slash in re.finditer(b"/", link)
        if link[slash.end() :] in known
    )
    return max(starts, key=lambda start: (starts[start], -len(start)), default=None)


def own_base(path: str, page: bytes) -> str | None:
    """The address that a page's canonical link gives its version's folder, as `html_baseurl` does."""
    page = marks.unstamp(page)
    for start, end in canonical_links(page[: head_end(page) or 0]):
        if base := _common_base(_FULL.findall(page, start, end), [path]):
            return html.unescape(base.decode("utf-8", "replace"))
    return None


def for_social_media(path: str, head: bytes, page_address: bytes, folder: bytes) -> Iterator[Edit]:
    """Edits that let Open Graph tags name the page and its picture where they are."""
    tags = list(_SOCIAL.finditer(head)) if b"og:url" in head else []
    base = _common_base((tag[2] for tag in tags if tag[1] == b"url"), [path])
    for tag in tags if base else ():
        if tag[1] == b"url":
            yield Edit(*tag.span(), tag[0].replace(tag[2], page_address))
        elif base and tag[2].startswith((base + b"_images/", base + b"_static/")):
            yield Edit(*tag.span(), tag[0].replace(tag[2], folder + tag[2][len(base) :]))
