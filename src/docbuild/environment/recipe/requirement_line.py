"""Answers questions about one requirement line, including lines with slips that old pips accepted."""

import re

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

#: A line that `packaging` may refuse and uv can often repair, such as `furo>=1.*`.
SLOPPY = re.compile(
    r"(?P<package>[\w.-]+(\[[\w, .-]*\])?)"
    r"\s*\(?(?P<versions>[<>=!~]=?\s*\d[\w.*,<>=!~ +-]*)\)?(?P<marker>;.+)?"
)
_PIN_OPERATORS = ("==", "===")


def parse(line: str) -> Requirement | None:
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None


def name_of(line: str) -> str:
    """The canonical name of the package that a line asks for; empty for a bare URL."""
    found = re.match(r"[A-Za-z0-9][\w.-]*(?![\w.+-]*:)", line)
    return canonicalize_name(found[0]) if found else ""


def extras_of(line: str) -> set[str]:
    """The canonical names of the extras that a line asks for."""
    if requirement := parse(line):
        return set(map(canonicalize_name, requirement.extras))
    brackets = re.match(r"[\w.-]+\s*\[([^\]]*)", line)
    return set(map(canonicalize_name, re.findall(r"[\w.-]+", brackets[1] if brackets else "")))


def pinned_version(line: str, *, or_series: bool = False) -> str:
    """The exact version that a line pins, or nothing. With `or_series`, one such as `2.*` counts too."""
    versions = []
    if requirement := parse(line):
        versions = [clause.version for clause in requirement.specifier if clause.operator in _PIN_OPERATORS]
    elif sloppy := SLOPPY.fullmatch(line):
        versions = re.findall(r"==\s*([^,\s]+)", sloppy["versions"])
    return min((version for version in versions if or_series or "*" not in version), default="")


def without_pin(line: str) -> str:
    """The line without its pin to a version or a series. Its extras and its marker stay."""
    if not pinned_version(line, or_series=True):
        return line
    if requirement := parse(line):
        bounds = (str(clause) for clause in requirement.specifier if clause.operator not in _PIN_OPERATORS)
        requirement.specifier = SpecifierSet(",".join(bounds))
        return str(requirement)
    return SLOPPY.sub(r"\g<package>\g<marker>", line)
