"""Real pages in each theme, and small versioned sites made of them."""

import functools
import subprocess
from pathlib import Path

import pytest

from docbuild import stamp
from docbuild.records import Label, Placeholder, Rendered
from docbuild.site.manifest import Entry, Manifest
from docbuild.site.rootfiles import root_files
from docbuild.templating import TEMPLATES

PAGES = {
    "index.rst": "Shapes\n======\n\nThis is |release|.\n\n.. toctree::\n\n   guide/api\n   new\n",
    "guide/api.rst": "API\n===\n\nArea\n----\n\n.. py:function:: area(w, h)\n\n   The area.\n",
    "new.rst": "New\n===\n\nVolume\n------\n\nText.\n",
}
SWITCHER = """
html_theme_options = {
    "switcher": {"json_url": "/elsewhere.json", "version_match": "1.8"},
    "check_switcher": False,
    "show_version_warning_banner": True,
    %s
}
"""
IN_HEADER = SWITCHER % '"navbar_start": ["navbar-logo", "version-switcher"]'
PYTORCH = f"""
def setup(app):
    from docbuild.guest.application import pytorch_theme
    pytorch_theme.setup(app, {str(TEMPLATES)!r})
"""
PYTORCH2 = """
import os, pytorch_sphinx_theme2 as theme
extensions = ["pytorch_sphinx_theme2"]
templates_path = [os.path.join(os.path.dirname(theme.__file__), "templates")]
html_context = {"theme_variables": theme.get_theme_variables(), "library_links": [], "community_links": []}
"""
CURRENT = ("furo", "sphinx-rtd-theme", "pydata-sphinx-theme", "sphinx-book-theme")
# This one brings Sphinx 7.2 and pydata 0.15, which writes its switcher from a script.
OLDER = ("pytorch-sphinx-theme2", "sphinx-rtd-theme<3")

# Each case: the packages, the theme, and more of conf.py.
CASES = {
    "alabaster": ((), "alabaster", ""),
    "classic": ((), "classic", ""),
    "pytorch": ((), "pytorch_sphinx_theme", PYTORCH),
    "furo": (CURRENT, "furo", ""),
    "rtd": (CURRENT, "sphinx_rtd_theme", ""),
    "old-rtd": (OLDER, "sphinx_rtd_theme", ""),
    "pydata": (CURRENT, "pydata_sphinx_theme", ""),
    "pydata-switcher": (CURRENT, "pydata_sphinx_theme", IN_HEADER),
    "old-pydata-switcher": (OLDER, "pydata_sphinx_theme", IN_HEADER),
    "book": (CURRENT, "sphinx_book_theme", ""),
    "book-switcher": (CURRENT, "sphinx_book_theme", SWITCHER % '"primary_sidebar_end": ["version-switcher"]'),
    "pytorch2": (OLDER, "pytorch_sphinx_theme2", PYTORCH2),
    "pytorch2-switcher": (OLDER, "pytorch_sphinx_theme2", PYTORCH2 + IN_HEADER),
}
VERSIONS = (
    Entry("main", "branch", "1.9a0+9bc97fc", "1.9a0+9bc97fc"),
    Entry("2.0rc1", "release", "2.0rc1", "2.0rc1"),
    Entry("1.8.0", "release", "1.8.0", "1.8.0", aliases=("stable",)),
    Entry("1.7.1", "release", "1.7.1", "1.7.1"),
    Entry("pr-7", "preview", "1.9a0+7777777", "1.9a0+7777777"),
)


@pytest.fixture(scope="session")
def render(tmp_path_factory, python):
    """Call it with a case, and any more lines of conf.py, for Sphinx's output with placeholders."""

    @functools.cache
    def build(case, more):
        packages, theme, conf = CASES[case]
        folder = tmp_path_factory.mktemp(case)
        start = f"project = 'Shapes'\nversion = '1.8'\nrelease = '0stamp0'\nhtml_theme = {theme!r}\n"
        write(folder / "docs", {**PAGES, "conf.py": start + conf + more})
        command = [python(packages), "-m", "sphinx", "-q", "-d", "doctrees", "docs", "html"]
        subprocess.run(command, cwd=folder, check=True)
        return folder / "html"

    def rendered(case="alabaster", more="", text="1.9a0+9bc97fc", commit="9bc97fc", date="Dec 25, 2026"):
        placeholders = (
            Placeholder("0stamp0", text, "stamp"),
            Placeholder("0commit0", commit, "commit"),
            Placeholder("0date0", date, "date"),
        )
        return Rendered(build(case, more), text, placeholders, "Shapes", "html", {}, (), {})

    return rendered


@pytest.fixture
def publish(render, serve, tmp_path):
    """Call it to serve a site under a subpath and get its address. Only `main` has the page new.html."""

    def start(case="alabaster", more="", versions=VERSIONS, shared=False, **fields):
        root = tmp_path / "www/my org/shapes"
        for entry in versions:
            label = Label(entry.stamp, entry.name, entry.kind, shared=shared)
            files = dict(stamp.stamped(render(case, more, entry.stamp), label))
            if entry.name != "main":
                del files["new.html"]
            for name in (entry.name, *entry.aliases):
                write(root / name, files)
        write(root, root_files(Manifest(**{"title": "Shapes", "versions": versions} | fields)))
        return f"{serve(tmp_path / 'www')}/my%20org/shapes/"

    start.versions = VERSIONS
    start.root = tmp_path / "www/my org/shapes"
    return start


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
