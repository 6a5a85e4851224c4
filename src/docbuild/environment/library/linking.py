"""Makes a checkout's libraries importable from the checkout itself, as if they were installed."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from docbuild import cache, process
from docbuild.environment.install import venvs
from docbuild.environment.recipe.metadata import Library
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings

_SCRIPT = """\
#!/usr/bin/env python
import sys
from {module} import {first}
sys.exit({function}())
"""


def environment(
    checkout: Checkout,
    settings: Settings,
    python: Path,
    packages: Packages,
    main: Library,
    linked: Sequence[Library],
    lent: venvs.Venv | None = None,
) -> Environment:
    """The environment in which `python` documents `main`, and imports `linked` from the checkout.

    `lent` has the Sphinx or theme that a user's environment lacks.
    """
    paths, commands = _link(linked, checkout)
    variables = process.build_variables({**checkout.variables, **settings.env}, settings.pass_env)

    def put_first(name: str, *folders: Path) -> None:
        variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))

    # Commands and notebook kernels that the build starts must find the same library.
    put_first("PYTHONPATH", *paths)
    put_first("PATH", commands, *venvs.commands(python), *([lent.python.parent] if lent else []))
    variables["VIRTUAL_ENV"] = str(venvs.folder_of(python))
    modules = {name: Path(os.path.normpath(main.folder / path)) for name, path in main.modules.items()}
    spare = (lent.site,) if lent else ()
    return Environment(
        python, packages, paths if linked else (), modules, main.name, main.version, variables, spare
    )


def _link(libraries: Sequence[Library], checkout: Checkout) -> tuple[tuple[Path, ...], Path]:
    """Lay out generated files, metadata and commands; return the import paths and the commands' folder."""
    beside = checkout.root.with_name("installed")
    site, commands = beside / "site", beside / "bin"
    cache.remove(beside)
    site.mkdir(parents=True)
    commands.mkdir()
    for library in libraries:
        for part, target in (("tree", library.folder), ("site", site), ("bin", commands)):
            if library.built and (library.built / part).is_dir():
                shutil.copytree(library.built / part, target, dirs_exist_ok=True)
        if library.info:
            name = re.sub(r"\W+", "_", library.name or "")
            info = site / f"{name}-{library.version}.dist-info"
            info.mkdir(exist_ok=True)
            for file, text in {"RECORD": "", **library.info}.items():
                (info / file).write_text(text, encoding="utf-8")
            _write_commands(library.info.get("entry_points.txt", ""), commands)
    roots = dict.fromkeys(root for library in libraries for root in library.roots)
    return (*roots, site), commands


def _write_commands(entry_points: str, folder: Path) -> None:
    section = re.search(r"(?ms)^\[console_scripts\]$(.*?)(^\[|\Z)", entry_points)
    for name, module, function in re.findall(
        r"(?m)^\s*(\w[\w.-]*)\s*=\s*([\w.]+)\s*:\s*([\w.]+)", section[1] if section else ""
    ):
        script = folder / name
        text = _SCRIPT.format(module=module, first=function.split(".")[0], function=function)
        script.write_text(text, encoding="utf-8")
        script.chmod(0o755)
        if os.name == "nt":
            (folder / f"{name}.cmd").write_text(f'@python "%~dp0{name}" %*\n')
