"""Environments have the packages of the revision's time, and import the library from the checkout."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from docbuild import cache, environment
from docbuild.environment.install import pythons
from docbuild.errors import DocbuildError
from docbuild.records import Packages
from docbuild.settings import Settings
from support import LIBRARY, Repo, read_tree

# Later than any Python that runs the tests, since packages are never taken from before their Python.
YEAR = pythons.released(sys.version_info.minor).year + 1
OWN = f"3.{sys.version_info.minor}"


def run(env, code):
    done = subprocess.run([env.python, "-c", code], env=env.variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def themed(repo, index):
    for version, day in (("1", "01-10"), ("2", "03-10"), ("3", "04-10")):
        index.add("theme", version, f"{YEAR}-{day}")
    files = {"docs/requirements.txt": "theme", "docbuild.toml": f'python = "{OWN}"'}
    repo.commit(files, tag="v1.0", date=f"{YEAR}-03-20T12:00:00Z")
    return repo


def test_releases_resolve_as_of_their_commit_and_branches_as_of_its_month(themed, provided):
    with provided(themed, "v1.0") as (_, env):
        assert env.packages == Packages(OWN, ("setuptools==60", "sphinx==7.0", "theme==2"))
    with provided(themed) as (_, env):
        assert run(env, "import theme; print(theme.origin)") == "index 1"
    with provided(themed, resolve_date="today") as (_, env):
        assert "theme==3" in env.packages.pins


@pytest.mark.parametrize("requirement", ["theme", "theme==2"])  # the second came out this month
def test_a_new_commit_asks_the_index_nothing(themed, index, provided, requirement):
    themed.commit({"docs/requirements.txt": requirement}, date=f"{YEAR}-03-21T12:00:00Z")
    with provided(themed) as (_, first):
        index.requests.clear()
    themed.commit({"src/shapes/__init__.py": "new = 1"}, date=f"{YEAR}-03-25T12:00:00Z")
    with provided(themed) as (_, second):
        assert run(second, "import shapes; print(shapes.new)") == "1"
    assert (second.python, second.paths, index.requests) == (first.python, first.paths, [])


@pytest.mark.parametrize(("version", "notice"), [("2", False), ("3", True)])
def test_the_date_falls_forward(themed, provided, caplog, version, notice):
    themed.commit({"docs/requirements.txt": f"theme>={version}"}, date=f"{YEAR}-03-21T12:00:00Z")
    for _ in ("cold", "warm"):
        caplog.clear()
        with provided(themed) as (_, env):
            assert f"theme=={version}" in env.packages.pins
        assert ("do not work together" in caplog.text) == notice


def test_pins_that_cannot_be_met_give_way_unless_the_user_set_them(themed, provided, caplog):
    themed.commit({"docs/requirements.txt": "sphinx==7.0\ntheme==1.5"}, date=f"{YEAR}-03-21T12:00:00Z")
    with provided(themed) as (_, env):
        assert "theme==2" in env.packages.pins
    assert "only Sphinx's pin was kept" in caplog.text
    with pytest.raises(DocbuildError, match="together"), provided(themed, install=["theme==1.5"]):
        pass


def test_an_index_without_dates(themed, index, provided, caplog):
    index.dated = False
    with provided(themed) as (_, env):
        assert "theme==3" in env.packages.pins
    assert "no upload dates" in caplog.text


def test_failures_are_told_apart(themed, index, provided, monkeypatch):
    with pytest.raises(DocbuildError) as caught, provided(themed, install=["theme>9"]):
        pass
    assert caught.value.code == "unresolvable"
    assert "theme>9" in caught.value.details
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(DocbuildError) as caught, provided(themed, install=["other"]):
        pass
    assert caught.value.code == "index-unreachable"


def test_the_lock_file_decides_versions(themed, provided, caplog):
    lock = '[[package]]\nname = "theme"\nversion = "1"\nsource = { registry = "x" }\n'
    themed.commit({"uv.lock": lock}, tag="v2", date=f"{YEAR}-05-01T12:00:00Z")
    with provided(themed, "v2") as (_, env):
        assert "theme==1" in env.packages.pins
    with provided(themed, "v2", install=["theme==2"]) as (_, env):
        assert "theme==2" in env.packages.pins
    assert "resolved anew" not in caplog.text


def test_a_record_gives_its_packages_and_takes_no_options(themed, provided):
    record = Packages(OWN, ("sphinx==7.0", "theme==3"))
    with provided(themed, recorded=record) as (_, env):
        assert env.packages == record
        assert run(env, "import theme; print(theme.origin)") == "index 3"
    with pytest.raises(DocbuildError, match="damaged"), provided(themed, recorded=Packages(OWN, ("-e .",))):
        pass


def test_a_library_that_sphinx_depends_on_is_still_the_checkouts(themed, index, provided):
    index.add("shapes", "9", "2018-01-01")
    index.add("sphinx", "8.0", "2018-01-01", ["shapes>=9"])
    with provided(themed, install=["shapes==5"]) as (checkout, env):
        assert env.packages.pins == ("setuptools==60", "sphinx==8.0")
        assert Path(run(env, "import shapes; print(shapes.__file__)")).is_relative_to(checkout.root)
        assert run(env, "import importlib.metadata as m; print(m.version('shapes'))") == "1.0"
        assert run(env, "import importlib.metadata as m; print(m.requires('sphinx'))") == "None"


def test_only_a_marker_ties_a_requirement_to_an_extra(themed, index, provided):
    index.add("shapes-extras", "9", "2018-01-01")
    index.add("sphinx", "8.0", "2018-01-01", ["shapes-extras>=9", "a; extra == 'b'"])
    themed.commit({"pyproject.toml": '[project]\nname = "shapes-extras"\nversion = "1"'})
    with provided(themed) as (_, env):
        assert run(env, "import importlib.metadata as m; print(*m.requires('sphinx'))") == "a; extra == 'b'"


def test_well_known_extensions_are_supplied_and_unknown_ones_never_guessed(themed, index, provided):
    for name in ("furo", "sphinx-notfound-page", "mystery"):
        index.add(name, "1", "2018-01-01")
    conf = """
        extensions = ["notfound.extension", "mystery", "numpydoc"]
        html_theme = "furo"
        if spelling:
            extensions.append("sphinxcontrib.spelling")
        """
    themed.commit({"docs/conf.py": conf, "docs/ext/numpydoc.py": "", "docs/requirements.txt": None})
    with provided(themed) as (_, env):
        assert env.packages.pins == ("furo==1", "setuptools==60", "sphinx-notfound-page==1", "sphinx==7.0")


def test_default_docs_get_current_sphinx_beside_the_librarys_old_packages(themed, index, provided):
    for name in ("pytorch-sphinx-theme", "sphinx-copybutton", "myst-parser", "sphinx"):
        index.add(name, "9", "2026-11-01")
    pyproject = '[project]\nname = "shapes"\nversion = "1"\ndependencies = ["theme"]'
    themed.commit({"docs/conf.py": None, "pyproject.toml": pyproject}, date=f"{YEAR}-02-20T12:00:00Z")
    with provided(themed) as (_, env):
        assert {"sphinx==9", "myst-parser==9", "theme==1"} <= set(env.packages.pins)


def test_a_workspaces_other_packages_come_from_the_checkout(index, tmp_path, provided):
    member = '[project]\nname = "{}"\nversion = "1"\ndependencies = {}'
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]',
        "libs/app/pyproject.toml": member.format("acme-app", '["acme-core"]'),
        "libs/app/src/acme/app/__init__.py": "from acme.core import origin",
        "libs/app/docs/conf.py": "",
        "libs/core/pyproject.toml": member.format("acme-core", "[]"),
        "libs/core/src/acme/core/__init__.py": "origin = 'checkout'",
    }
    with provided(Repo.create(tmp_path / "mono", files), cwd="libs/app") as (checkout, env):
        assert env.modules == {"acme.app": checkout.project / "src/acme/app"}
        assert run(env, "import acme.app; print(acme.app.origin)") == "checkout"


def test_the_modules_setting_adds_what_was_passed_over(themed, provided):
    themed.commit({"tools/__init__.py": "origin = 'checkout'"})
    with provided(themed, modules=["tools.sub"]) as (checkout, env):
        assert env.modules["tools"] == checkout.root / "tools"
        assert run(env, "import tools; print(tools.origin)") == "checkout"


def test_loose_modules_with_no_packaging(index, tmp_path, provided):
    repo = Repo.create(tmp_path / "loose", {"tool.py": "", "conftest.py": "", "docs/conf.py": ""})
    with provided(repo) as (checkout, env):
        assert (env.modules, env.distribution) == ({"tool": checkout.root / "tool.py"}, None)


@pytest.mark.parametrize("damage", ["remove", "truncate", "add"])
def test_a_damaged_environment_is_made_again(themed, provided, damage):
    with provided(themed) as (_, env):
        file = Path(run(env, "import theme; print(theme.__file__)"))
    if damage == "remove":
        shutil.rmtree(file.parent)
    else:
        (file if damage == "truncate" else file.parent.with_name("stray.py")).write_text("")
    with provided(themed) as (_, env):
        assert run(env, "import theme; print(theme.origin)") == "index 1"
    assert not file.parent.with_name("stray.py").exists()


def test_a_moved_cache_needs_no_index(themed, index, provided, tmp_path, monkeypatch):
    with provided(themed):
        index.requests.clear()
    (tmp_path / "cache").rename(tmp_path / "moved")
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "moved"))
    with provided(themed) as (_, env):
        assert run(env, "import theme; print(theme.__file__)").startswith(str(tmp_path / "moved"))
    assert index.requests == []


def test_builds_share_an_environment_and_clearing_spares_it(themed, provided):
    def other_build():
        with provided(themed) as (_, env):
            return env.python

    with provided(themed) as (_, env), ThreadPoolExecutor() as pool:
        assert pool.submit(other_build).result(60) == env.python
        assert themed.json("cache", "clear")["in_use"] == 2
        assert run(env, "import shapes, theme; print(theme.origin)") == "index 1"
    assert themed.json("cache", "info")["kinds"]["environments"]["entries"] == 1
    themed.docbuild("cache", "clear")
    assert cache.entries() == []


def test_prepare_has_the_librarys_commands_and_no_secrets(themed, provided, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hidden")
    monkeypatch.setenv("MAPS_TOKEN", "passed")
    main = "import os\ndef main(): print(os.environ.get('GITHUB_TOKEN'), os.environ['MAPS_TOKEN'])"
    pyproject = '[project]\nname = "shapes"\nversion = "1"\nscripts.shapes = "shapes:main"'
    themed.commit({"pyproject.toml": pyproject, "src/shapes/__init__.py": main})
    with provided(themed, pass_env=["MAPS_*"]) as (checkout, env):
        environment.prepare(checkout, env, Settings(prepare=("shapes > out.txt",)))
        assert (checkout.project / "out.txt").read_text() == "None passed\n"
        with pytest.raises(DocbuildError, match="status 3"):
            environment.prepare(checkout, env, Settings(prepare=("exit 3",)))


APIDOC = "uv run sphinx-apidoc -o docs/ref src/shapes"


@pytest.mark.parametrize(
    ("files", "run", "named"),
    [
        ({"docs/Makefile": "html:\n\t@sphinx-apidoc -fo ref ../src/shapes"}, 1, 0),
        ({"Makefile": f"docs:\n\t{APIDOC} $(MORE)"}, 0, 1),
        ({"tox.ini": f"[testenv:docs]\ncommands = {APIDOC}", "docs/ref/a.rst": ".. automodule:: a"}, 0, 0),
    ],
)
def test_the_projects_sphinx_apidoc_is_run(repo, provided, caplog, files, run, named):
    repo.commit(files)
    with provided(repo, venv=Path(sys.prefix)) as (checkout, env):
        assert len(environment.prepare(checkout, env, Settings()).prepare) == run
        assert (checkout.docs / "ref/shapes.rst").is_file() == run
    assert caplog.text.count("add it to `prepare`") == named


@pytest.mark.parametrize(
    ("line", "minor"),
    [("Sphinx==3.5.1", 9), ("sphinx~=4.1", 12), ("sphinx<6.2", 12), ("sphinx<7", None), ("sphinx>=2", None)],
)
def test_an_old_sphinx_limits_the_python(line, minor):
    assert pythons.newest_for(["furo<1", "-r http://a", line]) == minor


def test_the_users_environment_is_lent_sphinx_and_left_as_it_is(repo, index, provided, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    before = read_tree(tmp_path / "venv")
    with provided(repo, venv=tmp_path / "venv") as (checkout, env):
        assert env.paths[0] == checkout.root / "src"
        assert (env.spare[0] / "sphinx").is_dir()
        assert env.packages.pins == ("sphinx==7.0",)
    assert read_tree(tmp_path / "venv") == before
    with pytest.raises(DocbuildError, match="not a working Python"), provided(repo, venv=tmp_path):
        pass


def test_the_copy_in_the_users_environment_is_not_shadowed(index, provided, tmp_path):
    repo = Repo.create(tmp_path / "click", {"src/click/__init__.py": "", "docs/conf.py": ""})
    with provided(repo, venv=Path(sys.prefix)) as (_, env):
        assert (env.paths, env.spare, list(env.modules)) == ((), (), ["click"])


def test_a_library_that_only_the_users_environment_has(index, provided, tmp_path):
    repo = Repo.create(tmp_path / "empty", {"docs/conf.py": ""})
    with provided(repo, venv=Path(sys.prefix), modules=["click.testing"]) as (_, env):
        assert (env.modules, env.distribution) == ({}, "click")
        assert f"click=={env.version}" in env.packages.pins


@pytest.mark.parametrize(
    ("year", "allowed", "hint", "here", "chosen"),
    [
        (2018, "", None, [7, 9, 12], 7),
        (2022, ">=3.6", None, [7, 9, 12], 9),
        (2022, "", "3.7", [7, 9, 12], 7),
        (2022, "", "3.6", [7, 9, 12], 9),
        (2022, "<3.9", None, [7, 9, 12], 7),
        (2022, ">=3.11.2", None, [7, 12], 12),
        (2018, "", None, [11, 13], 11),
    ],
)
def test_the_python_suits_the_time(index, monkeypatch, year, allowed, hint, here, chosen):
    monkeypatch.setattr(pythons, "installed", lambda: {minor: Path(str(minor)) for minor in here})
    monkeypatch.setattr(pythons, "_download", lambda *_: None)
    when = datetime(year, 6, 1, tzinfo=UTC)
    assert pythons.choose(when, SpecifierSet(allowed), hint, Settings()).minor == chosen


def test_pins_that_need_a_later_python_get_one(repo, index, provided, monkeypatch):
    later = sys.version_info.minor + 1
    index.add("theme", "1", "2018-01-01", python=f">=3.{later}")
    repo.commit({"docs/requirements.txt": "theme==1"})
    monkeypatch.setattr(pythons, "installed", lambda: {later - 1: Path(sys.executable)})
    monkeypatch.setattr(pythons, "_download", lambda *_: None)
    with pytest.raises(DocbuildError, match=r"Python 3\.\d+ is not on this machine"), provided(repo):
        pass
    with pytest.raises(DocbuildError, match="cannot be installed together"), provided(repo, python=OWN):
        pass


def test_python_2_gets_a_clear_message(index, provided, tmp_path):
    repo = Repo.create(tmp_path / "old", LIBRARY | {"setup.py": "setup(python_requires='>=2.6, <3')"})
    with pytest.raises(DocbuildError) as caught, provided(repo):
        pass
    assert caught.value.code == "python-too-old"


@pytest.mark.parametrize(
    ("entry", "sphinx"), [("'http://a/': None", "7.0"), ("'a': ('http://a/', None)", "8.0")]
)
def test_an_old_intersphinx_mapping_gets_a_sphinx_that_reads_it(themed, index, provided, entry, sphinx):
    index.add("sphinx", "8.0", "2018-01-02")
    conf = f"extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {{{entry}}}"
    themed.commit({"docs/conf.py": conf})
    with provided(themed) as (_, env):
        assert f"sphinx=={sphinx}" in env.packages.pins


def test_a_conf_py_that_imports_pkg_resources_gets_it(themed, index, provided):
    index.add("setuptools", "82", "2018-01-02")
    themed.commit({"docs/conf.py": "from pkg_resources import get_distribution"})
    with provided(themed) as (_, env):
        assert "setuptools==60" in env.packages.pins
