"""The flags and the closing words that all commands which change the publishing branch share."""

import functools
from typing import Any

import click

from docbuild.cli.options import Command, json_flag, site_flags, with_project
from docbuild.pipeline.options import ChangeOptions
from docbuild.publish.branch import Outcome
from docbuild.records import Project


def changes_site(command: Command) -> Command:
    """Passes `project`, `how` and `as_json`."""

    @click.option("--push", is_flag=True, help="Push the publishing branch.")
    @click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
    @site_flags
    @json_flag
    @with_project
    @functools.wraps(command)
    def wrapper(push: bool, dry_run: bool, **arguments: Any) -> Any:
        return command(how=ChangeOptions(push=push, dry_run=dry_run), **arguments)

    return wrapper


def names_or_all(names: tuple[str, ...], everything: bool) -> tuple[str, ...] | None:
    if bool(names) == everything:
        raise click.UsageError("Give either the names of versions, or --all.")
    return names or None


def closing_words(project: Project, outcome: Outcome) -> str:
    if outcome.dry_run:
        effect = "this would make a commit" if outcome.changed else "nothing would change"
        return f"Dry run: {effect} on {outcome.branch}."
    if not outcome.commit:
        return f"Nothing changed on {outcome.branch}{', and the remote is up to date' * outcome.pushed}."
    if outcome.pushed:
        return f"Pushed {outcome.commit[:7]} to {project.settings.branch} of {project.settings.remote}."
    return f"Committed {outcome.commit[:7]} to {outcome.branch}. Nothing is pushed without --push."
