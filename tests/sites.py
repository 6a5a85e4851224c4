"""Publishes small builds that are made by hand, so that tests of the branch need no Sphinx."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from docbuild import source
from docbuild.pipeline.building import bundle
from docbuild.pipeline.editing.placement import Placement
from docbuild.pipeline.options import ChangeOptions
from docbuild.pipeline.project import open_project
from docbuild.pipeline.publish import publish_bundles
from docbuild.records import Build, Packages, Placeholder, Rendered
from support import Repo

PUSH = ChangeOptions(push=True)
TOKEN = "0stamp0token0"


def page(text):
    return (
        f'<html><head><title>Shapes {TOKEN}</title><link href="_static/pygments.css"></head>'
        f"<body><p>{text}</p></body></html>"
    )


class Clone(Repo):
    """A clone that publishes."""

    @classmethod
    def of(cls, remote, folder, *options):
        remote.git("clone", "-q", *options, remote.root.as_uri(), folder)
        return cls(folder)

    def project(self, **flags):
        return open_project(self.root, **flags)

    def bundle(self, ref, files=None, /, **claims):
        """A bundle of `ref` with a front page that names its commit, and `files` beside it."""
        revision = replace(source.resolve(self.project(), ref), **claims)
        stamp = revision.version or f"2.0.dev0+{revision.commit[:7]}"
        folder = Path(tempfile.mkdtemp(dir=self.root.parent))
        usual = {"index.html": page(revision.commit), "api.html": page("API"), "objects.inv": b"\0inventory"}
        Repo(folder / "html").write(usual | (files or {}))
        marks = (Placeholder(TOKEN, stamp, "stamp"),)
        rendered = Rendered(folder / "html", stamp, marks, "Shapes", "html", {}, (), {})
        bundle.write(Build(revision, rendered, Packages("3.11.7", ("sphinx==8.0",))), folder / "bundle")
        return folder / "bundle"

    def publish(self, *refs, files=None, push=True, flags=None, dry_run=False, **placing):
        bundles = [ref if isinstance(ref, Path) else self.bundle(ref, files) for ref in refs]
        how = ChangeOptions(push=push, dry_run=dry_run)
        return publish_bundles(self.project(**flags or {}), bundles, how=how, placement=Placement(**placing))

    def tip(self, branch="gh-pages"):
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")

    def oid(self, path=""):
        return self.git("rev-parse", f"gh-pages:{path}")

    def show(self, path):
        return self.git("show", f"gh-pages:{path}")

    def names(self, folder=""):
        return set(self.git("ls-tree", "--name-only", f"gh-pages:{folder}").splitlines())

    def versions(self, prefix=""):
        return {entry["name"]: entry for entry in json.loads(self.show(f"{prefix}docbuild.json"))["versions"]}

    def aliases(self):
        return {alias: name for name, entry in self.versions().items() for alias in entry["aliases"]}

    def commits(self):
        return int(self.git("rev-list", "--count", "gh-pages"))

    def message(self):
        return self.git("log", "-1", "--format=%B", "gh-pages")

    def hook(self, name, script):
        path = self.root / self.git("rev-parse", "--git-path", "hooks") / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def by_hand(self, files, links=None):
        """Commit to this bare remote's gh-pages as another tool would."""
        work = Repo(tempfile.mkdtemp(dir=self.root.parent))
        work.git("init", "-q")
        if self.tip():
            work.git("pull", "-q", self.root, "gh-pages")
        for name, target in (links or {}).items():
            (work.root / name).symlink_to(target)
        work.commit(files)
        work.git("push", "-q", self.root, "HEAD:refs/heads/gh-pages")
