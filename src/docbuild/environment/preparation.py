"""Runs the commands that generate files before Sphinx starts."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from docbuild import process, readthedocs
from docbuild.environment.recipe import files
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.records import Checkout, Environment
from docbuild.settings import Settings

_APIDOC = re.compile(r"(?:^@?|run .*?|-m )sphinx(?:-|\.ext\.)apidoc( .*)")
_OUTPUT = re.compile(r" (?:-\w*o|--output-dir)[ =]([^\s\0]+)")
_MAY_GENERATE = re.compile(r"make|python3?|(ba)?sh|doxygen|towncrier|cython|\./.+")
_INSTALLS_OR_BUILDS = re.compile(r"\b(pip|install|venv|virtualenv|sphinx|tox|nox|(dir)?html|c)\b")


def prepare(checkout: Checkout, env: Environment, settings: Settings) -> Settings:
    """Run the `prepare` commands in the checkout, and return the settings with those that were run."""
    commands = settings.prepare or tuple(_found(checkout))
    for command in commands:
        stage(f"Running {command}")
        done = process.run(command, cwd=checkout.project, env=env.variables, timeout=settings.timeout)
        log.debug(done.output)
        if done.status:
            raise DocbuildError(
                "prepare-failed",
                f"The `prepare` command `{command}` failed with status {done.status}.",
                "Set `prepare` to one that works (in `overrides` for old versions). "
                "It runs in the folder of the packaging files.",
                done.output,
            )
    return replace(settings, prepare=commands)


def _found(checkout: Checkout) -> Iterator[str]:
    """The sphinx-apidoc commands whose pages the revision lacks. Other commands are only named."""
    if checkout.conf is None or "apidoc" in files.text(checkout.conf):
        return
    for file, cwd, commands in _scripts(checkout, checkout.conf.parent):
        found = []
        for words in commands:
            command = subprocess.list2cmdline(words)
            apidoc = _APIDOC.search(command)
            output = apidoc and _OUTPUT.search(apidoc[1])
            pages = cwd / output[1] if output else checkout.root.parent
            # A path that leads elsewhere was meant for another folder, as after `cd`.
            if (
                apidoc
                and pages.resolve().is_relative_to(checkout.docs.resolve())
                and not re.search("[${;]", apidoc[1])
            ):
                if not any("automodule::" in files.text(page) for page in pages.rglob("*.rst")):
                    found.append(f"sphinx-apidoc{apidoc[1]}")
            elif apidoc or (file.suffix in (".yml", ".yaml") and _may_generate(words[0], command)):
                log.warning("%s runs `%s`. If the docs need it, add it to `prepare`.", file.name, command)
        if found:
            inner = cwd.relative_to(checkout.project)
            yield from (f'cd "{inner}" && {command}' if inner.parts else command for command in found)
            return


def _scripts(checkout: Checkout, docs: Path) -> Iterator[tuple[Path, Path, Iterable[tuple[str, ...]]]]:
    """The files that may say how the docs are built, each with the folder that its commands run in."""
    project = checkout.project
    if project == checkout.root and (hosted := readthedocs.load(project, project / "docs")):
        yield hosted.file, project, hosted.commands
    for file in dict.fromkeys(
        (project / "tox.ini", *(folder / "Makefile" for folder in (project, docs.parent, docs)))
    ):
        if file.is_relative_to(project):
            text = re.sub(r"(?m)^commands\w*\s*=", "", files.text(file)).replace("{toxinidir}", ".")
            yield file, file.parent, readthedocs.split_commands(text if "apidoc" in text else "")


def _may_generate(program: str, command: str) -> bool:
    return bool(_MAY_GENERATE.fullmatch(program)) and not _INSTALLS_OR_BUILDS.search(command)
