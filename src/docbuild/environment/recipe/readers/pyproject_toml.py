"""Reads the docs' packages from a dependency group, an extra, or a group of Poetry, PDM or Hatch."""

from collections.abc import Sequence

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files, poetry
from docbuild.environment.recipe.readers.context import DOCS_NAMES, Context
from docbuild.environment.recipe.requirements import Wanted


def read_dependency_group(context: Context, wanted: Wanted) -> str:
    for folder in context.folders:
        groups = files.table(files.toml(folder / "pyproject.toml"), "dependency-groups")
        if name := next((name for name in groups if canonicalize_name(name) in DOCS_NAMES), None):
            wanted.add_group(name, folder)
            return f"the `{name}` group of pyproject.toml"
    return ""


def read_extra(context: Context, wanted: Wanted) -> str:
    name = next((name for name in DOCS_NAMES if name in context.extras), "")
    if name:
        wanted.add([f".[{name}]"], context.project, "the packaging files")
    return f"the `{name}` extra"


def read_tool_group(context: Context, wanted: Wanted, names: Sequence[str] = DOCS_NAMES) -> str:
    for name in names:
        if lines := tool_group_lines(context, name):
            wanted.add(lines, context.project, "pyproject.toml")
            return f"the `{name}` group of pyproject.toml"
    return ""


def add_named_group(context: Context, wanted: Wanted, name: str) -> None:
    """Add a group that a command names. PDM's commands name extras in the same way."""
    for folder in context.folders:
        wanted.add_group(name, folder)
    read_tool_group(context, wanted, [name])
    if canonicalize_name(name) in context.extras and not wanted:
        wanted.add([f".[{name}]"], context.project, "pyproject.toml")


def tool_group_lines(context: Context, name: str) -> list[str]:
    """The requirement lines of Poetry's or PDM's group, or Hatch's environment, of this name."""
    tool = files.table(context.pyproject, "tool")
    hatch = files.table(tool, "hatch", "envs", name) or files.table(
        files.toml(context.project / "hatch.toml"), "envs", name
    )
    return [
        *poetry.group(files.table(tool, "poetry"), name),
        *files.strings(tool, "pdm", "dev-dependencies", name),
        *files.strings(hatch, "dependencies"),
        *files.strings(hatch, "extra-dependencies"),
        *(f".[{extra}]" for extra in files.strings(hatch, "features")),
    ]
