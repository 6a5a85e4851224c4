"""Resolves requirements to exact packages, and keeps one virtual environment for each set of them."""

import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from docbuild import cache, process
from docbuild.environment.install import dates, integrity, uv
from docbuild.environment.install.pythons import Python
from docbuild.environment.recipe.requirements import name_of
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.settings import Settings

_OLD_SPHINX = re.compile(r"sphinx==(0\.|1\.[0-7](?!\d)).*")
_EXACT = re.compile(r"==\d[^;\s]*")
_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL")


@dataclass(frozen=True)
class Request:
    python: Python
    packages: tuple[str, ...]
    constraints: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()  #: Constraints that give way if they cannot be met.
    options: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  #: The checkout's own libraries, which other packages may depend on.
    overrides: tuple[str, ...] = ()
    may_loosen: bool = False  #: Whether exact versions may be dropped as a last resort.


@dataclass(frozen=True)
class Venv:
    folder: Path
    pins: tuple[str, ...]
    cutoff: str = ""

    @property
    def python(self) -> Path:
        return interpreter(self.folder)

    @property
    def site(self) -> Path:
        return next(self.folder.glob("lib/*/site-packages"), self.folder / "Lib/site-packages")


@dataclass(frozen=True)
class _Solution:
    pins: list[str]
    flags: list[str]
    cutoff: str
    notices: list[str]


def interpreter(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def resolved(request: Request, cutoffs: Sequence[dates.Cutoff], settings: Settings, held: ExitStack) -> Venv:
    """An environment for the first cutoff at which the request can be met."""
    indexes = [process.redact(os.environ.get(name, "")) for name in _INDEX_VARIABLES]
    name = cache.key(repr(request), sysconfig.get_platform(), indexes, cutoffs[0].flags())
    # The first cutoff's answer holds for every commit that shares it; a later one's may not.
    later = f"{cache.key([cutoff.flags() for cutoff in cutoffs[:2]])}.json"
    with cache.entry("resolutions", name) as entry:
        if known := _load(entry / "first.json") or _load(entry / later):
            return _use(known, request, settings, held)
        stage("Resolving packages")
        failures = []
        for solution, first in _solutions(request, cutoffs, settings, entry):
            try:
                venv = _use(solution, request, settings, held)
            except DocbuildError as error:
                if error.code != "install-failed":
                    raise
                failures.append(error)
            else:
                fields = asdict(solution)
                (entry / ("first.json" if first else later)).write_text(
                    json.dumps([cache.key(fields), fields])
                )
                return venv
    raise failures[0]


def python_needed(output: str) -> int:
    """The lowest minor version of Python that uv says would do, or 0."""
    return min(map(int, re.findall(r"(?:does not satisfy|requires) Python ?>=3\.(\d+)", output)), default=0)


def _load(file: Path) -> _Solution | None:
    try:
        check, fields = json.loads(file.read_bytes())
        return _Solution(**fields) if check == cache.key(fields) else None
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _use(solution: _Solution, request: Request, settings: Settings, held: ExitStack) -> Venv:
    venv = pinned(request, solution.pins, solution.flags, settings, held)
    for notice in solution.notices:
        log.warning(notice)
    return replace(venv, cutoff=solution.cutoff)


def _solutions(
    request: Request, cutoffs: Sequence[dates.Cutoff], settings: Settings, cwd: Path
) -> Iterator[tuple[_Solution, bool]]:
    """Each distinct solution, best first, and whether it is the first choice. Raises if there is none."""
    exact = [cutoff for cutoff in cutoffs if not cutoff.notice] if request.preferred else []
    attempts = [(cutoff, True) for cutoff in exact] + [(cutoff, False) for cutoff in cutoffs]
    seen: list[list[str]] = []
    failures = []
    while attempts:
        cutoff, prefer = attempts.pop(0)
        asked = replace(request, constraints=request.constraints + request.preferred) if prefer else request
        notices = [cutoff.notice] if cutoff.notice else []
        if request.preferred and not prefer:
            notices.append(
                "The locked or installed versions cannot be used together, so they were resolved anew."
            )
        done = _compile(asked, cutoff, settings, cwd)
        if old := next(filter(_OLD_SPHINX.fullmatch, done.text.splitlines()), None):
            notices.append(
                f"This revision asks for {old}; using 1.8, the oldest Sphinx that docbuild drives."
            )
            done = _compile(replace(asked, overrides=("sphinx>=1.8,<2",)), cutoff, settings, cwd)
        if uv.lacks_dates(done) and cutoff.date:
            attempts = [(dates.UNDATED, True)] * bool(request.preferred) + [(dates.UNDATED, False)]
        elif done.status:
            if python_needed(done.errors):
                # Later releases do not bring an old Python back, so only dropping the lock can help.
                attempts = [attempt for attempt in attempts if not attempt[0].notice]
            if cutoff.date is None or not cutoff.notice:
                failures.append((bool(cutoff.notice) and cutoff != dates.UNDATED, done.output))
        elif (pins := _pins(done)) not in seen:
            seen.append(pins)
            first = cutoff in (cutoffs[0], dates.UNDATED) and prefer == bool(request.preferred)
            yield _Solution(pins, cutoff.flags(), str(cutoff), notices), first
    if seen:
        return
    details = min(reversed(failures), key=lambda failure: failure[0])[1]
    loose = tuple(line if name_of(line) == "sphinx" else _EXACT.sub("", line) for line in request.packages)
    # Pins that a bot raised one by one may contradict each other, and releases leave the index.
    if request.may_loosen and loose != request.packages and not python_needed(details):
        cutoff = [cutoff for cutoff in cutoffs if not cutoff.notice][-1]
        done = _compile(replace(request, packages=loose), cutoff, settings, cwd)
        if not done.status:
            notice = "The pinned versions cannot be installed together, so only Sphinx's pin was kept."
            yield _Solution(_pins(done), cutoff.flags(), str(cutoff), [notice]), False
            return
    raise DocbuildError(
        "unresolvable",
        f"The docs' packages cannot be installed together on Python {request.python.version}.",
        "Set `install`, `python` or `resolve-date` (in `overrides` for old versions), or use --venv.",
        details,
    )


def _pins(done: process.Done) -> list[str]:
    return sorted(line for line in done.text.splitlines() if line[:1].isalnum())


def _compile(request: Request, cutoff: dates.Cutoff, settings: Settings, cwd: Path) -> process.Done:
    flags = ["--no-header", "--no-annotate", "--python", str(request.python.path), *cutoff.flags()]
    flags += [f"--no-emit-package={name}" for name in request.without]
    if cutoff.early:
        # Or a pin that was raised this month would give each commit a date, and so packages, of its own.
        exact = (
            line for line in request.packages + request.constraints if re.match(r"[^;]*==[^*;]*(;|$)", line)
        )
        flags += [f"--exclude-newer-package={name_of(line)}=2200-01-01T00:00:00Z" for line in exact]
    if cutoff.current:
        # Old packages on a new Python would be compiled, slowly and mostly in vain.
        flags.append("--only-binary=:all:")
    for kind, lines in (("constraints", request.constraints), ("overrides", request.overrides)):
        if lines:
            (cwd / f"{kind}.txt").write_text("\n".join(lines), encoding="utf-8")
            flags.append(f"--{kind}={kind}.txt")
    listed = "\n".join(request.options + request.packages)
    return uv.run("pip", "compile", "-", *flags, settings=settings, cwd=cwd, stdin=listed)


def pinned(
    request: Request, pins: Sequence[str], build_flags: Sequence[str], settings: Settings, held: ExitStack
) -> Venv:
    """The environment with exactly `pins`. `held` keeps it in the cache; others may use it meanwhile."""
    python = request.python
    with cache.entry("environments", cache.key(python.path, sysconfig.get_platform(), pins)) as entry:
        venv = Venv(entry / "venv", tuple(pins))
        if not integrity.is_whole(entry):
            damaged = integrity.was_sealed(entry)
            stage("Repairing the environment" if damaged else f"Installing {len(pins)} packages")
            integrity.empty(entry)
            make = ("venv", "--relocatable", "--no-project", "--python", python.path, venv.folder)
            done = uv.run(*make, settings=settings, cwd=entry)
            if not done.status:
                # Python compiles and keeps what it imports; compiling the rest would be most of the time.
                # uv links files to its own cache, which may share the damage.
                flags = ["--no-deps", "--python", str(venv.python), *["--no-cache"] * damaged]
                done = _install(flags, [*request.options, *pins], build_flags, settings, entry)
            if done.status:
                integrity.empty(entry)
                raise DocbuildError(
                    "install-failed",
                    f"The packages that the docs need could not be installed on Python {python.version}.",
                    "Install the tools that the failing package is built with, or set `install`, `python` or "
                    "`resolve-date`. For a recorded version, `republish --refresh` resolves anew.",
                    done.output,
                )
            _forget_absent(venv)
            integrity.seal(entry)
        held.enter_context(cache.lease(entry))
    return venv


def _forget_absent(venv: Venv) -> None:
    """Drop packages' requirements on what the checkout provides.

    pkg_resources refuses to load a theme if Sphinx's bounds leave out the version being documented.
    """
    present = set(map(name_of, venv.pins))

    def keep(line: re.Match[bytes]) -> bytes:
        return line[0] if b"extra" in line[1] or name_of(line[1].decode()) in present else b""

    for file in venv.site.glob("*.dist-info/METADATA"):
        before = file.read_bytes()
        if (after := re.sub(rb"(?m)^Requires-Dist: *(.*)\n?", keep, before)) != before:
            file.unlink()  # it is a link into uv's cache
            file.write_bytes(after)


def _install(
    flags: list[str], lines: list[str], build_flags: Sequence[str], settings: Settings, cwd: Path
) -> process.Done:
    # The dates keep source packages to the build tools of their time; a record's pins may be later than they.
    for dated in dict.fromkeys((tuple(build_flags), ())):
        done = uv.run(
            "pip", "install", *flags, *dated, "-r", "-", settings=settings, cwd=cwd, stdin="\n".join(lines)
        )
        if not done.status or "No solution found" not in done.errors:
            break
    return done
