"""Reads a repository's workflows, and tells which of them docbuild wrote."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docbuild.environment.recipe import files
from docbuild.errors import DocbuildError
from docbuild.pipeline.workflows.rendering import DOCS, NAMES, PAGES, PREVIEW, REPUBLISH, scope
from docbuild.records import Project
from docbuild.text import decode, load_yaml

FOLDER = ".github/workflows"
# People rename and edit these files, so each is known by what it does. Every docbuild's have these marks.
_INSTALLS = r"Install docbuild|sphinx-docbuild @|DOCBUILD_SOURCE"
_MARKS = {
    PREVIEW: (_INSTALLS, r"docbuild (publish|delete) .*pr-"),
    REPUBLISH: (_INSTALLS, r"docbuild publish .*--from"),
    DOCS: (_INSTALLS, r"docbuild publish"),
    PAGES: (r"Deploy and wait", r"pages/builds"),
}


@dataclass(frozen=True)
class Workflow:
    """A workflow, or a local action."""

    path: Path
    text: str
    data: dict[str, Any] | None  #: None if it is not valid YAML.

    @classmethod
    def read(cls, path: Path) -> "Workflow":
        try:
            data = load_yaml(path, "bad-settings", "")
        except DocbuildError:
            data = None
        with path.open("rb") as file:
            return cls(path, decode(file.read(1 << 20)), data)

    @property
    def code(self) -> str:
        """The text without its lines of comment."""
        return re.sub(r"(?m)^[ \t]*#.*", "", self.text)

    @property
    def role(self) -> str | None:
        """Its usual name, if it is one of docbuild's."""
        code = self.code
        return next((name for name, marks in _MARKS.items() if all(re.search(m, code) for m in marks)), None)

    def serves(self, project: Project) -> bool:
        """Whether it is for this project, and not for another in the same repository."""
        if self.data is None:
            return True
        if self.role == PAGES:
            return files.string(_first_step(self.data), "env", "BRANCH") == project.settings.branch
        return Path(files.string(self.data, "defaults", "run", "working-directory")) == project.folder


def _first_step(data: dict[str, Any]) -> Any:
    return next(iter(files.items(data, "jobs", "pages", "steps")), None)


def read_all(project: Project) -> list[Workflow]:
    paths = sorted((project.git.root / FOLDER).glob("*"))
    return [Workflow.read(path) for path in paths if path.suffix in (".yml", ".yaml") and path.is_file()]


def file_names(project: Project, workflows: list[Workflow]) -> dict[str, str]:
    """For each usual name, that of the file which docbuild wrote before, else one that is free."""
    ours = {one.role: one.path.name for one in reversed(workflows) if one.role and one.serves(project)}
    # docs.yaml beside docs.yml would confuse people, and Docs.yml is the same file on some systems.
    taken = {path.stem.casefold() for path in (project.git.root / FOLDER).glob("*")}

    def free(name: str) -> str:
        stem = name.removesuffix(".yml")
        other = stem.replace("docs", "docbuild") + scope(project)
        stems = itertools.chain((stem, other), (f"{other}-{number}" for number in itertools.count(2)))
        return next(stem for stem in stems if stem.casefold() not in taken) + ".yml"

    return {name: ours.get(name) or free(name) for name in NAMES}
