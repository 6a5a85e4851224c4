"""Finds the line in the library's source that a warning about a docstring means."""

import ast
import functools
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

_MARKUP = re.compile(r"``.+?``|(?<!\w)(\*\*|[*`|])[^\s*`|][^*`|]*(?<!\s)\1(?![^\W_])|\\.", re.DOTALL)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Docstrings:
    def __init__(self, root: Path, modules: Mapping[str, Path]) -> None:
        self.root = root
        self.modules = modules

    def locate(
        self, path: str, owner: str, line: int, message: str, excerpt: str = ""
    ) -> tuple[str, int] | None:
        """Sphinx names the module that exports an object, and a line of its docstring after processing."""
        for paths in ([path], self._sources(owner)):
            found = [(each, nodes) for each in paths if (nodes := self._matches(each, owner))]
            if len(found) == 1:
                return found[0][0], _line_in(found[0][1], line, message, excerpt)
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
        # A class's text may go on in its constructor's docstring, or be there alone.
        owners = {re.sub(r"\.__(init|new)__$", "", name) for name in defined}
        names = [name for name in owners.union(defined) if name and f".{owner}".endswith(f".{name}")]
        names = names or [""] * (f".{module}".endswith(f".{owner}") and "" in defined)
        own = [max(names, key=len) + end for end in ("", ".__init__", ".__new__")] if names else []
        return [defined[name] for name in own if name in defined]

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
    return dict(_docstrings(ast.parse(source), "", source.splitlines()))


def _docstrings(
    node: ast.Module | _Definition, name: str, lines: list[bytes]
) -> Iterator[tuple[str, ast.Constant]]:
    if own := _text(next(iter(node.body), None)):
        yield name, own
    is_scope = isinstance(node, ast.Module | ast.ClassDef)
    statements: list[ast.AST] = [*node.body] if is_scope or name.endswith(".__init__") else []
    for at, child in enumerate(statements):
        if isinstance(child, _Definition) and is_scope:
            yield from _docstrings(child, f"{name}.{child.name}".lstrip("."), lines)
        elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler):
            statements.extend(ast.iter_child_nodes(child))
        elif isinstance(child, ast.Assign | ast.AnnAssign):
            target = child.targets[0] if isinstance(child, ast.Assign) else child.target
            attribute = getattr(target, "id" if is_scope else "attr", "")
            if attribute and (
                text := _text(next(iter(statements[at + 1 : at + 2]), None)) or _comment(child, lines)
            ):
                yield f"{name.removesuffix('.__init__')}.{attribute}".lstrip("."), text


def _text(node: ast.AST | None) -> ast.Constant | None:
    return node.value if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) else None


def _comment(node: ast.stmt, lines: list[bytes]) -> ast.Constant | None:
    """The `#:` comment after an assignment or above it, as if it were a docstring."""
    start = end = node.end_lineno or node.lineno
    if b"#:" not in lines[end - 1]:
        start, end = node.lineno, node.lineno - 1
        while start > 1 and lines[start - 2].lstrip().startswith(b"#:"):
            start -= 1
    text = b"\n".join(line.partition(b"#:")[2] for line in lines[start - 1 : end])
    return ast.Constant(text.decode("utf-8", "replace"), lineno=start) if text else None


def _line_in(docstrings: list[ast.Constant], line: int, message: str, excerpt: str) -> int:
    """Napoleon and numpydoc move lines about, so their text is a better guide than Sphinx's number."""
    lines = [
        (each.lineno + number, text)
        for each in docstrings
        for number, text in enumerate(str(each.value).splitlines() or [""])
    ]
    start = next((at for at, (_, text) in enumerate(lines) if text.strip()), 0)
    guess = min(start + max(line - 1, 0), len(lines) - 1)
    named, wanted = quoted(message), set(re.findall(r"\w+|[*`|]", excerpt))

    def likeness(at: int) -> tuple[bool, float, int]:
        own = set(re.findall(r"\w+|[*`|]", lines[at][1]))
        return (
            bool(named) and named.lower() in lines[at][1].lower(),
            len(own & wanted) / (len(own | wanted) or 1),
            -abs(at - guess),
        )

    best = max(range(len(lines)), key=likeness)
    return lines[best + within_paragraph([text for _, text in lines[best:]], message)][0]


def within_paragraph(lines: list[str], message: str) -> int:
    """Docutils names the line where a paragraph starts. This counts those from there to the mistake."""
    named, text = quoted(message).lower(), "\n".join(takewhile(str.strip, lines)).lower()
    if "start-string without end-string" in message:
        blanked = _MARKUP.sub(lambda found: re.sub(r"[^\n]", "x", found[0]), text)
        at = found.start() if (found := re.search(r"(?<!\w)[*`|]+\S", blanked)) else 0
    else:
        at = max(text.find(named), 0)
    return text.count("\n", 0, at)


def quoted(message: str) -> str:
    """The author's text that a warning names, if any."""
    found = re.search(
        r"""(?<!\w)["']([^"']+)["'](?!.*["'])|: (\S+)(?: \[[\w.]+\])?$""", message.partition("\n")[0]
    )
    return (found[1] or found[2]) if found else ""
