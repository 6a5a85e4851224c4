"""Commits to the publishing branch are signed when `commit.gpgsign` says so."""

import os
import shutil
import subprocess
import tempfile

import pytest

from docbuild import api
from sites import PUSH

MISSING_TOOL = pytest.fail if os.environ.get("CI") else pytest.skip


def run(program, *arguments):
    if not shutil.which(program):
        MISSING_TOOL(f"There is no {program} on PATH.")
    subprocess.run([program, *arguments], check=True, capture_output=True)


def configure(clone, settings):
    for name, value in settings.items():
        clone.git("config", name, value)


def verdicts(clone):
    """Git's word on each commit that the remote has: G for a good signature, N for none."""
    clone.git("fetch", "-q")
    return "".join(clone.git("log", "--no-show-signature", "--format=%G?", "origin/gh-pages").split())


@pytest.fixture
def signer(work, tmp_path):
    key, allowed = tmp_path / "key", tmp_path / "allowed"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    allowed.write_text(f"* {key.with_suffix('.pub').read_text()}")
    configure(work, {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": allowed})
    configure(work, {"commit.gpgSign": "yes"})
    return work


def test_new_commits_those_made_again_and_squashes_are_signed(signer, other, remote):
    signer.publish("v1.0")
    signer.publish("v1.9.0", push=False)
    message = signer.message()
    other.publish("v1.9.1")
    signer.publish("v1.10.0")
    assert verdicts(signer) == "GGNG"
    assert remote.git("log", "-1", "--format=%B", "gh-pages~") == message
    api.prune(signer.project(), squash=True, how=PUSH)
    assert verdicts(signer) == "G" and len(remote.versions()) == 4


def test_a_key_alone_signs_nothing(signer):
    configure(signer, {"commit.gpgSign": "false"})
    signer.publish("v1.0")
    assert verdicts(signer) == "N"


def test_gpg_signs_with_the_committers_key(work, monkeypatch):
    # The path of the agent's socket must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        monkeypatch.setenv("GNUPGHOME", home)
        try:
            run("gpg", "--batch", "--passphrase=", "--quick-generate-key", "Ada <ada@example.org>", "ed25519")
            configure(work, {"user.name": "Ada", "user.email": "ada@example.org", "commit.gpgSign": "true"})
            work.publish("v1.0")
            assert verdicts(work) == "G"
        finally:
            run("gpgconf", "--kill", "gpg-agent")


def test_a_failure_to_sign_changes_nothing(signer, remote, tmp_path):
    signer.publish("v1.0")
    before = signer.git("for-each-ref"), remote.git("for-each-ref")
    configure(signer, {"user.signingKey": tmp_path / "lost"})
    done = signer.docbuild("alias", "old", "1.0", "--push", status=1)
    assert "could not sign" in done.stderr and "git config commit.gpgsign false" in done.stderr
    assert "lost" in done.stderr
    assert (signer.git("for-each-ref"), remote.git("for-each-ref")) == before


def test_signatures_in_gits_log_do_not_upset_a_comparison(signer):
    configure(signer, {"log.showSignature": "true"})
    signer.commit()
    signer.publish("v1.0", "main")
    assert api.diff_published(signer.project(), "1.0", "main").as_json()["pages"]["added"] == []


def test_reading_the_site_needs_no_key(signer, other, tmp_path):
    signer.publish("v1.0", push=False)
    other.publish("v1.9.0")
    configure(signer, {"user.signingKey": tmp_path / "lost"})
    assert [entry.name for entry in api.list_versions(signer.project())] == ["1.9.0", "1.0"]
    assert signer.publish("v1.9.1", dry_run=True).outcome.changed
