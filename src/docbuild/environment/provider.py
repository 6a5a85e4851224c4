"""Provides a checkout's environment, and adds to it what the recipe's commands turn out to install."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from docbuild.environment import conda_base, own_venv, programs, user_venv
from docbuild.environment.install import venvs
from docbuild.environment.recipe import metadata
from docbuild.environment.recipe.discovery import Install
from docbuild.records import Checkout, Environment, Packages
from docbuild.settings import Settings


@contextmanager
def provide(
    checkout: Checkout, settings: Settings, venv: Path | None = None, recorded: Packages | None = None
) -> Iterator[Environment]:
    """The environment for `checkout`, kept in the cache while inside.

    `venv` is the user's own environment, and `recorded` the packages that a published version was built with.
    """
    with ExitStack() as held:
        yield Supply(checkout, settings, venv, recorded, held).environment


class Supply:
    """`unbuilt` is for commands that come before the library's installation, and may make what that needs."""

    def __init__(
        self,
        checkout: Checkout,
        settings: Settings,
        venv: Path | None,
        recorded: Packages | None,
        held: ExitStack,
        *,
        unbuilt: bool = False,
        installs: Sequence[Install] = (),
    ) -> None:
        allowed = metadata.allowed_pythons(checkout.project)
        base = None if venv else conda_base.provide(checkout, settings, recorded, allowed, held)
        beside = venvs.commands(venvs.interpreter(venv)) if venv else base.prefix.path if base else []
        checkout, self._programs = programs.provide(
            checkout, settings, recorded.programs if recorded else (), held, beside
        )
        self._conda = base.prefix.pins if base else ()
        self.installs = list(installs)
        self._maker = None
        if venv:
            self._take(user_venv.use(venv, checkout, settings, held, unbuilt))
        else:
            self._maker = own_venv.Maker(checkout, settings, recorded, allowed, base, unbuilt, held)
            self._take(self._maker.make(self.installs))

    def install(self, command: Install) -> bool:
        """Follow a command that installs, and say whether the environment is another one now."""
        is_new = bool(self._maker and self._maker.lacks(command))
        if self._maker and is_new:
            self._take(self._maker.make([*self.installs, command]))
        self.installs.append(command)
        return is_new

    def _take(self, made: Environment) -> None:
        self.environment = replace(
            made, packages=replace(made.packages, conda=self._conda, programs=self._programs)
        )
