"""`check --only external`, against a server on loopback."""

import email.utils
import http.server
import socket
import threading
import time

import pytest

from support import VENV

STATIC = b'<html><body><h1 id="here">Hello</h1><p id="q&amp;a"></p></body></html>'


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        server, name = self.server, self.path[1:]
        earlier = [when for path, when in server.asked if path == name]
        server.asked.append((name, time.time()))
        status, headers, body = int(name) if name.isdigit() else 200, {}, STATIC
        if (name == "no-head" and self.command == "HEAD") or (name == "flaky" and len(earlier) < 2):
            status = 404
        elif name.startswith("to-"):
            status, headers = 301, {"Location": f"/{name[3:]}"}
        elif name == "busy" and not earlier:
            status, headers = 429, {"Retry-After": "2"}
        elif name == "closed":
            status, headers = 503, {"Retry-After": email.utils.formatdate(time.time() + 3600, usegmt=True)}
        elif name == "app":
            body = b"<script src=app.js></script>"
        elif name == "private":
            status = 200 if self.headers["Authorization"] and self.headers["X-Key"] == "k" else 404
        elif name == "slow":
            time.sleep(2)
        self.send_response(status)
        for key, value in {"Content-Type": "text/html", **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_GET = do_HEAD = answer

    def log_message(self, *args):
        pass


@pytest.fixture
def other(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def link(repo, other, *names, conf=""):
    lines = "".join(f"- `link <{name if '://' in name else other.address + name}>`__\n" for name in names)
    repo.write({"docs/api.rst": f"API\n===\n\n{lines}", "docs/conf.py": conf})


def dead(repo, other, status=1):
    found = repo.json("check", "--only", "external", *VENV, status=status)
    return [(each["line"], each["message"].removeprefix(other.address)) for each in found]


def test_only_what_is_surely_dead_fails(repo, other):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        refused = f"http://127.0.0.1:{unused.getsockname()[1]}/"
    alive = [
        "200",
        "no-head",
        "flaky",
        "to-200",
        "page#here",
        "page#q&a",
        "app#later",
        "401",
        "403",
        "500",
        "slow",
        refused,
    ]
    link(repo, other, "404", "410", "to-404", "page#gone", *alive, conf="linkcheck_timeout = 0.5")
    repo.docbuild("check", "--update-baseline", *VENV)
    assert other.asked == []
    assert dead(repo, other) == [
        (4, "404 is dead: it answers 404"),
        (5, "410 is dead: it answers 410"),
        (6, "to-404 is dead: it answers 404"),
        (7, "page#gone is dead: the page has no such anchor"),
    ]
    repo.docbuild("check", "--only", "external", "--update-baseline", *VENV)
    other.asked.clear()
    assert dead(repo, other, status=0) == []
    assert {"404", "500"} <= {path for path, _ in other.asked}
    assert not {"200", "no-head", "flaky", "to-200"} & {path for path, _ in other.asked}


def test_links_from_a_role_and_from_a_hidden_toctree(repo, other):
    conf = f"extensions = ['sphinx.ext.extlinks']\nextlinks = {{'issue': ('{other.address}%s', '#%s')}}"
    link(repo, other, conf=conf)
    hidden = f".. toctree::\n   :hidden:\n\n   Away <{other.address}410>\n"
    repo.write({"docs/api.rst": f"API\n===\n\n:issue:`200`\n\n:issue:`This <404>`\n\n{hidden}"})
    assert dead(repo, other) == [(6, "404 is dead: it answers 404"), (11, "410 is dead: it answers 410")]


def test_the_projects_settings_hold(repo, other):
    conf = f"""
        linkcheck_ignore = [r".*/404$"]
        linkcheck_anchors_ignore = ["^gone"]
        linkcheck_anchors_ignore_for_url = [r".*/loose"]
        linkcheck_exclude_documents = ["ind.x"]
        linkcheck_auth = [(r".*/private", ("user", "word"))]
        linkcheck_request_headers = {{"{other.address}": {{"X-Key": "k"}}}}
        linkcheck_allow_unauthorized = False
        """
    link(repo, other, "401", "404", "to-404", "page#gone", "loose#any", "private", conf=conf)
    repo.write({"docs/index.rst": f"Shapes\n======\n\n{other.address}410\n"})
    assert dead(repo, other) == [(4, "401 is dead: it answers 401")]
    assert not {"404", "410"} & {path for path, _ in other.asked}


def test_retry_after_is_respected_also_by_the_next_run(repo, other):
    link(repo, other, "busy")
    assert dead(repo, other, status=0) == []
    (_, first), (_, second) = other.asked
    assert second - first >= 2
    link(repo, other, "closed")
    for _ in range(2):
        assert "asks for a pause" in repo.docbuild("check", "--only", "external", *VENV).stderr
    assert len(other.asked) == 3
