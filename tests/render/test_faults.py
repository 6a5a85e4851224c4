"""A fault in the page cache costs time, and never the build."""

import re
import textwrap
from pathlib import Path

import pytest

from support import LIBRARY, VENV

HOOKS = {
    "calls a partial": "lambda app, name, text: text.append(partial(str.replace, text.pop())('API', 'Ref'))",
    "is a partial": "partial(reword, 'Ref')",
    "is a partial of a method": "partial(Rewriter().reword, 'Ref')",
}


def add_to_conf(repo, code):
    repo.write({"docs/conf.py": LIBRARY["docs/conf.py"] + textwrap.dedent(code)})


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_with_a_partial_keeps_the_cache(repo, hook):
    add_to_conf(
        repo,
        f"""
        from functools import partial

        def reword(word, app, name, text):
            text[0] = text[0].replace("API", word)

        class Rewriter:
            def reword(self, *args):
                reword(*args)

        def setup(app):
            app.connect("source-read", {HOOKS[hook]})
        """,
    )
    assert "note:" not in repo.docbuild("html", *VENV).stderr
    assert "<h1>Ref" in repo.page("api.html")
    repo.write({"docs/index.rst": LIBRARY["docs/index.rst"] + "\nMore.\n"})
    assert list(repo.json("html", *VENV)["rebuilt"]) == ["index.html"]
    assert "More." in repo.page("index.html")


def test_a_fault_ends_in_a_plain_build_with_a_notice(repo):
    add_to_conf(
        repo,
        """
        import sys
        sys.modules["docbuild_guest.store"].Store.put = lambda *args: 1 / 0
        """,
    )
    errors = repo.docbuild("html", "--strict", *VENV).stderr
    assert "area of a rectangle" in repo.page("api.html")
    assert "Traceback" not in errors
    log = re.search(r"page cache failed.* with (\S+)\.$", errors, re.MULTILINE)[1]
    assert "ZeroDivisionError" in Path(log).read_text()
