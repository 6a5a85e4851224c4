"""Writes the GitHub Actions workflows that publish a project's docs."""

import os
from dataclasses import replace
from pathlib import Path

from docbuild.pipeline.options import USUAL_BUILD, BuildOptions
from docbuild.pipeline.workflows import existing, first_run, install_source, publishers, runner_venv
from docbuild.pipeline.workflows.first_run import ROOT_LINE
from docbuild.pipeline.workflows.rendering import DOCS, NAMES, PAGES, SETUP, Choices, render, setup_action
from docbuild.progress import log
from docbuild.records import Project

_VARIABLE = "${{ vars.DOCBUILD_SOURCE }}"


def write_workflows(
    project: Project, source: str | None = None, *, options: BuildOptions = USUAL_BUILD
) -> list[Path]:
    """Write those that are not there yet, and the files that they need. Nothing is overwritten.

    `source` is the git URL or path that they install docbuild from. They build with the `venv`, `strict`
    and `jobs` of `options`.
    """
    requirement = install_source.chosen(project, source) if source else install_source.own(project)
    present, found = existing.read_all(project), first_run.look_at_site(project)
    venv, commands = runner_venv.translate(project, options.venv) if options.venv else (None, [])
    choices = Choices(
        requirement or _VARIABLE,
        existing.file_names(project, present),
        replace(options, venv=venv),
        commands,
        first_run.tag_prefixes(project, found),
        adopt=found.unversioned or found.folders,
    )
    written = _write_missing(project, choices, {one.path.name: one.text for one in present})
    is_first = project.git.root / existing.FOLDER / choices.names[DOCS] in written
    if found.unversioned and project.settings.root != "stable":
        written += _keep_root(project, may_write=is_first)
    for workflow in present:
        for words in [] if workflow.role else publishers.warnings(project, workflow):
            log.warning(words)
    if written and not requirement:
        log.warning(
            "This docbuild was not installed from an address that GitHub can reach. Set the repository "
            "variable DOCBUILD_SOURCE to git+ and docbuild's git URL, or write the workflows with --source."
        )
    if is_first:
        _advise(project, choices)
    return written


def _write_missing(project: Project, choices: Choices, present: dict[str, str]) -> list[Path]:
    texts, root, action = render(project, choices), project.git.root, setup_action(project)
    written, in_use = [], ""
    for usual in NAMES:
        name = choices.names[usual]
        path = f"{existing.FOLDER}/{name}"
        if name in present:
            if present[name] != texts[usual]:
                log.warning(f"{path} exists and was left alone. Remove it to get what docbuild writes now.")
        elif usual != PAGES or path in in_use:
            written.append(_write(root / path, texts[usual]))
            if name != usual:
                log.info(f"The name {usual} is taken, so docbuild's workflow is {name}.")
        in_use += present.get(name, texts[usual])
    has_action = any(os.path.lexists(root / action / name) for name in ("action.yml", "action.yaml"))
    if action in in_use and not has_action:
        written.append(_write(root / action / "action.yml", texts[SETUP]))
        log.info(f"Your own steps, such as system packages, go in {action}/action.yml.")
    if written and (venv := choices.options.venv):
        duty = "was kept, and must make it" if has_action else "makes it; check what that installs"
        log.warning(f"The workflows build in {venv.as_posix()}. {action}/action.yml {duty}.")
    return written


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(text.encode())
    return path


def _keep_root(project: Project, may_write: bool) -> list[Path]:
    """Without this setting, the old site's addresses would show the old pages for good."""
    place = first_run.place_of_settings(project)
    if may_write and not place:
        text = (
            f"# The site's first addresses have no version in them. Serve the docs there too.\n{ROOT_LINE}\n"
        )
        return [_write(project.root / "docbuild.toml", text)]
    log.warning(
        f"{project.settings.branch} holds a site with no versions. To show current pages at its addresses, "
        f"add the line `{ROOT_LINE}` {place or 'to a new docbuild.toml'}."
    )
    return []


def _advise(project: Project, choices: Choices) -> None:
    name, branch = choices.names[DOCS], project.settings.branch
    if project.folder.parts and not choices.tag_prefixes:
        log.warning(f"{name} runs on every release tag. If other packages have tags here, narrow `tags`.")
    if choices.adopt:
        log.info(f"{branch} holds docs already. The first run of {name} takes them over, and keeps them.")
    if project.settings.remote != "origin":
        log.warning("The workflows' token reaches only this repository; add credentials for `remote`.")
    elif not choices.adopt:
        log.info(f"After the first run, choose {branch} under Settings > Pages on GitHub.")
