"""The record of a build, from which the next one decides what it can reuse."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterator, NamedTuple, Tuple

from ..protocol import Mode, Pages, Strategy
from ..tracking.answers import CHANCE, PROGRAM, USE, Asked, Loaded, Question
from .reach import Reach

Packed = Tuple[bytes, bytes]  # the folders that a pickle was made in, and the pickle
_EMPTY = b"", b""


@dataclass
class Work:
    """What one piece of work asked and produced. Names of objects refer to the store."""

    key: str = ""  # its own input
    asked: Asked = field(default_factory=dict)
    leaves: str = ""  # what it leaves for later work that cannot be replayed
    warnings: list[str] = field(default_factory=list)
    outputs: dict[str, str] = field(default_factory=dict)  # portable path: object
    chance: bytes = b""  # the generators' state after it, if it drew random numbers
    spilled: set[Question] = field(default_factory=set)  # files that it wrote outside the build's folders

    @property
    def needs_turn(self) -> bool:
        return USE in self.asked or CHANCE in self.asked or any(kind == PROGRAM for kind, _ in self.asked)


@dataclass
class Query:
    """What a page asked of an extension that looks at the library, such as autodoc, and the reply."""

    calls: list[bytes] = field(default_factory=list)
    reply: str = ""
    asked: Asked = field(default_factory=dict)  # by the foreign code that had a part in it
    warned: bool = False  # A warning may name a line, which any edit can move.
    looks: bool = False  # Foreign code was handed one of the library's objects, and may have used any of it.


class ShownModule(NamedTuple):
    """A module whose source a page links to, through viewcode."""

    path: str
    objects: list[str]
    public_module: str


@dataclass
class Reading(Work):
    """A source file, parsed."""

    doctree: str = ""
    effects: Packed = _EMPTY  # on Sphinx's tables
    queries: dict[str, Query] = field(default_factory=dict)  # by extension
    outlines: dict[str, str] = field(default_factory=dict)  # for each name in those, a digest
    files: list[str] = field(default_factory=list)  # that define them
    is_vague: bool = False  # One of those digests does not stand for all that is shown.
    history: str = ""  # of the library, before this page
    annotated: str = ""  # a part of that
    imports: list[Loaded] = field(default_factory=list)  # what it added to that history
    imports_in_turn: bool = False  # Making those before the page is read would change it.
    modules: list[str] = field(default_factory=list)  # the files of those that it documents
    images: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    shown: dict[str, ShownModule | None] = field(default_factory=dict)  # None for a module with no source

    @property
    def parts(self) -> list[Reading]:
        return [self]


@dataclass
class Step(Work):
    """A step of a page's writing: its body, then its template. Foreign hooks between them are a third."""

    lookups: Packed = _EMPTY  # the keys that it looked up in each table; last, where its sidebars are
    tables: list[tuple[str, str]] = field(default_factory=list)  # the names of those tables
    has_entries: bool = False  # `lookups` also has its answers from the tables of extensions


@dataclass
class Writing:
    """A page, rendered."""

    parts: list[Step] = field(default_factory=list)
    body: str = ""  # what the first step hands to the second
    words: Packed | None = None  # its share of the search index
    images: dict[str, str] = field(default_factory=dict)
    rendered: bool = True  # False if its hooks alone ran again


@dataclass
class Index:
    PARTS = ("compiled", "readings", "writings")

    parts: str = ""  # the object that holds those
    strategy: Strategy = field(default_factory=lambda: Strategy(Mode.CLEAN))
    # Digests of the settings and extensions, and of what every page shares, by the reason if one differs.
    setup: dict[str, str] = field(default_factory=dict)
    common: dict[str, str] = field(default_factory=dict)
    templates: Asked = field(default_factory=dict)  # what Jinja asked, once for all pages
    library: Asked = field(default_factory=dict)
    library_version: str = ""  # It changes whenever one of those answers does.
    code_version: str = ""  # It stays where only docstrings change.
    sources: dict[str, str] = field(default_factory=dict)  # of the library. Portable path: object
    compiled: dict[str, bytes] = field(default_factory=dict)
    is_worth_a_sketch: bool = False
    was_damaged: bool = False  # It may be the work of a hook; see finishers.py.
    readings: dict[str, Reading] = field(default_factory=dict)
    writings: dict[str, Writing] = field(default_factory=dict)
    tables: str = ""  # a digest of each entry that any page looked up
    whole: Work = field(default_factory=Work)  # the build as one piece of work, with paths in the site
    reach: Reach = field(default_factory=Reach)  # of that
    pages: Pages | None = None  # the answer to the host
    declared_versions: list[str] = field(default_factory=list)  # these two make another commit's placeholders
    dates: list[tuple[str, str, str | None]] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)  # these two are for preload.py
    patterns: list[tuple[str, int]] = field(default_factory=list)
    expires: float = 0  # when an intersphinx inventory must be fetched again

    def objects(self) -> Iterator[str]:
        yield from (*self.whole.outputs.values(), *self.sources.values(), self.tables, self.parts)
        for reading in self.readings.values():
            yield from (reading.doctree, *reading.outputs.values())
        for writing in self.writings.values():
            yield writing.body
            for step in writing.parts:
                yield from step.outputs.values()
