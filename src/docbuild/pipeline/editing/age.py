"""Decides whether a version would replace a newer one."""

from datetime import datetime

from packaging.version import Version

from docbuild import source
from docbuild.records import Project
from docbuild.site.manifest import Entry
from docbuild.source.ref_names import folder_name


def rank(release: Version) -> tuple[bool, Version]:
    """The order of releases that share a folder: 1.9 keeps a final release over the next one's candidate."""
    return not release.is_prerelease, release


def is_other_branch(new: Entry, present: Entry) -> bool:
    """Whether two lines of work have one folder by their names alone, as `fix/docs` and `fix-docs` do."""
    by_name = all(
        entry.kind != "release" and folder_name(entry.ref) == entry.name for entry in (new, present)
    )
    return by_name and new.ref != present.ref


class Ages:
    """Remembers its answers, because finding one may fetch history and a retry asks again."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._ancestry: dict[tuple[str, str], bool | None] = {}

    def why_older(self, new: Entry, present: Entry | None) -> str | None:
        """Why `new` should not replace `present`, if it should not."""
        if present is None:
            return None
        if new.release and present.release and new.release != present.release:
            lower = rank(new.release) < rank(present.release)
            return f"the newer release {present.version} is published there" if lower else None
        if not new.commit or not present.commit or new.commit == present.commit:
            return None
        pair = new.commit, present.commit
        if pair not in self._ancestry:
            self._ancestry[pair] = self._is_ancestor(*pair)
        older = self._ancestry[pair]
        # Each push to a pull request gets a merge commit of its own, with no line from one to the next.
        if (older is None or (not older and new.kind == "preview")) and new.date and present.date:
            older = datetime.fromisoformat(new.date) < datetime.fromisoformat(present.date)
        return f"the newer commit {present.commit[:7]} is published there" if older else None

    def _is_ancestor(self, new: str, present: str) -> bool | None:
        # The usual merge, which a clone of depth 1 can answer without fetching.
        if self._project.git.commit_of(new):
            header = self._project.git("cat-file", "commit", new).partition("\n\n")[0]
            if f"parent {present}" in header.splitlines():
                return False
        return source.is_ancestor(self._project, new, present)
