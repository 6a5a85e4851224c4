"""Turns one page's main content into Markdown."""

import posixpath
import re
from urllib.parse import quote

import html_to_markdown
from selectolax.lexbor import LexborHTMLParser

from docbuild.content import pages
from docbuild.markdown import plain_html
from docbuild.paths import is_external

# Unicode keeps this character and those in plain_html.py for a program's own use, so no page has them.
_RELATIVE = quote("\ufdd2")
_OPTIONS = html_to_markdown.ConversionOptions(
    bullets="-",
    escape_asterisks=True,
    escape_underscores=True,
    escape_misc=True,
    extract_metadata=False,
    compact_tables=True,
    autolinks=False,
    expand_abbreviations=False,
    newline_style="backslash",
    hidden_content="all",  # as tabs are
    preserve_tags=["sub", "sup"],
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)
# The converter escapes more than is needed, and programs read the text as it is.
_NEEDLESS = re.compile(
    r"(?<=[^\W_])\\(?=_[^\W_])|(?<=[^\s>\\])\\(?=[-+=#>])|(?<=[^\s>-] )\\(?=[-+=>])|\\(?=&[^\w#]|< )"
    r"|(?<=\d)\\(?=[.)]\S)|(?<=[^\s\d]\d)\\(?=[.)])|(?<=[^\s>-] \d)\\(?=[.)])"
)
_GAP = re.compile(rf"^[ >]*{plain_html.GAP}\n(?:[ >]*\n)?|{plain_html.GAP}", re.MULTILINE)


def convert(content: str, path: str) -> tuple[str, str]:
    """With links that lead on from the page at `path`, and with links from the version's folder."""
    body = LexborHTMLParser(content).body
    assert body
    for node in body.css("a[href], img[src], object[data]"):
        name = {"a": "href", "img": "src", "object": "data"}[node.tag or ""]
        link = pages.attribute(node, name).strip()
        # Markdown has no anchors of its own, so these lead to the HTML.
        link = quote(posixpath.basename(path)) * link.startswith("#") + link
        link = quote(link, safe="/#?&=:%@+,;!$~*'")
        node.attrs[name] = link if is_external(link) or link.startswith("/") else _RELATIVE + link
        if "title" in node.attrs:
            del node.attrs["title"]
    html, pieces = plain_html.simplified(body)
    text = _NEEDLESS.sub("", html_to_markdown.convert(html, _OPTIONS).content or "").replace(
        plain_html.BACKSLASH, "\\"
    )
    text = _GAP.sub("", text).replace(plain_html.SPACE, " ")
    text = plain_html.VERBATIM.sub(lambda found: pieces[int(found[1])], text).strip() + "\n"
    folder = quote(posixpath.dirname(path))

    def from_top(link: re.Match[str]) -> str:
        return posixpath.normpath(posixpath.join(folder, link[1])) + "/" * link[1].endswith("/")

    return text.replace(_RELATIVE, ""), re.sub(rf"{_RELATIVE}([^\s)>#?]*)", from_top, text)
