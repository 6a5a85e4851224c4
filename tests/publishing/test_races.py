"""Nothing is lost to other publishers, unpushed commits, refusals, kills or a full disk."""

import json
import os
import shlex
import signal
import subprocess
import sys
import textwrap

import pytest

from docbuild import api
from docbuild.errors import DocbuildError
from docbuild.pipeline.list import list_versions
from docbuild.publish import lock
from sites import PUSH, Clone
from support import DOCBUILD


def start(clone, *args, **options):
    command = [*DOCBUILD, "publish", "--push", *map(str, args)]
    return subprocess.Popen(command, cwd=clone.root, stderr=subprocess.PIPE, text=True, **options)


def test_sixteen_publishers_all_land(work, remote, ci):
    bundle = work.bundle("main")
    clones = [ci(f"ci-{number}") for number in range(13)] + [work] * 3
    running = [
        start(clone, "--name", f"job{number}", "--from", bundle) for number, clone in enumerate(clones)
    ]
    for publisher in running:
        errors = publisher.communicate()[1]
        assert publisher.returncode == 0, errors
    names = {f"job{number}" for number in range(16)}
    assert remote.versions().keys() == names and names <= remote.names() and remote.commits() == 16
    assert {item["version"] for item in json.loads(remote.show("versions.json"))} == names


def interloper(clone, rival, *args):
    """Let `rival` publish just when `clone` next pushes."""
    command = shlex.join([*DOCBUILD, *map(str, args), "--push"])
    clone.hook("pre-push", f'rm "$0"; cd {shlex.quote(str(rival.root))} && {command}')


def test_a_lost_race_derives_stable_anew(work, other, remote):
    work.publish("v1.0")
    interloper(work, other, "publish", "--from", other.bundle("v1.10.0"))
    work.publish("v1.9.0")
    assert list(remote.versions()) == ["1.10.0", "1.9.0", "1.0"] and remote.commits() == 3
    assert remote.oid("stable") == remote.oid("1.10.0")


def test_a_squash_loses_no_publish_that_lands_meanwhile(work, other, remote):
    work.publish("v1.0")
    work.publish("v1.9.0")
    interloper(work, other, "publish", "--from", other.bundle("v1.10.0"))
    api.prune(work.project(), squash=True, how=PUSH)
    assert list(remote.versions()) == ["1.10.0", "1.9.0", "1.0"] and remote.commits() == 1
    api.delete(work.project(), ["1.10.0"], how=PUSH)
    other.publish("main")
    assert list(remote.versions()) == ["main", "1.9.0", "1.0"] and remote.commits() == 3


def test_an_older_build_that_finishes_last_is_skipped(work, remote, ci):
    late = ci()
    bundle = late.bundle("main")
    for _ in range(3):
        newest = work.commit(date="2020-01-01T00:00:00Z")  # Ancestry decides, not the clock.
    work.git("push", "-q", "origin", "main")
    interloper(late, work, "publish", "--from", work.bundle("main"))
    done = late.docbuild("publish", "--push", "--from", bundle)
    assert "newer commit" in done.stderr
    assert remote.versions()["main"]["commit"] == newest and remote.commits() == 1


def test_rewritten_history_is_published(work, remote):
    work.publish("main")
    work.git("reset", "-q", "--hard", "v1.0")
    rewritten = work.commit({"other.txt": "other"})
    work.publish("main")
    assert remote.versions()["main"]["commit"] == rewritten


def test_a_ci_checkout_publishes_twice_and_a_full_clone_stays_full(work, remote, ci):
    work.publish("v1.0")
    job = ci()
    job.publish("main")
    work.publish("v1.9.0")
    job.publish("v1.9.1")
    assert list(remote.versions()) == ["main", "1.9.1", "1.9.0", "1.0"] and remote.commits() == 4
    assert work.git("rev-parse", "--is-shallow-repository") == "false"
    assert "promisor" not in work.git("config", "--list")
    job.git("fsck")
    job.git("gc", "-q")


def test_a_ci_checkout_fetches_no_pages_to_publish(work, remote, ci):
    work.publish("v1.0", "main")
    work.commit()
    work.git("push", "-q", "origin", "main")
    job = ci()
    job.publish("main")
    missing = job.git("rev-list", "--objects", "--missing=print", "gh-pages").split()
    assert {f"?{remote.oid('1.0/api.html')}", f"?{work.oid('main/api.html')}"} <= set(missing)
    assert "changed index.html" in remote.message() and "api.html" not in remote.message()


def test_unpushed_commits_are_carried_over(work, other, remote):
    work.publish("v1.0", "v1.9.0", "main")
    work.publish("v1.9.1", push=False)
    api.delete(work.project(), ["1.0"])
    api.alias(work.project(), "lts", "1.9.0")
    work.git("worktree", "add", "-q", work.root.parent / "pages", "gh-pages")
    Clone(work.root.parent / "pages").commit({"CNAME": "docs.example.org"})
    work.git("worktree", "remove", work.root.parent / "pages")
    other.publish("v1.10.0")
    api.prune(other.project(), squash=True, how=PUSH)

    work.publish("v2.0rc1")
    assert list(remote.versions()) == ["main", "2.0rc1", "1.10.0", "1.9.1", "1.9.0"]
    assert remote.aliases() == {"stable": "1.10.0", "lts": "1.9.0"} and "1.0" not in remote.names()
    assert remote.show("CNAME") == "docs.example.org" and remote.commits() == 6
    assert "1.9.1" in remote.show("versions.json") and remote.tip() == work.tip()


def test_a_local_branch_with_no_common_history_is_carried_over(work, other, remote):
    work.publish("v1.0", "main", push=False)
    newer = other.commit()
    other.git("push", "-q", "origin", "main")
    other.publish("v1.9.0", "main")
    work.publish("v1.9.1")
    assert list(remote.versions()) == ["main", "1.9.1", "1.9.0", "1.0"]
    assert remote.versions()["main"]["commit"] == newer


def test_a_local_squash_never_forces_a_later_push(work, remote):
    work.publish("v1.0")
    work.publish("v1.9.0")
    api.prune(work.project(), keep=1, squash=True)
    assert work.commits() == 1
    work.publish("main")
    assert list(remote.versions()) == ["main", "1.9.0"] and remote.commits() == 4


def test_edits_by_hand_that_conflict_stop_the_publish(work, remote):
    work.publish("v1.0")
    work.git("switch", "-q", "gh-pages")
    mine = work.commit({"CNAME": "one.example.org"})
    work.git("switch", "-q", "main")
    remote.by_hand({"CNAME": "two.example.org"})
    with pytest.raises(DocbuildError, match="changes CNAME"):
        work.publish("main")
    assert work.tip() == mine


def test_a_worktree_of_the_branch_stays_consistent(work, remote):
    work.publish("v1.0")
    pages = Clone(work.root.parent / "pages")
    work.git("worktree", "add", "-q", pages.root, "gh-pages")
    with pytest.raises(DocbuildError, match="is checked out"):
        work.publish("main", push=False)
    mine = pages.commit({"robots.txt": "Mine"})
    work.publish("main")
    assert work.tip() == mine and not pages.git("status", "--porcelain")
    assert remote.show("robots.txt") == "Mine" and "main" in remote.versions()


def test_from_a_hook_in_a_linked_worktree(work, remote):
    linked = Clone(work.root.parent / "linked")
    work.git("worktree", "add", "-q", "-b", "topic", linked.root)
    command = shlex.join([*DOCBUILD, "publish", "--push", "--from", str(work.bundle("v1.0"))])
    # docbuild's own push runs the second hook, which must neither wait for it nor push again.
    work.hook("post-commit", command)
    work.hook("pre-push", command)
    linked.commit({"more.txt": "more"})
    assert list(remote.versions()) == ["1.0"] and not linked.git("status", "--porcelain")


def test_a_protected_branch_is_not_retried(work, remote, tmp_path):
    remote.hook("pre-receive", f"echo try >> {tmp_path}/tries; echo protected branch >&2; exit 1")
    with pytest.raises(DocbuildError) as caught:
        work.publish("v1.0")
    assert caught.value.code == "push-refused" and "protected branch" in caught.value.details
    assert (tmp_path / "tries").read_text() == "try\n" and not work.tip()


def test_an_unreachable_remote_is_not_an_empty_site(work, other, remote, caplog):
    other.publish("v1.0")
    bundle = work.bundle("main")
    remote.root.rename(remote.root.with_name("away"))
    for attempt in (lambda: work.publish(bundle, push=False), lambda: other.publish(bundle)):
        with pytest.raises(DocbuildError) as caught:
            attempt()
        assert caught.value.code == "remote-unreachable"
    assert not work.tip()
    assert [entry.name for entry in list_versions(other.project())] == ["1.0"] and "behind" in caplog.text


KILL_AT = """
    import os, signal, sys
    from docbuild import cli, git
    from docbuild.publish import objects, pack, remote

    owner, name = eval(sys.argv.pop(1)), sys.argv.pop(1)
    real = getattr(owner, name)

    def then_die(*args, **options):
        real(*args, **options)
        os.killpg(0, signal.SIGKILL)

    setattr(owner, name, then_die)
    cli.main()
    """


@pytest.mark.parametrize(
    "stage",
    [
        "remote.Remote fetch",
        "objects.Objects add_files",
        "pack.Pack _index",
        "pack.Pack save",
        "git.Git make_commit",
        "remote.Remote push",
        "hook refs/remotes/origin/gh-pages",
        "hook refs/heads/gh-pages",
    ],
)
def test_a_kill_leaves_the_branch_whole_and_the_next_run_works(work, other, remote, stage):
    work.publish("v1.0")
    other.publish("v1.9.0")
    bundle, (owner, name) = work.bundle("main"), stage.split()
    program = [sys.executable, "-c", textwrap.dedent(KILL_AT), owner, name]
    if owner == "hook":  # Dies while git holds its lock on that ref.
        work.hook("reference-transaction", f'if grep -q {name}; then rm "$0"; kill -9 0; fi')
        program = DOCBUILD
    command = [*program, "publish", "--push", "--from", bundle]
    killed = subprocess.run(command, cwd=work.root, start_new_session=True, capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert remote.versions().keys() <= remote.names() and {"1.0", "1.9.0"} <= remote.names()
    work.publish(bundle)
    assert list(remote.versions()) == ["main", "1.9.0", "1.0"] and remote.commits() == 3
    work.git("fsck")


def test_locks_are_cleared_where_refs_are_not_files(tmp_path):
    # A reftable repository after a kill, which not every git can make.
    Clone(tmp_path).write({"refs/heads": "", "reftable/tables.list.lock": "", "docbuild-busy": ""})
    with lock.locked(tmp_path, ["refs/heads/gh-pages", "reftable/tables.list"]):
        assert not (tmp_path / "reftable/tables.list.lock").exists()


def test_a_write_that_fails_as_on_a_full_disk_leaves_nothing_behind(work, remote):
    import resource

    work.publish("v1.0")
    bundle = work.bundle("main", {f"{number}.bin": os.urandom(30_000) for number in range(10)})
    starved = start(
        work, "--from", bundle, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99_000,) * 2)
    )
    assert "[system-error]" in starved.communicate()[1] and starved.returncode == 1
    assert remote.commits() == 1 and not list(work.root.glob(".git/objects/pack/tmp_*"))
    work.publish(bundle)
    assert "main" in remote.versions()


def test_a_push_whose_answer_is_lost_is_not_made_again(work, remote):
    commits = []
    for _ in range(3):
        commits.append(work.commit())
        work.publish("main")
    drop = 'cat >/dev/null; [ "$1" = committed ] || exit 0; rm "$0"; kill -9 $PPID'
    remote.hook("reference-transaction", drop)
    said = work.docbuild("rollback", "main", "--push").stderr
    assert remote.versions()["main"]["commit"] == commits[1] and remote.commits() == 4
    assert said.index(commits[2][:7]) < said.index(commits[1][:7])
    remote.hook("reference-transaction", drop)
    assert api.delete(work.project(), ["main"], how=PUSH).outcome.pushed and not remote.versions()
