"""Reads a revision's locked versions, and which packages it takes from its own repository."""

import glob
import os
from pathlib import Path

from packaging.utils import canonicalize_name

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


def siblings(checkout: Checkout) -> dict[str, Path]:
    """The packages of a uv workspace or of `[tool.uv.sources]` paths, which must not come from an index."""
    found: dict[str, Path] = {}
    for folder in dict.fromkeys((checkout.root, checkout.project)):
        settings = files.table(files.toml(folder / "pyproject.toml"), "tool", "uv")
        patterns = files.strings(settings, "workspace", "members")
        places = [folder] if patterns else []
        places += [
            folder / path for pattern in patterns for path in sorted(glob.glob(pattern, root_dir=folder))
        ]
        places += [
            folder / files.string(source, "path")
            for source in files.table(settings, "sources").values()
            if files.string(source, "path")
        ]
        for place in (Path(os.path.normpath(place)) for place in places):
            name = files.string(files.toml(place / "pyproject.toml"), "project", "name")
            if name and place.is_relative_to(checkout.root):
                found[canonicalize_name(name)] = place
    return found
