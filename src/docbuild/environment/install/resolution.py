"""Resolves requirements to exact packages as of a date, and remembers the answers."""

import os
import re
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from docbuild import cache, process
from docbuild.environment.install import dates, integrity, uv, venvs
from docbuild.environment.install.pythons import Python
from docbuild.environment.recipe.requirement_line import name_of, pinned_version, without_pin
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.settings import Settings

_OLD_SPHINX = re.compile(r"sphinx==(0\.|1\.[0-7](?!\d)).*")
_INDEX_VARIABLES = (
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY"),
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
)
# Later releases of these do not work with a Sphinx before the given one, and neither side's metadata says so.
_HELPERS = {
    (5,): "sphinxcontrib-applehelp<1.0.5 sphinxcontrib-devhelp<1.0.3 sphinxcontrib-htmlhelp<2.0.2 "
    "sphinxcontrib-qthelp<1.0.4 sphinxcontrib-serializinghtml<1.1.6",
    (4, 0, 2): "jinja2<3.1",
    (3, 5, 4): "docutils<0.18",
    (3, 4): "alabaster<0.7.14",
}


@dataclass(frozen=True)
class Request:
    """What to resolve. Its `repr` is part of the key under which the answer is kept."""

    python: Python
    packages: tuple[str, ...]
    constraints: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()  #: Constraints that give way if they cannot be met.
    options: tuple[str, ...] = ()  #: Lines that say where packages come from.
    without: tuple[str, ...] = ()  #: The checkout's libraries, left out even if a package depends on them.
    overrides: tuple[str, ...] = ()
    may_loosen: bool = False  #: Whether exact versions may be dropped as a last resort.
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)  #: Who asks for each line.


@dataclass(frozen=True)
class _Solution:
    pins: list[str]
    flags: list[str]  #: uv's options for the cutoff.
    cutoff: str
    notices: list[str]


def resolve(
    request: Request, cutoffs: Sequence[dates.Cutoff], settings: Settings, held: ExitStack
) -> venvs.Venv:
    """An environment for the first cutoff at which the request can be met."""
    indexes = [process.redact(os.environ.get(name, "")) for name in _INDEX_VARIABLES]
    name = cache.key(
        repr(request), bool(request.python.copy), sysconfig.get_platform(), indexes, cutoffs[0].flags()
    )
    # An answer for the first cutoff serves every commit with that cutoff, such as a month of a branch.
    # Any other answer depends on the commit's own date too, so its file is named after that.
    later = f"{cache.key([cutoff.flags() for cutoff in cutoffs[:2]])}.json"
    with cache.entry("resolutions", name) as entry:
        if saved := integrity.load(entry / "first.json", _Solution) or integrity.load(
            entry / later, _Solution
        ):
            return _use(saved, request, settings, held)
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
                integrity.save(entry / ("first.json" if first else later), solution)
                return venv
    raise failures[0]


def python_needed(output: str) -> int:
    """The lowest minor version of Python that uv says would do, or 0."""
    return min(map(int, re.findall(r"(?:does not satisfy|requires) Python ?>=3\.(\d+)", output)), default=0)


def _use(solution: _Solution, request: Request, settings: Settings, held: ExitStack) -> venvs.Venv:
    venv = venvs.install(request.python, solution.pins, request.options, solution.flags, settings, held)
    for notice in solution.notices:
        log.warning(notice)
    return replace(venv, cutoff=solution.cutoff)


def _solutions(
    request: Request, cutoffs: Sequence[dates.Cutoff], settings: Settings, cwd: Path
) -> Iterator[tuple[_Solution, bool]]:
    """Each distinct solution, best first, and whether it is the first choice. Raises if there is none."""
    regular = [cutoff for cutoff in cutoffs if not cutoff.notice]
    # An attempt is a cutoff, and whether to keep the preferred versions.
    attempts = [(cutoff, True) for cutoff in regular if request.preferred]
    attempts += [(cutoff, False) for cutoff in cutoffs]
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
            asked = replace(asked, overrides=(*asked.overrides, "sphinx>=1.8,<2"))
            done = _compile(asked, cutoff, settings, cwd)
        if bounds := _helper_bounds(done):
            suited = _compile(replace(asked, constraints=asked.constraints + bounds), cutoff, settings, cwd)
            done = done if suited.status else suited
        if uv.lacks_dates(done) and cutoff.date:
            attempts = [(dates.UNDATED, True)] * bool(request.preferred) + [(dates.UNDATED, False)]
        elif done.status:
            if python_needed(done.errors):
                # Later releases will not support this Python either, so later dates are not tried.
                attempts = [attempt for attempt in attempts if not attempt[0].notice]
            if cutoff.date is None or not cutoff.notice:
                failures.append((bool(cutoff.notice) and cutoff != dates.UNDATED, done.output))
        elif (pins := _pins(done)) not in seen:
            seen.append(pins)
            first = cutoff in (cutoffs[0], dates.UNDATED) and prefer == bool(request.preferred)
            yield _Solution(pins, cutoff.flags(), str(cutoff), notices), first
    if seen:
        return
    # Show the last failure at the revision's own dates, which says more than one with today's packages.
    details = min(reversed(failures), key=lambda failure: failure[0])[1]
    loose = tuple(line if name_of(line) == "sphinx" else without_pin(line) for line in request.packages)
    # Pins that a bot raised one by one may contradict each other, and releases leave the index.
    if request.may_loosen and loose != request.packages and not python_needed(details):
        cutoff = regular[-1]
        done = _compile(replace(request, packages=loose), cutoff, settings, cwd)
        if not done.status:
            notice = "The pinned versions cannot be installed together, so only Sphinx's pin was kept."
            notice += _who_asks(request, details)
            yield _Solution(_pins(done), cutoff.flags(), str(cutoff), [notice]), False
            return
    raise DocbuildError(
        "unresolvable",
        f"The docs' packages cannot be installed together on Python {request.python.version}."
        + _who_asks(request, details),
        "Set `install`, `python` or `resolve-date` (in `overrides` for old versions), or use --venv.",
        details,
    )


def _who_asks(request: Request, details: str) -> str:
    """uv's account of a conflict, and the files behind its `you require`."""
    account = " ".join(details.partition("Because")[2].partition("hint:")[0].split())
    lines = dict.fromkeys(request.packages + request.constraints)
    words = set(re.findall(r"[\w.-]*\w", account))
    asked = (
        f"{request.origins[line]} asks for {line}"
        for line in lines
        if line in request.origins and name_of(line) in words
    )
    return process.redact(
        "".join(f"\n  {line}" for line in [*asked, *[f"Because {account:.600}"] * bool(account)])
    )


def _helper_bounds(done: process.Done) -> tuple[str, ...]:
    """The bounds that an old Sphinx needs, if the solution breaks any of them."""
    pins = {name_of(pin): version for pin in _pins(done) if (version := pinned_version(pin))}
    release = Version(pins.get("sphinx", "99")).release
    bounds = tuple(
        line for fixed_in, lines in _HELPERS.items() if release < fixed_in for line in lines.split()
    )
    broken = (Version(pins.get(name_of(line), "0")) >= Version(line.partition("<")[2]) for line in bounds)
    return bounds if any(broken) else ()


def _pins(done: process.Done) -> list[str]:
    return sorted(line for line in done.text.splitlines() if line[:1].isalnum())


def _compile(request: Request, cutoff: dates.Cutoff, settings: Settings, cwd: Path) -> process.Done:
    flags = ["--python", str(request.python.path), *cutoff.flags()]
    if cutoff.exempts_pins:
        # Otherwise a pin that was raised this month would fail at the start of the month, and each commit
        # would fall back to its own date and get an environment of its own.
        exact = filter(pinned_version, request.packages + request.constraints)
        flags += [f"--exclude-newer-package={name_of(line)}=2200-01-01T00:00:00Z" for line in exact]
    if cutoff.current:
        # Old packages on a new Python would be compiled, slowly and mostly in vain.
        flags.append("--only-binary=:all:")
    for kind, lines in (("constraints", request.constraints), ("overrides", request.overrides)):
        if lines:
            (cwd / f"{kind}.txt").write_text("\n".join(lines), encoding="utf-8")
            flags.append(f"--{kind}={kind}.txt")
    if request.python.copy:  # As with pip, what conda has installed stays unless it does not do.
        flags = ["install", "--dry-run", *flags]
    else:
        flags = ["compile", "--no-header", "--no-annotate", *flags]
    done = uv.pip(flags, request.options, request.packages, settings, cwd)
    pins = re.findall(r"(?m)^ \+ (.+)", done.errors) if request.python.copy else done.text.splitlines()
    return replace(done, data="\n".join(pin for pin in pins if name_of(pin) not in request.without).encode())
