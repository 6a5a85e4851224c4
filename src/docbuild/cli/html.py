"""`docbuild html`."""

import time
from dataclasses import asdict, replace
from pathlib import Path

import click

from docbuild.cli import output
from docbuild.cli.options import cache_flags, json_flag, with_build_options, with_project
from docbuild.pipeline.html import build_html
from docbuild.pipeline.options import BuildOptions
from docbuild.records import Project

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("rev", required=False)
@click.option("-o", "--output", "folder", type=_PATH, metavar="DIR", help="Where the pages go (_build/html).")
@click.option("--open", "show", is_flag=True, help="Open the front page in a browser.")
@cache_flags
@click.option("--bundle", type=_PATH, metavar="FILE", help="Write one file for `publish --from`.")
@json_flag
@with_build_options
@with_project
def html(
    project: Project,
    options: BuildOptions,
    rev: str | None,
    folder: Path | None,
    show: bool,
    clean: bool,
    verify: bool,
    bundle: Path | None,
    as_json: bool,
) -> None:
    """Build the working tree, or REV."""
    start = time.monotonic()
    made = build_html(
        project, rev, folder=folder, bundle=bundle, verify=verify, options=replace(options, clean=clean)
    )
    seconds = time.monotonic() - start
    output.warnings(made.warnings)
    pages = f"{output.count(made.pages, 'page')} ({len(made.rebuilt):,} rebuilt)"
    verified = ", equal to Sphinx's own build" if verify else ""
    warnings = output.count(len(made.warnings), "warning")
    output.say(f"Built {made.stamp}: {pages}, {warnings}, {seconds:.1f} s{verified}")
    output.cache_limit(made.cache_limit)
    for path in filter(None, (made.folder and made.folder / "index.html", made.bundle)):
        output.say(f"  {path}")
    if as_json:
        output.document(asdict(made) | {"seconds": round(seconds, 2)})
    if show and made.folder:
        click.launch((made.folder / "index.html").as_uri())
