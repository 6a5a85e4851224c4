"""Talks to git."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from docbuild import process
from docbuild.errors import DocbuildError, UsageError


def prepare_to_commit() -> None:
    """Do the slow part of `Git.make_commit`, for a command that is waiting for something else."""
    import git  # noqa: F401


@dataclass(frozen=True)
class Git:
    """The repository whose working tree starts at `root`."""

    root: Path
    bare: bool = False  #: Whether `root` is git's own folder instead. Git 3.0 opens one only if it is named.

    @classmethod
    def find(cls, folder: Path) -> Self:
        """The repository that holds `folder`."""
        if not folder.is_dir():
            raise UsageError("no-repository", f"{folder} is not a folder.", "Give the project's checkout.")
        done = cls(folder).attempt("rev-parse", "--path-format=absolute", "--show-toplevel")
        # Git repeats an option that it does not know, and this one is as old as the others that we need.
        if done.text.startswith("--path-format"):
            cause = f"docbuild needs git 2.31 or later, and this is {cls(folder)('--version')}."
            raise DocbuildError("git-too-old", cause, "Put a newer git on PATH.")
        if done.status and "not a git repository" not in done.errors and "work tree" not in done.errors:
            # Such as a checkout that another user owns, which is common in CI containers.
            cause = f"git will not open the repository of {folder}."
            raise DocbuildError("git-failed", cause, "Fix what git reports, then try again.", done.errors)
        if done.status:
            raise UsageError(
                "no-repository",
                f"{folder} is not in the working tree of a git repository.",
                "Run docbuild in your project's checkout, or make one with `git init` and a first commit.",
                done.errors,
            )
        return cls(Path(done.text))

    def attempt(
        self, *args: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> process.Done:
        """Run a git command whose failure the caller handles."""
        variables = (
            process.inherited_variables() | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"} | dict(env or {})
        )
        if self.bare:
            variables["GIT_DIR"] = str(self.root)
        if args[0] in ("rev-parse", "merge-base"):
            # These ask what the clone has; a partial one would fetch a missing commit's whole history.
            variables["GIT_NO_LAZY_FETCH"] = "1"
        return process.run(["git", *args], cwd=self.root, env=variables, stdin=stdin, group=False)

    def run(
        self, *args: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> process.Done:
        """Run a git command that must succeed."""
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.status:
            raise DocbuildError(
                "git-failed",
                f"`git {process.redact(' '.join(map(str, args[:3])))}` failed in {self.root}.",
                "Fix what git reports, then run the command again.",
                done.errors,
            )
        return done

    def __call__(self, *args: str | Path) -> str:
        """The output of a git command that must succeed."""
        return self.run(*args).text

    def commit_of(self, ref: str) -> str | None:
        """The commit that `ref` names, if this repository has it."""
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if done.status else done.text

    def make_commit(
        self, tree: str, parent: str | None, message: str, author_of: str | None = None, *, kept: bool = True
    ) -> str:
        """Write a commit object and move no ref. `author_of` is a commit whose author and date to keep.

        One that is not `kept` is never signed, so that merely reading the site asks for no key.
        """
        import git  # Slow to import, and only a changed site needs it.

        # GitPython passes on this process's environment, where a hook may have named another repository.
        folder, common = self("rev-parse", "--absolute-git-dir", "--git-common-dir").splitlines()
        env = {"GIT_DIR": folder, "GIT_OBJECT_DIRECTORY": str(self.root / common / "objects")}
        for role in ("AUTHOR", "COMMITTER"):
            if self.attempt("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT").status:
                env |= {f"GIT_{role}_NAME": "docbuild", f"GIT_{role}_EMAIL": "docbuild@localhost"}
        if author_of:
            author = self("log", "-1", "--no-show-signature", "--format=%an%n%ae%n%aI", author_of).split("\n")
            env |= zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), author, strict=True)
        # Unlike `git commit`, commit-tree does not read this setting.
        signs = kept and self("config", "--type=bool", "--default=false", "commit.gpgsign") == "true"
        with tempfile.TemporaryFile() as text:
            text.write(message.encode("utf-8", "replace").rstrip() + b"\n")
            text.seek(0)
            answer = {"with_extended_output": True, "with_exceptions": False}
            status, commit, errors = git.Git(self.root).commit_tree(
                tree, p=parent, S=signs, istream=text, env=env, **answer
            )
        if not status:
            return str(commit)
        cause = f"git could not write a commit in {self.root}."
        remedy = "Fix what git reports, then run the command again."
        if signs:
            cause = f"git could not sign a commit in {self.root}, as `commit.gpgsign` asks."
            remedy = (
                "Check `user.signingkey` and `gpg.format`, and unlock the key. "
                "To do without signatures in this clone, run `git config commit.gpgsign false`."
            )
        raise DocbuildError("git-failed", cause, remedy, process.redact(errors))
