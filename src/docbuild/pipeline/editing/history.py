"""Derives the history of the API from the versions that the site has now."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from packaging.version import Version

from docbuild import cache, source
from docbuild.content import inventory
from docbuild.history.timeline import follows_directly
from docbuild.pipeline.editing.contents import SiteContents
from docbuild.publish.objects import Node
from docbuild.records import Api
from docbuild.site import api_record, foreign
from docbuild.site.manifest import Entry, Stop
from docbuild.site.names import HISTORY, api_path

# Raise this when the same versions would give other files.
_METHOD = 1


def write(contents: SiteContents) -> None:
    """Nothing is read unless some version's API has changed."""
    manifest = contents.manifest
    releases, tip = _releases(contents), manifest.get(manifest.default_branch or "")
    entries = [*releases, *([tip] if tip and tip.kind == "branch" else [])]
    sources = {entry.name: node for entry in entries if (node := _source(contents, entry.name))}
    if len(sources) < 2 or not manifest.history:
        contents.put(HISTORY, None)
        contents.manifest = replace(manifest, timeline=(), timeline_key="")
        return
    line = entries if tip and not any(_has_passed(release, tip) for release in releases) else releases
    inputs = _METHOD, sources, [(entry.name, entry.release, entry.release and entry.date) for entry in line]
    if manifest.timeline_key == cache.key(inputs, contents.get(HISTORY)):
        return
    from docbuild.history import files, lineages

    contents.objects.download(node.oid for node in sources.values())
    apis = {name: api for name in sources if (api := read_api(contents, name)).objects}
    line = [entry for entry in line if entry.name in apis]
    wanted = {}
    if len(apis) > 1:
        finals_last = sorted(apis, key=lambda name: _is_final(contents.entry(name)))
        names = files.name_files({name: apis[name] for name in finals_last})
        earlier = {entry.name for before, entry in pairwise(line) if _is_earlier(entry, before)}
        traced = lineages.trace({entry.name: apis[entry.name] for entry in line}, earlier)
        wanted = {f"names/{name}": data for name, data in names.items()}
        wanted |= {f"pages/{name}": data for name, data in files.page_files(traced, line[0].name).items()}
    stored = {node.oid for node in contents.files(HISTORY).values()}
    nodes = contents.objects.add_files(wanted.items(), stored)
    contents.put(HISTORY, contents.objects.add_folder(nodes) if nodes else None)
    timeline = tuple(_stops(contents, line)) if nodes else ()
    contents.manifest = replace(
        manifest, timeline=timeline, timeline_key=cache.key(inputs, contents.get(HISTORY))
    )


def read_api(contents: SiteContents, name: str) -> Api:
    """From the version's record, else from its inventory, which knows no parameters."""
    from docbuild.history.api import documented

    recorded = api_record.load(contents.read(api_path(name)))
    return recorded or Api(documented(inventory.objects(contents.read(f"{name}/{inventory.FILE}")), {}))


def record_from_pages(contents: SiteContents, name: str) -> None:
    """Give a record to a version that has none. Its pages should be downloaded."""
    from docbuild.history.api import from_pages

    if not contents.get(api_path(name)):
        api = from_pages(lambda path: contents.read(f"{name}/{path}"))
        if api.objects:
            contents.write(api_path(name), api_record.dump(api))


def _source(contents: SiteContents, name: str) -> Node | None:
    return contents.get(api_path(name)) or contents.get(f"{name}/{inventory.FILE}")


def _releases(contents: SiteContents) -> list[Entry]:
    """From the oldest, each version once. A pre-release counts until a higher final release has come."""
    found: dict[Version, Entry] = {}
    for entry in contents.manifest.versions:
        if entry.release and (_is_final(entry) or not any(map(_is_final, found.values()))):
            found.setdefault(Version(entry.release.public), entry)
    return [*found.values()][::-1]


def _is_final(entry: Entry) -> bool:
    return bool(entry.release and not entry.release.is_prerelease)


def _is_earlier(entry: Entry, other: Entry) -> bool:
    dates = [datetime.fromisoformat(each.date) for each in (entry, other) if each.date]
    return len(dates) == 2 and dates[0] < dates[1]


def _has_passed(release: Entry, branch: Entry) -> bool:
    """Whether the branch's pages are too old to show what came after. A hotfix may not come from it."""
    number = release.release
    is_hotfix = bool(number and number.micro and (number.major or number.minor))
    return not is_hotfix and (_is_earlier(branch, release) or bool(release.date and not branch.date))


def _stops(contents: SiteContents, line: list[Entry]) -> Iterator[Stop]:
    line = [entry if entry.commit else foreign.exact_release(entry, contents.read) for entry in line]
    tagged = source.known_releases(contents.project, contents.manifest.release_tags)
    for earlier, entry in pairwise([line[0], *line]):
        if not (earlier.release and entry.release):
            yield Stop(entry.name, "", False)
            continue
        depth = (entry.name.count(".") + 1) * entry.version.startswith(f"{entry.name}.")
        is_direct = follows_directly(earlier.release, entry.release, depth, tagged)
        yield Stop(entry.name, entry.name if depth and is_direct else entry.version, is_direct)
