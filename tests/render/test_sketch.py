"""On a large site, a preview shows the edited page before Sphinx starts again, and keeps nothing of that."""

import pytest

from docbuild.errors import DocbuildError
from docbuild.render import Mode
from render import example_tools
from render.rendering import edit, files, renders
from support import Repo

CONF = """
import os, sys
sys.path.insert(0, os.path.abspath(".."))
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
autoclass_content = "both"
with open(LOG, "a") as log:
    log.write("x")
os.makedirs("made/here")
with open("made/here/text.txt", "w") as file:
    file.write("Generated.")
"""
MANY = '''"""Many things."""

def filled(function):
    function.__doc__ = function.__doc__.format(unit="inches")
    return function

@filled
def measure(x):
    """Measure it.

    It is quick.

    Args:
        x: a length in {unit}
    """

def bare():
    pass

class Box:
    """A box."""

    def __init__(self):
        """Fold it."""

    def open(self):
        """Lift the lid."""
'''
NAMES = ["measure", "bare", *(f"f{number}" for number in range(28))]
FILES = {
    "pyproject.toml": '[project]\nname = "shapes"\nversion = "1"\n',
    "shapes/__init__.py": "",
    "shapes/many.py": MANY + "".join(f'def {name}():\n    "Do {name}."\n' for name in NAMES[2:]),
    "docs/index.rst": "Shapes\n======\n\n.. toctree::\n   :numbered:\n\n   guide\n   box\n   api\n",
    "docs/guide.rst": "Guide\n=====\n\nFirst\n-----\n\nSee :doc:`box`.\n\n.. include:: part.txt\n"
    "\n.. include:: made/here/text.txt\n",
    "docs/part.txt": "A part.\n",
    "docs/box.rst": "Box\n===\n\n.. automodule:: shapes.many\n\n.. autoclass:: Box\n   :members:\n",
    "docs/api.rst": "API\n===\n\n.. autosummary::\n   :toctree: api\n\n"
    + "".join(f"   shapes.many.{name}\n" for name in NAMES),
}
EDITS = [
    ("shapes/many.py", "Do f7", "Make f7", "api/shapes.many.f7.html"),
    (
        "shapes/many.py",
        "Measure it.\n",
        "Measure it.\n\n    Note:\n        Twice.\n",
        "api/shapes.many.measure.html",
    ),
    ("shapes/many.py", "    pass", '    "Do nothing."', "api/shapes.many.bare.html"),
    ("shapes/many.py", "Fold it", "Glue it", "box.html"),
    ("shapes/many.py", "Lift the lid", "Raise the lid", "box.html"),
    ("shapes/many.py", "Many things", "More things", "box.html"),
    ("docs/guide.rst", "See", "Look at", "guide.html"),
    ("docs/part.txt", "A part", "A piece", "guide.html"),
]


@pytest.fixture
def repo(tmp_path):
    conf = CONF.replace("LOG", repr(str(tmp_path / "starts")))
    return Repo.create(tmp_path / "shapes", FILES | {"docs/conf.py": conf})


def sketched(render, repo):
    """The pages that were shown before conf.py ran again, and the build's result."""
    log = repo.root.with_name("starts")
    before, shown = log.read_text(), {}

    def show(folder, page):
        if log.read_text() == before:
            shown[page] = (folder / page).read_text()

    return shown, render(show)


def test_a_sketch_is_the_page_that_the_build_then_gives(repo):
    repo.write({"NOTES.txt": "The tree is dirty from the start.\n"})
    with renders(repo) as render, renders(repo, mode=Mode.PLAIN) as plain:
        render()
        for file, old, new, page in EDITS:
            edit(repo, file, old, new)
            shown, rendered = sketched(render, repo)
            assert page in rendered.rebuilt
            assert [*shown] == [page]
            assert shown[page] == (rendered.folder / page).read_text()
        assert files(rendered) == files(plain())


def test_sketches_go_on_after_a_new_start_an_idle_save_and_a_failure(repo):
    repo.write({"NOTES.txt": "One.\n"})
    with renders(repo) as render:
        render()
    with renders(repo) as render:
        assert render().rebuilt == {}
        render.warm_up()
        repo.write({"NOTES.txt": "Two.\n"})
        assert sketched(render, repo)[0] == {}
        edit(repo, "docs/guide.rst", "See", "Look at")
        assert "Look at" in sketched(render, repo)[0]["guide.html"]

        edit(repo, "shapes/many.py", "def bare()", "def bare(")
        with pytest.raises(DocbuildError, match="many"):
            render()
        edit(repo, "shapes/many.py", "def bare(", "def bare()")
        render()
        render.warm_up()
        edit(repo, "shapes/many.py", "Do f7", "Make f7")
        assert "Make f7" in sketched(render, repo)[0]["api/shapes.many.f7.html"]


@pytest.mark.examples
def test_a_sketch_replays_examples_and_runs_none(repo, tmp_path):
    venv = example_tools.venv(tmp_path)
    conf = "extensions += ['matplotlib.sphinxext.plot_directive']\nplot_formats = ['png']\n"
    edit(repo, "docs/conf.py", "autoclass_content", conf + "autoclass_content")
    edit(
        repo,
        "docs/part.txt",
        "A part.\n",
        ".. plot::\n\n   import matplotlib.pyplot as plt; plt.title('1')\n",
    )
    with renders(repo, venv=venv) as render, renders(repo, venv=venv, mode=Mode.PLAIN) as plain:
        render()
        edit(repo, "docs/guide.rst", "See", "Look at")
        shown, rendered = sketched(render, repo)
        assert shown == {"guide.html": (rendered.folder / "guide.html").read_text()}
        edit(repo, "docs/part.txt", "'1'", "'2'")
        shown, rendered = sketched(render, repo)
        assert not shown and len(rendered.examples) == 1
        assert files(rendered) == files(plain())
