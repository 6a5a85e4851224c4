"""Finds what a project's own pages document with autodoc, so that the default reference leaves that out."""

import re
from collections.abc import Iterable
from dataclasses import replace

from docbuild.guest.protocol import Member, Module

# With the lines that follow it in reStructuredText, or in a fence of MyST's.
_DIRECTIVE = re.compile(
    r"^(?P<indent>[ \t]*)\.\. (?:py:)?(?P<kind>auto\w+|(?:current)?module)::(?P<name>.*)"
    r"(?P<body>(?:\n(?:(?P=indent)[ \t]+.*|[ \t]*$))*)"
    r"|^(?P<fence>`{3,}|:{3,})\{(?:py:)?(?P<myst_kind>auto\w+|(?:current)?module)\}(?P<myst_name>.*)(?P<myst_body>(?s:.*?))^(?P=fence)",
    re.MULTILINE,
)
# An example of a directive documents nothing.
_CODE = re.compile(
    r"^([ \t]*)(?:\.\. (?:code|code-block|sourcecode)::.*|(?![ \t]|\.\.|:::).*::)"
    r"(?:\n(?:\1[ \t]+.*|[ \t]*$))+",
    re.MULTILINE,
)


class OwnAutodoc:
    def __init__(self, pages: Iterable[str]) -> None:
        self.modules: set[str] = set()
        self._whole: dict[str, set[str]] = {}  #: The modules that show their members, but for these.
        self._names: set[str] = set()
        for text in pages:
            self._read(text)

    def _read(self, text: str) -> None:
        current = ""
        for found in _DIRECTIVE.finditer(_without_code(text)):
            kind, name, body = (found[key] or found[f"myst_{key}"] or "" for key in ("kind", "name", "body"))
            names = [name.partition("(")[0].strip()]
            if kind.endswith("module"):
                current, names = names[0], _option(body, "members") or []
                self.modules.update([current] * (kind != "currentmodule"))
                if _option(body, "members") == []:
                    self._whole[current] = set(_option(body, "exclude-members") or ())
            elif kind == "autosummary":
                names = re.findall(r"(?m)^\s*~?([\w.]+)\s*$", body) * (":toctree:" in body)
            self._names.update(names, (f"{current}.{name}" for name in names))

    def rest(self, module: Module) -> Module:
        """The module without the members that are documented."""
        left = [member for member in module.members if not self._has(module, member)]
        return replace(module, members=left, automatic=module.automatic and left == module.members)

    def _has(self, module: Module, member: Member) -> bool:
        showing = (member.home, module.name) if module.automatic else (member.home,)
        if any(member.name not in self._whole.get(owner, {member.name}) for owner in showing):
            return True
        return not self._names.isdisjoint(f"{owner}.{member.name}" for owner in (module.name, member.home))


def _option(body: str, name: str) -> list[str] | None:
    found = re.search(rf":{name}:((?:.|\n\s+(?=\w))*)", body.partition("\n\n")[0])
    return re.findall(r"\w+", found[1]) if found else None


def _without_code(text: str) -> str:
    def kept(fence: re.Match[str]) -> str:
        if fence[2].startswith("{eval-rst}"):
            return fence[2].removeprefix("{eval-rst}")
        return fence[0] * fence[2].startswith("{")

    return _CODE.sub("", re.sub(r"(?ms)^(`{3,})(?!`)(.*?)^\1", kept, text))
