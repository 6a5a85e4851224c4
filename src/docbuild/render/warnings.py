"""Reads Sphinx's warnings, and finds the line in the user's own file that each is about."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from docbuild.guest.protocol import EXCERPT
from docbuild.process import redact_each
from docbuild.records import BuildWarning, Checkout
from docbuild.render.docstrings import Docstrings
from docbuild.render.failures import without_traceback
from docbuild.render.places import Places

_WARNING = re.compile(r"(?:([^\n]*?):+ )?(?:WARNING|ERROR|CRITICAL|SEVERE): (.*)", re.DOTALL)
_PLACE = re.compile(r"(.*?)(?::?docstring of ([^:]+))?(?::(\d+))?(?::<[^>]*>(?::\d+)?)?")
_LISTED_TRACEBACK = re.compile(r"""(?m)^\['Traceback .*\\n['"]\]""")  # as Sphinx 8.2 prints one


def parse(texts: Sequence[str], checkout: Checkout, modules: Mapping[str, Path]) -> tuple[BuildWarning, ...]:
    """`texts` name files from the top of the checkout."""
    docstrings = Docstrings(checkout.root, modules)
    found = [_one(text, docstrings) for text in redact_each(texts)]
    if not found:
        return ()
    places, in_code = Places(checkout), {each.message for each in found if each.path.endswith(".py")}
    own = (
        each
        for each in found
        if each.path.endswith(".py") or each.message not in in_code or not places.repeats_summary(each)
    )
    return tuple(dict.fromkeys(map(places.corrected, own)))


def _one(text: str, docstrings: Docstrings) -> BuildWarning:
    text, excerpt, rest = (*text.split(EXCERPT, 2), "", "")[:3]
    found = _WARNING.fullmatch(text := text + rest)
    place = _PLACE.fullmatch(found[1] or "") if found else None
    if not found or not place:
        return BuildWarning("", None, text)
    path, owner, line, message = place[1].replace("\\", "/"), place[2], int(place[3] or 0), found[2].strip()
    if path.startswith("<"):  # an installed package, or generated text
        path = ""
    if listed := _LISTED_TRACEBACK.search(message):
        with suppress(SyntaxError, ValueError):
            message = message[: listed.start()] + "".join(ast.literal_eval(listed[0]))
    if "Traceback (most recent call last)" in message:
        return without_traceback(BuildWarning(path, line or None, message))
    if not owner:
        return BuildWarning(path, line or None, message)
    located = docstrings.locate(path, owner, line, message, excerpt)
    if not located:  # an attribute of a class from another module, or a docstring that is assigned
        if around := docstrings.locate(path, owner.rpartition(".")[0], 1, ""):
            path = around[0]
            located = docstrings.locate(path, owner, line, message, excerpt)
        elif not path.endswith(".py"):
            path = ""
    return (
        BuildWarning(*located, message)
        if located
        else BuildWarning(path, None, f"docstring of {owner}: {message}")
    )
