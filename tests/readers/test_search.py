"""The instant search."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.readers

THEMES = ["pytorch_sphinx_theme", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"]
DIALOG = "dialog.docbuild-search"


def search(reader, query):
    if not reader.locator(DIALOG).is_visible():
        reader.keyboard.press("/")
    reader.get_by_role("combobox").fill("")
    expect(reader.locator(f"{DIALOG} [role=status]")).to_be_empty()
    reader.keyboard.type(query)
    expect(reader.locator(f"{DIALOG} [role=status]")).not_to_be_empty()
    return reader.locator(f"{DIALOG} [role=option]")


@pytest.mark.parametrize("theme", THEMES)
def test_it_works_from_the_keyboard_in_each_theme(site, reader, axe):
    reader.goto(f"{site}stable/more/solid.html", wait_until="networkidle")
    asked = []
    reader.on("request", lambda request: asked.append(request.url))
    for key in ("/", "Control+k"):
        reader.keyboard.press(key)
        expect(reader.get_by_role("combobox")).to_be_focused()
        expect(reader.locator("dialog[open]")).to_have_count(1)
        reader.keyboard.press("Escape")
        expect(reader.locator(DIALOG)).to_be_hidden()
    found = search(reader, "area")
    expect(found).to_contain_text(["shapes.area function", "shapes.total_area function"])
    expect(reader.locator(DIALOG)).to_be_in_viewport(ratio=1)
    assert axe(DIALOG) == []
    assert [address for address in asked if not address.startswith(site) and "docbuild" in address] == []
    reader.keyboard.press("ArrowDown")
    expect(reader.get_by_role("combobox")).to_have_attribute(
        "aria-activedescendant", found.nth(1).get_attribute("id")
    )
    reader.keyboard.press("Enter")
    expect(reader).to_have_url(f"{site}stable/api.html#shapes.total_area")


@pytest.mark.parametrize("theme", THEMES)
def test_the_themes_own_box_opens_it(site, reader):
    reader.goto(f"{site}stable/")
    box = reader.locator("input[name=q], .search-button__button").locator("visible=true")
    if reader.is_phone and not reader.locator(".search-button__button").count():
        menu = reader.locator(".menu-button, .mobile-header .nav-overlay-icon, [data-toggle=wy-nav-top]")
        for button in menu.locator("visible=true").all()[:1]:
            button.click()
    box.first.click()
    expect(reader.get_by_role("combobox")).to_be_focused()


def test_it_opens_again_before_the_next_frame(site, reader):
    reader.goto(f"{site}main/")
    reader.keyboard.press("/")
    again = "dialog.close(), document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: '/'}))"
    assert reader.locator(DIALOG).evaluate(f"(dialog) => ({again}, dialog.open)")


def test_what_is_found(site, reader):
    reader.goto(f"{site}main/")
    for query, first in {
        "shapes.total_area()": "shapes.total_area",
        "total ar": "shapes.total_area",
        "sh.VOL": "shapes.volume",
        "solid.surf": "shapes.solid.surface",
        "parallel trapezoids": "Measuring Guide A trapezoid has two parallel sides.",
        "große zahlt": "Measuring",
        "計算": "Measuring",
        "onerror": "Drawing Guide Never type <img src=x onerror=alert(1)> into",
        "cube holds": "shapes.volume",
    }.items():
        expect(search(reader, query).first).to_contain_text(first)
    expect(search(reader, "parallel trapezoids").locator("mark")).to_have_text(["trapezoid", "parallel"])
    for query in ("trapezoid canvas", "(((", "__proto__"):
        expect(search(reader, query)).to_have_count(0)
        expect(reader.locator(f"{DIALOG} [role=status]")).to_have_text(f"Nothing found for “{query}”.")


def test_enter_waits_for_the_last_letter(site, reader):
    reader.goto(f"{site}main/")
    search(reader, "a")
    reader.keyboard.type("ngle")
    reader.keyboard.press("Enter")
    expect(reader).to_have_url(f"{site}main/api.html#shapes.angle")


def test_a_name_in_another_version_is_offered_as_such(site, reader):
    reader.goto(f"{site}stable/", wait_until="networkidle")
    expect(search(reader, "volume")).to_have_text(["shapes.volume function"])
    expect(search(reader, "fresh")).to_have_text(["shapes.fresh not in this version; open it in main"])
    expect(search(reader, "old.relic").first).to_contain_text("open it in 1.3")
    expect(search(reader, "shapes.former.surface").first).to_have_text("shapes.solid.surface function")
    expect(search(reader, "legacy")).to_have_text(["shapes.legacy not in this version; open it in 1.3"])
    reader.keyboard.press("Enter")
    expect(reader).to_have_url(f"{site}1.3/api.html#shapes.legacy")


def test_it_works_from_a_disk(published, theme, reader):
    reader.goto((published(theme) / "2.0/guide.html").as_uri())
    expect(search(reader, "trapez")).to_contain_text(["Measuring"])


def test_an_index_out_of_reach_is_said_and_tried_again(site, reader):
    reader.goto(f"{site}stable/")
    reader.route("**/docbuild-search/*", lambda route: route.fulfill(status=503))
    reader.keyboard.press("/")
    reader.keyboard.type("vol")
    expect(reader.locator(f"{DIALOG} [role=status]")).to_contain_text("cannot be loaded")
    reader.unroute("**/docbuild-search/*")
    reader.keyboard.type("u")
    expect(reader.locator(f"{DIALOG} [role=option]").first).to_contain_text("shapes.volume")
