"""Tells whether the library has changed since the last build, and whether only in docstrings."""

from __future__ import annotations

import ast

from ..application.placeholders import Placeholders
from ..digests import digest
from ..job import read_file
from ..tracking.answers import CONTENT, LASTING, PROGRAM, VARIABLE
from ..tracking.observer import Observer
from .index import Index
from .store import Store


class LibraryEdits:
    """The library is all that the project's modules are made of: their files, and what those read."""

    def __init__(self, observer: Observer, store: Store, placeholders: Placeholders) -> None:
        self.observer, self.store, self.placeholders, self.job = observer, store, placeholders, observer.job
        self.reason = ""  # one of the changes
        self.files: set[str] = set()  # the modules that changed
        self.beyond_docstrings = False

    def compare(self, old: Index, new: Index) -> None:
        """Call this once Sphinx is set up. What replayed pages once needed is still part of the library."""
        observer = self.observer
        earlier = [each for each in old.library if each[0] != PROGRAM]
        observer.library = {each: observer.answer(*each) for each in (*earlier, *observer.library)}
        changed = [
            "a variable" if subject == LASTING else "$" * (kind == VARIABLE) + subject
            for (kind, subject), answer in old.library.items()
            if answer != observer.library.get((kind, subject), "")
        ]
        changed = [path for path in changed if path not in old.sources]
        self.beyond_docstrings = bool(changed)
        for path, name in old.sources.items():
            source = self._source(self.job.local(path))
            new.sources[path] = self.store.put(source) if not self.store.holds(name, source) else name
            if new.sources[path] != name:
                changed.append(path)
                self.files.add(path)
                if not self.beyond_docstrings:
                    before = without_docstrings(self.store.get(name))
                    self.beyond_docstrings = before != without_docstrings(source)
        self.reason = f"{self.job.relative_text(changed[0])} changed" if changed else ""
        facts = [old.library_version, new.sources, observer.library]
        new.library_version = digest(repr(facts)) if changed else old.library_version
        new.code_version = new.library_version if self.beyond_docstrings else old.code_version

    def finish(self, new: Index) -> None:
        for path in self.observer.imported:
            if self.job.portable(path) not in new.sources:
                new.sources[self.job.portable(path)] = self.store.put(self._source(path))
        for kind, path in self.observer.library:  # Its version changes with each commit, as a module's may.
            if kind == CONTENT and path.startswith("<metadata") and path not in new.sources:
                new.sources[path] = self.store.put(self._source(self.job.local(path)))
        new.library = self.observer.library
        for path in self.observer.compiled_modules():
            new.library[CONTENT, path] = self.observer.answer(CONTENT, path)

    def _source(self, path: str) -> bytes:
        source = self.observer.imported.get(path) or read_file(path)
        return b"\0" if source is None else self.placeholders.without_commit(source)


def without_docstrings(source: bytes) -> bytes:
    """The file with the text of its docstrings cut out, and every other byte as it is."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return source
    kinds = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    documented = [node for node in ast.walk(tree) if isinstance(node, kinds) and ast.get_docstring(node)]
    lines = source.splitlines(keepends=True)
    for text in sorted((node.body[0] for node in documented), key=lambda text: -text.lineno):
        first, last = text.lineno - 1, (text.end_lineno or 0) - 1
        lines[first : last + 1] = [
            lines[first][: text.col_offset] + b"''" + lines[last][text.end_col_offset :]
        ]
    return b"".join(lines)
