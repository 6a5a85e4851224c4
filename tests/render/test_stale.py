"""One edit of each kind that a cache could miss. In each case, "early" becomes "later" in one file."""

import os
import textwrap
from typing import NamedTuple

import pytest

from docbuild.render import Mode
from render.rendering import SOME, checked, edit, files, themed
from support import LIBRARY, VENV, Repo


def page(body):
    return f"Page\n====\n\n{body}\n"


HEAD = """
import json, logging, os, pathlib, pickle, subprocess
from docutils import nodes
from sphinx.util.docutils import SphinxDirective
ROOT = pathlib.Path(__file__).parent.parent
word = lambda: (ROOT / "word.txt").read_text()
extensions = ["sphinx.ext.autodoc", "sphinx.ext.todo", "sphinx.ext.intersphinx"]
templates_path = ["_templates"]
"""
BASE = {
    "pyproject.toml": LIBRARY["pyproject.toml"],
    "shapes/__init__.py": 'WORD = "early"\n',
    "word.txt": "early",
    "docs/index.rst": page(".. toctree::\n   :glob:\n\n   *"),
    "docs/other.rst": page("early"),
}


class Case(NamedTuple):
    conf: str
    files: dict = {}  # noqa: RUF012
    edited: str = "word.txt"
    old: str = "early"
    new: str = "later"


def hooks(top="", **events):
    """A conf.py that connects a function of `app, *args` with each of these bodies."""
    code = textwrap.dedent(top) + "\n"
    for event, body in events.items():
        code += f"def {event}(app, *args):\n    {body}\n"
    connects = "".join(f"    app.connect({event.replace('_', '-')!r}, {event}, 900)\n" for event in events)
    return f"{code}def setup(app):\n    'Show' in globals() and app.add_directive('show', Show)\n{connects}"


def shows(value, top="", files=(), edited="word.txt", old="early", new="later", **events):
    """Two pages have a directive that shows `value`."""
    directive = "\nclass Show(SphinxDirective):\n    def run(self):\n        env = self.env\n"
    directive += f"        return [nodes.paragraph(text=str({value}))]\n"
    pages = dict.fromkeys(("docs/p.rst", "docs/q.rst"), page(".. show::"))
    return Case(hooks(textwrap.dedent(top) + directive, **events), pages | dict(files), edited, old, new)


def documents(directive, core, more=(), edited="shapes/core.py", old="early", new="later", conf=""):
    return Case(
        conf, {"docs/a.rst": page(f".. {directive}"), "shapes/core.py": core, **dict(more)}, edited, old, new
    )


def footer(text):
    return {
        "docs/_templates/layout.html": '{% extends "!layout.html" %}{% block footer %}'
        + text
        + "{% endblock %}"
    }


FILTER = "app.builder.templates.environment.filters['own'] = "
FUNCTION, CLASS = "autofunction:: shapes.core.f", "autoclass:: shapes.core.A\n   :members:"
TYPES = "bytes", "float"
# The directive, its object's module, and the edited module, which has no part in that object's source.
FROM_AFAR = {
    "a default": (FUNCTION, "def f(*, x=WORD): 'Do.'", "WORD = ['early']"),
    "a default's repr": (
        FUNCTION,
        "class B:\n    __repr__ = lambda _: say()\ndef f(x=B()): 'Do.'",
        "say = lambda: 'early'",
    ),
    "a type in quotes": (FUNCTION, "def f(x: 'typing.List[K]'): 'Do.'", "K = bytes", *TYPES),
    "a type inside an alias": (FUNCTION, "L = typing.List['K']\ndef f(x: L): 'Do.'", "K = bytes", *TYPES),
    "a type in a comment": (FUNCTION, "def f(x):\n    # type: (K) -> None\n    'Do.'", "K = bytes", *TYPES),
    "a signature": (
        FUNCTION,
        "import inspect\ndef f(): 'Do.'\nf.__signature__ = inspect.signature(g)",
        "def g(early): ...",
    ),
    "a case of singledispatch": (
        FUNCTION,
        "import functools\n@functools.singledispatch\ndef f(x): 'Do.'\nf.register(K, lambda x: 0)",
        "K = bytes",
        *TYPES,
    ),
    "a constructor": (CLASS, "class A(B): 'A.'", "class B:\n    def __init__(self, early): ..."),
    "a metaclass": (CLASS, "class A(metaclass=M): 'A.'", "class M(type):\n    def __call__(cls, early): ..."),
    "a member": (CLASS, "class A: 'A.'\ndef g(self): 'Do.'\nsetattr(A, WORD, g)", "WORD = 'early'"),
    "a hidden class's docstring": (CLASS, "class A:\n    class Meta(B): ...", "class B: ...", "...", "'B.'"),
    "a hidden descriptor's docstring": (
        CLASS,
        "import functools\nclass A:\n    m = functools.singledispatchmethod(g)",
        "def g(self, x): ':meta private:'",
        *(":meta private:", "Do."),
    ),
    "what a descriptor gives": (
        CLASS,
        "class A:\n    m = D()",
        "def g(): 'Do.'\nclass D:\n    def __get__(*_): return 1",
        *("return 1", "return g"),
    ),
    "a base": ("autoclass:: shapes.core.A\n   :show-inheritance:", "class A(K): 'A.'", "K = bytes", *TYPES),
    "a value": (CLASS, "class A:\n    'A.'\n    x = {1: WORD}  #: X.", "WORD = 'early'"),
    "an attribute's type": (CLASS, "class A:\n    'A.'\n    x: 'K'  #: X.", "K = bytes", *TYPES),
    "a property's type": (CLASS, "class A:\n    @property\n    def x(self) -> K: 'X.'", "K = bytes", *TYPES),
    "an instance": (
        "autodata:: shapes.core.V",
        "class B:\n    __repr__ = lambda _: say()\nV = B()",
        "say = lambda: 'early'",
    ),
    "a list of exports": (
        "automodule:: shapes.core\n   :members:",
        "def early(): 'One.'\ndef later(): 'Two.'\n__all__ = NAMES",
        "NAMES = ['early']",
    ),
}
ADD_USE = {"edited": "docs/other.rst", "new": ".. show::"}
CASES = {
    "an alias in an overload": documents(
        "autofunction:: shapes.core.f",
        "from typing import overload\nfrom shapes.kinds import Kind\n"
        "@overload\ndef f(x: Kind): ...\n@overload\ndef f(x: int): ...\ndef f(x): 'Do.'\n",
        {"shapes/kinds.py": "Kind = bytes\n"},
        *("shapes/kinds.py", "bytes", "float"),
    ),
    **{
        f"{kind} from another module": documents(
            directive,
            f"import typing\nfrom shapes.far import *\n{core}\n",
            {"shapes/far.py": far},
            "shapes/far.py",
            *words,
        )
        for kind, (directive, core, far, *words) in FROM_AFAR.items()
    },
    "a result that a hook asks of the object": documents(
        "autoclass:: shapes.core.A",
        "from shapes import far\nclass A:\n    say = staticmethod(lambda: far.WORD)\n",
        {"shapes/far.py": "WORD = 'early'\n"},
        "shapes/far.py",
        conf=hooks(autodoc_process_docstring="args[4].append(args[2].say())"),
    ),
    "a name that comes to hide another": documents(
        "currentmodule:: shapes.core\n.. autosummary::\n\n   os.getcwd",
        "from shapes.far import *\n",
        {"shapes/far.py": "class early:\n    def getcwd():\n        'Ours.'\n"},
        "shapes/far.py",
        new="os",
        conf="extensions.append('sphinx.ext.autosummary')",
    ),
    "an import that the library no longer makes": documents(
        "automodule:: shapes.core",
        "import shapes.early\n",
        {
            "shapes/early.py": "import shapes\nshapes.WORD = 'patched'\n",
            "shapes/later.py": "",
            "docs/b.rst": page(".. autodata:: shapes.WORD"),
        },
    ),
    "a default like an address": documents(
        "autofunction:: shapes.core.f",
        "class At(int):\n    __repr__ = lambda self: f'0x{self:08x}'\ndef f(at=At(0x08000000)): 'Do.'\n",
        old="0x08",
        new="0x20",
    ),
    "a docstring as a default": documents(
        "autofunction:: shapes.core.f", "def g():\n    'early'\ndef f(text=g.__doc__): 'Do.'\n"
    ),
    "a docstring that a hook fetches": documents(
        "autofunction:: shapes.core.f",
        "def f(): 'Do.'\n",
        {"shapes/far.py": "def g():\n    'early'\n"},
        "shapes/far.py",
        conf=hooks("import shapes.far", autodoc_process_docstring="args[4].append(shapes.far.g.__doc__)"),
    ),
    "a line that a hook shows": documents(
        "autofunction:: shapes.core.f",
        "def g():\n    '''early'''\ndef f(): 'Do.'\n",
        new="one\n    more",
        conf=hooks(autodoc_process_docstring="args[4].append(str(args[2].__code__.co_firstlineno))"),
    ),
    "a docstring that a bound method inherits": documents(
        "autofunction:: shapes.core.run",
        "class A:\n    def run(self):\n        'early'\nclass B(A):\n    def run(self): ...\nrun = B().run\n",
    ),
    "a private method": documents(
        "automethod:: shapes.core.A.__own", "class A:\n    def __own(self):\n        'early'\n"
    ),
    "an annotation that autodoc adds for an earlier page": documents(
        "autoclass:: shapes.base.A\n   :members:\n   :undoc-members:",
        "from shapes.base import A\nclass B(A): ...\n",
        {
            "shapes/base.py": "class A:\n    y = 1\n    def __init__(self):\n        self.z: str = ''\n",
            "docs/b.rst": page(
                "early\n\n.. autoclass:: shapes.core.B\n   :undoc-members:\n   :inherited-members:"
            ),
        },
        "docs/b.rst",
    ),
    "an annotation that no earlier page adds any more": documents(
        "autoclass:: shapes.base.A\n   :members:",
        "from shapes.base import A\nclass B(A): ...\n",
        {
            "shapes/base.py": "class A:\n    y = 1  #: Y.\n"
            "    def __init__(self):\n        self.z: str = ''\n",
            "docs/b.rst": page(".. autoclass:: shapes.core.B\n   :undoc-members:\n   :inherited-members:"),
        },
        *("docs/a.rst", "autoclass::", "remark"),
    ),
    "annotations of classes with a metaclass": documents(
        "autoclass:: shapes.core.A\n   :members:\n.. autoclass:: shapes.base.B\n   :members:",
        "class Meta(type): ...\nclass A(metaclass=Meta):\n    def __init__(self):\n"
        "        self.z: str = ''  #: early\n",
        {"shapes/base.py": "from shapes.core import A\nclass B(A): ...\n"},
    ),
    "an import that changes what the page has shown": documents(
        "autofunction:: shapes.core.f\n.. automodule:: shapes.late",
        "def f():\n    'early'\n",
        {"shapes/late.py": "from shapes.core import f\nf.__doc__ = 'Patched.'\n"},
    ),
    "an import that another page made with mocks": documents(
        "automodule:: shapes.core",
        "import colorsys\nV = colorsys.ONE_THIRD  #: A third.\n",
        {"docs/b.rst": page("early\n\n.. autodata:: shapes.core.V")},
        "docs/b.rst",
        conf="extensions.append('sphinx.ext.autosummary')\n"
        "autosummary_mock_imports, autosummary_generate = ['colorsys'], False",
    ),
    "pages in the place of Sphinx's own": Case(
        "", {f"docs/{name}.rst": page("") for name in ("genindex", "search", "py-modindex")}, "docs/other.rst"
    ),
    "a lexer of the library": Case(
        "from sphinx.highlighting import lexers\nfrom shapes.lexer import Own\nlexers['own'] = Own()",
        {
            "docs/a.rst": page(".. code-block:: own\n\n   later"),
            "shapes/lexer.py": "from pygments import lexer, token\nclass Own(lexer.RegexLexer):\n"
            "    tokens = {'root': [('early', token.Keyword), ('(?s).', token.Text)]}\n",
        },
        "shapes/lexer.py",
    ),
    "data put into a class of Pygments": Case(
        "from pygments.lexers.python import PythonLexer, Keyword\n"
        "PythonLexer.tokens['keywords'].insert(0, (word(), Keyword))",
        {"docs/a.rst": page(".. code-block:: python\n\n   early = later")},
    ),
    "a value on the environment": shows("env.own", builder_inited="app.env.own = word()"),
    "a value on a domain": shows(
        "env.get_domain('py').own", builder_inited="app.env.get_domain('py').own = word()"
    ),
    "a setting that is not declared": shows("env.config.own", config_inited="app.config.own = word()"),
    "a global of conf.py, through the settings": shows("env.config._raw_config['own']", "own = word()"),
    "a member of an enumeration": shows(
        "FIRST.say()",
        "from shapes.core import FIRST",
        {
            "shapes/core.py": "import enum\nclass E(enum.Enum):\n    A = 1\n"
            "    say = lambda _: 'early'\nFIRST = E.A\n"
        },
        "shapes/core.py",
    ),
    "files that threads read": shows(
        "list(ThreadPoolExecutor(4).map(pathlib.Path.read_text, [ROOT / 'word.txt'] * 4))",
        "from concurrent.futures import ThreadPoolExecutor",
    ),
    "a seeded stream of chance": shows("random.random()", "import random\nrandom.seed(1)", **ADD_USE),
    "an image's name": shows(
        "env.images.add_file(env.docname, env.docname + '/a.svg')",
        files={f"docs/{name}/a.svg": f"<svg>{name}</svg>" for name in ("other", "p", "q")},
        **ADD_USE,
    ),
    "a node that is changed later": shows(
        "'x') if env.own.append(self.state.parent) is None else str(0",
        builder_inited="app.env.own = []",
        env_updated="[node.append(nodes.paragraph(text=word())) for node in app.env.own]",
    ),
    "a to-do with a link": Case(
        "todo_include_todos = True",
        {"docs/a.rst": page(".. todo:: early :doc:`other`"), "docs/s/all.rst": ":orphan:\n\n.. todolist::\n"},
        "docs/a.rst",
    ),
    "a table as JSON": Case(
        hooks(
            builder_inited="app.env.own = {1: word()}",
            html_page_context="args[2]['body'] = json.dumps(app.env.own)",
        )
    ),
    "a filter on a constant": Case(hooks(builder_inited=FILTER + "lambda _: word()"), footer("{{ 1|own }}")),
    "a filter's code": Case(
        hooks(builder_inited=FILTER + "lambda _: 'early'"), footer("{{ 1|own }}"), "docs/conf.py"
    ),
    "a condition around a toctree": Case(
        "",
        footer("{{ toctree(titles_only=True, collapse=False) }}")
        | {"docs/a.rst": page(".. only:: html\n\n   .. toctree::\n\n      s/x"), "docs/s/x.rst": page("")},
        *("docs/a.rst", "html", "latex"),
    ),
    "a style sheet from a program": Case(
        hooks(
            "html_css_files = ['own.css']",
            builder_inited="os.makedirs(app.outdir / '_static'); "
            "subprocess.run(['cp', ROOT / 'word.txt', app.outdir / '_static/own.css'])",
        )
    ),
    "a page from a program": Case(
        "subprocess.run('(echo :orphan:; echo; cat ../word.txt) > made.rst', shell=True)"
    ),
    "a page that a hook reads late": Case(
        hooks(
            env_updated="(app.srcdir / 'late.rst').write_text(':orphan:\\n\\n' + word()); "
            "app.env.project.discover(); app.builder.read_doc('late'); return ['late']"
        )
    ),
    "the files of the trees": Case(
        hooks(
            build_finished="(app.outdir / 'all.txt').write_text("
            "str([pickle.loads(each.read_bytes()).astext() "
            "for each in sorted(pathlib.Path(app.doctreedir).glob('*.doctree'))]))"
        ),
        edited="docs/other.rst",
    ),
    "a filter of warnings": Case(
        hooks(
            "HIDDEN = word()",
            config_inited="[each.filters.insert(0, lambda record: HIDDEN not in record.getMessage()) "
            "for each in logging.getLogger('sphinx').handlers]",
        ),
        {"docs/a.rst": page(":ref:`early`")},
    ),
    "an addition to an inventory": Case(
        hooks(
            "from sphinx.util.inventory import _InventoryItem as Item",
            builder_inited="app.env.intersphinx_inventory['py:class'] = "
            "{'A': Item(project_name='p', project_version='1', uri=word(), display_name='-')}",
        ),
        {"docs/a.rst": page(":py:class:`A`")},
    ),
    "the theme's words in another language": Case(
        "language = 'de'",
        {"docs/locales/de/LC_MESSAGES/sphinx.po": 'msgid "Navigation"\nmsgstr "early"\n'},
        "docs/locales/de/LC_MESSAGES/sphinx.po",
    ),
}


def site(tmp_path, case):
    repo = Repo.create(tmp_path / "shapes", BASE | case.files)
    (repo.root / "docs/conf.py").write_text(HEAD + case.conf)
    return repo


@pytest.mark.cache
@pytest.mark.parametrize("name", CASES)
def test_the_edit_shows(tmp_path, name):
    case = CASES[name]
    repo = site(tmp_path, case)
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL) as render:
        before = render(SOME)
        old = files(before)
        edit(repo, case.edited, case.old, case.new)
        after = render(SOME)
        assert (old, before.warnings) != (files(after), after.warnings)
        assert not after.cache_limit


@pytest.mark.cache
def test_a_download_that_is_registered_while_a_page_is_written(tmp_path):
    conf = hooks(doctree_resolved="args[1] == 'index' and app.env.dlfiles.add_file('index', 'own.svg')")
    repo = site(tmp_path, Case(conf, {"docs/own.svg": "<svg/>"}))
    venv = themed(tmp_path, "7.0")  # Newer ones copy the downloads before they write.
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL, venv=venv) as render:
        render(SOME)
        edit(repo, "docs/other.rst", "early", "later")
        assert any(name.endswith("/own.svg") for name in files(render(SOME)))


@pytest.mark.parametrize("value", ["os.environ.get('OWN')", "os.environ.copy().get('OWN')"])
@pytest.mark.parametrize("moment", ["at the start", "on the page"])
def test_a_variable(tmp_path, value, moment):
    repo = site(tmp_path, shows("own", f"own = {value}") if moment == "at the start" else shows(value))
    repo.docbuild("html", *VENV, env={"OWN": "early"})
    assert sorted(repo.json("html", *VENV, env={"OWN": "later"})["rebuilt"]) == ["p.html", "q.html"]
    assert "later" in repo.page("q.html")


def test_a_file_outside_the_checkout_and_its_time(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("early")
    repo = site(
        tmp_path, shows("[FILE.read_text(), FILE.stat().st_mtime]", f"FILE = pathlib.Path({str(outside)!r})")
    )
    with checked(repo, tmp_path / "cache") as render:
        render(SOME)
        outside.write_text("later")
        assert b"later" in files(render(["p", "q"]))["q.html"]
        os.utime(outside, (1234567, 1234567))
        assert b"1234567" in files(render(["p", "q"]))["q.html"]


def test_installed_metadata(tmp_path):
    repo = site(tmp_path, shows("metadata('shapes')['Summary']", "from importlib.metadata import metadata"))
    for word in ("early", "later"):
        repo.write({"pyproject.toml": f'[project]\nname = "shapes"\nversion = "1"\ndescription = "{word}"\n'})
        repo.docbuild("html")
        assert word in repo.page("p.html")


GIVES_UP = {
    "conf.py patches Sphinx while it builds": shows(
        "setattr(HTML5Translator, 'depart_strong', lambda self, node: self.body.append(word()))",
        "from sphinx.writers.html5 import HTML5Translator",
        {"docs/z.rst": page("**x**")},
    ),
    "an extension keeps data across pages in": shows(
        "pathlib.Path(os.environ['OUTSIDE']).write_text(word())",
        build_finished="(app.outdir / 'all.txt').write_text(open(os.environ['OUTSIDE']).read()); "
        "os.unlink(os.environ['OUTSIDE'])",
    ),
}


@pytest.mark.parametrize("reason", GIVES_UP)
def test_giving_up_is_said_and_remembered(tmp_path, reason):
    repo, env = site(tmp_path, GIVES_UP[reason]), {"OUTSIDE": str(tmp_path / "outside")}
    assert "Starting again" in repo.docbuild("html", "--verbose", *VENV, env=env).stderr
    edit(repo, "word.txt", "early", "later")
    said = repo.docbuild("html", "--verbose", "--verify", *VENV, env=env).stderr
    assert f"The page cache is of little help here: {reason}" in said
    assert "Starting again" not in said


def test_an_edit_to_code_asks_again_only_about_what_it_can_change(tmp_path):
    conf = hooks(autodoc_process_docstring="args[4].append('By a hook.')").replace(
        "*args", "a, b, c, d, lines"
    )
    pages = {f"docs/{name}.rst": page(f".. autofunction:: shapes.{name}.f") for name in "ab"}
    code = {f"shapes/{name}.py": "def f(x: 'int' = 1):\n    'Do.'\n    return 'early'\n" for name in "ab"}
    repo = site(tmp_path, Case(conf.replace("args[4]", "lines"), pages | code))
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL) as render:
        render(SOME)
        edit(repo, "shapes/a.py", "early", "later")
        assert render([]).repeated == {"a.html": "shapes/a.py changed"}


def test_a_new_page_or_object_costs_only_the_searches_that_can_find_it(tmp_path):
    own = {"docs/near.rst": page(":func:`.area`"), "docs/far.rst": page(":func:`.rim` :func:`.Disk.turn()`")}
    own |= {
        "docs/list.rst": page(".. toctree::\n\n   near"),
        "docs/gap.rst": page(".. toctree::\n\n   b/new"),
    }
    repo = site(tmp_path, Case("html_sidebars = {'**': []}", own))
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL) as render:
        render(SOME)
        repo.write({"docs/a/new.rst": ":orphan:\n\n.. function:: one.area()\n"})
        assert "list.html" not in render(["a/new", "near", "genindex"]).repeated
        repo.write({"docs/b/new.rst": page(".. method:: Disk.turn()\n   :module: two")})
        assert {"far.html", "gap.html"} <= render(SOME).rebuilt.keys()
        repo.write({"docs/near.rst": None})
        assert "list.html" in render(SOME).rebuilt


def test_a_library_that_copies_the_variables_does_not_depend_on_those_of_one_run(tmp_path):
    repo = site(tmp_path, documents(FUNCTION, "import os\nCOPY = dict(os.environ)\ndef f(): 'Do.'\n"))
    repo.docbuild("html", *VENV, env={"GITHUB_RUN_ID": "1"})
    assert "Starting Sphinx" in (
        said := repo.docbuild("html", "--verbose", *VENV, env={"GITHUB_RUN_ID": "2"}).stderr
    )
    assert "a.html" not in said and "Reading" not in said


def test_an_object_that_makes_up_its_attributes_is_not_explored(tmp_path):
    core = "from unittest import mock\nV = mock.MagicMock(name='v')\n"
    repo = site(tmp_path, documents("autodata:: shapes.core.V\n   :no-value:", core))
    asked = "(app.outdir / 'asked.txt').write_text(str(sorted(shapes.core.V._mock_children)))"
    repo.write({"docs/conf.py": HEAD + hooks("import shapes.core", build_finished=asked)})
    repo.docbuild("html", *VENV)
    assert "fget" not in repo.page("asked.txt")
