"""Takes over Sphinx's loop that writes pages, and reports what a page asks about the others."""

from __future__ import annotations

import copyreg
import hashlib
import io
import pickle
import sys
from typing import Any, Callable, ContextManager, Iterable

from . import internals

_OF_THE_PAGE = ("secnumbers", "fignumbers", "imgpath", "dlpath", "current_docname")  # on the builder


class Loop:
    """Puts our functions in the place of Sphinx's loop, and of its writing of the general index."""

    def __init__(self, builder: Any, write_all: Callable[[Iterable[str]], None], write_index: Any) -> None:
        self.write_pages: Callable[[list[str]], None] = internals.WRITE_PAGES.get(builder)
        self.write_index: Callable[[], None] = internals.WRITE_INDEX.get(builder)
        internals.WRITE_PAGES.set(write_all, builder)
        internals.WRITE_INDEX.set(write_index, builder)


def hear_from_workers(tell: Callable[[], Any], hear: Callable[[Any], None]) -> None:
    """Call `tell` as each of Sphinx's own workers ends, and `hear` with its result in the main process."""
    usual = internals.ADD_TASK.get()

    def adding(tasks: Any, work: Any, share: Any = None, done: Any = None) -> None:
        def finish(share: Any, results: Any) -> None:
            hear(results[1])
            if done:
                done(share, results[0])

        usual(tasks, lambda *args: (work(*args), tell()), share, finish)

    internals.ADD_TASK.set(adding)


def before_hooks_and_template(
    builder: Any, hooks: Callable[..., None], template: Callable[..., None]
) -> None:
    """Call these with the arguments of `handle_page`, and of the rendering of its template."""

    def precede(internal: internals.Internal, owner: Any, first: Any) -> None:
        usual = internal.get(owner)
        internal.set(lambda *args, **kwargs: first(*args, **kwargs) or usual(*args, **kwargs), owner)

    precede(internals.HANDLE_PAGE, builder, hooks)
    precede(internals.RENDER_TEMPLATE, builder.templates, template)


def suspend_page(builder: Any, args: Any, kwargs: Any) -> bytes:
    """The arguments of `handle_page`, without the settings and other trees that their nodes lead to."""
    from docutils import frontend, nodes

    def reduce(value: Any) -> Any:
        return value.__reduce_ex__(4) if value is kwargs.get("event_arg") else (type(None), ())

    data = io.BytesIO()
    pickler = pickle.Pickler(data, pickle.HIGHEST_PROTOCOL)
    kinds: list[type] = [nodes.document, *nodes.document.__subclasses__(), frontend.Values]
    pickler.dispatch_table = {**copyreg.dispatch_table, **dict.fromkeys(kinds, reduce)}
    pickler.dump((args, kwargs, {name: getattr(builder, name, None) for name in _OF_THE_PAGE}))
    return data.getvalue()


def resume_page(builder: Any, data: bytes) -> Callable[[], None]:
    from sphinx.util.docutils import LoggingReporter

    args, kwargs, attributes = pickle.loads(data)
    vars(builder).update(attributes)
    tree = kwargs.get("event_arg")
    if tree is not None:
        tree.settings, tree.reporter = (
            builder.docsettings,
            LoggingReporter(str(builder.env.doc2path(args[0]))),
        )
    return lambda: builder.handle_page(*args, **kwargs)


def around_template_loads(builder: Any, scope: Callable[[], ContextManager[object]]) -> None:
    """Jinja looks for each template once, for whichever page first needs it."""
    jinja = builder.templates.environment
    usual = internals.LOAD_TEMPLATE.get(jinja)

    def loading(*args: Any) -> Any:
        with scope():
            return usual(*args)

    jinja.cache.clear()
    jinja.auto_reload = False
    internals.LOAD_TEMPLATE.set(loading, jinja)


def around_drawings(draw: Callable[[str, str, Callable[[], Any]], Any]) -> None:
    """Have `draw(extension, source, usual_draw)` draw each graph and formula."""

    def wrap(extension: str, usual: Any) -> Any:
        return lambda *args, **kwargs: draw(extension, args[1], lambda: usual(*args, **kwargs))

    for extension, internal in (("graphviz", internals.DRAW_GRAPH), ("imgmath", internals.DRAW_FORMULA)):
        if f"sphinx.ext.{extension}" in sys.modules:
            internal.set(wrap(extension, internal.get()))


def inventories(env: Any) -> str:
    """A digest of what intersphinx can link to, which hooks may add to."""
    data = io.BytesIO()
    pickler = pickle.Pickler(data, 4)
    pickler.fast = True  # So the bytes do not depend on which strings are one object.
    pickler.dump([vars(env).get(f"intersphinx_{name}") for name in ("inventory", "named_inventory")])
    return hashlib.sha256(data.getvalue()).hexdigest()


def replace_theme_sidebars(table: Any) -> None:
    if internals.SHARED_SIDEBARS.get(default=None):
        internals.SHARED_SIDEBARS.set(lambda _app: table)


def around_trees(env: Any, load: Callable[[str, Callable[[], Any]], Any]) -> None:
    """Have `load(page, usual_load)` give each page's tree."""
    usual = internals.GET_TREE.get(type(env))
    internals.GET_TREE.set(lambda env, name: load(name, lambda: usual(env, name)), type(env))


def load_tree_from(env: Any, folder: str, name: str, load: Callable[[], Any]) -> Any:
    """Call `load` while Sphinx looks for trees in `folder`, and keep nothing of that tree in memory."""
    usual, env.doctreedir = env.doctreedir, type(env.doctreedir)(folder)
    try:
        return load()
    finally:
        env.doctreedir = usual
        internals.PICKLED_TREES.get(env, default={}).pop(name, None)


def replace_root_tree(env: Any, get: Callable[[], Any]) -> None:
    internals.ROOT_TREE.set(property(lambda _env: get()), type(env))


def skip_needless_todo_lists() -> None:
    todo: Any = sys.modules.get("sphinx.ext.todo")
    if todo:
        usual = internals.TODO_LISTS.get()

        def process(processor: Any, tree: Any, name: str) -> None:
            if any(True for _ in tree.findall(todo.todolist)):
                usual(processor, tree, name)

        internals.TODO_LISTS.set(process)
