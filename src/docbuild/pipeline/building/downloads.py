"""Adds a release's zip, ePub and PDF to its pages."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from docbuild import environment, render, stamp
from docbuild.errors import DocbuildError
from docbuild.guest.protocol import Book, WriteBook
from docbuild.offline import epub, html_zip, pdf
from docbuild.paths import DOWNLOADS, download_name, is_for_programs
from docbuild.pipeline.building import extras, secrets
from docbuild.progress import log, stage
from docbuild.records import Label, Rendered, Workspace
from docbuild.render.starter import is_default
from docbuild.site import limits


def add(ready: Workspace, rendered: Rendered, kinds: tuple[str, ...], scratch: Path) -> Rendered:
    """One that fails is named and left out. Sphinx gets one core, as old ones may hang on several."""
    files, left_out = {}, []
    for kind in (kind for kind in DOWNLOADS if kind in kinds):
        name = download_name(rendered.title, rendered.stamp, kind)
        stage(f"Making the {DOWNLOADS[kind]}")
        try:
            data = _MAKERS[kind](ready, rendered, scratch / kind)
            if len(data) > limits.MAX_FILE_BYTES:
                cause = f"It has {len(data) / (1 << 20):,.0f} MiB, and GitHub refuses files over 100 MiB."
                raise DocbuildError("download-failed", cause, "Take it out of `downloads`.")
            files[name] = data
        except DocbuildError as error:
            if error.code == "secret-in-output":
                raise
            log.debug("%s", error.details)
            log.warning(
                f"The {DOWNLOADS[kind]} of {rendered.stamp} is left out. {error.cause} {error.remedy}"
            )
            left_out.append(name)
    return replace(extras.with_files(rendered, files), left_out=tuple(left_out))


def _with_builder(ready: Workspace, builder: str) -> Workspace:
    return replace(ready, checkout=replace(ready.checkout, builder=builder))


def _zip(ready: Workspace, rendered: Rendered, folder: Path) -> bytes:
    if rendered.builder != "html":  # From a disk, a link to a folder shows a list of files.
        ready = _with_builder(ready, "html")
        with render.Renderer(ready) as renderer:
            rendered = replace(renderer.render(folder, render.Mode.PLAIN), markdown=False)
        secrets.refuse_in_site(folder, ready)
        rendered = extras.add(ready, rendered)
    files = stamp.stamped(replace(rendered, markdown=False), Label(rendered.stamp, kind="release"))
    kept = ((path, data) for path, data in files if not (rendered.markdown and is_for_programs(path)))
    top = download_name(rendered.title, rendered.stamp, "zip").removesuffix(".zip")
    with ExitStack() as held:
        return html_zip.pack(top, kept, lambda: environment.mathjax(ready.settings, held))


def _book(ready: Workspace, builder: str, folder: Path) -> tuple[Path, Book]:
    book = render.ask(_with_builder(ready, builder), WriteBook(str(folder), is_default(ready.checkout)))
    secrets.refuse_in_site(folder, ready)
    if not book.files or not (folder / book.files[0]).is_file():
        remedy = "Check `latex_documents` and the `epub_` values in conf.py."
        raise DocbuildError("download-failed", "Sphinx wrote no document.", remedy)
    if book.unusable:
        log.warning(
            f"LaTeX cannot show {len(book.unusable)} of the pictures, such as {book.unusable[0]}, so the PDF "
            "only names them. The extension sphinx.ext.imgconverter converts them."
        )
    if book.files[1:]:
        log.warning(f"Of the documents {', '.join(book.files)}, only the first is offered.")
    return folder / book.files[0], book


def _epub(ready: Workspace, _rendered: Rendered, folder: Path) -> bytes:
    file, book = _book(ready, "epub", folder)
    return epub.finish(file, book.macros)


def _pdf(ready: Workspace, _rendered: Rendered, folder: Path) -> bytes:
    variables, epoch = ready.environment.variables, int(ready.checkout.revision.date.timestamp())
    pdf.require_latex(variables)
    tex, book = _book(ready, "latex", folder)
    return pdf.typeset(tex, book.engine, variables, epoch, ready.settings.timeout)


_MAKERS = {"zip": _zip, "epub": _epub, "pdf": _pdf}
