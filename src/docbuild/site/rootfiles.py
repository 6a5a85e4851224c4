"""Derives the files at the site's root, and the pages of redirect aliases, from the manifest."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from docbuild.paths import DOWNLOADS, FULL_TEXT, address, downloads_among, is_page
from docbuild.site.manifest import Entry, Manifest
from docbuild.site.names import ASSETS, STABLE
from docbuild.site.templates import SiteTemplates

_PAGES = ("index.html", "404.html", "versions.html", "sitemap.xml", "llms.txt")
_ASSETS = ("docbuild.js", "docbuild.css")
_FOR_SCRIPTS = ("name", "title", "aliases", "status", "downloads")
_UNLISTED_PAGES = frozenset({"404.html", "search.html", "search/index.html"})
_SITEMAP_LIMIT = 49_999  # A sitemap holds 50,000 addresses, and one is the list of versions.


def root_files(
    manifest: Manifest,
    pages: Collection[str] = (),
    templates: Path | None = None,
    head: str = "",
    base: str = "/",
    listing: Callable[[str], Collection[str]] = lambda _: (),
) -> dict[str, bytes]:
    """Every root file but the manifest, by its path from the site's root.

    `pages` are the paths in the folder of `manifest.home`, `templates` is the project's folder of
    overrides, and `head` is the setting of that name. `base` is the site's likely path on its host.
    `listing` gives the names in a version's folder.
    """
    versions = [_describe(entry, manifest, listing(entry.name)) for entry in manifest.versions]
    context = {
        "title": manifest.title,
        "url": manifest.url,
        "base": base,
        "home": manifest.home,
        "root": manifest.root,
        "versions": versions,
        "pages": sorted(address(page) for page in pages if _is_listed(page))[:_SITEMAP_LIMIT],
        "head": head,
    }
    renderer = SiteTemplates(templates)
    for_scripts = {
        "format": 1,
        "home": manifest.home,
        "versions": [{key: item[key] for key in _FOR_SCRIPTS} for item in versions],
        "redirects": dict(sorted(manifest.redirects.items())),
        "root": manifest.root,
        "default_branch": manifest.default_branch,
        "history": [asdict(stop) for stop in manifest.timeline],
    }
    has_front_page = manifest.root == STABLE and "index.html" in pages
    return {
        **{name: renderer.render(name, context) for name in _PAGES[has_front_page:]},
        **{f"{ASSETS}/{name}": renderer.render(name, context) for name in _ASSETS},
        f"{ASSETS}/site.json": _json(for_scripts),
        "versions.json": _json([_for_mike(entry) for entry in manifest.versions]),
        "switcher.json": _json([_for_pydata(e, manifest) for e in manifest.versions if e.kind != "preview"]),
    }


def not_found_head(templates: Path | None, head: str) -> bytes:
    """What a project's own 404 page gets, so that it leads readers on as docbuild's does."""
    return SiteTemplates(templates).render("not-found.html", {}) + head.encode("utf-8", "replace")


def redirect_page(path: str, name: str, url: str | None = None, templates: Path | None = None) -> bytes:
    """The page at `path` in a redirect alias of version `name`. `url` is the site's address."""
    page = f"{quote(name)}/{address(path)}"
    context = {"target": "../" * (path.count("/") + 1) + page, "canonical": url and url + page}
    return _shared_templates(templates).render("redirect.html", context)


# An alias has a page for each of its version's, all from one template.
_shared_templates = lru_cache(maxsize=1)(SiteTemplates)


def _describe(entry: Entry, manifest: Manifest, files: Collection[str]) -> dict[str, Any]:
    """A version as templates see it. A branch's stamp is left out, so that a merge changes no root page."""
    downloads = downloads_among(files, entry.stamp) if entry.kind == "release" else {}
    return {
        "name": entry.name,
        "title": _title(entry),
        "aliases": list(entry.aliases),
        "kind": entry.kind,
        "status": _status(entry, manifest.stable),
        "downloads": [{"title": DOWNLOADS[kind], "file": file} for kind, file in downloads.items()],
        "markdown": FULL_TEXT in files,
    }


def _title(entry: Entry) -> str:
    return entry.title or (entry.kind == "release" and entry.version) or entry.name


def _status(entry: Entry, stable: Entry | None) -> str:
    if entry == stable:
        return "stable"
    if entry.kind != "release":
        return "preview" if entry.kind == "preview" else "development"
    if entry.release and stable and stable.release and entry.release < stable.release:
        return "old"
    return "prerelease" if entry.release and entry.release.is_prerelease else "other"


def _for_mike(entry: Entry) -> dict[str, Any]:
    item: dict[str, Any] = {"version": entry.name, "title": _title(entry), "aliases": list(entry.aliases)}
    properties = {"hidden": True} if entry.kind == "preview" else entry.properties
    return item | {"properties": properties} if properties else item


def _for_pydata(entry: Entry, manifest: Manifest) -> dict[str, Any]:
    stable = entry == manifest.stable
    return {
        "version": entry.version if entry.release else entry.name,
        "url": f"{manifest.url or ''}{quote(STABLE if stable else entry.name)}/",
        "name": f"{_title(entry)} (stable)" if stable and entry.name != STABLE else _title(entry),
        "preferred": stable or entry.name == manifest.home,
    }


def _is_listed(path: str) -> bool:
    """Whether a file is a page worth a search engine's visit: not an asset, nor highlighted source."""
    return is_page(path) and path not in _UNLISTED_PAGES and not path.startswith("_modules/")


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"
