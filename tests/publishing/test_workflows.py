"""What `init --github` writes, what it leaves alone, and what it says of the workflows that it finds."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from docbuild import api
from docbuild.errors import DocbuildError
from docbuild.pipeline.project import open_project
from docbuild.pipeline.workflows import existing, install_source, publishers
from docbuild.pipeline.workflows.rendering import NAMES, SETUP, Choices, render
from expressions import matches
from github import SOURCE
from sites import page

ROOT = Path(__file__).parents[2]
FOLDER = ".github/workflows"
ACTION = ".github/actions/docs-setup/action.yml"
MISSING_TOOL = pytest.fail if os.environ.get("CI") else pytest.skip
# What tells the files of docbuild 0.1.0 from others.
RELEASED = {
    "docs.yml": "docbuild publish --push",
    "docs-preview.yml": 'docbuild publish --push --name "pr-$NUMBER" --from preview.zip',
    "docs-republish.yml": 'docbuild publish --push --from "$RUNNER_TEMP"/bundles/*.zip',
}


def write(work, folder=".", **options):
    """The text of each new file, by its path in the repository."""
    paths = api.write_workflows(open_project(work.root / folder), SOURCE, options=api.BuildOptions(**options))
    return {path.relative_to(work.root).as_posix(): path.read_text("utf-8") for path in paths}


def workflow(*steps):
    return "on: push\njobs:\n  docs:\n    steps:\n" + "".join(f"      - {step}\n" for step in steps)


@pytest.mark.parametrize(
    "linter", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]], ids=lambda x: x[0]
)
def test_linters_accept_them_and_this_repositorys(work, remote, linter):
    program = shutil.which(
        linter[0], path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    if not program:
        MISSING_TOOL(f"There is no {linter[0]} on PATH.")
    remote.by_hand({"objects.inv": ""})
    work.write(
        {f"{FOLDER}/docs-pages.yaml": "", "libs/a: #b/pyproject.toml": "tool.docbuild.downloads = 'pdf'"}
    )
    work.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/it's+$(a)")
    ours = [path.relative_to(ROOT).as_posix() for path in ROOT.glob(f"{FOLDER}/*.yml")]
    written = write(work, venv=work.root / "it's: #1", strict=True, jobs=2) | write(work, "libs/a: #b")
    wanted = (FOLDER,) if linter[0] == "actionlint" else (FOLDER, ".github/actions")
    for folder, paths in ((work.root, written), (ROOT, [*ours, ACTION])):
        files = [path for path in paths if path.startswith(wanted)]
        done = subprocess.run([program, *linter[1:], *files], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_this_repository_uses_them(work):
    ours = {path.name: path.read_text() for path in ROOT.glob(f"{FOLDER}/docs*.yml")}
    ours[SETUP] = (ROOT / ACTION).read_text()
    assert render(work.project(), Choices("${{ github.workspace }}")) == ours


@pytest.mark.parametrize(
    ("named", "new", "installs"), [("", "", False), ("", "v2", True), ("true", "", True)]
)
def test_latex_is_installed_only_when_a_pdf_is_due(work, tmp_path, named, new, installs):
    assert "latex" not in "".join(render(work.project(), Choices(SOURCE)).values())
    work.write({".readthedocs.yaml": "version: 2\nformats: [pdf]"})
    texts = render(work.project(), Choices(SOURCE))
    assert "texlive" in texts["docs-republish.yml"]
    (step,) = (
        each
        for each in yaml.safe_load(texts["docs.yml"])["jobs"]["publish"]["steps"]
        if "texlive" in str(each)
    )
    script = f'sudo() {{ echo "$@"; }}; docbuild() {{ echo {new}; }}\n{step["run"]}'
    command = [shutil.which("bash"), "-ec", script]
    done = subprocess.run(
        command, env={"NAMED": named, "PATH": tmp_path}, capture_output=True, text=True, check=True
    )
    assert ("install -qy --no-install-recommends latexmk" in done.stdout) == installs


def test_the_source_is_docbuild_or_is_asked_for(work, monkeypatch, caplog):
    assert f"sphinx-docbuild @ git+{SOURCE}" in write(work)[f"{FOLDER}/docs.yml"]
    for wrong in ("docbuild", "https://me:secret@git.example.org/docbuild.git", str(work.root)):
        with pytest.raises(DocbuildError, match="cannot install"):
            api.write_workflows(work.project(), wrong)
    work.write({f"{FOLDER}/docs-preview.yml": None})
    monkeypatch.setattr(install_source, "own", lambda project: None)
    (written,) = api.write_workflows(work.project())
    assert "vars.DOCBUILD_SOURCE" in written.read_text() and "DOCBUILD_SOURCE" in caplog.text


def test_each_project_of_a_repository_gets_its_own(work):
    work.write({"libs/a b/pyproject.toml": ""})
    first, second = write(work), write(work, "libs/a b")
    names = [f"{FOLDER}/docbuild{part}-libs-a-b.yml" for part in ("", "-preview", "-republish")]
    assert len(first) == 5 and list(second) == [*names, ".github/actions/docs-setup-libs-a-b/action.yml"]
    assert {yaml.safe_load(second[name])["defaults"]["run"]["working-directory"] for name in names} == {
        "libs/a b"
    }
    assert not write(work) and not write(work, "libs/a b")


@pytest.mark.parametrize(
    "given, expected", [("it's $x", "it's $x"), ("envs/docs/bin/python", "envs/docs"), ("../far", ".venv")]
)
def test_every_build_uses_the_venv_that_the_setup_makes(work, given, expected):
    work.write({"envs/docs/bin/python": "", "envs/docs/pyvenv.cfg": "version_info = 3.12.4\n"})
    work.write({"docs/requirements.txt": "", "pyproject.toml": "[project.optional-dependencies]\ndocs = []"})
    written = write(work, venv=work.root / given, jobs=1)
    lines = [line for name in NAMES for line in written[f"{FOLDER}/{name}"].splitlines()]
    builds = [
        line for line in lines if any(f" docbuild {word} " in line for word in ("html", "diff", "check"))
    ]
    builds += [line for line in lines if " docbuild publish " in line and "--from" not in line]
    assert len(builds) == 6 and all(f" --venv {shlex.quote(expected)} --jobs 1" in line for line in builds)
    made, filled = map(shlex.split, yaml.safe_load(written[ACTION])["runs"]["steps"][-1]["run"].splitlines())
    assert made[-1] == filled[4] == f"./{expected}" and ("3.12" in made) == ("envs" in given)
    assert filled[5:] == ["-r", "pyproject.toml", "-r", "docs/requirements.txt", "--extra=docs"]


@pytest.mark.parametrize("name", ["${{ github.token }}", "a\nb"])
def test_text_that_a_workflow_would_not_take_as_text_is_refused(work, name):
    with pytest.raises(DocbuildError, match="as plain text"):
        write(work, venv=work.root / name)
    assert not (work.root / ".github").exists()


def test_a_second_run_knows_its_files_and_keeps_the_users(work, caplog):
    theirs = {
        f"{FOLDER}/{name}": workflow("run: make") for name in ("docs.yml", "Docs-Pages.yaml", "docbuild.yml")
    }
    work.write(theirs)
    written = write(work)
    names = ["docbuild-2.yml", "docs-preview.yml", "docs-republish.yml", "docbuild-pages.yml"]
    assert list(written) == [*(f"{FOLDER}/{name}" for name in names), ACTION]
    assert f"uses: ./{FOLDER}/docbuild-pages.yml" in written[f"{FOLDER}/docs-preview.yml"]
    assert not write(work) and "WARNING" not in caplog.text
    renamed = written[f"{FOLDER}/docbuild-2.yml"].replace("\n", "\r\n").encode("utf-8-sig")
    work.write({ACTION: "mine", f"{FOLDER}/docbuild-2.yml": None, f"{FOLDER}/site.yaml": renamed})
    assert not write(work) and "WARNING" not in caplog.text
    work.write({f"{FOLDER}/site.yaml": None})
    assert list(write(work, venv=work.root / "env")) == [f"{FOLDER}/docbuild-2.yml"]
    assert "was kept, and must make it" in caplog.text and (work.root / ACTION).read_text() == "mine"
    assert {path: (work.root / path).read_text() for path in theirs} == theirs


def test_the_released_workflows_are_not_written_twice(work, caplog):
    install = "{name: Install docbuild, run: uv tool install}"
    work.write({f"{FOLDER}/{name}": workflow(install, f"run: {run}") for name, run in RELEASED.items()})
    assert not write(work) and caplog.text.count("was left alone") == 3


PEACEIRIS, JAMES = "uses: peaceiris/actions-gh-pages@v4", "uses: JamesIves/github-pages-deploy-action@v4"
ON_IT = "{uses: actions/checkout@v4, with: {ref: gh-pages}}"
OTHERS = [
    ("`force_orphan` would wipe", f"{{{PEACEIRIS}, with: {{force_orphan: True, keep_files: true}}}}"),
    ("clean-out", PEACEIRIS),
    ("may overwrite", f"{{{PEACEIRIS}, with: {{keep_files: 'true'}}}}"),
    ("may overwrite", f"{{{PEACEIRIS}, with: {{destination_dir: coverage}}}}"),
    (None, f"{{{PEACEIRIS}, with: {{publish_branch: '${{{{ env.TO }}}}'}}, env: {{TO: site}}}}"),
    (None, f"{{{PEACEIRIS}, with: {{external_repository: acme/elsewhere}}}}"),
    ("clean-out", JAMES),
    ("may overwrite", f"{{{JAMES}, with: {{CLEAN: false, BRANCH: gh-pages}}}}"),
    ("`single-commit`", f"{{{JAMES}, with: {{single-commit: true}}}}"),
    ("clean-out", "uses: crazy-max/ghaction-github-pages@v4"),
    ("one source", "uses: actions/deploy-pages@v4"),
    ("one source", "uses: sphinx-notes/pages@v3"),
    (None, "{uses: sphinx-notes/pages@v3, with: {publish: false}}"),
    ("may overwrite", "uses: sphinx-notes/pages@v2"),
    ("forced push", "{uses: ad-m/github-push-action@master, with: {branch: gh-pages, force: true}}"),
    (None, "uses: ad-m/github-push-action@master", "uses: docker/build-push-action@v6"),
    ("may overwrite", ON_IT, "uses: stefanzweifel/git-auto-commit-action@v5"),
    ("clean-out", "run: poetry run ghp-import -n -p html"),
    ("forced push", "run: python -m ghp_import -npfo html"),
    (None, "run: pip install ghp-import sphinx mike", "run: ghp-import -b site html"),
    ("may overwrite", "run: mike deploy --push ${{ github.ref_name }} latest"),
    ("clean-out", "run: mkdocs gh-deploy --force"),
    ("clean-out", "run: npx gh-pages -d html"),
    (
        "forced push",
        'run: "cd html && git push \\\\\\n --force https://x:${{ secrets.T }}@host/a.git HEAD:gh-pages"',
    ),
    ("forced push", "{run: 'git -C html push origin \"+HEAD:refs/heads/$TO\"', env: {TO: gh-pages}}"),
    ("clean-out", "run: git checkout gh-pages; git rm -rf .; git push"),
    ("may overwrite", ON_IT, "run: git push origin HEAD"),
    ("may overwrite", "run: git subtree push --prefix html origin gh-pages"),
    (None, "run: git push -f origin main gh-pages-old", 'run: "# git push origin gh-pages"'),
    ("forced push", "run: bash ./ci/deploy.sh"),
    ("clean-out", "uses: ./.github/actions/deploy"),
    ("cannot be read as YAML", f"{PEACEIRIS}\n\twith: ["),
    (None, "run: make\n\twith: ["),
    (
        None,
        "[1]",
        "{uses: [a], run: {b: c}, with: d, env: e}",
        "uses: ./nowhere",
        "run: " + "a" * 300 + ".sh",
    ),
]


def test_other_publishers_are_named(work):
    action = f"runs: {{steps: [{{{JAMES}}}, {{uses: ./.github/actions/deploy}}]}}"
    work.write(
        {
            "ci/deploy.sh": "TO=gh-pages\ngit push -qf origin $TO\n",
            ".github/actions/deploy/action.yml": action,
        }
    )
    project, path = work.project(), work.root / "old.yaml"
    for expected, *steps in OTHERS:
        path.write_text(workflow(*steps))
        said = publishers.warnings(project, existing.Workflow.read(path))
        assert [expected in one and "old.yaml" in one for one in said if expected] == [True] * len(said), (
            steps
        )
        assert len(said) == bool(expected), steps


@pytest.mark.parametrize(
    "settings, place",
    [
        ({"docbuild.toml": ""}, "at the top of docbuild.toml"),
        ({"pyproject.toml": "[tool.docbuild]\n"}, "under [tool.docbuild] in pyproject.toml"),
        ({"docbuild.toml": "root = 'stable'"}, None),
    ],
)
def test_settings_are_never_rewritten_for_an_unversioned_site(work, remote, caplog, settings, place):
    remote.by_hand({"index.html": page("Old"), "objects.inv": ""})
    work.commit(settings)
    written = write(work)
    assert "docbuild adopt --push" in written[f"{FOLDER}/docs.yml"] and "docbuild.toml" not in written
    assert f'add the line `root = "stable"` {place}.' in caplog.text if place else "root =" not in caplog.text


def test_only_a_site_that_is_not_adopted_gets_that_step(work, remote, caplog):
    def has_step():
        shutil.rmtree(work.root / ".github", ignore_errors=True)
        written = write(work)
        assert "docbuild.toml" not in written
        return "docbuild adopt" in written[f"{FOLDER}/docs.yml"]

    work.git("remote", "set-url", "origin", work.root / "gone")
    assert not has_step() and "Could not reach" in caplog.text and "adopt --push" in caplog.text
    work.git("remote", "set-url", "origin", remote.root)
    assert not has_step()
    remote.by_hand({"1.0/index.html": page("Old"), "1.0/objects.inv": ""})
    assert has_step()
    api.adopt(work.project(), how=api.ChangeOptions(push=True))
    assert not has_step()


@pytest.mark.parametrize(
    "tag, later, others",
    [
        ("sdk/python/v1.2", "sdk/python/v2", ["sdk/go/v1.3", "v1.3"]),
        ("py3+lib-1.0rc1", "py3+lib-v1.1", ["py3+lib-extra-1.1", "py33lib-1.1"]),
        ("py3-lib-1.0", "py3-lib-1.1", ["py2-lib-1.1"]),
        ("release-1.2", "v1.3", ["nightly"]),
        ("rel_1_2_0", "1.3", []),
    ],
)
def test_the_tags_filter_follows_the_projects_releases(repo, tag, later, others):
    repo.git("tag", tag)
    patterns = yaml.safe_load(write(repo)[f"{FOLDER}/docs.yml"])[True]["push"]["tags"]
    assert [one for one in (tag, later, *others) if matches(patterns, one)] == [tag, later]


@pytest.mark.parametrize(
    "published, new",
    [([], []), (["v1.9.1"], ["v1.10.0", "v2.0rc1"]), (["v1.9.1", "v2.0rc1"], ["v1.10.0"]), (["v2.0rc1"], [])],
)
def test_only_releases_above_the_sites_newest_are_new(work, published, new):
    work.publish("main", *published)
    assert list(api.plan(work.project(), only_new=True)) == new


def test_new_and_all_exclude_each_other(work):
    assert "not both" in work.docbuild("plan", "--new", "--all", status=2).stderr
