"""Records what `linkcode_resolve` answered for a page, and asks it again to see whether a line has moved."""

from __future__ import annotations

from typing import Any, Callable

from ...application.placeholders import Placeholders
from ..index import Reading


def watch(config: Any, placeholders: Placeholders, current: Callable[[], Reading]) -> None:
    resolve = getattr(config, "linkcode_resolve", None)

    def resolving(domain: str, info: dict[str, str]) -> Any:
        assert resolve
        asked = dict(info)
        link = placeholders.hide(resolve(domain, info))
        current().links.append((domain, asked, link))
        return link

    if resolve:
        config.linkcode_resolve = resolving


def changed(config: Any, reading: Reading) -> str | None:
    for domain, info, link in reading.links:
        if config.linkcode_resolve(domain, dict(info)) != link:
            return f"the source link of {info.get('fullname')} changed"
    return None
