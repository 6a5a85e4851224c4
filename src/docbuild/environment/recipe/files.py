"""Reads a revision's configuration files, whatever shape they turn out to have."""

import ast
import configparser
import os
import warnings
from pathlib import Path
from typing import Any

import tomli

from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.text import decode

MAX_BYTES = 16 << 20


def text(path: Path | None) -> str:
    """A file's text, or nothing if there is no such file."""
    if path is None or not os.path.isfile(path):
        return ""
    if path.stat().st_size > MAX_BYTES:
        raise DocbuildError(
            "bad-requirements",
            f"{path.name} is larger than 16 MiB.",
            "List the packages in the `install` setting instead.",
        )
    return decode(path.read_bytes())


def toml(path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text(path))  # Unlike tomllib, it reads TOML 1.1, as uv and pixi do.
    except (ValueError, RecursionError) as error:
        log.warning("Ignoring %s, which is not valid TOML: %s.", path.name, error)
        return {}


def ini(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text(path))
    except (configparser.Error, AttributeError):
        log.debug("Ignoring %s, which cannot be read.", path.name)
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def syntax_tree(source: str) -> ast.Module:
    """Python source as a tree, which is empty if the source cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def at(data: Any, *keys: str) -> Any:
    """The value under nested keys, or None. The functions below give an empty value for a wrong type too."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table(data: Any, *keys: str) -> dict[str, Any]:
    value = at(data, *keys)
    return value if isinstance(value, dict) else {}


def string(data: Any, *keys: str) -> str:
    value = at(data, *keys)
    return value if isinstance(value, str) and "\0" not in value else ""


def items(data: Any, *keys: str) -> list[Any]:
    value = at(data, *keys)
    return value if isinstance(value, list) else []


def strings(data: Any, *keys: str) -> list[str]:
    """A list of text, or the lines of one text."""
    value = at(data, *keys)
    lines = value.splitlines() if isinstance(value, str) else items(value)
    return [line.strip() for line in lines if string(line).strip()]
