"""Which tags are the project's releases, and which of them is stable."""

import pytest

from docbuild import api
from docbuild.errors import DocbuildError
from sites import PUSH, Clone
from support import LIBRARY


def tagged(folder, tags):
    repo = Clone.create(folder / "shapes", LIBRARY)
    for day, tag in enumerate(tags.split(), 1):
        repo.commit(tag=tag, date=f"2024-01-{day:02}T00:00:00Z")
    return repo


@pytest.mark.parametrize(
    ("tags", "others", "stable"),
    [
        ("0.9 v1.0 rel-1.1 shapes-1.2 release/1.3rc1", "", "1.2"),
        ("v1.0 js/v3.0 plugin-4.0 20240501", "js/v3.0 plugin-4.0 20240501", "1.0"),
        ("shapes/v1.0 rust/v2.0 shapes-cli-3.0", "rust/v2.0 shapes-cli-3.0", "1.0"),
        ("v1.0 nightly-2024.01.15 before-black-23.1", "nightly-2024.01.15 before-black-23.1", "1.0"),
        ("2022.1 2023.1 1.0 1.1", "", "1.1"),
        ("0.9 2023.1", "", "2023.1"),
        ("v2.0.0 v2.0.0+cuda v2", "", "2.0.0"),
    ],
)
def test_naming_schemes(tmp_path, tags, others, stable):
    repo = tagged(tmp_path, tags)
    planned = api.plan(repo.project())
    assert set(planned) == set(tags.split()) - set(others.split())
    repo.publish(*planned, push=False)
    assert repo.aliases() == {"stable": stable} and not api.plan(repo.project())


def test_two_series_that_are_not_named_for_the_project_need_a_choice(tmp_path):
    repo = tagged(tmp_path, "app-1.0 lib-2.0 app-1.1 lib-2.1")
    with pytest.raises(DocbuildError, match="Publish one of the project's own tags"):
        api.plan(repo.project())
    repo.publish("app-1.0", push=False)
    repo.commit(tag="lib-1.1")
    assert list(api.plan(repo.project(), only_new=True)) == ["app-1.1"]
    assert list(api.plan(repo.project(), include_published=True)) == ["app-1.0", "app-1.1"]


def test_another_series_takes_stable_only_by_force(work, remote):
    work.publish("v1.0")
    for tag in ("plugin-3.0", "plugin-3.1"):
        work.commit(tag=tag)
    with pytest.raises(DocbuildError, match="add --force once") as caught:
        work.publish("plugin-3.0")
    assert caught.value.code == "ambiguous-tags"
    work.publish("plugin-3.0", name="plugin")
    assert remote.aliases() == {"stable": "1.0"}
    work.publish("plugin-3.0", force=True)
    work.publish("plugin-3.1")
    assert remote.aliases() == {"stable": "3.1"}


def test_another_components_tag_does_not_start_the_site(work, remote, monkeypatch):
    work.commit(tag="plugin-3.0")
    monkeypatch.setenv("GITHUB_REF", "refs/tags/plugin-3.0")
    with pytest.raises(DocbuildError, match=r"This project has the release v2\.0rc1"):
        api.publish(work.project(), how=PUSH)


def test_a_higher_number_from_an_earlier_scheme_is_not_new(tmp_path):
    repo = tagged(tmp_path, "2022.1 2023.1 1.0 1.1")
    repo.publish("2022.1", "1.0", push=False)
    assert list(api.plan(repo.project(), only_new=True)) == ["1.1"]


def test_a_release_that_was_taken_back_is_not_new(work):
    flags = {"name": "{major}.{minor}"}
    for tag in ("v1.9.0", "v1.9.1", "v1.10.0"):
        work.publish(tag, flags=flags)
    api.delete(work.project(), ["1.10"], how=PUSH)
    api.rollback(work.project(), "1.9", how=PUSH)
    assert list(api.plan(work.project(**flags), only_new=True)) == ["v2.0rc1"]
    assert "v1.9.1" in api.plan(work.project(**flags))


def test_an_adopted_folder_is_not_replaced_by_a_lower_patch(work, remote):
    remote.by_hand({"1.9/objects.inv": "", "1.9/_static/documentation_options.js": "{ VERSION: '1.9.1', }"})
    api.adopt(work.project(), how=PUSH)
    for tag, status in {"v1.9.0": "skipped", "v1.9.1": "published"}.items():
        assert work.publish(tag, flags={"name": "{major}.{minor}"}).versions[0].status == status
