"""Builds on the environment that --venv names, supplying the library and Sphinx only where it lacks them."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from docbuild import process
from docbuild.environment.install import dates, resolution, venv_probe
from docbuild.environment.library import linking, loading
from docbuild.environment.recipe import docs_tools, metadata
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.progress import log
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings


def use(folder: Path, checkout: Checkout, settings: Settings, held: ExitStack, unbuilt: bool) -> Environment:
    main = metadata.with_modules(metadata.read(checkout.project), settings.modules)
    tools = docs_tools.used_by(checkout, settings, main.modules)
    modules = [*main.modules, *(module for module in tools if "." not in module)]
    venv = venv_probe.inspect(folder, modules, process.build_variables(settings.env, settings.pass_env))
    linked = []
    if venv.modules.isdisjoint(main.modules) and main.canonical_name not in venv.packages:
        load = partial(loading.load, checkout=checkout, python=venv.python, settings=settings, held=held)
        main, failure = loading.load_main(checkout, settings, metadata.read if unbuilt else load)
        loading.warn_unbuilt(failure)
        linked = [main]
    elif venv.modules.isdisjoint(main.modules) and main.modules:
        linked = [main]
    # Where the checkout does not tell the library's name or version, the installed package does.
    documented = next(iter(main.modules or settings.modules), "")
    package = main.canonical_name if main.name and main.modules else venv.package_of(documented)
    if package in venv.packages and not (main.version and main.modules):
        version = venv.packages[package][0].partition("+")[0]
        main = replace(main, name=main.name if main.modules and main.name else package, version=version)

    lacking = {
        package
        for module, package in tools.items()
        if module not in venv.modules and package not in venv.packages
    }
    if checkout.conf and "sphinx" not in lacking:
        # The user has set this environment up for the docs, so only docbuild's default theme is lent.
        lacking &= {"pytorch-sphinx-theme"}
    pins, lent = venv.pins, None
    if lacking:
        # The environment's own packages come first on the path, so the lent ones must suit them.
        suited = tuple(pin for pin in venv.pins if name_of(pin) in docs_tools.TOOLCHAIN)
        request = resolution.Request(venv.python, tuple(sorted(lacking)), preferred=suited)
        cutoffs = [dates.Cutoff(dates.of_default_docs(checkout.revision, settings)), dates.Cutoff(None)]
        lent = resolution.resolve(request, cutoffs, settings, held)
        log.info("Lending %s, which %s lacks", ", ".join(sorted(lacking)), folder)
        pins = tuple(sorted({*pins, *(pin for pin in lent.pins if name_of(pin) not in venv.packages)}))
    packages = Packages(venv.python.version, pins)
    return linking.environment(checkout, settings, venv.python.path, packages, main, linked, lent)
