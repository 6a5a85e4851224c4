"""Libraries that must be built, with real build backends from the package index."""

import subprocess
from pathlib import Path

import pytest

from docbuild.errors import DocbuildError
from support import VENV, Repo

USER_VENV = Path(VENV[1])


def output(env, *command):
    return subprocess.run(
        command, env=env.variables, capture_output=True, text=True, check=True
    ).stdout.strip()


def test_a_version_from_tags_and_its_generated_file(repo, provided):
    pyproject = """
        [project]
        name = "shapes"
        dynamic = ["version"]
        [build-system]
        requires = ["hatchling", "hatch-vcs"]
        build-backend = "hatchling.build"
        [tool.hatch]
        version.source = "vcs"
        build.hooks.vcs.version-file = "src/shapes/_version.py"
        """
    repo.commit({"pyproject.toml": pyproject}, tag="v2.5")
    commit = repo.commit()
    with provided(repo, venv=USER_VENV) as (checkout, env):
        assert env.version.startswith(f"2.6.dev1+g{commit[:7]}")
        assert env.version in (checkout.root / "src/shapes/_version.py").read_text()
    with provided(repo, "v2.5", venv=USER_VENV) as (_, env):
        assert env.version == "2.5"


def test_build_tools_are_kept_and_a_build_that_wants_more_gets_them(repo, provided, tmp_path, monkeypatch):
    pyproject = """
        project = { name = "shapes", dynamic = ["version"] }
        build-system = { requires = ["hatchling", "hatch-vcs"], build-backend = "hatchling.build" }
        [tool.hatch]
        version.source = "vcs"
        """
    repo.commit({"pyproject.toml": pyproject}, tag="v1.0")
    with provided(repo, venv=USER_VENV) as (_, env):
        assert env.version == "1.0"
    repo.commit()
    with monkeypatch.context() as patch:
        patch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
        patch.setenv("UV_OFFLINE", "1")
        with provided(repo, venv=USER_VENV) as (_, env):
            assert env.version.startswith("1.1.dev1")
    hook = """
        import six
        from hatchling.builders.hooks.plugin.interface import BuildHookInterface
        class Hook(BuildHookInterface):
            def initialize(self, *_):
                open("src/shapes/made.py", "w").write(six.__name__)
        """
    wants = pyproject + 'build.hooks.custom.dependencies = ["six"]\n'
    repo.commit({"pyproject.toml": wants, "hatch_build.py": hook})
    with provided(repo, venv=USER_VENV) as (checkout, _):
        assert (checkout.root / "src/shapes/made.py").read_text() == "six"


def test_setup_py_is_built_once_for_changes_to_pages_and_sees_no_secret(tmp_path, provided, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hidden")
    monkeypatch.setenv("UV_INDEX_PRIVATE_PASSWORD", "hidden")
    builds = tmp_path / "builds"
    monkeypatch.setenv("BUILDS", str(builds))
    setup = """
        import os, setuptools, sys
        version = "1." + "5"
        if "bdist_wheel" in sys.argv:
            print(version, file=open(os.environ["BUILDS"], "a"), flush=True)
        assert "hidden" not in os.environ.values()
        open("odd place/tool/made.py", "w").write("def main(): print('made')")
        setuptools.setup(
            name="a-tool", version=version, packages=["tool"], package_dir={"": "odd place"},
            entry_points={"console_scripts": ["a-tool = tool.made:main"]},
        )
        """
    repo = Repo.create(
        tmp_path / "tool", {"setup.py": setup, "odd place/tool/__init__.py": "", "docs/conf.py": ""}
    )
    with provided(repo, venv=USER_VENV) as (checkout, env):
        assert (env.version, env.modules) == ("1.5", {"tool": checkout.root / "odd place/tool"})
        assert not (checkout.root / "build").exists()
    repo.commit({"docs/index.rst": "New"})
    with provided(repo, venv=USER_VENV) as (_, env):
        assert output(env, "a-tool") == "made"
    assert builds.read_text() == "1.5\n"
    repo.commit({"setup.py": setup.replace('"5"', '"6"')})
    with provided(repo, venv=USER_VENV) as (_, env):
        assert env.version == "1.6"
    assert builds.read_text() == "1.5\n1.6\n"


def test_a_library_that_cannot_be_built(repo, index, provided, caplog):
    pyproject = """
        project = { name = "shapes", version = "1" }
        build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
        """
    repo.commit({"pyproject.toml": pyproject, "backend.py": "raise SystemExit('no compiler')"})
    with pytest.raises(DocbuildError) as caught, provided(repo, install=["."]):
        pass
    assert caught.value.code == "library-build-failed"
    assert "no compiler" in caught.value.details
    with provided(repo) as (_, env):
        assert list(env.modules) == ["shapes"]
    assert "from its sources instead" in caplog.text
