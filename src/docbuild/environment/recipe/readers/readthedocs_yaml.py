"""Reads the docs' packages from a Read the Docs configuration and the install commands in it."""

import re
from collections.abc import Sequence

from docbuild import readthedocs
from docbuild.environment.recipe.readers import pyproject_toml, tox
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted

_INSTALLERS = ("pip", "pip3", "uv", "poetry", "pdm", "pipx")
# Commands install these in order to install or run something else; the docs do not need them.
_TOOLS = frozenset({*_INSTALLERS, "tox", "tox-uv", "nox", "hatch", "wheel", "virtualenv", "pipenv"})
# The options of pip that a requirements file accepts too.
_PIP_LINE = re.compile(r"-[rceif]|--(requirement|constraint|editable|(extra-)?index-url|find-links)")
# The options that are skipped, together with the word after them.
_TAKES_A_VALUE = re.compile(
    r"-[pC]|--(python|upgrade-strategy|exists-action|(no|only)-binary|exclude-newer|target|cache-dir"
    r"|progress-bar|config-settings|use-feature)"
)


def read(context: Context, config: readthedocs.Config) -> Wanted:
    wanted = Wanted(context.root)
    wanted.add(config.install, context.root, config.file.name)
    for words in config.commands:
        _read_command(context, wanted, words, config.file.name)
    # pip only warns of an extra that no longer exists, as when it has become a dependency group.
    wanted.local.get(context.project, set()).intersection_update(context.extras)
    return wanted


def _read_command(context: Context, wanted: Wanted, words: Sequence[str], origin: str) -> None:
    """Add what one shell command would install."""
    programs = [word.rpartition("/")[2] for word in words]
    if "tox" in programs and "-e" in words[:-1]:
        tox.read(context, wanted, [words[words.index("-e") + 1]])
    if not any(program in _INSTALLERS for program in programs):
        return
    like_pip = "install" in words and any(
        program in ("pip", "pip3") for program in programs[: words.index("install")]
    )
    arguments = words[words.index("install") + 1 :] if like_pip else words
    rest = (part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word]))
    for word in rest:
        if word in ("--group", "--only-group", "-G", "-dG") or (
            word in ("--with", "--only") and "uv" not in programs
        ):
            for name in next(rest, "").split(","):
                pyproject_toml.add_named_group(context, wanted, name)
        elif word in ("--extra", "--extras", "-E"):
            wanted.add([f".[{next(rest, '').replace(' ', ',')}]"], context.project, origin)
        elif word == "--all-extras":
            wanted.add([f".[{','.join(context.extras)}]"], context.project, origin)
        elif word == "--with-requirements":
            wanted.add([f"-r {next(rest, '')}"], context.root, origin)
        elif not like_pip:
            continue
        elif _PIP_LINE.fullmatch(word):
            wanted.add([f"{word} {next(rest, '')}"], context.root, origin)
        elif _TAKES_A_VALUE.fullmatch(word):
            next(rest, "")
        elif word in ("|", ">", ">>", "2>&1"):
            break
        elif not word.startswith("-") and "$" not in word and name_of(word) not in _TOOLS:
            wanted.add([word], context.root, origin)
