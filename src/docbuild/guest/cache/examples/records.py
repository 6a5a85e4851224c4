"""What is kept of an example's run, and the folder that keeps it."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Iterator, NamedTuple, Optional, Tuple

from ...digests import digest
from ...job import Job, read_file, write_file
from ...tracking.answers import Asked
from ...tracking.filters import Filter
from ..store import Store
from ..strategy import StartOver

# A file's object, and whether that is a pickled text with folders in it. None stands for a removal.
Output = Optional[Tuple[str, bool]]
FOLDER = "", False
NEW, FAILED = "it has not run before", "it failed the last time"


class Step(NamedTuple):
    """A notebook, a gallery's script, or one directive."""

    tool: str
    name: str  # for people; no other step of the tool has it
    code: str  # all that is run, without the prose
    settings: str  # the tool's options that bear on the result
    arguments: tuple[Any, ...] = ()  # for the function that runs the tool's steps in a fork
    source: str = ""  # the file that holds `code` among prose, which the tool reads for itself
    page: str = ""
    line: int = 0
    shares_names: bool = False  # it runs in the namespace of the tool's earlier steps
    needs: tuple[str, ...] = ()  # as in `Result`, where that is known beforehand

    @property
    def key(self) -> str:
        return digest(f"{self.tool} {self.name}")


class Result(NamedTuple):
    value: Any = None
    printed: str = ""  # the text that it gave, in any form
    failed: bool = False
    error: BaseException | None = None  # for the tool to raise
    logged: tuple[Any, ...] = ()  # the warnings, as records of `logging`
    needs: tuple[str, ...] = ()  # shared names that it lacked, as `tool:name`
    changes: tuple[str, ...] = ()


@dataclass
class Record:
    step: Step
    build: str  # the one that ran it
    reason: str  # why it did
    setup: dict[str, str]  # digests, each under the reason to give if it differs
    run: str = field(default_factory=lambda: os.urandom(8).hex())
    result: str = ""  # an object in the store
    outputs: dict[str, Output] = field(default_factory=dict)
    once: str = ""  # why no other build can replay it
    unsteady: bool = False  # It may give another result each time.
    has_line: bool = False  # Its warnings say where on the page it is.

    # What it used
    asked: Asked = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)  # each one's source, in the store
    functions: dict[str, set[int] | None] = field(default_factory=dict)  # their first lines; None for all
    docstrings: set[str] | None = field(default_factory=set)  # those that it read; None if that is unknown
    searched: dict[str, frozenset[str]] = field(default_factory=dict)  # the modules looked for, by folder
    packages: list[str] = field(default_factory=list)  # the installed modules that it imported

    # Its part in the memory that the steps of a build share
    needs: dict[str, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    drew_from: dict[str, bytes | None] = field(default_factory=dict)  # each stream's state, if it was seeded
    streams: dict[str, bytes] = field(default_factory=dict)  # as it left those it moved; empty if unseeded
    had_filters: tuple[Filter, ...] | None = None  # for warnings, from earlier steps; None in a kernel
    filters_on_page: tuple[Filter, ...] = ()  # the part of those that its own page set
    filters: list[Filter] = field(default_factory=list)  # those that it set
    warned: bool = False
    follows_on_page: bool = False  # It got those states from earlier steps of its own page.
    after: dict[str, str] = field(default_factory=dict)  # the run of each step that its process ran before
    harmless: set[tuple[str, str]] = field(default_factory=set)  # needs that made no difference when tried

    def objects(self) -> Iterator[str]:
        yield self.result
        yield from (each[0] for each in self.outputs.values() if each)
        yield from self.modules.values()


class Records:
    """Each is written as its example finishes, so that a build that is stopped loses no finished one."""

    def __init__(self, job: Job, folder: str, tools: str) -> None:
        self.job = job
        self.store = Store(job, folder, tools)
        self._folder = os.path.join(folder, "records")
        self._tools = f"{tools} ".encode()
        self._loaded: dict[bytes, Record] = {}
        os.makedirs(self._folder, exist_ok=True)

    def get(self, key: str) -> Record | str:
        """The record, or why there is none."""
        text = read_file(os.path.join(self._folder, key))
        if not text:
            return NEW
        if not text.startswith(self._tools):
            return "the packages, `env`, `prepare` or docbuild changed"
        with suppress(StartOver):
            if text not in self._loaded:
                self._loaded[text] = self.store.get_object(text[len(self._tools) :].decode("latin-1"))
            return self._loaded[text]
        return "its record is damaged"

    def put(self, record: Record) -> None:
        text = self._tools + self.store.put_object(record).encode()
        write_file(os.path.join(self._folder, record.step.key), text)
        self._loaded[text] = record

    def keep_only(self, records: list[Record]) -> None:
        keys = {record.step.key for record in records}
        objects = {name for record in records for name in record.objects()}
        for key in os.listdir(self._folder):
            path = os.path.join(self._folder, key)
            if key in keys:
                objects.add((read_file(path) or b"")[len(self._tools) :].decode("latin-1"))
            else:
                os.unlink(path)
        self.store.keep_only(objects)

    def take_output(self, path: str) -> Output:
        data = read_file(path) if os.path.isfile(path) else None
        if data is None:
            return FOLDER if os.path.isdir(path) else None
        if any(os.fsencode(folder) in data for folder in self.job.roots.values()):
            return self.store.put_object(data.decode("utf-8", "surrogateescape")), True
        return self.store.put(data), False

    def output(self, kept: tuple[str, bool]) -> bytes:
        name, is_text = kept
        return (
            self.store.get_object(name).encode("utf-8", "surrogateescape")
            if is_text
            else self.store.get(name)
        )
