"""Sets the process up as the docs' build does, so that the library imports here as it does there."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator

from ..application.start import Hooks, start
from ..job import Job
from ..sphinx_api import startup


@contextmanager
def configured(job: Job) -> Iterator[Any]:
    """Gives a Sphinx that has run conf.py and built nothing, with `autodoc_mock_imports` in force."""
    with start(job, Hooks()) as sphinx:
        mocks = getattr(sphinx.app.config, "autodoc_mock_imports", None) or []
        with startup.mocked(mocks):
            yield sphinx.app
