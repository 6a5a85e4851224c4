"""The marks beside objects, and what a reader is told at a dead address."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.readers

THEMES = ["pytorch_sphinx_theme", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"]
NOTICE = ".docbuild-notice"
ARRIVALS = {
    "volume": ["Added in 1.1"],
    "angle": ["Added after 1.1, by 1.3"],
    "scale": ["Parameters: centre added in 1.1"],
}
AREA = ["Parameters: unit added in 1.1 · exact removed in 2.0"]
DEPARTURES = {
    "legacy": ["Removed in 2.0"],
    "perimeter": ["Removed in 2.0, likely renamed to shapes.outline"],
    "surface": ["Moved to shapes.solid.surface in 2.0"],
}


def marks(reader, address):
    reader.goto(address)
    reader.wait_for_selector(".docbuild-history")
    return reader.evaluate("""Object.fromEntries(
        [...document.querySelectorAll("dl:has(.docbuild-history)")].map(
        (dl) => [dl.querySelector("dt").id.split(".").pop(),
                 [...dl.querySelectorAll(".docbuild-history")].map((mark) => mark.textContent)]))""")


@pytest.mark.parametrize("theme", THEMES)
def test_marks_say_what_came_and_went(site, reader, axe):
    assert marks(reader, f"{site}1.3/api.html") == ARRIVALS | DEPARTURES | {"area": AREA}
    assert axe(".docbuild-history, .docbuild-notices") == []
    assert marks(reader, f"{site}stable/api.html") == ARRIVALS | {"area": AREA, "outline": ["Added in 2.0"]}
    reader.locator('[id="shapes.volume"] .docbuild-history a').click()
    expect(reader).to_have_url(f"{site}1.1/api.html#shapes.volume")


def test_the_oldest_release_and_the_branch(site, reader):
    assert marks(reader, f"{site}1.0/api.html") == DEPARTURES | {"area": ["Parameters: exact removed in 2.0"]}
    assert marks(reader, f"{site}main/api.html")["fresh"] == ["Added after 2.0"]
    assert marks(reader, f"{site}main/more/solid.html") == {"surface": ["Moved from shapes.surface in 2.0"]}


def test_a_page_fetches_only_its_own_history(site, reader):
    fetched = []
    reader.on("response", lambda response: "/history/" in response.url and fetched.append(response))
    reader.goto(f"{site}stable/guide.html", wait_until="networkidle")
    assert not fetched
    reader.goto(f"{site}stable/more/solid.html", wait_until="networkidle")
    (only,) = fetched
    assert "surface" in only.text()
    assert "volume" not in only.text()


@pytest.mark.parametrize(
    ("address", "told", "links"),
    [
        (
            "stable/api.html#shapes.legacy",
            "shapes.legacy was removed in 2.0. The last version that has it is 1.3.",
            ["2.0/", "1.3/api.html#shapes.legacy"],
        ),
        (
            "main/api.html#shapes.surface",
            "shapes.surface has moved to shapes.solid.surface. The last version that has it here is 1.3.",
            ["main/more/solid.html#shapes.solid.surface", "1.3/api.html#shapes.surface"],
        ),
        (
            "stable/api.html#shapes.perimeter",
            "shapes.perimeter was removed in 2.0. It was likely renamed to shapes.outline. "
            "The last version that has it is 1.3.",
            ["2.0/", "2.0/api.html#shapes.outline", "1.3/api.html#shapes.perimeter"],
        ),
        (
            "1.0/api.html#shapes.volume",
            "shapes.volume is not in this version. It came in 1.1.",
            ["1.1/api.html#shapes.volume"],
        ),
        (
            "stable/more/old.html#shapes.old.relic",
            "shapes.old.relic was removed in 2.0. The last version that has it is 1.3.",
            ["2.0/", "1.3/more/old.html#shapes.old.relic"],
        ),
    ],
)
def test_a_dead_address_tells_where_the_object_went(site, reader, axe, address, told, links):
    reader.goto(site + address)
    expect(reader.locator(NOTICE)).to_have_text(told)
    expect(reader.locator(NOTICE)).to_be_in_viewport()
    found = reader.locator(f"{NOTICE} a").evaluate_all("links => links.map(link => link.href)")
    assert found == [site + link for link in links]
    assert axe(NOTICE) == []


def test_a_deleted_version_claims_nothing_of_what_stable_still_has(site, reader):
    reader.goto(f"{site}0.9/api.html#shapes.volume")
    expect(reader.get_by_role("link", name="This page in stable")).to_be_visible()
    expect(reader.locator(NOTICE)).to_have_count(0)


def test_a_dead_page_names_its_objects_and_the_versions_that_have_it(site, reader, axe):
    reader.goto(f"{site}stable/more/old.html")
    expect(reader.locator(NOTICE)).to_contain_text(["shapes.old was removed", "shapes.old.relic was removed"])
    offered = [
        "This page in 1.3",
        "This page in 1.1",
        "This page in 1.0",
        "Front page of stable",
        "All versions",
    ]
    expect(reader.locator("#docbuild-suggestions a")).to_have_text(offered)
    assert axe("html") == []
