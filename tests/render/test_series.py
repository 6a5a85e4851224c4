"""Each series of Sphinx that docbuild names has what the patches need, and builds right with them.

With NEXT_SPHINX set, the newest Sphinx and docutils are tried instead, pre-releases included.
"""

import functools
import json
import os
import subprocess
from pathlib import Path

import pytest
import uv
from packaging.version import Version

import docbuild
from docbuild import stamp
from docbuild.environment.install import pythons
from docbuild.guest.sphinx_api.versions import WITH_PAGE_CACHE, WITHOUT_PAGE_CACHE
from docbuild.render import Mode
from render.rendering import ALL, checked
from render.sample import EDITS, FILES, toggle
from support import LIBRARY, Repo, read_tree

pytestmark = pytest.mark.series

NEXT = bool(os.environ.get("NEXT_SPHINX"))
IN_CI = bool(os.environ.get("CI"))
CACHED = ["next"] if NEXT else [f"{major}.{minor}" for major, minor in WITH_PAGE_CACHE]
OLD = [] if NEXT else [f"{major}.{minor}" for major, minor in WITHOUT_PAGE_CACHE]
# An old Sphinx does not say which later releases of its dependencies break it.
LAST_DAYS = {"1": "2021-12-01", "2": "2021-12-01", "3": "2021-12-01", "4": "2022-12-01"}
LAST_DAYS |= {"5": "2022-12-01", "6": "2023-05-01"}

MISSING_NAMES = """
import inspect, importlib, json, runpy, sys
import sphinx

listed = runpy.run_path(sys.argv[1])
entries = [item for value in listed.values() for item in (value if type(value) is list else [value])]
entries = [each for each in entries if isinstance(each, listed["Internal"])]
here = sphinx.version_info[:2]
used = [each for each in entries if each.since <= here <= (each.until or here) and each.name != "__getattr__"]
used = [each for each in used if not each.place.startswith(("pydata", "sphinx_"))]  # not Sphinx

def exists(internal):
    # An attribute of instances shows only in the source.
    homes = importlib.import_module(internal.place.partition(":")[0]), internal._home()
    sources = map(inspect.getsource, homes)
    return internal.get(default=None) is not None or any("." + internal.name in each for each in sources)

print(json.dumps([sphinx.__version__, len(used), [each.place for each in used if not exists(each)]]))
"""


@functools.cache
def environment(folder, series):
    if series in OLD:
        suited = range(8 if series == "6.2" else 7, 10)
    else:
        suited = range(13 if series == "next" or Version(series) >= Version("9.1") else 11, 99)
    found = [path for minor, path in sorted(pythons.installed().items()) if minor in suited]
    if not found:
        (pytest.fail if IN_CI else pytest.skip)(f"There is no Python for Sphinx {series}.")
    if series == "next":
        wanted = ["--prerelease=allow", "sphinx"]
    elif series in OLD:
        wanted = [f"--exclude-newer={LAST_DAYS[series[0]]}", f"sphinx=={series}.*", "setuptools"]
    else:
        wanted = [f"sphinx=={series}.*"]
    venv = folder / f"series-{series}"
    python = found[-1] if series == "next" else found[0]
    for command in (["venv", "-p", python, venv], ["pip", "install", "-p", venv, *wanted]):
        subprocess.run([uv.find_uv_bin(), "--quiet", *command], check=True)
    return venv


@pytest.fixture
def venv(series, tmp_path_factory, monkeypatch):
    if NEXT:
        monkeypatch.setenv("DOCBUILD_UNTESTED_SPHINX", "1")
    return environment(tmp_path_factory.getbasetemp(), series)


@pytest.fixture
def repo(tmp_path, series):
    conf = FILES["docs/conf.py"] + "\n        master_doc = 'index'\n        autosummary_generate = True\n"
    files = FILES | {"docs/conf.py": conf}
    if series == "1.8":  # It names a download's folder after the absolute path, which differs in each build.
        files["docs/extra.rst"] = files["docs/extra.rst"].replace(":download:", "")
    return Repo.create(tmp_path / "shapes", files)


@pytest.mark.parametrize("series", OLD + CACHED)
def test_each_listed_name_exists(series, venv):
    listed = Path(docbuild.__file__).parent / "guest/sphinx_api/internals.py"
    answer = subprocess.check_output([venv / "bin/python", "-c", MISSING_NAMES, listed])
    version, count, missing = json.loads(answer)
    assert NEXT or version.startswith(f"{series}.")
    assert count > 10
    assert missing == []


@pytest.mark.parametrize("series", OLD + CACHED)
def test_pages_are_those_of_sphinx_itself(repo, tmp_path, venv):
    # Sphinx's own list of to-dos would show the path of the checkout.
    repo.write({"docs/news.rst": FILES["docs/news.rst"].replace(".. todolist::", "")})
    fillers = {f"docs/more/filler{number}.rst": f"Filler {number}\n=========\n" for number in range(8)}
    repo.commit(fillers, tag="v1.0")
    repo.docbuild("html", "v1.0", "--jobs", 2, "--venv", venv)
    ours = read_tree(repo.root / "_build/html")
    command = [venv / "bin/python", "-m", "sphinx", "-q", "-Drelease=1.0", "-d", tmp_path / "trees"]
    variables = {"SOURCE_DATE_EPOCH": repo.git("log", "-1", "--format=%ct"), "PYTHONHASHSEED": "0"}
    subprocess.run([*command, "docs", tmp_path / "plain"], cwd=repo.root, env=variables, check=True)
    theirs = read_tree(tmp_path / "plain")
    assert set(theirs) - set(ours) == {".buildinfo"}
    assert b"Return the area." in theirs["api.html"]
    # docbuild mends the links of that source page.
    for name in set(theirs) - {".buildinfo", "_modules/shapes/core.html"}:
        assert (stamp.unstamp(ours[name]) if name.endswith(".html") else ours[name]) == theirs[name], name


@pytest.mark.parametrize("series", CACHED)
def test_edits_cost_their_pages(repo, tmp_path, venv):
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache", venv=venv, mode=Mode.INCREMENTAL) as render:
        render(ALL)
        for name in ("prose", "docstring", "inherited docstring", "todo", "page title"):
            toggle(repo, name)
            render(EDITS[name][-1])


@pytest.mark.parametrize("series", OLD)
def test_an_old_sphinx_reuses_the_whole_site_or_nothing(repo, tmp_path, venv):
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache", venv=venv) as render:
        render(ALL)
        toggle(repo, "docstring")
        assert set(render(ALL).rebuilt.values()) == {"pages are cached from Sphinx 7 on"}
        # Python 3.7 cannot tell what a build read.
        render(ALL if (venv / "lib/python3.7").exists() else [])


WORKERS_HOOK = """
import os
master_doc = "index"
def add_word(app, page, template, context, tree):
    if page == "page8":
        word = open(os.path.join(app.srcdir, "word.txt")).read()
        context["body"] += word + (" from a worker" if os.getpid() != main and word == "who" else "")
def setup(app):
    global main
    main = os.getpid()
    app.connect("html-page-context", add_word)
    return {"parallel_read_safe": True}
"""


@pytest.mark.parametrize("series", OLD)
def test_an_old_sphinx_writes_on_all_cores_and_what_its_workers_read_counts(tmp_path, venv):
    pages = {f"docs/page{number}.rst": f":orphan:\n\nPage {number}\n======\n" for number in range(9)}
    files = {"docs/conf.py": WORKERS_HOOK, "docs/index.rst": "Top\n===\n", "docs/word.txt": "who"}
    repo = Repo.create(tmp_path / "shapes", LIBRARY | pages | files | {"docs/api.rst": None})

    def rendered():
        return repo.json("html", "--jobs", 2, "--venv", venv)["rebuilt"]

    assert rendered()
    assert "who from a worker" in repo.page("page8.html")
    assert bool(rendered()) == (venv / "lib/python3.7").exists()
    repo.commit({"docs/word.txt": "another word"})
    assert rendered()
    assert "another word" in repo.page("page8.html")


@pytest.mark.parametrize("series", OLD[:1] + CACHED[:1] + CACHED[1:][-1:])
def test_folders_are_listed_in_one_order_on_every_file_system(repo, venv):
    conf = """
        import glob, os, pathlib
        with os.scandir("many") as entries:
            ways = [os.listdir("many"), list(entries), next(os.walk("many"))[2], glob.glob("many/*")]
        ways += [pathlib.Path("many").iterdir(), pathlib.Path("many").glob("*")]
        project = " ".join("".join(os.path.basename(each) for each in way) for way in ways)
        master_doc = "index"
        """
    repo.write({"docs/conf.py": conf} | {f"docs/many/{name}": "" for name in "hcjaflbkdgie"})
    repo.docbuild("html", "--venv", venv)
    assert " ".join(["abcdefghijkl"] * 6) in repo.page("index.html")
