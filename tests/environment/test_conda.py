"""conda, pixi and programs, from a small channel on loopback that the user's settings name as a mirror."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from datetime import UTC, datetime

import pytest

from docbuild import cache
from docbuild.environment.recipe.environment_yml import PLATFORMS
from docbuild.errors import DocbuildError
from docbuild.records import Packages
from docbuild.site import storage
from support import VENV

pytestmark = pytest.mark.recipes
MINOR = f"3.{sys.version_info.minor}"
SITE = f"lib/python{MINOR}/site-packages"
BASE = os.path.realpath(sys._base_executable)


class Channel:
    def __init__(self, folder):
        self.folder, self.records = folder, {}
        for subdir in (PLATFORMS[-1], "noarch"):
            (folder / subdir).mkdir(parents=True)
            (folder / subdir / "repodata.json").write_text('{"packages": {}}')

    def add(self, name, version, files, day="2020-01-01", depends=()):
        stamp = int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000)
        record = {"name": name, "version": version, "build": "0", "build_number": 0, "timestamp": stamp}
        record |= {"depends": list(depends), "subdir": PLATFORMS[-1]}
        paths = [{"_path": path, "path_type": "hardlink"} for path in files]
        info = {"info/index.json": record, "info/paths.json": {"paths": paths, "paths_version": 1}}
        file = self.folder / PLATFORMS[-1] / f"{name}-{version}-0.tar.bz2"
        with tarfile.open(file, "w:bz2", compresslevel=1) as archive:
            for path, text in (files | {path: json.dumps(data) for path, data in info.items()}).items():
                member, data = tarfile.TarInfo(path), text if isinstance(text, bytes) else text.encode()
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))
        data = file.read_bytes()
        self.records[file.name] = record | {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
        file.with_name("repodata.json").write_text(json.dumps({"packages": self.records}))

    def add_module(self, name, version, day="2020-01-01", depends=()):
        info = f"{SITE}/{name}-{version}.dist-info"
        files = {f"{SITE}/{name}.py": f"origin = 'conda {version}'\n", f"{info}/RECORD": f"{name}.py,,\n"}
        files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        self.add(name, version, files, day, ["python", *depends])

    def add_program(self, name, program, version="1"):
        self.add(name, version, {f"bin/{program}": f"#!/bin/sh\necho {name} {version}\n"})


@pytest.fixture
def forge(tmp_path, serve, monkeypatch):
    """Its Python is this machine's, made to take the environment for its own as a venv's does."""
    channel = Channel(tmp_path / "mirror/conda-forge")
    with open(BASE, "rb") as program:
        python = {"bin/python": program.read(), "pyvenv.cfg": f"home = {os.path.dirname(BASE)}\n"}
    activation = {"etc/conda/activate.d/a.sh": "export DATA=$CONDA_PREFIX/share\n", f"{SITE}/README": ""}
    channel.add("python", f"{MINOR}.0", python | activation)
    channel.add_module("sphinx", "7.0")
    channel.add_module("tabulate", "0.1")
    channel.add_module("tabulate", "0.2", "2024-01-01")
    channel.add_program("graphviz", "dot")
    (tmp_path / "condarc").write_text(f"channel_alias: {serve(tmp_path / 'mirror')}\n")
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    monkeypatch.setenv("LD_LIBRARY_PATH", sysconfig.get_config_var("LIBDIR"))
    return channel


def output(env, *command):
    done = subprocess.run(command, env=env.variables, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def origin(env, module="tabulate"):
    return output(env, env.python, "-c", f"import {module} as m; print(getattr(m, 'origin', 'pip'))")


ENVIRONMENT = """
    channels: [conda-forge]
    variables: {COLOUR: red}
    dependencies:
      - sphinx
      - tabulate
      - graphviz
      - pip:
        - -r more.txt
    """


def test_an_environment_file_as_of_the_revisions_date(repo, forge, provided):
    files = {"docs/environment.yml": ENVIRONMENT, "docs/more.txt": "six\ntabulate"}
    repo.commit(files, tag="v1", date="2023-06-01T00:00:00Z")
    repo.commit()
    with provided(repo, "v1") as (_, env):
        assert (origin(env), origin(env, "six"), output(env, "dot")) == ("conda 0.1", "pip", "graphviz 1")
        assert (
            output(env, env.python, "-c", "import shapes, sys; print(sys.prefix)")
            == env.variables["CONDA_PREFIX"]
        )
        assert (env.variables["DATA"], env.variables["COLOUR"]) == (f"{env.python.parents[1]}/share", "red")
        assert [pin.partition("=")[0] for pin in env.packages.pins] == ["six"]
        record = storage.load_packages(storage.dump_packages(env.packages), "1")
        assert record == env.packages
    with provided(repo) as (_, env):
        assert origin(env) == "conda 0.2"
    with provided(repo, recorded=record) as (_, env):
        assert origin(env) == "conda 0.1"
    with provided(repo, recorded=Packages(MINOR, ("six==1.16.0",))) as (_, env):
        assert env.packages.conda == ()

    shutil.rmtree(forge.folder)
    with provided(repo) as (_, env):  # It needs no channel now.
        assert origin(env) == "conda 0.2"


def test_pip_replaces_only_what_does_not_do_and_the_library_is_the_checkouts(repo, forge, provided):
    forge.add_module("shapes", "9")
    forge.add_module("plugin", "1", depends=["shapes"])
    repo.commit({"docs/environment.yml": "dependencies: [sphinx, tabulate, plugin, pip: [tabulate>=0.8]]"})
    with provided(repo) as (_, env):
        assert (origin(env), origin(env, "sphinx")) == ("pip", "conda 7.0")
        assert not list(env.python.parents[1].rglob("shapes*"))


def test_a_damaged_environment_is_made_again_and_an_unused_one_goes(repo, forge, provided):
    forge.add_module("fragile", "1")
    repo.commit({"docs/environment.yml": "dependencies: [sphinx, fragile]"})
    with provided(repo) as (_, env):
        (env.python.parents[1] / SITE / "fragile.py").write_text("")
    with provided(repo) as (_, env):
        assert origin(env, "fragile") == "conda 1"
        (entry,) = (each for each in cache.entries() if env.python.is_relative_to(each.folder))
        assert (entry.kind, cache.discard(entry)) == ("environments", False)
    assert cache.discard(entry)


PIXI = """
    [workspace]
    channels = ["conda-forge"]
    [dependencies]
    shapes = { path = "." }
    [feature.site.dependencies]
    sphinx = ">=7"
    [feature.site.target.unix.dependencies]
    tabulate = "*"
    [feature.site.pypi-dependencies]
    six = { version = "<2" }
    [feature.test.dependencies]
    no-such-package = "*"
    [environments]
    test = ["test"]
    site = { features = ["site"] }
    """


def lock(forge, *files):
    """Like real ones, it names the public channel, which the mirror then stands for."""
    import rattler

    subdir, base = PLATFORMS[-1], rattler.Channel("conda-forge").base_url
    conda = [{"conda": f"{base}{subdir}/{file}"} for file in files]
    pypi = {"pypi": "https://example.org/six-1.15.0-py2.py3-none-any.whl"}
    site = {"channels": [{"url": base}], "packages": {subdir: [*conda, pypi]}}
    packages = [
        each | {"sha256": forge.records[file]["sha256"]} for each, file in zip(conda, files, strict=True)
    ]
    packages.append(pypi | {"name": "six", "version": "1.15.0"})
    return json.dumps({"version": 6, "environments": {"site": site}, "packages": packages})


def test_pixis_manifest_and_lock(repo, forge, provided, caplog):
    repo.commit({"pixi.toml": PIXI})
    with provided(repo) as (_, env):
        assert (origin(env), origin(env, "six")) == ("conda 0.2", "pip")
    forge.add_module("tabulate", "0.0")
    files = [f"python-{MINOR}.0-0.tar.bz2", "sphinx-7.0-0.tar.bz2"]
    repo.commit({"pixi.lock": lock(forge, *files, "tabulate-0.1-0.tar.bz2")})
    with provided(repo) as (_, env):
        assert (origin(env), env.packages.pins) == ("conda 0.1", ("six==1.15.0",))
    repo.commit({"pixi.lock": lock(forge, *files, "tabulate-0.0-0.tar.bz2")})
    (forge.folder / PLATFORMS[-1] / "tabulate-0.0-0.tar.bz2").unlink()
    with provided(repo) as (_, env):
        assert origin(env) == "conda 0.2"
    assert "solved anew" in caplog.text


@pytest.mark.parametrize(
    ("files", "chosen", "is_conda"),
    [
        ({".readthedocs.yaml": "conda: {environment: ci/a.yml}", "docs/requirements.txt": "six"}, {}, True),
        ({".readthedocs.yaml": "build: {commands: [mamba env update -f ci/a.yml]}"}, {}, True),
        ({".readthedocs.yaml": "build: {commands: [conda install -y -c conda-forge uv sphinx]}"}, {}, True),
        ({"docs/requirements.txt": "six"}, {"conda": "ci/a.yml"}, True),
        ({"environment.yml": "dependencies: [sphinx]"}, {}, True),
        ({"environment.yml": "dependencies: [tabulate]"}, {}, False),
        ({"docs/environment.yml": "dependencies: [sphinx]", "docs/requirements.txt": "six"}, {}, False),
        ({"docs/environment.yml": "dependencies: [sphinx]"}, {"conda": False}, False),
        ({"docs/environment.yml": "dependencies: [sphinx]"}, {"install": ["six"]}, False),
    ],
)
def test_when_conda_is_used(repo, forge, provided, files, chosen, is_conda):
    repo.commit({"ci/a.yml": "dependencies: [sphinx]"} | files)
    with provided(repo, **chosen) as (_, env):
        assert origin(env, "sphinx") == ("conda 7.0" if is_conda else "pip")


@pytest.mark.parametrize(
    ("text", "code", "named"),
    [
        (
            "dependencies: [sphinx, no-such-package]",
            "unresolvable",
            "no-such-package, for docs/environment.yml",
        ),
        ("dependencies: [sphinx, tabulate<0.2, tabulate>0.1]", "unresolvable", "docs/environment.yml"),
        ("channels: [gone]\ndependencies: [sphinx]", "index-unreachable", "gone"),
        ("dependencies:\n\t- sphinx", "bad-requirements", "environment.yml"),
    ],
)
def test_what_cannot_be_had_is_named(repo, forge, provided, text, code, named):
    repo.commit({"docs/environment.yml": text})
    with pytest.raises(DocbuildError) as caught, provided(repo):
        pass
    assert (caught.value.code, named in caught.value.cause) == (code, True), caught.value


def test_a_channel_that_the_user_forbids_is_left_out(repo, forge, provided, caplog):
    with open(os.environ["CONDARC"], "a") as file:
        file.write("allowlist_channels: [conda-forge]\n")
    repo.commit({"docs/environment.yml": "channels: [gone, defaults]\ndependencies: [sphinx]"})
    with provided(repo) as (_, env):
        assert origin(env, "sphinx") == "conda 7.0"
    assert "the channels gone" in caplog.text


def test_programs(repo, forge, provided, tmp_path, monkeypatch, caplog):
    venv = tmp_path / VENV[1]
    forge.add_program("pandoc", "pandoc")
    with provided(repo, venv=venv, programs=["pandoc"]) as (_, env):
        assert (output(env, "pandoc"), env.packages.programs) == ("pandoc 1", ("pandoc=1=0",))
    with (
        pytest.raises(DocbuildError, match="absent, for the `programs`"),
        provided(repo, programs=["absent"]),
    ):
        pass

    (tmp_path / "bin").mkdir()
    for name in ("git", "bash", "dirname"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    conf = 'extensions = ["sphinx.ext.graphviz", "sphinx.ext.imgmath"]'
    repo.commit({"docs/conf.py": conf, ".readthedocs.yaml": "build: {apt_packages: [pandoc]}"})
    with provided(repo, venv=venv) as (_, env):
        assert (output(env, "dot"), output(env, "pandoc")) == ("graphviz 1", "pandoc 1")
    assert "latex (for sphinx.ext.imgmath)" in caplog.text
    with provided(repo, venv=venv, programs=[]) as (_, env):
        assert env.packages.programs == ()
    repo.commit({".readthedocs.yaml": "build: {apt_packages: [doxygen]}"})
    with provided(repo, venv=venv) as (_, env):
        assert "Going on without doxygen" in caplog.text
        assert output(env, "dot") == "graphviz 1"


def test_on_conda_forge(repo):
    page = "Shapes\n======\n\n.. digraph:: a\n\n   one -> two\n\n.. automodule:: shapes\n   :members:\n"
    conf = 'extensions = ["sphinx.ext.autodoc", "sphinx.ext.graphviz", "sphinx_copybutton"]'
    environment = "dependencies: [python=3.12, sphinx, pip: [sphinx-copybutton]]"
    files = {"docs/index.rst": page, "docs/api.rst": None, "docs/conf.py": conf}
    repo.commit(files | {"docs/environment.yml": environment, "docbuild.toml": 'programs = ["graphviz"]'})
    assert "Python 3.12" in repo.docbuild("publish", "--strict").stderr
    names = repo.git("ls-tree", "-r", "--name-only", "gh-pages", "main")
    assert ("_images/graphviz-" in names, "copybutton.js" in names) == (True, True)
    assert "shapes.area" in repo.git("show", "gh-pages:main/index.html")
    before = repo.git("rev-parse", "gh-pages:main")
    repo.docbuild("republish", "main")
    assert repo.git("rev-parse", "gh-pages:main") == before
