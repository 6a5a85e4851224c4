"""A cached build equals a plain one, and costs only what changed."""

import random
import re
import shutil
from pathlib import Path

import pytest

import docbuild
from docbuild.render import Mode
from docbuild.templating import TEMPLATES
from render.rendering import ALL, SOME, checked, files, renders, themed
from render.sample import EDITS, FILES, toggle
from support import LIBRARY, VENV, Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shapes", FILES)


@pytest.mark.cache
def test_each_edit_costs_what_it_changed(repo, tmp_path):
    repo.write({"NOTES.txt": "Nothing reads this, and the tree is dirty from the start.\n"})
    with checked(repo, tmp_path / "cache") as render:
        assert set(render(ALL).rebuilt.values()) == {"nothing is cached"}
        for name, (*_, pages) in EDITS.items():
            toggle(repo, name)
            assert "across pages" not in str(render(pages).rebuilt), name


@pytest.mark.cache
@pytest.mark.parametrize(("seed", "sphinx", "theme"), [(1, "7.0", "furo"), (2, "8.2", "pydata_sphinx_theme")])
def test_random_edits_equal_a_clean_build(repo, tmp_path, seed, sphinx, theme):
    chance = random.Random(seed)
    repo.write({"docs/conf.py": (repo.root / "docs/conf.py").read_text() + f"\nhtml_theme = {theme!r}\n"})
    repo.write(
        {f"docs/more/filler{number}.rst": f"Filler {number}\n=========\n" for number in range(4 * seed)}
    )
    with checked(
        repo, tmp_path / "cache", jobs=seed, venv=themed(tmp_path, sphinx), mode=Mode.INCREMENTAL
    ) as render:
        for _ in range(7):
            for name in chance.sample(sorted(EDITS.keys() - {"conf.py"}), chance.randint(1, 5)):
                toggle(repo, name)
            if chance.random() < 0.3:
                repo.commit()
            render(SOME)
        # The cache is still as fine as it was. Prose that is in no title or label costs one page.
        toggle(repo, "prose")
        render(["guide"])


def test_a_new_commit_costs_no_page(repo):
    conf = (
        FILES["docs/conf.py"]
        + """
        import subprocess

        def git(*args):
            return subprocess.check_output(["git", *args], text=True).strip()

        release = f"1.1.dev{git('rev-list', '--count', 'HEAD')}+g{git('rev-parse', '--short=9', 'HEAD')}"
        version = release.partition("+")[0]
        html_title = f"Shapes {release}"
        """
    )
    repo.commit({"docs/conf.py": conf, "pyproject.toml": None}, date="2024-03-01T10:00:00Z")
    repo.docbuild("html", *VENV)
    commit = repo.commit({"NOTES.txt": "Changed.\n"}, date="2024-03-09T10:00:00Z")
    result = repo.json("html", "--verify", *VENV)
    assert (result["stamp"], result["rebuilt"]) == (f"1.1.dev3+g{commit[:9]}", {})
    assert f"Shapes 1.1.dev3+g{commit[:9]}</title>" in repo.page("api.html")
    assert f"This is 1.1.dev3+g{commit[:9]}." in repo.page("index.html")
    assert "Foot 2024-03-09" in repo.page("index.html")


@pytest.mark.parametrize(("asked", "shown", "runs"), [(".year", "2024", 1), ("", "2024-03-09", 2)])
def test_a_commit_that_changes_nothing_read_needs_no_sphinx(repo, tmp_path, asked, shown, runs):
    conf = f"""
        import datetime
        print("run", file=open({str(tmp_path / "runs")!r}, "a"), flush=True)
        project = f"Shapes {{datetime.date.today(){asked}}}"
        """
    repo.commit({"docs/conf.py": FILES["docs/conf.py"] + conf}, date="2024-03-01T10:00:00Z")
    repo.docbuild("html", *VENV)
    repo.commit({"NOTES.txt": "Changed.\n"}, date="2024-03-09T10:00:00Z")
    assert bool(repo.json("html", *VENV)["rebuilt"]) == (runs == 2)
    assert (tmp_path / "runs").read_text().count("run") == runs
    assert f"Shapes {shown} " in repo.page("index.html")
    assert "Foot 2024-03-09" in repo.page("index.html")


def test_a_version_from_setuptools_scm_costs_no_page(tmp_path):
    project = """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        [project]
        name = "shapes"
        dynamic = ["version"]
        [tool.setuptools_scm]
        version_file = "src/shapes/_version.py"
        """
    conf = "from shapes._version import version\nrelease = version\nextensions = ['sphinx.ext.autodoc']\n"
    files = {"pyproject.toml": project, "docs/conf.py": conf, "docs/api.rst": "API\n===\n\nIn |version|.\n"}
    repo = Repo.create(tmp_path / "shapes", LIBRARY | files)
    repo.git("tag", "v1.0")
    repo.commit({"NOTES.txt": "One.\n"})
    repo.docbuild("html")
    commit = repo.commit({"NOTES.txt": "Two.\n"})
    assert repo.json("html")["rebuilt"] == {}
    repo.write({"NOTES.txt": "Dirty.\n"})
    assert repo.json("html", "--verify")["rebuilt"] == {}
    assert re.search(rf"In 1\.1\.dev2\+g{commit[:7]}\w*\.d\d{{8}}\.", repo.page("api.html"))


def test_a_version_that_the_library_reads_from_its_metadata_costs_only_pages_that_show_it(tmp_path):
    repo = Repo.create(tmp_path / "shapes", LIBRARY)
    project = """
        project = { name = "shapes", dynamic = ["version"] }
        build-system.requires = ["setuptools", "setuptools-scm"]
        tool.setuptools_scm = {}
        """
    code = "\nimport importlib.metadata\nVERSION = importlib.metadata.version('shapes')  #: Shown.\n"
    repo.commit(
        {
            "pyproject.toml": project,
            "src/shapes/about.py": code + "def about():\n    'Nothing.'\n",
            "docs/about.rst": ":orphan:\n\n.. autofunction:: shapes.about.about\n",
            "docs/shown.rst": ":orphan:\n\n.. autodata:: shapes.about.VERSION\n",
        },
        tag="v1.0",
    )
    repo.commit()
    repo.docbuild("html", *VENV)
    commit = repo.commit()
    errors = repo.docbuild("html", "--verbose", *VENV).stderr
    assert "about.html:" not in errors and "api.html:" not in errors
    assert f"1.1.dev2+g{commit[:7]}" in repo.page("shown.html").partition("VERSION</span>")[2][:600]


@pytest.mark.parametrize(
    ("append", "is_seen"),
    [
        ("subprocess.run(['sh', '-c', 'printf mark >> \"$0\"', path])", True),
        ("c = ctypes.CDLL(None); f = c.open(path.encode(), 1025); c.write(f, b'mark', 4); c.close(f)", False),
    ],
    ids=["program", "compiled code"],
)
def test_a_hook_may_edit_the_finished_site_in_place(repo, tmp_path, append, is_seen):
    hook = f"""
        import ctypes, subprocess
        def finish(app, error):
            path = f"{{app.outdir}}/api.html"
            {append}
        def setup(app):
            app.connect("build-finished", finish)
        """
    repo.write({"docs/conf.py": FILES["docs/conf.py"] + hook})
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL) as render:
        assert files(render(ALL))["api.html"].endswith(b"mark")
        toggle(repo, "prose")
        render(["guide"] if is_seen else ALL)
        for _ in range(2):
            toggle(repo, "prose")
            render(["guide"])


def test_the_cache_works_from_another_folder_and_damage_is_noticed(repo, tmp_path, monkeypatch):
    first, second = tmp_path / "cache", tmp_path / "elsewhere" / "restored cache"
    repo.write({"NOTES.txt": "Dirty.\n"})
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(first))
    with renders(repo) as render:
        render()
    shutil.copytree(first, second, symlinks=True, copy_function=shutil.copyfile)
    shutil.rmtree(first)
    with checked(repo, second) as render:
        toggle(repo, "prose")
        render(["guide"])
        toggle(repo, "template")  # writes every page from trees that were read in the first folder
        assert "a template changed" in render(ALL).rebuilt.values()
        for path in second.glob("*/checkouts/*/pages/objects/*"):
            if b"Other words" in path.read_bytes():
                path.write_bytes(path.read_bytes().replace(b"Other words", b"Wrong words"))
        assert set(render(ALL).rebuilt.values()) == {"the cache was damaged"}
        for path in second.glob("*/checkouts/*/pages/index"):
            path.write_bytes(path.read_bytes()[:-9])
        assert b"Other words" in files(render(ALL))["guide.html"]


def test_autodoc_is_asked_again_in_another_folder(tmp_path, monkeypatch):
    page = "API\n===\n\n.. automodule:: shapes\n   :members:\n\n   Words of the page's own.\n"
    repo = Repo.create(tmp_path / "shapes", LIBRARY | {"docs/api.rst": page})
    repo.write({"NOTES.txt": "Dirty.\n"})
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    with renders(repo) as render:
        render()
    with checked(repo, (tmp_path / "cache").rename(tmp_path / "restored")) as render:
        code = repo.root / "src/shapes/__init__.py"
        code.write_text(code.read_text() + "\n_UNUSED = 1\n")
        render([])


def test_a_new_branch_starts_from_the_pages_of_another(repo, tmp_path):
    cache = {"DOCBUILD_CACHE_DIR": str(tmp_path / "cache")}
    repo.docbuild("html", "main", *VENV, env=cache)
    repo.git("switch", "-qc", "topic")
    toggle(repo, "prose")
    repo.commit()
    assert set(repo.json("html", "topic", *VENV, env=cache)["rebuilt"]) == {"guide.html"}
    assert "Other words" in repo.page("guide.html")


def test_a_change_anywhere_in_the_guest_sets_the_cache_aside(repo, tmp_path):
    copy = tmp_path / "site/docbuild"
    shutil.copytree(Path(docbuild.__file__).parent, copy)
    shutil.copytree(TEMPLATES, copy / "templates", dirs_exist_ok=True)
    env = {"PYTHONPATH": str(copy.parent)}
    repo.docbuild("html", *VENV, env=env)
    assert repo.json("html", *VENV, env=env)["rebuilt"] == {}
    (copy / "guest/deep/inside").mkdir(parents=True)
    (copy / "guest/deep/inside/new.py").write_text("NEW = 1\n")
    assert "docbuild changed" in repo.json("html", *VENV, env=env)["rebuilt"]["api.html"]
