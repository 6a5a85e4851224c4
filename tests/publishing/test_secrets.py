"""A secret that `pass-env` lets into a build reaches neither the branch nor the cache."""

import base64
import gzip

import pytest

from docbuild.pipeline.building.secrets import _Secrets
from docbuild.settings import Settings
from support import VENV, read_tree

SECRET = "made-up/value&0123456789"
WARNS = """
    import os
    from sphinx.util import logging
    extensions = ["sphinx.ext.autodoc"]
    def setup(app):
        log = logging.getLogger("ours")
        app.connect("builder-inited", lambda app: log.warning("no answer for %s", os.environ["API_TOKEN"]))
    """
SHOWS = 'import os\ndef connect(token=os.environ.get("API_TOKEN")):\n    """Connect."""\n'


def test_in_a_warning_and_in_a_signature(repo, tmp_path):
    env = {"API_TOKEN": SECRET, "DOCBUILD_CACHE_DIR": str(tmp_path / "cache")}

    def holders():
        return [path for path, data in read_tree(tmp_path / "cache").items() if b"made-up/value" in data]

    repo.commit({"docbuild.toml": 'pass-env = ["API_*"]', "docs/conf.py": WARNS})
    said = repo.docbuild("publish", *VENV, env=env).stderr
    assert "no answer for ***" in said and not holders()
    before = repo.git("rev-parse", "gh-pages")
    repo.commit({"src/shapes/__init__.py": SHOWS})
    error = repo.json("publish", *VENV, env=env, status=1)["error"]
    assert error["code"] == "secret-in-output" and "api.html holds the value of API_TOKEN" in error["cause"]
    assert repo.git("rev-parse", "gh-pages") == before and not holders()


@pytest.mark.parametrize(
    ("data", "found"),
    [
        (b"<span>made-up</span>/value&amp;0123456789", True),
        (b"?key=made-up%2Fvalue%260123456789", True),
        (b"Basic " + base64.b64encode(f"user:{SECRET}".encode()), True),
        (gzip.compress(SECRET.encode(), mtime=0), True),
        (b"https://user:hunter2hunter2@example.org", True),
        ("smart\u2013quotes\u2019".encode(), True),
        (b"made-up value, on example.org, for user in eu-central-1", False),
    ],
)
def test_spellings(tmp_path, monkeypatch, data, found):
    variables = {
        "A_TOKEN": SECRET,
        "A_KEY": "smart--quotes'",
        "A_URL": "https://user:hunter2hunter2@example.org",
        "A_ZONE": "eu-central-1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "a.html").write_bytes(data)
    assert bool(_Secrets(Settings(pass_env=("A_*",))).found_in(tmp_path / "a.html")) == found
