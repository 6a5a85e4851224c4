"""Sharing a sidebar between pages changes no byte of what Sphinx itself writes."""

import random
import subprocess
import textwrap

import pytest

from docbuild import stamp
from docbuild.render import Mode
from render.rendering import ALL, SOME, checked, themed
from support import Repo, read_tree


def listing(title, *pages):
    return f"{title}\n======\n\n.. toctree::\n   :maxdepth: 2\n\n" + "".join(f"   {page}\n" for page in pages)


LEAVES = ["deep/a", "deep/b", "deep/c", "deep/c/below", "deep/twice", "near1", "near2", "shown1", "shown2"]
FILES = {
    "docs/index.rst": listing("Top", "part"),
    "docs/part.rst": listing("Part", "one", "two", "shown1", "shown2", "deep/twice"),
    "docs/one.rst": listing("One", "inner", "deep/c/below"),
    "docs/inner.rst": listing("Inner", "deep/a", "deep/b", "deep/c", "deep/twice", "near1", "near2"),
    "docs/two.rst": "Two\n===\n",
    **{f"docs/{name}.rst": f"Leaf {name}\n{'=' * 20}\n\nSection\n-------\n" for name in LEAVES},
}


@pytest.mark.parametrize(
    ("theme", "builder"),
    [("alabaster", "dirhtml"), ("pydata_sphinx_theme", "html"), ("sphinx_rtd_theme", "html")],
)
def test_sidebars_are_those_of_sphinx_itself(tmp_path, theme, builder):
    options = {} if theme == "alabaster" else {"navigation_depth": 2}
    conf = f"html_theme = {theme!r}\nhtml_theme_options = {options}\nrelease = '1.0'\n"
    repo = Repo.create(tmp_path / "site", FILES | {"docs/conf.py": conf})
    repo.commit({"docbuild.toml": f'builder = "{builder}"\n'}, tag="v1.0")
    venv = themed(tmp_path, "8.2")
    repo.docbuild("html", "v1.0", "--jobs", 1, "--venv", venv)
    ours = read_tree(repo.root / "_build/html")
    command = [venv / "bin/python", "-m", "sphinx", "-qb", builder, "docs", tmp_path / "plain"]
    subprocess.run(command, cwd=repo.root, check=True, capture_output=True)
    theirs = read_tree(tmp_path / "plain")
    pages = [name for name in theirs if name.endswith(".html") and not name.startswith("_static")]
    assert len(pages) > len(FILES)
    for name in pages:
        assert stamp.unstamp(ours[name]) == theirs[name], name


def test_a_page_with_a_shared_sidebar_follows_its_titles(tmp_path):
    repo = Repo.create(tmp_path / "site", FILES | {"docs/conf.py": ""})
    repo.write({"NOTES.txt": "Dirty from the start.\n"})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"docs/two.rst": "Second\n======\n"})
        render(ALL)
        repo.write({"docs/deep/a.rst": FILES["docs/deep/a.rst"].replace("Section", "Chapter")})
        render(["deep/a", "inner"])  # The one toctree that shows its sections, and no sibling.


# What comes before a toctree, and its option
SECTIONS = [("", ""), ("", ""), ("", "   :hidden:\n"), (".. only:: latex\n\n", ""), ("Again\n=====\n\n", "")]


@pytest.mark.parametrize("top", ["", ":tocdepth: 2\n\n"])
@pytest.mark.parametrize("sidebar", ["collapse=False, maxdepth=2", "collapse=True, maxdepth=4", "maxdepth=1"])
def test_pages_in_other_sections_share_a_sidebar_only_if_it_is_the_same(tmp_path, top, sidebar):
    inner, own = top + listing("Inner", "first"), {"docs/first.rst": "First\n=====\n"}
    for number, (before, option) in enumerate(SECTIONS):
        tree = f".. toctree::\n{option}\n   a{number}\n   b{number}\n"
        inner += f"\nPart\n----\n\nDeep\n~~~~\n\n{before}{textwrap.indent(tree, '   ' * ('only' in before))}"
        own |= {f"docs/{each}{number}.rst": "Leaf\n====\n" for each in "ab"}
    own |= {"docs/index.rst": listing("Top", "part", "b0"), "docs/part.rst": listing("Part", "inner")}
    own |= {"docs/conf.py": "templates_path = ['t']", "docs/t/layout.html": f"{{{{ toctree({sidebar}) }}}}"}
    repo = Repo.create(tmp_path / "site", own)
    repo.write({"docs/inner.rst": inner})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"docs/inner.rst": inner.replace("\n\n   a1", "\n   :hidden:\n\n   a1")})
        render(SOME)


def tangle(chance, pages=14):
    """Pages that list later ones, and now and then an earlier one, with all that a toctree can have."""
    options = [":hidden:", ":titlesonly:", ":includehidden:", ":maxdepth: 1", ":maxdepth: 2", ":maxdepth: 3"]

    def toctree(number):
        entries = [f"p{each}" for each in range(number + 1, min(number + 6, pages))]
        entries = chance.sample(entries, min(len(entries), chance.randint(1, 3)))
        if chance.random() < 0.15:
            entries.append(chance.choice(["self", "genindex", "https://example.org", "Again <p9>", "p1"]))
        text = f".. toctree::\n   {chance.choice(options)}\n\n" + "".join(f"   {each}\n" for each in entries)
        tag = chance.choice(["html", "latex", *[None] * 8])
        return (f".. only:: {tag}\n\n{textwrap.indent(text, '   ')}" if tag else text) + "\n"

    def page(number):
        parts = [f"Title {number}\n========\n\n" * (chance.random() > 0.04), ":tocdepth: 1\n\n"][::-1]
        parts = parts[chance.random() > 0.1 :]
        for _ in range(chance.randint(0, 3)):
            line = chance.choice("---~=")
            heading = f"Part {chance.randint(0, 99)}\n{line * 8}\n\n"
            parts += [heading * (chance.random() < 0.6), toctree(number) * (chance.random() < 0.5)]
        return "".join(parts)

    top = "Top\n===\n\n.. toctree::\n   :maxdepth: 2\n\n   p0\n   p1\n   p2\n"
    return {"docs/index.rst": top} | {f"docs/p{number}.rst": page(number) for number in range(pages)}


SIDEBARS = [
    "collapse=False, maxdepth=1, titles_only=True, includehidden=True",
    "collapse=False, maxdepth=2",
    "collapse=True, maxdepth=3, includehidden=True",
]


@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.cache) for each in range(1, 7))])
def test_any_toctrees_after_any_edit(tmp_path, seed):
    chance = random.Random(seed)
    layout = "<html><head></head><body>{% block body %}{% endblock %}{{ toctree(ARGS) }}</body></html>"
    own = {
        "docs/conf.py": "templates_path = ['t']",
        "docs/t/layout.html": layout.replace("ARGS", SIDEBARS[seed % 3]),
    }
    repo = Repo.create(tmp_path / "site", own)
    repo.write(tangle(chance))
    with checked(repo, tmp_path / "cache") as render:
        for _ in range(10):
            render(SOME)
            repo.write(dict([chance.choice([*tangle(chance).items()])]))


def test_a_page_added_below_the_sidebars_depth_renders_only_those_that_show_it(tmp_path):
    layout = "{% block body %}{% endblock %}{{ toctree(collapse=False, maxdepth=2) }}"
    own = {"docs/conf.py": "templates_path = ['t']", "docs/t/layout.html": layout}
    repo = Repo.create(tmp_path / "site", own)
    repo.write(FILES)
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"docs/new.rst": "New\n===\n", "docs/inner.rst": FILES["docs/inner.rst"] + "   new\n"})
        render(["new", "inner", "one", "near2", "deep/c/below", "genindex"])  # with its neighbours


BY_PAGE = """
import functools
html_theme, templates_path = "pydata_sphinx_theme", ["t"]

def adjust(app, page, template, context, tree):
    name = app.env.metadata.get(page, {}).get("showing")
    if name:
        context[name] = functools.partial(context[name], includehidden=True)

def setup(app):
    app.connect("html-page-context", adjust, 600)
"""
PARSED = """{{ generate_header_nav_html() }} {% block body %}{% endblock %}
{% set sidebar = generate_toctree_html("sidebar", startdepth=0, maxdepth=2) %}
{{ sidebar }} {{ generate_toctree_html("sidebar", startdepth=0, maxdepth=2) }}
{% if "Counted" in body %}{{ sidebar | length }} {{ sidebar.a }} {{ sidebar("li") | length }}{% endif %}
{{ generate_toctree_html("sidebar", collapse=False, maxdepth=1) if "deep" in pagename }}
"""


@pytest.mark.cache
def test_a_sidebar_is_kept_only_while_it_is_the_same(tmp_path):
    own = {"docs/conf.py": BY_PAGE, "docs/t/layout.html": PARSED, "docs/aside.rst": "Aside\n=====\n"}
    own["docs/index.rst"] = FILES["docs/index.rst"] + "\n.. toctree::\n   :hidden:\n\n   aside\n"
    repo = Repo.create(tmp_path / "site", FILES)
    repo.write(own)
    edits = [
        {"docs/new.rst": "New\n===\n", "docs/index.rst": own["docs/index.rst"] + "   new\n"},
        {"docs/deep/a.rst": FILES["docs/deep/a.rst"] + "\nCounted\n"},
        {"docs/deep/b.rst": ":showing: toctree\n\n" + FILES["docs/deep/b.rst"]},
        {"docs/near2.rst": ":showing: generate_toctree_html\n\n" + FILES["docs/near2.rst"]},
        {"docs/two.rst": "Second\n======\n"},
    ]
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL, venv=themed(tmp_path, "8.2")) as render:
        render(ALL)
        for edit in edits:
            repo.write(edit)
            render(SOME)
