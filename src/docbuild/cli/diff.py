"""The `diff` command."""

from pathlib import Path

import click

from docbuild.cli import output
from docbuild.cli.options import json_flag, site_flags, with_build_options, with_project
from docbuild.pipeline.options import BuildOptions
from docbuild.records import Project
from docbuild.review import report
from docbuild.review.diff import diff as run_diff
from docbuild.review.diff import diff_published


@click.command()
@click.argument("old", metavar="[A", required=False)
@click.argument("new", metavar="[B]]", required=False)
@click.option("--published", is_flag=True, help="A and B are published names; build nothing.")
@click.option("--markdown", is_flag=True, help="Put the result on stdout as Markdown.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a report with the changed words.",
)
@json_flag
@site_flags
@with_build_options
@with_project
def diff(
    project: Project,
    options: BuildOptions,
    old: str | None,
    new: str | None,
    published: bool,
    markdown: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    """Show what readers will see change from revision A to revision B.

    A defaults to where HEAD left the default branch, and B to the working tree.
    """
    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    if not published:
        found = run_diff(project, old, new, options)
    elif old and new:
        found = diff_published(project, old, new)
    else:
        raise click.UsageError(
            "--published needs two names, such as `stable main`; `docbuild list` has them."
        )
    if as_json:
        output.document(found.as_json())
    else:
        output.result(report.as_markdown(found) if markdown else report.as_text(found))
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(report.as_html(found), encoding="utf-8")
        output.say(f"The report is in {html}.")
