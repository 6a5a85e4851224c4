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
    return venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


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
        create = ("venv", "--relocatable", "--no-project", "--python", python.path, venv.folder)
        done = uv.run(*create, settings=settings, cwd=entry)
        if not done.status:
            # Nothing is compiled to bytecode: that would take most of the time, and Python does it on import.
            # A repair avoids uv's cache, whose files are linked to the damaged ones.
            flags = ["--no-deps", "--python", str(venv.python), *["--no-cache"] * damaged]
            done = _pip_install(flags, [*options, *pins], build_flags, settings, entry)
        if done.status:
            cache.remove(venv.folder)
            raise DocbuildError(
                "install-failed",
                f"The packages that the docs need could not be installed on Python {python.version}.",
                "Install the tools that the failing package is built with, or set `install`, `python` or "
                "`resolve-date`. For a recorded version, `republish --refresh` resolves anew.",
                done.output,
            )
        _forget_absent(venv)

    name = cache.key(python.path, sysconfig.get_platform(), pins)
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


def _pip_install(
    flags: list[str], lines: list[str], build_flags: Sequence[str], settings: Settings, cwd: Path
) -> process.Done:
    # The cutoff gives source packages the build tools of their time. Recorded pins may be newer than the
    # cutoff, so if uv finds no solution, it tries again without one.
    for dated in dict.fromkeys((tuple(build_flags), ())):
        done = uv.run(
            "pip", "install", *flags, *dated, "-r", "-", settings=settings, cwd=cwd, stdin="\n".join(lines)
        )
        if not done.status or "No solution found" not in done.errors:
            break
    return done
