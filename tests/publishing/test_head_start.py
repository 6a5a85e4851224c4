"""Files that are stamped while Sphinx works are used only where the build gives the very same."""

import sys
from pathlib import Path

import pytest

from docbuild import api, cache, stamp
from docbuild.pipeline.editing.new_version import NewVersion
from support import LIBRARY

# The build waits for the head start, which on so small a site would come too late.
WAITS = """
import ctypes, time
def wait(*_):
    for _ in range(600):
        if ctypes.CDLL(None).access(MARK, 0) == 0:
            return
        time.sleep(0.05)
def setup(app):
    app.connect("build-finished", wait)
"""


@pytest.fixture
def merge(repo, tmp_path, monkeypatch):
    """Publishes a commit, and returns the files that were stamped after the build."""
    mark, late = tmp_path / "stamped", []
    read, stamp_files = stamp.Stamper.read, NewVersion.stamp_files

    def reading(stamper, path):
        late.append(path)
        return read(stamper, path)

    def stamping(*args):
        late.clear()
        found = stamp_files(*args)
        mark.touch()
        return found

    def publish(files, clean=False):
        if files:
            repo.commit(files)
            mark.unlink()
        options = api.BuildOptions(venv=Path(sys.prefix), clean=clean)
        placement = api.Placement(force=clean)
        changed = api.publish(
            api.open_project(repo.root), options=options, placement=placement
        ).outcome.changed
        return set(late) if changed else None

    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(stamp.Stamper, "read", reading)
    monkeypatch.setattr(NewVersion, "stamp_files", stamping)
    repo.commit({"docs/conf.py": LIBRARY["docs/conf.py"] + WAITS.replace("MARK", repr(bytes(mark)))})
    mark.touch()
    assert "api.html" in publish({})
    return publish


def test_only_what_changed_is_stamped_after_the_build(repo, merge):
    late = merge({"docs/index.rst": LIBRARY["docs/index.rst"] + "\nNew words.\n"})
    assert late == {"index.html", "_sources/index.rst.txt", "searchindex.js"}
    assert repo.git("rev-parse", "--short=7", "HEAD") in repo.git("show", "gh-pages:main/api.html")
    assert merge({}, clean=True) is None
    repo.git("fsck", "--strict")


def test_a_damaged_file_in_the_cache_is_not_published(repo, merge):
    pages = [
        path
        for path in cache.root().glob("*/checkouts/*/pages/objects/*")
        if b"<title>API" in path.read_bytes()
    ]
    assert len(pages) == 1
    pages[0].write_bytes(pages[0].read_bytes().replace(b"a rectangle", b"a wrong one"))
    assert "api.html" in merge({"docs/index.rst": LIBRARY["docs/index.rst"] + "\nNew words.\n"})
    assert "a rectangle" in repo.git("show", "gh-pages:main/api.html")
    assert merge({}, clean=True) is None
