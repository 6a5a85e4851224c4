"""Reads the docs' packages from a Read the Docs configuration and the install commands in it."""

from docbuild import readthedocs
from docbuild.environment.recipe.readers import commands
from docbuild.environment.recipe.readers.context import Context
from docbuild.environment.recipe.requirements import Wanted


def read(context: Context, config: readthedocs.Config) -> Wanted:
    wanted = Wanted(context.root)
    wanted.add(config.install, context.root, config.file.name)
    for words in config.commands:
        commands.read(context, wanted, words, config.file.name)
    # pip only warns of an extra that no longer exists, as when it has become a dependency group.
    wanted.local.get(context.project, set()).intersection_update(context.extras)
    return wanted
