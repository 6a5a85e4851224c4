"""The commands that publish builds, and the one that says which are due."""

import os
import time
from dataclasses import asdict, replace
from glob import glob
from html import escape
from pathlib import Path
from typing import Any

import click

from docbuild.cli import output
from docbuild.cli.changing import changes_site, closing_words, names_or_all
from docbuild.cli.options import cache_flags, json_flag, site_flags, with_build_options, with_project
from docbuild.errors import DocbuildError
from docbuild.pipeline.building.verify import failure
from docbuild.pipeline.editing.placement import Placement, VersionResult
from docbuild.pipeline.options import BuildOptions, ChangeOptions
from docbuild.pipeline.plan import plan as run_plan
from docbuild.pipeline.publication import Publication
from docbuild.pipeline.publish import publish as run_publish
from docbuild.pipeline.publish import publish_bundles
from docbuild.pipeline.republish import republish as run_republish
from docbuild.process import redact
from docbuild.records import Project

_SHOWN_WARNINGS = 20
_keep_going = click.option("--keep-going", is_flag=True, help="Publish the others when a build fails.")


@click.command()
@click.argument("arguments", metavar="[REV]...", nargs=-1)
@click.option("--name", metavar="NAME", help="The version's folder.")
@click.option("--alias", "aliases", metavar="ALIAS", multiple=True, help="Point this alias at the version.")
@click.option("--force", is_flag=True, help="Replace a newer version, or a folder that is not docbuild's.")
@_keep_going
@click.option("--from", "bundles", metavar="BUNDLE...", multiple=True, help="Publish bundles; build nothing.")
@cache_flags
@with_build_options
@changes_site
def publish(
    project: Project,
    arguments: tuple[str, ...],
    bundles: tuple[str, ...],
    options: BuildOptions,
    how: ChangeOptions,
    as_json: bool,
    clean: bool,
    verify: bool,
    **placing: Any,
) -> None:
    """Build revisions and commit them to the publishing branch.

    REV is a tag, a branch, a commit, or a tag pattern such as 'v1.*'. The default is the ref that
    the CI system names, else the current branch.
    """
    started, placement = time.monotonic(), Placement(**placing)
    if bundles and (clean or verify):
        raise click.UsageError("--from builds nothing. Give --clean or --verify to `html --bundle`.")
    if bundles:
        # click gives an option one value, so the rest of `--from a b c` arrive as arguments.
        # Patterns are for Windows, whose shells do not expand them.
        named = (
            [one] if os.path.exists(one) else sorted(glob(one)) or [one] for one in (*bundles, *arguments)
        )
        paths = [Path(path) for matches in named for path in matches]
        done = publish_bundles(project, paths, how=how, placement=placement)
    else:
        options = replace(options, clean=clean, verify=verify)
        done = run_publish(project, arguments, how=how, placement=placement, options=options)
    _report(project, done, started, as_json)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every version that docbuild built.")
@click.option("--refresh", is_flag=True, help="Resolve the packages anew.")
@_keep_going
@with_build_options
@changes_site
def republish(
    project: Project, names: tuple[str, ...], everything: bool, as_json: bool, **choices: Any
) -> None:
    """Rebuild published versions from their recorded commit and packages."""
    started = time.monotonic()
    _report(project, run_republish(project, names_or_all(names, everything), **choices), started, as_json)


@click.command()
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Include the tags that are published.")
@click.option("--new", is_flag=True, help="Only those newer than the site's newest release.")
@site_flags
@json_flag
@with_project
def plan(project: Project, patterns: tuple[str, ...], everything: bool, new: bool, as_json: bool) -> None:
    """List the release tags that are not published yet; with --json, as a CI matrix."""
    if everything and new:
        raise click.UsageError("Give --all or --new, not both.")
    due = run_plan(project, patterns, include_published=everything, only_new=new)
    if as_json:
        output.document({"include": [{"rev": tag, "name": name} for tag, name in due.items()]})
    elif due:
        output.result("\n".join(due))
    else:
        output.say("No matching tag is waiting to be published.")


def _report(project: Project, done: Publication, started: float, as_json: bool) -> None:
    if len(done.versions) == 1 and (warnings := done.versions[0].warnings):
        output.warnings(warnings[:_SHOWN_WARNINGS])
    for result in done.failed:
        assert result.error
        output.say(f"{result.name}: error [{result.error.code}]: {result.error}")
    rows = [
        ("NAME", "STAMP", "RESULT", "DETAILS"),
        *(_row(one, done.outcome.dry_run) for one in done.versions),
    ]
    words = closing_words(project, done.outcome)
    if done.versions:
        output.say(output.table(rows))
    for result in done.versions:
        output.cache_limit(result.cache_limit, result.name)
    output.say(f"{words} ({time.monotonic() - started:.1f} s)")
    _write_job_summary(rows, words)
    if as_json:
        output.document({"versions": list(map(_document, done.versions)), **asdict(done.outcome)})
    if done.failed:
        held = any(result.status == "built" for result in done.versions)
        raise DocbuildError(
            "builds-failed",
            f"{len(done.failed)} of {len(done.versions)} builds failed{', so nothing was published' * held}.",
            f"Read their logs{', or add --keep-going' * held}.",
        )
    found = [f"{result.name}: {each}" for result in done.versions for each in result.differences]
    if found:
        raise failure(found, "" if done.outcome.dry_run else " The site has Sphinx's own pages.")


def _row(result: VersionResult, dry_run: bool) -> tuple[str, str, str, str]:
    details = [result.reason + "; --force replaces it" * ("newer" in result.reason)] if result.reason else []
    if result.log:
        details.append(f"log: {result.log}")
    if result.pages:
        details.append(output.count(result.pages, "page"))
    details += [f"{len(paths):,} {verb}" for verb, paths in vars(result.changes).items() if paths]
    if result.warnings:
        details.append(output.count(len(result.warnings), "warning"))
    status = "would publish" if dry_run and result.status == "published" else result.status
    return result.name, result.stamp or "", status, ", ".join(details)


def _document(result: VersionResult) -> dict[str, object]:
    error = result.error and output.error_fields(result.error)
    warnings = list(map(asdict, result.warnings))
    return vars(result) | {"changes": asdict(result.changes), "warnings": warnings, "error": error}


def _write_job_summary(rows: list[tuple[str, str, str, str]], words: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        text = escape(f"{output.table(rows)}\n\n{words}")
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"### Documentation\n\n<pre>{redact(text)}</pre>\n\n")
