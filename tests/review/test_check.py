"""Each check finds its faults, at their lines, and is quiet on sound docs that look much like them."""

import json
import textwrap

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from docbuild.errors import DocbuildError
from docbuild.review.checks import CHECKS, NAMED_ONLY
from docbuild.review.examples import read_steps
from docbuild.review.findings import BASELINE, Finding, read_baseline, subtract, write_baseline
from docbuild.review.library import disagreements, parameter_list
from released.frozen import SAMPLES
from support import LIBRARY, VENV, Repo

SOUND = LIBRARY | {
    "docbuild.toml": """
        [check]
        ignore = ["shapes.legacy*"]
        terms = { Tensors = "tensors", colour = "color" }
        timeout = 3
        """,
    "docs/conf.py": """
        project = "Shapes"
        extensions = ["sphinx.ext." + name for name in ("autodoc", "napoleon", "doctest", "viewcode")]
        doctest_global_setup = "UNIT = 1"
        html_static_path = ["_static"]
        html_css_files = ["own.css"]
        """,
    "docs/_static/own.css": "/* url(http://example.org/comment.png) */",
    "docs/index.rst": """
        Shapes
        ======

        Tensors come first. See ``Tensors``, `colour <http://example.org/colour>`_, lib.Tensors, colourful
        things, `area <api.html#shapes.area>`_ and `another version <../1.0/gone.html>`_.

        Working With Tensors
        --------------------

        .. testsetup::

           side = 2

        >>> shapes.area(side, UNIT)
        2000
        >>> shapes.area()
        Traceback (most recent call last):
        TypeError: missing
        >>> big = shapes.area()  # doctest: +SKIP
        >>> big + 1
        >>> open("your-data.csv")
        >>> import a_package_that_is_not_installed
        >>> import socket; socket.create_connection(("127.0.0.1", 9))
        >>> open("scratch", "w").close()
        >>> shapes.area = None

        .. code-block:: python

           def mine(colour): ...
           core = mine(1)

        >>> mine(1)
        >>> MyShape()
        >>> core.spin()
        >>> day = datetime(2020, 1, 1)
        >>> found = []
        >>> found.append(open("your-data.csv"))
        >>> found[0]

        .. doctest::
           :skipif: True

           >>> 1 / 0

        .. toctree::

           api
        """,
    "docs/api.rst": """
        API
        ===

        .. autofunction:: shapes.area
        .. autoclass:: shapes.core.Square
           :members:
        .. autoclass:: shapes.Tile
        """,
    "src/shapes/__init__.py": """
        from os.path import join
        from shapes.core import Square, Tile, area
        surface = area
        def legacy_area(): pass
        """,
    "src/shapes/core.py": '''
        def helper(): "Not exported by the package."

        def area(width, height=1, *more, **options):
            """Return an area.

            Args:
                width (:class:`int`): Side to side.
                height (Dict[str, int], optional): Top to
                    bottom: all of it.
                unit: Goes into the options.

            >>> area(2, 3)
            6
            """
            return width * height

        class Square:
            """A square.

            Parameters
            ----------
            x, y : int
                Where it is.
            """
            def __init__(self, x, y): pass

            def move(self, by):
                "No list of parameters.\\n\\n>>> tile.move(1)"

            @property
            def on_move(self):
                ":param square: What the callback is given."

        class Tile(Square):
            """A tile.

            :param glaze: Its shine.
            """
            def __init__(self, x, y, glaze): pass
            def move(self, by): pass
        ''',
    "docs/changelog.rst": ":orphan:\n\nChanges\n=======\n\n>>> shapes.gone()\n",
    "src/shapes/lazy.py": """
        '>>> settings.DEBUG  # doctest: +SKIP'
        class _Lazy:
            def __getattribute__(self, name): raise RuntimeError("not configured")
        settings = _Lazy()
        """,
    "src/shapes/tools.py": "def clamp(x): pass\ndef _fit(x): return clamp(x)\n",
    "src/shapes/listed.py": "__all__ = []\ndef unlisted(): pass\n",
}

FAULTS = {
    "docs/_static/own.css": "p { color: red }\n@import url(http://example.org/font.css);",
    "docs/index.rst": SOUND["docs/index.rst"] + "   faults\n",
    "docs/faults.rst": """
        Faults
        ======

        See :ref:`nowhere`.

        See `this <renamed.html>`_
        and `that <api.html#shapes.gone>`_.

        .. image:: http://example.org/plot.png

        Use ``Tensors`` here,
        and add Tensors there.

        >>> value = shapes.area()
        >>> value + 1
        >>> gesv(1)
        >>> while True: pass

        .. autoclass:: shapes.nn.Conv
        """,
    "src/shapes/nn.py": '''
        class Conv:
            """
            Convolve two Tensors, as `the guide <guide.html>`_ says.

            Args:
                size: Of the kernel.
                padding: No longer taken.

            Example:
                >>> Conv(1, 2, 3)
            """
            def __init__(self, size, dilation=1): pass

            def reset(self):
                "Start again."

        def pool(): pass
        ''',
}
EXPECTED = {
    "warnings": [("docs/faults.rst", 4, "nowhere")],
    "coverage": [
        ("src/shapes/nn.py", 14, "shapes.nn.Conv.reset"),
        ("src/shapes/nn.py", 17, "shapes.nn.pool"),
    ],
    "docstrings": [("src/shapes/nn.py", 2, "`dilation`"), ("src/shapes/nn.py", 2, "`padding`")],
    "examples": [
        ("docs/faults.rst", 14, "TypeError"),
        ("docs/faults.rst", 16, "NameError"),
        ("docs/faults.rst", 17, "3 seconds"),
        ("src/shapes/nn.py", 10, "TypeError"),
    ],
    "links": [
        ("docs/faults.rst", 6, "renamed.html"),
        ("docs/faults.rst", 7, "no such anchor"),
        ("src/shapes/nn.py", 3, "guide.html"),
    ],
    "insecure": [("docs/_static/own.css", 2, "font.css"), ("docs/faults.rst", 9, "plot.png")],
    "terms": [("docs/faults.rst", 12, '"tensors"'), ("src/shapes/nn.py", 3, '"tensors"')],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("check") / "shapes", SOUND)
    repo.git("tag", "v1.0")
    repo.commit(FAULTS)
    return repo


@pytest.fixture(scope="module")
def faulty(project):
    return project.json("check", *VENV, status=1)


@pytest.mark.parametrize(
    "name", dict.fromkeys([*EXPECTED, *(name for name in CHECKS if name not in NAMED_ONLY)])
)
def test_finds_the_faults(faulty, name):
    found = [item for item in faulty if item["check"] == name]
    assert [(item["path"], item["line"]) for item in found] == [item[:2] for item in EXPECTED[name]]
    for item, (_, _, words) in zip(found, EXPECTED[name], strict=True):
        assert words in item["message"]


def test_every_check_is_quiet_on_sound_docs(project):
    assert project.json("check", "v1.0", *VENV) == []
    assert project.git("status", "--porcelain") == ""


def test_comparing_output_is_a_choice(project):
    [finding] = project.json("check", "v1.0", "--only", "examples", "--compare-output", *VENV, status=1)
    assert finding["message"].endswith("prints '2', not '2000'")


def test_annotations_on_a_cached_build(project, faulty):
    done = project.docbuild("check", "--only", "warnings", *VENV, status=1, env={"GITHUB_ACTIONS": "true"})
    line, annotation = done.stdout.splitlines()
    assert line.startswith("docs/faults.rst:4: warnings: undefined label")
    assert annotation.startswith("::error file=docs/faults.rst,line=4,title=docbuild warnings::undefined")


def test_an_unreachable_inventory_is_no_finding(repo, serve, tmp_path):
    conf = "extensions = ['sphinx.ext.intersphinx']\nnitpicky = True\n"
    conf += f"intersphinx_mapping = {{'other': ('{serve(tmp_path)}/', None)}}"
    page = "API\n===\n\n:any:`len` :doc:`other:index` :func:`shapes.gone`\n"
    repo.write({"docs/conf.py": conf, "docs/api.rst": page})
    [finding] = repo.json("check", "--only", "warnings", *VENV, status=1)
    assert "shapes.gone" in finding["message"]


def test_unknown_check(project):
    assert "Did you mean `links`?" in project.docbuild("check", "--only", "link", status=2).stderr


def test_only_new_findings_fail_after_a_baseline(repo):
    code = textwrap.dedent(LIBRARY["src/shapes/__init__.py"])
    repo.write({"src/shapes/__init__.py": code + "def volume(): pass\n", "docs/lost.rst": "Lost\n====\n"})
    repo.docbuild("check", "--update-baseline", *VENV)
    repo.docbuild("check", "--update-baseline", "--only", "links", *VENV)
    assert [entry.check for entry in read_baseline(repo.root / BASELINE)] == ["coverage", "warnings"]
    repo.write({"src/shapes/__init__.py": code + "def mass(): pass\ndef volume(): pass\n"})
    [finding] = repo.json("check", *VENV, status=1)
    assert "shapes.mass" in finding["message"]


def test_each_entry_of_a_baseline_excuses_one_finding_and_is_written_back_as_it_was(tmp_path):
    sample = SAMPLES / BASELINE
    accepted = read_baseline(sample)
    # The sample holds this one twice.
    thrice = [Finding("docs/guide.rst", line, "warnings", "undefined label: 'nowhere'") for line in (5, 7, 9)]
    assert subtract(thrice, accepted) == thrice[2:]
    write_baseline(tmp_path / BASELINE, accepted)
    assert (tmp_path / BASELINE).read_text() == sample.read_text()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("<<<<<<< HEAD", "bad-baseline"),
        ("[]", "bad-baseline"),
        (json.dumps({"format": 1, "findings": [{"check": 1, "path": "", "message": ""}]}), "bad-baseline"),
        ('{"format": 2}', "newer-baseline"),
    ],
)
def test_unreadable_baseline(tmp_path, content, code):
    (tmp_path / BASELINE).write_text(content)
    with pytest.raises(DocbuildError) as caught:
        read_baseline(tmp_path / BASELINE)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("text", "parameters", "missing", "unknown"),
    [
        ("Do it.", "a b", "", ""),
        (":class:`A` does it.\n\n:param Dict[str, int] a: One.\n:param c: Old.", "self a b", "b", "c"),
        (":param from\\_: One.\n:param \\*\\*kw: More.", "from_ **kw", "", ""),
        ("X.\n\nParameters\n----------\na : int\n    One.\n\nNotes\n-----\nnothing", "a b", "b", ""),
        ("X.\n\nArgs:\n    a: One.\n\nKeyword Args:\n    b: Two.\n\nRaises:\n    whatever", "a b c", "c", ""),
        ("X.\n\nArgs:\n    a: One.\n\nAttributes:\n    b: Two.\n    c: Three.", "a b", "", ""),
        ("X.\n\nArgs:\n    See the base class.", "a", "", ""),
        ("X.\n\nArgs:\n    None", "", "", ""),
        ("add(x, y) -> int\n\nArgs:\n    x: One.", "a", "", ""),
        ("Like `other`, and also:\n\n:param a: One.", "a b c d", "", ""),
        ("Args:\na: One.", "a b", "b", ""),
    ],
)
def test_parameter_lists(text, parameters, missing, unknown):
    assert disagreements(text, parameters.split(), []) == (missing.split(), unknown.split())


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (">>> for x in y:\n>>>     f(x)\n>>> g()", ["for x in y:\n    f(x)", "g()"]),
        (">>> f(1,\n      2)\n3", ["f(1,\n      2)"]),
        ("```pycon\n>>> a\n```\n\n```text\n>>> b\n```", ["a"]),
        (".. code-block:: console\n\n   >>> a\n\n..\n   >>> b\n\n>>> c", ["c"]),
        (">>> a\n>>> # xdoctest: +SKIP\n>>> b", ["a"]),
        (".. doctest::\n   :pyversion: < 3\n\n   >>> a", []),
    ],
)
def test_reading_examples(text, code):
    assert [step.code for step in read_steps(text, "3.11") if not step.skip] == code


PIECES = [
    ">>> ",
    "... ",
    "\n",
    "    ",
    "f(",
    "Args:",
    "Parameters\n---\n",
    ":param ",
    "a",
    ":",
    "```",
    ".. ",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@example(":param a: One.\n\n>>> f(\n... a)\n>>> a")
def test_any_text_can_be_read(text):
    assert all(name.isidentifier() and name in text for name in parameter_list(text).names)
    assert all(">>>" in text.split("\n")[step.line] for step in read_steps(text))
