"""Reads and edits a commit's files by path, touching only the folders on that path."""

from collections.abc import Mapping

from docbuild.errors import DocbuildError
from docbuild.publish.objects import FOLDER, Node, Objects


class Tree:
    """The files of a commit, or of a commit to be. Paths have forward slashes; "" is the top."""

    def __init__(self, objects: Objects, commit: str | None) -> None:
        self.objects = objects
        self.commit = commit  #: The commit that the edits start from.
        if commit:
            self.root = Node(FOLDER, objects.read(commit).split(None, 2)[1].decode())
        else:
            self.root = objects.add_listing({})

    def get(self, path: str) -> Node | None:
        node: Node | None = self.root
        for name in filter(None, path.split("/")):
            node = self.objects.listing(node).get(name)
        return node

    def listing(self, path: str) -> Mapping[str, Node]:
        return self.objects.listing(self.get(path))

    def read(self, path: str) -> bytes | None:
        node = self.get(path)
        return self.objects.read(node.oid) if node and node.is_file else None

    def write(self, path: str, data: bytes) -> None:
        present = self.get(path)
        if not present or present.oid != self.objects.identify(data):
            self.put(path, self.objects.add_file(data))

    def put(self, path: str, node: Node | None) -> None:
        """Set what is at `path`; None removes it, with any folders that this leaves empty."""
        if self.get(path) != node:
            names = list(filter(None, path.split("/")))
            self.root = self._replaced(self.root, names, node, path) or self.objects.add_listing({})

    def _replaced(self, present: Node | None, names: list[str], node: Node | None, path: str) -> Node | None:
        if not names:
            return node
        if present and not present.is_folder:
            raise DocbuildError(
                "path-taken",
                f"{path} cannot be written: the publishing branch has a file where a folder must be.",
                "Choose another `prefix`, or move that file.",
            )
        entries = dict(self.objects.listing(present))
        if inner := self._replaced(entries.pop(names[0], None), names[1:], node, path):
            entries[names[0]] = inner
        return self.objects.add_listing(entries) if entries else None


def has_room(objects: Objects, folder: Node | None, path: str) -> bool:
    """Whether a file at `path` would take the place of nothing."""
    for name in path.split("/"):
        if folder and not folder.is_folder:
            return False
        folder = objects.listing(folder).get(name)
    return folder is None
