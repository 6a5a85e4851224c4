"""A finished site is given back without Sphinx only if nothing that its build asked about has changed."""

import pytest

from render.rendering import SOME, checked, edit, files
from render.test_stale import BASE, HEAD, page
from support import Repo

REAL = {"real/part.txt": "early", "real/page.rst": page("early"), "real/tool.py": '"early"'}
READ = "project = (ROOT / 'docs/linked/part.txt').read_text()"


def site(tmp_path, conf, body=""):
    repo = Repo.create(tmp_path / "repo", BASE | REAL | {"docs/a.rst": page(body)})
    repo.write({"docs/conf.py": HEAD + conf})  # The first change to a clean tree would start Sphinx anyway.
    return repo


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
