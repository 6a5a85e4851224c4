"""Keeps intersphinx inventories on disk, so that an outage does not remove links."""

from __future__ import annotations

import json
import os
import posixpath
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ..digests import digest
from ..job import Job
from ..protocol import Notice

FRESH_FOR = 24 * 3600


class Inventories:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.files: list[str] = []  # every inventory that Sphinx will read from disk
        self.expires = float("inf")  # when one of them should be fetched again

    def localise(self, conf: dict[str, Any]) -> None:
        """Point the `intersphinx_mapping` of conf.py at local copies."""
        mapping = conf.get("intersphinx_mapping")
        if not isinstance(mapping, dict) or "sphinx.ext.intersphinx" not in conf.get("extensions", ()):
            return
        conf["intersphinx_timeout"] = conf.get("intersphinx_timeout") or 30
        os.makedirs(self.job.inventories, exist_ok=True)
        with ThreadPoolExecutor(8) as pool:
            entries = pool.map(lambda item: self._entry(item[0], item[1], conf), mapping.items())
            conf["intersphinx_mapping"] = dict(zip(mapping, entries))

    def _entry(self, name: str, entry: Any, conf: dict[str, Any]) -> Any:
        named = isinstance(entry, (tuple, list)) and len(entry) == 2
        site, places = entry if named else (name, entry)  # before Sphinx 8, `{address: inventory}`
        if not isinstance(site, str):
            return entry
        usual = posixpath.join(site, "objects.inv")
        for place in places if isinstance(places, (tuple, list)) else [places]:
            place = str(place or usual)
            if "://" not in place:
                self.files.append(os.path.join(self.job.docs, place))
                if os.path.isfile(self.files[-1]):
                    return (site, place) if named else place
                continue
            path, final = self._fetch(place, conf)
            if path:
                self.files.append(path)
                # Sphinx follows a site that has moved, when the inventory is in its usual place.
                site = posixpath.dirname(final) if final and place == usual else site
                return (site, path) if named else path
        return entry  # Sphinx tries for itself, and warns

    def _fetch(self, url: str, conf: dict[str, Any]) -> tuple[str | None, str | None]:
        """A copy of the inventory at `url`, and where it has moved to."""
        import requests

        path = os.path.join(self.job.inventories, digest(url))
        kept: dict[str, Any] = {}
        with suppress(OSError, ValueError, LookupError, TypeError), open(path + ".json", "rb") as record:
            facts = json.load(record)
            with open(path, "rb") as file:
                if digest(file.read()) == facts["digest"]:
                    kept = {"fetched": float(facts["fetched"]), "moved": facts["moved"]}
        life = min(FRESH_FOR, max(conf.get("intersphinx_cache_limit", 5), 0) * 24 * 3600)
        if not kept or not 0 <= time.time() - kept["fetched"] < life:
            try:
                verify = conf.get("tls_verify", True) and (conf.get("tls_cacerts") or True)
                agent = {"User-Agent": conf.get("user_agent") or "Mozilla/5.0 (compatible) Sphinx docbuild"}
                answer = requests.get(
                    url, timeout=float(conf["intersphinx_timeout"]), verify=verify, headers=agent
                )
                answer.raise_for_status()
                if not answer.content.startswith(b"# Sphinx inventory"):
                    raise ValueError("not an inventory")
            except Exception:
                if kept:
                    self.job.send(Notice(f"Could not fetch {url}; using the copy from an earlier build."))
            else:
                moved = answer.url if answer.history and "@" not in answer.url else None
                kept = {"fetched": time.time(), "moved": moved, "digest": digest(answer.content)}
                for name, data in ((path, answer.content), (path + ".json", json.dumps(kept).encode())):
                    with open(f"{name}.{os.getpid()}.{id(answer)}", "wb") as copy:
                        copy.write(data)
                    os.replace(copy.name, name)
        self.expires = min(self.expires, kept.get("fetched", 0) + life)
        return (path, kept["moved"]) if kept else (None, None)
