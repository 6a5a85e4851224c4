"""Spares Sphinx work that it repeats for each page or each build, without changing any result."""

from __future__ import annotations

import copyreg
import functools
import inspect
import io
import os
import pickle
import sys
from collections import ChainMap
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, Callable, ContextManager, Iterator

from . import internals, versions


def keep_compiled_templates(keep: Callable[[str, str, Callable[[], CodeType]], CodeType]) -> None:
    """`keep(facts, filename, compile)` gives the code of a template that `facts` describe in full."""
    usual = internals.COMPILE_TEMPLATE.get()

    def compiling(
        env: Any, source: Any, name: Any = None, filename: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        # Jinja applies a filter or a test to a constant while it compiles.
        own = (key for key, each in {**env.filters, **env.tests}.items() if not _is_standard(each))
        if (
            not isinstance(source, str)
            or any(args)
            or any(kwargs.values())
            or any(key in source for key in own)
        ):
            return usual(env, source, name, filename, *args, **kwargs)
        syntax = [(key, value) for key, value in vars(env).items() if isinstance(value, (str, bool))]
        escapes = env.autoescape(name) if callable(env.autoescape) else None
        jinja = [type(env).__name__, syntax, escapes, sorted(env.extensions), sorted(env.filters)]
        facts = repr([source, name, jinja])
        return keep(facts, str(filename or "<template>"), lambda: usual(env, source, name, filename))

    internals.COMPILE_TEMPLATE.set(compiling)


def _is_standard(function: Any) -> bool:
    if not hasattr(function, "__globals__"):
        return isinstance(function, BuiltinFunctionType)
    return str(function.__globals__.get("__name__")).startswith(("jinja2.", "sphinx.", "markupsafe"))


def merge_globals_quickly() -> None:
    usual = internals.NEW_CONTEXT.get()

    def making(env: Any, name: Any, blocks: Any, own: Any, shared: bool, common: Any, *rest: Any) -> Any:
        if type(common) is ChainMap and len(common.maps) == 2:
            common = {**common.maps[1], **common.maps[0]}
        return usual(env, name, blocks, own, shared, common, *rest)

    internals.NEW_CONTEXT.set(making)


def keep_module_analyses(keep: Callable[[str, str, Callable[[], dict[str, Any]]], dict[str, Any]]) -> None:
    """`keep(module, source, analyse)` gives what `analyse` finds in that source."""
    from sphinx import pycode

    parser: Any = pycode.parser
    usual = internals.ANALYSE_MODULE.get()
    parts = [each for each in vars(parser).values() if getattr(each, "__module__", "") == parser.__name__]

    def methods() -> list[object]:
        return [each for part in parts for each in vars(part).values() if callable(each)]

    def analysing(analyzer: Any) -> Any:
        extension_patched_parser = methods() != original or vars(pycode)["Parser"] is not parser.Parser
        if internals.IS_ANALYSED.get(analyzer) or extension_patched_parser:
            return usual(analyzer)

        def analyse() -> dict[str, Any]:
            usual(analyzer)
            inputs = ("code", "modname", "srcname")
            return {name: each for name, each in vars(analyzer).items() if name not in inputs}

        return vars(analyzer).update(keep(analyzer.modname, analyzer.code, analyse))

    original = methods()
    internals.ANALYSE_MODULE.set(analysing)


def keep_source_ranges(keep: Callable[[str, str, Callable[[], dict[str, Any]]], dict[str, Any]]) -> None:
    """`keep` is as for `keep_module_analyses`."""
    usual = internals.SOURCE_LINES.get()

    @functools.wraps(usual)
    def getting(value: Any) -> Any:
        value = inspect.unwrap(value)
        code = value.__func__ if type(value) is MethodType else value
        if not (isinstance(code, type) or type(code) is FunctionType):
            return usual(value)
        try:
            lines, line = inspect.findsource(sys.modules[code.__module__] if isinstance(code, type) else code)
        except Exception:
            return usual(value)

        def find() -> dict[str, Any]:
            try:
                block, first = usual(value)
            except OSError as error:  # as for a class that names another module as its own
                return {"error": error}
            return {"first": first, "size": len(block)} if lines[first - 1 :][: len(block)] == block else {}

        facts = f"{line} {vars(code).get('__firstlineno__')} {''.join(lines)}"
        found = keep(f"{code.__module__} {code.__qualname__}", facts, find)
        if "error" in found:
            raise found["error"]
        return (lines[found["first"] - 1 :][: found["size"]], found["first"]) if found else usual(value)

    internals.SOURCE_LINES.set(getting)


def prepare_states_when_used() -> None:
    prepare = internals.PREPARE_STATE.get()

    def postponing(state: Any) -> None:
        del state.transitions, state.transition_order

    def preparing(state: Any, name: str) -> Any:
        if name in ("transitions", "transition_order"):
            state.transitions, state.transition_order = {}, []
            prepare(state)
        return object.__getattribute__(state, name)

    internals.PREPARE_STATE.set(postponing)
    internals.STATE_ATTRIBUTE.set(preparing)


def walk_trees_flatly() -> None:
    """Like docutils, this takes a node's children only after it has yielded the node, which may be edited."""

    def finding(node: Any, kind: Any = object) -> Iterator[Any]:
        above, children = [], iter((node,))
        while True:
            for child in children:
                if isinstance(child, kind):
                    yield child
                if child.children:
                    above.append(children)
                    children = iter(child.children)
                    break
            else:
                if not above:
                    return
                children = above.pop()

    for internal in internals.FIND_NODES:
        internal.set(finding)


def index_words_quickly(indexer: Any) -> None:
    internals.STEM.set(functools.lru_cache(None)(internals.STEM.get(indexer.lang)), indexer.lang)
    internals.PRUNE_SEARCH.set(lambda _names: None, indexer)


def find_assets_once(scope: Callable[[], ContextManager[object]]) -> None:
    """Call this before pages are written. `scope` surrounds the searches that then hold for all of them."""
    usual = internals.FIND_STYLESHEET.get()

    @functools.lru_cache(None)
    def find(_folder: str, name: Any, places: tuple[Any, ...]) -> Any:
        with scope():
            return usual(name, places)

    internals.FIND_STYLESHEET.set(lambda name, places: find(os.getcwd(), name, tuple(places)))
    if versions.current() >= internals.ASSET_CHECKSUM.since:  # Earlier ones would see an edit between pages.
        internals.ASSET_CHECKSUM.set(functools.lru_cache(None)(internals.ASSET_CHECKSUM.get()))


def leave_environment_unsaved(app: Any) -> None:
    """Nor is it saved with a tree whose nodes lead to it, as those from a nested parse can."""

    def dump(value: object, file: Any, *args: Any) -> None:
        if value is not app.env:
            file.write(pickled(value))
        else:  # Sphinx warns of the settings that it cannot save.
            getattr(app.config, "__getstate__", str)()

    _environments.append(app.env)
    internals.SAVE_ENVIRONMENT.set(SimpleNamespace(**{**vars(pickle), "dump": dump}))


def pickled(value: object, kind: type[pickle.Pickler] = pickle.Pickler) -> bytes:
    """With a reference in place of the environment, which loading gives back as the current one."""
    data = io.BytesIO()
    pickler = kind(data, pickle.HIGHEST_PROTOCOL)
    references = {type(each): lambda _: (_environment, ()) for each in _environments}  # none at the start
    pickler.dispatch_table = {**copyreg.dispatch_table, **references}
    pickler.dump(value)
    return data.getvalue()


_environments: list[Any] = []


def _environment() -> Any:
    return _environments[-1]
