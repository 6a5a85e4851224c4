"""The typed requests and replies that host and guest exchange, one line of JSON each.

The host imports this module too. It is JSON and not pickle because the guest runs the project's
code, and the host holds secrets. JSON has no tuples, so sequences are lists.
"""

from __future__ import annotations

import enum
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    Json: TypeAlias = "str | int | float | bool | list[Json] | dict[str, Json] | None"

_TYPE = "\0type"  # a key that no table of the user's has
_types: dict[str, type[Message]] = {}


class Message:
    """A dataclass that can cross between host and guest."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _types[cls.__name__] = cls


def encode(message: Message) -> bytes:
    return (
        json.dumps(message, default=lambda part: {_TYPE: type(part).__name__, **vars(part)}).encode() + b"\n"
    )


def decode(line: bytes) -> Message:
    def revive(table: dict[str, Any]) -> object:
        return _types[table.pop(_TYPE)](**table) if _TYPE in table else table

    message: Message = json.loads(line, object_hook=revive)
    return message


Answer = TypeVar("Answer", bound=Message)


class Task(Message, Generic[Answer]):
    """Something for the guest to do, with the type of its answer."""


# From the host


@dataclass
class Project(Message):
    """A revision that is ready for Sphinx. Paths are absolute."""

    root: str  # the checkout
    docs: str
    conf: str  # the folder of conf.py
    builder: str
    scratch: str  # emptied for each build
    journal: str  # absent for the first attempt at a build; see leftovers.py
    aside: str  # where a preview keeps the files that its last build generated
    inventories: str
    templates: str
    paths: list[str]  # first on `sys.path`
    spare: list[str]  # last on `sys.path`
    modules: dict[str, str]  # the library's top packages, and where the checkout has them
    version: str | None  # from the packaging files
    release: str | None  # from the tag
    name: str
    commit: str
    dirty: bool
    epoch: int  # the commit's time
    overrides: dict[str, Json]  # laid over conf.py
    workdir: str
    tags: list[str]
    defines: dict[str, str]  # as `-D` gives them
    as_hosted: bool  # whether the variables of Read the Docs are docbuild's doing
    jobs: int


@dataclass
class Request(Message):
    project: Project
    task: Task[Any]
    stay_loaded: bool  # serve it in a fork, and wait for the next request


@dataclass
class Pattern(Message):
    text: str
    flags: int


@dataclass
class Preload(Message):
    """What a guest that stays loaded can import, compile and unpickle before the next build."""

    modules: list[str]
    patterns: list[Pattern]
    folder: str  # the store's
    parts: str  # the object in it that has the pages' records


# From the guest, for any task


@dataclass
class Progress(Message):
    step: Literal["Running", "Reading", "Writing"]
    page: str = ""  # a file that is written and fit to show


@dataclass
class Notice(Message):
    text: str


@dataclass
class Failure(Message):
    """The exception that ended a task."""

    kind: str
    message: str
    places: list[str]  # the lines of the user's files that led to it, outermost first
    traceback: str
    missing: str | None  # the module that could not be found
    example: str = ""  # the one that failed, if the page cache is surely not to blame
    page: str = ""  # the source file that Sphinx was working on


@dataclass
class Done(Message):
    """The last message for a request."""


# Rendering


class Mode(enum.IntEnum):
    """The ways to build, from the cheapest to the most cautious. A build only ever moves down this list."""

    SKETCH = 1  # the last build's standby shows the edited pages, and then this build starts
    INCREMENTAL = 2  # pages whose inputs are unchanged are replayed
    CLEAN = 3  # every page is rendered, and recorded for the next build
    WHOLE_SITE = 4  # Sphinx's own loop renders the pages, and only the site as a whole is cached
    PLAIN = 5  # nothing of the cache runs


@dataclass
class Strategy(Message):
    """How a build is done, and why. `cache/strategy.py` decides it, unless the cache itself fails."""

    mode: Mode
    reason: str = ""

    def __post_init__(self) -> None:
        self.mode = Mode(self.mode)  # JSON gives a number

    @property
    def reuses_pages(self) -> bool:
        return self.mode <= Mode.INCREMENTAL


# Stands on both sides of a docstring's line in a warning.
EXCERPT = "\ufdd5"
# Most tokens hold this, so one search finds them. No lexer or change of case alters it.
TOKEN_MARK = "735162"


@dataclass
class Token(Message):
    """A placeholder in the rendered files, and what stamping puts there."""

    token: str
    value: str
    kind: Literal["stamp", "commit", "date", "other"]


@dataclass
class Pages(Message):
    stamp: str
    tokens: list[Token]
    title: str
    front: str  # the root document's page
    sources: dict[str, str]  # each page's source file
    warnings: list[str]
    wrong_library: list[str]  # imported files of the library that differ from the checkout's
    rebuilt: dict[str, str]  # why each page was rendered
    repeated: dict[str, str] = field(default_factory=dict)  # why any work was done on a page, even in vain
    cache_limit: str = ""  # what keeps the page cache from sparing all pages, or most
    preload: Preload | None = None
    lacks_standby: bool = False  # A build that starts Sphinx would leave one, for the next sketch.
    examples: dict[str, str] = field(default_factory=dict)  # why each one ran that did
    with_examples: dict[str, bool] = field(default_factory=dict)  # by page: whether one is unsteady
    files: dict[str, str] = field(default_factory=dict)  # the start of each one's SHA-256, if that is known


@dataclass
class Forecast(Message):
    """The last build's answer with this commit's stamp. Most of its files are likely to stay."""

    pages: Pages
    files: dict[str, str]  # where each one is in the store


@dataclass
class Render(Task[Pages]):
    strategy: Strategy  # the cheapest that may be used
    out: str  # where the finished files go
    store: str  # the page cache
    tools: str  # a digest of the packages and of docbuild itself
    wants_preload: bool
    build: str  # the same for each attempt at one build, so that none runs an example a second time
    reuses_examples: bool
    wants_forecast: bool = False
    reuses_site: bool = True  # Otherwise Sphinx starts even if nothing has changed.


@dataclass
class Restart(Message):
    """In place of `Pages`: ask again with this strategy, since the build needs a fresh process."""

    strategy: Strategy


# Downloads


@dataclass
class Book(Message):
    files: list[str]  # the ePub, or the LaTeX documents
    macros: dict[str, str]  # the project's own in formulas, each with its definition in LaTeX
    unusable: list[str]  # pictures that it only names
    engine: str = ""


@dataclass
class WriteBook(Task[Book]):
    """With the project's `builder`, which is `epub` or `latex`."""

    out: str
    default_docs: bool


# The library's public names, for the default docs


@dataclass
class ImportFailure(Message):
    module: str
    optional: bool  # it needs an extra, or is a script
    reason: str
    traceback: str


@dataclass
class Member(Message):
    name: str
    kind: str  # its autodoc directive, without `auto`
    size: int  # of its docstring
    bases: list[str]  # where to stop showing inherited members
    home: str  # the module that defines it


@dataclass
class Module(Message):
    name: str
    members: list[Member]
    automatic: bool  # autodoc would choose the same members
    lazy: bool  # some of them are made when they are asked for, so autodoc does not list them


@dataclass
class ApiListing(Message):
    modules: list[Module]
    failures: list[ImportFailure]


@dataclass
class ListApi(Task[ApiListing]):
    """Needs neither Sphinx nor a conf.py."""

    modules: list[str]
    ignore: list[str]
    folder: str  # to run in


# Coverage and docstrings, for `check`


@dataclass
class Place(Message):
    file: str
    line: int
    docstring_line: int


@dataclass
class Undocumented(Message):
    name: str
    kind: str
    place: Place


@dataclass
class Docstring(Message):
    name: str
    module: str
    place: Place
    text: str
    parameters: list[str] | None  # with their stars; None where Python cannot tell
    implied: list[str]  # parameters that need no description
    related: list[str]  # other docstrings that may describe the parameters


@dataclass
class Coverage(Message):
    undocumented: list[Undocumented]
    docstrings: list[Docstring]
    failures: list[ImportFailure]


@dataclass
class FindCoverage(Task[Coverage]):
    modules: list[str]
    ignore: list[str]
    documented: list[str]


# Examples, for `check`


@dataclass
class Step(Message):
    """One statement. `line` counts from the start of its text."""

    line: int
    code: str
    want: str = ""
    skip: bool = False
    compare: bool = True
    context: bool = False  # a `testcode` block, which later examples may build on
    unless: list[str] = field(default_factory=list)
    defined: list[str] = field(default_factory=list)  # its names that other code in the docs defines


@dataclass
class Example(Message):
    """The statements of one docstring or page."""

    module: str
    setup: list[str]
    steps: list[Step]


@dataclass
class ExampleFault(Message):
    example: int
    step: int
    problem: str


@dataclass
class ExampleFaults(Message):
    faults: list[ExampleFault]


@dataclass
class RunExamples(Task[ExampleFaults]):
    modules: list[str]
    ignore: list[str]
    compare_output: bool
    timeout: int  # for each statement
    examples: list[Example]


# Links to other sites, for `check`


@dataclass
class LinkAnswers(Message):
    good: list[str]  # digests
    dead: dict[str, str]  # each link with the reason
    unsure: dict[str, str]
    pauses: dict[str, float]  # until when each host has asked to be left alone


@dataclass
class CheckLinks(Task[LinkAnswers]):
    links: dict[str, list[str]]  # each with the documents that have it
    good: dict[str, float]  # by digest, those that need not be asked for
    pauses: dict[str, float]
