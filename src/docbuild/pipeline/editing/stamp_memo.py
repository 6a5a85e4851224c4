"""Remembers what each file became under a shared stamp, so that a merge stamps only those that changed."""

import json
from collections.abc import Container, Mapping
from contextlib import suppress

from docbuild import cache
from docbuild.records import Project
from docbuild.source.layout import project_name
from docbuild.stamp import Stamper

#: For each path, the git object and its size.
Stamped = Mapping[str, tuple[str, int]]


class StampMemo:
    def __init__(self, project: Project, stamper: Stamper, digests: Mapping[str, str]) -> None:
        """`digests` are those of the files before stamping."""
        self._stamper, self._digests, self._key = stamper, digests, stamper.lasting_key()
        self._name = cache.key(project_name(project), project.settings.prefix, stamper.label.name)
        self._last: dict[str, list[str]] = {}

    def load(self, stored: Container[str]) -> Stamped:
        """The files that would come out as one of the objects that are `stored`."""
        if self._key:
            with cache.entry("stamps", self._name) as entry, suppress(OSError, ValueError):
                check, _, text = (entry / "memo").read_text(encoding="utf-8").partition(" ")
                self._last = json.loads(text) if check == cache.key(self._key, text) else {}
        return {
            path: (oid, int(size))
            for path, (digest, oid, size) in self._last.items()
            if digest == self._digests.get(path) and oid in stored
        }

    def save(self, files: Stamped) -> None:
        alone = filter(self._stamper.stands_alone, files) if self._key else ()
        now = {path: [self._digests[path], files[path][0], str(files[path][1])] for path in alone}
        if now and now != self._last:
            with cache.entry("stamps", self._name) as entry:
                text = json.dumps(now)
                (entry / "memo").write_text(f"{cache.key(self._key, text)} {text}", encoding="utf-8")
