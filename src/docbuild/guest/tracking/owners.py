"""Says whose code something is. Only packages in versions that the tests cover are trusted."""

from __future__ import annotations

import importlib
import os
import re
import sys
from types import FrameType, FunctionType, ModuleType
from typing import Any, Iterator

from ..job import Job

# Any other owner is foreign: an installed package, or a module of the library that extends Sphinx.
PYTHON = "Python"  # the standard library, and docbuild
TRUSTED = "Sphinx"  # it keeps nothing across pages but in Sphinx's tables, and leaves the library to autodoc
PROJECT = "conf.py"  # with the modules that it brings in from outside the library
LIBRARY = "the library"

# module: (distribution, the first version and the last series in `tests/render/test_trusted.py`)
SPHINX_NEEDS = {
    "docutils": ("docutils", "0.18.1", "0.23"),
    "jinja2": ("jinja2", "3.1", "3"),
    "markupsafe": ("markupsafe", "2.1.2", "3"),
    "pygments": ("pygments", "2.13", "2"),
    "babel": ("babel", "2.9", "2"),
}
EXTENSIONS = {
    "alabaster": ("alabaster", "0.7.12", "1"),
    "furo": ("furo", "2023.5.20", "2025"),
    "myst_parser": ("myst-parser", "2.0", "5"),
    "numpydoc": ("numpydoc", "1.6", "1.11"),
    "pydata_sphinx_theme": ("pydata-sphinx-theme", "0.15.2", "0.26"),
    "sphinx_autodoc_typehints": ("sphinx-autodoc-typehints", "1.23.3", "3"),
    "sphinx_basic_ng": ("sphinx-basic-ng", "1.0.0b2", "1"),
    "sphinx_rtd_theme": ("sphinx-rtd-theme", "2.0", "3"),
}
_OWN = ("sphinx", *SPHINX_NEEDS)
# Sphinx and the trusted extensions run these, so in their own docs any change can alter any page.
_TOOLS = {*_OWN, "bs4", "soupsieve", "markdown_it", "mdit_py_plugins", "yaml", "snowballstemmer", "imagesize"}
_STANDARD = os.path.join(os.path.dirname(os.__file__), "")


class Owners:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.documents_a_tool = not _TOOLS.isdisjoint(job.modules)
        self.setting_up = True
        self._by_file: dict[str, str] = {}
        self._by_package: dict[str, str] = {}
        # Installed packages are identified by their versions. The project's files go by their content.
        self.installed = tuple(path + os.sep for path in (sys.prefix, sys.base_prefix, *job.spare))
        editable = [path for path in sys.path if os.path.isabs(path) and "-packages" not in path]
        editable = [path for path in editable if not (path + os.sep).startswith(self.installed)]
        self._own = tuple(path + os.sep for path in (job.root, job.scratch, *editable))
        self._nested = tuple(path for path in self.installed if path.startswith(self._own))

    def is_projects(self, path: str) -> bool:
        own = path.startswith(self._own) and not path.startswith(self._nested)
        return own or path.startswith(self.job.library)

    def of_scope(self, scope: dict[str, Any]) -> str:
        """`scope` holds the globals of a module, a function or a frame."""
        file = scope.get("__file__")
        if type(file) is str and file in self._by_file:
            return self._by_file[file]
        if not isinstance(file, (str, os.PathLike)):
            return PYTHON
        if scope.get("__name__") == "__main__":  # docbuild's own, or an example that is run as a script
            return PYTHON
        if file not in self._by_file:
            self._by_file[os.fspath(file)] = self._find(os.fspath(file), str(scope.get("__name__", "")))
        return self._by_file[os.fspath(file)]

    def of_module(self, module: Any) -> str:
        return self.of_scope(scope_of(module)) if issubclass(type(module), ModuleType) else PYTHON

    def of_value(self, value: Any) -> str:
        """A wrapper of Python's own, such as a cache, belongs to the function inside."""
        kind = type(value)
        if issubclass(kind, type):
            return self.of_class(value)
        owner = self.of_scope(value.__globals__) if kind is FunctionType else self.of_class(kind)
        inside = scope_of(value).get("__wrapped__") if owner == PYTHON else None
        return owner if inside is None else self.of_value(inside)

    def of_class(self, kind: type) -> str:
        module = getattr(kind, "__module__", None)
        if module == "builtins" and kind.__flags__ & _MADE_BY_CODE and not hasattr(_BUILTINS, kind.__name__):
            return PROJECT  # conf.py runs under no module's name
        return self.of_scope(scope_of(sys.modules.get(module if type(module) is str else "")))

    def caller(self) -> tuple[str, set[str]]:
        """Whose code has called, and through which functions of Python's own."""
        through: set[str] = set()
        for frame in _frames():
            owner = self.of_scope(frame.f_globals)
            if owner != PYTHON:
                return owner, through
            if "docbuild_guest" not in str(frame.f_globals.get("__name__")):
                through.add(frame.f_code.co_name)
        return "", through

    def behalf(self) -> str:
        """The library if any of its code is running, or a package that is being imported. Otherwise ""."""
        frame, known = sys._getframe().f_back, self._by_file
        while frame:  # This is asked for each file, so it spares itself the calls.
            scope, code, frame = frame.f_globals, frame.f_code, frame.f_back
            file = scope.get("__file__")
            owner = (type(file) is str and known.get(file)) or self.of_scope(scope)
            is_import = code.co_name == "<module>" and code.co_filename.startswith(self.installed)
            if owner == LIBRARY or (is_import and owner != PYTHON):
                return owner
        return ""

    def place(self) -> object:
        """The instruction that the nearest code which is not Python's own has come to."""
        frames = (each for each in _frames() if self.of_scope(each.f_globals) != PYTHON)
        return next(((each.f_code, each.f_lasti) for each in frames), None)

    def is_running(self, function: str) -> bool:
        return any(frame.f_code.co_name == function for frame in _frames())

    def foreign_code_is_running(self) -> bool:
        return any(self.of_scope(frame.f_globals) not in (PYTHON, TRUSTED) for frame in _frames())

    def extends_sphinx(self, scope: dict[str, Any]) -> str:
        """Tell a module of the library from the rest of it, so that running it is no use of all the rest."""
        self._by_file[scope["__file__"]] = name = str(scope["__name__"])
        return name

    def _find(self, file: str, name: str) -> str:
        top = name.partition(".")[0]
        if top == "docbuild_guest" or (file.startswith(_STANDARD) and "-packages" not in file):
            return PYTHON
        if top in _OWN:
            return TRUSTED
        if self.is_projects(os.path.abspath(file)):
            is_helper = self.setting_up and not file.startswith(self.job.library)
            return PROJECT if is_helper or not name else LIBRARY
        package = package_of(name)
        if package not in self._by_package:
            trusted = not name or (package in EXTENSIONS and not untested(EXTENSIONS[package]))
            self._by_package[package] = TRUSTED if trusted else package
        return self._by_package[package]


_MADE_BY_CODE, _BUILTINS = 1 << 9, sys.modules["builtins"]


def _frames() -> Iterator[FrameType]:
    frame = sys._getframe().f_back
    while frame:
        yield frame
        frame = frame.f_back


def scope_of(module: Any) -> dict[str, Any]:
    """A module's globals, without waking one that loads on demand."""
    try:
        scope: dict[str, Any] = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return scope


def package_of(module: str) -> str:
    """The part of a module's name that stands for one extension, as in `IPython.sphinxext`."""
    found = re.match(r"sphinx(contrib|ext)\.\w+|\w+\.sphinxext\b|\w*", module)
    assert found
    return found[0]


def untested(tested: tuple[str, str, str]) -> str:
    """The package's name and version, unless that is in the range."""
    name, first, last = tested
    try:
        version = importlib.import_module("importlib.metadata").version(name)
    except ImportError:  # It has no metadata, or this is Python 3.7.
        return f"an unknown version of {name}"
    low, found, high = ([int(part) for part in re.findall(r"\d+", each)] for each in (first, version, last))
    return "" if low <= found and found[: len(high)] <= high else f"{name} {version}"
