"""Reads what a shell command of pip, uv, Poetry, PDM, Hatch or tox would install."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from docbuild import shell
from docbuild.environment.recipe import files
from docbuild.environment.recipe.readers import pyproject_toml, tox
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.environment.stand_in import after_options

_INSTALLERS = ("pip", "pip3", "uv", "uvx", "poetry", "pdm", "pipx")
# Commands install these in order to install or run something else; the docs do not need them.
_TOOLS = frozenset({*_INSTALLERS, "tox", "tox-uv", "nox", "hatch", "wheel", "virtualenv", "pipenv"})
# The options of pip that a requirements file accepts too.
_PIP_LINE = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links)")
# The options that are skipped, together with the word after them.
_TAKES_A_VALUE = re.compile(
    r"-[pC]|--(python|upgrade-strategy|exists-action|(no|only)-binary|exclude-newer|target|cache-dir"
    r"|progress-bar|config-settings|use-feature|group|extra|index-strategy|resolution|prerelease)"
)
Words = tuple[str, ...]


def read(context: Context, wanted: Wanted, words: Words, origin: str, cwd: Path | None = None) -> None:
    programs = list(map(os.path.basename, words))
    if "tox" in programs:
        for name in _split(words, "-e"):
            tox.read(context, wanted, [name])
    if "hatch" in programs and "run" in programs:
        names = [*shell.values_of(words, "-e", "--env"), *(w.partition(":")[0] for w in words if ":" in w)]
        pyproject_toml.read_tool_group(context, wanted, names)
    if programs[0] == "pip-install-dependency-groups":
        _add_groups(context, wanted, words[1:])
    tool = next((program for program in programs if program in _INSTALLERS), None)
    if tool is None:
        return
    rest = words[programs.index(tool) + 1 :]
    verb = next((word for word in rest if word in ("install", "sync", "run", "export")), "")
    if tool == "uvx" or verb == "run":
        # What follows the options belongs to the program that is run.
        rest = rest[rest.index(verb) + 1 :] if tool != "uvx" else rest
        rest = rest[: len(rest) - len(after_options(list(rest)))]
    cwd = Path(os.path.normpath((cwd or context.root).joinpath(*shell.values_of(rest, "--directory"))))
    context = _of_project(context, Path(os.path.normpath(cwd.joinpath(*shell.values_of(rest, "--project")))))
    named = _split(rest, "--group", "--only-group", "-G")
    if "--all-groups" in rest:
        named += [*files.table(context.pyproject, "dependency-groups")]
        named += [*files.table(context.pyproject, "tool", "poetry", "group")]
    _add_groups(context, wanted, [name for name in named if canonicalize_name(name) not in _unwanted(rest)])
    if verb in ("install", "sync") and {"pip", "pip3", "pipx", "tool"} & set(programs[: words.index(verb)]):
        _read_pip(cwd, wanted, words[words.index(verb) + 1 :], origin, lists_files=verb == "sync")
    elif tool == "uv" and verb in ("sync", "run", "export") and "tool" not in words[:2]:
        _read_uv(context, wanted, rest, origin)
    elif tool in ("poetry", "pdm") and verb != "run":
        _add_groups(context, wanted, _split(rest, "--with", "--only", "-dG"))
        if tool == "poetry" and verb == "install" and not _split(rest, "--only"):
            groups = files.table(context.pyproject, "tool", "poetry", "group")
            usual = [name for name in groups if not files.at(groups, name, "optional")]
            _add_groups(context, wanted, [name for name in usual if name not in _unwanted(rest)])
    if tool in ("uv", "uvx"):
        wanted.by_uv = True
        lines = [part for value in shell.values_of(rest, "--with", "-w") for part in _requirements_in(value)]
        lines += [f"-e {path}" for path in shell.values_of(rest, "--with-editable")]
        lines += [f"-r {path}" for path in shell.values_of(rest, "--with-requirements")]
        wanted.add([line for line in lines if name_of(line) not in _TOOLS], cwd, origin)
    extras = context.extras if "--all-extras" in rest else _split(rest, "--extra", "--extras", "-E")
    if extras := sorted(set(extras) - set(_split(rest, "--no-extra"))):
        wanted.add([f".[{','.join(extras)}]"], context.project, origin)


def _of_project(context: Context, folder: Path) -> Context:
    """The context for a command that is about the project in `folder`, if there is another one there."""
    if folder in (context.root, context.project) or not folder.is_relative_to(context.root):
        return context
    data = files.toml(folder / "pyproject.toml")
    if not {"project", "dependency-groups"} & data.keys():
        return context
    extras = list(map(canonicalize_name, files.table(data, "project", "optional-dependencies")))
    return replace(context, project=folder, pyproject=data, extras=extras)


def _split(words: Words, *options: str) -> list[str]:
    return [name for value in shell.values_of(words, *options) for name in re.findall(r"[^\s,]+", value)]


def _unwanted(words: Words) -> set[str]:
    return {
        *map(canonicalize_name, _split(words, "--no-group", "--without")),
        *["dev"] * ("--no-dev" in words),
    }


def _requirements_in(value: str) -> Iterator[str]:
    """uv parts `a,b>1,<2` at the commas that are followed by a name, outside brackets."""
    return map(str.strip, re.split(r",(?=\s*[A-Za-z][^\]]*(?:\[|$))", value))


def _add_groups(context: Context, wanted: Wanted, names: Sequence[str]) -> None:
    for name in names:
        pyproject_toml.add_named_group(context, wanted, name)


def _read_uv(context: Context, wanted: Wanted, words: Words, origin: str) -> None:
    """`uv sync` and `uv run` install the project and its default groups, unless they are told not to."""
    if {"--no-sync", "--no-project", "--only-group", "--script"} & {word.partition("=")[0] for word in words}:
        return
    if "project" in context.pyproject and "--no-install-project" not in words:
        wanted.add(["."], context.project, origin)
    settings = files.table(context.pyproject, "tool", "uv")
    usual = files.strings(settings, "default-groups") if "default-groups" in settings else ["dev"]
    if files.at(settings, "default-groups") == "all":
        usual = list(files.table(context.pyproject, "dependency-groups"))
    for name in () if "--no-default-groups" in words else usual:
        if canonicalize_name(name) not in _unwanted(words):
            known = len(wanted.packages)
            wanted.add_group(name, context.project)
            wanted.add(files.strings(settings, f"{name}-dependencies"), context.project, "pyproject.toml")
            wanted.incidental += wanted.packages[known:]


def _read_pip(cwd: Path, wanted: Wanted, words: Words, origin: str, lists_files: bool) -> None:
    known = set(wanted.local)
    rest = (part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word]))
    for word in rest:
        if _PIP_LINE.fullmatch(word):
            wanted.add([f"{word} {next(rest, '')}"], cwd, origin)
        elif _TAKES_A_VALUE.fullmatch(word):
            next(rest, "")
        elif word in ("|", ">", ">>", "2>&1"):
            break
        elif word == "--pre" or re.fullmatch(r"-[rce]\S+", word):
            wanted.add([word], cwd, origin)
        elif not word.startswith("-") and "$" not in word and name_of(word) not in _TOOLS:
            wanted.add([f"-r {word}" if lists_files else word], cwd, origin)
    if "--no-deps" in words:
        wanted.bare |= wanted.local.keys() - known
