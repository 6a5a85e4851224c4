"""One published site for each theme, and a reader on a desktop or a phone."""

import functools
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe

import releases

PACKAGES = ("furo", "sphinx-rtd-theme", "pydata-sphinx-theme", "sphinx-copybutton")
DEFAULT = "pytorch_sphinx_theme"
DEVICES = {
    "desktop": {"viewport": {"width": 1300, "height": 700}},
    "phone": {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="session")
def published(tmp_path_factory, python):
    """Call it with a theme for the folder of a site, which lacks the release 1.2."""

    @functools.cache
    def publish(theme):
        folder = tmp_path_factory.mktemp(theme)
        repo = releases.create(folder / "shapes", f'search = "instant"\nsphinx.html_theme = "{theme}"\n')
        venv = sys.prefix if theme in (DEFAULT, "alabaster") else python(PACKAGES).parents[1]
        repo.docbuild("publish", "v1.0", "v1.1", "v1.3", "v2.0", "main", "--venv", venv)
        return releases.check_out(repo, folder / "www/shapes")

    return publish


@pytest.fixture
def theme():
    """A test that is about each theme names them in this one's place."""
    return DEFAULT


@pytest.fixture
def site(published, serve, theme):
    return f"{serve(published(theme).parent)}/shapes/"


@pytest.fixture(params=DEVICES)
def reader(browser, request):
    with browser.new_context(
        permissions=["clipboard-read", "clipboard-write"], **DEVICES[request.param]
    ) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.is_phone = request.param == "phone"
        yield page
        assert not [error for error in errors if "docbuild" in error]


@pytest.fixture
def axe(reader):
    """Call it with a selector of what docbuild adds, for what axe finds there in light and in dark."""

    def run(selector):
        found = []
        for scheme in ("light", "dark"):
            reader.emulate_media(color_scheme=scheme)
            reader.wait_for_timeout(300)  # Themes fade between the two.
            reader.evaluate("dispatchEvent(new Event('scroll'))")
            report = Axe().run(reader, context=selector).response
            found += [
                (scheme, each["id"], node["html"]) for each in report["violations"] for node in each["nodes"]
            ]
        reader.emulate_media(color_scheme="light")
        return found

    return run
