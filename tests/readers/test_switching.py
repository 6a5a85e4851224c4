"""The switcher, the banner and the pages' own furniture, in each theme."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.readers

STAMP = ".docbuild-stamp > a[aria-expanded]"
MENU = ".docbuild-menu"
NOTICE = ".docbuild-notice"
each_theme = pytest.mark.parametrize(
    "theme", ["pytorch_sphinx_theme", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme"]
)


def open_menu(reader):
    stamp = reader.locator(STAMP).locator("visible=true")
    drawer = reader.locator(".mobile-header .nav-overlay-icon, [data-toggle=wy-nav-top]").locator(
        "visible=true"
    )
    reader.wait_for_selector(STAMP, state="attached")
    if reader.is_phone and drawer.count():
        drawer.first.click()
    stamp.click()
    return reader.locator(MENU).locator("visible=true")


def choice(reader, name):
    return open_menu(reader).get_by_role("link", name=name)


@each_theme
def test_a_version_that_lacks_the_page_shows_the_nearest_and_says_so(site, reader, axe):
    reader.goto(f"{site}main/more/news.html")
    choice(reader, "1.1").click()
    expect(reader.locator(NOTICE)).to_have_text(
        "Version 1.1 has no page more/news.html. This is the nearest one."
    )
    expect(reader).to_have_url(f"{site}1.1/more/index.html")
    assert axe(".docbuild-notices") == []


@pytest.mark.parametrize("how", [{"modifiers": ["Control"]}, {"button": "middle"}])
def test_a_new_tab_gets_the_nearest_page_too(site, reader, how):
    reader.goto(f"{site}main/more/news.html")
    with reader.context.expect_page() as opened:
        choice(reader, "1.1").click(**how)
    expect(opened.value.locator(NOTICE)).to_contain_text("has no page more/news.html")
    assert reader.url == f"{site}main/more/news.html"


def test_a_host_that_fails_is_not_taken_to_lack_the_page(site, reader):
    reader.goto(f"{site}main/api.html")
    reader.route("**/1.1/**", lambda route: route.fulfill(status=503))
    choice(reader, "1.1").click()
    expect(reader.locator(NOTICE)).to_contain_text("Version 1.1 cannot be reached just now.")
    expect(reader.locator(f"{NOTICE} a")).to_have_attribute("href", f"{site}1.1/api.html")
    assert reader.url == f"{site}main/api.html"


def test_switching_follows_an_object_that_moved(site, reader):
    reader.goto(f"{site}main/more/solid.html#shapes.solid.surface")
    choice(reader, "1.3").click()
    expect(reader).to_have_url(f"{site}1.3/api.html#shapes.surface")


@each_theme
def test_a_deep_link_shows_the_banner_and_switching_keeps_the_section(site, reader, axe):
    reader.goto(f"{site}1.0/guide.html#ending")
    banner, heading = reader.locator(".docbuild-banner"), reader.locator("#ending > h2")
    expect(reader.locator(".docbuild-pinned")).to_be_in_viewport(ratio=1)
    expect(heading).to_be_in_viewport(ratio=0.9)
    assert axe(".docbuild-notices") == []
    reader.evaluate("scrollBy({top: drawing.getBoundingClientRect().top + 200, behavior: 'instant'})")
    reader.evaluate("document.getElementById('pst-back-to-top')?.style.setProperty('display', 'block')")
    banner.get_by_role("link").click()
    expect(reader).to_have_url(f"{site}stable/guide.html#drawing")

    reader.goto(f"{site}1.0/guide.html#ending")
    reader.get_by_role("button", name="Hide this notice").click()
    expect(banner).not_to_be_in_viewport()
    if not reader.is_phone:
        reader.evaluate("scrollBy({top: measuring.getBoundingClientRect().top + 300, behavior: 'instant'})")
        choice(reader, "main").click()
        expect(reader).to_have_url(f"{site}main/guide.html#measuring")


@each_theme
def test_stable_leads_to_its_alias_and_the_current_version_closes_the_menu(site, reader, axe):
    reader.goto(f"{site}1.1/api.html")
    reader.evaluate("window.isSame = true")
    menu = open_menu(reader)
    assert axe(MENU) == []
    menu.get_by_role("link", name="1.1").click()
    expect(menu).to_be_hidden()
    assert reader.evaluate("window.isSame")
    reader.locator(STAMP).locator("visible=true").click()
    menu.get_by_role("link", name="stable").click()
    expect(reader).to_have_url(f"{site}stable/api.html")


@each_theme
def test_a_long_menu_scrolls_and_keeps_stable_and_main_in_view(site, reader):
    def with_many(route):
        listed = route.fetch().json()
        old = [{"name": f"0.{n}", "title": f"0.{n}", "aliases": [], "status": "old"} for n in range(60)]
        listed["versions"][2:2] = old
        route.fulfill(json=listed)

    def is_on_top(name):
        return menu.get_by_role("link", name=name).evaluate("""(link) => {
            const { x, y, height } = link.getBoundingClientRect();
            return link.contains(document.elementFromPoint(x + 20, y + height / 2));
        }""")

    reader.route("**/site.json", with_many)
    reader.goto(f"{site}1.0/guide.html")
    menu = open_menu(reader)
    expect(menu).to_be_in_viewport(ratio=1)
    assert all(map(is_on_top, ["main", "stable", "All versions"]))
    expect(menu.locator("[aria-current]")).to_be_in_viewport(ratio=1)
    menu.hover()
    for _ in range(3):
        reader.mouse.wheel(0, 500)
    for _ in range(2):
        reader.mouse.wheel(0, -300)
    expect(menu.locator("[data-more]")).to_have_count(1)
    assert all(map(is_on_top, ["main", "stable", "All versions"]))
    assert reader.evaluate("scrollY") == 0


@each_theme
def test_code_is_copied_without_a_mouse_and_without_links(site, reader):
    reader.goto(f"{site}stable/_modules/shapes.html")
    button = reader.locator("button.copybtn")
    if not reader.is_phone:
        button.focus()
    expect(button).to_have_css("opacity", "1")
    button.click()
    copied = reader.evaluate("navigator.clipboard.readText()")
    assert "[docs]" not in copied
    assert "def area(width, height, unit='m'):" in copied


@each_theme
def test_titles_are_whole_and_source_links_stay_in_their_signatures(site, reader):
    reader.goto(f"{site}main/api.html", wait_until="networkidle")
    for width in range(320, 420, 10) if reader.is_phone else range(860, 1300, 40):
        reader.set_viewport_size({"width": width, "height": 700})
        faults = reader.evaluate("""() => {
            const box = (node) => node.getBoundingClientRect();
            const hanging = [...document.querySelectorAll(".viewcode-link")]
                .filter((link) => box(link).bottom > box(link.closest("dt")).bottom + 1);
            const cut = [...document.querySelectorAll(".logo__title, .site-name")]
                .filter((title) => title.scrollWidth > title.clientWidth + 1);
            return [...hanging, ...cut].map((node) => node.parentNode.textContent);
        }""")
        assert faults == [], width


@pytest.mark.parametrize("path", ["api.html", "guide.html", "_modules/shapes.html", "genindex.html"])
def test_the_default_theme_follows_the_readers_wish_for_dark(site, reader, axe, path):
    reader.goto(f"{site}main/{path}", wait_until="networkidle")
    assert [each for each in axe("html") if each[:2] == ("dark", "color-contrast")] == []
    for scheme, colour in ("light", "rgb(255, 255, 255)"), ("dark", "rgb(23, 25, 29)"):
        reader.emulate_media(color_scheme=scheme)
        expect(reader.locator("body")).to_have_css("background-color", colour)
