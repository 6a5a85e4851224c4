"""Reads and compares signatures, and finds which new name replaces an old one."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from docbuild.content.pages import OVERLOAD, ApiObject

_ALIKE = 0.62
_ENUM = re.compile(r"\((\*values\)|value, names=.*qualname=)")  # Each Python has its own signature for one.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|<[^<>=]*>|\.\.\.|\*{0,2}\w+|\S""")


def parameters(signature: str) -> list[str] | None:
    """Their names in all overloads, with stars, `/` and `...` for any left out. None if it does not say."""
    lists = [re.sub(r"^\[.*?\](?=\()", "", each) for each in signature.split(OVERLOAD)]
    if not all(each.startswith("(") for each in lists) or _ENUM.match(signature):
        return None
    names = list(dict.fromkeys(name for each in lists for name in _names(each)))
    names = names[names[:1] in (["self"], ["cls"]) and "=" not in lists[0].partition(",")[0] :]
    if names[:1] == ["/"] or len(lists) > 1:
        names = [name for name in names if name != "/"]
    # That is all that a decorator may have left of the real one.
    if names[:2] == ["*args", "**kwargs"] or names == ["..."]:
        return None
    # Overloads often spell out only what changes the type of the result.
    return None if len(lists) > 1 and any(name.startswith("**") for name in names) else names


def _names(signature: str) -> Iterator[str]:
    """Pages have signatures that are no Python, such as `(a[, b=<object>])`."""
    depth, is_due, is_lambda = 0, True, False
    tokens = _TOKEN.findall(signature[1:])
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token == "[" and not depth and (is_due or following == ","):
            continue
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            if not depth and token == ")":
                return
            depth = max(depth - 1, 0)
        elif not depth and token in ("lambda", ":"):
            is_lambda = token == "lambda"
        elif not depth and token == ",":
            is_due = not is_lambda
        elif is_due:
            is_due = False
            if token in ("...", "/") or token.lstrip("*").isidentifier():
                yield token


def canonical(signature: str) -> str:
    """A signature without what depends on the version of Sphinx or Python that printed it."""
    if OVERLOAD in signature:
        return OVERLOAD.join(map(canonical, signature.split(OVERLOAD)))
    if _ENUM.match(signature):
        signature = "(value)"
    text = re.sub(
        r"<[^<>]*>", lambda match: repr(re.sub(r" at 0x\w+", "", match[0])), signature.replace("→", "->")
    )
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?=\w)(?=(?:[^'\"]|'[^']*'|\"[^\"]*\")*$)", _module_prefix, text)
    for template in ("def f{}: pass", "f{}"):
        try:
            return ast.unparse(_Unions().visit(ast.parse(template.format(text))))
        except (SyntaxError, ValueError, RecursionError):
            continue
    return "".join(text.split())


def _module_prefix(match: re.Match[str]) -> str:
    # Newer Sphinx shortens the names in annotations, but never those in default values.
    return match[0] if match.string[: match.start()].rstrip().endswith("=") else ""


class _Unions(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        name = getattr(node.value, "id", "")
        if name not in ("Optional", "Union"):
            return node
        members = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        parts = [*map(ast.unparse, members), *(["None"] if name == "Optional" else [])]
        return ast.parse(" | ".join(parts), mode="eval").body


def renames(removed: Sequence[ApiObject], added: Sequence[ApiObject]) -> dict[str, str]:
    """The likely new name of each removed object that has one. Members follow their class."""
    new = {item.name for item in added}
    found: dict[str, str] = {}
    gone = {item.name for item in removed}
    by_kind: dict[str, list[ApiObject]] = {}
    for item in added:
        if item.name.rpartition(".")[0] not in new:
            by_kind.setdefault(item.kind, []).append(item)
    scored = [
        (-score, old.name, item.name)
        for old in removed
        if old.name.rpartition(".")[0] not in gone
        for item in by_kind.get(old.kind, ())
        if (score := _likeness(old, item)) >= _ALIKE
    ]
    for _, old_name, new_name in sorted(scored):
        if old_name not in found and new_name in new:
            found[old_name] = new_name
            new.remove(new_name)
    for name in sorted(gone):
        owner, _, member = name.rpartition(".")
        if owner in found and f"{found[owner]}.{member}" in new:
            found[name] = f"{found[owner]}.{member}"
    for owner, to in list(found.items()):  # A member may be renamed while its class moves.
        left = [item for item in removed if item.name.rpartition(".")[0] == owner and item.name not in found]
        if left:
            free = [
                each for each in added if each.name.startswith(f"{to}.") and each.name not in found.values()
            ]
            carried = [replace(item, name=to + item.name.removeprefix(owner)) for item in left]
            found |= {owner + old.removeprefix(to): name for old, name in renames(carried, free).items()}
    return dict(sorted(found.items()))


def _likeness(old: ApiObject, new: ApiObject) -> float:
    (old_owner, _, old_name), (new_owner, _, new_name) = old.name.rpartition("."), new.name.rpartition(".")
    if old_owner != new_owner and (
        old_name != new_name or old.kind not in ("function", "class", "exception", "data")
    ):
        return 0
    names = ratio(old_name.lower().replace("_", ""), new_name.lower().replace("_", ""))
    signatures = ratio(re.findall(r"\w+", old.signature), re.findall(r"\w+", new.signature))
    if not (old.summary and new.summary):
        return (names + signatures) / 2 if names > 0.5 else 0
    summaries = ratio(re.findall(r"\w+", old.summary.lower()), re.findall(r"\w+", new.summary.lower()))
    # Either the name or the description must carry over; a like signature alone is chance.
    return 0.65 * max(summaries, names**2) + 0.25 * signatures + 0.1 * min(summaries, names)


def ratio(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()
