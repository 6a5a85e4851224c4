"""Puts the programs that the docs need on the build's PATH, from conda-forge if the machine lacks them."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from docbuild import cache
from docbuild.environment.install import conda, dates
from docbuild.environment.recipe import programs
from docbuild.environment.recipe.conda_request import CondaRequest
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings


def provide(
    checkout: Checkout,
    settings: Settings,
    recorded: Sequence[str],
    held: ExitStack,
    beside: Sequence[Path] = (),
) -> tuple[Checkout, tuple[str, ...]]:
    """The checkout with the variables for its programs, and their packages. `beside` may have some."""
    path = checkout.variables.get("PATH") or os.environ.get("PATH", os.defpath)
    if settings.programs is None:
        request = _found(checkout, os.pathsep.join([*map(str, beside), path]), recorded)
    else:
        request = CondaRequest("the `programs` setting", settings.programs)
    cutoffs, prefix = dates.cutoffs_for(checkout.revision, settings), None
    if not set(request.names) <= {pin.partition("=")[0] for pin in recorded}:
        recorded = ()
    while request.specs and not prefix:
        try:
            prefix = conda.provide(request, cutoffs, settings, held, recorded)
        except DocbuildError as error:
            if settings.programs is not None:
                raise
            lost = [name for name in request.specs if name in error.cause] or request.specs
            log.warning("Going on without %s. %s", ", ".join(lost), error.cause)
            log.debug("%s", error.details)
            request = replace(request, specs=tuple(name for name in request.specs if name not in lost))
    if prefix is None:
        return checkout, ()
    log.info(
        "Programs from conda-forge: %s",
        ", ".join(p.rpartition("=")[0] for p in prefix.pins if p.partition("=")[0] in request.names),
    )
    # What these packages depend on comes last, so that it takes the place of nothing on the machine.
    first = prefix.path if os.name == "nt" else [_own_commands(prefix, request.names, checkout)]
    path = os.pathsep.join([*map(str, first), path, *map(str, prefix.path)])
    activation = {name: value for name, value in prefix.activation.items() if not name.startswith("CONDA_")}
    return replace(checkout, variables={**activation, **checkout.variables, "PATH": path}), prefix.pins


def _found(checkout: Checkout, path: str, recorded: Sequence[str]) -> CondaRequest:
    """What the machine lacks, or what a published version got from conda-forge. Names what cannot be had."""
    before = {pin.partition("=")[0] for pin in recorded}
    needed = programs.needed(checkout)
    lacking = [
        name for name in needed if programs.PACKAGES.get(name) in before or not shutil.which(name, path=path)
    ]
    absent = [f"{name} (for {needed[name]})" for name in lacking if name not in programs.PACKAGES]
    absent += [f"{name} (in `apt_packages`)" for name in programs.lacking_from_apt(checkout)]
    if absent:
        log.warning(
            "Not installed: %s. If the docs need that, install it, or name its package in `programs`.",
            ", ".join(absent),
        )
    wanted = {programs.PACKAGES[name] for name in lacking if name in programs.PACKAGES}
    return CondaRequest("the docs' programs", tuple(sorted(wanted)))


def _own_commands(prefix: conda.Prefix, names: Sequence[str], checkout: Checkout) -> Path:
    folder = checkout.root.with_name("programs")
    cache.remove(folder)
    folder.mkdir()
    for pin in prefix.pins:
        if pin.partition("=")[0] in names:
            record = prefix.folder / "conda-meta" / f"{pin.replace('=', '-')}.json"
            for file in map(Path, json.loads(record.read_bytes())["files"]):
                if file.parent.name == "bin" == file.parts[0] and not (folder / file.name).is_symlink():
                    (folder / file.name).symlink_to(prefix.folder / file)
    return folder


def mathjax(settings: Settings, held: ExitStack) -> Path:
    """A folder that has MathJax. It is always the same one, so that a zip's bytes stay the same."""
    request = CondaRequest("MathJax for the zip", ("mathjax==3.2.2",))
    return conda.provide(request, [dates.Cutoff(None)], settings, held).folder
