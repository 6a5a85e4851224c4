"""Looks at the published site and the tags, for what the workflows' first run must allow for."""

import re
from dataclasses import dataclass

from docbuild import settings, source
from docbuild.environment.recipe import files
from docbuild.errors import DocbuildError
from docbuild.pipeline.editing.published import open_site
from docbuild.progress import log
from docbuild.records import Project
from docbuild.site import foreign
from docbuild.source.ref_names import split_tag

ROOT_LINE = 'root = "stable"'


@dataclass(frozen=True)
class Found:
    """What the publishing branch holds."""

    unversioned: bool = False  #: A Sphinx site at the root.
    folders: bool = False  #: Other tools' versions.
    tags: tuple[str, ...] = ()  #: Those that docbuild has published, which show how releases are named.


def look_at_site(project: Project) -> Found:
    try:
        with open_site(project) as site:
            top = {path for path in site.files("") if "/" not in path} - site.written
            origins = {entry.origin for entry in site.manifest.versions}
    except DocbuildError as error:
        log.warning(
            f"{error.cause} If {project.settings.branch} holds docs already, run `docbuild adopt --push` "
            f"before the workflows' first run; for a site with no versions, set `{ROOT_LINE}` before that."
        )
        return Found()
    return Found(foreign.is_sphinx_site(top), "found" in origins, tuple(site.manifest.release_tags))


def place_of_settings(project: Project) -> str | None:
    """Where a setting is to be added, in words, if the project has settings."""
    if (project.root / "docbuild.toml").exists():
        return "at the top of docbuild.toml"
    has_table = "tool.docbuild" in files.text(project.root / "pyproject.toml")
    if has_table or settings.load(project.root) != settings.Settings():
        return "under [tool.docbuild] in pyproject.toml"
    return None


def tag_prefixes(project: Project, found: Found) -> list[str]:
    """What may come before the version in a tag, if each release so far has a name there."""
    try:
        names = {_name_in(tag) for tag in source.release_tags(project, (), found.tags)}
    except DocbuildError as error:
        log.debug(error)
        return []
    return [] if "" in names else [name + mark for name in sorted(names) for mark in ("", "v")]


def _name_in(tag: str) -> str:
    """`mylib-` of `mylib-v1.2`, and nothing of `v1.2` or `release-1.2`."""
    before = (split_tag(tag) or ("", ""))[0]
    is_plain = re.fullmatch(r"(?i)((rel|releases?|version)[-_/]?)?[vr]?[-_.]?", before)
    return "" if is_plain else before.removesuffix("v")
