"""Chooses a Python that suits a revision's time, from those on the machine or uv's downloads."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

from packaging.specifiers import SpecifierSet

from docbuild import cache
from docbuild.environment.install import uv
from docbuild.environment.recipe.requirement_line import name_of, parse
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.settings import Settings

# A Python is identified by its minor version throughout: 7 is Python 3.7.
OLDEST = 7
_MINORS = range(OLDEST, 40)
# Packages take some months to publish wheels for a new Python, and drop one after some years.
_CATCHING_UP = timedelta(days=180)
_YEARS_IN_USE = 4
# The last Python on which Sphinx starts, for its releases before each version. Its metadata does not say so,
# but before 4.2 it imports types.Union, and before 6.2 imghdr.
_LAST_BEFORE = {9: (4, 2), 12: (6, 2)}


@dataclass(frozen=True)
class Python:
    minor: int
    path: Path
    #: For the Python of a conda environment: installs that again in a folder, told whether this is a repair.
    copy: Callable[[Path, bool], object] | None = field(default=None, repr=False)

    @property
    def version(self) -> str:
        return f"3.{self.minor}"


def released(minor: int) -> datetime:
    """A day by which this Python was out. Since 3.8 there has been one every October."""
    return (
        datetime(2018, 6, 27, tzinfo=UTC) if minor <= OLDEST else datetime(2011 + minor, 10, 25, tzinfo=UTC)
    )


def too_old(reason: str) -> DocbuildError:
    return DocbuildError(
        "python-too-old",
        f"{reason}, and docbuild builds with Python 3.{OLDEST} or later.",
        'If this code does run on Python 3, set `python = "3.7"` for it in `overrides`. Otherwise leave it '
        "out, or build it by hand, put it on the branch and run `docbuild adopt`.",
    )


def choose(when: datetime, allowed: SpecifierSet, hint: str | None, settings: Settings) -> Python:
    """A Python that was in use at `when` and that the project allows; `hint` is the one it names."""
    minors = [minor for minor in _MINORS if any(f"3.{minor}.{patch}" in allowed for patch in (0, 99))]
    if not minors:
        raise too_old(f"This revision needs Python {allowed}")
    newest = max(minor for minor in _MINORS if minor == OLDEST or released(minor) + _CATCHING_UP <= when)
    suited = [minor for minor in reversed(minors) if newest - _YEARS_IN_USE < minor <= newest]
    suited = suited or [min(minors, key=lambda minor: abs(minor - newest))]
    if hint and (named := int(hint.split(".")[1])) in minors:
        suited.insert(0, named)
    return _obtain(suited, minors, settings)


def newest_for(requirements: Iterable[str]) -> int | None:
    """The last minor version on which the Sphinx that these lines allow starts, if there is a last."""
    allowed = SpecifierSet()
    for line in requirements:
        if name_of(line) == "sphinx" and (sphinx := parse(line)) and not sphinx.marker:
            allowed &= sphinx.specifier
    releases = product(range(20, 0, -1), range(9, -1, -1), range(9, -1, -1))
    newest = next((parts for parts in releases if ".".join(map(str, parts)) in allowed), (99,))
    return next((minor for minor, fixed_in in _LAST_BEFORE.items() if newest < fixed_in), None)


def exactly(version: str, settings: Settings, *, or_nearest: bool = False) -> Python:
    """The Python that the settings or a record name."""
    found = re.match(r"3\.(\d+)", version)
    if not found or int(found[1]) < OLDEST:
        raise too_old(f"Python {version} is asked for")
    return _obtain([int(found[1])], list(_MINORS) if or_nearest else [], settings)


def _obtain(suited: list[int], tolerated: list[int], settings: Settings) -> Python:
    """The first of `suited` that is installed, else a download, else the nearest of `tolerated`."""
    here = installed()
    if minor := next((minor for minor in suited if minor in here), None):
        return Python(minor, here[minor])
    wanted = suited[0]
    if path := _download(wanted, settings):
        return Python(wanted, path)
    if others := [minor for minor in here if minor in tolerated]:
        minor = min(others, key=lambda minor: (abs(minor - wanted), minor))
        log.warning("Python 3.%d is not here and could not be downloaded; using 3.%d.", wanted, minor)
        return Python(minor, here[minor])
    how = "with pyenv or conda, as uv has none" if wanted == OLDEST else f"(`uv python install 3.{wanted}`)"
    raise DocbuildError(
        "python-missing",
        f"Python 3.{wanted} is not on this machine and could not be downloaded.",
        f"Install it {how}, or set `python` to one that is here: "
        f"{', '.join(f'3.{minor}' for minor in sorted(here))}.",
    )


def installed() -> dict[int, Path]:
    """Each minor version's interpreter. Versions are read from paths, as starting them all is slow."""
    home, get = Path.home(), os.environ.get
    data = Path(get("XDG_DATA_HOME") or get("APPDATA") or home / ".local/share")
    stores = [
        Path(get("UV_PYTHON_INSTALL_DIR") or data / "uv/python"),
        Path(get("PYENV_ROOT") or home / ".pyenv") / "versions",
        *([Path(os.environ["RUNNER_TOOL_CACHE"], "Python")] if get("RUNNER_TOOL_CACHE") else []),
    ]
    found: dict[int, Path] = {}
    for folder in os.get_exec_path():
        # pyenv's shims exist for every version, and run only the active one.
        if os.path.basename(folder) != "shims" and os.path.isabs(folder):
            for minor in range(OLDEST, sys.version_info.minor + 10):
                if os.access(path := os.path.join(folder, f"python3.{minor}"), os.X_OK):
                    found.setdefault(minor, Path(path).resolve())
    for store in stores:
        with suppress(OSError):
            names = (
                re.fullmatch(r"(?:cpython-)?3\.(\d+)\.(\d+)(-\w+-\w+-\w+)?", name)
                for name in os.listdir(store)
            )
            for name in sorted(filter(None, names), key=lambda name: int(name[2])):
                places = (store / name[0] / place for place in ("bin", "x64/bin", "arm64/bin", "x64", "."))
                if program := shutil.which("python", path=os.pathsep.join(map(str, places))):
                    found[int(name[1])] = Path(program).resolve()
    found[sys.version_info.minor] = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    return {minor: path for minor, path in found.items() if minor >= OLDEST}


def _download(minor: int, settings: Settings) -> Path | None:
    """Ask uv, which also knows Windows' registry. A failed download is not tried again for an hour."""
    with cache.entry("pythons", f"3.{minor}") as folder:

        def find() -> Path | None:
            done = uv.run(
                "python", "find", "--system", "--no-project", f"3.{minor}", settings=settings, cwd=folder
            )
            return None if done.status else Path(done.text).resolve()

        failed = folder / "failed"
        if failed.exists() and time.time() - failed.stat().st_mtime < 3600:
            return None
        if path := find():
            return path
        if os.environ.get("UV_PYTHON_DOWNLOADS") not in ("never", "manual", "false", "0"):
            stage(f"Downloading Python 3.{minor}")
            with suppress(DocbuildError):
                flags = ("--no-bin", "--no-registry")
                if not uv.run(
                    "python", "install", *flags, f"3.{minor}", settings=settings, cwd=folder
                ).status:
                    return find()
        failed.touch()
        return None
