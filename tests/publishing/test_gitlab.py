"""The manual's GitLab job works against a local remote."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

MANUAL = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
JOB = yaml.safe_load(re.search(r"```yaml\n(pages:.*?)```", MANUAL, re.DOTALL)[1])["pages"]
# As ruff, pytest and others do, it looks for settings in the folders above.
CONF = """
    import pathlib
    project = "Inherited" if any((up / "ruff.toml").exists() for up in pathlib.Path.cwd().parents) else "Own"
    """


def test_a_merge_and_a_tag(work, remote, ci, tmp_path):
    work.commit({"docs/conf.py": CONF, "docs/api.rst": "API\n===\n"}, tag="v3.0")
    work.git("push", "-q", "--tags", "origin", "main")
    programs = {"pip": "true", "docbuild": f"""'{sys.executable}' -m docbuild "$@" --venv '{sys.prefix}'"""}
    (tmp_path / "bin").mkdir()
    for name, script in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    (cached,), (artifact,) = JOB["cache"]["paths"], JOB["artifacts"]["paths"]

    def run(ref, token, **variables):
        checkout = ci(ref)
        checkout.git("fetch", "-q", "--depth=1", "origin", ref)
        checkout.git("checkout", "-q", "FETCH_HEAD")
        checkout.write({"ruff.toml": ""})  # It is not the revision's, so the build must not find it.
        address = f"https://gitlab-ci-token:{token}@127.0.0.1:1/acme/shapes.git"
        checkout.git("config", f"url.{remote.root.as_uri()}.insteadOf", address)
        if (tmp_path / "saved").exists():
            shutil.move(tmp_path / "saved", checkout.root / cached)
        env = os.environ | JOB["variables"] | variables
        env |= {"PATH": f"{tmp_path / 'bin'}:{env['PATH']}", "TMPDIR": str(tmp_path), "CI": "true"}
        env |= {
            "CI_SERVER_FQDN": "127.0.0.1:1",
            "CI_PROJECT_PATH": "acme/shapes",
            "CI_JOB_TOKEN": "of-the-job",
        }
        env |= {"CI_DEFAULT_BRANCH": "main", "CI_PROJECT_DIR": str(checkout.root)}
        command = ["bash", "-eo", "pipefail", "-c", "\n".join(JOB["script"])]
        done = subprocess.run(command, cwd=checkout.root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        shutil.move(checkout.root / cached, tmp_path / "saved")
        return checkout.root / artifact

    run("main", "of-the-job", CI_COMMIT_BRANCH="main")
    (tmp_path / "saved/mark").touch()
    public = run("v3.0", "personal", CI_COMMIT_TAG="v3.0", DOCS_TOKEN="personal")
    assert list(remote.versions()) == ["main", "3.0"] and (tmp_path / "saved/mark").exists()
    assert {path.name for path in public.iterdir()} == remote.names()
    assert "Own" in (public / "3.0/index.html").read_text("utf-8")
