"""A remote with tagged history, and clones of it."""

import shutil

import pytest

from github import Actions, Api
from sites import Clone
from support import LIBRARY, Repo

TAGS = ("v1.0", "v1.9.0", "v1.9.1", "v1.10.0", "v2.0rc1")


@pytest.fixture(scope="session")
def history(isolated, tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("history") / "shapes", LIBRARY)
    for number, tag in enumerate(TAGS):
        repo.commit({"notes.txt": tag}, tag=tag, date=f"2024-01-0{number + 1}T00:00:00Z")
    repo.commit({"notes.txt": "next"}, date="2024-02-01T00:00:00Z")
    remote = repo.add_remote()
    remote.git("gc", "-q")
    return remote.root


@pytest.fixture
def remote(history, tmp_path):
    return Clone(shutil.copytree(history, tmp_path / "remote.git"))


@pytest.fixture
def work(remote, tmp_path):
    return Clone.of(remote, tmp_path / "wörk copy")


@pytest.fixture
def other(remote, tmp_path):
    return Clone.of(remote, tmp_path / "other")


@pytest.fixture
def ci(remote, tmp_path):
    """Call it for a checkout as CI makes it: one commit deep, detached, with no tags."""

    def checkout(name="ci"):
        clone = Clone.of(remote, tmp_path / name, "--depth=1", "--no-tags")
        clone.git("checkout", "-q", "--detach")
        return clone

    return checkout


@pytest.fixture
def actions(remote, tmp_path):
    """GitHub, as the workflows that the remote holds meet it."""
    with Api(remote).serving() as api:
        yield Actions(remote, api, tmp_path / "runner")
