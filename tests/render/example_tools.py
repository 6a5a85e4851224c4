"""The same small project for each tool that runs examples."""

import json
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from docbuild.guest.cache.examples.tools import TESTED
from render.rendering import environment
from support import Repo

PACKAGES = (
    "sphinx",
    "sphinx-gallery",
    "myst-nb",
    "nbsphinx",
    "jupyter-sphinx",
    "ipykernel",
    "matplotlib",
    "joblib",
    "pickleshare",
)
LIBRARY = '''\
"""A library."""
import os

SCALE = 2


def first():
    """The first."""
    return 10 * SCALE


def second():
    """The second."""
    return 200


def load():
    with open(os.path.join(os.path.dirname(__file__), "data.txt")) as file:
        return file.read()
'''


def venv(tmp_path, end="last"):
    """With the first or the last of the versions that docbuild adapts."""
    if end == "first":
        pins = (f"{name}=={first}.*" for name, (first, _) in TESTED.items())
        return environment(tmp_path.parent, *PACKAGES, *pins, "sphinx<8", "numpy<2", "lxml_html_clean")
    return environment(
        tmp_path.parent, *PACKAGES, *(f"{name}=={last}.*" for name, (_, last) in TESTED.items())
    )


def ran(rendered):
    """Why each example ran, by the name that the test gave it."""
    return {re.search(r"([a-z]+)\.\w+( \(|$)", name)[1]: why for name, why in rendered.examples.items()}


def _script(prose, code):
    return f'"""\nTitle\n=====\n\n{prose}\n"""\n{code}\n'


def _notebook(prose, code):
    cells = [
        {"cell_type": "markdown", "id": "a", "metadata": {}, "source": f"# Title\n\n{prose}"},
        {
            "cell_type": "code",
            "id": "b",
            "metadata": {},
            "source": code,
            "outputs": [],
            "execution_count": None,
        },
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})


def _myst(prose, code):
    head = "---\nfile_format: mystnb\nkernelspec:\n  name: python3\n---\n"
    return f"{head}# Title\n\n{prose}\n\n```{{code-cell}}\n{code}\n```\n"


def _directive(head):
    return lambda prose, code: f"Title\n=====\n\n{prose}\n\n.. {head}\n\n{textwrap.indent(code, '   ')}\n"


def _plot(prose, code):
    """What the code prints becomes the title of a figure."""
    shown = "import matplotlib.pyplot as plt\nprint = lambda text: plt.title(str(text)[:200])\n"
    return _directive("plot::")(prose, shown + code)


@dataclass
class Tool:
    conf: str
    file: str
    text: Callable[[str, str], str]

    def write(self, repo, name, code, prose="Some prose."):
        repo.write({self.path(name): self.text(prose, code)})

    def path(self, name):
        return self.file.format(name)

    def project(self, tmp_path, conf="", **examples):
        files = {
            "pyproject.toml": '[project]\nname = "lib"\nversion = "1.0"\n',
            "lib/__init__.py": LIBRARY,
            "lib/data.txt": "old data",
            "docs/conf.py": f"{self.conf}\nextensions.append('sphinx.ext.autodoc')\n{conf}\n",
            "docs/index.rst": "Lib\n===\n\n.. toctree::\n   :glob:\n\n   **\n",
            "docs/api.rst": "API\n===\n\n.. automodule:: lib\n   :members:\n",
            "examples/GALLERY_HEADER.rst": "Gallery\n=======\n",
        }
        files.update({self.path(name): self.text("Some prose.", code) for name, code in examples.items()})
        return Repo.create(tmp_path / "repo", files)


_GALLERY = """
extensions = ["sphinx_gallery.gen_gallery"]
sphinx_gallery_conf = {"examples_dirs": "../examples", "gallery_dirs": "auto"}
sphinx_gallery_conf["write_computation_times"] = False
"""
TOOLS = {
    "sphinx-gallery": Tool(_GALLERY, "examples/plot_{}.py", _script),
    "myst-nb": Tool("extensions = ['myst_nb']", "docs/{}.ipynb", _notebook),
    "myst-nb text": Tool("extensions = ['myst_nb']\nnb_execution_mode = 'cache'", "docs/{}.md", _myst),
    "nbsphinx": Tool("extensions = ['nbsphinx']", "docs/{}.ipynb", _notebook),
    "jupyter-sphinx": Tool("extensions = ['jupyter_sphinx']", "docs/{}.rst", _directive("jupyter-execute::")),
    "plot": Tool("extensions = ['matplotlib.sphinxext.plot_directive']", "docs/{}.rst", _plot),
    "ipython": Tool(
        "extensions = [f'IPython.sphinxext.ipython_{x}' for x in ('console_highlighting', 'directive')]",
        "docs/{}.rst",
        _directive("ipython:: python"),
    ),
}
