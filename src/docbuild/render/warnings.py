"""Reads Sphinx's warnings, and finds the line in the user's own file that each is about."""

import ast
import functools
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from docbuild.process import redact
from docbuild.records import BuildWarning, Checkout
from docbuild.render import starter

_WARNING = re.compile(r"(?:([^\n]*?):+ )?(?:WARNING|ERROR|CRITICAL|SEVERE): (.*)", re.DOTALL)
_PLACE = re.compile(r"(.*?)(?::?docstring of ([^:]+))?(?::(\d+))?(?::<[^>]*>(?::\d+)?)?")
_LISTED_TRACEBACK = re.compile(r"""(?m)^\['Traceback .*\\n['"]\]""")  # as Sphinx 8.2 prints one
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def parse(texts: Iterable[str], checkout: Checkout, modules: Mapping[str, Path]) -> tuple[BuildWarning, ...]:
    """`texts` name files from the top of the checkout."""
    docstrings = _Docstrings(checkout.root, modules)
    found = [_one(redact(text), docstrings) for text in texts]
    return tuple(dict.fromkeys(_in_own_file(found, checkout)))


def _in_own_file(found: list[BuildWarning], checkout: Checkout) -> Iterator[BuildWarning]:
    copies = starter.origins(checkout)
    # Docutils names an included file from the folder that Sphinx runs in.
    folder = (checkout.conf.parent if checkout.conf else checkout.docs).relative_to(checkout.root).as_posix()
    for warning in found:
        path, line = warning.path, warning.line
        if path and not (checkout.root / path).exists() and (checkout.root / folder / path).exists():
            path = posixpath.normpath(f"{folder}/{path}")
        path, added = copies.get(path, (path, 0))
        yield BuildWarning(path, max(line - added, 1) if line and path else None, warning.message)


def _one(text: str, docstrings: "_Docstrings") -> BuildWarning:
    found = _WARNING.fullmatch(text)
    place = _PLACE.fullmatch(found[1] or "") if found else None
    if not found or not place:
        return BuildWarning("", None, text)
    path, owner, line, message = place[1].replace("\\", "/"), place[2], int(place[3] or 0), found[2].strip()
    if path.startswith("<"):  # an installed package, or generated text
        path = ""
    if listed := _LISTED_TRACEBACK.search(message):
        with suppress(SyntaxError, ValueError):
            message = message[: listed.start()] + "".join(ast.literal_eval(listed[0]))
    if "Traceback (most recent call last)" in message:
        return _without_traceback(BuildWarning(path, line or None, message))
    if not owner:
        return BuildWarning(path, line or None, message)
    located = docstrings.locate(path, owner, line, message)
    if not located:  # the comment of an attribute, or a docstring that is assigned
        around = docstrings.locate(path, owner.rpartition(".")[0], 1, "")
        path = around[0] if around else path if path.endswith(".py") else ""
    return (
        BuildWarning(*located, message)
        if located
        else BuildWarning(path, None, f"docstring of {owner}: {message}")
    )


def _without_traceback(warning: BuildWarning) -> BuildWarning:
    """Keep the first exception, and move the warning to the line of the user's that raised it."""
    before, _, trace = warning.message.partition("Traceback (most recent call last):\n")
    trace = re.split(r"\n\n(?:The above exception|During handling)", trace)[0]
    own = re.findall(r'(?m)^ +File "([^<"][^"]*)", line (\d+)', trace)
    own = [(path.replace("\\", "/"), int(line)) for path, line in own if not Path(path).is_absolute()]
    raised = " ".join(line for line in trace.splitlines() if line[:1].strip())
    path, line = own[-1] if own else (warning.path, warning.line)
    return BuildWarning(path, line, f"{before.rstrip()}\n{raised}")


class _Docstrings:
    def __init__(self, root: Path, modules: Mapping[str, Path]) -> None:
        self.root = root
        self.modules = modules

    def locate(self, path: str, owner: str, line: int, message: str) -> tuple[str, int] | None:
        """Sphinx names the module that exports an object, and a line of its docstring after processing."""
        for paths in ([path], self._sources(owner)):
            found = [(each, node) for each in paths for node in self._matches(each, owner)]
            if len(found) == 1:
                return found[0][0], _line_in(found[0][1], line, message)
        return None

    def _sources(self, owner: str) -> Iterator[str]:
        name = owner.rpartition(".")[2].encode()
        return (path for path, names in self._library.items() if name in names)

    @functools.cached_property
    def _library(self) -> dict[str, set[bytes]]:
        """What each file may define."""
        return {
            path.relative_to(self.root).as_posix(): _names(path.read_bytes())
            for top in self.modules.values()
            if top.is_relative_to(self.root)
            for path in (sorted(top.rglob("*.py")) if top.is_dir() else [top])
        }

    def _matches(self, path: str, owner: str) -> list[ast.Constant]:
        module = re.sub(r"(/__init__)?\.py$", "", path).replace("/", ".")
        defined = self._defined(path)
        names = [name for name in defined if name and f".{owner}".endswith(f".{name}")]
        names = names or [""] * (f".{module}".endswith(f".{owner}") and "" in defined)
        return [defined[max(names, key=len)]] if names else []

    def _defined(self, path: str) -> dict[str, ast.Constant]:
        try:
            return _definitions((self.root / path).read_bytes())
        except (OSError, SyntaxError, ValueError):
            return {}


def _names(source: bytes) -> set[bytes]:
    # A pattern that starts with plain text is found many times faster.
    return {
        name for word in (b"def", b"class") for name in re.findall(word + rb" ([^\s(:\[]+) ?[(:\[]", source)
    }


@functools.lru_cache(200)
def _definitions(source: bytes) -> dict[str, ast.Constant]:
    return dict(_docstrings(ast.parse(source), ""))


def _docstrings(node: ast.Module | _Definition, name: str) -> Iterator[tuple[str, ast.Constant]]:
    first = node.body[0] if node.body else None
    if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant):
        yield name, first.value
    statements: list[ast.AST] = [*node.body] if isinstance(node, ast.Module | ast.ClassDef) else []
    for child in statements:
        if isinstance(child, _Definition):
            yield from _docstrings(child, f"{name}.{child.name}".lstrip("."))
        elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler):
            statements.extend(ast.iter_child_nodes(child))


def _line_in(docstring: ast.Constant, line: int, message: str) -> int:
    lines = str(docstring.value).splitlines() or [""]
    start = next((number for number, text in enumerate(lines) if text.strip()), 0)
    guess = min(start + max(line - 1, 0), len(lines) - 1)
    # Napoleon and numpydoc move lines about, so the text that the warning quotes is the better guide.
    quoted = re.search(r"""["']([^"']+)["']|: (\S+)(?: \[[\w.]+\])?$""", message.partition("\n")[0])
    holding = [number for number, text in enumerate(lines) if quoted and (quoted[1] or quoted[2]) in text]
    return docstring.lineno + min(holding, key=lambda number: abs(number - guess), default=guess)
