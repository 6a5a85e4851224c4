"""Runs uv, and tells its kinds of failure apart."""

import errno
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from docbuild import process
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.environment.recipe.sources import UV_SETTING
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.settings import Settings

_PIP_VARIABLES = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX"}
# These say how uv should treat the user's own project, and must not govern a build's environment.
_PROJECT_VARIABLES = re.compile(
    r"UV_(PYTHON|SYSTEM_PYTHON|PROJECT\w*|WORKING_DIR\w*|EXCLUDE_NEWER|LOCKED|FROZEN|RESOLUTION|VENV_\w+"
    r"|(BUILD_)?CONSTRAINT|OVERRIDE|EXCLUDE|PRERELEASE|NO_SOURCES|NO_CONFIG|"
    r"REQUIRE_HASHES|COMPILE_BYTECODE|(NO_)?MANAGED_PYTHON|NO_BUILD_ISOLATION)"
)
_OWN_PROJECT = """\
project = {{ name = "docbuild-request", version = "0", dependencies = {} }}
[tool.uv]
workspace = {{}}
{}
"""
_AS_PIP = "unsafe-best-match"
#: The option line that has uv take the best version among all indexes, and not from the first that has any.
PIP_INDEXES = f'{UV_SETTING}index-strategy = "{_AS_PIP}"'
_UNREACHABLE = re.compile(
    r"error sending request|Request failed after|dns error|operation timed out|fatal: unable to access"
    r"|network( connectivity)? (is|was) disabled|HTTP status server error|401 Unauthorized|429 Too Many",
    re.IGNORECASE,
)


def run(
    *args: str | Path,
    settings: Settings,
    cwd: Path,
    stdin: str = "",
    index_secrets: bool = True,
    env: Mapping[str, str | None] | None = None,
) -> process.Done:
    """Run uv. A network failure raises, so that it is never taken for an answer about packages.

    Without `index_secrets`, which is for runs of the project's own code, uv gets only what a build gets.
    """
    from uv import find_uv_bin

    index = ("UV_*", *_PIP_VARIABLES, "*_PROXY", "*_proxy") if index_secrets else ()
    inherited = process.build_variables(passed=(*settings.pass_env, *index))
    variables = {name: value for name, value in inherited.items() if not _PROJECT_VARIABLES.fullmatch(name)}
    if not any(name in os.environ for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX")):
        variables |= {ours: variables[pips] for pips, ours in _PIP_VARIABLES.items() if pips in variables}
        if "PIP_EXTRA_INDEX_URL" in variables:
            variables.setdefault("UV_INDEX_STRATEGY", _AS_PIP)
    # uv fetches a git dependency into a repository that it makes itself, and knows only SHA-1.
    variables["GIT_DEFAULT_HASH"] = "sha1"
    changes = {"NO_COLOR": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1", **settings.env, **(env or {})}
    variables = {name: value for name, value in {**variables, **changes}.items() if value is not None}
    # uv looks for settings in the folders above, and the cache may be inside the user's project.
    if not (cwd / "pyproject.toml").exists():
        (cwd / "pyproject.toml").write_text(_OWN_PROJECT.format("[]", ""))
    log.debug("uv %s", " ".join(map(str, args)))
    command = [find_uv_bin(), *args]
    done = process.run(command, cwd=cwd, env=variables, stdin=stdin.encode(), timeout=settings.timeout)
    if done.status and "No space left on device" in done.errors:
        raise OSError(errno.ENOSPC, "No space left for packages", str(cwd))
    if done.status and _UNREACHABLE.search(done.errors):
        raise DocbuildError(
            "index-unreachable",
            "Could not download the packages that the build needs.",
            "Check the network and the index (UV_DEFAULT_INDEX), let its credentials through with "
            "`pass-env`, or build in an existing environment with --venv.",
            done.output,
        )
    return done


def pip(
    flags: Sequence[str], options: Sequence[str], lines: Sequence[str], settings: Settings, cwd: Path
) -> process.Done:
    """Run `uv pip` on requirement lines. `options` say where packages come from."""
    own = [line.removeprefix(UV_SETTING) for line in options if line.startswith(UV_SETTING)]
    # Only a project's dependencies can be tied to an index.
    tied = [line for line in lines if any(each.startswith(f"sources.{name_of(line)} ") for each in own)]
    (cwd / "pyproject.toml").write_text(_OWN_PROJECT.format(json.dumps(tied), "\n".join(own)), "utf-8")
    named = ["-", *["pyproject.toml"] * bool(tied)]
    arguments = [*flags, *(named if flags[0] == "compile" else (f"--requirements={name}" for name in named))]
    listed = "\n".join(
        line for line in (*options, *lines) if not line.startswith(UV_SETTING) and line not in tied
    )
    # A second index may give no dates. Its packages would be passed over for the first one's namesakes.
    has_two = any("index" in line and not line.startswith("--index-url") for line in options)
    has_two |= any(name in os.environ for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"))
    undated: set[str] = set()
    while True:
        exempt = (f"--exclude-newer-package={name}=false" for name in sorted(undated))
        done = run("pip", *arguments, *exempt, settings=settings, cwd=cwd, stdin=listed)
        found = (
            set(re.findall(r"([\w.-]+?)-\d\S*`? is missing an upload date", done.errors))
            if has_two
            else set()
        )
        if found <= undated:
            return done
        undated |= found


def lacks_dates(done: process.Done) -> bool:
    """Whether a run failed on an index that does not say when its files were uploaded."""
    return bool(done.status and re.search("missing an upload date|has no publish time", done.errors))
