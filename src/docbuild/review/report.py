"""Writes the result of `diff` as text, Markdown or one HTML page."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence

from docbuild.review import entries
from docbuild.review.diff import Changes
from docbuild.review.wording import Block, Passage, edited, split
from docbuild.templating import TEMPLATES

#: GitHub refuses a job summary over 1 MiB, so each list in Markdown stops here.
MARKDOWN_ROWS = 100


def as_text(changes: Changes) -> str:
    return _render("diff.txt.jinja", changes).rstrip()


def as_markdown(changes: Changes) -> str:
    return _render("diff.md.jinja", changes).rstrip()


def as_html(changes: Changes) -> str:
    """One page that needs no other file, and holds no markup from the docs themselves."""
    return _render("diff.html.jinja", changes)


def _render(template: str, changes: Changes) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "review"),
        autoescape=".html" in template,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"code": _code, "folded": _folded, "runs": _runs}
    broken = entries.broken_addresses(changes)
    moved = {path for page in changes.pages_moved for path in (page.was, page.path)}
    return environment.get_template(template).render(
        changes=changes,
        pages={
            "changed": changes.pages_changed,
            "moved": changes.pages_moved,
            "added": [page for page in changes.pages_added if page.path not in moved],
            "removed": [page for page in changes.pages_removed if page.path not in moved],
        },
        api=entries.api_entries(changes),
        broken=list(broken),
        redirects=[f"{_quoted(old)} = {_quoted(new)}" for old, new in broken.items() if new],
        rows=MARKDOWN_ROWS,
        signature_change=lambda pair: edited(*(Block("signature", 0, split(text)) for text in pair)),
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _code(text: str) -> str:
    """A Markdown code span, whatever the text holds."""
    text = " ".join(text.split())[:600]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _folded(passages: Sequence[Passage]) -> Iterator[tuple[bool, list[Passage]]]:
    """Runs of passages, each with whether it is shown: changes are, with the lines that place them."""
    shown = set()
    heading, signatures = None, dict[int, int]()
    for index, passage in enumerate(passages):
        if re.fullmatch(r"h\d", passage.kind):
            heading, signatures = index, {}
        elif passage.kind == "signature":
            signatures[passage.depth] = index
        if passage.changed:
            shown |= {index, heading, *(at for depth, at in signatures.items() if depth < passage.depth)}
    for visible, run in itertools.groupby(enumerate(passages), key=lambda item: item[0] in shown):
        group = [passage for _, passage in run]
        yield visible or len(group) == 1, group


def _runs(passage: Passage) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    """A passage's words, joined by change and then by style: (change, [(style, text, address)])."""
    for change, marked in itertools.groupby(passage.words, key=lambda item: item[0]):
        parts = []
        for style, group in itertools.groupby((word for _, word in marked), key=lambda word: word.style):
            words = list(group)
            address = next((word.target for word in words if word.target and style != "em"), "")
            parts.append((style, "".join(word.text for word in words), address))
        yield change, parts
