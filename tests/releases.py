"""A library whose API changes from release to release, with docs in any theme."""

import subprocess

from support import LIBRARY, Repo

PROSE = "\n\n".join(["Lines of text that make the page long."] * 30)
CONF = """
project = "Shapes of Several Kinds"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.viewcode", "sphinx.ext.napoleon", "sphinx_copybutton"]
html_title = project
copybutton_prompt_text = ">>> "
"""
GUIDE = f"""
Guide
=====

Measuring
---------

A trapezoid has two parallel sides. Die Größe zählt. 面積を計算します。

.. code-block:: python

   import shapes

{PROSE}

Drawing
-------

Never type <img src=x onerror=alert(1)> into a canvas.

{PROSE}

Ending
------

{PROSE}
"""


def function(signature, text, more=""):
    return f'def {signature}:\n    """{text}\n\n    {more}\n    """\n\n\n'


def page(title, module):
    return f"{title}\n{'=' * len(title)}\n\n.. automodule:: {module}\n   :members:\n"


def files(number):
    """Release 1.0 is 0. There are 1.1, 1.2, 1.3 and 2.0, and 5 is the main branch."""
    area = "width, height" + ", unit='m'" * (number > 0) + ", exact=False" * (number < 4)
    code = function(f"area({area})", "Return the area of a rectangle.", ">>> area(1, 2)\n    2")
    code += function("total_area(*parts)", "Add up several.")
    code += function("volume(side)", "Say how much a cube holds.") * (number > 0)
    code += function("angle(a, b)", "Give what lies between two lines.") * (number > 1)
    code += function("noted()", "Tell its own age.", ".. versionadded:: 1.1") * (number > 0)
    scale = "by" + ", keep=True" * (number > 0) + ", centre=0" * (number > 0)
    note = ".. versionchanged:: 1.1\n       Added ``keep``." * (number > 0)
    code += function(f"scale({scale})", "Make it larger.", note)
    code += function("legacy(x)", "Do what nobody needs.") * (number < 4)
    code += function(f"{'perimeter' if number < 4 else 'outline'}(shape)", "Measure all the way around it.")
    code += function("hidden()", "Was always there.", ":meta private:" * (number < 1))
    code += function("fresh()", "Is in no release.") * (number > 4)
    solid = function("surface(body)", "Cover a solid.")
    listed = ["guide", "api", "more/index"]
    return LIBRARY | {
        "src/shapes/__init__.py": '"""Areas."""\n\n\n' + code + solid * (number < 4),
        "src/shapes/solid.py": solid if number >= 4 else None,
        "src/shapes/old.py": function("relic()", "Gather dust.") if number < 4 else None,
        "docs/conf.py": CONF,
        "docs/index.rst": "Shapes\n======\n\n.. toctree::\n\n" + "".join(f"   {name}\n" for name in listed),
        "docs/guide.rst": GUIDE,
        "docs/api.rst": page("API", "shapes"),
        "docs/more/index.rst": "More\n====\n\n.. toctree::\n   :glob:\n\n   *\n",
        "docs/more/solid.rst": page("Solids", "shapes.solid") if number >= 4 else None,
        "docs/more/old.rst": page("Old", "shapes.old") if number < 4 else None,
        "docs/more/news.rst": "News\n====\n" if number >= 4 else None,
    }


def create(root, settings=""):
    repo = Repo.create(root, {"docbuild.toml": settings})
    for number, tag in enumerate(["v1.0", "v1.1", "v1.2", "v1.3", "v2.0", None]):
        repo.commit(files(number), tag=tag)
    return repo


def check_out(repo, folder):
    """Write the publishing branch's files into a folder."""
    folder.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", "gh-pages"], cwd=repo.root, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
