"""Each tool runs an example again exactly when something that it used has changed."""

import re

import pytest

from docbuild.render import Mode
from render.example_tools import TOOLS, venv
from render.rendering import SOME, checked, edit

pytestmark = pytest.mark.examples
each_tool = pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)


def ran(rendered):
    """Why each example ran, by the name that the test gave it."""
    return {re.search(r"([a-z]+)\.\w+( \(|$)", name)[1]: why for name, why in rendered.examples.items()}


@each_tool
def test_an_example_runs_when_what_it_used_has_changed(tool, tmp_path):
    repo = tool.project(
        tmp_path, a="import lib\nprint(lib.first())", b="import lib\nprint((lib.second.__doc__, lib.load()))"
    )
    with checked(repo, tmp_path / "cache", venv=venv(tmp_path), mode=Mode.INCREMENTAL, jobs=2) as render:
        assert ran(render(SOME)) == dict.fromkeys("ab", "it has not run before")

        tool.write(repo, "a", "import lib\nprint(lib.first())", prose="Other prose,\nand more of it.")
        edit(repo, "lib/__init__.py", "The first.", "The very\n    first.")
        assert ran(render(SOME)) == {}

        edit(repo, "lib/__init__.py", "The second.", "Another.")
        assert ran(render(SOME)) == {"b": "it reads a docstring of lib/__init__.py, which changed"}

        edit(repo, "lib/__init__.py", "10 * SCALE", "11 * SCALE")
        edit(repo, "lib/__init__.py", "return 200", "return 201")
        assert ran(render(SOME)) == {"a": "`first` in lib/__init__.py changed"}

        edit(repo, "lib/data.txt", "old", "new")
        assert ran(render(SOME)) == {"b": "lib/data.txt changed"}

        edit(repo, "lib/__init__.py", "SCALE = 2", "SCALE = 3")
        assert ran(render(SOME)) == dict.fromkeys(
            "ab", "code outside the functions of lib/__init__.py changed"
        )
