"""`docbuild.api` can still be called as it was, and its results have what they had."""

import inspect
import sys
from pathlib import Path

import pytest

from docbuild import api
from released.frozen import INTERFACE, SAMPLES, SampleClone

SIGNATURES, ATTRIBUTES = INTERFACE["signatures"], INTERFACE["attributes"]


def test_names():
    assert {*SIGNATURES, *ATTRIBUTES} - set(api.__all__) == set()
    assert issubclass(api.UsageError, api.DocbuildError) and issubclass(api.DocbuildError, Exception)


@pytest.mark.parametrize("name", SIGNATURES)
def test_each_released_call_means_the_same(name):
    released = inspect.signature(eval(f"lambda {SIGNATURES[name][1:-1]}: None", dict(vars(api))))
    today = dict(inspect.signature(getattr(api, name)).parameters)
    order = list(today)
    for position, old in enumerate(released.parameters.values()):
        assert old.name in today
        new = today.pop(old.name)
        if old.kind is old.KEYWORD_ONLY:
            assert new.kind in (new.KEYWORD_ONLY, new.POSITIONAL_OR_KEYWORD), old.name
        else:
            assert new.kind is old.kind, old.name
        if old.kind is old.POSITIONAL_OR_KEYWORD:
            assert order[position] == old.name
        if old.default is not old.empty:
            assert new.default == old.default, old.name
    # What is left was added later, so old calls do not give it.
    added = [new for new in today.values() if new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD)]
    assert [new.name for new in added if new.default is new.empty] == []


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """What each function returns."""
    clone = SampleClone.make(tmp_path_factory.mktemp("api"))
    clone.remote.git("branch", "mike", clone.remote.git("rev-list", "--max-parents=0", "gh-pages"))
    project, options = api.open_project(clone.root), api.BuildOptions(venv=Path(sys.prefix))
    return {
        "open_project": project,
        "build_html": api.build_html(project, "faults", options=options),
        "check": api.check(project, "faults", options, only=["links"]),
        "diff": api.diff(project, "v1.0", "v1.1", options),
        "diff_published": api.diff_published(project, "1.0", "1.1"),
        "list_versions": api.list_versions(project),
        "plan": api.plan(project),
        "publish": api.publish(project, ["v1.2"], options=options),
        "publish_bundles": api.publish_bundles(project, [SAMPLES / "branch.zip"]),
        "republish": api.republish(project, ["1.2"], options=options),
        "alias": api.alias(project, "latest", "1.1"),
        "delete": api.delete(project, ["latest"]),
        "rollback": api.rollback(project, "next"),
        "restamp": api.restamp(project),
        "prune": api.prune(project, previews=True),
        "adopt": api.adopt(api.open_project(clone.root, branch="mike")),
        "init": api.init(project, options),
        "write_workflows": api.write_workflows(project, "https://example.org/docbuild.git"),
    }


def test_functions_that_return_plain_values(results):
    assert results["plan"] == {"v1.2": "1.2"} and results["init"] == []
    assert results["open_project"].root / ".github/workflows/docs.yml" in results["write_workflows"]


def examples(results):
    """Objects of each class, from where a program would get them."""
    changes = [results["diff"], results["diff_published"]]
    publications = [results["publish"], results["publish_bundles"], results["republish"]]
    managed = [results[name] for name in ("alias", "delete", "rollback", "restamp", "prune", "adopt")]
    return {
        "ApiObject": [*changes[0].api_added, *changes[0].api_changed[0]],
        "BuildOptions": [api.BuildOptions()],
        "BuildWarning": results["build_html"].warnings,
        "ChangeOptions": [api.ChangeOptions()],
        "Changes": changes,
        "CheckResult": [results["check"]],
        "DocbuildError": [api.DocbuildError("code", "Cause.", "Remedy.")],
        "Entry": results["list_versions"],
        "Finding": results["check"].findings,
        "Html": [results["build_html"]],
        "Managed": managed,
        "Outcome": [done.outcome for done in publications + managed],
        "PageChange": [*changes[0].pages_added, *changes[0].pages_removed, *changes[0].pages_changed],
        "PageChanges": [publications[0].versions[0].changes],
        "Placement": [api.Placement()],
        "Project": [results["open_project"]],
        "Publication": publications,
        "UsageError": [api.UsageError("code", "Cause.", "Remedy.")],
        "VersionResult": publications[0].versions,
    }


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_real_results_have_the_released_attributes(results, name):
    found = examples(results)[name]
    assert found
    for example in found:
        assert isinstance(example, getattr(api, name))
        for attribute in ATTRIBUTES[name]:
            assert inspect.ismethod(getattr(example, attribute.removesuffix("()"))) == attribute.endswith(
                "()"
            ), attribute


def test_the_methods_of_changes(results):
    changes = results["diff"]
    assert changes and not api.diff_published(results["open_project"], "lts", "1.0")
    assert changes.as_json()["api"]["added"] == ["shapes.volume"]
    (front,) = (page for page in changes.pages_changed if page.path == "index.html")
    assert (front.count("added"), front.count("removed")) == (1, 1)
