"""The stamp, the switcher and the banner in each theme."""

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from docbuild import stamp
from docbuild.records import Label

STAMP = "1.9a0+9bc97fc"
SLOTS = {
    "alabaster": ".sphinxsidebarwrapper > .logo + .docbuild-stamp",
    "classic": "body > .docbuild-corner",
    "pytorch": ".pytorch-left-menu div.version",
    "furo": ".sidebar-brand + .docbuild-stamp",
    "rtd": ".wy-side-nav-search > .docbuild-stamp",
    "old-rtd": ".wy-side-nav-search > div.version",
    "pydata": ".bd-header .navbar-brand + .docbuild-stamp",
    "pydata-switcher": ".docbuild-stamp:has(+ .version-switcher__container)",
    "old-pydata-switcher": ".navbar-item > .docbuild-stamp:has(+ script)",
    "book": ".bd-sidebar-primary .navbar-brand + .docbuild-stamp",
    "book-switcher": ".docbuild-stamp:has(+ .version-switcher__container)",
    "pytorch2": ".sidebar-header-items__start .navbar-item",
    "pytorch2-switcher": ".desktop-only-version .docbuild-stamp",
}
SWITCHERS = ".docbuild-stamp > a:visible, .version-switcher__button:visible"
MENU_BUTTONS = ".primary-toggle, .mobile-header .nav-overlay-icon, [data-toggle=wy-nav-top]"


@pytest.mark.parametrize("case", SLOTS)
def test_every_page_has_the_stamp_in_its_themes_slot(render, case):
    label = Label(STAMP, "main")
    files = dict(stamp.stamped(render(case), label))
    for name in ("index.html", "guide/api.html", "search.html", "genindex.html"):
        page = LexborHTMLParser(files[name])
        assert page.css_first(SLOTS[case]).text().strip() == STAMP, name
        assert [tag.attrs["content"] for tag in page.css('head > meta[name="docbuild:version"]')] == [STAMP]
    for name, data in files.items():
        assert b"0stamp0" not in data, name
        assert stamp.restamp(name, data, label) == data, name


@pytest.mark.parametrize("case", SLOTS)
def test_one_switcher_works_at_any_width(publish, page, case):
    site = publish(case, versions=(publish.versions[0], publish.versions[2]))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for width in (1300, 375):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(f"{site}main/guide/api.html#area")
        expect(page.locator(".docbuild-banner")).to_have_count(1)
        switcher = page.locator(SWITCHERS)
        if width == 375 and (not switcher.count() or switcher.bounding_box()["x"] < 0):
            page.locator(MENU_BUTTONS).locator("visible=true").first.click()
        expect(switcher).to_have_text([STAMP])
        switcher.click()
        choices = page.locator(".docbuild-menu > a:visible, .version-switcher__menu > a:visible")
        expect(choices).to_contain_text(["main", "1.8.0 stable"])
        expect(choices.nth(1)).to_be_in_viewport(ratio=0.99)
        choices.nth(1).click()
        page.wait_for_url(f"{site}stable/guide/api.html#area")
    assert not [address for address in asked if "elsewhere" in address]


@pytest.mark.parametrize("case", ["furo", "pydata-switcher", "old-pydata-switcher"])
def test_without_javascript_the_stamp_links_to_the_list(publish, browser, case):
    site = publish(case, versions=publish.versions[:1])
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site}main/guide/api.html")
        page.locator(SWITCHERS).click()
        page.wait_for_url(f"{site}versions.html")
        expect(page.get_by_role("link")).to_have_text(["main"])


def test_the_menu_follows_the_themes_dark_mode(publish, page):
    page.goto(publish("furo", versions=publish.versions[:3]) + "main/")
    expect(page.locator(".docbuild-banner")).to_be_visible()
    for scheme, background in ("light", "rgb(255, 255, 255)"), ("dark", "rgb(34, 38, 44)"):
        page.emulate_media(color_scheme=scheme)
        page.locator(SWITCHERS).click()
        expect(page.locator(".docbuild-menu")).to_have_css("background-color", background)
        page.keyboard.press("Escape")
