"""Each tool runs an example again exactly when something that it used has changed."""

import os
import re
import signal
import subprocess
import sysconfig
import time

import pytest

from docbuild import cache
from docbuild.errors import DocbuildError
from docbuild.render import Mode
from render.example_tools import LIBRARY, TOOLS, ran, venv
from render.rendering import SOME, checked, edit, files, renders
from support import DOCBUILD

pytestmark = pytest.mark.examples
each_tool = pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)


@each_tool
@pytest.mark.parametrize("end", ["first", "last"])
def test_an_example_runs_when_what_it_used_has_changed(tool, tmp_path, end):
    repo = tool.project(
        tmp_path, a="import lib\nprint(lib.first())", b="import lib\nprint((lib.second.__doc__, lib.load()))"
    )
    with checked(repo, tmp_path / "cache", venv=venv(tmp_path, end), mode=Mode.INCREMENTAL, jobs=2) as render:
        assert ran(render(SOME)) == dict.fromkeys("ab", "it has not run before")

        tool.write(repo, "a", "import lib\nprint(lib.first())", prose="Other prose,\nand more of it.")
        edit(repo, "lib/__init__.py", "The first.", "The very\n    first.")
        assert ran(render(SOME)) == {}

        edit(repo, "docs/api.rst", "===\n", "===\n\nWords.\n")
        repeated = render(SOME).repeated
        assert len(repeated) <= 2, repeated  # The first notebook fills its extension's caches.

        edit(repo, "lib/__init__.py", "The second.", "Another.")
        assert ran(render(SOME)) == {"b": "it reads a docstring of lib/__init__.py, which changed"}

        edit(repo, "lib/__init__.py", "10 * SCALE", "11 * SCALE")
        edit(repo, "lib/__init__.py", "return 200", "return 201")
        assert ran(render(SOME)) == {"a": "`first` in lib/__init__.py changed"}

        edit(repo, "lib/data.txt", "old", "new")
        assert ran(render(SOME)) == {"b": "lib/data.txt changed"}

        edit(repo, "lib/__init__.py", "SCALE = 2", "SCALE = 3")
        assert ran(render(SOME)) == dict.fromkeys(
            "ab", "code outside the functions of lib/__init__.py changed"
        )


@each_tool
def test_sphinx_is_not_started_in_the_build_after_an_edit(tool, tmp_path):
    log = f"print('run', file=open({str(tmp_path / 'runs')!r}, 'a'), flush=True)"
    repo = tool.project(tmp_path, log, a="import lib\nprint(lib.first())")
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with renders(repo, venv=venv(tmp_path), mode=Mode.INCREMENTAL) as render:
        render()
        for number in (200, 201):
            edit(repo, "lib/__init__.py", f"return {number}", f"return {number + 1}")
            assert ran(render()) == {}
        runs = (tmp_path / "runs").read_text()
        render()
        assert (tmp_path / "runs").read_text() == runs
    # Whether a record that counts as an input starts Sphinx depends on the order of the questions.
    indexes = [path.read_bytes() for path in cache.root().glob("*/checkouts/*/pages/index")]
    assert indexes and not any(b"pages/examples/records" in each for each in indexes)


COMPILED = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "NUMBER", NN);
    return module;
}
"""


def compile_module(repo, number):
    command = ["cc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "-xc", "-", "-o", "lib/fast.so"]
    subprocess.run(command, input=COMPILED.replace("NN", str(number)), text=True, cwd=repo.root, check=True)


@each_tool
def test_child_processes_compiled_code_and_programs_count(tool, tmp_path):
    child = "[sys.executable, '-c', 'import lib; print(lib.first())']"
    repo = tool.project(
        tmp_path,
        child=f"import subprocess, sys\nprint(subprocess.check_output({child}))",
        pool="import lib, multiprocessing as m\np = m.Pool(1)\nprint(p.apply(lib.second))\np.terminate()",
        compiled="import lib.fast\nprint(lib.fast.NUMBER)",
        program="import subprocess\nprint(subprocess.check_output(['echo', 'x']))",
    )
    compile_module(repo, 1)
    unsure = {"program": "it runs echo"}
    with checked(repo, tmp_path / "cache", venv=venv(tmp_path), mode=Mode.INCREMENTAL, jobs=2) as render:
        render(SOME)
        edit(repo, "lib/__init__.py", "10 * SCALE", "11 * SCALE")
        compile_module(repo, 2)
        expected = {"child": "`first` in lib/__init__.py changed", "compiled": "lib/fast.so changed"}
        assert ran(render(SOME)) == expected | unsure
        edit(repo, "lib/__init__.py", "return 200", "return 201")
        assert ran(render(SOME)) == {"pool": "`second` in lib/__init__.py changed"} | unsure


def outcome(repo, tmp_path, *more):
    command = [*DOCBUILD, "html", "--verbose", "--venv", venv(tmp_path), *more]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True)


@each_tool
def test_a_failure_is_that_of_plain_sphinx_and_is_not_kept(tool, tmp_path):
    repo = tool.project(
        tmp_path, good="import lib\nprint(lib.second())", bad="import lib\nprint(lib.first())"
    )
    assert f"{tool.path('bad')}" in outcome(repo, tmp_path).stderr
    edit(repo, "lib/__init__.py", "10 * SCALE", "1 / 0")
    with renders(repo, mode=Mode.PLAIN, venv=venv(tmp_path)) as plain:
        try:
            warnings = [each.message for each in plain().warnings]
        except DocbuildError:
            warnings = None
    for _ in range(2):
        done = outcome(repo, tmp_path)
        assert done.returncode == (warnings is None), done.stderr
        assert "ZeroDivisionError" in done.stderr or "division by zero" in done.stderr or warnings
        assert "page cache failed" not in done.stderr
        if warnings is None:
            assert f"failed in the example {tool.path('bad')}" in done.stderr
        else:
            assert [line.split()[0] for line in done.stderr.splitlines() if " ran: " in line] == [
                tool.path("bad")
            ]
            assert all(text.splitlines()[0] in done.stderr for text in warnings) and warnings
    edit(repo, "lib/__init__.py", "1 / 0", "12 * SCALE")
    lines = [line for line in outcome(repo, tmp_path).stderr.splitlines() if " ran: " in line]
    assert len(lines) == 1 and lines[0].endswith("ran: it failed the last time")


def is_alive(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def stuck(mark):
    """It holds the interpreter's lock, so a kernel cannot notice for itself that its parent is gone."""
    noting = f"_ = open({str(mark)!r}, 'w').write(str(os.getpid()))"
    return f"import os, ctypes\n{noting}\nctypes.PyDLL(None).sleep(600)"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@each_tool
def test_a_killed_build_leaves_nothing_running_and_keeps_what_was_finished(tool, tmp_path):
    mark = tmp_path / "process"
    repo = tool.project(tmp_path, a="import lib\nprint(lib.first())", b=stuck(mark))
    command = [*DOCBUILD, "html", "--jobs", "1", "--venv", venv(tmp_path)]
    with subprocess.Popen(command, cwd=repo.root) as build:
        eventually(lambda: mark.exists() and mark.read_text())
        os.kill(build.pid, signal.SIGKILL)
    eventually(lambda: not is_alive(mark.read_text()))
    tool.write(repo, "b", "print(2)")
    lines = [line for line in outcome(repo, tmp_path).stderr.splitlines() if " ran: " in line]
    assert [line.split()[0] for line in lines] == [tool.path("b")]


def test_a_build_that_times_out_leaves_no_kernel(tmp_path):
    mark = tmp_path / "process"
    repo = TOOLS["nbsphinx"].project(tmp_path, a=stuck(mark))
    edit(repo, "pyproject.toml", '"1.0"\n', '"1.0"\n[tool.docbuild]\ntimeout = 15\n')
    assert "15" in repo.docbuild("html", "--venv", venv(tmp_path), status=1).stderr
    eventually(lambda: not is_alive(mark.read_text()))


@each_tool
def test_examples_run_side_by_side(tool, tmp_path):
    """Each waits for the other to have begun."""

    def meeting(own, other):
        waiting = f"[time.sleep(0.1) for _ in range(300) if not os.path.exists({str(tmp_path / other)!r})]"
        begin, end = (f"os.mkdir({str(tmp_path / each)!r})" for each in (own, f"{other}/{own}"))
        return f"import os, time\n{begin}\n_ = {waiting}\n{end}"

    repo = tool.project(tmp_path, a=meeting("a", "b"), b=meeting("b", "a"))
    outcome(repo, tmp_path, "--jobs", "2")
    assert (tmp_path / "a/b").exists() and (tmp_path / "b/a").exists()


@each_tool
def test_verify_reports_chance_apart(tool, tmp_path):
    hidden = "\n\ndef draw():\n    return os.urandom(8).hex()\n"
    repo = tool.project(
        tmp_path,
        clock="import time\nprint(time.time())",
        hidden="import lib\nprint(lib.draw())",
        steady="print(1)",
    )
    repo.commit({"lib/__init__.py": LIBRARY + hidden})
    repo.add_remote()
    (result,) = repo.json("publish", "--verify", "--venv", venv(tmp_path))["versions"]
    assert result["differences"] == []
    varying = " ".join(result["varying"])
    assert "clock" in varying and "hidden" in varying and "steady" not in varying


@each_tool
def test_a_live_preview_gets_the_same_saving(tool, tmp_path):
    repo = tool.project(tmp_path, a="import lib\nprint(lib.first())", b="import lib\nprint(lib.second())")
    with renders(repo, mode=Mode.SKETCH, venv=venv(tmp_path)) as render:
        render()
        tool.write(repo, "a", "import lib\nprint(lib.first())", prose="Other prose.")
        edit(repo, "lib/__init__.py", "The first.", "The very first.")
        rendered = render()
        assert ran(rendered) == {}
        assert any(
            b"Other prose." in data for name, data in files(rendered).items() if name.endswith("a.html")
        )


@each_tool
def test_a_new_commit_runs_nothing_and_equals_a_plain_build_from_a_moved_cache(tool, tmp_path, monkeypatch):
    """NumPy's `f2py` reads the commit's time at import, and matplotlib writes it into a PDF."""
    examples = {name: f"import lib\nprint({name!r})" for name in "abc"}
    repo = tool.project(tmp_path, "import numpy.f2py", **examples)
    repo.commit({}, date="2020-01-01T00:00:00Z")
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    repo.docbuild("html", "--venv", venv(tmp_path))
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str((tmp_path / "cache").rename(tmp_path / "restored")))
    edit(repo, "docs/api.rst", "===\n", "===\n\nWords.\n")
    repo.commit({}, date="2021-01-01T00:00:00Z")
    errors = repo.docbuild("html", "--verify", "--verbose", "--venv", venv(tmp_path)).stderr
    assert " ran: " not in errors and "random numbers" not in errors and "SOURCE_DATE_EPOCH" not in errors
    assert "cache failed" not in errors
    assert not re.search(r"c\.html: (?!Sphinx builds it too)", errors), errors


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_notebook_that_cannot_be_read_is_named(jobs, tmp_path):
    repo = TOOLS["myst-nb"].project(tmp_path, a="")
    repo.write({"docs/a.ipynb": "<<<<<<< HEAD"})
    errors = repo.docbuild("html", "-j", jobs, "--venv", venv(tmp_path), status=1).stderr
    assert "The Sphinx build failed on docs/a.ipynb." in errors and "Traceback" not in errors


@pytest.mark.parametrize("name", ["myst-nb", "ipython"])
def test_a_line_for_the_shell_runs_in_every_build(name, tmp_path):
    repo = TOOLS[name].project(tmp_path, a="get_ipython().system('cat ../lib/data.txt')")
    with renders(repo, mode=Mode.INCREMENTAL, venv=venv(tmp_path)) as render:
        render()
        edit(repo, "lib/data.txt", "old", "new")
        assert ran(render()) == {"a": "it runs a program"}


def test_a_quoted_line_of_a_docstring_the_size_of_a_file_and_a_line_number_count(tmp_path):
    folder = "import lib, os, pathlib\nfolder = pathlib.Path(lib.__file__).parent / 'data'\n"
    log = "import logging, sys\nlog = logging.Logger('')\nout = logging.StreamHandler(sys.stdout)\n"
    log += "out.setFormatter(logging.Formatter('%(module)s:%(lineno)d'))\nlog.addHandler(out)\nlog.error('')"
    tool = TOOLS["sphinx-gallery"]
    repo = tool.project(
        tmp_path,
        quoted="import lib\nprint(lib.cached.__doc__.splitlines()[0])",
        path=folder + "print([each.stat().st_size for each in folder.iterdir()])",
        entry=folder + "print([each.stat().st_size for each in os.scandir(folder)])",
        line=log,
        other="import lib\nprint(lib.cached())",
    )
    cached = 'import functools\n@functools.cache\ndef cached():\n    """Old.\n\n    More."""\n'
    repo.write({"lib/__init__.py": LIBRARY + cached, "lib/data/file": "1"})
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL, venv=venv(tmp_path)) as render:
        render(SOME)
        edit(repo, "lib/__init__.py", "Old.", "New.")
        repo.write({"lib/data/file": "123"})
        tool.write(repo, "line", log, prose="Two\nlines.")
        assert ran(render(SOME)).keys() == {"quoted", "path", "entry", "line"}


def test_a_pool_that_an_example_leaves_does_not_hold_up_the_build(tmp_path):
    code = "import joblib\nprint(joblib.Parallel(2)(joblib.delayed(abs)(each) for each in (1, -2)))"
    repo = TOOLS["sphinx-gallery"].project(tmp_path, a=code)
    repo.write({"docbuild.toml": "timeout = 120\n"})
    assert "equal to Sphinx's own" in repo.docbuild("html", "--verify", "--venv", venv(tmp_path)).stderr
