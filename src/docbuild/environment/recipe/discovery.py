"""Finds where a revision declares what its docs need, by asking each reader in turn."""

from collections.abc import Callable, Collection
from pathlib import Path

from docbuild import readthedocs
from docbuild.environment.recipe import files
from docbuild.environment.recipe.readers import (
    dev_requirements,
    pyproject_toml,
    readthedocs_yaml,
    requirements_txt,
    tox,
)
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirements import Wanted
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings

#: The line of the `install` setting that stands for what is found without it.
FOUND = "..."

# Each reader adds what it finds to a `Wanted`, and returns the name of its source for messages.
# The first that finds anything wins. A Read the Docs configuration comes before them all.
_READERS: tuple[Callable[[Context, Wanted], str], ...] = (
    pyproject_toml.read_dependency_group,
    requirements_txt.read,
    pyproject_toml.read_extra,
    tox.read,
    pyproject_toml.read_tool_group,
    dev_requirements.read,
)


def find(
    checkout: Checkout, settings: Settings, rtd: readthedocs.Config | None, extras: Collection[str]
) -> tuple[Wanted, str]:
    """What the docs need, and the name of the place that says so. `extras` are the library's."""
    if settings.install is None:
        return _declared(checkout, rtd, extras)
    wanted, origin = (
        _declared(checkout, rtd, extras) if FOUND in settings.install else (Wanted(checkout.root), "")
    )
    wanted.add(
        [line for line in settings.install if line != FOUND], checkout.project, "the `install` setting"
    )
    return wanted, f"{origin} and the `install` setting".removeprefix(" and ")


def _declared(
    checkout: Checkout, rtd: readthedocs.Config | None, extras: Collection[str]
) -> tuple[Wanted, str]:
    if checkout.conf is None:
        return Wanted(checkout.root), ""
    pyproject = files.toml(checkout.project / "pyproject.toml")
    context = Context(checkout.root, checkout.project, checkout.conf.parent, pyproject, extras)
    # A file may install the repository's own projects and nothing else. They are kept as the search goes on.
    local: dict[Path, set[str]] = {}
    if rtd:
        try:
            wanted = readthedocs_yaml.read(context, rtd)
        except DocbuildError as error:
            # The file is often out of date, because the project moved to the settings on that service's site.
            log.warning("%s Looking elsewhere for what the docs need.", error.cause)
        else:
            if wanted:
                return wanted, rtd.file.name
            local = wanted.local
    for read in _READERS:
        wanted = Wanted(checkout.root, local=dict(local))
        if (origin := read(context, wanted)) and wanted:
            return wanted, origin
        local = wanted.local
    return Wanted(checkout.root, local=local), ""
