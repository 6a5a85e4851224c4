"""Reads which packages a revision takes from its own repository, through uv's settings."""

import glob
import os
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files
from docbuild.records import Checkout


def members(checkout: Checkout) -> dict[str, Path]:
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
