"""Reaches the text that autodoc and autosummary generate, and runs their directives outside a page."""

from __future__ import annotations

import copy
import functools
import importlib
import os
import re
import sys
import warnings
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Callable, Container

from . import internals

_FIELDS = ("name", "arguments", "options", "content", "lineno", "content_offset", "block_text")
_WRITTEN_NAME = re.compile(r"\s*~?([^\W\d][\w.:]*)")


def watch(run: Callable[[Any, Callable[[], Any]], Any], generated: Callable[[Any], None]) -> None:
    """Have `run(directive, usual_run)` run each of their directives, and show its text to `generated`."""

    def around(running: internals.Internal, parsing: internals.Internal, show: Callable[[Any], Any]) -> None:
        usual_run, usual_parse = running.get(), parsing.get()

        def running_own(directive: Any) -> Any:
            is_own = type(directive).__module__.startswith("sphinx.")  # A subclass may do anything.
            return run(directive, lambda: usual_run(directive)) if is_own else usual_run(directive)

        def showing(first: Any, text: Any, *args: Any, **kwargs: Any) -> Any:
            generated(show(text))
            return usual_parse(first, text, *args, **kwargs)

        running.set(running_own)
        parsing.set(showing)

    for running, parsing in zip(internals.AUTODOC_STEPS[::2], internals.AUTODOC_STEPS[1::2]):
        if running.place.partition(":")[0] in sys.modules:
            around(running, parsing, lambda text: [*getattr(text, "data", text), *getattr(text, "items", ())])


def on_annotations_added(note: Callable[[Any, dict[str, Any]], None]) -> None:
    """Autodoc gives modules and classes the annotations that it finds in comments and constructors."""

    def watch(internal: internals.Internal) -> None:
        usual = internal.get()

        def adding(*args: Any) -> None:
            owners = [args[-1]]
            for _ in range(2):  # its classes, and theirs
                members = [each for owner in owners for each in getattr(owner, "__dict__", {}).values()]
                owners += [each for each in members if issubclass(type(each), type)]
            before = [set(own_annotations(owner)) for owner in owners]
            usual(*args)
            for owner, known in zip(owners, before):
                added = {name: each for name, each in own_annotations(owner).items() if name not in known}
                if added:
                    note(owner, added)

        internal.set(adding)

    for internal in internals.ADD_ANNOTATIONS:
        if internal.place.partition(":")[0] in sys.modules:
            watch(internal)


def type_guard_runner() -> tuple[Any, list[Any]]:
    """The function of sphinx-autodoc-typehints, or None, and the tables in which it notes its work."""
    package, _, name = internals.RUN_TYPE_GUARD.place.partition(":")
    scopes = (vars(each) for key, each in list(sys.modules.items()) if key.partition(".")[0] == package)
    found = next(filter(None, (scope.get(name) or scope.get(f"_{name}") for scope in scopes)), None)
    scope = found.__globals__ if found else {}
    return found, [each for key, each in scope.items() if "GUARD" in key and type(each) in (set, dict)]


def make_tables_of_type_index(domain: Any) -> None:
    """In the domain's data they are watched and replayed."""
    for name in (each.name for each in internals.TYPE_INDEX if each.name in vars(domain)):
        domain.data[name] = vars(domain).pop(name)
        setattr(type(domain), name, property(lambda self, name=name: self.data[name]))  # type: ignore[misc]


def remove_annotations(owner: Any, names: Container[str]) -> None:
    owner.__annotations__ = {name: each for name, each in own_annotations(owner).items() if name not in names}
    if internals.ANNOTATED.place.partition(":")[0] in sys.modules:
        internals.ANNOTATED.get().clear()


def own_annotations(owner: Any) -> dict[str, Any]:
    """Asking leaves an empty entry, and one on a metaclass makes its classes inherit their annotations."""
    from sphinx.util.inspect import getannotations

    had_entry = "__annotations__" in getattr(owner, "__dict__", ())
    found = dict(getannotations(owner))
    if not had_entry and "__annotations__" in getattr(owner, "__dict__", ()):
        with suppress(Exception):
            del owner.__annotations__
    return found


def call_of(directive: Any, portable: Callable[[str], str]) -> Any:
    """All that `directive_for` needs, in any folder."""
    kind, settings = type(directive), directive.state.document.settings
    values = {name: getattr(directive, name) for name in _FIELDS}
    places = _moved([directive.get_source_info(), *values["content"].items], portable)
    values["content"] = values["content"].data
    context = {key: each for key, each in settings.env.ref_context.items() if key.startswith("py:")}
    return kind.__module__, kind.__name__, values, context, places, settings.tab_width


def names_in(directive: Any) -> list[str]:
    """Each full name that the directive's argument or entries could stand for."""
    lines = directive.arguments or directive.content
    names = [found[1] for found in map(_WRITTEN_NAME.match, lines) if found]
    context = directive.state.document.settings.env
    modules = context.ref_context.get("py:module"), context.temp_data.get("autodoc:module")
    classes = context.ref_context.get("py:class"), context.temp_data.get("autodoc:class")
    starts = {".".join(filter(None, (a, b, " "))).strip() for a in (*modules, "") for b in (*classes, "")}
    return [start + name for name in names for start in sorted(starts)]


def _moved(places: list[Any], move: Callable[[str], str]) -> list[Any]:
    return [(source and move(os.fspath(source)), line) for source, line in places]


def directive_for(app: Any, call: Any, local: Callable[[str], str]) -> Any:
    from docutils.statemachine import StringList
    from docutils.utils import DependencyList
    from sphinx.util.docutils import new_document

    module, name, values, context, places, tab_width = call
    place, *items = _moved(places, local)
    app.env.ref_context.clear()
    app.env.ref_context.update(context)
    document = new_document(place[0], copy.copy(_settings(app)))
    vars(document.settings).update(tab_width=tab_width, record_dependencies=DependencyList())
    vars(document.reporter)["get_source_and_line"] = lambda _line=None: place
    machine = SimpleNamespace(reporter=document.reporter, get_source_and_line=lambda _line=None: place)
    values["content"] = StringList(values["content"], items=items)
    state = SimpleNamespace(document=document, reporter=document.reporter)
    return getattr(importlib.import_module(module), name)(**values, state=state, state_machine=machine)


@functools.lru_cache(None)
def _settings(app: Any) -> Any:
    from docutils import frontend, parsers

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Its successor, from docutils 0.19 on, takes no defaults.
        return frontend.OptionParser(
            [parsers.get_parser_class("rst")], app.env.settings, True
        ).get_default_values()


def type_hints(env: Any) -> dict[str, Any]:
    """The types that autodoc has put aside for the descriptions of this page's objects."""
    return env.temp_data.get("annotations") or {}
