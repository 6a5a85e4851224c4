"""The history on the publishing branch, as versions come and go."""

import json
import shutil

import pytest

import releases
from sites import Clone
from support import VENV, Repo

TAGS = ("v1.0", "v1.1", "v1.2", "v1.3", "v2.0", "main")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    repo = releases.create(folder / "shapes")
    for tag in TAGS:
        repo.docbuild("html", tag, "--bundle", folder / tag, *VENV)
    return folder


@pytest.fixture
def clone(built, tmp_path):
    repo = Clone(shutil.copytree(built / "shapes", tmp_path / "shapes"))
    repo.put = lambda *tags, **how: repo.publish(*(built / tag for tag in tags), push=False, **how)
    return repo


def steps(repo, name):
    found = repo.git("grep", "-h", f'"name":"shapes.{name}"', "gh-pages", "--", "_docbuild/history/pages")
    line = found.splitlines()[0].removeprefix("[[").rstrip("],")
    rows = json.loads(f"[{line.removeprefix('[')}]")
    return [
        (step.pop("in"), step.pop("how"), *(step.get(key) for key in ("added", "since") if key in step))
        for step in rows
    ]


def timeline(repo):
    return {stop["name"]: stop["direct"] for stop in json.loads(repo.show("_docbuild/site.json"))["history"]}


def test_a_new_release_changes_no_old_one_and_deleting_corrects_the_history(clone):
    clone.put("v1.0")
    assert "history" not in clone.names("_docbuild")
    clone.put("v1.1", "v1.2")
    old, history = [clone.oid(name) for name in ("1.0", "1.1", "1.2")], clone.oid("_docbuild/history")
    assert steps(clone, "volume") == [("1.1", "added")]
    clone.put("v2.0")
    assert [clone.oid(name) for name in ("1.0", "1.1", "1.2")] == old
    assert timeline(clone) == {"1.0": True, "1.1": True, "1.2": True, "2.0": False}
    assert steps(clone, "legacy") == [("1.0", "placed"), ("2.0", "removed")]

    clone.docbuild("delete", "2.0")
    assert clone.oid("_docbuild/history") == history
    clone.docbuild("delete", "1.1")
    assert (steps(clone, "volume"), timeline(clone)) == ([("1.2", "added")], {"1.0": True, "1.2": False})
    clone.docbuild("rollback", "1.1")
    assert clone.oid("_docbuild/history") == history


def test_rolling_back_a_replaced_version_corrects_the_history(clone):
    clone.put("v1.0", "v1.1")
    history = clone.oid("_docbuild/history")
    clone.put("v1.3", name="1.1")
    assert steps(clone, "angle") == [("1.1", "added")]
    clone.docbuild("rollback", "1.1")
    assert clone.oid("_docbuild/history") == history


def test_a_shallow_clone_learns_of_missing_releases_from_the_remote(clone, built, tmp_path):
    shallow = Clone.of(clone.add_remote(), tmp_path / "ci", "--depth=1", "--no-tags")
    for tag in ("v1.1", "v1.2", "v2.0"):
        shallow.publish(built / tag)
    assert timeline(Clone(tmp_path / "shapes-remote.git")) == {"1.1": True, "1.2": True, "2.0": False}


def test_a_folder_for_a_series_needs_none_of_its_earlier_releases(clone):
    clone.put("v1.0", name="0.9")
    clone.put("v1.3", name="1")
    assert json.loads(clone.show("_docbuild/site.json"))["history"][1] == {
        "name": "1",
        "release": "1",
        "direct": True,
    }


def test_adopted_versions_take_part_and_restamping_adds_their_parameters(clone, built):
    remote = Clone(clone.add_remote().root)
    clone.docbuild("html", "v1.0", *VENV)
    pages = (path for path in (clone.root / "_build/html").rglob("*") if path.is_file())
    remote.by_hand(
        {f"1.0/{path.relative_to(clone.root / '_build/html')}": path.read_bytes() for path in pages}
    )
    clone.docbuild("adopt")
    clone.put("v1.1", "v2.0")
    assert steps(clone, "volume") == [("1.1", "added")]
    assert steps(clone, "area") == [("1.0", "placed"), ("2.0", "changed")]
    clone.docbuild("restamp", "1.0")
    assert steps(clone, "area")[1] == ("1.1", "changed", ["unit"])


def test_a_hotfix_leaves_the_default_branch_in_the_history(clone):
    clone.put("v2.0", "main")
    clone.git("switch", "-q", "--detach", "v2.0")
    clone.commit(tag="v2.0.1", date="2099-01-01T00:00Z")
    clone.docbuild("publish", "v2.0.1", *VENV)
    assert steps(clone, "fresh") == [("main", "added")]


def test_history_can_be_turned_off_and_on(clone):
    clone.put("v1.0", "v1.1")
    history = clone.oid("_docbuild/history")
    clone.commit({"docbuild.toml": "history = false"})
    clone.docbuild("restamp", "--all")
    assert ("history" in clone.names("_docbuild"), timeline(clone)) == (False, {})
    clone.commit({"docbuild.toml": ""})
    clone.docbuild("restamp", "--all")
    assert clone.oid("_docbuild/history") == history


def test_a_damaged_record_gives_way_to_the_inventory(clone, built):
    remote = Clone(clone.add_remote().root)
    clone.publish(built / "v1.0")
    remote.by_hand({"_docbuild/api/1.0.json": '{"format": 1, "objects": {"a": 1}, "links": {}}'})
    clone.publish(built / "v1.1")
    assert steps(remote, "volume") == [("1.1", "added")]


def test_the_site_does_not_give_away_undocumented_names(clone):
    clone.put("v1.0")
    assert "hidden" not in clone.show("_docbuild/api/1.0.json")


def test_since_lists_what_is_new_and_has_no_note(tmp_path):
    repo = Repo.create(tmp_path / "shapes", releases.files(0))
    assert "no earlier release" in repo.docbuild("check", "--only", "since", *VENV).stderr
    repo.git("tag", "v1.0")
    more = '''

class Plane:
    """Flat.

    .. versionadded:: 1.1
    """

    def tilt(self):
        """Lean."""
'''
    code = releases.files(1)["src/shapes/__init__.py"].replace(
        "def total_area(*parts)", "def total_area(*parts, mode=0)"
    )
    code = code.replace(
        "Add up several.\n\n", "Add up several.\n\n    :param mode: How.\n\n        .. versionadded:: 1.1\n"
    )
    repo.write({"src/shapes/__init__.py": code + more})
    expected = [
        ("def area", "the new parameter `unit` of shapes.area has no `versionadded` or `versionchanged`"),
        ("def volume", "the new function shapes.volume has no `versionadded`"),
        ("def scale", "the new parameter `centre` of shapes.scale has no `versionadded` or `versionchanged`"),
    ]

    def found(*args, status=1):
        findings = repo.json("check", *args, *VENV, status=status)
        return [(code.splitlines()[each["line"] - 2].partition("(")[0], each["message"]) for each in findings]

    assert found("--only", "since") == expected
    assert found(status=0) == []
    repo.docbuild("publish", "v1.0", *VENV)
    repo.write({"docbuild.toml": "check.since = true"})
    assert found() == expected


def test_since_gives_the_line_of_an_object_in_any_language(repo):
    repo.git("tag", "v1.0")
    entries = [
        "c:function:: int first(int second)",
        "c:var:: char *second",
        "cpp:function:: void geo::third()",
        "option:: -f, --fourth-too",
        "option:: --fourth <n>",
        "envvar:: FIFTH",
        "py:function:: sixth()",
    ]
    repo.write({"docs/api.rst": "API\n===\n" + "".join(f"\n.. {each}\n" for each in entries)})
    found = repo.json("check", "--only", "since", *VENV, status=1)
    lines = {each["message"].split()[3]: each["line"] for each in found if each["path"] == "docs/api.rst"}
    assert lines == {
        "first": 4,
        "second": 6,
        "geo::third": 8,
        "-f": 10,
        "--fourth-too": 10,
        "--fourth": 12,
        "FIFTH": 14,
        "sixth": 16,
    }
