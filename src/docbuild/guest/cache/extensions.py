"""Judges what an extension's code, or that of conf.py, may depend on.

Supported extensions read only what the cache watches. Other code is *pure* if its bytecode shows
that it reaches nothing but its arguments, plain data and the standard library. The rest is
*opaque*: the pages that it touches depend on the whole library.
"""

from __future__ import annotations

import dis
import functools
import gc
import logging
import random
import sys
import types
from typing import Any, Iterable, Iterator

from ..describe import CONTAINERS, SCALARS, describe, digest, is_plain
from ..job import Job
from ..sphinx_api import read_phase, startup
from .supported import is_supported

_HARMLESS = frozenset(
    {
        *("builtins", "re", "sre_compile", "string", "textwrap", "functools", "itertools", "operator"),
        *("collections", "typing", "json", "html", "math", "posixpath", "urllib", "unicodedata"),
        *("logging", "warnings", "copy", "enum", "dataclasses", "contextlib", "io", "_operator", "gettext"),
        "pprint",
    }
)
# With these, code can reach what its globals do not show, or ask for a file without opening it.
_REFLECTIVE = frozenset(
    {
        *("eval", "exec", "__import__", "globals", "vars", "__globals__", "__code__"),
        *("__subclasses__", "exists", "is_file", "is_dir", "isfile", "isdir", "stat"),
    }
)
_WHILE_WRITING = frozenset(
    ["doctree-resolved", "html-page-context", "missing-reference", "warn-missing-reference"]
)
_ONCE = frozenset(["config-inited", "builder-inited"])
_SITE_WIDE = frozenset(
    {
        *("env-get-outdated", "env-before-read-docs", "env-updated", "env-get-updated"),
        *("env-check-consistency", "write-started", "html-collect-pages", "build-finished"),
    }
)


class Extensions:
    def __init__(self, job: Job, app: Any, conf: dict[str, Any]) -> None:
        self.job = job
        self.app = app
        self.conf = conf
        self.shared_state = ""  # why pages cannot be cached one by one
        self.opaque_reading = self.opaque_writing = ""  # the opaque code that touches every page
        self.sees_finished_files = False  # unsupported code sees the finished files
        self.data: list[str] = []  # what pure code reads
        self.scopes: dict[int, dict[str, Any]] = {id(conf): conf}  # the globals of unsupported code
        self._closures: list[Any] = []
        with open(conf["__file__"], "rb") as file:
            self._conf_names = set(_inner_names(compile(file.read(), file.name, "exec")))
        self._judge_listeners()
        self._judge_registry()
        for name, extension in app.extensions.items():
            if not self.supports_module(name):
                self.scopes[id(vars(extension.module))] = vars(extension.module)

    def supports_module(self, module: str) -> bool:
        return is_supported(module) and module.partition(".")[0] not in self.job.modules

    def supports(self, code: Any) -> bool:
        code = _unwrapped(code)
        if isinstance(code, type) and code.__module__ == "types":  # two classes, joined at run time
            return all(map(self.supports, code.__bases__)) and all(name[:2] == "__" for name in vars(code))
        if isinstance(code, types.FunctionType):
            return self.supports_module(str(code.__globals__.get("__name__")))
        return self.supports_module(str(getattr(code, "__module__", type(code).__module__)))

    def _judge_listeners(self) -> None:
        site_wide, per_page = set(), set()
        for event, handlers in startup.handlers(self.app).items():
            for handler in (each for each in handlers if event not in _ONCE and not self.supports(each)):
                name = _name(handler)
                # An autodoc hook can look at any part of the object that it is handed.
                pure = self._is_pure(handler) and not (event.startswith("autodoc-") and _uses_object(handler))
                if event in ("env-purge-doc", "env-merge-info", "viewcode-find-source"):
                    self.shared_state = f"{name} keeps data across pages"
                elif event in _SITE_WIDE:
                    site_wide.add(_package(name))
                    self.sees_finished_files = True
                elif not pure:
                    per_page.add(_package(name))
                    setattr(self, "opaque_writing" if event in _WHILE_WRITING else "opaque_reading", name)
        for package in sorted(site_wide & per_page):
            self.shared_state = f"{package} may gather data from all pages"

    def _judge_registry(self) -> None:
        registry, config = self.app.registry, self.app.config
        domains = [domain for domain in registry.domains.values() if not self.supports(domain)]
        for domain in domains:
            if not is_plain(self.app.env.domaindata[domain.name]):
                self.shared_state = f"{_name(domain)} keeps data across pages"
        if config.html_math_renderer == "imgmath" or "sphinx.ext.imgmath" in self.app.extensions:
            self.shared_state = "sphinx.ext.imgmath shares images between pages"
        highlighting = sys.modules["sphinx.highlighting"]
        visitors = [
            each
            for kind in ("html", self.job.builder)
            for pair in registry.translation_handlers.get(kind, {}).values()
            for each in pair
        ]
        settings = [option.value for option in config if option.name not in ("setup", "linkcode_resolve")]
        jinja = getattr(self.app.builder.templates, "environment", None)
        settings += [jinja.globals, jinja.filters, jinja.tests] if jinja else []
        both = [*_code_in(settings, self.job), *self._patches(), *highlighting.lexer_classes.values()]
        reading = [*registry.transforms, *registry.documenters.values(), *registry.source_parsers.values()]
        reading += (
            [*registry.autodoc_attrgetters.values()] if hasattr(registry, "autodoc_attrgetters") else []
        )
        writing = [
            *registry.post_transforms,
            *registry.translators.values(),
            type(self.app.builder),
            *visitors,
        ]
        reading += [domain.process_doc for domain in domains]
        writing += [each for domain in domains for each in (domain.resolve_xref, domain.resolve_any_xref)]
        for phase, codes in (("opaque_reading", reading + both), ("opaque_writing", writing + both)):
            for code in filter(None, codes):
                if not self.supports(code) and not self._is_pure(code):
                    setattr(self, phase, _name(code))
        for role in read_phase.docutils_roles().values():
            if not self.supports(role):
                self._is_pure(role)  # This notes the role's module, to look for state in it.

    def _patches(self) -> list[types.FunctionType]:
        """The functions that conf.py has put into other modules and classes."""
        own = [each for each in self.conf.values() if getattr(each, "__globals__", None) is self.conf]
        own = [each for each in own if type(each) is types.FunctionType]
        gc.unfreeze()  # Otherwise the search would miss the modules that `serve` keeps loaded
        holders = [each for each in gc.get_referrers(*own) if type(each) is dict] if own else []
        gc.freeze()
        foreign = [each for each in holders if each.get("__module__", each.get("__name__")) in sys.modules]
        foreign = [each for each in foreign if each.get("__module__") != "builtins"]
        return [each for each in own if any(value is each for holder in foreign for value in holder.values())]

    def _is_pure(self, value: Any, seen: tuple[Any, ...] = ()) -> bool:
        if is_plain(value):
            self.data.append(describe(value))
            return True
        if any(value is each for each in seen):
            return True
        if isinstance(value, types.ModuleType):
            return value.__name__.partition(".")[0] in _HARMLESS or self.supports_module(value.__name__)
        module = str(getattr(value, "__module__", None) or type(value).__module__)
        inert = isinstance(
            value, (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, logging.Logger)
        )
        if (
            isinstance(value, type)
            and not self.supports(value)
            and sys.modules.get(module, sys).__dict__.get(value.__name__) is not value
        ):
            inert = False  # a class of conf.py, which has no module of its own
        if isinstance(value, types.FunctionType):
            module = str(value.__globals__.get("__name__"))
        if self.supports_module(module) or (inert and module.partition(".")[0] in _HARMLESS):
            return True
        if not isinstance(value, types.FunctionType) or len(seen) > 20:
            if module in sys.modules and module.partition(".")[0] not in _HARMLESS:
                self.scopes[id(vars(sys.modules[module]))] = vars(sys.modules[module])
            self._closures.append(getattr(value, "__self__", value))
            return False
        self.scopes[id(value.__globals__)] = value.__globals__
        self._closures.append(value)
        reached = [*_reached(value.__code__, value.__globals__), *_captured(value)]
        return all([self._is_pure(each, (*seen, value)) for each in reached])  # noqa: C419 (each adds its data)

    def files(self) -> set[str]:
        """Where the unsupported code lives."""
        return {str(scope["__file__"]) for scope in self.scopes.values() if scope.get("__file__")}

    def snapshot(self, library: bool) -> dict[str, str]:
        """A digest of each place where code could keep something from one page for the next."""
        scopes = dict(self.scopes)
        if library:
            tops = tuple(f"{top}." for top in self.job.modules)
            modules = [each for name, each in list(sys.modules.items()) if (name + ".").startswith(tops)]
            scopes.update(
                {id(vars(each)): vars(each) for each in modules if isinstance(each, types.ModuleType)}
            )
        places = {
            f"{scope.get('__name__', 'conf')}.{name}": _state(value, scope.get("__name__", "builtins"))
            for scope in scopes.values()
            for name, value in list(scope.items())
            # Themes edit the tables that conf.py hands them, which matters only if its own code looks.
            if not name.startswith("__")
            and (scope is not self.conf or callable(value) or name in self._conf_names)
        }
        places.update(
            {f"{_name(each)} ({number})": _state(each, None) for number, each in enumerate(self._closures)}
        )
        places.update(
            {f"app.{name}": _state(each, None, 0) for name, each in vars(self.app).items() if name[0] != "_"}
        )
        for name in ("app.messagelog", "app.phase", "app.extensions"):
            places.pop(name, None)
        if library:
            places["random"] = repr(random.getstate())
        return {name: digest(self.job.portable(text)) for name, text in places.items()}


def _state(value: Any, module: str | None, depth: int = 1) -> str:
    """The data in `value`, looking inside functions, classes and instances that belong to `module`."""
    kind = type(value)
    if kind in SCALARS or issubclass(kind, CONTAINERS) or kind.__module__ == "itertools":
        return describe(value, 5)
    if not depth or issubclass(kind, types.ModuleType):
        return ""
    owner = value.__module__ if issubclass(kind, (type, types.FunctionType)) else kind.__module__
    if module is not None and owner != module and not (module == "builtins" and owner is None):
        return ""
    try:
        inside = [each for name, each in vars(value).items() if not name.startswith("__")]
    except TypeError:
        return ""
    inside += _captured(value) if kind is types.FunctionType else []
    return repr([_state(each, module, 0) for each in inside])


def _captured(function: types.FunctionType) -> list[Any]:
    found = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        try:  # noqa: SIM105
            found.append(cell.cell_contents)
        except ValueError:
            pass
    return found


def _reached(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals that `code` reads, following attributes of modules. `sys` stands for anything."""
    if _REFLECTIVE.intersection(code.co_names):
        yield sys
    steps = list(dis.get_instructions(code))
    for number, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            yield sys.modules.get(step.argval, sys)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            value = scope[step.argval]
            for following in steps[number + 1 :]:
                if following.opname not in ("LOAD_ATTR", "LOAD_METHOD") or not isinstance(
                    value, types.ModuleType
                ):
                    break
                if value is sys or value.__name__ == "os":  # their data is no constant
                    break
                value = getattr(value, following.argval, sys)
            yield value
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _reached(constant, scope)


def _inner_names(code: types.CodeType) -> Iterator[str]:
    """The names that the functions and classes in `code` use."""
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from (*constant.co_names, *_inner_names(constant))


def _uses_object(handler: Any) -> bool:
    code = getattr(handler, "__code__", None)
    if code is None or code.co_argcount < 4:
        return True
    name = code.co_varnames[3]
    used = [each.argval for each in dis.get_instructions(code) if "FAST" in each.opname]
    return name in code.co_cellvars or any(
        name == each or (type(each) is tuple and name in each) for each in used
    )


def _code_in(values: Iterable[Any], job: Job, depth: int = 4) -> Iterator[Any]:
    """The functions, modules and library objects among settings."""
    for value in values:
        if isinstance(value, CONTAINERS) and depth:
            yield from _code_in(value.values() if isinstance(value, dict) else value, job, depth - 1)
        elif callable(value) or isinstance(value, types.ModuleType):
            yield value if hasattr(value, "__module__") else type("module", (), {})
        elif type(value).__module__.partition(".")[0] in job.modules or " object at 0x" in repr(value):
            yield value


def _package(name: str) -> str:
    """Unrelated extensions share the namespaces `sphinxcontrib` and `sphinxext`."""
    return ".".join(name.split(".")[: 1 + name.startswith(("sphinxcontrib.", "sphinxext."))])


def _unwrapped(code: Any) -> Any:
    """The function behind a bound method or a `functools.partial`."""
    while isinstance(code, (types.MethodType, functools.partial)):
        code = code.func if isinstance(code, functools.partial) else code.__func__
    return code


def _name(code: Any) -> str:
    code = _unwrapped(code)
    module = getattr(code, "__module__", None)
    name = getattr(code, "__name__", type(code).__name__)
    return f"{module if module not in (None, 'builtins') else 'conf'}.{name}"
