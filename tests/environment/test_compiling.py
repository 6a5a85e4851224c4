"""A library is compiled again only when something that goes into that has changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from docbuild.errors import DocbuildError
from support import Repo

pytestmark = pytest.mark.recipes
MODULE = """
    #include <Python.h>
    #include "number.h"
    static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", WORD};
    PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
    """
SETUP = """
    import glob, setuptools
    words = "".join(open(name).read() for name in sorted(glob.glob("words/*.md")))
    fast = setuptools.Extension("lib.fast", ["fast.c"], define_macros=[("WORD", f'"{words}" NUMBER')])
    setuptools.setup(packages=["lib"], ext_modules=[fast], long_description=open("README.md").read())
    """
PYPROJECT = """
    project = { name = "lib", dynamic = ["version", "readme"] }
    build-system.requires = ["setuptools", "setuptools-scm"]
    tool.setuptools_scm.version_file = "lib/_version.py"
    """
FILES = {"setup.py": SETUP, "pyproject.toml": PYPROJECT, "fast.c": MODULE, "number.h": '#define NUMBER "1"'}
FILES |= {"lib/__init__.py": "", "words/a.md": "a", "README.md": "Old", "docs/conf.py": ""}


@pytest.fixture
def built(tmp_path, provided, monkeypatch):
    """Call it with an edit. It gives the compiled module's docstring, and whether a compiler ran."""
    repo, calls, compiler = Repo.create(tmp_path / "lib", FILES), tmp_path / "calls", tmp_path / "cc"
    repo.git("tag", "v1.0")
    compiler.write_text(f'#!/bin/sh\ntouch {calls}\nexec cc "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", str(compiler))
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))

    def build(files, **chosen):
        commit = repo.commit(files)
        calls.unlink(missing_ok=True)
        with provided(repo, **(chosen or {"venv": Path(sys.prefix)})) as (_, env):
            show = "import lib.fast, lib._version as v, importlib.metadata as m; d = m.metadata('lib')\n"
            show += "print(lib.fast.__doc__, v.version, d['version'], d.get_payload(), sep='|')"
            shown = subprocess.check_output([env.python, "-c", show], env=env.variables, text=True)
        word, *versions, build.readme = shown.strip().split("|")
        assert versions == [env.version] * 2
        assert commit[:7] in env.version
        return word, calls.exists()

    build.calls = calls
    return build


def test_only_what_goes_into_compiling_makes_it_run(built):
    assert built({}) == ("a1", True)
    assert built({"docs/index.rst": "Prose"}) == ("a1", False)
    edits = {
        "lib/__init__.py": '"""New."""',
        "lib/more.py": "",
        "CHANGES": "",
        "docs/a.csv": "",
        "README.md": "New",
    }
    assert (*built(edits), built.readme) == ("a1", False, "New")
    assert built({"number.h": '#define NUMBER "2"'}) == ("a2", True)
    assert built({"words/b.md": "b"}) == ("ab2", True)
    assert built({"words/a.md": "c"}) == ("cb2", True)
    assert built({"words/a.md": "a"}) == ("ab2", False)


def test_a_version_that_is_compiled_in_is_never_stale(built):
    setup = SETUP.replace(
        "fast = ", "import setuptools_scm; words = setuptools_scm.get_version()\n    fast = "
    )
    first, _ = built({"setup.py": setup})
    second, compiled = built({"docs/index.rst": "Prose"})
    assert (first[:8], second[:8], compiled) == ("1.1.dev1", "1.1.dev2", True)


def test_a_failed_build_waits_for_a_change(built, tmp_path, monkeypatch):
    def failure(files):
        with pytest.raises(DocbuildError) as caught:
            built(files, install=["."])
        assert "#error broken" in caught.value.details
        return built.calls.exists()

    assert failure({"number.h": "#error broken"})
    assert not failure({"docs/index.rst": "Prose", "lib/__init__.py": "# edited"})
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tmp_path}")
    assert failure({})
    assert built({"number.h": FILES["number.h"]}) == ("a1", True)
