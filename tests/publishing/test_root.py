"""`root = "stable"`: that version's pages at the site's root too."""

import pytest

from docbuild import api
from docbuild.errors import DocbuildError
from sites import PUSH
from sites import page as html

OLD_SITE = {
    "index.html": html("Old front"),
    "api.html": html("Old API"),
    "dropped.html": html("Dropped"),
    "objects.inv": b"# Sphinx inventory version 2\n# Project: Shapes\n# Version: 0.7\n#\n",
}


@pytest.fixture(autouse=True)
def setting(work):
    work.write({"docbuild.toml": 'root = "stable"\nurl = "https://example.org/shapes/"\n'})


def test_the_root_follows_stable_and_keeps_what_is_not_ours(work, remote, caplog):
    remote.by_hand({"blog/index.html": "Blog", "guide/mine.html": "Mine", "notes.html": "My notes"})
    work.publish("main", files={"dev.html": html("Dev")})
    assert work.git("rev-parse", "main") in remote.show("index.html") and "dev.html" in remote.names()

    work.publish(
        "v1.0", files={"guide/old.html": html("Old"), "notes.html": html("Notes"), "objects.inv": "1"}
    )
    assert "dev.html" not in remote.names() and remote.names("guide") == {"mine.html", "old.html"}
    assert remote.show("objects.inv") == "1" and "notes.html, which docbuild did not write" in caplog.text
    text = remote.show("guide/old.html")
    assert 'src="../_docbuild/docbuild.js"' in text and 'href="../versions.html"' in text
    for path in ("guide/old.html", "1.0/guide/old.html", "stable/guide/old.html"):
        assert '<link rel="canonical" href="https://example.org/shapes/guide/old.html">' in remote.show(path)
    assert "<loc>https://example.org/shapes/guide/old.html</loc>" in remote.show("sitemap.xml")

    work.publish("v1.10.0", "v2.0rc1")
    work.publish("v1.9.1")
    assert 'content="1.10.0"' in remote.show("api.html") and remote.names("guide") == {"mine.html"}
    api.delete(work.project(), ["1.10.0"], how=PUSH)
    assert 'content="1.9.1"' in remote.show("api.html")
    assert (remote.show("blog/index.html"), remote.show("notes.html")) == ("Blog", "My notes")


def test_going_back_to_a_redirect_leaves_the_site_that_never_had_the_copy(work, other, remote):
    flags = {"root": "redirect", "url": "https://example.org/shapes/"}
    other.publish("v1.0", files={"a/b.html": html("B")}, flags=flags, push=False)
    work.publish("v1.0", files={"a/b.html": html("B")})
    api.restamp(work.project(**flags), how=PUSH)
    assert remote.names() == other.names() and remote.names("_docbuild") == other.names("_docbuild")
    assert all(remote.oid(path) == other.oid(path) for path in ("index.html", "1.0", "sitemap.xml"))


@pytest.mark.parametrize("first", ["version", "page"])
def test_a_clash_with_a_versions_folder_is_refused(work, remote, first):
    steps = {
        "version": lambda: work.publish("main", name="dev"),
        "page": lambda: work.publish("v1.0", files={"dev/index.html": html("For developers")}),
    }
    steps.pop(first)()
    before = remote.tip()
    with pytest.raises(DocbuildError, match="dev cannot name a version") as caught:
        steps.popitem()[1]()
    assert caught.value.code == "name-taken" and remote.tip() == before


def test_a_folder_of_the_copy_is_not_taken_for_another_tools_version(work, remote):
    work.publish("v1.0", files={"dev/index.html": html("For developers")})
    work.publish("main")
    api.adopt(work.project(), how=PUSH)
    assert list(remote.versions()) == ["main", "1.0"]


@pytest.mark.parametrize(("tag", "copy", "shown"), [(None, "legacy", "API"), ("v0.7", "0.7", "Old API")])
def test_an_adopted_site_gives_way_page_by_page(work, remote, caplog, tag, copy, shown):
    remote.by_hand(OLD_SITE)
    if tag:
        remote.git("tag", tag, "v1.0")
    api.adopt(work.project(), how=PUSH)
    assert remote.show("api.html") == OLD_SITE["api.html"]
    work.publish("main")
    assert f"<p>{shown}</p>" in remote.show("api.html")
    work.publish("v1.0")
    assert 'content="1.0"' in remote.show("api.html") and 'content="1.0"' in remote.show("index.html")
    assert "Dropped" in remote.show("dropped.html") and "dropped.html of the earlier site" in caplog.text
    assert not api.adopt(work.project(), how=PUSH).outcome.changed
    assert set(remote.versions()) == {"main", "1.0", copy} and remote.names(copy) == set(OLD_SITE)


def test_unpushed_commits_meet_another_stable(work, other, remote):
    other.write({"docbuild.toml": (work.root / "docbuild.toml").read_text()})
    work.publish("v1.0", files={"a.html": html("A")})
    work.publish("v1.9.0", files={"b.html": html("B")}, push=False)
    other.publish("v1.10.0", files={"c.html": html("C")})
    work.publish("main")
    assert {"a.html", "b.html", "c.html"} & remote.names() == {"c.html"}
    assert 'content="1.10.0"' in remote.show("api.html") and "1.9.0" in remote.versions()


def test_a_damaged_record_is_named(work, remote):
    work.publish("v1.0")
    remote.by_hand({"_docbuild/root.json": "<<<<<<< HEAD"})
    with pytest.raises(DocbuildError, match="Restore that file") as caught:
        work.publish("v1.9.0")
    assert caught.value.code == "damaged-record"


def test_a_reader_at_the_root_can_switch_and_is_led_back(work, remote, page, serve, tmp_path):
    work.write({"docbuild.toml": 'root = "stable"\n[redirects]\n"old.html" = "guide/a.html"\n'})
    work.publish("v1.0", "v1.9.0", "main", files={"guide/a.html": html("A")})
    remote.git("clone", "-q", "-b", "gh-pages", remote.root, tmp_path / "www/shapes")
    site = f"{serve(tmp_path / 'www')}/shapes/"
    page.goto(f"{site}guide/a.html#x")
    page.click(".docbuild-stamp > a[aria-expanded]")
    assert not page.locator(".docbuild-banner").count()
    page.locator(".docbuild-menu").get_by_role("link", name="1.0").click()
    page.wait_for_url(f"{site}1.0/guide/a.html#x")
    page.click(".docbuild-banner a")
    page.wait_for_url(f"{site}guide/a.html#x")
    for asked, meant in {"old.html": "guide/a.html", "en/latest/api.html": "main/api.html"}.items():
        page.goto(site + asked, wait_until="commit")
        page.wait_for_url(site + meant)


def test_a_checkout_from_before_the_move_undoes_nothing(work, other, remote):
    work.publish("v1.10.0", flags={"redirects": {"old.html": "api.html"}})
    before = remote.oid("api.html")
    other.git("checkout", "-q", "v1.9.1")
    other.publish("v1.9.1")
    assert remote.oid("api.html") == before and "old.html" in remote.show("_docbuild/site.json")
    other.git("checkout", "-q", "main")
    other.publish("main")
    assert "api.html" not in remote.names() and "old.html" not in remote.show("_docbuild/site.json")


def test_site_files_that_the_docs_build_follow_them_and_others_stay(work, remote):
    built = {"404.html": html("Lost"), "robots.txt": "Old", "_redirects": "/chat /old\n"}
    remote.by_hand(OLD_SITE | built | {"sitemap.xml": "Mine"})
    api.adopt(work.project(), how=PUSH)
    work.publish("main", files=built)
    work.commit()
    work.publish("main", files=built | {"robots.txt": "New", "_redirects": "/chat /new\n"})
    assert (remote.show("robots.txt"), remote.show("sitemap.xml")) == ("New", "Mine")
    assert "findSite" in remote.show("404.html") and "/old" not in remote.show("_redirects")
