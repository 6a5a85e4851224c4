"""The workflows pass the linters, and their steps work against a local remote."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from docbuild.errors import DocbuildError
from docbuild.pipeline import workflows
from docbuild.pipeline.project import open_project
from sites import Clone

ROOT = Path(__file__).parents[2]
SOURCE = "https://git.example.org/docbuild.git@v1"
MISSING_TOOL = pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def written(work):
    return workflows.write_workflows(work.project(), SOURCE)


@pytest.mark.parametrize(
    "linter", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]], ids=lambda x: x[0]
)
def test_linters_accept_them_and_this_repositorys(written, linter):
    program = shutil.which(
        linter[0], path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    if not program:
        MISSING_TOOL(f"There is no {linter[0]} on PATH.")
    files = [*written, *ROOT.glob(".github/workflows/*.yml")]
    done = subprocess.run([program, *linter[1:], *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_this_repository_uses_them(work):
    ours = {path.name: path.read_text() for path in ROOT.glob(".github/workflows/docs*.yml")}
    assert ours and workflows.render(work.project(), "${{ github.workspace }}") == ours


def test_the_source_is_docbuild_or_is_asked_for(work, written, monkeypatch, caplog):
    assert f"sphinx-docbuild @ git+{SOURCE}" in written[0].read_text()
    for wrong in ("docbuild", "https://me:secret@git.example.org/docbuild.git", str(work.root)):
        with pytest.raises(DocbuildError, match="cannot install"):
            workflows.write_workflows(work.project(), wrong)
    written[0].write_text("mine")
    written[1].unlink()
    monkeypatch.setattr(workflows, "_own_source", lambda project: None)
    assert workflows.write_workflows(work.project()) == [written[1]] and written[0].read_text() == "mine"
    assert "vars.DOCBUILD_SOURCE" in written[1].read_text() and "DOCBUILD_SOURCE" in caplog.text


def test_a_project_in_a_subfolder(work):
    work.write({"libs/a b/pyproject.toml": ""})
    texts = workflows.render(open_project(work.root / "libs/a b"), "x").values()
    assert {yaml.safe_load(text)["defaults"]["run"]["working-directory"] for text in texts} == {"libs/a b"}


class Runner:
    """Runs a job's `run` steps in a checkout such as actions/checkout makes. Artifacts share one folder."""

    def __init__(self, remote, folder, definitions):
        self.remote, self.folder, self.jobs, self.runs = remote, folder, {}, 0
        for path in definitions:
            self.jobs |= {
                f"{path.stem}/{name}": job for name, job in yaml.safe_load(path.read_text())["jobs"].items()
            }
        (folder / "bin").mkdir(parents=True)
        # The steps are as written; only the build borrows this environment, to save making one.
        self.program(
            "docbuild",
            f"""case $1 in html|publish|check|diff) set -- "$@" --venv '{sys.prefix}';; esac
            exec '{sys.executable}' -m docbuild "$@" """,
        )
        self.program("uv", f'test "$4" = "sphinx-docbuild @ git+{SOURCE}"')

    def program(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def run(self, job, ref, values=None, event="push", **variables):
        self.runs += 1
        checkout = Clone(self.folder / f"job-{self.runs}")
        self.remote.git("init", "-q", checkout.root)
        checkout.git("remote", "add", "origin", self.remote.root.as_uri())
        steps = self.jobs[job]["steps"]
        checkout.git(
            "fetch", "-q", "--no-tags", "--depth=1", "origin", "main" if "ref" in steps[0]["with"] else ref
        )
        checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")
        output, summary = self.folder / f"output-{self.runs}", self.folder / "summary"
        env = os.environ | variables
        env |= {"PATH": f"{self.folder / 'bin'}:{env['PATH']}", "CI": "true", "RUNNER_TEMP": str(self.folder)}
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_REF": ref, "GITHUB_SHA": self.remote.git("rev-parse", ref)}
        env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
        summary.write_text("")
        skipped = f"github.event_name {'!=' if event == 'schedule' else '=='} 'schedule'"
        for step in (step for step in steps if "run" in step and step.get("if") != skipped):
            own = {
                k: re.sub(r"\$\{\{ (.*?) }}", lambda m: values[m[1]], v)
                for k, v in step.get("env", {}).items()
            }
            done = subprocess.run(
                ["bash", "-ec", step["run"]], cwd=checkout.root, env=env | own, capture_output=True
            )
            assert done.returncode == 0, (done.stdout + done.stderr).decode()
            self.last_command = step["run"]
        self.summary = summary.read_text()
        return dict(line.split("=", 1) for line in output.read_text().splitlines()) if output.exists() else {}


@pytest.fixture
def runner(remote, written, tmp_path):
    return Runner(remote, tmp_path / "runner", written)


def test_merges_and_tags_are_published(runner, remote):
    runner.run("docs/publish", "refs/heads/main")
    runner.run("docs/publish", "refs/tags/v1.0")
    assert list(remote.versions()) == ["main", "1.0"] and "published" in runner.summary
    assert remote.versions()["main"]["commit"] == remote.tip("main")


def test_the_weekly_run_verifies(runner, remote):
    runner.run("docs/publish", "refs/heads/main", event="schedule")
    assert "--verify" in runner.last_command
    assert list(remote.versions()) == ["main"]


def test_old_tags_go_through_the_matrix(runner, work, remote):
    work.publish("v1.0")
    inputs = {"inputs.pattern": "v1.[09]*", "inputs.again": "false"}
    matrix = json.loads(runner.run("docs-republish/plan", "refs/heads/main", inputs)["matrix"])
    for row in matrix["include"]:
        runner.run("docs-republish/build", "refs/heads/main", {f"matrix.{key}": row[key] for key in row})
    runner.run("docs-republish/publish", "refs/heads/main")
    assert list(remote.versions()) == ["1.9.1", "1.9.0", "1.0"] and remote.commits() == 2


def test_a_preview_comes_and_goes(runner, work, remote):
    work.commit({"docs/index.rst": (work.root / "docs/index.rst").read_text() + "\nNew words.\n"})
    work.git("push", "-q", "origin", "HEAD:refs/pull/7/merge")
    event = "refs/pull/7/merge", {"github.event.pull_request.number": "7"}
    runner.run("docs-preview/build", *event, GITHUB_BASE_REF="main")
    assert "index.html" in runner.summary and not remote.tip()
    runner.run("docs-preview/publish", *event)
    assert "New words" in remote.show("pr-7/index.html")
    for _ in range(2):
        runner.run("docs-preview/remove", *event)
    assert "pr-7" not in remote.names()
