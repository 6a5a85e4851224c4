"""A fault in the page cache costs time, and never the build."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pytest

from docbuild.errors import DocbuildError
from render.rendering import ALL, checked
from support import LIBRARY, VENV, read_tree

HOOKS = {
    "calls a partial": "lambda app, name, text: text.append(partial(str.replace, text.pop())('API', 'Ref'))",
    "is a partial": "partial(reword, 'Ref')",
    "is a partial of a method": "partial(Rewriter().reword, 'Ref')",
}


def add_to_conf(repo, code):
    repo.write({"docs/conf.py": LIBRARY["docs/conf.py"] + textwrap.dedent(code)})


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_with_a_partial_keeps_the_cache(repo, hook):
    add_to_conf(
        repo,
        f"""
        from functools import partial

        def reword(word, app, name, text):
            text[0] = text[0].replace("API", word)

        class Rewriter:
            def reword(self, *args):
                reword(*args)

        def setup(app):
            app.connect("source-read", {HOOKS[hook]})
        """,
    )
    assert "note:" not in repo.docbuild("html", *VENV).stderr
    assert "<h1>Ref" in repo.page("api.html")
    repo.write({"docs/index.rst": LIBRARY["docs/index.rst"] + "\nMore.\n"})
    assert list(repo.json("html", *VENV)["rebuilt"]) == ["index.html"]
    assert "More." in repo.page("index.html")


# A function of the cache to break at each stage of a build.
FAULTS = {
    "opening the store": ("cache.store", "Store.load_index"),
    "installing the observer": ("sphinx_api.interpreter", "on_variable_read"),
    "installing a patch": ("sphinx_api.read_phase", "on_files_added"),
    "finding the extensions": ("tracking.foreign", "Foreign._find_patches"),
    "recording a page": ("cache.state", "BuildState.look_for_commit"),
    "a worker": ("cache.writing", "Writer._render"),
    "saving": ("cache.store", "Store.save_index"),
    "the audit hook": ("tracking.observer", "Observer._take"),
}
SABOTAGE = """
    import importlib.machinery, os, sys

    def broken(*args, **kwargs):
        {action}

    def exec_module(loader, module, usual=importlib.machinery.SourceFileLoader.exec_module):
        usual(loader, module)
        if module.__name__ == {module!r}:
            {statement}

    importlib.machinery.SourceFileLoader.exec_module = exec_module
    """
RAISE = "raise KeyError('sabotage')"


def sabotage(repo, module, statement, action=RAISE):
    """Have the build's Python run `statement` once it has imported `module`."""
    folder = repo.root.parent / "sabotage"
    folder.mkdir(exist_ok=True)
    code = textwrap.dedent(SABOTAGE).format(module=module, statement=statement, action=action)
    (folder / "sitecustomize.py").write_text(code)
    repo.write({"docbuild.toml": f"env.PYTHONPATH = '{folder}'\nenv.PYTHONDONTWRITEBYTECODE = '1'\n"})
    return folder / "sitecustomize.py"


def built_plainly(repo):
    """Build, check that the user is told and not blamed, and return the log."""
    done = repo.docbuild("html", "--strict", "--json", "--jobs", 2, *VENV, cache_fails=True)
    assert set(json.loads(done.stdout)["rebuilt"].values()) == {"the page cache failed"}
    assert "Traceback" not in done.stderr
    return Path(re.search(r"page cache failed.* with (\S+)\.$", done.stderr, re.MULTILINE)[1]).read_text()


@pytest.fixture
def repo(repo):
    """With enough pages for two workers."""
    repo.commit({f"docs/page{number}.rst": f":orphan:\n\nPage {number}\n=======\n" for number in range(12)})
    return repo


@pytest.mark.cache
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_in_a_plain_build_with_the_same_pages(repo, fault):
    module, function = FAULTS[fault]
    saboteur = sabotage(repo, f"docbuild_guest.{module}", f"module.{function} = broken")
    log = built_plainly(repo)
    assert "Traceback" in log
    assert "KeyError: 'sabotage'" in log
    assert "area of a rectangle" in repo.page("api.html")
    plain = read_tree(repo.root / "_build/html")

    saboteur.write_text("")
    assert set(repo.json("html", *VENV)["rebuilt"].values()) == {"nothing is cached"}
    assert read_tree(repo.root / "_build/html") == plain


def test_a_fault_that_autodoc_would_take_for_a_failed_import(repo):
    action = "return args[1].endswith('shapes/__init__.py') and {}['sabotage']"
    sabotage(repo, "docbuild_guest.tracking.owners", "module.Owners.is_projects = broken", action)
    assert "KeyError: 'sabotage'" in built_plainly(repo)
    assert "area of a rectangle" in repo.page("api.html")


def test_a_crash_of_the_process(repo):
    sabotage(repo, "docbuild_guest.cache.store", "module.Store.put = broken", "os.kill(os.getpid(), 9)")
    built_plainly(repo)
    assert "area of a rectangle" in repo.page("api.html")


@pytest.mark.cache
def test_an_extension_that_the_patches_break(repo):
    add_to_conf(
        repo,
        """
        import marshal

        def show(app, name, template, context, tree):
            context["body"] = f"Titles: {len(marshal.loads(marshal.dumps(app.env.all_docs)))}."

        def setup(app):
            app.connect("html-page-context", show)
        """,
    )
    for number in range(2):
        assert "unmarshallable" in built_plainly(repo)
        repo.write({"NOTES.txt": str(number)})
    assert "Titles: 14." in repo.page("api.html")
    # From now on the site is built once, plainly, and the summary says so.
    said = repo.docbuild("html", "--verbose", *VENV).stderr
    assert "little help here: the cache failed twice" in said
    assert "Starting again" not in said
    add_to_conf(repo, "")
    assert set(repo.json("html", *VENV)["rebuilt"].values()) == {"nothing is cached"}


@pytest.mark.parametrize(("promise", "processes"), [("{'parallel_read_safe': True}", 2), ("None", 1)])
def test_a_plain_build_uses_all_cores_if_the_projects_code_allows_it(repo, tmp_path, promise, processes):
    log = f"print(os.getpid(), file=open({str(tmp_path / 'pids')!r}, 'a'), flush=True)"
    add_to_conf(
        repo,
        f"import os\ndef setup(app):\n    app.connect('source-read', lambda *_: {log})\n    return {promise}",
    )
    sabotage(repo, "docbuild_guest.cache.store", "module.Store.load_index = broken")
    built_plainly(repo)
    assert min(2, len(set((tmp_path / "pids").read_text().split()))) == processes


def test_a_store_that_cannot_be_opened_is_made_again(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    repo.docbuild("html", *VENV)
    (store,) = tmp_path.glob("cache/*/checkouts/*/pages")
    shutil.rmtree(store)
    store.write_text("In the way.")
    shutil.rmtree(store.with_name("scratch"))
    store.with_name("scratch").write_text("In the way.")
    assert "NotADirectoryError" in built_plainly(repo)
    assert repo.json("html", *VENV)["rebuilt"]["api.html"] == "nothing is cached"
    assert repo.json("html", *VENV)["rebuilt"] == {}


def test_the_projects_own_error_leaves_the_cache_alone(repo, tmp_path):
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        add_to_conf(repo, "1 / 0")
        with pytest.raises(DocbuildError, match=r"docs/conf\.py:3: ZeroDivisionError"):
            render(ALL)
        add_to_conf(repo, "")
        render([])


GENERATES = """
    import os, shutil
    os.mkdir("made")
    if not os.path.exists("examples"):
        shutil.copytree("../examples", "examples")
    with open("index.rst", "a") as file:
        file.write("\\nAppended.\\n")
    """


@pytest.mark.parametrize("action", [RAISE, "os.kill(os.getpid(), 9)"])
def test_the_plain_build_starts_from_the_same_files(repo, action):
    repo.write({"examples/one.rst": ":orphan:\n\nExample\n=======\n"})
    add_to_conf(repo, GENERATES)
    sabotage(repo, "docbuild_guest.cache.store", "module.Store.put = broken", action)
    built_plainly(repo)
    assert "Example" in repo.page("examples/one.html")
    assert repo.page("index.html").count("Appended.") == 1


def test_the_second_attempt_reports_the_projects_own_error(repo):
    add_to_conf(repo, "import os\nos.mkdir('made')\nextensions.append('absent_one')\n")
    assert repo.json("html", *VENV, status=1)["error"]["code"] == "missing-package"


def test_a_crash_after_the_project_has_forked(repo):
    add_to_conf(repo, "import os, time\nif not os.fork():\n    time.sleep(600)\nos._exit(1)\n")
    repo.write({"docbuild.toml": "timeout = 60"})
    assert repo.json("html", *VENV, status=1)["error"]["code"] == "build-crashed"


UNUSUAL = {
    "a pool of threads": """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(str).result()

        def setup(app):
            app.connect("html-page-context", lambda *args: pool.submit(print).result())
        """,
    "a deleted working folder": """
        import contextlib, os, tempfile
        here = os.getcwd()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
        with contextlib.suppress(OSError):
            open("optional.cfg")
        os.chdir(here)
        """,
    "a link to nowhere": """
        import os

        def setup(app):
            app.connect("build-finished", lambda app, _: os.symlink("../latest", f"{app.outdir}/latest"))
        """,
}


@pytest.mark.cache
@pytest.mark.parametrize("case", UNUSUAL)
def test_what_sphinx_builds_is_no_fault(repo, case):
    add_to_conf(repo, UNUSUAL[case])
    repo.write({"docbuild.toml": "timeout = 60"})
    repo.docbuild("html", "--jobs", 2, *VENV)
    assert "area of a rectangle" in repo.page("api.html")


def test_a_newer_sphinx_builds_plainly_with_a_notice(repo):
    sabotage(repo, "sphinx", "module.version_info = (module.version_info[0] + 10, 3, 0, 'final', 0)")
    done = repo.docbuild("html", "--strict", "--json", *VENV)
    assert re.search(r"note: The page cache is tested up to .* require `sphinx<\d+\.3`", done.stderr)
    assert "not tested on Sphinx" in json.loads(done.stdout)["rebuilt"]["api.html"]
    assert "area of a rectangle" in repo.page("api.html")

    tried = {"DOCBUILD_UNTESTED_SPHINX": "1"}
    assert "note:" not in repo.docbuild("html", *VENV, env=tried).stderr
    assert repo.json("html", *VENV, env=tried)["rebuilt"] == {}
