"""Finds out what the environment that --venv names holds, changing nothing in it."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild import process
from docbuild.environment.install import pythons, venvs
from docbuild.environment.recipe import files
from docbuild.errors import UsageError

# This runs in that environment. It finds modules without importing them, which can take seconds.
_PROBE = """
import json, sys
def has(name):
    path, spec = None, None
    for part in range(name.count(".") + 1):
        full = ".".join(name.split(".")[: part + 1])
        if part and full.rpartition(".")[0] not in sys.modules:
            sys.modules[full.rpartition(".")[0]] = type(sys)("parent")
            sys.modules[full.rpartition(".")[0]].__path__ = path
        specs = (finder.find_spec(full, path) for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return False
        path = list(spec.submodule_search_locations or ())
    return True
if sys.version_info[0] == 3:
    del sys.path[0]
found = [name for name in sys.argv[1:] if sys.version_info >= (3, 7) and has(name)]
print("\\n" + json.dumps([list(sys.version_info[:2]), sys.path, found]))
"""


@dataclass(frozen=True)
class Contents:
    python: pythons.Python
    modules: frozenset[str]  #: Of the modules that were asked about, those that it has.
    packages: dict[str, tuple[str, Path]]  #: Each package's version and metadata folder.

    @property
    def pins(self) -> tuple[str, ...]:
        return tuple(f"{name}=={version}" for name, (version, _) in sorted(self.packages.items()))

    def package_of(self, module: str) -> str | None:
        top = module.partition(".")[0]
        if canonicalize_name(top) in self.packages:
            return canonicalize_name(top)
        owners = (
            name
            for name, (_, info) in self.packages.items()
            if top in files.text(info / "top_level.txt").split()
        )
        return next(owners, None)


def inspect(venv: Path, modules: Iterable[str], variables: dict[str, str]) -> Contents:
    venv = Path(os.path.abspath(venv.expanduser()))
    python = next(
        (path for path in (venvs.interpreter(venv), venv) if path.is_file() and os.access(path, os.X_OK)),
        None,
    )
    answer = None
    done = process.run([python, "-B", "-c", _PROBE, *modules], env=variables, timeout=120) if python else None
    with suppress(ValueError):
        answer = json.loads(done.text.rpartition("\n")[2]) if done and not done.status else None
    if python is None or answer is None:
        raise UsageError(
            "bad-venv",
            f"{venv} is not a working Python environment.",
            "Give --venv the folder that holds bin/python (Scripts\\python.exe on Windows).",
            done.output if done else "",
        )
    (major, minor), paths, found = answer
    if (major, minor) < (3, pythons.OLDEST):
        raise pythons.too_old(f"{venv} has Python {major}.{minor}")
    packages: dict[str, tuple[str, Path]] = {}
    for folder in filter(os.path.isdir, paths):
        for name in sorted(os.listdir(folder)):
            if info := re.fullmatch(r"([\w.]+)-(\d[^-]*)(-py.*)?\.(dist|egg)-info", name):
                packages.setdefault(canonicalize_name(info[1]), (info[2], Path(folder, name)))
    return Contents(pythons.Python(minor, python), frozenset(found), packages)
