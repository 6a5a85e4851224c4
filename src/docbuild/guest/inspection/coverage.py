"""Answers `docbuild check`: what no page documents, and each public docstring with its signature."""

from __future__ import annotations

import ast
import importlib
import inspect
import re
import sys
from types import MethodType
from typing import Any, Iterator

from ..job import Job
from ..protocol import Coverage, Docstring, FindCoverage, Undocumented
from .configured import configured
from .definitions import definition, parsed, place
from .public_names import MISSING, Library, attribute, declared, is_module, kind

_CLASSES = ("class", "exception")
# The fields of syntax nodes that call a name, pass it on, derive from it or put it in a table.
_USES = ("func", "args", "values", "elts", "bases", "decorator_list")


def run(job: Job, task: FindCoverage) -> Coverage:
    with configured(job):
        library = Library(task.modules, task.ignore)
        documented = {name: _resolve(name) for name in task.documented if library.owns(name)}
        public = list(_public(library, documented))
        undocumented = list(_undocumented(library, public, documented))
        return Coverage(undocumented, list(_docstrings(library, public, documented)), library.failures)


def _resolve(name: str) -> Any:
    parts = name.split(".")
    for size in range(len(parts), 0, -1):
        # A function may hide the module of its own name, and a page means the function.
        value: Any = attribute(sys.modules.get(".".join(parts[: size - 1])), parts[size - 1])
        if value is MISSING or size < len(parts):
            try:
                value = importlib.import_module(".".join(parts[:size]))
            except (Exception, SystemExit):
                continue
        for part in parts[size:]:
            value = attribute(value, part)
        return value
    return MISSING


def _plain(value: Any) -> Any:
    """The function behind a bound, static or class method."""
    return value.__func__ if type(value) in (MethodType, staticmethod, classmethod) else value


def _public(library: Library, documented: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The functions and classes that the library means to offer, each once."""
    offered = {name: {id(value) for _, value in library.exports(name)} for name in library.modules}
    shown_in = set()
    for name, value in documented.items():
        module = name.rpartition(".")[0]
        if module in offered and not any(
            id(value) in offered[top] for top in offered if module.startswith(top + ".")
        ):
            shown_in.add(module)

    def behind_facade(name: str) -> bool:
        """Whether a package above picks from this module, which makes the rest of it helpers."""
        if name in library.roots or name in shown_in or declared(library.modules[name]) is not None:
            return False
        inside = set().union(*(ids for other, ids in offered.items() if (other + ".").startswith(name + ".")))
        parent = name.rpartition(".")[0]
        above = (ids for other, ids in offered.items() if name.startswith(other + "."))
        return any(inside & ids for ids in above) or (parent in offered and behind_facade(parent))

    for name, members in library.homes().items():
        if not behind_facade(name):
            for member, value in members:
                if kind(value) != "data" and ":meta private:" not in _text(value):
                    yield name + "." + member, value


def _undocumented(
    library: Library, public: list[tuple[str, Any]], documented: dict[str, Any]
) -> Iterator[Undocumented]:
    covered = {id(_plain(value)) for value in documented.values()}
    classes = {id(value): (name, value) for name, value in documented.items() if kind(value) in _CLASSES}
    used = _used_inside(library)
    for name, value in public:
        module, _, member = name.rpartition(".")
        chosen = module in library.roots or declared(library.modules[module]) is not None
        exported = chosen or attribute(value, "__module__") != module or kind(value) == "exception"
        if id(value) in classes:
            classes[id(value)] = name, value
        elif member in used and not exported:
            continue  # A helper that merely lacks an underscore.
        elif id(_plain(value)) not in covered and library.owns(str(attribute(value, "__module__"))):
            yield Undocumented(name, kind(value), place(value))
    for name, value in classes.values():
        if not library.owns(str(value.__module__)) or "._" in name or library.ignores(name):
            continue
        for member, method in _methods(value):
            # An override adds no name: the base class is the place to document it.
            inherited = any(member in vars(base) for base in value.__mro__[1:])
            hidden = library.ignores(name + "." + member) or ":meta private:" in _text(method)
            helper = member.startswith("_") or (member in used and not _text(method))
            if id(method) not in covered and not (inherited or hidden or helper):
                yield Undocumented(name + "." + member, "method", place(method))


def _used_inside(library: Library) -> set[str]:
    """The names that the library's own functions and tables use."""
    used = set()
    for name, module in list(sys.modules.items()):
        if library.owns(name):
            for node in ast.walk(parsed(str(attribute(module, "__file__")))):
                found = (getattr(node, field, None) for field in _USES)
                parts = [part for item in found for part in (item if isinstance(item, list) else [item])]
                used |= {getattr(part, "id", getattr(part, "attr", "")) for part in parts}
    return used


def _methods(owner: type) -> Iterator[tuple[str, Any]]:
    """The methods that the source of a class holds, without those that a decorator or metaclass adds."""
    for name, value in list(vars(owner).items()):
        function = _plain(value)
        if kind(function) == "function" and attribute(function, "__module__") == owner.__module__:
            written = attribute(function, "__qualname__") == owner.__qualname__ + "." + name
            if written and definition(function):
                yield name, function


def _docstrings(
    library: Library, public: list[tuple[str, Any]], documented: dict[str, Any]
) -> Iterator[Docstring]:
    seen = set()
    # A documented name comes first: it leads to the page whose set-up the examples may need.
    names: list[tuple[str, Any]] = [*documented.items(), *public, *library.modules.items()]
    for name, value in names:
        members = [(name, _plain(value))]
        getters = []
        if kind(value) in _CLASSES:
            members += [
                (name + "." + member, method)
                for member, method in _methods(value)
                if not member.startswith("_") or member.endswith("__")
            ]
            getters = [
                (name + "." + member, item.fget)
                for member, item in vars(value).items()
                if type(item) is property and not member.startswith("_")
            ]
        for full_name, item in members + getters:
            module = item.__name__ if is_module(item) else str(attribute(item, "__module__"))
            if id(item) in seen or not library.owns(module) or library.ignores(full_name):
                continue
            seen.add(id(item))
            if _text(item) and (is_module(item) or kind(item) != "data"):
                constructor = full_name.endswith((".__init__", ".__new__"))
                owner = _resolve(full_name.rpartition(".")[0]) if constructor else item
                yield Docstring(
                    place=place(item),
                    name=full_name,
                    module=module,
                    text=_text(item),
                    # A property's list describes its value, such as a callback.
                    parameters=None if full_name in dict(getters) else _parameters(item),
                    implied=_implied(item),
                    related=_related(owner, item) if kind(owner) in _CLASSES else [],
                )


def _text(value: Any) -> str:
    text = attribute(value, "__doc__")
    return inspect.cleandoc(text) if isinstance(text, str) else ""


def _related(owner: type, documented: Any) -> list[str]:
    """Other docstrings that may describe a constructor's parameters."""
    others = [item for base in owner.__mro__[:-1] for item in (base, vars(base).get("__init__"))]
    return [_text(item) for item in others if item is not None and item is not documented and _text(item)]


def _parameters(value: Any) -> list[str] | None:
    """The parameters' names, with their stars; None where Python cannot tell."""
    if is_module(value):
        return None
    if kind(value) in _CLASSES:
        makers = [attribute(value, "__init__"), attribute(value, "__new__")]
        signatures = [_parameters(maker) for maker in makers if inspect.isfunction(maker)]
        named = [found[1:] for found in signatures if found and any(name[0] != "*" for name in found[1:])]
        return next(iter(named), signatures[0][1:] if signatures and signatures[0] else None)
    try:
        parameters = inspect.signature(value).parameters.values()
    except Exception:
        return None
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [stars.get(item.kind, "") + item.name for item in parameters]  # type: ignore[call-overload]


def _implied(value: Any) -> list[str]:
    """The parameter through which a decorator that also works without parentheses gets its function."""
    try:
        parameters = [item for item in inspect.signature(value).parameters.values() if item.name != "self"]
    except Exception:
        return []
    usual_names = r"(maybe_)?(cls|f|fn|func|function|wrapped)"
    return [
        item.name for item in parameters[:1] if item.default is None and re.fullmatch(usual_names, item.name)
    ]
