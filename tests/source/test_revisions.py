"""Refs become the right commits, kinds and names, in full clones and in CI's."""

import json

import pytest

from docbuild import source
from docbuild.errors import DocbuildError
from docbuild.pipeline.project import open_project
from docbuild.source.ref_names import tag_version
from support import Repo


def ci_clone(repo, folder, ref="refs/heads/main"):
    """One commit, detached, with no tags or branches."""
    if not repo.git("remote"):
        repo.add_remote()
    folder.mkdir()
    clone = Repo(folder)
    clone.git("init", "-q")
    clone.git("remote", "add", "origin", repo.git("remote", "get-url", "origin"))
    clone.git("fetch", "-q", "--depth=1", "--no-tags", "origin", ref)
    clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
    return clone


def facts(revision):
    return revision.kind, revision.name, revision.version


@pytest.mark.parametrize(
    ("tag", "version"),
    [
        ("v1.2", "1.2"),
        ("V1.2", "1.2"),
        ("1.2.post1", "1.2.post1"),
        ("mylib-1.2", "1.2"),
        ("py3-lib2-v1.2rc1", "1.2rc1"),
        ("mylib@1.2", "1.2"),
        ("release/1.2", "1.2"),
        ("rel_1_2_0", "1.2.0"),
        ("rel_1_4_0b1", "1.4.0b1"),
        ("2024.05.01", "2024.05.01"),
        ("2024-05-01", "2024.05.01"),
        ("v2.0.0-rc.1", "2.0.0-rc.1"),
        ("v3", "3"),
        ("mylib.v1.2", "1.2"),
        ("r1.2", "1.2"),
        ("1.2.0.Final", "1.2.0"),
        ("nightly", None),
        ("nightly-2024.01.15", None),
        ("debian/1.2-1", None),
        ("2.0-hotfix-3.1", None),
        ("fix-123", None),
        ("0.12.x", None),
    ],
)
def test_tag_forms(tag, version):
    assert tag_version(tag) == version


def test_tags_branches_and_commits(repo):
    first = repo.commit(date="2020-03-04T23:00:00-05:00")
    repo.git("tag", "-a", "-m", "Release", "v1.8.0")
    repo.git("tag", "nightly")
    repo.git("branch", "release/1.8")
    repo.commit()
    project = open_project(repo.root)
    release = source.resolve(project, "v1.8.0")
    assert (*facts(release), release.commit) == ("release", "1.8.0", "1.8.0", first)
    assert release.date.isoformat() == "2020-03-05T04:00:00+00:00"
    assert facts(source.resolve(project, "release/1.8")) == ("branch", "release-1.8", None)
    assert facts(source.resolve(project, "nightly")) == ("branch", "nightly", None)
    assert source.resolve(project, "HEAD~1").name == first[:7]
    assert source.resolve(project, None).name == source.resolve(project, "HEAD").name == "main"


@pytest.mark.parametrize("ref", ["v1.9", "--all", "a b", "main..x", "0" * 40, "", "main~9"])
def test_unknown_revision(repo, ref):
    repo.add_remote()
    with pytest.raises(DocbuildError) as caught:
        source.resolve(open_project(repo.root), ref)
    assert caught.value.code == "unknown-revision"


def test_a_branch_and_a_tag_of_one_name(repo):
    repo.git("tag", "1.0")
    repo.git("branch", "1.0")
    project = open_project(repo.root)
    assert source.resolve(project, "1.0").kind == "release"
    repo.git("update-ref", "refs/heads/1.0", repo.commit())
    with pytest.raises(DocbuildError, match=r"refs/tags/1\.0 and refs/heads/1\.0"):
        source.resolve(project, "1.0")
    assert source.resolve(project, "heads/1.0").kind == "branch"


def test_patterns_give_each_folder_its_highest_final_release(repo):
    for tag in ("v1.9.0", "v1.10.0", "v1.10.1", "v1.10.2rc1", "very-old"):
        repo.commit(tag=tag)
    found = source.expand(open_project(repo.root, name="{major}.{minor}"), ["v*", "v1.9.0"])
    assert [(revision.ref, revision.name) for revision in found] == [("v1.9.0", "1.9"), ("v1.10.1", "1.10")]


def test_two_tags_for_one_folder(repo):
    repo.commit(tag="v1.2")
    repo.git("tag", "1.2")
    assert len(source.expand(open_project(repo.root), ["*"])) == 1
    repo.commit(tag="other-1.2")
    with pytest.raises(DocbuildError) as caught:
        source.expand(open_project(repo.root), ["*"])
    assert caught.value.code == "ambiguous-tags"


def test_dirty_means_the_users_changes_not_tools_output(repo):
    project = open_project(repo.root)
    repo.write({"_build/html/a.html": "", "env/pyvenv.cfg": "", "out/searchindex.js": "", "out/a/b.html": ""})
    repo.write({"docs/.api.rst.swp": "", "docs/api.rst~": "", "docs/#api.rst#": ""})
    assert not source.working_tree(project).dirty
    repo.write({"docs/new.rst": "New"})
    assert source.working_tree(project).dirty


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"GITHUB_REF": "refs/heads/release/2"}, ("branch", "release-2", None)),
        ({"GITHUB_REF": "refs/tags/v2.0"}, ("release", "2.0", "2.0")),
        ({"GITHUB_REF": "refs/pull/12/merge"}, ("preview", "pr-12", None)),
        ({"CI_COMMIT_BRANCH": "trunk"}, ("branch", "trunk", None)),
        ({"CI_COMMIT_TAG": "v2.0", "CI_COMMIT_REF_NAME": "v2.0"}, ("release", "2.0", "2.0")),
        ({"CI_MERGE_REQUEST_IID": "7", "CI_COMMIT_REF_NAME": "main"}, ("preview", "pr-7", None)),
    ],
)
def test_ci_names_the_ref(repo, tmp_path, monkeypatch, variables, expected):
    clone = ci_clone(repo, tmp_path / "ci")
    commit = clone.git("rev-parse", "HEAD")
    for name, value in (variables | {"GITHUB_SHA": commit, "CI_COMMIT_SHA": commit}).items():
        monkeypatch.setenv(name, value)
    assert facts(source.resolve(open_project(clone.root), None)) == expected


def test_a_job_that_checked_out_something_else_is_not_named_for_its_trigger(repo, monkeypatch):
    old = repo.commit(tag="v1.0")
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    monkeypatch.setenv("GITHUB_SHA", repo.commit())
    repo.git("checkout", "-q", old)
    assert facts(source.resolve(open_project(repo.root), None)) == ("release", "1.0", "1.0")


def test_a_ci_clone_fetches_what_it_lacks(repo, tmp_path):
    commits = [repo.commit(tag=f"v1.{minor}") for minor in range(3)]
    repo.git("branch", "old", commits[0])
    plain = repo.commit()
    repo.commit()
    clone = ci_clone(repo, tmp_path / "ci")
    project = open_project(clone.root)
    assert source.release_tags(project, ["v1.[12]"]) == {"v1.1": "1.1", "v1.2": "1.2"}
    assert clone.git("tag") == ""
    assert source.resolve(project, "v1.1").commit == commits[1]
    assert source.resolve(project, "old").commit == commits[0]
    assert source.resolve(project, plain).commit == plain
    assert [revision.commit for revision in source.expand(project, ["v*"])] == commits
    assert source.resolve(project, "HEAD~2").commit == commits[2]


def test_a_full_clone_stays_full(repo, tmp_path):
    remote = repo.add_remote()
    repo.git("clone", "-q", remote.root.as_uri(), tmp_path / "full")
    repo.commit()
    newest = repo.commit(tag="v2")
    repo.git("push", "-q", "--tags", "origin", "main")
    assert source.resolve(open_project(tmp_path / "full"), "v2").commit == newest
    assert Repo(tmp_path / "full").git("rev-list", "--count", "v2") == "3"
    assert not (tmp_path / "full/.git/shallow").exists()


def test_an_unreachable_remote_is_not_an_unknown_revision(repo, tmp_path):
    repo.git("remote", "add", "origin", (tmp_path / "gone").as_uri())
    with pytest.raises(DocbuildError) as caught:
        source.resolve(open_project(repo.root), "v1")
    assert caught.value.code == "source-unreachable"


def test_ancestry_in_a_shallow_clone(repo, tmp_path):
    old = repo.commit(tag="v1")
    repo.git("checkout", "-q", "-b", "side")
    side = repo.commit({"side": ""})
    repo.git("checkout", "-q", "main")
    middle, new = repo.commit(), repo.commit()
    late = ci_clone(repo, tmp_path / "late", middle)
    assert source.is_ancestor(open_project(late.root), middle, new) is True
    project = open_project(ci_clone(repo, tmp_path / "ci").root)
    assert source.is_ancestor(project, old, new) is True
    assert source.is_ancestor(project, new, old) is False
    assert source.is_ancestor(project, side, new) is False
    assert source.is_ancestor(project, new, "1" * 40) is None
    assert project.git("describe", "--tags", new).startswith("v1-2-")


def test_default_branch_and_merge_base(repo, tmp_path, monkeypatch):
    repo.git("branch", "-m", "trunk")
    fork = repo.commit()
    assert source.default_branch(open_project(repo.root)) == "trunk"
    repo.commit()
    repo.git("checkout", "-q", "-b", "feature", fork)
    repo.commit({"feature": ""})
    repo.add_remote().git("symbolic-ref", "HEAD", "refs/heads/trunk")
    project = open_project(ci_clone(repo, tmp_path / "ci", "feature").root)
    assert source.default_branch(project) == "trunk"
    assert source.merge_base(project).commit == fork
    (tmp_path / "event.json").write_text(json.dumps({"repository": {"default_branch": "next"}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert source.default_branch(project) == "next"
