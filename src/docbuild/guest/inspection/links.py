"""Asks other sites whether links are alive, as the project's `linkcheck_*` settings say."""

from __future__ import annotations

import email.utils
import html
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Iterable
from urllib.parse import unquote, urljoin, urlsplit

import requests

from ..application.start import Hooks, start
from ..digests import digest
from ..job import Job
from ..protocol import CheckLinks, LinkAnswers

_LARGEST_PAGE = 20 << 20
_GOOD, _DEAD, _UNSURE, _NO_HOST = "good", "dead", "unsure", "no such host"
# Scripts may make any anchor, except on a page of Sphinx's.
_STATIC = re.compile(rb"documentation_options|content=.Docutils")
# The page sends readers on, or is in another encoding.
_UNCLEAR = re.compile("http-equiv=.?refresh|\ufffd", re.IGNORECASE)


class _Ignored(Exception):
    """A redirect leads to an address that is not to be asked."""


def run(job: Job, task: CheckLinks) -> LinkAnswers:
    job.builder = "linkcheck"  # Its extensions then correct addresses, as for anchors on GitHub.
    with start(job, Hooks()) as sphinx:
        app, asker = sphinx.app, _Asker(sphinx.app.config, {*sphinx.conf, *job.overrides}, task.pauses)
        excluded = asker.setting("exclude_documents", [])
        wanted: dict[str, dict[str, str]] = {}
        for link, documents in task.links.items():
            address = app.emit_firstresult("linkcheck-process-uri", link) if asker.can_rewrite(app) else None
            page, _, anchor = (address or link).partition("#")
            if asker.ignores(link) or asker.ignores(address or link):
                continue
            if not all(_matches(excluded, name) for name in documents):
                wanted.setdefault(page, {})[link] = unquote(anchor) if asker.checks(page, anchor) else ""
        due = {
            page: anchors
            for page, anchors in wanted.items()
            if not all(_key(page, anchor) in task.good for anchor in anchors.values())
        }
        with ThreadPoolExecutor(max(int(asker.setting("workers", 5)), 1)) as pool:
            replies = dict(zip(due, pool.map(asker.ask, due, (set(each.values()) for each in due.values()))))
    answers = LinkAnswers([], {}, {}, asker.pauses)
    for page, reply in replies.items():
        for link, anchor in due[page].items():
            verdict, reason = reply[anchor]
            if verdict == _GOOD:
                answers.good.append(_key(page, anchor))
            # With no network, no host has a name.
            elif verdict == _DEAD or (verdict == _NO_HOST and asker.is_online):
                answers.dead[link] = reason
            elif verdict:
                answers.unsure[link] = reason
    return answers


def _key(page: str, anchor: str) -> str:
    return digest(f"{page}#{anchor}")


def _matches(patterns: Iterable[Any], text: str) -> bool:
    return any(re.match(pattern, text) for pattern in patterns)


class _Asker:
    def __init__(self, config: Any, chosen: set[str], pauses: dict[str, float]) -> None:
        """`chosen` are the values that the project sets itself."""
        self.config, self.chosen, self.pauses = config, chosen, dict(pauses)
        self.is_online = False

    def setting(self, name: str, default: Any) -> Any:
        value = getattr(self.config, f"linkcheck_{name}", None)
        return default if value is None else value

    def _wants(self, name: str, value: bool) -> bool:
        """Sphinx's defaults for these have changed, and would fail on what is not surely dead."""
        return f"linkcheck_{name}" in self.chosen and self.setting(name, not value) == value

    @staticmethod
    def can_rewrite(app: Any) -> bool:
        return "linkcheck-process-uri" in app.events.events

    def ignores(self, address: str) -> bool:
        return _matches(self.setting("ignore", []), address)

    def checks(self, page: str, anchor: str) -> bool:
        if (
            anchor.lower() in ("", "top")
            or anchor.startswith((":~:", "/"))
            or not self.setting("anchors", True)
        ):
            return False
        is_ignored = _matches(self.setting("anchors_ignore", []), anchor)
        return not is_ignored and not _matches(self.setting("anchors_ignore_for_url", []), page)

    def ask(self, page: str, anchors: set[str]) -> dict[str, tuple[str, str]]:
        """A verdict and its reason for each anchor. A page is dead only if it is so each time."""
        verdict, reason, body = _UNSURE, "", None
        for attempt in range(max(int(self.setting("retries", 1)), 1) + 1):
            time.sleep(0.5 * bool(attempt))
            earlier = verdict
            verdict, reason, body = self._fetch(page, bool(anchors - {""}))
            if verdict in (_GOOD, ""):
                break
            verdict = _UNSURE if attempt and verdict != earlier else verdict
        if body is None:
            return dict.fromkeys(anchors, (verdict, reason))
        text = html.unescape(unquote(body.decode("utf-8", "replace")))
        is_static = (b"<script" not in body.lower() or _STATIC.search(body)) and not _UNCLEAR.search(text)
        flags = re.IGNORECASE * _matches(self.setting("case_insensitive_urls", []), page)

        def judge(anchor: str) -> tuple[str, str]:
            named = rf"""(?i:\b(?:id|name))\s*=\s*["']?(?:user-content-)?{re.escape(anchor)}["'\s>]"""
            if not anchor or re.search(named, text, flags):
                return _GOOD, ""
            return _DEAD if is_static and len(
                body or b""
            ) < _LARGEST_PAGE else _UNSURE, "the page has no such anchor"

        return {anchor: judge(anchor) for anchor in anchors}

    def _fetch(self, page: str, wants_body: bool) -> tuple[str, str, bytes | None]:
        try:
            host = urlsplit(page).netloc.rpartition("@")[2]
            patience = time.time() + float(self.setting("rate_limit_timeout", 300))
            # Many servers answer HEAD wrongly, so only its success counts.
            methods = ["GET"] * 4 if wants_body else ["HEAD", *["GET"] * 3]
            for method in methods:
                if self.pauses.get(host, 0) > patience:
                    break
                while self.pauses.get(host, 0) > time.time():
                    time.sleep(0.1)
                with self._request(method, page) as reply:
                    status = reply.status_code
                    self.is_online |= not re.match(r"localhost|127\.|\[::1", host)
                    if status == 429 or (status == 503 and "Retry-After" in reply.headers):
                        self.pauses[host] = max(self.pauses.get(host, 0), _resumption(reply.headers))
                    elif reply.ok:
                        is_page = wants_body and "html" in reply.headers.get("Content-Type", "")
                        return (
                            _GOOD,
                            "",
                            reply.raw.read(_LARGEST_PAGE, decode_content=True) if is_page else None,
                        )
                    elif method == "GET":
                        is_dead = status in (404, 410) or (
                            status == 401 and self._wants("allow_unauthorized", False)
                        )
                        return _DEAD if is_dead else _UNSURE, f"it answers {status}", None
        except _Ignored:
            return "", "", None
        except requests.Timeout:
            return (
                _DEAD if self._wants("report_timeouts_as_broken", True) else _UNSURE,
                "it takes too long",
                None,
            )
        except Exception as error:  # Whatever urllib3 or a server's answer gives rise to.
            if f"[Errno {socket.EAI_NONAME}]" in str(error):
                return _NO_HOST, "there is no such host", None
            return _UNSURE, type(error).__name__, None
        return _UNSURE, "the site asks for a pause", None

    def _request(self, method: str, page: str) -> Any:
        def follow(reply: Any, **_: Any) -> None:
            if reply.is_redirect and self.ignores(urljoin(reply.url, reply.headers["Location"])):
                raise _Ignored

        parts, tables = urlsplit(page), self.setting("request_headers", {})
        origin = f"{parts.scheme}://{parts.netloc}"
        own: dict[str, str] = next(
            (tables[key] for key in (origin, f"{origin}/", page, "*") if key in tables), {}
        )
        agent = getattr(self.config, "user_agent", None) or "Mozilla/5.0 (compatible) Sphinx docbuild"
        certificates = getattr(self.config, "tls_cacerts", None)
        if isinstance(certificates, dict):
            certificates = certificates.get(parts.netloc)
        return requests.request(
            method,
            page,
            headers={"User-Agent": agent, "Accept": "text/html,*/*;q=0.8", **own},
            auth=next((auth for pattern, auth in self.setting("auth", []) if re.match(pattern, page)), None),
            timeout=self.setting("timeout", 30),
            verify=self.config.tls_verify and (certificates or True),
            hooks={"response": follow},
            stream=True,
        )


def _resumption(headers: Any) -> float:
    """When a site allows the next request. `Retry-After` is a number of seconds or a date."""
    value = headers.get("Retry-After", "").strip()
    with suppress(ValueError, TypeError):
        return (
            time.time() + int(value)
            if value.isdigit()
            else email.utils.parsedate_to_datetime(value).timestamp()
        )
    return time.time() + 5
