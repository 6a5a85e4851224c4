"""Makes pytorch-sphinx-theme work on current Sphinx, under the project's own name."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..sphinx_api import startup, versions

THEME = "pytorch_sphinx_theme"

# Rules that load PyTorch's fonts and pictures, and those written for the markup of Sphinx 1.
_OBSOLETE = re.compile(
    r"@font-face|url\((?![\"']?data:)|\.(function|class|attribute|note|warning|headerlink|last|caption)\b"
    r"|\.pytorch-article (table|blockquote|img|hr|dl|ul|ol)\b|\.pytorch-(left|right)-menu"
    r"|span\.pre \{|^\s*\* \{[^}]*font-family"
)
_RULE = re.compile(r"[^{}]+\{[^{}]*\}")


def setup(app: Any, templates: str) -> None:
    """Put the files of `templates`/theme between the project's templates and the theme's own."""
    ours = Path(templates, "theme")

    def start(app: Any) -> None:
        for position, theirs in enumerate(map(Path, startup.template_folders(app))):
            if theirs.name == THEME and (theirs / "theme.conf").is_file() and _needs_repair(theirs):
                startup.insert_template_folder(app, position, str(ours))
                app.connect("build-finished", lambda app, error, theirs=theirs: finish(app, error, theirs))
                return

    def finish(app: Any, error: Exception | None, theirs: Path) -> None:
        if error is None:
            _write_assets(Path(app.outdir, "_static"), ours / "static", theirs / "static")

    app.connect("builder-inited", start)


def _needs_repair(theme: Path) -> bool:
    """Forks that ship their own fonts and scripts work as they are, up to Sphinx 6."""
    return versions.current() >= (7, 0) or not (theme / "static/js/vendor").is_dir()


def _write_assets(static: Path, ours: Path, theirs: Path) -> None:
    for original in sorted(theirs.rglob("*")):
        copy = static / original.relative_to(theirs)
        # A copy that differs is the project's own file of the same name.
        if copy.is_file() and copy.read_bytes() == original.read_bytes():
            copy.unlink()
            if copy.name == "theme.css":
                copy.write_bytes(_cleaned(original.read_text(encoding="utf-8")).encode())
    static.mkdir(exist_ok=True)
    for asset in ours.iterdir():
        copy = static / asset.name
        if not copy.is_file() or copy.read_bytes() != asset.read_bytes():
            if copy.is_file():
                copy.unlink()  # It may be a hard link into an earlier build.
            copy.write_bytes(asset.read_bytes())


def _cleaned(css: str) -> str:
    """The theme's stylesheet, in a layer so that our rules and the project's win whatever their selectors."""
    notices = "\n".join(re.findall(r"/\*!.*?\*/", css, flags=re.DOTALL))
    css = re.sub(r"/\*.*?\*/|@charset[^;]*;", "", css, flags=re.DOTALL)
    css = _RULE.sub(lambda rule: "" if _OBSOLETE.search(rule.group()) else rule.group(), css)
    return notices + "\n@layer pytorch {\n" + re.sub(r"\s*\n\s*", "\n", css) + "\n}\n"
