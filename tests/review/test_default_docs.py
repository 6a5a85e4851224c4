"""The docs of a library that has no conf.py, the PyTorch theme, and `init`."""

import base64
import re

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from docbuild.content import pages
from support import LIBRARY, VENV, Repo, read_tree

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
BARE = {name: text for name, text in LIBRARY.items() if not name.startswith("docs/")}
LAYERS = "".join(f"class Layer{n}(Module):\n    'Layer {n}.'\n" for n in range(21))
FILES = {
    "pyproject.toml": LIBRARY["pyproject.toml"],
    "README.md": """
        <p align="center"><img src="art/logo.png" alt="logo"></p>

        Areas of shapes. ![plot](art/logo.png) Read the [guide](docs/guide.md#first-steps), the
        [changes](CHANGELOG.md), the [licence](LICENSE), the [art](art/) and [usage](#usage).

        ## Usage

        ```pycon
        >>> import shapes
        >>> shapes.area(2, 3)
        6
        ```

        `[code](LICENSE)`
        """,
    "CHANGELOG.md": "# Changes\n\nBack to the [start](README.md).\n",
    "LICENSE": "Free.\n",
    "art/logo.png": PNG,
    "docs/guide.md": "# Guide\n\n## First steps\n\n```{toctree}\ndeep/more\n```\n",
    "docs/deep/more.rst": "More\n====\n\n:math:`x^2`\n",
    "src/shapes/__init__.py": """
        "Areas of shapes."
        from shapes._core import Square, area, hidden
        __all__ = ["Square", "area"]
        """,
    "src/shapes/_core.py": '''
        def area(width, height=1):
            """Return the area of a quadrilateral.

            Args:
                width (int): Side to side.
                height (int): Top to bottom.
            """
            return width * height

        def hidden():
            "Not in `__all__`."

        class _Base:
            def scale(self):
                "Scale it."

        class Square(_Base):
            "A square."
        ''',
    "src/shapes/nn/__init__.py": "from os.path import join\nfrom .layers import *\nfrom .pad import pad\n",
    "src/shapes/nn/layers.py": f"class Module:\n def train(self): 'Train.'\n{LAYERS}def layer1(): 'Too.'\n",
    "src/shapes/nn/deep/inner.py": "def relu(): 'Rectify.'",
    "src/shapes/nn/pad.py": "def pad(): 'Pad.'\ndef unpad(): 'Trim.'",
    "src/shapes/plotting.py": "import a_package_that_is_not_installed\n",
    "src/shapes/tests/__init__.py": "raise RuntimeError('tests are not imported')\n",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("default") / "shapes", FILES)
    repo.messages = repo.docbuild("html", "--strict", *VENV).stderr
    return repo


def documented(repo):
    return {
        item.name: path
        for path, data in read_tree(repo.root / "_build/html").items()
        if pages.is_written(path)
        for item in pages.api_objects(pages.main_content(pages.parse(data)), path)
    }


def menu(html):
    return [link.text() for link in LexborHTMLParser(html).css(".site-menu .toctree-l1 > a")]


def test_the_reference_has_public_names_only(built):
    names = documented(built)
    assert names.keys() == {
        *("shapes.area", "shapes.Square", "shapes.Square.scale"),
        *("shapes.nn.Module", "shapes.nn.Module.train", "shapes.nn.layer1", "shapes.nn.deep.inner.relu"),
        *("shapes.nn.pad", "shapes.nn.pad.unpad"),
        *(f"shapes.nn.Layer{n}" for n in range(21)),
    }
    assert names["shapes.area"] == "api/shapes.html"
    assert names["shapes.nn.Layer1"] == "api/generated/shapes.nn.Layer1.html"
    assert names["shapes.nn.layer1"].lower() != names["shapes.nn.Layer1"].lower()
    assert "shapes.plotting cannot be imported" in built.messages


def test_pages_join_the_navigation_once(built):
    assert menu(built.page("index.html")) == ["Guide", "Changes", "art/", "shapes", "shapes.nn"]
    assert built.git("status", "--porcelain", "--", "docs", "src") == ""


def test_the_readme_keeps_its_links_and_pictures(built):
    main = pages.main_content(pages.parse(built.page("index.html").encode()))
    assert len(main.css("img")) == 2
    assert {"guide.html#first-steps", "changelog.html", "#usage"} <= {a.attrs["href"] for a in main.css("a")}
    assert "[code](LICENSE)" in main.text()
    assert built.json("check", *VENV) == []


def test_no_branding_and_nothing_missing_or_remote(built):
    files = read_tree(built.root / "_build/html")
    for path, data in files.items():
        assert not re.search(r"logo.*\.svg|modernizr", path)
        if path.endswith(".html"):
            assert not re.search(rb"PyTorch|pytorch\.org|Lorem", data)
            remote = re.findall(rb'<(?:script|link|img)[^>]*(?:src|href)="(?:https?:)?//[^"]*', data)
            assert len(remote) == (path == "deep/more.html"), path
    assert not re.search(rb"""@font-face|url\((?!["']?data:)""", files["_static/css/theme.css"])


def test_stamp_search_and_copy_button(built, page, serve):
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("response", lambda response: response.status < 400 or trouble.append(response.url))
    page.goto(serve(built.root / "_build") + "/html/index.html")
    expect(page.locator(".pytorch-left-menu div.version")).to_contain_text(
        f"1.0+{built.git('rev-parse', 'HEAD')[:7]}"
    )

    page.locator("div.highlight").hover()
    page.locator("button.copybtn").click()
    assert page.evaluate("navigator.clipboard.readText()") == "import shapes\nshapes.area(2, 3)"

    page.get_by_role("searchbox").fill("quadrilateral")
    page.keyboard.press("Enter")
    page.wait_for_url("**/api/shapes.html#shapes.area")
    page.goto(page.url.replace("api/shapes.html#shapes.area", "search.html?q=quadrilateral"))
    page.locator("ul.search a").first.click()
    expect(page.locator("[id='shapes.area']")).to_be_visible()
    assert trouble == []


def test_phone_navigation(built, page, serve):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve(built.root / "_build/html") + "/api/shapes.html")
    guide = page.locator(".site-menu").get_by_text("Guide")
    expect(page.locator("div.version")).to_be_in_viewport()
    expect(guide).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Menu").click()
    guide.click()
    expect(page.locator("h1")).to_contain_text("Guide")


def test_a_project_that_names_the_theme_keeps_its_overrides(repo):
    conf = "html_theme = 'pytorch_sphinx_theme'\ntemplates_path = ['_templates']\n"
    conf += "html_static_path = ['_static']\n"
    layout = '{% extends "!layout.html" %}{% block menu %}Mine{{ super() }}{% endblock %}'
    repo.write(
        {
            "docs/conf.py": LIBRARY["docs/conf.py"] + conf,
            "docs/_templates/layout.html": layout,
            "docs/_templates/footer.html": "My footer",
            "docs/_static/images/logo.svg": "<svg/>",
        }
    )
    repo.docbuild("html", "--strict", *VENV)
    html = repo.page("api.html")
    assert "Mine" in html and "My footer" in html and "PyTorch" not in html
    assert menu(html) == ["API"]
    assert repo.page("_static/images/logo.svg") == "<svg/>"


def test_edits_reach_the_default_docs(tmp_path):
    readme = "Shapes\n======\n\n.. image:: art/logo.png\n\n`Licence <LICENSE>`_\n"
    files = {"README.rst": readme, "art/logo.png": PNG, "LICENSE": "Free."}
    repo = Repo.create(
        tmp_path / "shapes", BARE | files | {"src/shapes/nn.py": FILES["src/shapes/nn/layers.py"]}
    )
    repo.docbuild("html", "--strict", *VENV)
    assert "_images/logo.png" in repo.page("index.html")
    assert repo.page("_static/LICENSE") == "Free."

    repo.write({"src/shapes/nn.py": "def relu(): 'Rectify.'", "docs/index.md": "# My own front page\n"})
    repo.docbuild("html", "--strict", *VENV)
    assert documented(repo).keys() == {"shapes.area", "shapes.nn.relu"}
    assert menu(repo.page("index.html")) == ["My own front page", "shapes", "shapes.nn"]

    repo.write({"src/shapes/nn.py": "def relu(:"})
    assert "shapes.nn cannot be imported (SyntaxError" in repo.docbuild("html", *VENV, status=1).stderr


def test_modules_may_name_a_library_of_the_venv(tmp_path):
    files = {"docbuild.toml": 'modules = ["packaging.version"]', "README": "Plain *text\n"}
    repo = Repo.create(tmp_path / "site", files)
    repo.docbuild("html", *VENV)
    assert "packaging.version.Version" in documented(repo)
    assert "Plain *text" in repo.page("index.html")


def test_init_writes_a_project_and_overwrites_nothing(tmp_path):
    mine = {"docs/guide.rst": "Guide\n=====\n", "docs/.gitignore": "mine\n"}
    repo = Repo.create(tmp_path / "shapes", BARE | mine)
    written = repo.json("init", "--github", *VENV)["written"]
    assert {"docs/conf.py", "docs/index.rst", "docs/api/shapes.rst"} <= set(written)
    assert any(path.startswith(".github/workflows/") for path in written)
    assert repo.git("diff", "--name-only") == ""
    assert repo.json("init", "--github", *VENV) == {"written": []}

    repo.write({"src/shapes/__init__.py": "def volume(): 'Added after init.'"})
    repo.docbuild("html", "--strict", *VENV)
    assert documented(repo).keys() == {"shapes.volume"}
    assert menu(repo.page("index.html")) == ["Guide", "shapes"]
    assert "Areas of shapes" in repo.page("index.html")


@pytest.mark.parametrize(
    ("theme", "mark"), [("furo", ".sidebar-drawer"), ("pytorch_sphinx_theme2", "#pytorch-article")]
)
def test_other_themes_need_no_conf(tmp_path, theme, mark):
    repo = Repo.create(tmp_path / "shapes", {**BARE, "docbuild.toml": f'theme = "{theme}"'})
    repo.docbuild("html", "--strict")
    html = LexborHTMLParser(repo.page("api/shapes.html"))
    assert html.css_first(mark)
    assert "shapes.area" in pages.anchors(html)


@pytest.mark.parametrize(
    "readme",
    [
        {},
        {
            "README.md": None,
            "README.rst": "Shapes\n======\n\nAreas of it. `News <CHANGELOG.md>`_, ``<CHANGELOG.md>`_``.\n\n"
            ".. image:: art/logo.png\n   :target: LICENSE\n",
            "CHANGELOG.md": "# Changes\n",
        },
    ],
)
def test_after_init_a_readme_with_links_is_still_the_one_source(tmp_path, readme):
    files = {name: text for name, text in (FILES | readme).items() if text and "/nn/" not in name}
    repo = Repo.create(tmp_path / "shapes", files)
    file, fronts = next(repo.root.glob("README.*")), []
    for _ in ("before init", "after it"):
        repo.docbuild("html", "--strict", *VENV)
        fronts.append(pages.main_content(pages.parse(repo.page("index.html").encode())).html)
        repo.docbuild("init", *VENV)
    assert fronts[0] == fronts[1]
    text = file.read_text().replace("Areas of", "Sizes of") + "\nAn {nope}`x` or :nope:`x`.\n"
    file.write_text(text)
    found = [each for each in repo.json("html", *VENV)["warnings"] if "nope" in each["message"]]
    assert [(each["path"], each["line"]) for each in found] == [(file.name, text.count("\n"))]
    assert "Sizes of" in repo.page("index.html")


@pytest.mark.series
@pytest.mark.parametrize(
    ("sphinx", "myst", "is_copy"), [("7.2", 3, True), ("7.3", 2, True), ("7.3", 3, False)]
)
def test_init_copies_the_readme_only_where_its_links_cannot_follow(tmp_path, python, sphinx, myst, is_copy):
    repo = Repo.create(tmp_path / "shapes", {name: FILES[name] for name in FILES if "/nn/" not in name})
    venv = "--venv", python((f"sphinx=={sphinx}.*", f"myst-parser=={myst}.*", "sphinx-copybutton")).parents[1]
    repo.write({"docbuild.toml": 'theme = "alabaster"'})
    assert ("is a copy of README.md" in repo.docbuild("init", *venv).stderr) == is_copy
    repo.docbuild("html", "--strict", *venv)
    assert 'href="guide.html#first-steps"' in repo.page("index.html")
