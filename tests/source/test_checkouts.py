"""A checkout holds exactly the revision's files, and leaves the user's alone."""

import os
import shutil
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from docbuild import cache, source
from docbuild.errors import DocbuildError
from docbuild.pipeline.project import open_project
from support import LIBRARY, Repo, read_tree

CONF = 'project = "P"\n'


@contextmanager
def checked_out(folder, ref=None, **flags):
    project = open_project(folder, **flags)
    revision = source.resolve(project, ref) if ref else source.working_tree(project)
    with source.checkout(project, revision, project.settings) as checkout:
        yield checkout


def files(folder):
    return {name: data for name, data in read_tree(folder).items() if ".git" not in name.split("/")}


def identity(path):
    # A file that is removed and written again often gets its old inode back.
    return path.stat().st_ino, path.stat().st_mtime_ns


def test_leftovers_go_and_unchanged_files_stay(repo):
    with checked_out(repo.root, "main") as first:
        Repo(first.root).write({"docs/generated/a.rst": "", "docs/api.rst": "Changed", "README.rst": None})
        untouched = identity(first.root / "docs/index.rst")
    repo.commit({"src/shapes/new.py": "", ".gitattributes": "docs export-ignore"})
    before = read_tree(repo.root)
    with checked_out(repo.root, "main") as second:
        assert second.root == first.root
        assert files(second.root) == files(repo.root)
        assert identity(second.root / "docs/index.rst") == untouched
    assert read_tree(repo.root) == before


def test_a_restored_cache_serves_another_clone(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "one"))
    with checked_out(repo.root, "main") as first:
        place = first.root.relative_to(tmp_path / "one")
    repo.commit({"docs/api.rst": "New"})
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "élan vital")
    cache.remove(repo.root)
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "two"))
    with checked_out(tmp_path / "élan vital", "main") as second:
        assert second.root == tmp_path / "two" / place
        assert files(second.root) == files(tmp_path / "élan vital")


def test_a_damaged_copy_is_made_again(repo):
    with checked_out(repo.root, "main") as checkout:
        (checkout.root / ".git/index").write_bytes(b"damaged")
    with checked_out(repo.root, "main") as checkout:
        assert files(checkout.root) == files(repo.root)


def test_two_builds_of_one_revision_do_not_wait_for_each_other(repo):
    with checked_out(repo.root) as first, checked_out(repo.root) as second:
        assert first.root != second.root


def test_the_copy_has_its_own_tag_and_no_credentials(repo):
    repo.git("remote", "add", "origin", "https://user:s3cret@example.invalid/a.git")
    repo.git("config", "http.extraheader", "Authorization: s3cret")
    repo.commit(tag="v2.0")
    repo.git("tag", "-a", "-m", "Candidate", "v2.0rc1")
    with checked_out(repo.root, "v2.0") as checkout:
        assert Repo(checkout.root).git("describe", "--tags", "--dirty") == "v2.0"
        assert not any(b"s3cret" in data for data in read_tree(checkout.root).values())


@pytest.mark.parametrize("clone_flag", ["--depth=1", "--filter=blob:none"])
def test_a_version_from_tags_gets_its_history(repo, tmp_path, clone_flag):
    repo.commit({"setup.py": "setup(use_scm_version=True)"}, tag="v1.0")
    repo.commit({"docs/api.rst": "Later"})
    remote = repo.add_remote()
    remote.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", clone_flag, remote.root.as_uri(), tmp_path / "ci")
    with checked_out(tmp_path / "ci", "main") as checkout:
        assert Repo(checkout.root).git("describe", "--tags").startswith("v1.0-1-g")
    with checked_out(tmp_path / "ci", "v1.0") as checkout:
        assert "automodule" in (checkout.docs / "api.rst").read_text()


def test_autocrlf_does_not_reach_the_build(repo, tmp_path):
    repo.git("clone", "-q", "-c", "core.autocrlf=true", repo.root, tmp_path / "crlf")
    assert b"\r\n" in (tmp_path / "crlf/README.rst").read_bytes()
    with checked_out(tmp_path / "crlf") as checkout:
        assert files(checkout.root) == files(repo.root)


def test_a_linked_worktree_inside_a_hook(repo, tmp_path, monkeypatch):
    repo.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    Repo(tmp_path / "side").commit({"docs/api.rst": "Side"})
    index = (repo.root / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    with checked_out(tmp_path / "side") as checkout:
        assert (checkout.revision.name, (checkout.docs / "api.rst").read_text()) == ("side", "Side")
    assert (repo.root / ".git/index").read_bytes() == index


def test_a_repository_with_no_commit(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    repo.write(LIBRARY)
    with checked_out(tmp_path) as checkout:
        assert checkout.revision.dirty
        assert files(checkout.root) == files(tmp_path)


def test_submodules_come_from_the_clone_or_from_their_remote(repo, tmp_path):
    theme = Repo.create(tmp_path / "theme", {"a.css": "old"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../theme", "docs/_themes")
    repo.commit(tag="v1")
    theme.commit({"a.css": "new"})
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    with checked_out(tmp_path / "clone", "v1") as checkout:
        assert (checkout.docs / "_themes/a.css").read_text() == "old"
        (checkout.docs / "_themes/litter").touch()
    cache.remove(theme.root)
    with checked_out(repo.root, "v1") as checkout:
        assert files(checkout.docs / "_themes") == {"a.css": b"old"}
    repo.write({"docs/_themes/a.css": "edited"})
    with checked_out(repo.root) as checkout:
        assert (checkout.docs / "_themes/a.css").read_text() == "edited"
    repo.git("rm", "-qf", "docs/_themes")
    repo.commit()
    with checked_out(repo.root) as checkout:
        assert not (checkout.docs / "_themes").exists()


def test_a_submodule_with_an_ssh_address_comes_the_way_that_origin_did(repo, tmp_path):
    theme = Repo.create(tmp_path / "host/team/theme", {"a.css": "old"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", theme.root, "docs/_themes")
    repo.git("config", "--file", ".gitmodules", "submodule.docs/_themes.url", "git@127.0.0.1:team/theme")
    repo.commit()
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.root, clone.root)
    clone.git("remote", "set-url", "origin", "https://me:secret@127.0.0.1:9/team/shapes")
    clone.git("config", f"url.{tmp_path.as_uri()}/host/.insteadOf", "https://me:secret@127.0.0.1:9/")
    clone.git("config", "core.sshCommand", "false")
    with checked_out(clone.root) as checkout:
        assert (checkout.docs / "_themes/a.css").read_text() == "old"
        assert Repo(checkout.root).git("remote", "get-url", "origin") == "https://127.0.0.1:9/team/shapes"


def test_an_extension_that_dates_pages_gets_the_history(repo, tmp_path):
    repo.commit({"docs/_ext/dates.py": 'COMMAND = ["git", "log", "-1"]'})
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "clone")
    with checked_out(tmp_path / "clone") as checkout:
        assert Repo(checkout.root).git("rev-list", "--count", "origin/main") == "2"


def test_the_docs_setting_keeps_a_conf_py_above_the_pages(repo):
    repo.commit({"docs/pages/index.rst": "", "docbuild.toml": 'docs = "docs/pages"'})
    with checked_out(repo.root) as checkout:
        assert (checkout.docs.name, checkout.conf) == ("pages", checkout.root / "docs/conf.py")


def test_a_lost_submodule_stops_only_docs_that_may_need_it(repo, tmp_path):
    Repo.create(tmp_path / "data", {"a.txt": "data"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../data", "tests/data")
    repo.commit(tag="v1")
    repo.commit({".readthedocs.yaml": "submodules: {include: all}"}, tag="v2")
    repo.commit({".readthedocs.yaml": "version: 2"}, tag="v3")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.root, clone.root)
    cache.remove(tmp_path / "data")
    for tag in ("v1", "v2"):
        with pytest.raises(DocbuildError) as caught, checked_out(clone.root, tag):
            pass
        assert "git config submodule.tests/data.update none" in caught.value.remedy
    with checked_out(clone.root, "v3") as checkout:
        assert not files(checkout.root / "tests/data")
    clone.git("config", "submodule.tests/data.update", "none")
    with checked_out(clone.root, "v1") as checkout:
        assert checkout.conf


def test_large_files_go_through_the_clones_filter(repo):
    repo.commit({".gitattributes": "*.png filter=lfs", "docs/a.png": "pointer"})
    repo.git("config", "filter.lfs.smudge", "echo content")
    with checked_out(repo.root, "main") as checkout:
        assert (checkout.docs / "a.png").read_text() == "content\n"


def test_refresh_keeps_what_builds_wrote_but_no_stale_bytecode(repo):
    repo.commit({"docs/conf.py": None})
    with checked_out(repo.root) as checkout:
        Repo(checkout.root).write({"docs/conf.py": CONF, "src/shapes/__pycache__/__init__.pyc": ""})
        repo.write({"src/shapes/__init__.py": "edited = 1"})
        fresh = source.refresh(open_project(repo.root), checkout)
        assert (fresh.conf, fresh.revision.dirty) == (None, True)
        assert (fresh.docs / "conf.py").exists()
        assert files(fresh.root / "src") == {"shapes/__init__.py": b"edited = 1"}


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "é d.py", "docs/api.rst"])
STEPS = st.tuples(st.sampled_from(["write", "write", "remove", "link", "commit", "undo", "stage"]), PATHS)


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=4, max_size=8))
def test_refresh_follows_any_edits(tmp_path_factory, steps):
    repo = Repo.create(tmp_path_factory.mktemp("edits") / "shapes", LIBRARY)
    project = open_project(repo.root)
    with checked_out(repo.root) as checkout:
        for number, (action, name) in enumerate(steps):
            if action == "commit":
                repo.commit()
            elif action == "stage":
                repo.git("add", "-A")
            elif action == "undo":
                repo.git("reset", "-q", "--hard")
            else:
                edit(repo, action, name, str(number))
            checkout = source.refresh(project, checkout)
            assert files(checkout.root) == files(repo.root)
    with checked_out(repo.root) as checkout:
        assert files(checkout.root) == files(repo.root)


def edit(repo, action, name, text):
    path = repo.root / name
    for place in (*reversed(path.parents), path):
        if place.is_relative_to(repo.root) and (place.is_symlink() or place.is_file()):
            place.unlink()
    shutil.rmtree(path, ignore_errors=True)
    if action == "write":
        repo.write({name: text})
    elif action == "link":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(repo.root / "README.rst", path.parent))


@pytest.mark.parametrize("folder", ["doc", "Doc", "docs/source", ".", "site/en", "docs/my pagés"])
def test_docs_folders(tmp_path, folder):
    decoys = {"lib/__init__.py": "", "lib/conf.py": "DEBUG = 1", "tests/root/conf.py": CONF}
    repo = Repo.create(tmp_path / "p", {f"{folder}/conf.py": CONF, f"{folder}/index.rst": "", **decoys})
    with checked_out(repo.root / "lib") as checkout:
        assert (checkout.docs, checkout.conf) == (checkout.root / folder, checkout.root / folder / "conf.py")


def test_read_the_docs_names_the_folder_and_the_builder(repo):
    hosted = "sphinx:\n  configuration: manual/conf.py\n  builder: dirhtml\n"
    repo.commit({".readthedocs.yaml": hosted, "manual/conf.py": CONF})
    with checked_out(repo.root) as checkout:
        assert (checkout.docs.name, checkout.builder) == ("manual", "dirhtml")


def test_monorepos(tmp_path):
    parts = {f"{name}/{path}": text for name in ("one", "two") for path, text in LIBRARY.items()}
    repo = Repo.create(tmp_path / "mono", parts)
    with checked_out(repo.root / "two/src") as checkout:
        assert (checkout.project, checkout.docs) == (checkout.root / "two", checkout.root / "two/docs")
    with checked_out(repo.root, docs="one/docs") as checkout:
        assert checkout.project == checkout.root / "one"
    with pytest.raises(DocbuildError, match="one/docs and two/docs"), checked_out(repo.root):
        pass
    with pytest.raises(DocbuildError, match="not a folder"), checked_out(repo.root, docs="../elsewhere"):
        pass


@pytest.mark.parametrize(
    ("more", "docs", "shared"),
    [
        ({}, "docs", True),
        ({"one/docs/index.rst": "", "pyproject.toml": ""}, "one/docs", True),
        ({"pyproject.toml": ""}, "one/docs", False),
    ],
)
def test_a_monorepo_with_one_conf_py(tmp_path, more, docs, shared):
    files = {"docs/conf.py": "", "docs/index.rst": "", "one/pyproject.toml": "", **more}
    with checked_out(Repo.create(tmp_path / "mono", files).root / "one") as checkout:
        assert checkout.docs == checkout.root / docs
        assert checkout.conf == (checkout.root / "docs/conf.py" if shared else None)
