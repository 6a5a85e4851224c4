"""Finds the public names in a library's source, to tell a change of the API from one of its docs."""

import ast
import builtins
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from docbuild.content.lookup import checksum
from docbuild.records import Definitions, Documented

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# After a name, these say that it takes some parameters, or none.
_SOME, _NONE = "(...)", "()"


def read(modules: Mapping[str, Path]) -> Definitions:
    """Only checksums are kept, so that the site gives away no name that its docs leave out."""
    tops = {name.partition(".")[0] for name in modules}
    offered: dict[str, set[str]] = {}
    starred: list[tuple[str, str]] = []
    facts: set[str] = set()
    # From an imported name to its origin, and from a class to its bases.
    links: dict[str, list[str]] = {}
    for module, package, tree in _parsed(modules):
        names = offered.setdefault(module, set())
        imported: dict[str, str] = {}
        for node in _statements(tree):
            if isinstance(node, ast.Import):
                imported |= {alias.asname: alias.name for alias in node.names if alias.asname}
            elif isinstance(node, ast.ImportFrom):
                above = package.rsplit(".", node.level - 1)[0] if node.level else ""
                origin = ".".join(filter(None, (above, node.module)))
                for alias in node.names if origin.partition(".")[0] in tops else ():
                    if alias.name == "*":
                        starred.append((module, origin))
                    else:
                        names.add(name := alias.asname or alias.name)
                        imported[name] = f"{origin}.{alias.name}"
                        links.setdefault(f"{module}.{name}", []).append(imported[name])
            elif isinstance(node, _Function):
                facts.add(_fact(f"{module}.{node.name}", _takes(node, 0)))
            elif isinstance(node, ast.ClassDef):
                facts.update(_fact(f"{module}.{node.name}", fact) for fact in _members(node))
                for base in node.bases:
                    first, dot, rest = ast.unparse(base).partition("[")[0].partition(".")
                    start = imported.get(first, first if dot else f"{module}.{first}")
                    links.setdefault(f"{module}.{node.name}", []).append(start + dot + rest)
            names.update(_bound(node))
    while pending := [(to, of) for to, of in starred if not offered.get(of, set()) <= offered[to]]:
        for to, of in pending:
            for name in offered[of] - offered[to]:
                links.setdefault(f"{to}.{name}", []).append(f"{of}.{name}")
            offered[to] |= offered[of]
    found = {f"{module}.{name}" for module, names in offered.items() for name in names if _is_public(name)}
    return Definitions(
        frozenset({*map(checksum, {*found, *offered}), *facts}),
        {checksum(name): tuple(map(checksum, targets)) for name, targets in sorted(links.items())},
    )


def has(definitions: Definitions, name: str) -> bool:
    """Whether the source has this module, function, class or member of a class."""
    owner, _, member = name.rpartition(".")
    return checksum(name) in definitions.names or _holds(definitions, owner, f".{member}")


def with_known_parameters(definitions: Definitions, name: str, item: Documented) -> Documented:
    """A page shows `f()` also where its author left the list out, and no list for a class that takes none."""
    owner, _, member = name.rpartition(".")

    def takes(how: str) -> bool:
        return _holds(definitions, name, how) or _holds(definitions, owner, f".{member}{how}")

    if item.parameters == () and takes(_SOME) and not takes(_NONE):
        return item._replace(parameters=None)
    if item.parameters is None and item.kind == "class" and takes(_NONE) and not takes(_SOME):
        return item._replace(parameters=())
    return item


def _fact(owner: str, fact: str) -> str:
    return checksum(checksum(owner) + fact)


def _holds(definitions: Definitions, owner: str, fact: str) -> bool:
    reached = [checksum(owner)]
    for each in reached:
        reached += (target for target in definitions.links.get(each, ()) if target not in reached)
    return any(checksum(each + fact) in definitions.names for each in reached)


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
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))


def _takes(function: _Function, implied: int) -> str:
    return _SOME if sum(isinstance(part, ast.arg) for part in ast.walk(function.args)) > implied else _NONE


def _members(owner: ast.ClassDef) -> Iterator[str]:
    """What follows the class's name in the facts about it."""
    built_in = (getattr(builtins, ast.unparse(base), None) for base in owner.bases)
    names = {name for base in built_in if isinstance(base, type) for name in vars(base)}
    constructors = []
    for node in _statements(owner):
        names.update(_bound(node))
        if isinstance(node, _Function):
            yield f".{node.name}{_takes(node, 1)}"
            if node.name in ("__init__", "__new__"):
                constructors.append(_takes(node, 1))
                stored = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
                names.update(part.attr for part in stored if isinstance(part.ctx, ast.Store))
    yield from (f".{name}" for name in names if _is_public(name))
    yield from constructors or [_NONE] * (not owner.bases and not owner.decorator_list and not owner.keywords)


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
