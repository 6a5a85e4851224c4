"""Provides the conda environment that a revision's recipe asks for, on which pip's packages then go."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from packaging.specifiers import SpecifierSet

from docbuild import process
from docbuild.environment.install import conda, dates, pythons
from docbuild.environment.recipe import discovery, metadata
from docbuild.environment.recipe.conda_request import CondaRequest, name_in
from docbuild.records import Checkout, Packages
from docbuild.settings import Settings


@dataclass(frozen=True)
class Base:
    request: CondaRequest
    prefix: conda.Prefix

    def activated(self, checkout: Checkout, folder: Path) -> Checkout:
        """The checkout with the variables for this environment, or for its copy in `folder`."""
        prefix = replace(self.prefix, folder=folder)
        given = {
            name: value.replace(str(self.prefix.folder), str(folder))
            for name, value in prefix.activation.items()
        }
        known = {
            **process.build_variables(checkout.variables),
            **self.request.variables,
            "CONDA_PREFIX": str(folder),
        }
        given |= {
            name: Template(value).safe_substitute(known) for name, value in self.request.variables.items()
        }
        rest = checkout.variables.get("PATH") or os.environ.get("PATH", os.defpath)
        given |= {"CONDA_PREFIX": str(folder), "PATH": os.pathsep.join([*map(str, prefix.path), rest])}
        # Unlike a venv, it would see the packages in the user's home.
        return replace(checkout, variables={**checkout.variables, **given, "PYTHONNOUSERSITE": "1"})


def provide(
    checkout: Checkout, settings: Settings, recorded: Packages | None, allowed: SpecifierSet, held: ExitStack
) -> Base | None:
    """None if the recipe needs no conda, or if the version was published without."""
    if recorded and not recorded.conda:
        return None
    library = metadata.read(checkout.project)
    request = discovery.conda(checkout, settings, library.extras)
    if request is None:
        return None
    specs = [spec for spec in request.specs if name_in(spec) != library.canonical_name]
    if settings.python and any(name in request.names for name in ("python", "sphinx", "pip")):
        specs = [f"python {settings.python}.*", *(spec for spec in specs if name_in(spec) != "python")]
        request = replace(request, lock=None)
    elif not any(name_in(spec) == "python" and any(map(str.isdigit, spec)) for spec in specs):
        request = replace(
            request,
            constraints=(*request.constraints, *(f"python {each}" for each in sorted(map(str, allowed)))),
        )
    request = replace(request, specs=tuple(specs))
    cutoffs = dates.cutoffs_for(checkout.revision, settings)
    prefix = conda.provide(
        request, cutoffs, settings, held, recorded.conda if recorded else (), library.canonical_name
    )
    if prefix.python and prefix.python.minor < pythons.OLDEST:
        raise pythons.too_old(f"{request.origin} asks for an older Python")
    return Base(request, prefix)
