"""Runs other programs, and keeps secrets out of their environment and their output."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from docbuild.errors import DocbuildError

Command = Sequence[str | Path]

# A git hook sets these for its own repository; they would misdirect git anywhere else.
_REPOSITORY_VARIABLE = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|NAMESPACE|GRAFT_FILE|SHALLOW_FILE|IMPLICIT_WORK_TREE|QUARANTINE_PATH)"
)
_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|(^|_)(KEY|APIKEY|PAT|PASS|AUTH|JWT)(_|$)"
    r"|^GIT_CONFIG_(COUNT|VALUE|PARAMETERS)|ASKPASS|^GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)$",
    re.IGNORECASE,
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")
_SHORTEST_SECRET = 8  # Anything shorter would be found in ordinary text.
_running: set[subprocess.Popen[bytes]] = set()
# Before Python 3.12, a thread that asks while another fills this table gets None. So fill it now.
sysconfig.get_config_vars()


@dataclass(frozen=True)
class Done:
    """A finished program. `errors` is its standard error, with secrets removed."""

    status: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        """Standard output without its last line break."""
        return self.data.decode("utf-8", "surrogateescape").rstrip("\r\n")

    @property
    def output(self) -> str:
        """Both streams, fit to show."""
        return f"{redact(self.data.decode('utf-8', 'replace'))}{self.errors}".strip()


def inherited_variables() -> dict[str, str]:
    """This process's environment, for programs that may hold credentials (git, uv)."""
    return {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLE.fullmatch(name)}


def build_variables(
    extra: Mapping[str, str | None] | None = None, passed: Sequence[str] = ()
) -> dict[str, str]:
    """The environment for the project's own code: no secrets but those that match `passed`.

    None in `extra` removes a variable.
    """
    variables = {
        name: value
        for name, value in inherited_variables().items()
        if any(fnmatch(name, pattern) for pattern in passed)
        or not (_is_secret(name, value) or name.startswith("PYTHON") or name == "VIRTUAL_ENV")
    }
    return {name: value for name, value in {**variables, **(extra or {})}.items() if value is not None}


def without_credentials(text: str) -> str:
    """`text` with its URLs fit to keep or publish. The user `git` of an SSH address is no secret."""
    return re.sub(r"(?<=://)(?!git@)[^/\s]+@", "", text)


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _URL_CREDENTIALS.search(value))


def passed_secrets(passed: Sequence[str]) -> dict[str, str]:
    """The secrets that match `passed`, by name. Of a URL, only the password is one."""
    found = {}
    for name, value in os.environ.items():
        if any(fnmatch(name, pattern) for pattern in passed) and _is_secret(name, value):
            in_url = _URL_CREDENTIALS.search(value)
            secret = in_url[0][:-1].rpartition(":")[2] if in_url else value.strip()
            if len(secret) >= _SHORTEST_SECRET and not (os.path.isabs(secret) and os.path.exists(secret)):
                found[name] = secret
    return found


def redact(text: str) -> str:
    """Hide credentials in URLs, and the values of secret variables."""
    return redact_each([text])[0]


def redact_each(texts: Sequence[str]) -> list[str]:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name) and not os.path.isabs(value):
            texts = [text.replace(value, "***") for text in texts]
    return [_URL_CREDENTIALS.sub("***@", text) for text in texts]


@contextmanager
def started(
    command: Command | str, *, group: bool = True, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program and end it, with all its children, on the way out. A string goes to the shell.

    A program that may ask for a password needs `group=False`, which leaves it the terminal.
    """
    try:
        child = subprocess.Popen(command, shell=isinstance(command, str), start_new_session=group, **options)
    except (FileNotFoundError, PermissionError) as error:
        raise DocbuildError(
            "program-missing",
            f"Could not start {command if isinstance(command, str) else command[0]}: {error.strerror}.",
            "Install it, or put it on PATH.",
        ) from error
    _running.add(child)
    with child:
        try:
            yield child
        finally:
            _running.discard(child)
            end(child)


def end(child: subprocess.Popen[bytes]) -> None:
    """End a program that `started` began."""
    if child.poll() is not None:
        return
    # macOS refuses to signal a group whose processes have all just ended.
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True, check=False)
        elif os.getpgid(child.pid) == child.pid:
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.terminate()  # git removes its lock files when asked politely


def end_group(child: subprocess.Popen[bytes]) -> None:
    """End a program that has a group of its own, and its children, even if they have outlived it."""
    if sys.platform == "win32":
        end(child)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def end_all() -> None:
    """End every running program. An interrupt reaches the main thread alone, so it calls this."""
    for child in list(_running):
        end(child)


def run(
    command: Command | str,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    group: bool = True,
) -> Done:
    """Run a program silently. The caller judges the status; a timeout raises."""
    pipe = subprocess.PIPE
    env = inherited_variables() if env is None else env
    with started(command, group=group, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        try:
            data, errors = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise timed_out(command if isinstance(command, str) else str(command[0]), timeout or 0) from None
    return Done(child.returncode, data, redact(errors.decode("utf-8", "replace")))


def timed_out(what: str, seconds: float) -> DocbuildError:
    return DocbuildError(
        "timeout",
        f"{what} did not finish in {seconds:g} seconds.",
        "Look for code that waits or loops, or raise the `timeout` setting.",
    )
