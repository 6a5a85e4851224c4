"""Solves conda environments as of a date, and keeps them in the cache. It needs no conda, but py-rattler."""

import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from docbuild import cache, process
from docbuild.environment.install import condarc, dates, integrity, resolution
from docbuild.environment.install.pythons import Python
from docbuild.environment.recipe.conda_request import CondaRequest
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.settings import Settings

_RATTLER = "py-rattler>=0.30,<0.31"
_SCRIPT = Path(__file__).with_name("rattler_job.py")
_PRINT_VARIABLES = "import json, os; print(); print(json.dumps(dict(os.environ)))"
_LOCKED = "the lock file"
_ANEW = "The locked or recorded conda packages cannot be had, so they were solved anew."
_BIN = ("", "Library/bin", "Scripts") if os.name == "nt" else ("bin",)


@dataclass(frozen=True)
class Prefix:
    folder: Path
    pins: tuple[str, ...]
    pypi: tuple[str, ...]  #: The versions that the lock file has for pip's packages.
    cutoff: str
    activation: dict[str, str]  #: The variables that its packages set.
    python: Python | None

    @property
    def path(self) -> list[Path]:
        return [self.folder / name for name in _BIN]


@dataclass(frozen=True)
class _Solution:
    records: list[dict[str, Any]]
    pypi: list[str]
    cutoff: str
    notices: list[str]


def provide(
    request: CondaRequest,
    cutoffs: Sequence[dates.Cutoff],
    settings: Settings,
    held: ExitStack,
    recorded: Sequence[str] = (),
    without: str = "",
) -> Prefix:
    """The environment, with the `recorded` packages if they can be had, and `without` the library."""
    conda = _Conda(condarc.read(), settings, held, without)
    named = [spec.rpartition("::")[0] for spec in request.specs if "::" in spec]
    request = replace(request, channels=conda.channels([*request.channels, *named], request.origin))
    asked = [request.specs, request.channels, request.adds_defaults, request.strict, request.constraints]
    locked = [request.lock and request.lock.read_bytes(), request.environment, recorded]
    places = process.without_credentials(repr([conda.rc.mirrors, conda.rc.defaults]))
    name = cache.key(asked, locked, places, sysconfig.get_platform(), cutoffs[0].date)
    with cache.entry("resolutions", name) as entry:
        if saved := integrity.load(entry / "conda.json", _Solution):
            return conda.use(saved)
        stage(f"Solving {request.origin}")
        notices: list[str] = []
        for solution in conda.solutions(request, cutoffs, recorded):
            solution = replace(solution, notices=[*notices, *solution.notices])
            try:
                prefix = conda.use(solution)
            except DocbuildError as error:
                # A channel may have dropped what a lock file or a record names.
                if error.code != "install-failed" or solution.cutoff != _LOCKED:
                    raise
                notices.append(_ANEW)
                log.debug("%s", error.details)
            else:
                integrity.save(entry / "conda.json", solution)
                break
    return prefix


@dataclass(frozen=True)
class _Conda:
    rc: condarc.Condarc
    settings: Settings
    held: ExitStack
    without: str

    def channels(self, listed: Sequence[str], origin: str) -> tuple[str, ...]:
        named = dict.fromkeys(
            each for name in listed for each in (self.rc.defaults if name == "defaults" else [name])
        )
        if refused := [name for name in named if not self.rc.allows(name)]:
            log.warning(
                "Left out of %s, as your conda settings forbid them: the channels %s.",
                origin,
                ", ".join(refused),
            )
        return tuple(name for name in named if name not in refused) or tuple(
            filter(self.rc.allows, self.rc.defaults)
        )

    def solutions(
        self, request: CondaRequest, cutoffs: Sequence[dates.Cutoff], recorded: Sequence[str]
    ) -> Iterator[_Solution]:
        """The exact packages, if there are any, and then the first solution. Raises if there is none."""
        more = self.channels([*request.channels, *["defaults"] * request.adds_defaults], request.origin)

        def solve(specs: Sequence[str], channels: Sequence[str], cutoff: dates.Cutoff) -> dict[str, Any]:
            date = cutoff.date and cutoff.date.isoformat()
            fields: dict[str, Any] = {
                "specs": specs,
                "channels": channels,
                "constraints": request.constraints,
            }
            return self.ask("solve", **fields, strict=request.strict, date=date)

        exact: dict[str, Any] = {}
        if request.lock:
            exact = self.ask("locked", lock=str(request.lock), environment=request.environment)
        elif recorded:
            exact = solve(
                ["{} =={} {}".format(*pin.split("=")) for pin in recorded], more, dates.Cutoff(None)
            )
        if not all(self.rc.allows(each["url"].rsplit("/", 2)[0]) for each in exact.get("records", ())):
            del exact["records"]
        if exact.get("records"):
            yield _Solution(exact["records"], exact["pypi"], _LOCKED, [])
        notices = [_ANEW] * bool(exact and not exact.get("records"))
        for cutoff in cutoffs:
            for channels in dict.fromkeys((request.channels, more)):
                answer = solve(request.specs, channels, cutoff)
                if "records" in answer:
                    notices += [cutoff.notice] * bool(cutoff.notice)
                    yield _Solution(answer["records"], exact.get("pypi", []), str(cutoff), notices)
                    return
        absent = re.search(
            r"because of: No candidates were found for (.+?)( \*)?\.$", answer["message"].strip()
        )
        raise DocbuildError(
            "unresolvable",
            f"{' and '.join(more)} cannot give this machine {absent[1]}, for {request.origin}."
            if absent
            else f"The conda packages of {request.origin} cannot be installed together.",
            "Correct that, or set `conda`, `programs` or `resolve-date` (in `overrides` for old versions).",
            answer["message"],
        )

    def use(self, solution: _Solution) -> Prefix:
        # The library comes from the checkout, even where another package depends on it.
        records = sorted(
            (each for each in solution.records if each["name"] != self.without), key=lambda each: each["name"]
        )
        pins = tuple(f"{each['name']}={each['version']}={each['build']}" for each in records)

        def make(entry: Path, damaged: bool) -> None:
            stage("Repairing the environment" if damaged else f"Installing {len(pins)} conda packages")
            script = self.install(records, entry / "conda", damaged)
            (entry / "activation.json").write_text(json.dumps(self._activated(script)))

        # A conda environment cannot be moved, so its place is part of its name.
        name = cache.key(cache.root(), [(each["url"], each["sha256"]) for each in records])
        entry = integrity.intact_entry("environments", name, make, self.held)
        for notice in solution.notices:
            log.warning(notice)
        folder, python = entry / "conda", None
        if version := next((each["version"] for each in records if each["name"] == "python"), None):
            major, minor = map(int, re.findall(r"\d+", version)[:2])
            path = folder / ("python.exe" if os.name == "nt" else "bin/python")
            python = Python(
                minor * (major == 3), path, lambda copy, damaged: self.install(records, copy, damaged)
            )
        activation = json.loads((entry / "activation.json").read_bytes())
        return Prefix(folder, pins, tuple(solution.pypi), solution.cutoff, activation, python)

    def install(self, records: list[dict[str, Any]], folder: Path, damaged: bool) -> str:
        """Returns the script that activates the environment."""
        answer = self.ask("install", afresh=damaged, records=records, prefix=str(folder))
        if "failure" in answer:
            cache.remove(folder)
            raise DocbuildError(
                "install-failed",
                "The conda packages that the docs need could not be installed.",
                "Check the network and your conda mirrors, or set `conda` or `programs`.",
                answer["message"],
            )
        for file in folder.glob("conda-meta/*.json") if "@" in repr(self.rc.mirrors) else ():
            file.write_text(process.without_credentials(file.read_text("utf-8")), "utf-8")
        return str(answer["activation"])

    def _activated(self, script: str) -> dict[str, str]:
        if os.name == "nt":
            return dict(re.findall(r'(?m)^@SET "(?!P[aA][tT][hH]=)(\w+)=(.*)"', script))
        given = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(Path.home())}
        command = ["bash", "-c", f'{script}\n"$0" -I -c "$1"', sys.executable, _PRINT_VARIABLES]
        found = json.loads(
            process.run(command, env=given, timeout=self.settings.timeout).text.rpartition("\n")[2] or "{}"
        )
        return {
            name: value
            for name, value in found.items()
            if name not in (*given, "_", "PWD", "SHLVL", "LC_CTYPE")
        }

    def ask(self, task: str, afresh: bool = False, **fields: Any) -> dict[str, Any]:
        """The answer of `rattler_job`. With `afresh`, what was downloaded before is not trusted."""
        own = Python(sys.version_info.minor, Path(getattr(sys, "_base_executable", sys.executable)).resolve())
        tools = resolution.resolve(
            resolution.Request(own, (_RATTLER,)), [dates.Cutoff(None)], self.settings, self.held
        )
        # Packages may run scripts as they are installed, so they get no more secrets than the mirrors need.
        passed = (*self.settings.pass_env, "*_PROXY", "*_proxy", "RATTLER_*")
        variables = self.rc.variables | process.build_variables(passed=passed)
        with cache.entry("downloads", "conda") as folder:
            if afresh:  # Those files are linked to the damaged ones.
                cache.remove(folder / "packages")
            request = json.dumps({"task": task, "cache": str(folder), "mirrors": self.rc.mirrors, **fields})
            command = [str(tools.python), "-I", str(_SCRIPT)]
            done = process.run(
                command, cwd=folder, env=variables, stdin=request.encode(), timeout=self.settings.timeout
            )
        answer: dict[str, Any] = {"failure": task, "message": done.errors}
        with suppress(ValueError):
            answer = json.loads(done.text.rpartition("\n")[2])
        if "failure" in answer:
            answer["message"] = process.redact(answer["message"])
        if answer.get("failure") == "fetch":
            raise DocbuildError(
                "index-unreachable",
                f"Could not read the conda channels {process.redact(', '.join(fields['channels']))}.",
                "Check the network, and `channel_alias` in your .condarc if you use a mirror. "
                "To build without conda, set `conda = false` and `programs = []`.",
                answer["message"],
            )
        return answer
