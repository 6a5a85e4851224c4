"""Puts a checkout's library and its dependencies together into an environment."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from docbuild import process, readthedocs
from docbuild.environment.install import dates, pythons, venv_probe, venvs
from docbuild.environment.library import linking, wheels
from docbuild.environment.recipe import conf_py, dependencies, discovery, files, lockfiles, metadata
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirements import name_of
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings

# Only a wheel has the fields beyond a name and a version as its backend writes them.
_READS_METADATA = re.compile(r"\bmetadata\s*[(\[]|\.metadata\.(get|json)\b|get_metadata")


@contextmanager
def provide(
    checkout: Checkout, settings: Settings, venv: Path | None = None, recorded: Packages | None = None
) -> Iterator[Environment]:
    """The environment for `checkout`, kept in the cache while inside."""
    with ExitStack() as held:
        maker = _Maker(checkout, settings, held)
        yield maker.around(venv) if venv else maker.make(recorded)


@dataclass(frozen=True)
class _Maker:
    checkout: Checkout
    settings: Settings
    held: ExitStack

    def make(self, recorded: Packages | None) -> Environment:
        """An environment of the revision's own."""
        checkout = self.checkout
        hosted = readthedocs.load(checkout.project, checkout.root, checkout.project / "docs")
        allowed = metadata.allowed_pythons(checkout.project)
        python = self._python(recorded, hosted, allowed)
        while True:
            try:
                return self._make_on(python, recorded, hosted)
            except DocbuildError as error:
                # Pins get raised while the Python that the project names is forgotten.
                needed = venvs.python_needed(error.details) if error.code == "unresolvable" else 0
                if needed <= python.minor or self.settings.python or f"3.{needed}.99" not in allowed:
                    raise
                log.info("The docs' packages need Python 3.%d or later.", needed)
                python = self._python(None, None, allowed & f">=3.{needed}")

    def _make_on(
        self, python: pythons.Python, recorded: Packages | None, hosted: readthedocs.Config | None
    ) -> Environment:
        checkout, settings = self.checkout, self.settings
        main, failure = self._library_or_sources(python)
        wanted, origin = discovery.find(checkout, settings, hosted, main.extras)
        if failure and main.folder in wanted.local:
            raise failure
        self._tell_unbuilt(failure)
        libraries = dependencies.gather(wanted, main, checkout, lambda folder: self._library(folder, python))
        own = tuple(sorted(canonicalize_name(item.name) for item in libraries if item.name))
        tools = dependencies.tools(
            checkout, settings, [module for item in libraries for module in item.modules]
        )
        supplied = sorted(set(tools.values()) - set(map(name_of, wanted.packages)) - set(own))
        locked, lock = lockfiles.constraints(checkout) if checkout.conf else ([], "")
        asked = conf_py.asked_by(checkout.conf) if checkout.conf else conf_py.Asked()
        # A requirements file with pins of its own is kept apart from the lock, and may be ahead of it.
        settled = {*own, *(name_of(line) for line in wanted.packages if "==" in line.partition(";")[0])}
        preferred = tuple(line for line in locked or asked.bounds if name_of(line) not in settled)
        last = pythons.newest_for([*wanted.packages, *wanted.constraints, *preferred])
        if last and last < python.minor and not (recorded or settings.python):
            allowed = metadata.allowed_pythons(checkout.project)
            if f"3.{last}.99" in allowed:
                return self._make_on(self._python(None, None, allowed & f"<3.{last + 1}"), None, hosted)
        # Old extensions import pkg_resources without declaring it, and setuptools 82 dropped it.
        old = last or any(module.startswith("pkg_resources") for module in asked.modules)
        setuptools = "setuptools<82" if old and "setuptools" not in settled else "setuptools"
        packages = {*wanted.packages, *supplied, setuptools, *([] if checkout.conf else ["sphinx>=7"])}
        request = venvs.Request(
            python,
            tuple(sorted(packages)),
            tuple(line for line in wanted.constraints if name_of(line) not in own),
            preferred,
            tuple(dict.fromkeys(wanted.options)),
            own,
            may_loosen=settings.install is None or discovery.FOUND in settings.install,
        )
        if recorded:
            pins = dependencies.recorded_pins(recorded.pins, own)
            venv = venvs.pinned(request, pins, self._cutoffs(python)[0].flags(), settings, self.held)
            log.info("Python %s with the %d recorded packages", python.version, len(pins))
        else:
            venv = venvs.resolved(request, self._docs_cutoffs(python, supplied), settings, self.held)
            sources = [f"from {origin}"] * bool(origin) + [f"locked by {lock}"] * bool(lock)
            sources += [f"adding {', '.join(supplied)}"] * bool(supplied)
            sphinx = next(
                (pin.partition("==")[2] for pin in venv.pins if name_of(pin) == "sphinx"), main.version
            )
            log.info(
                "Python %s, Sphinx %s, packages as of %s: %s",
                python.version,
                sphinx,
                venv.cutoff,
                "; ".join(sources) or "the library's own",
            )
        pins = [re.sub(r"(?<=://)(?!git@)[^/\s@]+@", "", pin) for pin in venv.pins]
        return self._environment(venv.python, Packages(python.version, tuple(pins)), main, libraries)

    def around(self, folder: Path) -> Environment:
        """The user's environment, with the checkout's library and a lent Sphinx only where it has none."""
        checkout, settings = self.checkout, self.settings
        main = metadata.with_modules(metadata.read(checkout.project), settings.modules)
        tools = dependencies.tools(checkout, settings, main.modules)
        asked = [*main.modules, *(module for module in tools if "." not in module)]
        there = venv_probe.inspect(folder, asked, process.build_variables(settings.env, settings.pass_env))
        libraries = []
        if there.modules.isdisjoint(main.modules) and canonicalize_name(main.name or "") not in there.infos:
            main, failure = self._library_or_sources(there.python)
            self._tell_unbuilt(failure)
            libraries = [main]
        elif there.modules.isdisjoint(main.modules) and main.modules:
            libraries = [main]
        documented = next(iter(main.modules or settings.modules), "")
        package = canonicalize_name(main.name) if main.name and main.modules else there.package_of(documented)
        if package in there.infos and not (main.version and main.modules):
            version = there.infos[package][0].partition("+")[0]
            main = replace(main, name=main.name if main.modules and main.name else package, version=version)

        lacking = {
            package
            for module, package in tools.items()
            if module not in there.modules and package not in there.infos
        }
        if checkout.conf and "sphinx" not in lacking:
            lacking &= {"pytorch-sphinx-theme"}
        pins, lent = there.pins, None
        if lacking:
            # The environment's own packages come first on the path, so the lent ones must suit them.
            suited = tuple(pin for pin in there.pins if name_of(pin) in dependencies.TOOLCHAIN)
            request = venvs.Request(there.python, tuple(sorted(lacking)), preferred=suited)
            lent = venvs.resolved(
                request, [dates.Cutoff(self._current()), dates.Cutoff(None)], settings, self.held
            )
            log.info("Lending %s, which %s lacks", ", ".join(sorted(lacking)), folder)
            pins = tuple(sorted({*pins, *(pin for pin in lent.pins if name_of(pin) not in there.infos)}))
        return self._environment(
            there.python.path, Packages(there.python.version, pins), main, libraries, lent
        )

    def _python(
        self, recorded: Packages | None, hosted: readthedocs.Config | None, allowed: SpecifierSet
    ) -> pythons.Python:
        if recorded:
            return pythons.exactly(recorded.python, self.settings, or_nearest=True)
        if self.settings.python:
            return pythons.exactly(self.settings.python, self.settings)
        if self.checkout.conf is None:
            return pythons.choose(self._current(), allowed, f"3.{sys.version_info.minor}", self.settings)
        when = dates.of_revision(self.checkout.revision, self.settings)
        return pythons.choose(when, allowed, hosted.python if hosted else None, self.settings)

    def _current(self) -> datetime:
        return max(dates.CURRENT, dates.of_revision(self.checkout.revision, self.settings))

    def _cutoffs(self, python: pythons.Python) -> list[dates.Cutoff]:
        return dates.ladder(self.checkout.revision, self.settings, pythons.released(python.minor))

    def _docs_cutoffs(self, python: pythons.Python, tools: Sequence[str]) -> list[dates.Cutoff]:
        cutoffs = self._cutoffs(python)
        if self.checkout.conf or self._current() == cutoffs[0].date:
            return cutoffs
        # The default docs need today's Sphinx; the library still gets the packages of its time if it can.
        mixed = replace(cutoffs[0], current=tuple(sorted({*dependencies.TOOLCHAIN, *tools})))
        return [mixed, dates.Cutoff(self._current()), *cutoffs[1:][-1:]]

    def _library(self, folder: Path, python: pythons.Python) -> Library:
        if folder.is_dir():
            found = metadata.read(folder)
            conf = files.text(self.checkout.conf) if self.checkout.conf else ""
            if found.complete and not (found.info and _READS_METADATA.search(conf)):
                return found
        return wheels.build(folder, self.checkout, python, self._cutoffs(python), self.settings, self.held)

    def _library_or_sources(self, python: pythons.Python) -> tuple[Library, DocbuildError | None]:
        try:
            found, failure = self._library(self.checkout.project, python), None
        except DocbuildError as error:
            if error.code != "library-build-failed":
                raise
            found, failure = metadata.read(self.checkout.project), error
        return metadata.with_modules(found, self.settings.modules), failure

    def _tell_unbuilt(self, failure: DocbuildError | None) -> None:
        if failure:
            log.warning("%s Importing it from its sources instead; --verbose shows why.", failure.cause)
            log.debug(failure.details)

    def _environment(
        self,
        python: Path,
        packages: Packages,
        main: Library,
        linked: Sequence[Library],
        lent: venvs.Venv | None = None,
    ) -> Environment:
        paths, commands = linking.link(linked, self.checkout)
        variables = process.build_variables(self.settings.env, self.settings.pass_env)

        def put_first(name: str, *folders: Path) -> None:
            variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))

        # Commands and notebook kernels that the build starts must find the same library.
        put_first("PYTHONPATH", *paths)
        put_first("PATH", commands, python.parent, *([lent.python.parent] if lent else []))
        variables["VIRTUAL_ENV"] = str(python.parent.parent)
        modules = {name: Path(os.path.normpath(main.folder / path)) for name, path in main.modules.items()}
        spare = (lent.site,) if lent else ()
        return Environment(
            python, packages, paths if linked else (), modules, main.name, main.version, variables, spare
        )
