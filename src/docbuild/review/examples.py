"""The `examples` check: finds the `>>>` examples of docstrings and pages, and has the guest run them."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from docbuild import render
from docbuild.content import pages
from docbuild.guest.protocol import Example, RunExamples, Step
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding

_DIRECTIVE = re.compile(r"( *)(?:\.\. ([\w:-]+)::|(`{3,}|~{3,}|:{3,})\{?([\w:-]*)\}?) *(.*)")
_BINDING = re.compile(
    r"\b(?:def|class|as)\s+(\w+)|\b(?:import|for)\s+([\w, ]+)|^[ \t>.]*([\w, ()]+?)(?::[^=\n]+)? = ",
    re.MULTILINE,
)
# Notebooks ran in the build, and a changelog's examples are about other versions.
_NOT_RUN = re.compile(r"(?i)\.ipynb$|(^|/)(changelog|changes|history|news)\.\w+$")
_CODE_BLOCKS = ("code", "code-block", "sourcecode", "")
_PYTHON = ("", "python", "python3", "py", "py3", "pycon", "pycon3", "default", "ipython", "doctest")


@dataclass
class _Block:
    name: str
    argument: str
    start: int
    end: int
    options: dict[str, str]
    body: str


def examples(checked: CheckedDocs) -> Iterator[Finding]:
    settings, python = checked.workspace.settings, checked.workspace.environment.packages.python
    sources = {page: checked.sources_of(page) for page in filter(pages.is_written, checked.pages)}
    # Each unit: its file, its first line there, its text, its module, and the texts around it.
    units: list[tuple[str, int, str, str, list[str]]] = []
    seen = set()
    for files in sources.values():
        for path in files:
            if path not in seen and not _NOT_RUN.search(path):
                seen.add(path)
                units.append((path, 1, checked.text(path), "", list(map(checked.text, files))))
    for item in checked.library.docstrings:
        page = checked.documented.get(item.name) or checked.documented.get(item.name.rpartition(".")[0])
        around = [*map(checked.text, sources.get(page or "", [])), item.text]
        units.append(
            (checked.relative(item.place.file), item.place.docstring_line, item.text, item.module, around)
        )

    defined = {
        name
        for _, _, text, _, _ in units
        for match in _BINDING.finditer(text)
        for name in re.findall(r"\w+", match[match.lastindex or 0])
    }
    for item in checked.library.docstrings:
        # A method's example often takes the reader's instance for granted.
        if item.parameters is None or "self" in item.parameters:
            defined.update(re.findall(rf"(\w+)\.{re.escape(item.name.rpartition('.')[2])}\b", item.text))
    units = [unit for unit in units if ">>>" in unit[2]]
    found = [read_steps(text, python) for _, _, text, _, _ in units]
    for step in (step for steps in found for step in steps):
        step.defined = sorted(defined.intersection(re.findall(r"\w+", step.code)))
    if not any(found):
        return
    runs = [
        Example(
            module,
            [block.body for text in around for block in _blocks(text) if block.name == "testsetup"],
            steps,
        )
        for (_, _, _, module, around), steps in zip(units, found, strict=True)
    ]
    task = RunExamples(
        checked.modules, list(settings.check_ignore), settings.check_output, settings.check_timeout, runs
    )
    for fault in render.ask(checked.workspace, task, checked.options.processes).faults:
        (path, start, _, module, _), steps = units[fault.example], found[fault.example]
        if steps:
            step = steps[fault.step]
            first = step.code.partition("\n")[0]
            line = _line_in_file(checked.text(path), start, step) if module else step.line + 1
            yield Finding(path, line, "examples", f"`{first[:80]}` {fault.problem}")


def _line_in_file(source: str, start: int, step: Step) -> int:
    """Blank first lines, escapes and assembled docstrings shift a statement from where it is counted."""
    first = step.code.partition("\n")[0].strip()
    lines = [n for n, line in enumerate(source.split("\n"), 1) if ">>>" in line and first in line]
    return min(lines, key=lambda n: (n < start, abs(n - start - step.line)), default=start)


def read_steps(text: str, python: str = "") -> list[Step]:
    """The statements of a page or docstring. Unlike doctest's parser, this accepts untidy indentation."""
    lines = text.expandtabs().split("\n")
    blocks = list(_blocks(text))
    steps: list[Step] = []
    current: Step | None = None
    indent = 0
    for number, line in enumerate(lines):
        stripped = line.strip()
        if stripped.startswith(">>> ") or stripped == ">>>":
            code = stripped[4:]
            if current and not current.want and _continues(current.code, code):
                current.code += f"\n{code}"
            else:
                current, indent = Step(number, code), len(line) - len(line.lstrip())
                steps.append(current)
        elif not stripped or stripped.startswith(("```", "~~~", ":::")) or line[:indent].strip():
            current = None
        elif current and not current.want and (stripped.startswith("... ") or stripped == "..."):
            current.code += f"\n{stripped[4:]}"
        elif current and not current.want and _is_open(current.code):
            current.code += f"\n{line[indent:]}"
        elif current:
            current.want += f"{line[indent:]}\n"

    skipping = False
    for step in steps:
        step.code = textwrap.dedent(step.code)
        # xdoctest's directives, alone on a line, hold for the rest of the docstring.
        skipping |= bool(re.match(r"# *x?doctest: *\+(SKIP|REQUIRES)", step.code))
        step.skip = skipping or bool(re.search(r"doctest:.*\+(SKIP|REQUIRES)", step.code))
        step.compare = "IGNORE_WANT" not in step.code
    steps += [
        Step(block.start, block.body, context=True, compare=False)
        for block in blocks
        if block.name == "testcode"
    ]
    for block in blocks:
        for step in steps:
            if block.start <= step.line < block.end:
                step.skip |= _is_skipped(block, python)
                step.unless += filter(None, [block.options.get("skipif")])
    return sorted(
        (step for step in steps if re.search(r"(?m)^\s*[^#\s]", step.code)), key=lambda step: step.line
    )


def _is_skipped(block: _Block, python: str) -> bool:
    language = (
        block.argument if block.name in _CODE_BLOCKS else block.name if block.name in ("text", "none") else ""
    )
    if (
        "+SKIP" in block.options.get("options", "")
        or block.name == "comment"
        or language.lower() not in _PYTHON
    ):
        return True
    try:
        wanted = SpecifierSet(block.options.get("pyversion", ""))
    except InvalidSpecifier:
        return False
    return not wanted.contains(python or f"{sys.version_info[0]}.{sys.version_info[1]}", prereleases=True)


def _is_open(code: str) -> bool:
    """Whether a statement needs more lines."""
    try:
        ast.parse(textwrap.dedent(code))
    except SyntaxError as error:
        return bool(re.search("never closed|triple-quoted|EOF|indented block|'except'", error.msg)) or (
            code.rpartition("\n")[2].startswith("@")
        )
    except (ValueError, RecursionError):
        pass
    return False


def _continues(code: str, line: str) -> bool:
    """Some projects write `>>>` on every line of a statement."""
    compound = re.search(r"(?m):\s*(#.*)?$", code) and re.match(r"\s|$|(else|elif|except|finally)\b", line)
    return bool(compound) or _is_open(code)


def _blocks(text: str) -> Iterator[_Block]:
    """The directives and fenced blocks of reStructuredText or Markdown."""
    lines = text.expandtabs().split("\n")
    closers = set()
    for number, line in enumerate(lines):
        match = _DIRECTIVE.fullmatch(line)
        comment = None if match else re.fullmatch(r"( *)\.\.( [^_\[|].*)?", line)
        if number in closers or not (opening := match or comment):
            continue
        fence, depth, rest = match and match[3], len(opening[1]), range(number + 1, len(lines))
        if fence:
            end = next((n for n in rest if lines[n].strip() == fence), number + 1)
            closers.add(end)
        else:
            end = next((n for n in rest if lines[n][: depth + 1].strip()), len(lines))
        body = textwrap.dedent("\n".join(lines[number + 1 : end])) + "\n"
        head = re.match(r"(:[\w-]+:.*\n)*", body)
        size = head.end() if head else 0
        options = {key: value.strip() for key, value in re.findall(r":([\w-]+):(.*)", body[:size])}
        name, argument = (match[2] or match[4], match[5].strip()) if match else ("comment", "")
        yield _Block(name, argument, number, end, options, textwrap.dedent(body[size:]))
