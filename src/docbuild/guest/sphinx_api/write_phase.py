"""Takes over Sphinx's loop that writes pages, and reports what a page asks about the others."""

from __future__ import annotations

import sys
from typing import Any, Callable, ContextManager, Iterable

from . import internals


class Loop:
    """Puts `write_all` in the place of Sphinx's loop. It must write the general index too."""

    def __init__(self, builder: Any, write_all: Callable[[Iterable[str]], None]) -> None:
        self.write_pages: Callable[[list[str]], None] = internals.WRITE_PAGES.get(builder)
        self.write_index: Callable[[], None] = internals.WRITE_INDEX.get(builder)
        internals.WRITE_PAGES.set(write_all, builder)
        internals.WRITE_INDEX.set(lambda: None, builder)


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


def watch_toctrees(
    around_entry: Callable[[str, bool], ContextManager[None]], ancestors: Callable[[str], list[str] | None]
) -> None:
    """Resolve each entry inside `around_entry(page, by_title_alone)`. Before Sphinx 7.2 this does nothing.

    `ancestors` gives a page and those above it, or None to leave that to Sphinx.
    """
    entry = internals.TOCTREE_ENTRY.get(default=None)
    if entry is None:
        return
    entries, usual_ancestors = internals.TOCTREE_ENTRIES.get(), internals.TOCTREE_ANCESTORS.get()
    only_titles: list[bool] = []  # for each toctree that is being resolved

    def noting_entries(env: Any, prune: bool, titles_only: bool, *args: Any, **kwargs: Any) -> Any:
        only_titles.append(titles_only)
        try:
            return entries(env, prune, titles_only, *args, **kwargs)
        finally:
            only_titles.pop()

    def noting_entry(title: str, page: str, env: Any, prune: bool, collapse: bool, *args: Any) -> Any:
        current_branch = args[1]
        with around_entry(page, any(only_titles[-1:]) or (collapse and page not in current_branch)):
            return entry(title, page, env, prune, collapse, *args)

    def noting_ancestors(includes: Any, page: str) -> Any:
        found = ancestors(page)
        return usual_ancestors(includes, page) if found is None else dict.fromkeys(found).keys()

    internals.TOCTREE_ENTRIES.set(noting_entries)
    internals.TOCTREE_ENTRY.set(noting_entry)
    internals.TOCTREE_ANCESTORS.set(noting_ancestors)


def skip_needless_todo_lists() -> None:
    todo: Any = sys.modules.get("sphinx.ext.todo")
    if todo:
        usual = internals.TODO_LISTS.get()

        def process(processor: Any, tree: Any, name: str) -> None:
            if any(True for _ in tree.findall(todo.todolist)):
                usual(processor, tree, name)

        internals.TODO_LISTS.set(process)
