"""Fetches and pushes the publishing branch, and tells the ways that this fails apart."""

import re
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from docbuild import cache, process
from docbuild.errors import DocbuildError, UsageError
from docbuild.git import Git

# Left to itself, a user's `fetch.pruneTags` would delete the tags that are not pushed yet.
_FETCH = (
    *("fetch", "-q", "--no-tags", "--no-prune", "--no-prune-tags"),
    *("--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"),
)
_DENIED = re.compile(
    r"authentication failed|could not read (username|password)|permission.*denied|access denied"
    r"|returned error: 40[13]|not allowed to|read.only",
    re.IGNORECASE,
)
_CLONE_BUSY = re.compile(r"cannot lock ref|Unable to create '.*\.lock'|shallow file has changed")
_RACE = re.compile(
    r"\[rejected\]|cannot lock ref|failed to (lock|update ref)|incorrect old value|reference already exists"
)


class Remote:
    """The publishing branch in the repository that `remote`, a name or an address, stands for."""

    def __init__(self, git: Git, remote: str, branch: str) -> None:
        self._git, self._remote, self._branch = git, remote, branch
        names = git("remote").splitlines()
        self.named = remote in names
        self.exists = self.named or bool(re.search(r"[/\\:]", remote)) or (git.root / remote).is_dir()
        if not self.exists and remote != "origin":
            raise self.missing()
        #: The address as it is written in git's settings, before any `insteadOf`.
        self.url = self._url(remote) if self.named else remote
        self.is_origin = remote == "origin" or ("origin" in names and self._url("origin") == self.url)
        self.has_origin = "origin" in names
        if self.is_origin and self.exists:
            self._remote, self.named = "origin", True
        self.key = self._remote if self.named or self.is_origin else cache.key(process.redact(remote))[:8]
        self.tracking = f"refs/{'remotes' if self.named else 'docbuild/fetched'}/{self.key}/{branch}"

    def __str__(self) -> str:
        return process.redact(self._remote)

    def _url(self, name: str) -> str:
        return self._git.attempt("config", "--get", f"remote.{name}.url").text

    def missing(self) -> UsageError:
        return UsageError(
            "no-remote",
            f"This repository has no remote named {self}.",
            "Add it with `git remote add`, or give another with --remote.",
        )

    @cached_property
    def shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") == "true"

    def fetch(self, depth: int | None = None) -> str | None:
        """The remote's tip, or None if it has no such branch. A full clone stays full."""
        if not self.exists:
            return None
        options = []
        if self.shallow:
            options += self._without_files()
            if depth or not self._git.commit_of(self.tracking):
                options.append(f"--depth={depth or 1}")
        refspec = f"+refs/heads/{self._branch}:{self.tracking}"
        for pause in (0.2, 0.5, 1, 2, 0):
            done = self._git.attempt(*_FETCH, *options, "--refmap=", self._remote, refspec)
            if not done.status or not _CLONE_BUSY.search(done.errors):
                break
            time.sleep(pause)
        if done.status and "couldn't find remote ref" in done.errors:
            return None
        if done.status:
            raise self._failure(done)
        return self._git.commit_of(self.tracking)

    def _without_files(self) -> list[str]:
        """The options that fetch the branch's folders alone. Git then fetches a file when it is read.

        A publish reads a few small files. All the pages of all versions can be gigabytes, and for a
        shallow clone the server compresses them anew.
        """
        if not self.named:
            return []
        if not self._is_partial():
            # Git would store our filter here and apply it to the project's own fetches. This one passes all.
            self._git("config", f"remote.{self._remote}.partialclonefilter", "blob:limit=1g")
            self._git("config", f"remote.{self._remote}.promisor", "true")
        url = self._git("remote", "get-url", self._remote)
        if url.startswith("file://") or (self._git.root / url).is_dir():
            # Hosts allow filters. For a repository on this machine, we start the server ourselves.
            return ["--filter=blob:none", "--upload-pack=git -c uploadpack.allowFilter=true upload-pack"]
        return ["--filter=blob:none"]

    def _is_partial(self) -> bool:
        return self._git.attempt("config", "--bool", f"remote.{self._remote}.promisor").text == "true"

    def fetch_missing(self, oids: Iterable[str]) -> None:
        """Git skips those that it has. If this fails, reading them says why."""
        wanted = "\n".join(oids).encode()
        if wanted and self._is_partial():
            settings = "-c", "fetch.negotiationAlgorithm=noop"
            self._git.attempt(*settings, *_FETCH, "--filter=blob:none", "--stdin", self._remote, stdin=wanted)

    def push(self, commit: str, guard: Path, replacing: str | None = None) -> process.Done:
        """Offer `commit`. Only with `replacing`, and only while that is the tip, may history be dropped."""
        target = f"refs/heads/{self._branch}"
        lease = [f"--force-with-lease={target}:{replacing}"] if replacing else []
        # The search for deltas takes longer than sending the compressed pages as they are.
        return self._git.attempt(
            *("-c", "pack.window=0", "push", "--porcelain", "--no-thin", "--no-follow-tags"),
            *("--recurse-submodules=no", *lease, self._remote, f"{commit}:{target}"),
            env={"DOCBUILD_PUSHING": str(guard)},
        )

    def pushed(self, commit: str) -> None:
        self._git.attempt("update-ref", self.tracking, commit)

    @staticmethod
    def lost_race(done: process.Done) -> bool:
        return bool(_RACE.search(done.output))

    def refusal(self, done: process.Done) -> DocbuildError:
        """Why a push that lost no race failed."""
        if "[remote rejected]" not in done.output and "failed to push some refs" not in done.errors:
            return self._failure(done)
        return DocbuildError(
            "push-refused",
            f"The push to {self._branch} of {self} was refused, and not because of another publisher.",
            "Fix what git reports. If the branch is protected, let this account push to it.",
            done.output,
        )

    def _failure(self, done: process.Done) -> DocbuildError:
        if re.search(r"No space left|File too large", done.errors) or _CLONE_BUSY.search(done.errors):
            cause = f"git could not write while it exchanged {self._branch} with {self}."
            return DocbuildError("git-failed", cause, "Fix what git reports, then try again.", done.output)
        if re.search(r"mismatched algorithms|support this repository's hash algorithm", done.errors):
            hashing = self._git("rev-parse", "--show-object-format")
            return DocbuildError(
                "git-failed",
                f"This repository and {self} name their objects with different hashes.",
                f"Publish to a repository that was made with `git init --object-format={hashing}`.",
                done.output,
            )
        if _DENIED.search(done.errors):
            return DocbuildError(
                "access-denied",
                f"{self} did not accept this checkout's credentials.",
                "Give them permission to push. In GitHub Actions the job needs `contents: write`.",
                done.output,
            )
        return DocbuildError(
            "remote-unreachable",
            f"Could not reach the remote {self}.",
            "Check its address and the network, then run the command again.",
            done.output,
        )
