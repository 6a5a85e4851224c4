"""With each of these extensions in use, an edit costs a few pages, and one to what it reads shows up."""

import json
import os
import shutil
from typing import NamedTuple

import pytest

from docbuild.render import Mode
from render.rendering import ALL, SOME, checked, edit, environment, files
from support import LIBRARY, Repo

pytestmark = pytest.mark.cache

PACKAGES = (
    *(
        "sphinx",
        "sphinxcontrib-bibtex",
        "sphinxcontrib-towncrier",
        "sphinxcontrib-mermaid",
        "sphinxext-opengraph",
    ),
    *(
        "sphinx-sitemap",
        "sphinx-reredirects",
        "sphinxext-rediraffe",
        "sphinxcontrib-katex",
        "ipython",
        "pickleshare",
    ),
    *("matplotlib", "myst-nb", "sphinx-autoapi", "sphinx-click", "sphinx-argparse", "sphinx-remove-toctrees"),
    *("sphinx-autodoc-typehints", "sphinx-design", "sphinx-copybutton", "sphinx-tabs", "sphinx-book-theme"),
)
FUNCTIONS = [f"shapes.part{number % 4}.f{number}" for number in range(16)]
SITE = {
    "pyproject.toml": LIBRARY["pyproject.toml"],
    "shapes/__init__.py": 'WORD = "early"\n',
    **{
        f"shapes/part{part}.py": "".join(
            f'def f{number}(x: int):\n    """Do {number}.\n\n    More on {number}.\n    """\n'
            for number in range(part, 16, 4)
        )
        for part in range(4)
    },
    "docs/index.rst": "Top\n===\n\n.. toctree::\n   :glob:\n\n   *\n",
    "docs/api.rst": "API\n===\n\n.. autosummary::\n   :toctree: api\n\n"
    + "".join(f"   {n}\n" for n in FUNCTIONS),
    **{f"docs/prose{number}.rst": f"Prose {number}\n========\n\nPlain words.\n" for number in range(10)},
}
CONF = """
project, html_baseurl = "Shapes", "https://example.org/"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.viewcode", *{!r}.split()]
"""


class Use(NamedTuple):
    """Five pages hold `text`, with their number for NN. "early" becomes "later" in the file `reads`."""

    extensions: str
    text: str
    reads: str = "docs/uses1.rst"
    conf: str = ""
    files: dict = {}  # noqa: RUF012
    programs: str = ""
    shows: bytes = b"later"


def notebook(code):
    cell = {
        "cell_type": "code",
        "id": "a",
        "source": code,
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    title = {"cell_type": "markdown", "id": "b", "source": "# Notebook", "metadata": {}}
    return json.dumps(
        {"cells": [title, cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    )


REGISTRY = """
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

class notes(nodes.General, nodes.Element):
    pass

class Note(SphinxDirective):
    has_content = True

    def run(self):
        node = nodes.paragraph(text=self.content[0])
        if not hasattr(self.env, "all_notes"):
            self.env.all_notes = []
        self.env.all_notes.append({"page": self.env.docname, "line": self.lineno, "node": node.deepcopy()})
        return [node]

class Notes(SphinxDirective):
    def run(self):
        return [notes()]

def purge(app, env, page):
    if hasattr(env, "all_notes"):
        env.all_notes = [each for each in env.all_notes if each["page"] != page]

def merge(app, env, pages, other):
    env.all_notes = getattr(env, "all_notes", []) + getattr(other, "all_notes", [])

def resolve(app, tree, page):
    if not hasattr(app.env, "all_notes"):
        app.env.all_notes = []
    for node in tree.findall(notes):
        node.replace_self([each["node"].deepcopy() for each in app.env.all_notes])

def setup(app):
    app.add_directive("remark", Note)
    app.add_directive("remarks", Notes)
    app.connect("env-purge-doc", purge)
    app.connect("env-merge-info", merge)
    app.connect("doctree-resolved", resolve)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
"""
REMARKS = {"docs/list.rst": "List\n====\n\n.. remarks::\n"}
CATALOGUE = 'msgid "Plain words."\nmsgstr "early"\n'
USES = {
    "bibtex": Use(
        "sphinxcontrib.bibtex",
        "See :cite:t:`one`.",
        "docs/refs.bib",
        "bibtex_bibfiles = ['refs.bib']",
        {
            "docs/refs.bib": "@book{one, author={A B}, title={The early book}, publisher={P}, year=2000}\n",
            "docs/refs.rst": "Refs\n====\n\n.. bibliography::\n",
        },
    ),
    "c": Use("", ".. c:function:: int goNN(int early)\n\nSee :c:func:`go0`."),
    "c++": Use("", ".. cpp:class:: template<class early> BoxNN\n\nSee :cpp:class:`Box0`."),
    "towncrier": Use(
        "sphinxcontrib.towncrier.ext",
        "Text.",
        "changes/1.feature.rst",
        "towncrier_draft_working_directory = '..'\ntowncrier_draft_autoversion_mode = 'draft'",
        {
            "towncrier.toml": "[tool.towncrier]\nname = 'shapes'\ndirectory = 'changes'\n",
            "changes/1.feature.rst": "An early feature.\n",
            "docs/news.rst": "News\n====\n\n.. towncrier-draft-entries::\n",
        },
    ),
    "mermaid": Use(
        "sphinxcontrib.mermaid", ".. mermaid:: a.mmd", "docs/a.mmd", "", {"docs/a.mmd": "graph\n early\n"}
    ),
    "opengraph": Use("sphinxext.opengraph", "An early summary.", conf="ogp_social_cards = {'enable': False}"),
    "opengraph cards": Use("sphinxext.opengraph", "An early summary."),
    "sitemap": Use("sphinx_sitemap", "Text.", "docs/conf.py", "sitemap_url_scheme = 'early/{link}'"),
    "reredirects": Use("sphinx_reredirects", "Text.", "docs/conf.py", "redirects = {'old': 'early.html'}"),
    "rediraffe": Use(
        "sphinxext.rediraffe",
        "Text.",
        "docs/moved.txt",
        "rediraffe_redirects = 'moved.txt'",
        {"docs/moved.txt": "old.rst early.rst\n", "docs/early.rst": "A\n=\n", "docs/later.rst": "B\n=\n"},
        shows=b"url=later.html",
    ),
    "katex": Use("sphinxcontrib.katex", ":math:`early^NN`"),
    "imgmath": Use(
        "sphinx.ext.imgmath",
        ":math:`early^NN` and :math:`shared`",
        conf="import os\nos.environ['TEXINPUTS'] = os.getcwd() + ':'",
        files={"docs/anyfontsize.sty": "% This spares installing all of LaTeX's extras.\n"},
        programs="latex dvipng",
    ),
    "graphviz": Use(
        "sphinx.ext.graphviz",
        ".. graphviz:: a.dot\n\n.. digraph:: own\n\n   a -> bNN",
        "docs/a.dot",
        files={"docs/a.dot": "digraph { early }"},
        programs="dot",
    ),
    "inheritance_diagram": Use(
        "sphinx.ext.inheritance_diagram",
        ".. inheritance-diagram:: shapes.kinds.Square",
        "shapes/kinds.py",
        "graphviz_output_format = 'svg'",
        {"shapes/kinds.py": "class early: pass\nclass Square(early): pass\n"},
        "dot",
    ),
    "ipython": Use(
        "IPython.sphinxext.ipython_directive IPython.sphinxext.ipython_console_highlighting",
        ".. ipython:: python\n\n   import shapes\n   shapes.WORD",
        "shapes/__init__.py",
    ),
    "myst-nb": Use(
        "myst_nb",
        "Text.",
        "docs/word.txt",
        files={"docs/book.ipynb": notebook("print(open('word.txt').read())"), "docs/word.txt": "early"},
    ),
    "autoapi": Use("autoapi.extension", "Text.", "shapes/__init__.py", "autoapi_dirs = ['../shapes']"),
    "sphinx-click": Use(
        "sphinx_click",
        ".. click:: shapes.cli:main\n   :prog: shapesNN",
        "shapes/cli.py",
        files={"shapes/cli.py": "import click\n@click.command(help='early')\ndef main(): pass\n"},
    ),
    "sphinx-argparse": Use(
        "sphinxarg.ext",
        ".. argparse::\n   :module: shapes.cli\n   :func: parser\n   :prog: shapesNN",
        "shapes/cli.py",
        files={
            "shapes/cli.py": "import argparse\nparser = lambda: argparse.ArgumentParser(epilog='early')\n"
        },
    ),
    "remove-toctrees": Use("sphinx_remove_toctrees", "early", conf="remove_from_toctrees = ['api/*']"),
    "plots": Use(
        "matplotlib.sphinxext.plot_directive",
        "Text.",
        "shapes/__init__.py",
        "plot_formats = ['png']",
        {"docs/plot.rst": "Plot\n====\n\n.. plot::\n\n   import shapes\n   plt.title(shapes.WORD)\n"},
        shows=b"",
    ),
    "typehints and widgets": Use(
        "sphinx_autodoc_typehints sphinx_design sphinx_copybutton sphinx_tabs.tabs",
        ".. card:: early\n\n.. tabs::\n\n   .. tab:: One\n\n      Text.",
        conf="html_theme = 'sphinx_book_theme'",
    ),
    "a registry beside the docs": Use(
        "remarks", ".. remark:: early", files=REMARKS | {"docs/remarks.py": REGISTRY}
    ),
    "a registry in the library": Use(
        "shapes.remarks", ".. remark:: early", files=REMARKS | {"shapes/remarks.py": REGISTRY}
    ),
    "translations": Use(
        "",
        "Text.",
        "docs/locales/de/LC_MESSAGES/prose3.po",
        "language = 'de'",
        {f"docs/locales/de/LC_MESSAGES/prose{number}.po": CATALOGUE for number in range(3, 9)},
    ),
}


def site(tmp_path, use):
    for program in use.programs.split():
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"There is no {program} on PATH.")
    pages = {f"docs/uses{n}.rst": f"Uses {n}\n======\n\n{use.text.replace('NN', str(n))}\n" for n in range(5)}
    repo = Repo.create(
        tmp_path / "shapes", SITE | pages | {"docs/conf.py": CONF.format(use.extensions) + use.conf}
    )
    repo.write(use.files | {"NOTES.txt": "Dirty from the start.\n"})
    return repo


@pytest.mark.parametrize("name", USES)
def test_an_edit_costs_a_few_pages(tmp_path, name):
    use = USES[name]
    repo, venv = site(tmp_path, use), environment(tmp_path.parent, *PACKAGES)
    with checked(repo, tmp_path / "cache", venv=venv, mode=Mode.INCREMENTAL, jobs=2) as render:
        assert len(render(ALL).rebuilt) > 35
        if use.programs:
            render([])
        edit(repo, "docs/prose2.rst", "Plain", "Other")
        rebuilt = render(SOME).rebuilt
        assert "prose2.html" in rebuilt
        assert len(rebuilt) <= 3, rebuilt
        edit(repo, "shapes/part1.py", "Do 5", "Make 5")
        before = render(SOME)
        assert "api/shapes.part1.f5.html" in before.rebuilt
        assert len(before.rebuilt) <= 6, before.rebuilt
        edit(repo, use.reads, "early", "later")
        after = render(["prose3"] if name == "translations" else SOME)
        old = files(before)
        changed = [data for file, data in files(after).items() if data != old.get(file)]
        assert any(use.shows in data for data in changed)


def test_extensions_that_are_loaded_and_not_used_cost_nothing(tmp_path):
    loaded = "bibtex towncrier mermaid katex graphviz inheritance_diagram"
    loaded += " ipython sphinx-click sphinx-argparse"
    use = Use(
        " ".join(USES[name].extensions for name in loaded.split()), "Text.", conf="bibtex_bibfiles = []"
    )
    repo, venv = site(tmp_path, use), environment(tmp_path.parent, *PACKAGES)
    with checked(repo, tmp_path / "cache", venv=venv, mode=Mode.INCREMENTAL, jobs=2) as render:
        render(ALL)
        edit(repo, "docs/prose2.rst", "Plain", "Other")
        assert list(render(["prose2"]).repeated) == ["prose2.html"]
        edit(repo, "shapes/part1.py", "More on 5", "Less on 5")
        assert len(render(["api/shapes.part1.f5", "_modules/shapes/part1"]).repeated) == 3


def test_a_theme_that_notes_the_path_to_its_logo_costs_nothing(tmp_path):
    conf = "html_theme = 'pydata_sphinx_theme'\nhtml_theme_options = {'logo': {'image_light': 'logo.svg'}}"
    use = Use("myst_nb", "Text.", conf=conf, files={"docs/logo.svg": "<svg/>"})
    use = use._replace(conf=conf + "\ndef setup(app): app.connect('html-page-context', lambda *_: None)")
    repo, venv = site(tmp_path, use), environment(tmp_path.parent, *PACKAGES)
    with checked(repo, tmp_path / "cache", venv=venv, mode=Mode.INCREMENTAL) as render:
        render(ALL)
        edit(repo, "docs/prose2.rst", "Plain", "Other")
        assert len(render(SOME).rebuilt) <= 2
