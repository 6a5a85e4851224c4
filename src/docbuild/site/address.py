"""Works out the site's public address when the settings give none."""

import re
from urllib.parse import quote

from docbuild.text import decode

_GITHUB = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(?:ssh\.|www\.)?github\.com(?::\d+/|[:/]+)([\w-]+)/([\w.-]+?)(?:\.git)?/?"
)
_SHARED_HOST = re.compile(r"(.*\.)?(git(hub|lab)\.io|netlify\.app|pages\.dev)")
_READ_THE_DOCS = re.compile(r"(.*\.)?(readthedocs(-hosted)?|rtfd)\.(io|org|com)")
_VERSION_FOLDER = re.compile(r"(?<=[^/]/)(en/)?(stable|latest|dev|devel|main|master|v?\d+(\.\w[\w+%-]*)+)/$")


def from_cname(cname: bytes | None, prefix: str) -> str | None:
    """`prefix` is the site's folder from where the CNAME file is."""
    words = decode(cname).split() if cname else []
    found = re.fullmatch(r"(?:https?://)?([A-Za-z0-9.-]+)/?", words[0]) if words else None
    return _below(f"https://{found[1].lower()}/", prefix) if found else None


def from_remote(remote: str, prefix: str) -> str | None:
    """Where GitHub Pages serves the repository at the address `remote`."""
    found = _GITHUB.fullmatch(remote)
    if not found:
        return None
    host = f"{found[1].lower()}.github.io"
    return _below(f"https://{host}/" + ("" if found[2].lower() == host else f"{found[2]}/"), prefix)


def from_base(base: str, prefix: str) -> str | None:
    """From `html_baseurl`, which may name one version's folder, or a service that the docs have left."""
    if _READ_THE_DOCS.fullmatch(_host(base)):
        return None
    root = _VERSION_FOLDER.sub("", base)
    return root if root.endswith(f"/{quote(prefix)}/") else _below(root, prefix)


def is_shared_host(url: str) -> bool:
    """Whether this is an address that a host gives out, and so nobody's own domain."""
    return bool(_SHARED_HOST.fullmatch(_host(url)) or _READ_THE_DOCS.fullmatch(_host(url)))


def is_same(first: str, second: str | None) -> bool:
    return first.partition("//")[2].lower() == (second or "").partition("//")[2].lower()


def _host(url: str) -> str:
    return "".join(url.lower().split("/")[2:3])


def _below(root: str, prefix: str) -> str:
    return f"{root}{quote(prefix)}/" if prefix else root
