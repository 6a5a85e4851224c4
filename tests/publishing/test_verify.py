"""What the page cache cannot see is mended by --verify and --clean, and never reaches a release."""

import pytest

from support import LIBRARY, VENV

# Compiled code reads the variable, so the cache does not know that the pages depend on it.
UNSEEN = """
import ctypes
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
word = lambda: ctypes.CDLL(None).atoi(getenv(b"NUMBER"))
rst_epilog = f"Number {word()}."
"""


@pytest.fixture
def publish(repo):
    repo.commit({"docs/conf.py": LIBRARY["docs/conf.py"] + UNSEEN}, tag="v2.0")
    return lambda number, *args, **options: repo.json(
        "publish", *args, *VENV, env={"NUMBER": number}, **options
    )


def shown(repo, version="main"):
    return repo.git("show", f"gh-pages:{version}/index.html").partition("Number ")[2][0]


def test_verify_publishes_the_right_pages_and_fails(repo, publish):
    publish("1")
    publish("2")
    assert shown(repo) == "1"
    result = publish("2", "--verify", status=1)
    assert "index.html" in result["versions"][0]["differences"]
    assert shown(repo) == "2"
    publish("2")  # The wrong pages have left the cache too.
    assert shown(repo) == "2"
    assert publish("2", "--verify")["versions"][0]["status"] == "unchanged"


@pytest.mark.parametrize(("arguments", "version"), [(["main", "--clean"], "main"), (["v2.0"], "2.0")])
def test_clean_pages(repo, publish, arguments, version):
    publish("1", arguments[0])
    publish("2", *arguments)
    assert shown(repo, version) == "2"


def test_bundles_cannot_be_verified(repo):
    assert "html --bundle" in repo.docbuild("publish", "--from", "docs.zip", "--verify", status=2).stderr
