"""Says which entries matter where Sphinx goes through a whole table to find a few."""

from __future__ import annotations

from typing import Any, Callable, ContextManager, List

from . import internals
from .env_tables import Name

PAGES, OBJECTS = ("project", "docnames"), ("py", "objects")
# It surrounds a search in a table. If keys are put in its list, they stand for the whole.
Searching = Callable[[Name], ContextManager[List[Any]]]


def around_toctrees(searching: Searching) -> None:
    """A toctree with no pattern asks only whether its own entries exist."""
    usual = internals.LIST_PAGES.get()

    def listing(directive: Any, toctree: Any) -> Any:
        with searching(PAGES) as keys:
            result = usual(directive, toctree)
            if not toctree["glob"] and len(toctree["entries"]) == sum(map(bool, directive.content)):
                keys += directive.env.docname, *toctree["includefiles"]
        return result

    _replace(internals.LIST_PAGES, listing)


def around_references(searching: Searching) -> None:
    """A reference such as `.name` can lead only to an object with the same last name, which is the key."""
    usual = internals.FIND_OBJECT.get()

    def finding(
        domain: Any, env: Any, modname: Any, classname: Any, name: str, *args: Any, **more: Any
    ) -> Any:
        with searching(OBJECTS) as keys:
            keys.append(last_name(name))
            return usual(domain, env, modname, classname, name, *args, **more)

    _replace(internals.FIND_OBJECT, finding)


def _replace(internal: internals.Internal, new: object) -> None:
    """An extension's function in that place may search in another way."""
    if getattr(internal.get(), "__globals__", {}).get("__name__") == internal.place.partition(":")[0]:
        internal.set(new)


def last_name(name: str) -> str:
    return name.rpartition(".")[2].rstrip("()")
