"""Lists the library's modules and their members, for the default API reference."""

from __future__ import annotations

import os

from ..protocol import ApiListing, ListApi, Member, Module
from .public_names import Library, attribute, declared, is_private, kind


def _public_bases(value: type, shown: set[int], library: Library) -> list[str]:
    """Where to stop showing inherited members, for a class that has methods from a base with no page."""
    bases = value.__mro__[1:]
    hidden = [base for base in bases if id(base) not in shown and library.owns(str(base.__module__))]
    if not (bases and bases[0] in hidden and is_private(bases[0].__module__ + "." + bases[0].__name__)):
        return []
    return sorted({base.__name__ for base in bases if base not in hidden})


def run(task: ListApi) -> ApiListing:
    os.chdir(task.folder)
    library = Library(task.modules, task.ignore)
    homes = library.homes()
    shown = {id(value) for members in homes.values() for _, value in members}
    modules = []
    for name, members in homes.items():
        module = library.modules[name]
        automatic, listed = declared(module), set(dir(module))
        if automatic is None:
            public = ((key, value) for key, value in list(vars(module).items()) if not key.startswith("_"))
            automatic = [key for key, value in public if attribute(value, "__module__") == name]
        described = [
            Member(
                name=member,
                kind=kind(value),
                size=0 if kind(value) == "data" else len(str(attribute(value, "__doc__"))),
                bases=_public_bases(value, shown, library) if kind(value) == "class" else [],
                home=str(attribute(value, "__module__")),
            )
            for member, value in members
        ]
        # Where autodoc would choose the same members, the page need not list them.
        same = set(automatic) == {member for member, _ in members}
        modules.append(
            Module(name, described, automatic=same, lazy=any(key not in listed for key, _ in members))
        )
    return ApiListing(modules, library.failures)
