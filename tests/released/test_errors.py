"""Each released error code is still raised, with its exit status."""

import ast
import json
import subprocess
import sys

import pytest

from docbuild import api
from released.frozen import INTERFACE, SAMPLES, run_each, source_nodes
from support import VENV

STATUSES = {
    code: set(status) if isinstance(status, list) else {status}
    for code, status in INTERFACE["errors"].items()
}
RELEASE = str(SAMPLES / "release.zip")


def test_each_code_is_raised_somewhere_with_its_status():
    classes = {"DocbuildError": api.DocbuildError, "UsageError": api.UsageError}
    raised = {}
    for node in source_nodes():
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            name = ast.unparse(node.func).rpartition(".")[2]
            if name in classes:
                raised.setdefault(node.args[0].value, set()).add(classes[name].status)
    # The status of a crash does not come from a class, and has its own test.
    released = {code: statuses for code, statuses in STATUSES.items() if code != "bug"}
    assert {code: raised.get(code) for code in released} == released


def assert_failures(clone, causes):
    for code, done in zip(causes, run_each(clone.root, list(causes.values())), strict=True):
        assert f"error [{code}]" in done.stderr, done.args
        assert done.returncode in STATUSES[code], done.args


def test_wrong_usage(clone):
    (status,) = STATUSES["usage"]
    assert clone.json("alias", status=status)["error"]["code"] == "usage"


def test_failures_that_a_command_line_causes(clone):
    causes = {
        "bad-settings": ["list", "--prefix", "../up"],
        "bad-branch": ["delete", "1.0", "--branch", "a..b"],
        "bad-bundle": ["publish", "--from", "pyproject.toml"],
        "bad-name": ["alias", "index.html", "1.0"],
        "bad-source": ["init", "--source", "nowhere"],
        "bad-venv": ["html", "--venv", "docs"],
        "name-taken": ["alias", "1.1", "1.0"],
        "no-previous": ["rollback", "1.1"],
        "no-remote": ["delete", "1.0", "--push", "--remote", "nowhere"],
        "not-built": ["republish", "0.9"],
        "nothing-to-adopt": ["adopt", "--branch", "empty"],
        "nothing-to-prune": ["prune"],
        "one-revision": ["publish", "v1.0", "v1.1", "--name", "both"],
        "output-not-ours": ["html", "--output", "src", *VENV],
        "path-taken": ["publish", "--from", RELEASE, "--prefix", "robots.txt"],
        "source-branch": ["publish", "--branch", "main"],
        "stable-follows": ["delete", "stable"],
        "unknown-check": ["check", "--only", "nothing"],
        "unknown-revision": ["html", "v9.9"],
        "unknown-version": ["delete", "9.9"],
        "warnings": ["html", "faults", "--strict", *VENV],
    }
    assert_failures(clone, causes)


@pytest.mark.parametrize(
    ("code", "command", "files"),
    [
        ("bad-baseline", "check", {"docbuild-baseline.json": "[]"}),
        ("newer-baseline", "check", {"docbuild-baseline.json": '{"format": 1000}'}),
        ("docs-missing", "html", {"docbuild.toml": "docs = 'nowhere'"}),
        ("prepare-failed", "html", {"docbuild.toml": "prepare = 'exit 1'"}),
        ("build-failed", "html", {"docs/conf.py": "raise RuntimeError"}),
        ("missing-package", "html", {"docs/conf.py": "import a_package_that_is_not_installed"}),
    ],
)
def test_failures_that_a_project_causes(clone, code, command, files):
    clone.write(files)
    assert_failures(clone, {code: [command, *VENV]})


NO_PROGRAM_STARTS = """
import runpy, subprocess

class Popen(subprocess.Popen):
    def __init__(self, *args, **options):
        raise {}

subprocess.Popen = Popen
runpy.run_module("docbuild", run_name="__main__")
"""


def run_with_fault(folder, fault):
    command = [sys.executable, "-c", NO_PROGRAM_STARTS.format(fault), "list", "--json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = run_with_fault(tmp_path, "ZeroDivisionError")
    assert json.loads(done.stdout)["error"]["code"] == "bug" and {done.returncode} == STATUSES["bug"]


def test_an_interruption(tmp_path):
    assert run_with_fault(tmp_path, "KeyboardInterrupt").returncode == 130
