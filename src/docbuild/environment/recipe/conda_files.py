"""Finds the conda or pixi environment that a revision's docs are built in."""

import os
from dataclasses import replace
from pathlib import Path

from docbuild import shell
from docbuild.environment.recipe import docs_tools, environment_yml, files, pixi
from docbuild.environment.recipe.conda_request import CondaRequest, name_in
from docbuild.environment.recipe.readers.context import DOCS_NAMES
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings

_FOLDERS = (".", "ci", "ci/requirements", "ci/envs", "requirements", "devtools/conda-envs", "conda")
_FORMS = ("{}", "environment-{}", "environment_{}", "{}-environment", "{}_environment", "{}_env", "env-{}")
_CREATORS = ("conda", "mamba", "micromamba")


def named(checkout: Checkout, settings: Settings) -> CondaRequest | None:
    """The environment that the `conda` setting or the Read the Docs file names."""
    if isinstance(settings.conda, str):
        if found := _read(checkout.project / settings.conda, checkout):
            return found
        raise UsageError(
            "bad-settings",
            f"`conda` names {settings.conda}, which is no environment of {checkout.revision.ref}.",
            "Name an environment.yml, or a pixi manifest that has Sphinx (in `overrides` for old versions).",
        )
    hosted = checkout.hosted
    if not (hosted and checkout.conf):
        return None
    commands = [words for words in hosted.commands if os.path.basename(words[0]) in _CREATORS]
    found = None
    for name in filter(
        None, [hosted.conda, *(n for words in commands for n in shell.values_of(words, "-f", "--file"))]
    ):
        if found := _read(checkout.root / name, checkout):
            break
        log.warning("%s names %s, which this revision does not have.", hosted.file.name, name)
    if not found and any(words[0].endswith("pixi") for words in hosted.commands):
        return _of_pixi(checkout, checkout.root, checkout.project)
    if specs := tuple(
        spec for words in commands if words[1:2] in (("install",), ("create",)) for spec in _specs(words)
    ):
        found = found or CondaRequest(hosted.file.name, ())
        channels = [
            name
            for words in commands
            for name in shell.values_of(words, "-c", "--channel")
            if name != "nodefaults"
        ]
        return replace(found, specs=found.specs + specs, channels=(*found.channels, *channels))
    return found


def _specs(words: tuple[str, ...]) -> list[str]:
    """The packages in a command such as `mamba install`, other than installers."""
    values = shell.values_of(words, "-c", "--channel", "-n", "--name", "-p", "--prefix", "-f", "--file")
    named = (word for word in words[2:] if word[:1].isalnum() and word not in values and "$" not in word)
    return [spec for spec in named if name_in(spec) not in (*_CREATORS, "pixi", "uv", "pip")]


def usual(checkout: Checkout) -> CondaRequest | None:
    """An environment that has Sphinx, in one of the usual places."""
    if checkout.conf is None:
        return None
    project, docs = checkout.project, checkout.conf.parent
    stems = [folder / "environment" for folder in (docs, docs.parent) if folder.is_relative_to(checkout.root)]
    for_docs = [project / a / form.format(b) for a in _FOLDERS for b in DOCS_NAMES[:2] for form in _FORMS]
    general = [project / name for name in ("environment", "environment-dev", "environment_dev")]
    ordered = [*(stem for stem in stems if stem.parent != project), *for_docs]
    return (
        _first(ordered, checkout) or _of_pixi(checkout, project, checkout.root) or _first(general, checkout)
    )


def _first(stems: list[Path], checkout: Checkout) -> CondaRequest | None:
    for file in (Path(f"{stem}{end}") for stem in stems for end in (".yml", ".yaml")):
        try:
            found = _read(file, checkout)
        except DocbuildError:
            if "sphinx" in files.text(file):
                raise
            continue
        if found and any(map(docs_tools.is_for_docs, [*found.names, *map(name_of, found.pip)])):
            return found
    return None


def _read(file: Path, checkout: Checkout) -> CondaRequest | None:
    file = Path(os.path.normpath(file))
    if not (file.is_relative_to(checkout.root) and os.path.isfile(file)):
        return None
    if file.suffix in (".toml", ".lock"):
        return _of_pixi(checkout, file.parent)
    return environment_yml.read(file, checkout.root)


def _of_pixi(checkout: Checkout, *folders: Path) -> CondaRequest | None:
    manifest = pixi.Manifest.find(*folders)
    name = manifest and manifest.docs_environment(checkout.hosted.commands if checkout.hosted else ())
    return manifest.request(name, checkout.root) if manifest and name else None
