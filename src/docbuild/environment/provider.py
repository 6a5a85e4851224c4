"""Puts a checkout's library and its dependencies together into an environment."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from docbuild import process
from docbuild.environment import assembly, conda_base, programs, user_venv
from docbuild.environment.install import dates, pythons, resolution, venvs
from docbuild.environment.library import linking, loading
from docbuild.environment.recipe import dependencies, discovery, docs_tools, lockfiles, metadata
from docbuild.environment.recipe.requirement_line import name_of, pinned_version
from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings


@contextmanager
def provide(
    checkout: Checkout,
    settings: Settings,
    venv: Path | None = None,
    recorded: Packages | None = None,
    *,
    unbuilt: bool = False,
) -> Iterator[Environment]:
    """The environment for `checkout`, kept in the cache while inside.

    `venv` is the user's own environment, and `recorded` the packages that a published version was built with.
    `unbuilt` is for commands that come before the library's installation, and may make what that needs.
    """
    with ExitStack() as held:
        allowed = metadata.allowed_pythons(checkout.project)
        base = None if venv else conda_base.provide(checkout, settings, recorded, allowed, held)
        beside = [venv / "bin"] if venv else base.prefix.path if base else []
        checkout, tools = programs.provide(
            checkout, settings, recorded.programs if recorded else (), held, beside
        )
        if venv:
            made = user_venv.use(venv, checkout, settings, held, unbuilt)
        else:
            made = _Maker(checkout, settings, recorded, allowed, base, unbuilt, held).make()
        yield replace(
            made, packages=replace(made.packages, conda=base.prefix.pins if base else (), programs=tools)
        )


@dataclass(frozen=True)
class _Maker:
    """Makes an environment of the revision's own."""

    checkout: Checkout
    settings: Settings
    recorded: Packages | None
    allowed: SpecifierSet  #: The Pythons that the library supports.
    base: conda_base.Base | None
    unbuilt: bool
    held: ExitStack

    def make(self) -> Environment:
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
            is_read = self.unbuilt and folder.is_dir()
            return (
                metadata.read(folder) if is_read else loading.load(folder, checkout, python, settings, held)
            )

        main, failure = loading.load_main(checkout, settings, load)
        wanted, origin = discovery.find(
            checkout, settings, checkout.hosted, main.extras, base.request if base else None
        )
        # A library that cannot be built stops the build only if the recipe installs it.
        if failure and main.folder in wanted.local:
            raise failure
        loading.warn_unbuilt(failure)
        libraries = dependencies.gather(wanted, main, checkout, load)
        locks = (
            (list(base.prefix.pypi), "")
            if base
            else lockfiles.constraints(checkout)
            if checkout.conf
            else ([], "")
        )
        request, supplied, last = assembly.assemble(wanted, libraries, locks[0], checkout, settings, python)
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
        sources = [f"from {origin}"] * bool(origin) + [f"locked by {locks[1]}"] * bool(locks[1])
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
        return self._choose_python(
            self.allowed, self.checkout.hosted.python if self.checkout.hosted else None
        )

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
