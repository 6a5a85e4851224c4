"""Turns the bytes of a user's file into text, or into what its YAML says."""

import codecs
from pathlib import Path
from typing import Any

from docbuild.errors import DocbuildError

_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode(data: bytes) -> str:
    """Text as editors and shells save it: by its byte-order mark, else UTF-8, else Windows' encoding."""
    from bs4.dammit import UnicodeDammit

    if data in _EMPTY:  # The library takes empty text for a failure.
        return ""
    # Latin-1 accepts any bytes, so the library never gets as far as guessing.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def load_yaml(file: Path, code: str, setting: str) -> dict[str, Any]:
    """A file's table. All values stay text, so that 3.10 does not turn into 3.1.

    A fault is raised under `code`, and `setting` is the one that makes docbuild do without the file.
    """
    import yaml

    try:
        if file.stat().st_size > 1 << 20:
            raise ValueError("It is larger than 1 MiB.")
        data = yaml.load(decode(file.read_bytes()), yaml.BaseLoader) or {}
        if not isinstance(data, dict):
            raise ValueError("It must hold `key: value` lines.")
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise DocbuildError(
            code,
            f"{file.name} cannot be read as YAML.",
            f"Correct it, or set {setting} (in `overrides` for old versions).",
            str(error).replace('"<unicode string>"', file.name),
        ) from None
    return data
