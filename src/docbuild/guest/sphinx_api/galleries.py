"""The parts of sphinx-gallery that it does not offer to others."""

from __future__ import annotations

import ast
import functools
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, ContextManager, Iterator

from . import internals


@dataclass
class Execution:
    """All that the extension learns by running a script."""

    outputs: list[str] = field(default_factory=list)  # for each block of code
    seconds: float = 0
    variables: dict[str, Any] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    names: list[Any] = field(default_factory=list)  # the objects that the code mentions
    modules: dict[tuple[str, str], Any] = field(default_factory=dict)  # each one's module, at its shortest


def replace(folder: Callable[..., Any], file: Callable[..., Any]) -> tuple[Any, Any]:
    """Returns the usual functions, which make all that belongs to a folder and to one script."""
    usual = internals.GALLERY_FOLDER.get(), internals.GALLERY_FILE.get()
    internals.GALLERY_FOLDER.set(folder)
    internals.GALLERY_FILE.set(file)
    return usual


def scripts_for_workers(source: str, conf: dict[str, Any]) -> list[tuple[str, ...]]:
    """The parts of each one's path in a gallery. The largest come first, as they mostly take longest."""
    if conf["show_memory"]:  # That is measured for one script at a time.
        return []
    sections = internals.GALLERY_SECTIONS.get()(conf["src_dir"], source, conf, check_for_header=True)
    folders = [Path(source), *(Path(source, each) for each in sections)]
    texts = {
        (folder / name).relative_to(source).parts: (folder / name).read_bytes()
        for folder in folders
        for name in internals.GALLERY_SCRIPTS.get()([str(folder)], conf)
    }
    allowed = (parts for parts, text in texts.items() if b"sphinx_gallery_parallel" not in text)
    return sorted(allowed, key=lambda parts: -len(texts[parts]))


def would_run(path: str, copy: str, conf: dict[str, Any]) -> bool:
    """A checksum beside the copy says that the project has committed the outputs."""
    module = sys.modules["sphinx_gallery.gen_rst"]
    checksum = Path(copy + ".md5")
    is_committed = checksum.exists() and checksum.read_text() == module.get_md5sum(path, mode="t")
    return bool(module.executable_script(path, conf)) and (conf["run_stale_examples"] or not is_committed)


def code_of(path: str, conf: dict[str, Any]) -> tuple[dict[str, Any], list[tuple[str, int]]]:
    """The options in a script's comments, and each block of its code with its line."""
    parser = internals.GALLERY_PARSER.get()(path, conf)[0]
    options, blocks = parser.split_code_and_text_blocks(path)
    return options, [(text, line) for kind, text, line in blocks if kind == "code"]


def parsing_once() -> ContextManager[None]:
    """The extension parses a script for its title, for its options and for its code."""
    return _instead(internals.GALLERY_AST, SimpleNamespace(**{**vars(ast), "parse": _parse}))


_parse = functools.lru_cache(None)(ast.parse)


def is_expected_to_fail(path: str, conf: dict[str, Any]) -> bool:
    return path in internals.GALLERY_EXPECTED_FAILURES.get()(conf)


@contextmanager
def noting() -> Iterator[Execution]:
    execution = Execution()
    run, find, shorten = (each.get() for each in _LEARNING)

    def running(blocks: list[Any], variables: dict[str, Any], *more: Any) -> Any:
        outputs, execution.seconds = run(blocks, variables, *more)
        execution.outputs = [output for block, output in zip(blocks, outputs) if block[0] == "code"]
        kept = ("passing", "formatted_exception", "memory_delta", "execute_script")
        execution.variables = {key: variables[key] for key in kept if key in variables}
        execution.images = list(variables["image_path_iterator"].paths)
        return outputs, execution.seconds

    def finding(finder: Any) -> list[Any]:
        execution.names = list(find(finder))
        return execution.names

    with _learning(running, finding, lambda *name: execution.modules.setdefault(name, shorten(*name))):
        yield execution


@contextmanager
def replaying(execution: Execution) -> Iterator[None]:
    shorten, module = _LEARNING[2].get(), sys.modules["sphinx_gallery.gen_rst"]

    def running(blocks: list[Any], variables: dict[str, Any], *_: Any) -> Any:
        variables.update(execution.variables, example_globals={})
        variables["image_path_iterator"].paths[:] = execution.images
        if variables.get("passing"):
            with open(variables["target_file"] + ".md5", "w") as file:
                file.write(module.get_md5sum(variables["target_file"], mode="t"))
        outputs = iter(execution.outputs)
        return [next(outputs) if block[0] == "code" else "" for block in blocks], execution.seconds

    def shortening(*name: Any) -> Any:
        return execution.modules[name] if name in execution.modules else shorten(*name)

    with _learning(running, lambda _: execution.names, shortening), _instead(
        internals.GALLERY_RESET, lambda *_: None
    ):
        yield


_LEARNING = (internals.GALLERY_RUN, internals.GALLERY_NAMES, internals.GALLERY_SHORT_NAME)


@contextmanager
def _learning(*functions: Callable[..., Any]) -> Iterator[None]:
    with ExitStack() as stack:
        for internal, function in zip(_LEARNING, functions):
            stack.enter_context(_instead(internal, function))
        yield


@contextmanager
def _instead(internal: internals.Internal, value: object) -> Iterator[None]:
    usual = internal.get()
    internal.set(value)
    try:
        yield
    finally:
        internal.set(usual)
