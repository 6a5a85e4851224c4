"""Joins a version's pages into llms-full.txt."""

import posixpath
from collections.abc import Mapping
from urllib.parse import quote, unquote

from docbuild.paths import FULL_TEXT

#: Cloudflare Pages takes files of up to 25 MiB, and GitHub warns from 50.
LARGEST = 24 << 20


def in_reading_order(following: Mapping[str, str], front: str) -> list[str]:
    """`following` has each page's link to the next one. Pages that those do not reach come last."""
    order: dict[str, None] = {}
    page = front
    while page in following and page not in order:
        order[page] = None
        link = unquote(following[page].partition("#")[0])
        page = posixpath.normpath(posixpath.join(posixpath.dirname(page), link))
        page = page if page in following else posixpath.normpath(f"{page}/index.html")
    return [*order, *sorted(following.keys() - order.keys())]


def full_text(title: str, stamp: str, pages: Mapping[str, str]) -> dict[str, bytes]:
    """One file, or several where one would be too large for a host."""
    parts: list[list[bytes]] = [[]]
    size = 0
    for path, text in pages.items():
        data = f"\n---\n\nSource: [{quote(path)}]({quote(path)})\n\n{text}".encode("utf-8", "replace")
        if size and size + len(data) > LARGEST:
            parts.append([])
            size = 0
        parts[-1].append(data)
        size += len(data)
    names = [FULL_TEXT, *(FULL_TEXT.replace(".", f"-{number + 1}.") for number in range(1, len(parts)))]
    head = f"# {' '.join(title.split())} {stamp}\n\n> The whole documentation of version {stamp}.\n"
    if len(parts) > 1:
        head += f"> It is in {len(parts)} parts: {', '.join(f'[{name}]({name})' for name in names)}.\n"
    return {
        name: b"".join([head.encode("utf-8", "replace"), *part])
        for name, part in zip(names, parts, strict=True)
    }
