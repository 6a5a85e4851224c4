"""Reads the docs' packages from a Makefile that runs Sphinx through uv."""

import re

from docbuild import shell
from docbuild.environment.recipe import docs_tools, files
from docbuild.environment.recipe.readers import commands
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted


def read(context: Context, wanted: Wanted) -> str:
    for folder in (context.docs, context.docs.parent, context.project):
        text = files.text(folder / "Makefile") if folder.is_relative_to(context.root) else ""
        if found := re.search(r"(?m)^[^#\n]*?\b(uv run [^$\n]*?) (sphinx-build|python3? -m ?sphinx)\b", text):
            origin = (folder / "Makefile").relative_to(context.root).as_posix()
            for words in shell.split_commands(found[1]):
                commands.read(context, wanted, words, origin)
            # Such a command may count on an earlier `uv sync`.
            has_sphinx = any(wanted.local.values()) or any(
                map(docs_tools.is_for_docs, map(name_of, wanted.packages))
            )
            return origin if has_sphinx else ""
    return ""
