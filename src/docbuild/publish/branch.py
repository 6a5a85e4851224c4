"""The one way to change the publishing branch: apply a change to its tip, commit, push, and retry."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from docbuild.errors import DocbuildError, UsageError
from docbuild.git import Git
from docbuild.process import Done
from docbuild.progress import log, stage
from docbuild.publish import lock
from docbuild.publish.objects import Objects
from docbuild.publish.remote import Remote
from docbuild.publish.tree import Tree

#: Edits the tip's tree and returns the commit message. It runs again after a lost race.
Change = Callable[[Tree], str]
#: Makes in the third tree the change that led from the first to the second.
Rebase = Callable[[Tree, Tree, Tree], None]

MAX_ATTEMPTS = 100
_MAX_STALLS = 5


@dataclass(frozen=True)
class Outcome:
    """What a command did to the publishing branch."""

    branch: str  #: The local branch.
    changed: bool
    commit: str | None  #: The new commit; None when nothing changed, and in a dry run.
    pushed: bool  #: Whether the remote now has everything.
    dry_run: bool


class Branch:
    """The publishing branch: its local ref, its remote, and the commits that lie between them."""

    def __init__(self, git: Git, name: str, remote: str, rebase: Rebase) -> None:
        if name in ("HEAD", "@") or git.attempt("check-ref-format", f"refs/heads/{name}").status:
            raise UsageError("bad-branch", f"{name!r} cannot name a git branch.", "Use one such as gh-pages.")
        self._git, self._rebase = git, rebase
        self.remote = Remote(git, remote, name)
        common, algorithm = git("rev-parse", "--git-common-dir", "--show-object-format").splitlines()
        self._folder = (git.root / common).resolve()
        self.objects = Objects(git, self._folder / "objects", algorithm, self.remote.fetch_missing)
        # Another repository's branch must not be mixed up with this one's branch of the same name.
        apart = not self.remote.is_origin and (self.remote.has_origin or name in ("main", "master"))
        if apart and git.attempt("config", "--get", f"branch.{name}.remote").text != remote:
            self.local = f"docbuild/{self.remote.key}/{name}"
        else:
            self.local = name
        self._ref = f"refs/heads/{self.local}"
        # Git cannot keep both `docs` and `docs/typo`, and would say so only after the push.
        family = f"refs/heads/{self.local.partition('/')[0]}"
        for other in git("for-each-ref", "--format=%(refname:lstrip=2)", family).splitlines():
            if other.startswith(f"{self.local}/") or self.local.startswith(f"{other}/"):
                cause = f"git cannot have a branch {self.local} beside the branch {other}."
                raise UsageError("bad-branch", cause, "Rename that branch, or choose another --branch.")
        # The newest local commit that the remote is known to have had. Ancestry cannot tell this
        # in a shallow clone, or after a squash.
        self._shared_ref = f"refs/docbuild/shared/{self.remote.key}/{name}"
        self._local_tip: str | None = None
        self._remote_tip: str | None = None
        self._offline = False

    def close(self) -> None:
        self.objects.close()

    def read(self, *, push: bool = False) -> Tree:
        """The site as it stands, with local commits that are not pushed yet."""
        with self._locked():
            self._fetch(push)
            return Tree(self.objects, self._tip(push, kept=False))

    def change(
        self, change: Change, *, push: bool = False, dry_run: bool = False, squash: bool = False
    ) -> Outcome:
        """Make one commit, or none if the tree stays the same. `squash` leaves it without a parent."""
        dry_run = dry_run or lock.inside_own_push(self._folder)
        with self._locked():
            self._fetch(push)
            stalls = 0
            for attempt in range(MAX_ATTEMPTS):
                tree = Tree(self.objects, self._tip(push, kept=not dry_run))
                before, message = tree.root, change(tree)
                changed = tree.root != before or (squash and bool(self._parents(tree.commit)))
                if dry_run:
                    return Outcome(self.local, changed, None, pushed=False, dry_run=True)
                if changed and not push:
                    self.require_free()
                tip = self._commit(tree, message, None if squash else tree.commit) if changed else tree.commit
                if not tip or not push or tip == self._remote_tip:
                    break
                stage(f"Pushing to {self.remote}")
                expected = self._remote_tip
                done = self.remote.push(tip, self._folder, replacing=expected if squash else None)
                if not done.status:
                    self._remote_tip = tip
                    self.remote.pushed(tip)
                    break
                raced = self.remote.lost_race(done)
                if raced:
                    time.sleep(random.uniform(0, min(4.0, 0.1 * 2**attempt)))
                if self._has_landed(tip, done):
                    break
                stalls = stalls + 1 if self._remote_tip == expected else 0
                if stalls > (_MAX_STALLS if raced else 0):
                    raise self.remote.refusal(done)
                log.info("Another publisher got there first; applying the change to the new tip.")
            else:
                raise DocbuildError(
                    "branch-busy",
                    f"Other publishers got there first {MAX_ATTEMPTS} times.",
                    "Run the command again, or gather the jobs' bundles and publish them together.",
                )
            if tip and (changed or push):
                self._keep(tip, message.partition("\n")[0])
            return Outcome(self.local, changed, tip if changed else None, push, dry_run=False)

    def _has_landed(self, commit: str, push: Done) -> bool:
        """Whether the remote took a push that seemed to fail. A connection may drop before the answer."""
        try:
            self._fetch(required=True)
        except DocbuildError as error:
            if error.code != "remote-unreachable" or "rejected]" in push.output:
                raise
            remedy = f"If the connection dropped, {commit[:7]} may have landed: look before you run it again."
            raise DocbuildError(
                "remote-unreachable", error.cause, f"Check the network. {remedy}", push.output
            ) from None
        tip = self._remote_tip
        return bool(tip and not self._git.attempt("merge-base", "--is-ancestor", commit, tip).status)

    def history(self, tip: str | None) -> Iterator[tuple[Tree, Tree, str]]:
        """From `tip` backwards: the tree before each commit, the tree after it, and its message."""
        if tip is None:
            return
        commit, present = tip, set(self._git("rev-list", "--first-parent", tip).split())
        while parents := self._parents(commit):
            if parents[0] not in present:
                self.remote.fetch(depth=4 * len(present) + 4)
                present = set(self._git("rev-list", "--first-parent", tip).split())
                if parents[0] not in present:
                    return
            yield Tree(self.objects, parents[0]), Tree(self.objects, commit), self._message(commit)
            commit = parents[0]

    def require_free(self) -> None:
        """Refuse to move the local branch from under a working tree."""
        if folder := self._checked_out():
            raise DocbuildError(
                "branch-checked-out",
                f"{self.local} is checked out in {folder}, which a new commit would leave inconsistent.",
                "Add --push, which then changes the remote alone, or switch that folder to another branch.",
            )

    def _locked(self) -> AbstractContextManager[None]:
        refs = self._ref, self._shared_ref, self.remote.tracking, "reftable/tables.list"
        return lock.locked(self._folder, [*refs, "shallow", "config"])

    def _fetch(self, required: bool) -> None:
        if required and not self.remote.exists:
            raise self.remote.missing()
        self._local_tip = self._git.commit_of(self._ref)
        if self._local_tip:
            # Note what the remote had before the fetch moves the tracking ref on.
            earlier = self._git.attempt("rev-list", "--walk-reflogs", "-50", self.remote.tracking, "--")
            self._note_shared(self._git.commit_of(self.remote.tracking), *earlier.text.split())
        if self._offline and not required:
            return
        try:
            self._remote_tip = self.remote.fetch()
        except DocbuildError as error:
            self._remote_tip = self._git.commit_of(self.remote.tracking)
            if required or not (self._remote_tip or self._local_tip):
                raise
            self._offline = True
            log.warning(f"{error.cause} Going on with this clone's copy of the branch, which may be behind.")

    def _note_shared(self, *remote_commits: str | None) -> str | None:
        noted = self._git.commit_of(self._shared_ref)
        on_remote = [commit for commit in (noted, *remote_commits) if commit]
        if not self._local_tip or not on_remote or noted == self._local_tip:
            return noted
        shared = self._git.attempt("merge-base", self._local_tip, *on_remote).text or noted
        if shared and shared != noted:
            self._git("update-ref", self._shared_ref, shared)
        return shared

    def _tip(self, push: bool, kept: bool) -> str | None:
        """The commit to build on: the remote's tip, with the local commits that it never had."""
        local, remote = self._local_tip, self._remote_tip
        if not local or not remote or local == remote:
            return local or remote
        shared = self._note_shared(remote)
        if shared == remote and not (
            push and self._git.attempt("merge-base", "--is-ancestor", remote, local).status
        ):
            return local
        tip = remote
        excluded = [f"^{shared}"] if shared else []
        for commit in self._git("rev-list", "--first-parent", "--reverse", local, *excluded).split():
            # A local squash has no parent; what it changed is measured from the shared commit.
            parent = next(iter(self._parents(commit)), shared)
            onto = Tree(self.objects, tip)
            before = onto.root
            self._rebase(Tree(self.objects, parent), Tree(self.objects, commit), onto)
            if onto.root != before:
                tip = self._commit(onto, self._message(commit), tip, like=commit, kept=kept)
        return tip

    def _commit(
        self, tree: Tree, message: str, parent: str | None, like: str | None = None, kept: bool = True
    ) -> str:
        self.objects.save(tree.root)
        return self._git.make_commit(tree.root.oid, parent, message, author_of=like, kept=kept)

    def _keep(self, tip: str, reason: str) -> None:
        """Move the local branch to `tip`, and note how much of it the remote has."""
        if tip != self._local_tip and (folder := self._checked_out()):
            log.warning(f"{self.local} is checked out in {folder} and was left alone; `git pull` there.")
            shared = self._local_tip
        else:
            self._git("update-ref", "-m", f"docbuild: {reason}", self._ref, tip, self._local_tip or "")
            shared = self._remote_tip
        if shared:
            self._git("update-ref", self._shared_ref, shared)

    def _checked_out(self) -> Path | None:
        for block in self._git("worktree", "list", "--porcelain").split("\n\n"):
            lines = block.splitlines()
            if f"branch {self._ref}" in lines and Path(lines[0].removeprefix("worktree ")).exists():
                return Path(lines[0].removeprefix("worktree "))
        return None

    def _parents(self, commit: str | None) -> list[str]:
        """Read from the object itself, because git hides the parents at a shallow clone's edge."""
        header = self.objects.read(commit).partition(b"\n\n")[0] if commit else b""
        return [line[7:].decode() for line in header.splitlines() if line.startswith(b"parent ")]

    def _message(self, commit: str) -> str:
        return self.objects.read(commit).partition(b"\n\n")[2].decode("utf-8", "replace")
