"""Says where Sphinx keeps what it consults for every page: settings, scripts and registered code."""

from __future__ import annotations

import functools
import logging
import types
from typing import Any, Iterable, Iterator

from sphinx.highlighting import lexer_classes, lexers

from . import internals

# Sphinx sets these itself for each page or phase.
_PASSING = {"phase", "current_docname", "imgpath", "dlpath", "statuscode", "config_status", "_warncount"}
_SCRIPTS = ("js_files", "css_files", "script_files")
_WRAPPERS = (staticmethod, classmethod, property, functools.partial, types.MethodType)


def watched_apart(app: Any) -> list[object]:
    """The objects that much else refers to, and whose parts are watched one by one."""
    env, templates = app.env, app.builder.templates
    parts = [app.builder, app.config, app.events, app.registry, env.project, env.domaindata, env.domains]
    domains = [env.get_domain(name) for name in env.domaindata]
    own = [each for each in domains if type(each).__module__.startswith("sphinx.")]
    return [app, env, *parts, *env.domaindata.values(), *own, templates, jinja_of(app) or templates]


def jinja_of(app: Any) -> Any:
    return getattr(app.builder.templates, "environment", None)


@functools.lru_cache(None)
def own_attributes(holder: Any) -> frozenset[str]:
    """The names that Sphinx's methods of an object use. Any other attribute is an extension's."""
    kind = type(holder)
    own = [each for each in kind.__mro__ if each.__module__.startswith("sphinx.")]
    methods = [unwrapped(method) for each in own for method in vars(each).values()]
    declared = [*dir(kind), *(name for each in own for name in vars(each).get("__annotations__", ()))]
    used = (each.__code__.co_names for each in methods if hasattr(each, "__code__"))
    return frozenset(declared).union((f"_{name}" for name in declared), *used)


def gather(app: Any, writing: bool) -> tuple[dict[str, Any], list[dict[Any, Any]]]:
    """The state, and the tables that it was taken from. In writing, scripts are for one page."""
    builder, jinja, listeners = app.builder, jinja_of(app), internals.LISTENERS.get(app.events)
    domains = [app.env.get_domain(name) for name in app.env.domaindata]
    scripts = {name: each for name, each in vars(builder).items() if name.endswith(_SCRIPTS)}
    context = getattr(builder, "globalcontext", {})
    # Sphinx's parsers hold the last page, and the theme is chosen by now.
    left_out = ("publishers", "html_themes", *_SCRIPTS * writing)
    root: dict[str, Any] = {
        "settings": {option.name: option.value for option in app.config},
        "tags": [
            each for each in vars(app.tags).values() if each is not vars(app.tags).get("_condition_cache")
        ],
        "hooks": {event: listeners[event] for event in app.events.events},
        "registry": {name: each for name, each in vars(app.registry).items() if name not in left_out},
        "domains": [(each.directives, each.roles, each.object_types, each.indices) for each in domains],
        "parser": app.env.settings,
        "scripts": {} if writing else scripts,
        "context": {name: each for name, each in context.items() if name not in _SCRIPTS},
        "jinja": jinja and [jinja.globals, jinja.filters, jinja.tests, type(builder.templates)],
        # A lexer keeps its place in the text on itself, and starts afresh with each block.
        "lexers": [
            {name: (type(each), each.options, each.filters) for name, each in lexers.items()},
            lexer_classes,
        ],
        "builder": [type(builder), builder.highlighter.formatter_args],
    }
    for holder in (app.config, *(each for each in domains if type(each).__module__.startswith("sphinx."))):
        known = own_attributes(holder).union(root["settings"])
        root[f"added to {type(holder).__name__}"] = {
            name: _without_memo(name, each) for name, each in vars(holder).items() if name not in known
        }
    loggers = [
        logging.getLogger(name)
        for name in sorted(logging.root.manager.loggerDict)
        if name.startswith("sphinx")
    ]
    root["filters"] = [
        each.filters for logger in loggers for each in (logger, *logger.handlers) if each.filters
    ]
    for holder in (app, app.env, builder):
        own = own_attributes(holder) - _PASSING
        plain = (str, int, type(None), types.FunctionType, *_WRAPPERS)
        root[type(holder).__name__] = {
            name: each for name, each in vars(holder).items() if name in own and isinstance(each, plain)
        }
    return root, [lexers, *(each.__dict__ for each in domains), vars(app.config), vars(app.registry), context]


def _without_memo(name: str, value: Any) -> Any:
    has_memo = name == internals.TYPE_MAPPING.name and hasattr(value, "rank")
    return (value.documented, value.rank) if has_memo else value


def registered(app: Any) -> list[object]:
    """Code that Sphinx may call, in tables that it adds to as it runs."""
    domains = [app.env.get_domain(name) for name in app.env.domaindata]
    return [internals.ROLES.get(), internals.DIRECTIVES.get(), *(each.resolve_xref for each in domains)]


def code_in(scopes: Iterable[dict[str, Any]]) -> Iterator[Any]:
    """The functions and classes in these modules, and those in the classes that they define."""
    for scope in scopes:
        values = list(scope.values())
        for value in values:
            if issubclass(type(value), type) and value.__module__ == scope.get("__name__"):
                values += [each for each in vars(value).values() if not issubclass(type(each), type)]
            if callable(value) or type(value) in _WRAPPERS:
                yield unwrapped(value)


def unwrapped(code: Any) -> Any:
    while type(code) in _WRAPPERS:
        code = next(getattr(code, name) for name in ("__func__", "fget", "func") if hasattr(code, name))
    return code
