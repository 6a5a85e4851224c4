"""Proves that the library which the build imported is the checkout's."""

from __future__ import annotations

import os
import sys

from ..job import Job, read_file


def imported_copies(job: Job) -> dict[str, str]:
    """The library's files that were imported from outside the checkout, each with its place inside."""
    found = {}
    for name, module in list(sys.modules.items()):
        top = next((top for top in job.modules if name == top or name.startswith(top + ".")), None)
        path = getattr(module, "__dict__", {}).get("__file__") if top else None
        if not top or not isinstance(path, str) or not path.endswith(".py"):
            continue
        path = os.path.realpath(path)
        # A library may register another package's module under a name of its own.
        if path.startswith(job.root + os.sep) or vars(module).get("__name__") != name:
            continue
        own = job.modules[top]
        if os.path.isdir(own):
            own = os.path.join(own, *name[len(top) + 1 :].split("."))
            own = os.path.join(own, "__init__.py") if os.path.basename(path) == "__init__.py" else own + ".py"
        found[path] = own
    return found


def differing(copies: dict[str, str]) -> list[str]:
    """The copies with other content. One that the checkout lacks was generated when the library was built."""
    found = []
    for copy, own in sorted(copies.items()):
        ours = read_file(own)
        if ours is not None and ours.splitlines() != (read_file(copy) or b"").splitlines():
            found.append(copy)
    return found
