"""What one publish writes, and what it refuses."""

import json
import subprocess

import pytest

from docbuild import api
from docbuild.errors import DocbuildError
from docbuild.pipeline.building import bundle
from docbuild.pipeline.editing.published import open_site
from docbuild.pipeline.list import list_versions
from docbuild.pipeline.plan import plan
from docbuild.site import address, limits
from sites import PUSH, Clone, page


def test_a_publish_is_one_commit_and_leaves_the_checkout_alone(work, remote):
    work.write({"notes.txt": "edited", "staged.txt": "new", ".gitignore": "*.html\n"})
    work.git("add", "staged.txt")
    work.git("config", "core.autocrlf", "true")
    before = work.git("status", "--porcelain=v2", "--branch")
    work.publish("v1.0", "main", files={"_static/crlf.txt": b"a\r\nb\n", "a b/é.html": page("é")})

    assert work.git("status", "--porcelain=v2", "--branch") == before
    assert remote.commits() == 1 and remote.tip() == work.tip()
    assert {".nojekyll", "index.html", "docbuild.json", "main", "1.0", "stable"} <= remote.names()
    assert '<meta name="docbuild:version" content="1.0">' in remote.show("1.0/a b/é.html")
    assert remote.git("cat-file", "-s", "gh-pages:1.0/_static/crlf.txt") == "5"
    assert remote.oid("stable") == remote.oid("1.0")
    assert work.git("rev-parse", "v1.0") in remote.message()
    assert json.loads(remote.show("_docbuild/packages/1.0.json"))["packages"] == ["sphinx==8.0"]
    assert work.json("list")[1] == {
        "name": "1.0",
        "version": "1.0",
        "commit": work.git("rev-parse", "v1.0"),
        "aliases": ["stable"],
    }
    work.git("fsck", "--strict")
    remote.git("fsck", "--strict")


def test_nothing_is_pushed_without_push_and_nothing_is_written_in_a_dry_run(work, remote):
    objects = work.git("count-objects", "-v")
    assert work.publish("v1.0", dry_run=True).outcome.changed
    assert not work.tip() and not remote.tip() and work.git("count-objects", "-v") == objects
    work.publish("v1.0", push=False)
    assert work.tip() and not remote.tip()
    assert not work.publish("v1.0").outcome.changed
    assert remote.tip() == work.tip()


def test_an_unchanged_version_makes_no_commit_though_stable_has_moved(work, remote):
    work.publish("v1.0", files={"gone.html": page("Only in 1.0")})
    old = remote.oid("1.0")
    work.publish("v1.9.0")
    done = work.publish("v1.0", files={"gone.html": page("Only in 1.0")})
    assert [result.status for result in done.versions] == ["unchanged"]
    assert remote.commits() == 2 and remote.oid("1.0") == old


def test_publishing_again_repairs_a_folder_that_was_edited_by_hand(work, remote):
    work.publish("v1.0")
    good = remote.oid("1.0")
    remote.by_hand({"1.0/api.html": None})
    work.publish("v1.0")
    assert remote.oid("1.0") == good


def test_stable_follows_the_highest_final_release(work, remote):
    for tag in ("v1.10.0", "v1.9.1", "v2.0rc1"):
        work.publish(tag)
    assert remote.aliases() == {"stable": "1.10.0"}
    assert list(remote.versions()) == ["2.0rc1", "1.10.0", "1.9.1"]


def test_a_lower_release_does_not_replace_a_higher_one_unless_forced(work, remote):
    flags = {"name": "{major}.{minor}"}
    work.publish("v1.9.1", "v1.9.0", flags=flags)
    assert work.publish("v1.9.0", flags=flags).versions[0].status == "skipped"
    assert remote.versions()["1.9"]["version"] == "1.9.1"
    assert plan(work.project(**flags), ("v1.*",)) == {"v1.0": "1.0", "v1.10.0": "1.10"}
    work.publish("v1.9.0", flags=flags, force=True)
    assert remote.versions()["1.9"]["version"] == "1.9.0"
    assert plan(work.project(**flags), ("v1.9*",)) == {"v1.9.1": "1.9"}


@pytest.mark.parametrize("stamp", ["inline", "shared"])
def test_the_message_lists_the_pages_whose_content_changed(work, remote, stamp):
    files = {"index.html": page("Front"), "guide.html": page("One"), "old.html": page("Old")}
    work.publish("main", files=files, flags={"stamp": stamp})
    work.commit()
    files |= {"guide.html": page("Two"), "old.html": None, "new.html": page("New")}
    work.publish("main", files=files, flags={"stamp": stamp})
    assert remote.message().splitlines()[3:] == [
        "  added new.html",
        "  changed guide.html",
        "  removed old.html",
    ]
    rewritten = remote.git("diff", "--name-only", "gh-pages~", "gh-pages").split()
    assert ("main/api.html" in rewritten) == (stamp == "inline")


def test_only_changed_files_are_written_to_git(work):
    files = {f"_static/{number}.txt": f"asset {number}" for number in range(300)}
    work.publish("main", files=files, push=False)
    work.commit()

    def packed():
        return int(dict(line.split(": ") for line in work.git("count-objects", "-v").splitlines())["in-pack"])

    before = packed()
    work.publish("main", files=files, push=False)
    assert 0 < packed() - before < 15


def test_a_prefix_shares_the_branch_with_other_files(work, remote):
    remote.by_hand({"index.html": "Home", "CNAME": "Docs.example.org\n", "docs/notes.txt": "Mine"})
    work.publish("v1.0", flags={"prefix": "docs"})
    assert remote.names() == {"index.html", "CNAME", ".nojekyll", "docs"}
    assert (remote.show("index.html"), remote.show("docs/notes.txt")) == ("Home", "Mine")
    assert 'href="https://docs.example.org/docs/stable/api.html"' in remote.show("docs/1.0/api.html")


def test_a_jekyll_site_keeps_being_built(work, remote, caplog):
    remote.by_hand({"_config.yml": "title: Home"})
    work.publish("v1.0", flags={"prefix": "docs"})
    assert ".nojekyll" not in remote.names() and "include: [_docbuild]" in caplog.text
    remote.by_hand({"_config.yml": "include:\n  - _docbuild\n  - _static"})
    work.publish("v1.9.0", files={"_static/a.css": "", "_modules/_core.html": ""}, flags={"prefix": "docs"})
    assert "include: [_core.html, _modules]" in caplog.text


def test_a_second_tag_of_a_published_version_needs_force(work, remote):
    work.publish("v1.0")
    work.git("tag", "other-1.0", "main")
    with pytest.raises(DocbuildError, match=r"published from v1\.0, and other-1\.0"):
        work.publish("other-1.0")
    work.publish("other-1.0", force=True)
    assert remote.versions()["1.0"]["ref"] == "other-1.0"


def test_the_users_fetch_settings_delete_no_tag(work):
    work.publish("v1.0")
    work.git("tag", "v3.0")
    work.git("config", "fetch.prune", "true")
    work.git("config", "fetch.pruneTags", "true")
    work.publish("v1.9.0")
    assert work.git("tag", "--list", "v3.0")


def test_a_bundle_replaces_only_a_bundle(work):
    path, other = work.bundle("v1.0"), work.bundle("main")
    with bundle.read(path) as build:
        bundle.write(build, other)
        assert other.read_bytes() == path.read_bytes()
        for taken in "README.rst", "docs":
            with pytest.raises(DocbuildError, match="is not a bundle"):
                bundle.write(build, work.root / taken)
    assert not work.git("status", "--porcelain")


def test_a_root_file_is_docbuilds_only_until_someone_edits_it(work, remote, caplog):
    work.publish("v1.0")
    remote.by_hand({"versions.html": "Mine"})
    work.publish("v1.9.0")
    work.publish("v1.9.1")
    assert remote.show("versions.html") == "Mine" and "Left versions.html alone" in caplog.text
    assert "1.9.1" in remote.show("versions.json")


def test_another_repositorys_main_is_not_this_ones(work, remote, tmp_path):
    work.publish("v1.0", push=False)
    work.git("init", "-q", "--bare", tmp_path / "site.git")
    site, main = Clone(tmp_path / "site.git"), work.tip("main")
    for branch in ("main", "gh-pages"):
        work.publish("v1.9.0", flags={"remote": str(site.root), "branch": branch})
    assert work.tip("main") == main and site.tip("main") and not remote.tip()
    assert list(site.versions()) == ["1.9.0"] and list(work.versions()) == ["1.0"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        *(
            ({"name": name}, "bad-name")
            for name in ("..", "../up", "a/b", "", ".git", "Index.html", "_docbuild")
        ),
        ({"aliases": ("versions.json",)}, "bad-name"),
        ({"aliases": ("1.0",)}, "name-taken"),
        ({"aliases": ("blog",)}, "not-adopted"),
        ({"name": "stable"}, "name-taken"),
        ({"name": "Blog"}, "name-taken"),
        ({"name": "blog"}, "not-adopted"),
        ({"flags": {"branch": "main"}}, "source-branch"),
        ({"flags": {"branch": "a..b"}}, "bad-branch"),
        ({"flags": {"remote": "nowhere"}}, "no-remote"),
        ({"flags": {"prefix": "blog/post.txt"}}, "path-taken"),
    ],
)
def test_bad_input_changes_nothing(work, remote, arguments, code):
    remote.by_hand({"blog/post.txt": "Mine"})
    work.publish("v1.0")
    before = remote.git("show-ref"), work.git("show-ref", "--heads")
    with pytest.raises(DocbuildError) as caught:
        work.publish("v1.9.0", **arguments)
    assert caught.value.code == code
    assert (remote.git("show-ref"), work.git("show-ref", "--heads")) == before


def test_a_branch_of_source_is_refused_whatever_its_name(work, remote):
    remote.git("branch", "develop", "v1.0")
    with pytest.raises(DocbuildError, match="holds the project's source"):
        work.publish("v1.0", flags={"branch": "develop"})


def test_sizes(work, remote, monkeypatch, caplog):
    monkeypatch.setattr(limits, "SITE_BYTES", 10_000)
    work.publish("v1.0", files={"big.bin": bytes(4000), "API.html": page("Upper")})
    assert "1 GB" in caplog.text and "1.0 (" in caplog.text
    assert "has both API.html and api.html" in caplog.text and {"API.html", "api.html"} <= remote.names("1.0")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 3999)
    with pytest.raises(DocbuildError, match="100 MiB"):
        work.publish("v1.9.0", files={"big.bin": bytes(4000)})
    assert remote.commits() == 1


def test_the_site_can_be_read_from_a_clone_that_never_published(work, ci):
    reader = ci()
    assert list_versions(reader.project()) == ()
    work.publish("v1.0")
    with open_site(reader.project()) as site:
        site.download("stable")
        assert site.files("stable") == ["api.html", "index.html", "objects.inv"]
        assert site.read("1.0/objects.inv") == b"\0inventory" and site.read("1.0/../docbuild.json") is None
    assert reader.json("plan", "v1.9*") == {
        "include": [{"rev": "v1.9.0", "name": "1.9.0"}, {"rev": "v1.9.1", "name": "1.9.1"}]
    }


def test_sha256_repositories(tmp_path):
    subprocess.run(
        ["git", "init", "-q", "-b", "main", "--object-format=sha256", tmp_path / "new"], check=True
    )
    work = Clone(tmp_path / "new")
    work.commit({"a": "a"}, tag="v1.0")
    work.publish("v1.0", "main", push=False)
    api.delete(work.project(), ["main"])
    work.git("fsck", "--strict")
    assert list(work.versions()) == ["1.0"]
    with pytest.raises(DocbuildError, match="no remote named origin"):
        api.delete(work.project(), ["1.0"], how=PUSH)


@pytest.mark.parametrize(
    ("remote_url", "expected"),
    [
        ("git@github.com:Org/lib.git", "https://org.github.io/lib/docs/"),
        ("https://x:secret@github.com/org/lib.js/", "https://org.github.io/lib.js/docs/"),
        ("ssh://git@github.com/org/Org.github.io.git", "https://org.github.io/docs/"),
        ("https://notgithub.com/org/lib", None),
    ],
)
def test_the_address_comes_from_a_github_remote(remote_url, expected):
    assert address.from_remote(remote_url, "docs") == expected


def test_two_branches_do_not_share_a_folder(work, remote):
    for branch in ("fix/docs", "fix-docs"):
        work.commit()
        work.git("branch", branch)
    work.publish("fix/docs")
    with pytest.raises(DocbuildError, match="was published from fix/docs"):
        work.publish("fix-docs")
    assert remote.versions()["fix-docs"]["ref"] == "fix/docs"


@pytest.mark.parametrize(
    ("name", "words"), [("cafe\u0301", "Unicode"), ("CAFÉ", "case"), ("é" * 101, "200 bytes")]
)
def test_names_that_some_systems_cannot_hold(work, name, words):
    work.publish("main", name="café")
    with pytest.raises(DocbuildError, match=words):
        work.publish("v1.0", aliases=(name,))
