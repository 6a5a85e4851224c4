"""`docbuild serve`, as a person at an editor and a browser meets it."""

import http.client
import os
import queue
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from render.example_tools import TOOLS, venv
from support import DOCBUILD, LIBRARY, VENV

MODULE = "src/shapes/__init__.py"


class Preview:
    def __init__(self, process):
        self.process = process
        self.lines = queue.Queue()
        threading.Thread(
            target=lambda: [self.lines.put(line) for line in process.stderr], daemon=True
        ).start()
        self.address, port = re.search(r"(http://.*:(\d+))/", self.next("Serving")).groups()
        self.port = int(port)

    def next(self, *starts):
        while not (line := self.lines.get(timeout=120)).startswith(starts):
            assert "crashed" not in line
        return line

    def built(self):
        return self.next("Built", "error")

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@contextmanager
def serving(repo, *args):
    command = [*DOCBUILD, "serve", "--port", "0", *args]
    with subprocess.Popen(command, cwd=repo.root, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Preview(process)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                assert process.wait(60) == 130
            finally:
                process.kill()


def edit(repo, file, old, new):
    repo.write({file: (repo.root / file).read_text().replace(old, new)})


def test_the_open_page_follows_edits_errors_and_recovery(repo, page):
    expect.set_options(timeout=45_000)
    repo.commit({"docs/api.rst": LIBRARY["docs/api.rst"] + "\nA line.\n" * 150})
    with serving(repo, *VENV) as preview:
        page.goto(f"{preview.address}/api.html")  # before the first build has ended
        expect(page.locator("body")).to_contain_text("area of a rectangle")
        page.wait_for_load_state()
        page.evaluate("scrollTo(0, 900)")

        edit(repo, MODULE, "a rectangle", "an oblong")
        expect(page.locator("body")).to_contain_text("area of an oblong")
        page.wait_for_function("scrollY === 900 && document.body.innerText.includes('.dirty')")

        problems = page.locator("docbuild-problems details")
        edit(repo, MODULE, "def area(", "def area((")
        expect(problems).to_contain_text("The build failed")
        expect(problems).to_contain_text(f"{MODULE}:4")
        expect(page.locator("body")).to_contain_text("area of an oblong")

        repo.write({MODULE: LIBRARY[MODULE].replace("a rectangle", "a :ref:`box`")})
        expect(page.locator("body")).to_contain_text("area of a box")
        expect(problems).to_contain_text(f"1 warning{MODULE}:5: undefined label")


def test_one_save_is_one_rebuild_and_nothing_is_left_behind(repo, tmp_path):
    repo.commit({".gitignore": "*.log\n"})
    at_first = repo.git("ls-files").splitlines()
    with serving(repo, *VENV) as preview:
        preview.built()
        repo.write(
            {
                "run.log": "x",
                "docs/.api.rst.swp": "x",
                "docs/api.rst~": "x",
                "docs/api.rst": LIBRARY["docs/api.rst"],
            }
        )
        time.sleep(0.5)
        edit(repo, "docs/api.rst", "API", "Api")
        assert ".dirty" in preview.built()
        assert "Api" in preview.get("/api.html")[1]

        edit(repo, MODULE, "a rectangle", "the first")
        preview.next("Starting Sphinx")
        edit(repo, MODULE, "the first", "the second")  # during the build
        assert preview.built().startswith("Built") and preview.built().startswith("Built")
        served = preview.get("/api.html")[1]
        assert "the second" in served

        repo.docbuild("html", "-o", tmp_path / "html", *VENV)
        assert (
            re.sub(r'<script src="/__docbuild__.*?</script>', "", served)
            == (tmp_path / "html/api.html").read_text()
        )
        assert preview.lines.empty()

        repo.git("stash", "-q")
        repo.git("switch", "-qc", "other")
        commit = repo.commit({"docs/api.rst": "Elsewhere\n=========\n"})
        while f"+{commit[:7]}:" not in preview.built():
            pass
        assert "Elsewhere" in preview.get("/api.html")[1]
        children = [
            int(pid)
            for path in Path(f"/proc/{preview.process.pid}/task").glob("*/children")
            for pid in path.read_text().split()
        ]
    assert children and not [pid for pid in children if os.path.exists(f"/proc/{pid}")]
    left = set(repo.git("ls-files", "--cached", "--others").splitlines()) - set(at_first)
    assert left == {"docs/.api.rst.swp", "docs/api.rst~", "run.log"}


def test_the_published_site_is_served_and_nothing_outside_it(repo):
    assert "nothing-published" in repo.docbuild("serve", "--published", status=1).stderr
    repo.docbuild("publish", "--prefix", "docs", *VENV)
    with serving(repo, "--published", "--prefix", "docs") as preview:
        status, text = preview.get("/main/api.html")
        assert (status, "area of a rectangle" in text, "live.js" in text) == (200, True, False)
        assert preview.get("/main")[0] == 307
        for path in (
            "/../.nojekyll",
            "/%2e%2e/.nojekyll",
            "/main/..%2f..%2f.nojekyll",
            "/main/%00",
            "/nothing",
        ):
            assert preview.get(path)[0] == 404
        assert preview.get("/main/api.html", Host="example.org")[0] == 400


def test_a_port_that_is_taken(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is taken" in repo.docbuild("serve", "--port", port, status=1).stderr


@pytest.mark.examples
@pytest.mark.parametrize(("name", "address"), [("sphinx-gallery", "auto/plot_a.html"), ("myst-nb", "a.html")])
def test_an_example_runs_again_for_code_and_not_for_prose(name, address, tmp_path, page):
    expect.set_options(timeout=90_000)
    tool, runs = TOOLS[name], tmp_path / "runs"
    runs.mkdir()
    code = (
        f"import lib, os, tempfile\nos.close(tempfile.mkstemp(dir={str(runs)!r})[0])\nprint(lib.second() * 7)"
    )
    repo = tool.project(tmp_path, a=code)
    with serving(repo, "--venv", venv(tmp_path)) as preview:
        page.goto(f"{preview.address}/{address}")
        expect(page.locator("body")).to_contain_text("1400")
        tool.write(repo, "a", code, prose="Other prose.")
        expect(page.locator("body")).to_contain_text("Other prose.")
        assert len(os.listdir(runs)) == 1
        edit(repo, "lib/__init__.py", "return 200", "return 201")
        expect(page.locator("body")).to_contain_text("1407")
        assert len(os.listdir(runs)) == 2
