"""Finds the docs' requirements file by its usual names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from docbuild.environment.recipe.readers import pyproject_toml
from docbuild.environment.recipe.readers.context import DOCS_NAMES, Context
from docbuild.environment.recipe.requirements import Wanted

_FORMS = (
    "requirements/{}",
    "requirements-{}",
    "requirements_{}",
    "{}-requirements",
    "{}_requirements",
    "requirements.{}",
    "requirements/requirements-{}",
)


def read(context: Context, wanted: Wanted) -> str:
    docs = [
        folder
        for folder in (context.docs, context.docs.parent)
        if folder.is_relative_to(context.project) and folder != context.project
    ] or [context.docs]
    paths = [
        *usual_paths(DOCS_NAMES, docs),
        *(folder / f"requirements{end}" for folder in docs for end in (".txt", ".pip", ".in")),
        *usual_paths(DOCS_NAMES, context.folders),
    ]
    for path in paths:
        if path.is_file():
            name = path.relative_to(context.root).as_posix()
            wanted.add([f"-r {os.path.relpath(path, context.project)}"], context.project, name)
            # Such a file often only adds to the docs' extra, or pins its packages.
            pyproject_toml.read_extra(context, wanted)
            return name
    return ""


def usual_paths(names: Sequence[str], folders: Sequence[Path]) -> Iterator[Path]:
    """Where a requirements file for one of these purposes, such as `docs` or `dev`, may be."""
    for folder in folders:
        yield from (folder / f"{form.format(name)}.txt" for name in names for form in _FORMS)
