"""Builds one revision into a folder."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from docbuild import source, stamp
from docbuild.errors import UsageError
from docbuild.paths import is_page
from docbuild.pipeline.building.build import build
from docbuild.pipeline.building.verify import failure
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import stage
from docbuild.records import BuildWarning, Label, Project, Rendered, Revision

LEDGER = ".docbuild-files"
_HARMLESS = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Html:
    """What `build_html` made."""

    stamp: str
    commit: str
    folder: Path | None
    bundle: Path | None
    pages: int
    warnings: tuple[BuildWarning, ...]
    rebuilt: Mapping[str, str]  #: Why each page was rendered, for those not taken from the cache.
    cache_limit: str = ""  #: What kept the page cache from sparing all pages, or most.
    left_out: tuple[str, ...] = ()  #: The downloads that could not be made.


def build_html(
    project: Project,
    ref: str | None = None,
    *,
    folder: Path | None = None,
    bundle: Path | None = None,
    verify: bool = False,
    options: BuildOptions | None = None,
) -> Html:
    """Build `ref`, or the working tree, into `folder` and `bundle`. With neither, into `_build/html`."""
    options = options or BuildOptions()
    usual = project.root / "_build" / "html"
    folder = Path(folder).absolute() if folder else None if bundle else usual
    if folder:
        _own_files(folder)
    revision = source.resolve(project, ref) if ref else _default_revision(project, bundled=bool(bundle))
    with build(project, revision, replace(options, verify=verify or options.verify)) as built:
        label = standalone_label(project, built.rendered)
        if built.differences:
            raise failure(built.differences)
        stage("Stamping pages")
        if bundle:
            from docbuild.pipeline.building.bundle import write

            write(built, bundle)
        if folder == usual and not usual.parent.exists():
            usual.parent.mkdir()
            (usual.parent / ".gitignore").write_text("*\n")
        names = _names(built.rendered.folder)
        if folder:
            _write(folder, names, stamp.stamped(built.rendered, label))
    rendered = built.rendered
    pages = sum(map(is_page, names))
    more = rendered.rebuilt, rendered.cache_limit, rendered.left_out
    return Html(rendered.stamp, revision.commit, folder, bundle, pages, rendered.warnings, *more)


def standalone_label(project: Project, rendered: Rendered) -> Label:
    """For pages that are not part of a published site."""
    return Label(rendered.stamp, head=project.settings.head)


def _default_revision(project: Project, *, bundled: bool) -> Revision:
    # A bundle is for publishing, so it holds what `publish` would build.
    return source.resolve(project, None) if bundled else source.working_tree(project)


def _names(folder: Path) -> set[str]:
    return {
        os.path.join(parent, name)[len(str(folder)) + 1 :].replace(os.sep, "/")
        for parent, _, names in os.walk(folder)
        for name in names
    }


def _own_files(folder: Path) -> set[str]:
    """The files in `folder`, provided that docbuild wrote them all."""
    listed: set[str] = set()
    with suppress(OSError, ValueError, TypeError):
        listed = set(json.loads((folder / LEDGER).read_bytes()))
    present = {name for name in _names(folder) if name.rpartition("/")[2] not in _HARMLESS} - {LEDGER}
    foreign = min(present - listed, default=None)
    if foreign or folder.is_file():
        raise UsageError(
            "output-not-ours",
            f"{folder} holds files that docbuild did not write, such as {foreign}."
            if foreign
            else f"{folder} is a file.",
            "Give -o a new or empty folder, or move those files away.",
        )
    return present


def _write(folder: Path, rendered: set[str], files: Iterable[tuple[str, bytes]]) -> None:
    """Write what differs. Each file is listed before it exists, so an interrupted run can be repeated."""
    before = _own_files(folder)
    folder.mkdir(parents=True, exist_ok=True)
    listed = before | rendered

    def note(names: set[str]) -> None:
        (folder / LEDGER).write_text(json.dumps(sorted(names), indent=0) + "\n")

    note(listed)
    # Removed first: where names ignore case, a page renamed from API to api is one file.
    _remove(folder, {name for name in before - rendered if "docbuild" not in name})
    written = set()
    for name, data in files:
        if name not in listed:
            listed.add(name)
            note(listed)
        written.add(name)
        path = folder / name
        if name not in before or not path.exists() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    _remove(folder, before - written)
    note(written)


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        with suppress(OSError):
            (folder / name).unlink()
            os.removedirs((folder / name).parent)
