"""A library that uses each way in which one page can depend on something else, and edits to it."""

from render.rendering import ALL, SOME
from support import LIBRARY

FILES = {
    "pyproject.toml": LIBRARY["pyproject.toml"],
    "NOTES.txt": "Nothing reads this.\n",
    "CHANGES.rst": "First release.\n",
    "shapes/__init__.py": '''
        """Shapes."""
        from shapes import _docs
        from shapes.core import Square, area
        from shapes.solid import volume

        __all__ = ["Square", "area", "volume"]
        volume.__doc__ = _docs.VOLUME
        ''',
    "shapes/_docs.py": 'VOLUME = "Return the volume."\n',
    "shapes/base.py": '''
        UNIT = "metre"
        Number = int


        class Shape:
            """Any shape."""

            def draw(self):
                """Draw it in ink."""
        ''',
    "shapes/core.py": '''
        """Flat things."""
        from __future__ import annotations

        from shapes.base import UNIT, Number, Shape

        #: The most corners.
        LIMIT = 4


        def area(width: Number, unit=UNIT):
            """Return the area.

            It is never negative.
            """
            return width * width


        def perimeter(width):
            """Return the perimeter."""
            return 4 * width


        class Square(Shape):
            """Four equal sides."""

            def __init__(self):
                #: How long a side is.
                self.side = 1

            def draw(self):
                pass
        ''',
    "shapes/solid.py": "def volume(width):\n    return width**3\n",
    "docs/conf.py": """
        from docutils import nodes
        from docutils.parsers.rst import Directive

        project = "Shapes"
        extensions = ["sphinx.ext." + name for name in ("autodoc", "autosummary", "viewcode", "todo")]
        templates_path = ["_templates"]
        html_static_path = ["_static"]
        html_css_files = ["own.css"]
        html_last_updated_fmt = "%Y-%m-%d"
        todo_include_todos = True


        class Result(Directive):
            def run(self):
                import shapes

                return [nodes.paragraph(text=f"The area is {shapes.area(3)}.")]


        def setup(app):
            app.add_directive("result", Result)
        """,
    "docs/_static/own.css": "p { color: black }\n",
    "docs/_templates/layout.html": (
        '{% extends "!layout.html" %}{% block footer %}Foot {{ last_updated }}{% endblock %}'
    ),
    "docs/index.rst": """
        Shapes
        ======

        This is |release|.

        .. toctree::
           :maxdepth: 2

           guide
           api
           summary
           news
           extra

        .. toctree::
           :glob:

           more/*
        """,
    "docs/guide.rst": """
        Guide
        =====

        .. _start:

        Starting out
        ------------

        Plain words.

        .. result::

        .. todo:: Say more.
        """,
    "docs/api.rst": """
        Reference
        =========

        .. automodule:: shapes.core
           :members:
        """,
    "docs/summary.rst": """
        Summary
        =======

        .. autosummary::
           :toctree: generated

           shapes.volume
           shapes.area
        """,
    "docs/news.rst": """
        News
        ====

        See :ref:`start` and :func:`shapes.core.perimeter`.

        .. include:: ../CHANGES.rst

        .. todolist::
        """,
    "docs/extra.rst": """
        Extra
        =====

        .. image:: dot.svg

        :download:`Data <data.csv>`

        .. literalinclude:: ../shapes/solid.py
        """,
    "docs/more/one.rst": "One\n===\n\nText with a :ref:`nowhere` link.\n",
    "docs/dot.svg": "<svg><!-- small --></svg>",
    "docs/data.csv": "a,b\n",
}

CORE, AREA, VOLUME = "_modules/shapes/core", "generated/shapes.area", "generated/shapes.volume"

# name: (file, old text, new text, the pages that it costs after the edits above it).
# No old text means the whole file.
EDITS = {
    "unread file": ("NOTES.txt", "Nothing", "No one", []),
    "prose": ("docs/guide.rst", "Plain words", "Other words", ["guide"]),
    "function body": ("shapes/core.py", "4 * width", "width * 4", [CORE]),
    "code that a directive runs": ("shapes/core.py", "width * width", "width + width", [CORE, "guide"]),
    "docstring": ("shapes/core.py", "the perimeter", "the rim", [CORE, "api"]),
    "summary line": ("shapes/core.py", "Return the area", "Give the area", [CORE, "api", AREA, "summary"]),
    "assigned docstring": ("shapes/_docs.py", "the volume", "the bulk", [VOLUME, "summary"]),
    "inherited docstring": ("shapes/base.py", "in ink", "in chalk", ["api"]),
    "imported default": ("shapes/base.py", "metre", "inch", ["api", AREA]),
    "imported alias": ("shapes/base.py", "= int", "= float", ["api", AREA]),
    "data comment": ("shapes/core.py", "most corners", "corner limit", [CORE, "api"]),
    "attribute comment": ("shapes/core.py", "How long", "How wide", [CORE, "api"]),
    "removed function": (
        "shapes/core.py",
        "def perimeter",
        "def _perimeter",
        [CORE, "api", "genindex", "index", "news"],
    ),
    "page title": ("docs/guide.rst", "Guide", "Howto", ALL),
    "section title": ("docs/guide.rst", "Starting out", "First steps", ["guide", "index", "news"]),
    "toctree order": ("docs/index.rst", "guide\n   api", "api\n   guide", ALL),
    "removed stub": ("docs/summary.rst", "shapes.volume", "shapes.Square", SOME),
    "new page": ("docs/more/two.rst", None, "Two\n===\n\n.. _nowhere:\n\nHere\n----\n", ALL),
    "duplicate label": ("docs/extra.rst", "Extra\n", ".. _start:\n\nExtra\n", ["extra"]),
    "duplicate object": (
        "docs/more/one.rst",
        "Text with",
        ".. py:function:: shapes.core.area()\n\nText  with",
        [CORE, "genindex", "index", "more/one"],
    ),
    "role that outlives its page": ("docs/api.rst", "Reference\n", ".. role:: red\n\nReference\n", ["api"]),
    "use of that role": ("docs/news.rst", "See :ref:", ":red:`See` :ref:", ["news"]),
    "include": ("CHANGES.rst", "First", "Second", ["news"]),
    "quoted code": ("shapes/solid.py", "**3", " ** 3", ["extra"]),
    "image": ("docs/dot.svg", "small", "large", []),
    "download": ("docs/data.csv", "a,b", "c,d", []),
    "todo": ("docs/guide.rst", "Say more", "Say less", ["guide", "news"]),
    "template": ("docs/_templates/layout.html", "Foot", "Toe", ALL),
    "style sheet": ("docs/_static/own.css", "black", "navy", ALL),
    "conf.py": ("docs/conf.py", '"Shapes"', '"Forms"', ALL),
}


def toggle(repo, name):
    """Make the edit, or take it back if it has been made."""
    file, old, new, _ = EDITS[name]
    path = repo.root / file
    if old is None:
        repo.write({file: None if path.exists() else new})
        return
    text = path.read_text()
    path.write_text(text.replace(new, old, 1) if new in text else text.replace(old, new, 1))
    assert path.read_text() != text, name
