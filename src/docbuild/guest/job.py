"""The project while one request is served: its folders, and their names in the cache and in messages."""

from __future__ import annotations

import glob
import importlib.util
import os
import re
import shutil
import sys
from typing import Callable

from .digests import MEMORY_ADDRESS
from .leftovers import Leftovers
from .protocol import Message, Project


class Job(Project):
    """Making one puts the library on `sys.path`."""

    def __init__(self, project: Project, send: Callable[[Message], None]) -> None:
        super().__init__(**vars(project))
        self.send = send
        self.html = os.path.join(self.scratch, "html")
        self.doctrees = os.path.join(self.scratch, "doctrees")
        self.listing: set[str] = set()  # the checkout's files before the build
        self.folders: set[str] = set()  # and its folders
        self.links: tuple[str, ...] = ()  # the path of each link to a folder, with a separator at its end
        self.link_targets = ""  # where each link in the checkout leads, and whether anything is there
        self._lowered: set[str] = set()
        self.leftovers: Leftovers | None = None
        self.failed_page = ""  # the source file that Sphinx was working on when an error ended the build
        others = [path for path in sys.path if path not in self.paths]
        sys.path[:] = [*self.paths, *others, *self.spare, *dict.fromkeys((self.conf, self.workdir))]
        importlib.invalidate_caches()
        self._label_folders()

    def __getstate__(self) -> dict[str, object]:
        """An example's processes get a copy, which cannot reach the host."""
        return {**vars(self), "send": None}

    def begin_build(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        os.makedirs(self.scratch)
        os.chdir(self.workdir)
        os.environ["SOURCE_DATE_EPOCH"] = str(self.epoch)
        self.leftovers = Leftovers(self.root, self.journal)
        self.listing, self.folders = self.leftovers.files, self.leftovers.folders
        self._lowered = set(map(str.lower, self.listing))  # macOS finds a file by its name in any case.
        paths = (self.root + os.sep + name for name in self.listing | self.folders)
        links = sorted(filter(os.path.islink, paths))
        self.links = tuple(path + os.sep for path in links if os.path.isdir(path))
        self.link_targets = self.portable(repr([(x, os.path.realpath(x), os.path.exists(x)) for x in links]))

    def _label_folders(self) -> None:
        # With --venv, the library may come from outside the checkout.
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
        # These are removed from pages. A Python installed for the whole system may well be named in the docs.
        own = [path for path in self.roots.values() if path != sys.base_prefix]
        # On Windows, the `repr` of a string doubles each backslash, and that of a `Path` has slashes.
        separators = dict.fromkeys((os.sep, repr(os.sep)[1:-1], "/"))
        self.own_folders = [(path.replace(os.sep, each), each) for path in own for each in separators]
        self._paths: dict[str, str] = {}
        self._add_labels(self.roots)
        # The library's metadata is in a folder that is named after its version, which may hold the commit.
        found = (
            path for folder in outside for path in glob.glob(os.path.join(glob.escape(folder), "*.dist-info"))
        )
        self._add_labels(
            {f"<metadata of {os.path.basename(path).partition('-')[0]}>": path for path in found}
        )

    def label_temporary(self, path: str) -> None:
        """A file or folder that is made while Sphinx starts has a new name in each build."""
        self._add_labels({f"<temporary{len(self._paths)}>": path})

    def _add_labels(self, paths: dict[str, str]) -> None:
        self._paths = {**paths, **self._paths}
        self._labels = {path: label for label, path in self._paths.items()}
        # A pattern that starts by looking behind would be tried at every character.
        each = (rf"{re.escape(path[0])}(?<![\w.-].){re.escape(path[1:])}" for path in self._labels)
        self._folders = re.compile(rf"(?:{'|'.join(each)})(?![\w.-])")

    def portable(self, text: str) -> str:
        """`text` with a label for each folder that differs from one machine to the next."""
        return self._folders.sub(lambda found: self._labels[found[0]], text) if os.sep in text else text

    def local(self, path: str) -> str:
        """Undo `portable` for a path."""
        label = path.partition(os.sep)[0]
        return self._paths.get(label, label) + path[len(label) :]

    def absolute(self, path: str) -> str:
        """After a link, `..` leads to the folder above its target."""
        above, step, rest = (path + os.sep).rpartition(f"{os.sep}..{os.sep}")
        if step and self.links:
            path = os.path.join(os.path.realpath(above + step), rest)
        return os.path.abspath(path)

    def behind_links(self, path: str) -> str:
        return os.path.realpath(path) if self.links and (path + os.sep).startswith(self.links) else path

    def is_generated(self, path: str) -> bool:
        """Whether a file of this name can only come from the build itself."""
        path = self.behind_links(path)
        if path.startswith(self.root + os.sep):
            return path[len(self.root) + 1 :].lower() not in self._lowered
        return self.portable(path).startswith(("<scratch>", "<temporary"))

    def relative(self, path: str) -> str:
        return inside(self.root, path)

    def relative_text(self, text: str) -> str:
        """A message as users should read it, and the same from any folder."""
        text = self.portable(text).replace("<root>" + os.sep, "")
        for top in self._copies:
            text = text.replace(f"<copy of {top}>", self.relative(self.modules[top]))
        return re.sub(f" at {MEMORY_ADDRESS}", "", text)


def inside(folder: str, path: str) -> str:
    """The path from `folder`, with forward slashes. `relpath` is slow enough to show on a large site."""
    is_below = path.startswith(folder + os.sep) and f"{os.sep}." not in path[len(folder) :]
    return (path[len(folder) + 1 :] if is_below else os.path.relpath(path, folder)).replace(os.sep, "/")


def read_file(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (OSError, ValueError):
        return None


def write_file(path: str, data: bytes) -> None:
    """Another process sees all of it or none."""
    partial = f"{path}.{os.getpid()}"
    with open(partial, "wb") as file:
        file.write(data)
    os.replace(partial, path)


def _installed_at(module: str) -> str | None:
    try:
        spec = importlib.util.find_spec(module)
    except Exception:  # Finding `a.b` imports `a`, and the build will report why that fails.
        return None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    return spec.origin if spec.submodule_search_locations is None else os.path.dirname(spec.origin)
