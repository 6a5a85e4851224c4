"""Everything that reaches the terminal: progress, messages, failures and JSON."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from docbuild.errors import DocbuildError
from docbuild.process import redact
from docbuild.progress import current_job, log

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class _Display(logging.Handler):
    """Shows a spinner for each job's stage on a terminal, and plain lines anywhere else."""

    def __init__(self) -> None:
        super().__init__()
        self.spinners: Progress | None = None
        self.tasks: dict[str, TaskID] = {}
        self.wants_json = False
        self.json_written = False

    def emit(self, record: logging.LogRecord) -> None:
        job = current_job.get()
        text = redact(f"[{job}] {record.getMessage()}" if job else record.getMessage())
        if hasattr(record, "finished"):
            self.finish(job)
        elif hasattr(record, "stage") and sys.stderr.isatty() and not os.environ.get("CI"):
            self.spin(job, text)
        else:
            self.write(
                f"{click.style('note:', fg='yellow')} {text}" if record.levelno > logging.INFO else text
            )

    def spin(self, job: str, text: str) -> None:
        if self.spinners is None:
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

            columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
            self.spinners = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.spinners.start()
        self.finish(job)
        self.tasks[job] = self.spinners.add_task(text, total=None)

    def finish(self, job: str) -> None:
        if self.spinners and job in self.tasks:
            self.spinners.remove_task(self.tasks.pop(job))

    def write(self, text: str) -> None:
        if self.spinners:
            from rich.text import Text

            self.spinners.console.print(Text.from_ansi(text), soft_wrap=True)
        else:
            click.echo(text, err=True)

    def stop(self) -> None:
        if self.spinners:
            self.spinners.stop()
        self.spinners, self.tasks = None, {}


_display = _Display()


@contextmanager
def display() -> Iterator[None]:
    log.addHandler(_display)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _display.stop()


def expect_json() -> None:
    """Make a failure, too, put a JSON document on stdout."""
    _display.wants_json = True


def say(text: str) -> None:
    """A message for people, on stderr."""
    _display.stop()
    click.echo(redact(text), err=True)


def result(text: str) -> None:
    """What the command was asked for, on stdout."""
    _display.stop()
    click.echo(text)


def document(data: object) -> None:
    """The command's one JSON document."""
    _display.json_written = True
    result(json.dumps(data, indent=2, default=str))


def table(rows: Iterable[Sequence[str]]) -> str:
    lines = list(rows)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def warnings(found: Iterable[object]) -> None:
    for warning in found:
        say(f"{click.style('warning:', fg='yellow')} {warning}")


def failure(error: DocbuildError) -> None:
    if error.details:
        say("\n".join(f"  | {line}" for line in error.details.strip().splitlines()[-60:]))
    say(f"{click.style('error', fg='red', bold=True)} [{error.code}]: {error.cause}\n{error.remedy}")
    if _display.wants_json and not _display.json_written:
        failure_document(error)


def failure_document(error: DocbuildError) -> None:
    document({"error": error_fields(error)})


def error_fields(error: DocbuildError) -> dict[str, str]:
    return {"code": error.code, "cause": redact(error.cause), "remedy": redact(error.remedy)}


def cache_limit(reason: str, name: str = "") -> None:
    if reason:
        say(f"  {name and f'{name}: '}The page cache is of little help here: {reason}.")
