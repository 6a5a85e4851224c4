"""`docbuild serve`."""

import time
from contextlib import closing

import click

from docbuild.cli import output
from docbuild.cli.options import site_flags, with_build_options, with_project
from docbuild.errors import DocbuildError
from docbuild.pipeline.options import BuildOptions
from docbuild.records import Project


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
@click.option("--open", "show", is_flag=True, help="Open the front page in a browser.")
@click.option("--published", is_flag=True, help="Serve the publishing branch, and build nothing.")
@site_flags
@with_build_options
@with_project
def serve(project: Project, options: BuildOptions, host: str, port: int, show: bool, published: bool) -> None:
    """Preview the working tree, reloading the browser on each save."""
    if published:
        _serve_published(project, host, port, show)
    else:
        _serve_live(project, options, host, port, show)


def _announce(what: str, address: str, show: bool) -> None:
    output.say(f"Serving {what} at {address} (Ctrl-C stops)")
    if show:
        click.launch(address)


def _serve_published(project: Project, host: str, port: int, show: bool) -> None:
    from docbuild.pipeline.editing.published import open_site
    from docbuild.preview.server import Server, View

    with open_site(project) as site:
        if site.commit is None:
            cause = f"There is no branch {project.settings.branch} here or on {project.settings.remote}."
            raise DocbuildError("nothing-published", cause, "Run `docbuild publish` first, or give --branch.")
        with Server(View(site.read), live=False).running(host, port) as address:
            _announce(project.settings.branch, address, show)
            while True:
                time.sleep(3600)


def _serve_live(project: Project, options: BuildOptions, host: str, port: int, show: bool) -> None:
    from docbuild.preview.live import rebuilds
    from docbuild.preview.server import Server, View

    server = Server(View(lambda _: None), live=True)
    with server.running(host, port) as address, closing(rebuilds(project, options, server)) as results:
        _announce("the working tree", address, show)
        shown: set[object] = set()
        for rebuild in results:
            result = rebuild.result
            if isinstance(result, DocbuildError):
                output.failure(result)
                continue
            output.warnings(warning for warning in result.warnings if warning not in shown)
            shown = set(result.warnings)
            rebuilt, warnings = output.count(len(result.rebuilt), "page"), output.count(len(shown), "warning")
            output.say(f"Built {result.stamp}: {rebuilt} rebuilt, {warnings}, {rebuild.seconds:.1f} s")
