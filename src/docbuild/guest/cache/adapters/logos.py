"""The PyData theme notes each page's path to the logo in its options, which would look like a new setting."""

from __future__ import annotations

from typing import Any


def keep_apart(app: Any) -> None:
    app.connect("html-page-context", _copy_logo, priority=0)


def _copy_logo(app: Any, _page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    if "pydata_sphinx_theme" in app.extensions and isinstance(context.get("theme_logo"), dict):
        context["theme_logo"] = dict(context["theme_logo"])
