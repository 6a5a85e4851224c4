"""Patches, and the private names of other projects, stay in `sphinx_api` and in its list."""

import ast
import re
from pathlib import Path

import pytest

import docbuild
from docbuild.guest.sphinx_api import internals

GUEST = Path(docbuild.__file__).parent / "guest"
MODULES = sorted(path.relative_to(GUEST).as_posix() for path in GUEST.rglob("*.py"))
PYTHONS_OWN = {"_exit", "_getframe", "_replace", "_fields"}
# Settings of the process, and nobody's code.
NO_PATCHES = {"sys.stdin", "sys.argv", "tempfile.tempdir"}


def offences(source):
    """Private attributes of anything but `self`, and assignments to what was imported."""
    tree = ast.parse(source)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {(name.asname or name.name).partition(".")[0] for node in imports for name in node.names}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            text, name = ast.unparse(node), node.attr
            is_patch = isinstance(node.ctx, ast.Store) and re.match(r"\w*", text)[0] in imported | {"type"}
            is_private = re.match("_[^_]", name) and text != f"self.{name}" and name not in PYTHONS_OWN
            if is_private or (is_patch and text not in NO_PATCHES):
                found.append(text)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            if re.match("'_[^_]", ast.unparse(node.args[1])):
                found.append(ast.unparse(node))
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found += [name.name for name in node.names if name.name.startswith("_")]
    return found


@pytest.mark.parametrize(
    "source",
    [
        "app.builder._read_serial([])",
        "getattr(env, '_viewcode_modules')",
        "import sphinx.config\nsphinx.config.eval_config_file = None",
        "type(env).found_docs = None",
        "from sphinx.util import _timestamps",
    ],
)
def test_the_search_finds_each_kind(source):
    assert len(offences(source)) == 1


def test_no_module_goes_around_the_list():
    assert "cache/cached_build.py" in MODULES
    found = {name: offences((GUEST / name).read_text(encoding="utf-8")) for name in MODULES}
    assert {name: each for name, each in found.items() if each} == {}


def test_each_listed_name_is_used():
    listed = [name for name, value in vars(internals).items() if isinstance(value, internals.Internal | list)]
    code = "".join(path.read_text(encoding="utf-8") for path in GUEST.glob("sphinx_api/*.py"))
    assert listed
    assert [name for name in listed if len(re.findall(rf"\b{name}\b", code)) < 2] == []
