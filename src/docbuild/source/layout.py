"""Finds a revision's packaging files, its docs folder and its builder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from docbuild import readthedocs
from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.records import Checkout, Project, Revision
from docbuild.settings import PACKAGING_FILES, Settings, check_builder
from docbuild.text import decode

_DOCS = re.compile(r"docs?|documentation|docs?[-_]?(src|source)|sphinx([-_]?docs?)?|manual", re.IGNORECASE)
_NOT_DOCS = re.compile(
    r"[._].*|tests?|testing|examples?|third.?party|vendor(ed)?|extern(al)?|node_modules|build"
)
_SPHINX_SETTING = re.compile(rb"(?m)^\s*(extensions|master_doc|root_doc|html_theme|project)\s*(:.*)?=")
_DEEPEST = 3


def project_name(project: Project) -> str:
    """The name in the packaging files, else the repository's. All clones of a project share it."""
    for name in ("pyproject.toml", "setup.cfg", "setup.py"):
        text = decode(path.read_bytes()) if (path := project.root / name).is_file() else ""
        if found := re.search(r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)""", text):
            return found[1]
    url = project.git.attempt("config", "remote.origin.url").text or project.git.root.name
    return re.split(r"[/:\\]", url.rstrip("/"))[-1].removesuffix(".git")


def find(revision: Revision, root: Path, folder: Path, settings: Settings) -> Checkout:
    # A package that lives in a subfolder today may once have been the whole repository.
    project = root / folder if (root / folder).is_dir() else root
    hosted = _hosted(project, root, settings)
    named = _inside(root, root / hosted.conf) if hosted and hosted.conf else None
    if settings.docs is not None:
        docs, conf = _chosen(revision, root, project, settings.docs)
    else:
        # In a monorepo, the file at the top may be about another package.
        own = named if named and named.is_relative_to(project) else None
        conf = own if own and own.is_file() else _search(project)
        if conf is None and hosted and hosted.jobs and settings.readthedocs:
            conf = own  # A job may write it.
        docs = conf.parent if conf else _pages_folder(project)
        if conf is None and project != root:
            docs, conf = _shared(root, docs)
    if conf and not _has_pages(docs):
        docs = next((docs / name for name in ("source", "src") if _has_pages(docs / name)), docs)
    builder = check_builder(settings.builder or (hosted and hosted.builder) or "html")
    is_about_others = bool(named and named != conf and named.is_file())
    follows = bool(hosted and conf and not is_about_others and "mkdocs" not in hosted.left_out)
    packaged = _packaged(project, conf)
    return Checkout(revision, root, packaged, docs, conf, builder, hosted, follows and settings.readthedocs)


def _hosted(project: Path, root: Path, settings: Settings) -> readthedocs.Config | None:
    try:
        return readthedocs.load(project, root, project / "docs", root / "docs")
    except DocbuildError as error:
        if settings.readthedocs:
            raise
        log.warning("%s Going on without it.", error.cause)
        return None


def _inside(root: Path, path: Path) -> Path | None:
    path = Path(os.path.normpath(path))
    return path if path.is_relative_to(root) else None


def _chosen(revision: Revision, root: Path, project: Path, setting: str) -> tuple[Path, Path | None]:
    docs = _inside(root, project / setting)
    if docs and docs.name == "conf.py":
        docs = docs.parent
    if docs is None or not docs.is_dir():
        raise UsageError(
            "docs-missing",
            f"The `docs` setting names {setting}, which is not a folder of {revision.ref}.",
            "Correct it, remove it so that the folder is found, or set it for old versions in `overrides`.",
        )
    conf = next((path for path in (docs / "conf.py", docs / "source/conf.py") if path.is_file()), None)
    if conf:
        return conf.parent, conf
    # As with `sphinx-build -c docs docs/source`.
    above = (folder for folder in docs.parents if folder.is_relative_to(project))
    confs = (folder / "conf.py" for folder in above if _is_sphinx_conf(folder))
    return docs, next(confs, None)


def _search(project: Path) -> Path | None:
    found = sorted(_confs(project, 0), key=lambda conf: _rank(conf.relative_to(project)))
    best = [
        conf for conf in found if _rank(conf.relative_to(project)) == _rank(found[0].relative_to(project))
    ]
    if len(best) > 1:
        folders = " and ".join(conf.parent.relative_to(project).as_posix() for conf in best[:4])
        raise UsageError(
            "docs-ambiguous",
            f"There are Sphinx projects in {folders}.",
            "Name one with the `docs` setting, or run docbuild in the folder of the package that you mean.",
        )
    return best[0] if best else None


def _shared(root: Path, own: Path) -> tuple[Path, Path | None]:
    """A monorepo may keep one conf.py for its packages' pages, or one set of docs for them all."""
    conf = next((conf for conf in _confs(root, 0) if _rank(conf.relative_to(root))[0] == 0), None)
    if conf and (own / "index.rst").is_file():
        return own, conf
    # Where the top is a package too, its docs are about that one.
    if conf and not _has_pages(own) and not any((root / name).is_file() for name in PACKAGING_FILES):
        return conf.parent, conf
    return own, None


def _rank(conf: Path) -> tuple[int, int, bool]:
    usual = bool(_DOCS.fullmatch(conf.parts[0]))
    return 0 if usual else 1, len(conf.parts), conf.parent.name.lower() not in ("docs", "source", "en")


def _confs(folder: Path, depth: int) -> Iterator[Path]:
    if _is_sphinx_conf(folder):
        yield folder / "conf.py"
        if depth:
            return
    if depth < _DEEPEST and not (depth and (folder / ".git").exists() and not _DOCS.fullmatch(folder.name)):
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if entry.is_dir())
        for name in names:
            package = (folder / name / "__init__.py").exists() and not _DOCS.fullmatch(name)
            if not _NOT_DOCS.fullmatch(name) and not (package and depth):
                yield from _confs(folder / name, depth + 1)


def _is_sphinx_conf(folder: Path) -> bool:
    """Libraries have modules called conf.py too."""
    conf = folder / "conf.py"
    return conf.is_file() and bool(
        _has_pages(folder) or _DOCS.fullmatch(folder.name) or _SPHINX_SETTING.search(conf.read_bytes())
    )


def _has_pages(folder: Path) -> bool:
    return any(
        (folder / f"{page}.{kind}").is_file()
        for page in ("index", "contents")
        for kind in ("rst", "md", "txt")
    )


def _pages_folder(project: Path) -> Path:
    names = sorted(path.name for path in project.iterdir() if path.is_dir())
    return project / next(
        (name for usual in ("docs", "doc") for name in names if name.lower() == usual), "docs"
    )


def _packaged(project: Path, conf: Path | None) -> Path:
    """The folder with the packaging files: the nearest above the docs, or the only one below."""
    above = [folder for folder in (conf.parents[1:] if conf else ()) if folder.is_relative_to(project)]
    # A docs folder may have a pyproject.toml for its linters.
    for folder in (*(folder for folder in above if not _DOCS.fullmatch(folder.name)), project):
        if any((folder / name).is_file() for name in PACKAGING_FILES):
            return folder
    below = {
        file.parent
        for name in PACKAGING_FILES
        for file in project.glob(f"*/{name}")
        if not (_NOT_DOCS.fullmatch(file.parent.name) or _DOCS.fullmatch(file.parent.name))
    }
    return below.pop() if len(below) == 1 else project
