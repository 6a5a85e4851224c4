"""Takes over Sphinx's loop that reads pages, and reports what happens while one is read."""

from __future__ import annotations

from typing import Any, Callable

from . import internals, startup


def replace_loop(app: Any, read_all: Callable[[list[str]], None]) -> None:
    internals.READ_PAGES.set(read_all, app.builder)


def read_page(app: Any, name: str) -> None:
    """One turn of Sphinx's own loop. It leaves the page's tree in a file."""
    env = app.env
    env.ref_context.clear()
    # A hook may render the page with Jinja, which opens an included file only once.
    getattr(getattr(app.builder.templates, "environment", None), "cache", {}).clear()
    try:
        # Sphinx's own handlers have nothing to purge, and take time in proportion to the site.
        for purge in startup.handlers(app).get("env-purge-doc", ()):
            if not purge.__module__.startswith("sphinx."):
                purge(app, env, name)
        app.builder.read_doc(name)
        env.all_docs[name] = 1  # in place of the time of reading
    finally:
        internals.TREES_TO_WRITE.get(env, default={}).clear()


def around_directives(run: Callable[[Any, Callable[[], Any]], Any]) -> None:
    """Have `run(directive, usual_run)` run each directive."""
    construct = internals.NEW_DIRECTIVE.get()

    def constructing(directive: Any, *args: Any, **kwargs: Any) -> None:
        construct(directive, *args, **kwargs)
        usual = directive.run
        directive.run = lambda: run(directive, usual)

    internals.NEW_DIRECTIVE.set(constructing)


def docutils_roles() -> dict[str, Any]:
    """The roles that belong to no domain, by name."""
    roles: dict[str, Any] = internals.ROLES.get()
    return roles


def on_role_used(env: Any, is_watched: Callable[[str, Any], bool], used: Callable[[], None]) -> None:
    """Call `used` before any role that `is_watched(name, role)` picks."""
    for table in [docutils_roles(), *(env.get_domain(name).roles for name in env.domaindata)]:
        for name, role in table.items():
            if is_watched(name, role):
                table[name] = _WatchedRole(role, used)


class _WatchedRole:
    def __init__(self, role: Any, used: Callable[[], None]) -> None:
        self._role = role
        self._used = used

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._used()
        return self._role(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._role, name)


def on_pages_listed(env: Any, note: Callable[[], None]) -> None:
    """Call `note` whenever the set of all pages is asked for, in reading or in writing."""
    usual = internals.FOUND_DOCS.get(type(env)).fget

    def found_docs(env: Any) -> Any:
        note()
        return usual(env)

    internals.FOUND_DOCS.set(property(found_docs), type(env))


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
