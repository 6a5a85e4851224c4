"""Imports a library and finds its public modules and names."""

from __future__ import annotations

import importlib
import inspect
import linecache
import os
import re
import traceback
import warnings
from fnmatch import fnmatchcase
from types import ModuleType
from typing import Any, Iterator

from ..protocol import ImportFailure

_NOT_API = ("test", "tests", "test_*", "*_test", "*_tests", "conftest", "setup", "vendor", "vendored", "_*")


class Library:
    """The public modules at and below `roots`, parents first."""

    def __init__(self, roots: list[str], ignore: list[str]) -> None:
        self.roots = roots
        self.ignore = ignore
        self.modules: dict[str, ModuleType] = {}
        self.failures: list[ImportFailure] = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for root in roots:
                self._load(root)

    def _load(self, name: str) -> None:
        if name in self.modules or (name not in self.roots and self.ignores(name)):
            return
        try:
            module = importlib.import_module(name)
        except (Exception, SystemExit) as error:
            # A missing extra or a script is no fault of the library; anything else is.
            missing = isinstance(error, ImportError) and not self.owns(error.name or "")
            optional = name not in self.roots and (missing or isinstance(error, SystemExit))
            self._failed(name, optional, error)
            return
        for member in declared(module) or ():  # A module may import these when they are asked for.
            try:
                hasattr(module, member)
            except Exception as error:
                self._failed(f"{name}.{member}", True, error)
        is_alias = getattr(module, "__name__", name) != name
        if name in self.roots or not is_alias:
            self.modules[name] = module
            for child in _children(module):
                self._load(name + "." + child)

    def _failed(self, name: str, optional: bool, error: BaseException) -> None:
        reason = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
        self.failures.append(ImportFailure(name, optional, reason, traceback.format_exc()))

    def ignores(self, name: str) -> bool:
        return any(fnmatchcase(name, item) or fnmatchcase(name, item + ".*") for item in self.ignore)

    def owns(self, module: str) -> bool:
        return any(module.split(".")[0].lstrip("_") == root.split(".")[0].lstrip("_") for root in self.roots)

    def exports(self, name: str) -> Iterator[tuple[str, Any]]:
        """What a module offers: its `__all__`, else what it defines or takes from its private parts."""
        module = self.modules[name]
        listed = declared(module)
        source = "".join(linecache.getlines(str(vars(module).get("__file__"))))
        assigned = set(re.findall(r"^(\w+) = ", source, re.MULTILINE))
        for member in list(vars(module)) if listed is None else listed:
            if member.startswith("_") or self.ignores(name + "." + member):
                continue
            value = attribute(module, member)
            if value is MISSING or is_module(value):
                continue
            if listed is not None or (
                kind(value) != "data" and self._belongs(value, module, member in assigned)
            ):
                yield member, value

    def _belongs(self, value: Any, module: ModuleType, assigned: bool) -> bool:
        home = str(attribute(value, "__module__"))
        if home == module.__name__:
            return True
        if assigned and inspect.isbuiltin(value) and self.owns(home):
            return True  # As in `conv2d = add_docstring(_C.conv2d, ...)`.
        if not self.owns(home):
            return False
        if hasattr(module, "__path__"):
            return "." not in module.__name__ or home.startswith(module.__name__ + ".") or is_private(home)
        return home.split(".")[-1] == "_" + module.__name__.split(".")[-1]

    def homes(self) -> dict[str, list[tuple[str, Any]]]:
        """Each module's members, with every function and class under its shortest public name alone."""
        offers = [(name, member, value) for name in self.modules for member, value in self.exports(name)]

        def rank(offer: tuple[str, str, Any]) -> tuple[int, bool, bool]:
            name, member, value = offer
            return name.count("."), attribute(value, "__name__") != member, not _defines(name, value)

        best: dict[object, tuple[str, str]] = {}
        for name, member, value in sorted(offers, key=rank):
            best.setdefault((id(value), member if kind(value) == "data" else ""), (name, member))
        chosen = set(best.values())
        homes: dict[str, list[tuple[str, Any]]] = {name: [] for name in self.modules}
        for name, member, value in offers:
            if (name, member) in chosen:
                homes[name].append((member, value))
        return homes


MISSING = object()


def attribute(owner: Any, name: str) -> Any:
    """`getattr` for objects that may raise anything or warn, such as lazy proxies."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return getattr(owner, name)
    except Exception:
        return MISSING


def is_module(value: Any) -> bool:
    """`isinstance` would ask a lazy proxy, such as Django's settings, for its class."""
    return issubclass(type(value), ModuleType)


def declared(module: ModuleType) -> list[str] | None:
    names = attribute(module, "__all__")
    if not isinstance(names, (list, tuple)):
        return None
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))


def kind(value: Any) -> str:
    """The autodoc directive for a module's member, without `auto`."""
    if issubclass(type(value), type) and not hasattr(type(value), "__origin__"):
        return "exception" if issubclass(value, BaseException) else "class"
    try:
        wraps = callable(value) and "__wrapped__" in vars(value)
    except Exception:
        wraps = False
    try:
        return "function" if wraps or (callable(value) and inspect.isroutine(value)) else "data"
    except Exception:
        return "data"


def is_private(module: str) -> bool:
    return any(part.startswith("_") for part in module.split("."))


def _defines(module: str, value: Any) -> bool:
    return (str(attribute(value, "__module__")) + ".").startswith(module + ".")


def _children(package: ModuleType) -> list[str]:
    """Unlike pkgutil, this finds folders of modules that have no `__init__.py`."""
    names = set()
    for folder in filter(os.path.isdir, vars(package).get("__path__", ())):
        for entry in os.scandir(folder):
            if not entry.is_dir():
                names.add(inspect.getmodulename(entry.name) or "")
            elif any(map(inspect.getmodulename, os.listdir(entry.path))):
                names.add(entry.name)
    public = (name for name in names if not any(fnmatchcase(name, pattern) for pattern in _NOT_API))
    return sorted(name for name in public if name.isidentifier())
