"""Works out which commit a ref means, and what its version is called."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from packaging.version import Version

from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log, stage
from docbuild.records import Kind, Project, Revision
from docbuild.source import ci, history, ref_names, uncommitted
from docbuild.source.series import Series, other_series

NO_COMMIT = "0" * 40


def working_tree(project: Project) -> Revision:
    """The files as they are now, on top of HEAD."""
    return describe(project, uncommitted.status(project.git))


def describe(project: Project, status: uncommitted.Status) -> Revision:
    if status.commit is None:
        branch = status.branch or "main"
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        revision = Revision("branch", branch, ref_names.folder_name(branch), NO_COMMIT, today)
    else:
        revision = _head(project, status.commit, status.branch)
    if status.changed and revision.kind == "release":
        revision = replace(revision, kind="branch", version=None)
    return replace(revision, working_tree=True, dirty=bool(status.changed) or status.commit is None)


def resolve(project: Project, ref: str | None) -> Revision:
    """The revision that `ref` names; with None, the one that CI names, else the current branch."""
    if ref is None or ref in ("HEAD", "@"):
        commit = project.git.commit_of("HEAD")
        if commit is None:
            raise UsageError("no-commit", "This repository has no commit yet.", "Commit your files first.")
        branch = project.git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/")
        return _head(project, commit, branch or None)
    revision = _local(project, ref) or _fetched(project, ref)
    if revision is None:
        existing = project.git("for-each-ref", "--format=%(refname:short)", "refs/tags", "refs/heads").split()
        close = difflib.get_close_matches(ref, existing, n=1)
        raise UsageError(
            "unknown-revision",
            f"There is no tag, branch or commit called {ref}.",
            f"Did you mean {close[0]}?" if close else "`git tag` and `git branch --all` list what there is.",
        )
    return revision


def _head(project: Project, commit: str, branch: str | None) -> Revision:
    named = ci.named_ref()
    # A job may check out something other than what started it. A pull request has two commits,
    # its own and the merge, and neither may ever be taken for a branch.
    if named and named.kind == "pull":
        return _revision(project, "preview", f"pr-{named.ref}", commit)
    if named and project.git.commit_of(named.commit or commit) == commit:
        return (
            _tag(project, named.ref, commit) if named.kind == "tag" else _branch(project, named.ref, commit)
        )
    if branch:
        return _branch(project, branch, commit)
    tags = [tag for tag in project.git("tag", "--points-at", commit).split() if ref_names.tag_version(tag)]
    if tags:
        return _tag(project, max(tags, key=ref_names.tag_order), commit)
    return _branch(project, commit[:7], commit)


def _local(project: Project, ref: str) -> Revision | None:
    git = project.git
    refs = set(git("for-each-ref", "--format=%(refname)").splitlines())
    full = [ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}", f"refs/remotes/{ref}"]
    found = [name for name in full if name in refs]
    if len(found) > 1 and len({git.commit_of(name) for name in found}) > 1:
        raise UsageError(
            "ambiguous-revision",
            f"{ref} names both {found[0]} and {found[1]}, which are different commits.",
            "Give the one that you mean in full.",
        )
    if not found and (tracking := f"refs/remotes/{history.source_remote(project)}/{ref}") in refs:
        found = [tracking]
    commit = git.commit_of(found[0] if found else ref)
    if commit is None:
        return None
    return _from_full_name(project, found[0], commit) if found else _branch(project, commit[:7], commit)


def _from_full_name(project: Project, full: str, commit: str) -> Revision:
    if full.startswith("refs/tags/"):
        return _tag(project, full.removeprefix("refs/tags/"), commit)
    if pull := re.fullmatch(r"refs/(?:remotes/)?(?:pull|merge-requests)/(\d+)/\w+", full):
        return _revision(project, "preview", f"pr-{pull[1]}", commit)
    full = project.git.attempt("symbolic-ref", "--quiet", full).text or full
    return _branch(project, re.sub(r"^refs/(heads/|remotes/[^/]+/)?", "", full), commit)


def _fetched(project: Project, ref: str) -> Revision | None:
    remote = history.source_remote(project)
    if remote is None or ref.startswith("-"):
        return None
    if relative := re.fullmatch(r"(.+?)((?:[~^]\d*)+)", ref):
        start = resolve(project, relative[1]).commit
        if history.is_shallow(project.git):
            steps = sum(int(n or 1) for n in re.findall(r"[~^](\d*)", relative[2])) + 1
            history.deepen(project, start, steps)
        return _local(project, start + relative[2])
    if project.git.attempt("check-ref-format", "--allow-onelevel", ref).status:
        return None
    short = ref.removeprefix(f"{remote}/")
    wanted = [ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{short}"]
    if pull := re.fullmatch(r"pr-(\d+)", ref):
        wanted += [f"refs/pull/{pull[1]}/head", f"refs/merge-requests/{pull[1]}/head"]
    there = history.remote_refs(project, *wanted)
    if full := next((name for name in wanted if name in there), None):
        stage(f"Fetching {ref}")
        target = re.sub(r"^refs/heads/", f"refs/remotes/{remote}/", full)
        kept = full.startswith(("refs/tags/", "refs/heads/"))
        _fetch(project, [f"{full}:{target}" if kept else full], ref)
        commit = project.git.commit_of(target if kept else there[full])
        return _from_full_name(project, full, commit) if commit else None
    if re.fullmatch(r"[0-9a-f]{7,64}", ref):
        try:
            history.ensure_commit(project, ref)
        except DocbuildError:
            return None
        return _local(project, ref)
    return None


def _fetch(project: Project, refspecs: list[str], what: str) -> None:
    done = history.fetch(project, refspecs)
    if done.status:
        remedy = "Check the network and your credentials, then run the command again."
        raise DocbuildError("source-unreachable", f"Could not fetch {what}.", remedy, done.errors)


def _tag(project: Project, tag: str, commit: str) -> Revision:
    version = ref_names.tag_version(tag)
    # A tag such as `nightly` moves, and has no version to stamp: it is built as a branch is.
    revision = _revision(project, "release" if version else "branch", tag, commit)
    return replace(revision, name=ref_names.tag_name(tag, project.settings.name), version=version)


def _branch(project: Project, branch: str, commit: str) -> Revision:
    return _revision(project, "branch", branch, commit)


def _revision(project: Project, kind: Kind, ref: str, commit: str) -> Revision:
    seconds = project.git("rev-list", "--timestamp", "--max-count=1", commit, "--").split()[0]
    return Revision(kind, ref, ref_names.folder_name(ref), commit, datetime.fromtimestamp(int(seconds), UTC))


def _local_tags(project: Project) -> dict[str, str]:
    listed = project.git.attempt("show-ref", "--tags", "--dereference").text.splitlines()
    return {ref[len("refs/tags/") :].removesuffix("^{}"): commit for commit, ref in map(str.split, listed)}


def _remote_tags(project: Project) -> dict[str, str]:
    refs = history.remote_refs(project, "refs/tags/*")
    return {ref.removeprefix("refs/tags/"): commit for ref, commit in refs.items()}


def _matching(
    project: Project, tags: dict[str, str], patterns: Iterable[str], published: Collection[str]
) -> dict[str, str]:
    wanted = [pattern.removeprefix("refs/tags/") for pattern in patterns] or ["*"]
    matches = [tag for tag in tags if any(fnmatchcase(tag, pattern) for pattern in wanted)]
    if others := [tag for tag in matches if not ref_names.tag_version(tag)]:
        log.info("Leaving out tags that hold no version: %s", ", ".join(others))
    releases = [tag for tag in matches if tag not in others]

    def named(chosen: list[str]) -> dict[str, str]:
        return ref_names.one_per_name(((tag, tags[tag]) for tag in chosen), project.settings.name)

    if not published and not project.folder.parts:
        named(releases)  # Nothing says for sure which of two tags of one version is meant.
    # A pattern that matches none of the site's series is refused later, with the reason.
    own = Series(project, published).own(releases)
    return named(own or releases * (wanted != ["*"]))


def _all_tags(project: Project) -> dict[str, str]:
    return _remote_tags(project) | _local_tags(project)


def release_tags(
    project: Project, patterns: Iterable[str], published: Collection[str] = ()
) -> dict[str, str]:
    """The project's releases that match, here or on the remote, each with its folder name.

    No pattern means all. `published` are the tags of the site's releases, which show how it names them.
    """
    return _matching(project, _all_tags(project), patterns, published)


def known_releases(project: Project, published: Collection[str]) -> dict[Version, str]:
    """The project's releases with their tags. Empty if this clone cannot learn them all."""
    try:
        tags = _local_tags(project)
        if not tags or history.is_shallow(project.git):
            tags = _all_tags(project)
        own = Series(project, published).own(sorted(filter(ref_names.tag_version, tags)), quietly=True)
    except DocbuildError as error:
        log.debug("The project's releases are not known: %s", error.cause)
        return {}
    return dict(map(ref_names.tag_order, own))


def last_release(
    project: Project, revision: Revision, declared: str | None, published: Collection[str]
) -> tuple[Version, str] | None:
    """The final release that a revision follows, with its tag. `declared` is the library's own version."""
    releases = [each for each in known_releases(project, published).items() if not each[0].is_prerelease]
    if revision.version:
        return max((each for each in releases if each[0] < Version(revision.version)), default=None)
    # A shallow clone knows few ancestors, and a release that was cut on a branch of its own is none.
    merged = project.git.attempt("tag", "--merged", revision.commit).text.split()
    ceiling = ref_names.tag_order(declared or "")[0]
    earlier = [(release, tag) for release, tag in releases if tag in merged or release <= ceiling]
    return max(earlier or releases, default=None)


def has_release(project: Project, release: Version) -> bool:
    """Whether a tag, here or on the remote, has this version."""
    tags = filter(ref_names.tag_version, _all_tags(project))
    return any(ref_names.tag_order(tag)[0] == release for tag in tags)


def require_own_tag(project: Project, tag: str, published: Collection[str]) -> None:
    """Refuse a release that nobody named, such as one that started a job, if it is another component's."""
    series = Series(project, published)
    if not series.is_sure(tag):
        tags = filter(ref_names.tag_version, {tag, *_all_tags(project)})
        if tag not in (own := series.own(sorted(tags))):
            raise other_series(tag, f"This project has the release {max(own, key=ref_names.tag_order)}")


def expand(
    project: Project, patterns: Iterable[str], *, remote: bool = False, published: Collection[str] = ()
) -> list[Revision]:
    """The revisions that refs and tag patterns name, each once.

    Patterns match the remote's tags too with `remote`, and in a clone that is shallow or has none.
    """
    revisions: list[Revision] = []
    for pattern in patterns:
        if not re.search(r"[*?\[]", pattern):
            revisions.append(resolve(project, pattern))
            continue
        here = _local_tags(project)
        there = _remote_tags(project) if remote or not here or history.is_shallow(project.git) else {}
        tags = _matching(project, there | here, [pattern], published)
        if not tags:
            raise UsageError(
                "unknown-revision", f"No release tag matches {pattern}.", "`git tag` lists the tags."
            )
        if missing := [f"refs/tags/{tag}:refs/tags/{tag}" for tag in tags if tag not in here]:
            stage("Fetching tags")
            _fetch(project, missing, f"the tags that match {pattern}")
        commits = {tag: project.git.commit_of(f"refs/tags/{tag}") for tag in tags}
        revisions += [_tag(project, tag, commit) for tag, commit in commits.items() if commit]
    return list({(revision.name, revision.commit): revision for revision in revisions}.values())


def default_branch(project: Project) -> str | None:
    """The branch that the project merges into."""
    if branch := ci.default_branch():
        return branch
    git, remote = project.git, history.source_remote(project)
    if remote:
        head = git.attempt("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD").text
        if head and git.commit_of(head):  # Git leaves it behind when the branch is renamed.
            return head.removeprefix(f"refs/remotes/{remote}/")
        listed = git.attempt("ls-remote", "--symref", remote, "HEAD").text
        if (found := re.match(r"ref: refs/heads/(\S+)", listed)) and found[1] != project.settings.branch:
            return found[1]
    branches = git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
    branches = [branch for branch in branches if branch != project.settings.branch]
    usual = next((name for name in ("main", "master", "trunk", "develop") if name in branches), None)
    return usual or (branches[0] if len(branches) == 1 else None)


def is_on(project: Project, branch: str) -> bool:
    """Whether the checkout is that of `branch`, or of its tip."""
    if project.git.commit_of("HEAD") is None:
        return True
    head, tips = resolve(project, None), (f"refs/remotes/{history.source_remote(project)}", "refs/heads")
    return head.ref == branch or head.commit in (project.git.commit_of(f"{tip}/{branch}") for tip in tips)


def merge_base(project: Project) -> Revision:
    """The commit where HEAD left the default branch, or the branch that its pull request targets."""
    head = resolve(project, None)
    branch = ci.target_branch() or default_branch(project)
    base = None
    if branch:
        git = project.git
        tips = [f"refs/remotes/{history.source_remote(project)}/{branch}", f"refs/heads/{branch}"]
        commits = [commit for tip in tips if (commit := git.commit_of(tip))]
        for tip in commits or [resolve(project, f"refs/heads/{branch}").commit]:
            # The local branch may be behind the remote's or ahead of it; the later fork is the real one.
            found = history.common_ancestor(project, head.commit, tip)
            if found and (not base or not git.attempt("merge-base", "--is-ancestor", base, found).status):
                base = found
    if not branch or not base:
        raise UsageError(
            "no-merge-base",
            f"Could not tell where HEAD left {branch or 'the default branch'}.",
            "Name the revision to compare with.",
        )
    return _branch(project, branch, base)
