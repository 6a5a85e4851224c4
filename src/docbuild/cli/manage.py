"""The commands that list and manage published versions."""

from dataclasses import asdict

import click

from docbuild.cli import output
from docbuild.cli.changing import changes_site, closing_words, names_or_all
from docbuild.cli.options import json_flag, site_flags, with_project
from docbuild.pipeline.adopt import adopt as run_adopt
from docbuild.pipeline.alias import alias as run_alias
from docbuild.pipeline.delete import delete as run_delete
from docbuild.pipeline.editing.managed import Managed
from docbuild.pipeline.list import list_versions
from docbuild.pipeline.options import ChangeOptions
from docbuild.pipeline.prune import prune as run_prune
from docbuild.pipeline.restamp import restamp as run_restamp
from docbuild.pipeline.rollback import rollback as run_rollback
from docbuild.records import Project


@click.command("list")
@site_flags
@json_flag
@with_project
def list_(project: Project, as_json: bool) -> None:
    """List the published versions."""
    versions = list_versions(project)
    if as_json:
        keys = "name", "version", "commit", "aliases"
        output.document([{key: getattr(entry, key) for key in keys} for entry in versions])
    elif versions:
        unbuilt = {"adopted": "adopted", "found": "not adopted"}
        rows = [
            (
                entry.name,
                entry.version,
                unbuilt.get(entry.origin, (entry.commit or "")[:7]),
                ", ".join(entry.aliases),
            )
            for entry in versions
        ]
        output.result(output.table([("NAME", "VERSION", "COMMIT", "ALIASES"), *rows]))
    else:
        output.say(f"Nothing is published on {project.settings.branch} yet.")


@click.command()
@click.argument("name", metavar="ALIAS")
@click.argument("version", metavar="NAME")
@changes_site
def alias(project: Project, name: str, version: str, how: ChangeOptions, as_json: bool) -> None:
    """Point an alias at a version."""
    _report(project, run_alias(project, name, version, how=how), as_json)


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--missing-ok", is_flag=True, help="Pass over names that are not published.")
@changes_site
def delete(
    project: Project, names: tuple[str, ...], missing_ok: bool, how: ChangeOptions, as_json: bool
) -> None:
    """Remove versions or aliases."""
    _report(project, run_delete(project, names, missing_ok=missing_ok, how=how), as_json)


@click.command()
@click.argument("name")
@changes_site
def rollback(project: Project, name: str, how: ChangeOptions, as_json: bool) -> None:
    """Restore a version's previous publication."""
    _report(project, run_rollback(project, name, how=how), as_json)


@click.command()
@click.option("--keep", type=click.IntRange(0), metavar="N", help="Keep the N highest releases.")
@click.option("--previews", is_flag=True, help="Remove pull-request previews.")
@click.option("--squash", is_flag=True, help="Drop the branch's history.")
@changes_site
def prune(
    project: Project, keep: int | None, previews: bool, squash: bool, how: ChangeOptions, as_json: bool
) -> None:
    """Remove old releases, previews or history."""
    _report(project, run_prune(project, keep=keep, previews=previews, squash=squash, how=how), as_json)


@click.command()
@click.option("--force", is_flag=True, help="Also replace root files such as index.html.")
@changes_site
def adopt(project: Project, force: bool, how: ChangeOptions, as_json: bool) -> None:
    """Take over a branch that another tool has published to."""
    _report(project, run_adopt(project, force=force, how=how), as_json)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every version.")
@changes_site
def restamp(
    project: Project, names: tuple[str, ...], everything: bool, how: ChangeOptions, as_json: bool
) -> None:
    """Label published pages anew, with no build."""
    _report(project, run_restamp(project, names_or_all(names, everything), how=how), as_json)


def _report(project: Project, done: Managed, as_json: bool) -> None:
    if done.summary:
        output.say(done.summary)
    if done.outcome.dry_run and len(done.names) > 1:
        output.say("\n".join(f"  {name}" for name in done.names))
    output.say(closing_words(project, done.outcome))
    if as_json:
        output.document({"summary": done.summary, "names": done.names, **asdict(done.outcome)})
