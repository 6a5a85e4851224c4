"""Reads versions out of tags, and gives tags and branches their folder names."""

import re
import unicodedata
from collections.abc import Iterable

from packaging.version import InvalidVersion, Version

from docbuild.errors import UsageError

_STARTS = re.compile(
    r"(?:^|(?<=[-_/@=])|(?<=\D\.)(?=v))(?:v|r|rel|release|ver|version)?\.?(?=\d)", re.IGNORECASE
)
# A number after these dates or marks something, and is no release.
_MARKERS = re.compile(
    r"(nightly|daily|weekly|snapshot|canary|dev|pre|test|wip|ci|backup|archive|debian|upstream)[-_/@=]"
    r"|(before|after|nightly|snapshot|backup|archive)[-_/].*|.*[-_/](nightly|snapshot)[-_/]",
    re.IGNORECASE,
)
_FINAL = re.compile(r"[-._]?(final|ga|release|stable|lts)$", re.IGNORECASE)


def split_tag(tag: str) -> tuple[str, str] | None:
    """What stands before the version in `v1.2`, `mylib-1.2` or `rel_1_2_0`, and that version."""
    for start in _STARTS.finditer(tag):
        before = tag[: start.start()]
        # In `2.0-hotfix-3.1`, the second number is not the version.
        if _MARKERS.fullmatch(before) or re.search(r"(?<![a-uw-z\d.])\d+\.\d", before, re.IGNORECASE):
            break
        text = re.sub(r"(?<=\d)_(?=\d)", ".", _FINAL.sub("", tag[start.end() :]))
        if "." not in text:
            text = re.sub(r"(?<=\d)-(?=\d)", ".", text)
        # A lone number after a word is more often a ticket than a version: `fix-123`.
        if before and "." not in text and not start.group():
            continue
        try:
            Version(text)
        except InvalidVersion:
            continue
        return tag[: start.end()], text
    return None


def tag_version(tag: str) -> str | None:
    """A release tag's version, spelled as the tag spells it."""
    return parts[1] if (parts := split_tag(tag)) else None


def tag_name(tag: str, pattern: str) -> str:
    """A tag's folder under the `name` setting."""
    version = tag_version(tag)
    if version is None:
        return folder_name(tag)
    parsed = Version(version)
    parts = {"major": parsed.major, "minor": parsed.minor, "patch": parsed.micro, "micro": parsed.micro}
    return folder_name(pattern.format(version=version, **parts))


def folder_name(ref: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", unicodedata.normalize("NFC", ref)).strip("-.") or "unnamed"


def tag_order(tag: str) -> tuple[Version, str]:
    return Version(tag_version(tag) or "0"), tag


def one_per_name(tags: Iterable[tuple[str, str]], pattern: str) -> dict[str, str]:
    """Each folder's tag with that folder's name, oldest first, from (tag, commit) pairs.

    Where `name` puts several releases in one folder, the highest final one has it.
    """
    rivals: dict[str, list[tuple[str, str]]] = {}
    for tag, commit in tags:
        rivals.setdefault(tag_name(tag, pattern), []).append((tag, commit))
    chosen = {}
    for name, group in rivals.items():
        tag, commit = max(
            group, key=lambda pair: (not tag_order(pair[0])[0].is_prerelease, tag_order(pair[0]))
        )
        for other, its_commit in group:
            if its_commit != commit and tag_order(other)[0] == tag_order(tag)[0]:
                raise UsageError(
                    "ambiguous-tags",
                    f"The tags {other} and {tag} differ, and both would be published as {name}.",
                    "Give a pattern that matches only one of them, or publish one alone with --name.",
                )
        chosen[tag] = name
    return {tag: chosen[tag] for tag in sorted(chosen, key=tag_order)}
