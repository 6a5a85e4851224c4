"""Remembers what each file became under a shared stamp, so that a merge stamps only those that changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from docbuild import cache
from docbuild.records import Project
from docbuild.source.layout import project_name


class Stamped(NamedTuple):
    inputs: str | None  #: As `Stamper.inputs` gives them.
    oid: str
    size: int


class StampMemo:
    def __init__(self, project: Project, version: str) -> None:
        self._name = cache.key(project_name(project), project.settings.prefix, version)
        self.files: Mapping[str, Stamped] = {}
        with cache.entry("stamps", self._name) as entry, suppress(OSError, ValueError):
            check, _, text = (entry / "files").read_text(encoding="utf-8").partition(" ")
            if check == cache.key(text):
                self.files = {path: Stamped(*each) for path, each in json.loads(text).items()}

    def save(self, files: Mapping[str, Stamped]) -> None:
        lasting = {path: each for path, each in files.items() if each.inputs}
        if lasting != self.files:
            with cache.entry("stamps", self._name) as entry:
                text = json.dumps(lasting)
                (entry / "files").write_text(f"{cache.key(text)} {text}", encoding="utf-8")
