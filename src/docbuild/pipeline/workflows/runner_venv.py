"""Works out where a runner keeps the environment that --venv names, and how it makes it."""

import os
import re
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files
from docbuild.environment.recipe.readers.context import DOCS_NAMES
from docbuild.environment.recipe.readers.requirements_txt import usual_paths
from docbuild.records import Project
from docbuild.settings import PACKAGING_FILES


def translate(project: Project, venv: Path) -> tuple[Path, list[list[str]]]:
    """Its path from the project's folder, and the commands that make it there."""
    venv = Path(os.path.abspath(venv.expanduser()))
    if venv.is_file():  # --venv takes the interpreter too.
        venv = venv.parent.parent
    # The environment may be a link to somewhere else; its place is what counts.
    venv, top = venv.parent.resolve() / venv.name, project.git.root.resolve()
    is_inside = venv.is_relative_to(top) and not project.root.resolve().is_relative_to(venv)
    path = Path(os.path.relpath(venv, project.root.resolve()) if is_inside else ".venv")
    place = f"./{path.as_posix()}"
    version = re.search(r"(?m)^version\w* *= *(3\.\d+)", files.text(venv / "pyvenv.cfg"))
    python = version[1] if version else project.settings.python
    commands = [["uv", "venv", "--no-project", *(["--python", python] if python else []), place]]
    if wanted := _requirements(project):
        commands.append(["uv", "pip", "install", "--python", place, *wanted])
    return path, commands


def _requirements(project: Project) -> list[str]:
    """The arguments that install the library's dependencies and the docs' packages, but not the library."""
    root, words = project.root, []
    pyproject = files.toml(root / "pyproject.toml")
    packaging = PACKAGING_FILES if files.at(pyproject, "project") else PACKAGING_FILES[1:]
    docs = [root / name for name in (project.settings.docs, "docs", "doc", "docs/source") if name]
    lists = [*(folder / "requirements.txt" for folder in docs), *usual_paths(DOCS_NAMES, [*docs, root])]
    for paths in ([root / name for name in packaging], lists):
        if path := next(filter(Path.is_file, paths), None):
            words += ["-r", Path(os.path.relpath(path, root)).as_posix()]
    tables = {"--extra": ("project", "optional-dependencies"), "--group": ("dependency-groups",)}
    for flag, keys in tables.items():
        names = map(canonicalize_name, files.table(pyproject, *keys))
        words += [f"{flag}={name}" for name in names if name in DOCS_NAMES]
    return words
