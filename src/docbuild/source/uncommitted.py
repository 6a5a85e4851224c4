"""Finds how the user's working tree differs from its commit."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from docbuild import cache
from docbuild.git import Git

_NEVER_SOURCE = frozenset({"_build", "__pycache__", ".tox", ".nox", "node_modules", ".DS_Store"})
_EDITOR_SCRATCH = re.compile(
    r"\..*\.sw[a-px]|.*~|\.#.*|#.*#|4913|.*___jb_.*___|\.goutputstream-.*|.*\.(kate-swp|tmp)"
)
# A folder that holds one of these is a virtual environment, a cache or a built site.
_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", ".buildinfo", "searchindex.js")


@dataclass(frozen=True)
class Status:
    commit: str | None  #: None before the first commit.
    branch: str | None
    changed: tuple[str, ...]  #: Edited, removed and new files and submodules. Ignored files are left out.


def status(git: Git) -> Status:
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    headers, changed = {}, []
    generated = _Generated(git.root)
    for line in git("status", *flags).split("\0"):
        if line.startswith("# "):
            key, _, value = line[2:].partition(" ")
            headers[key] = value
        elif line.startswith(("1 ", "u ")):
            changed.append(line.split(" ", 8 if line[0] == "1" else 10)[-1])
        elif line.startswith("? ") and not generated.holds(PurePosixPath(line[2:])):
            changed.append(line[2:].rstrip("/"))
    commit, branch = headers["branch.oid"], headers["branch.head"]
    return Status(
        None if commit == "(initial)" else commit, None if branch == "(detached)" else branch, tuple(changed)
    )


class _Generated:
    """Tells the output of tools from the user's new files, where no .gitignore does."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.cache = cache.root()
        self._verdicts = {PurePosixPath("."): False}

    def holds(self, path: PurePosixPath) -> bool:
        return (
            path.name in _NEVER_SOURCE
            or bool(_EDITOR_SCRATCH.fullmatch(path.name))
            or self._folder(path.parent)
        )

    def _folder(self, path: PurePosixPath) -> bool:
        if path not in self._verdicts:
            folder = self.root / path
            self._verdicts[path] = (
                self.holds(path)
                or path.suffix == ".egg-info"
                or folder == self.cache
                or any((folder / mark).exists() for mark in _MARKS)
            )
        return self._verdicts[path]
