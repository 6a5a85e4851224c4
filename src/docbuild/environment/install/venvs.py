"""Keeps one virtual environment in the cache for each set of exact packages."""

import re
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from docbuild import cache, process
from docbuild.environment.install import integrity, uv
from docbuild.environment.install.pythons import Python
from docbuild.environment.recipe.extra_markers import extras_named
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.errors import DocbuildError
from docbuild.progress import stage
from docbuild.settings import Settings


@dataclass(frozen=True)
class Venv:
    folder: Path
    pins: tuple[str, ...]
    cutoff: str = ""  #: The date as of which the pins were resolved, for messages.

    @property
    def python(self) -> Path:
        return interpreter(self.folder)

    @property
    def site(self) -> Path:
        return next(self.folder.glob("lib/*/site-packages"), self.folder / "Lib/site-packages")


def interpreter(venv: Path) -> Path:
    if (venv / "python.exe").is_file():  # conda's place for it
        return venv / "python.exe"
    return venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def folder_of(python: Path) -> Path:
    """The environment that an interpreter belongs to. On Windows, conda keeps it at the top."""
    return (
        python.parent
        if python.name == "python.exe" and python.parent.name != "Scripts"
        else python.parents[1]
    )


def commands(python: Path) -> list[Path]:
    """The folders that hold the programs of an interpreter's environment."""
    top = python.parent
    return [top, top / "Library/bin", top / "Scripts"] if top == folder_of(python) else [top]


def install(
    python: Python,
    pins: Sequence[str],
    options: Sequence[str],
    build_flags: Sequence[str],
    settings: Settings,
    held: ExitStack,
) -> Venv:
    """The environment with exactly `pins`. `held` keeps it in the cache; others may use it meanwhile."""

    def make(entry: Path, damaged: bool) -> None:
        venv = Venv(entry / "venv", tuple(pins))
        stage("Repairing the environment" if damaged else f"Installing {len(pins)} packages")
        if python.copy:
            # Jupyter and GDAL look for conda's data under Python's own prefix, so a venv on top would not do.
            python.copy(venv.folder, damaged)
            done = process.Done(0, b"", "")
        else:
            create = ("venv", "--relocatable", "--no-project", "--python", python.path, venv.folder)
            done = uv.run(*create, settings=settings, cwd=entry)
        if pins and not done.status:
            # Nothing is compiled to bytecode: that would take most of the time, and Python does it on import.
            # A repair avoids uv's cache, whose files are linked to the damaged ones.
            flags = ["install", "--no-deps", "--python", str(venv.python), *["--no-cache"] * damaged]
            # The cutoff gives source packages the build tools of their time. Recorded pins may be newer
            # than the cutoff, so if uv finds no solution, it tries again without one.
            for dated in dict.fromkeys((tuple(build_flags), ())):
                done = uv.pip([*flags, *dated], options, pins, settings, entry)
                if not done.status or "No solution found" not in done.errors:
                    break
            cache.remove(entry / "pyproject.toml")
        if done.status:
            cache.remove(venv.folder)
            raise DocbuildError(
                "install-failed",
                f"The packages that the docs need could not be installed on Python {python.version}.",
                "Install the tools that the failing package is built with, or set `install`, `python` or "
                "`resolve-date`. For a recorded version, `republish --refresh` resolves anew.",
                done.output,
            )
        if not python.copy:
            _forget_absent(venv)

    if python.copy and not pins:
        return Venv(folder_of(python.path), ())
    places = [process.without_credentials(line) for line in options if "index" in line]
    name = cache.key(python.path, bool(python.copy), sysconfig.get_platform(), pins, places)
    return Venv(integrity.intact_entry("environments", name, make, held) / "venv", tuple(pins))


def _forget_absent(venv: Venv) -> None:
    """Drop packages' requirements on what the checkout provides.

    pkg_resources refuses to load a theme if Sphinx's bounds leave out the version being documented.
    """
    present = set(map(name_of, venv.pins))

    def keep(line: re.Match[bytes]) -> bytes:
        requirement = line[1].decode(errors="replace").strip()
        return line[0] if name_of(requirement) in present or extras_named(requirement) else b""

    for file in venv.site.glob("*.dist-info/METADATA"):
        before = file.read_bytes()
        if (after := re.sub(rb"(?m)^Requires-Dist: *(.*)\n?", keep, before)) != before:
            file.unlink()  # The file is linked to one in uv's cache, which must not change.
            file.write_bytes(after)
