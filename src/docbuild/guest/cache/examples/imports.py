"""Ties an example that lacks a module to the earlier one that imported it, or made it importable."""

from __future__ import annotations

import re
from typing import Iterable

_PATH = "import:import"  # A need is kept while the code has the word after the colon.
_LACKED = re.compile(r"module '[\w.]+' has no attribute '(\w+)'|No module named '(\w+)")


def offered(code: str, new: Iterable[str], changed_path: bool) -> list[str]:
    """The code is read too, as a package that it imports may have been loaded ahead."""
    lines = re.findall(r"(?m)^\W*(?:In \[\d+\]: )?(?:from|import) (.*)", code)
    names = {name.rpartition(".")[2] for name in new if name.count(".") < 3}
    names.update(re.findall(r"\w+", " ".join(lines)))
    return [f"import:{name}" for name in names - {"import"}] + [_PATH] * changed_path


def lacked(printed: str) -> list[str]:
    found = _LACKED.findall(printed)
    return [f"import:{part or top}" for part, top in found] + [_PATH] * any(top for _, top in found)
