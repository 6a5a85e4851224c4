"""Spares autosummary the work that it repeats for each stub, without changing any result."""

from __future__ import annotations

import functools
import importlib
import os
import re
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any, Callable, Iterator

from . import internals

_FILE_NAME = re.compile(r"\w[\w.-]*")


@contextmanager
def written_quickly(app: Any, stub: Callable[[str], bytes | None]) -> Iterator[None]:
    """Surrounds the writing of stubs, during which no template changes and no folder goes.

    `stub` gives the content of a file that has just been written, and None for any other.
    """
    importlib.import_module("sphinx.ext.autosummary.generate")

    def may_list_more(path: Any) -> bool:
        data = stub(str(path))
        return data is None or any(each in data for each in (b"autosummary::", b"automodule::", b"\0"))

    def leaving_out(usual: Any) -> Any:
        return lambda sources, *args, **kwargs: usual([*filter(may_list_more, sources)], *args, **kwargs)

    with ExitStack() as undo:

        def patch(internal: internals.Internal, wrap: Callable[[Any], Any]) -> None:
            usual = internal.get(default=None)
            if usual:
                undo.callback(internal.set, usual)
                internal.set(wrap(usual))

        patch(internals.MAKE_STUB_FOLDER, functools.lru_cache(None))
        patch(internals.STUB_PATH, _resolving_once)
        patch(internals.RENDER_STUB, _finding_templates_once)
        patch(internals.FIND_SUMMARIES, _where_there_are_any)
        patch(internals.WRITE_STUBS, leaving_out)
        if all(each.__module__.startswith("sphinx.") for each in app.registry.documenters.values()):
            for internal in internals.CHOOSE_DOCUMENTER:
                patch(internal, _choosing_once)
        yield


def _choosing_once(usual: Any) -> Any:
    """Of a member's parent, Sphinx's own documenters ask only what kind of thing it is."""
    known: dict[tuple[int, Any], tuple[Any, Any]] = {}  # It holds each object, so that its id stays taken.

    def choosing(*args: Any, **kwargs: Any) -> Any:
        *app, member, parent = args
        key = id(member), parent is not None and choosing(*app, parent, None, **kwargs)
        if key not in known:
            known[key] = member, usual(*args, **kwargs)
        return known[key][1]

    return choosing


def _resolving_once(usual: Any) -> Any:
    class Folder(type(usual())):  # type: ignore[misc]
        def resolve(self) -> Any:
            return resolved(self)

    class File(type(usual())):  # type: ignore[misc]
        text = ""

        def __str__(self) -> str:
            return self.text or str(super().__str__())

    def path(*parts: Any) -> Any:
        if len(parts) == 1 and type(parts[0]) is str:
            return folder(parts[0])
        if len(parts) != 2 or type(parts[0]) is not File.__base__ or not _FILE_NAME.fullmatch(str(parts[1])):
            return usual(*parts)
        file = File(*parts)
        file.text = os.path.join(*parts) if parts[0].name else ""
        return file

    folder = functools.lru_cache(None)(Folder)
    resolved = functools.lru_cache(None)(lambda each: usual(each).resolve())
    return path


def _finding_templates_once(usual: Any) -> Any:
    def rendering(renderer: Any, *args: Any) -> Any:
        jinja = renderer.env
        if "get_template" not in vars(jinja):
            jinja.get_template = _remembering(jinja.get_template)
        return usual(renderer, *args)

    return rendering


def _remembering(find: Any) -> Any:
    """Most stubs try two names that are not there."""
    from jinja2 import TemplateNotFound

    known: dict[object, Any] = {}

    def finding(name: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) > 1:
            return find(name, *args, **kwargs)
        if (name, args) not in known:
            try:
                known[name, args] = find(name, *args)
            except TemplateNotFound:
                known[name, args] = None
        if known[name, args] is None:
            raise TemplateNotFound(name)
        return known[name, args]

    return finding


def _where_there_are_any(usual: Any) -> Any:
    def finding(lines: list[str], *args: Any, **kwargs: Any) -> Any:
        text = "".join(lines)
        return usual(lines, *args, **kwargs) if "autosummary::" in text or "automodule::" in text else []

    return finding


def import_quickly() -> None:
    if "sphinx.ext.autosummary" not in sys.modules or not internals.FAKE_DIRECTIVE.get(default=None):
        return
    usual, find = internals.IMPORTER_TRACEBACK.get(), internals.IMPORT_BY_NAME.get()
    importer = sys.modules["sphinx.ext.autodoc.importer"]
    silent = SimpleNamespace(**{**vars(usual), "format_exc": str})

    def finding(*args: Any, **kwargs: Any) -> Any:
        internals.IMPORTER_TRACEBACK.set(silent, importer)
        try:
            return find(*args, **kwargs)
        finally:
            internals.IMPORTER_TRACEBACK.set(usual, importer)

    internals.IMPORT_BY_NAME.set(finding)
    internals.FAKE_DIRECTIVE.set(functools.lru_cache(None)(internals.FAKE_DIRECTIVE.get()))
