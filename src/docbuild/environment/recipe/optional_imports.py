"""Finds the optional dependencies without which a documented module cannot be imported."""

import re

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import files
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.requirements import Wanted
from docbuild.git import Git
from docbuild.records import Checkout


def lacking(library: Library, wanted: Wanted, checkout: Checkout) -> list[str]:
    """Lines of the library's extras. A package that the project does not name is never guessed."""
    have = {library.canonical_name, *map(name_of, wanted.packages)}
    offered = {
        name_of(line): line
        for lines in library.extras.values()
        for line in lines
        if name_of(line) not in have
    }
    if not offered or checkout.conf is None or "mock" in files.text(checkout.conf).lower():
        return []
    found = (
        Git(checkout.root)
        .attempt("grep", "-hIoE", r"auto(module|class|function):: *[A-Za-z0-9_.]+", "--", checkout.docs)
        .text
    )
    imported: set[str] = set()
    names = re.findall(r":: *(\w+(?:\.\w+)*)", found)
    for name in {*names, *(name.rpartition(".")[0] for name in names)} - {""}:
        for path in (root.joinpath(*name.split(".")) for root in library.roots):
            source = files.text(path / "__init__.py") or files.text(path.with_name(f"{path.name}.py"))
            source = re.sub(r"(?s)(\"{3}|'{3}).*?\1", "", source)  # Docstrings show imports too.
            imported.update(map(canonicalize_name, re.findall(r"(?m)^(?:import|from) +(\w+)", source)))
    return [offered[name] for name in sorted(imported & offered.keys())]
