"""Adds the dependencies of the checkout's own libraries to what the docs need."""

from collections.abc import Callable
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import conf_py, sources
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirement_line import extras_of, name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.errors import DocbuildError
from docbuild.records import Checkout


def gather(
    wanted: Wanted, library: Library, checkout: Checkout, load: Callable[[Path], Library]
) -> list[Library]:
    """Add the dependencies of the checkout's libraries to `wanted`, and return those libraries.

    A requirement on one of those libraries is replaced by the extras that it asks for, because the copy
    on an index is never the revision's code.
    """
    libraries = {library.folder: library}
    places = sources.members(checkout)
    # A project that does not install itself for its docs mocks what would be too heavy to install.
    mocked = () if library.folder in wanted.local else conf_py.read(checkout.conf).mocked
    skipped = {canonicalize_name(module.split(".")[0]) for module in mocked}
    wanted.local.setdefault(library.folder, set())
    # The extras whose lines were added. The empty name stands for a library's own dependencies.
    done = {(folder, "") for folder in wanted.bare - {library.folder}}
    while True:
        libraries |= {folder: load(folder) for folder in wanted.local if folder not in libraries}
        places |= {item.canonical_name: item.folder for item in libraries.values() if item.name}
        for line in [line for line in wanted.packages if name_of(line) in places]:
            place = places[name_of(line)]
            if not (place.is_relative_to(checkout.root) and place.exists()):
                if name_of(line) in wanted.chosen:
                    continue
                raise DocbuildError(
                    "bad-requirements",
                    f"[tool.uv.sources] takes {name_of(line)} from a path that is not in this revision.",
                    "Name a source that a clone can reach. "
                    f'To take it from the index, set `install = ["...", "{name_of(line)}"]`.',
                )
            wanted.packages.remove(line)
            wanted.local.setdefault(place, set()).update(extras_of(line))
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
