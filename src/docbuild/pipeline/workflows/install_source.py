"""Works out where a workflow can install docbuild from."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from docbuild.errors import UsageError
from docbuild.git import Git
from docbuild.pipeline.workflows.rendering import as_text
from docbuild.records import Project


def chosen(project: Project, source: str) -> str:
    if "://" in source:
        is_archive = source.endswith((".whl", ".tar.gz", ".zip"))
        found = _remote(source if is_archive or source.startswith("git+") else f"git+{source}")
    else:
        found = _inside(project, Path(source))
    if found is None:
        raise UsageError(
            "bad-source",
            f"A workflow cannot install docbuild from {source}.",
            "Give docbuild's https git URL with no password, or a wheel or folder inside this repository.",
        )
    return found


def own(project: Project) -> str | None:
    """Where the running copy came from, if a runner can get it there too."""
    try:
        record = json.loads(metadata.distribution("sphinx-docbuild").read_text("direct_url.json") or "")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    url, commit = record["url"], record.get("vcs_info", {}).get("commit_id")
    if not url.startswith("file:"):
        return _remote(f"git+{url}@{commit}" if commit else url)
    path = Path(url2pathname(urlsplit(url).path))
    if (inside := _inside(project, path)) or not (path / ".git").exists():
        return inside
    # A clone of docbuild: name the newest of its commits that its origin has.
    git = Git(path)
    commit = git.attempt("merge-base", commit or "HEAD", "refs/remotes/origin/HEAD").text
    origin = re.sub(r"^git@([^:]+):", r"https://\1/", git.attempt("config", "remote.origin.url").text)
    return _remote(f"git+{origin}@{commit}") if commit else None


def _remote(url: str) -> str | None:
    return f"sphinx-docbuild @ {url}" if re.fullmatch(r"(git\+)?https://[^@/\s]+/[^\s{}]+", url) else None


def _inside(project: Project, path: Path) -> str | None:
    root, path = project.git.root.resolve(), path.resolve()
    is_docbuild = path.name.startswith("sphinx_docbuild-") or (path / "src/docbuild").is_dir()
    if not (is_docbuild and path.exists() and path.is_relative_to(root)):
        return None
    return "/".join(["${{ github.workspace }}", *map(as_text, path.relative_to(root).parts)])
