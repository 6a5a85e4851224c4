"""The revision under check: its built pages, its sources, and what its library offers."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from docbuild import render
from docbuild.content import pages
from docbuild.errors import DocbuildError
from docbuild.guest.protocol import Coverage, FindCoverage
from docbuild.paths import is_html, walk
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import log
from docbuild.records import Project, Rendered, Workspace
from docbuild.render.failures import of_import
from docbuild.render.places import INCLUDE
from docbuild.render.starter import origins
from docbuild.text import decode

_THEME_FILES = (".html", ".css", ".py", ".js", ".jinja", ".css_t", ".conf", ".toml")


@dataclass
class CheckedDocs:
    """Paths here are from the top of the repository, and pages are named by their HTML files."""

    project: Project
    options: BuildOptions
    workspace: Workspace
    rendered: Rendered

    def __post_init__(self) -> None:
        self._texts: dict[str, str] = {}

    @cached_property
    def files(self) -> set[str]:
        return set(walk(self.rendered.folder))

    @cached_property
    def pages(self) -> list[str]:
        return sorted(filter(is_html, self.files))

    def read(self, page: str) -> bytes:
        return (self.rendered.folder / page).read_bytes()

    @property
    def modules(self) -> list[str]:
        return list(self.workspace.settings.modules or self.workspace.environment.modules)

    @cached_property
    def documented(self) -> dict[str, str]:
        """The page of each Python name that the docs describe."""
        found: dict[str, str] = {}
        for page in filter(pages.is_written, self.pages):
            main = pages.main_content(pages.parse(self.read(page)))
            for item in pages.api_objects(main, page):
                found.setdefault(item.name, page)
            for node in main.css("[id^=module-]"):
                found.setdefault(pages.attribute(node, "id").removeprefix("module-"), page)
            # numpydoc and autosummary's own template describe methods in a table under their class.
            for cell in main.css("dl.class > dd table td:first-child code.xref"):
                entry = next(
                    node
                    for node in pages.ancestors(cell)
                    if node.tag == "dl" and "class" in pages.classes(node)
                )
                if owner := entry.css_first("dt[id]"):
                    found.setdefault(f"{pages.attribute(owner, 'id')}.{pages.words(cell)}", page)
        return found

    @cached_property
    def library(self) -> Coverage:
        """What no page documents, and each public docstring."""
        if not self.modules:
            log.warning("No Python package was found, so no docstrings are checked. Name one in `modules`.")
        documented = sorted(self.documented, key=lambda name: (name.count("."), name))
        ignore = list(self.workspace.settings.check_ignore)
        answer = render.ask(self.workspace, FindCoverage(self.modules, ignore, documented))
        for failure in answer.failures:
            cause = of_import(failure)
            if failure.module in self.workspace.settings.modules:
                remedy = "Correct `modules`, or add what the module needs to `install`."
                raise DocbuildError("library-import", f"{cause}.", remedy)
            log.warning(f"{cause}, so it is not checked.")
        return answer

    def text(self, path: str) -> str:
        """A source file; empty if there is none."""
        if path not in self._texts:
            file = self.workspace.checkout.root / path
            self._texts[path] = decode(file.read_bytes()) if os.path.isfile(file) else ""
        return self._texts[path]

    def relative(self, file: str | Path) -> str:
        """The repository's name for a file, also for the installed copy of one of the library's."""
        if not file:
            return self.configuration  # Compiled code has no source to name.
        path, root = Path(file).resolve(), self.workspace.checkout.root.resolve()
        installed = [n for n, part in enumerate(path.parts) if part in ("site-packages", "dist-packages")]
        if installed:
            inside = Path(*path.parts[installed[-1] + 1 :])
            for name, source in self.workspace.environment.modules.items():
                package = Path(*name.split("."))
                if inside.is_relative_to(package) or inside.with_suffix("") == package:
                    path = (source / inside.relative_to(package) if source.is_dir() else source).resolve()
                    break
            else:
                return inside.as_posix()
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    def sources_of(self, page: str) -> list[str]:
        """A page's source file, and the files that it includes."""
        found = [self.rendered.sources[page]] if self.rendered.sources.get(page) else []
        for source in found:
            for target in INCLUDE.findall(self.text(source)):
                base = self.docs if target.startswith("/") else posixpath.dirname(source)
                included = posixpath.normpath(posixpath.join(base, target.lstrip("/")))
                if included not in found and self.text(included):
                    found.append(included)
        return found

    @cached_property
    def docs(self) -> str:
        return self.relative(self.workspace.checkout.docs)

    @cached_property
    def configuration(self) -> str:
        """The file to name for a fault that has no other place."""
        checkout = self.workspace.checkout
        names = ("docbuild.toml", "pyproject.toml", "setup.cfg", "setup.py")
        files = filter(Path.is_file, (checkout.project / name for name in names))
        return self.relative(checkout.conf or next(files, checkout.project))

    @cached_property
    def library_files(self) -> list[str]:
        roots = self.workspace.environment.modules.values()
        return [self.relative(file) for root in roots for file in (sorted(root.rglob("*.py")) or [root])]

    @cached_property
    def theme_files(self) -> list[str]:
        """The project's configuration, templates and styles."""
        checkout = self.workspace.checkout
        folder = checkout.conf.parent if checkout.conf else checkout.docs
        files = (path for path in sorted(folder.rglob("*")) if path.suffix in _THEME_FILES)
        return [self.configuration, *map(self.relative, files)]

    def occurrences(self, pattern: str, paths: Iterable[str]) -> Iterator[tuple[str, int, re.Match[str]]]:
        """Each match with its file and line."""
        compiled = re.compile(pattern)
        for path in paths:
            text = self.text(path)
            for match in compiled.finditer(text):
                yield path, text.count("\n", 0, match.start()) + 1, match

    def origin(self, path: str, line: int) -> tuple[str, int]:
        """Where the user wrote a line that the default docs copied, such as one of the README."""
        source, shift = self._copies.get(path, (path, 0))
        return source, max(1, line - shift)

    @cached_property
    def _copies(self) -> dict[str, tuple[str, int]]:
        return origins(self.workspace.checkout)
