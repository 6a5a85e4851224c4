"""The part of the checkout in which a build would notice a file that is added or removed."""

from __future__ import annotations

import os
import re
import sys
from typing import Iterable, NamedTuple

from ..job import Job
from ..tracking import answers

_IMPORTABLE = re.compile(r"\.(py\w?|so|zip|egg[\w-]*)$")


class Reach(NamedTuple):
    """Names are from the checkout's root, which is "", and in lower case, as macOS ignores that."""

    named: frozenset[str] = frozenset()  # what it asked about, and the folders above
    listed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, job: Job, paths: Iterable[str], questions: Iterable[answers.Question]) -> Reach:
        """`paths` are those that the build touched in any way."""
        paths, listed = {*paths, *map(os.path.abspath, sys.path)}, set()
        for kind, subject in questions:
            path = os.path.normpath(job.local(subject))
            paths.add(path)
            if kind in (answers.ENTRIES, answers.ENTRY_STATS, answers.MATCHES):
                listed.add(os.path.dirname(path) if kind == answers.MATCHES else path)
        named = _names(job, paths)
        above = named
        while above:
            above = set(map(os.path.dirname, above)) - named
            named |= above
        return cls(frozenset(named), frozenset(_names(job, listed)))

    def within(self, job: Job) -> list[str]:
        """Those of the checkout's files and folders that the build could notice."""
        docs = _docs(job)

        def counts(entry: str) -> bool:
            name = entry.lower()
            folder, last = os.path.split(name)
            if name in self.named or folder in self.listed or f"{job.root}{os.sep}{entry}".startswith(docs):
                return True
            # Python's imports go unobserved, and a folder that gains an `__init__.py` may hide a package.
            folder = os.path.dirname(folder) if last.startswith("__init__.") else folder
            return folder in self.named and (entry in job.folders or bool(_IMPORTABLE.search(last)))

        found = filter(bool if job.links else counts, job.listing | job.folders)  # A link gives other names.
        return sorted(entry + os.sep * (entry in job.folders) for entry in found)


def _docs(job: Job) -> tuple[str, ...]:
    return job.docs + os.sep, job.conf + os.sep


def _names(job: Job, paths: Iterable[str]) -> set[str]:
    """All in the docs counts anyway, and most paths are there."""
    docs, root = _docs(job), job.root + os.sep
    return {
        path[len(root) :].lower()
        for path in paths
        if (path + os.sep).startswith(root) and not path.startswith(docs)
    }
