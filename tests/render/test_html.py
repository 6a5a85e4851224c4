"""`docbuild html`: what it writes, what it says, and what it refuses."""

import html
import os
import subprocess
import sys
import time
import zipfile
import zlib

import pytest

from render.rendering import themed
from support import DOCBUILD, LIBRARY, VENV, Repo, read_tree

MODULE = "src/shapes/__init__.py"
CONF = LIBRARY["docs/conf.py"]


def test_the_working_tree_and_a_revision(repo):
    commit = repo.commit(tag="v1.0")
    repo.write({MODULE: LIBRARY[MODULE].replace("a rectangle", "an oblong")})
    result = repo.json("html", cwd="docs")
    assert (result["stamp"], result["pages"], result["warnings"]) == (f"1.0+{commit[:7]}.dirty", 5, [])
    assert "an oblong" in repo.page("api.html")
    assert repo.git("status", "--porcelain") == f"M {MODULE}"

    assert "Built 1.0: 5 pages" in repo.docbuild("html", "v1.0").stderr
    assert "a rectangle" in repo.page("api.html")
    assert '<meta name="docbuild:version" content="1.0"' in repo.page("search.html")
    assert set(repo.json("html", "v1.0")["rebuilt"].values()) == {"a release is always rendered clean"}


def test_the_same_revision_gives_the_same_bytes(tmp_path):
    files = {
        "docs/conf.py": CONF
        + "import datetime, time\nextensions.append('sphinx.ext.viewcode')\n"
        + "copyright = f'{datetime.date.today()} {time.strftime(\"%H:%M\")}'\n",
        "docs/index.rst": LIBRARY["docs/index.rst"] + "\n.. autofunction:: shapes.inner.area\n",
        "src/shapes/__init__.py": "from shapes.inner import area\n__all__ = ['area']\n",
        "src/shapes/inner.py": '''
            class Marker:
                def __repr__(self):
                    return f"Marker@{id(self):#x}"

            def area(a=Marker(), b=object(), c={"x", "y", "z"}, d=__file__,
                     mask=0x7FFFFFFFFF, e="0x7fffffffff"):
                """Shows as ``<object at 0x7f1234567890>``."""
            ''',
    }
    first = Repo.create(tmp_path / "one", LIBRARY | files, date="2021-05-06T07:08:00Z")
    first.git("clone", "-q", ".", tmp_path / "two")
    sites = []
    for number, repo in enumerate((first, Repo(tmp_path / "two")), 1):
        env = {
            "DOCBUILD_CACHE_DIR": str(tmp_path / f"cache{number}"),
            "PYTHONHASHSEED": str(number),
            "TZ": f"UTC+{number}",
        }
        repo.docbuild("html", "main", "--jobs", number, *VENV, env=env)
        sites.append(read_tree(repo.root / "_build/html"))
    assert sites[0] == sites[1]
    page = first.page("api.html")
    assert all(
        text in page for text in ("2021-05-06 07:08", "src/shapes/inner.py", "0x7f1234567890", "0x7fffffffff")
    )
    assert 'href="../../index.html#shapes.inner.area"' in first.page("_modules/shapes/inner.html")


def test_warnings_name_the_users_own_lines(repo):
    repo.write(
        {
            "docs/index.rst": LIBRARY["docs/index.rst"] + "\n:doc:`absent`\n",
            MODULE: "from shapes._impl import area\n__all__ = ['area']\n",
            "src/shapes/_impl.py": (
                'X = 1\n\n\ndef area():\n    """\n    Title.\n\n    See :ref:`void`.\n    """\n'
            ),
        }
    )
    for _ in ("clean", "cached"):
        found = [(each["path"], each["line"]) for each in repo.json("html", *VENV)["warnings"]]
        assert found == [("src/shapes/_impl.py", 8), ("docs/index.rst", 8)]
    assert "docs/index.rst:8: unknown document" in repo.docbuild("html", "--strict", *VENV, status=1).stderr


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"docs/conf.py": CONF + "1 / 0\n"}, ["build-failed", "docs/conf.py:3: ZeroDivisionError"]),
        ({"docs/conf.py": CONF + "def (\n"}, ["build-failed", "docs/conf.py:3: SyntaxError"]),
        ({"docs/conf.py": CONF + "import os; os._exit(0)\n"}, ["build-crashed"]),
        (
            {"docs/conf.py": CONF + "extensions.append('absent_one')\n"},
            ["missing-package", "provides absent_one"],
        ),
        ({MODULE: "import absent_two\n"}, ["import-failed", "provides absent_two", f"{MODULE}:1"]),
        ({MODULE: "import sklearn\n"}, ["import-failed", 'install = ["...", "scikit-learn"]']),
        ({"docs/api.rst": "API\n===\n\n.. autofunction:: shapes.gone\n"}, ["import-failed", "gone"]),
        ({"docs/conf.py": "while True: pass", "docbuild.toml": "timeout = 1"}, ["timeout", "1 seconds"]),
    ],
)
def test_a_failed_build_says_why_and_writes_nothing(repo, files, words):
    repo.write(files)
    errors = repo.docbuild("html", *VENV, status=1).stderr
    assert all(word in errors for word in words), errors
    assert "Traceback" not in errors
    assert not (repo.root / "_build").exists()


def test_gaps_that_are_accepted(repo):
    repo.commit(
        {"docs/index.rst": LIBRARY["docs/index.rst"] + "\n.. autofunction:: shapes.gone\n"}, tag="v1.0"
    )
    assert len(repo.json("html", "v1.0", *VENV)["warnings"]) == 1
    repo.commit({MODULE: "import absent\n"}, tag="v1.1")
    assert repo.json("html", "v1.1", *VENV, status=1)["error"]["code"] == "import-failed"
    repo.write({"docbuild.toml": "[[overrides]]\nversions = '1.1'\nallow-failed-imports = true\n"})
    assert repo.json("html", "v1.1", *VENV)["stamp"] == "1.1"


def test_another_copy_of_the_library_is_refused(repo, tmp_path):
    (tmp_path / "other/shapes").mkdir(parents=True)
    (tmp_path / "other/shapes/__init__.py").write_text('def area():\n    "Another copy."\n')
    repo.write({"docs/conf.py": CONF + f"import sys\nsys.path.insert(0, {str(tmp_path / 'other')!r})\n"})
    assert repo.json("html", *VENV, status=1)["error"]["code"] == "wrong-library"


def test_the_output_folder_holds_only_what_docbuild_wrote(repo, tmp_path):
    out = tmp_path / "out"
    repo.write({"docs/old/page.rst": ":orphan:\n\nOld\n===\n"})
    repo.docbuild("html", "-o", out, *VENV)
    repo.write({"docs/old/page.rst": None})
    repo.docbuild("html", "-o", out, *VENV)
    assert (out / "api.html").exists() and not (out / "old").exists()

    (out / "thesis.txt").write_text("Years of work.")
    before = read_tree(out)
    assert "such as thesis.txt" in repo.docbuild("html", "-o", out, *VENV, status=2).stderr
    assert read_tree(out) == before


def test_outside_a_repository_and_an_unknown_revision(repo, tmp_path):
    assert Repo(tmp_path).json("html", status=2)["error"]["code"] == "no-repository"
    done = subprocess.run([*DOCBUILD, "html", "v9"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode in (1, 2) and "v9" in done.stderr


def test_verify_finds_docs_that_use_chance(repo):
    hook = "import uuid\ndef setup(app):\n"
    hook += "    app.connect('source-read', lambda a, n, s: s.append(s.pop() + '\\n' + uuid.uuid4().hex))\n"
    repo.write({"docs/conf.py": CONF + hook})
    errors = repo.docbuild("html", "--verify", *VENV, status=1).stderr
    assert "verify-failed" in errors and "api.html" in errors


def test_links_to_other_projects_outlast_an_outage(repo, tmp_path, serve):
    header = b"# Sphinx inventory version 2\n# Project: Other\n# Version: 1\n"
    header += b"# The rest is compressed using zlib.\n"
    inventory = tmp_path / "other/objects.inv"
    inventory.parent.mkdir()
    address = serve(inventory.parent)
    conf = (
        f"extensions.append('sphinx.ext.intersphinx')\nintersphinx_mapping = {{'o': ({address!r}, None)}}\n"
    )
    repo.write({"docs/conf.py": CONF + conf + "intersphinx_cache_limit = 0\n"})
    repo.write({"docs/index.rst": LIBRARY["docs/index.rst"] + "\n:func:`other.run`\n"})
    for page in ("first.html", "moved.html"):
        inventory.write_bytes(header + zlib.compress(f"other.run py:function 1 {page} -\n".encode()))
        repo.docbuild("html", *VENV)
        assert f'href="{address}/{page}"' in repo.page("index.html")
    inventory.unlink()
    assert (
        "using the copy from an earlier build" in repo.docbuild("html", "--clean", "--strict", *VENV).stderr
    )
    assert f'href="{address}/moved.html"' in repo.page("index.html")


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
def test_an_interrupt_ends_the_build(repo, tmp_path):
    mark = tmp_path / "pid"
    repo.write(
        {
            "docs/conf.py": (
                f"import os, time\nprint(os.getpid(), file=open({str(mark)!r}, 'w'), flush=True)\n"
                "time.sleep(99)"
            )
        }
    )
    with subprocess.Popen([*DOCBUILD, "html", *VENV], cwd=repo.root, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (mark.exists() and mark.read_text()):
            time.sleep(0.05)
        process.terminate()
        assert process.wait(30) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)


def test_a_zip_file_that_the_build_makes_is_the_same_each_time(repo):
    conf = """
        import zipfile

        def pack(app, error):
            with zipfile.ZipFile(f"{app.outdir}/all.zip", "w") as archive:
                archive.write(f"{app.outdir}/index.html", "index.html")

        def setup(app):
            app.connect("build-finished", pack)
        """
    repo.commit({"docs/conf.py": conf, "docs/api.rst": "API\n===\n"})
    repo.docbuild("html", *VENV)
    with zipfile.ZipFile(repo.root / "_build/html/all.zip") as archive:
        assert archive.getinfo("index.html").date_time == (1980, 1, 1, 0, 0, 0)


def test_code_that_shows_a_path_of_the_checkout_stays_highlighted(repo):
    hook = "def setup(app):\n    app.connect('source-read', lambda a, n, s: s.append(s.pop() + block))\n"
    block = "block = f'\\n\\n.. code:: python\\n\\n   open({__file__!r})\\n'\n"
    repo.commit({"docs/conf.py": block + hook, "docs/api.rst": "API\n===\n"})
    repo.docbuild("html", *VENV)
    assert "<span class=\"s1\">'docs/conf.py'</span>" in html.unescape(repo.page("api.html"))


@pytest.mark.parametrize("sphinx", ["7.0", "8.2"])
def test_a_broken_module_is_named_with_its_line(repo, tmp_path, sphinx):
    repo.commit({"src/shapes/__init__.py": "A = 1\n\ndef area((\n"})
    done = repo.docbuild("html", "--venv", themed(tmp_path, sphinx), status=1)
    assert "error [import-failed]: src/shapes/__init__.py:3: " in done.stderr
    assert "Traceback" not in done.stderr


def test_a_value_that_a_template_lacks_is_given_as_a_setting(repo):
    layout = '{% extends "!layout.html" %}{% block footer %}{{ root_url.upper() }}{% endblock %}'
    conf = LIBRARY["docs/conf.py"] + '\ntemplates_path = ["_templates"]\n'
    repo.commit({"docs/conf.py": conf, "docs/_templates/layout.html": layout})
    assert "`sphinx.html_context.NAME`" in repo.docbuild("html", *VENV, status=1).stderr
    repo.commit({"docbuild.toml": 'sphinx.html_context.root_url = "above"\n'})
    repo.docbuild("html", *VENV)
    assert "ABOVE" in repo.page("index.html")


def test_docs_that_need_the_network_say_so(repo):
    repo.commit({"docs/conf.py": "import urllib.error\nraise urllib.error.URLError('no route')\n"})
    assert "need the network" in repo.docbuild("html", *VENV, status=1).stderr


@pytest.mark.parametrize(
    "directive",
    [
        "autosummary::\n   :toctree: made\n\n   shapes.extra.f",
        "autosummary::\n\n   shapes.extra.f",
        "automodule:: shapes.extra",
    ],
)
def test_a_failed_import_names_the_missing_package(repo, directive):
    conf = 'extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary"]'
    module = "import not_installed\ndef f(): pass"
    repo.commit(
        {"docs/conf.py": conf, "src/shapes/extra.py": module, "docs/api.rst": f"A\n=\n\n.. {directive}"}
    )
    remedy = repo.json("html", *VENV, status=1)["error"]["remedy"]
    assert ("provides not_installed" in remedy, "`install = " in remedy) == (True, True)
