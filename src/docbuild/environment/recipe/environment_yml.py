"""Reads conda's environment files."""

import platform
import re
import sys
from pathlib import Path

from docbuild.environment.recipe import files
from docbuild.environment.recipe.conda_request import CondaRequest
from docbuild.text import load_yaml

SYSTEM = {"darwin": "osx", "win32": "win"}.get(sys.platform, "linux")
_CHIP = {"arm64": "arm64", "aarch64": "aarch64", "ppc64le": "ppc64le"}.get(platform.machine().lower(), "64")
#: conda's names for this machine, from the widest on.
PLATFORMS = (*["unix"] * (SYSTEM != "win"), SYSTEM, f"{SYSTEM}-{_CHIP}")


def read(file: Path, root: Path) -> CondaRequest:
    data = load_yaml(file, "bad-requirements", "`conda = false`")
    specs, pip = [], []
    for item in files.items(data, "dependencies"):
        pip += files.strings(item, "pip")
        # `sel(linux): gdb` is mamba's form for one system's packages.
        chosen = (item, *(files.at(item, f"sel({name})") for name in PLATFORMS))
        specs += [spec.strip() for spec in chosen if files.string(spec).strip()]
    listed = files.strings(data, "channels")
    channels = [channel(name, file.parent) for name in listed if name != "nodefaults"]
    variables = files.table(data, "variables")
    return CondaRequest(
        file.relative_to(root).as_posix(),
        tuple(specs),
        tuple(channels or ["defaults"]),
        adds_defaults="nodefaults" not in listed,
        folder=file.parent,
        pip=tuple(pip),
        variables={name: files.string(variables, name) for name in variables if re.fullmatch(r"\w+", name)},
    )


def channel(name: str, folder: Path) -> str:
    """A channel's name or URL. It may be written as a path."""
    return (folder / name).resolve().as_uri() if name.startswith((".", "/")) else name.rstrip("/")
