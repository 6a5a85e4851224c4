"""The variables through which a build learns which revision it is, as CI and Read the Docs would set them."""

import os
import re
from urllib.parse import quote

from docbuild.records import Checkout, Project, Revision
from docbuild.source import ci

# What CI systems say about the ref or the commit of the job that is running.
_ABOUT_THE_JOB = re.compile(
    r"GITHUB_(REF\w*|SHA|HEAD_REF|BASE_REF|EVENT_(NAME|PATH)|WORKFLOW_(REF|SHA))"
    r"|CI_(COMMIT|MERGE_REQUEST|EXTERNAL_PULL_REQUEST)_\w+|GIT_(COMMIT|(LOCAL_)?BRANCH)|(BRANCH|TAG)_NAME"
    r"|(CIRCLE|TRAVIS|BUILDKITE|BITBUCKET|DRONE|APPVEYOR_REPO)_(SHA1|(COMMIT|BRANCH|TAG|PULL_REQUEST|PR_)\w*)"
    r"|BUILD_SOURCE(BRANCH|VERSION)\w*|SYSTEM_PULLREQUEST_\w+|READTHEDOCS_(VERSION|GIT)\w*"
)


def for_build(project: Project, checkout: Checkout) -> dict[str, str | None]:
    """The changes to docbuild's own variables. None removes one."""
    hosted = _hosted(project, checkout) if checkout.follows_hosted else {}
    return {**_in_ci(checkout.revision), **hosted}


def _in_ci(revision: Revision) -> dict[str, str | None]:
    theirs = {name: value for name, value in os.environ.items() if _ABOUT_THE_JOB.fullmatch(name)}
    if job := ci.named_ref():
        ref = f"pr-{job.ref}" if job.kind == "pull" else job.ref
        is_the_jobs = ref in (revision.ref, revision.name) and job.commit in ("", revision.commit)
    else:
        is_the_jobs = {revision.commit, revision.ref} <= set(theirs.values())
    if is_the_jobs:
        return {}
    kind = "tag" if revision.kind == "release" else "branch"
    own: dict[str, str] = {}
    if any(name.startswith("GITHUB_") for name in theirs):
        own |= {"GITHUB_REF": f"refs/{'tags' if kind == 'tag' else 'heads'}/{revision.ref}"}
        own |= {"GITHUB_REF_NAME": revision.ref, "GITHUB_REF_TYPE": kind, "GITHUB_SHA": revision.commit}
        own |= {"GITHUB_HEAD_REF": "", "GITHUB_BASE_REF": "", "GITHUB_EVENT_NAME": "push"}
    if any(name.startswith("CI_") for name in theirs):
        own |= {"CI_COMMIT_REF_NAME": revision.ref, f"CI_COMMIT_{kind.upper()}": revision.ref}
        own |= {"CI_COMMIT_SHA": revision.commit, "CI_COMMIT_SHORT_SHA": revision.commit[:8]}
        own |= {"CI_COMMIT_REF_SLUG": re.sub(r"[^a-z0-9]+", "-", revision.ref.lower())}
    return {**dict.fromkeys(theirs), **own}


def _hosted(project: Project, checkout: Checkout) -> dict[str, str]:
    revision, url = checkout.revision, project.settings.url
    kind = {"release": "tag", "branch": "branch", "preview": "external"}[revision.kind]
    name = revision.name.removeprefix("pr-") if kind == "external" else revision.ref
    # Asking the remote for its default branch would make the pages depend on the network.
    is_latest = kind == "branch" and name in ("main", "master", "trunk", ci.default_branch())
    version = "latest" if is_latest else name
    return {
        "READTHEDOCS": "True",
        "READTHEDOCS_VERSION": re.sub(r"[^a-z0-9._-]+", "-", version.lower()),
        "READTHEDOCS_VERSION_NAME": version,
        "READTHEDOCS_VERSION_TYPE": kind,
        "READTHEDOCS_LANGUAGE": "en",
        "READTHEDOCS_GIT_IDENTIFIER": name,
        "READTHEDOCS_GIT_COMMIT_HASH": revision.commit,
        "READTHEDOCS_REPOSITORY_PATH": str(checkout.root),
        "READTHEDOCS_OUTPUT": f"{checkout.hosted_output}{os.sep}",
        "READTHEDOCS_PRODUCTION_DOMAIN": "readthedocs.org",
        # Extensions refuse an empty address. The guest keeps the slash out of canonical links.
        "READTHEDOCS_CANONICAL_URL": f"{url}{quote(revision.name)}/" if url else "/",
    }
