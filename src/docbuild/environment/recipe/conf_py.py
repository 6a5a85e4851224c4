"""Reads which modules a conf.py uses and mocks, without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from docbuild.environment.recipe import files


@dataclass(frozen=True)
class Conf:
    modules: tuple[str, ...]  #: Its extensions, its theme and its imports.
    mocked: tuple[str, ...]  #: The modules in `autodoc_mock_imports`.
    constraints: tuple[str, ...]  #: A bound on Sphinx, if it uses a form that later releases refuse.


def read(conf: Path | None) -> Conf:
    tree = files.syntax_tree(files.text(conf))
    # What is under an `if` or a `try` may be optional, but a theme is needed wherever it is set.
    modules = [*_values(tree.body, "extensions"), *_values(list(ast.walk(tree)), "html_theme")]
    for node in tree.body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    if "sphinx_gallery.gen_gallery" in modules:
        modules.append("matplotlib")
    mocked = tuple(_values(tree.body, "autodoc_mock_imports"))
    unnamed = "sphinx.ext.intersphinx" in modules and any(map(_maps_by_address, tree.body))
    return Conf(tuple(dict.fromkeys(modules)), mocked, ("sphinx<8",) if unnamed else ())


def _maps_by_address(node: ast.stmt) -> bool:
    """Whether this is `intersphinx_mapping = {address: None}`, which sphinx-quickstart wrote for years."""
    match node:
        case ast.Assign(targets=[ast.Name("intersphinx_mapping")], value=ast.Dict(values=values)):
            return any(isinstance(value, ast.Constant) for value in values)
    return False


def _values(nodes: list[ast.stmt] | list[ast.AST], name: str) -> Iterator[str]:
    """The text that these statements put into a variable."""
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=target)], value=value)
                | ast.AugAssign(target=ast.Name(id=target), value=value)
                | ast.AnnAssign(target=ast.Name(id=target), value=ast.expr() as value)
                | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(id=target), "append" | "extend" | "insert")) as value
                )
            ) if target == name and not isinstance(value, ast.ListComp):
                constants = (part.value for part in ast.walk(value) if isinstance(part, ast.Constant))
                yield from (text for text in constants if isinstance(text, str))
