"""Undoes what a conf.py leaves to Read the Docs when it sees that service's variables."""

from __future__ import annotations

import ast
import os
import re
from typing import Any

from ..job import Job, read_file

_ASKS = re.compile(r"rtd|read_?the_?docs", re.IGNORECASE)
_CONTEXT_ENDED = 1728259200  # 7 October 2024


def undo_service(job: Job, conf: dict[str, Any]) -> None:
    """`conf` holds the globals of a conf.py that has run."""
    if conf.get("html_theme", "default") == "default" and not conf.get("html_style"):
        _choose_theme(os.path.join(job.conf, "conf.py"), conf)
    if isinstance(conf.get("html_context"), dict):  # Themes would leave room for the service's menu and ads.
        conf["html_context"].pop("READTHEDOCS", None)
    if conf.get("html_baseurl") == "/":  # The site's address is not known.
        conf["html_baseurl"] = ""
    if job.epoch < _CONTEXT_ENDED:
        _give_context(conf)


def _give_context(conf: dict[str, Any]) -> None:
    """Themes of that time, on seeing the variables, count on the lists that the service put there."""
    context = conf.setdefault("html_context", {})
    if isinstance(context, dict):
        context.setdefault("current_version", os.environ.get("READTHEDOCS_VERSION", ""))
        for name in ("versions", "downloads", "subprojects"):
            context.setdefault(name, [])


def _choose_theme(path: str, conf: dict[str, Any]) -> None:
    """The service once chose the theme, so old files name theirs only in the branch for other places."""
    tree = ast.parse(read_file(path) or b"")
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and _ASKS.search(ast.dump(node.test)):
            for branch in (node.body, node.orelse):
                chosen = (_theme_in(inner) for each in branch for inner in ast.walk(each))
                if any(value and _is_own(value) for value in chosen):
                    tree.body = branch
                    exec(compile(tree, path, "exec"), conf)
                    return
        value = _theme_in(node)
        if isinstance(value, ast.IfExp) and _ASKS.search(ast.dump(value.test)):
            for arm in filter(_is_own, (value.body, value.orelse)):
                conf["html_theme"] = eval(compile(ast.Expression(arm), path, "eval"), conf)


def _theme_in(node: ast.AST) -> ast.expr | None:
    """The value, if this assigns to `html_theme`."""
    if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "html_theme":
        return node.value
    return None


def _is_own(theme: ast.expr) -> bool:
    return "'default'" not in ast.dump(theme)
