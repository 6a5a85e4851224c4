"""A finished site is given back without Sphinx only if nothing that its build asked about has changed."""

import sys

import pytest

from render import test_stale
from render.rendering import SOME, checked, edit, environment, files
from render.test_stale import Case, page, shows

REAL = {"real/part.txt": "early", "real/page.rst": page("early"), "real/tool.py": '"early"'}
READ = "project = (ROOT / 'docs/linked/part.txt').read_text()"


def site(tmp_path, conf, body=""):
    """Its tree is dirty: the first change to a clean one would start Sphinx anyway."""
    return test_stale.site(tmp_path, Case(conf, REAL | {"docs/a.rst": page(body)}))


def test_edits_behind_a_link_to_a_folder(tmp_path):
    conf = f"{READ}\nimport sys; sys.path.append(str(ROOT / 'docs/linked'))"
    repo = site(tmp_path, conf, ".. automodule:: tool\n\n.. toctree::\n\n   linked/page")
    repo.write(
        {name.replace("real", "other"): text for name, text in REAL.items()} | {"other/more.rst": page("")}
    )
    link = repo.root / "docs/linked"
    link.symlink_to("../other")
    with checked(repo, tmp_path / "cache") as render:
        assert "linked/more.html" in files(render(SOME))
        link.unlink()
        link.symlink_to("../real")
        assert "linked/more.html" not in files(render(SOME))
        for file, name in zip(REAL, ("index", "linked/page", "a"), strict=True):
            edit(repo, file, "early", "later")
            assert f"{name}.html" in render(SOME).rebuilt
        link.with_name("second").symlink_to("../other")
        assert "second/more.html" in files(render(SOME))


@pytest.mark.parametrize(
    "conf",
    [
        "os.symlink('../real', 'linked')",
        "os.rename('../real', 'linked')",
        "os.mkdir('linked'); os.symlink('../../real/part.txt', 'linked/part.txt')",
        "os.mkdir('linked'); os.link('../real/part.txt', 'linked/part.txt')",
    ],
)
def test_an_edit_to_a_file_that_conf_py_gives_another_name(tmp_path, conf):
    repo = site(tmp_path, f"{conf}\n{READ}")
    with checked(repo, tmp_path / "cache") as render:
        render(SOME)
        edit(repo, "real/part.txt", "early", "later")
        assert b"later" in files(render(SOME))["index.html"]


NOTICING = """
import glob, importlib.util, sys
sys.path += [str(ROOT), str(ROOT / "tools")]
seen = [os.path.exists("../flags/deep/on"), os.listdir("../listed"), glob.glob("../matched/*.txt")]
seen += [list(os.walk("../walked")), (ROOT / "FLAG").is_file(), os.path.isdir("../folder")]
seen += [bool(getattr(importlib.util.find_spec(name), "origin", None)) for name in ("top", "tool", "real")]
project = str(seen)
with open(LOG, "a") as log:
    log.write("x")
"""
NOTICED = ["flags/deep/on", "listed/b", "matched/b.txt", "walked/deep/b", "FLAG", "folder/a"]
NOTICED += ["top.py", "tools/tool.py", "real/__init__.py", "docs/b.rst", "parts/late.txt"]
UNNOTICED = ["NOTES.txt", "tests/test_b.py", "tests/data/a.txt", ".github/workflows/b.yml", "parts/other.txt"]


@pytest.mark.cache
@pytest.mark.parametrize("sphinx", ["5.3", ""])
def test_a_file_that_comes_or_goes_starts_sphinx_only_where_the_build_looked(tmp_path, sphinx):
    log = tmp_path / "starts"
    repo = site(tmp_path, NOTICING.replace("LOG", repr(str(log))), ".. include:: ../parts/late.txt")
    folders = "flags listed matched walked/deep tools parts tests .github/workflows"
    repo.write({f"{folder}/a": "" for folder in folders.split()})
    venv = environment(tmp_path.parent, f"sphinx=={sphinx}.*") if sphinx else sys.prefix
    with checked(repo, tmp_path / "cache", venv=venv) as render:
        before = files(render(SOME))
        repo.write(dict.fromkeys(UNNOTICED, ""))
        (repo.root / "tests/a").unlink()
        starts = len(log.read_text())
        render([])
        assert len(log.read_text()) == starts + 1  # by the plain build
        for file in NOTICED:
            repo.write({file: page("") if file.startswith(("docs", "parts")) else ""})
            before, earlier = files(render(SOME)), before
            assert before != earlier, file
        (repo.root / "FLAG").unlink()
        assert files(render(SOME)) != before


@pytest.mark.cache
@pytest.mark.parametrize(
    ("value", "file"),
    [
        ("open('linked/../word.txt').read()", "word.txt"),
        ("[sorted(names) for _, _, names, _ in os.fwalk('../real')]", "real/new.txt"),
        ("[each.stat().st_size for each in os.scandir('..') if each.name == 'word.txt']", "word.txt"),
    ],
)
def test_roundabout_ways_to_a_file(tmp_path, value, file):
    case = shows(value)
    repo = site(tmp_path, case.conf, ".. show::")
    (repo.root / "docs/linked").symlink_to("../real")
    with checked(repo, tmp_path / "cache") as render:
        render(SOME)
        repo.write({file: "much later"})
        render(["a"])


@pytest.mark.cache
def test_a_file_that_becomes_a_link_and_a_link_that_gains_its_target(tmp_path):
    repo = site(tmp_path, "", ":download:`it <copy.txt>`\n\n.. automodule:: shapes.optional")
    repo.write({"docs/copy.txt": "early", "docbuild.toml": "allow-failed-imports = true\n"})
    (repo.root / "shapes/optional.py").symlink_to("../vendor/optional.py")
    with checked(repo, tmp_path / "cache") as render:
        before = files(render(SOME))
        (repo.root / "docs/copy.txt").unlink()
        (repo.root / "docs/copy.txt").symlink_to("../word.txt")
        assert files(render(SOME)).keys() != before.keys()
        repo.write({"vendor/optional.py": '"Arrived."'})
        assert b"Arrived." in files(render(SOME))["a.html"]
