"""Mends the links from viewcode's source pages back to the docs."""

from __future__ import annotations

import re
from typing import Any

from ..sphinx_api import source_listings

_BACKLINK = re.compile(r'(<a class="viewcode-back" href="[^"#]*#)([^"]*)')


def mend(app: Any, name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """When an object has two names, viewcode joins the page of one to the anchor of the other."""
    listing = source_listings.get(app.env, context.get("title", "")) if name.startswith("_modules/") else None
    if not listing:
        return
    objects = app.env.domaindata["py"]["objects"]

    def mended(link: re.Match[str]) -> str:
        own = link[2][len(listing.public_module) + 1 :]

        def is_there(full: str) -> bool:
            found = objects.get(full)
            return bool(found) and found[0] == listing.pages.get(own) and not getattr(found, "aliased", False)

        if is_there(link[2]):
            return link[0]
        return link[1] + min(
            (full for full in objects if full.endswith("." + own) and is_there(full)), default=link[2]
        )

    context["body"] = _BACKLINK.sub(mended, context["body"])
