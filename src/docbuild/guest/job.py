"""One request from the host, and the folders that it names."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Callable


class StartOver(BaseException):
    """Cached pages cannot be trusted; a new process must build without them.

    It is no `Exception`, so that it passes the handlers in Sphinx and its extensions.
    """

    def __init__(self, reason: str, **changes: object) -> None:
        super().__init__(reason)
        self.changes = changes  # to the job


@dataclass
class Job:
    send: Callable[..., None]
    root: str  # the checkout
    docs: str
    conf: str  # the folder of conf.py
    builder: str
    scratch: str  # emptied for each build
    inventories: str
    templates: str
    paths: list[str]
    spare: list[str]
    modules: dict[str, str]  # the library's top packages, and where the checkout has them
    version: str | None  # from the packaging files
    release: str | None  # from the tag
    name: str
    commit: str
    dirty: bool
    epoch: int
    overrides: dict[str, Any]
    tools: str  # stands for the packages and for docbuild itself
    store: str = ""  # the page cache
    out: str = ""  # where the finished files go
    jobs: int = 1
    clean: str = ""  # why cached pages must not be used
    hurry: bool = False  # somebody waits for the edited page, so write it before checking the others
    plain: bool = False  # build with none of the cache's patches
    entangled: bool = False  # pages depend on each other, for the reason in `clean`
    task: str = ""
    payload: Any = None
    listing: set[str] = field(default_factory=set)  # the checkout's files before the build

    def find_folders(self) -> None:
        """Call this once `sys.path` is set: with --venv, the library may come from outside the checkout."""
        copies = {top: _installed_at(top) for top in sorted(self.modules)}
        self._copies = {
            top: path for top, path in copies.items() if path and not path.startswith(self.root + os.sep)
        }
        self.library = (*self.modules.values(), *self._copies.values())
        named = [("root", self.root), ("scratch", self.scratch), ("inventories", self.inventories)]
        named += [("templates", self.templates), ("prefix", sys.prefix), ("base", sys.base_prefix)]
        outside = [
            path for path in self.paths + self.spare if not (path + os.sep).startswith(self.root + os.sep)
        ]
        named += [(f"path{number}", path) for number, path in enumerate(outside)]
        named += [(f"copy of {top}", path) for top, path in self._copies.items()]
        # Longest first, since one folder may hold another.
        self.roots = {f"<{name}>": path for name, path in sorted(named, key=lambda item: -len(item[1]))}
        # A Python that was installed for the whole system may well be named in the docs.
        self.own_folders = [path for path in self.roots.values() if path != sys.base_prefix]
        self._labels = {path: label for label, path in self.roots.items()}
        self._folders = re.compile(
            r"(?<![\w.-])(?:" + "|".join(map(re.escape, self._labels)) + r")(?![\w.-])"
        )
        self._starts = re.compile("|".join({re.escape(path[:8]) for path in self._labels}))

    @property
    def html(self) -> str:
        return os.path.join(self.scratch, "html")

    @property
    def doctrees(self) -> str:
        return os.path.join(self.scratch, "doctrees")

    def portable(self, text: str) -> str:
        """`text` with a label for each folder that differs from one machine to the next."""
        if not self._starts.search(text):  # which is much quicker
            return text
        return self._folders.sub(lambda found: self._labels[found[0]], text)

    def local(self, path: str) -> str:
        """Undo `portable` for a path."""
        label = path.partition(os.sep)[0]
        return self.roots.get(label, label) + path[len(label) :]

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    def relative_text(self, text: str) -> str:
        """A message as users should read it, and the same from any folder."""
        text = self.portable(text).replace("<root>" + os.sep, "")
        for top in self._copies:
            text = text.replace(f"<copy of {top}>", self.relative(self.modules[top]))
        return re.sub(r" at 0x[0-9a-fA-F]{8,}", "", text)

    def files(self) -> set[str]:
        found: set[str] = set()
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
            found.update(os.path.join(folder, name)[len(self.root) + 1 :] for name in names)
        return found

    def tidy(self) -> None:
        """Remove what the build generated in the checkout, or a stale stub would outlive its object."""
        if self.listing:
            for name in self.files() - self.listing:
                with suppress(OSError):
                    os.unlink(os.path.join(self.root, name))


def _installed_at(module: str) -> str | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    return spec.origin if spec.submodule_search_locations is None else os.path.dirname(spec.origin)
