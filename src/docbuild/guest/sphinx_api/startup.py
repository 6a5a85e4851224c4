"""Starts Sphinx, and reaches what is set up before any page is read."""

from __future__ import annotations

import importlib
import logging
import sys
from contextlib import contextmanager, nullcontext
from typing import Any, Callable, ContextManager, Dict, Iterator
from urllib.parse import unquote

from . import internals, versions

Conf = Dict[str, Any]  # the globals of a conf.py


@contextmanager
def started(
    docs: str,
    conf: str,
    html: str,
    doctrees: str,
    builder: str,
    warnings: Any,
    tags: list[str],
    defines: dict[str, Any],
) -> Iterator[Any]:
    """A Sphinx with an empty environment, set up as its command line does it. `warnings` is a stream."""
    from sphinx.application import Sphinx
    from sphinx.util.docutils import docutils_namespace, patch_docutils

    with patch_docutils(conf), docutils_namespace():
        yield Sphinx(docs, conf, html, doctrees, builder, defines, None, warnings, freshenv=True, tags=tags)


def around_conf(evaluate: Callable[[Callable[[], Conf]], Conf]) -> None:
    """`evaluate` gets a function that runs the project's conf.py, and returns what Sphinx is to see."""
    usual = internals.EVAL_CONF.get()

    def evaluating(*args: Any, **kwargs: Any) -> Conf:
        internals.EVAL_CONF.set(usual)  # an extension may load other projects' files
        return evaluate(lambda: usual(*args, **kwargs))

    internals.EVAL_CONF.set(evaluating)


def filter_reprs(scrub: Callable[[str], str]) -> None:
    """Pass the `repr` of each value that autodoc shows through `scrub`."""
    usual = internals.REPR_ADDRESS.get(default=None)

    class Pattern:
        def sub(self, replacement: str, text: str) -> str:
            return scrub(usual.sub(replacement, text))

    if usual:  # A Sphinx that lacks it must still build.
        internals.REPR_ADDRESS.set(Pattern())


def on_build_date(text: Callable[[str], str]) -> None:
    """`text` gets the pattern of `html_last_updated_fmt`, and gives what pages show as their date."""
    internals.BUILD_DATE.set(lambda pattern, **_: text(pattern))


def label_myst_equations(label: Callable[[], str]) -> None:
    if internals.MYST_LABEL.place.partition(":")[0] in sys.modules:
        internals.MYST_LABEL.set(staticmethod(label))


def unquote_spine(builder: Any) -> None:
    """Or an ePub's reading order lacks each page with a space or an accent in its name."""
    usual = internals.WRITE_SPINE.get(builder)

    def writing(*args: Any) -> None:
        quoted = internals.BOOK_CONTENTS.get(builder)
        internals.BOOK_CONTENTS.set([{**each, "refuri": unquote(each["refuri"])} for each in quoted], builder)
        usual(*args)
        internals.BOOK_CONTENTS.set(quoted, builder)

    internals.WRITE_SPINE.set(writing, builder)


def report_warnings_at_once() -> None:
    internals.PENDING_WARNINGS.set(nullcontext)
    internals.ONCE_FILTER.set(logging.Filter)


def template_folders(app: Any) -> list[str]:
    """Where Sphinx looks for templates, in order."""
    return [str(loader.searchpath[0]) for loader in _loaders(app)]


def insert_template_folder(app: Any, position: int, folder: str) -> None:
    loaders = _loaders(app)
    loaders.insert(position, type(loaders[position])(folder))


def _loaders(app: Any) -> Any:
    return internals.TEMPLATE_LOADERS.get(getattr(app.builder, "templates", None) or object(), default=[])


def handlers(app: Any, event: str) -> list[Any]:
    return [each.handler for each in internals.LISTENERS.get(app.events).get(event, ())]


def wrap_handlers(app: Any, event: str, module: str, wrap: Callable[[Any], Any]) -> None:
    """Put `wrap(handler)` in the place of each handler that `module` has connected to `event`."""
    listeners = internals.LISTENERS.get(app.events)[event]
    for number, listener in enumerate(listeners):
        if getattr(listener.handler, "__module__", None) == module:
            listeners[number] = listener._replace(handler=wrap(listener.handler))


def mocked(modules: list[str]) -> ContextManager[None]:
    """Stand in for these modules, as autodoc does."""
    home = "sphinx.ext.autodoc." + ("mock" if versions.current() >= (2, 1) else "importer")
    mock: ContextManager[None] = importlib.import_module(home).mock(modules)
    return mock


def current_mocks() -> list[str]:
    return [name for finder in sys.meta_path for name in internals.MOCKED_NAMES.get(finder, default=())]


def is_mock(value: Any) -> bool:
    try:
        return internals.MOCK_MARK.get(value, default=False) is True
    except Exception:  # A lazy proxy may raise anything.
        return False


def folder_class(app: Any) -> type:
    return type(internals.SOURCE_FOLDER.get(app))


def find_all(tree: Any, kind: type) -> list[Any]:
    """The nodes of a kind. docutils has `findall` from 0.18 on, and means to remove `traverse`."""
    return list(tree.findall(kind) if hasattr(tree, "findall") else tree.traverse(kind))
