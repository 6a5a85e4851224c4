"""Describes any Python value in full, the same in every process, and tells quickly whether it has changed."""

from __future__ import annotations

import enum
import functools
import gc
import logging
import operator
import os
import re
import sys
import types
import warnings
import weakref
from collections import deque
from itertools import chain
from pathlib import PurePath
from typing import Any, Container, Iterable, Iterator

from docutils import nodes
from sphinx.util.docutils import SphinxRole

from ..digests import digest
from ..sphinx_api import interpreter
from .owners import LIBRARY, PYTHON, TRUSTED, Owners, scope_of
from .watched import Watched

SCALARS = frozenset([type(None), bool, int, float, complex, str, bytes])
_MEMO = type(functools.lru_cache(None)(len))
_MOST = 400_000  # parts of one value
# Python, Sphinx and Pygments add these attributes while they run, and no result depends on them.
_INCIDENTAL = re.compile(
    r"_abc_impl|_(all_)?tokens|_tmpname|_(role|directive)_cache|__annotat\w+"
    r"|__(slotnames|warningregistry|builtins|spec|loader|cached|dict|weakref|firstlineno)__"
)
_ADDRESS = re.compile(r"0x[0-9a-f]{9,12}|[1-9]\d{12,14}")
_BY_REPR = (
    "datetime",
    "decimal",
    "fractions",
    "zoneinfo",
    "typing",
    "re",
    "__future__",
    "uuid",
    "pygments.token",
)
_STATELESS = re.compile(
    r"R?[Ll]ock|_lru_list_elem|Struct|\w*ellipsis|NotImpl\w+|\w+_descriptor|CodeType|code"
)
_HOLDERS = re.compile(
    r"cell|method|method-wrapper|partial|property|(static|class)method|mappingproxy|_lru_cache_wrapper|object"
    r"|SimpleNamespace|dict_\w+|UnionType|Union|GenericAlias|_tuplegetter|\w+getter|methodcaller|AST"
)
# What these stand for lives outside the process, or in another thread.
_ELSEWHERE = ("BaseProxy", "_ConnectionBase", "Popen", "BaseProcess", "Thread", "Executor")
_OF_ONE_CALL = {  # what Sphinx sets on a role each time that it runs
    *("name", "rawtext", "text", "lineno", "inliner", "options", "content"),
    *("has_explicit_title", "disabled", "title", "target", "refdomain", "reftype", "classes"),
}
_NODE_BASICS = {"rawsource", "children", "attributes", "tagname", "parent", "_document", "source", "line"}


class Globals:
    """Has a picture take a module's or a class's table as it takes an instance's attributes."""

    def __init__(self, table: Any) -> None:
        self.table = table if type(table) is dict else gc.get_referents(table)[0]


class Values:
    """What all pictures of one build share."""

    def __init__(self, owners: Owners, conf: dict[str, Any]) -> None:
        self.owners = owners
        self.conf = conf  # the globals of conf.py
        self.library = ""  # stands for the content of any function or class of the library
        self.named: dict[int, tuple[str, object]] = {}  # objects that are watched in other ways
        self.name(
            sys.modules, os.environ, sys.stdout, sys.stderr, sys.stdin, scope_of(sys.modules["builtins"])
        )

    def name(self, *objects: object) -> None:
        self.named.update({id(each): (type(each).__name__, each) for each in objects})

    def digest(self, value: Any, places: bool = True) -> str:
        if type(value) in SCALARS:
            return digest(repr(value))
        try:
            return digest(self.owners.job.portable(repr(_plain(value, places))))
        except (_NotPlain, RecursionError):
            return Picture(self, value, places=places).digest


class _NotPlain(Exception):
    pass


def _plain(value: Any, places: bool) -> Any:
    """What `repr` describes in full, for the usual entries of Sphinx's tables. A picture is far slower."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is list or kind is tuple or (issubclass(kind, tuple) and not kind.__dictoffset__):
        return kind.__name__, [each if type(each) is str else _plain(each, places) for each in value]
    if kind is nodes.Text:
        return [str(value)]
    if kind.__module__ == "sphinx.locale":  # Whether a text is translated yet depends on when it was made.
        return str(value)
    if issubclass(kind, PurePath):
        return {"path": str(value)}
    if kind is dict:
        return "{", _plain([*value, *value.values()], places)
    if not issubclass(kind, nodes.Element) or not vars(value).keys() <= _NODE_BASICS:
        raise _NotPlain
    attributes = [
        (name, each if type(each) is str else _plain(each, places))
        for name, each in value.attributes.items()
        if type(each) is not list or each
    ]
    place = places and (str(value.source), value.line)
    return value.tagname, attributes, place, [_plain(each, places) for each in value.children]


class Picture:
    """`opened` has the owners whose functions, classes and callable objects are looked into.

    Others go by name. Without `places`, nodes do not show their file and line.
    """

    def __init__(
        self,
        values: Values,
        root: Any,
        opened: Container[str] = (),
        places: bool = True,
        without: Iterable[object] = (),
    ) -> None:
        self.values, self._opened, self._places = values, opened, places
        self.met: list[tuple[str, Any]] = []  # foreign functions, classes and instances, with their owners
        self.opaque = ""  # a kind of object in it that cannot be compared
        self.nodes: list[Any] = []
        self.instances = False  # whether it holds more than containers and nodes
        self._dicts: list[Any] = []
        self._lists: list[Any] = []
        self._others: list[Any] = []
        self._native: list[tuple[Any, Any, list[Any]]] = []  # compiled objects, their bases and their states
        self._before: tuple[list[int], list[Any]] = ([], [])
        self.text = values.owners.job.portable(self._walk(root, without))
        if self.opaque:
            self.text += os.urandom(8).hex()
        self.digest = digest(self.text)

    def apart_from_library(self) -> str:
        """A digest for which the library's functions and classes go by their names alone."""
        return digest(self.text.replace(self.values.library, ""))

    def watch(self, *tables: dict[Any, Any]) -> Picture:
        """Call this before `may_differ`. The entries of `tables` count too, but not what is in them."""
        self._dicts += tables
        self._before = self._parts()
        return self

    def may_differ(self) -> bool:
        sizes, parts = self._parts()
        same = not self.opaque and sizes == self._before[0] and all(map(operator.is_, parts, self._before[1]))
        try:
            return not same or any(state != self._native_state(*each) for *each, state in self._native)
        except Exception:  # An array, say, has no plain answer to that.
            return True

    def _parts(self) -> tuple[list[int], list[Any]]:
        dicts, found = self._dicts, gc.get_referents(*self._lists, *self._others)
        sizes = [len(found), *map(dict.__len__, dicts), *map(len, self._lists)]
        return sizes, [*chain(*map(dict.keys, dicts), *map(dict.values, dicts)), *found]

    def _walk(self, root: Any, without: Iterable[object]) -> str:
        text, todo, seen = [], [root], dict(self.values.named)
        seen.update({id(each): ("", each) for each in without})
        while todo:
            value = todo.pop()
            value = value.__docbuild_table__ if type(value) is Watched else value
            kind = type(value)
            if kind in SCALARS:
                text.append(repr(value))
            elif id(value) in seen:
                text.append(seen[id(value)][0])
            elif len(text) > _MOST:
                self.opaque = "very large value"
                break
            else:
                label, parts = self._open(value, kind)
                is_tuple = issubclass(kind, tuple) and not kind.__dictoffset__
                if parts and not is_tuple:  # Equal tuples are one object only by chance.
                    seen[id(value)] = (f"@{len(text)}", value)
                text.append(f"{label}/{len(parts)}" if parts else label)
                todo += parts
        # Code may make a name out of an object's address, which is another in each process.
        return _ADDRESS.sub(lambda found: seen.get(int(found[0], 0), (found[0],))[0], " ".join(text))

    def _open(self, value: Any, kind: type) -> tuple[str, Any]:
        if kind is tuple or kind is nodes.Text:
            return ("(", value) if kind is tuple else (str.__repr__(value), ())
        if issubclass(kind, nodes.Element):
            return self._node(value)
        if kind is dict or kind is list:
            return kind.__name__, self._content(value, kind)
        if kind is types.FunctionType or self._is_standard_memo(value):
            return self._function(value if kind is types.FunctionType else value.__wrapped__)
        if issubclass(kind, type):
            return self._class(value)
        if issubclass(kind, types.ModuleType):
            return f"module {scope_of(value).get('__name__')}", ()
        if kind is Globals:
            return "", self._attributes(value.table)
        home = str(kind.__module__)
        if home.startswith("docbuild_guest"):
            return kind.__name__, ()
        if issubclass(kind, (os.PathLike, logging.Logger, logging.LoggerAdapter)) or home == "sphinx.locale":
            if not home.startswith("sphinx.builders"):  # A script has more than its name.
                return repr(str(value)), ()
        elif home in _BY_REPR:
            return re.sub(" at 0x\\w+", "", repr(value)), [value.pattern] if kind is re.Pattern else ()
        actor = value.__self__ if kind is types.MethodType else value
        owner = self.values.owners.of_class(type(actor))
        if callable(value) and owner not in (PYTHON, TRUSTED) and owner not in self._opened:
            self.met.append((owner, actor))
            return "", [getattr(value, "__func__", None) if actor is not value else None, type(actor)]
        if issubclass(kind, SphinxRole):
            attributes = self._attributes(vars(value), _OF_ONE_CALL) if owner != TRUSTED else []
            return "", [kind, *attributes]
        return "", [kind, *self._content(value, kind), *self._attributes(scope_of(value))]

    def _is_standard_memo(self, value: Any) -> bool:
        """Python and Sphinx keep the results of some functions, such as `urlsplit`, only to save time."""
        inside = scope_of(value).get("__wrapped__") if type(value) is _MEMO else None
        if type(inside) is not types.FunctionType or inside.__globals__.get(inside.__name__) is not value:
            return False
        return self.values.owners.of_value(inside) in (PYTHON, TRUSTED)

    def _content(self, value: Any, kind: type) -> list[Any]:
        """What an object holds apart from its `__dict__`."""
        if issubclass(kind, dict):
            self._dicts.append(value)
            return [*chain(*(value.items() if kind.__name__ == "OrderedDict" else dict.items(value)))]
        if issubclass(kind, (list, deque, set)):
            self._lists.append(value)
        if issubclass(kind, (set, frozenset)):
            return sorted(value, key=_sort_key)
        if issubclass(kind, (list, deque, tuple, str, int, float, bytes)):
            return [*value] if issubclass(kind, (list, deque, tuple)) else [repr(value)]
        self.instances = True
        if issubclass(kind, weakref.ref):
            return [value()]
        if kind is types.BuiltinFunctionType:
            return [value.__qualname__, value.__self__]
        base = next(each for each in kind.__mro__ if not interpreter.is_python_class(each))
        if any(each.__name__ in _ELSEWHERE for each in kind.__mro__):
            self.opaque = kind.__name__
        elif _HOLDERS.fullmatch(base.__name__) or issubclass(kind, BaseException):
            own = scope_of(value)
            if base is object and not hasattr(kind, "__slots__"):
                return []
            self._others.append(value)
            return [each for each in gc.get_referents(value) if each is not own and each is not kind]
        elif not _STATELESS.fullmatch(base.__name__):
            self._native.append((value, base, self._native_state(value, base)))
            return self._native[-1][2]
        return []

    def _native_state(self, value: Any, base: Any) -> list[Any]:
        try:
            if base.__name__ in ("count", "ContextVar"):
                return [repr(value) if base.__name__ == "count" else value.get(None)]
            if base.__module__ == "_io" and value.closed:
                return []
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                state = value.__reduce_ex__(2)
            return [state] if isinstance(state, str) else [*state[1:3], *map(list, filter(None, state[3:5]))]
        except Exception:
            self.opaque = type(value).__name__
            return []

    def _attributes(self, table: dict[str, Any], ignored: Container[str] = ()) -> list[Any]:
        self._dicts.append(table)
        return [*chain(*(item for item in essentials(table).items() if item[0] not in ignored))]

    def _node(self, node: Any) -> tuple[str, Any]:
        """All but the tree that it hangs in."""
        attributes = [item for item in node.attributes.items() if type(item[1]) is not list or item[1]]
        self.nodes.append(node)
        self._dicts.append(node.attributes)
        self._lists += [node.children, *(each for each in node.attributes.values() if type(each) is list)]
        label, parts = repr(attributes), node.children
        if "<" in label or not vars(node).keys() <= _NODE_BASICS:
            more = [item for item in vars(node).items() if item[0] not in _NODE_BASICS]
            label, parts = "", [*parts, *attributes, *([] if node.tagname == "document" else more)]
        return f"<{node.tagname} {label} {self._places and (str(node.source), node.line)}", parts

    def _function(self, function: Any) -> tuple[str, Any]:
        module = function.__globals__.get("__name__")
        label, owner = f"{module}.{function.__qualname__}", self.values.owners.of_scope(function.__globals__)
        if owner in (PYTHON, TRUSTED):
            return label, () if str(module).startswith("docbuild_guest") else function.__closure__ or ()
        self.met.append((owner, function))
        if owner not in self._opened or owner == LIBRARY:
            return label + self.values.library * (owner == LIBRARY), ()
        facts = [function.__doc__, function.__defaults__, function.__kwdefaults__, function.__closure__]
        code, scope = interpreter.own_code(function), function.__globals__
        names = set(_names(code))
        # Most of what conf.py defines is settings, which its code never names.
        if scope is self.values.conf or "_raw_config" in names:
            scope = self.values.conf
            names.update(essentials(scope) if names & {"globals", "eval", "exec", "_raw_config"} else ())
            facts.append({name: scope[name] for name in sorted(names) if name in scope})
            self._dicts.append(scope)
        return label, [_code(code), *facts, *self._attributes(vars(function))]

    def _class(self, kind: type) -> tuple[str, Any]:
        label, owner = f"{kind.__module__}.{kind.__qualname__}", self.values.owners.of_class(kind)
        if owner in (PYTHON, TRUSTED):
            # Sphinx makes classes at run time, around a project's functions and classes.
            home = scope_of(sys.modules.get(kind.__module__))
            if home.get(kind.__name__) is kind or not interpreter.is_python_class(kind):
                return label, ()
        else:
            self.met.append((owner, kind))
            if owner not in self._opened:
                return label + self.values.library * (owner == LIBRARY), ()
        return label, [*kind.__bases__, Globals(vars(kind))]


def _sort_key(value: Any) -> str:
    """Items that tie come in any order, which at worst makes an unchanged set look changed."""
    if type(value) in SCALARS or isinstance(value, (tuple, os.PathLike, enum.Enum)):
        return repr(value)
    return repr(
        [
            getattr(each, "__qualname__", each)
            for each in (value, *scope_of(value).values())
            if _is_named(each)
        ]
    )


def _is_named(value: Any) -> bool:
    return type(value) in SCALARS or isinstance(value, (type, types.FunctionType))


def essentials(table: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in list(table.items()) if not _is_incidental(name)}


@functools.lru_cache(None)
def _is_incidental(name: object) -> bool:
    return bool(_INCIDENTAL.fullmatch(str(name)))


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, types.CodeType) else ()


@functools.lru_cache(None)
def _code(code: types.CodeType) -> str:
    constants = [_code(each) if type(each) is types.CodeType else repr(each) for each in code.co_consts]
    return digest(repr([code.co_code, code.co_names, code.co_varnames, constants]))
