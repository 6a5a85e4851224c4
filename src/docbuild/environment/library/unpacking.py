"""Takes from a built wheel its metadata, and the files that the checkout lacks."""

import email
import os
import re
import zipfile
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

from docbuild.environment.recipe.extra_markers import extras_named, for_extra
from docbuild.environment.recipe.metadata import NOT_THE_LIBRARY

# How a script starts, and a program for Linux, for macOS, and for several of Apple's chips.
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def unpack(wheel: Path, folder: Path, entry: Path) -> dict[str, Any]:
    """Write the files that `folder` lacks into `entry`, and return the fields of a `Library`."""
    with zipfile.ZipFile(wheel) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith(("/", ".pyc")) and ".." not in name.split("/") and name[0] != "/"
        ]
        content = {re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name): archive.read(name) for name in names}
    info = {
        name.partition("/")[2]: content.pop(name)
        for name in list(content)
        if re.match(r"[^/]+\.dist-info/", name)
    }
    roots = _source_roots(content, folder)
    modules = {}
    for name, data in content.items():
        top = _top(name, content)
        if script := re.fullmatch(r"[^/]+\.data/scripts/(.+)", name):
            target, data = entry / "bin" / script[1], re.sub(rb"^#!pythonw?", b"#!/usr/bin/env python", data)
        elif top in roots:
            module = top.removesuffix(".py").replace("/", ".")
            if not NOT_THE_LIBRARY.fullmatch(module.partition(".")[0]) or len(roots) == 1:
                modules[module] = (roots[top] / top).as_posix()
            source = folder / roots[top] / name
            if source.is_file() and source.read_bytes() == data:
                continue
            target = entry / "tree" / roots[top] / name
        else:
            target = entry / "site" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        if script or data.startswith(_PROGRAMS):
            target.chmod(0o755)
    message = email.message_from_string(info["METADATA"].decode("utf-8", "replace"))
    requires, extras = _requirements(
        message.get_all("Requires-Dist", []), message.get_all("Provides-Extra", [])
    )
    kept = {
        name: info[name].decode("utf-8", "replace")
        for name in ("METADATA", "entry_points.txt", "top_level.txt")
        if name in info
    }
    return {
        "name": message["Name"],
        "version": message["Version"],
        "requires": requires,
        "extras": extras,
        "modules": dict(sorted(modules.items())),
        "info": kept,
    }


def _requirements(lines: list[str], names: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The lines that always apply, and those that each extra adds."""
    always: list[str] = []
    extras: dict[str, list[str]] = {canonicalize_name(name): [] for name in names}
    for line in lines:
        if plain := for_extra(line, ""):
            always.append(plain)
        for name in dict.fromkeys(extras_named(line)):
            if added := for_extra(line, name):
                extras.setdefault(name, []).append(added)
    return always, extras


def _top(name: str, content: dict[str, bytes]) -> str:
    """The outermost regular package, or the module, that a wheel's file belongs to."""
    parts = name.split("/")
    folders = ("/".join(parts[:count]) for count in range(1, len(parts)))
    return next((folder for folder in folders if f"{folder}/__init__.py" in content), parts[0])


def _source_roots(content: dict[str, bytes], folder: Path) -> dict[str, PurePosixPath]:
    """For each top package, the folder of the checkout where most of its files are found unchanged."""
    by_name = defaultdict(list)
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            by_name[name].append(Path(parent, name).relative_to(folder).as_posix())
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for name, data in content.items():
        for path in by_name[name.rpartition("/")[2]] if name.endswith(".py") else ():
            if f"/{path}".endswith(f"/{name}") and (folder / path).is_file():
                votes[_top(name, content)][path[: -len(name)]] += 1 + ((folder / path).read_bytes() == data)
    return {top: PurePosixPath(counts.most_common(1)[0][0]) for top, counts in votes.items()}
