"""The choices that one run makes about how to build, and what to do with its commit."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


def several(names: Sequence[str]) -> Sequence[str]:
    """A string is a sequence too, but whoever passes "12" does not mean the versions 1 and 2."""
    return [names] if isinstance(names, str) else names


@dataclass(frozen=True)
class BuildOptions:
    """How to build."""

    jobs: int | None = None  #: Processes to use; all cores by default.
    strict: bool = False  #: Fail on any warning.
    venv: Path | None = None  #: An existing environment to use as it is.
    clean: bool = False  #: Ignore cached pages.
    verify: bool = False  #: Also build with Sphinx alone, and compare.

    @property
    def processes(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1


USUAL_BUILD = BuildOptions()


@dataclass(frozen=True)
class ChangeOptions:
    """What to do with a change to the publishing branch, besides committing it locally."""

    push: bool = False
    dry_run: bool = False


LOCALLY = ChangeOptions()
