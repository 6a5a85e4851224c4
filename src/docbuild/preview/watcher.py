"""Tells when the working tree has really changed."""

import hashlib
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import watchfiles

from docbuild import cache
from docbuild.git import Git
from docbuild.progress import log
from docbuild.source.uncommitted import status


class Watcher:
    """Events only prompt a look. Git says what counts, so ignored files and idle saves start nothing."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._events: queue.SimpleQueue[set[str]] = queue.SimpleQueue()
        self._state: object = None

    @contextmanager
    def running(self) -> Iterator[None]:
        stop, ready = threading.Event(), threading.Event()
        thread = threading.Thread(target=self._watch, args=[stop, ready], daemon=True)
        thread.start()
        try:
            ready.wait()
            self._state = self._look()
            yield
        finally:
            stop.set()
            thread.join()

    def wait(self) -> set[str]:
        """Block until the tree differs from when this last returned, and give the paths that were touched."""
        touched: set[str] = set()
        while True:
            with suppress(queue.Empty):
                touched |= self._events.get(timeout=1)  # with no timeout, Windows would not deliver Ctrl-C
                while not self._events.empty():
                    touched |= self._events.get()
                state = self._look()
                if state != self._state:
                    self._state = state
                    return touched

    def _look(self) -> object:
        found = status(self.git)
        return found.commit, found.branch, {path: _content(self.git.root / path) for path in found.changed}

    def _watch(self, stop: threading.Event, ready: threading.Event) -> None:
        own, git_folder = cache.root(), Path(self.git("rev-parse", "--absolute-git-dir"))

        def matters(_change: watchfiles.Change, name: str) -> bool:
            path = Path(name)
            return path.name == "HEAD" if path.is_relative_to(git_folder) else not path.is_relative_to(own)

        folders = [self.git.root, *([] if git_folder.is_relative_to(self.git.root) else [git_folder])]
        try:
            for polling in (None, True):
                try:
                    for events in watchfiles.watch(
                        *folders,
                        watch_filter=matters,
                        step=15,
                        stop_event=stop,
                        rust_timeout=50,
                        yield_on_timeout=True,
                        force_polling=polling,
                        ignore_permission_denied=True,
                    ):
                        ready.set()
                        if events:
                            self._events.put({Path(path).as_posix() for _, path in events})
                    return
                except (OSError, RuntimeError) as error:
                    log.warning("Cannot be told of changes (%s); looking for them instead.", error)
        finally:
            ready.set()


def _content(path: Path) -> object:
    try:
        if (path / ".git").exists():  # a submodule
            inner = status(Git(path))
            return inner.commit, {name: _content(path / name) for name in inner.changed}
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
