"""Puts the files and folders that an example made in place, or takes them away."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager, suppress
from typing import Iterable, Iterator

from ...job import write_file
from ...tracking.observer import Observer
from .records import FOLDER, Output, Record, Records


class Outputs:
    def __init__(self, observer: Observer, records: Records) -> None:
        self.job, self.observer, self.records = observer.job, observer, records

    def restore(self, record: Record) -> None:
        for name, output in record.outputs.items():
            path = self.job.local(name)
            if self.records.take_output(path) != output:
                if os.path.lexists(path):
                    self.observer.needs_turn()
                self.put(path, output)
            self.observer.seen.written.add(path)

    def undo(self, record: Record, earlier: Iterable[Record]) -> None:
        """Leave each as the `earlier` examples had it."""
        versions = [each.outputs for each in earlier]
        for name in sorted(record.outputs, reverse=True):
            path, before = self.job.local(name), [each[name] for each in versions if name in each]
            if before or self.job.is_generated(path):
                self.put(path, before[-1] if before else None)

    @contextmanager
    def set_aside(self, record: Record) -> Iterator[None]:
        """The example may run once more inside, without finding its outputs or changing them."""
        moved = {}
        os.makedirs(os.path.join(self.job.scratch, "examples"), exist_ok=True)
        for path in map(self.job.local, sorted(record.outputs)):
            if os.path.lexists(path):
                moved[path] = os.path.join(self.job.scratch, "examples", os.urandom(8).hex())
                (shutil.move if self.job.is_generated(path) else shutil.copy)(path, moved[path])
        try:
            yield
        finally:
            for path, aside in moved.items():
                shutil.rmtree(path, ignore_errors=True)
                shutil.move(aside, path)

    def put(self, path: str, output: Output) -> None:
        self.observer.protect(path)
        self.observer.answers.forget(path)
        if output == FOLDER:
            os.makedirs(path, exist_ok=True)
        elif output:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_file(path, self.records.output(output))
        elif os.path.isdir(path):
            with suppress(OSError):  # Another worker may be using it.
                os.rmdir(path) if self.observer.in_worker else shutil.rmtree(path)
        elif os.path.isfile(path):
            os.unlink(path)
