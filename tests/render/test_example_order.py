"""Sphinx runs scripts and directives in one process, so one may see what an earlier one has left."""

import subprocess

import pytest

from docbuild.render import Mode
from render.example_tools import LIBRARY, TOOLS, ran, venv
from render.rendering import SOME, checked, edit, files

pytestmark = pytest.mark.examples
STATE = """
import itertools
OPTIONS, CACHE, COUNTER = {"digits": 1, "other": 1}, {}, itertools.count()

def option(name):
    return OPTIONS[name]

def choose(**options):
    OPTIONS.update(options)

def square(number):
    return CACHE.setdefault(number, number * number)

option("other")
"""


@pytest.fixture
def project(tmp_path):
    def make(tool, conf="", **examples):
        order = "sphinx_gallery_conf['within_subsection_order'] = 'FileNameSortKey'\n" * ("gallery" in tool)
        repo = TOOLS[tool].project(tmp_path, order + conf, **examples)
        repo.write({"lib/__init__.py": LIBRARY + STATE})
        return repo, checked(repo, tmp_path / "cache", venv=venv(tmp_path), mode=Mode.INCREMENTAL, jobs=2)

    return make


@pytest.mark.parametrize("tool", ["sphinx-gallery", "plot", "ipython"])
def test_an_option_reaches_later_examples_and_a_cache_does_not_tie_them(project, tool):
    repo, renders = project(
        tool,
        a="import lib\nlib.choose(digits=5)\nprint(0)",
        b="import lib\nprint(lib.option('other'))",
        c="import lib\nprint(lib.option('digits'))",
    )
    with renders as render:
        render(SOME)
        edit(repo, TOOLS[tool].path("a"), "digits=5", "digits=7")
        assert ran(render(SOME)).keys() == set("abc")
        for name, number in zip("abc", (2, 3, 4), strict=True):
            TOOLS[tool].write(repo, name, f"import lib\nprint(lib.square({number}))")
        render(SOME)
        edit(repo, TOOLS[tool].path("a"), "square(2)", "square(5)")
        assert ran(render(SOME)).keys() == {"a"}


def test_seeds_counters_variables_and_files_pass_from_script_to_script(project):
    repo, renders = project(
        "sphinx-gallery",
        a="import numpy\nnumpy.random.seed(1)",
        b="import numpy\nprint(numpy.random.rand())",
        c="import lib\nprint(next(lib.COUNTER))",
        d="import lib\nprint(next(lib.COUNTER))",
        e="import os\nos.environ['WORD'] = 'one'",
        f="import os\nprint(os.environ['WORD'])",
        g="import os\nos.mkdir('made')",
        h="open('made/file', 'w').write('first')",
        i="print(open('made/file').read())",
    )
    with renders as render:
        render(SOME)
        edit(repo, "examples/plot_a.py", "(1)", "(2)")
        edit(repo, "examples/plot_c.py", "print(", "print(next(lib.COUNTER), ")
        edit(repo, "examples/plot_e.py", "one", "two")
        edit(repo, "examples/plot_h.py", "first", "second")
        assert ran(render(SOME)).keys() == set("abcdefhi")


def test_a_seed_frees_a_script_from_earlier_ones_only_if_it_comes_before_any_draw(project):
    start = "import numpy\nfrom numpy import random\n"
    draw = "print(random.rand())\n"
    repo, renders = project(
        "sphinx-gallery",
        a=start + "random.seed(1)",
        b=start + "# numpy.random.seed(5)\n" + draw,
        c=start + "kept = random.get_state()\nnumpy.random.seed(5)\nrandom.set_state(kept)\n" + draw,
        d=start + draw + "numpy.random.seed(5)",
        e=start + "random.seed(seed=6)\n" + draw,
        f=start + draw,
        g=start + "numpy.random.seed(None)\nx = random.rand()",
    )
    with renders as render:
        unsteady = [page for page, varies in render(SOME).with_examples.items() if varies]
        assert unsteady == ["auto/plot_g.html"]
        edit(repo, "examples/plot_a.py", "(1)", "(2)")
        assert ran(render(SOME)).keys() == set("abcd")


HIDING_PLACES = {  # the library's module, and what one script does for the next to show `get()`
    "closure": (
        "def make():\n    kept = [0]\n    return kept.append, lambda: kept[-1]\nput, get = make()",
        "m.put(41)",
    ),
    "context": (
        "import contextvars\nC = contextvars.ContextVar('c', default=0)\ndef get(): return C.get()",
        "token = m.C.set(41)",
    ),
    "thread": ("import threading\nT = threading.local()\ndef get(): return vars(T)", "m.T.x = 41"),
    "slots": ("class K: __slots__ = ['x']\nS = K()\nS.x = 0\ndef get(): return S.x", "m.S.x = 41"),
    "nested": ("class K: pass\nN = K(); N.a = K(); N.a.x = 0\ndef get(): return N.a.x", "m.N.a.x = 41"),
    "single": (
        "import functools\n@functools.cache\ndef one(): return {}\ndef get(): return one()",
        "m.one()['x'] = 41",
    ),
    "attribute": ("def f(): pass\nf.x = 0\ndef get(): return f.x", "m.f.x = 41"),
    "dispatch": (
        "import functools\n@functools.singledispatch\ndef show(x): return 0\ndef get(): return show(1)",
        "_ = m.show.register(int, lambda x: 41)",
    ),
    "array": ("import numpy\nA = numpy.zeros((100, 100))\ndef get(): return A.sum()", "m.A[0, 0] = 41"),
    "special": (
        "class P:\n    def __str__(self): return '0'\ndef get(): return str(P())",
        "m.P.__str__ = lambda _: '41'",
    ),
}


def test_state_passes_from_script_to_script_wherever_the_library_keeps_it(project):
    scripts = {}
    for name, (_, change) in HIDING_PLACES.items():
        scripts[f"{name}a"] = f"import lib.{name} as m\n{change}"
        scripts[f"{name}b"] = f"import lib.{name} as m\nprint(m.get())"
    repo, renders = project("sphinx-gallery", **scripts)
    repo.write({f"lib/{name}.py": module for name, (module, _) in HIDING_PLACES.items()})
    with renders as render:
        render(SOME)
        assert render(SOME).examples == {}
        for name in HIDING_PLACES:
            edit(repo, f"examples/plot_{name}a.py", "41", "42")
        assert ran(render(SOME)).keys() == scripts.keys()


def test_filters_for_warnings_and_imports_pass_from_script_to_script(project):
    repo, renders = project(
        "sphinx-gallery",
        "sphinx_gallery_conf['subsection_order'] = lambda name: name",  # Sphinx warns of this.
        a="import warnings\nwarnings.filterwarnings('ignore', 'one')",
        b="import warnings\nwarnings.warn('one')\nwarnings.warn('two')",
        c="import lib.part, os, sys\nsys.path.append(os.path.abspath('../tools'))\nimport util",
        d="import lib\nprint(1)",
        e="print(2)",
    )
    repo.write({"lib/part.py": "X = 3", "tools/util.py": "Y = 4"})
    with renders as render:
        assert "unpickleable" in str(render(SOME).warnings)
        edit(repo, "examples/plot_a.py", "'one')", "'one')\nwarnings.filterwarnings('ignore', 'two')")
        assert ran(render(SOME)).keys() == set("ab")
        edit(repo, "examples/plot_d.py", "(1)", "(lib.part.X)")
        edit(repo, "examples/plot_e.py", "print(2)", "import util\nprint(util.Y)")
        assert ran(render(SOME)).keys() == set("de")
        assert render(SOME).examples == {}


def test_a_name_from_an_earlier_page_may_be_used_in_any_way(project):
    repo, renders = project(
        "ipython",
        a="x = 41\nK = 1\nitems = []\nk = lambda: K",
        b="K = 2",
        c="alias = items",
        d="alias.append(5)",
        e="print(1)",
        f="print(k())",
        g="print(items)",
        h="print(globals().get('x'))",
    )
    with renders as render:
        render(SOME)
        edit(repo, "docs/e.rst", "print(1)", "print(x + 1)")
        edit(repo, "docs/b.rst", "K = 2", "K = 3")
        shown = files(render(SOME))
        assert b">42<" in shown["e.html"] and b">3<" in shown["f.html"]
        assert render(SOME).examples == {}


@pytest.mark.parametrize(
    ("tool", "head"), [("ipython", "ipython:: python"), ("plot", "plot::\n   :context:")]
)
def test_names_pass_from_directive_to_directive_and_from_page_to_page(project, tool, head):
    def page(*blocks):
        return "Title\n=====\n\n" + "".join(f".. {head}\n\n   {code}\n\n" for code in blocks)

    show = "import matplotlib.pyplot as plt; plt.title(str({0})); {0}"
    repo, renders = project(tool)
    repo.write({"docs/a.rst": page("x = 1", show.format("x + 1")), "docs/b.rst": page(show.format("x + 2"))})
    with renders as render:
        render(SOME)
        edit(repo, "docs/b.rst", "Title\n=====\n", "Title\n=====\n\nWords.\n")
        assert render(SOME).examples == {}
        edit(repo, "docs/b.rst", "x + 2", "x + 3")
        assert ran(render(SOME)).keys() == {"b"}
        edit(repo, "docs/a.rst", "x = 1", "x = 10")
        assert len(render(SOME).examples) == 3


def test_a_style_file_that_was_read_before_the_example_counts(project):
    repo, renders = project("plot", "import matplotlib.pyplot", a="print(1)")
    repo.write({"docs/matplotlibrc": "axes.titlecolor: red\n"})
    with renders as render:
        render(SOME)
        edit(repo, "docs/matplotlibrc", "red", "blue")
        assert ran(render(SOME)) == {"a": "docs/matplotlibrc changed"}


@pytest.mark.parametrize(
    ("tool", "conf"),
    [
        ("sphinx-gallery", "sphinx_gallery_conf['plot_gallery'] = 'False'"),
        ("myst-nb", "nb_execution_mode = 'off'"),
        ("nbsphinx", "nbsphinx_execute = 'never'"),
    ],
)
def test_a_project_that_runs_nothing_keeps_that_choice(project, tool, conf):
    _, renders = project(tool, conf, a="1 / 0")
    with renders as render:
        assert render(SOME).examples == {}


@pytest.mark.parametrize("tool", ["myst-nb", "nbsphinx"])
def test_committed_outputs_are_shown(project, tool):
    repo, renders = project(tool, a="1 / 0")
    output = '"outputs": [{"output_type": "stream", "name": "stdout", "text": "kept words"}]'
    edit(repo, "docs/a.ipynb", '"outputs": []', output)
    with renders as render:
        rendered = render(SOME)
        assert rendered.examples == {} and b"kept words" in files(rendered)["a.html"]


def test_a_cache_outside_the_checkout_brings_back_no_old_result(project, tmp_path):
    conf = f"nb_execution_cache_path = {str(tmp_path / 'elsewhere')!r}"
    repo, renders = project("myst-nb text", conf, a="import lib\nprint(lib.second() * 1000)")
    with renders as render:
        render(SOME)
        edit(repo, "lib/__init__.py", "return 200", "return 201")
        assert b"201000" in files(render(SOME))["a.html"]


def test_a_committed_gallery_is_shown(project, tmp_path):
    repo, renders = project("sphinx-gallery", a="import lib\nprint(lib.second() * 1000)")
    command = [venv(tmp_path) / "bin/python", "-m", "sphinx", "-q", "docs", tmp_path / "site"]
    subprocess.run(command, cwd=repo.root, env={"PYTHONPATH": repo.root}, check=True)
    repo.commit({})
    edit(repo, "lib/__init__.py", "return 200", "return 201")
    with renders as render:
        rendered = render(SOME)
        assert rendered.examples == {} and b"200000" in files(rendered)["auto/plot_a.html"]
