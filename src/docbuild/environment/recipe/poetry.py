"""Turns Poetry's dependency tables into pip requirement lines."""

import re
from collections.abc import Iterator
from typing import Any

from docbuild.environment.recipe import files


def group(poetry: dict[str, Any], name: str) -> Iterator[str]:
    """The lines for one group of a `[tool.poetry]` table."""
    older = files.table(poetry, "dev-dependencies") if name == "dev" else {}
    for package, value in (files.table(poetry, "group", name, "dependencies") or older).items():
        for choice in value if isinstance(value, list) else [value]:
            if package != "python":
                yield _line(package, choice if isinstance(choice, dict) else {"version": choice})


def _line(package: str, spec: dict[str, Any]) -> str:
    extras = f"[{','.join(names)}]" if (names := files.strings(spec, "extras")) else ""
    if path := files.string(spec, "path"):
        return f"./{path}{extras}"
    if git := files.string(spec, "git"):
        ref = next(filter(None, (files.string(spec, key) for key in ("rev", "tag", "branch"))), "")
        version = f" @ git+{git}{ref and '@'}{ref} "
    elif url := files.string(spec, "url"):
        version = f" @ {url} "
    else:
        version = specifier(files.string(spec, "version"))
    markers = [
        # `python_version` has only two parts, so it is "3.8" on Python 3.8.10.
        f'{"python_full_version" if number.count(".") > 1 else "python_version"} {sign} "{number}"'
        for sign, number in _clauses(files.string(spec, "python"))
    ]
    markers += [f"({marker})" for marker in files.strings(spec, "markers")]
    return f"{package}{extras}{version}{'; ' if markers else ''}{' and '.join(markers)}"


def specifier(constraint: str) -> str:
    """A Poetry constraint as pip writes it: `^1.2` is `>=1.2,<2`."""
    return ",".join(sign + version for sign, version in _clauses(constraint))


def _clauses(constraint: str) -> Iterator[tuple[str, str]]:
    """Each operator and version. pip cannot express `a || b`, so the last, usually the newest, is taken."""
    for sign, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+-]*)", constraint.rpartition("|")[2]):
        if sign not in ("^", "~"):
            yield "==" if sign in ("", "=") else sign, version
            continue
        numbers = [int(part) for part in re.findall(r"(?:^|\.)(\d{1,9})", version)[:3]]
        last = len(numbers) - 1
        place = min(1, last) if sign == "~" else next((i for i, n in enumerate(numbers) if n), last)
        upper = ".".join(map(str, [*numbers[:place], numbers[place] + 1]))
        yield ">=", version.removesuffix(".*")
        yield "<", upper
