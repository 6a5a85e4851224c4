"""The flags that several commands share, each group handed to the command as one object."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from docbuild.cli import output
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.progress import log

Command = Callable[..., Any]


def _verbose(_context: click.Context, _option: click.Parameter, on: bool) -> None:
    if on:
        log.setLevel(logging.DEBUG)


def _json(_context: click.Context, _option: click.Parameter, on: bool) -> bool:
    if on:
        output.expect_json()
    return on


verbose = click.option(
    "-v", "--verbose", is_flag=True, expose_value=False, callback=_verbose, help="Say more."
)
json_flag = click.option(
    "--json", "as_json", is_flag=True, callback=_json, help="Put the result on stdout as JSON."
)


def with_project(command: Command) -> Command:
    """Passes `project`, with the flags of `site_flags` over its settings."""

    @verbose
    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        flags = {key: arguments.pop(key, None) for key in ("branch", "remote", "prefix")}
        return command(project=open_project(**flags), **arguments)

    return wrapper


def site_flags(command: Command) -> Command:
    """Where the site is published."""
    command = click.option("--prefix", metavar="FOLDER", help="The site's folder on the branch.")(command)
    command = click.option("--remote", metavar="NAME|URL", help="Where the branch lives (origin).")(command)
    return click.option("--branch", metavar="NAME", help="The publishing branch (gh-pages).")(command)


def cache_flags(command: Command) -> Command:
    """Passes `clean` and `verify`."""
    verify = click.option(
        "--verify", is_flag=True, help="Also build with Sphinx alone; fail on a difference."
    )
    return click.option("--clean", is_flag=True, help="Ignore cached pages.")(verify(command))


def with_build_options(command: Command) -> Command:
    """Passes `options`."""

    @click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Processes to use (all cores).")
    @click.option("--strict", is_flag=True, help="Fail on any warning.")
    @click.option("--venv", type=click.Path(path_type=Path), help="Build in this environment, as it is.")
    @functools.wraps(command)
    def wrapper(jobs: int | None, strict: bool, venv: Path | None, **arguments: Any) -> Any:
        return command(options=BuildOptions(jobs=jobs, strict=strict, venv=venv), **arguments)

    return wrapper
