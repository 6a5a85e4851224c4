"""Says where Sphinx keeps what pages know of each other, and lets other objects stand in for it."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator, Tuple

from docutils.parsers.rst import roles

from . import internals

Name = Tuple[str, str]  # what holds a table (the environment, a domain, ...), and its attribute there
ROLES = ("roles", internals.ROLES.name)
RELATIONS = ("builder", internals.RELATIONS.name)
# Attributes of the environment that start like this hold the settings or the current page's own data,
# are caches, or are recorded in other ways.
_NOT_SHARED = (
    *("config", "settings", "version", "domain", "temp_data", "ref_context", "current_document"),
    *(internals.ROOT_TREE.name, internals.PICKLED_TREES.name, internals.TREES_TO_WRITE.name),
    *(internals.SEARCH_IN_ENV.name, internals.VIEWCODE_MODULES.name, "intersphinx_", "dlfiles", "images"),
)


class EnvTables:
    def __init__(self, env: Any) -> None:
        self.holders: dict[str, dict[str, Any]] = {
            "env": vars(env),
            **internals.DOMAIN_TABLES.get(env),
            "roles": vars(roles),
        }

    def everything(self) -> dict[Name, Any]:
        """Whatever one page may leave for another, be it a table or not."""
        found = {
            (holder, attribute): value
            for holder, values in self.holders.items()
            if holder != "roles"
            for attribute, value in values.items()
            if holder != "env" or not attribute.startswith(_NOT_SHARED)
        }
        return {**found, ROLES: self.get(ROLES)}

    def get(self, name: Name) -> Any:
        return self.holders[name[0]].get(name[1])

    def set(self, name: Name, value: Any) -> None:
        self.holders[name[0]][name[1]] = value

    def setdefault(self, name: Name, value: Any) -> Any:
        return self.holders[name[0]].setdefault(name[1], value)

    @contextmanager
    def standing_in(self, stand_ins: dict[Name, Any]) -> Iterator[None]:
        usual = {name: self.get(name) for name in stand_ins}
        for name, stand_in in stand_ins.items():
            self.set(name, stand_in)
        try:
            yield
        finally:
            for name, stand_in in stand_ins.items():
                if self.get(name) is stand_in:
                    self.set(name, usual[name])
