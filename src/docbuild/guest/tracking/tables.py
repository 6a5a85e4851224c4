"""Watches the tables in which Sphinx keeps what pages know of each other: titles, labels, objects."""

from __future__ import annotations

import copy
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Dict, Iterator, MutableMapping

from docutils.parsers.rst import roles

from ..describe import SCALARS, describe, digest
from ..sphinx_api.env_tables import ROLES, EnvTables, Name

Digests = Dict[Name, Dict[Any, str]]
ALL = "\0all"  # the key of a table as a whole
# Each page only adds to the lists and sets in these, so it can do so without seeing the others.
_GATHERED = (("env", "files_to_rebuild"), ("changeset", "changes"), ("citation", "citation_refs"))
_MISSING: Any = object()


class Watched(MutableMapping[Any, Any]):
    """Stands in for a table, and notes each key with the digest that it had when first touched."""

    def __init__(self, table: dict[Any, Any], seen: dict[Any, str | None], remember: bool) -> None:
        self.table = table
        self.seen = seen
        self.remember = remember
        self.written: dict[Any, None] = {}

    def touch(self, key: Any) -> None:
        if key not in self.seen:
            self.seen[key] = fingerprint(self.table, key) if self.remember else None

    def __getitem__(self, key: Any) -> Any:
        self.touch(key)
        absent = key not in self.table
        value = self.table[key]
        if absent:  # a defaultdict has made it
            self.written[key] = None
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        self.touch(key)
        self.written[key] = None
        self.table[key] = value

    def __delitem__(self, key: Any) -> None:
        self.touch(key)
        self.written[key] = None
        del self.table[key]

    def __contains__(self, key: Any) -> bool:
        self.touch(key)
        return key in self.table

    def get(self, key: Any, default: Any = None) -> Any:
        self.touch(key)
        return self.table.get(key, default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self.table[key]

    def whole(self) -> dict[Any, Any]:
        self.seen[ALL] = None
        return self.table

    def __iter__(self) -> Iterator[Any]:
        return iter(self.whole())

    def __len__(self) -> int:
        return len(self.whole())

    def items(self) -> Any:
        return self.whole().items()

    def values(self) -> Any:
        return self.whole().values()

    def copy(self) -> dict[Any, Any]:
        return self.whole().copy()


def fingerprint(table: dict[Any, Any], key: Any) -> str | None:
    value = table.get(key, _MISSING)
    if isinstance(value, roles.CustomRole):  # `.. role::` outlives its page
        return digest(describe(vars(value)))
    return None if value is _MISSING or callable(value) else digest(describe(value))


@dataclass
class Effects:
    """What reading one page saw of the tables, and did to them."""

    seen: dict[Name, dict[Any, str | None]] = field(default_factory=dict)
    created: dict[Name, Any] = field(default_factory=dict)  # as empty tables
    written: dict[Name, dict[Any, Any]] = field(default_factory=dict)
    removed: list[tuple[Name, Any]] = field(default_factory=list)
    gathered: dict[Name, dict[Any, Any]] = field(default_factory=dict)
    joined: list[Name] = field(default_factory=list)  # sets that the page's name was added to
    unknown: str = ""  # something else that it changed


class Tables(EnvTables):
    """Records what reading a page does to the tables, and does it again."""

    @contextmanager
    def recording(self, docname: str) -> Iterator[Effects]:
        effects = Effects()
        before = self.everything()
        others = {name: _size(value) for name, value in before.items() if not isinstance(value, dict)}
        watched = {
            name: Watched(table, {}, True) for name, table in before.items() if isinstance(table, dict)
        }
        for name in _GATHERED:
            if watched.pop(name, None) is not None:
                effects.gathered[name] = {}
        with self.standing_in({**watched, **effects.gathered}):
            yield effects
        self._gather(effects)
        for name, value in self.everything().items():
            if name in watched and value is watched[name].table:
                self._note(name, watched[name], effects)
            elif name not in before and isinstance(value, dict):
                effects.created[name] = copy.copy(value)
                effects.created[name].clear()
                effects.written[name] = dict(value)
                effects.gathered.update({name: effects.written.pop(name)} if name in _GATHERED else {})
            elif isinstance(value, set) and docname in value and others.get(name) == len(value) - 1:
                effects.joined.append(name)
            elif name not in effects.gathered and others.get(name, _MISSING) != _size(value):
                effects.unknown = ".".join(name)

    def _note(self, name: Name, watched: Watched, effects: Effects) -> None:
        table = watched.table
        changed = [key for key, old in watched.seen.items() if old and old != fingerprint(table, key)]
        keys = [*watched.written, *changed]
        if name == ROLES:
            keys = [key for key in keys if isinstance(table.get(key), roles.CustomRole)]
        effects.removed += [(name, key) for key in keys if key not in table]
        if keys:
            effects.written[name] = {key: table[key] for key in keys if key in table}
        if watched.seen:
            effects.seen[name] = watched.seen

    def conflict(self, effects: Effects) -> str | None:
        """Why the page would not see now what it saw then."""
        for name in effects.created:
            if self.get(name) is not None and name not in _GATHERED:
                return "an earlier page changed"
        for name, seen in effects.seen.items():
            table = self.get(name)
            if table is None:
                return "an earlier page changed"
            for key, old in seen.items():
                if (old or key in table) and old != fingerprint(table, key):
                    return f"another page changed its use of {key}"
        return None

    def replay(self, docname: str, effects: Effects) -> None:
        for name, empty in effects.created.items():
            self.setdefault(name, empty)
        for name, entries in effects.written.items():
            self.get(name).update(entries)
        for name, key in effects.removed:
            self.get(name).pop(key, None)
        for name in effects.joined:
            self.get(name).add(docname)
        self._gather(effects)

    def _gather(self, effects: Effects) -> None:
        for name, entries in effects.gathered.items():
            table = self.setdefault(name, {})
            for key, part in entries.items():
                whole = table.setdefault(key, type(part)())
                (whole.update if isinstance(whole, set) else whole.extend)(part)


def _size(value: Any) -> Any:
    """A quick measure that changes when something that is not a table does."""
    if isinstance(value, (list, set)):
        return len(value)
    return value if type(value) in SCALARS else id(value)
