"""Takes a checkout through its recipe, up to the point where Sphinx starts."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from docbuild.environment import preparation, provider
from docbuild.environment.jobs import calls, hosted
from docbuild.environment.jobs.runner import Runner, write_stand_ins
from docbuild.environment.recipe import files, tasks
from docbuild.errors import UsageError
from docbuild.git import Git
from docbuild.progress import log, stage
from docbuild.records import Checkout, Environment, Packages, SphinxCall, Workspace
from docbuild.settings import Settings


@contextmanager
def workspace(
    checkout: Checkout, settings: Settings, venv: Path | None = None, recorded: Packages | None = None
) -> Iterator[Workspace]:
    """The checkout with its environment and its generated files, which last while inside."""
    jobs = hosted.Jobs.of(checkout)
    if checkout.follows_hosted and checkout.hosted and checkout.hosted.left_out:
        log.warning("Left out of %s: %s.", checkout.hosted.file.name, ", ".join(checkout.hosted.left_out))
    elif checkout.hosted and "mkdocs" in checkout.hosted.left_out:
        log.warning("%s is for MkDocs, so its jobs and variables are left out.", checkout.hosted.file.name)
    with ExitStack() as held:
        installs = []
        if jobs.early:
            with ExitStack() as own:
                bare = provider.Supply(checkout, settings, venv, recorded, own, unbuilt=True)
                hosted.run(
                    Runner(checkout, bare, tasks.scripts(checkout), settings.timeout, own),
                    jobs.early,
                    checkout,
                )
            installs = bare.installs
        supply = provider.Supply(checkout, settings, venv, recorded, held, installs=installs)
        ready = _Recipe(checkout, supply, settings, held).follow(jobs)
        if checkout.conf and not (ready.checkout.conf and ready.checkout.conf.is_file()):
            raise UsageError(
                "docs-missing",
                f"{checkout.conf.relative_to(checkout.root).as_posix()} is missing, and no job made it.",
                "Correct `sphinx.configuration`, or name the docs folder with the `docs` setting.",
            )
        yield replace(ready, generated=ready.generated or bool(jobs.early))


class _Recipe:
    def __init__(
        self, checkout: Checkout, supply: provider.Supply, settings: Settings, held: ExitStack
    ) -> None:
        self.checkout, self.supply, self.settings, self.held = checkout, supply, settings, held
        self.tasks = tasks.scripts(checkout) if checkout.conf else {}
        self.runner: Runner | None = None
        self.before: dict[str, int] = {}

    def follow(self, jobs: hosted.Jobs) -> Workspace:
        checkout, settings = self.checkout, self.settings
        self._run(jobs.late)
        if settings.prepare:
            # Those who needed a job before docbuild ran them have copied it into `prepare`.
            own = tuple(
                line for line in settings.prepare if line not in (*jobs.early, *jobs.late, *jobs.building)
            )
            preparation.run(own, checkout, self.supply.environment, settings)
        is_named = checkout.conf and (settings.docs or (checkout.hosted and checkout.hosted.conf))
        left = self._run(jobs.building, str(checkout.conf.parent) if checkout.conf and is_named else "*")
        if checkout.conf and not checkout.follows_hosted:
            self._follow_usual()
        if not settings.prepare:
            settings = preparation.prepare(checkout, self.supply.environment, settings)

        report = self._report
        found = calls.read(report, self._runner().variables, checkout, settings) if report else None
        call = calls.under_settings(found or SphinxCall(), checkout, settings)
        generated = bool(settings.prepare or (self.runner and _written(checkout) != self.before))
        ready = Workspace(call.applied_to(checkout), self._for_sphinx(call), settings, call, generated)
        if not checkout.follows_hosted:
            return ready
        rest = [*left, *jobs.after]
        if report and not found:
            unfollowed = ", ".join(f"`{each}`" for each in (report["command"], *rest))
            log.warning("Left out of the project's recipe: %s. Sphinx is run directly instead.", unfollowed)
            return ready
        if jobs.building and not report:
            log.warning(
                "No job runs Sphinx in a way that docbuild can take over, so it is also run directly."
            )
        goes_on = (
            self.runner
            and report
            and not re.fullmatch(r"[^&;|\n]*sphinx[^&;|\n]*", self.runner.script.strip())
        )
        if rest or goes_on or any((checkout.hosted_output / "html").glob("*")):
            return replace(
                ready, finish=partial(hosted.finish, self._runner(), rest, checkout, bool(jobs.building))
            )
        return ready

    @property
    def _report(self) -> dict[str, Any] | None:
        return self.runner.call if self.runner else None

    def _runner(self) -> Runner:
        if self.runner is None:
            self.before = _written(self.checkout)
            self.runner = Runner(self.checkout, self.supply, self.tasks, self.settings.timeout, self.held)
        return self.runner

    def _run(self, scripts: Sequence[str], takes_over: str = "") -> Sequence[str]:
        return hosted.run(self._runner(), scripts, self.checkout, takes_over) if scripts else ()

    def _follow_usual(self) -> None:
        """Run a Makefile's or a task's steps up to Sphinx. Those after it may open or upload the pages."""
        recipe = tasks.usual_recipe(self.checkout, self.tasks)
        if recipe is None:
            return
        can_run = os.name == "posix" and (
            recipe.script[:5] != "make "
            or shutil.which("make", path=self.supply.environment.variables.get("PATH"))
        )
        if can_run:
            runner = self._runner()
            stage(f"Following {recipe.origin}")
            runner.run(recipe.script, recipe.folder, "*")
            if failed := re.findall(r"\[(.*)\] Error \d+ \(ignored\)", runner.output()):
                log.warning("A step of %s failed (%s); --verbose shows why.", recipe.origin, failed[0])
        if self._report and recipe.after:
            log.warning(
                "Left out of %s, as it comes after Sphinx: `%s`.", recipe.origin, "`, `".join(recipe.after)
            )
        if not self._report and (can_run or recipe.has_options):
            log.warning(
                "%s could not be followed as far as Sphinx. If the docs need its steps or options, "
                "set `prepare`, `tags` or `sphinx`.",
                recipe.origin,
            )

    def _for_sphinx(self, call: SphinxCall) -> Environment:
        variables = dict(self.supply.environment.variables)
        for name, value in (
            *(self.runner.leftovers() if self.runner else {}).items(),
            *call.variables.items(),
        ):
            # The revision's library and its environment stay first.
            is_list = name in ("PATH", "PYTHONPATH")
            variables[name] = os.pathsep.join(filter(None, [variables.get(name) if is_list else "", value]))
        if self.checkout.follows_hosted:
            variables["READTHEDOCS_VIRTUALENV_PATH"] = variables["VIRTUAL_ENV"]
            # A conf.py that takes itself to be on that service may install and fetch there.
            if os.name == "posix" and re.search(
                r"pip3?\W+install|git\W+fetch", files.text(self.checkout.conf)
            ):
                commands = self.checkout.root.with_name("installed") / "bin"
                write_stand_ins(commands, ("pip", "pip3", "git"))
        return replace(self.supply.environment, variables=variables)


def _written(checkout: Checkout) -> dict[str, int]:
    """The files that differ from the commit's, each with its time."""
    found = {}
    for name in filter(None, Git(checkout.root)("ls-files", "--modified", "--others", "-z").split("\0")):
        with suppress(OSError):
            if "__pycache__" not in name:
                found[name] = (checkout.root / name).lstat().st_mtime_ns
    return found
