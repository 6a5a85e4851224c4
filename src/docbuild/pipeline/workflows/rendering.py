"""Fills in the workflows' templates, keeping the user's text as text."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import jinja2

from docbuild import readthedocs
from docbuild.errors import DocbuildError, UsageError
from docbuild.offline import pdf
from docbuild.pipeline.options import USUAL_BUILD, BuildOptions
from docbuild.records import Project
from docbuild.source import default_branch
from docbuild.templating import TEMPLATES

DOCS, PREVIEW, REPUBLISH, PAGES = NAMES = (
    "docs.yml",
    "docs-preview.yml",
    "docs-republish.yml",
    "docs-pages.yml",
)
SETUP = "setup.yml"
_ANY_RELEASE = ("v[0-9]*", "**[0-9].[0-9]*", "**[0-9]_[0-9]*")


@dataclass(frozen=True)
class Choices:
    """What the workflows depend on, besides the project's settings."""

    source: str  #: What `uv tool install` is given.
    #: Each workflow's file name, by its usual one.
    names: Mapping[str, str] = field(default_factory=lambda: {name: name for name in NAMES})
    options: BuildOptions = USUAL_BUILD  #: With `venv` as a runner sees it.
    venv_commands: Sequence[Sequence[str]] = ()
    tag_prefixes: Sequence[str] = ()  #: What comes before the version in a release's tag, if known.
    adopt: bool = False


def render(project: Project, choices: Choices) -> dict[str, str]:
    """The text of each workflow by its usual name, and of the set-up action."""
    jinja = jinja2.Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=jinja2.FileSystemLoader(TEMPLATES / "workflows"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda text: text.removesuffix("\n"),  # A macro's call has a line break of its own.
    )
    jinja.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    jinja.filters["literal"] = lambda text: "'" + text.replace("'", "''") + "'"
    jinja.filters["pattern"] = _pattern
    values = {
        "source": choices.source,
        "names": choices.names,
        "adopt": choices.adopt,
        "default_branch": as_text(default_branch(project) or "main"),
        "branch": as_text(project.settings.branch),
        "folder": as_text(project.folder.as_posix()),
        "pages": project.settings.remote == "origin",
        "tags": [f"{_pattern(as_text(prefix))}[0-9]*" for prefix in choices.tag_prefixes] or _ANY_RELEASE,
        "flags": _flags(choices.options),
        "lenient_flags": _flags(replace(choices.options, strict=False)),
        "venv_commands": [as_text(shlex.join(words)) for words in choices.venv_commands],
        "latex_packages": pdf.PACKAGES * _wants_pdf(project),
        "setup_action": setup_action(project),
        "scope": scope(project),
        "cache_key": f"docbuild{scope(project)}.",
    }
    return {name: jinja.get_template(name).render(values).rstrip() + "\n" for name in (*NAMES, SETUP)}


def _wants_pdf(project: Project) -> bool:
    settings, hosted = project.settings, None
    with suppress(DocbuildError):  # The build will say what is wrong with it.
        hosted = readthedocs.load(
            *(top / end for end in ("", "docs") for top in (project.root, project.git.root))
        )
    overridden = (kind for _, values in settings.overrides for kind in values.get("downloads", ()))
    return "pdf" in (*settings.downloads_or(hosted.formats if hosted else ()), *overridden)


def scope(project: Project) -> str:
    """What tells this project's files, caches and groups from those of others in the repository."""
    return "".join("-" + re.sub(r"[^A-Za-z0-9_]+", "-", part) for part in project.folder.parts)


def setup_action(project: Project) -> str:
    return f".github/actions/docs-setup{scope(project)}"


def as_text(text: str) -> str:
    """Quotes do not keep GitHub from evaluating an expression, and some keys allow no way to escape one."""
    if "${{" in text or not text.isprintable():
        raise UsageError(
            "bad-name",
            f"A workflow cannot hold {text!a} as plain text.",
            "Rename it, leaving out `${{` and control characters.",
        )
    return text


def _pattern(text: str) -> str:
    """Of the characters that mean something in a filter, git allows these in a name."""
    return re.sub(r"[+!\]]", r"\\\g<0>", text)


def _flags(options: BuildOptions) -> str:
    words = ["--venv", options.venv.as_posix()] if options.venv else []
    words += ["--strict"] * options.strict + ["--jobs", str(options.jobs)] * bool(options.jobs)
    return as_text("".join(f" {shlex.quote(word)}" for word in words))
