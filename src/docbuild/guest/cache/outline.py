"""Tells how deep a change to a Python file goes."""

from __future__ import annotations

import ast
import re

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Autodoc reads `self.name = ...` and its comments in these.
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


def outline(source: bytes) -> list[bytes]:
    """What autodoc reads from the file itself: all but function bodies and the docstrings of objects."""
    lines = source.splitlines()
    dropped: set[int] = set()

    def drop(first: ast.stmt, last: ast.stmt) -> None:
        if not lines[first.lineno - 1][: first.col_offset].strip():
            dropped.update(range(first.lineno - 1, getattr(last, "end_lineno", 0)))

    def visit(node: ast.AST) -> None:
        if isinstance(node, _FUNCTIONS) and node.name not in _CONSTRUCTORS:
            return drop(node.body[0], node.body[-1])
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Module)) and ast.get_docstring(node) is not None:
            drop(node.body[0], node.body[0])
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child)
        return None

    visit(ast.parse(source))
    return [
        line for number, line in enumerate(lines) if number not in dropped or re.search(rb"#\s*type:", line)
    ]


def logic(source: bytes) -> str:
    """What running the file does: all but comments, layout and docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Module)) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)
