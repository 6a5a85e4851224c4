"""The `init` command."""

import os

import click

from docbuild.cli import output
from docbuild.cli.options import json_flag, with_build_options, with_project
from docbuild.pipeline import init as starter
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.workflows import write_workflows
from docbuild.records import Project


@click.command()
@click.option("--github", is_flag=True, help="Also write GitHub Actions workflows.")
@click.option("--source", metavar="URL|PATH", help="Where the workflows install docbuild from.")
@json_flag
@with_build_options
@with_project
def init(project: Project, options: BuildOptions, github: bool, source: str | None, as_json: bool) -> None:
    """Write starter docs where there are none. No file is overwritten."""
    written = starter.init(project, options)
    if github or source:
        written += write_workflows(project, source, options=options)
    for path in written:
        output.say(f"Wrote {os.path.relpath(path, os.path.realpath(os.curdir))}")
    output.say("Preview the docs with `docbuild serve`." if written else "There was nothing to write.")
    if as_json:
        output.document({"written": [path.relative_to(project.git.root).as_posix() for path in written]})
