"""docbuild under git 3.0's defaults, on new repositories and beside those from before."""

import pytest

from docbuild import api, source
from docbuild.errors import DocbuildError
from sites import PUSH, Clone, page
from support import LIBRARY, VENV, use_git_3_defaults


@pytest.fixture(autouse=True)
def defaults(monkeypatch, tmp_path):
    use_git_3_defaults(monkeypatch, tmp_path)


def create(folder, files, hashing="sha256"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", hashing)
        repo = Clone.create(folder, files)
        assert repo.git("rev-parse", "--show-object-format") == hashing
        return repo, Clone(repo.add_remote().root)


def test_a_site_is_adopted_built_and_rolled_back_from_shallow_clones(tmp_path):
    repo, remote = create(tmp_path / "shapes", LIBRARY)
    remote.by_hand({"0.9/index.html": page("Old"), "0.9/objects.inv": "", "0.9/searchindex.js": ""})
    api.adopt(repo.project(), how=PUSH)
    repo.publish("main")
    first = remote.oid("main")
    commit = repo.commit()
    repo.git("push", "-q", "origin", "main")
    Clone.of(remote, tmp_path / "job", "--depth=1").docbuild("publish", "--push", *VENV)
    assert remote.versions()["main"]["commit"] == commit and len(commit) == 64
    assert f"1.0+{commit[:7]}" in remote.show("main/api.html")
    api.rollback(Clone.of(remote, tmp_path / "next", "--depth=1").project(), "main", how=PUSH)
    assert remote.oid("main") == first and set(remote.versions()) == {"0.9", "main"}
    remote.git("fsck", "--strict")


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_a_submodule_comes_from_its_remote_or_from_what_git_has_kept(tmp_path, hashing):
    def stylesheet(clone):
        project = clone.project()
        with source.checkout(project, source.resolve(project, "main"), project.settings) as checkout:
            return (checkout.docs / "theme/a.css").read_text()

    theme, _ = create(tmp_path / "theme", {"a.css": hashing}, hashing)
    repo, _ = create(tmp_path / "shapes", LIBRARY, hashing)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", theme.root.as_uri(), "docs/theme")
    repo.commit()
    assert stylesheet(Clone.of(repo, tmp_path / "clone")) == hashing
    repo.git("submodule", "deinit", "-q", "--all")
    repo.git("config", "submodule.docs/theme.url", tmp_path / "gone")
    assert stylesheet(repo) == hashing


@pytest.mark.parametrize("has_site", [False, True])
def test_a_site_in_a_repository_with_the_other_hash_is_refused(tmp_path, has_site):
    repo, _ = create(tmp_path / "shapes", LIBRARY)
    old, site = create(tmp_path / "site", LIBRARY, "sha1")
    if has_site:
        old.publish("main")
    before = site.git("for-each-ref")
    with pytest.raises(DocbuildError, match=r"different hashes.*--object-format=sha256"):
        repo.publish("main", flags={"remote": site.root.as_uri()})
    assert site.git("for-each-ref") == before
