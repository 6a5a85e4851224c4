"""Finds where a revision declares what its docs need, by asking each reader in turn."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from docbuild import readthedocs
from docbuild.environment.recipe import conda_files, files
from docbuild.environment.recipe.conda_request import CondaRequest
from docbuild.environment.recipe.readers import (
    commands,
    dev_requirements,
    makefile,
    pyproject_toml,
    readthedocs_yaml,
    requirements_txt,
    tox,
)
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings

#: The line of the `install` setting that stands for what is found without it.
FOUND = "..."

_Reader = Callable[[Context, Wanted], str]
# Each reader adds what it finds to a `Wanted`, and returns the name of its source for messages.
# The first that finds anything wins. A Read the Docs configuration comes before them all, and the
# development requirements after them and after conda.
_READERS: tuple[_Reader, ...] = (
    makefile.read,
    pyproject_toml.read_dependency_group,
    requirements_txt.read,
    pyproject_toml.read_extra,
    tox.read,
    pyproject_toml.read_tool_group,
)


class Install(NamedTuple):
    """A command that the recipe has run, and that may install something."""

    cwd: Path
    words: tuple[str, ...]


def add_installs(
    wanted: Wanted,
    installs: Sequence[Install],
    checkout: Checkout,
    settings: Settings,
    extras: Collection[str],
) -> None:
    if settings.install is None or FOUND in settings.install:
        for cwd, words in installs:
            commands.read(
                _context(checkout, extras), wanted, words, f"`{' '.join(words[:2])}` in the recipe", cwd
            )


def _context(checkout: Checkout, extras: Collection[str]) -> Context:
    docs = checkout.conf.parent if checkout.conf else checkout.docs
    return Context(
        checkout.root, checkout.project, docs, files.toml(checkout.project / "pyproject.toml"), extras
    )


def conda(checkout: Checkout, settings: Settings, extras: Collection[str]) -> CondaRequest | None:
    """The conda environment. One that nobody names is used only if nothing else lists the docs' packages."""
    replaced = settings.install is not None and FOUND not in settings.install
    if settings.conda is False or (settings.conda is True and replaced):
        return None
    if found := conda_files.named(checkout, settings):
        return found
    found = conda_files.usual(checkout)
    return found if found and not _declared(checkout, checkout.hosted, extras, _READERS)[1] else None


def find(
    checkout: Checkout,
    settings: Settings,
    rtd: readthedocs.Config | None,
    extras: Collection[str],
    conda: CondaRequest | None = None,
) -> tuple[Wanted, str]:
    """What the docs need from pip, and the name of the place that says so. `extras` are the library's."""
    wanted, origins = Wanted(checkout.root), []
    if settings.install is None or FOUND in settings.install:
        wanted, origin = _declared(checkout, rtd, extras, () if conda else (*_READERS, dev_requirements.read))
        origins.append(origin)
    if conda:
        wanted.add(conda.pip, conda.folder, conda.origin)
        origins.insert(0, conda.origin)
    if settings.install is not None:
        origins.append("the `install` setting")
        wanted.add([line for line in settings.install if line != FOUND], checkout.project, origins[-1])
        wanted.chosen = set(map(name_of, settings.install))
    return wanted, " and ".join(filter(None, origins))


def _declared(
    checkout: Checkout, rtd: readthedocs.Config | None, extras: Collection[str], readers: Sequence[_Reader]
) -> tuple[Wanted, str]:
    if checkout.conf is None:
        return Wanted(checkout.root), ""
    context = _context(checkout, extras)
    # A file may install the repository's own projects and nothing else. They are kept as the search goes on.
    wanted = Wanted(checkout.root)
    if rtd:
        try:
            wanted = readthedocs_yaml.read(context, rtd, checkout.follows_hosted and os.name == "posix")
        except DocbuildError as error:
            # The file is often out of date, because the project moved to the settings on that service's site.
            log.warning("%s Looking elsewhere for what the docs need.", error.cause)
        else:
            if wanted:
                return wanted, rtd.file.name
    for read in readers:
        wanted = Wanted(checkout.root, local=dict(wanted.local), bare=wanted.bare)
        if (origin := read(context, wanted)) and wanted:
            return wanted, origin
    return Wanted(checkout.root, local=wanted.local, bare=wanted.bare), ""
