"""Stamps one build into its version's folder, and tells which pages really changed."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import takewhile

from docbuild import cache, stamp
from docbuild.paths import is_page, walk
from docbuild.pipeline.editing import additions
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.stamp_memo import Stamped, StampMemo
from docbuild.progress import stage
from docbuild.publish.objects import FILE, Node
from docbuild.records import Api, Build, Label, Revision
from docbuild.site import api_record, limits, storage
from docbuild.site.manifest import Entry
from docbuild.site.names import api_path, digests_path, packages_path


@dataclass(frozen=True)
class PageChanges:
    """The pages whose content differs from the version's previous publication, stamps aside."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


def entry_for(revision: Revision, text: str = "") -> Entry:
    """The manifest's entry for a revision whose stamp is `text`."""
    return Entry(
        name=revision.name,
        kind=revision.kind,
        version=(revision.kind == "release" and revision.version) or text,
        stamp=text,
        commit=revision.commit,
        ref=revision.ref,
        date=revision.date.isoformat(),
    )


class NewVersion:
    """A build on its way to the site. It keeps its stamped folder for a retry on a newer tip."""

    def __init__(self, build: Build, *, shared: bool, ahead: Mapping[str, Stamped]) -> None:
        """`ahead` has files that are git objects already."""
        self.build, self._ahead = build, dict(ahead)
        shared = shared and build.revision.kind != "release"
        self.entry = replace(entry_for(build.revision, build.rendered.stamp), shared=shared)
        self._stamped: dict[Label, tuple[Node, int]] = {}

    @cached_property
    def digests(self) -> dict[str, str]:
        """A checksum of each file before stamping."""
        found, folder = dict(self.build.rendered.digests), self.build.rendered.folder
        for path in () if found else walk(folder):
            with open(os.path.join(folder, path), "rb", buffering=0) as opened:
                limits.check_file(self.entry.name, path, os.fstat(opened.fileno()).st_size)
                data = opened.read()
            found[path] = hashlib.sha256(data).hexdigest()[:16]
        return dict(sorted(found.items()))

    @cached_property
    def _api(self) -> Api:
        from docbuild.history.api import from_pages

        return self.build.rendered.api or from_pages(self.read)

    def read(self, path: str) -> bytes | None:
        """One of the build's files, before it has a place on the site."""
        return stamp.Stamper(self.build.rendered, Label(self.entry.stamp)).file(path)

    def place(
        self, contents: SiteContents, present: Entry | None, label: Label, *, force: bool
    ) -> PageChanges | None:
        """Write the version over `present`. None means that the site has this very build already."""
        name = self.entry.name
        own: Node | None
        old_folder, old_packages = contents.get(name), contents.get(packages_path(name))
        contents.write(packages_path(name), storage.dump_packages(self.build.packages))
        same_packages = contents.get(packages_path(name)) == old_packages
        if self._api.objects:
            contents.write(api_path(name), api_record.dump(self._api))
        else:
            contents.put(api_path(name), None)
        planned = contents.entry(name)

        def is_present(entry: Entry) -> bool:
            return present is not None and entry == replace(present, aliases=entry.aliases, digest="")

        # Canonical links follow `stable`, but a new release is no reason to rewrite an old version.
        if present and not force and present.digest == self._digest(label, old_folder):
            own, folder, size = None, old_folder, present.size
        else:
            own, size = self._stamp(contents, label)
            if present and present.commit == self.entry.commit:  # A machine without LaTeX loses no PDF.
                earlier = contents.objects.listing(old_folder)
                kept = {path: earlier[path] for path in self.build.rendered.left_out if path in earlier}
                if kept:
                    contents.notices.append(f"{name} keeps its earlier {', '.join(kept)}.")
                    own = contents.objects.updated(own, kept)
                    size += contents.objects.size([node.oid for node in kept.values()])
            folder = additions.kept(contents, name, own) if present else own
        entry = replace(planned, size=size)
        if present and folder == old_folder and is_present(entry) and same_packages:
            contents.manifest = contents.manifest.with_entry(replace(entry, digest=present.digest))
            return None
        changes = self._changes(contents, folder) if present else PageChanges()
        contents.put(name, folder)
        if own:
            additions.record(contents, name, own)
        contents.manifest = contents.manifest.with_entry(replace(entry, digest=self._digest(label, folder)))
        # Only where a merge rewrites every page is it worth keeping these to tell the real changes.
        if entry.kind == "release" or entry.shared:
            contents.put(digests_path(name), None)
        else:
            pages = {path: digest for path, digest in self.digests.items() if is_page(path)}
            contents.write(digests_path(name), storage.dump_digests(pages))
        return changes

    def _digest(self, label: Label, folder: Node | None) -> str:
        placeholders = [astuple(placeholder) for placeholder in self.build.rendered.placeholders]
        return cache.key(self.digests, placeholders, astuple(replace(label, stable=frozenset())), folder)

    def _stamp(self, contents: SiteContents, label: Label) -> tuple[Node, int]:
        if label not in self._stamped:
            name = self.entry.name
            stage(f"Stamping {name}")
            limits.warn_of_case(name, self.digests)
            memo = StampMemo(contents.project, name) if self.entry.shared else None
            files = self.stamp_files(contents, label, memo.files if memo else {})
            if memo:
                memo.save(files)
            folder = contents.objects.add_folder({path: Node(FILE, each.oid) for path, each in files.items()})
            self._stamped[label] = folder, sum(each.size for each in files.values())
        return self._stamped[label]

    def stamp_files(
        self,
        contents: SiteContents,
        label: Label,
        earlier: Mapping[str, Stamped],
        goes_on: Callable[[str], bool] = bool,
    ) -> dict[str, Stamped]:
        """Make each file a git object, unless that was done ahead, or `earlier` and the site has it."""
        name, stamper = self.entry.name, stamp.Stamper(self.build.rendered, label)
        stored = {node.oid for node in contents.files(name).values()}
        inputs = {
            path: stamper.inputs(path, self.digests.get(path, "")) for path in (*self.digests, *stamper.added)
        }
        ready = {path: each for path, each in earlier.items() if each.oid in stored} | self._ahead
        known = {
            path: each for path, each in ready.items() if each.inputs and each.inputs == inputs.get(path)
        }
        sizes = {}

        def files() -> Iterator[tuple[str, bytes]]:
            for path in takewhile(goes_on, sorted(inputs.keys() - known.keys())):
                data = stamper.read(path)
                sizes[path] = len(data)
                limits.check_file(name, path, len(data))
                yield path, data

        nodes = contents.objects.add_files(files(), stored)
        return known | {path: Stamped(inputs[path], node.oid, sizes[path]) for path, node in nodes.items()}

    def _changes(self, contents: SiteContents, folder: Node | None) -> PageChanges:
        name, read = self.entry.name, contents.objects.read
        old, new = (
            {path: node.oid for path, node in files.items() if is_page(path) and node.is_file}
            for files in (contents.files(name), contents.objects.files(folder))
        )
        changed = [path for path in new if path in old and old[path] != new[path]]
        if (digests := storage.load_digests(contents.read(digests_path(name)))) is not None:
            changed = [path for path in changed if digests.get(path) != self.digests.get(path)]
        else:
            contents.objects.download(old[path] for path in changed)
            marks = self.build.rendered.placeholders
            changed = [
                path for path in changed if not stamp.same_content(read(old[path]), read(new[path]), marks)
            ]
        return PageChanges(
            *(tuple(sorted(paths)) for paths in (new.keys() - old.keys(), changed, old.keys() - new.keys()))
        )
