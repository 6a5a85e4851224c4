"""Moves a warning from where Sphinx met it to the file and line that the author can mend."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from docbuild.paths import walk
from docbuild.records import BuildWarning, Checkout
from docbuild.render import starter
from docbuild.render.docstrings import quoted, within_paragraph

INCLUDE = re.compile(r"^[ \t]*(?:\.\. (?:md)?include::|(?:`{3,}|:{3,})\{include\})[ \t]+(\S+)", re.MULTILINE)
_LITERAL = re.compile(r"literalinclude(?:::|\})[ \t]+(\S+)")
_NO_TITLE = re.compile(r"reference to document '(.+)' that doesn't have a title")
_UNDECODABLE = re.compile(r"UnicodeDecodeError|undecodable source characters|Encoding '.*' used for reading")
_SUFFIXES = (".rst", ".md", ".ipynb", ".txt")


class Places:
    """Paths are from the top of the checkout."""

    def __init__(self, checkout: Checkout) -> None:
        self._root = checkout.root
        self._docs = checkout.docs.relative_to(checkout.root).as_posix()
        self._workdir = (
            checkout.conf.parent.relative_to(self._root).as_posix() if checkout.conf else self._docs
        )
        self._copies, self._generated = starter.origins(checkout), starter.generated(checkout)
        self._text = cache(self._read)

    def corrected(self, warning: BuildWarning) -> BuildWarning:
        path = warning.path
        # Docutils names an included file from the folder that Sphinx runs in.
        if path and not (self._root / path).exists() and (self._root / self._workdir / path).exists():
            warning = replace(warning, path=posixpath.normpath(f"{self._workdir}/{path}"))
        if untitled := _NO_TITLE.search(warning.message):
            files = (posixpath.normpath(f"{self._docs}/{untitled[1]}{suffix}") for suffix in _SUFFIXES)
            if page := next(filter(self._text, files), None):
                warning = replace(warning, path=page, line=1)
        elif _UNDECODABLE.search(warning.message):
            warning = self.undecodable(warning.path) or warning
        elif "[myst." in warning.message and warning.line:
            warning = self._in_included_markdown(warning, warning.line)
        path, line = warning.path, warning.line
        if line and not path.endswith(".py") and not untitled:
            line += self._offset(path, line, warning.message)
        if path in self._copies:
            path, added = self._copies[path]
            line = line and max(line - added, 1)
            if line and line > self._text(path).count("\n") + 1:  # The navigation follows the copy.
                path = ""
        elif path in self._generated:
            path = ""
        return BuildWarning(path, line if path else None, warning.message)

    def undecodable(self, page: str) -> BuildWarning | None:
        """The first of a page's files that is not UTF-8. With no page, the first in the docs."""
        files = [page, *self._included(page, INCLUDE), *self._included(page, _LITERAL)] if page else []
        others = (f"{self._docs}/{name}" for name in sorted(walk(self._root / self._docs)) if not page)
        for path in [*files, *(name for name in others if name.endswith(_SUFFIXES))]:
            data = (self._root / path).read_bytes() if self._text(path) else b""
            try:
                data.decode()
            except UnicodeDecodeError as error:
                line = data.count(b"\n", 0, error.start) + 1
                return BuildWarning(posixpath.normpath(path), line, "this file is not saved as UTF-8")
        return None

    def _in_included_markdown(self, warning: BuildWarning, line: int) -> BuildWarning:
        """MyST gives the line of an included file, roughly, and often the name of the including one."""
        named, included = quoted(warning.message), list(self._included(warning.path, INCLUDE))
        own = self._text(warning.path).split("\n")
        paragraph = "\n".join(own[line - 1 :]).partition("\n\n")[0]
        if named and named in paragraph:
            return warning
        holding = [
            (abs(number - line), path, number)
            for path in (*included, warning.path)
            for number, text in enumerate(self._text(path).split("\n"), 1)
            if named and named in text
        ]
        if holding:
            _, path, line = min(holding)
            return replace(warning, path=path, line=line)
        is_elsewhere = len(included) == 1 and re.match(r"\s|```|:|\.\. |$", paragraph)
        return replace(warning, path=included[0]) if is_elsewhere else warning

    def _offset(self, path: str, line: int, message: str) -> int:
        lines, named = self._text(path).split("\n")[line - 1 :], quoted(message).lower()
        holding = [at for at, text in enumerate(lines) if named and named in text.lower()]
        # The lines of an included file count from where the inclusion starts.
        if holding and not path.startswith(f"{self._docs}/"):
            return holding[0]
        return within_paragraph(lines, message)

    def repeats_summary(self, warning: BuildWarning) -> bool:
        """Whether it is about a line of autosummary's, which shows the start of a docstring."""
        above = "\n".join(self._text(warning.path).split("\n")[: warning.line or 0])
        return bool(re.search(r"autosummary(::|\})[^\n]*(\n([ \t:].*|[\w.~]*))*\Z", above))

    def _included(self, page: str, directive: re.Pattern[str]) -> Iterator[str]:
        for target in directive.findall(self._text(page)):
            base = self._docs if target.startswith("/") else posixpath.dirname(page)
            yield posixpath.normpath(posixpath.join(base, target.lstrip("/")))

    def _read(self, path: str) -> str:
        return (self._root / path).read_text("utf-8", "replace") if os.path.isfile(self._root / path) else ""
