"""The instant search's index: when it is made, and how little an edit changes."""

import random

import pytest

from docbuild.content import pages
from docbuild.search import index_files, sections
from sites import Clone
from support import LIBRARY, VENV, Repo, read_tree

INDEX = "_static/docbuild-search/"


def outline(text):
    return sections(pages.main_content(pages.parse(f"<main><h1>Title</h1><p>{text}</p></main>".encode())))


def test_an_edit_or_a_new_page_changes_few_files():
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghij", k=6)) for _ in range(20_000)]
    site = {f"p{number}.html": outline(" ".join(chance.choices(words, k=200))) for number in range(1000)}
    before = index_files(site, {})
    after = index_files({"a.html": outline("two words"), **site}, {})
    assert len(before) > 300
    assert max(map(len, before.values())) < 20_000
    assert 1 <= len(after.items() - before.items()) <= 7


def test_the_default_docs_have_it_and_others_on_request(tmp_path, repo):
    bare = Repo.create(
        tmp_path / "bare", {name: text for name, text in LIBRARY.items() if "docs/" not in name}
    )
    for _ in ("before init", "after it"):
        bare.docbuild("html", *VENV)
        assert "docbuild-search.js" in bare.page("index.html")
        bare.docbuild("init", *VENV)
    repo.docbuild("html", *VENV)
    assert not [path for path in read_tree(repo.root / "_build/html") if "docbuild-search" in path]


def test_it_follows_edits_and_survives_a_restamp(repo):
    repo = Clone(repo.root)
    repo.commit(
        {
            "docbuild.toml": 'search = "instant"',
            "docs/old.rst": ":orphan:\n\nOld\n===\n\nA rhombus in |release|.\n",
        }
    )
    repo.docbuild("publish", *VENV)
    index = repo.oid(f"main/{INDEX}")
    repo.commit()
    repo.docbuild("publish", *VENV)
    assert repo.oid(f"main/{INDEX}") == index
    repo.commit({"docs/old.rst": None, "docs/new.rst": ":orphan:\n\nNew\n===\n\nA kite.\n"})
    repo.docbuild("publish", "--verify", *VENV)
    text = repo.git("grep", "-h", "", "gh-pages", "--", f"main/{INDEX}")
    assert ("kite" in text, "rhombus" in text) == (True, False)
    assert not repo.json("restamp", "--all")["changed"]


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_a_page_that_asks_for_it_is_left_out(repo, builder):
    repo.write(
        {
            "docbuild.toml": f'search = "instant"\nbuilder = "{builder}"',
            "docs/old.rst": ":orphan:\n:no-search:\n\nOld\n===\n\nA rhombus.\n",
            "docs/new.rst": ":orphan:\n\ntitles\n======\n\nA kite.\n",
        }
    )
    repo.docbuild("html", *VENV)
    text = b"".join(read_tree(repo.root / "_build/html" / INDEX).values())
    assert (b"kite" in text, b"rhombus" in text) == (True, False)
