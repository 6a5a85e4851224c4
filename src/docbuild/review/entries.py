"""Words the changes for a report, each once: a class stands for its members, and a rename for both names."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from docbuild.content.pages import ApiObject
from docbuild.review.diff import Changes


class Entry(NamedTuple):
    old: ApiObject | None
    new: ApiObject | None
    members: int = 0  #: How many go with it.
    signatures: tuple[str, str] | None = None  #: Before and after, if they differ.

    @property
    def how(self) -> str:
        if not (self.old and self.new):
            return "added" if self.new else "removed"
        before, after = (item.name.rpartition(".")[2] for item in (self.old, self.new))
        return "changed" if self.old.name == self.new.name else "moved" if before == after else "renamed"


def api_entries(changes: Changes) -> list[Entry]:
    added = {item.name: item for item in changes.api_added}
    pairs: list[tuple[ApiObject | None, ApiObject | None]] = [
        *((old, added.pop(changes.renamed.get(old.name, ""), None)) for old in changes.api_removed),
        *changes.api_changed,
    ]
    pairs[:0] = [(None, item) for item in added.values()]
    entries = {(old.name, new.name): Entry(old, new) for old, new in _moved_modules(changes)}
    for old, new in pairs:
        names = (old.name if old else "", new.name if new else "")
        signatures = changes.signatures.get(names[1])
        owner = next((each for each in _owners(*names) if each in entries), None)
        is_carried = not (old and new) or Entry(old, new).how != "renamed"
        if owner and is_carried and not signatures:
            entries[owner] = entries[owner]._replace(members=entries[owner].members + 1)
        else:
            entries[names] = Entry(old, new, 0, signatures)
    return list(entries.values())


def _moved_modules(changes: Changes) -> Iterator[tuple[ApiObject, ApiObject]]:
    gone = {address.partition("#module-")[2] for address in changes.broken}
    moves = Counter((old.rpartition(".")[0], new.rpartition(".")[0]) for old, new in changes.renamed.items())
    for (old, new), count in moves.items():
        if old in gone and old != new and count > 1:
            yield ApiObject(old, "module", "", "", ""), ApiObject(new, "module", "", "", "")


def _owners(old: str, new: str) -> Iterator[tuple[str, str]]:
    while "." in old + new:
        old, new = old.rpartition(".")[0], new.rpartition(".")[0]
        yield old, new


def broken_addresses(changes: Changes) -> dict[str, str | None]:
    """Without those of members whose class's redirect takes them along, or whose class is gone too."""

    def follows_owner(address: str, target: str | None) -> bool:
        page, _, anchor = address.partition("#")
        owner, dot, member = anchor.rpartition(".")
        theirs = changes.broken.get(f"{page}#{owner}", "")
        return bool(dot) and theirs != "" and target == (theirs and f"{theirs}.{member}")

    return {
        address: target for address, target in changes.broken.items() if not follows_owner(address, target)
    }
