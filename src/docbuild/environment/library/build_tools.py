"""Keeps a library's build tools installed, since a version from git needs a wheel for each commit."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path

from docbuild.environment.install import dates, pythons, resolution
from docbuild.environment.recipe import files
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.errors import DocbuildError
from docbuild.settings import Settings

# These compile nothing, so installing and importing them is most of a build.
_LIGHT = re.compile(
    r"setuptools(-scm.*|-git-versioning)?|wheel|packaging|tomli?|versioneer|versioningit|pbr|flit-(core|scm)"
    r"|hatch(ling|-vcs|-fancy-pypi-readme)|pdm-backend|poetry-(core|dynamic-versioning)"
)
# A build might succeed without what these ask for, and give another wheel.
_MORE_TOOLS = re.compile(r"setup_requires|build-constraint|extra-build-dependencies|backend-path")


def kept(
    folder: Path,
    build_text: str,
    python: pythons.Python,
    cutoff: dates.Cutoff,
    settings: Settings,
    held: ExitStack,
) -> Path | None:
    """The environment's Python, or None if the build must be left to install its own tools."""
    lines = files.strings(files.toml(folder / "pyproject.toml"), "build-system", "requires")
    is_light = all(_LIGHT.fullmatch(name_of(line)) and "@" not in line for line in lines)
    if lines and is_light and not _MORE_TOOLS.search(build_text):
        with suppress(DocbuildError):
            request = resolution.Request(python, tuple(sorted(lines)))
            return resolution.resolve(request, [cutoff], settings, held).python
    return None
