"""Reads built pages in any theme: their main content, anchors and API objects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbuild.paths import is_page

OVERLOAD = "  or  "  #: Between the signatures of one object.

# From the narrowest container that a theme has to the widest.
_MAIN = (
    "article.pytorch-article",
    "article.bd-article",
    "[itemprop=articleBody]",
    "[role=main]",
    "div.body",
    "main article",
    "article",
    "main",
    "body",
)
_FURNITURE = (
    "script, style, noscript, template, button:not([role=tab]), .headerlink, .viewcode-link, .viewcode-back, "
    ".linenos, .sphx-glr-timing, .prev-next-area, .pytorch-call-to-action-links, .date-info-last-verified, "
    "[class^=docbuild-], [id^=docbuild-]"
)
_GENERATED = re.compile(r"(_modules|_docbuild)/|(genindex(-.*)?|search|\w+-modindex)(/index)?\.html$")
_OLD_KINDS = {"class", "exception", "function", "method", "classmethod", "staticmethod", "attribute", "data"}


@dataclass(frozen=True)
class ApiObject:
    """A documented Python object. `signature` is what follows its name."""

    name: str
    kind: str
    signature: str
    summary: str
    page: str
    anchored: bool = True
    modifiers: str = ""  #: What stands before its name, such as `async` or `classmethod`.


def is_written(path: str) -> bool:
    """Whether a file is a page that someone wrote, and not an index, a source listing or an asset."""
    return is_page(path) and not _GENERATED.match(path)


def parse(data: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(data.decode("utf-8", "replace"))


def main_content(page: LexborHTMLParser) -> LexborNode:
    """What the page's author wrote. This removes the theme's additions from `page`."""
    main = next(node for selector in (*_MAIN, "html") if (node := page.css_first(selector)))
    for node in reversed(main.css(_FURNITURE)):
        if node.mem_id != main.mem_id:
            node.decompose()
    return main


def anchors(page: LexborHTMLParser) -> set[str]:
    return {attribute(node, "id") for node in page.css("[id]")} | {
        attribute(node, "name") for node in page.css("a[name]")
    }


def attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def classes(node: LexborNode) -> set[str]:
    return set(attribute(node, "class").split())


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.is_element_node:
        yield parent
        node = parent


def words(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def is_signature(node: LexborNode) -> bool:
    """Whether a node is the line that introduces a Python object."""
    if node.tag != "dt" or node.parent is None:
        return False
    kinds = classes(node.parent)
    return "py" in kinds or (bool(kinds) and kinds <= _OLD_KINDS)


def api_objects(main: LexborNode, path: str) -> Iterator[ApiObject]:
    """The Python objects that a page's main content describes."""
    names: dict[int, str] = {}
    for term in filter(is_signature, main.css("dt")):
        short, entry = words(term.css_first(".descname")), term.parent
        if not short or entry is None:
            continue
        anchor = attribute(term, "id")
        anchored = anchor.rpartition(".")[2] == short.rpartition(".")[2]
        # `:no-index:` leaves a description without an anchor, and a repeated one gets a number.
        outer = next((names[node.mem_id] + "." for node in ancestors(entry) if node.mem_id in names), "")
        name = anchor if anchored else outer + words(term.css_first(".descclassname")) + short
        if entry.mem_id in names and not anchored:
            continue  # A further overload, which the first has taken in.
        names[entry.mem_id] = name
        overloads = (
            node for node in entry.iter() if node.tag == "dt" and words(node.css_first(".descname")) == short
        )
        signature = OVERLOAD.join(map(_after_name, overloads))
        body = next((node for node in entry.iter() if node.tag == "dd"), None)
        paragraphs = (words(node) for node in body.iter() if node.tag == "p") if body else ()
        summary = next((line for line in paragraphs if not line.startswith("Bases:")), "")
        kind = min(classes(entry) - {"py"}, default="object")
        yield ApiObject(name, kind, signature, summary, path, anchored, _modifiers(term))


def _after_name(term: LexborNode) -> str:
    short, text = words(term.css_first(".descname")), words(term)
    full = words(term.css_first(".descclassname")) + short
    return re.split(rf"(?<!\w){re.escape(full if full in text else short)}(?!\w)", text, maxsplit=1)[
        -1
    ].strip()


def _modifiers(term: LexborNode) -> str:
    first = next(iter(term.iter()), None)
    text = words(first) if first and "property" in classes(first) else ""
    return " ".join(sorted(text.replace("abstractmethod", "abstract").split()))  # as before Sphinx 8.2
