"""A package index on loopback with made-up releases, so that tests choose what existed when."""

import http.server
import io
import json
import threading
import zipfile
from contextlib import contextmanager

import pytest

from docbuild import environment, source
from docbuild.pipeline.project import open_project


class Index(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.releases, self.wheels, self.requests = {}, {}, []
        self.dated = True
        self.url = f"http://127.0.0.1:{self.server_port}/simple"

    def add(self, name, version, day, requires=(), python=">=3"):
        module = name.replace("-", "_")
        info, buffer = f"{module}-{version}.dist-info", io.BytesIO()
        fields = [
            "Metadata-Version: 2.1",
            f"Name: {name}",
            f"Version: {version}",
            f"Requires-Python: {python}",
        ]
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(f"{module}/__init__.py", f"origin = 'index {version}'\n")
            wheel.writestr(
                f"{info}/METADATA", "\n".join(fields + [f"Requires-Dist: {line}" for line in requires])
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        file = f"{module}-{version}-py3-none-any.whl"
        self.wheels[file] = buffer.getvalue()
        self.releases.setdefault(name, {})[file] = f"{day}T00:00:00Z"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        index, name = self.server, self.path.strip("/").rpartition("/")[2]
        index.requests.append(name)
        if name in index.releases:
            files = [
                {"filename": file, "url": f"/{file}", "hashes": {}}
                | ({"upload-time": day} if index.dated else {})
                for file, day in index.releases[name].items()
            ]
            data = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files}).encode()
        elif (data := index.wheels.get(name)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    server = Index()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def index(tmp_path, monkeypatch):
    with serving() as server:
        server.add("setuptools", "60", "2018-01-01")
        server.add("sphinx", "7.0", "2018-01-01")
        monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
        yield server


@pytest.fixture
def second_index():
    with serving() as server:
        yield server


@pytest.fixture
def provided():
    """Call it with a repository to enter its checkout and environment, or if `ready` its workspace."""

    @contextmanager
    def enter(repo, ref="main", venv=None, recorded=None, cwd=".", ready=False, **flags):
        project = open_project(repo.root / cwd, **flags)
        make = environment.workspace if ready else environment.provide
        with (
            source.checkout(project, source.resolve(project, ref), project.settings) as checkout,
            make(checkout, project.settings, venv, recorded) as made,
        ):
            yield made if ready else (checkout, made)

    return enter
