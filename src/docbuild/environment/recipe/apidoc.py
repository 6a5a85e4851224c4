"""Finds the sphinx-apidoc commands that a project runs before Sphinx."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from docbuild import shell
from docbuild.environment.recipe import files
from docbuild.progress import log
from docbuild.records import Checkout

_APIDOC = re.compile(r"(?:^@?|run .*?|-m )sphinx(?:-|\.ext\.)apidoc( .*)")
_OUTPUT = re.compile(r" (?:-\w*o|--output-dir)[ =]([^\s\0]+)")


def commands_for(checkout: Checkout) -> Iterator[str]:
    """The commands whose pages the revision lacks. Those that cannot be run get a warning."""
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
            is_known = pages.resolve().is_relative_to(checkout.docs.resolve()) and "$" not in str(pages)
            if not apidoc or _has_api_pages(pages if is_known else checkout.docs):
                continue
            if is_known and not re.search("[${;]", apidoc[1]):
                found.append(f"sphinx-apidoc{apidoc[1]}")
            else:
                log.warning("%s runs `%s`. If the docs need it, add it to `prepare`.", file.name, command)
        if found:
            inner = cwd.relative_to(checkout.project)
            yield from (f'cd "{inner}" && {command}' if inner.parts else command for command in found)
            return


def _scripts(checkout: Checkout, docs: Path) -> Iterator[tuple[Path, Path, Iterable[tuple[str, ...]]]]:
    """The files that may say how the docs are built, each with the folder that its commands run in."""
    project = checkout.project
    for file in dict.fromkeys(
        (project / "tox.ini", *(folder / "Makefile" for folder in (project, docs.parent, docs)))
    ):
        if file.is_relative_to(project):
            text = re.sub(r"(?m)^commands\w*\s*=", "", files.text(file)).replace("{toxinidir}", ".")
            yield file, file.parent, shell.split_commands(text if "apidoc" in text else "")


def _has_api_pages(folder: Path) -> bool:
    return any("automodule::" in files.text(page) for page in folder.rglob("*.rst"))
