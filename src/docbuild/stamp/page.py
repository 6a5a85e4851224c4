"""Labels one page: the visible stamp and the tags in its head."""

import dataclasses
from collections.abc import Iterator

from docbuild.paths import address, is_page
from docbuild.records import Label
from docbuild.stamp import marks
from docbuild.stamp.marks import Edit
from docbuild.stamp.markup import canonical_links, escape, head_end, is_redirect, title_start
from docbuild.stamp.slots import find_slots

#: Pages that stand alone have no site root to take the stylesheet from.
OWN_STYLESHEET = "_static/docbuild-stamp.css"
#: Where a branch's exact values are, with `stamp = "shared"`.
VALUES_FILE = "_static/docbuild-stamp.json"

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


def restamp(path: str, data: bytes, label: Label) -> bytes:
    """A published file under today's label. `path` is from its version's folder."""
    if not is_page(path):
        return data
    bare = marks.unstamp(data)
    # Only a build writes the file of values, so a page that was stamped inline stays so.
    if label.shared and _SHARED not in data:
        label = dataclasses.replace(label, shared=False)
    return label_page(path, bare, label, surely_a_page=len(bare) != len(data))


def label_page(path: str, page: bytes, label: Label, surely_a_page: bool = False) -> bytes:
    """An unlabelled file with its label, if it is a page. `known` says that it is one."""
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
    return marks.apply(page, _edits(path, page, head, label))


def _edits(path: str, page: bytes, head: bytes, label: Label) -> Iterator[Edit]:
    up = b"../" * path.count("/")
    root = up + b"../"
    shared = _SHARED if is_shared(label) else b""
    text = escape(label.name if shared and label.name else label.stamp)
    switcher = label.name is not None and b"theme_switcher_json_url" in head

    facts = b'<meta name="docbuild:version" content="%s"%s>' % (text, shared)
    canonicals = canonical_links(head)
    if for_crawlers := _for_crawlers(path, root, label, bool(canonicals)):
        yield from (Edit(*span) for span in canonicals)
    # Early, since a stray element such as a tracker's <img> ends the head for parsers and search engines.
    at = title_start(head)
    yield Edit(at, at, facts + for_crawlers)

    if label.name is None:
        tags = [b'<link rel="stylesheet" href="%s%s">' % (up, OWN_STYLESHEET.encode())]
        inner = b"<span>%s</span>" % text
    else:
        tags = [
            b'<link rel="stylesheet" href="%s_docbuild/docbuild.css">' % root,
            b'<script defer src="%s_docbuild/docbuild.js"></script>' % root,
            _QUIET_THEME if switcher else b"",
        ]
        inner = b'<a href="%sversions.html" title="Other versions"%s>%s</a>' % (root, shared, text)
    tags.append(marks.harmless(label.head.encode("utf-8", "replace")))
    yield Edit(len(head), len(head), b"\n".join(filter(None, tags)))

    theme, slots = find_slots(page, len(head), switcher)
    stamp = b'<span class="docbuild-stamp docbuild-%s">%s</span>' % (theme.encode(), inner)
    yield from (Edit(start, end, stamp) for start, end in slots)


def _for_crawlers(path: str, root: bytes, label: Label, has_canonical: bool) -> bytes:
    """The tag that takes the place of the page's own canonical link, if any does."""
    if label.name is None:
        return b""
    if label.kind == "preview":
        return b'<meta name="robots" content="noindex">'
    # A page's own canonical link is absolute, which is better than a relative one.
    if path not in label.stable or (has_canonical and not label.url):
        return b""
    site = escape(label.url) if label.url else root
    return b'<link rel="canonical" href="%sstable/%s">' % (site, address(path).encode())
