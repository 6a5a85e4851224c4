"""Makes an unpushed local commit's change again on the remote's tip."""

from dataclasses import replace

from docbuild.errors import DocbuildError
from docbuild.pipeline.editing import additions, root_copy
from docbuild.pipeline.editing.age import Ages, is_other_branch
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.settling import settle
from docbuild.progress import log
from docbuild.publish.tree import Tree
from docbuild.records import Project
from docbuild.site import host_redirects
from docbuild.site.manifest import Entry
from docbuild.site.names import ASSETS, MANIFEST, STABLE
from docbuild.text import decode


def rebase(project: Project, before: Tree, after: Tree, onto: Tree, path: str = "") -> None:
    """A three-way merge in which versions are whole and derived files are derived anew."""
    old, new, present = before.get(path), after.get(path), onto.get(path)
    if new in (old, present):
        return
    if present == old:
        onto.put(path, new)
        return
    if path.rpartition("/")[2] == host_redirects.FILE:  # docbuild's part of it is derived anew.
        was, local, remote = (
            host_redirects.users_part(decode(t.read(path) or b"")) for t in (before, after, onto)
        )
        if local in (was, remote):
            return
        if remote == was:
            onto.put(path, new)
            return
    if not (new and new.is_folder and (present is None or present.is_folder)):
        raise DocbuildError(
            "unpushed-conflict",
            f"A local commit on the publishing branch changes {path}, and so does the remote.",
            "Merge the remote's branch into the local one with git, or delete the local branch.",
        )
    names = before.listing(path).keys() | after.listing(path).keys()
    site = None
    if MANIFEST in after.listing(path):
        site = SiteContents(project, onto, path)
        names -= _rebase_site(SiteContents(project, before, path), SiteContents(project, after, path), site)
    for name in sorted(names):
        rebase(project, before, after, onto, f"{path}/{name}".lstrip("/"))
    if site:
        settle(site)


def _rebase_site(before: SiteContents, after: SiteContents, onto: SiteContents) -> set[str]:
    """Returns the names in the site's root that it has dealt with."""
    handled = {MANIFEST, ASSETS, *before.stored.aliases, *after.stored.aliases}
    handled |= {
        path for path, oid in after.stored.written.items() if (node := after.get(path)) and node.oid == oid
    }
    # An earlier site that the local commit adopted is adopted on the new tip too.
    adopted = {
        path: node.oid
        for path in {*after.root_record.adopted, *after.root_record.written}
        - before.root_record.written.keys()
        if (node := before.get(path))
    }
    onto.root_record = replace(onto.root_record, adopted={**adopted, **onto.root_record.adopted})
    before.update(dict.fromkeys(adopted.keys() & after.root_record.written.keys()))
    for side in (before, after):
        root_copy.remove(side)
        side.update(
            {path: None for path in side.stored.written if "/" in path and path.split("/")[0] != ASSETS}
        )
    for name in sorted({entry.name for entry in (*before.manifest.versions, *after.manifest.versions)}):
        old, new, present = (_bare(contents, name) for contents in (before, after, onto))
        if old == new or (new and new.origin == "found"):
            continue
        handled.add(name)
        if new is None:
            if present == old:
                onto.remove(name)
        elif reason := _obstacle(before, onto, old, new):
            log.warning(f"The unpushed local change to {name} is not carried over: {reason}.")
        else:
            additions.take(onto, after, new)

    def chosen(contents: SiteContents) -> dict[str, str]:
        aliases = contents.manifest.aliases.items()
        return {alias: name for alias, name in aliases if alias != STABLE or contents.manifest.stable_pinned}

    for alias in chosen(before).keys() - chosen(after).keys():
        if onto.manifest.aliases.get(alias) == before.manifest.aliases[alias]:
            onto.manifest = onto.manifest.without(alias)
    for alias, name in chosen(after).items() - chosen(before).items():
        taken = onto.manifest.get(alias) or (onto.is_foreign(alias) and onto.get(alias) != before.get(alias))
        if onto.manifest.get(name) and not taken:
            onto.point(alias, name, force=True)
        else:
            log.warning(f"The unpushed local alias {alias} no longer fits the site, and is not carried over.")
    for key in ("title", "url", "default_branch", "redirects", "alias_style", "root", "history"):
        if (value := getattr(after.manifest, key)) != getattr(before.manifest, key):
            onto.manifest = replace(onto.manifest, **{key: value})
    # A root file that the local commit took over is docbuild's on the new tip too.
    taken_over = {
        path: node.oid
        for path in after.stored.written.keys() - before.stored.written.keys()
        if (node := before.get(path)) and node == onto.get(path)
    }
    onto.manifest = replace(onto.manifest, written={**onto.manifest.written, **taken_over})
    return handled


def _bare(contents: SiteContents, name: str) -> Entry | None:
    entry = contents.manifest.get(name)
    return entry and replace(entry, aliases=())


def _obstacle(before: SiteContents, onto: SiteContents, old: Entry | None, new: Entry) -> str | None:
    present = _bare(onto, new.name)
    if present == old and onto.get(new.name) == before.get(new.name):
        return None
    if (
        new.name in onto.manifest.aliases
        or onto.is_foreign(new.name)
        or (present and is_other_branch(new, present))
    ):
        raise DocbuildError(
            "unpushed-conflict",
            f"A local commit publishes {new.name}, and on the remote something else now has that name.",
            "Delete the local publishing branch, then publish that version under another name.",
        )
    if present and old and new.commit == old.commit != present.commit:
        return "another commit has been published there since"
    return Ages(onto.project).why_older(new, present)
