"""The demo and the shared stamp, through the real command."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect

from support import VENV, Repo

DEMO = Path(__file__).parents[2] / "examples/demo.py"


def test_the_demo_publishes_a_site_that_does_what_it_says(tmp_path, serve, page):
    done = subprocess.run([sys.executable, DEMO, tmp_path / "demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "serve --published" in done.stdout
    Repo(tmp_path).git("clone", "-q", "-b", "gh-pages", "demo/remote.git", "www/orbits")
    site = f"{serve(tmp_path / 'www')}/orbits/"

    page.goto(f"{site}tutorial.html#find-its-speed", wait_until="commit")
    expect(page).to_have_url(f"{site}stable/guide.html#find-its-speed")
    page.click(".docbuild-stamp > a[aria-expanded]")
    expect(page.locator(".docbuild-menu a")).to_have_text(["main", "1.1.0 stable", "1.0.0", "All versions"])

    page.goto(f"{site}1.0.0/tutorial.html")
    page.click(".docbuild-banner a")
    expect(page).to_have_url(f"{site}stable/guide.html")


def test_the_demo_leaves_a_folder_that_is_not_its_own_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    done = subprocess.run([sys.executable, DEMO, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and "holds files that the demo did not write" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_with_a_shared_stamp_a_merge_commits_the_edited_page_and_little_else(repo):
    conf = (
        repo.root / "docs/conf.py"
    ).read_text() + "html_theme = 'classic'\nhtml_last_updated_fmt = '%Y-%m-%d'"
    repo.commit({"docbuild.toml": 'stamp = "shared"', "docs/conf.py": conf}, date="2024-01-01T12:00:00Z")
    repo.docbuild("publish", *VENV)
    page = (repo.root / "docs/api.rst").read_text() + "\nAreas are positive.\n"
    commit = repo.commit({"docs/api.rst": page}, date="2024-02-02T12:00:00Z")
    repo.docbuild("publish", *VENV)

    changed = repo.git("diff", "--name-only", "gh-pages~", "gh-pages").split()
    assert [name for name in changed if not name.startswith("_docbuild/digests/")] == [
        "docbuild.json",
        "main/_sources/api.rst.txt",
        "main/_static/docbuild-stamp.json",
        "main/api.html",
        "main/searchindex.js",
    ]
    values = json.loads(repo.git("show", "gh-pages:main/_static/docbuild-stamp.json"))
    assert values["stamp"].endswith(f"+{commit[:7]}")
    assert "2024-02-02" in values.values()


FILLS = """
    root_doc, html_file_suffix, release = "start", ".xhtml", "1.0"
    def fill(app, name, source):
        source[0] = source[0].format(release=app.config.release, loud=app.config.release.upper())
    def setup(app):
        app.connect("source-read", fill)
    """


def test_another_front_page_and_suffix_and_a_release_that_is_highlighted(repo):
    start = "Start\n=====\n\nThis is {loud}::\n\n   pip install shapes=={release}\n"
    docs = {"docs/index.rst": None, "docs/api.rst": None, "docs/start.rst": start, "docs/conf.py": FILLS}
    stamp = f"1.0+{repo.commit(docs)[:7]}"
    repo.docbuild("publish", *VENV)
    text = "".join(ElementTree.fromstring(xml := repo.git("show", "gh-pages:main/start.xhtml")).itertext())
    assert f"shapes=={stamp}\n" in text and f"This is {stamp.upper()}:" in text and "docbuild:version" in xml
    assert "url=./start.xhtml" in repo.git("show", "gh-pages:main/index.html")


DATES = """
    from datetime import UTC, datetime
    from sphinx.util.i18n import format_date
    html_theme, html_last_updated_fmt = "classic", "%Y-%m-%d"
    def date(app, name, template, context, tree):
        day = {"index": datetime(2021, 5, 1, tzinfo=UTC), "api": None}
        if name in day:
            pattern = app.config.html_last_updated_fmt
            context["last_updated"] = format_date(pattern, date=day[name], language="en")
    def setup(app):
        app.connect("html-page-context", date)
    """


def test_an_extension_may_date_each_page(repo):
    for day in ("2024-02-03", "2025-06-07"):
        repo.commit({"docs/conf.py": DATES, "docs/api.rst": "API\n===\n"}, date=f"{day}T12:00:00Z")
        repo.docbuild("html", "main", *VENV)
        for name, meant in {"index": "2021-05-01", "api": day, "genindex": day}.items():
            assert f"Last updated on {meant}" in repo.page(f"{name}.html")
