"""A publishing branch, bundles and a baseline of format 1 open whole, and every command works on them."""

import hashlib
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from docbuild import api
from released.frozen import SAMPLES
from support import Repo, read_tree

PUSH = api.ChangeOptions(push=True)
OPTIONS = api.BuildOptions(venv=Path(sys.prefix))
RELEASE, BRANCH, BASELINE = (
    SAMPLES / name for name in ("release.zip", "branch.zip", "docbuild-baseline.json")
)
MANIFEST = json.loads((SAMPLES / "docbuild.json").read_bytes())
STORED = {entry["name"]: entry for entry in MANIFEST["versions"]}
#: The tip of `gh-pages` in the sample.
SAMPLE = "ccfe5a337fe8143346abfdc969e7602c9f3318e3"
#: All that the sample's branch holds, apart from the root files that docbuild derives anew.
CONTENTS = {*STORED, "dev", "stable", "lts", "old", "mirror", "robots.txt"}
#: What a version's record means by leaving a key out.
LEFT_OUT = {"ref": "", "date": "", "shared": False, "digest": "", "title": "", "properties": {}}
ADDED_BY_DOCBUILD = re.compile(r"<!--docbuild:.*?<!--/docbuild-->", re.DOTALL)


def listed(clone, **flags):
    return {entry.name: entry for entry in api.list_versions(api.open_project(clone.root, **flags))}


def as_stored(entry):
    """A listed version in the form of the sample's manifest."""
    record = {key: getattr(entry, key) for key in STORED["main"] | LEFT_OUT} | {"aliases": [*entry.aliases]}
    return {key: value for key, value in record.items() if (key, value) not in LEFT_OUT.items()}


def assert_untouched(clone, but=()):
    """The other versions have the sample's bytes and records, and its history is still there."""
    kept = sorted(CONTENTS - set(but))
    versions = [name for name in kept if name in STORED]
    kept += [f"_docbuild/packages/{name}.json" for name in versions if STORED[name]["commit"]]
    assert clone.oids(*kept) == clone.oids(*kept, commit=SAMPLE)
    entries = listed(clone)
    for name in versions:
        record = as_stored(entries[name])
        for side in (record, stored := dict(STORED[name])):
            side["aliases"] = [alias for alias in side["aliases"] if alias not in but]
        assert record == stored
    assert clone.remote.git("merge-base", SAMPLE, "gh-pages") == SAMPLE


def stamps(page):
    return re.findall(r'<meta name="docbuild:version" content="([^"]*)"', page)


def test_the_samples_are_the_ones_that_the_release_wrote():
    checksums = {
        "branch.zip": "ead4835a4e29562e",
        "docbuild-baseline.json": "56dee3b62093b355",
        "docbuild.json": "f7d58ddfc1a1b070",
        "release.zip": "0ec75dcfe466da70",
        "repository.bundle": "fbc35241de15d17e",
    }
    for name, checksum in checksums.items():
        assert hashlib.sha256((SAMPLES / name).read_bytes()).hexdigest().startswith(checksum), name


def test_every_version_is_listed_with_all_that_was_recorded(clone):
    assert [as_stored(entry) for entry in listed(clone).values()] == MANIFEST["versions"]
    keys = "name", "version", "commit", "aliases"
    assert [[item[key] for key in keys] for item in clone.json("list")] == [
        [entry[key] for key in keys] for entry in MANIFEST["versions"]
    ]
    assert api.plan(api.open_project(clone.root)) == {"v1.2": "1.2"}


def test_published_versions_can_be_compared(clone):
    changes = clone.json("diff", "--published", "lts", "stable")
    assert [changes["pages"][key] for key in ("added", "removed", "changed")] == [
        ["guide.html"],
        ["tutorial.html"],
        ["api.html", "index.html"],
    ]
    assert (changes["api"]["added"], changes["api"]["changed"]) == (["shapes.volume"], ["shapes.area"])
    # These three differ in one sentence, and in stamps of three kinds.
    for name in "next", "pr-7":
        found = api.diff_published(api.open_project(clone.root), "main", name)
        assert [page.path for page in found.pages_changed] == ["index.html"]


def test_publishing_beside_old_versions_changes_none_of_their_bytes(clone):
    api.publish(api.open_project(clone.root), ["v1.2"], how=PUSH, options=OPTIONS)
    assert_untouched(clone, but=["stable"])
    assert clone.oids("stable") == clone.oids("1.2") and "third release" in clone.published("1.2/index.html")
    # The root files are still known as docbuild's own, so they follow.
    for path in "versions.html", "versions.json", "switcher.json", "llms.txt", "_docbuild/site.json":
        assert "1.2" in clone.published(path), path
    adopted = {
        "version": "0.9",
        "title": "0.9 (legacy)",
        "aliases": ["old"],
        "properties": {"supported": False},
    }
    assert adopted in json.loads(clone.published("versions.json"))


def test_a_ci_checkout_keeps_what_the_manifest_says_of_the_site(clone, tmp_path):
    job = Repo(tmp_path / "job")
    clone.git("clone", "-q", "--depth=1", "--no-tags", clone.remote.root.as_uri(), job.root)
    job.docbuild("alias", "latest", "1.1", "--push")
    assert clone.oids("latest") == clone.oids("1.1")
    assert_untouched(clone, but=["latest"])
    manifest = json.loads(clone.published("docbuild.json"))
    for key in "title", "url", "default_branch", "redirects", "alias_style", "stable_pinned":
        assert manifest[key] == MANIFEST[key], key


def test_a_new_commit_is_compared_with_the_old_publication(clone):
    done = api.publish_bundles(api.open_project(clone.root), [BRANCH], how=PUSH)
    changes = done.versions[0].changes
    assert "index.html" in changes.changed and changes.added == changes.removed == ()
    assert clone.oids("dev") == clone.oids("main")
    assert_untouched(clone, but=["main", "dev"])


def test_an_older_commit_does_not_replace_the_old_publication(clone):
    placement = api.Placement(name="main")
    done = api.publish(api.open_project(clone.root), ["v1.1^0"], placement=placement, options=OPTIONS)
    assert [version.status for version in done.versions] == ["skipped"]


def test_a_site_under_a_prefix_keeps_its_chosen_stable_and_its_redirects(clone):
    flags = {"prefix": "mirror", "aliases": "redirect", "url": "https://example.org/shapes/mirror/"}
    api.publish_bundles(api.open_project(clone.root, **flags), [RELEASE], how=PUSH)
    aliases = {name: entry.aliases for name, entry in listed(clone, **flags).items()}
    assert aliases == {"1.2": (), "1.1": (), "1.0": ("stable",)}
    assert "../../1.0/api/" in clone.published("mirror/stable/api/index.html")
    old = "mirror/1.0", "mirror/1.1", "mirror/stable/objects.inv"
    assert clone.oids(*old) == clone.oids(*old, commit=SAMPLE)
    assert_untouched(clone, but=["mirror"])


def test_aliases_move(clone):
    api.alias(api.open_project(clone.root), "lts", "1.1", how=PUSH)
    assert clone.oids("lts") == clone.oids("1.1") and set(listed(clone)["1.1"].aliases) == {"stable", "lts"}
    assert_untouched(clone, but=["lts"])


@pytest.mark.parametrize(
    ("name", "words", "aliases"),
    [("main", "First draft", ["dev"]), ("next", "First plan", []), ("withdrawn", "first release", [])],
    ids=["after an old rollback", "shared stamp", "deleted"],
)
def test_rollback_reads_the_old_history(clone, name, words, aliases):
    earlier = clone.remote.git("log", "--format=%H", f"--grep=^Publish {name} ", SAMPLE).split()[-1]
    api.rollback(api.open_project(clone.root), name, how=PUSH)
    paths = name, f"_docbuild/packages/{name}.json"
    assert clone.oids(*paths) == clone.oids(*paths, commit=earlier)
    assert words in clone.published(f"{name}/index.html")
    assert as_stored(listed(clone)[name]) in json.loads(clone.published("docbuild.json", earlier))["versions"]
    assert_untouched(clone, but=[name, *aliases])


def test_an_old_restamp_is_no_publication_to_roll_back(clone):
    with pytest.raises(api.DocbuildError) as caught:
        api.rollback(api.open_project(clone.root), "0.9")
    assert caught.value.code == "no-previous"


def test_restamp_replaces_the_old_labels_and_nothing_else(clone):
    head = '<meta name="counted">'
    done = api.restamp(api.open_project(clone.root, head=head), how=PUSH)
    assert set(done.names) == set(STORED)
    paths = clone.remote.git("diff", "--name-only", SAMPLE, "gh-pages", "--", *STORED).split()
    assert {f"{name}/index.html" for name in STORED} <= set(paths)
    for path in paths:
        old, new = clone.published(path, SAMPLE), clone.published(path)
        assert len(stamps(new)) == 1 and stamps(new) == stamps(old), path
        assert new.count(head) == new.count("docbuild.js") == 1, path
        assert ADDED_BY_DOCBUILD.sub("", new) == ADDED_BY_DOCBUILD.sub("", old), path
    assert "noindex" in clone.published("pr-7/index.html")
    assert clone.oids("dev", "stable", "lts", "old") == clone.oids("main", "1.1", "1.0", "0.9")


def test_republish_builds_the_recorded_commit_with_the_recorded_packages(clone):
    # Without this date, resolving the packages anew would give other versions.
    project = api.open_project(clone.root, resolve_date="today", sphinx={"project": "Figures"})
    done = api.republish(project, ["dev"], how=PUSH)
    assert [(one.name, one.status) for one in done.versions] == [("main", "published")]
    page = clone.published("main/index.html")
    assert "Figures" in page and "Second draft" in page and stamps(page) == [STORED["main"]["stamp"]]
    old, new = (
        json.loads(clone.published("_docbuild/packages/main.json", at)) for at in (SAMPLE, "gh-pages")
    )
    assert new["packages"] == old["packages"]
    assert_untouched(clone, but=["main", "dev"])


def test_delete_and_prune(clone):
    project = api.open_project(clone.root)
    api.delete(project, ["1.1", "old"], how=PUSH)
    assert api.prune(project, previews=True, how=PUSH).names == ("pr-7",)
    left = clone.remote.git("ls-tree", "-r", "--name-only", "gh-pages").split()
    assert [path for path in left if re.match(r"(_docbuild/\w+/)?(1\.1|old|pr-7)\b", path)] == []
    assert clone.oids("stable") == clone.oids("1.0")
    assert_untouched(clone, but=["1.1", "old", "pr-7", "stable"])


@pytest.mark.parametrize(
    ("bundle", "name", "stamp", "date"),
    [(RELEASE, "1.2", "1.2", "2025-03-10"), (BRANCH, "main", "1.2+9cf2cf9", "2025-03-11")],
    ids=["release", "branch"],
)
def test_a_bundle_is_published_whole(clone, tmp_path, bundle, name, stamp, date):
    clone.docbuild("publish", "--from", bundle, "--push")
    with zipfile.ZipFile(bundle) as archive:
        record = json.loads(archive.read("bundle.json"))
        files = {path.removeprefix("html/"): archive.read(path) for path in archive.namelist()[1:]}
    entry, revision = listed(clone)[name], record["revision"]
    assert entry.stamp == stamp
    for key in "kind", "ref", "commit", "date":
        assert getattr(entry, key) == revision[key], key
    packages = json.loads(clone.published(f"_docbuild/packages/{name}.json"))
    assert (packages["python"], packages["packages"]) == (record["python"], record["packages"])

    clone.remote.git("worktree", "add", "-q", "--detach", tmp_path / "site", "gh-pages")
    published = read_tree(tmp_path / "site" / name)
    assert published["objects.inv"] == files.pop("objects.inv")
    for path, data in files.items():
        text = data.decode()
        for placeholder in record["placeholders"]:
            text = text.replace(placeholder["token"], placeholder["value"])
        assert ADDED_BY_DOCBUILD.sub("", published[path].decode()) == text, path
    for path in "index.html", "api.html", "guide.html":
        page = published[path].decode()
        assert stamps(page) == [stamp] and f"Release {stamp} of {date}" in page, path


def test_a_bundle_can_be_published_with_a_shared_stamp(clone):
    api.publish_bundles(api.open_project(clone.root, stamp="shared"), [BRANCH], how=PUSH)
    values = json.loads(clone.published("main/_static/docbuild-stamp.json"))
    assert values["stamp"] == "1.2+9cf2cf9" and "2025-03-11" in values.values()
    assert stamps(clone.published("main/index.html")) == ["main"]


def test_the_baseline_excuses_its_findings_and_no_others(clone):
    clone.git("checkout", "-q", "faults")
    shutil.copy(BASELINE, clone.root)
    # The project's `resolve-date` gives it the Sphinx whose wording of warnings the baseline holds.
    result = api.check(api.open_project(clone.root))
    assert (result.findings, result.accepted, result.fixed) == ((), 8, 0)

    guide = (clone.root / "docs/guide.rst").read_text(encoding="utf-8")
    clone.write({"docs/guide.rst": f".. This moves every line.\n\n{guide}\nA third :ref:`nowhere`.\n"})
    (finding,) = clone.json("check", status=1)
    assert (finding["check"], finding["path"]) == ("warnings", "docs/guide.rst")
    assert "nowhere" in finding["message"]
