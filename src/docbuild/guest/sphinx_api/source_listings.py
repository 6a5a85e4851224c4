"""Reaches the table in which viewcode keeps the modules whose source it will show."""

from __future__ import annotations

from typing import Any, Iterable, NamedTuple

from .internals import VIEWCODE_MODULES


class Listing(NamedTuple):
    """viewcode's entry for one module."""

    code: str
    definitions: dict[str, Any]
    pages: dict[str, str]  # the page that documents each definition
    public_module: str


def get(env: Any, module: str) -> Listing | None:
    """None for a module that has no source, and in a Sphinx whose entries have another shape."""
    entry = VIEWCODE_MODULES.get(env, default={}).get(module)
    return Listing(*entry) if entry and len(entry) == len(Listing._fields) else None


def modules(env: Any) -> list[str]:
    return list(VIEWCODE_MODULES.get(env))


def reset(env: Any, without_source: Iterable[str] = (), listings: dict[str, Listing] | None = None) -> None:
    """viewcode writes a page for each listing, and names all the modules in its overview."""
    VIEWCODE_MODULES.set({**dict.fromkeys(without_source, False), **(listings or {})}, env)
