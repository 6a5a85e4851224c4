"""Runs a library's build backend on a copy of the checkout."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from docbuild import cache, process
from docbuild.environment.install import dates, pythons, uv
from docbuild.errors import DocbuildError
from docbuild.records import Checkout
from docbuild.settings import Settings

_PYTHON_2 = re.compile(
    r"Missing parentheses in call to '(print|exec)'|name '(execfile|unicode|file)' is not defined"
)


@dataclass(frozen=True)
class Backend:
    place: Path  #: The library's folder or archive, from the top of the repository.
    checkout: Checkout
    work: Path
    python: pythons.Python
    tools: Path | None  #: A Python that has the build's tools already.
    cutoffs: list[dates.Cutoff]
    settings: Settings

    def build(self, kind: str) -> Path:
        """The `wheel` or the `sdist`."""
        # Backends leave files among the sources. They get a copy, so that the pages are the same
        # whether or not the wheel came from the cache.
        cache.remove(self.work)
        shutil.copytree(self.checkout.root, self.work / "tree", symlinks=True)
        if not (
            self.tools and not self._attempt(kind, "--no-build-isolation", "--python", self.tools).status
        ):
            self._build_isolated(kind)
        return next((self.work / "out").glob("*.whl" if kind == "wheel" else "*.tar.gz"))

    def files_read(self) -> set[str] | None:
        """What the last build's Python code read, or None if it could not be watched."""
        log = self.work / "read"
        return (
            {path.replace(os.sep, "/") for path in os.fsdecode(log.read_bytes()).split("\0")}
            if log.exists()
            else None
        )

    def _attempt(self, kind: str, *more: str | Path) -> process.Done:
        arguments = ("build", f"--{kind}", "--no-sources", "--out-dir", self.work / "out", *more)
        # A zip file cannot hold a date before 1980.
        epoch = max(int(self.checkout.revision.date.timestamp()), 315619200)
        variables = {**self.checkout.variables, **self.settings.env, "SOURCE_DATE_EPOCH": str(epoch)}
        watch = [str(Path(__file__).with_name("watch")), variables.get("PYTHONPATH")]
        variables |= {"PYTHONPATH": os.pathsep.join(filter(None, watch)), "DOCBUILD_WATCHED": str(self.work)}
        source = self.work / "tree" / self.place
        return uv.run(
            *arguments, source, settings=self.settings, cwd=self.work, index_secrets=False, env=variables
        )

    def _build_isolated(self, kind: str) -> None:
        remaining, failures = list(self.cutoffs), []
        while remaining:
            done = self._attempt(kind, "--python", self.python.path, *remaining.pop(0).flags())
            if not done.status:
                return
            failures.append(done.output.replace(str(self.work / "tree"), "."))
            if uv.lacks_dates(done) and len(failures) == 1:
                remaining, failures = [dates.UNDATED], [""]
            elif _PYTHON_2.search(done.errors):
                raise pythons.too_old("This revision's setup.py is written for Python 2")
            elif "No solution found" not in done.errors:
                # The build itself failed. Newer build tools may help, so the last dated cutoff gets one try.
                # More tries would only repeat a compiler's error, slowly.
                remaining = remaining[-2:-1] if len(failures) == 1 else []
        # A conda recipe may count on its environment for tools that the library does not declare.
        if (
            self.python.copy
            and not self._attempt(kind, "--no-build-isolation", "--python", self.python.path).status
        ):
            return
        raise failure(self.place, self.python, next(filter(None, failures), ""))


def failure(place: Path, python: pythons.Python, details: str, when: str = "") -> DocbuildError:
    what = place.as_posix() if place.parts else "The library"
    return DocbuildError(
        "library-build-failed",
        f"{what} could not be built on Python {python.version}{when}.",
        "Install what its build needs, or use --venv with an environment that has it. To import it "
        'from its sources unbuilt, give an `install` setting without ".".',
        details,
    )
