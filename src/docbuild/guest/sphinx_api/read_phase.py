"""Takes over Sphinx's loop that reads pages, and reports what happens while one is read."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Callable, Iterator

from . import internals, startup


def replace_loop(app: Any, read_all: Callable[[list[str]], None]) -> None:
    internals.READ_PAGES.set(read_all, app.builder)


def purge(app: Any, name: str) -> None:
    """Sphinx's own handlers and domains take time in proportion to the site, and start with three labels."""
    env = app.env
    for handler in startup.handlers(app, "env-purge-doc"):
        if not str(getattr(handler, "__module__", "")).startswith("sphinx."):
            handler(app, env, name)
    for domain in map(env.get_domain, env.domaindata):
        is_known = domain.clear_doc.__module__.startswith(("sphinx.", "sphinx_autodoc_typehints."))
        if name in ("genindex", "search", "py-modindex") or not is_known:
            domain.clear_doc(name)


def read_page(app: Any, name: str) -> Any:
    """The rest of one turn of Sphinx's own loop. It leaves a copy of the page's tree in a file.

    Returns the tree itself, if this Sphinx would keep that for writing.
    """
    env = app.env
    # A hook may render the page with Jinja, which opens an included file only once.
    getattr(getattr(app.builder.templates, "environment", None), "cache", {}).clear()
    try:
        app.builder.read_doc(name)
        env.all_docs[name] = 1  # in place of the time of reading
        return internals.TREES_TO_WRITE.get(env, default={}).pop(name, None)
    except BaseException:
        _leave_page(env)
        raise


def read_again(app: Any, name: str) -> None:
    """Read a page anew into a finished environment. Its sections and figures keep their numbers."""
    env = app.env
    with_numbers = [env.toc_secnumbers, env.titles, env.longtitles, env.tocs] * (name in env.toc_secnumbers)
    numbers = [(table, table[name]) for table in (env.toc_fignumbers, *with_numbers) if name in table]
    app.events.emit("env-purge-doc", env, name)
    env.clear_doc(name)
    read_page(app, name)
    for table, of_page in numbers:
        table[name] = of_page


def keep_for_writing(env: Any, name: str, tree: Any) -> None:
    internals.TREES_TO_WRITE.get(env)[name] = tree


@contextmanager
def on_page(app: Any, name: str) -> Iterator[None]:
    """Make `name` the current page, as if it were being read."""
    from sphinx.util import docutils, rst

    app.env.prepare_settings(name)
    try:
        with docutils.sphinx_domains(app.env), rst.default_role(name, app.config.default_role):
            yield
    finally:
        _leave_page(app.env)


def _leave_page(env: Any) -> None:
    env.temp_data.clear()
    env.ref_context.clear()


def on_files_added(env: Any, image: Callable[[str], None], download: Callable[[str], None]) -> None:
    """Call these with the path of each image and each download that a page registers."""

    def watch(internal: internals.Internal, kind: type, note: Callable[[str], None]) -> None:
        usual = internal.get(kind)

        def adding(files: Any, docname: str, path: Any) -> Any:
            note(str(path))
            return usual(files, docname, path)

        internal.set(adding, kind)

    watch(internals.ADD_IMAGE, type(env.images), image)
    watch(internals.ADD_DOWNLOAD, type(env.dlfiles), download)
