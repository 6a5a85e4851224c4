"""Tells a project's own release tags from those of the other things in its repository."""

import re
from collections.abc import Collection, Iterable

from docbuild.errors import UsageError
from docbuild.progress import log
from docbuild.records import Project
from docbuild.source.layout import project_name
from docbuild.source.ref_names import split_tag

_PLAIN_WORDS = ("releases", "release", "rel", "versions", "version", "ver", "tags", "tag", "v", "r")
_OWN, _PLAIN = "*", ""
# Builds and snapshots are numbered or dated so, and would outrank every release.
_SERIAL = re.compile(r"\d{3,}|\d{4}([-_]\d\d){2}")


class Series:
    """Sorts release tags by what stands before the version: `v1.2` and `rel-1.3` are of one series."""

    def __init__(self, project: Project, published: Iterable[str] = ()) -> None:
        """`published` are the tags that the site's releases were built from."""
        self._is_whole_repository = not project.folder.parts
        self._names = {_letters(project_name(project)), _letters(project.folder.name)} - {""}
        words = sorted({*self._names, *map(_letters, project.folder.parts), *_PLAIN_WORDS}, key=len)
        self._own_words = re.compile("|".join(filter(None, reversed(words))))
        self._published = {self._of(tag): tag for tag in published if split_tag(tag)}

    def _of(self, tag: str) -> str:
        prefix, version = split_tag(tag) or ("", "")
        serial = "#" * bool(_SERIAL.fullmatch(tag[len(prefix) :]) and version)
        if self._own_words.sub("", _letters(prefix)):
            words = re.split(r"[\W_]+", prefix.lower())
            return "".join(word for word in words if word not in _PLAIN_WORDS) + serial
        return (_OWN if self._is_whole_repository or self._names_project(tag) else _PLAIN) + serial

    def _names_project(self, tag: str) -> bool:
        prefix = _letters((split_tag(tag) or ("", ""))[0])
        return not self._names.isdisjoint(self._own_words.findall(prefix))

    def rival(self, tag: str) -> str | None:
        """A published tag that shows `tag` to be of another series, if it is."""
        series = self._of(tag)
        if series in self._published or (series == _OWN and self._names_project(tag)):
            return None
        return next(iter(self._published.values()), None)

    def is_sure(self, tag: str) -> bool:
        """Whether no look at the repository's other tags could speak against this one."""
        return bool(self._published) or self._of(tag) == _OWN

    def own(self, tags: Collection[str], *, quietly: bool = False) -> list[str]:
        """Those of these release tags that are the project's."""
        examples = {self._of(tag): tag for tag in tags}
        if self._published:
            found = [tag for tag in tags if not self.rival(tag)]
        else:
            plain = [series for series in examples if not series.endswith("#")] or [*examples]
            chosen = [series for series in (_OWN, _PLAIN) if series in plain] or plain
            if len(chosen) > 1 and _OWN not in chosen:
                first, second = sorted(examples[series] for series in chosen)[:2]
                raise UsageError(
                    "ambiguous-tags",
                    f"The tags {first} and {second} are of different series, and neither names this project.",
                    "Publish one of the project's own tags by its name; docbuild then keeps to that series.",
                )
            found = [tag for tag in tags if self._of(tag) == chosen[0]]
        if not quietly and (others := sorted(tag for tag in examples.values() if tag not in found)):
            log.info("Leaving out tags of other series, such as %s.", ", ".join(others[:5]))
        return found


def other_series(tag: str, evidence: str) -> UsageError:
    return UsageError(
        "ambiguous-tags",
        f"{evidence}, and {tag} is named otherwise, so it may be another component's.",
        "Keep such tags from starting the job. If it is a release of this project, add --force once.",
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
