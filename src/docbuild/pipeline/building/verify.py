"""Compares a build with Sphinx's own."""

import hashlib
from collections.abc import Sequence

from docbuild import stamp
from docbuild.errors import DocbuildError
from docbuild.records import Label, Rendered


def differences(cached: Rendered, plain: Rendered) -> tuple[str, ...]:
    """The files and warnings that are not the same in both."""
    ours, theirs = (
        {name: hashlib.sha256(data).digest() for name, data in stamp.stamped(each, Label(each.stamp))}
        for each in (cached, plain)
    )
    files = [name for name in sorted(ours | theirs) if ours.get(name) != theirs.get(name)]
    return (*files, *sorted(f"warning: {each}" for each in set(cached.warnings) ^ set(plain.warnings)))


def failure(found: Sequence[str], consequence: str = "") -> DocbuildError:
    return DocbuildError(
        "verify-failed",
        f"The build differs from Sphinx's own in {len(found)} of its files and warnings.{consequence}",
        "If two --clean builds differ too, the docs use the clock or chance. If not, report a bug.",
        "\n".join(found),
    )
