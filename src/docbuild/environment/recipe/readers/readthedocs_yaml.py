"""Reads the docs' packages from a Read the Docs configuration and the install commands in it."""

from docbuild import readthedocs, shell
from docbuild.environment.recipe.readers import commands
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirements import Wanted


def read(context: Context, config: readthedocs.Config, jobs_run: bool) -> Wanted:
    """If the jobs run, those that only a shell can follow are left until their installers are called."""
    wanted = Wanted(context.root)
    wanted.add(config.install, context.root, config.file.name)
    unsure = [script for _, script in config.jobs if jobs_run and not shell.is_plain(script)]
    later = {words for script in unsure for words in shell.split_commands(script) if "tox" not in words}
    for words in config.commands:
        if words not in later:
            commands.read(context, wanted, words, config.file.name)
    # pip only warns of an extra that no longer exists, as when it has become a dependency group.
    wanted.local.get(context.project, set()).intersection_update(context.extras)
    return wanted
