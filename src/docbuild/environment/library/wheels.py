"""Builds a library's wheel, to learn its version and packages and to get the files that building makes."""

import json
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from docbuild import cache, process
from docbuild.environment.install import dates, integrity, pythons
from docbuild.environment.library import backend, build_tools, inputs, reuse, unpacking
from docbuild.environment.recipe import metadata
from docbuild.environment.recipe.metadata import Library
from docbuild.errors import DocbuildError
from docbuild.git import Git
from docbuild.progress import log, stage
from docbuild.records import Checkout
from docbuild.settings import Settings

# Such a failure says nothing about the next try.
_PASSING = re.compile(r"(?i)download|resolve host|network|connection|timed? ?out|killed|memory|signal")
_KEPT_OUTCOMES = 8


@dataclass(frozen=True)
class _Outcome:
    """What came of compiling, which holds for every commit that has the same `digest`."""

    used: list[str] | None
    digest: str
    prose: dict[str, str]  #: The READMEs that the build read.
    commit: str = ""
    entry: str = ""
    failure: str = ""
    circumstances: str = ""  #: Of a failure.


def build(
    folder: Path,
    checkout: Checkout,
    python: pythons.Python,
    cutoffs: list[dates.Cutoff],
    settings: Settings,
    held: ExitStack,
) -> Library:
    """The library in a folder or an archive, as its wheel describes it. `held` keeps it in the cache."""
    builder = _Builder(inputs.Inputs(folder, checkout), python, cutoffs, settings, held)
    name = cache.key(builder.family, builder.inputs.states, builder.inputs.history)
    entry = integrity.intact_entry("libraries", name, builder.make, held)
    return Library(folder, built=entry, **json.loads((entry / "library.json").read_bytes()))


@dataclass(frozen=True)
class _Builder:
    inputs: inputs.Inputs
    python: pythons.Python
    cutoffs: list[dates.Cutoff]
    settings: Settings
    held: ExitStack

    @property
    def place(self) -> Path:
        return self.inputs.folder.relative_to(self.inputs.checkout.root)

    @cached_property
    def family(self) -> str:
        """What all builds share whose compiled files can stand for each other."""
        folder, variables = self.inputs.folder, self.inputs.checkout.variables
        named = {
            name: variables[name]
            for name in variables
            if re.search(rf"\b{name}\b", self.inputs.build_text) and name != "PATH"
        }
        setting = [
            self.cutoffs[0].flags(),
            self.settings.env,
            self.settings.programs,
            "READTHEDOCS" in variables,
            named,
        ]
        return cache.key(
            self.place, folder.is_dir() and metadata.read(folder).name, self.python.path, setting
        )

    def make(self, entry: Path, _damaged: bool) -> None:
        folder = self.inputs.folder
        if folder.suffix == ".whl":
            fields = unpacking.unpack(folder, folder, entry)
        else:
            with cache.entry("builds", self.family) as outcomes:
                fields = self._reuse(outcomes, entry) or self._compile(outcomes, entry)
        cache.remove(entry / "work")
        (entry / "library.json").write_text(json.dumps(fields))

    def _backend(self, entry: Path) -> backend.Backend:
        folder, checkout = self.inputs.folder, self.inputs.checkout
        plain = replace(self.python, copy=None)
        tools = build_tools.kept(
            folder, self.inputs.build_text, plain, self.cutoffs[0], self.settings, self.held
        )
        return backend.Backend(
            self.place, checkout, entry / "work", self.python, tools, self.cutoffs, self.settings
        )

    def _compile(self, outcomes: Path, entry: Path) -> dict[str, Any]:
        folder, checkout = self.inputs.folder, self.inputs.checkout
        stage(f"Building {'the library' if folder == checkout.project else self.place.as_posix()}")
        running = self._backend(entry)

        def note(**fields: str) -> None:
            read = running.files_read()
            used = self.inputs.used(read, reuse.made_in(entry))
            self._keep(outcomes, _Outcome(used, self.inputs.digest(used), self.inputs.prose(read), **fields))

        try:
            wheel = running.build("wheel")
        except DocbuildError as error:
            if error.code == "library-build-failed" and not _PASSING.search(error.details[-2000:]):
                note(failure=error.details, circumstances=self._circumstances())
            cache.remove(entry / "work")
            raise
        fields = unpacking.unpack(wheel, folder, entry)
        if folder.is_dir() and not wheel.stem.endswith("-any"):
            note(commit=checkout.revision.commit, entry=entry.name)
        return fields

    def _reuse(self, outcomes: Path, entry: Path) -> dict[str, Any] | None:
        """The library without compiling, if the same sources were compiled before. Raises if in vain."""
        for file in sorted(outcomes.glob("*.json"), key=lambda file: -file.stat().st_mtime):
            known = integrity.load(file, _Outcome)
            if known is None or known.digest != self.inputs.digest(known.used):
                continue
            same_prose = known.prose == self.inputs.prose(known.prose)
            if known.failure and same_prose and known.circumstances == self._circumstances():
                when = " before, and nothing that it needs has changed (`docbuild cache clear` tries again)"
                raise backend.failure(self.place, self.python, known.failure, when)
            earlier = known.entry not in ("", entry.name) and integrity.kept(
                "libraries", known.entry, self.held
            )
            if not earlier:
                continue
            reuse.copy(earlier, entry)
            fields = json.loads((earlier / "library.json").read_bytes())
            commit = self.inputs.checkout.revision.commit
            if self.inputs.history or not same_prose:
                stage("Asking the library for its version")
                stale, fields = fields, None
                with suppress(DocbuildError):
                    sdist = self._backend(entry).build("sdist")
                    fields = reuse.renew(
                        entry, stale, known.commit * (known.commit != commit), sdist, self.inputs.folder
                    )
            if fields:
                file.unlink()
                self._keep(
                    outcomes,
                    replace(known, prose=self.inputs.prose(known.prose), commit=commit, entry=entry.name),
                )
                return dict(fields)
            log.debug(
                "The library is compiled again, since its version is built into it or it gives no sdist."
            )
            for part in list(entry.iterdir()):
                cache.remove(part)
            break
        return None

    def _circumstances(self) -> str:
        """What may mend a failed build, besides the files that it used: tools, a new file, or a tag."""
        checkout = self.inputs.checkout
        tag = (
            Git(checkout.root).attempt("describe", "--tags", "--abbrev=0").text if self.inputs.history else ""
        )
        variables = process.build_variables(
            {**checkout.variables, **self.settings.env}, self.settings.pass_env
        )
        return cache.key(inputs.machine(variables), sorted(self.inputs.states), tag, self.settings.pass_env)

    @staticmethod
    def _keep(outcomes: Path, outcome: _Outcome) -> None:
        integrity.save(outcomes / f"{outcome.digest}.json", outcome)
        for file in sorted(outcomes.glob("*.json"), key=lambda file: -file.stat().st_mtime)[_KEPT_OUTCOMES:]:
            file.unlink()
