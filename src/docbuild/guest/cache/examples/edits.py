"""Tells what an edit to a module can mean for code that ran some of its functions."""

from __future__ import annotations

import ast
import functools
import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass
class Outline:
    """A module in three parts. Comments, layout and line numbers are in none of them."""

    skeleton: str  # all but docstrings and the bodies of outermost functions
    functions: list[tuple[int, str, str]] = field(default_factory=list)  # first line, name, body
    docstrings: list[str] = field(default_factory=list)  # "" where there could be one
    of_classes: list[str] = field(default_factory=list)  # those of classes, once more


@dataclass
class Edit:
    outside_functions: bool = False
    functions: dict[int, str] = field(default_factory=dict)  # the changed ones, by their former first line
    docstrings: list[str] = field(default_factory=list)  # the former text of the changed ones
    lines: dict[int, int] = field(default_factory=dict)  # where each function has moved
    class_docstring: bool = False
    quotable: list[str] = field(default_factory=list)  # their former first lines, and other lines that went


def compare(before: bytes, after: bytes) -> Edit:
    old, new = outline(before), outline(after)
    if old.skeleton != new.skeleton:
        return Edit(outside_functions=True)
    pairs = list(zip(old.functions, new.functions))
    functions = {line: name for (line, name, body), (_, _, now) in pairs if body != now}
    texts = [each for each in zip_longest(old.docstrings, new.docstrings, fillvalue="") if each[0] != each[1]]
    quotable = [line for text, now in texts for line in _quotable(text, now)]
    lines = {then[0]: now[0] for then, now in pairs}
    return Edit(
        False, functions, [text for text, _ in texts], lines, old.of_classes != new.of_classes, quotable
    )


def _quotable(text: str, now: str) -> list[str]:
    lines, kept = ([line.strip() for line in each.strip().splitlines()] for each in (text, now))
    gone = [line for line in lines[1:] if line not in kept and re.search(r"[^\W\d] [^\W\d]", line)]
    return lines[:1] * (lines[:1] != kept[:1]) + gone


@functools.lru_cache(64)
def outline(source: bytes) -> Outline:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return Outline(repr(source))
    found = Outline("")
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, ast.ClassDef, *_FUNCTIONS)):
            text = ast.get_docstring(node, clean=False)
            found.docstrings.append(text or "")
            found.of_classes += [text or ""] * isinstance(node, ast.ClassDef)
            del node.body[: text is not None]
    for function in _outermost(tree):
        line = min(each.lineno for each in (function, *function.decorator_list))
        found.functions.append((line, function.name, "".join(map(ast.dump, function.body))))
        # Calling a generator runs none of its body, so being one is part of the skeleton.
        yields = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in ast.walk(function))
        function.body = [ast.Pass()] * yields
    found.skeleton = ast.dump(tree)
    return found


def _outermost(node: ast.AST) -> Iterator[Any]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _FUNCTIONS):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost(child)
