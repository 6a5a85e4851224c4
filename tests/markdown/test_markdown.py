"""Each page as Markdown, read back with a CommonMark parser."""

import posixpath
import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import book
from docbuild import markdown
from docbuild.content import pages
from docbuild.markdown import whole
from sites import Clone
from support import VENV, Repo, read_tree

PARSER = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, double_inline=True)


def parsed(text):
    return pages.parse(PARSER.render(text).encode())


def texts(tree, selector):
    return [node.text().strip() for node in tree.css(selector)]


@pytest.fixture(scope="module", params=["html", "dirhtml"])
def site(tmp_path_factory, request):
    settings = f'markdown = true\nbuilder = "{request.param}"'
    repo = Repo.create(tmp_path_factory.mktemp("book") / "shapes", book.FILES | {"docbuild.toml": settings})
    repo.git("tag", "v1.0")
    repo.docbuild("html", "v1.0", *VENV)
    return read_tree(repo.root / "_build/html")


def page(site, name):
    return (site.get(f"{name}.md") or site[f"{name}/index.md"]).decode()


def test_nothing_of_the_content_is_lost(site):
    text = page(site, "guide/theory")
    tree = parsed(text)
    assert "Version 1.0 knows a trapezoid, snake_case, *stars*, <tags> and ⚠." in tree.text()
    assert "snake_case" in text
    assert texts(tree, "h1, h2") == ["Theory", "Formulas"]
    assert texts(tree, ".math") == [
        r"a_1 * b_2 < \R",
        r"\begin{bmatrix} x & y \end{bmatrix}^T = \frac{1}{2} \tag{1}",
        r"\begin{split}\begin{align} a &= b \\ c &= d \end{align}\end{split}",
        r"\vert x\vert",
    ]
    assert texts(tree, "blockquote > p > strong") == ["Warning"]
    assert texts(tree, "blockquote li code.language-python") == ['if "\\n" in text:\n    print("```")']
    assert texts(tree, "code.language-c") == ["int main() {\n    return 0;\n}"]
    assert (texts(tree, "th"), texts(tree, "td code")) == (["Name", "Size"], ["a|b"])
    assert "term : kind" in texts(tree, "li > p")
    assert {"A caption.", "A footnote."} <= set(texts(tree, "p"))
    assert not re.search("Navigation|Quick search|¶|[\ufdd0-\ufdef]", text)


def test_an_object_has_its_name_signature_and_docstring(site):
    tree = parsed(page(site, "api"))
    assert texts(tree, "h2") == ["shapes.area"]
    assert texts(tree, "code.language-python") == [
        "shapes.area(width, height=1, *, unit='m')",
        ">>> area(2)\n2",
    ]
    assert "width \N{EN DASH} How wide it is." in texts(tree, "p")
    assert "source" not in tree.text()


def test_every_link_leads_somewhere(site):
    checked = 0
    for path in (path for path in site if path.endswith(".md") or path == "llms-full.txt"):
        for node in parsed(site[path].decode()).css("a, img"):
            link, _, anchor = (pages.attribute(node, "href") or pages.attribute(node, "src")).partition("#")
            if not link.startswith("https:"):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link)))
                data = site.get(target) or site[posixpath.normpath(f"{target}/index.html")]
                assert not anchor or anchor in pages.anchors(pages.parse(data)), (path, link)
                checked += 1
    assert checked > 20


def test_pages_name_their_markdown_and_the_whole_is_in_reading_order(site):
    named = {
        posixpath.join(posixpath.dirname(path), pages.attribute(link, "href"))
        for path in site
        if path.endswith(".html")
        for link in pages.parse(site[path]).css('head > link[rel=alternate][type="text/markdown"]')
    }
    assert named == {path for path in site if path.endswith(".md")}
    assert texts(parsed(site["llms-full.txt"].decode()), "h1") == ["Shapes 1.0", "Shapes", "Theory", "API"]


def test_a_merge_commits_only_what_changed(tmp_path):
    settings = 'markdown = true\nstamp = "shared"'
    repo = Clone.create(tmp_path / "shapes", book.FILES | {"docbuild.toml": settings})

    def merge(files, *flags):
        repo.commit(files)
        repo.docbuild("publish", *flags, *VENV)
        changed = repo.git("diff", "--name-only", "gh-pages~", "gh-pages").split()
        return {path for path in changed if path.endswith((".md", "llms-full.txt"))}

    repo.docbuild("publish", *VENV)
    assert "- [main in full](main/llms-full.txt)" in repo.show("llms.txt")
    assert "Version main knows" in repo.show("main/guide/theory.md")
    assert merge({}) == set()
    edit = {"src/shapes/__init__.py": book.FILES["src/shapes/__init__.py"].replace("wide", "broad")}
    assert merge(edit, "--verify") == {"main/api.md", "main/llms-full.txt"}
    assert "How broad" in repo.show("main/llms-full.txt")
    assert not repo.json("restamp", "--all")["changed"]
    assert len(merge({"docbuild.toml": 'stamp = "shared"'})) == 4
    assert "text/markdown" not in repo.show("main/api.html")


def test_the_projects_own_file_stays(repo):
    conf = 'html_extra_path = ["extra"]'
    repo.write({"docbuild.toml": "markdown = true", "docs/conf.py": conf, "docs/extra/llms-full.txt": "Mine"})
    repo.docbuild("html", *VENV)
    assert repo.page("llms-full.txt") == "Mine"


def test_a_large_site_is_cut_into_parts_that_hosts_take(monkeypatch):
    monkeypatch.setattr(whole, "LARGEST", 250)
    files = markdown.full_text("Shapes", "1.0", {f"{number}.html": "x" * 80 for number in range(5)})
    assert list(files) == ["llms-full.txt", "llms-full-2.txt", "llms-full-3.txt"]
    assert sum(data.count(b"x" * 80) for data in files.values()) == 5
    assert all(b"1.0" in data and b"(llms-full-3.txt)" in data for data in files.values())


def test_awkward_markup(repo):
    rst = r"""
        A
        =

        .. contents::

        B
        -

        .. py:function:: split(s, indent='    ')

        .. cpp:function:: template<typename T> T twice(T x)

        Wow!\ `link <https://example.org>`_ costs $6. ``two  spaces``

        .. note:: One.

        .. note:: Two.

        .. container:: math prompt

           Prose.

        .. list-table::
           :header-rows: 1

           * - Code
             - Works
           * - ::

                  x = 1
             - yes
           * -
             - no

        .. list-table::
           :stub-columns: 1

           * - first
             - row
        """
    myst = "# M\n\n- [x] done\n- [ ] todo\n\n\\begin{align}a &= b\\end{align}\n"
    conf = 'extensions = ["myst_parser"]\nmyst_enable_extensions = ["tasklist", "amsmath"]'
    repo.write(
        {"docbuild.toml": "markdown = true", "docs/conf.py": conf, "docs/api.rst": rst, "docs/m.md": myst}
    )
    repo.docbuild("html", "--verify", *VENV)
    tree = parsed(text := repo.page("api.md"))
    assert texts(tree, "h1, h2, h3") == ["A", "B", "split", "twice"]
    assert texts(tree, "pre")[:2] == ["split(s, indent='    ')", "template<typename T> T twice(T x)"]
    assert (texts(tree, "a"), "costs $6. `two  spaces`" in text) == (["link"], True)
    assert texts(tree, "blockquote > p:last-child") == ["One.", "Two."]
    assert "Prose." in texts(tree, "p")
    assert texts(tree, "li")[-1].split() == ["Works", "no"]
    assert texts(tree, "td") == ["first", "row"]
    assert re.search(r"- \[x\] done\s+- \[ \] todo", repo.page("m.md"))


def test_tabs_keep_their_labels():
    tabs = "<div role=tablist><button role=tab id=t>Mac</button></div>"
    tabs += "<div role=tabpanel aria-labelledby=t hidden>"
    main = pages.main_content(pages.parse(f"<main>{tabs}<p>Text</p></div></main>".encode()))
    assert markdown.convert(main.html, "a.html")[0] == "**Mac**\n\nText\n"
