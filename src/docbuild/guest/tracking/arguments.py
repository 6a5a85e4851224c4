"""Tells whether a call could use one of the library's objects through its arguments."""

from __future__ import annotations

import dis
import functools
from types import CodeType
from typing import Any, Collection

from .calls import all_code
from .owners import TRUSTED, scope_of
from .values import SCALARS, Values

_SEE_ALL = {"locals", "vars", "eval", "exec", "getattr", "__dict__", "_getframe", "currentframe"}


def reach_library(values: Values, code: CodeType, args: Any, kwargs: dict[str, Any]) -> bool:
    """Most hooks of autodoc are handed the object, and work on the text alone."""
    unused, names = _uses(code)
    given = [*zip(code.co_varnames[: code.co_argcount], args), *kwargs.items()]
    used = [*(value for name, value in given if name not in unused), *args[code.co_argcount :]]
    return names is None or any(_may_hold_library(values, each, names, 6) for each in used)


@functools.lru_cache(None)
def _uses(code: CodeType) -> tuple[set[str], set[str] | None]:
    """The variables that it never touches, and the attributes that it names. None stands for any."""
    steps = (step.argval for step in dis.get_instructions(code) if step.opcode in dis.haslocal)
    touched = {name for each in steps for name in (each if type(each) is tuple else [each])}
    names = {name for each in all_code(code) for name in each.co_names}
    return set(code.co_varnames) - touched - set(code.co_cellvars), None if names & _SEE_ALL else names


def _may_hold_library(values: Values, value: Any, names: Collection[str], depth: int) -> bool:
    kind = type(value)
    if kind in SCALARS or kind is object or id(value) in values.named:
        return False
    if not depth:
        return True
    if kind in (list, tuple, set, frozenset, dict) or (issubclass(kind, tuple) and not kind.__dictoffset__):
        parts = value.values() if kind is dict else value
    elif values.owners.of_class(kind) == TRUSTED:  # such as the options, or numpydoc's parsed docstring
        parts = [each for name, each in scope_of(value).items() if name in names]
    else:
        return True
    return any(_may_hold_library(values, each, names, depth - 1) for each in parts if type(each) is not str)
