"""Turns the log of an example into what it used, and says whether any of that has changed since."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any, Iterable

from ...application.placeholders import Placeholders
from ...application.reproducible import scrub_file
from ...digests import digest
from ...job import read_file
from ...tracking import answers
from ...tracking.observer import Observer
from . import edits
from .records import FAILED, Record, Records, Result

_VERSION = ("version", "")
_CODE_OR_PROSE = (".py", ".rst", ".md", ".ipynb")
_SEARCH = "search"
_NAMES_DOCSTRING = re.compile(r"__doc__|getdoc|\bhelp\(|\w\?|%pdoc|%pinfo")
_NAMES_FILE = re.compile(r"""["']([^"'\s]+\.\w+)["']""")
_CLOCK_OR_CHANCE = re.compile(
    r"\b(time|perf_counter|process_time|monotonic|default_timer|now|utcnow|today|getpid|urandom|uuid[14]|mkdtemp"
    r"|mkstemp|TemporaryDirectory|NamedTemporaryFile)\(|%time|\b(timeit|tqdm)\b"
    r"|\b(default_rng|RandomState|Random)\(\)"
)


class Usage:
    def __init__(self, observer: Observer, records: Records) -> None:
        self.job, self.observer, self.records = observer.job, observer, records
        self._sources: dict[str, str] = {}

    def begin(self, placeholders: Placeholders) -> None:
        """Call this once conf.py has run."""
        self.placeholders, self._of_setup = placeholders, set(self.observer.seen.asked)

    def fill_in(self, record: Record, result: Result, events: list[tuple[Any, ...]]) -> None:
        by_kind: dict[str, list[tuple[Any, ...]]] = {}
        for process, kind, *rest in events:
            by_kind.setdefault(kind, []).append((process, *rest))
        written = {path for _, path in by_kind.get("wrote", ())}
        self._code(record, by_kind, written)
        self._questions(record, by_kind)
        self._unseen_files(record, by_kind, written)
        for path in sorted(written):
            self.observer.answers.forget(path)
            name = self.job.portable(path)
            before = record.asked.get((answers.CONTENT, name))  # It may have opened the file only to read.
            if name != path and not (before and before == self._answer(record, answers.CONTENT, name)):
                if path.endswith(".pdf") and os.path.isfile(path):
                    scrub_file(self.job, path)
                record.outputs[name] = self.records.take_output(path)
        for path in record.modules:  # A traceback or a warning gives a line's number.
            if os.path.basename(path) in result.printed:
                self._ask(record, answers.CONTENT, path)
        record.unsteady = bool(
            _CLOCK_OR_CHANCE.search(record.step.code) or re.search(r" at 0x|ipykernel_\d", result.printed)
        )
        doubts = [why for _, why in by_kind.get("unsure", ())]
        if len(by_kind.get("started", ())) < len(by_kind.get("expected", ())):
            doubts.append("it starts a kernel or process that cannot be watched")
        if self.placeholders.mentioned_in(result.printed.encode("utf-8", "replace")):
            doubts.append("it shows the commit")
        record.result = self.records.store.put_object(result)
        record.once = FAILED if result.failed else next(iter(doubts), "")

    def add_earlier_questions(self, record: Record) -> None:
        """A fork inherits what the library, packages and conf.py have learned, as from a `matplotlibrc`."""
        observer = self.observer
        for kind, subject in {*observer.library, *self._of_setup}:
            is_data = kind in (answers.CONTENT, answers.KIND) and subject.startswith("<root>")
            is_data = (
                is_data
                and not subject.endswith(_CODE_OR_PROSE)
                and not self.job.is_generated(self.job.local(subject))
            )
            is_wanted = is_data or (kind, subject) in observer.by_library
            if is_wanted and kind != answers.PROGRAM and not subject.startswith("<metadata"):
                self._ask(record, kind, subject)

    def _code(self, record: Record, by_kind: dict[str, list[Any]], written: set[str]) -> None:
        lines: dict[str, set[int] | None] = {}
        reported = {process for process, *_ in by_kind.get("ran", ())}
        for _, ran, compiled in by_kind.get("ran", ()):
            for path, (called, keeps_docstrings) in ran.items():
                lines[path] = (lines.get(path) or set()) | called
                record.docstrings = None if keeps_docstrings else record.docstrings
            for path in compiled:
                self._ask(record, answers.CONTENT, path)
        # A process that was killed, or is still running, may have called anything that it had.
        lines.update({path: None for process, path in by_kind.get("module", ()) if process not in reported})
        if any(process not in reported for (process,) in by_kind.get("forked", ())):
            lines = dict.fromkeys(lines)
        for path in lines.keys() - written:
            name = self.job.portable(path)
            record.modules[name], record.functions[name] = self._source(name), lines[path]
        for _, path, text, is_wrappers in by_kind.get("docstring", ()):
            known = set(map(_words, edits.outline(self._text(self.job.portable(path))).docstrings))
            # A package's wrapper quotes a function's docstring. Other text may be made from any of them.
            read = {each for each in known if each in text} if is_wrappers else known & {text}
            record.docstrings = record.docstrings | read if read and record.docstrings is not None else None

    def _questions(self, record: Record, by_kind: dict[str, list[Any]]) -> None:
        job = self.job
        for _, kind, name, answer in by_kind.get("asked", ()):
            record.asked.setdefault((kind, name), answer)
        for _, kind, name, answer in by_kind.get("tool asked", ()):
            path = job.local(name)
            is_covered = name in record.modules or path == record.step.source or job.is_generated(path)
            if path != name and not is_covered:
                record.asked.setdefault((kind, name), answer)
        for _, name, is_own in by_kind.get("variable", ()):
            if is_own or not answers.OF_ONE_RUN.match(name):
                self._ask(record, answers.VARIABLE, name)
        searched: dict[str, set[str]] = {}
        for _, folder, name in by_kind.get("search", ()):
            searched.setdefault(job.portable(folder), set()).add(name)
        record.searched = {folder: frozenset(names) for folder, names in searched.items()}
        for folder in searched:
            self._ask(record, _SEARCH, folder)
        if "version" in by_kind:
            self._ask(record, *_VERSION)

    def _unseen_files(self, record: Record, by_kind: dict[str, list[Any]], written: set[str]) -> None:
        """Compiled code and programs open files unseen, so each file that is named counts as used."""
        folders = {os.path.dirname(record.step.source) or self.job.docs, self.job.docs, self.job.root}
        named = [
            os.path.join(each, name) for name in _NAMES_FILE.findall(record.step.code) for each in folders
        ]
        for path in map(
            os.path.normpath, named + [x for _, *paths in by_kind.get("arguments", ()) for x in paths]
        ):
            name = self.job.portable(path)
            is_seen = path in written or (answers.CONTENT, name) in record.asked or path == record.step.source
            if name != path and not is_seen and os.path.isfile(path):
                if os.stat(path).st_mtime_ns >= by_kind["began"][0][1]:
                    written.add(path)
                else:
                    self._ask(record, answers.CONTENT, name)

    def _ask(self, record: Record, kind: str, subject: str) -> None:
        if (kind, subject) not in record.asked:
            record.asked[kind, subject] = self._answer(record, kind, subject)

    def _answer(self, record: Record, kind: str, subject: str) -> str | None:
        if kind == _SEARCH:
            with suppress(OSError):
                entries = sorted(os.listdir(self.job.local(subject)))
                return digest(
                    repr([each for each in entries if each.split(".")[0] in record.searched[subject]])
                )
            return None
        if (kind, subject) == _VERSION:
            return self.placeholders.without_commit(str(self.job.version).encode()).decode()
        return self.observer.answers.kinds[kind](subject)

    def _text(self, name: str) -> bytes:
        return self.placeholders.without_commit(read_file(self.job.local(name)) or b"<missing>")

    def _source(self, name: str) -> str:
        if name not in self._sources or self.job.is_generated(self.job.local(name)):
            self._sources[name] = self.records.store.put(self._text(name))
        return self._sources[name]

    def change(self, record: Record) -> str:
        """What the example used that is different now. If nothing is, the record moves to today's modules."""
        edited = [name for name, source in record.modules.items() if self._source(name) != source]
        changes = {
            name: edits.compare(self.records.store.get(record.modules[name]), self._text(name))
            for name in edited
        }
        for name, edit in changes.items():
            why = self._meaning(record, edit, record.functions[name])
            if why:
                return why.format(self.job.relative_text(name))
        for (kind, subject), before in record.asked.items():
            if self._answer(record, kind, subject) != before:
                pattern = {_SEARCH: "a module was added to {} or removed", _VERSION[0]: "the version changed"}
                name = self.job.relative_text(subject)
                return pattern.get(kind, "").format(name) or answers.reason(kind, name)
        for name, edit in changes.items():
            lines = record.functions[name]
            record.functions[name] = lines and {edit.lines[line] for line in lines if line in edit.lines}
            record.modules[name] = self._source(name)
        if changes:
            self.records.put(record)
        return ""

    def _meaning(self, record: Record, edit: edits.Edit, lines: set[int] | None) -> str:
        if edit.outside_functions:
            return "code outside the functions of {} changed"
        for line, function in edit.functions.items():
            if lines is None or line in lines:
                return f"`{function}` in {{}} changed"
        former = set(map(_words, edit.docstrings))
        if former and (record.docstrings is None or former & record.docstrings):
            return "it reads a docstring of {}, which changed"
        # Reading one through an instance or a metaclass is not seen.
        if edit.class_docstring and _NAMES_DOCSTRING.search(record.step.code):
            return "it may read a docstring of {}, which changed"
        quoted = former.union(map(_words, edit.quotable))
        if former and _any_in(quoted, _words(self.records.store.get_object(record.result).printed)):
            return "it shows a docstring of {}, which changed"
        return ""

    def questions(self, record: Record) -> Iterable[answers.Question]:
        """Those that stand for the example where Sphinx has not started, and no edit can be looked into."""
        yield from ((answers.CONTENT, name) for name in record.modules)
        yield from (each for each in record.asked if each[0] in self.observer.answers.kinds)


def _words(text: str) -> str:
    return " ".join(text.split())


def _any_in(texts: set[str], whole: str) -> bool:
    return any(text in whole for text in texts if text)
