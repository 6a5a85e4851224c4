"""Keeps tests away from the user's cache and git settings, and gives them a library and a browser."""

import functools
import http.server
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest
import uv
from hypothesis import settings

from support import LIBRARY, Repo, use_git_3_defaults

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C and hands that on, so the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

NO_BROWSER_IS_A_FAILURE = bool(os.environ.get("CI"))


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GITHUB_", "GITLAB_", "CI_", "DOCBUILD_")) or name == "CI":
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("UV_PYTHON_DOWNLOADS", "never")
        if os.environ.get("GIT_3_DEFAULTS"):
            folder = tmp_path_factory.mktemp("git-3")
            use_git_3_defaults(patch, folder)
            Repo(folder).git("init", "-q")
            formats = Repo(folder).git("rev-parse", "--show-object-format", "--show-ref-format").split()
            assert formats == ["sha256", "reftable"], "GIT_3_DEFAULTS needs git 2.45 or later."
        yield


@pytest.fixture
def repo(tmp_path):
    """A small library with docs, committed on main."""
    return Repo.create(tmp_path / "shapes", LIBRARY)


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """Call it with a tuple of packages, for a Python that has them."""

    @functools.cache
    def make(packages):
        if not packages:
            return sys.executable
        folder = tmp_path_factory.mktemp("packages")
        subprocess.run([uv.find_uv_bin(), "venv", "-q", "-p", sys.executable, folder], check=True)
        subprocess.run([uv.find_uv_bin(), "pip", "install", "-q", "-p", folder, *packages], check=True)
        return folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"

    return make


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        (pytest.fail if NO_BROWSER_IS_A_FAILURE else pytest.skip)("There is no Chromium on PATH.")
    with sync_playwright() as playwright:
        # Pages may name fonts and scripts on other hosts; tests reach loopback alone.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = playwright.chromium.launch(executable_path=found, args=[rules, "--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    yield context.new_page()
    context.close()


class PagesHandler(http.server.SimpleHTTPRequestHandler):
    """Serves files, and the nearest 404.html at a missing address, as GitHub Pages does."""

    def send_error(self, code, message=None, explain=None):
        folder = self.translate_path(self.path)
        while folder.startswith(self.directory) and not os.path.isfile(f"{folder}/404.html"):
            folder = os.path.dirname(folder)
        if not folder.startswith(self.directory):
            return super().send_error(code, message, explain)
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        with open(f"{folder}/404.html", "rb") as file:
            return self.wfile.write(file.read() if self.command == "GET" else b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    """Call it with a folder to get that folder's address, without a trailing slash."""
    servers = []

    def start(folder):
        handler = functools.partial(PagesHandler, directory=str(folder))
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
