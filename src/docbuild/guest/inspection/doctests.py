"""Runs `>>>` examples, each docstring or page in a process and an empty folder of its own."""

from __future__ import annotations

import ast
import asyncio
import builtins
import contextlib
import doctest
import importlib
import inspect
import io
import multiprocessing
import os
import re
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any, Iterator, NamedTuple

from ..job import Job
from ..protocol import Example, ExampleFault, ExampleFaults, RunExamples, Step
from ..sphinx_api import interpreter
from .configured import configured
from .public_names import Library, is_module

# What examples take for granted, without an import.
_CUSTOMARY = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "nx": "networkx", "sp": "scipy"}
# Not the whole standard library: `code`, `array` or `queue` is more often an example's own variable.
_STANDARD = {"asyncio", "collections", "datetime", "functools", "io", "itertools", "json", "logging", "math"}
_STANDARD |= {"operator", "os", "pathlib", "pickle", "random", "re", "sys", "tempfile", "time", "typing"}
_PLACEHOLDER = re.compile(r"(?i:my|your|some)[A-Z_]|(?i:my\w+|foo|bar|baz|spam)$")
_NO_HARDWARE = re.compile(r"(?i)\b(no|not|unavailable)\b.*\b(cuda|gpus?|nvidia|tpu|display name)\b")
_FLAGS = doctest.ELLIPSIS | doctest.IGNORE_EXCEPTION_DETAIL | doctest.NORMALIZE_WHITESPACE


class _Offline(BaseException):
    """An example wants the network. Not an Exception, so that no library retries or wraps it."""


class _Rules(NamedTuple):
    """What holds for every example."""

    modules: list[str]
    setup: str
    flags: int
    compare_output: bool


@dataclass
class _Running:
    example: int
    process: Any
    step: int = 0
    since: float = field(default_factory=time.monotonic)


def run(job: Job, task: RunExamples) -> ExampleFaults:
    with configured(job) as app, tempfile.TemporaryDirectory() as folder:
        config = app.config
        sys.path[:0] = [os.path.join(job.conf, str(path)) for path in getattr(config, "doctest_path", ())]
        flags = getattr(config, "doctest_default_flags", 0) | _FLAGS
        rules = _Rules(task.modules, getattr(config, "doctest_global_setup", ""), flags, task.compare_output)
        os.environ.setdefault("MPLBACKEND", "Agg")
        Library(task.modules, task.ignore)  # Imported once here, it is ready in every fork.
        return ExampleFaults(list(_supervise(task, rules, job.jobs, folder)))


def _supervise(task: RunExamples, rules: _Rules, jobs: int, folder: str) -> Iterator[ExampleFault]:
    context: Any = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
    waiting = list(enumerate(task.examples))[::-1]
    running: dict[Any, _Running] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            number, example = waiting.pop()
            reader, writer = context.Pipe(duplex=False)
            child = context.Process(target=_work, args=(example, rules, tempfile.mkdtemp(dir=folder), writer))
            child.start()
            writer.close()
            running[reader] = _Running(number, child)
        ready = wait(list(running), 0.2)
        for reader, state in list(running.items()):
            if reader in ready:
                try:
                    event, value = reader.recv()
                except EOFError:
                    event, value = "last", "ends Python"
            elif time.monotonic() - state.since > task.timeout:
                event, value = "last", f"does not finish in {task.timeout} seconds"
            else:
                continue
            if event == "step":
                state.step, state.since = value, time.monotonic()
            elif value:
                yield ExampleFault(state.example, state.step, value)
            if event == "last":
                state.process.kill()
                state.process.join()
                del running[reader]
                reader.close()


def _work(example: Example, rules: _Rules, folder: str, pipe: Any) -> None:
    _isolate(folder)
    names: dict[str, Any] = {}
    for module in filter(None, [*rules.modules, example.module]):
        with contextlib.suppress(Exception):
            names[module.split(".")[0]] = __import__(module)
    names.update(vars(sys.modules[example.module]) if example.module in sys.modules else {})
    # Dataclasses and pickle look an example's classes up in their module.
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main).update({name: value for name, value in names.items() if not name.startswith("__")})
    names = vars(main)
    for code in [rules.setup, *example.setup]:
        _execute(code, names, rules)
    doubtful: set[str] = set()
    for number, step in enumerate(example.steps):
        pipe.send(("step", number))
        used, bound = _names(step.code)
        if step.skip or used & doubtful or any(_holds(test, names) for test in step.unless):
            doubtful |= bound | (used & _objects(names))
            continue
        output, error = _execute(step.code, names, rules)
        problem = _judge(step, output, error, rules)
        if problem:
            pipe.send(("fault", problem))
        # What follows from a statement that did not run is no finding of its own.
        if error and not _expected(step, error):
            doubtful |= bound | (used & _objects(names))
        else:
            doubtful -= bound
    pipe.send(("last", None))


def _isolate(folder: str) -> None:
    def refuse(*arguments: Any, **options: Any) -> Any:
        raise _Offline

    os.chdir(folder)
    os.environ.update(HOME=folder, USERPROFILE=folder, TMPDIR=folder, BROWSER="true")
    os.environ["no_proxy"] = "*"  # Asking macOS for its proxies crashes a fork.
    tempfile.tempdir = folder
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    sys.stdin, sys.argv = io.StringIO(), ["example"]
    warnings.simplefilter("ignore")
    interpreter.refuse_network(refuse)


def _execute(code: str, names: dict[str, Any], rules: _Rules) -> tuple[str, BaseException | None]:
    output = io.StringIO()
    for name in _names(code)[0] - set(names) - set(vars(builtins)):
        _supply(name, code, names, rules.modules)
    flags = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
    try:
        with contextlib.redirect_stdout(output):
            try:
                compiled = compile(code + "\n", "<example>", "single", flags, dont_inherit=True)
            except SyntaxError:
                compiled = compile(code + "\n", "<example>", "exec", flags, dont_inherit=True)
            result = eval(compiled, names)
            if inspect.iscoroutine(result):
                asyncio.run(result)
    except BaseException as error:
        return output.getvalue(), error
    return output.getvalue(), None


def _supply(name: str, code: str, names: dict[str, Any], roots: list[str]) -> None:
    """Give an example the library's own names, and the modules that docs use without importing them."""
    members = re.findall(rf"\b{name}\.(\w+)", code)
    for root in roots:
        module = sys.modules.get(root)
        value = module if root.endswith("." + name) else vars(module or object).get(name)
        # In `app.run()`, `app` is the reader's object and not the submodule `lib.app`.
        fits = value is module or not is_module(value) or any(hasattr(value, item) for item in members)
        if value is not None and fits:
            names[name] = value
            return
    if name in _CUSTOMARY or name in _STANDARD:
        with contextlib.suppress(Exception):
            names[name] = importlib.import_module(_CUSTOMARY.get(name, name))
    if name == "datetime" and not any(hasattr(names[name], item) for item in members):
        names[name] = names[name].datetime  # As after `from datetime import datetime`.


def _names(code: str) -> tuple[set[str], set[str]]:
    """The names that a statement reads, and those that it binds."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return set(), set(re.findall(r"\w+", code.split("=")[0]))
    used: set[str] = set()
    bound: set[str] = set()
    local = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, ast.arg):
            local.add(node.arg)
    bound |= {node.name for node in tree.body if hasattr(node, "name")}
    return used - local, bound


def _objects(names: dict[str, Any]) -> set[str]:
    """The names of what a statement may change by using it."""
    return {name for name, value in names.items() if not (is_module(value) or callable(value))}


def _holds(condition: str, names: dict[str, Any]) -> bool:
    try:
        return bool(eval(condition, dict(names, sys=sys)))
    except Exception:
        return True


def _expected(step: Step, error: BaseException) -> bool:
    shown = "Traceback" in step.want or re.search(r"\w(Error|Exception)\b", step.want)
    remark = re.search(r"(?i)#.*(error|exception|raise|fail)", step.code)
    return bool(shown or remark or type(error).__name__ in step.want)


def _judge(step: Step, output: str, error: BaseException | None, rules: _Rules) -> str:
    if error is None:
        same = doctest.OutputChecker().check_output(step.want, output, rules.flags)
        if same or not rules.compare_output or not step.compare:
            return ""
        return f"prints {output.strip()[:200]!r}, not {step.want.strip()[:200]!r}"
    if _expected(step, error) or _lacks_surroundings(error, step, rules) or step.context:
        return ""
    detail = error.msg if isinstance(error, SyntaxError) else (str(error).splitlines() or [""])[0]
    # Baselines hold these messages, so they must be the same on every run. The pattern is wider than
    # `MEMORY_ADDRESS`, and changing it would make accepted findings new.
    detail = re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", detail).replace(os.getcwd(), ".")
    detail = re.sub(r" \((/|[A-Z]:\\)[^()]*\)$", "", detail)
    return f"raises {type(error).__name__}: {detail[:300]}".rstrip(": ")


def _lacks_surroundings(error: BaseException, step: Step, rules: _Rules) -> bool:
    """Whether an example failed for want of the reader's files, input, network, hardware or code."""
    if isinstance(error, (_Offline, SystemExit, EOFError, OSError)):
        return True
    if _NO_HARDWARE.search(str(error)) or type(error).__name__ == "ImproperlyConfigured":
        return True
    if isinstance(error, ModuleNotFoundError):
        return all((error.name or "").split(".")[0] != root.split(".")[0] for root in rules.modules)
    if isinstance(error, NameError):
        missing = "".join(re.findall(r"'(\w+)'", str(error))[:1])
        return missing in step.defined or missing in _CUSTOMARY or bool(_PLACEHOLDER.match(missing))
    if isinstance(error, SyntaxError) or "ellipsis" in str(error).lower():
        return bool(re.search(r"\.\.\.|<\w[\w -]*>|^[%!]", step.code))  # It is a sketch.
    cause = error.__cause__ or error.__context__
    return cause is not None and not isinstance(cause, NameError) and _lacks_surroundings(cause, step, rules)
