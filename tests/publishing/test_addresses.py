"""What a build writes about the site's address, and the files that count only at its root."""

import codecs
import zlib

import pytest

from docbuild import api
from docbuild.pipeline.editing.published import open_site
from docbuild.site import address
from sites import PUSH, page

URL = {"url": "https://example.org/shapes/"}
MOVED = {"redirects": {"old.html": "older.html", "older.html": "api.html#area", "chat": "https://e.org/a b"}}


def with_head(tags):
    return page("Text").replace("</head>", f"{tags}</head>")


def based(base, path="index.html"):
    return {path: with_head(f'<link rel="canonical" href="{base}{path}" />')}


def rules(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def test_rules_for_hosts_name_no_file_that_exists(work, remote):
    work.publish("main", "v1.0", files={"guide/a.html": page("A")}, flags=MOVED)
    found = rules(remote.show("_redirects"))
    assert {
        "/api.html /stable/api.html 302",
        "/api /stable/api.html 302",
        "/objects.inv /stable/objects.inv 302",
        "/guide/* /stable/guide/:splat 302",
        "/old.html /stable/api.html#area 302",
        "/1.0/old.html /1.0/api.html#area 301",
        "/main/chat https://e.org/a%20b 301",
        "/en/latest/* /main/:splat 302",
        "/en/stable/* /stable/:splat 302",
    } <= set(found)
    files = {f"/{path}" for path in remote.git("ls-tree", "-r", "--name-only", "gh-pages").splitlines()}
    assert files.isdisjoint(line.split()[0] for line in found)


@pytest.mark.parametrize("start, end", [(b"", b"\n"), (codecs.BOM_UTF8, b"\r\n")])
def test_the_users_rules_stay_first_but_for_a_catch_all(work, remote, start, end):
    own = ["/größe /b 301", "/* /lost.html 404"]
    remote.by_hand({"_redirects": start + end.join(line.encode() for line in own)})
    work.publish("main", files={"_redirects": "/docs-own /c\n"})
    work.publish("v1.0")
    found = rules(remote.show("_redirects"))
    assert [*found[:2], found[-1]] == [own[0], "/docs-own /c", own[1]] and len(found) == len(set(found))
    assert "/api.html /stable/api.html 302" in found
    api.delete(work.project(), ["main", "1.0"], how=PUSH)
    assert remote.show("_redirects").splitlines() == own


def test_two_sites_share_the_file_at_the_top(work, remote):
    work.publish("v1.0", flags={"prefix": "a"})
    assert "_redirects" not in remote.names()
    for prefix in "ab":
        work.publish("v1.9.0", flags=MOVED | {"prefix": prefix})
    assert {f"/{x}/api.html /{x}/stable/api.html 302" for x in "ab"} <= set(rules(remote.show("_redirects")))


def test_files_that_count_at_the_root_come_from_the_default_branch(work, remote):
    work.publish("v1.0", files={"robots.txt": "Old", "CNAME": "docs.example.org\n"})
    assert remote.show("robots.txt") == "Old" and "https://docs.example.org/stable/" in remote.show(
        "sitemap.xml"
    )
    work.publish("main", files={"robots.txt": "New", ".well-known/security.txt": "Contact"})
    work.publish(work.bundle("main", {"robots.txt": "Proposed", "CNAME": "else.example"}), name="pr-1")
    assert (remote.show("robots.txt"), remote.show(".well-known/security.txt")) == ("New", "Contact")
    work.commit()
    work.publish("main", "v1.9.0")
    assert {"robots.txt", ".well-known", "CNAME"} & remote.names() == {"CNAME"}
    assert remote.show("CNAME") == "docs.example.org"


@pytest.mark.parametrize(
    ("cname", "base", "flags"),
    [
        ("shapes.readthedocs.io", "https://shapes.readthedocs.io/en/latest/", {}),
        ("example.org", "https://example.org/shapes/", {}),
        ("docs.example.org", "https://docs.example.org/", {"prefix": "docs"}),
    ],
)
def test_a_cname_that_would_take_the_site_elsewhere_stays_in_its_folder(
    work, remote, caplog, cname, base, flags
):
    work.publish("main", files={"CNAME": cname} | based(base), flags=flags)
    assert "CNAME" not in remote.names() and "CNAME" in caplog.text


@pytest.mark.parametrize(
    ("base", "url"),
    [
        ("https://example.org/shapes/", "https://example.org/shapes/"),
        ("https://example.org/shapes/1.2/", "https://example.org/shapes/"),
        ("https://docs.example.org/en/latest/", "https://docs.example.org/"),
        ("https://shapes.readthedocs.io/en/stable/", None),
    ],
)
def test_the_address_in_html_baseurl(base, url):
    assert address.from_base(base, "") == url


def test_a_page_that_stable_lacks_is_its_own_canonical(work, remote):
    work.publish("v1.0", files=based(URL["url"]))
    work.publish("main", files=based(URL["url"]) | based(URL["url"], "new.html"))
    for path, meant in {"index.html": "stable/", "new.html": "main/new.html"}.items():
        assert f'<link rel="canonical" href="{URL["url"]}{meant}">' in remote.show(f"main/{path}")


def test_sitemaps_and_social_tags_name_the_versions_folder(work, remote):
    old = "https://shapes.readthedocs.io/en/latest/"
    social = f'<meta property="og:url" content="{old}api.html" />'
    social += f'<meta property="og:image" content="{old}_images/a.png" />'
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/x"><url><loc>{old}api.html</loc></url></urlset>'
    work.publish("v1.0", files={"api.html": with_head(social), "sitemap.xml": sitemap}, flags=URL)
    for site in (URL["url"], "https://moved.example/"):
        api.restamp(work.project(url=site), how=PUSH)
        assert remote.show("1.0/sitemap.xml") == sitemap.replace(old, f"{site}1.0/")
        assert f'og:url" content="{site}stable/api.html"' in remote.show("1.0/api.html")
        assert f'og:image" content="{site}1.0/_images/a.png"' in remote.show("1.0/api.html")


def test_the_projects_404_page_works_at_any_depth(work, remote):
    generated = page('Lost. <a href="/en/latest/api.html">API</a>').replace('"_static', '"/en/latest/_static')
    work.publish("v1.0", files={"404.html": generated, "_static/pygments.css": ""}, flags=URL)
    assert 'href="/shapes/1.0/api.html"' in remote.show("1.0/404.html")
    text = remote.show("404.html")
    assert "Lost." in text and "findSite" in text and "canonical" not in text
    assert 'href="/shapes/stable/api.html"' in text and '"/shapes/stable/_static/pygments.css"' in text
    work.publish("v1.9.0", files={"404.html": page('<a href="api.html">API</a>')}, flags=URL)
    assert 'href="/shapes/stable/api.html"' in remote.show("404.html")


@pytest.mark.parametrize(("said", "meant"), [("1.10", "1.10"), ("1.1", "1.10.0"), ("0.3", "1.10.0")])
def test_a_releases_inventory_has_its_version(work, said, meant):
    inventory = b"# Sphinx inventory version 2\n# Project: Shapes\n# Version: %s\n#\n" + zlib.compress(b"")
    work.publish("v1.10.0", files={"objects.inv": inventory % said.encode()})
    with open_site(work.project()) as site:
        assert site.read("stable/objects.inv") == inventory % meant.encode()


def test_a_lasting_notice_is_given_once(work, remote, caplog):
    remote.by_hand({"index.html": "Mine"})
    for tag in ("v1.0", "v1.9.0", "v1.9.1"):
        work.publish(tag)
    assert caplog.text.count("Left index.html alone") == 1


def test_a_rule_that_is_added_at_the_end_moves_ahead(work, remote):
    work.publish("main")
    remote.by_hand({"_redirects": remote.show("_redirects") + "\n/en/latest/faq.html /b 301\n"})
    work.publish("v1.0")
    assert remote.show("_redirects").startswith("/en/latest/faq.html /b 301\n# docbuild")


def test_a_redirect_that_can_do_nothing_is_named(work, caplog):
    work.publish("main", flags={"redirects": {"/api/*": "/guide/:splat", "a.html": "api.html"}})
    assert "`redirects` has /api/*, which does nothing" in caplog.text


def test_a_reader_is_led_on_from_the_projects_404_page(work, remote, browser, serve, tmp_path):
    work.git("branch", "release/1.8")
    work.publish("v1.0", "release/1.8", files={"404.html": page("Lost")})
    remote.git("clone", "-q", "-b", "gh-pages", remote.root, tmp_path / "www")
    site = serve(tmp_path / "www")
    with browser.new_page() as tab:
        tab.goto(f"{site}/0.1/api.html")
        tab.get_by_role("link", name="This page in stable").click()
        tab.wait_for_url(f"{site}/stable/api.html")
        tab.goto(f"{site}/release/1.8/api.html", wait_until="commit")
        tab.wait_for_url(f"{site}/release-1.8/api.html")
