"""A release from years ago builds with the Sphinx of its time, from the real package index."""

from packaging.version import Version

from docbuild.environment.install import pythons
from support import LIBRARY, Repo

# By minor version of Python: the newest Sphinx at the commit, or at that Python's release if that is later.
SPHINX = {7: "1.8", 8: "2.2", 9: "3.2", 10: "4.2", 11: "5.3", 12: "7.2", 13: "8.1", 14: "8.2", 15: "9.2"}


def test_an_old_release_builds_on_its_own_sphinx(tmp_path):
    expected = SPHINX[min(pythons.installed())]
    files = LIBRARY | {
        "pyproject.toml": None,
        "setup.py": "import setuptools\nsetuptools.setup(name='shapes', version='0.9', packages=['shapes'], "
        "package_dir={'': 'src'})",
        "docs/conf.py": """
            import pkg_resources, sphinx
            own = pkg_resources.get_distribution("shapes").version
            project = "Shapes %s on Sphinx %s!" % (own, sphinx.__version__)
            master_doc = "index"
            extensions = ["sphinx.ext.autodoc"]
            """,
    }
    repo = Repo.create(tmp_path / "old", files, date="2018-11-01T12:00:00Z")
    repo.git("tag", "v0.9")
    repo.commit({"src/shapes/__init__.py": "def volume(): pass"})
    repo.docbuild("html", "v0.9")
    page = repo.page("api.html")
    assert "Return the area of a rectangle." in page
    used = Version(page.partition("Shapes 0.9 on Sphinx ")[2].partition("!")[0])
    assert f"{used.major}.{used.minor}" == expected
