"""Each message points at the author's own file and line, on the terminal and in the browser's panel."""

import json

import pytest
from playwright.sync_api import expect

from docbuild.content import pages
from preview.test_serve import MODULE, edit, serving
from support import LIBRARY, VENV, Repo, read_tree

BARE = {name: text for name, text in LIBRARY.items() if "docs/" not in name and name != "README.rst"}
BARE["README.md"] = "# Shapes\n\nAreas.\n"
PANEL = "docbuild-problems details"
GOOGLE = '''"Doc."


def area(a, b):
    """Summary.

    Args:
        a (int): First.
        b (int): Second *HERE.

    Returns:
        int: A `HERE thing.

    Example:
        Some text
          - indented
        back HERE
    """


class Box:
    """Summary.

    Attributes:
        x (int): One *HERE.
    """

    def __init__(self, y):
        """Make.

        Args:
            y: Two :ref:`HERE`.
        """
        self.y = y  #: Its *HERE.

    #: A size.
    #:
    #: And `HERE more.
    size = 1
    depth: int = 2
    """A depth.

    In **HERE.
    """
'''


@pytest.fixture
def bare(tmp_path):
    return Repo.create(tmp_path / "shapes", BARE)


def places(repo, *flags):
    return [(each["path"], each["line"]) for each in repo.json("html", *(flags or VENV))["warnings"]]


def test_the_panel_names_the_authors_files(bare, page):
    expect.set_options(timeout=45_000)
    with serving(bare, *VENV) as preview:
        page.goto(preview.address)
        for file, text, told in [
            (
                "src/shapes/more.py",
                "'Doc.'\nimport collectons\n",
                "more.py:2: shapes.more cannot be imported",
            ),
            ("docs/new.md", "No title.\n", "docs/new.md:1: toctree contains reference to document 'new'"),
            (
                "src/shapes/more.py",
                "\n\ndef f(:\n",
                "more.py:1: shapes.more cannot be imported (SyntaxError: ",
            ),
            (
                "docs/old.rst",
                "Old\n===\n\nGröße\n".encode("latin-1"),
                "docs/old.rst:4: this file is not saved as",
            ),
        ]:
            bare.write({file: text})
            expect(page.locator(PANEL)).to_contain_text(told)
            expect(page.locator(PANEL)).not_to_contain_text("Traceback")
            expect(page.locator(PANEL)).not_to_contain_text("README")
            bare.write({file: None})
            expect(page.locator(PANEL)).to_be_hidden()


def test_the_warnings_stay_open_and_a_stopped_server_shows(repo, page):
    expect.set_options(timeout=45_000)
    edit(repo, MODULE, "a rectangle", "a :ref:`box`")
    with serving(repo, *VENV) as preview:
        preview.built()
        page.goto(f"{preview.address}/no/such.html")
        expect(page.get_by_role("heading")).to_have_text("Page not found")
        page.get_by_role("link", name="front page").click()
        page.get_by_role("link", name="API").first.click()
        page.locator(f"{PANEL} summary").click()
        edit(repo, MODULE, "Return the", "Give the")
        expect(page.locator("div.body")).to_contain_text("Give the")
        expect(page.locator(f"{PANEL} pre")).to_be_visible()
    expect(page.locator(PANEL)).to_contain_text("The preview has stopped")


def test_after_init_the_readme_is_still_named(bare):
    bare.docbuild("init", *VENV)
    bare.write({"README.md": "# Shapes\n\nText.\n\nAn {nope}`x` role.\n\n#### Deep\n\n[a](#nowhere)\n"})
    assert places(bare) == [("README.md", 5), ("README.md", 9)]


def test_a_baseline_that_placed_a_warning_elsewhere_still_excuses_it(bare):
    bare.write({"docs/new.md": "No title.\n"})
    bare.docbuild("check", "--update-baseline", *VENV)
    edit(bare, "docbuild-baseline.json", "docs/new.md", "README.md")
    assert len(json.loads((bare.root / "docbuild-baseline.json").read_text())["findings"]) == 1
    assert bare.json("check", *VENV) == []


@pytest.mark.parametrize("flags", [(), ("--verify",)])
def test_a_mistake_in_a_google_docstring_has_its_line(bare, flags):
    bare.write({MODULE: GOOGLE})
    wanted = [(MODULE, number) for number, line in enumerate(GOOGLE.split("\n"), 1) if "HERE" in line]
    for _ in ("clean", "cached"):
        assert sorted(places(bare, *flags, *VENV)) == wanted


@pytest.mark.parametrize("sphinx", ["7.0", "8.2"])
def test_an_older_sphinx_names_a_file_in_latin_1_too(repo, python, sphinx):
    more = {"docs/index.rst": LIBRARY["docs/index.rst"] + "\n.. include:: ../NEWS.rst\n"}
    repo.write(
        more | {"docs/api.rst": "API\n===\n\nGröße\n".encode("latin-1"), "NEWS.rst": "\né".encode("latin-1")}
    )
    found = places(repo, "--venv", python((f"sphinx=={sphinx}.*",)).parents[1])
    assert sorted(found) == [("NEWS.rst", 2), ("docs/api.rst", 4)]


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        (
            "a.rst",
            "A\n=\n\n.. automodule:: shapes\n   :members:\n\n.. automodule:: shapes.more\n   :members:\n",
            set(),
        ),
        ("a.rst", "A\n=\n\n.. automodule:: shapes\n   :members: area\n", {"shapes.Box", "shapes.more.cube"}),
        (
            "a.rst",
            "A\n=\n\n.. currentmodule:: shapes.more\n\n.. autofunction:: cube\n",
            {"shapes.area", "shapes.Box"},
        ),
        (
            "a.md",
            "# A\n\n```{eval-rst}\n.. autoclass:: shapes.Box\n```\n",
            {"shapes.area", "shapes.more.cube"},
        ),
        (
            "a.rst",
            "A\n=\n\nWrite::\n\n   .. autoclass:: shapes.Box\n",
            {"shapes.area", "shapes.Box", "shapes.more.cube"},
        ),
    ],
)
def test_the_default_reference_leaves_out_what_the_projects_pages_document(bare, name, text, left):
    code = "'Doc.'\ndef area(): 'Area.'\nclass Box: 'Box.'\n"
    bare.write({MODULE: code, "src/shapes/more.py": "def cube(): 'Cube.'", f"docs/{name}": text})
    bare.docbuild("html", "--strict", *VENV)
    found = {
        (path.startswith("api/"), item.name)
        for path, data in read_tree(bare.root / "_build/html").items()
        if pages.is_written(path)
        for item in pages.api_objects(pages.main_content(pages.parse(data)), path)
    }
    assert {name for is_default, name in found if is_default} == left
    assert len(found) == 3


def test_a_bare_name_is_from_the_current_module_and_excluded_members_stay(bare):
    text = "A\n=\n\n.. automodule:: shapes\n   :members:\n   :exclude-members: b\n\n"
    text += ".. autofunction:: a\n   :no-index:\n"
    bare.write(
        {MODULE: "def a(): 'A.'\ndef b(): 'B.'", "src/shapes/more.py": "def a(): 'A.'", "docs/a.rst": text}
    )
    assert bare.json("check", "--only", "coverage,warnings", *VENV) == []


def test_a_name_that_is_imported_when_asked_for(bare):
    lazy = "__all__ = ['z']\ndef __getattr__(name):\n    if name != 'z': raise AttributeError\n"
    lazy += "    from ._z import z\n    return z"
    bare.write({MODULE: lazy, "src/shapes/_z.py": "def z(): 'Late.'"})
    bare.docbuild("html", *VENV)
    assert "Late." in bare.page("api/shapes.html")
    bare.write({"src/shapes/_z.py": "def z(:"})
    assert "src/shapes/_z.py:1: shapes.z cannot be imported" in bare.docbuild("html", *VENV).stderr


def test_mistakes_behind_autosummary_includes_and_paragraphs(repo):
    listing = (
        "API\n===\n\nOne *fine*\nand `open.\n\nText\n:bad:`x`\n\n.. include:: ../N.rst\n   :start-line: 2\n\n"
    )
    listing += ".. autosummary::\n   :toctree: made\n\n   shapes.more.f\n"
    repo.write(
        {
            "docs/conf.py": 'extensions = ["sphinx.ext.autosummary"]',
            "docs/api.rst": listing,
            "N.rst": "N\n=\n\nText.\n\n:worse:`x`\n",
            "src/shapes/more.py": "def f():\n    'Sum :ref:`Lost`.'\n",
        }
    )
    assert sorted(places(repo)) == [
        ("N.rst", 6),
        ("docs/api.rst", 5),
        ("docs/api.rst", 8),
        ("src/shapes/more.py", 2),
    ]
    repo.write({"src/shapes/more.py": "def f(:\n"})
    assert "src/shapes/more.py:1: SyntaxError" in repo.docbuild("html", *VENV, status=1).stderr
