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
from docbuild.records import Checkout, Rendered

_INSTALLS_THE_PROJECT = re.compile(r"\binstall\b.* [\"']?\.[\"'/\[\s]|(uv|poetry|pdm) (sync|install)\b")
_MAY_BUILD = re.compile(r"\b(run|sphinx|make|tox|nox|html)\b")
# What a command like these would install is read from the file, so it need not run.
_CHANGES_NOTHING = re.compile(
    r"(python3? -I?m )?(asdf|virtualenv|venv|rustup|pixi (install|lock|global)"
    r"|pip3? (install|list|freeze|check)"
    rf"|({'|'.join(stand_in.RUNNERS)}) "
    r"(sync|install|venv|lock|config|self|list|info|env|create|(pip|tool) install)"
    r"|git (fetch|pull|submodule update|status|log|describe|tag$)|(source|\.) \S*/(activate|env)"
    r"|true|echo|cat|ls|pwd|export|chmod)( [^>]*)?"
)
# With this status, a job tells the service that a pull request needs no docs.
_CANCELS = re.compile(r"\bexit 183\b")
_ONLY_ASKS = re.compile(r"[(!]*(if|fi|git|grep|test|\[+|exit|echo|true)?\W*")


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
            (name, _CANCELS.sub("true", script))
            for name, script in checkout.hosted.jobs
            if not _only_cancels(script)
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
        early, middle, builds, rest = (part if any(map(_has_effect, part)) else [] for part in parts)
        # Early jobs may write the files that later ones install from.
        return cls(early, middle or (parts[1] if early else []), builds, rest)


def _only_cancels(script: str) -> bool:
    commands = shell.split_commands(script)
    return bool(_CANCELS.search(script)) and all(_ONLY_ASKS.fullmatch(words[0]) for words in commands)


def _has_effect(script: str) -> bool:
    commands = shell.split_commands(stand_in.INSTALL_SCRIPT.sub("true", script))
    lines = (
        " ".join([os.path.basename(words[0]), *(w for w in words[1:] if ">=" not in w)]) for words in commands
    )
    found = list(lines)
    return (
        not found
        or "$(" in script
        or not shell.is_plain(script)
        or not all(map(_CHANGES_NOTHING.fullmatch, found))
    )


def run(runner: Runner, scripts: Sequence[str], checkout: Checkout, takes_over: str = "") -> Sequence[str]:
    """Run scripts until one calls Sphinx, and return those that are left."""
    for number, script in enumerate(scripts):
        if _has_effect(script):
            stage(f"Running {script.strip().splitlines()[0][:80]}")
        status = runner.run(script, checkout.root, takes_over)
        if status is None:
            return scripts[number + 1 :]
        _check(status, runner, checkout)
    return ()


def _check(status: int, runner: Runner, checkout: Checkout) -> None:
    if status:
        assert checkout.hosted
        remedy = "Add the program that it lacks to `programs` or `install`" if status == 127 else "Correct it"
        raise DocbuildError(
            "job-failed",
            f"The job `{runner.script.strip()}` of {checkout.hosted.file.name} failed with status {status}.",
            f"{remedy}, or set `readthedocs = false` to run no jobs (in `overrides` for old versions).",
            runner.output(),
        )


def finish(
    runner: Runner, scripts: Sequence[str], checkout: Checkout, is_theirs: bool, rendered: Rendered
) -> Path:
    """Put the pages where Sphinx would have, run the remaining jobs, and gather their result.

    With `is_theirs`, the jobs have built the docs in a way of their own, and their pages stand.
    """
    pages, site = rendered.folder, checkout.hosted_output / "html"
    output = Path(runner.call["cwd"], runner.call["output"]) if runner.call else site
    # Jobs may edit files in place, and those in `pages` are links into the page cache.
    if runner.call or not (is_theirs and (site / "index.html").exists()):
        shutil.copytree(pages, output, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if runner.call and runner.call["warning_file"]:
        file = Path(runner.call["cwd"], runner.call["warning_file"])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{warning}\n" for warning in rendered.warnings), encoding="utf-8")
    _check(runner.resume(), runner, checkout)
    run(runner, scripts, checkout)
    result = pages.with_name(f"{pages.name}-finished")
    cache.remove(result)
    made = site if any(site.rglob("*.html")) else output
    if not any(made.rglob("*.html")):
        return pages
    unwanted = shutil.ignore_patterns(".doctrees", ".buildinfo")
    return Path(shutil.copytree(made, result, ignore=unwanted, ignore_dangling_symlinks=True))
