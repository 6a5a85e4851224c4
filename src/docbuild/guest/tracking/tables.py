"""Watches the tables in which Sphinx and extensions keep what pages know of each other."""

from __future__ import annotations

import copy
import functools
import itertools
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Iterator

from docutils.parsers.rst import roles

from ..sphinx_api import common_state, interpreter
from ..sphinx_api.env_tables import DIRECTIVES, ROLES, TABLES, EnvTables, Name, is_shared
from .answers import A_TABLE, ONE_BUILD, PLACE
from .observer import Observer
from .owners import PYTHON, TRUSTED
from .places import Places
from .values import Picture
from .watched import ALL, END, SIZE, Watched

# Each page only adds to the lists and sets in these, so it can do so without seeing the others.
_GATHERED = (("env", "files_to_rebuild"), ("changeset", "changes"), ("citation", "citation_refs"))
# Their nodes gain one just by being rendered.
_WITHOUT_PLACES = ("titles", "longtitles", "tocs", "title", "headings")
_READ_ALWAYS = ("env", "reread_always")
_MISSING: Any = object()


@dataclass
class Effects:
    """What one piece of work saw of the tables, and did to them."""

    seen: dict[Name, dict[Any, str | None]] = field(default_factory=dict)  # as it was when first used
    created: dict[Name, Any] = field(default_factory=dict)
    written: dict[Name, dict[Any, Any]] = field(default_factory=dict)  # a list's new items are at END
    removed: list[tuple[Name, Any]] = field(default_factory=list)
    gathered: dict[Name, dict[Any, Any]] = field(default_factory=dict)
    # Nodes of the page itself that it has handed to a table or a place, and the tree that they are part of.
    lent: list[tuple[Name, Any]] = field(default_factory=list)
    tree: Any = None


class Tables(EnvTables):
    def __init__(self, app: Any, observer: Observer, places: Places) -> None:
        super().__init__(app)
        self.observer, self.places, self.values = observer, places, places.values
        self.keys: dict[Name, dict[Any, None]] = {}  # that the current work has used
        self._effects = Effects()
        self._sizes: dict[Name, int] = {}
        self._compares = False  # whether entries are fingerprinted, to find changes inside them
        self._raw: dict[Name, Any] = {}
        self._data = {
            name: Watched(each, functools.partial(self._place, name)) for name, each in self.domains.items()
        }
        self._fixed = {
            name for name, each in self.everything().items() if type(each) in TABLES and name[0] != "env"
        }
        interpreter.let_json_unwrap(Watched, Watched.whole)
        observer.answers.kinds[PLACE] = self._answer

    def fingerprint(self, name: Name, table: Any, key: Any) -> str | None:
        if key == SIZE or (isinstance(table, set) and key != ALL):
            return str(len(table) if key == SIZE else key in table)
        places = name[1] not in _WITHOUT_PLACES
        if key == ALL:
            self.places.checked.discard(name)
            return self.places.get(name, table, places=places).picture.digest
        value = table.get(key, _MISSING)
        is_default = type(value) in TABLES and not value and hasattr(table, "default_factory")
        if value is _MISSING or is_default or (name in (ROLES, DIRECTIVES) and self._is_builtin(value)):
            return None
        return self.values.digest(value, places)

    def is_foreign(self, name: Name) -> bool:
        if name[0] in self.domains:
            return self.observer.owners.of_value(self.env.get_domain(name[0])) != TRUSTED
        return name[0] == "env" and name[1] not in common_state.own_attributes(self.env)

    def _is_builtin(self, code: Any) -> bool:
        """docutils adds its own roles and directives to its tables as they are first used."""
        return self.observer.owners.of_value(code) in (PYTHON, TRUSTED) and type(code) is not roles.CustomRole

    def note(self, name: Name, key: Any, writes: bool = False) -> None:
        if name not in self.keys or self.observer.is_paused:
            return
        effects = self._effects
        if writes:
            effects.written.setdefault(name, {})[key] = None
            if name == _READ_ALWAYS and self.observer.owners.foreign_code_is_running():
                self.observer.ask(ONE_BUILD, "an extension asks for it in every build")
        if key != END:
            self.keys[name][key] = None
            if self._compares and name in self._raw and key not in effects.seen.setdefault(name, {}):
                with self.observer.guarded():
                    now = self.fingerprint(name, self._raw[name], key)
                effects.seen[name][key] = str(self._sizes[name]) if key == SIZE else now
                if key == ALL and effects.written.get(name, {}).keys() - {ALL}:
                    self._leave(name)

    @contextmanager
    def searching(self, name: Name, instead: Name | None = None) -> Iterator[list[Any]]:
        """The keys in the list, of this table or of that `instead`, stand for a use of the whole inside."""
        used, keys = self.keys.get(name), []  # type: ignore[var-annotated]
        is_first = used is not None and ALL not in used and (instead or name) in self.keys
        yield keys
        if used and is_first and keys and ALL in used:
            del used[ALL]
            self._effects.seen.get(name, {}).pop(ALL, None)
            for key in keys:
                self.note(name, key)  # Work that changes the table while pages are written still counts.
                self.note(instead or name, key)

    def _leave(self, name: Name) -> None:
        seen = self.observer.seen
        who = f"the {name[0]} domain" if name[0] in self.domains else seen.owners()
        seen.leaves = seen.leaves or f"{who} keeps data across pages in {name[1]}"

    def _answer(self, subject: str) -> str | None:
        holder, _, attribute = subject.partition(" ")
        if not attribute:
            return repr(sorted(map(str, self.holders.get(holder, ()))))
        value = self.get((holder, attribute), _MISSING)
        if (
            value is _MISSING
            or type(value) is Watched
            or (type(value) in TABLES and holder not in ("app", "builder"))
        ):
            return None if value is _MISSING else A_TABLE
        return self.places.get(subject, value).digest

    def _place(self, holder: str, attribute: Any, _writes: bool = False) -> None:
        """Note the use of an attribute of `holder`, or of all of them."""
        observer, subject = self.observer, f"{holder} {attribute}"
        if attribute in (ALL, SIZE, "__dict__") and not observer.is_paused:
            own = common_state.own_attributes(self.objects[holder]) if holder in self.objects else ()
            for each in ["", *(each for each in self.holders[holder] if each not in own)]:
                self._place(holder, each)
        elif (holder, attribute) in self._fixed or (PLACE, subject) in observer.seen.asked:
            return
        elif self.keys and is_shared((holder, attribute)) and not observer.is_paused:
            is_table = type(self.get((holder, attribute), {})) in (dict, Watched)
            if is_table and holder in self.domains and observer.owners.caller()[0] == TRUSTED:
                return  # Sphinx makes its own tables on first use.
            observer.ask(PLACE, subject)
            is_value = attribute and observer.seen.asked[PLACE, subject] not in (None, A_TABLE)
            if is_value and self.places.get(subject, self.get((holder, attribute))).picture.opaque:
                observer.needs_turn()

    @contextmanager
    def watching_attributes(self, overridden: dict[str, Any]) -> Iterator[None]:
        """Foreign code runs, so what it keeps beside the tables matters, and it may change any entry."""
        assigned: set[Name] = set()

        def watch(holder: str) -> Any:
            own = common_state.own_attributes(self.objects[holder]) - {"__dict__"}

            def used(instance: Any, name: str) -> None:
                if name not in own and instance is self.objects[holder]:
                    self._place(holder, name)

            def setting(instance: Any, name: str) -> None:
                used(instance, name)
                if name in own and is_shared((holder, name)) and self.observer.owners.caller()[0] != TRUSTED:
                    assigned.add((holder, name))

            return interpreter.on_attributes(type(self.objects[holder]), used, setting)

        self._compares = True
        with ExitStack() as stack:
            for holder in self.objects:
                stack.callback(watch(holder))
            yield
        overridden.update({" ".join(name): self.get(name) for name in assigned if name not in self._raw})

    @contextmanager
    def recording(self, more: dict[Name, Any] | None = None) -> Iterator[Effects]:
        """Reading compares each entry that it uses. Writing, which gives `more` tables, notes the keys."""
        effects = self._effects = Effects()
        before = self.everything()
        raw = self._raw = {name: each for name, each in before.items() if type(each) in TABLES}
        if more is None:
            effects.gathered = {name: {} for name in _GATHERED if raw.pop(name, None) is not None}
        raw.update({name: each for name, each in (more or {}).items() if name[0] in self.holders})
        self._compares, self._sizes = more is None, {name: len(each) for name, each in raw.items()}
        self.keys = {name: {} for name in (*raw, *(more or ()))}
        watched = {name: Watched(each, functools.partial(self.note, name)) for name, each in raw.items()}
        try:
            with self.standing_in({**watched, **effects.gathered}, self._data):
                yield effects
        finally:
            self.keys = {}
        self._gather(effects)
        now = self.everything()
        for name in {**before, **now}:
            value = now.get(name, _MISSING)
            if name not in before and type(value) in TABLES:
                effects.created[name] = copy.copy(value)
                effects.gathered.update({name: effects.created.pop(name)} if name in _GATHERED else {})
            elif value is not before.get(name, _MISSING):
                self._leave(name)
        for name in raw:
            self._find_changes(name, raw[name], effects)

    def _find_changes(self, name: Name, table: Any, effects: Effects) -> None:
        seen, keys = effects.seen.get(name, {}), effects.written.pop(name, {})
        changed = [key for key in seen if key != SIZE and seen[key] != self.fingerprint(name, table, key)]
        keys.update(dict.fromkeys(changed))
        if name in (ROLES, DIRECTIVES):
            keys = {key: None for key in keys if seen.get(key) or self.fingerprint(name, table, key)}
            if any(type(table.get(key)) is not roles.CustomRole for key in keys if key in table):
                self._leave(name)
        if ALL in keys:
            effects.written[name] = {}
            self._leave(name)
        elif keys and isinstance(table, (list, set)):
            effects.written[name] = {END: table[self._sizes[name] :]} if isinstance(table, list) else keys
        elif keys:
            effects.removed += [(name, key) for key in keys if key not in table]
            # In the table's own order, which is where new keys came last.
            added = [*itertools.islice(reversed(table), max(0, len(table) - self._sizes[name]))][::-1]
            effects.written[name] = {key: table[key] for key in (*added, *keys) if key in table}
            # A copy could not stand in for an object that others may hold too. Nothing else holds a role.
            replaced = [table.get(key) for key in changed if seen[key] and name != ROLES]
            if Picture(self.values, replaced).instances:
                self._leave(name)

    def find_lent(self, effects: Effects, tree: Any) -> None:
        """Sphinx writes a page from the very tree that it read, so a change to such a node shows in both."""
        held = [(("", ""), node) for node in self.places.nodes()]
        for name, entries in [*effects.created.items(), *effects.written.items()]:
            if name[1] not in _WITHOUT_PLACES:
                held += [(name, node) for node in Picture(self.values, entries).nodes]
        effects.lent = [(name, node) for name, node in held if tree is not None and _top(node) is tree]
        effects.tree = tree if effects.lent else None

    def conflict(self, effects: Effects) -> str | None:
        """Why the page would not see now what it saw then."""
        for name in {**effects.created, **effects.written, **effects.seen}:
            table = self.get(name)
            if (table is None) != (name in effects.created):
                return "an earlier page changed"
            for key, old in effects.seen.get(name, {}).items():
                if old != self.fingerprint(name, table, key):
                    return f"another page changed {name[1] if key in (ALL, SIZE) else f'its use of {key}'}"
        return None

    def replay(self, effects: Effects) -> None:
        for name, table in effects.created.items():
            self.set(name, table)
        for name, entries in effects.written.items():
            table = self.get(name)
            table.extend(entries.get(END, ())) if isinstance(table, list) else table.update(entries)
        for name, key in effects.removed:
            self.get(name).pop(key, None)
        self._gather(effects)

    def _gather(self, effects: Effects) -> None:
        for name, entries in effects.gathered.items():
            table = self.holders[name[0]].setdefault(name[1], {})
            for key, part in entries.items():
                whole = table.setdefault(key, type(part)())
                if whole is not part:
                    (whole.update if isinstance(whole, set) else whole.extend)(part)


def _top(node: Any) -> Any:
    while node.parent is not None:
        node = node.parent
    return node
