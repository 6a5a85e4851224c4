"""Decides how a build is done, and gives the reason.

The one other decision is the host's: when the cache fails, it asks for a plain build.
"""

from __future__ import annotations

from typing import NoReturn

from ..digests import difference
from ..job import Job
from ..protocol import Mode, Notice, Strategy
from ..sphinx_api import versions
from ..tracking import owners
from .index import Index

DAMAGED = "the cache was damaged"


class StartOver(BaseException):
    """Work that has been done cannot be kept, so a new process must build with this strategy.

    It is no `Exception`, so that it passes the handlers in Sphinx and its extensions.
    """

    def __init__(self, strategy: Strategy) -> None:
        super().__init__(strategy)
        self.strategy = strategy


def start_clean(reason: str) -> NoReturn:
    raise StartOver(Strategy(Mode.CLEAN, reason))


class Planner:
    """Holds a build's strategy. It starts as what the host allows, and what is learnt can only lower it."""

    def __init__(self, allowed: Strategy) -> None:
        self.strategy = allowed
        self.lower(Mode.INCREMENTAL, "")  # Any sketch has been shown by now.

    @property
    def why_none(self) -> str:
        """Why a page has no record to be replayed from."""
        return "it is new" if self.strategy.reuses_pages else self.strategy.reason

    def consider_sphinx(self, job: Job) -> None:
        if versions.is_too_new():
            found, tested = (
                ".".join(map(str, each)) for each in (versions.current(), versions.WITH_PAGE_CACHE[-1])
            )
            job.send(
                Notice(
                    f"The page cache is tested up to Sphinx {tested}, so Sphinx {found} builds every page. "
                    f"Upgrade docbuild, or require `sphinx<{found}`."
                )
            )
            raise StartOver(Strategy(Mode.PLAIN, f"the page cache is not tested on Sphinx {found}"))
        if versions.is_too_old_for_pages():
            return self.lower(Mode.WHOLE_SITE, "pages are cached from Sphinx 7 on")
        needed = [each for module, each in owners.SPHINX_NEEDS.items() if module not in job.modules]
        for package in filter(None, map(owners.untested, () if versions.tries_untested() else needed)):
            self.lower(Mode.WHOLE_SITE, f"the page cache is not tested with {package}")
        return None

    def consider_last_build(self, last: Index | None, why_none: str, setup: dict[str, str]) -> None:
        """`setup` holds this build's settings and extensions, as `Index.setup` does."""
        if last is None:
            self.lower(Mode.CLEAN, why_none)
        elif last.setup != setup:
            self.lower(Mode.CLEAN, difference(last.setup, setup))
        elif last.strategy.mode is Mode.WHOLE_SITE:
            self.lower(Mode.WHOLE_SITE, last.strategy.reason)

    def give_up(self, reason: str) -> NoReturn:
        """Pages were seen to share state in a way that cannot be followed. Later builds remember that."""
        raise StartOver(Strategy(Mode.WHOLE_SITE, reason))

    def lower(self, mode: Mode, reason: str) -> None:
        if mode > self.strategy.mode:
            self.strategy = Strategy(mode, reason)
