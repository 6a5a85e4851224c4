"""sphinx-gallery: each script is a step, which makes its page, pictures and downloads."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager, suppress
from typing import Any, Iterator, NamedTuple

from ...digests import digest
from ...job import read_file
from ...sphinx_api import galleries
from ...tracking.observer import Postponed
from .. import forks
from .records import Record, Result, Step
from .runner import Examples

TOOL = "sphinx-gallery"


class Made(NamedTuple):
    returned: tuple[Any, ...]
    execution: galleries.Execution


class Gallery:
    def __init__(self, examples: Examples, app: Any) -> None:
        self.examples, self.job, self.observer = examples, examples.job, examples.observer
        self._conf: dict[str, Any] = {}
        self._steps: dict[str, Step | None] = {}
        self._usual_folder, self._usual_file = galleries.replace(self._folder, self._file)
        # Its default is one process, which says nothing. A project that writes that down has a reason.
        self._is_serial = False
        app.connect("config-inited", self._note_choice, priority=0)
        examples.in_process.tools[TOOL] = self._make

    def _note_choice(self, _app: Any, config: Any) -> None:
        chosen = config.sphinx_gallery_conf.get("parallel", True)
        self._is_serial = chosen is not True and chosen in (False, 1)

    def _folder(self, source: Any, target: Any, conf: dict[str, Any], *more: Any, **options: Any) -> Any:
        if not self.examples.can_fork():
            return self._usual_folder(source, target, conf, *more, **options)
        self._conf = conf
        with galleries.parsing_once():
            if options.get("is_subsection") is False:
                with self.observer.paused():
                    self._run_ahead(str(source), str(target))
            with _set(conf, "parallel", False):  # Its own workers could not be watched one at a time.
                return self._usual_folder(source, target, conf, *more, **options)

    def _run_ahead(self, source: str, target: str) -> None:
        examples = self.examples
        scripts = galleries.scripts_for_workers(source, self._conf)
        steps = [
            self._step(name, os.path.join(target, *inner), os.path.join(source, *inner))
            for *inner, name in scripts
        ]
        due = [step for step in steps if step and examples.is_due(step)]

        def run_some(share: Iterator[Step]) -> None:
            self.observer.in_worker = True
            for step in share:
                with suppress(Postponed, Exception):
                    examples.run_ahead(step)
            examples.in_process.close()

        if not self._is_serial and forks.processes(self.job, len(due), 1) > 1:
            for step in due:
                os.makedirs(os.path.join(step.arguments[1], "images", "thumb"), exist_ok=True)
            forks.spread(self.job, run_some, due, 1)

    def _step(self, name: str, target: str, source: str) -> Step | None:
        """None if the extension would not run the script."""
        path = os.path.normpath(os.path.join(source, name))
        if path not in self._steps:
            self._steps[path] = None
            if galleries.would_run(path, os.path.join(target, name), self._conf):
                options, blocks = galleries.code_of(path, self._conf)
                text = re.sub(
                    r" at 0x\w+",
                    "",
                    repr([options, target, [_ordered(each) for each in settings(self._conf).items()]]),
                )
                code, lines = "\n# %%\n".join(each[0] for each in blocks), tuple(each[1] for each in blocks)
                self._steps[path] = Step(
                    TOOL,
                    self.job.relative(path),
                    code,
                    digest(self.job.portable(text)),
                    (name, target, source),
                    path,
                    page=os.path.relpath(os.path.join(target, os.path.splitext(name)[0]), self.job.docs),
                    line=hash(lines),
                )
        return self._steps[path]

    def _make(self, name: str, target: str, source: str) -> Result:
        """This runs in a fork."""
        path = os.path.normpath(os.path.join(source, name))
        with galleries.noting() as execution:
            returned = self._usual_file(name, target, source, self._conf)
        failure = returned[3].get("formatted_exception", "")
        failed = bool(failure) and not galleries.is_expected_to_fail(path, self._conf)
        return Result(Made(returned, execution), "\n".join(execution.outputs) + failure, failed)

    def _file(self, name: Any, target: Any, source: Any, conf: dict[str, Any]) -> Any:
        with self.observer.paused():
            step = self._step(str(name), str(target), str(source)) if conf is self._conf else None
        if not step:
            return self._usual_file(name, target, source, conf)
        result = self.examples.run(step)
        if result.error:
            raise result.error
        with self.observer.paused():
            record, copy = self.examples.history[step.key], os.path.join(target, name)
            is_current = read_file(copy) == read_file(step.source)
        return result.value.returned if is_current else self._with_new_prose(record, result, copy)

    def _with_new_prose(self, record: Record, result: Result, copy: str) -> Any:
        """The extension makes the page and the downloads again, from what the code gave before."""
        written, records = self.observer.seen.written, self.examples.records
        before = set(written)
        with self.observer.paused(), suppress(FileNotFoundError):
            os.unlink(copy + ".md5")
        with galleries.replaying(result.value.execution):
            returned = self._usual_file(*record.step.arguments, self._conf)
        with self.observer.paused():
            for path in {*map(self.job.local, record.outputs), *(written - before)}:
                record.outputs[self.job.portable(path)] = records.take_output(path)
            record.result = records.store.put_object(
                result._replace(value=result.value._replace(returned=returned))
            )
            records.put(record)
        return returned


def settings(conf: dict[str, Any]) -> dict[str, Any]:
    """The extension keeps its results among them."""
    others = ("titles", "passing_examples", "failing_examples", "stale_examples", "api_entries", "parallel")
    return {key: each for key, each in conf.items() if key not in others}


def _ordered(item: tuple[str, Any]) -> object:
    return item[0], sorted(map(repr, item[1])) if isinstance(item[1], set) else item[1]


@contextmanager
def _set(conf: dict[str, Any], key: str, value: object) -> Iterator[None]:
    before, conf[key] = conf[key], value
    try:
        yield
    finally:
        conf[key] = before
