"""Takes over the versions that a script, ghp-import, sphinx-multiversion or mike published."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from docbuild import source
from docbuild.errors import DocbuildError
from docbuild.pipeline.editing import additions, site_root
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.managed import Managed, apply
from docbuild.pipeline.editing.messages import listed
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import LOCALLY, ChangeOptions
from docbuild.publish.objects import LINK
from docbuild.records import Project
from docbuild.site import foreign, host_redirects
from docbuild.site.names import ASSETS, MANIFEST, STABLE, name_fault
from docbuild.site.rootfiles import root_files
from docbuild.source.ref_names import folder_name

_MIKE = "versions.json"


def adopt(project: Project, *, force: bool = False, how: ChangeOptions = LOCALLY) -> Managed:
    """Enter other tools' folders in the manifest, changing no page. `force` replaces their root files too."""

    def edit(contents: SiteContents) -> tuple[Sequence[str], str]:
        is_ours = (node := contents.get(_MIKE)) and node.oid == contents.manifest.written.get(_MIKE)
        mike = None if is_ours else foreign.mike_versions(contents.read(_MIKE))
        _copy_nested(contents)
        _copy_unversioned(contents)
        names = _adopt_folders(contents, mike or {})
        if not contents.manifest.versions:
            raise DocbuildError(
                "nothing-to-adopt",
                f"Found no version folders in {contents.prefix or 'the root'} of {project.settings.branch}.",
                "Check --branch and --prefix.",
            )
        # mike's list is taken over only if the new one will say all that it said.
        covered = mike is not None and all(map(contents.manifest.resolve, mike))
        derived = [*root_files(contents.manifest), *site_root.paths_from_builds(contents)]
        paths = derived if force else [_MIKE] * covered
        taken = {path: node.oid for path in paths if (node := contents.get(path)) and not node.is_folder}
        contents.manifest = replace(contents.manifest, written={**contents.manifest.written, **taken})
        return names, f"Adopt {listed(names) or 'the root files'}"

    with working_on(project, how) as site:
        return apply(site, edit)


def _copy_nested(contents: SiteContents) -> None:
    """sphinx-multiversion puts the branch release/1.8 two folders deep. A copy costs git nothing."""
    for outer, node in contents.tree.listing(contents.prefix).items():
        inside = contents.objects.listing(node)
        if (
            contents.manifest.resolve(outer)
            or outer in contents.copied_names
            or name_fault(outer)
            or "index.html" in inside
            or MANIFEST in inside
        ):
            continue
        for inner, folder in inside.items():
            name, files = folder_name(f"{outer}/{inner}"), contents.objects.listing(folder)
            if foreign.is_sphinx_site(files) and not contents.get(name) and not name_fault(name):
                contents.put(name, folder)
                contents.manifest = contents.manifest.with_entry(foreign.entry_for(name))
                contents.notices.append(
                    f"{outer}/{inner} is now {name}, and the old folder will not be updated. "
                    "Remove it from the branch, and the 404 page sends its readers on."
                )


def _copy_unversioned(contents: SiteContents) -> None:
    """ghp-import leaves one site at the root. As a version it stays whole, whatever takes its place there."""
    manifest, record = contents.manifest, contents.root_record
    ours = {MANIFEST, ASSETS, "CNAME", ".nojekyll", host_redirects.FILE, *manifest.written}
    top = contents.tree.listing(contents.prefix)
    folder = contents.objects.add_listing(
        {name: node for name, node in top.items() if name not in ours and not manifest.resolve(name)}
    )
    files = {
        path: node
        for path, node in contents.objects.files(folder).items()
        if path not in ours and node.oid != record.written.get(path)
    }
    if not foreign.is_sphinx_site([path for path in files if files[path].oid != record.adopted.get(path)]):
        return
    contents.root_record = replace(record, adopted={path: node.oid for path, node in files.items()})
    version = folder_name(foreign.project_and_version(contents.read("objects.inv"))[1])
    release = None if name_fault(version) else foreign.entry_for(version).release
    # As a release it would be `stable`, and hold the root for good in a project that tags none.
    is_release = release and (manifest.root != STABLE or source.has_release(contents.project, release))
    names = [version] * bool(is_release) + ["legacy"]
    has_copy = any(manifest.get(name) and not contents.entry(name).commit for name in names)
    if manifest.root != STABLE:
        has_copy = any(entry.origin != "built" for entry in manifest.versions)
    if not has_copy and (name := next((name for name in names if name not in top), None)):
        contents.put(name, contents.objects.add_folder(files))
        contents.manifest = manifest.with_entry(foreign.entry_for(name))


def _adopt_folders(contents: SiteContents, mike: Mapping[str, foreign.Listed]) -> list[str]:
    for name in mike:
        if (
            not name_fault(name)
            and contents.tree.listing(contents.path(name))
            and not contents.manifest.resolve(name)
        ):
            contents.manifest = contents.manifest.with_entry(foreign.entry_for(name))
    aliases = _aliases(contents, mike)
    for alias, name in aliases.items():
        inherited = contents.manifest.get(alias)
        contents.manifest = contents.manifest.without(alias)
        for moved in (alias, *(inherited.aliases if inherited else ())):
            contents.manifest = contents.manifest.with_alias(moved, name)
    found = [entry for entry in contents.manifest.versions if entry.origin == "found"]
    for entry in found:
        files = [node.oid for node in contents.files(entry.name).values() if node.is_file]
        entry = replace(entry, origin="adopted", size=contents.objects.size(files))
        additions.record_adopted(contents, entry.name)
        if old := mike.get(entry.name):
            entry = replace(entry, title=old.title * (old.title != entry.version), properties=old.properties)
        title = (
            contents.manifest.title
            or foreign.project_and_version(contents.read(f"{entry.name}/objects.inv"))[0]
        )
        contents.manifest = replace(contents.manifest.with_entry(entry), title=title)
    if STABLE in aliases:
        # Where the old site's choice is not the highest release, someone made it on purpose.
        pinned = contents.manifest.following_releases().aliases.get(STABLE) != aliases[STABLE]
        contents.manifest = replace(contents.manifest, stable_pinned=pinned)
    elif any(entry.name == STABLE for entry in found):
        contents.notices.append(
            "`stable` differs from every other version, so it stays a version of its own. "
            "After `docbuild delete stable` it follows the highest release."
        )
    if "latest" in aliases and "latest" not in contents.project.settings.stable_aliases:
        contents.notices.append(
            f"`latest` stays on {aliases['latest']}. "
            'To have it follow new releases, set `stable-aliases = ["latest"]`.'
        )
    return [*(entry.name for entry in found), *aliases]


def _aliases(contents: SiteContents, mike: Mapping[str, foreign.Listed]) -> dict[str, str]:
    """The links, mike's aliases, and the exact copies of releases, each with its version."""
    top = contents.tree.listing(contents.prefix)
    targets = {alias: name for name, old in mike.items() for alias in old.aliases if alias not in mike}
    releases = {
        top[e.name]: e.name for e in reversed(contents.manifest.versions) if e.release and e.name in top
    }
    for name, node in top.items():
        entry = contents.manifest.get(name)
        if node.mode == LINK:
            link = contents.objects.read(node.oid).decode("utf-8", "replace").strip()
            targets[name] = posixpath.relpath(f"/{contents.path(link)}", f"/{contents.prefix}")
        elif entry and entry.kind == "branch" and node in releases and name in (STABLE, "latest"):
            targets.setdefault(name, releases[node])
    aliases = {}
    for alias, target in targets.items():
        for _ in targets:  # A link may lead to a link, or round in a circle.
            target = targets.get(target, target)
        version = contents.manifest.resolve(target)
        if version and target not in targets and not name_fault(alias):
            if contents.is_foreign(alias) or not (contents.get(alias) or contents.manifest.resolve(alias)):
                aliases[alias] = version.name
        elif alias in top and top[alias].mode == LINK:
            contents.notices.append(f"The link {alias} leads to no version, and was left alone.")
    return aliases
