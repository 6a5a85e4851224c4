"""Turns a ref into a revision, and a revision into files in the cache."""

from docbuild.source.checkouts import checkout, refresh
from docbuild.source.history import ensure_commit, is_ancestor
from docbuild.source.revisions import (
    default_branch,
    expand,
    has_release,
    is_on,
    known_releases,
    last_release,
    merge_base,
    release_tags,
    require_own_tag,
    resolve,
    working_tree,
)

__all__ = [
    "checkout",
    "default_branch",
    "ensure_commit",
    "expand",
    "has_release",
    "is_ancestor",
    "is_on",
    "known_releases",
    "last_release",
    "merge_base",
    "refresh",
    "release_tags",
    "require_own_tag",
    "resolve",
    "working_tree",
]
