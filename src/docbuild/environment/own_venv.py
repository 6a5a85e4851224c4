"""Puts a checkout's library and its dependencies together into an environment of docbuild's own."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from docbuild import process
from docbuild.environment import assembly, conda_base
from docbuild.environment.install import dates, pythons, resolution, venvs
from docbuild.environment.library import linking, loading
from docbuild.environment.recipe import dependencies, discovery, docs_tools, lockfiles, metadata
from docbuild.environment.recipe.requirement_line import name_of, pinned_version
from docbuild.environment.recipe.requirements import Wanted
from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings


@dataclass
class Maker:
    checkout: Checkout
    settings: Settings
    recorded: Packages | None
    allowed: SpecifierSet  #: The Pythons that the library supports.
    base: conda_base.Base | None
    unbuilt: bool
    held: ExitStack
    _installs: Sequence[discovery.Install] = ()
    _loaded: dict[tuple[Path, Path], metadata.Library] = field(default_factory=dict)
    _extras: Collection[str] = ()
    _wanted: Wanted | None = None  #: What the last environment was made for.

    def lacks(self, command: discovery.Install) -> bool:
        """Whether a command asks for more than the last environment was made for."""
        asked, have = Wanted(self.checkout.root), self._wanted or Wanted(self.checkout.root)
        discovery.add_installs(asked, [command], self.checkout, self.settings, self._extras)
        lacks_extras = any(
            path not in have.local or extras - have.local[path] for path, extras in asked.local.items()
        )
        return lacks_extras or not {*asked.packages, *asked.constraints} <= have.origins.keys()

    def make(self, installs: Sequence[discovery.Install]) -> Environment:
        """`installs` are the commands of the recipe that have been seen to run."""
        self._installs = installs
        python = self._first_python()
        while True:
            try:
                return self._make_on(python)
            except DocbuildError as error:
                # Projects raise their pins and forget to raise the Python that they name.
                needed = resolution.python_needed(error.details) if error.code == "unresolvable" else 0
                if needed > python.minor and self._may_move_to(needed):
                    log.info("The docs' packages need Python 3.%d or later.", needed)
                    python = self._choose_python(self.allowed & f">=3.{needed}")
                elif self.unbuilt and error.code in ("bad-requirements", "unresolvable", "install-failed"):
                    empty = venvs.install(python, (), (), (), self.settings, self.held)
                    return self._linked(python, empty, metadata.read(self.checkout.project), [])
                else:
                    raise

    def _make_on(self, python: pythons.Python) -> Environment:
        settings, held, base = self.settings, self.held, self.base
        checkout = base.activated(self.checkout, base.prefix.folder) if base else self.checkout

        def load(folder: Path) -> metadata.Library:
            if self.unbuilt and folder.is_dir():
                return metadata.read(folder)
            if (folder, python.path) not in self._loaded:
                self._loaded[folder, python.path] = loading.load(folder, checkout, python, settings, held)
            return self._loaded[folder, python.path]

        main, failure = loading.load_main(checkout, settings, load)
        wanted, origin = discovery.find(
            checkout, settings, checkout.hosted, main.extras, base.request if base else None
        )
        # A library that cannot be built stops the build only if the recipe installs it.
        if failure and main.folder in wanted.local:
            raise failure
        loading.warn_unbuilt(failure)
        discovery.add_installs(wanted, self._installs, checkout, settings, main.extras)
        libraries = dependencies.gather(wanted, main, checkout, load)
        self._wanted, self._extras = wanted, main.extras
        locked, lock = lockfiles.constraints(checkout) if checkout.conf and not base else ([], "")
        locked += base.prefix.pypi if base else ()
        request, supplied, last = assembly.assemble(wanted, libraries, locked, checkout, settings, python)
        if last and last < python.minor and not self.recorded and self._may_move_to(last):
            return self._make_on(self._choose_python(self.allowed & f"<3.{last + 1}"))
        cutoffs = dates.cutoffs_for(checkout.revision, settings, python)
        if self.recorded:
            pins = _recorded_pins(self.recorded.pins, request.without)
            venv = venvs.install(python, pins, request.options, cutoffs[0].flags(), settings, held)
            log.info(
                "Python %s with the %d recorded packages",
                python.version,
                len(pins) + len(self.recorded.conda),
            )
            return self._linked(python, venv, main, libraries)
        spare = set(map(name_of, wanted.incidental)) - {
            name_of(line) for line in (Counter(wanted.packages) - Counter(wanted.incidental))
        }
        venv = self._resolve(request, self._with_current_sphinx(cutoffs, supplied), spare - {"sphinx"})
        versions = {pin.split("=")[0]: pin.split("=")[1] for pin in (base.prefix.pins if base else ())}
        supplied = [name for name in supplied if name in map(name_of, venv.pins)]
        versions |= {name_of(pin): pinned_version(pin) for pin in venv.pins}
        sources = [f"from {origin}"] * bool(origin) + [f"locked by {lock}"] * bool(lock)
        sources += [f"adding {', '.join(supplied)}"] * bool(supplied)
        (log.debug if self.unbuilt else log.info)(
            "Python %s, Sphinx %s, packages as of %s: %s",
            python.version,
            versions.get("sphinx", main.version),
            base.prefix.cutoff if base else venv.cutoff,
            "; ".join(sources) or "the library's own",
        )
        return self._linked(python, venv, main, libraries)

    def _resolve(
        self, request: resolution.Request, cutoffs: list[dates.Cutoff], spare: set[str]
    ) -> venvs.Venv:
        """Do without those of the `spare` packages that stand in the way."""
        try:
            return resolution.resolve(request, cutoffs, self.settings, self.held)
        except DocbuildError as error:
            blamed = re.findall(r"(?:Failed to [^`\n]*`|you require )([\w.-]+)", error.details)
            names = spare & set(map(canonicalize_name, blamed))
            if not names or resolution.python_needed(error.details):
                raise
            log.debug("%s", error.details)
        log.warning(
            "Left out of uv's default groups, as it cannot be installed: %s.", ", ".join(sorted(names))
        )
        # An override that never applies also keeps out the index's package of that name.
        never = tuple(f"{name} ; python_version < '3'" for name in sorted(names))
        others = tuple(line for line in request.constraints if name_of(line) not in names)
        request = replace(request, constraints=others, overrides=request.overrides + never)
        return self._resolve(request, cutoffs, spare - names)

    def _linked(
        self,
        python: pythons.Python,
        venv: venvs.Venv,
        main: metadata.Library,
        libraries: list[metadata.Library],
    ) -> Environment:
        checkout, base = self.checkout, self.base
        if base:
            checkout = base.activated(checkout, venv.folder if python.copy else base.prefix.folder)
        # The pins get published, so credentials are taken out of their addresses.
        packages = Packages(python.version, tuple(map(process.without_credentials, venv.pins)))
        return linking.environment(checkout, self.settings, venv.python, packages, main, libraries)

    def _first_python(self) -> pythons.Python:
        if self.base and self.base.prefix.python:
            return self.base.prefix.python
        if self.recorded:
            return pythons.exactly(self.recorded.python, self.settings, or_nearest=True)
        if self.settings.python:
            return pythons.exactly(self.settings.python, self.settings)
        named = self.checkout.hosted.python if self.checkout.hosted else None
        python = self._choose_python(self.allowed, named)
        if named and named != python.version and self.checkout.conf and not (self.unbuilt or self._wanted):
            log.info("Python %s stands in for the recipe's %s.", python.version, named)
        return python

    def _choose_python(self, allowed: SpecifierSet, hint: str | None = None) -> pythons.Python:
        revision, settings = self.checkout.revision, self.settings
        if self.checkout.conf is None:
            when = dates.of_default_docs(revision, settings)
            return pythons.choose(when, allowed, f"3.{sys.version_info.minor}", settings)
        return pythons.choose(dates.of_revision(revision, settings), allowed, hint, settings)

    def _may_move_to(self, minor: int) -> bool:
        """Whether the user left the choice of Python open, and the library supports this one."""
        is_open = not (self.settings.python or (self.base and self.base.prefix.python))
        return is_open and f"3.{minor}.99" in self.allowed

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
