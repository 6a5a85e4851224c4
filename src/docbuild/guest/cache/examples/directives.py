"""matplotlib's `plot` and IPython's `ipython`: each directive is a step."""

from __future__ import annotations

import builtins
import inspect
import re
import sys
from types import FunctionType, SimpleNamespace
from typing import Any

from ...sphinx_api import ipython
from ...tracking.calls import all_code
from ...tracking.glances import PLAIN
from ...tracking.leaks import SETTINGS
from .records import Result, Step
from .runner import Examples

_FIGURES = "pyplot:"  # its open figures and its settings
_DRAWS = re.compile(r"savefig|plt|plot|\bsns\b")
_SETS_UP_SHELL = re.compile(
    r"%?\b(precision|xmode|config|pprint|load_ext|automagic|alias|doctest_mode)\b|%cd"
)
_MISSING = re.compile(r"name '(\w+)' is not defined")
_MAY_BE_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!\s*=[^=])")


class Plots:
    TOOL = "plot"

    def __init__(self, examples: Examples, app: Any, module: Any) -> None:
        self.examples, self.app, self._module, self._usual = examples, app, module, module.render_figures
        examples.in_process.tools[self.TOOL] = self._draw
        module.render_figures = self._figures

    def _figures(self, *arguments: Any, **options: Any) -> Any:
        if not self.examples.can_fork():
            return self._usual(*arguments, **options)
        with self.examples.observer.paused():
            given = dict(inspect.signature(self._usual).bind(*arguments, **options).arguments)
            given.pop("code_includes", None)  # They only say whether its own cache is out of date.
            config, goes_on = given.pop("config"), given["context"] and not given.get("context_reset")
            settings = {**given, "code": "", **_settings(config, "plot_")}
            step = _step(self.examples, self.app, self.TOOL, given["code"], settings, (given,))
            step = step._replace(
                source=str(given["code_path"]), shares_names=goes_on, needs=(_FIGURES,) * goes_on
            )
        result = self.examples.run(step)
        if result.error:
            raise result.error
        return result.value

    def _draw(self, given: dict[str, Any]) -> Result:
        """This runs in a fork."""
        module = self._module
        module.out_of_date = lambda *_, **__: True
        before, value, error = dict(module.plot_context), None, None
        try:
            value = self._usual(config=self.app.config, **given)
        except module.PlotError as raised:
            error = raised
        needs, changes = _names(self.TOOL, given["code"], str(error or ""), before, module.plot_context)
        if not given["context"]:
            needs, changes = (), ()
        return Result(value, str(error or ""), bool(error), error, needs=needs, changes=(*changes, _FIGURES))


class Shells:
    TOOL = "ipython"

    def __init__(self, examples: Examples, app: Any, module: Any) -> None:
        self.examples, self.app, self._module, self._usual = (
            examples,
            app,
            module,
            module.IPythonDirective.run,
        )
        self._style: object = None
        examples.in_process.tools[self.TOOL] = self._enter
        module.IPythonDirective.run = lambda directive: self._run(directive)

    def _run(self, directive: Any) -> Any:
        if not self.examples.can_fork():
            return self._usual(directive)
        document, content = directive.state.document, list(directive.content)
        is_left_out = ipython.is_left_out(directive)
        with self.examples.observer.paused():
            given = (
                type(directive),
                directive.arguments,
                directive.options,
                is_left_out,
                document.current_source,
            )
            settings = {"given": given, **_settings(self.app.config, "ipython_")}
            code, line = "\n".join(content), document.current_line or 0
            step = _step(self.examples, self.app, self.TOOL, code, settings, (*given, content, line))
            step = step._replace(line=line, shares_names=True, needs=(_FIGURES,) * bool(_DRAWS.search(code)))
        result = self.examples.run(step)
        if result.error:
            raise result.error
        if result.value:
            directive.state_machine.insert_input(result.value, directive.state_machine.input_lines.source(0))
        return []

    def _enter(
        self,
        kind: Any,
        arguments: Any,
        options: Any,
        is_left_out: bool,
        source: str,
        content: list[str],
        line: int,
    ) -> Result:
        """This runs in a fork that may be older than the page, so the directive is a stand-in."""
        lines: list[str] = []
        directive, error = object.__new__(kind), None
        document = SimpleNamespace(settings=self.app, current_source=source, current_line=line)
        machine = SimpleNamespace(
            insert_input=lambda new, _: lines.extend(new), input_lines=SimpleNamespace(source=str)
        )
        vars(directive).update(arguments=arguments, options=options, content=content, state_machine=machine)
        vars(directive).update(state=SimpleNamespace(document=document))
        ipython.leave_out(directive, is_left_out)
        before, had_figures = dict(self._variables()), self._has_figures()
        try:
            self._usual(directive)
        except Exception as raised:
            error = raised
        code, printed = "\n".join(content), "\n".join([*lines, str(error or "")])
        needs, changes = _names(self.TOOL, code, printed, before, self._variables())
        changes += (_FIGURES,) * (bool(_DRAWS.search(code)) and (had_figures or self._has_figures()))
        changes += (SETTINGS,) * bool(_SETS_UP_SHELL.search(code) and "%" in code)
        return Result(lines, printed, bool(error), error, needs=needs, changes=changes)

    def _variables(self) -> dict[str, Any]:
        shell = self._module.InteractiveShell
        return shell.instance().user_ns if shell.initialized() else {}

    def _has_figures(self) -> bool:
        """Or other settings than at first."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        style = pyplot and {
            key: repr(each) for key, each in dict.items(pyplot.rcParams) if "backend" not in key
        }
        self._style = self._style or style
        return bool(pyplot and (pyplot.get_fignums() or style != self._style))


def _step(
    examples: Examples, app: Any, tool: str, code: str, settings: object, arguments: tuple[Any, ...]
) -> Step:
    env, job = app.env, examples.job
    name = (
        f"{job.relative(str(env.doc2path(env.docname)))} ({tool} {env.new_serialno('docbuild ' + tool) + 1})"
    )
    return Step(
        tool, name, code, job.portable(re.sub(r" at 0x\w+", "", repr(settings))), arguments, page=env.docname
    )


def _settings(config: Any, prefix: str) -> dict[str, Any]:
    return {name: config[name] for name in config.values if name.startswith(prefix)}


def _names(
    tool: str, code: str, printed: str, before: dict[str, Any], after: dict[str, Any]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables that a step may want from earlier pages, and those that it may have changed."""
    words = set(re.findall(r"\w+", code))
    unbound = set(_MAY_BE_NAME.findall(code)) - before.keys() - after.keys()
    functions = [before[name] for name in words if type(before.get(name)) is FunctionType]
    own = (each.__code__ for each in functions if each.__globals__ is after)
    inside = {name for each in own for inner in all_code(each) for name in inner.co_names}
    needs = {*_MISSING.findall(printed), *(words & vars(builtins).keys()), *unbound, *inside}
    rebound = {name for name in {*before, *after} if before.get(name, code) is not after.get(name, code)}
    touched = {id(after[name]) for name in (words | inside) & after.keys() if type(after[name]) not in PLAIN}
    aliases = {name for name, value in after.items() if id(value) in touched}
    changes = {name for name in rebound | aliases | (words & after.keys()) if name[0] != "_" or name in words}
    return tuple(f"{tool}:{name}" for name in needs), tuple(f"{tool}:{name}" for name in changes)
