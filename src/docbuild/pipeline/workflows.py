"""Writes the GitHub Actions workflows that publish a project's docs."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import jinja2

from docbuild.errors import UsageError
from docbuild.git import Git
from docbuild.progress import log
from docbuild.records import Project
from docbuild.source import default_branch
from docbuild.templating import TEMPLATES

NAMES = ("docs.yml", "docs-preview.yml", "docs-republish.yml")
_VARIABLE = "${{ vars.DOCBUILD_SOURCE }}"


def write_workflows(project: Project, source: str | None = None) -> list[Path]:
    """Write those that are not there yet. `source` is the git URL or path that they install docbuild from."""
    requirement = _chosen_source(project, source) if source else _own_source(project)
    written = []
    for name, text in render(project, requirement or _VARIABLE).items():
        path = project.git.root / ".github/workflows" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            written.append(path)
        elif path.read_text("utf-8", "replace") != text:
            log.warning(f".github/workflows/{name} exists and was left alone. Remove it to get docbuild's.")
    if written and not requirement:
        log.warning(
            "This docbuild was not installed from an address that GitHub can reach. Set the repository "
            "variable DOCBUILD_SOURCE to git+ and docbuild's git URL, or write the workflows with --source."
        )
    if written and project.folder.parts:
        log.warning("docs.yml publishes every release tag. If other packages have tags here, narrow `tags`.")
    if written and project.settings.remote != "origin":
        log.warning("The workflows' token reaches only this repository; add credentials for `remote`.")
    elif written:
        log.info(f"After the first run, choose {project.settings.branch} under Settings > Pages on GitHub.")
    return written


def render(project: Project, requirement: str) -> dict[str, str]:
    jinja = jinja2.Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=jinja2.FileSystemLoader(TEMPLATES / "workflows"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda text: text.removesuffix("\n"),  # A macro's call has a line break of its own.
    )
    jinja.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    values = {
        "source": requirement,
        # These characters mean something in a branch filter.
        "default_branch": re.sub(r"[+!]", r"\\\g<0>", default_branch(project) or "main"),
        "folder": project.folder.as_posix(),
        "pages": project.settings.remote == "origin",
    }
    return {name: jinja.get_template(name).render(values).rstrip() + "\n" for name in NAMES}


def _chosen_source(project: Project, source: str) -> str:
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


def _own_source(project: Project) -> str | None:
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
    return "/".join(["${{ github.workspace }}", *path.relative_to(root).parts])
