"""Tells which of matplotlib's plots depend on more than the library's logic."""

from __future__ import annotations

import re
from typing import Any

_INTROSPECTS = re.compile(r"__doc__|\bhelp\(|inspect|pydoc")


def shares_context(directive: Any) -> bool:
    return ":context:" in directive.block_text


def may_show_docstrings(directive: Any) -> bool:
    """With an argument the code is in another file, which is not looked into."""
    return bool(directive.arguments or _INTROSPECTS.search(directive.block_text))
