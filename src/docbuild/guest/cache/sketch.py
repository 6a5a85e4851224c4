"""Shows an edited page at once, from the memory of the build before the edit.

No other page is checked, and the library is not imported again: an edited docstring is laid over what autodoc
finds. That is good enough for a first look, of which nothing is kept.
"""

from __future__ import annotations

import ast
import difflib
import gc
import inspect
import os
from contextlib import suppress
from typing import Any, Callable, Iterator

from ..application.reproducible import scrub_file
from ..job import read_file
from ..protocol import Progress
from ..sphinx_api import read_phase
from ..tracking.answers import CONTENT, Asked
from ..tracking.observer import Postponed
from .state import BuildState

_FEW = 3  # pages, or files of the library


class Sketch:
    def __init__(self, state: BuildState, write: Callable[[list[str]], None]) -> None:
        self.state, self.job, self.app = state, state.job, state.app
        self._write = write
        self._generated: list[str] = []
        self._texts: dict[str, tuple[str, str]] = {}  # each edited docstring, before and after, by its owner

    def prepare(self) -> Callable[[], bool]:
        """Call this as the build ends. Pages need the files that it has generated, such as their stubs."""
        assert self.job.leftovers
        self._generated = self.job.leftovers.set_aside(self.job.aside)
        return self._show_edits

    def _show_edits(self) -> bool:
        """Returns whether a page's source or the library has changed."""
        gc.disable()
        observer = self.state.observer
        with observer.paused():
            observer.answers.forget()
            modules = [path for path, source in observer.imported.items() if read_file(path) != source]
            pages = [name for path in modules[:_FEW] for name in self._documenting(path)] + self._edited()
            if pages:
                self.job.begin_build()
                assert self.job.leftovers
                self.job.leftovers.bring_back(self.job.aside, self._generated)
        if self._texts:
            self.app.connect("autodoc-process-docstring", self._lay_over, 0)
        self.state.examples.only_replays = True
        for name in [*dict.fromkeys(pages)][:_FEW]:
            # The build that follows says what is wrong.
            with suppress(Postponed, Exception), observer.paused(False):
                self._show(name)
        return bool(pages or modules)

    def _edited(self) -> list[str]:
        job, found = self.job, []
        for name, reading in self.state.new.readings.items():
            files: Asked = {
                question: old
                for question, old in reading.asked.items()
                if question[0] == CONTENT and old and not job.is_generated(job.local(question[1]))
            }
            found += [name] * bool(files and self.state.observer.changed(files))
        return found

    def _documenting(self, path: str) -> Iterator[str]:
        """The pages that describe an object whose docstring in this module has changed."""
        module = os.path.basename(path[: -len(".py")].replace(f"{os.sep}__init__", ""))
        old, new = (
            _docstrings(each, module) for each in (self.state.observer.imported[path], read_file(path))
        )
        texts = {name: (old[name], new[name]) for name in old.keys() & new.keys() if old[name] != new[name]}
        owners = tuple("." + name.replace(".__init__", "") for name in texts)
        self._texts.update(texts)
        domain, readings = self.app.env.domaindata["py"], self.state.new.readings
        for name, (page, *_) in domain["objects"].items():
            if (
                f".{name}".endswith(owners)
                and self.job.portable(path) in readings[page].files + readings[page].modules
            ):
                yield page

    def _lay_over(
        self, _app: Any, _kind: str, name: str, _object: Any, _options: Any, lines: list[str]
    ) -> None:
        """Only the edited lines are replaced, since a decorator may have changed others."""
        for owner, (old, new) in self._texts.items():
            if f".{name}".endswith((f".{owner}", "." + owner.replace(".__init__", ""))):
                text, before, after = "\n".join(map(str.rstrip, lines)), old.split("\n"), new.split("\n")
                for steps in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2):
                    was, now = before[steps[0][1] : steps[-1][2]], after[steps[0][3] : steps[-1][4]]
                    text = text.replace("\n".join(was), "\n".join(now), 1)
                lines[:] = [*text.rstrip("\n").split("\n"), ""]

    def _show(self, name: str) -> None:
        read_phase.read_again(self.app, name)
        self._write([name])
        page = self.state.sphinx.page(name)
        scrub_file(self.job, os.path.join(self.job.html, page))
        self.job.send(Progress("Writing", page))


def _docstrings(source: bytes | None, module: str) -> dict[str, str]:
    """By qualified name. A file that does not parse has none."""

    def found(node: Any, name: str, prefix: str) -> Iterator[tuple[str, str]]:
        text = inspect.cleandoc(ast.get_docstring(node, clean=False) or "")
        yield name, "\n".join(map(str.rstrip, text.split("\n"))).strip("\n")
        for child in node.body if isinstance(node, (ast.Module, ast.ClassDef)) else ():
            if isinstance(child, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
                yield from found(child, prefix + child.name, f"{prefix}{child.name}.")

    with suppress(SyntaxError, ValueError):
        return dict(found(ast.parse(source or b""), module, ""))
    return {}
