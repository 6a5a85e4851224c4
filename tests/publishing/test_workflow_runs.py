"""The workflows that `init --github` writes do their work, run against a local remote and a loopback API."""

import subprocess
import sys
import zlib
from contextlib import ExitStack

import pytest

from docbuild import api
from docbuild.environment.install.integrity import intact_entry
from expressions import evaluate, holds
from github import SOURCE
from sites import page
from support import read_tree

MAIN, WEEKLY, DAILY = "refs/heads/main", "43 4 * * 1", "43 4 * * 0,2-6"
SETUP = ".github/actions/docs-setup/action.yml"
OLD_WORKFLOW = """
    name: Old docs
    on:
      push:
        branches: [main]
    jobs:
      docs:
        runs-on: ubuntu-latest
        steps:
          - uses: actions/checkout@v4
          - run: sphinx-build docs html
          - uses: peaceiris/actions-gh-pages@v4
            with:
              publish_dir: html
              force_orphan: true
    """
RELEASE = """
    on:
      workflow_dispatch:
      merge_group:
    permissions: {}
    jobs:
      docs:
        permissions: {contents: write, pages: write, actions: write}
        uses: ./.github/workflows/docs.yml
    """


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """What the workflows save depends on whether the cache holds an environment."""
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))


def merge(work, files=None, to=MAIN, tag=None):
    work.commit(files, tag=tag)
    work.git("push", "-q", "--tags", "origin", f"HEAD:{to}")


def front(words):
    return {"docs/index.rst": f"Shapes\n======\n\n{words}\n\n.. toctree::\n\n   api\n"}


def set_up(work, files=None, **options):
    api.write_workflows(
        work.project(), SOURCE, options=api.BuildOptions(venv=work.root / "my env", **options)
    )
    merge(work, files)


def test_the_stand_in_follows_the_rules_of_expressions():
    contexts = {"inputs": {"on": True, "word": "false"}}
    answers = {"inputs.none == ''": True, "inputs.on == 'true'": False, "!inputs.word": False}
    answers |= {"'A' == 'a' && 'it''s' || 'x'": "it's", "!inputs.on == false": True, "false || ''": ""}
    assert {expression: evaluate(expression, contexts) for expression in answers} == answers
    assert not holds("inputs.on", contexts, success=False, failure=True)
    assert holds("${{ !cancelled() && inputs.on }}", contexts, success=False, failure=True)


def test_an_unversioned_site_keeps_its_addresses(actions, work, remote, tmp_path):
    work.write(front("Old words.") | {".github/workflows/docs.yml": OLD_WORKFLOW})
    sphinx = [
        sys.executable,
        "-B",
        "-m",
        "sphinx",
        "-q",
        "-d",
        tmp_path / "doctrees",
        "docs",
        tmp_path / "old",
    ]
    subprocess.run(sphinx, cwd=work.root, env={"PYTHONPATH": "src"}, check=True)
    old = read_tree(tmp_path / "old") | {"CNAME": b"shapes.example.org\n", ".nojekyll": b""}
    remote.by_hand(old)
    merge(work)

    said = work.docbuild("init", "--github", "--source", SOURCE, "--venv", ".venv").stderr
    assert "workflows/docs.yml publishes to gh-pages" in said and "`force_orphan` would wipe" in said
    assert not work.git("status", "--porcelain", "--untracked-files=no")
    assert work.project().settings.root == "stable"

    def check_site(words, *versions):
        """Every old address leads to its page, and Pages has deployed that."""
        assert set(old) <= set(remote.git("ls-tree", "-r", "--name-only", "gh-pages").splitlines())
        assert words in remote.show("index.html") and 'href="api.html' in remote.show("index.html")
        assert 'id="shapes.area"' in remote.show("api.html")
        inventory = subprocess.check_output(["git", "show", "gh-pages:objects.inv"], cwd=remote.root)
        assert b"shapes.area py:function 1 api.html#$" in zlib.decompress(inventory.split(b"\n", 4)[4])
        assert remote.show("CNAME") == "shapes.example.org"
        assert set(remote.versions()) == {"legacy", *versions}
        assert "Old words" in remote.show("legacy/index.html")
        assert actions.api.builds[0]["commit"] == remote.tip()

    merge(work, front("Merged words.") | {".github/workflows/docs.yml": None})
    run = actions.push(MAIN)
    check_site("Merged words", "main")
    assert "Merged words" in remote.show("main/index.html")
    assert "published" in run.summary and f"Deployed {remote.tip()[:7]}" in run.summary

    merge(work, front("Released words."), tag="v3.0")
    actions.push("refs/tags/v3.0")
    check_site("Released words", "main", "3.0")
    assert "Released words" in remote.show("stable/index.html")
    assert [cache["ref"] for cache in actions.api.caches] == [MAIN]

    merge(work, front("Proposed words."), to="refs/pull/7/merge")
    assert "index.html" in actions.pull_request(7, "opened").summary
    check_site("Released words", "main", "3.0", "pr-7")
    assert "Proposed words" in remote.show("pr-7/index.html") and "Proposed" not in remote.show("index.html")
    for _ in range(2):
        actions.pull_request(7, "closed")
        check_site("Released words", "main", "3.0")
    assert len(actions.api.builds) == 4


def test_the_schedule_publishes_new_releases_and_keeps_one_cache(actions, work, remote):
    work.publish("v1.9.1")
    set_up(work)
    actions.api.caches = [{"id": -1, "key": "docbuild-tools", "ref": MAIN}]
    actions.api.caches += [{"id": -2, "key": "docbuild.0-1", "ref": MAIN}]
    actions.schedule(DAILY)
    assert list(remote.versions()) == ["main", "2.0rc1", "1.10.0", "1.9.1"]
    assert [cache["key"] for cache in actions.api.caches] == ["docbuild-tools", "docbuild.1-1"]


def test_environments_are_saved_only_when_one_was_made(actions, work):
    set_up(work)

    def saved_after_making(*names):
        for name in names:
            with ExitStack() as held:
                intact_entry("environments", name, lambda *_: None, held)
        actions.push(MAIN)
        assert len(actions.api.caches) == 2
        return next(cache["key"] for cache in actions.api.caches if cache["key"].startswith("environments."))

    first = saved_after_making("one")
    assert saved_after_making() == first != saved_after_making("two")


def test_the_weekly_run_verifies_and_a_large_cache_is_not_saved(actions, work, remote, tmp_path):
    counted = f"project = 'Shapes'\nopen({str(tmp_path / 'builds')!r}, 'a').write('x')\n"
    set_up(work, {"docs/conf.py": counted, "docs/api.rst": "API\n===\n"})
    actions.variables = {"DOCBUILD_CACHE_SIZE": "1KB"}
    run = actions.schedule(WEEKLY)
    assert (tmp_path / "builds").read_text() == "xx"
    assert list(remote.versions()) == ["main"] and "no release yet" in run.log
    assert "is not saved" in run.log and not actions.api.caches and "docs/tidy" not in run.ran


def test_a_release_workflow_calls_it_with_a_tag(actions, work, remote):
    tag = "v1.1+$(false);'"
    work.git("tag", "v1.1")
    caller = RELEASE.rstrip(" ") + "        with: {tag: v1.1}\n"
    set_up(work, {".github/workflows/release.yml": caller})
    actions.dispatch("release.yml")
    assert list(remote.versions()) == ["1.1"]
    run = actions.dispatch("docs.yml", {"tag": tag}, failing=["docs/publish"])
    assert f"refs/tags/{tag}" in run.log and list(remote.versions()) == ["1.1"]


def test_old_tags_go_through_the_matrix_with_the_projects_own_steps(actions, work, remote):
    work.publish("v1.0")
    set_up(work)
    step = "    - {shell: bash, run: 'echo \"Compiling $TAG\"', env: {TAG: '${{ inputs.tag }}'}}\n"
    merge(work, {SETUP: (work.root / SETUP).read_text() + step})
    run = actions.dispatch("docs-republish.yml", {"pattern": "v1.[09]*"})
    assert list(remote.versions()) == ["1.9.1", "1.9.0", "1.0"] and remote.commits() == 2
    assert run.log.count("Compiling") == 2 and "Compiling v1.9.0" in run.log and "Deployed" in run.summary


def test_a_merge_queue_and_a_fork_are_checked_and_never_published(actions, work, remote):
    set_up(work, {".github/workflows/release.yml": RELEASE})
    queue = "refs/heads/gh-readonly-queue/main/pr-7-0123abc"
    merge(work, front("Queued."), to=queue)
    assert actions.merge_group(queue).ran == {"docs-preview/build", "release/docs"}
    assert not actions.push(queue).ran
    merge(work, to="refs/pull/8/merge")
    assert actions.pull_request(8, "opened", "fork/shapes").ran == {"docs-preview/build"}
    assert not actions.pull_request(8, "closed", "fork/shapes").ran and not remote.tip()


def test_strict_reaches_the_build(actions, work, remote):
    set_up(work, front("See :doc:`nowhere`."), strict=True)
    assert "--strict allows none" in actions.push(MAIN, failing=["docs/publish"]).log and not remote.tip()


class TestPages:
    @pytest.fixture(autouse=True)
    def site(self, work, remote):
        remote.by_hand({"index.html": page("Site")})
        set_up(work)

    def deploy(self, actions, fails=False):
        return actions.dispatch("docs-pages.yml", failing=["docs-pages/pages"] * fails)

    def test_off_or_with_another_source(self, actions):
        site = actions.api.site
        for changed, faults, words in [
            (None, [], "seems to be off (GitHub answered 404"),
            (site, [("POST", 403, "The repository does not have a GitHub Pages site.")], "answered 403"),
            (site | {"build_type": "workflow"}, [], "another source"),
            (site | {"source": {"branch": "main"}}, [], "another source"),
        ]:
            actions.api.site, actions.api.faults = changed, faults
            run = self.deploy(actions)
            assert "::warning::Not deployed" in run.log and words in run.summary and not actions.api.builds
            assert "deploy from the branch gh-pages" in run.summary

    def test_a_build_that_the_push_started_is_enough(self, actions):
        actions.api.start_build()
        assert "to https://acme.example/" in self.deploy(actions).summary and len(actions.api.builds) == 1

    def test_a_failure_is_reported_and_passing_faults_are_not(self, actions):
        actions.api.result = "errored"
        assert "Page build failed." in self.deploy(actions, fails=True).summary
        actions.api.result = "building"
        assert "not known to be deployed" in self.deploy(actions, fails=True).summary
        actions.api.result = "built"
        actions.api.faults = [("GET", 502, "Bad gateway"), ("POST", 403, "API rate limit exceeded")]
        assert "Deployed" in self.deploy(actions).summary and len(actions.api.builds) == 3

    def test_the_eleventh_build_waits_its_turn(self, actions, remote):
        for minutes in range(20, 0, -2):
            actions.api.start_build(ago=60 * minutes, commit="0" * 40)
        assert f"Deployed {remote.tip()[:7]}" in self.deploy(actions).summary
        newest, *_, oldest = actions.api.builds
        assert len(actions.api.builds) == 11 and 3600 < newest["time"] - oldest["time"] < 3800
