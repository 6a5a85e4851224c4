"""What Windows or macOS lacks or does otherwise, tried on any system by taking the same away."""

import json
import mimetypes
import ntpath
import os
import urllib.request
from pathlib import Path, PureWindowsPath

import filelock
import pytest

from docbuild import cache, source
from docbuild.environment.install import venvs
from docbuild.guest import job
from docbuild.guest.application import reproducible
from docbuild.guest.protocol import Project
from docbuild.pipeline.project import open_project
from docbuild.preview.server import Server, View
from render.rendering import edit, files, renders
from support import VENV, Repo

MODULE = "src/shapes/__init__.py"


@pytest.fixture
def no_fork(repo, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    Repo(tmp_path / "start").write({"sitecustomize.py": "import os\nvars(os).pop('fork', None)\n"})
    repo.commit({"docbuild.toml": f"env.PYTHONPATH = {json.dumps(str(tmp_path / 'start'))}"})


def test_without_fork_each_build_is_plain(repo, no_fork):
    with renders(repo) as render:
        assert "can fork" in render().cache_limit
        edit(repo, MODULE, "rectangle", "square")
        assert b"area of a square" in files(render())["api.html"]


def test_without_fork_examples_are_checked(repo, no_fork):
    edit(repo, MODULE, 'rectangle."""', 'rectangle.\n\n    >>> area(2)\n    2\n    >>> area()\n    """')
    [finding] = repo.json("check", "--only", "examples", "--jobs", "1", *VENV, status=1)
    assert "raises TypeError" in finding["message"]


def test_a_page_follows_what_a_spawned_process_reads(repo):
    conf = """
        import multiprocessing, pathlib
        from concurrent.futures import ProcessPoolExecutor

        def fill(app, name, text):
            if name == "api":
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    text[0] += pool.submit(pathlib.Path(app.srcdir, "data").read_text).result()

        def setup(app):
            app.connect("source-read", fill)
        """
    repo.commit({"docs/conf.py": conf, "docs/api.rst": "API\n===\n\n", "docs/data": "First"})
    with renders(repo) as render:
        assert b"<p>First</p>" in files(render())["api.html"]
        repo.write({"docs/data": "Second"})
        assert b"<p>Second</p>" in files(render())["api.html"]


def test_each_spelling_of_a_windows_folder_is_kept_out_of_pages(monkeypatch):
    folders = {name: rf"C:\cache\{name}" for name in ("root", "scratch", "inventories", "templates")}
    fields = dict.fromkeys(Project.__annotations__, "") | folders | {"paths": [], "spare": [], "modules": {}}
    path = PureWindowsPath(folders["root"], "data")
    with monkeypatch.context() as patch:
        patch.setattr("sys.path", [])
        patch.setattr(os, "sep", ntpath.sep)
        building = job.Job(Project(**fields), print)
    shown = reproducible.without_folders(building, f"{path} {str(path)!r} {path!r}")
    assert shown == "data 'data' PureWindowsPath('data')"


def test_an_entry_is_known_where_releasing_a_lock_removes_its_file(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(filelock, "FileLock", filelock.SoftFileLock)
    with cache.entry("things", "one") as folder:
        pass
    assert [entry.folder for entry in cache.entries()] == [folder]


def test_links_that_cannot_be_made_are_named(repo, monkeypatch, caplog):
    def refuse(*_):
        raise OSError("A required privilege is not held by the client")

    repo.write({"docs/readme.rst": "../README.rst"})
    blob = repo.git("hash-object", "-w", "docs/readme.rst")
    repo.git("update-index", "--add", "--cacheinfo", f"120000,{blob},docs/readme.rst")
    repo.git("commit", "-q", "-m", "Link")
    monkeypatch.setattr(Path, "symlink_to", refuse)
    project = open_project(repo.root)
    with source.checkout(project, source.resolve(project, "main"), project.settings) as checkout:
        assert (checkout.docs / "readme.rst").read_text() == "../README.rst"
    assert "name their targets: docs/readme.rst." in caplog.text


@pytest.mark.parametrize(
    ("python", "commands"),
    [
        ("bin/python", ["bin"]),
        ("Scripts/python.exe", ["Scripts"]),
        ("python.exe", [".", "Library/bin", "Scripts"]),
    ],
)
def test_the_layouts_of_environments(tmp_path, python, commands):
    assert venvs.folder_of(tmp_path / python) == tmp_path
    assert venvs.commands(tmp_path / python) == [tmp_path / name for name in commands]


def test_the_preview_serves_a_stylesheet_as_one_whatever_the_system_calls_it(monkeypatch):
    monkeypatch.setitem(mimetypes.types_map, ".css", "text/plain")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        Server(View(lambda _: b"p {}"), live=False).running("127.0.0.1", 0) as address,
        direct.open(f"{address}a.css") as response,
    ):
        assert response.headers.get_content_type() == "text/css"
