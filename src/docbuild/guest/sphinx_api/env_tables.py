"""Says where Sphinx keeps what pages know of each other, and lets other objects stand in for it."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from contextlib import contextmanager
from typing import Any, Iterator, Tuple

from docutils.parsers.rst import directives, roles

from . import internals

Name = Tuple[str, str]  # what holds a table (the environment, a domain, ...), and its attribute there
ROLES, DIRECTIVES = ("roles", internals.ROLES.name), ("directives", internals.DIRECTIVES.name)
RELATIONS, IMAGES = ("builder", internals.RELATIONS.name), ("env", "images")
TABLES = (dict, defaultdict, OrderedDict, list, set)
# Attributes of the environment that hold the settings or the current page's own data, are caches, or are
# recorded in other ways.
_NOT_SHARED = {
    *(
        "config",
        "settings",
        "version",
        "domains",
        "domaindata",
        "temp_data",
        "ref_context",
        "current_document",
    ),
    *(internals.ROOT_TREE.name, internals.PICKLED_TREES.name, internals.TREES_TO_WRITE.name),
    *(internals.VIEWCODE_MODULES.name, "dlfiles", "images", "doctreedir", "_doctreedir"),
}
_NOT_SHARED_FAMILIES = (internals.SEARCH_IN_ENV.name, "intersphinx_")


def is_shared(name: Name) -> bool:
    return name[0] != "env" or not (name[1] in _NOT_SHARED or name[1].startswith(_NOT_SHARED_FAMILIES))


class EnvTables:
    def __init__(self, app: Any) -> None:
        self.env = env = app.env
        self.objects = {"app": app, "env": env, "builder": app.builder}
        self.domains: dict[str, dict[str, Any]] = dict(internals.DOMAIN_TABLES.get(env))
        self.holders = {name: vars(each) for name, each in self.objects.items()}
        self.holders.update(
            self.domains, project=vars(env.project), roles=vars(roles), directives=vars(directives)
        )

    def everything(self) -> dict[Name, Any]:
        """Whatever one page may leave for another in the environment, be it a table or not."""
        names = [
            (holder, name) for holder in ("env", "project", *self.domains) for name in self.holders[holder]
        ]
        return {name: self.get(name) for name in (*names, ROLES, DIRECTIVES) if is_shared(name)}

    def get(self, name: Name, default: Any = None) -> Any:
        return self.holders.get(name[0], {}).get(name[1], default)

    def set(self, name: Name, value: Any) -> None:
        self.holders[name[0]][name[1]] = value

    @contextmanager
    def standing_in(self, stand_ins: dict[Name, Any], for_domains: dict[str, Any]) -> Iterator[None]:
        usual = {name: self.get(name) for name in stand_ins}
        for name, stand_in in stand_ins.items():
            self.set(name, stand_in)
        self._set_domains(for_domains)
        try:
            yield
        finally:
            self._set_domains(self.domains)
            for name, stand_in in stand_ins.items():
                if self.get(name) is stand_in:
                    self.set(name, usual[name])

    def _set_domains(self, data: dict[str, Any]) -> None:
        for name, each in data.items():
            self.env.domaindata[name] = self.env.get_domain(name).data = each
