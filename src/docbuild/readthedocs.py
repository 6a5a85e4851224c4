"""Reads a project's Read the Docs configuration, in its old and new forms."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docbuild import shell
from docbuild.text import load_yaml

_NAMES = (".readthedocs.yaml", ".readthedocs.yml", "readthedocs.yaml", "readthedocs.yml")
_STAGES = """
    post_checkout pre_system_dependencies post_system_dependencies pre_create_environment create_environment
    post_create_environment pre_install install post_install pre_build build.html post_build
"""
#: The service's stages, in order. `build.commands` takes the place of them all, and counts as `build.html`.
STAGES = tuple(_STAGES.split())
_KEYS = """
    version formats requirements_file conda.environment conda.file submodules.include submodules.exclude
    submodules.recursive sphinx.configuration sphinx.builder sphinx.fail_on_warning python.version
    python.install python.pip_install python.setup_py_install python.extra_requirements build.os build.image
    build.apt_packages build.commands build.tools.python build.tools.nodejs build.tools.rust
    build.tools.golang build.tools.ruby
"""
_FORMATS = {"htmlzip": "zip", "epub": "epub", "pdf": "pdf"}
_FOLLOWED = frozenset({*_KEYS.split(), *(f"build.jobs.{stage}" for stage in STAGES)})


@dataclass(frozen=True)
class Config:
    """Paths are from the top of the repository."""

    file: Path
    conf: str | None
    builder: str | None
    python: str | None
    install: tuple[str, ...]  #: Lines as in a requirements file.
    jobs: tuple[tuple[str, str], ...]  #: Each shell script with its stage, in order.
    commands: tuple[tuple[str, ...], ...]  #: The words of their commands, and of those for `method: uv`.
    submodules: bool  #: Whether the build asks for any.
    conda: str
    apt_packages: tuple[str, ...]
    tools: Mapping[str, str]  #: Languages, each with its version.
    fail_on_warning: bool
    formats: tuple[str, ...]  #: As the `downloads` setting names them.
    left_out: tuple[str, ...]  #: The keys that docbuild does not follow.


def load(*folders: Path) -> Config | None:
    """The configuration in the first of `folders` that has one."""
    file = next((folder / name for folder in folders for name in _NAMES if (folder / name).is_file()), None)
    if file is None:
        return None
    data = load_yaml(file, "bad-readthedocs", "`readthedocs = false`")
    jobs = [("build.html", script) for script in _texts(_at(data, "build", "commands"))] or [
        (stage, script)
        for stage in STAGES
        for script in _texts(_at(data, "build", "jobs", *stage.split(".")))
    ]
    scripts = [*_uv_syncs(data), *(script for _, script in jobs)]
    commands = tuple(words for script in scripts for words in shell.split_commands(script))
    tools = {name: _text(data, "build", "tools", name).strip() for name in _table(data, "build", "tools")}
    python = tools.pop("python", "") or _text(data, "python", "version")
    builder = _text(data, "sphinx", "builder").replace("htmldir", "dirhtml")
    if any("dirhtml" in words and any("sphinx" in word for word in words) for words in commands):
        builder = "dirhtml"
    formats = {*_texts(_at(data, "formats")), _text(data, "formats")}
    is_other_python = python.startswith(("2", "pypy"))
    return Config(
        file,
        os.path.normpath(conf) if (conf := _text(data, "sphinx", "configuration")) else None,
        builder or None,
        python if re.fullmatch(r"3\.\d{1,2}", python) else None,
        tuple(_install(data)),
        tuple(jobs),
        commands,
        bool(_at(data, "submodules")) or any("submodule" in word for words in commands for word in words),
        _text(data, "conda", "environment") or _text(data, "conda", "file"),
        tuple(_texts(_at(data, "build", "apt_packages"))),
        tools,
        _text(data, "sphinx", "fail_on_warning").lower() in ("true", "yes", "on"),
        tuple(kind for name, kind in _FORMATS.items() if {name, "all"} & formats),
        (*_left_out(data, ""), *[f"python: {python}"] * is_other_python),
    )


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _table(data: Any, *keys: str) -> dict[str, Any]:
    return value if isinstance(value := _at(data, *keys), dict) else {}


def _text(data: Any, *keys: str) -> str:
    value = _at(data, *keys)
    return value if isinstance(value, str) and value not in ("null", "~") and "\0" not in value else ""


def _texts(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if _text(item)]


def _left_out(table: dict[str, Any], above: str) -> Iterator[str]:
    for key, value in table.items():
        name = f"{above}{key}"
        if isinstance(value, dict) and any(known.startswith(f"{name}.") for known in _FOLLOWED):
            yield from _left_out(value, f"{name}.")
        elif name not in _FOLLOWED and value not in ("", "null", "~", "none", "false", []):
            yield name


def _steps(data: Any) -> list[Any]:
    return steps if isinstance(steps := _at(data, "python", "install"), list) else []


def _uv_syncs(data: Any) -> Iterator[str]:
    for step in _steps(data):
        if _text(step, "command") == "sync":
            words = ["uv", "sync"]
            for kind in ("group", "extra"):
                names = _at(step, f"{kind}s")
                words += [f"--all-{kind}s"] if names == "all" else [f"--{kind}={n}" for n in _texts(names)]
            yield shlex.join(words)


def _install(data: Any) -> Iterator[str]:
    first_form = {"requirements": _text(data, "requirements_file")}
    if extras := _at(data, "python", "extra_requirements"):
        first_form |= {"path": ".", "extra_requirements": extras}
    for step in [first_form, *(step for step in _steps(data) if _text(step, "command") != "sync")]:
        if file := _text(step, "requirements"):
            yield f"-r {file}"
        extras = ",".join(_texts(_at(step, "extra_requirements") or _at(step, "extras")))
        if (path := _text(step, "path")) or extras:
            yield f"./{path}[{extras}]" if extras else f"./{path}"
        groups = _at(step, "groups")
        yield from (f"--group {group}" for group in (["*"] if groups == "all" else _texts(groups)))
