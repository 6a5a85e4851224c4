"""Gives each build its own copy of a revision's files, at a fixed place in the cache."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from docbuild import cache
from docbuild.git import Git
from docbuild.records import Checkout, Project, Revision
from docbuild.settings import Settings
from docbuild.source import history, layout, revisions, uncommitted, variables
from docbuild.source.mirror import Mirror
from docbuild.text import decode

_READS_HISTORY = re.compile(
    r"setuptools.scm|use_scm_version|(hatch|flit).(vcs|scm)|versioneer|versioningit|dunamai|\bpbr\b|miniver"
    r"|dynamic.versioning|git.versioning|source\s*=\s*.(scm|vcs)|git\W+(describe|rev-list)"
)
_SHOWS_HISTORY = re.compile(
    r"last_updated_by_git|sphinx_git(stamp)?\b|reno\.sphinxext|sitemap_show_lastmod|add_last_updated"
    r"|git\W+(log|blame|shortlog|fetch)\b|iter_commits"
)


@contextmanager
def checkout(project: Project, revision: Revision, settings: Settings) -> Iterator[Checkout]:
    """The revision's files, which are this thread's alone while inside."""
    if revision.working_tree:
        line = "working tree"
    else:
        line = "commit" if revision.commit.startswith(revision.ref) else f"name {revision.name}"
    with cache.free_entry(
        "checkouts", cache.key(layout.project_name(project), project.folder.as_posix(), line)
    ) as entry:
        mirror = Mirror(project.git, entry / "tree")
        commit, branch, tag = _position(revision)
        mirror.reset(commit, branch=branch, tag=tag)
        cache.remove(mirror.root / ".git" / "overlay.json")
        if revision.working_tree:
            _overlay(mirror, uncommitted.status(project.git))
        found = layout.find(revision, mirror.root, project.folder, settings)
        if commit and (mirror.root / ".git/shallow").exists() and _needs_history(found):
            history.complete_history(project, commit)
            mirror.link(commit, branch, tag)
        named = {
            "READTHEDOCS_PROJECT": layout.project_name(project).lower(),
            "READTHEDOCS_GIT_CLONE_URL": mirror.origin,
        }
        changes = variables.for_build(project, found) | (named if found.follows_hosted else {})
        yield replace(found, variables=changes)
    cache.trim_when_due()


def refresh(project: Project, checkout: Checkout) -> Checkout:
    """Bring a working-tree checkout up to date. What builds have written there stays."""
    mirror = Mirror(project.git, checkout.root)
    status = uncommitted.status(project.git)
    revision = revisions.describe(project, status)
    if revision.commit != checkout.revision.commit:
        commit, branch, tag = _position(revision)
        mirror.move(commit, branch=branch, tag=tag, clean=False)
    _overlay(mirror, status)
    found = layout.find(revision, mirror.root, project.folder, project.settings.for_version(revision.version))
    if found.conf and not (project.git.root / found.conf.relative_to(found.root)).exists():
        # That conf.py is the default docs', which an earlier build wrote.
        return replace(found, conf=None)
    return found


def _position(revision: Revision) -> tuple[str | None, str | None, str | None]:
    """The commit, branch and tag that the copy is at."""
    if revision.kind == "release":
        return revision.commit, None, revision.ref
    return None if revision.commit == revisions.NO_COMMIT else revision.commit, revision.ref, None


def _text(path: Path) -> str:
    return decode(path.read_bytes()) if path.is_file() else ""


def _needs_history(found: Checkout) -> bool:
    files = [found.project / name for name in ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml")]
    conf = _text(found.conf) if found.conf else ""
    # The docs' own extensions are beside conf.py, or one folder down.
    near = (found.conf.parent.glob(form) for form in ("*.py", "*ext*/*.py") if found.conf)
    jobs = [script for _, script in found.hosted.jobs] if found.hosted else []
    if any(map(_SHOWS_HISTORY.search, [*jobs, *map(_text, chain(*near))])):
        return True
    # A release's version comes from its own tag.
    return found.revision.kind != "release" and any(map(_READS_HISTORY.search, [conf, *map(_text, files)]))


def _overlay(mirror: Mirror, status: uncommitted.Status) -> None:
    """Copy the user's changes over the commit's files, and undo the changes that they took back."""
    record = mirror.root / ".git" / "overlay.json"
    before = json.loads(record.read_bytes()) if record.is_file() else []
    now = list(_changed_files(mirror.source, status))
    for path in sorted({*before, *now}):
        _copy(mirror.source.root / path, mirror.root / path, mirror.root)
    record.write_text(json.dumps(now))


def _changed_files(git: Git, status: uncommitted.Status) -> Iterator[str]:
    for path in status.changed:
        folder = git.root / path
        if not folder.is_symlink() and (folder / ".git").exists():
            # A submodule may be at any commit, so each of its files is compared.
            inner = Git(folder)
            files = (*filter(None, inner("ls-files", "-z").split("\0")), *uncommitted.status(inner).changed)
            everything = uncommitted.Status(None, None, files)
            yield from (f"{path}/{name}" for name in _changed_files(inner, everything))
        else:
            yield path


def _copy(source: Path, target: Path, root: Path) -> None:
    plain = source.is_file() and not source.is_symlink()
    for parent in reversed(target.relative_to(root).parents):
        # A folder has taken the place of a file or a link; writing through a link could leave the copy.
        if (root / parent).is_symlink() or (root / parent).is_file():
            if (
                not os.path.lexists(source)
                or (source.parents[len(target.relative_to(root / parent).parts) - 1]).is_symlink()
            ):
                return
            (root / parent).unlink()
    if plain and target.is_file() and not target.is_symlink() and source.read_bytes() == target.read_bytes():
        return
    if source.is_dir() and not source.is_symlink() and target.is_dir() and not target.is_symlink():
        return
    cache.remove(target)
    if target.suffix == ".py":
        # Python takes bytecode for current when the size and the second match.
        cache.remove(target.parent / "__pycache__")
    if plain or source.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # editors save through files that last a moment
            shutil.copy(source, target, follow_symlinks=False)
        return
    # An empty folder would still import, as a namespace package.
    for folder in target.parents:
        if folder == root or not folder.is_dir() or any(folder.iterdir()):
            break
        folder.rmdir()
