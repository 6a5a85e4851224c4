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


def trace(versions: Mapping[str, Api], earlier: Collection[str] = ()) -> list[list[Step]]:
    """`versions` run from the lowest. Those in `earlier` came out before the one that they follow."""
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
                step: Step = {"in": version, "how": _departure(name, old, new)}
                if step["how"] == "removed" and (to := successors.get(name)):
                    step["likely"] = {"name": to, "at": new.objects[to].address}
                named[name].steps.append(step)
        for name, item in new.objects.items():
            step = {"in": version, "how": "placed", "name": name, "at": item.address}
            if name in moved:
                named[name] = named.pop(moved[name])
                step |= {"how": "moved"} | (
                    {"kept": True} if definitions.has(new.definitions, moved[name]) else {}
                )
            elif name not in named:
                every.append(named.setdefault(name, _Lineage()))
                step["how"] = _arrival(name, old, oldest) if before else "placed"
            elif name not in old.objects and (last := named[name].steps[-1])["how"] == "removed":
                # It was not removed, if the release before only got it as a backport.
                last["how"], step["how"] = (
                    ("absent", "added") if last["in"] in earlier else ("removed", "restored")
                )
            if name not in old.objects or item.address != old.objects[name].address:
                named[name].steps.append(step)
            _follow_parameters(named[name], item, version, before, earlier)
        before, old = version, new
    return [lineage.steps for lineage in every]


def _follow_parameters(
    lineage: _Lineage, item: Documented, version: str, before: str, earlier: Collection[str]
) -> None:
    is_next = lineage.known_in == before
    # After a page that left the list out, `()` is most likely the same.
    if item.parameters is None or (not item.parameters and lineage.parameters and not is_next):
        return
    if change := _change(lineage.parameters, item.parameters):
        for step in lineage.steps:
            if step["in"] in earlier and "removed" in step:
                step["removed"] = [name for name in step["removed"] if name not in item.parameters]
        lineage.steps.append(
            {"in": version, "how": "changed", **change} | ({} if is_next else {"since": lineage.known_in})
        )
    lineage.parameters, lineage.known_in = item.parameters, version


def _arrival(name: str, previous: Api, oldest: Api) -> str:
    if not definitions.has(previous.definitions, name):
        return "added"
    return "placed" if definitions.has(oldest.definitions, name) else "documented"


def _departure(name: str, old: Api, new: Api) -> str:
    owner = name.rpartition(".")[0]
    # A class that is still documented, and now made at run time, may have any member.
    is_veiled = definitions.has(old.definitions, owner) and not definitions.has(new.definitions, owner)
    may_remain = definitions.has(new.definitions, name) or (
        is_veiled and owner in new.objects and bool(new.definitions.names)
    )
    return "undocumented" if may_remain else "removed"


def _change(old: tuple[str, ...] | None, new: tuple[str, ...]) -> dict[str, list[str]]:
    """Where `**kwargs` or `*args` may have taken a parameter, only whether it is named is known."""
    if old is None:
        return {}
    # Callers cannot tell what a positional-only parameter is called.
    places = max(each.index("/") if "/" in each else 0 for each in (old, new))
    pairs = ((a, b) for a, b in zip(old[:places], new, strict=False) if a not in new and b not in old)
    renamed = {name for pair in pairs if all(map(str.isidentifier, pair)) for name in pair}
    change = {}
    for sure, unsure, having, lacking in (("added", "named", new, old), ("removed", "unnamed", old, new)):
        if names := [name for name in having if name not in (*lacking, *renamed) and name[:1].isalpha()]:
            is_open = any(name.startswith(_OPEN_ENDED) for name in lacking)
            change[unsure if is_open or _takes_any(lacking) > _takes_any(having) else sure] = names
    return change


def _takes_any(parameters: tuple[str, ...]) -> bool:
    return any(name.count("*") == 1 for name in parameters)


def _successors(old: Api, new: Api, gone: Collection[str], fresh: Collection[str]) -> dict[str, str]:
    found = signatures.renames(
        [_comparable(name, old.objects[name]) for name in gone if old.objects[name].kind != "module"],
        [_comparable(name, new.objects[name]) for name in fresh if new.objects[name].kind != "module"],
    )

    def holds(name: str) -> bool:
        """Readers take these for facts, so they need more than `diff` does."""
        if (owner := name.rpartition(".")[0]) in found:
            return holds(owner)
        a, b = old.objects[name], new.objects[found[name]]
        alike = signatures.ratio(a.summary.lower().split(), b.summary.lower().split())
        if not _is_move(name, found):
            return bool(a.summary) and alike >= 0.8
        if not (a.summary and b.summary):  # An inventory alone has no summary.
            return True
        names = _names(a)
        return alike >= 0.5 or (bool(names) and names == _names(b))

    return {name: to for name, to in found.items() if holds(name)}


def _is_move(name: str, successors: Mapping[str, str]) -> bool:
    """Whether the object and its class have kept their own names. Anything else is a guess."""
    owner, _, own = name.rpartition(".")
    return successors[name].endswith(f".{own}") and (owner not in successors or _is_move(owner, successors))


def _comparable(name: str, item: Documented) -> ApiObject:
    return ApiObject(name, item.kind, _names(item), item.summary, item.address)


def _names(item: Documented) -> str:
    return " ".join(name for name in item.parameters or () if name != "/")
