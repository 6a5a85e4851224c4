"""The record of a build, from which the next one decides what it can reuse."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Dict, Iterator, NamedTuple, Optional

from ..protocol import Mode, Pages, Strategy

Files = Dict[str, Optional[str]]  # portable path: digest, or None for a file that was not there


@dataclass
class Work:
    """What one piece of work depended on and produced. Names of objects refer to the store."""

    key: str = ""  # its own input
    files: Files = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    needs: set[str] = field(default_factory=set)  # the wider changes that outdate it; see state.py
    warnings: list[str] = field(default_factory=list)
    outputs: dict[str, str] = field(default_factory=dict)  # portable path: object


class ShownModule(NamedTuple):
    """A module whose source a page links to, through viewcode."""

    path: str
    objects: list[str]
    public_module: str


@dataclass
class Reading(Work):
    """A source file, parsed."""

    doctree: str = ""
    effects: str = ""  # on Sphinx's tables
    imports: list[str] = field(default_factory=list)
    objects: dict[str, str] = field(default_factory=dict)  # dotted name: fingerprint
    outlines: set[str] = field(default_factory=set)  # the files whose outline it depends on; see outline.py
    links: list[tuple[str, dict[str, str], str | None]] = field(default_factory=list)  # linkcode's calls
    images: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    shown: dict[str, ShownModule | None] = field(default_factory=dict)  # None for a module with no source


@dataclass
class Writing(Work):
    """A page, rendered."""

    lookups: str = ""  # the keys that it looked up in each table
    tables: list[tuple[str, str]] = field(default_factory=list)  # the names of those tables
    words: str = ""  # its share of the search index
    images: dict[str, str] = field(default_factory=dict)


@dataclass
class Inputs:
    """All that a run took from outside."""

    key: str
    files: Files
    variables: dict[str, str]
    repeatable: bool


@dataclass
class Index:
    strategy: Strategy = field(default_factory=lambda: Strategy(Mode.CLEAN))
    # Digests of the settings and extensions, and of what every page shares, by the reason if one differs.
    setup: dict[str, str] = field(default_factory=dict)
    common: dict[str, str] = field(default_factory=dict)
    listing: str = ""  # a digest of the checkout's file names
    documents: str = ""  # a digest of the pages' names
    conf_values: str = ""  # a digest of the plain values in conf.py
    ran_program: bool = False  # a page ran a program
    library: Files = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # portable path: object
    compiled: dict[str, bytes] = field(default_factory=dict)
    stubs: dict[str, bytes] = field(default_factory=dict)  # portable path: content
    readings: dict[str, Reading] = field(default_factory=dict)
    writings: dict[str, Writing] = field(default_factory=dict)
    tables: dict[tuple[str, str], dict[Any, str]] = field(default_factory=dict)
    from_start: Inputs | None = None
    after_setup: Inputs | None = None
    outputs: dict[str, str] = field(default_factory=dict)  # path in the site: object
    warnings: list[str] = field(default_factory=list)  # from after the set-up
    pages: Pages | None = None  # the answer to the host
    declared_versions: list[str] = field(default_factory=list)  # these two make another commit's placeholders
    dates: list[tuple[str, str, str | None]] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)  # these two are for preload.py
    patterns: list[tuple[str, int]] = field(default_factory=list)
    expires: float = 0  # when an intersphinx inventory must be fetched again

    def objects(self) -> Iterator[str]:
        yield from self.outputs.values()
        yield from self.sources.values()
        for reading in self.readings.values():
            yield from (reading.doctree, reading.effects, *reading.outputs.values())
        for writing in self.writings.values():
            yield from (writing.lookups, writing.words, *writing.outputs.values())
