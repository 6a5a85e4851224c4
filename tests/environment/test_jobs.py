"""The project's own commands run in order, and Sphinx runs as they would run it."""

import subprocess
import sys
import textwrap

import pytest
import yaml

from docbuild import readthedocs
from docbuild.errors import DocbuildError
from support import LIBRARY, VENV, Repo

pytestmark = pytest.mark.recipes
RTD = ".readthedocs.yaml"
# Each of these shows in the page what Sphinx was given.
CONF = """
    import os
    project = "Shapes"
    templates_path = ["_templates"]
    def setup(app):
        def show(app, name, source):
            folder = os.path.basename(os.getcwd())
            source[0] += f"\\nIn:{folder} Colour:{os.environ.get('COLOUR')} Author:{app.config.author}\\n"
        app.connect("source-read", show)
    """
SHOWN = {
    "docs/conf.py": CONF,
    "docs/index.rst": "Shapes\n======\n\n.. only:: public\n\n   PUBLIC\n",
    "docs/api.rst": None,
    "docs/_templates/layout.html": "{% block body %}{% endblock %} Note:{{ note }}",
}
OPTIONS = "-t public -D author=Ann -A note=hello"


def hosted(**build):
    return {RTD: yaml.dump({"version": 2, "sphinx": {"configuration": "docs/conf.py"}, "build": build})}


def test_jobs_run_in_order_with_the_services_variables_and_no_token(repo, tmp_path):
    log = tmp_path / "log"
    stages = [stage for stage in readthedocs.STAGES if stage != "build.html"]
    jobs = {
        stage: [f"echo {stage} $READTHEDOCS $READTHEDOCS_VERSION $GITHUB_TOKEN >> {log}"] for stage in stages
    }
    jobs["post_checkout"] += ["git fetch --unshallow", "git log -1 | grep -q skip || exit 183"]
    jobs["pre_install"] += ["asdf install uv latest", "python -m pip install no-such-package"]
    jobs["pre_build"] += [
        "python -c 'import shapes; print(\"Area\\n====\\n\", shapes.area(7))' > docs/made.rst"
    ]
    jobs["post_build"] += ["sed -i s/Shapes/Forms/ $READTHEDOCS_OUTPUT/html/api.html"]
    jobs["post_build"] += ["echo more > $READTHEDOCS_OUTPUT/html/more.txt"]
    repo.commit(hosted(jobs=dict(reversed(jobs.items()))), tag="v1.0")
    for _ in range(2):  # The second build comes from the cache, which the job must not have edited.
        repo.docbuild("html", *VENV, env={"GITHUB_TOKEN": "hidden"})
        assert "Forms" in repo.page("api.html")
    assert log.read_text().splitlines() == [f"{stage} True latest" for stage in stages] * 2
    assert (repo.page("more.txt"), "7" in repo.page("made.html")) == ("more\n", True)
    assert repo.git("status", "--porcelain", "docs") == ""
    repo.docbuild("html", "v1.0", "--verify", *VENV)
    assert log.read_text().splitlines()[-1] == "post_build True v1.0"

    log.unlink()
    repo.commit({"docbuild.toml": "readthedocs = false"})
    repo.docbuild("html", *VENV)
    assert not log.exists()
    assert "Forms" not in repo.page("api.html")


def test_a_job_may_write_what_is_installed(repo, index, provided):
    index.add("theme", "1", "2018-01-01")
    jobs = {
        "pre_install": ["python -c 'print(\"theme\")' > made.txt"],
        "install": ["pip install -r made.txt"],
    }
    repo.commit(hosted(jobs=jobs))
    with provided(repo, ready=True) as space:
        assert "theme==1" in space.environment.packages.pins


def test_a_job_may_write_conf_py(repo):
    repo.commit(
        {"docs/conf.py": None} | hosted(jobs={"pre_build": ["echo 'project = \"Made\"' > docs/conf.py"]})
    )
    repo.docbuild("html", *VENV)
    assert "Made" in repo.page("index.html")
    repo.commit(hosted(jobs={"pre_build": ["touch other"]}))
    assert repo.json("html", *VENV, status=2)["error"]["code"] == "docs-missing"


def test_jobs_set_nothing_up_in_the_users_home(repo, tmp_path):
    jobs = ["git config --global user.name Job", "python setup.py install", "mkdir -p $npm_config_prefix/bin"]
    jobs += ["cd $npm_config_prefix/bin; printf '#!/bin/sh\\necho Tool' > tool; chmod +x tool"]
    conf = (
        "import subprocess\nproject = subprocess.getoutput('tool; git config user.name').replace('\\n', '')"
    )
    repo.commit(hosted(jobs={"post_install": jobs}) | {"docs/conf.py": conf, "docs/api.rst": "A\n=\n"})
    repo.docbuild("html", *VENV, env={"GIT_CONFIG_GLOBAL": str(tmp_path / "own")})
    assert ("ToolJob" in repo.page("index.html"), (tmp_path / "own").exists()) == (True, False)


OWN = {"own/pyproject.toml": '[project]\nname = "a"\nversion = "9"', "own/a.py": "origin = 'own'"}


@pytest.mark.parametrize(
    ("job", "files", "origin"),
    [
        ("cd own && pip install . && cd ..", OWN, "own"),
        ("cd docs; pip install -r more.txt; cd ..", {"docs/more.txt": "a<2"}, "index 1"),
        ("sh ci.sh", {"ci.sh": "python -m pip install a==1"}, "index 1"),
        ("if [ $READTHEDOCS = True ]; then pip install a==1; else pip install a==2; fi", {}, "index 1"),
        ("uv sync --project docs", {"docs/pyproject.toml": 'dependency-groups.dev = ["a<2"]'}, "index 1"),
        (
            "pip install --no-deps ./own",
            OWN | {"own/pyproject.toml": OWN["own/pyproject.toml"] + '\ndependencies = ["absent"]'},
            "own",
        ),
    ],
)
def test_what_a_job_installs_is_there_at_once_and_for_sphinx(repo, index, provided, job, files, origin):
    for version in "12":
        index.add("a", version, "2018-01-01")
    show = "python -c 'import a; print(a.origin)'"
    repo.commit(files | hosted(jobs={"post_install": [f"{job}\n{show} > seen"]}))
    with provided(repo, ready=True) as space:
        assert (space.checkout.root / "seen").read_text().strip() == origin
        assert (
            subprocess.check_output(show, shell=True, env=space.environment.variables, text=True).strip()
            == origin
        )


MAKE_PAGE = "printf 'Made\\n====\\n' > docs/made.rst"


@pytest.mark.parametrize(
    ("job", "files"),
    [
        ("source gen.sh", {"gen.sh": MAKE_PAGE}),
        (f"if git diff --quiet; then exit 183; fi\n{MAKE_PAGE}", {}),
        (
            "pdm all",
            {
                "gen.sh": MAKE_PAGE,
                "pyproject.toml": '[tool.pdm.scripts]\none.cmd = ["sh", "gen.sh"]\n'
                'all.composite = ["one", "true"]',
            },
        ),
        (
            "hatch run docs:all",
            {
                "gen.sh": MAKE_PAGE,
                "hatch.toml": '[envs.docs.scripts]\none = "sh gen.sh"\nall = ["one", "true"]',
            },
        ),
        (f"nox -s other\n{MAKE_PAGE}", {}),
    ],
)
def test_each_kind_of_command_has_its_effect(repo, provided, job, files):
    repo.commit(files | hosted(jobs={"pre_build": [job]}))
    with provided(repo, venv=repo.root / sys.prefix, ready=True) as space:
        assert (space.checkout.docs / "made.rst").read_text() == "Made\n====\n"


def test_the_text_that_a_job_writes_is_left_alone(repo, provided):
    job = "echo 'Run .venv/bin/pip now' > a\ncat >> a <<END\n~/.local/bin/tool\nEND\n"
    job += "\".venv/bin/python\" -c 'print(1)' >> a"
    repo.commit(hosted(jobs={"pre_build": [job]}))
    with provided(repo, venv=repo.root / sys.prefix, ready=True) as space:
        assert (space.checkout.root / "a").read_text() == "Run .venv/bin/pip now\n~/.local/bin/tool\n1\n"


def test_only_the_build_of_the_docs_is_taken_over(repo):
    script = (
        "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'sphinx', *sys.argv[1:]], check=True)"
    )
    out = "$READTHEDOCS_OUTPUT/html"
    builds = [
        f"sphinx-build other {out}/other",
        f"python make.py -t public -w log docs {out} & sphinx-build -t public -w log docs {out}/b; wait",
    ]
    jobs = {
        "pre_build": ["sphinx-build docs first"],
        "build": {"html": builds},
        "post_build": [f"cp log {out}"],
    }
    repo.commit(
        SHOWN
        | hosted(jobs=jobs)
        | {"make.py": script, "other/conf.py": "", "other/index.rst": "Other\n=====\n"}
    )
    assert "run directly" not in repo.docbuild("html", *VENV).stderr
    assert ["PUBLIC" in repo.page(name) for name in ("index.html", "b/index.html", "other/index.html")] == [
        True,
        True,
        False,
    ]
    assert repo.page("log") == ""


def test_what_conf_py_puts_in_the_services_output_is_part_of_the_site(repo):
    conf = """
        import os, shutil
        shutil.copytree("../reference", os.path.join(os.environ["READTHEDOCS_OUTPUT"], "html", "reference"))
        """
    repo.commit(hosted() | {"docs/conf.py": conf})
    for edit, text in (("reference/a.txt", "1"), ("NOTES", "1"), ("reference/a.txt", "2")):
        repo.commit({edit: text})
        repo.docbuild("html", *VENV)
        assert repo.page("reference/a.txt").strip() == text


def test_a_job_that_fails_is_named(repo):
    repo.commit(hosted(jobs={"pre_build": ["echo no luck; exit 3"]}))
    errors = repo.docbuild("html", *VENV, status=1).stderr
    assert all(text in errors for text in ("job-failed", "| no luck", "status 3", "readthedocs = false"))


MAKEFILE = f"""
    SPHINXBUILD ?= python -msphinx
    OPTIONS = {OPTIONS}
    export COLOUR = red
    html: made.txt
    \t.venv/bin/pip install no-such-package
    \t@$(SPHINXBUILD) -M html . _build $(OPTIONS)
    \techo after > _build/html/after.txt
    made.txt:
    \ttouch $@
    """
TOX = f"""
    [testenv:docs{{,-links}}]
    changedir = docs
    setenv = COLOUR = red
    commands =
        sphinx-build -b doctest . {{envtmpdir}}
        !links: sphinx-build {OPTIONS} -d {{envtmpdir}}/trees . {{posargs:_build/html}}
        links: false
    """
TOX_TOML = f"""
    [env.docs]
    change_dir = "{{tox_root}}{{/}}docs"
    set_env.COLOUR = "red"
    commands = [
        ["python", "-c", "print('in (', r'{{work_dir}}', \\"$\\")"],
        ["sphinx-build", {repr(OPTIONS.split())[1:-1]}, ".", "{{env:READTHEDOCS_OUTPUT:{{work_dir}}}}/html"],
    ]
    """
PIXI = f"""
    [feature.docs.tasks]
    first = "touch first.txt"
    docs = {{
        cmd = "sphinx-build {OPTIONS} . _build/html", cwd = "docs", env = {{ COLOUR = "red" }},
        depends-on = "first",
    }}
    [environments]
    docs = ["docs"]
    """
COPY = "mkdir -p $READTHEDOCS_OUTPUT && cp -r docs/_build/html $READTHEDOCS_OUTPUT"
RECIPES = {
    "Makefile": {"docs/Makefile": MAKEFILE},
    "outer Makefile": {
        "Makefile": f'.PHONY: docs\ndocs:\n\tCOLOUR=red $(MAKE) -C docs html SPHINXOPTS="{OPTIONS}"',
        "docs/Makefile": "include more.mk",
        "docs/more.mk": "%:\n\tsphinx-build -M $@ . _build $(SPHINXOPTS)",
    },
    "tox": {"tox.ini": TOX, "docs/Makefile": "html:\n\tsphinx-build . _build"},
    "pixi": {"pixi.toml": PIXI},
    "job": hosted(jobs={"build": {"html": [f"cd docs; COLOUR=red uv run -q sphinx-build {OPTIONS} . out"]}}),
    "job with make": {"docs/Makefile": MAKEFILE} | hosted(commands=["make -C docs html", COPY]),
    "job with tox": {"tox.ini": TOX} | hosted(commands=["uvx tox -e docs -- $READTHEDOCS_OUTPUT/html"]),
    "job with tox.toml": {"tox.toml": TOX_TOML} | hosted(commands=[".venv/bin/tox run -e docs --"]),
    "job with pixi": {"pixi.toml": PIXI}
    | hosted(commands=["curl -s http://127.0.0.1:9/pixi.sh | sh", "~/.pixi/bin/pixi run -e docs docs", COPY]),
}


@pytest.mark.parametrize("name", RECIPES)
def test_sphinx_runs_as_the_recipe_runs_it(repo, name):
    repo.commit(SHOWN | RECIPES[name])
    repo.docbuild("html", *VENV)
    for text in ("PUBLIC", "In:docs Colour:red Author:Ann", "Note:hello"):
        assert text in repo.page("index.html")
    # Outside that service, what comes after Sphinx may open or upload the pages.
    assert (repo.root / "_build/html/after.txt").exists() == (name == "job with make")


def test_the_cache_sees_each_change_to_the_call_and_settings_win(repo):
    def shown(files):
        repo.commit(files)
        repo.docbuild("html", *VENV)
        return repo.page("index.html")

    call = ".PHONY: docs\ndocs:\n\t{} sphinx-build {} -c docs docs out"
    assert "In:shapes" not in shown(SHOWN)
    assert "In:tree Colour:None Author:Ann" in shown({"Makefile": call.format("", "-D author=Ann")})
    assert "Author:Bo" in shown({"Makefile": call.format("", "-D author=Bo")})
    assert "Colour:blue" in shown({"Makefile": call.format("COLOUR=blue", "-D author=Bo")})
    assert "PUBLIC" in shown({"Makefile": call.format("COLOUR=blue", "-D author=Bo -t public")})
    page = shown({"docbuild.toml": 'tags = []\nworkdir = "src"\nsphinx.author = "Cy"\nenv.COLOUR = "green"'})
    assert ("PUBLIC" in page, "In:src Colour:green Author:Cy" in page) == (False, True)
    repo.commit({"docbuild.toml": 'workdir = "gone"'})
    assert "`workdir` names gone" in repo.docbuild("html", *VENV, status=2).stderr


def test_a_makefile_that_fails_or_calls_docbuild_does_not_stop_the_build(repo):
    repo.commit(SHOWN | {"docs/Makefile": "html:\n\tfalse\n\tsphinx-build -t public . out\n\topen out"})
    errors = repo.docbuild("html", *VENV).stderr
    assert ("A step of docs/Makefile failed" in errors, "after Sphinx: `open out`" in errors) == (True, True)
    assert "PUBLIC" in repo.page("index.html")
    repo.commit({"docs/Makefile": "html:\n\tdocbuild html\nlinks:\n\tsphinx-build -b linkcheck . out"})
    repo.docbuild("html", *VENV)
    assert "PUBLIC" not in repo.page("index.html")


def test_what_is_left_out_is_named(repo):
    text = """
        version: 2
        formats: [pdf]
        search: {ranking: {api/*: -1}}
        build:
          apt_packages: [no-such-debian-package]
          jobs:
            pre_build: [python -m sphinx -b linkcheck docs out]
            build: {html: [nox -s docs, cp -r never-made out], pdf: [make pdf]}
        """
    repo.commit({RTD: text})
    errors = repo.docbuild("html", *VENV).stderr
    named = "search, build.jobs.build.pdf|no-such-debian|linkcheck|`nox -s docs`, `cp -r never-made out`"
    assert [text for text in named.split("|") if text not in errors] == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("version: 2\nsphinx:\n\tbuilder: dirhtml", "bad-readthedocs"),
        ("just words", "bad-readthedocs"),
        ("#" * (1 << 20) + "\n#", "bad-readthedocs"),
        ("sphinx: {builder: singlehtml}", "unsupported-builder"),
    ],
    ids=["tab", "no table", "large", "builder"],
)
def test_a_file_that_cannot_be_followed(repo, provided, text, code):
    repo.commit({RTD: text})
    with pytest.raises(DocbuildError) as caught, provided(repo):
        pass
    assert caught.value.code == code
    repo.commit({"docbuild.toml": 'readthedocs = false\nbuilder = "html"'})
    repo.docbuild("html", *VENV)


def test_fail_on_warning(repo):
    conf = LIBRARY["docs/conf.py"] + "nitpicky = True\n"
    repo.commit({RTD: "sphinx: {fail_on_warning: true}", "docs/conf.py": conf}, tag="v1")
    repo.commit({"docs/api.rst": "API\n===\n\n:class:`other.Thing`\n"})
    error = repo.json("publish", *VENV, status=1)["error"]
    assert (error["code"], "fail_on_warning" in error["remedy"]) == ("warnings", True)
    repo.docbuild("diff", "v1", "main", *VENV)
    outage = (
        'extensions += ["sphinx.ext.intersphinx"]\nintersphinx_mapping = {"a": ("http://127.0.0.1:9", None)}'
    )
    repo.commit({"docs/conf.py": conf + outage})
    assert "lets references pass" in repo.docbuild("html", *VENV).stderr
    repo.commit({"docs/api.rst": "API\n===\n\n*open\n"})
    repo.docbuild("html", *VENV, status=1)


@pytest.mark.parametrize(
    "choice",
    [
        "if not on_rtd:\n    import os.path as p\n    html_theme = p.basename('a/nature')",
        "if on_rtd:\n    html_theme = 'default'\nelse:\n    html_theme = 'nature'",
        "html_theme = 'default' if on_rtd else 'nature'",
        "if not on_rtd:\n    name = 'nature'\n    html_theme = name",
        "html_theme = 'default'\nif os.environ.get('READTHEDOCS') != 'True':\n    html_theme = 'nature'",
    ],
)
def test_an_old_conf_py_keeps_its_theme(repo, choice):
    conf = """
        import os
        on_rtd = os.environ.get("READTHEDOCS") == "True"
        project = "Hosted" if on_rtd else "Local"
        html_baseurl = os.environ.get("READTHEDOCS_CANONICAL_URL", "")
        """
    repo.commit({RTD: "version: 2", "docs/conf.py": textwrap.dedent(conf) + choice, "docs/api.rst": "A\n=\n"})
    repo.docbuild("html", *VENV)
    page = repo.page("index.html")
    assert ("nature.css" in page, "Hosted" in page, "canonical" in page) == (True, True, False)


def test_an_old_theme_gets_the_lists_that_the_service_gave_it(repo):
    conf = """
        import os

        def use(app):
            context = app.config.html_context
            if os.environ.get("READTHEDOCS"):
                app.config.html_title = f"{context['current_version']} of {len(context['versions'])}"

        def setup(app):
            app.connect("builder-inited", use)
        """
    repo.commit({RTD: "version: 2", "docs/conf.py": conf, "docs/api.rst": "A\n=\n"}, date="2021-05-01T00:00Z")
    repo.docbuild("html", *VENV)
    assert " of 0</title>" in repo.page("index.html")


def test_conf_py_installs_and_fetches_nothing(repo):
    conf = """
        import subprocess
        subprocess.run("pip install no-such-package && git fetch --unshallow", shell=True, check=True)
        project = subprocess.getoutput("git log -1 --format=%s")
        """
    repo.commit({RTD: "version: 2", "docs/conf.py": conf})
    repo.docbuild("html", *VENV)
    assert "Change" in repo.page("index.html")


def test_only_commands_that_write_files_are_repeated_by_a_preview(tmp_path, provided):
    repo = Repo.create(tmp_path / "a", LIBRARY | {"docs/Makefile": "html:\n\tsphinx-build . out"})
    with provided(repo, venv=tmp_path / sys.prefix, ready=True) as space:
        assert not space.generated
    repo.commit({"docs/Makefile": MAKEFILE})
    with provided(repo, venv=tmp_path / sys.prefix, ready=True) as space:
        assert space.generated


@pytest.mark.parametrize(
    ("job", "own"),
    [
        ({"GITHUB_REF": "refs/heads/main", "GITHUB_REF_NAME": "main", "GITHUB_SHA": ""}, "GITHUB_REF_NAME"),
        ({"CI_COMMIT_BRANCH": "main", "CI_COMMIT_REF_NAME": "main", "CI_COMMIT_SHA": ""}, "CI_COMMIT_TAG"),
        ({"CIRCLE_BRANCH": "main", "CIRCLE_SHA1": ""}, None),
    ],
)
def test_a_revision_never_sees_another_jobs_ref(repo, provided, monkeypatch, job, own):
    repo.commit(tag="v1.0")
    head = repo.commit()
    job = {name: value or head for name, value in job.items()}
    for name, value in job.items():
        monkeypatch.setenv(name, value)
    with provided(repo, "v1.0", venv=repo.root / sys.prefix) as (_, env):
        assert {env.variables.get(name) for name in job}.isdisjoint(job.values())
        assert env.variables.get(own, "v1.0") == "v1.0"
    with provided(repo, venv=repo.root / sys.prefix) as (_, env):
        assert {name: env.variables[name] for name in job} == job
