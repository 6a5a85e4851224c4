"""Finds what a project's own pages document with autodoc, so that the default reference leaves that out."""

import re
from collections.abc import Iterable
from dataclasses import replace

from docbuild.guest.protocol import Member, Module

# With the lines that follow it in reStructuredText, or in a fence of MyST's.
_DIRECTIVE = re.compile(
    r"^(?P<indent>[ \t]*)\.\. (?P<kind>auto\w+)::(?P<name>.*)(?P<body>(?:\n(?:(?P=indent)[ \t]+.*|[ \t]*$))*)"
    r"|^(?P<fence>`{3,}|:{3,})\{(?P<myst_kind>auto\w+)\}(?P<myst_name>.*)(?P<myst_body>(?s:.*?))^(?P=fence)",
    re.MULTILINE,
)
# An example of a directive documents nothing.
_CODE = re.compile(
    r"^([ \t]*)(?:\.\. (?:code|code-block|sourcecode)::.*|(?![ \t]|\.\.).*::)(?:\n(?:\1[ \t]+.*|[ \t]*$))+",
    re.MULTILINE,
)


class OwnAutodoc:
    def __init__(self, pages: Iterable[str]) -> None:
        self.modules: set[str] = set()
        self._whole: set[str] = set()  #: The modules that are there with all their members.
        self._names: set[str] = set()  #: As written, which may be from the current module.
        for found in (each for text in pages for each in _DIRECTIVE.finditer(_without_code(text))):
            kind, name, body = (found[key] or found[f"myst_{key}"] or "" for key in ("kind", "name", "body"))
            name = name.partition("(")[0].strip()
            if kind == "autosummary" and ":toctree:" in body:
                self._names.update(re.findall(r"(?m)^\s*~?([\w.]+)\s*$", body))
            elif kind == "automodule":
                self.modules.add(name)
                if members := re.search(r":members:((?:.|\n\s+(?=\w))*)", body.partition("\n\n")[0]):
                    listed = re.findall(r"\w+", members[1])
                    self._names.update(f"{name}.{member}" for member in listed)
                    self._whole.update([name] * (not listed))
            elif kind != "autosummary":
                self._names.add(name)

    def rest(self, module: Module) -> Module:
        """The module without the members that are documented."""
        left = [member for member in module.members if not self._has(module, member)]
        return replace(module, members=left, automatic=module.automatic and left == module.members)

    def _has(self, module: Module, member: Member) -> bool:
        if member.home in self._whole or (module.name in self._whole and module.automatic):
            return True
        parts = (f"{owner}.{member.name}".split(".") for owner in (module.name, member.home))
        return any(".".join(each[at:]) in self._names for each in parts for at in range(len(each)))


def _without_code(text: str) -> str:
    text = re.sub(r"(?ms)^(`{3,})\{eval-rst\}(.*?)^\1", r"\2", text)
    fenced = re.findall(r"(?ms)^(`{3,})(\{auto.*?^\1)", text)
    plain = re.sub(r"(?ms)^(`{3,}).*?^\1", "", text)
    return "\n".join([_CODE.sub("", plain), *map("".join, fenced)])
