"""Reads docbuild's own JSON documents strictly: they may be damaged, or newer than this program."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

FORMAT = 1

T = TypeVar("T")


class NewerFormat(ValueError):
    """The document is sound, for all that this docbuild can tell."""


def dump(document: Mapping[str, Any], indent: int | None = 1) -> bytes:
    return json.dumps({"format": FORMAT, **document}, indent=indent).encode() + b"\n"


def load(data: bytes, limit: int) -> dict[str, Any]:
    """The document's fields. Every fault, here and below, is a ValueError that words it."""
    if len(data) > limit:
        raise ValueError(f"it is larger than {limit >> 20} MiB")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    number = field(document, "format", int)
    if number > FORMAT:
        raise NewerFormat(f"it has format {number}, and this docbuild knows format {FORMAT}")
    if number != FORMAT:
        raise ValueError(f"there is no format {number}")
    return dict(document)


def field(table: object, key: str, kind: type[T], default: T | None = None) -> T:
    """A field that must be there, unless it has a default."""
    if not isinstance(table, dict):
        raise ValueError(f"`{key}` must be in a JSON object")
    value = table.get(key)
    if value is None and default is not None:
        return default
    if type(value) is not kind:
        raise ValueError(f"`{key}` is missing or of the wrong type")
    if isinstance(value, str):
        _check_text(key, value)
    return value


def choice(table: object, key: str, choices: tuple[str, ...], default: str | None = None) -> Any:
    value = field(table, key, str, default)
    if value not in choices:
        raise ValueError(f"`{key}` must be one of {', '.join(choices)}")
    return value


def texts(table: object, key: str) -> tuple[str, ...]:
    return tuple(field({key: item}, key, str) for item in field(table, key, list, []))


def text_table(table: object, key: str) -> dict[str, str]:
    found = field(table, key, dict, {})
    return {_check_text(key, name): field(found, name, str) for name in found}


def _check_text(key: str, text: str) -> str:
    if "\0" in text or text.encode("utf-8", "replace").decode() != text:
        raise ValueError(f"`{key}` holds something that is not text")
    return text
