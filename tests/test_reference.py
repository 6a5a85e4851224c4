"""The manual's reference has each error code, command, flag, setting and API name, and no others."""

import ast
import dataclasses
import re
from pathlib import Path

import click
import pytest

from docbuild import api, cli, settings

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def read(path):
    return path.read_text(encoding="utf-8")


def first_column(text):
    return re.findall(r"^\| `([a-z.-]+)` \|", text, re.MULTILINE)


def test_error_codes():
    place_of_code = {"DocbuildError": 0, "UsageError": 0, "load_yaml": 1}
    raised = {
        ast.literal_eval(node.args[place_of_code[name]])
        for path in (ROOT / "src").rglob("*.py")
        if path.name != "text.py"  # `load_yaml` raises the code that it is given
        for node in ast.walk(ast.parse(read(path)))
        if isinstance(node, ast.Call) and not (called := ast.unparse(node.func)).startswith("click.")
        if (name := called.rpartition(".")[2]) in place_of_code
    }
    listed = [code for page in DOCS.glob("errors/*.md") for code in first_column(read(page))]
    assert sorted(listed) == sorted(raised)


def flags_of(command):
    flags = {flag for param in command.params if isinstance(param, click.Option) for flag in param.opts}
    return flags.union(*map(flags_of, getattr(command, "commands", {}).values()))


def flags_under(heading):
    """Those in a section of the page, and in the shared groups that it links to."""
    sections = dict(re.findall(r"^### (.+)\n([^#]*(?:(?<!\n)#[^#]*)*)", read(DOCS / "commands.md"), re.M))
    text = sections[heading]
    shared = (flags_under(f"{group.title()} flags") for group in re.findall(r"\(#(\w+)-flags\)", text))
    spans = (span for span in re.findall(r"`([^`]+)`", text) if span.startswith("-"))
    return set(re.findall(FLAG, " ".join(spans))).union(*shared)


@pytest.mark.parametrize("name", cli.docbuild.list_commands(None))
def test_commands_and_flags(name):
    assert flags_under(name) == flags_of(cli.docbuild.get_command(None, name))


def test_settings():
    fields = (field.name for field in dataclasses.fields(settings.Settings))
    keys = [re.sub("^check_", "check.", name).replace("_", "-") for name in fields]
    assert sorted(first_column(read(DOCS / "settings.md"))) == sorted(keys)


def test_the_manuals_settings_are_accepted(tmp_path):
    blocks = [one for page in DOCS.glob("*.md") for one in re.findall(r"```toml\n(.*?)```", read(page), re.S)]
    assert blocks
    for block in blocks:
        (tmp_path / "docbuild.toml").write_text(block, encoding="utf-8")
        assert settings.load(tmp_path) != settings.Settings(), block


def test_api_names():
    assert sorted(re.findall(r"^\.\. auto\w+:: (\w+)", read(DOCS / "api.md"), re.M)) == sorted(api.__all__)


def test_the_readme_links_to_each_page():
    linked = {ROOT / path for path in re.findall(r"\]\((?!https?:)([^)#]+)", read(ROOT / "README.md"))}
    assert [path for path in linked if not path.exists()] == []
    assert set(DOCS.glob("*.md")) - linked == {DOCS / "index.md"}
