"""Reads the docs' packages from a tox environment in tox.ini, tox.toml or pyproject.toml."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from docbuild.environment.recipe import files
from docbuild.environment.recipe.readers.context import DOCS_NAMES, Context
from docbuild.environment.recipe.requirements import Wanted


def read(context: Context, wanted: Wanted, names: Sequence[str] = DOCS_NAMES) -> str:
    written = files.ini(context.project / "tox.ini")
    sections = {name: section for title, section in written.items() for name in _section_names(title)}
    in_toml = files.table(
        files.toml(context.project / "tox.toml") or files.at(context.pyproject, "tool", "tox"), "env"
    )
    for name in names:
        section: dict[str, Any] = sections.get(f"testenv:{name}") or files.table(in_toml, name)
        if not section:
            # The section that all environments share may have lines for one alone, such as `docs: furo`.
            shared = sections.get("testenv", {})
            section = {key: re.findall(rf"(?m)^{re.escape(name)}: +(.*)", shared[key]) for key in shared}
        lines = [line for dep in files.strings(section, "deps") for line in _expand(dep, sections)]
        lines += [f".[{extra}]" for extra in files.strings(section, "extras") if "{" not in extra]
        lines += [f"--group {group}" for group in files.strings(section, "dependency_groups")]
        if lines:
            wanted.add(lines, context.project, "tox's settings")
            return f"tox's `{name}` environment"
    return ""


def _section_names(title: str) -> list[str]:
    """`[testenv:docs-{build,links}]` is the section of two environments."""
    found = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", title)
    return [f"{found[1]}{part.strip()}{found[3]}" for part in found[2].split(",")] if found else [title]


def _expand(dep: str, sections: dict[str, dict[str, str]], depth: int = 0) -> Iterator[str]:
    """The requirement lines for one line of `deps`, following references such as `{[base]deps}`."""
    if other := re.fullmatch(r"\{\[([^\]]+)\](\w+)\}", dep):
        for line in files.strings(sections, other[1], other[2]) if depth < 3 else ():
            yield from _expand(line, sections, depth + 1)
        return
    dep = re.sub(r"\{(toxinidir|tox_root)\}", ".", dep).replace("{/}", "/")
    # What is left in braces, or after a factor (`py27: mock`), is for other environments.
    if "{" not in dep and not re.match(r"[\w!,.-]+:\s", dep):
        yield dep
