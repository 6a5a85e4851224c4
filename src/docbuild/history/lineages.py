"""Follows each API object through the versions, as the steps in which something happened to it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from docbuild.content import signatures
from docbuild.content.pages import ApiObject
from docbuild.history import definitions
from docbuild.records import Api, Documented

#: `docs/formats.md` lists its keys.
Step = dict[str, Any]
_OPEN_ENDED = ("**", "...")


@dataclass
class _Lineage:
    steps: list[Step] = field(default_factory=list)
    parameters: tuple[str, ...] | None = None  #: As last known,
    known_in: str = ""  #: in this version.


def trace(versions: Mapping[str, Api]) -> list[list[Step]]:
    """`versions` run from the oldest."""
    every: list[_Lineage] = []
    named: dict[str, _Lineage] = {}
    oldest = next(iter(versions.values()))
    before, old = "", Api({})
    for version, new in versions.items():
        gone, fresh = (sorted(a.objects.keys() - b.objects.keys()) for a, b in ((old, new), (new, old)))
        successors = _successors(old, new, gone, [name for name in fresh if name not in named])
        moved = {to: name for name, to in successors.items() if _is_move(name, successors)}
        for name in gone:
            if successors.get(name) not in moved:
                how = _departure(name, old, new)
                step: Step = {"in": version, "how": how}
                if how == "removed" and (to := successors.get(name)):
                    step["likely"] = {"name": to, "at": new.objects[to].address}
                named[name].steps.append(step)
        for name, item in new.objects.items():
            if name in moved:
                named[name], how = named.pop(moved[name]), "moved"
            elif name not in named:
                every.append(named.setdefault(name, _Lineage()))
                how = _arrival(name, old, oldest) if before else ""
            elif name not in old.objects:
                how = "restored" if named[name].steps[-1]["how"] == "removed" else "placed"
            else:
                how = "placed" * (item.address != old.objects[name].address)
            lineage = named[name]
            if how or not lineage.steps:
                lineage.steps.append(
                    {"in": version, "how": how or "placed", "name": name, "at": item.address}
                )
            if item.parameters is not None:
                if change := _change(lineage.parameters, item.parameters):
                    since = {"since": lineage.known_in} if lineage.known_in != before else {}
                    lineage.steps.append({"in": version, "how": "changed", **since, **change})
                lineage.parameters, lineage.known_in = item.parameters, version
        before, old = version, new
    return [lineage.steps for lineage in every]


def _arrival(name: str, previous: Api, oldest: Api) -> str:
    if not definitions.has(previous.definitions, name):
        return "added"
    return "" if definitions.has(oldest.definitions, name) else "documented"


def _departure(name: str, old: Api, new: Api) -> str:
    owner = name.rpartition(".")[0]
    # A class that is still documented, and now made at run time, may have any member.
    is_veiled = definitions.has(old.definitions, owner) and not definitions.has(new.definitions, owner)
    may_remain = definitions.has(new.definitions, name) or (is_veiled and owner in new.objects)
    return "undocumented" if may_remain else "removed"


def _change(old: tuple[str, ...] | None, new: tuple[str, ...]) -> dict[str, list[str]]:
    """Where `**kwargs` may have taken a parameter, all that is known is whether the signature names it."""
    if old is None:
        return {}
    change = {}
    for sure, unsure, having, lacking in (("added", "named", new, old), ("removed", "unnamed", old, new)):
        if names := [name for name in having if name not in lacking and name[:1].isalpha()]:
            change[unsure if any(name.startswith(_OPEN_ENDED) for name in lacking) else sure] = names
    return change


def _successors(old: Api, new: Api, gone: Collection[str], fresh: Collection[str]) -> dict[str, str]:
    found = signatures.renames(
        [_comparable(name, old.objects[name]) for name in gone if old.objects[name].kind != "module"],
        [_comparable(name, new.objects[name]) for name in fresh if new.objects[name].kind != "module"],
    )
    # An inventory alone gives too little to guess a rename from.
    return {
        name: to
        for name, to in found.items()
        if _is_move(name, found) or (old.objects[name].summary and new.objects[to].summary)
    }


def _is_move(name: str, successors: Mapping[str, str]) -> bool:
    """Whether the object and its class have kept their own names. Anything else is a guess."""
    owner, _, own = name.rpartition(".")
    return successors[name].endswith(f".{own}") and (owner not in successors or _is_move(owner, successors))


def _comparable(name: str, item: Documented) -> ApiObject:
    return ApiObject(name, item.kind, " ".join(item.parameters or ()), item.summary, item.address)
