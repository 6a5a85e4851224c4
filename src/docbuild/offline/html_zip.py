"""Packs stamped pages so that they work from a disk, with no network."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from docbuild.offline import archive
from docbuild.paths import is_page
from docbuild.progress import log

_REMOTE = re.compile(
    rb"""<script\b[^<>]*?\ssrc=["'](?P<script>(?:https?:)?//[^"'<>]+)[^<>]*>\s*</script>"""
    rb"""|<link\b(?=[^<>]*\brel=["']?stylesheet)[^<>]*?\shref=["'](?P<sheet>(?:https?:)?//[^"'<>]+)[^<>]*>"""
)
# One script with every extension, which draws with no font.
_MATHJAX = "tex-svg-full.js"
# KaTeX writes each formula twice. Without its stylesheet, browsers can show the MathML.
_FOR_KATEX = b"<style>.katex-html { display: none; }</style>"


def pack(top: str, files: Iterable[tuple[str, bytes]], mathjax: Callable[[], Path]) -> bytes:
    """`top` names the zip's folder. `mathjax` gives a folder that has that library, if pages need it."""
    hosts: set[str] = set()
    has_math = False

    def local(path: str, page: bytes) -> bytes:
        def replacement(tag: re.Match[bytes]) -> bytes:
            nonlocal has_math
            link = (tag["script"] or tag["sheet"]).decode("utf-8", "replace")
            if tag["script"] and "mathjax" in link.lower():
                if b'class="math' not in page and b"tex2jax_process" not in page:
                    return b""
                has_math = True
                return b'<script defer src="%s_static/%s"></script>' % (
                    b"../" * path.count("/"),
                    _MATHJAX.encode(),
                )
            if tag["sheet"] and "katex" in link:
                return _FOR_KATEX
            hosts.add(urlsplit(link).netloc)
            return tag[0]

        return _REMOTE.sub(replacement, page)

    def members() -> Iterator[tuple[str, bytes]]:
        for path, data in files:
            yield f"{top}/{path}", local(path, data) if is_page(path) else data
        if has_math:
            yield f"{top}/_static/{_MATHJAX}", next(mathjax().rglob(_MATHJAX)).read_bytes()

    data = archive.packed(members())
    if hosts:
        log.info(
            f"The zip's pages load scripts or styles from {', '.join(sorted(hosts))}, and lack them offline."
        )
    return data
