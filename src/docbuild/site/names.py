"""Which names a version or an alias may have."""

import re
import unicodedata

from docbuild.errors import UsageError

MANIFEST = "docbuild.json"
ASSETS = "_docbuild"
ROOT_RECORD = f"{ASSETS}/root.json"
HISTORY = f"{ASSETS}/history"
STABLE = "stable"
PREVIEW = re.compile(r"pr-\d+")

# Windows cannot check out a folder with one of the device names.
_RESERVED = re.compile(
    r"(index|404|versions)\.html|(versions|switcher|docbuild)\.json|sitemap\.xml|(llms|robots)\.txt"
    r"|_docbuild|cname|git~1|(con|prn|aux|nul|com\d|lpt\d)(\..*)?",
    re.IGNORECASE,
)
# Hosts, crawlers and browsers look for these at the root alone.
_ROOT_ONLY = re.compile(
    r"CNAME|\.domains|_headers|(robots|ads|app-ads)\.txt|favicon\.ico|\.well-known/.+"
    r"|google[0-9a-f]{16}\.html|BingSiteAuth\.xml"
)
_SITE_FILES = re.compile(
    r"(404|versions)\.html|(versions|switcher|docbuild)\.json|sitemap\.xml|llms\.txt|_redirects|\.nojekyll"
    rf"|\.buildinfo|{ASSETS}/.+"
)


def counts_only_at_root(path: str) -> bool:
    return bool(_ROOT_ONLY.fullmatch(path))


def is_site_file(path: str) -> bool:
    """Whether a file at the site's root belongs to the site as a whole, and not to a version."""
    return counts_only_at_root(path) or bool(_SITE_FILES.fullmatch(path))


def folded(name: str) -> str:
    """The same for names that macOS or Windows takes for one: in case, or in Unicode form, they differ."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def name_fault(name: str) -> str | None:
    """Why `name` cannot be a folder of the site, if it cannot."""
    if not name or len(name.encode("utf-8", "replace")) > 200:
        return "it must take between 1 and 200 bytes in UTF-8"
    if "/" in name or "\\" in name:
        return "it must be one folder, with no slash"
    if name.startswith((".", "-")) or name.endswith("."):
        return "it must not start with a dot or a hyphen, or end with a dot"
    if not name.isprintable() or name != name.strip():
        return "it holds a control character, or starts or ends with a space"
    if _RESERVED.fullmatch(name):
        return "that name is reserved in the site's root"
    return None


def check_name(name: str) -> None:
    # A stored manifest may hold such a name, so `name_fault` lets it pass.
    is_reserved = name == "_redirects" or counts_only_at_root(name)
    if fault := name_fault(name) or (is_reserved and "that name is reserved in the site's root"):
        raise UsageError(
            "bad-name",
            f"{name!r:.210} cannot name a version or an alias: {fault}.",
            "Choose a plain name such as 1.8, dev or pr-12.",
        )


def path_fault(path: str) -> str | None:
    """Why `path` cannot be a file below a folder of the site, if it cannot."""
    parts = path.replace("\\", "/").split("/")
    if not {"", ".", ".."}.isdisjoint(parts) or re.match(r"[A-Za-z]:", path) or "\0" in path:
        return "leads outside its folder"
    # Git refuses to check these out, as some file systems take each of them for `.git`.
    if any(re.fullmatch(r"(\.git|git~1)[. ]*(:.*)?", part, re.IGNORECASE) for part in parts):
        return "has a name that git reserves"
    return None


def packages_path(name: str) -> str:
    return f"{ASSETS}/packages/{name}.json"


def digests_path(name: str) -> str:
    return f"{ASSETS}/digests/{name}.json"


def files_path(name: str) -> str:
    return f"{ASSETS}/files/{name}.json"


def api_path(name: str) -> str:
    return f"{ASSETS}/api/{name}.json"


def version_paths(name: str) -> tuple[str, ...]:
    """All that a version has in the site: its folder and its records."""
    return name, packages_path(name), digests_path(name), files_path(name), api_path(name)
