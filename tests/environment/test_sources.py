"""Packages come from where the recipe's own tool would take them."""

import pytest

from docbuild.errors import DocbuildError
from support import Repo, use_git_3_defaults

pytestmark = pytest.mark.recipes
RTD = ".readthedocs.yaml"
PROJECT = '[project]\nname = "shapes"\nversion = "1"\n'


def pins(provided, repo, *ref, **chosen):
    with provided(repo, *ref, **chosen) as (_, env):
        return [pin for pin in env.packages.pins if not pin.startswith(("sphinx==", "setuptools=="))]


@pytest.mark.parametrize("dated", [True, False])
def test_an_extra_index_means_what_it_does_to_the_recipes_tool(repo, index, second_index, provided, dated):
    second_index.dated = dated
    index.add("a", "2", "2020-01-01")
    index.add("b", "1", "2020-01-01")
    second_index.add("a", "1", "2020-01-01")
    second_index.add("b", "2", "2020-01-01")
    repo.commit({"docs/requirements.txt": f"--extra-index-url {second_index.url}\na\nb"})
    assert pins(provided, repo) == ["a==2", "b==2"]
    repo.commit({RTD: "build: {commands: [uv pip install -r docs/requirements.txt]}"})
    assert pins(provided, repo) == ["a==1", "b==2"]


def test_a_package_that_is_tied_to_an_index(repo, index, second_index, provided):
    for name in "ab":
        index.add(name, "2", "2020-01-01")
        second_index.add(name, "1", "2020-01-01")
    settings = f"""
[dependency-groups]
docs = ["a", "b"]
[tool.uv]
sources.a = {{ index = "own" }}
index = [{{ name = "own", url = "{second_index.url}", explicit = true }}]
"""
    repo.commit({"pyproject.toml": PROJECT + settings})
    assert pins(provided, repo) == ["a==1", "b==2"]
    assert pins(provided, repo, install=["...", "a"]) == ["a==2", "b==2"]


def test_a_repository_at_its_locked_commit(repo, provided, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha1")
    fork = Repo.create(tmp_path / "fork", {"pyproject.toml": PROJECT.replace("shapes", "six"), "six.py": ""})
    locked, newest, url = fork.git("rev-parse", "HEAD"), fork.commit(), fork.root.as_uri()
    use_git_3_defaults(monkeypatch, tmp_path)
    settings = f'[dependency-groups]\ndocs = ["six"]\n[tool.uv.sources]\nsix = {{ git = "{url}" }}'
    repo.commit({"pyproject.toml": PROJECT + settings})
    assert f"six @ git+{url}@{newest}" in pins(provided, repo)
    repo.commit(
        {"uv.lock": f'[[package]]\nname = "six"\nversion = "1"\nsource = {{ git = "{url}#{locked}" }}'}
    )
    assert f"six @ git+{url}@{locked}" in pins(provided, repo)


def test_a_path_that_the_revision_lacks_is_not_taken_from_the_index(repo, index, provided):
    index.add("a", "1", "2020-01-01")
    settings = '[dependency-groups]\ndocs = ["a"]\n[tool.uv.sources]\na = { path = "../a" }'
    repo.commit({"pyproject.toml": PROJECT + settings})
    with pytest.raises(DocbuildError, match="takes a from a path"):
        pins(provided, repo)
    assert pins(provided, repo, install=["...", "a"]) == ["a==1"]


def test_a_default_group_does_not_stop_the_docs(repo, index, provided, caplog, tmp_path):
    for name in "abc":
        index.add(name, "1", "2020-01-01", requires=["c"] * (name == "b"))
    groups = '[dependency-groups]\ndocs = ["a"]\ndev = ["b", "c", "absent"]\n'
    source = f'[tool.uv.sources]\nc = {{ git = "{tmp_path.as_uri()}/gone" }}'
    repo.commit(
        {"pyproject.toml": PROJECT + groups + source, RTD: "build: {commands: [uv sync --group docs]}"}
    )
    assert pins(provided, repo) == ["a==1", "b==1"]
    assert all(f"cannot be installed: {name}." in caplog.text for name in ("absent", "c"))


def test_todays_uv_settings_do_not_govern_an_old_revision(repo, index, provided, monkeypatch):
    for version in "12":
        index.add("a", version, "2020-01-01")
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(repo.root / ".cache"))
    repo.commit({"docs/requirements.txt": "a", ".gitignore": ".cache"}, tag="v1")
    repo.commit({"pyproject.toml": PROJECT + '[tool.uv]\noverride-dependencies = ["a==1"]'})
    repo.write({"uv.toml": 'required-version = "<0.1"'})
    assert (pins(provided, repo, "v1"), pins(provided, repo)) == (["a==2"], ["a==1"])


def test_a_conflict_says_who_asks_for_what(repo, index, provided):
    index.add("a", "1", "2020-01-01")
    index.add("a", "3", "2020-01-01")
    repo.commit({"pyproject.toml": PROJECT + 'dependencies = ["a>2"]', "docs/requirements.txt": "a<2"})
    with pytest.raises(DocbuildError) as caught:
        pins(provided, repo)
    assert "docs/requirements.txt asks for a<2" in caught.value.cause
    assert "the dependencies of shapes asks for a>2" in caught.value.cause.replace(" ask ", " asks ")


def test_an_old_sphinx_gets_helpers_that_work_with_it(repo, index, provided):
    index.add("sphinx", "4.5.0", "2020-01-01", requires=["sphinxcontrib-qthelp"])
    index.add("theme", "1", "2020-01-01", requires=["sphinx<5"])
    for version in ("1.0.3", "2.0.0"):
        index.add("sphinxcontrib-qthelp", version, "2020-01-01")
    repo.commit({"docs/requirements.txt": "theme"})
    assert pins(provided, repo) == ["sphinxcontrib-qthelp==1.0.3", "theme==1"]


def test_an_extra_gives_what_a_documented_module_imports(repo, index, provided):
    for name in "ab":
        index.add(name, "1", "2020-01-01")
    module = '"""Use it so:\nimport b\n"""\nimport a, os\nimport undeclared\ndef f():\n    import b'
    project = PROJECT + 'optional-dependencies.test = ["a", "b"]'
    repo.commit({"pyproject.toml": project, "src/shapes/web.py": module})
    assert pins(provided, repo) == []
    repo.commit({"docs/web.rst": ".. automodule:: shapes.web"})
    assert pins(provided, repo) == ["a==1"]
