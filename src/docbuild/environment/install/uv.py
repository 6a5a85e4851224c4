"""Runs uv, and tells its kinds of failure apart."""

import errno
import os
import re
from collections.abc import Mapping
from pathlib import Path

from docbuild import process
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.settings import Settings

_PIP_VARIABLES = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX"}
# These say how uv should treat the user's own project, and must not govern a build's environment.
_PROJECT_VARIABLES = re.compile(
    r"UV_(PYTHON|SYSTEM_PYTHON|PROJECT\w*|WORKING_DIR\w*|EXCLUDE_NEWER|LOCKED|FROZEN|RESOLUTION|VENV_\w+"
    r"|CONSTRAINT|OVERRIDE|REQUIRE_HASHES|COMPILE_BYTECODE|(NO_)?MANAGED_PYTHON|NO_BUILD_ISOLATION)"
)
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
    env: Mapping[str, str] | None = None,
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
    variables |= {"NO_COLOR": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1", **settings.env, **(env or {})}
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


def lacks_dates(done: process.Done) -> bool:
    """Whether a run failed on an index that does not say when its files were uploaded."""
    return bool(done.status and re.search("missing an upload date|has no publish time", done.errors))
