"""Writes the files that count at the site's root: docbuild's own, and those that a build made for it."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote, urlsplit

from docbuild import stamp
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.pipeline.editing.messages import listed
from docbuild.site import address, host_redirects
from docbuild.site.names import ASSETS, STABLE, counts_only_at_root, is_site_file
from docbuild.site.rootfiles import not_found_head, root_files
from docbuild.text import decode

_NO_PAGE = re.compile(r"\*|\$rest|^/?en/(latest|stable)/")
#: Gives a file of a version, by that version's name and the file's path.
Reader = Callable[[str, str], bytes | None]


def write(contents: SiteContents) -> None:
    manifest = contents.manifest
    pages = contents.files(manifest.home) if manifest.home else {}
    wanted = root_files(
        manifest,
        pages,
        contents.templates,
        contents.project.settings.head,
        _base(contents.prefix),
        lambda name: contents.tree.listing(contents.path(name)),
    )
    wanted |= _from_builds(contents) | _own_not_found_page(contents)
    written, left, earlier = {}, [], _from_earlier_build(contents)
    for path in sorted(wanted.keys() | manifest.written.keys()):
        present = contents.get(path)
        oid = contents.objects.identify(wanted[path]) if path in wanted else None
        ours = path.startswith(f"{ASSETS}/") or not present
        if present and not ours and present.oid not in (oid, manifest.written.get(path), earlier.get(path)):
            left += [path] * bool(oid)
        elif oid:
            contents.write(path, wanted[path])
            written[path] = oid
        elif path == "CNAME" and present:  # Without it the site would leave its domain.
            written[path] = present.oid
        else:
            contents.put(path, None)
    contents.manifest = replace(manifest, written=written)
    if left:
        contents.standing.append(
            f"Left {', '.join(left)} alone, which docbuild did not write. "
            + "On GitHub Pages, `redirects` needs docbuild's 404.html. "
            * ("404.html" in left and bool(manifest.redirects))
            + "To have docbuild's own, remove yours from the branch or run `docbuild adopt --force`."
        )
    if idle := [old for old in manifest.redirects if _NO_PAGE.search(old)]:
        contents.standing.append(
            f"`redirects` has {listed(idle)}, which does nothing. Name each page from its version's folder, "
            "with no `*` and no `/en/latest/`."
        )
    _write_redirects(contents)


def _from_earlier_build(contents: SiteContents) -> dict[str, str]:
    """The ids of the adopted site's files that the docs still build, and so were built then."""
    adopted = contents.root_record.adopted if contents.manifest.root == STABLE else {}
    return {
        path: adopted[path]
        for name in suppliers(contents)
        for path in filter(is_site_file, adopted)
        for built in (stamp.NOT_FOUND_PAGES if path == "404.html" else [path])
        if contents.get(f"{name}/{built}") and path != "CNAME"
    }


def suppliers(contents: SiteContents) -> list[str]:
    """The versions that speak for the whole site: the default branch, then the one that the root leads to."""
    manifest = contents.manifest
    entries = manifest.get(manifest.default_branch or ""), manifest.home_entry
    return [*{entry.name: None for entry in entries if entry and entry.commit and entry.kind != "preview"}]


def domain(contents: SiteContents, read: Reader) -> bytes | None:
    """The docs' own CNAME, if it is fit for the root. sphinx.ext.githubpages writes one for any host."""
    for name in suppliers(contents):
        if data := read(name, "CNAME"):
            url = address.from_cname(data, "")
            base = stamp.own_base("index.html", read(name, "index.html") or b"")
            meant = contents.project.settings.url or (base and address.from_base(base, "")) or url
            return data if url and not address.is_shared_host(url) and address.is_same(url, meant) else None
    return None


def paths_from_builds(contents: SiteContents) -> dict[str, str]:
    """Each file that counts only at the root, with the version that supplies it."""
    return {
        path: name
        for name in reversed(suppliers(contents))
        for path, node in contents.files(name).items()
        if counts_only_at_root(path) and node.is_file
    }


def _from_builds(contents: SiteContents) -> dict[str, bytes]:
    paths = paths_from_builds(contents)
    if contents.prefix:
        if idle := [path for path in sorted(paths) if not contents.tree.get(path) and not contents.get(path)]:
            contents.standing.append(
                f"The docs have {listed(idle)}, which counts only at the host's root. "
                "The site lies under a prefix, so copy that there yourself."
            )
        return {}
    found = {path: contents.read(f"{name}/{path}") or b"" for path, name in paths.items()}
    if "CNAME" in found and not domain(contents, lambda name, path: contents.read(f"{name}/{path}")):
        del found["CNAME"]
        contents.standing.append(
            "The docs' CNAME does not name a domain that has this site at its root, so it is not used. "
            "Correct it, or `html_baseurl` or `url`, if the site has a domain of its own."
        )
    return found


def _own_not_found_page(contents: SiteContents) -> dict[str, bytes]:
    manifest, templates = contents.manifest, contents.templates
    if templates and (templates / "404.html").is_file():
        return {}
    for name in reversed(suppliers(contents)):
        for path in stamp.NOT_FOUND_PAGES:
            if page := contents.read(f"{name}/{path}"):
                root = urlsplit(manifest.url).path if manifest.url else _base(contents.prefix)
                if not manifest.url:
                    contents.standing.append(
                        f"404.html takes the site to be at {root}. If it is not, set `url`."
                    )
                is_home = manifest.home_entry == manifest.get(name)
                folder = "" if is_home and manifest.root == STABLE else manifest.home if is_home else name
                head = not_found_head(templates, contents.project.settings.head)
                place = root + _base(folder or "")[1:]
                return {"404.html": stamp.for_any_address(path, page, contents.files(name), place, head)}
    return {}


def _base(folder: str) -> str:
    return f"/{quote(folder)}/" if folder else "/"


def _write_redirects(contents: SiteContents) -> None:
    manifest = contents.manifest
    # The host's root is the top of the branch, unless the address says that it is the site's own folder.
    is_own_root = bool(manifest.url) and urlsplit(manifest.url or "").path == "/"
    file = contents.path(host_redirects.FILE) if is_own_root else host_redirects.FILE
    base, old = _base("" if is_own_root else contents.prefix), decode(contents.tree.read(file) or b"")
    names = (name for name in suppliers(contents) if contents.get(f"{name}/{host_redirects.FILE}"))
    supplied = next((contents.read(f"{name}/{host_redirects.FILE}") for name in names), None)
    lines = decode(supplied or b"").strip().splitlines()
    # An earlier site has the docs' own lines too, and they must change when the docs do.
    own = "".join(line for line in old.splitlines(True) if not line.strip() or line.rstrip() not in lines)
    # Above a prefix lies someone else's site, which gets no new file unasked.
    if base == "/" or old or lines or manifest.redirects:
        top = contents.tree.listing(contents.path(manifest.home)) if manifest.home else {}
        entries = sorted(name + "/" * node.is_folder for name, node in top.items())
        rules = host_redirects.rules(manifest, entries, lambda path: bool(contents.get(path)), base)
        at = next((at for at, line in enumerate(lines) if line.split()[:1] == ["/*"]), len(lines))
        lines[at:at] = rules
    present = contents.tree.get(file)
    if (new := host_redirects.merged(own, lines, base)) != old and (not present or present.is_file):
        contents.tree.put(file, contents.objects.add_file(new.encode()) if new else None)
