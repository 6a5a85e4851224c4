"""Each package that the cache trusts is built with, at both ends of the range in which it is trusted."""

from contextlib import contextmanager

import pytest

from docbuild.environment.install import pythons
from docbuild.render import Mode
from render.rendering import ALL, RANGES, SOME, checked, edit, environment, files
from render.sample import EDITS, FILES, toggle
from support import Repo

ENDS = {
    "first": ["sphinx==7.0.*", *(f"{name}=={first}" for name, first, _ in RANGES)],
    "last": ["sphinx", *(f"{name}=={last}.*" for name, _, last in RANGES)],
}
THEMES = ["alabaster", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme"]
CONF = """
        extensions += ["myst_parser", "numpydoc", "sphinx_autodoc_typehints"]
        numpydoc_validation_checks, numpydoc_show_class_members = {"RT01"}, False
        myst_enable_extensions = ["substitution"]
        sample_setup = setup

        def setup(app):
            sample_setup(app)
            app.connect("builder-inited", lambda app: setattr(app.env, "word", open("../word.txt").read()))
        """
MORE = {
    "word.txt": "early",
    "docs/more/notes.md": "# Notes\n\nSee [the news](../../NEWS.txt), {{ env.word }}.\n",
    **{f"docs/more/leaf{number}.rst": f"Leaf {number}\n=======\n" for number in range(12)},
    "docs/more/one.rst": "One\n===\n\n.. toctree::\n   :glob:\n\n   deep/*\n",
    **{f"docs/more/deep/{name}.rst": f"Deep {name}\n======\n" for name in "abc"},
}


def venv_at(tmp_path, end):
    installed = pythons.installed()
    python = installed[max(installed)] if end == "last" else None
    return environment(tmp_path.parent, *ENDS[end], python=python)


@pytest.mark.series
@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("end", ENDS)
def test_edits_show_and_cost_their_pages(tmp_path, end, theme):
    conf = FILES["docs/conf.py"] + CONF + f"\n        html_theme = {theme!r}\n"
    repo = Repo.create(tmp_path / "shapes", FILES | MORE | {"docs/conf.py": conf})
    repo.write({"NOTES.txt": "Nothing reads this, and the tree is dirty from the start.\n"})
    with checked(
        repo, tmp_path / "cache", venv=venv_at(tmp_path, end), mode=Mode.INCREMENTAL, jobs=2
    ) as render:
        assert not render(ALL).cache_limit
        toggle(repo, "docstring")
        edit(repo, "word.txt", "early", "later")
        assert b"later" in files(render([*EDITS["docstring"][-1], "more/notes"]))["more/notes.html"]
        edit(repo, "docs/more/deep/a.rst", "Deep a", "Down a")
        edit(repo, "shapes/core.py", "return 4 * width", "print(width)")  # numpydoc warns by the body
        repo.write({"NEWS.txt": "A link's target comes into being.\n"})
        assert "more/notes.html" in render(SOME).rebuilt


GUARDED = """from __future__ import annotations
from typing import TYPE_CHECKING, NamedTuple
if TYPE_CHECKING:
    from shapes.kinds import Num

class Early:
    "Early."
    n: Num  #: Before.

def f(x: Num) -> Num:
    "F."

class Late(NamedTuple):
    "Late."
    n: Num  #: After.

def g(x: int) -> None:
    "G."
"""


@contextmanager
def with_typehints(tmp_path, end, shown, modules, conf=""):
    """`shown` has a directive for each page. Yields the repository and the function that renders it."""
    own = {f"docs/{name}.rst": f":orphan:\n\nProse.\n\n.. {text}\n" for name, text in shown.items()}
    own |= {f"shapes/{name}.py": text for name, text in {"__init__": "", **modules}.items()}
    conf += "\nextensions = ['sphinx.ext.autodoc', 'sphinx_autodoc_typehints']"
    own |= {"docs/conf.py": conf, "pyproject.toml": FILES["pyproject.toml"], "docs/index.rst": "Top\n===\n"}
    repo = Repo.create(tmp_path / "shapes", own)
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache", venv=venv_at(tmp_path, end), mode=Mode.INCREMENTAL) as render:
        yield repo, render


@pytest.mark.series
@pytest.mark.parametrize("end", ENDS)
def test_what_typehints_has_wiped_or_indexed_holds_for_later_pages_only(tmp_path, end):
    shown = {
        "a": "autofunction:: shapes.one.g\n.. py:type:: shapes.one.Own",
        "b": "autofunction:: shapes.one.f",
        "c": "autofunction:: shapes.one.f\n   :noindex:\n.. autofunction:: shapes.one.h",
    }
    one = GUARDED.partition("class")[0] + "import multiprocessing\nOwn = int | float\ndef g(): 'G.'\n"
    one += "def f(q: multiprocessing.Queue[int]): 'F.'\ndef h() -> list[Own]: 'H.'\n"
    modules, conf = {"one": one, "kinds": "Num = int\n"}, "typehints_use_signature = True"
    with with_typehints(tmp_path, end, shown, modules, conf) as (repo, render):
        render(ALL)
        edit(repo, "docs/c.rst", "Prose", "Words")
        render(["c"])
        edit(repo, "shapes/one.py", "F.", "Eff.")
        render(["b", "c"])
        edit(repo, "shapes/kinds.py", "Num", "Number")  # Only the guard's warning can show this.
        render(SOME)


@pytest.mark.series
@pytest.mark.parametrize("end", ENDS)
def test_a_type_guard_runs_on_the_page_where_it_would_without_the_cache(tmp_path, end):
    shown = {
        "a": "autofunction:: shapes.one.g",
        "b": "autoclass:: shapes.one.Early\n   :members:",
        "c": "automodule:: shapes.two\n   :members:\n   :member-order: bysource",
        "d": "autofunction:: shapes.one.f",
        "e": "autofunction:: shapes.broken.g",
        "f": "autofunction:: shapes.broken.f",
    }
    modules = {"one": GUARDED, "two": GUARDED, "kinds": "Num = bytes\n", "bad": "1 / 0\n"}
    modules["broken"] = GUARDED.replace("from shapes.kinds import Num", "import shapes.bad")
    with with_typehints(tmp_path, end, shown, modules) as (repo, render):
        assert any("guarded" in each.message for each in render(ALL).warnings)
        for name in "bf":
            edit(repo, f"docs/{name}.rst", "Prose", "Words")
        assert render(["b", "f"]).repeated.keys() == {"b.html", "f.html"}
        edit(repo, "shapes/two.py", "G.", "Gee.")
        assert "a.html" not in render(["c"]).repeated
        edit(repo, "shapes/kinds.py", "bytes", "float")
        assert b"float" in files(after := render(SOME))["d.html"] and "index.html" not in after.rebuilt
        for name in "ae":
            (repo.root / f"docs/{name}.rst").unlink()
        render(SOME)


@pytest.mark.series
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_dark_images_that_pydata_adds_while_writing_follow_their_files(tmp_path, jobs):
    conf = """
        html_theme, numfig = "pydata_sphinx_theme", True
        html_theme_options = {"dark_mode_image_suffix": "-dark"}
        """
    figure = "{0}\n=\n\n.. figure:: {0}/plot.svg\n   :name: {0}\n\n   A plot.\n\nSee :numref:`b`.\n"
    pages = {f"docs/{name}.rst": figure.format(name) for name in "abcdefg"}
    pages["docs/d.rst"] = "d\n=\n\nNo figure.\n"
    pages |= {f"docs/{name}/plot.svg": f"<svg>{name}</svg>" for name in "abcdefg"}
    pages |= {"docs/index.rst": "Top\n===\n\n.. toctree::\n   :glob:\n\n   *\n", "docs/conf.py": conf}
    repo = Repo.create(tmp_path / "site", pages | {"docs/b/plot-dark.svg": "<svg>dark b</svg>"})
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(
        repo, tmp_path / "cache", venv=venv_at(tmp_path, "last"), mode=Mode.INCREMENTAL, jobs=jobs
    ) as render:
        assert files(render(ALL))["_images/plot-dark.svg"] == b"<svg>dark b</svg>"
        edit(repo, "docs/c.rst", "See", "Look at")
        assert "d.html" not in render(SOME).rebuilt
        repo.write({"docs/a/plot-dark.svg": "<svg>dark a</svg>"})  # It takes the name from the other.
        assert b"plot-dark1.svg" in files(render(SOME))["b.html"]
        edit(repo, "docs/b/plot-dark.svg", "dark b", "darker")
        assert files(render(SOME))["_images/plot-dark1.svg"] == b"<svg>darker</svg>"
        (repo.root / "docs/a/plot-dark.svg").unlink()
        assert b"only-dark" not in files(render(SOME))["a.html"].partition(b"<figure")[2]


def test_a_version_beyond_the_range_is_watched_like_any_extension(tmp_path):
    folder = tmp_path / "site-packages"
    (folder / "numpydoc-99.0.dist-info").mkdir(parents=True)
    (folder / "numpydoc-99.0.dist-info/METADATA").write_text("Name: numpydoc\nVersion: 99.0\n")
    (folder / "numpydoc.py").write_text(
        "SEEN = []\n"
        "def count(app, page, text):\n"
        "    SEEN.extend([page] * ('Count' in text[0]))\n"
        "    text[0] = text[0].replace('Count', f'Number {len(SEEN)}')\n"
        "setup = lambda app: app.connect('source-read', count) and None\n"
    )
    pages = {
        "docs/index.rst": "Top\n===\n",
        "docs/a.rst": ":orphan:\n\nText\n",
        "docs/b.rst": ":orphan:\n\nCount\n",
    }
    settings = {"docs/conf.py": "extensions = ['numpydoc']", "docbuild.toml": f"env.PYTHONPATH = '{folder}'"}
    repo = Repo.create(tmp_path / "site", pages | settings)
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "docs/a.rst", "Text", "Count")
        assert b"Number 2" in files(render(["a", "b"]))["b.html"]
