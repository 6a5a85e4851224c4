"""The checks of what pages point to: `links` and `insecure`. Neither uses the network."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbuild.content import pages
from docbuild.paths import is_external
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding

_LOADERS = "script, img, iframe, source, video, audio, track, embed, object, input, link"
_LOADED_LINKS = {"stylesheet", "icon", "preload", "modulepreload", "manifest", "apple-touch-icon"}
_IN_STYLE = re.compile(r"""(?:url\(\s*["']?|@import\s+["'])([^"')\s]+)""", re.IGNORECASE)
_INSECURE = re.compile(r"http://(?!(localhost|127\.0\.0\.1|\[::1\])([:/]|$))", re.IGNORECASE)


def links(checked: CheckedDocs) -> Iterator[Finding]:
    anchors: dict[str, set[str]] = {}
    found = []
    for page in checked.pages:
        tree = pages.parse(checked.read(page))
        anchors[page] = pages.anchors(tree)
        if not pages.is_written(page):
            continue
        everywhere = _targets(tree.root.css("[href], [src]") if tree.root else [])
        written = _targets(pages.main_content(tree).css("[href], [src]"))
        found += [(page, address, address in written) for address in everywhere]

    for page, address, is_written in found:
        problem = _dead_end(checked, anchors, page, address)
        if not problem:
            continue
        # Sphinx has warned of a picture or a page that it could not find, in words of its own.
        name = unquote(address).lstrip("#")
        if any(
            name in item.message
            for item in checked.rendered.warnings
            if len(name) > 3 and "myst" not in item.message
        ):
            continue
        place = _place(checked, address, page if is_written else None)
        if re.fullmatch(r"#.*\.(md|rst)", address):  # What MyST makes of a link to a missing page.
            address, problem = name, "there is no such page"
        # The project cannot mend what its theme links to.
        if place or is_written:
            yield Finding(*(place or _top_of(checked, page)), "links", f"{address} leads nowhere: {problem}")


def _targets(nodes: list[LexborNode]) -> set[str]:
    addresses = (
        (pages.attribute(node, "href") or pages.attribute(node, "src")).strip()
        for node in nodes
        if node.tag != "use" and not (node.tag == "a" and node.css_first(".problematic"))
    )
    return {address for address in addresses if address and _is_relative(address)}


def _is_relative(address: str) -> bool:
    return not (is_external(address) or address.startswith("/"))


def _dead_end(checked: CheckedDocs, anchors: dict[str, set[str]], page: str, address: str) -> str | None:
    path, _, fragment = address.partition("#")
    target = _join(page, path)
    if target.split("/")[0] == "..":
        return None  # Another version, or another part of the site.
    if target not in checked.files:
        target = posixpath.normpath(f"{target}/index.html")
    if target not in checked.files:
        return "there is no such page or file"
    fragment = fragment.partition(":~:")[0]
    if target in anchors and fragment.lower() not in ("", "top") and fragment[0] not in "!/":
        return None if {fragment, unquote(fragment)} & anchors[target] else f"{target} has no such anchor"
    return None


def _join(page: str, address: str) -> str:
    path = unquote(re.split("[?#]", address)[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page


def insecure(checked: CheckedDocs) -> Iterator[Finding]:
    loaded: dict[str, set[str]] = {}
    for page in checked.pages:
        for address in _loaded(pages.parse(checked.read(page))):
            if _INSECURE.match(address) or _is_relative(address):
                loaded.setdefault(address if _INSECURE.match(address) else _join(page, address), set()).add(
                    page
                )
    sheets = sorted(path for path in loaded if path.endswith(".css"))
    for sheet in sheets:
        style = checked.read(sheet).decode("utf-8", "replace") if sheet in checked.files else ""
        for address in _IN_STYLE.findall(re.sub(r"(?s)/\*.*?\*/", "", style)):
            if _INSECURE.match(address):
                loaded.setdefault(address, set()).add(sheet)
            elif (imported := _join(sheet, address)).endswith(".css") and imported not in sheets:
                sheets.append(imported)
    for address in _loaded(pages.parse(checked.workspace.settings.head.encode())):
        loaded.setdefault(address, set())

    for address, users in loaded.items():
        if _INSECURE.match(address):
            places = {place for page in users if (place := _find(checked, address, checked.sources_of(page)))}
            for place in places or [
                _place(checked, address, min(users, default="")) or (checked.configuration, 1)
            ]:
                yield Finding(*place, "insecure", f"{address} is loaded without HTTPS")


def _loaded(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(_LOADERS):
        if node.tag != "link":
            yield from (pages.attribute(node, name).strip() for name in ("src", "data", "poster"))
            yield from (
                part.split()[0] for part in pages.attribute(node, "srcset").split(",") if part.strip()
            )
        elif _LOADED_LINKS.intersection(pages.attribute(node, "rel").lower().split()):
            yield pages.attribute(node, "href").strip()
    for node in tree.css("style, [style]"):
        yield from _IN_STYLE.findall(node.text() if node.tag == "style" else pages.attribute(node, "style"))


def place_of(checked: CheckedDocs, address: str, page: str) -> tuple[str, int]:
    return _place(checked, address, page) or _role_for(checked, address, page) or _top_of(checked, page)


def _role_for(checked: CheckedDocs, address: str, page: str) -> tuple[str, int] | None:
    """A role such as extlinks' makes an address from a part of it."""
    roles = checked.occurrences(
        r"(?::[\w-]+:|\{[\w-]+\})`(?:[^`<]*<)?([^`>\s]+)>?`", checked.sources_of(page)
    )
    fitting = (each for each in roles if re.search(rf"\W{re.escape(each[2][1])}(\.html|/)?$", address))
    return next(((path, line) for path, line, _ in fitting), None)


def _place(checked: CheckedDocs, address: str, page: str | None) -> tuple[str, int] | None:
    """Where the user wrote an address: in a page, a docstring, a template or the settings."""
    project = checked.relative(checked.workspace.checkout.project)
    settings = [posixpath.normpath(f"{project}/{name}") for name in ("docbuild.toml", "pyproject.toml")]
    if page is None:
        return _find(checked, address.rpartition("../")[2], checked.theme_files)
    sources = checked.sources_of(page)
    return _find(
        checked, address, [*sources, *checked.library_files, *checked.theme_files, *settings]
    ) or _find(checked, address.lstrip("#"), sources)


def _find(checked: CheckedDocs, address: str, paths: list[str]) -> tuple[str, int] | None:
    spellings = "|".join(map(re.escape, sorted({address, unquote(address), address.replace("&", "&amp;")})))
    matches = checked.occurrences(rf"(?:{spellings})(?![\w#-])", paths)
    return next(((path, line) for path, line, _ in matches), None)


def _top_of(checked: CheckedDocs, page: str) -> tuple[str, int]:
    return next(iter(checked.sources_of(page)), checked.configuration), 1
