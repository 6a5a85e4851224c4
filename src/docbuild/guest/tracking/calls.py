"""Says which functions of the project's modules have run in this process."""

from __future__ import annotations

import dis
import inspect
import re
from contextlib import suppress
from types import CodeType
from typing import Iterator, NamedTuple

from ..sphinx_api import executed

_READS_DOCSTRING = {"__doc__", "getdoc"}


class Ran(NamedTuple):
    lines: set[int]  # the first line of each outermost function
    keeps_docstrings: bool  # some of the code may have put a docstring where reading it cannot be seen


class Calls:
    def __init__(self) -> None:
        self._have_run = executed.watch_calls()
        self._paths: set[str] = set()
        self._functions: dict[int, tuple[str, CodeType]] = {}  # by id
        self._modules: list[tuple[str, CodeType]] = []  # those that are not in `_functions` yet
        self._keepers: dict[int, tuple[str, CodeType]] = {}
        self.borrowed: set[int] = set()  # code that was handed to a compiler, such as Numba's
        self.in_sight: set[int] = set()  # code whose reading of docstrings was seen

    def add(self, path: str, code: CodeType) -> None:
        self._modules.append((path, code))

    def prepare(self) -> None:
        """Call this before a fork, so that each fork need not do the same."""
        # A signal's handler or another thread may report meanwhile, so a module leaves the list last.
        for path, module in list(self._modules):
            self._functions.update({id(each): (path, each) for each in _outermost(module)})
            self._keepers.update(
                {id(each): (path, each) for each in all_code(module) if _keeps_docstring(each)}
            )
            self._paths.add(path)
            with suppress(ValueError):
                self._modules.remove((path, module))

    def functions(self) -> list[tuple[str, CodeType]]:
        """Those that have run, each with its file."""
        self.prepare()
        known = self._functions.keys()
        return [self._functions[each] for each in self._have_run(known) | (known & self.borrowed)]

    def report(self) -> dict[str, Ran]:
        ran = self.functions()
        keeping = {self._keepers[each][0] for each in self._have_run(self._keepers.keys()) - self.in_sight}
        found = {path: Ran(set(), path in keeping) for path in self._paths}
        for path, code in ran:
            found[path].lines.add(code.co_firstlineno)
        return found


def all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if type(each) is CodeType:
            yield from all_code(each)


def _outermost(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if type(each) is CodeType:
            is_function = each.co_flags & inspect.CO_OPTIMIZED and not each.co_name.startswith("<")
            yield from [each] if is_function else _outermost(each)


def _keeps_docstring(code: CodeType) -> bool:
    """Whether the code reads a docstring, other than to make another one."""
    if _READS_DOCSTRING.isdisjoint(code.co_names) or re.search("doc", code.co_name, re.IGNORECASE):
        return False
    is_function = code.co_flags & inspect.CO_OPTIMIZED
    if not is_function and code.co_names.count("getdoc") == 0 and not _loads_docstring(code):
        return False
    holds = False
    for step in dis.get_instructions(code):
        if step.opname.startswith("STORE_") and "doc" in str(step.argval).lower():
            if is_function and step.argval == "__doc__":
                return False
            holds = False
        elif step.opname.startswith("LOAD_") and step.argval in ("__doc__", "getdoc"):
            holds = True
        elif holds and step.opname.startswith("STORE_") and not is_function:
            return True
    return holds


def _loads_docstring(code: CodeType) -> bool:
    """A quick first test, since nearly every module and class names `__doc__` just to set it."""
    index = code.co_names.index("__doc__")
    operations = (dis.opmap["LOAD_NAME"], index), (dis.opmap["LOAD_ATTR"], index)
    shifted = ((dis.opmap["LOAD_ATTR"], index << 1 | bit) for bit in (0, 1))  # as from Python 3.12
    return any(bytes([kind, argument % 256]) in code.co_code for kind, argument in (*operations, *shifted))
