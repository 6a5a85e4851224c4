"""What a reader meets in a browser, on a site under a subpath."""

import pytest
from playwright.sync_api import expect

from docbuild.site.manifest import Entry
from docbuild.site.rootfiles import redirect_page

STAMP = ".docbuild-stamp > a[aria-expanded]"
BANNER = ".docbuild-banner"


def switch(page, name):
    page.click(STAMP)
    page.locator(".docbuild-menu").get_by_role("link", name=name).click()


def test_switching_keeps_the_page_or_goes_to_the_front_page(publish, page):
    site = publish()
    page.goto(f"{site}stable/guide/api.html?x=1")
    page.wait_for_selector(STAMP)
    page.evaluate("location.hash = 'area'")
    switch(page, "main")
    page.wait_for_url(f"{site}main/guide/api.html?x=1#area")
    page.goto(f"{site}main/new.html#volume")
    switch(page, "1.7.1")
    page.wait_for_url(f"{site}1.7.1/")


def test_switching_follows_redirects_backwards(publish, page):
    redirects = {
        "guide/api.html": "middle.html",
        "middle.html": "new.html",
        "guide/api.html#area": "index.html#moved",
    }
    site = publish(redirects=redirects)
    for start, end in ("new.html#volume", "guide/api.html#volume"), ("#moved", "guide/api.html#area"):
        page.goto(f"{site}main/{start}")
        switch(page, "1.7.1")
        expect(page).to_have_url(f"{site}1.7.1/{end}")


def test_the_404_page_has_links_without_javascript(publish, browser, serve):
    publish()
    site = serve(publish.root)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site}/no/such/page.html")
        page.get_by_role("link", name="All versions").click()
        expect(page).to_have_url(f"{site}/versions.html")


def test_the_menu_works_by_keyboard_and_closes(publish, page):
    site = publish()
    page.goto(f"{site}main/")
    menu = page.locator(".docbuild-menu")
    page.focus(STAMP)
    page.keyboard.press("Enter")
    expect(menu.locator("a")).to_have_text(["main", "2.0rc1", "1.8.0 stable", "1.7.1", "All versions"])
    expect(page.locator(STAMP)).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Escape")
    expect(menu).to_be_hidden()
    expect(page.locator(STAMP)).to_be_focused()
    for visible in (True, False):
        page.click(STAMP)
        expect(menu).to_be_visible(visible=visible)
    for key in (" ", "End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"{site}1.7.1/")


def test_every_version_but_stable_has_a_banner_that_leads_there(publish, page):
    site = publish()
    for name, words in {
        "1.7.1": "old",
        "main": "development",
        "2.0rc1": "pre-release",
        "pr-7": "preview",
    }.items():
        page.goto(f"{site}{name}/guide/api.html#area")
        expect(page.locator(BANNER)).to_contain_text(words)
        page.click(f"{BANNER} a")
        page.wait_for_url(f"{site}stable/guide/api.html#area")
    for name in ("stable", "1.8.0"):
        page.goto(f"{site}{name}/")
        expect(page.locator(".docbuild-menu [aria-current]")).to_have_text("1.8.0 stable")
        expect(page.locator(BANNER)).to_have_count(0)


def test_pages_work_without_the_list_of_versions(publish, page):
    site = publish()
    (publish.root / "_docbuild/site.json").write_text("damaged")
    errors = []
    page.on("pageerror", errors.append)
    page.goto(f"{site}main/", wait_until="networkidle")
    page.click(".docbuild-stamp a")
    page.wait_for_url(f"{site}versions.html")
    assert not errors


def test_missing_addresses_lead_to_the_page_that_was_meant(publish, page):
    redirects = {
        "older.html": "old.html",
        "/old.html": "guide/api.html",
        "größe": "guide/api#area",
        "index.html#moved": "guide/api.html#area",
        "fresh.html": "new.html",
    }
    site = publish(redirects=redirects, default_branch="main")
    for asked, meant in {
        "?q=1#top": "stable/?q=1#top",
        "guide/api.html?q=a%20b#area": "stable/guide/api.html?q=a%20b#area",
        "older.html?q=1#area": "stable/guide/api.html?q=1#area",
        "1.7.1/old.html#area": "1.7.1/guide/api.html#area",
        "main/größe.html": "main/guide/api.html#area",
        "main/guide/api/": "main/guide/api.html",
        "main/fresh.html": "main/new.html",
        "main/#moved.member": "main/guide/api.html#area.member",
        "main/#moved": "main/guide/api.html#area",
        "en/latest/new.html#volume": "main/new.html#volume",
        "en/stable/guide/api.html": "stable/guide/api.html",
        "en/v1.7.1/guide/api.html": "1.7.1/guide/api.html",
    }.items():
        page.goto(site + asked, wait_until="commit")
        expect(page).to_have_url(site + meant)


@pytest.mark.parametrize(
    ("asked", "suggested"),
    [
        ("no/such/page.html", ["stable/", "versions.html"]),
        ("stable/nothing.html", ["stable/", "versions.html"]),
        ("1.7.1/a.html", ["1.7.1/", "versions.html"]),
        (
            "0.1/guide/api.html",
            [
                *(f"{name}/guide/api.html" for name in ("stable", "main", "2.0rc1")),
                "stable/",
                "versions.html",
            ],
        ),
        ("script.html", ["stable/", "versions.html"]),
        ("no-such-folder/", ["stable/", "versions.html"]),
        ("stable/new.html", ["main/new.html", "stable/", "versions.html"]),
    ],
)
def test_a_page_that_is_nowhere_stays_put_and_suggests(publish, page, asked, suggested):
    site = publish(redirects={"a.html": "b.html", "b.html": "a.html", "script.html": "javascript:stop()"})
    page.goto(site + asked)
    links = page.locator("#docbuild-suggestions a")
    expect(links).to_have_count(len(suggested))
    assert links.evaluate_all("links => links.map(link => link.href)") == [site + end for end in suggested]
    assert page.url == site + asked


def test_a_redirect_alias_keeps_the_query_and_the_anchor(publish, page):
    site = publish()
    (publish.root / "latest/guide").mkdir(parents=True)
    (publish.root / "latest/guide/api.html").write_bytes(redirect_page("guide/api.html", "1.7.1"))
    page.goto(f"{site}latest/guide/api.html?q=1#area", wait_until="commit")
    expect(page).to_have_url(f"{site}1.7.1/guide/api.html?q=1#area")


def test_names_and_titles_stay_text(publish, page):
    name = "<b>&'\"#?%41 é"
    versions = (Entry(name, "branch", "1", f"1+{name}", aliases=("<i>",)), publish.versions[2])
    site = publish(versions=versions, title="</script><b>")
    page.goto(f"{site}versions.html")
    expect(page.locator("h1")).to_have_text("</script><b> documentation")
    page.get_by_role("link", name=name).click()
    expect(page.locator(STAMP)).to_have_text(f"1+{name}")
    expect(page.locator(BANNER)).to_contain_text(name)
    expect(page.locator("b, i")).to_have_count(0)
    page.goto(f"{site}stable/guide/api.html")
    switch(page, f"{name} <i>")
    expect(page.locator(STAMP)).to_have_text(f"1+{name}")
    assert page.url.endswith("/guide/api.html")


def test_a_shared_page_gets_its_exact_values_from_the_script(publish, page):
    site = publish("classic", "html_last_updated_fmt = '0date0'", shared=True)
    page.goto(f"{site}main/")
    expect(page.locator(STAMP)).to_have_text("1.9a0+9bc97fc")
    expect(page.locator('meta[name="docbuild:version"]')).to_have_attribute("content", "1.9a0+9bc97fc")
    expect(page.locator(".footer")).to_contain_text("Last updated on Dec 25, 2026")
    expect(page.locator("div.body")).to_contain_text("This is 1.9a0+9bc97fc.")


def test_a_copy_of_the_404_page_above_the_prefix_works_and_can_lead_to_another_site(publish, page, serve):
    elsewhere = f"{serve(publish.root)}/versions.html"
    site = publish(redirects={"away.html": elsewhere})
    (publish.root / "404.html").rename(publish.root.parent / "404.html")
    page.goto(f"{site}main/away.html?q=1#top", wait_until="commit")
    expect(page).to_have_url(f"{elsewhere}?q=1#top")


OWN_MENUS = {
    "multiversion": '<h3>Versions</h3><ul><li><a href="../main/">main</a><li><a href="#">v1.7.1</a></ul>',
    "flyout": '<div class="rst-versions">v: main<dl><dt>Tags<dd><a href="../1.8.0/">1.8.0</a></dl></div>',
    "scripted": "<script>setTimeout(() => own.innerHTML = '<select><option>1.8.0<option>1.7.1', 99)</script>",
}


@pytest.mark.parametrize("menu", OWN_MENUS)
def test_a_pages_own_version_menu_is_hidden_and_a_list_in_its_text_is_not(publish, page, menu):
    site, file = publish(), publish.root / "1.7.1/index.html"
    news = '<ul id="news"><li><a href="../1.8.0/">1.8.0</a><li><a href="../1.7.1/">1.7.1</a></ul>'
    text = file.read_text().replace("<p>This is", f"{news}<p>This is")
    file.write_text(text.replace("</body>", f'<aside id="own">{OWN_MENUS[menu]}</aside></body>'))
    page.goto(f"{site}1.7.1/")
    page.wait_for_selector("#own :is(a, select)", state="attached")
    expect(page.locator("#own :not(script):visible")).to_have_count(0)
    expect(page.locator("#news")).to_be_visible()
    expect(page.locator(STAMP)).to_be_visible()
