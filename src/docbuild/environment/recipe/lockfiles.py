"""Reads the versions that a lock file of uv, Poetry or PDM fixes."""

import re

from docbuild.environment.recipe import files
from docbuild.records import Checkout

_NAMES = ("uv.lock", "poetry.lock", "pdm.lock")


def constraints(checkout: Checkout) -> tuple[list[str], str]:
    """Constraint lines for the locked versions, and the file's name."""
    paths = (folder / name for folder in (checkout.project, checkout.root) for name in _NAMES)
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return [], ""
    packages = files.items(files.toml(path), "package")
    names = [files.string(package, "name") for package in packages]
    lines = []
    for name, package in zip(names, packages, strict=True):
        version, source = files.string(package, "version"), files.table(package, "source")
        if not name or not version or (source and "registry" not in source):
            continue
        # A package is locked more than once when Pythons or systems need different versions.
        markers = files.strings(package, "resolution-markers") or files.strings(package, "markers")
        if names.count(name) == 1:
            lines.append(f"{name}=={version}")
        elif markers:
            lines.append(f"{name}=={version}; {' or '.join(f'({marker})' for marker in markers)}")
    return lines, path.name


def commits(checkout: Checkout) -> dict[str, str]:
    """The commits at which uv.lock holds the packages that come from repositories."""
    paths = (folder / "uv.lock" for folder in dict.fromkeys((checkout.root, checkout.project)))
    return {
        name: commit
        for path in paths
        for name, commit in re.findall(r'name = "(.+)"\n.+\nsource = \{ git = ".+#(\w+)"', files.text(path))
    }
