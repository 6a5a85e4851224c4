"""Reads where a revision takes packages from, if not from the usual index: its uv settings."""

import glob
import json
import os
import re
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files
from docbuild.environment.recipe.requirement_line import name_of, parse
from docbuild.records import Checkout

#: Starts an option line that holds a line of uv's own settings, for what has no form in requirements files.
UV_SETTING = "--uv "


def members(checkout: Checkout) -> dict[str, Path]:
    """The packages of a uv workspace or of `[tool.uv.sources]` paths, which must not come from an index."""
    found: dict[str, Path] = {}
    for folder, settings in tables(checkout).items():
        patterns = files.strings(settings, "workspace", "members")
        places = [folder] if patterns else []
        places += [
            folder / path for pattern in patterns for path in sorted(glob.glob(pattern, root_dir=folder))
        ]
        for place in (Path(os.path.normpath(place)) for place in places):
            name = files.string(files.toml(place / "pyproject.toml"), "project", "name")
            if name and place.is_relative_to(checkout.root):
                found[canonicalize_name(name)] = place
        for name, choices in _sources(settings).items():
            for path in filter(None, (files.string(source, "path") for source in choices)):
                found[name] = Path(os.path.normpath(folder / path))
    return found


def tables(checkout: Checkout) -> dict[Path, dict[str, Any]]:
    """`[tool.uv]` of the repository's top, then of the project and of its docs, which prevail."""
    docs = (
        folder for folder in (checkout.docs.parent, checkout.docs) if folder.is_relative_to(checkout.project)
    )
    folders = dict.fromkeys((checkout.root, checkout.project, *docs))
    return {folder: files.table(files.toml(folder / "pyproject.toml"), "tool", "uv") for folder in folders}


def line(name: str, source: Any, extras: str = "", commit: str = "") -> str:
    """The requirement for a source that is a path, a repository or a file, as uv and pixi write those."""
    if path := files.string(source, "path"):
        return f"./{path}{extras}"
    inner = files.string(source, "subdirectory")
    inner = inner and f"#subdirectory={inner}"
    if git := files.string(source, "git").removeprefix("git+"):
        ref = commit or next(
            filter(None, (files.string(source, key) for key in ("rev", "tag", "branch"))), ""
        )
        return f"{name}{extras} @ git+{git}{ref and '@'}{ref}{inner}"
    url = files.string(source, "url")
    return url and f"{name}{extras} @ {url}{inner}"


def constraints(checkout: Checkout, commits: dict[str, str]) -> list[str]:
    """Lines that tie packages to repositories and files, wherever they are required from.

    `commits` are those of the lock file.
    """
    lines = []
    for name, choices in _merged(checkout).items():
        for source in choices:
            if not files.string(source, "path") and (found := line(name, source, "", commits.get(name, ""))):
                lines.append(f"{found} ; {marker}" if (marker := files.string(source, "marker")) else found)
    return lines + listed(checkout, "constraint-dependencies")


def listed(checkout: Checkout, key: str) -> list[str]:
    lines = (line for settings in tables(checkout).values() for line in files.strings(settings, key))
    return [line for line in lines if parse(line)]


def index_options(checkout: Checkout, spared: set[str]) -> list[str]:
    """Option lines for the revision's indexes, and for the packages that are tied to one of them."""
    keys = ("name", "url", "explicit", "default", "format")
    indexes = [
        {key: index[key] for key in keys if isinstance(files.at(index, key), str | bool)}
        for settings in reversed(tables(checkout).values())
        for index in files.items(settings, "index")
        if re.match(r"\w+://", files.string(index, "url"))
    ]
    names = {index.get("name") for index in indexes}
    lines = [f"index = {_toml(indexes)}"] * bool(indexes)
    for name, choices in _merged(checkout).items():
        tied = [
            {key: source[key] for key in ("index", "marker") if files.string(source, key)}
            for source in choices
            if files.string(source, "index") in names
        ]
        lines += [f"sources.{name} = {_toml(tied)}"] * (bool(tied) and name not in spared)
    return [UV_SETTING + each for each in lines]


def _toml(tables: list[dict[str, Any]]) -> str:
    inner = (", ".join(f"{key} = {json.dumps(value)}" for key, value in each.items()) for each in tables)
    return f"[{', '.join(f'{{{pairs}}}' for pairs in inner)}]"


def _merged(checkout: Checkout) -> dict[str, list[Any]]:
    return {name: found for each in tables(checkout).values() for name, found in _sources(each).items()}


def _sources(settings: dict[str, Any]) -> dict[str, list[Any]]:
    """Each package's choices. Of those that depend on an extra or a group, the docs get the first."""
    found = {}
    for name, value in files.table(settings, "sources").items():
        choices = value if isinstance(value, list) else [value]
        general = [each for each in choices if not (files.at(each, "extra") or files.at(each, "group"))]
        if name_of(name):
            found[name_of(name)] = general or choices[:1]
    return found
