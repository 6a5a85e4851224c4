"""Settings as people write them are read, and anything else gets a message."""

import codecs
import dataclasses
import json
from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from docbuild import settings
from docbuild.errors import UsageError
from docbuild.pipeline.project import open_project
from docbuild.settings import Settings

CLEAN = """\
docs = "docs/café"
python = "3.10"
pass-env = ["A_TOKEN"]
resolve-date = "2021-03-01"
prefix = "site/docs"
head = '''
<meta name="a">
'''
[check]
output = true
"""
EXPECTED = Settings(
    docs="docs/café",
    python="3.10",
    pass_env=("A_TOKEN",),
    resolve_date="2021-03-01",
    prefix="site/docs",
    head='<meta name="a">\n',
    check_output=True,
)
SHARED = "[tool.docbuild]\n" + CLEAN.replace("[check]", "[tool.docbuild.check]")


def load(folder, content, name="docbuild.toml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return settings.load(folder)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SHARED,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('"docs/café"', r"'.\docs\café\'"),
        CLEAN.replace("docs/café", "docs/café/").replace("site/docs", "/site/docs/"),
        CLEAN.replace("pass-env", "pass_env"),
        CLEAN.replace('"3.10"', "3.10"),
        CLEAN.replace('"2021-03-01"', "2021-03-01"),
        CLEAN.replace('["A_TOKEN"]', '"A_TOKEN"'),
        CLEAN.replace("true", '"True"'),
    ],
    ids=range(14),
)
def test_ordinary_variety_gives_the_same_settings(tmp_path, content):
    assert load(tmp_path, content) == EXPECTED


def test_redirects_may_have_backslashes(tmp_path):
    assert load(tmp_path, r"redirects = { 'a\b.html' = 'c\d.html' }").redirects == {"a/b.html": "c/d.html"}


def test_docbuild_toml_wins_and_says_so(tmp_path, caplog):
    assert load(tmp_path, SHARED, "pyproject.toml") == EXPECTED
    assert not caplog.text
    assert load(tmp_path, 'branch = "pages"') == Settings(branch="pages")
    assert "those in pyproject.toml are not read" in caplog.text


def test_a_pyproject_without_settings_is_not_judged(tmp_path):
    assert load(tmp_path, "[project", "pyproject.toml") == Settings()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('brnach = "x"', "Did you mean `branch`?"),
        ("Pass_Env = []", "Did you mean `pass-env`?"),
        ("zzz = 1", "The settings here are: docs, modules"),
        ("[check]\nignores = []", "Did you mean `ignore`?"),
        ("[check]\nallow-failed-imports = true", "move it above"),
        ('[[overrides]]\nversions = "<2"\nbranch = "x"', "move it above"),
        ("ignore = []", "in the table `check`"),
        ('[[overrides]]\npython = "3.8"', "has no `versions`"),
        ('[[overrides]]\nversions = "old"', "a range such as"),
        ("pass-env = []\npass_env = []", "set twice"),
        ('branch = "x"\n[tool.docbuild]\npython = 3.9', "`tool` in docbuild.toml is not a setting"),
        ("[tool.docbild]\npython = 3.9", "`tool` in docbuild.toml is not a setting"),
        (r'docs = "docs\source"', r'docs = "docs\source"'),
        (r'docs = "docs\build"', "forward slashes"),
        ("docs =\u00a0'x'", r"docs =\xa0"),
        ('docs = "C:/docs"', "a relative path"),
        ('prefix = "../x"', "inside the publishing branch"),
        ("python = 3", 'such as "3.12"'),
        ("python = 1e99999999999999999999", "not valid TOML"),
        ('resolve-date = "2021-02-30"', "a date that exists"),
        ('resolve-date = "2021-02-03T25:00"', "a date that exists"),
        ('env = { "A=B" = "c" }', "a table such as"),
        ('[redirects]\nold.html = "new.html"', "quotes around keys"),
        ('name = "{mayor}"', "a pattern of {version}"),
        ('url = "example.org"', "https://"),
        ("timeout = 0", "seconds"),
        pytest.param("sphinx" + ".a" * 900 + " = 1", "nested", id="deep"),
        pytest.param("sphinx" + ".a" * 1500 + " = 1", "1000 parts", id="deeper"),
        pytest.param("#" * (settings.MAX_BYTES + 1), "larger than 1 MiB", id="large"),
    ],
)
def test_a_fault_is_named(tmp_path, content, words):
    with pytest.raises(UsageError) as caught:
        load(tmp_path, content)
    assert words in f"{caught.value.details} {caught.value}"


@pytest.mark.parametrize("table", ["tool.sphinx-docbuild", "tools.docbuild", "docbuild"])
def test_a_misnamed_table_is_not_passed_over(tmp_path, table):
    with pytest.raises(UsageError, match=r"Call that table `\[tool.docbuild\]`"):
        load(tmp_path, f'[{table}]\nbranch = "pages"', "pyproject.toml")


def test_overrides_apply_to_matching_releases_in_order():
    overrides = [{"versions": "<2", "python": "3.8", "docs": "doc"}, {"versions": "1.0.*", "python": "3.7"}]
    read = settings.parse({"python": "3.12", "overrides": overrides}, "a test")
    chosen = {version: read.for_version(version).python for version in ("1.0.3", "1.5rc1", "2.0rc1", None)}
    assert chosen == {"1.0.3": "3.7", "1.5rc1": "3.8", "2.0rc1": "3.12", None: "3.12"}
    assert read.for_version("1.0.3").docs == "doc"


def test_flags_win_and_settings_are_found_from_a_subfolder(repo):
    repo.write({"docbuild.toml": 'branch = "pages"\nprefix = "a"', "docs/pyproject.toml": "[tool.ruff]"})
    project = open_project(repo.root / "docs", prefix="b\\c/", remote=None)
    assert project.settings == Settings(branch="pages", prefix="b/c")


KEYS = st.sampled_from(
    [field.name.removeprefix("check_") for field in dataclasses.fields(Settings)] + ["check", "versions"]
)
VALUES = st.recursive(
    st.sampled_from(["", "<2", "3.10", "today", "html", "a/b", "{version}", "https://a.example", True])
    | st.text(max_size=8)
    | st.integers()
    | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


def check(read):
    try:
        found = read()
    except UsageError as error:
        assert error.code == "bad-settings" and error.remedy
    else:
        values = found.for_version("1.0").sphinx
        assert json.loads(json.dumps(values)) == values
        assert ".." not in found.prefix.split("/")


@given(KEYS, VALUES)
@example("sphinx", {"today": date(2021, 3, 1)})
@example("prefix", "a/../..")
def test_any_value_in_any_table_is_read_or_refused(key, value):
    for table in {key: value}, {"check": {key: value}}, {"overrides": [{"versions": "<2", key: value}]}:
        check(lambda table=table: settings.parse(table, "a test"))


@given(
    st.sampled_from(["docbuild.toml", "pyproject.toml"]), st.integers(0, len(SHARED)), st.binary(max_size=4)
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, at, noise):
    data = SHARED.encode()
    check(lambda: load(tmp_path_factory.mktemp("fuzz"), data[:at] + noise + data[at + 1 :], name))
