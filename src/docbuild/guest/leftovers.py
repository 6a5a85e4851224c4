"""Undoes what a build does to the checkout, so that the next build or attempt starts from the same files."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress

from .digests import digest


class Leftovers:
    """`journal` is a folder that the attempts at one build share. It outlives one that crashes."""

    def __init__(self, root: str, journal: str) -> None:
        self.root = root
        self.journal = journal
        record = os.path.join(journal, "listing")
        if os.path.exists(record):
            with open(record, encoding="utf-8") as file:
                self.files, self.folders = map(set, json.load(file))
            self.remove()
            self._restore_originals()
        else:
            self.files, self.folders = self._list()
            os.makedirs(journal, exist_ok=True)
            with open(record, "w", encoding="utf-8") as file:
                file.write(json.dumps([list(self.files), list(self.folders)]))

    def keep_original(self, path: str) -> None:
        """Call this before a file is written to."""
        name = path[len(self.root) + 1 :]
        if path.startswith(self.root + os.sep) and name in self.files and os.path.isfile(path):
            original = os.path.join(self.journal, digest(name))
            if not os.path.exists(original):
                shutil.copy(path, original)

    def remove(self) -> None:
        """Remove what the build generated, or a stale stub would outlive its object."""
        files, folders = self._list()
        for name in files - self.files:
            with suppress(OSError):
                os.unlink(os.path.join(self.root, name))
        for name in folders - self.folders:
            shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)
            with suppress(OSError):
                os.unlink(os.path.join(self.root, name))  # It may be a link to a folder.

    def set_aside(self, folder: str) -> list[str]:
        """Move what the build generated into `folder`, and give the names for `bring_back`."""
        shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(folder)
        files, folders = self._list()
        made = (files - self.files) | (folders - self.folders)
        tops = [name for name in made if os.path.dirname(name) not in made]
        for number, name in enumerate(tops):
            with suppress(OSError):
                os.rename(os.path.join(self.root, name), os.path.join(folder, str(number)))
        return tops

    def bring_back(self, folder: str, names: list[str]) -> None:
        for number, name in enumerate(names):
            if name not in self.files and name not in self.folders:
                with suppress(OSError):
                    os.rename(os.path.join(folder, str(number)), os.path.join(self.root, name))

    def _restore_originals(self) -> None:
        kept = set(os.listdir(self.journal))
        for name in self.files:
            if digest(name) in kept:
                shutil.copy(os.path.join(self.journal, digest(name)), os.path.join(self.root, name))

    def _list(self) -> tuple[set[str], set[str]]:
        """The names of the checkout's files, and of its folders."""
        all_files: set[str] = set()
        all_folders: set[str] = set()
        for parent, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
            above = os.path.join(parent, "")[len(self.root) + 1 :]
            all_files.update(above + name for name in files)
            all_folders.update(above + name for name in folders)
        return all_files, all_folders
