"""myst-nb, nbsphinx and jupyter-sphinx: each notebook that they hand to a kernel is a step."""

from __future__ import annotations

import json
import os
import time
from importlib import import_module
from typing import Any, Callable

from ...tracking.answers import TOOL as TOOL_ON_PATH
from ...tracking.observer import Seen
from .records import Result, Step
from .runner import Examples

TOOL = "notebook"
_OF_A_CELL = ("outputs", "execution_count")
_OF_A_NOTEBOOK = ("language_info", "widgets")
_SETTINGS = (
    "kernel_name",
    "timeout",
    "allow_errors",
    "force_raise_errors",
    "extra_arguments",
    "record_timing",
)


class Notebooks:
    def __init__(self, examples: Examples, app: Any) -> None:
        self.examples, self.job, self.app = examples, examples.job, app
        self._seconds = 0.0  # of the last notebook, when it really ran

    def adapt_client(self, module: Any) -> None:
        usual = module.NotebookClient.execute

        def execute(client: Any, *more: Any, **options: Any) -> Any:
            self._run(client, client.nb, client.resources, lambda: usual(client, *more, **options))
            return client.nb

        module.NotebookClient.execute = execute

    def adapt_preprocessor(self, module: Any) -> None:
        usual = module.ExecutePreprocessor.preprocess

        def preprocess(client: Any, nb: Any, resources: Any = None, km: Any = None) -> Any:
            self._run(client, nb, resources or {}, lambda: usual(client, nb, resources, km))
            return nb, resources or {}

        module.ExecutePreprocessor.preprocess = preprocess

    def adapt_timer(self, module: Any) -> None:
        """myst-nb shows how long each notebook took."""
        usual = module.single_nb_execution

        def timed(*arguments: Any, **options: Any) -> Any:
            result = usual(*arguments, **options)
            result.time = self._seconds or result.time
            return result

        module.single_nb_execution = timed

    def adapt_cache(self, module: Any) -> None:
        """Its database is state that pages share unseen. Unless that is committed, each page gets its own."""
        usual = module.get_cache

        def get_cache(path: Any) -> Any:
            with self.examples.observer.paused():
                is_committed = not self.job.is_generated(os.path.join(os.path.abspath(path), "global.db"))
                own = os.path.join(self.job.scratch, "examples", os.urandom(8).hex())
            if is_committed:
                self.examples.observer.needs_turn()
                return usual(path)
            self.examples.observer.seen.private += (own,)
            return usual(own)

        module.get_cache = get_cache
        self.adapt_timer(module)

    def adapt_pandoc(self, module: Any) -> None:
        """nbsphinx has it convert each cell of prose. The result follows from that and its version."""
        usual, observer = module.markdown2rst, self.examples.observer

        def markdown2rst(text: str) -> Any:
            seen = observer.seen
            observer.ask(TOOL_ON_PATH, "pandoc")
            with observer.scope(Seen(warnings=seen.warnings, known_program=True)):
                return usual(text)

        module.markdown2rst = markdown2rst

    def _run(self, client: Any, notebook: Any, resources: Any, execute: Callable[[], object]) -> None:
        env, self._seconds = self.app.env, 0
        page = env.temp_data.get("docname")
        if not page or client.km:  # Whoever brought the kernel may have told it anything.
            execute()
            return
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]

        def in_kernel() -> Result:
            began, error = time.perf_counter(), None
            try:
                execute()
            except Exception as raised:
                error = raised
            outputs = [
                ({key: cell.get(key) for key in _OF_A_CELL}, cell.metadata.get("execution")) for cell in cells
            ]
            whole = {key: notebook.metadata[key] for key in _OF_A_NOTEBOOK if key in notebook.metadata}
            printed = "\n".join(_texts([cell.get("outputs") for cell in cells]))
            return Result(
                (json.dumps([outputs, whole]), time.perf_counter() - began), printed, bool(error), error
            )

        with self.examples.observer.paused():
            source, number = str(env.doc2path(page)), env.new_serialno(TOOL)
            folder = self.job.portable(str(resources.get("metadata", {}).get("path", "")))
            settings = (
                [getattr(client, name, None) for name in _SETTINGS],
                notebook.metadata.get("kernelspec"),
            )
            tags = [cell.metadata.get("tags") for cell in cells]
            name = self.job.relative(source) + f" (kernel {number + 1})" * bool(number)
            code = "\n# %%\n".join(cell.source for cell in cells)
            step = Step(
                TOOL, name, code, repr([settings, tags, folder * folder.startswith("<")]), (), source, page
            )
        result = self.examples.run(step, in_kernel)
        self._seconds = result.value[1]
        _fill_in(notebook, cells, result.value[0])
        if result.error:
            raise result.error


def _fill_in(notebook: Any, cells: list[Any], kept: str) -> None:
    outputs, whole = import_module("nbformat").from_dict(json.loads(kept))
    notebook.metadata.update(whole)
    for cell, (parts, times) in zip(cells, outputs):
        cell.update(parts)
        if times is not None:
            cell.metadata["execution"] = times


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if not key.startswith("image/")]
    return [text for each in value for text in _texts(each)] if isinstance(value, list) else [str(value)]
