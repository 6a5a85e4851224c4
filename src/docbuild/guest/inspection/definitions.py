"""Finds the lines of source where a function or class, and its docstring, are written."""

from __future__ import annotations

import ast
import inspect
import sys
import tokenize
from functools import lru_cache
from typing import Any

from ..protocol import Place
from .public_names import attribute, is_module, kind


def place(value: Any) -> Place:
    module = value if is_module(value) else sys.modules.get(str(attribute(value, "__module__")))
    return definition(value) or Place(getattr(module, "__file__", None) or "", 1, 1)


def definition(value: Any) -> Place | None:
    try:
        value = inspect.unwrap(value) if kind(value) == "function" else value
    except ValueError:
        return None
    qualified = attribute(value, "__qualname__")
    owners = [sys.modules.get(str(attribute(value, "__module__")))]
    code = attribute(value, "__code__")
    files = [getattr(code, "co_filename", ""), *(getattr(owner, "__file__", "") for owner in owners)]
    if kind(value) in ("class", "exception"):
        # A library may give its classes the module that exports them.
        package = str(value.__module__).split(".")[0]
        modules = [item for name, item in list(sys.modules.items()) if name.split(".")[0] == package]
        files += [getattr(item, "__file__", "") for item in modules if vars(item).get(qualified) is value]
    for file in files:
        found = _definitions(file or "").get(qualified)
        if found:
            # Overloads and branches define one name several times.
            first = getattr(code, "co_firstlineno", 0) if file == files[0] else 0
            line, docstring = next((item for item in found if item[0] >= first), found[-1])
            return Place(file, line, docstring)
    return None


def parsed(file: str) -> ast.AST:
    """A file's syntax tree; an empty one if it is not Python source."""
    try:
        with tokenize.open(file) as source:
            return ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return ast.parse("")


@lru_cache(maxsize=None)
def _definitions(file: str) -> dict[str, list[tuple[int, int]]]:
    found: dict[str, list[tuple[int, int]]] = {}

    def visit(parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                text = ast.get_docstring(node, clean=False)
                start = node.body[0].lineno if text is not None else node.lineno
                if text and sys.version_info < (3, 8):  # There, a string has the number of its last line.
                    start = max(node.lineno, start - text.count("\n"))
                found.setdefault(prefix + node.name, []).append((node.lineno, start))
                visit(node, prefix + node.name + ("." if isinstance(node, ast.ClassDef) else ".<locals>."))
            elif not isinstance(node, ast.expr):
                visit(node, prefix)

    visit(parsed(file), "")
    return found
