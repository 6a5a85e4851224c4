"""`diff` shows each kind of change that a reader would notice, and shows it once."""

import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.review import diff, report
from support import LIBRARY, VENV, Repo

GUIDE = (
    "Guide\n=====\n\nMeasure each side {}, then multiply the two numbers.\n\nUnits\n-----\n\nAny will do.\n"
)
LINKS = "Links\n=====\n\nRead :doc:`more <{}>`, :doc:`the guide <{}>` and :class:`the box <{}>`.\n"
BOX = '''
class Box:
    """Holds things."""

    def open(self):
        """Lift the lid."""

    def close(self):
        """Shut the lid."""
'''
CODE = '''
{}def fetch(url):
    """Get it."""

def {}:
    """Solve a system of linear equations."""

class Pen:
    """Draws."""

    {}
    def make({}):
        """Make one."""
'''
API = "API\n===\n\n.. automodule:: shapes\n   :members:\n\n.. automodule:: shapes.boxes\n   :members:\n"
OLD = LIBRARY | {
    "docs/index.rst": "Shapes\n======\n\n.. toctree::\n   :glob:\n   :hidden:\n\n   *\n",
    "docs/api.rst": API,
    "docs/guide.rst": GUIDE.format("twice"),
    "docs/links.rst": LINKS.format("api", "guide", "shapes.Box"),
    "src/shapes/__init__.py": CODE.format("", "gesv(matrix)", "", "self") + BOX,
    "src/shapes/boxes.py": "",
}
NEW = {
    "docs/guide.rst": None,
    "docs/manual.rst": GUIDE.format("thrice"),
    "docs/a-page-with-a-rather-long-name.rst": "News\n====\n\nFresh words.\n",
    "docs/links.rst": LINKS.format("index", "manual", "shapes.boxes.Box"),
    "src/shapes/__init__.py": CODE.format("async ", "solve(matrix, vector)", "@classmethod", "cls"),
    "src/shapes/boxes.py": BOX,
}
OPTIONS = BuildOptions(venv=Path(VENV[1]))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("diff") / "shapes", OLD)
    repo.git("tag", "v1.0")
    repo.commit(NEW)
    return repo


@pytest.fixture(scope="module")
def found(project):
    return diff.diff(open_project(project.root), "v1.0", "main", OPTIONS)


def section(found, title):
    return report.as_text(found).partition(f"\n{title}\n")[2].partition("\n\n")[0].splitlines()


def test_a_moved_page_is_one_entry_and_only_a_link_that_leads_elsewhere_counts(found):
    assert [line for line in section(found, "Pages") if "~ api.html" not in line] == [
        "  + a-page-with-a-rather-long-name.html",
        "  > guide.html moved to manual.html (+1 -1 words)",
        "  ~ links.html (+1 -1 words)",
        '      the link "more" led to api.html, now to index.html',
    ]
    assert found.as_json()["pages"]["moved"] == {"guide.html": "manual.html"}
    assert found.as_json()["links"] == [
        {"page": "links.html", "text": "more", "old": "api.html", "new": "index.html"}
    ]


def test_each_change_of_the_api_is_one_entry(found):
    assert section(found, "API") == [
        "  > shapes.Box (likely moved to shapes.boxes.Box), with 2 members",
        "  > shapes.gesv (likely renamed to shapes.solve)",
        "      was (matrix)",
        "      now (matrix, vector)",
        "  ~ shapes.Pen.make",
        "      was ()",
        "      now classmethod ()",
        "  ~ shapes.fetch",
        "      was (url)",
        "      now async (url)",
    ]
    markdown = report.as_markdown(found)
    assert "Box.open" not in markdown
    assert "- `shapes.gesv`, likely renamed to `shapes.solve`\n  - was `(matrix)`\n" in markdown


def test_the_redirect_of_a_class_keeps_its_members(project, found):
    redirects = tomllib.loads(report.as_text(found).partition("in the settings:\n")[2])
    assert list(redirects) == ["api.html#shapes.Box", "api.html#shapes.gesv", "guide.html"]
    assert not diff.diff(open_project(project.root, redirects=redirects), "v1.0", "main", OPTIONS).broken


def test_the_report_on_a_phone(found, page):
    page.set_viewport_size({"width": 340, "height": 500})
    page.set_content(report.as_html(found))
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert page.locator("nav").evaluate("(nav) => nav.scrollHeight - nav.clientHeight") == 0
    words = page.get_by_text("Fresh words.")
    expect(words).to_be_hidden()
    page.locator("nav").get_by_role("link", name="long-name").click()
    expect(words).to_be_in_viewport()
    old, new = (page.locator(f"#moved-1 {tag}").bounding_box() for tag in ("del", "ins"))
    assert new["y"] > old["y"] or new["x"] - old["x"] - old["width"] >= 4
    expect(page.locator("section:has(#changed-2)")).to_contain_text("more (api.html)more (index.html)")


def test_uncommitted_edits_are_said_to_be_left_out(repo):
    assert "left out" not in repo.docbuild("diff", "main", "main", *VENV).stdout
    repo.write({"docs/api.rst": "Other\n=====\n"})
    assert "Uncommitted edits are left out" in repo.docbuild("diff", "main", "main", *VENV).stdout
    assert repo.json("diff", "main", *VENV)["notes"] == []


def test_a_module_that_cannot_be_imported_is_said_to_be_the_cause(tmp_path):
    bare = {name: text for name, text in LIBRARY.items() if "docs/" not in name}
    repo = Repo.create(tmp_path / "shapes", bare | {"src/shapes/more.py": "def cube(): 'Cube.'"})
    repo.write({"src/shapes/more.py": "import collectons\ndef cube(): 'Cube.'"})
    said = repo.docbuild("diff", "--markdown", "--html", tmp_path / "report.html", *VENV).stdout
    for text in (said, (tmp_path / "report.html").read_text()):
        assert "src/shapes/more.py:1: shapes.more cannot be imported (ModuleNotFoundError" in text


def test_titled_links_linked_pictures_modules_and_settings(repo):
    def files(target, module, method):
        functions = "".join(f"def {name}(): 'Do {name}.'\n" for name in ("first", "second"))
        return {
            "docs/conf.py": 'extensions = ["sphinx.ext.autodoc", "myst_parser"]',
            "docs/api.rst": f"API\n===\n\n.. automodule:: shapes.{module}\n   :members:\n",
            "docs/m.md": f'# M\n\n[x](https://example.org/{target} "T") [![b](b.svg)]({target}.rst)',
            "docs/b.svg": "<svg/>",
            "src/shapes/util.py": None,
            f"src/shapes/{module}.py": functions + BOX.replace("open", method),
        }

    repo.commit(files("api", "util", "open"))
    repo.commit(files("index", "tools", "unlid") | {"docbuild.toml": ""})
    changes = diff.diff(open_project(repo.root), "main~", "main", OPTIONS)
    assert [(link["old"], link["new"]) for link in changes.as_json()["links"]] == [
        ("https://example.org/api", "https://example.org/index"),
        ("api.html", "index.html"),
    ]
    assert section(changes, "API") == [
        "  > shapes.util (likely renamed to shapes.tools), with 4 members",
        "  > shapes.util.Box.open (likely renamed to shapes.tools.Box.unlid)",
    ]
    assert "docbuild.toml is left out" in changes.notes[0]
