"""Adds the dependencies of the checkout's own libraries to what the docs need."""

from collections.abc import Callable
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import conf_py, uv_workspace
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirement_line import extras_of, name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.records import Checkout


def gather(
    wanted: Wanted, library: Library, checkout: Checkout, load: Callable[[Path], Library]
) -> list[Library]:
    """Add the dependencies of the checkout's libraries to `wanted`, and return those libraries.

    A requirement on one of those libraries is replaced by the extras that it asks for, because the copy
    on an index is never the revision's code.
    """
    libraries = {library.folder: library}
    places = uv_workspace.members(checkout)
    # A project that does not install itself for its docs mocks what would be too heavy to install.
    mocked = () if library.folder in wanted.local else conf_py.read(checkout.conf).mocked
    skipped = {canonicalize_name(module.split(".")[0]) for module in mocked}
    wanted.local.setdefault(library.folder, set())
    # The extras whose lines were added. The empty name stands for a library's own dependencies.
    done: set[tuple[Path, str]] = set()
    while True:
        libraries |= {folder: load(folder) for folder in wanted.local if folder not in libraries}
        places |= {item.canonical_name: item.folder for item in libraries.values() if item.name}
        for line in [line for line in wanted.packages if name_of(line) in places]:
            wanted.packages.remove(line)
            wanted.local.setdefault(places[name_of(line)], set()).update(extras_of(line))
        pending = {
            (folder, extra) for folder, extras in wanted.local.items() for extra in ("", *extras)
        } - done
        if not pending:
            return list(libraries.values())
        for folder, extra in sorted(pending):
            if item := libraries.get(folder):
                lines = item.extras.get(extra, ()) if extra else item.requires
                lines = tuple(line for line in lines if extra or name_of(line) not in skipped)
                wanted.add(lines, folder, f"the dependencies of {item.name}")
                done.add((folder, extra))
