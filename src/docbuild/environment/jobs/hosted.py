"""Sorts the jobs of a Read the Docs file by when they run, and runs them."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from docbuild import cache, shell
from docbuild.environment import stand_in
from docbuild.environment.jobs.runner import Runner
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.readthedocs import STAGES
from docbuild.records import Checkout

_INSTALLS_THE_PROJECT = re.compile(r"\binstall\b.* [\"']?\.[\"'/\[\s]|(uv|poetry|pdm) (sync|install)\b")
_MAY_BUILD = re.compile(r"\b(run|sphinx|make|tox|nox|html)\b")
_CHANGES_NOTHING = re.compile(
    rf"(python3? -I?m )?({stand_in.INSTALLERS.replace(' ', '|')}|venv|pixi (install|lock|global)"
    rf"|({'|'.join(stand_in.RUNNERS)})(?!.*\brun\b)"
    r"|git (fetch|pull|submodule update|status|log|describe|tag$)"
    r"|true|echo|cat|ls|pwd|export|source|\.|chmod)( [^>]*)?"
)
_CANCELS = 183  # With this status, a job tells the service that a pull request needs no docs.


@dataclass(frozen=True)
class Jobs:
    early: Sequence[str] = ()  #: Before the library is installed.
    late: Sequence[str] = ()  #: After that.
    building: Sequence[str] = ()  #: In the place of the service's own call of Sphinx.
    after: Sequence[str] = ()

    @classmethod
    def of(cls, checkout: Checkout) -> Self:
        if not (checkout.follows_hosted and checkout.hosted):
            return cls()
        jobs = [
            job
            for job in checkout.hosted.jobs
            if not re.search(rf"\bexit {_CANCELS}\b", job[1]) or _is_more(job[1])
        ]
        if jobs and os.name != "posix":
            log.warning("Left out of %s: its jobs, which need a POSIX shell.", checkout.hosted.file.name)
            return cls()
        scripts, ranks = [script for _, script in jobs], [STAGES.index(name) for name, _ in jobs]
        late, building, after = (
            sum(rank < STAGES.index(name) for rank in ranks)
            for name in ("install", "build.html", "post_build")
        )
        # What comes before the project's installation may make files that it needs.
        for number in range(late, after):
            if _INSTALLS_THE_PROJECT.search(f"{scripts[number]} ") and jobs[number][0] in (
                "install",
                "build.html",
            ):
                late, building = number, max(building, number)
                break
            if jobs[number][0] == "build.html" and _MAY_BUILD.search(scripts[number]):
                break
        parts = (scripts[:late], scripts[late:building], scripts[building:after], scripts[after:])
        return cls(*(part if any(map(_has_effect, part)) else () for part in parts))


def _is_more(script: str) -> bool:
    """Whether a script that may cancel the build does more than ask git about that."""
    return bool(re.search(r"\b(python3?|make|cp|mv|sed|touch)\b|>\s*(?!/dev/null|&)\S", script))


def _has_effect(script: str) -> bool:
    commands = shell.split_commands(stand_in.INSTALL_SCRIPT.sub("true", script))
    lines = (
        " ".join([os.path.basename(words[0]), *(w for w in words[1:] if ">=" not in w)]) for words in commands
    )
    found = list(lines)
    return not found or "$(" in script or not all(map(_CHANGES_NOTHING.fullmatch, found))


def run(runner: Runner, scripts: Sequence[str], checkout: Checkout) -> Sequence[str]:
    """Run scripts until one calls Sphinx, and return those that are left."""
    for number, script in enumerate(scripts):
        if _has_effect(script):
            stage(f"Running {script.strip().splitlines()[0][:80]}")
        status = runner.run(script, checkout.root)
        if status is None:
            return scripts[number + 1 :]
        _check(status, runner, checkout)
    return ()


def _check(status: int, runner: Runner, checkout: Checkout) -> None:
    if status not in (0, _CANCELS):
        assert checkout.hosted
        remedy = "Add the program that it lacks to `programs` or `install`" if status == 127 else "Correct it"
        raise DocbuildError(
            "job-failed",
            f"The job `{runner.script.strip()}` of {checkout.hosted.file.name} failed with status {status}.",
            f"{remedy}, or set `readthedocs = false` to run no jobs (in `overrides` for old versions).",
            runner.output(),
        )


def finish(runner: Runner, scripts: Sequence[str], checkout: Checkout, pages: Path) -> Path:
    """Put the pages where Sphinx would have, run the remaining jobs, and gather their result."""
    site = checkout.hosted_output / "html"
    output = Path(runner.call["cwd"], runner.call["output"]) if runner.call else site
    # Jobs may edit files in place, and those in `pages` are links into the page cache.
    shutil.copytree(pages, output, dirs_exist_ok=True, copy_function=shutil.copyfile)
    _check(runner.resume(), runner, checkout)
    run(runner, scripts, checkout)
    result = pages.with_name(f"{pages.name}-finished")
    cache.remove(result)
    made = site if any(site.rglob("*.html")) else output
    if not any(made.rglob("*.html")):
        return pages
    unwanted = shutil.ignore_patterns(".doctrees", ".buildinfo")
    return Path(shutil.copytree(made, result, ignore=unwanted, ignore_dangling_symlinks=True))
