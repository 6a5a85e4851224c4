"""Turns a README into a front page whose pictures and relative links still work."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from docbuild.paths import is_external
from docbuild.records import Checkout
from docbuild.text import decode

_NAMES = ("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme")
_HTML = r"""(?:src|href|srcset)=["'](?P<html>[^"'\n]+)["']"""
# Code comes first in each pattern, so that what looks like a link inside it is passed over.
_MARKDOWN_TARGETS = re.compile(
    r"^[ \t]*(?P<fence>```+|~~~+)(?s:.*?)^[ \t]*(?P=fence)|`[^`\n]+`"
    rf"|\]\(<?(?P<link>[^)\s>]+)|^ {{0,3}}\[[^]^\n]+\]:[ \t]+<?(?P<reference>[^\s>]+)|{_HTML}",
    re.MULTILINE,
)
_REST_TARGETS = re.compile(
    r"``.+?``|^[ \t]*\.\. (?:\|[^|\n]+\| )?(?:image|figure|include|literalinclude)::[ \t]+(?P<file>\S+)"
    rf"|<(?P<link>[^<>\s]+)>`_|^[ \t]*(?:\.\. _[^:\n]+:|:target:)[ \t]+(?P<reference>\S+)|{_HTML}",
    re.MULTILINE,
)
_MARKDOWN_TITLE = re.compile(r"^(#+) \S|^\S.*\n(=+|-+)[ \t]*$", re.MULTILINE)
_REST_TITLE = re.compile(r"^\S.*\n([=\-~#*^+])\1{2,}[ \t]*$", re.MULTILINE)


def heading(text: str, line: str) -> str:
    """A reStructuredText title."""
    escaped = re.sub(r"([*`|\\]|_\b)", r"\\\1", text)
    return f"{escaped}\n{line * len(escaped.encode())}"


@dataclass
class FrontPage:
    """The front page, with the documents and files that it links to, by their paths in the docs folder."""

    checkout: Checkout
    taken: set[str]  #: The names of the project's own pages.
    relinks_later: bool = False  #: Whether `conf.py` will rewrite the links, as it includes each document.
    links: dict[str, dict[str, str]] = field(default_factory=dict)  #: For that, by the included file.
    files: dict[str, bytes] = field(default_factory=dict)
    pages: dict[Path, str] = field(default_factory=dict)
    copies: dict[Path, str] = field(default_factory=dict)  #: Those that do not include their source.
    shifts: dict[str, int] = field(default_factory=dict)  #: Lines that a page has before its source's first.

    def write(self, title: str) -> str:
        """Fill `files`, and return the front page's own name."""
        for folder in (self.checkout.project, self.checkout.root, self.checkout.root / ".github"):
            found = {path.name.lower(): path for path in sorted(folder.glob("*")) if path.is_file()}
            for name in _NAMES:
                if name in found:
                    return self._add(found[name].resolve(), "index", title)
        self.files["index.rst"] = f"{heading(title, '=')}\n".encode()
        return "index.rst"

    def _add(self, source: Path, page: str, title: str) -> str:
        markdown = source.suffix.lower() in (".md", ".markdown")
        name = self.pages[source] = f"{page}.md" if markdown else f"{page}.rst"
        text = decode(source.read_bytes())
        path = self._from_docs(source)
        if not markdown and source.suffix.lower() != ".rst" and not _REST_TITLE.search(text):
            body = f"{heading(title, '=')}\n\n.. literalinclude:: {path}\n   :language: none\n"
        else:
            pattern = _MARKDOWN_TARGETS if markdown else _REST_TARGETS
            body = pattern.sub(lambda match: self._relink(match, source, page, markdown), text)
            # An included file stays the one source, and warnings name it.
            is_clean = text.encode() == source.read_bytes().replace(b"\r\n", b"\n")
            if is_clean and (body == text or self.relinks_later):
                body = f"```{{include}} {path}\n```\n" if markdown else f".. include:: {path}\n"
            else:
                self.copies[source] = name
            if not _has_title(text, markdown):
                self.shifts[name] = 2 if markdown else 3
                body = f"# {title}\n\n{body}" if markdown else f"{heading(title, '=')}\n\n{body}"
        self.files[name] = body.encode()
        return name

    def _relink(self, match: re.Match[str], source: Path, page: str, markdown: bool) -> str:
        group = match.lastgroup
        if group in (None, "fence") or is_external(match[group]) or match[group].startswith("#"):
            return match[0]
        address = urlsplit(match[group])
        root = self.checkout.root.resolve()
        base = root if address.path.startswith("/") else source.parent
        target = Path(os.path.realpath(base / unquote(address.path).replace("\0", "").lstrip("/")))
        if not address.path or not target.is_relative_to(root) or not os.path.exists(target):
            return match[0]
        # Sphinx resolves these itself; the rest go into the page as they are written.
        resolved = group == "file" or (markdown and group != "html")
        fragment = f"#{address.fragment}" if address.fragment else ""
        if group == "file":
            new = self._from_docs(target)
        elif linked := self._page(target):
            new = (quote(linked) if resolved else self._address(linked, page)) + fragment
        elif resolved:
            new = quote(self._from_docs(target))
        else:
            copy = f"_static/{target.relative_to(root).as_posix()}"
            self.files[copy] = target.read_bytes()
            new = self._up(page) + quote(copy)
        start, end = (position - match.start() for position in match.span(group))
        if self.relinks_later and new != match[group]:
            lead = match[0][:start].lstrip()
            self.links.setdefault(self._from_docs(source), {})[lead + match[group]] = lead + new
        return match[0][:start] + new + match[0][end:]

    def _page(self, target: Path) -> str | None:
        """The page that shows `target`, made now if need be; None for a file to download."""
        docs = self.checkout.docs.resolve()
        if target in self.pages:
            return self.pages[target]
        if target.is_dir():
            inside = (target / name for name in ("README.md", "README.rst", "index.md", "index.rst"))
            target = next(filter(Path.is_file, inside), target)
            if target in self.pages or target in (docs, self.checkout.root.resolve()):
                return self.pages.get(target) or next(iter(self.pages.values()))
        if target.is_file() and target.suffix.lower() not in (".md", ".markdown", ".rst"):
            return None
        if target.is_file() and target.is_relative_to(docs):
            return target.relative_to(docs).as_posix()
        path = target.relative_to(self.checkout.root.resolve())
        page = re.sub(r"\W+", "-", str(path.with_suffix("")).lower()).strip("-")
        while page in self.taken | {"index", "search", "genindex"} | {
            Path(n).stem for n in self.pages.values()
        }:
            page += "-1"
        if target.is_file():
            return self._add(target, page, target.stem.capitalize())
        # A repository's web page lists a linked folder; so does this one.
        entries = sorted(entry.name for entry in target.iterdir() if not entry.name.startswith((".", "__")))
        listing = "".join(f"- ``{entry}``\n" for entry in entries)
        name = self.pages[target] = f"{page}.rst"
        self.files[name] = f"{heading(f'{path.as_posix()}/', '=')}\n\n{listing}".encode()
        return name

    def _address(self, linked: str, page: str) -> str:
        name = quote(linked.rsplit(".", 1)[0])
        if self.checkout.builder == "dirhtml":
            return self._up(page) + (re.sub(r"(^|/)index/$", r"\1", f"{name}/") or "./")
        return f"{name}.html"

    def _up(self, page: str) -> str:
        return "../" if self.checkout.builder == "dirhtml" and page != "index" else ""

    def _from_docs(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.checkout.docs.resolve())).as_posix()


def _has_title(text: str, markdown: bool) -> bool:
    if not markdown:
        return bool(_REST_TITLE.search(text))
    first = _MARKDOWN_TITLE.search(re.sub(r"(?ms)^```.*?^```", "", text))
    return bool(first and (first[1] == "#" or (first[2] or "").startswith("=")))
