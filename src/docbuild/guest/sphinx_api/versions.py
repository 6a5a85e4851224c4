"""The series of Sphinx on which the names in `internals.py` are tested."""

from __future__ import annotations

import os

# `make test-sphinx` builds with the last release of each.
WITHOUT_PAGE_CACHE = [(1, 8), (2, 4), (3, 5), (4, 5), (5, 3), (6, 2)]
WITH_PAGE_CACHE = [(7, 0), (7, 1), (7, 2), (7, 3), (7, 4), (8, 0), (8, 1), (8, 2), (9, 0), (9, 1), (9, 2)]


def current() -> tuple[int, int]:
    import sphinx

    return sphinx.version_info[0], sphinx.version_info[1]


def is_too_old_for_pages() -> bool:
    return current() < WITH_PAGE_CACHE[0]


def is_too_new() -> bool:
    return current() > WITH_PAGE_CACHE[-1] and not tries_untested()


def tries_untested() -> bool:
    """The variable is for trying a pre-release."""
    return bool(os.environ.get("DOCBUILD_UNTESTED_SPHINX"))
