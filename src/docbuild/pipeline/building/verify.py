"""Compares a build with Sphinx's own."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from docbuild import stamp
from docbuild.errors import DocbuildError
from docbuild.records import Label, Rendered

_RUNNING_TIME = re.compile(rb"(?<=running time of the script:</strong> )\([^)]*\)")
_ASSET = re.compile(rb"""_(?:images|downloads)/[^\s"'<>]+""")


class Site(NamedTuple):
    """Each file's digest, and each warning, under the name by which a difference is reported."""

    contents: Mapping[str, bytes]
    assets: Mapping[str, set[str]]  # the pictures and downloads that each page links to

    @classmethod
    def of(cls, rendered: Rendered) -> "Site":
        contents, assets = {f"warning: {each}": b"" for each in rendered.warnings}, {}
        for name, data in stamp.stamped(rendered, Label(rendered.stamp)):
            contents[name] = hashlib.sha256(_RUNNING_TIME.sub(b"", data)).digest()
            if name in rendered.with_examples:
                assets[name] = {each.decode(errors="replace") for each in _ASSET.findall(data)}
        return cls(contents, assets)

    def differences(self, other: "Site") -> list[str]:
        names = sorted(
            {*self.contents, *other.contents}, key=lambda name: (name.startswith("warning: "), name)
        )
        return [name for name in names if self.contents.get(name) != other.contents.get(name)]


def varying(examples: Mapping[str, bool], ours: Site, theirs: Site, again: Callable[[], Site]) -> set[str]:
    """The differences that come from the clock or chance. `examples` says which pages are known for that."""
    found = ours.differences(theirs)
    times = {name for name in found if examples and "sg_execution_times" in name}
    owed = _owed_to([page for page in examples if examples[page]], found, ours, theirs)
    if _owed_to(examples, found, ours, theirs) - owed:
        # Chance may hide inside the library. It shows if Sphinx differs from itself.
        third = again()
        unsteady = theirs.differences(third)
        pages = [page for page in examples if _owed_to([page], unsteady, theirs, third)]
        owed |= _owed_to(pages, found, ours, theirs)
    return owed | times | {"searchindex.js"}.intersection(found if owed or times else ())


def _owed_to(pages: Collection[str], found: Sequence[str], *sites: Site) -> set[str]:
    """Those of `found` that differ if the examples on `pages` give other results."""
    stems = {page.removesuffix(".html").removesuffix("/index") for page in pages}
    assets = {name for site in sites for page in pages for name in site.assets.get(page, ())}
    names = {posixpath.basename(stem) for stem in stems}

    def is_owed(name: str) -> bool:
        stem = re.sub(r"^_sources/|(\.\w+)+$", "", name)
        picture = re.fullmatch(r"(?:.*/)?(?:sphx_glr_)?(.+)(?:_thumb|_\d+_\d+|-\d+(?:_\d+)*)", stem)
        return name in pages or name in assets or stem in stems or bool(picture and picture[1] in names)

    return set(filter(is_owed, found))


def failure(found: Sequence[str], consequence: str = "") -> DocbuildError:
    return DocbuildError(
        "verify-failed",
        f"The build differs from Sphinx's own in {len(found)} of its files and warnings.{consequence}",
        "If two --clean builds differ too, the docs use the clock or chance. If not, report a bug.",
        "\n".join(found),
    )
