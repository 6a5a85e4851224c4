"""Builds with Sphinx's ePub or LaTeX builder."""

from __future__ import annotations

import glob
import os
import re
from typing import Any, Iterator

from ..job import Job
from ..protocol import Book, WriteBook
from ..sphinx_api import startup
from .placeholders import Placeholders
from .start import Hooks, start

_DISPLAY = re.compile(
    r"\\begin(\{(?:align|alignat|eqnarray|equation|gather|multline)\*?\}).*\\end\1", re.DOTALL
)


class _Hooks(Hooks):
    def __init__(self, default_docs: bool) -> None:
        super().__init__()
        self.default_docs = default_docs
        self.unusable: set[str] = set()

    def setup(self, app: Any, placeholders: Placeholders) -> None:
        app.connect("config-inited", _describe)
        app.connect("doctree-read", _link_remote_pictures)
        app.connect("doctree-read", _fit_equations)
        app.connect("doctree-resolved", lambda app, tree, _: self.unusable.update(_name_unusable(app, tree)))
        if self.default_docs:
            app.connect("doctree-read", _make_chapters)


def write(job: Job, task: WriteBook) -> Book:
    hooks = _Hooks(task.default_docs)
    with start(job, hooks) as sphinx:
        if job.builder == "epub":
            startup.unquote_spine(sphinx.app.builder)
        sphinx.app.build()
        config = sphinx.app.config
    os.rename(job.html, task.out)
    if job.builder == "latex":
        return Book(
            [each[1] for each in config.latex_documents], {}, sorted(hooks.unusable), config.latex_engine
        )
    return Book(
        sorted(map(os.path.basename, glob.glob(os.path.join(glob.escape(task.out), "*.epub")))),
        _macros(config),
        [],
    )


def _describe(_app: Any, config: Any) -> None:
    """An ePub is invalid with any of these empty."""
    if config.author.lower() in ("unknown", "author name not set"):
        config.author = config.project
    config.version = config.version or config.release
    config.epub_copyright = config.epub_copyright or config.epub_author or config.project
    config.epub_author = config.epub_author or config.project
    if config.epub_uid == "unknown":
        config.epub_uid = re.sub(r"[^A-Za-z0-9.]+", "-", f"docs-{config.project}-{config.release}")
    if config.epub_identifier == "unknown":
        config.epub_identifier = config.epub_uid


def _make_chapters(app: Any, tree: Any) -> None:
    """The default docs list their pages at the README's end, and so inside its last section."""
    from sphinx import addnodes

    if app.env.docname != app.config.master_doc:
        return
    for listing in startup.find_all(tree, addnodes.toctree):
        listing["hidden"] = False  # An ePub's contents would leave these out.
        listing.parent.parent.remove(listing.parent)
        tree.append(listing.parent)


def _as_text(picture: Any, link: str = "") -> None:
    from docutils import nodes

    text = picture.get("alt") or os.path.basename(picture["uri"])
    is_linked = not link or isinstance(picture.parent, nodes.reference)
    words = nodes.inline("", f"[{text}]") if is_linked else nodes.reference("", f"[{text}]", refuri=link)
    is_inline = isinstance(picture.parent, nodes.TextElement)
    picture.replace_self(words if is_inline else nodes.paragraph("", "", words))


def _link_remote_pictures(_app: Any, tree: Any) -> None:
    """Sphinx would download them, and a badge is another picture each week."""
    from docutils import nodes

    for picture in startup.find_all(tree, nodes.image):
        if "://" in picture["uri"]:
            _as_text(picture, picture["uri"])


def _name_unusable(app: Any, tree: Any) -> Iterator[str]:
    """One SVG that no extension has converted would stop LaTeX."""
    import mimetypes

    from docutils import nodes

    for picture in startup.find_all(tree, nodes.image) if app.builder.name == "latex" else ():
        files = picture.get("candidates", {}).values()
        if {mimetypes.guess_type(file)[0] for file in files}.isdisjoint(app.builder.supported_image_types):
            _as_text(picture)
            yield picture["uri"]


def _fit_equations(_app: Any, tree: Any) -> None:
    """MathJax lets these stand inside the environment that Sphinx puts around them. LaTeX does not."""
    from docutils import nodes

    for node in startup.find_all(tree, nodes.math_block):
        if _DISPLAY.fullmatch(node.astext().strip()):
            node["nowrap"] = node["no-wrap"] = True
            node[:] = [nodes.Text(re.sub(r"\n\s*\n", "\n", node.astext()))]
        elif not node.get("nowrap"):  # Its `split` has two columns at most.
            parts = node.astext().split("\n\n")
            wide = (f"\\begin{{aligned}}{part}\\end{{aligned}}" if _is_wide(part) else part for part in parts)
            node[:] = [nodes.Text("\n\n".join(wide))]


def _is_wide(formula: str) -> bool:
    outer = re.sub(r"(?s)\\begin(\{\w+\*?\}).*?\\end\1", "", formula)
    return any(row.count("&") > 1 for row in outer.split("\\\\"))


def _macros(config: Any) -> dict[str, str]:
    """Those that the project gives MathJax, as LaTeX."""
    found = {}
    for name in ("mathjax_config", "mathjax2_config", "mathjax3_config", "mathjax4_config"):
        table = getattr(config, name, None)
        tex = (table.get("tex") or table.get("TeX") or {}) if isinstance(table, dict) else {}
        for macro, value in (tex.get("macros") or tex.get("Macros") or {}).items():
            body, *count = [value] if isinstance(value, str) else value
            found[macro] = f"\\newcommand{{\\{macro}}}{''.join(f'[{each}]' for each in count)}{{{body}}}"
    return found
