"""Manifests and bundles: they survive a rewrite, and anything damaged or hostile is refused."""

import json
import re
import stat
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from docbuild.errors import DocbuildError
from docbuild.pipeline.building import bundle
from docbuild.pipeline.list import list_versions
from docbuild.site import foreign, storage
from docbuild.site.rootfiles import root_files
from released.frozen import SAMPLES
from support import read_tree

BUNDLE, MANIFEST = SAMPLES / "release.zip", SAMPLES / "docbuild.json"

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
values = st.recursive(
    scalars | st.sampled_from(["..", "stable", "release", "9" * 5000, "0001-01-01T00:00+23:00"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@st.composite
def altered(draw, document):
    """A JSON document with one value, at any depth, replaced."""
    if isinstance(document, dict | list) and document and draw(st.integers(0, 9)):
        key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
        copy = document.copy()
        copy[key] = draw(altered(document[key]))
        return copy
    return draw(values)


def repacked(target, changes, mode=stat.S_IFREG):
    with zipfile.ZipFile(BUNDLE) as old, zipfile.ZipFile(target, "w") as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | changes).items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (mode if name in changes else stat.S_IFREG) << 16
            new.writestr(member, data)
    return target


def record(**changes):
    return json.loads(zipfile.Path(BUNDLE, "bundle.json").read_text()) | changes


def test_what_was_read_can_be_written_again(tmp_path):
    manifest = storage.load_manifest(MANIFEST.read_bytes())
    assert storage.load_manifest(storage.dump_manifest(manifest)) == manifest
    with bundle.read(BUNDLE) as build:
        files = read_tree(build.rendered.folder)
        bundle.write(build, tmp_path / "one")
    with bundle.read(tmp_path / "one") as build:
        assert "index.html" in files and read_tree(build.rendered.folder) == files
        bundle.write(build, tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (b"", "damaged-manifest"),
        (b'{"format": 1}', "damaged-manifest"),
        (b"[" * 100_000, "damaged-manifest"),
        (MANIFEST.read_bytes().replace(b'"name": "1.0"', b'"name": "../blog"'), "damaged-manifest"),
        (MANIFEST.read_bytes() + b" " * storage.MAX_BYTES, "damaged-manifest"),
        (None, "damaged-manifest"),
        (b'{"format": 2}', "newer-manifest"),
    ],
    ids=["empty", "no versions", "deep", "outside", "large", "missing", "newer"],
)
def test_a_bad_manifest_is_never_an_empty_site(work, remote, text, code):
    remote.by_hand({"docbuild.json": text, "_docbuild/site.json": "{}", "1.0/index.html": "Page"})
    for attempt in (lambda: work.publish("main", force=True), lambda: list_versions(work.project())):
        with pytest.raises(DocbuildError) as caught:
            attempt()
        assert caught.value.code == code
    assert remote.commits() == 1


@settings(max_examples=100)
@given(altered(json.loads(MANIFEST.read_text())))
def test_any_manifest_is_refused_or_usable(document):
    try:
        manifest = storage.load_manifest(json.dumps(document).encode())
    except DocbuildError as error:
        assert error.code in ("damaged-manifest", "newer-manifest")
    else:
        assert storage.load_manifest(storage.dump_manifest(manifest)).aliases == manifest.aliases
        listed = json.loads(root_files(manifest.following_releases())["versions.json"])
        assert sorted(one["version"] for one in listed) == sorted(one["name"] for one in document["versions"])


MIKE = {"version": "1.0", "title": "One", "aliases": ["latest"], "properties": {"hidden": True}}


def is_text(value):
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def is_mikes(item):
    return (
        isinstance(item, dict)
        and isinstance(item.get("properties"), dict | None)
        and isinstance(item.get("aliases"), list | None)
        and all(map(is_text, [item.get("version"), item.get("title"), *(item.get("aliases") or [])]))
    )


@given(altered([MIKE]))
@example([MIKE])
@example([MIKE | {"title": "\ud800"}])
@example([MIKE | {"aliases": "latest"}])
def test_a_list_of_versions_is_read_whole_if_it_is_mikes_and_else_not_at_all(document):
    found = foreign.mike_versions(json.dumps(document).encode())
    if not (isinstance(document, list) and all(map(is_mikes, document))):
        assert found is None
        return
    read = [[name, one.title, one.aliases, one.properties] for name, one in found.items()]
    written = [
        [item["version"], item["title"], item["aliases"] or [], item["properties"] or {}] for item in document
    ]
    # As JSON, since NaN does not equal itself.
    assert json.dumps(read) == json.dumps(written)


@settings(max_examples=300)
@given(st.integers(0, BUNDLE.stat().st_size - 1), st.none() | st.integers(0, 255))
def test_a_damaged_bundle_is_refused_or_intact(tmp_path_factory, place, byte):
    data, path = BUNDLE.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(data[:place] if byte is None else data[:place] + bytes([byte]) + data[place + 1 :])
    with bundle.read(BUNDLE) as sound:
        files = read_tree(sound.rendered.folder)
    try:
        with bundle.read(path) as build:
            assert read_tree(build.rendered.folder) == files
    except DocbuildError as error:
        assert error.code == "bad-bundle"


@settings(max_examples=200)
@given(altered(record()))
@example(record())
def test_any_bundle_record_is_refused_or_usable(tmp_path_factory, document):
    path = repacked(tmp_path_factory.getbasetemp() / "altered.zip", {"bundle.json": json.dumps(document)})
    try:
        with bundle.read(path) as build:
            assert storage.COMMIT.fullmatch(build.revision.commit) and "\n" not in build.rendered.stamp
    except DocbuildError as error:
        assert error.code in ("bad-bundle", "newer-bundle") and json.dumps(document) != json.dumps(record())


MULTIPLYING = [
    {"token": "aaaa", "value": "bbbb" * 60, "kind": "other"},
    {"token": "bbbb", "value": "c" * 240, "kind": "other"},
]


@pytest.mark.parametrize(
    ("changes", "mode", "fault"),
    [
        *(
            ({name: "x"}, stat.S_IFREG, "outside")
            for name in ("html/../x", "/x", "html//x", "html/..\\x", "x")
        ),
        ({"html/.Git/config": "x"}, stat.S_IFREG, "git reserves"),
        ({"html/api.html/below": "x"}, stat.S_IFREG, "twice"),
        ({"html/link": "../elsewhere"}, stat.S_IFLNK, "link"),
        ({"html/big": bytes(20_000)}, stat.S_IFREG, "4 GiB"),
        ({"bundle.json": json.dumps(record(packages=["--index-url=x"]))}, stat.S_IFREG, "not a package"),
        ({"bundle.json": json.dumps(record(placeholders=MULTIPLYING))}, stat.S_IFREG, "placeholders"),
    ],
)
def test_a_hostile_bundle_is_refused(tmp_path, monkeypatch, changes, mode, fault):
    monkeypatch.setattr(bundle, "MAX_BYTES", 10_000)
    with pytest.raises(DocbuildError, match=fault), bundle.read(repacked(tmp_path / "b.zip", changes, mode)):
        pass


def test_a_previews_name_and_kind_come_from_the_trusted_job(work, remote, monkeypatch):
    work.publish("v1.0")
    release = remote.oid("1.0")
    forged = work.bundle("main", kind="release", ref="v1.0", name="1.0", version="99.0")
    with pytest.raises(DocbuildError, match=r"but v1\.0 is"):
        work.publish(forged)
    with pytest.raises(DocbuildError, match="may not choose its own name"):
        work.publish(work.bundle("main", kind="preview", name="main"))
    with pytest.raises(DocbuildError, match="working tree with changes"):
        work.publish(work.bundle("main", dirty=True))
    work.publish(forged, name="pr-5")
    monkeypatch.setenv("GITHUB_REF", "refs/pull/6/merge")
    work.publish(forged)
    assert {name: entry["kind"] for name, entry in remote.versions().items()} == {
        "1.0": "release",
        "pr-5": "preview",
        "pr-6": "preview",
    }
    assert remote.oid("stable") == release and "noindex" in remote.show("pr-6/index.html")
