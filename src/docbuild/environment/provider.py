"""Puts a checkout's library and its dependencies together into an environment."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from docbuild import readthedocs
from docbuild.environment import user_venv
from docbuild.environment.install import dates, pythons, resolution, venvs
from docbuild.environment.library import linking, loading
from docbuild.environment.recipe import conf_py, dependencies, discovery, docs_tools, lockfiles, metadata
from docbuild.environment.recipe.requirement_line import name_of, pinned_version
from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings


@contextmanager
def provide(
    checkout: Checkout, settings: Settings, venv: Path | None = None, recorded: Packages | None = None
) -> Iterator[Environment]:
    """The environment for `checkout`, kept in the cache while inside.

    `venv` is the user's own environment, and `recorded` the packages that a published version was built with.
    """
    with ExitStack() as held:
        if venv:
            yield user_venv.use(venv, checkout, settings, held)
        else:
            rtd = readthedocs.load(checkout.project, checkout.root, checkout.project / "docs")
            allowed = metadata.allowed_pythons(checkout.project)
            yield _Maker(checkout, settings, recorded, rtd, allowed, held).make()


@dataclass(frozen=True)
class _Maker:
    """Makes an environment of the revision's own."""

    checkout: Checkout
    settings: Settings
    recorded: Packages | None
    rtd: readthedocs.Config | None
    allowed: SpecifierSet  #: The Pythons that the library supports.
    held: ExitStack

    def make(self) -> Environment:
        python = self._first_python()
        while True:
            try:
                return self._make_on(python)
            except DocbuildError as error:
                # Projects raise their pins and forget to raise the Python that they name.
                needed = resolution.python_needed(error.details) if error.code == "unresolvable" else 0
                if needed <= python.minor or not self._may_move_to(needed):
                    raise
                log.info("The docs' packages need Python 3.%d or later.", needed)
                python = self._choose_python(self.allowed & f">=3.{needed}")

    def _make_on(self, python: pythons.Python) -> Environment:
        checkout, settings, held = self.checkout, self.settings, self.held
        main, failure = loading.load_main(checkout, python, settings, held)
        wanted, origin = discovery.find(checkout, settings, self.rtd, main.extras)
        # A library that cannot be built stops the build only if the recipe installs it.
        if failure and main.folder in wanted.local:
            raise failure
        loading.warn_unbuilt(failure)
        libraries = dependencies.gather(
            wanted, main, checkout, lambda folder: loading.load(folder, checkout, python, settings, held)
        )
        own = tuple(sorted(item.canonical_name for item in libraries if item.name))
        modules = [module for item in libraries for module in item.modules]
        tools = docs_tools.used_by(checkout, settings, modules)
        supplied = sorted(set(tools.values()) - set(map(name_of, wanted.packages)) - set(own))
        locked, lock = lockfiles.constraints(checkout) if checkout.conf else ([], "")
        conf = conf_py.read(checkout.conf)
        # A pin wins over the lock file, since a requirements file is updated separately and may be newer.
        settled = {*own, *(name_of(line) for line in wanted.packages if pinned_version(line, or_series=True))}
        preferred = tuple(line for line in locked or conf.constraints if name_of(line) not in settled)
        last = pythons.newest_for([*wanted.packages, *wanted.constraints, *preferred])
        if last and last < python.minor and not self.recorded and self._may_move_to(last):
            return self._make_on(self._choose_python(self.allowed & f"<3.{last + 1}"))
        # Old extensions import pkg_resources without declaring it, and setuptools 82 dropped it.
        old = last or any(module.startswith("pkg_resources") for module in conf.modules)
        setuptools = "setuptools<82" if old and "setuptools" not in settled else "setuptools"
        packages = {*wanted.packages, *supplied, setuptools, *([] if checkout.conf else ["sphinx>=7"])}
        request = resolution.Request(
            python,
            tuple(sorted(packages)),
            tuple(line for line in wanted.constraints if name_of(line) not in own),
            preferred,
            tuple(dict.fromkeys(wanted.options)),
            own,
            may_loosen=settings.install is None or discovery.FOUND in settings.install,
        )
        cutoffs = dates.cutoffs_for(checkout.revision, settings, python)
        if self.recorded:
            pins = _recorded_pins(self.recorded.pins, own)
            venv = venvs.install(python, pins, request.options, cutoffs[0].flags(), settings, held)
            log.info("Python %s with the %d recorded packages", python.version, len(pins))
        else:
            venv = resolution.resolve(request, self._with_current_sphinx(cutoffs, supplied), settings, held)
            sources = [f"from {origin}"] * bool(origin) + [f"locked by {lock}"] * bool(lock)
            sources += [f"adding {', '.join(supplied)}"] * bool(supplied)
            sphinx = next(
                (pinned_version(pin) for pin in venv.pins if name_of(pin) == "sphinx"), main.version
            )
            log.info(
                "Python %s, Sphinx %s, packages as of %s: %s",
                python.version,
                sphinx,
                venv.cutoff,
                "; ".join(sources) or "the library's own",
            )
        # The pins get published, so credentials are taken out of their addresses.
        public = tuple(re.sub(r"(?<=://)(?!git@)[^/\s@]+@", "", pin) for pin in venv.pins)
        return linking.environment(
            checkout, settings, venv.python, Packages(python.version, public), main, libraries
        )

    def _first_python(self) -> pythons.Python:
        if self.recorded:
            return pythons.exactly(self.recorded.python, self.settings, or_nearest=True)
        if self.settings.python:
            return pythons.exactly(self.settings.python, self.settings)
        return self._choose_python(self.allowed, self.rtd.python if self.rtd else None)

    def _choose_python(self, allowed: SpecifierSet, hint: str | None = None) -> pythons.Python:
        revision, settings = self.checkout.revision, self.settings
        if self.checkout.conf is None:
            when = dates.of_default_docs(revision, settings)
            return pythons.choose(when, allowed, f"3.{sys.version_info.minor}", settings)
        return pythons.choose(dates.of_revision(revision, settings), allowed, hint, settings)

    def _may_move_to(self, minor: int) -> bool:
        """Whether the user left the choice of Python open, and the library supports this one."""
        return not self.settings.python and f"3.{minor}.99" in self.allowed

    def _with_current_sphinx(self, cutoffs: list[dates.Cutoff], tools: Sequence[str]) -> list[dates.Cutoff]:
        """With no conf.py, cutoffs that give a current Sphinx, and the library its old packages if it can."""
        current = dates.of_default_docs(self.checkout.revision, self.settings)
        if self.checkout.conf or current == cutoffs[0].date:
            return cutoffs
        mixed = replace(cutoffs[0], current=tuple(sorted({*docs_tools.TOOLCHAIN, *tools})))
        return [mixed, dates.Cutoff(current), *cutoffs[1:][-1:]]


def _recorded_pins(pins: Iterable[str], without: Iterable[str]) -> list[str]:
    """A published version's packages. Anyone may have edited the branch, so options and paths are refused."""
    try:
        return [pin for pin in pins if canonicalize_name(Requirement(pin).name) not in without]
    except InvalidRequirement as error:
        raise UsageError(
            "damaged-record",
            "The recorded package list of this version is damaged.",
            "Resolve its packages anew with `republish --refresh`.",
            str(error),
        ) from None
