"""alias, delete, rollback, prune, adopt and restamp."""

import json

import pytest

from docbuild import api, stamp
from docbuild.errors import DocbuildError
from docbuild.pipeline.adopt import adopt
from docbuild.pipeline.plan import plan
from sites import PUSH, page


def test_stable_stays_where_a_user_puts_it_until_that_alias_is_deleted(work, remote):
    work.publish("v1.0", "v1.9.0")
    with pytest.raises(DocbuildError, match="would come back"):
        api.delete(work.project(), ["stable"])
    work.docbuild("alias", "stable", "1.0", "--push")
    work.publish("v1.10.0")
    assert remote.aliases() == {"stable": "1.0"} and remote.oid("stable") == remote.oid("1.0")
    assert work.json("delete", "stable", "--push")["names"] == ["stable"]
    assert remote.aliases() == {"stable": "1.10.0"}


def test_an_alias_follows_its_version_and_goes_with_it(work, remote):
    work.publish("main", aliases=("dev",))
    work.commit()
    work.publish("main")
    assert remote.oid("dev") == remote.oid("main")
    with pytest.raises(DocbuildError, match="Did you mean main"):
        api.delete(work.project(), ["dev", "mian"], how=PUSH)
    api.delete(work.project(), ["main", "pr-1"], missing_ok=True, how=PUSH)
    assert not {"main", "dev"} & remote.names() and "main" not in remote.git("ls-tree", "-r", "gh-pages")


def test_a_redirect_alias_keeps_the_files_that_programs_read(work, remote):
    work.publish("v1.0", flags={"aliases": "redirect"})
    assert "../1.0/api.html" in remote.show("stable/api.html")
    assert remote.oid("stable/objects.inv") == remote.oid("1.0/objects.inv")
    work.publish("main")
    assert remote.oid("stable") == remote.oid("1.0")


def test_rollback_steps_back_through_publications_from_a_ci_clone(work, remote, ci):
    published = []
    for _ in range(3):
        work.commit()
        work.publish("main", aliases=("dev",))
        published.append((remote.oid("main"), remote.versions()["main"]))
    api.restamp(work.project(head="<i></i>"), how=PUSH)
    work.publish("v1.0")
    job = ci()
    for folder, entry in published[1::-1]:
        api.rollback(job.project(), "main", how=PUSH)
        assert (remote.oid("main"), remote.oid("dev"), remote.versions()["main"]) == (folder, folder, entry)
    with pytest.raises(DocbuildError, match="no earlier publication"):
        api.rollback(job.project(), "main", how=PUSH)
    assert "1.0" in remote.versions()


def test_rollback_undoes_a_delete(work, remote):
    work.publish("v1.0", aliases=("lts",))
    before = remote.oid()
    api.delete(work.project(), ["1.0"], how=PUSH)
    work.docbuild("rollback", "1.0", "--push")
    assert remote.oid() == before


def test_rollback_passes_over_a_deletion_once(work, remote):
    work.publish("main", files={"which.txt": "first"})
    api.delete(work.project(), ["main"], how=PUSH)
    work.publish("main", files={"which.txt": "second"})
    api.rollback(work.project(), "main", how=PUSH)
    assert remote.show("main/which.txt") == "first"
    with pytest.raises(DocbuildError, match="no earlier publication"):
        api.rollback(work.project(), "main", how=PUSH)


def test_prune_keeps_branches_and_whatever_has_an_alias(work, remote):
    work.publish("v1.0", aliases=("lts",))
    work.publish("v1.9.0", "v1.9.1", "v1.10.0", "main")
    work.publish("main", name="pr-7")
    assert work.json("prune", "--keep", "1", "--dry-run")["names"] == ["1.9.1", "1.9.0"]
    api.prune(work.project(), keep=2, previews=True, how=PUSH)
    assert list(remote.versions()) == ["main", "1.10.0", "1.9.1", "1.0"]
    tree = remote.oid()
    assert api.prune(work.project(head="changed"), squash=True, how=PUSH).outcome.changed
    assert remote.oid() == tree and remote.commits() == 1
    assert not api.prune(work.project(), squash=True, how=PUSH).outcome.changed


def old_version(name):
    inventory = b"# Sphinx inventory version 2\n# Project: Old Shapes\n# Version: 0\n#\n"
    return {
        f"{name}/index.html": page(name),
        f"{name}/api.html": page("API"),
        f"{name}/objects.inv": inventory,
    }


MIKE = [
    {"version": "dev", "title": "Development", "aliases": [], "properties": {"hidden": True}},
    {"version": "1.9.5", "title": "1.9.5", "aliases": ["latest", "stable"]},
    {"version": "0.9", "title": "0.9", "aliases": ["old"]},
]


@pytest.fixture
def mikes_site(remote):
    files = old_version("dev") | old_version("1.9.5") | old_version("0.9")
    files |= {"versions.json": json.dumps(MIKE), "index.html": "To latest", "old/index.html": "To 0.9"}
    remote.by_hand(
        files | {"blog/index.html": "Blog"}, links={"latest": "1.9.5", "stable": "./latest/", "lost": "x"}
    )
    return {name: remote.oid(name) for name in remote.names()}


def test_publishing_without_adopting_loses_and_hides_nothing(work, remote, mikes_site, caplog):
    work.publish("v1.0")
    assert {name: remote.oid(name) for name in mikes_site} == mikes_site
    assert all(f'href="{name}/"' in remote.show("versions.html") for name in ("dev", "1.9.5", "0.9"))
    assert "docbuild adopt" in caplog.text
    for refused in (lambda: work.publish("main", name="dev"), lambda: api.delete(work.project(), ["0.9"])):
        with pytest.raises(DocbuildError, match="did not write"):
            refused()
    assert api.prune(work.project(), keep=0).names == ("1.0",)
    assert {"1.9.5", "0.9"} <= work.names()


@pytest.mark.parametrize("published_first", [False, True])
def test_adopting_mikes_site(work, remote, mikes_site, ci, published_first):
    if published_first:
        work.publish("v1.0")
    adopt(ci().project(), how=PUSH)
    assert remote.aliases() == {"latest": "1.9.5", "stable": "1.9.5", "old": "0.9"}
    assert all(
        remote.oid(name) == mikes_site[name] for name in ("dev", "1.9.5", "0.9", "blog", "index.html", "lost")
    )
    assert remote.oid("latest") == remote.oid("stable") == mikes_site["1.9.5"]
    assert all(item in json.loads(remote.show("versions.json")) for item in MIKE)
    assert remote.versions()["0.9"]["size"] > 0
    assert not adopt(work.project(), how=PUSH).outcome.changed
    work.publish("v1.10.0")
    assert remote.aliases()["stable"] == "1.10.0" and "1.10.0" in remote.show("versions.json")
    work.docbuild("adopt", "--force", "--push")
    assert "stable/" in remote.show("index.html")


def test_adopting_folders_from_scripts_and_sphinx_multiversion(work, remote):
    copy = {path.replace("v1.0", "stable"): text for path, text in old_version("v1.0").items()}
    remote.by_hand(old_version("v1.0") | old_version("v1.9.0") | old_version("release/1.8") | copy)
    remote.by_hand({"versions.json": '{"latest": "v1.9.0"}'})
    adopt(work.project(), how=PUSH)
    assert list(remote.versions()) == ["release-1.8", "v1.9.0", "v1.0"]
    assert remote.aliases() == {"stable": "v1.0"} and remote.oid("release/1.8") == remote.oid("release-1.8")
    assert remote.show("versions.json") == '{"latest": "v1.9.0"}' and "Old Shapes" in remote.show(
        "versions.html"
    )
    assert plan(work.project(), ("v1.0", "v1.9.*")) == {"v1.9.1": "1.9.1"}


def test_adopting_a_site_that_has_no_versions(work, remote):
    files = {path.removeprefix("x/"): text for path, text in old_version("x").items()}
    remote.by_hand(files | {"dev/index.html": page("For developers"), "CNAME": "docs.example.org"})
    adopt(work.project(), how=PUSH)
    assert list(remote.versions()) == ["0"] and remote.oid("0/api.html") == remote.oid("api.html")
    assert remote.names("0") == {"index.html", "api.html", "objects.inv", "dev"}
    assert not adopt(work.project(), how=PUSH).outcome.changed


def test_there_must_be_something_to_adopt(work, remote):
    with pytest.raises(DocbuildError, match="no version folders"):
        adopt(work.project(), how=PUSH)
    assert not remote.tip()


def test_restamp_labels_adopted_pages_once_and_keeps_their_content(work, remote, mikes_site, ci):
    adopt(work.project(), how=PUSH)
    work.publish("v1.10.0")
    job = ci()
    job.write({"docbuild.toml": "head = '<meta name=\"counted\">'"})
    assert job.json("restamp", "--all", "--push")["names"] == ["dev", "1.10.0", "1.9.5", "0.9"]
    labelled = remote.show("old/api.html")
    assert 'content="0.9"' in labelled and "counted" in labelled and "stable/api.html" in labelled
    assert stamp.unstamp(labelled.encode()).decode() == page("API")
    assert not api.restamp(job.project(), how=PUSH).outcome.changed
    assert not job.publish("v1.10.0").outcome.changed


def test_a_folder_removed_by_hand_leaves_the_lists_and_can_come_back(work, remote, caplog):
    work.publish("v1.0", "v1.9.0")
    remote.by_hand(dict.fromkeys(f"1.9.0/{name}" for name in remote.names("1.9.0")))
    work.publish("main")
    assert remote.aliases() == {"stable": "1.0"} and "1.9.0" not in remote.show("versions.html")
    assert "`docbuild rollback 1.9.0`" in caplog.text
    api.rollback(work.project(), "1.9.0", how=PUSH)
    assert remote.oid("stable") == remote.oid("1.9.0")


def test_a_place_that_could_not_keep_the_site_is_refused_before_the_push(work, remote):
    work.publish("v1.0")
    work.git("branch", "docs/typo")
    for flags, words in (
        ({"prefix": "stable/more"}, "replaces whole"),
        ({"prefix": "_docbuild"}, "replaces whole"),
        ({"branch": "docs"}, "beside the branch docs/typo"),
    ):
        with pytest.raises(DocbuildError, match=words):
            work.publish("v1.0", flags=flags)
    assert remote.commits() == 1 and not remote.tip("docs")
    assert work.publish("v1.0", flags={"prefix": "plugin"}).outcome.changed


def test_one_name_is_not_taken_for_its_letters(work, remote):
    bundle = work.bundle("main")
    for name in "1", "12":
        work.publish(bundle, name=name)
    api.delete(work.project(), "12", missing_ok=True, how=PUSH)
    assert list(remote.versions()) == ["1"]


def test_mikes_latest_can_follow_stable(work, remote, mikes_site, caplog):
    adopt(work.project(), how=PUSH)
    assert "stable-aliases" in caplog.text
    work.write({"docbuild.toml": 'stable-aliases = ["latest", "dev"]'})
    work.publish("v1.10.0", "v2.0rc1")
    assert remote.oid("latest") == remote.oid("1.10.0") and remote.oid("dev") == mikes_site["dev"]
    assert "dev is no alias" in caplog.text
    for refused in (lambda at: api.alias(at, "latest", "0.9"), lambda at: api.delete(at, ["latest"])):
        with pytest.raises(DocbuildError, match="Take it out of that setting"):
            refused(work.project())
    api.delete(work.project(), ["1.10.0"], how=PUSH)
    assert remote.aliases()["latest"] == "1.9.5"


def test_a_missing_object_is_named(work, remote):
    remote.by_hand(old_version("1.0"))
    work.git("fetch", "-q", "origin", "gh-pages:gh-pages")
    work.git("remote", "remove", "origin")
    oid = work.oid("1.0/objects.inv")
    (work.root / ".git/objects" / oid[:2] / oid[2:]).unlink()
    assert work.json("adopt", status=1)["error"]["code"] == "git-failed"
