"""Turns the tasks of pixi, tox, Hatch and PDM into shell scripts, and finds the one that builds the docs."""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from docbuild import shell
from docbuild.environment.recipe import files, pixi
from docbuild.environment.recipe.readers import tox
from docbuild.environment.recipe.readers.context import DOCS_NAMES
from docbuild.records import Checkout

_RUNS_SPHINX = re.compile(r"sphinx-build|-m ?sphinx(?![\w.-])|\bmake\b.* html\b")
# Every Makefile of sphinx-quickstart has `-D latex_paper_size`.
_HAS_OPTIONS = re.compile(r"[\s\"'=](-[tDA]|--tag|--(html-)?define)[ =]?(?! ?latex_)[\w$\"']")


@dataclass(frozen=True)
class Recipe:
    """A way to build the docs that the project uses outside Read the Docs."""

    origin: str
    folder: Path
    script: str
    text: str  #: What it is written as.
    after: tuple[str, ...] = ()  #: The commands that follow Sphinx, other than those that only print.

    @property
    def has_options(self) -> bool:
        return any(_HAS_OPTIONS.search(line) for line in self.text.splitlines() if "sphinx" in line.lower())


def scripts(checkout: Checkout) -> dict[str, dict[str, str]]:
    """For each tool, the scripts by the names under which the tool runs them."""
    project, commands = checkout.project, checkout.hosted.commands if checkout.hosted else ()
    manifest = pixi.Manifest.find(project, checkout.root)
    environment = manifest and manifest.docs_environment(commands)
    named = [
        name for words in commands for value in shell.values_of(words, "-e") for name in value.split(",")
    ]
    tool = files.table(files.toml(project / "pyproject.toml"), "tool")
    hatch = files.table(tool, "hatch", "envs") or files.table(files.toml(project / "hatch.toml"), "envs")
    pdm = files.table(tool, "pdm", "scripts")
    return {
        "pixi": manifest.tasks(environment) if manifest and environment else {},
        "tox": {name: found for name in (*named, *DOCS_NAMES) if (found := tox.script(project, name))},
        "hatch": {
            f"{env}:{name}": _script(
                files.strings(hatch, env, "scripts", name),
                files.table(hatch, env, "scripts"),
                f"hatch run {env}:",
            )
            for env in hatch
            for name in files.table(hatch, env, "scripts")
        },
        "pdm": {name: _script(_pdm_lines(task), pdm, "pdm run ") for name, task in pdm.items()},
    }


def _pdm_lines(task: object) -> list[str]:
    if words := files.items(task, "cmd"):
        return [shlex.join(map(str, words))]
    if ":" in (function := files.string(task, "call")):
        module, _, name = function.partition(":")
        return [shlex.join(["python", "-c", f"import {module}; {module}.{name}{'()' * ('(' not in name)}"])]
    return files.strings(task, "composite") or [
        files.string(task) or files.string(task, "cmd") or files.string(task, "shell")
    ]


def _script(lines: list[str], tasks: Collection[str], runner: str) -> str:
    """A line may name another of the `tasks`, which `runner` then runs."""
    text = "\n".join(runner * (len(lines) > 1 and line.partition(" ")[0] in tasks) + line for line in lines)
    return re.sub(r"\{args(?::([^{}]*))?\}", lambda found: f"${{@:-{found[1] or ''}}}", text)


def usual_recipe(checkout: Checkout, tasks: dict[str, dict[str, str]]) -> Recipe | None:
    """The first recipe that gives Sphinx tags or overrides, else the first of all."""
    found = [each for each in _recipes(checkout, tasks) if _RUNS_SPHINX.search(each.text)]
    return min(found, key=lambda each: not each.has_options, default=None)


def _recipes(checkout: Checkout, tasks: dict[str, dict[str, str]]) -> Iterator[Recipe]:
    assert checkout.conf
    project, docs = checkout.project, checkout.conf.parent
    for folder in (docs, docs.parent):
        if folder.is_relative_to(checkout.root) and folder not in (project, checkout.root):
            yield from _makefile(checkout, folder, ("html", "%"))
    for tool in ("pixi", "tox"):
        if name := next((name for name in (*DOCS_NAMES, "docs-html") if name in tasks[tool]), None):
            yield Recipe(f"{tool}'s `{name}`", project, tasks[tool][name], tasks[tool][name])
    yield from _makefile(checkout, project, ("html", "docs", "doc", "%"))


def _makefile(checkout: Checkout, folder: Path, targets: tuple[str, ...]) -> Iterator[Recipe]:
    text = files.text(folder / "Makefile")
    text += "".join(
        f"\n{files.text(folder / name)}" for name in re.findall(r"(?m)^-?include +([\w./-]+)", text)
    )
    text = re.sub(r"(?m)^\s*#.*", "", text).replace("\\\n", " ")
    declared = {name for line in re.findall(r"(?m)^([\w% .-]+):(?!=)", text) for name in line.split()}
    if target := next((name for name in targets if name in declared), None):
        # A step that fails is no reason to do without the options for Sphinx.
        script = shlex.join(["make", "--ignore-errors", target.replace("%", "html")])
        origin = (folder / "Makefile").relative_to(checkout.root).as_posix()
        text = text.replace("$(MAKE)", "make")
        rule = re.search(rf"(?m)^{re.escape(target)} *:.*\n((?:\t.*\n?)*)", text)
        yield Recipe(origin, folder, script, text, _after_sphinx(rule[1] if rule else ""))


def _after_sphinx(script: str) -> tuple[str, ...]:
    lines = [line.strip("\t @-") for line in script.splitlines()]
    calls = [n for n, line in enumerate(lines) if _RUNS_SPHINX.search(line) or "SPHINXBUILD" in line]
    return (
        tuple(line for line in lines[calls[0] + 1 :] if line and not re.match("echo|printf", line))
        if calls
        else ()
    )
