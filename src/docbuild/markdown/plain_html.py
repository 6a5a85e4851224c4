"""Rewrites Sphinx's markup as the plain HTML that a converter to Markdown understands."""

import re

from selectolax.lexbor import LexborNode

from docbuild.content import pages

#: Stands for a backslash in code, so that each one in the converter's output is an escape.
BACKSLASH = "\ufdd3"
#: Stands for a space in code, which the converter would merge with the next.
SPACE = "\ufdd6"
#: A paragraph that keeps two quotes apart, and is then removed.
GAP = "\ufdd7"
VERBATIM = re.compile("\ufdd4(\\d+)\ufdd4")
# The parser cannot rename an element, so new tags are written as text with these brackets.
_AS_TEXT, _AS_TAGS = str.maketrans("<>", "\ufdd0\ufdd1"), str.maketrans("\ufdd0\ufdd1", "<>")
_LANGUAGES = {"py": "python", "python3": "python", "ipython3": "python", "none": "text", "std": "text"}
_NOTES = "div.admonition, aside.admonition, .topic, aside.sidebar, div.sidebar"
_TITLES = ".admonition-title, .topic-title, .sidebar-title, p.rubric, label.sd-tab-label, summary"
_USELESS = (
    "svg, input, form, map, .backrefs, .fn-backref, :is(.nbinput, .nboutput) > .prompt, [src^='data:'], "
    "a[href*='_modules/']:empty, [role=tablist], nav.contents, div.contents, "
    ".sphx-glr-download-link-note, .sphx-glr-signature"
)


def simplified(body: LexborNode) -> tuple[str, list[str]]:
    """The HTML, and the pieces of Markdown that `VERBATIM` stands for in it."""
    pieces: list[str] = []

    def verbatim(text: str) -> str:
        pieces.append(text)
        return f"\ufdd4{len(pieces) - 1}\ufdd4"

    for node in body.css(".math:not(.math *, .container)"):
        _replace(node, "<p>{}</p>" if node.tag == "div" else "{}", verbatim(_formula(node)))
    for node in body.css("input[type=checkbox]"):
        _replace(node, "{} ", verbatim("[x]" if "checked" in node.attributes else "[ ]"))
    for node in body.css("svg[class*=octicon-], svg[class*=material-icon-]"):
        _replace(node, "({})", re.findall(r"icon-([\w-]+)", pages.attribute(node, "class"))[-1])
    tabs = {pages.attribute(tab, "id"): pages.words(tab) for tab in body.css("[role=tab]")}
    for node in body.css("[role=tabpanel]"):
        if label := tabs.get(pages.attribute(node, "aria-labelledby")):
            node.insert_before(_tagged("<p><strong>{}</strong></p>", label))
    for node in reversed(body.css(_USELESS)):
        node.decompose()
    for node in body.css("pre br, dt.sig br"):
        node.replace_with("\n" if node.parent and node.parent.tag != "dt" else " ")
    for node in reversed(body.css("a div, a p, a.toc-backref")):  # A link is one line.
        _retag(node, " {} ")
    for table in reversed(body.css("table")):
        _table(table)
    for node in body.css("code, kbd, samp, tt"):
        if not any(
            up.tag in ("pre", "dt", "code") and (up.tag != "dt" or up.css_first(".descname"))
            for up in pages.ancestors(node)
        ):
            _replace(
                node, "<code>{}</code>", _one_line(node).replace("\\", BACKSLASH).replace("  ", SPACE * 2)
            )
    for node in body.css("pre"):
        _code(node, _language(node), node.text().strip("\n"))
    for entry in body.css("dl"):
        if terms := [node for node in entry.iter() if node.tag == "dt" and node.css_first(".descname")]:
            _signatures(entry, terms)
    for node in body.css(".classifier"):
        node.insert_before(" : ")
    for entry in reversed(body.css("dl")):
        _definitions(entry)
    for selector, tags in (
        (_TITLES, "<p><strong>{}</strong></p>"),
        (_NOTES, f"<blockquote>{{}}</blockquote><p>{GAP}</p>"),
        ("iframe, video, audio", "<p>{}</p>"),
        ("div.line-block > div.line:not(:last-child)", "{}<br>"),
        ("div.line", "{}"),
        ("aside, nav, details, figure, figcaption, caption", "<div>{}</div>"),
    ):
        for node in reversed(body.css(selector)):
            _retag(node, tags)
    for node in reversed(body.css("object[data]")):
        _replace(node, f'<img src="{pages.attribute(node, "data")}" alt="">', "")
    # Or the link would be a picture.
    return (body.html or "").replace("!<a ", f"{BACKSLASH}!<a ").translate(_AS_TAGS), pieces


def _one_line(node: LexborNode) -> str:
    """Sphinx keeps a run of spaces, as in a default value, by making them unbreakable."""
    return re.sub(r"[ \t\r\n]+", " ", node.text()).replace("\xa0", " ").strip()


def _tagged(tags: str, text: str) -> str:
    return tags.translate(_AS_TEXT).replace("{}", text)


def _retag(node: LexborNode, tags: str) -> None:
    """Put the node's content where `tags` has its braces."""
    opening, _, closing = tags.translate(_AS_TEXT).partition("{}")
    node.insert_before(opening)
    node.insert_after(closing)
    node.unwrap(delete_empty=True)


def _replace(node: LexborNode, tags: str, text: str) -> None:
    node.replace_with(_tagged(tags, text))


def _formula(node: LexborNode) -> str:
    """On one line, so that it needs no indentation in a list."""
    number = pages.words(node.css_first(".eqno"))
    picture, source = node.css_first("img[alt]"), node.css_first("annotation")
    tex = pages.attribute(picture, "alt") if picture else (source or node).text().replace(number, "", 1)
    tex = " ".join(re.sub(r"(?<!\\)%.*\n", " ", tex.strip()).split())
    tex = re.sub(r"^\\[(\[](.*)\\[)\]]$", r"\1", tex).strip()
    if (
        re.search(r"&|\\\\", tex) and "\\begin" not in tex
    ):  # MathJax gets that from Sphinx, and a picture not.
        tex = f"\\begin{{aligned}}{tex}\\end{{aligned}}"
    if any(up.tag in ("td", "th") for up in pages.ancestors(node)):
        tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip()
    tex += f" \\tag{{{number.strip('()')}}}" * bool(number)
    return f"$${tex}$$" if node.tag == "div" else f"${tex}$"


def _language(block: LexborNode) -> str:
    names = (name for up in pages.ancestors(block) for name in pages.classes(up))
    language = next((name[10:] for name in names if name.startswith("highlight-")), "")
    # Sphinx's default is Python, for code that parses as that.
    return ("python" if block.css_first("span[class]") else "") if language == "default" else language


def _code(node: LexborNode, language: str, text: str) -> None:
    language = _LANGUAGES.get(language, re.sub(r"[^\w+#.-]", "", language))
    named = f' class="language-{language}"' * bool(language)
    _replace(node, f"<pre><code{named}>{{}}</code></pre>", text.replace("\\", BACKSLASH))


def _signatures(entry: LexborNode, terms: list[LexborNode]) -> None:
    """A heading with the object's whole name, and its signatures as code."""
    anchor, short = pages.attribute(terms[0], "id"), pages.words(terms[0].css(".descname")[-1])
    outer = (
        up for up in pages.ancestors(entry) if up.tag in ("section", "dd") or "section" in pages.classes(up)
    )
    level = min(max(len(list(outer)), 1) + 1, 6)
    name = anchor.removeprefix("c.") if "." in anchor and anchor.endswith(short) else short
    terms[0].insert_before(_tagged(f"<h{level}><code>{{}}</code></h{level}>", name.replace("\\", BACKSLASH)))
    lines = "\n".join(map(_one_line, terms))
    for term in terms[1:]:
        term.decompose()
    domain = pages.classes(entry) & {"py", "c", "cpp", "js", "std"}
    _code(terms[0], min(domain, default="py" if pages.is_signature(terms[0]) else ""), lines)


def _definitions(entry: LexborNode) -> None:
    """Fields such as "Returns" become bold lines, and other terms the items of a list."""
    parts = [node for node in entry.iter() if node.tag in ("dt", "dd")]
    is_list = "field-list" not in pages.classes(entry) and any(node.tag == "dt" for node in parts)
    for before, node in zip([None, *(node.tag for node in parts)], parts, strict=False):
        if node.tag == "dd":
            _retag(node, "<div>{}</div>" + "</li>" * is_list)
        else:
            _retag(node, "<li>" * (before != "dt") + "<p>{}</p>" if is_list else "<p><strong>{}</strong></p>")
    _retag(entry, "<ul>{}</ul>" if is_list else "<div>{}</div>")


def _table(table: LexborNode) -> None:
    """A cell in Markdown is one line, so a table that is only layout, or that holds code, is taken apart."""
    own = [
        node
        for node in table.css("thead, tbody, tr, th, td")
        if next(up for up in pages.ancestors(node) if up.tag == "table").mem_id == table.mem_id
    ]
    is_layout = pages.classes(table) & {"hlist", "highlighttable", "field-list", "footnote", "citation"}
    if is_layout or table.css_first("pre, td table"):
        rows = [node for node in own if node.tag == "tr"]
        heads = [] if is_layout or rows[0].css_first("td") else list(map(pages.words, rows[0].iter()))
        for each in rows[1:]:  # Each cell takes its column's heading along.
            for head, cell in zip(heads, list(each.iter()), strict=False):
                if head and cell.text().strip():
                    cell.insert_before(_tagged("<p><strong>{}</strong></p>", head))
        for node in reversed(own):
            _retag(
                node,
                "<li>{}</li>"
                if node.tag == "tr" and not is_layout
                else "<div>{}</div>"
                if node.tag in ("td", "th")
                else "{}",
            )
        for node in table.css("colgroup"):
            node.decompose()
        _retag(table, "<div>{}</div>" if is_layout else "<ul>{}</ul>")
    elif own and (row := table.css_first("tr")) and row.css_first("td"):
        # Or its first row would pass for a heading.
        cells = "<th></th>" * len(row.css("th, td"))
        own[0].insert_before(f"<thead><tr>{cells}</tr></thead>".translate(_AS_TEXT))
