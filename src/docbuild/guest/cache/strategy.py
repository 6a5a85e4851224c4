"""Decides how a build is done, and gives the reason.

The one other decision is the host's: when the cache fails, it asks for a plain build.
"""

from __future__ import annotations

from typing import NoReturn

from ..describe import difference
from ..job import Job
from ..protocol import Mode, Notice, Strategy
from ..sphinx_api import versions
from .index import Index

DAMAGED = "the cache was damaged"


class StartOver(BaseException):
    """Work that has been done cannot be kept, so a new process must build with this strategy.

    It is no `Exception`, so that it passes the handlers in Sphinx and its extensions.
    """

    def __init__(self, strategy: Strategy) -> None:
        super().__init__(strategy)
        self.strategy = strategy


def cache_is_damaged() -> NoReturn:
    raise StartOver(Strategy(Mode.CLEAN, DAMAGED))


def edit_needs_usual_order(reason: str) -> NoReturn:
    """Showing the edited pages first took something for unchanged that was not."""
    raise StartOver(Strategy(Mode.INCREMENTAL, reason))


class Planner:
    """Holds a build's strategy. It starts as what the host allows, and what is learnt can only lower it."""

    def __init__(self, allowed: Strategy) -> None:
        self.strategy = allowed
        self.assumed_independent = False  # a page was replayed, skipped or written in another process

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
            self._lower(Mode.WHOLE_SITE, "pages are cached from Sphinx 7 on")

    def consider_last_build(self, last: Index | None, why_none: str, setup: dict[str, str]) -> None:
        """`setup` holds this build's settings and extensions, as `Index.setup` does."""
        if last is None:
            self._lower(Mode.CLEAN, why_none)
        elif last.setup != setup:
            self._lower(Mode.CLEAN, difference(last.setup, setup))
        elif not last.strategy.independent_pages:
            self._lower(last.strategy.mode, last.strategy.reason)

    def consider_extensions(self, shared_state: str) -> None:
        """`shared_state` names code that is expected to tie the pages together, if there is any."""
        if shared_state:
            self._lower(Mode.WHOLE_SITE, shared_state)

    def keep_usual_order(self) -> None:
        """The edit reaches too far to show its pages before the others are checked."""
        self._lower(Mode.INCREMENTAL, "")

    def pages_share_state(self, reason: str) -> None:
        """A page was seen to leave something for another that cannot be replayed."""
        too_late = self.assumed_independent or self.strategy.mode is Mode.EDITED_FIRST
        if too_late and self.strategy.independent_pages:
            raise StartOver(Strategy(Mode.SERIAL, reason))
        self._lower(Mode.SERIAL, reason)

    def _lower(self, mode: Mode, reason: str) -> None:
        if mode > self.strategy.mode:
            self.strategy = Strategy(mode, reason)
