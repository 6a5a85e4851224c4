"""Finds the public names in a library's source, to tell a new object from one that is newly documented."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from docbuild.content.lookup import checksum
from docbuild.records import Definitions

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read(modules: Mapping[str, Path]) -> Definitions:
    """Only checksums are kept, so that the site gives away no name that its docs leave out."""
    offered: dict[str, set[str]] = {}
    starred: list[tuple[str, str]] = []
    members: set[str] = set()
    bases: dict[str, set[str]] = {}
    for module, package, tree in _parsed(modules):
        names = offered.setdefault(module, set())
        for node in _statements(tree):
            names.update(_bound(node))
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                above = package.rsplit(".", node.level - 1)[0] if node.level else ""
                starred.append((module, ".".join(filter(None, (above, node.module)))))
            elif isinstance(node, ast.ClassDef):
                owner = checksum(node.name)
                members.update(f"{owner}.{name}" for name in _members(node) if _is_public(name))
                for base in node.bases:
                    name = ast.unparse(base).partition("[")[0].rpartition(".")[2]
                    bases.setdefault(owner, set()).add(checksum(name))
    while pending := [(to, of) for to, of in starred if not offered.get(of, set()) <= offered[to]]:
        for to, of in pending:
            offered[to] |= offered[of]
    found = {f"{module}.{name}" for module, names in offered.items() for name in names if _is_public(name)}
    return Definitions(
        frozenset(map(checksum, {*found, *offered, *members})),
        {owner: tuple(sorted(names)) for owner, names in sorted(bases.items())},
    )


def has(definitions: Definitions, name: str) -> bool:
    """Whether the source has this module, function, class or member of a class."""
    owner, _, member = name.rpartition(".")
    classes = [checksum(owner.rpartition(".")[2])]
    for each in classes:
        classes += (base for base in definitions.bases.get(each, ()) if base not in classes)
    return any(checksum(key) in definitions.names for key in (name, *(f"{c}.{member}" for c in classes)))


def _parsed(modules: Mapping[str, Path]) -> Iterator[tuple[str, str, ast.Module]]:
    for top, place in modules.items():
        for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            parts = [top, *file.relative_to(place).with_suffix("").parts] if place.is_dir() else [top]
            if "tests" not in parts:
                with suppress(OSError, SyntaxError, ValueError, RecursionError):
                    with warnings.catch_warnings(action="ignore"):
                        tree = ast.parse(file.read_bytes())
                    yield ".".join(parts).removesuffix(".__init__"), ".".join(parts[:-1]), tree


def _statements(scope: ast.Module | ast.ClassDef) -> Iterator[ast.AST]:
    nodes: list[ast.AST] = [*scope.body]
    for node in nodes:
        yield node
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            nodes.extend(ast.iter_child_nodes(node))


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.ImportFrom):
        yield from (alias.asname or alias.name for alias in node.names)
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))


def _members(owner: ast.ClassDef) -> Iterator[str]:
    for node in _statements(owner):
        yield from _bound(node)
        if isinstance(node, _Function) and node.name == "__init__":
            stored = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
            yield from (part.attr for part in stored if isinstance(part.ctx, ast.Store))


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
