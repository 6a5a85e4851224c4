"""`diff` tells what readers will see change, and nothing else."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from docbuild.content import signatures
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.review import diff, report, wording
from support import LIBRARY, VENV, Repo

GUIDE = "Guide\n=====\n\nMeasure each side twice, then multiply.\n\nUnits\n-----\n\nAny will do.\n"
INDEX = "Shapes\n======\n\n|release|, |today|\n\n.. toctree::\n   :hidden:\n\n   api\n   notes\n   {}\n"
CODE = '''
def area(width, {}):
    """Return the area of a {}."""

def {}(matrix, vector):
    """Solve a system of linear equations."""

def {}:
    """{}"""
'''
OLD = LIBRARY | {
    "docs/conf.py": 'extensions = ["sphinx.ext.autodoc", "sphinx.ext.viewcode"]\nhtml_last_updated_fmt=""',
    "docs/index.rst": INDEX.format("guide"),
    "docs/notes.rst": "Notes\n=====\n\n.. versionadded:: 1.0\n",
    "docs/guide.rst": GUIDE,
    "src/shapes/__init__.py": CODE.format("height", "rectangle", "gesv", "draw(pen)", "Draw it."),
}
NEW = {
    "docs/index.rst": INDEX.format("manual"),
    "docs/guide.rst": None,
    "docs/manual.rst": GUIDE,
    "src/shapes/__init__.py": CODE.format("height=1", "<script> box", "solve", "load(pen)", "Read a file."),
}
EXPECTED = {
    "pages": {
        "added": ["manual.html"],
        "removed": ["guide.html"],
        "changed": ["api.html"],
        "moved": {"guide.html": "manual.html"},
    },
    "api": {
        "added": ["shapes.load", "shapes.solve"],
        "removed": ["shapes.draw", "shapes.gesv"],
        "changed": ["shapes.area"],
    },
    "renamed": {"shapes.gesv": "shapes.solve"},
    "signatures": {"shapes.area": {"old": "(width, height)", "new": "(width, height=1)"}},
    "broken": ["api.html#shapes.draw", "api.html#shapes.gesv", "guide.html"],
    "redirects": {"api.html#shapes.gesv": "api.html#shapes.solve", "guide.html": "manual.html"},
    "links": [],
    "notes": [],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("diff") / "shapes", OLD, date="2020-01-02T00:00:00Z")
    repo.git("tag", "v1.0")
    repo.git("checkout", "-qb", "feature")
    repo.commit(NEW, tag="v1.1", date="2020-01-03T00:00:00Z")
    return repo


@pytest.fixture(scope="module")
def found(project):
    return diff.diff(open_project(project.root), "v1.0", "v1.1", BuildOptions(venv=Path(VENV[1])))


def test_two_revisions(found):
    assert found.as_json() == EXPECTED


def test_by_default_the_working_tree_against_the_fork(project):
    assert project.json("diff", *VENV) == EXPECTED


def test_the_suggested_redirects_keep_the_addresses(project, found):
    lines = report.as_text(found).partition("in the settings:\n")[2]
    assert tomllib.loads(lines) == EXPECTED["redirects"]
    settled = open_project(project.root, redirects=tomllib.loads(lines))
    assert list(diff.diff(settled, "v1.0", "v1.1", BuildOptions(venv=Path(VENV[1]))).broken) == [
        "api.html#shapes.draw"
    ]


def test_reports(project, found, tmp_path):
    done = project.docbuild(
        "diff", "v1.0", "v1.1", "--markdown", "--html", tmp_path / "new/report.html", *VENV
    )
    assert "- `shapes.gesv`, likely renamed to `shapes.solve`\n" in done.stdout
    html = LexborHTMLParser((tmp_path / "new/report.html").read_text(encoding="utf-8"))
    assert "rectangle" in [node.text() for node in html.css("#changed-1 del")]
    assert {"=1", "<script> box"} <= {node.text() for node in html.css("#changed-1 ins")}
    assert not html.css("script")


def test_published_versions(project, found):
    project.docbuild("publish", "v1.0", "v1.1", *VENV)
    assert project.json("diff", "--published", "1.0", "stable") == EXPECTED
    assert "No changes" in project.docbuild("diff", "--published", "1.1", "stable").stdout
    assert "two names" in project.docbuild("diff", "--published", status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("(a: Optional[Union[int, str]] = None) → lib.core.X", "(a: int | str | None=None) → X", True),
        ("(a=<object object at 0x7f00>)", "(a=<object object>)", True),
        ("(value)", "(value, names=None, *, module=None, qualname=None)", True),
        ("(a)  or  (a, b)", "(a)  or  (a, c)", False),
        ("(a='x.y')", "(a='z.y')", False),
        ("(a=os.sep)", "(a=ntpath.sep)", False),
        ("(a, b)", "(a, *, b)", False),
    ],
)
def test_signatures_ignore_how_sphinx_prints_them(old, new, same):
    assert (signatures.canonical(old) == signatures.canonical(new)) is same


PARAGRAPHS = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(" ".join), max_size=6)


@given(PARAGRAPHS, PARAGRAPHS)
def test_the_marked_page_holds_both_versions(old, new):
    sides = (wording.blocks("".join(f"<p>{text}</p>" for text in side)) for side in (old, new))
    passages = wording.compare(*sides)
    for other, side in (("added", old), ("removed", new)):
        texts = ["".join(word.text for mark, word in item.words if mark != other) for item in passages]
        assert list(filter(None, texts)) == side


def test_a_word_that_becomes_code_is_a_change():
    old, new = (wording.blocks(f"<p>Set it to {word}.</p>") for word in ("True", "<code>True</code>"))
    (passage,) = wording.compare(old, new)
    assert [(mark, word.text) for mark, word in passage.words if mark != "same"] == [
        ("removed", "True"),
        ("added", "True"),
    ]
