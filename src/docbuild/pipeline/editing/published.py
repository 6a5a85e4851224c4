"""Opens the published site, to read it or to change it in one commit."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import PurePosixPath

from docbuild import source, stamp
from docbuild.errors import UsageError
from docbuild.pipeline.editing import site_root
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.rebase import rebase
from docbuild.pipeline.editing.settling import settle
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.progress import log
from docbuild.publish.branch import Branch, Outcome
from docbuild.publish.tree import Tree
from docbuild.records import Api, Project
from docbuild.settings import PACKAGING_FILES
from docbuild.site import address, api_record, limits
from docbuild.site.manifest import Entry, Manifest
from docbuild.site.names import ASSETS, MANIFEST, STABLE, api_path
from docbuild.source.ref_names import folder_name

SQUASH = "Squash the site's history"
_SITE_MARKS = frozenset({".nojekyll", "index.html", "_config.yml", "CNAME"})


class Site:
    """The publishing branch while a command works with it."""

    def __init__(self, project: Project, branch: Branch, how: ChangeOptions) -> None:
        self.project, self.branch, self.how = project, branch, how

    def read(self) -> SiteContents:
        """Fetch the site as it stands, and refuse now what a change would refuse later."""
        contents = self._contents(self.branch.read(push=self.how.push))
        if not self.how.push and not self.how.dry_run:
            self.branch.require_free()
        return contents

    def change(self, edit: Callable[[SiteContents], str | None], *, squash: bool = False) -> Outcome:
        """Commit what `edit` does. It returns the message, or None if it has nothing to do.

        It runs again on the new tip whenever another publisher gets there first.
        """
        last: SiteContents | None = None

        def apply(tree: Tree) -> str:
            nonlocal last
            last = self._contents(tree)
            message = edit(last)
            if message is not None:
                settle(last)
            return message or SQUASH

        outcome = self.branch.change(apply, push=self.how.push, dry_run=self.how.dry_run, squash=squash)
        if last and outcome.changed:
            if (stable := last.manifest.stable) and last.stored.aliases.get(
                STABLE, stable.name
            ) != stable.name:
                moves = "would move" if self.how.dry_run else "moves"
                log.info(f"stable {moves} from {last.stored.aliases[STABLE]} to {stable.name}.")
            for notice in last.notices:
                log.warning(notice)
            limits.warn_of_size(last.manifest)
            if outcome.pushed and last.manifest.url:
                log.info(f"The site's address is {last.manifest.url}")
        return outcome

    def _contents(self, tree: Tree) -> SiteContents:
        settings = self.project.settings
        contents = SiteContents(
            self.project, tree, settings.prefix, partial(self.branch.history, tree.commit)
        )
        if contents.is_new:
            self._refuse_source_branch(tree)
            self._refuse_nesting(tree)
        default = self._default_branch
        contents.manifest = replace(
            contents.manifest,
            url=self._address(contents, contents.read("CNAME")),
            default_branch=folder_name(default) if default else contents.manifest.default_branch,
            redirects=settings.redirects,
            alias_style=settings.aliases,
            root=settings.root,
            history=settings.history,
        )
        stored, now = contents.stored, contents.manifest
        kept = replace(
            now,
            redirects={**now.redirects, **stored.redirects},
            alias_style=stored.alias_style if now.alias_style == Manifest.alias_style else now.alias_style,
            root=stored.root if now.root == Manifest.root else now.root,
            history=stored.history and now.history,
        )
        # A maintenance branch or an old tag has the settings of its day, or none.
        if kept != now and default and not source.is_on(self.project, default):
            contents.manifest = kept
        return contents

    def _address(self, contents: SiteContents, cname: bytes | None) -> str | None:
        settings = self.project.settings
        return (
            settings.url
            or address.from_cname(cname, "")
            or address.from_cname(contents.tree.read("CNAME"), settings.prefix)
            or address.from_remote(self.branch.remote.url, settings.prefix)
            or contents.manifest.url
        )

    def learn_address(self, contents: SiteContents, read: site_root.Reader, built: Collection[str]) -> None:
        """Before the versions in `built` are stamped, take the site's address from the docs' own word."""
        speakers = [name for name in site_root.suppliers(contents) if name in built]
        if self.project.settings.url or not speakers:
            return
        url, present = contents.manifest.url, contents.get("CNAME")
        is_free = not contents.prefix and (
            not present or present.oid == contents.manifest.written.get("CNAME")
        )
        if is_free and (cname := site_root.domain(contents, read)):
            url = self._address(contents, cname)
        base = stamp.own_base("index.html", read(speakers[0], "index.html") or b"")
        meant = base and address.from_base(base, contents.prefix)
        url = url or meant or None
        if base and url and url != contents.stored.url and (url == meant or not address.is_same(url, meant)):
            contents.notices.append(
                f"`html_baseurl` is {base}, and canonical links take the site to be at {url}. "
                "If it is not, set `url`."
            )
        contents.manifest = replace(contents.manifest, url=url)

    @cached_property
    def _default_branch(self) -> str | None:
        return source.default_branch(self.project)

    def _refuse_nesting(self, tree: Tree) -> None:
        parts = PurePosixPath(self.project.settings.prefix).parts
        for depth, part in enumerate(parts):
            outer = "/".join(parts[:depth])
            if MANIFEST in tree.listing(outer) and (
                part == ASSETS or SiteContents(self.project, tree, outer).stored.resolve(part)
            ):
                raise UsageError(
                    "path-taken",
                    f"The prefix lies in {part}, a folder that another site on this branch replaces whole.",
                    "Choose another `prefix`. To publish to a version's folder, use --name.",
                )

    def _refuse_source_branch(self, tree: Tree) -> None:
        name, top = self.project.settings.branch, tree.listing("")
        current = self.project.git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/")
        is_default = self.branch.local == name == self._default_branch
        is_current = self.branch.local == name == current
        has_code = any(map(tree.get, (*PACKAGING_FILES, "docs/conf.py")))
        is_no_site = _SITE_MARKS.isdisjoint(top)
        # One sign is not enough: a site may be checked out, or have begun as a copy of the source.
        if is_default or is_current + has_code + is_no_site >= 2:
            raise UsageError(
                "source-branch",
                f"{name} holds the project's source, so it cannot be the publishing branch.",
                "Leave `branch` at gh-pages, or name another branch that holds only the site.",
            )


@contextmanager
def working_on(project: Project, how: ChangeOptions) -> Iterator[Site]:
    settings = project.settings
    with closing(Branch(project.git, settings.branch, settings.remote, partial(rebase, project))) as branch:
        yield Site(project, branch, how)


class PublishedSite:
    """One state of the site, read-only and thread-safe. Paths are from the site's root."""

    def __init__(self, contents: SiteContents) -> None:
        self._contents = contents
        self.manifest: Manifest = contents.manifest
        self.prefix = contents.prefix
        #: The branch's tip; None when there is no publishing branch.
        self.commit = contents.tree.commit

    @property
    def written(self) -> set[str]:
        """The files outside the versions' folders that are docbuild's."""
        return {*self.manifest.written, *self._contents.root_record.written}

    def entry(self, name: str) -> Entry:
        """The version with this name or alias; an error if there is none."""
        return self._contents.entry(name)

    def files(self, folder: str) -> list[str]:
        """The paths of the files below `folder`, from there."""
        return sorted(path for path, node in self._contents.files(folder).items() if node.is_file)

    def download(self, folder: str) -> None:
        """Call this before reading many of a folder's files, which a CI clone would fetch one by one."""
        self._contents.objects.download(
            node.oid for node in self._contents.files(folder).values() if node.is_file
        )

    def api(self, name: str) -> Api | None:
        """A version's API with its parameters, if that is on record."""
        return api_record.load(self.read(api_path(name)))

    def is_folder(self, path: str) -> bool:
        node = self._contents.get(path)
        return bool(node and node.is_folder)

    def read(self, path: str) -> bytes | None:
        """The file at `path`, or None if there is none."""
        return self._contents.read(path)


@contextmanager
def open_site(project: Project) -> Iterator[PublishedSite]:
    """The site as it stands: the remote's branch, with local commits that are not pushed yet."""
    with working_on(project, LOCALLY) as site:
        yield PublishedSite(SiteContents(project, site.branch.read(), project.settings.prefix))
