"""Digests that are the same in every process."""

from __future__ import annotations

import hashlib

MEMORY_ADDRESS = "0x[0-9a-fA-F]{8,}"


def digest(data: str | bytes) -> str:
    raw = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()[:32]


def difference(old: dict[str, str], new: dict[str, str]) -> str:
    """The first key whose value differs, or "". Tables of digests have the reason to give as their keys."""
    return next((reason for reason in {**new, **old} if old.get(reason) != new.get(reason)), "")
