"""Undoes what a conf.py leaves to Read the Docs when it sees that service's variables."""

from __future__ import annotations

import ast
import os
import re
from typing import Any

from ..job import Job, read_file

_ASKS = re.compile(r"rtd|read_?the_?docs", re.IGNORECASE)


def undo_service(job: Job, conf: dict[str, Any]) -> None:
    """`conf` holds the globals of a conf.py that has run."""
    if conf.get("html_theme", "default") == "default" and not conf.get("html_style"):
        _choose_theme(os.path.join(job.conf, "conf.py"), conf)
    if isinstance(conf.get("html_context"), dict):  # Themes would leave room for the service's menu and ads.
        conf["html_context"].pop("READTHEDOCS", None)
    if conf.get("html_baseurl") == "/":  # The site's address is not known.
        conf["html_baseurl"] = ""


def _choose_theme(path: str, conf: dict[str, Any]) -> None:
    """The service once chose the theme, so old files name theirs only in the branch for other places."""
    tree = ast.parse(read_file(path) or b"")
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and _ASKS.search(ast.dump(node.test)):
            for branch in (node.body, node.orelse):
                if any(_chooses_theme(inner) for each in branch for inner in ast.walk(each)):
                    tree.body = [each for each in branch if re.search("Import|html_|theme", ast.dump(each))]
                    exec(compile(tree, path, "exec"), conf)
                    return


def _chooses_theme(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Assign)
        and getattr(node.targets[0], "id", "") == "html_theme"
        and "'default'" not in ast.dump(node.value)
    )
