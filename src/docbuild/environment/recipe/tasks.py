"""Turns the tasks of pixi, tox, Hatch and PDM into shell scripts, and finds the one that builds the docs."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from docbuild import shell
from docbuild.environment.recipe import files, pixi
from docbuild.environment.recipe.readers import tox
from docbuild.environment.recipe.readers.context import DOCS_NAMES
from docbuild.records import Checkout

_RUNS_SPHINX = re.compile(r"sphinx-build|-m ?sphinx(?![\w.-])|\bmake\b.* html\b")
# Every Makefile of sphinx-quickstart has `-D latex_paper_size`.
_HAS_OPTIONS = re.compile(r"\s(-[tDA]|--tag|--(html-)?define)[ =]?(?! ?latex_)[\w$\"']")


@dataclass(frozen=True)
class Recipe:
    """A way to build the docs that the project uses outside Read the Docs."""

    origin: str
    folder: Path
    script: str
    text: str  #: What it is written as.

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
    return {
        "pixi": manifest.tasks(environment) if manifest and environment else {},
        "tox": {name: found for name in (*named, *DOCS_NAMES) if (found := tox.script(project, name))},
        "hatch": {
            f"{env}:{name}": _with_arguments(files.strings(hatch, env, "scripts", name))
            for env in hatch
            for name in files.table(hatch, env, "scripts")
        },
        "pdm": {
            name: _with_arguments(
                [files.string(task) or files.string(task, "cmd") or files.string(task, "shell")]
            )
            for name, task in files.table(tool, "pdm", "scripts").items()
        },
    }


def _with_arguments(lines: list[str]) -> str:
    return re.sub(r"\{args(?::([^{}]*))?\}", lambda found: f"${{@:-{found[1] or ''}}}", "\n".join(lines))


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
    text = re.sub(r"(?m)^\s*#.*", "", files.text(folder / "Makefile")).replace("\\\n", " ")
    declared = {name for line in re.findall(r"(?m)^([\w% .-]+):(?!=)", text) for name in line.split()}
    if target := next((name for name in targets if name in declared), None):
        # A step that fails is no reason to do without the options for Sphinx.
        script = shlex.join(["make", "--ignore-errors", target.replace("%", "html")])
        origin = (folder / "Makefile").relative_to(checkout.root).as_posix()
        yield Recipe(origin, folder, script, text.replace("$(MAKE)", "make"))
