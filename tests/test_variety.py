"""The command on a project that is unusual in every ordinary way at once, and on odd command lines."""

import json

from sites import Clone
from support import VENV, Repo

PAGE = "{0}\n=====\n\nThe page {0}.\n"


def test_an_unusual_project_is_published_like_a_usual_one(tmp_path):
    files = {
        "setup.cfg": "[metadata]\nname = acme-shapes\nversion = 1.2\n[options]\npackages = find_namespace:\n",
        "acme/shapes/__init__.py": b'def area():\r\n    """Caf\xc3\xa9 tables."""\r\n',
        "docbuild.toml": "docs = 'Doc\\source\\'\r\nprefix = 'my site/'\r\n".encode("utf-8-sig"),
        "Doc/source/conf.py": 'extensions = ["sphinx.ext.autodoc"]',
        "Doc/source/index.rst": "Top\n===\n\n.. toctree::\n\n   Shape\n   shape\n   déjà vu\n",
        "Doc/source/déjà vu.rst": "API\n===\n\n.. autofunction:: acme.shapes.area\n",
        "Doc/source/Shape.rst": PAGE.format("Shape"),
        "Doc/source/shape.rst": PAGE.format("shape"),
        ".gitignore": "*.html\n*.js\n_static/\n",
    }
    repo = Repo.create(tmp_path / "mes données", files)
    repo.git("tag", "-a", "-m", "Release", "rel_1_2_0")
    remote = Clone(repo.add_remote().root)
    repo.git("branch", "-m", "trunk")
    for setting in "core.autocrlf=true", "color.ui=always", "log.showSignature=true":
        repo.git("config", *setting.split("="))

    done = repo.docbuild("publish", "rel_*", "trunk", "--push", "--strict", *VENV, cwd="Doc/source")
    assert list(remote.versions("my site/")) == ["trunk", "1.2.0"]
    assert "Café tables." in remote.show("my site/stable/déjà vu.html")
    assert "d%C3%A9j%C3%A0%20vu.html" in remote.show("my site/trunk/déjà vu.html")
    for name in "Shape", "shape":
        assert f"The page {name}." in remote.show(f"my site/1.2.0/{name}.html")
    assert "macOS or Windows holds only one" in done.stderr
    assert "doctools.js" in remote.names("my site/1.2.0/_static")
    assert not repo.git("status", "--porcelain", "--ignored")


def test_a_mistyped_command_line_is_explained(repo):
    assert "Did you mean publish?" in repo.docbuild("pubish", status=2).stderr
    assert repo.json("publish", "--jobs", "0", status=2)["error"]["code"] == "usage"


def test_a_repository_that_git_will_not_open_is_not_called_missing(repo):
    (repo.root / ".git/config").write_text("[broken")
    assert "[git-failed]" in repo.docbuild("list", status=1).stderr


def test_bundle_patterns_and_a_narrow_output_encoding_as_on_windows(repo):
    work = Clone(repo.root)
    pattern = work.bundle("main").with_name("bun*")
    done = work.docbuild("publish", "--from", pattern, "--name", "版", "--json")
    assert json.loads(done.stdout)["changed"]
    assert r"\u7248" in work.docbuild("list", env={"PYTHONIOENCODING": "cp1252"}).stdout
