"""Each way of declaring the docs' packages gives the same list, however its file was saved."""

import codecs
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from docbuild import readthedocs
from docbuild.environment.recipe import dependencies, discovery, docs_tools, lockfiles, metadata, poetry
from docbuild.errors import DocbuildError
from docbuild.records import Checkout, Revision
from docbuild.settings import Settings
from support import Repo

PROJECT = '[project]\nname = "lib"\nversion = "1"\n'
EXTRA = PROJECT + 'optional-dependencies = { site = ["furo>=1", "lib[more]"], more = [] }\n'
GROUP = PROJECT + '[dependency-groups]\nsite = [{ include-group = "base" }]\nbase = ["furo>=1"]\n'
RTD = ".readthedocs.yaml"


def detect(root, files, **chosen):
    Repo(root).write({"docs/conf.py": "", "lib/__init__.py": "", **files})
    revision = Revision("branch", "main", "main", "0" * 40, datetime.now(UTC))
    checkout = Checkout(revision, root, root, root / "docs", root / "docs/conf.py", "html")
    library = metadata.read(root)
    wanted, origin = discovery.find(checkout, Settings(**chosen), readthedocs.load(root), library.extras)
    dependencies.gather(wanted, library, checkout, metadata.read)
    docs_tools.used_by(checkout, Settings())
    lockfiles.constraints(checkout)
    metadata.allowed_pythons(root)
    return wanted, origin


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        ({RTD: "python: {install: [{requirements: r.txt}]}", "r.txt": "furo>=1"}, RTD),
        ({RTD: "python: {install: [{path: ., extra_requirements: [site]}]}", "pyproject.toml": EXTRA}, RTD),
        ({"readthedocs.yml": "requirements_file: r.txt", "r.txt": "furo>=1"}, "readthedocs.yml"),
        ({RTD: "python: {pip_install: true, extra_requirements: [site]}", "pyproject.toml": EXTRA}, RTD),
        ({RTD: "build: {commands: [\"python -m pip install -U pip 'furo>=1' && make\"]}"}, RTD),
        ({RTD: "build: {commands: [uv run --group site sphinx-build . o]}", "pyproject.toml": GROUP}, RTD),
        ({RTD: "build: {jobs: {install: [pip install --group=site]}}", "pyproject.toml": GROUP}, RTD),
        ({RTD: "build: {commands: [uvx tox -e site]}", "tox.ini": "[testenv:site]\ndeps = furo>=1"}, RTD),
        ({RTD: "requirements_file: gone.txt", "docs/requirements.txt": "furo>=1"}, "docs/requirements.txt"),
        ({"pyproject.toml": GROUP.replace("site", "docs")}, "`docs` group"),
        ({"pyproject.toml": GROUP.replace("site", "build_docs")}, "`build_docs` group"),
        ({RTD: "build: {commands: [pdm install -G Site]}", "pyproject.toml": EXTRA}, RTD),
        (
            {RTD: "python: {extra_requirements: [docs]}", "pyproject.toml": GROUP.replace("site", "docs")},
            "group",
        ),
        ({"pyproject.toml": EXTRA.replace("site", "doc")}, "`doc` extra"),
        ({"pyproject.toml": '[tool.poetry.group.docs.dependencies]\nfuro = ">=1"'}, "`docs` group"),
        ({"pyproject.toml": '[tool.hatch.envs.docs]\ndependencies = ["furo>=1"]'}, "`docs` group"),
        ({"requirements/docs.txt": "-r base.txt\n-e .", "requirements/base.txt": "furo>=1"}, "docs.txt"),
        ({"docs/requirements.txt": "-e ..[site]", "pyproject.toml": EXTRA}, "docs/requirements.txt"),
        ({"tox.ini": "[testenv:docs]\ndeps = -r{toxinidir}/r.txt", "r.txt": "furo>=1"}, "tox"),
        ({"tox.ini": "[testenv]\ndeps =\n  pytest\n  docs: furo>=1"}, "tox"),
        ({"tox.ini": "[testenv:docs{,-links}]\ndeps = furo>=1"}, "tox"),
        ({"docs/Makefile": "B = uv run --group site sphinx-build", "pyproject.toml": GROUP}, "docs/Makefile"),
        ({"requirements-dev.txt": "pytest\nfuro>=1"}, "development"),
    ],
)
def test_declarations(tmp_path, files, origin):
    wanted, found = detect(tmp_path, files)
    assert wanted.packages == ["furo>=1"]
    assert origin in found


GROUPS = """
    project = { name = "lib", version = "1", dependencies = ["own"], optional-dependencies.x = ["extra"] }
    dependency-groups = { dev = ["dev"], docs = ["docs"], lint = ["lint"] }
    """


@pytest.mark.parametrize(
    ("step", "more", "names"),
    [
        ("uv sync --group docs", "", "dev docs own"),
        ("uv sync --group=docs --no-dev --extra x", "", "docs extra own"),
        ("uv sync", 'tool.uv.default-groups = ["lint", "docs"]', "docs lint own"),
        ("uv sync --no-group dev", 'tool.uv.default-groups = "all"', "docs lint own"),
        ("uv sync", 'tool.uv.dev-dependencies = ["old"]', "dev old own"),
        ("uv sync --all-groups --no-group lint", "", "dev docs own"),
        ("uv run --only-group docs sphinx-build --group lint", "", "docs own"),
        ("uv run --no-default-groups --with 'a>1,<3,b[c,d]' make", "", "a<3,>1 b[c,d] own"),
        ("uv pip install -r pyproject.toml --extra x --group docs", "", "docs extra own"),
        ("poetry install", 'tool.poetry.group = { a.dependencies.a = "*", b.optional = true }', "a own"),
        ({"method": "uv", "command": "sync", "groups": ["docs"]}, "", "dev docs own"),
        (
            {"method": "uv", "command": "sync", "groups": "all", "extras": "all"},
            "",
            "dev docs extra lint own",
        ),
    ],
)
def test_packages_are_those_that_the_recipes_tool_installs(tmp_path, step, more, names):
    hosted = {"build": {"commands": [step]}} if isinstance(step, str) else {"python": {"install": [step]}}
    wanted, _ = detect(tmp_path, {RTD: yaml.dump(hosted), "pyproject.toml": GROUPS + more})
    assert sorted(wanted.packages) == names.split()


def test_install_replaces_what_is_found_or_adds_to_it(tmp_path):
    files = {"docs/requirements.txt": "furo"}
    assert detect(tmp_path, files, install=("a",))[0].packages == ["a"]
    assert detect(tmp_path, files, install=("...", "a"))[0].packages == ["furo", "a"]


CLEAN = "# Thème\nfuro >= 1 \\\n  --hash=sha256:00  # pinned\n-r ..\\more.txt\n-c pins.txt\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "  \r").encode(),
    ],
)
def test_requirements_as_editors_save_them(tmp_path, data):
    files = {"docs/requirements.txt": data, "more.txt": "-r docs/requirements.txt\nb", "docs/pins.txt": "c<2"}
    wanted, _ = detect(tmp_path, files)
    assert (wanted.packages, wanted.constraints) == (["furo>=1", "b"], ["c<2"])


@pytest.mark.parametrize("line", ["two words", "-r gone.txt", "-r ../../outside.txt", "-e ./gone"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "outside.txt").write_text("furo")
    with pytest.raises(DocbuildError, match=r"docs/requirements\.txt") as caught:
        detect(tmp_path / "repo", {"docs/requirements.txt": line})
    assert line.split()[-1] in caught.value.cause


def test_mocked_dependencies_are_installed_only_with_the_library(tmp_path):
    files = {
        "pyproject.toml": PROJECT + 'dependencies = ["torch", "a"]',
        "docs/conf.py": "autodoc_mock_imports = ['torch']",
    }
    assert detect(tmp_path, files)[0].packages == ["a"]
    assert detect(tmp_path, files | {"docs/requirements.txt": "."})[0].packages == ["torch", "a"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("^1.2", ">=1.2,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("*", ""),
        ("1.2", "==1.2"),
        ("~2.7 || ^3.6", ">=3.6,<4"),
    ],
)
def test_poetry_ranges(written, meant):
    assert poetry.specifier(written) == meant


@pytest.mark.parametrize(
    ("code", "version", "complete"),
    [('__version__ = "1.0-rc1"', "1.0rc1", True), ('__version__ = "1"\n__version__ += ".5"', None, False)],
)
def test_a_version_is_read_without_building_only_when_that_is_certain(tmp_path, code, version, complete):
    pyproject = """
        project = { name = "lib", dynamic = ["version"] }
        tool.setuptools.dynamic.version.attr = "lib.__version__"
        """
    Repo(tmp_path).write({"pyproject.toml": pyproject, "lib/__init__.py": code, "tests/__init__.py": ""})
    library = metadata.read(tmp_path)
    assert (library.version, library.complete, library.modules) == (version, complete, {"lib": "lib"})


@pytest.mark.parametrize(
    ("setting", "complete"),
    [
        ('tool.ruff.select = ["PGH"]  # pygrep-hooks', True),
        ('dependency-groups.build = ["twine"]', True),
        ('tool.hatch.build.targets.wheel.hooks.custom.path = "a.py"', False),
        ('tool.setuptools.package-dir.other = "elsewhere"', False),
        ('build-system.requires = ["setuptools", "cython"]', False),
    ],
)
def test_only_build_steps_call_for_a_wheel(tmp_path, setting, complete):
    Repo(tmp_path).write({"pyproject.toml": f"{setting}\n{PROJECT}", "lib/__init__.py": ""})
    assert metadata.read(tmp_path).complete == complete


PIECES = """
    -r -c -e --group --with --extra -f . .. / \\ [ ] , ; @ # == ^ ~ 1 * ** { } " lib docs r.txt file: git+x://
    pip install tox [testenv:docs] deps = {[a]b} docs/requirements.txt é
"""
TEXT = st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n", "\0", "x" * 300]), max_size=8).map("".join)
PLACES = """
    project.name project.version project.dependencies project.optional-dependencies.docs project.scripts
    project.entry-points project.requires-python project.dynamic dependency-groups.docs build-system.requires
    tool.poetry.group.docs.dependencies.a tool.poetry.group.docs.dependencies.b.path tool.poetry.packages
    tool.poetry.dependencies.python tool.hatch.version.path tool.hatch.envs.docs.features
    tool.setuptools.dynamic.version.attr tool.setuptools.dynamic.version.file
    tool.setuptools.packages.find.where
    tool.tox.env.docs.deps tool.uv.workspace.members tool.uv.sources.a.path
"""
HOSTED = "python.install python.version requirements_file build.commands build.jobs.install sphinx.builder"
VALUES = st.one_of(
    TEXT, st.lists(TEXT, max_size=3), st.integers(0, 9), st.lists(st.lists(TEXT, max_size=1), max_size=1)
)


def nested(pairs):
    data = {}
    for place, value in pairs.items():
        *tables, key = place.split(".")
        inner = data
        for table in tables:
            inner = inner.setdefault(table, {})
        inner[key] = value
    return data


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(PLACES.split()), VALUES, max_size=4),
    st.dictionaries(st.sampled_from(HOSTED.split()), VALUES, max_size=2),
    st.dictionaries(
        st.sampled_from(["docs/requirements.txt", "tox.ini", "setup.cfg", "uv.lock", "docs/conf.py"]),
        TEXT,
        max_size=2,
    ),
)
def test_any_files_give_a_list_or_a_message(tmp_path_factory, pyproject, hosted, others):
    toml = "".join(f"{place} = {json.dumps(value)}\n" for place, value in pyproject.items())
    root = tmp_path_factory.mktemp("fuzz")
    with suppress(DocbuildError):
        wanted, _ = detect(root, {"pyproject.toml": toml, RTD: yaml.dump(nested(hosted)), **others})
        assert all(path.is_relative_to(root) for path in wanted.local)
        assert not any("\n" in line or "\0" in line for line in wanted.packages)
