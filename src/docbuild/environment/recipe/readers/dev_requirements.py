"""Picks Sphinx and its extensions out of lists that are mostly about tests and linters."""

from docbuild.environment.recipe import docs_tools, files
from docbuild.environment.recipe.readers import pyproject_toml, requirements_txt
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.errors import DocbuildError
from docbuild.progress import log

_NAMES = ("dev", "develop", "development", "test", "tests")
_ORIGIN = "the development requirements"


def read(context: Context, wanted: Wanted) -> str:
    project, everything = context.project, Wanted(context.root)
    paths = (*requirements_txt.usual_paths(_NAMES, [project]), project / "requirements.txt")
    lines = [f"-r {path.relative_to(project)}" for path in paths if path.is_file()]
    for name in _NAMES:
        lines += [
            f"--group {name}",
            *pyproject_toml.tool_group_lines(context, name),
            *files.strings(context.pyproject, "project", "optional-dependencies", name),
        ]
    for line in [*lines, *files.strings(context.pyproject, "tool", "uv", "dev-dependencies")]:
        try:
            everything.add([line], project, _ORIGIN)
        except DocbuildError as error:
            log.debug(error.cause)
    wanted.packages += [line for line in everything.packages if docs_tools.is_for_docs(name_of(line))]
    return _ORIGIN
