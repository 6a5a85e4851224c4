"""Sharing a sidebar between pages changes no byte of what Sphinx itself writes."""

import subprocess

import pytest

from docbuild import stamp
from render.rendering import ALL, checked, themed
from support import Repo, read_tree


def listing(title, *pages):
    return f"{title}\n======\n\n.. toctree::\n   :maxdepth: 2\n\n" + "".join(f"   {page}\n" for page in pages)


LEAVES = ["deep/a", "deep/b", "deep/c", "deep/c/below", "deep/twice", "near1", "near2", "shown1", "shown2"]
FILES = {
    "docs/index.rst": listing("Top", "part"),
    "docs/part.rst": listing("Part", "one", "two", "shown1", "shown2", "deep/twice"),
    "docs/one.rst": listing("One", "inner", "deep/c/below"),
    "docs/inner.rst": listing("Inner", "deep/a", "deep/b", "deep/c", "deep/twice", "near1", "near2"),
    "docs/two.rst": "Two\n===\n",
    **{f"docs/{name}.rst": f"Leaf {name}\n{'=' * 20}\n\nSection\n-------\n" for name in LEAVES},
}


@pytest.mark.parametrize(
    ("theme", "builder"),
    [("alabaster", "dirhtml"), ("pydata_sphinx_theme", "html"), ("sphinx_rtd_theme", "html")],
)
def test_sidebars_are_those_of_sphinx_itself(tmp_path, theme, builder):
    options = {} if theme == "alabaster" else {"navigation_depth": 2}
    conf = f"html_theme = {theme!r}\nhtml_theme_options = {options}\nrelease = '1.0'\n"
    repo = Repo.create(tmp_path / "site", FILES | {"docs/conf.py": conf})
    repo.commit({"docbuild.toml": f'builder = "{builder}"\n'}, tag="v1.0")
    venv = themed(tmp_path, "8.2")
    repo.docbuild("html", "v1.0", "--jobs", 1, "--venv", venv)
    ours = read_tree(repo.root / "_build/html")
    command = [venv / "bin/python", "-m", "sphinx", "-qb", builder, "docs", tmp_path / "plain"]
    subprocess.run(command, cwd=repo.root, check=True, capture_output=True)
    theirs = read_tree(tmp_path / "plain")
    pages = [name for name in theirs if name.endswith(".html") and not name.startswith("_static")]
    assert len(pages) > len(FILES)
    for name in pages:
        assert stamp.unstamp(ours[name]) == theirs[name], name


def test_a_page_with_a_shared_sidebar_follows_its_titles(tmp_path):
    repo = Repo.create(tmp_path / "site", FILES | {"docs/conf.py": ""})
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"docs/two.rst": "Second\n======\n"})
        render(ALL)
        repo.write({"docs/deep/a.rst": FILES["docs/deep/a.rst"].replace("Section", "Chapter")})
        render(["deep/a", "inner", "one", "part", "index"])  # The toctrees above it, and no sibling.
