"""Each released setting and environment variable is still read, and means what it did."""

import ast
import http.server
import json
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

import pytest

from docbuild import api
from released.frozen import INTERFACE, SampleClone, source_nodes
from support import VENV

SETTINGS = INTERFACE["settings"]
INDEXES = "UV_DEFAULT_INDEX", "UV_INDEX", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"


@pytest.fixture(scope="module")
def unchanged_clone(tmp_path_factory):
    return SampleClone.make(tmp_path_factory.mktemp("unchanged"))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def value_of(settings, key):
    value = getattr(settings, key.replace("-", "_").replace(".", "_"))
    return dict(value) if isinstance(value, Mapping) else list(value) if isinstance(value, tuple) else value


def test_defaults(repo):
    settings = api.open_project(repo.root).settings
    assert {key: value_of(settings, key) for key in SETTINGS} == {
        key: frozen["default"] for key, frozen in SETTINGS.items()
    }


@pytest.mark.parametrize(("file", "heading"), [("docbuild.toml", ""), ("pyproject.toml", "[tool.docbuild]")])
def test_values(repo, file, heading):
    for key, frozen in SETTINGS.items():
        for value in frozen["values"]:
            for spelling in {key, key.replace("-", "_")}:
                repo.write({file: f"{heading}\n{spelling} = {toml(value)}"})
                assert value_of(api.open_project(repo.root).settings, key) == value, spelling


def test_a_list_of_one_may_be_a_string(repo):
    for key, frozen in SETTINGS.items():
        if isinstance(items := frozen["values"][0], list):
            repo.write({"docbuild.toml": f"{key} = {toml(items[0])}"})
            assert value_of(api.open_project(repo.root).settings, key) == items[:1], key


def test_overrides(repo):
    values = {key: frozen["values"][0] for key, frozen in SETTINGS.items() if frozen.get("overrides")}
    repo.write({"docbuild.toml": f"overrides = [{toml({'versions': '>=1.2,<1.5'} | values)}]"})
    settings = api.open_project(repo.root).settings
    for key, value in values.items():
        assert value_of(settings.for_version("1.4"), key) == value, key
        assert value_of(settings.for_version("1.5"), key) == SETTINGS[key]["default"], key


def test_each_variable_is_still_named_in_the_source():
    texts = {node.value for node in source_nodes() if isinstance(node, ast.Constant)}
    assert set(INTERFACE["variables"]) - texts == set()


def test_the_caches_variables(unchanged_clone, tmp_path):
    assert unchanged_clone.json("cache", "info")["limit"] == 10_000_000_000
    variables = {"DOCBUILD_CACHE_DIR": str(tmp_path), "DOCBUILD_CACHE_SIZE": "2GB"}
    info = unchanged_clone.json("cache", "info", env=variables)
    assert (info["folder"], info["limit"]) == (str(tmp_path), 2_000_000_000)


@pytest.mark.parametrize(
    ("commit_variable", "variable", "value", "name"),
    [
        ("GITHUB_SHA", "GITHUB_REF", "refs/heads/topic", "topic"),
        ("CI_COMMIT_SHA", "CI_COMMIT_BRANCH", "topic", "topic"),
        ("CI_COMMIT_SHA", "CI_COMMIT_TAG", "v3.0", "3.0"),
        ("CI_COMMIT_SHA", "CI_MERGE_REQUEST_IID", "12", "pr-12"),
    ],
)
def test_ci_names_what_is_published(clone, monkeypatch, commit_variable, variable, value, name):
    clone.git("checkout", "-q", "--detach")
    monkeypatch.setenv(commit_variable, clone.git("rev-parse", "HEAD"))
    monkeypatch.setenv(variable, value)
    done = api.publish(api.open_project(clone.root), options=api.BuildOptions(venv=Path(sys.prefix)))
    assert [version.name for version in done.versions] == [name]


def test_github_gets_a_summary_and_annotations(clone, tmp_path):
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    clone.docbuild("publish", "v1.2", *VENV, env=variables)
    assert "1.2" in (tmp_path / "summary").read_text()
    done = clone.docbuild("check", "faults", "--only", "links", *VENV, env=variables, status=1)
    assert "::error file=docs/guide.rst,line=6," in done.stdout


@pytest.fixture
def index():
    """A package index on this machine that notes what it is asked for, and refuses it."""

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(401)

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("variable", INDEXES)
def test_packages_come_from_the_index_that_is_named(unchanged_clone, index, monkeypatch, variable):
    for name in (*INDEXES, "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    address = f"http://127.0.0.1:{index.server_port}"
    default = "UV_DEFAULT_INDEX" if variable.startswith("UV_") else "PIP_INDEX_URL"
    variables = {default: f"{address}/default", variable: f"{address}/named"}
    for name, value in (variables | {"UV_NO_CONFIG": "1", "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(api.DocbuildError):
        api.build_html(api.open_project(unchanged_clone.root, install=["a-package-of-the-index"]))
    assert "/named/a-package-of-the-index/" in index.asked
