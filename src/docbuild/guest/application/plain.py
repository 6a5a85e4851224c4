"""Builds with none of the page cache's code or patches."""

from __future__ import annotations

import os

from ..job import Job
from ..protocol import Pages, Render
from . import provenance, reproducible
from .start import Hooks, start


def render(job: Job, task: Render) -> Pages:
    hooks = Hooks()
    with start(job, hooks) as sphinx:
        sphinx.use_cores()
        rebuilt = sphinx.build_all(task.strategy.reason)
        for path in reproducible.site_files(job):
            reproducible.scrub_file(job, path)
        os.rename(job.html, task.out)
        wrong = provenance.differing(provenance.imported_copies(job))
        return sphinx.pages(sphinx.sources(), hooks.warnings, wrong, rebuilt)
