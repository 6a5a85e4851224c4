"""Labels one page: the visible stamp and the tags in its head."""

import dataclasses
import re
from collections.abc import Collection, Iterator

from docbuild.paths import address, is_asset, is_page, markdown_of
from docbuild.records import Label
from docbuild.stamp import addresses, marks
from docbuild.stamp.marks import Edit
from docbuild.stamp.markup import canonical_links, escape, head_end, is_redirect, title_start
from docbuild.stamp.slots import find_slots
from docbuild.templating import TEMPLATES

#: Pages that stand alone have no site root to take the stylesheet from.
OWN_STYLESHEET = "_static/docbuild-stamp.css"
#: Where a branch's exact values are, with `stamp = "shared"`.
VALUES_FILE = "_static/docbuild-stamp.json"
#: The instant search's script and stylesheet, without their suffixes.
SEARCH = "_static/docbuild-search"

_SEARCH_TAG = re.compile(rb'<script defer(?:="")? src="[./]*%s\.js">' % SEARCH.encode())
_MARKDOWN_TAG = re.compile(
    rb'<link rel="alternate" type="text/markdown" href="[^"]*"/?>' + re.escape(marks.END)
)
# sphinx-copybutton would copy the "[docs]" links of a source listing, or only its docstrings' examples.
_COPY_SOURCE = b"<script>%s</script>" % (TEMPLATES / "stamp/copy-source.js").read_bytes()
_NO_PAGES = (".md", ".txt", ".zip", ".epub", ".pdf")
_SPHINX_SIGNS = (b"_static/pygments.css", b"_static/documentation_options.js", b"_static/doctools.js")
_SHARED = b' data-docbuild-value="stamp"'
# pydata's own script would list the versions at the address in conf.py, and add a second banner.
_QUIET_THEME = (
    b'<script>if(typeof DOCUMENTATION_OPTIONS=="object")Object.assign(DOCUMENTATION_OPTIONS,'
    b'{theme_switcher_json_url:"data:application/json,[]",show_version_warning_banner:false})</script>'
)


def is_shared(label: Label) -> bool:
    """Whether the exact stamp stays out of the pages."""
    return label.shared and label.name is not None and label.kind != "release"


def may_change(path: str) -> bool:
    """Whether `restamp` needs to see a file. Only its marks tell a page whose suffix is unusual."""
    return not (is_asset(path) or path.endswith(_NO_PAGES)) or addresses.holds_addresses(path)


def restamp(path: str, data: bytes, label: Label, files: Collection[str] = ()) -> bytes:
    """A published file under today's label. `path` is from its version's folder, which has `files`."""
    if _SEARCH_TAG.search(data):  # Only a build makes the index.
        label = dataclasses.replace(label, search=True)
    if _MARKDOWN_TAG.search(data):
        label = dataclasses.replace(label, markdown=True)
    if addresses.holds_addresses(path) and not label.adopted:
        was_page, data = marks.END in data, addresses.relocate(path, marks.unstamp(data), files, label)
        return label_page(path, data, label, was_page) if was_page else data
    if not is_page(path) and (not may_change(path) or marks.END not in data or b"\0" in data):
        return data
    bare = marks.unstamp(data)
    # Only a build writes the file of values, so a page that was stamped inline stays so.
    if label.shared and _SHARED not in data:
        label = dataclasses.replace(label, shared=False)
    return label_page(path, bare, label, surely_a_page=len(bare) != len(data))


def label_page(path: str, page: bytes, label: Label, surely_a_page: bool = False) -> bytes:
    """An unlabelled file with its label, if it is a page. `surely_a_page` says that it is one."""
    end = head_end(page)
    if end is None:
        return page
    head = page[:end]
    if not (
        surely_a_page
        or (label.adopted and not is_redirect(head))
        or any(sign in page for sign in _SPHINX_SIGNS)
    ):
        return page
    edits = _edits(path, page, head, label)
    if path.endswith(".xhtml"):  # Browsers read it as XML.
        edits = (edit._replace(html=_as_xml(edit.html)) for edit in edits)
    return marks.apply(page, edits)


def _as_xml(tags: bytes) -> bytes:
    return re.sub(rb"(<(?:meta|link)\s[^<>]*[^/])>", rb"\1/>", tags).replace(b" defer ", b' defer="" ')


def _edits(path: str, page: bytes, head: bytes, label: Label) -> Iterator[Edit]:
    up = b"../" * path.count("/")
    root = up if label.in_root else up + b"../"
    shared = _SHARED if is_shared(label) else b""
    text = escape(label.name if shared and label.name else label.stamp)
    switcher = label.name is not None and b"theme_switcher_json_url" in head

    facts = b'<meta name="docbuild:version" content="%s"%s>' % (text, shared)
    canonicals = canonical_links(head)
    if for_crawlers := _for_crawlers(path, root, label, b"".join(head[slice(*span)] for span in canonicals)):
        yield from (Edit(*span) for span in canonicals)
    if label.url and label.name:
        site = escape(label.url)
        folder = site + address(f"{label.name}/").encode()
        yield from addresses.for_social_media(path, head, site + _best_address(path, label), folder)
    # Early, since a stray element such as a tracker's <img> ends the head for parsers and search engines.
    at = title_start(head)
    twin = (
        b'<link rel="alternate" type="text/markdown" href="%s">'
        % address(markdown_of(path).rpartition("/")[2]).encode()
    )
    yield Edit(at, at, facts + for_crawlers + twin * label.markdown)

    if label.name is None:
        tags = [b'<link rel="stylesheet" href="%s%s">' % (up, OWN_STYLESHEET.encode())]
        inner = b"<span>%s</span>" % text
    else:
        tags = [
            b'<link rel="stylesheet" href="%s_docbuild/docbuild.css">' % root,
            b'<script defer src="%s_docbuild/docbuild.js"%s></script>'
            % (root, b' data-root=""' * label.in_root),
            _QUIET_THEME if switcher else b"",
        ]
        inner = b'<a href="%sversions.html" title="Other versions"%s>%s</a>' % (root, shared, text)
    if label.search:
        tags.append(b'<link rel="stylesheet" href="%s%s.css">' % (up, SEARCH.encode()))
        tags.append(b'<script defer src="%s%s.js"></script>' % (up, SEARCH.encode()))
    if path.startswith("_modules/") and b"copybutton" in head and not path.endswith(".xhtml"):
        tags.append(_COPY_SOURCE)
    tags.append(marks.harmless(label.head.encode("utf-8", "replace")))
    yield Edit(len(head), len(head), b"\n".join(filter(None, tags)))

    theme, slots = find_slots(page, len(head), switcher)
    stamp = b'<span class="docbuild-stamp docbuild-%s">%s</span>' % (theme.encode(), inner)
    yield from (Edit(start, end, stamp) for start, end in slots)


def _for_crawlers(path: str, root: bytes, label: Label, own: bytes) -> bytes:
    """The tag that takes the place of `own`, the page's own canonical link, if any does."""
    if label.name is None:
        return b""
    if label.kind == "preview":
        return b'<meta name="robots" content="noindex">'
    # A page's own link is absolute, which is better than a relative one, unless it leads to a former host.
    if (path not in label.stable and not own) or (own and not label.url and b".readthedocs." not in own):
        return b""
    site = escape(label.url) if label.url else root
    return b'<link rel="canonical" href="%s">' % (site + _best_address(path, label) or b"./")


def _best_address(path: str, label: Label) -> bytes:
    """Where readers should find a page, from the site's root."""
    folder = f"{label.name}/" if path not in label.stable else "" if label.stable_in_root else "stable/"
    return address(folder + path).encode()
