"""Code in conf.py never leaves a stale page, and harmless code does not cost the cache."""

import textwrap

import pytest

from docbuild.render import Mode
from render.rendering import ALL, SOME, checked, edit, files, renders
from support import LIBRARY, Repo

pytestmark = pytest.mark.cache

NUMBERED = """
    from docutils import nodes
    from sphinx.util.docutils import SphinxDirective

    class Number(SphinxDirective):
        def run(self):
            {}
            return [nodes.paragraph(text=f"Number {{number}}")]

    seen = []

    def setup(app):
        app.add_directive("number", Number)
    """
KEEPERS = {
    "a global": "seen.append(1); number = len(seen)",
    "the class": "Number.count = number = getattr(Number, 'count', 0) + 1",
    "a list in the environment": "vars(self.env).setdefault('own', []).append(1); number = len(self.env.own)",
    "a table in the environment": (
        "own = vars(self.env).setdefault('own', {}); own['n'] = number = own.get('n', 0) + 1"
    ),
    "the library": "import shapes; shapes.CALLS.append(1); number = len(shapes.CALLS)",
}


def library(tmp_path, conf, **more):
    code = textwrap.dedent(LIBRARY["src/shapes/__init__.py"]) + "\nCALLS = []\nWORD = 'early'\n"
    pages = {f"docs/{name}.rst": f":orphan:\n\n{name}\n=\n\nText.\n" for name in "abc"}
    conf = LIBRARY["docs/conf.py"] + textwrap.dedent(conf)
    repo = Repo.create(
        tmp_path / "shapes", LIBRARY | pages | {"src/shapes/__init__.py": code, "docs/conf.py": conf} | more
    )
    repo.write({"README.rst": "Dirty from the start.\n"})
    return repo


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_directive_that_counts_across_pages(tmp_path, keeper):
    repo = library(tmp_path, NUMBERED.format(KEEPERS[keeper]))
    edit(repo, "docs/c.rst", "Text.", ".. number::")
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "docs/a.rst", "Text.", ".. number::")
        assert b"Number 2" in files(render(["a", "c"]))["c.html"]
        repo.write({"README.rst": "No page shows this.\n"})
        render([])


@pytest.mark.parametrize(
    "hook",
    [
        "app.connect('source-read', lambda app, _, text: text.append(text.pop() + '\\n\\n' + shapes.WORD))",
        "app.connect('html-page-context', lambda *args: args[3].update(body=__import__('shapes').WORD))",
    ],
)
def test_a_hook_that_reads_the_library(tmp_path, hook):
    repo = library(tmp_path, f"import shapes\ndef setup(app):\n    {hook}\n")
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "src/shapes/__init__.py", "early", "later")
        assert b"later" in files(render(ALL))["b.html"]


def test_a_patch_of_sphinx_that_reads_the_library(tmp_path):
    conf = """
        import shapes
        from sphinx.writers.html5 import HTML5Translator

        def depart(self, node):
            self.body.append(shapes.word() + "</p>")

        HTML5Translator.depart_paragraph = depart
        """
    repo = library(
        tmp_path, conf, **{"src/shapes/__init__.py": "def area(): pass\ndef word(): return 'early'\n"}
    )
    with checked(repo, tmp_path / "cache") as render:
        for old, new in (("pass", "return"), ("early", "later"), ("later", "last")):  # cold, then twice warm
            edit(repo, "src/shapes/__init__.py", old, new)
            rendered = render(SOME)
        assert b"last" in files(rendered)["b.html"]


def test_harmless_hooks_leave_the_cache_exact_to_the_page(tmp_path):
    conf = """
        import os, re
        WORD = re.compile("rectangle")

        def reword(app, what, name, obj, options, lines):
            lines[:] = [WORD.sub("oblong", line) for line in lines]

        def finish(app, error):
            names = sorted(name for name in os.listdir(app.outdir) if name.endswith(".html"))
            with open(os.path.join(app.outdir, "pages.txt"), "w") as file:
                file.write(" ".join(names))
            with open(os.path.join(app.outdir, "a.html"), "a") as file:
                file.write("<!-- finished -->")

        def setup(app):
            app.connect("autodoc-process-docstring", reword)
            app.connect("build-finished", finish)
        """
    repo = library(tmp_path, conf)
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "src/shapes/__init__.py", "the area of", "the size of")
        rendered = render(["api"])
        assert files(rendered)["pages.txt"].startswith(b"a.html api.html b.html")


def test_an_imported_function_that_python_memoizes_is_no_state(tmp_path):
    extension = """
        from urllib.parse import urlsplit

        def setup(app):
            app.connect("doctree-read", lambda app, tree: urlsplit(app.env.docname))
            app.connect("html-page-context", lambda app, name, *_: urlsplit(name) and None)
        """
    conf = "import os, sys; sys.path.insert(0, os.path.dirname(__file__)); extensions.append('splitter')"
    repo = library(tmp_path, conf, **{"docs/splitter.py": extension})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "docs/b.rst", "Text.", "Other text.")
        assert list(render(["b"]).repeated) == ["b.html"]


def test_a_theme_that_is_not_used_costs_no_page(tmp_path):
    """A package may offer each of its folders as a theme, even `__pycache__` once it is there."""
    conf = """
        def setup(app):
            for folder in (app.srcdir.parent / "themes").iterdir():
                app.add_html_theme(folder.name, folder)
        """
    repo = library(tmp_path, conf, **{"themes/one/theme.conf": ""})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"themes/two/theme.conf": ""})
        render([])


def test_a_module_that_sets_docstrings_when_a_page_imports_it(tmp_path):
    patch = {"src/shapes/patch.py": "import shapes\nshapes.area.__doc__ = 'Patched.'\n"}
    repo = library(tmp_path, "", **patch)
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "docs/a.rst", "Text.", ".. automodule:: shapes.patch")
        assert b"Patched." in files(render(["a", "api", "genindex"]))["api.html"]
        edit(repo, "docs/a.rst", ".. automodule:: shapes.patch", "Text.")
        assert b"Patched." not in files(render(["a", "api", "genindex"]))["api.html"]


def test_source_links_follow_lines_but_not_the_commit(tmp_path):
    conf = """
        import inspect, subprocess, shapes
        extensions.append("sphinx.ext.linkcode")
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()

        def linkcode_resolve(domain, info):
            line = inspect.getsourcelines(getattr(shapes, info["fullname"]))[1]
            return f"https://example.org/{commit}#L{line}"
        """
    repo = library(
        tmp_path, conf, **{"src/shapes/__init__.py": 'def _a():\n    pass\ndef area():\n    "Area."\n'}
    )
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        commit = repo.commit()
        rendered = render([])
        assert f"{commit}#L3".encode() in files(rendered)["api.html"]
        edit(repo, "src/shapes/__init__.py", "    pass\n", "    pass\n    pass\n")
        assert f"{commit}#L4".encode() in files(render(["api"]))["api.html"]


def test_the_source_of_each_kind_of_object_is_followed(tmp_path):
    conf = """
        import inspect, shapes, operator
        extensions.append("sphinx.ext.linkcode")

        def linkcode_resolve(domain, info):
            try:
                lines, first = inspect.getsourcelines(operator.attrgetter(info["fullname"])(shapes))
            except (OSError, TypeError) as error:
                return f"https://example.org/{type(error).__name__}"
            return f"https://example.org/#L{first}-L{first + len(lines) - 1}"
        """
    code = textwrap.dedent("""\
        import functools
        Made = type("Made", (), {"__doc__": "It has no source."})
        class Box:
            "A box."
            @classmethod
            def of(cls):
                "Make one."
            class Lid:
                "Its lid."
        @functools.cache
        def area():
            "Area."
        """)
    repo = library(tmp_path, conf, **{"src/shapes/__init__.py": code})
    with checked(repo, tmp_path / "cache") as render:
        page = files(render(ALL))["api.html"]
        assert all(each in page for each in (b"#L3-L9", b"#L5-L7", b"#L8-L9", b"#L10-L12", b"/OSError"))
        edit(repo, "src/shapes/__init__.py", '"Make one."\n', '"Make one."\n        return cls()\n')
        page = files(render(["api"]))["api.html"]
        assert all(each in page for each in (b"#L3-L10", b"#L5-L8", b"#L9-L10", b"#L11-L13", b"/OSError"))


def test_pages_that_import_modules_are_still_read_on_all_cores(tmp_path):
    """A hook that looks at objects makes each page depend on the imports of all before it."""
    conf = f"""
        import os

        def look(app, what, name, obj, options, lines):
            lines.append(f"It has {{len(vars(obj))}} attributes.")
            with open({str(tmp_path / "calls")!r}, "a") as log:
                print(os.getpid(), file=log)

        def setup(app):
            app.connect("autodoc-process-docstring", look)
            with open({str(tmp_path / "main")!r}, "w") as log:
                print(os.getpid(), file=log)
        """
    more = {f"src/shapes/m{n:02}.py": 'def f():\n    "Text."\n    return 1\n' for n in range(60)}
    more |= {f"docs/m{n:02}.rst": f":orphan:\n\n.. autofunction:: shapes.m{n:02}.f\n" for n in range(60)}
    repo = library(tmp_path, conf, **more)

    def in_main_process():
        (tmp_path / "calls").write_text("")
        ours = files(render())
        found = (tmp_path / "calls").read_text().split().count((tmp_path / "main").read_text().strip())
        with renders(repo, mode=Mode.PLAIN) as plain:
            assert ours == files(plain())
        return found

    with renders(repo, mode=Mode.INCREMENTAL, jobs=2) as render:
        assert in_main_process() < 20
        edit(repo, "src/shapes/m30.py", "return 1", "return 2")
        assert in_main_process() < 20


# Ways for a page to show the word in a file that Sphinx does not know it depends on.
READERS = {
    "a page that Jinja renders": (
        "app.connect('source-read', lambda app, _, text: text.append("
        "app.builder.templates.render_string(text.pop() + '\\n\\n{% include \"word.txt\" %}', {})))"
    ),
    "a script's attribute": "app.add_js_file('word.js', id=word())",
    "a value for templates": (
        "app.connect('builder-inited', lambda app: app.builder.templates.environment.globals.update("
        "tagline=word()))"
    ),
    "a hook that reads it once": (
        "import functools; once = functools.lru_cache(word); "
        "app.connect('html-page-context', lambda *args: args[3].update(body=once()))"
    ),
}


@pytest.mark.parametrize("reader", READERS)
def test_code_that_reads_a_file(tmp_path, reader):
    conf = f"""
        templates_path = ["_templates", "../words"][: 1 + {"Jinja" in reader}]

        def word():
            with open(__file__.replace("conf.py", "../words/word.txt")) as file:
                return file.read()

        def setup(app):
            {READERS[reader]}
        """
    layout = '{% extends "!layout.html" %}{% block footer %}{{ tagline }}{% endblock %}'
    repo = library(tmp_path, conf, **{"words/word.txt": "early", "docs/_templates/layout.html": layout})
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "words/word.txt", "early", "later")
        assert b"later" in files(render(ALL))["c.html"]


def test_a_hook_that_asks_whether_a_file_exists(tmp_path):
    conf = """
        def mark(app, name, template, context, tree):
            context["body"] = f"Found: {(app.srcdir / 'flag').exists()}"

        def setup(app):
            app.connect("html-page-context", mark)
        """
    repo = library(tmp_path, conf)
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        repo.write({"docs/flag": ""})
        assert b"Found: True" in files(render(ALL))["b.html"]


def test_a_module_that_loads_its_members_on_demand(tmp_path):
    lazy = """
        __all__ = ["cube"]
        __dir__ = lambda: __all__

        def __getattr__(name):
            from shapes import _solid
            return getattr(_solid, name)
        """
    more = {"src/shapes/lazy.py": lazy, "src/shapes/_solid.py": "def cube():\n    pass\n"}
    repo = library(tmp_path, "", **more)
    edit(repo, "docs/a.rst", "Text.", ".. automodule:: shapes.lazy\n   :members:")
    with checked(repo, tmp_path / "cache") as render:
        render(ALL)
        edit(repo, "src/shapes/_solid.py", "pass", "'Six faces.'")
        assert b"Six faces." in files(render(["a", "genindex"]))["a.html"]
