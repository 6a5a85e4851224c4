"""Stands in for GitHub: runs a repository's workflows against a local remote and a loopback API."""

import http.server
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

from expressions import bare, evaluate, fill, holds, matches
from support import Repo

REPOSITORY = "acme/shapes"
SOURCE = "https://git.example.org/docbuild.git@v1"
# A script's waiting moves the API's clock, and takes no time.
_PYTHON = """
import os, runpy, sys, time, urllib.request
time.sleep = lambda seconds: urllib.request.urlopen(f"{os.environ['GITHUB_API_URL']}/sleep/{seconds}")
runpy.run_path(sys.argv[1], run_name="__main__")
"""
# uv installs nothing: docbuild, and the environment that it makes, are those that run the tests.
_PROGRAMS = {
    "docbuild": f"""exec '{sys.executable}' -m docbuild "$@" """,
    "uv": f"""
        case $1 in
        tool) test "$4" = "sphinx-docbuild @ git+{SOURCE}";;
        venv) for place; do :; done
            mkdir -p "$place/bin" && echo '*' > "$place/.gitignore"
            printf '#!/bin/sh\\nexec "{sys.executable}" "$@"\\n' > "$place/bin/python"
            chmod +x "$place/bin/python";;
        pip) test -x "$4/bin/python";;
        esac""",
}


class Api:
    """Pages and the Actions caches. A token is the JSON of its job's permissions."""

    def __init__(self, remote):
        self.remote, self.now, self.builds, self.caches = remote, 1_800_000_000, [], []
        self.site = {"html_url": "https://acme.example/", "source": {"branch": "gh-pages"}}
        self.result = "built"  #: What the next builds come to.
        self.faults = []  #: Each a method, a status and a message, to answer once.

    def start_build(self, ago=0, commit=None):
        build = {"url": len(self.builds), "commit": commit or self.remote.tip(), "result": self.result}
        self.builds.insert(0, build | {"time": self.now - ago})

    def _shown(self, build):
        status = build["result"] if self.now - build["time"] > 45 else "building"
        date = datetime.fromtimestamp(int(build["time"]), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        error = {"message": "Page build failed." if status == "errored" else None}
        return build | {"status": status, "created_at": date, "error": error}

    def answer(self, method, address, rights):
        path = urlsplit(address).path.removeprefix(f"/repos/{REPOSITORY}/")
        query = dict(parse_qsl(urlsplit(address).query))
        if path.startswith("/sleep/"):
            self.now += float(path.removeprefix("/sleep/"))
            return 200, {}
        right = rights.get({"git": "contents"}.get(top := path.split("/")[0], top))
        if not right or (method != "GET" and right != "write"):
            return 403, {"message": "Resource not accessible by integration"}
        if self.faults and self.faults[0][0] == method:
            _, status, message = self.faults.pop(0)
            return status, {"message": message}
        match method, path.split("/"):
            case "GET", ["pages"] if self.site:
                return 200, self.site
            case "GET", ["git", "ref", "heads", branch] if self.remote.tip(branch):
                return 200, {"object": {"sha": self.remote.tip(branch)}}
            case "GET", ["pages", "builds"]:
                return 200, list(map(self._shown, self.builds[: int(query["per_page"])]))
            case "POST", ["pages", "builds"]:
                self.start_build()
                return 201, {"status": "queued"}
            case "GET", ["actions", "caches"]:
                assert (query["sort"], query["direction"]) == ("created_at", "desc")
                found = (one for one in self.caches[::-1] if one["key"].startswith(query["key"]))
                return 200, {"actions_caches": [one for one in found if one["ref"] == query["ref"]]}
            case "DELETE", ["actions", "caches", number]:
                self.caches = [one for one in self.caches if str(one["id"]) != number]
                return 200, {}
        return 404, {"message": "Not Found"}

    @contextmanager
    def serving(api):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                rights = json.loads(self.headers.get("Authorization", "{}").removeprefix("Bearer "))
                status, body = api.answer(self.command, self.path, rights)
                self.send_response_only(status)
                self.send_header("Date", self.date_time_string(api.now))
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            do_POST = do_DELETE = do_GET

        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            api.url = f"http://127.0.0.1:{server.server_port}"
            try:
                yield api
            finally:
                server.shutdown()


@dataclass
class Run:
    """What an event led to."""

    github: dict
    folder: Path
    results: dict = field(default_factory=dict)  #: By "file's stem/job".
    log: str = ""
    summary: str = ""

    @property
    def ran(self):
        return {name for name, result in self.results.items() if result != "skipped"}


@dataclass
class _Job:
    run: Run
    temp: Path
    rights: dict
    env: dict

    @property
    def workspace(self):
        return self.temp / "workspace"


class Actions:
    """Each method is an event. It runs the workflows that the event starts, and expects no job to fail."""

    def __init__(self, remote, api, folder):
        self.remote, self.api, self.folder, self.runs = remote, api, folder, 0
        self.variables = {}  #: Over those that the workflows set.
        (folder / "bin").mkdir(parents=True)
        for name, script in _PROGRAMS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def push(self, ref, **expected):
        _, kind, name = ref.split("/", 2)
        key = "tags" if kind == "tags" else "branches"
        return self._event("push", ref, lambda _, on: matches(on.get(key, ()), name), **expected)

    def schedule(self, cron, **expected):
        payload = {"schedule": cron}
        return self._event(
            "schedule", "refs/heads/main", lambda _, on: {"cron": cron} in on, payload, **expected
        )

    def dispatch(self, file, inputs=None, **expected):
        ref = "refs/heads/main"
        return self._event("workflow_dispatch", ref, lambda name, _: name == file, inputs=inputs, **expected)

    def pull_request(self, number, action, head=REPOSITORY):
        pull = {"number": number, "head": {"repo": {"full_name": head}}}
        payload, ref = {"action": action, "pull_request": pull}, f"refs/pull/{number}/merge"
        usual = ("opened", "reopened", "synchronize")
        return self._event("pull_request", ref, lambda _, on: action in on.get("types", usual), payload)

    def merge_group(self, ref):
        return self._event("merge_group", ref, lambda *_: True, {"action": "checks_requested"})

    def _event(self, event, ref, starts, payload=None, inputs=None, failing=()):
        self.runs += 1
        github = {"event_name": event, "ref": ref, "repository": REPOSITORY, "run_id": self.runs}
        github |= {"sha": self.remote.git("rev-parse", f"{ref}^{{commit}}"), "run_attempt": 1}
        github["event"] = {"repository": {"default_branch": "main"}, **(payload or {})}
        run = Run(github, Path(tempfile.mkdtemp(dir=self.folder)))
        for name in self.remote.git("ls-tree", "--name-only", f"{ref}:.github/workflows").splitlines():
            triggers = self._read(run, f".github/workflows/{name}")[True]  # YAML 1.1 reads `on` as true.
            if event in triggers and starts(name, triggers[event] or {}):
                self._workflow(run, f".github/workflows/{name}", event, inputs or {})
        assert {name for name, result in run.results.items() if result == "failure"} == set(failing), run.log
        return run

    def _read(self, run, path):
        return yaml.safe_load(self.remote.git("show", f"{run.github['sha']}:{path}"))

    def _workflow(self, run, path, event, given, granted=None):
        workflow, done = self._read(run, path), {}
        declared = (workflow[True][event] or {}).get("inputs", {}) if "workflow" in event else {}
        assert set(given) <= set(declared)
        inputs = {name: one.get("default") for name, one in declared.items()} | given
        for name, job in workflow["jobs"].items():
            rights = job.get("permissions", workflow["permissions"])
            assert granted is None or all(granted.get(key) in (rights[key], "write") for key in rights)
            needs = job.get("needs", [])
            needs = {other: done[other] for other in ([needs] if isinstance(needs, str) else needs)}
            results = {one["result"] for one in needs.values()}
            contexts = {"github": run.github, "inputs": inputs, "needs": needs, "vars": {}}
            result, outputs = "skipped", {}
            if holds(job.get("if"), contexts, success=results <= {"success"}, failure="failure" in results):
                if "uses" in job:
                    called = job["uses"].removeprefix("./")
                    result = self._workflow(run, called, "workflow_call", job.get("with", {}), rights)
                else:
                    result, outputs = self._matrix(run, workflow, job, rights, contexts)
            done[name] = {"result": result, "outputs": outputs}
            run.results[f"{Path(path).stem}/{name}"] = result
        return "failure" if any(one["result"] == "failure" for one in done.values()) else "success"

    def _matrix(self, run, workflow, definition, rights, contexts):
        matrix, passed = definition.get("strategy", {}).get("matrix"), True
        folder = workflow.get("defaults", {}).get("run", {}).get("working-directory", ".")
        for row in evaluate(bare(matrix), contexts)["include"] if matrix else [{}]:
            job = _Job(run, Path(tempfile.mkdtemp(dir=run.folder)), rights, definition.get("env", {}))
            job.workspace.mkdir()
            github = run.github | {"token": json.dumps(rights), "workspace": str(job.workspace)}
            own = contexts | {"github": github, "matrix": row, "runner": {"temp": str(job.temp)}, "steps": {}}
            passed &= self._steps(job, definition["steps"], own, folder)
        outputs = {key: fill(value, own) for key, value in definition.get("outputs", {}).items()}
        return "success" if passed else "failure", outputs

    def _steps(self, job, steps, contexts, folder):
        passed = True
        for step in steps:
            outcome, outputs = "skipped", {}
            if holds(step.get("if"), contexts, success=passed, failure=not passed):
                if "run" in step:
                    worked, outputs = self._script(job, step, contexts, folder)
                else:
                    given = {key: fill(value, contexts) for key, value in step.get("with", {}).items()}
                    worked = self._action(job, step["uses"].partition("@")[0], given, contexts)
                    for cache in self.api.caches if "restore-keys" in given else ():
                        if cache["key"].startswith(given["restore-keys"]):
                            outputs = {"cache-matched-key": cache["key"]}
                outcome = "success" if worked else "failure"
                passed &= worked or step.get("continue-on-error", False)
            contexts["steps"][step.get("id")] = {"outcome": outcome, "outputs": outputs}
        return passed

    def _script(self, job, step, contexts, folder):
        github, files = job.run.github, {}
        contents = {"SCRIPT": fill(step["run"], contexts), "EVENT_PATH": json.dumps(github["event"])}
        for name, content in (contents | {"OUTPUT": "", "STEP_SUMMARY": ""}).items():
            files[name] = job.temp / name
            files[name].write_text(content)
        told = files | {key.upper(): github[key] for key in ("ref", "sha", "repository", "event_name")}
        told |= {"API_URL": self.api.url, "ACTIONS": "true"}
        told["BASE_REF"] = "main" * (github["event_name"] == "pull_request")
        env = os.environ | {f"GITHUB_{key}": str(value) for key, value in told.items()}
        env |= {"PATH": f"{self.folder / 'bin'}:{env['PATH']}", "CI": "true", "RUNNER_TEMP": str(job.temp)}
        env |= {key: fill(value, contexts) for key, value in (job.env | step.get("env", {})).items()}
        shells = {None: ["bash", "-e"], "bash": ["bash", "-eo", "pipefail"]}
        shell = (shells | {"python": [sys.executable, "-c", _PYTHON]})[step.get("shell")]
        done = subprocess.run(
            [*shell, files["SCRIPT"]],
            cwd=job.workspace / step.get("working-directory", folder),
            env=env | {"no_proxy": "127.0.0.1"} | self.variables,
            capture_output=True,
            text=True,
        )
        job.run.log += f"## {step.get('name')}\n{done.stdout}{done.stderr}"
        job.run.summary += files["STEP_SUMMARY"].read_text()
        assert "Traceback" not in done.stderr and "docbuild crashed" not in done.stderr, done.stderr
        return not done.returncode, dict(
            line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines()
        )

    def _action(self, job, name, given, contexts):
        github, artifacts = job.run.github, job.run.folder / "artifacts"
        if name.startswith("./"):
            action = yaml.safe_load((job.workspace / name / "action.yml").read_text())
            inputs = {key: one["default"] for key, one in action.get("inputs", {}).items()} | given
            return self._steps(job, action["runs"]["steps"], contexts | {"inputs": inputs, "steps": {}}, ".")
        if name == "actions/checkout":
            self._check_out(job, given.get("ref") or github["ref"])
        elif name == "actions/upload-artifact":
            shutil.copytree(given["path"], artifacts / given["name"])
        elif name == "actions/download-artifact":
            for artifact in artifacts.glob(given["pattern"]):
                shutil.copytree(artifact, given["path"], dirs_exist_ok=True)
        elif name == "actions/cache/save":
            assert given["key"] not in [cache["key"] for cache in self.api.caches]
            self.api.caches.append({"id": given["key"], "key": given["key"], "ref": github["ref"]})
        else:
            assert name in ("astral-sh/setup-uv", "actions/cache/restore"), name
        return True

    def _check_out(self, job, ref):
        can_write = "write" in job.rights.values()
        assert not (can_write and ("refs/pull/" in ref or "gh-readonly-queue" in ref)), (
            "Unmerged code can write."
        )
        checkout = Repo(job.workspace)
        checkout.git("init", "-q")
        checkout.git("remote", "add", "origin", self.remote.root.as_uri())
        if job.rights["contents"] != "write":
            checkout.git("config", "remote.origin.pushurl", job.temp / "read-only")
        checkout.git("fetch", "-q", "--no-tags", "--depth=1", "origin", ref)
        checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")
