"""The frozen records that the stages hand to each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from docbuild import readthedocs
from docbuild.git import Git
from docbuild.settings import Settings

Kind = Literal["release", "branch", "preview"]


@dataclass(frozen=True)
class Project:
    """The user's checkout. `folder` is where its settings are, from the top of the repository."""

    git: Git
    folder: Path
    settings: Settings

    @property
    def root(self) -> Path:
        return self.git.root / self.folder


@dataclass(frozen=True)
class Revision:
    """What to build: a commit, or the working tree on top of one."""

    kind: Kind
    ref: str  #: The tag or branch as people know it: `v1.8.0`, `release/1.8`.
    name: str  #: Its folder on the site, unless `--name` gives another.
    commit: str
    date: datetime  #: The commit's date, in UTC.
    version: str | None = None  #: A release's version, from its tag.
    working_tree: bool = False
    dirty: bool = False  #: Whether the working tree differs from `commit`.


@dataclass(frozen=True)
class Checkout:
    """A revision's files, in a folder of the cache that the build may write to."""

    revision: Revision
    root: Path  #: The top of the repository.
    project: Path  #: The folder with the packaging files.
    docs: Path  #: The Sphinx sources. Need not exist when there is no `conf.py`.
    conf: Path | None  #: The project's `conf.py`.
    builder: str
    hosted: readthedocs.Config | None = None
    follows_hosted: bool = False  #: Whether that file's jobs and variables apply.
    #: Changes to docbuild's own variables, for the project's code. None removes one.
    variables: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def hosted_output(self) -> Path:
        return self.root / "_readthedocs"


@dataclass(frozen=True)
class Packages:
    """Enough to make an environment again: no credentials, no local paths."""

    python: str
    pins: tuple[str, ...]
    conda: tuple[str, ...] = ()  #: As `name=version=build`, like `programs`.
    programs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Environment:
    """Where Sphinx runs, and how that Python finds the revision's library."""

    python: Path
    packages: Packages
    paths: tuple[Path, ...]  #: These go first on `sys.path`.
    modules: Mapping[str, Path]  #: The library's top packages, each with its file or folder in the checkout.
    distribution: str | None  #: The library's name in its packaging files.
    version: str | None  #: The library's version at this revision.
    variables: Mapping[str, str]  #: The whole environment of the project's code.
    spare: tuple[Path, ...] = ()  #: These go last on `sys.path`: Sphinx, for a `--venv` that has none.


@dataclass(frozen=True)
class SphinxCall:
    """How the project's recipe runs Sphinx. None leaves a choice to the checkout."""

    workdir: Path | None = None
    docs: Path | None = None
    conf: Path | None = None
    builder: str | None = None
    tags: tuple[str, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)  #: As `-D` gives them.
    variables: Mapping[str, str] = field(default_factory=dict)  #: Those that the recipe sets.
    strict: bool = False

    def applied_to(self, checkout: Checkout) -> Checkout:
        docs, conf = self.docs or checkout.docs, self.conf or checkout.conf
        return replace(checkout, docs=docs, conf=conf, builder=self.builder or checkout.builder)


@dataclass(frozen=True)
class Workspace:
    """A revision that is ready for Sphinx, with the settings for its version."""

    checkout: Checkout
    environment: Environment
    settings: Settings
    call: SphinxCall = field(default_factory=SphinxCall)
    generated: bool = False  #: Whether commands have written files, and so must run again after an edit.
    #: Runs the jobs that come after Sphinx on its pages, and gives the folder of the result.
    finish: "Callable[[Rendered], Path] | None" = None


@dataclass(frozen=True)
class Placeholder:
    """Text that stands in rendered files for a value that changes with each commit."""

    token: str
    value: str
    kind: Literal["stamp", "commit", "date", "other"]


@dataclass(frozen=True)
class BuildWarning:
    """One of Sphinx's warnings. `path` is from the top of the repository, or empty."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}" if place else self.message


class Documented(NamedTuple):
    """An API object in one version."""

    kind: str
    address: str  #: From the version's folder.
    parameters: tuple[str, ...] | None  #: None where they are not known.
    summary: str


class Definitions(NamedTuple):
    """The public names in a release's source, as checksums. `history/definitions.py` makes and reads them."""

    names: frozenset[str]
    links: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Api:
    objects: Mapping[str, Documented]
    definitions: Definitions = field(default_factory=lambda: Definitions(frozenset(), {}))


@dataclass(frozen=True)
class Rendered:
    """Sphinx's output before stamping. The files in `folder` must not be changed in place."""

    folder: Path
    stamp: str
    placeholders: tuple[Placeholder, ...]  #: To be replaced in this order.
    title: str  #: Sphinx's `project`.
    builder: str
    sources: Mapping[str, str]  #: Each page's source file, from the top of the repository.
    warnings: tuple[BuildWarning, ...]
    rebuilt: Mapping[str, str]  #: Why each page was rendered, for those not taken from the cache.
    repeated: Mapping[str, str] = field(default_factory=dict)  #: Also those that were only parsed or checked.
    cache_limit: str = ""  #: What kept the page cache from sparing all pages, or most.
    examples: Mapping[str, str] = field(default_factory=dict)  #: Why each example ran that did.
    #: The pages that have examples, each with whether they are known to show times or random numbers.
    with_examples: Mapping[str, bool] = field(default_factory=dict)
    front: str = "index.html"  #: The root document's page.
    digests: Mapping[str, str] = field(default_factory=dict)  #: The start of each file's SHA-256, if known.
    omitted: tuple[BuildWarning, ...] = ()  #: The failed imports for which the API pages lack something.
    search: bool = False  #: Whether it has the instant search.
    markdown: bool = False  #: Whether each page in `sources` has its Markdown beside it.
    left_out: tuple[str, ...] = ()  #: The downloads that could not be made.
    api: Api | None = None  #: None until the pages have been read, and in an older bundle.


#: Is told, while Sphinx works, how to fill a folder in the cache with the files that are likely to come out.
OnForecast = Callable[[Callable[[Path], Rendered]], None]


@dataclass(frozen=True)
class Build:
    """A rendered revision: all that publishing needs, and all that a bundle holds."""

    revision: Revision
    rendered: Rendered
    packages: Packages
    differences: tuple[str, ...] = ()  #: What verifying found. If anything, `rendered` is Sphinx's own build.
    varying: tuple[str, ...] = ()  #: Files that verifying left out, as they show times or random numbers.


@dataclass(frozen=True)
class Label:
    """What stamping writes into a version's pages."""

    stamp: str
    name: str | None = None  #: The version's folder on the site; None for pages that stand alone.
    kind: Kind = "branch"
    shared: bool = False  #: Keep the stamp out of the pages (`stamp = "shared"`).
    head: str = ""
    url: str | None = None  #: The public address of the site's root, ending in a slash.
    stable: frozenset[str] = frozenset()  #: The pages that `stable` has, for canonical links.
    ref: str | None = None  #: The branch as git knows it; stands for the commit in shared pages' links.
    adopted: bool = False  #: Another tool wrote the pages, so they need not look like Sphinx's.
    stable_in_root: bool = False  #: The site's root has those pages too, so canonical links lead there.
    in_root: bool = False  #: These are the pages at the site's root.
    search: bool = False  #: The pages load the instant search.
    markdown: bool = False  #: The page names its Markdown.
