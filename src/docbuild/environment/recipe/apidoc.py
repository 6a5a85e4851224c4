"""Finds the sphinx-apidoc commands that a project runs before Sphinx."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from docbuild import readthedocs
from docbuild.environment.recipe import files
from docbuild.progress import log
from docbuild.records import Checkout

_APIDOC = re.compile(r"(?:^@?|run .*?|-m )sphinx(?:-|\.ext\.)apidoc( .*)")
_OUTPUT = re.compile(r" (?:-\w*o|--output-dir)[ =]([^\s\0]+)")
_MAY_GENERATE = re.compile(r"make|python3?|(ba)?sh|doxygen|towncrier|cython|\./.+")
_INSTALLS_OR_BUILDS = re.compile(r"\b(pip|install|venv|virtualenv|sphinx|tox|nox|(dir)?html|c)\b")


def commands_for(checkout: Checkout) -> Iterator[str]:
    """The commands whose pages the revision lacks. Others that may generate files get a warning."""
    if checkout.conf is None or "apidoc" in files.text(checkout.conf):
        return
    for file, cwd, commands in _scripts(checkout, checkout.conf.parent):
        found = []
        for words in commands:
            command = subprocess.list2cmdline(words)
            apidoc = _APIDOC.search(command)
            output = apidoc and _OUTPUT.search(apidoc[1])
            pages = cwd / output[1] if output else checkout.root.parent
            # An output path outside the docs means that the command runs in another folder, as after `cd`.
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
