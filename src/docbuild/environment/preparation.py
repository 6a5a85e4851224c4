"""Runs the commands that generate files before Sphinx starts."""

from dataclasses import replace

from docbuild import process
from docbuild.environment.recipe import apidoc
from docbuild.errors import DocbuildError
from docbuild.progress import log, stage
from docbuild.records import Checkout, Environment
from docbuild.settings import Settings


def prepare(checkout: Checkout, env: Environment, settings: Settings) -> Settings:
    """Run the `prepare` commands in the checkout, and return the settings with those that were run."""
    commands = settings.prepare or tuple(apidoc.commands_for(checkout))
    run(commands, checkout, env, settings)
    return replace(settings, prepare=commands)


def run(commands: tuple[str, ...], checkout: Checkout, env: Environment, settings: Settings) -> None:
    for command in commands:
        stage(f"Running {command}")
        done = process.run(command, cwd=checkout.project, env=env.variables, timeout=settings.timeout)
        log.debug(done.output)
        if done.status:
            raise DocbuildError(
                "prepare-failed",
                f"The `prepare` command `{command}` failed with status {done.status}.",
                "Set `prepare` to one that works (in `overrides` for old versions). "
                "It runs in the folder of the packaging files.",
                done.output,
            )
