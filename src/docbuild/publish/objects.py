"""Reads git objects through one process, and gathers new ones for one pack."""

import hashlib
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from docbuild import process
from docbuild.errors import DocbuildError
from docbuild.git import Git
from docbuild.publish.pack import Pack, encode

FILE, FOLDER, LINK = "100644", "40000", "120000"
_BATCH_BYTES = 1 << 21
_WORKERS = 3


class Node(NamedTuple):
    """What a name in a git tree stands for."""

    mode: str
    oid: str

    @property
    def is_folder(self) -> bool:
        return self.mode == FOLDER

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Objects:
    """A repository's objects, with those that are not saved yet. Reading is thread-safe."""

    def __init__(
        self, git: Git, folder: Path, algorithm: str, download: Callable[[Iterable[str]], None]
    ) -> None:
        self._git, self._folder, self._algorithm = git, folder, algorithm
        #: Fetches in one go the files that a partial clone would fetch one by one as they are read.
        self.download = download
        self._width = hashlib.new(algorithm).digest_size
        self._listings: dict[str, Mapping[str, Node]] = {}
        self._new_folders: dict[str, bytes] = {}
        self._pack: Pack | None = None
        self._reader: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()
        self._cleanup = ExitStack()

    def close(self) -> None:
        self._cleanup.close()
        if self._pack:
            self._pack.discard()

    def read(self, oid: str) -> bytes:
        with self._reading:
            if self._pack and oid in self._pack:
                return self._pack.read(oid)
            if self._reader is None:
                self._reader = self._cleanup.enter_context(self._start_reader())
            assert self._reader.stdin and self._reader.stdout
            with suppress(BrokenPipeError):  # Git ends when it fails to fetch a file.
                os.write(self._reader.stdin.fileno(), f"{oid}\n".encode())
            header = self._reader.stdout.readline().split()
            if len(header) == 3:
                data = self._reader.stdout.read(int(header[2]))
                if self._reader.stdout.read(1):
                    return data
        raise _unreadable(oid)

    def _start_reader(self) -> AbstractContextManager[subprocess.Popen[bytes]]:
        return process.started(
            ["git", "cat-file", "--batch"],
            group=False,
            cwd=self._git.root,
            env=process.inherited_variables(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def listing(self, folder: Node | None) -> Mapping[str, Node]:
        """A folder's entries; none for anything else."""
        if folder is None or not folder.is_folder:
            return {}
        if folder.oid not in self._listings:
            data, entries, start = self.read(folder.oid), {}, 0
            while start < len(data):
                end = data.index(b"\0", start)
                mode, name = data[start:end].decode("utf-8", "surrogateescape").split(" ", 1)
                start = end + 1 + self._width
                entries[name] = Node(mode.lstrip("0"), data[end + 1 : start].hex())
            self._listings[folder.oid] = entries
        return self._listings[folder.oid]

    def files(self, folder: Node | None, above: str = "") -> dict[str, Node]:
        """Everything below a folder but its folders, by path."""
        found = {}
        for name, node in self.listing(folder).items():
            found.update(self.files(node, f"{above}{name}/") if node.is_folder else {above + name: node})
        return found

    def size(self, oids: Collection[str]) -> int:
        """The bytes in these saved files."""
        self.download(oids)
        asked = "\n".join(oids).encode()
        sizes = self._git.attempt("cat-file", "--batch-check=%(objectsize)", stdin=asked).text.splitlines()
        for oid, size in zip_longest(oids, sizes, fillvalue=""):
            if not size.isdigit():
                raise _unreadable(oid)
        return sum(map(int, sizes))

    def identify(self, data: bytes, kind: str = "blob") -> str:
        digest = hashlib.new(self._algorithm, f"{kind} {len(data)}\0".encode(), usedforsecurity=False)
        digest.update(data)
        return digest.hexdigest()

    def add_file(self, data: bytes) -> Node:
        oid = self.identify(data)
        self._store(oid, encode("blob", data))
        return Node(FILE, oid)

    def add_files(self, files: Iterable[tuple[str, bytes]], stored: Collection[str]) -> dict[str, Node]:
        """Hash and compress on other cores while `files` are made. Ids in `stored` are in git already."""

        def prepare(batch: list[tuple[str, bytes]]) -> list[tuple[str, str, bytes]]:
            hashed = ((path, self.identify(data), data) for path, data in batch)
            return [(path, oid, b"" if oid in stored else encode("blob", data)) for path, oid, data in hashed]

        def collect(future: Future[list[tuple[str, str, bytes]]]) -> None:
            for path, oid, encoded in future.result():
                nodes[path] = Node(FILE, oid)
                if encoded:
                    self._store(oid, encoded)

        nodes: dict[str, Node] = {}
        waiting: deque[Future[list[tuple[str, str, bytes]]]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for batch in _batches(files):
                waiting.append(pool.submit(prepare, batch))
                if len(waiting) > _WORKERS:
                    collect(waiting.popleft())
            for future in waiting:
                collect(future)
        return nodes

    def add_listing(self, entries: Mapping[str, Node]) -> Node:
        named = {name.encode("utf-8", "surrogateescape"): node for name, node in entries.items()}
        order = sorted(named, key=lambda name: name + b"/" if named[name].is_folder else name)
        data = b"".join(
            b"%s %s\0%s" % (named[name].mode.encode(), name, bytes.fromhex(named[name].oid)) for name in order
        )
        oid = self.identify(data, "tree")
        if oid not in self._listings:
            self._listings[oid], self._new_folders[oid] = dict(entries), data
        return Node(FOLDER, oid)

    def updated(self, folder: Node | None, changes: Mapping[str, Node | None]) -> Node | None:
        """`folder` with many paths set or removed, each folder written once. None if nothing is left."""
        if not changes:
            return folder
        entries: dict[str, Node | None] = dict(self.listing(folder))
        below: dict[str, dict[str, Node | None]] = {}
        for path, node in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = node
            else:
                entries[name] = node
        entries |= {name: self.updated(entries.get(name), inner) for name, inner in below.items()}
        kept = {name: node for name, node in entries.items() if node}
        return self.add_listing(kept) if kept else None

    def add_folder(self, files: Mapping[str, Node]) -> Node:
        """The folder that holds `files` at their paths."""
        return self.updated(None, files) or self.add_listing({})

    def save(self, root: Node) -> None:
        """Give git the new files, and the new folders that `root` reaches."""
        folders = [root]
        while folders:
            folder = folders.pop()
            if (data := self._new_folders.pop(folder.oid, None)) is not None:
                self._store(folder.oid, encode("tree", data))
                folders += self.listing(folder).values()
        if self._pack:
            self._pack.save()
            self._pack = None

    def _store(self, oid: str, encoded: bytes) -> None:
        self._pack = self._pack or Pack(self._folder / "pack", self._algorithm)
        self._pack.add(oid, encoded)


def _unreadable(oid: str) -> DocbuildError:
    return DocbuildError(
        "git-failed",
        f"git could not read object {oid} of the publishing branch.",
        "If this clone is shallow or partial, check the network. Otherwise run `git fsck`, or clone anew.",
    )


def _batches(files: Iterable[tuple[str, bytes]]) -> Iterator[list[tuple[str, bytes]]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += len(file[1])
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
