"""Turns what the stand-in for Sphinx reports into the way that docbuild runs Sphinx."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from docbuild.environment.recipe import files
from docbuild.errors import UsageError
from docbuild.records import Checkout, SphinxCall
from docbuild.settings import Settings, check_builder

# The shell and make set these. Python's own would change how docbuild's part of the build runs.
_NOT_THE_RECIPES = re.compile(
    r"_|(OLD)?PWD|SHLVL|SHELL|MAKE\w*|MFLAGS|LC_CTYPE|VIRTUAL_ENV|PYTHON(?!PATH).*|.*\W.*"
)


def read(
    report: dict[str, Any], given: Mapping[str, str], checkout: Checkout, settings: Settings
) -> SphinxCall | None:
    """None if the call is not for these docs. `given` are the variables with which the recipe started."""
    if "docs" not in report:
        return None
    cwd = Path(report["cwd"])
    docs = Path(os.path.normpath(cwd / report["docs"]))
    conf = Path(os.path.normpath(cwd / (report["conf_dir"] or docs))) / "conf.py"
    is_hosted = checkout.follows_hosted
    may_move = settings.docs is None and docs.is_relative_to(checkout.root) and docs.is_dir()
    if conf != checkout.conf and not (is_hosted and may_move and conf.is_file()):
        return None
    pairs = [*report["define"], *(f"html_context.{pair}" for pair in report["html_define"])]
    pairs += ["nitpicky=1"] * (report["nitpicky"] and is_hosted)
    defines = dict(pair.partition("=")[::2] for pair in pairs)
    variables = {}
    for name, value in report["variables"].items():
        if value != given.get(name) and not _NOT_THE_RECIPES.fullmatch(name) and name not in settings.env:
            if name in ("PATH", "PYTHONPATH"):
                added = (
                    part
                    for part in value.split(os.pathsep)
                    if part not in given.get(name, "").split(os.pathsep)
                )
                value = os.pathsep.join(os.path.normpath(cwd / part) for part in added if part)
            variables[name] = value
    return SphinxCall(
        cwd,
        docs if may_move else None,
        conf,
        check_builder(report["builder"]) if is_hosted and not settings.builder else None,
        tuple(report["tag"]),
        {
            key: value
            for key, value in defines.items()
            if files.at(settings.sphinx, *key.split(".", 1)) is None
        },
        variables,
        strict=report["fail_on_warning"] and is_hosted,
    )


def under_settings(call: SphinxCall, checkout: Checkout, settings: Settings) -> SphinxCall:
    """The call with what the user has chosen, and with `fail_on_warning`."""
    workdir = call.workdir
    if settings.workdir is not None:
        workdir = Path(os.path.normpath(checkout.project / settings.workdir))
        if not (workdir.is_relative_to(checkout.root) and workdir.is_dir()):
            raise UsageError(
                "bad-settings",
                f"`workdir` names {settings.workdir}, which is not a folder of {checkout.revision.ref}.",
                "Correct it, or set it for old versions in `overrides`.",
            )
    strict = call.strict or bool(
        checkout.follows_hosted and checkout.hosted and checkout.hosted.fail_on_warning
    )
    return replace(
        call, workdir=workdir, tags=call.tags if settings.tags is None else settings.tags, strict=strict
    )
