"""Finishes the ePub that Sphinx wrote: formulas that need no script, and no trace of the clock."""

import html
import posixpath
import re
import warnings
import zipfile
from collections.abc import Container, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from bs4 import BeautifulSoup
from latex2mathml.converter import convert

from docbuild.offline import archive
from docbuild.paths import is_external

_SCRIPT = re.compile(r"<script\b[^<>]*/>|<script\b.*?</script>", re.DOTALL)
_FORMULA = re.compile(
    r'(<(span|div) class="(?:\w+ )?math\b[^<>]*>\s*(?:<span class="eqno">.*?</span>)?)'
    r"\s*(?:\\[(\[]([^<>]*)\\[)\]]|(\\begin[^<>]*))"
    r"\s*(?=</\2>)"
)
_LINK = re.compile(r'(?P<start><(?:a|link)\b[^<>]*) href="(?P<file>[^"#]*)(?P<anchor>[^"]*)"(?P<end>[^<>]*>)')
_IN_LINKS = "/#?&=:%@+,;!$~*'()"
_ITEM = re.compile(r'<item\b[^<>]*\bhref="([^"]*)"[^<>]*?(?=\s*/>)')
_OPERANDS = dict.fromkeys(("msub", "msup", "mfrac", "mroot", "mover", "munder"), 2) | {
    "msubsup": 3,
    "munderover": 3,
}
# The converter knows fewer environments than LaTeX, and would number some.
_REWRITES = {
    r"\\(begin|end)\{(align|equation|gather|multline)\*?\}(?=\s*\\\1)|(?<=ed\})\s*\\end\{align\*?\}": "",
    r"\\(begin|end)\{(aligned|align\*?|eqnarray\*?)\}": r"\\\1{split}",
    r"\\(begin|end)\{(gathered|gather\*?|multline\*?)\}": r"\\\1{matrix}",
    r"\\(begin|end)\{equation\*?\}|\\(label|tag)\{[^{}]*\}|\\(nonumber|notag)\b": "",
    r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
    r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
}


def finish(book: Path, macros: Mapping[str, str]) -> bytes:
    """`macros` has the `\\newcommand` of each of the project's own."""
    with zipfile.ZipFile(book) as source:
        files = {
            name: source.read(name) for name in sorted(source.namelist(), key=lambda n: (n != "mimetype", n))
        }
    for name in (name for name in files if name.endswith(".xhtml")):
        page = _LINK.sub(partial(_link, name, files), _SCRIPT.sub("", _well_formed(files[name].decode())))
        page = re.sub(r"(?s)<p>(<ul\b.*?</ul>\s*)</p>", r"\1", page)  # as Sphinx writes several results
        files[name] = _FORMULA.sub(lambda found: found[1] + _mathml(found, macros), page).encode()
    for name in (name for name in files if name.endswith(".svg")):
        files[name] = re.sub(rb"<!DOCTYPE[^<>\[]*>", b"", files[name])

    def declared(item: re.Match[str]) -> str:
        page = files.get(unquote(html.unescape(item[1])), b"") if item[1].endswith(".xhtml") else b""
        kinds = [kind for kind, tag in (("mathml", b"<math "), ("svg", b"<svg")) if tag in page]
        return item[0] + f' properties="{" ".join(kinds)}"' * bool(kinds and "properties=" not in item[0])

    files["content.opf"] = _ITEM.sub(declared, files["content.opf"].decode()).encode()
    return archive.packed(files.items())


def _well_formed(page: str) -> str:
    """HTML in a Markdown source goes into the page as it is, and a reader refuses a page with one `<br>`."""
    try:
        ElementTree.fromstring(page)
    except ElementTree.ParseError:
        with warnings.catch_warnings(action="ignore"):
            return BeautifulSoup(page, "html.parser").decode()
    return page


def _link(page: str, files: Container[str], link: re.Match[str]) -> str:
    """Authors link to `.html` or to the search, and extensions add styles once the book is packed."""
    for target in (link["file"], link["file"].removesuffix(".html") + ".xhtml"):
        file = posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(target.partition("?")[0])))
        if not target or is_external(target) or html.unescape(file) in files:
            return f'{link["start"]} href="{quote(target + link["anchor"], safe=_IN_LINKS)}"{link["end"]}'
    return "<a>" * link["start"].startswith("<a")


def _mathml(found: re.Match[str], macros: Mapping[str, str]) -> str:
    """What cannot be converted stays TeX."""
    source = tex = html.unescape(found[3] or found[4] or "").strip()
    for pattern, replacement in _REWRITES.items():
        tex = re.sub(pattern, replacement, tex)
    try:
        markup = convert("".join(macros.values()) + tex, display="block" if found[2] == "div" else "inline")
        markup = re.sub(r' \w+=""', "", re.sub(r"<(?![/m])", "&lt;", markup))
        parts = ElementTree.fromstring(markup).iter()
        if any(_OPERANDS.get(part.tag.rpartition("}")[2], len(part)) != len(part) for part in parts):
            markup = ""
    except Exception:  # It raises whatever its parser meets.
        markup = ""
    if not markup or re.search(r">\\[a-zA-Z]", markup):
        return f"<code>{html.escape(source)}</code>"
    return markup.replace("<math ", f'<math alttext="{html.escape(source)}" ', 1)
