"""Reads the markers, such as `extra == "docs"`, that tie a wheel's requirements to its extras."""

import re

from packaging.markers import InvalidMarker, Marker
from packaging.utils import canonicalize_name

from docbuild.environment.recipe.requirement_line import parse

# One comparison, as `packaging` prints it. That library cannot evaluate only a part of a marker.
_COMPARISON = re.compile(r"""(\w+|"[^"]*"|'[^']*') (?:[<>=!~]+|in|not in) (\w+|"[^"]*"|'[^']*')""")
# Markers have no `true` and `false`.
_CONSTANTS = {True: 'python_version >= "3"', False: 'python_version < "3"'}


def extras_named(line: str) -> list[str]:
    """The canonical names of the extras that a line's marker mentions."""
    pairs = _COMPARISON.findall(_split(line)[1])
    return [
        canonicalize_name(side[1:-1]) for pair in pairs if "extra" in pair for side in pair if side != "extra"
    ]


def for_extra(line: str, extra: str) -> str | None:
    """The line as it applies when `extra` is asked for, or None if it cannot. "" stands for no extra.

    Only the comparisons with `extra` are settled. uv evaluates the others, for the build's Python.
    """
    requirement, marker = _split(line)
    if not any("extra" in pair for pair in _COMPARISON.findall(marker)):
        return line

    def may_hold(comparison: re.Match[str]) -> bool:
        return "extra" not in comparison.groups() or Marker(comparison[0]).evaluate({"extra": extra})

    def settle(comparison: re.Match[str]) -> str:
        return _CONSTANTS[may_hold(comparison)] if "extra" in comparison.groups() else comparison[0]

    try:
        at_best = Marker(_COMPARISON.sub(lambda comparison: _CONSTANTS[may_hold(comparison)], marker))
    except ValueError:
        # A malformed marker is left for the builds that ask for its extra to report.
        return line if extra else None
    return f"{requirement} ; {_COMPARISON.sub(settle, marker)}" if at_best.evaluate() else None


def _split(line: str) -> tuple[str, str]:
    """A line's requirement, and its marker in normal form."""
    if requirement := parse(line):
        marker, requirement.marker = requirement.marker, None
        return str(requirement), str(marker or "")
    # A slip in the versions must not hide the marker.
    head, _, tail = line.partition(";")
    try:
        return head.strip(), str(Marker(tail))
    except InvalidMarker:
        return head.strip(), re.sub(r"\s*==\s*", " == ", tail)
