"""Puts what a recipe wants together with its lock file, its uv settings and the tools that conf.py uses."""

from collections.abc import Sequence

from docbuild.environment.install import pythons, resolution, uv
from docbuild.environment.recipe import conf_py, discovery, docs_tools, lockfiles, optional_imports, sources
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirement_line import name_of, pinned_version
from docbuild.environment.recipe.requirements import Wanted
from docbuild.records import Checkout
from docbuild.settings import Settings


def assemble(
    wanted: Wanted,
    libraries: Sequence[Library],
    locked: Sequence[str],
    checkout: Checkout,
    settings: Settings,
    python: pythons.Python,
) -> tuple[resolution.Request, list[str], int | None]:
    """The request, the packages that docbuild has added, and the last Python that its Sphinx starts on."""
    own = tuple(sorted(item.canonical_name for item in libraries if item.name))
    modules = [module for item in libraries for module in item.modules]
    tools = docs_tools.used_by(checkout, settings, modules)
    supplied = sorted(set(tools.values()) - set(map(name_of, wanted.packages)) - set(own))
    if settings.install is None and not settings.allow_failed_imports and not python.copy:
        supplied += [
            line
            for line in optional_imports.lacking(libraries[0], wanted, checkout)
            if name_of(line) not in tools.values()
        ]
    conf = conf_py.read(checkout.conf)
    # A pin wins over the lock file, since a requirements file is updated separately and may be newer.
    settled = {*own, *(name_of(line) for line in wanted.packages if pinned_version(line, or_series=True))}
    preferred = tuple(line for line in locked or conf.constraints if name_of(line) not in settled)
    last = pythons.newest_for([*wanted.packages, *wanted.constraints, *preferred])
    # Old extensions import pkg_resources without declaring it, and setuptools 82 dropped it.
    old = last or any(module.startswith("pkg_resources") for module in conf.modules)
    setuptools = (
        ["setuptools<82"] if old and "setuptools" not in settled else ["setuptools"] * (not python.copy)
    )
    packages = {*wanted.packages, *supplied, *setuptools, *([] if checkout.conf else ["sphinx>=7"])}

    # What the user names, or the recipe names with an address, is not taken from `[tool.uv.sources]`.
    spared = {*own, *wanted.chosen, *(name_of(line) for line in wanted.packages if "@" in line)}
    named = [
        line
        for line in sources.constraints(checkout, lockfiles.commits(checkout))
        if name_of(line) not in spared
    ]
    overrides = [
        line for line in sources.listed(checkout, "override-dependencies") if name_of(line) not in spared
    ]
    options = [*wanted.options, *sources.index_options(checkout, spared)]
    if not wanted.by_uv and any(line.startswith("--extra-index-url") for line in options):
        options.append(uv.PIP_INDEXES)
    request = resolution.Request(
        python,
        tuple(sorted(packages)),
        (*(line for line in wanted.constraints if name_of(line) not in own), *named),
        preferred,
        tuple(dict.fromkeys(options)),
        own,
        tuple(overrides),
        may_loosen=settings.install is None or discovery.FOUND in settings.install,
        origins=dict.fromkeys(named, "[tool.uv]") | wanted.origins,
    )
    return request, list(map(name_of, supplied)), last
