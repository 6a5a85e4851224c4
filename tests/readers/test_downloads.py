"""The zip, the ePub and the PDF, each opened with a reader of its format."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import pytest
from ebooklib import ITEM_DOCUMENT, epub
from playwright.sync_api import expect

import book
import releases
from docbuild.pipeline.html import build_html
from docbuild.pipeline.options import BuildOptions
from docbuild.site import limits
from sites import Clone
from support import VENV

pytestmark = pytest.mark.readers

RECIPE = {".readthedocs.yaml": "version: 2\nformats: all\n", "docbuild.toml": "markdown = true"}
NAMES = {f"shapes-1.0-docs.{kind}" for kind in ("pdf", "epub", "zip")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Clone.create(tmp_path_factory.mktemp("book") / "shapes", book.FILES | RECIPE, "2026-03-04T05:06Z")
    repo.git("tag", "v1.0")
    repo.said = repo.docbuild("publish", "v1.0", "main", *VENV).stderr
    repo.site = releases.check_out(repo, repo.root.parent / "www")
    return repo


@pytest.fixture
def repo(original, tmp_path):
    return Clone(shutil.copytree(original.root, tmp_path / "shapes"))


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_pdf_has_the_projects_settings_text_formulas_and_figures(original):
    file = original.site / "1.0/shapes-1.0-docs.pdf"
    text = " ".join(run("pdftotext", file, "-").split())
    for words in ("Edition 1.0", "Mar 04, 2026", "knows a trapezoid", "[U+26A0]", "[A drawing]", "height=1"):
        assert words in text
    assert "\\frac" not in text
    assert len(run("pdfimages", "-list", file).splitlines()) == 3
    assert "lack ⚠" in original.said
    assert "such as drawing.svg" in original.said


def test_the_epub_is_valid_and_has_formulas_without_scripts(original):
    file = original.site / "1.0/shapes-1.0-docs.epub"
    assert "0 errors / 0 warnings" in run("java", "-jar", "/usr/share/java/epubcheck.jar", file)
    chapters = {
        item.get_name(): item.content.decode()
        for item in epub.read_epub(file).get_items_of_type(ITEM_DOCUMENT)
    }
    theory = chapters["guide/theory.xhtml"]
    assert "Version 1.0 knows a trapezoid" in theory
    assert (theory.count("<math "), theory.count("<script")) == (4, 0)


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_the_zip_works_from_a_disk(original, repo, page, tmp_path, builder):
    folder = original.site / "1.0"
    if builder == "dirhtml":
        repo.write({"docbuild.toml": 'builder = "dirhtml"\ndownloads = "zip"'})
        repo.docbuild("html", "v1.0", "-o", folder := tmp_path / "dirs", *VENV)
    zipfile.ZipFile(folder / "shapes-1.0-docs.zip").extractall(tmp_path)
    assert not list(tmp_path.glob("shapes-1.0-docs/**/*.md"))
    failed = []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto((tmp_path / "shapes-1.0-docs/index.html").as_uri())
    page.locator("div.body").get_by_role("link", name="Theory").click()
    expect(page.locator("mjx-container svg")).to_have_count(4)
    expect(page.locator("[data-mml-node=merror], [fill=red]")).to_have_count(0)
    expect(page.locator(".docbuild-stamp > span")).to_have_text("1.0")
    expect(page.locator(".docbuild-stamp > span")).to_have_css("border-top-width", "1px")
    assert failed == ["https://example.invalid/badge.svg"]
    page.fill("input[name=q]", "trapezoid")
    page.keyboard.press("Enter")
    page.locator("ul.search a").first.click()
    expect(page.locator("div.body h1")).to_contain_text("Theory")


def test_the_switcher_and_the_list_link_to_them(original, serve, reader, axe):
    site = serve(original.site)
    assert not [name for name in os.listdir(original.site / "main") if "-docs." in name]
    for address, links in ("stable/", ".docbuild-menu a.docbuild-download"), ("versions.html", "li span a"):
        reader.goto(f"{site}/{address}")
        if address == "stable/":
            reader.click(".docbuild-stamp > a[aria-expanded]")
        expect(reader.locator(links)).to_contain_text(["PDF", "ePub", "HTML zip"])
        found = reader.locator(links).evaluate_all("links => links.map(link => link.href)")
        assert set(found) == {f"{site}/1.0/{name}" for name in NAMES}
        assert axe(links) == []


def test_they_are_the_same_bytes_and_outlast_bundles_restamps_and_rollbacks(repo, tmp_path):
    folder, size = repo.oid("1.0"), repo.versions()["1.0"]["size"]
    assert size == sum(
        int(line.split()[3]) for line in repo.git("ls-tree", "-rl", "gh-pages:1.0").splitlines()
    )
    elsewhere = {"DOCBUILD_CACHE_DIR": str(tmp_path / "other cache"), "TZ": "Asia/Tokyo"}
    repo.docbuild("html", "v1.0", "--bundle", tmp_path / "bundle", *VENV, env=elsewhere)
    assert not repo.json("publish", "--from", tmp_path / "bundle")["changed"]
    files = {name: repo.oid(f"1.0/{name}") for name in NAMES}
    repo.docbuild("delete", "1.0")
    repo.docbuild("rollback", "1.0")
    assert repo.oid("1.0") == folder
    repo.write({"docbuild.toml": 'head = "<meta name=a>"'})
    assert repo.json("restamp", "--all")["changed"]
    assert {name: repo.oid(f"1.0/{name}") for name in NAMES} == files
    assert len(json.loads(repo.show("_docbuild/site.json"))["versions"][1]["downloads"]) == 3


def test_without_latex_it_says_how_to_get_it_and_keeps_an_earlier_pdf(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in ("git", "sh"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    repo.write({"docbuild.toml": 'downloads = ["pdf"]'})
    pdf = repo.oid("1.0/shapes-1.0-docs.pdf")
    said = repo.docbuild("publish", "v1.0", *VENV, env={"PATH": str(tmp_path / "bin")}).stderr
    assert "The PDF of 1.0 is left out. LaTeX is not installed" in said
    assert "apt-get install latexmk" in said
    assert (repo.oid("1.0/shapes-1.0-docs.pdf"), NAMES & repo.names("1.0")) == (pdf, {"shapes-1.0-docs.pdf"})


def test_one_that_fails_is_named_and_the_rest_is_published(repo):
    repo.commit(
        {
            "docs/api.rst": "API\n===\n\n.. math:: \\nosuchmacro\n",
            "docbuild.toml": 'downloads = ["pdf", "epub"]',
        },
        "v1.1",
    )
    said = repo.docbuild("publish", "v1.1", *VENV).stderr
    assert "The PDF of 1.1 is left out. LaTeX stopped: Undefined control sequence." in said
    assert {name for name in repo.names("1.1") if "-docs." in name or name == "api.html"} == {
        "shapes-1.1-docs.epub",
        "api.html",
    }
    assert "1.1-docs.pdf" not in repo.show("versions.html")


def test_one_that_is_too_large_is_left_out(repo, monkeypatch, caplog):
    repo.write({"docbuild.toml": 'downloads = ["epub"]'})
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    built = build_html(repo.project(), "v1.0", options=BuildOptions(venv=repo.root / VENV[1]))
    assert "The ePub of 1.0 is left out. It has" in caplog.text
    assert (built.pages > 3, list(built.folder.glob("*.epub"))) == (True, [])


def test_the_default_docs_have_them_whatever_html_the_readme_holds(tmp_path):
    readme = '# Größe\n\n<p><img src="docs/picture.png" alt=a></p>\n\nOne<br>two&nbsp;$x$\n\n- [ ] Soon\n'
    files = {name: text for name, text in book.FILES.items() if not name.endswith((".rst", "conf.py"))}
    repo = Clone.create(
        tmp_path / "shapes", files | {"README.md": readme, "docbuild.toml": 'downloads = ["epub", "pdf"]'}
    )
    repo.git("tag", "v1.0")
    assert repo.json("html", "v1.0", *VENV)["left_out"] == []
    assert "0 fatals / 0 errors" in run(
        "java", "-jar", "/usr/share/java/epubcheck.jar", repo.root / "_build/html/shapes-1.0-docs.epub"
    )
    assert "not set" not in run("pdftotext", repo.root / "_build/html/shapes-1.0-docs.pdf", "-")


def test_each_page_of_the_default_docs_is_a_chapter_whatever_its_name(tmp_path):
    files = {name: text for name, text in book.FILES.items() if not name.startswith("docs/")}
    files |= {"README.md": "# Shapes\n\n## Licence\n\nFree.", "docbuild.toml": 'downloads = ["epub", "pdf"]'}
    repo = Clone.create(tmp_path / "shapes", files | {"docs/größe.md": "# Size", "docs/r&d 2.md": "# Plans"})
    repo.git("tag", "v1.0")
    repo.docbuild("html", "v1.0", *VENV)
    contents = run("pdftotext", "-layout", "-l", "3", repo.root / "_build/html/shapes-1.0-docs.pdf", "-")
    assert re.findall(r"(?m)^\d +(\w+)", contents) == ["Licence", "Size", "Plans", "shapes"]
    file = repo.root / "_build/html/shapes-1.0-docs.epub"
    assert "0 fatals / 0 errors" in run("java", "-jar", "/usr/share/java/epubcheck.jar", file)
    read = epub.read_epub(file, {"ignore_ncx": True})
    order = [read.get_item_with_id(key).get_name() for key, _ in read.spine]
    assert order[:4] == ["index.xhtml", "größe.xhtml", "r&d 2.xhtml", "api/shapes.xhtml"]
    titles = [(each[0] if isinstance(each, tuple) else each).title for each in read.toc]
    assert titles == ["Shapes", "Size", "Plans", "shapes"]
