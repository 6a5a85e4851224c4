"""Makes up small extensions: each runs somewhere, reads something and keeps it somehow."""

import textwrap

# An expression for a word, in which DATA is a folder of files.
READS = {
    "a constant": "'fixed'",
    "a file": "(DATA / 'word.txt').read_text()",
    "a file, once": "once()",
    "a file, at the start": "AT_START",
    "a value on the environment": "app.env.NAME_start",
    "whether a file is there": "(DATA / 'flag').exists()",
    "a size": "os.path.getsize(DATA / 'word.txt')",
    "a folder": "len(os.listdir(DATA))",
    "a pattern": "len(list(DATA.glob('fl*')))",
    "a program": "subprocess.check_output(['cat', DATA / 'word.txt'], text=True)",
    "a constant of the library": "importlib.import_module('shapes.base').UNIT",
    "a result of the library": "__import__('shapes').area(3)",
    "a docstring": "sys.modules['shapes.core'].area.__doc__[:9]",
    "a function that it holds": "held(3)",
    "a title": "app.env.titles['extra'].astext() if 'extra' in app.env.titles else 'none'",
    "all labels": "len(sorted(app.env.domaindata['std']['labels']))",
    "the pages": "len(app.env.found_docs)",
}
# Statements that keep `word` and set `kept` to all that is kept.
KEEPS = {
    "nothing": "kept = word",
    "a global": "WORDS.append(word); kept = WORDS",
    "a memo": "kept = MEMO.setdefault('word', word)",
    "a class": "Keeper.words = kept = Keeper.words + word",
    "a function": "work.words = kept = getattr(work, 'words', '') + word",
    "a default": "default.append(word); kept = default",
    "a closure": "kept = enclosed(word)",
    "a counter": "kept = word + str(next(COUNTER))",
    "a generator": "kept = word + str(next(NUMBERS))",
    "seeded chance": "kept = word + str(CHANCE.random())",
    "a list on the environment": "app.env.NAME_list.append(word); kept = len(app.env.NAME_list)",
    "a list that it reads whole": "app.env.NAME_list.append(word); kept = list(app.env.NAME_list)",
    "a set on the environment": "kept = word in app.env.NAME_set; app.env.NAME_set.add(word)",
    "a table that it makes": "kept = vars(app.env).setdefault('NAME', {}).setdefault(word, []); kept += [1]",
    "a number on the environment": "app.env.NAME = kept = getattr(app.env, 'NAME', 0) + len(word)",
    "an object on the environment": "app.env.NAME_object.text += word; kept = app.env.NAME_object.text",
    "the application": "app.NAME = kept = getattr(app, 'NAME', '') + word",
    "the builder": "app.builder.NAME = kept = getattr(app.builder, 'NAME', '') + word",
    "a domain's data": "kept = app.env.domaindata['py'].setdefault('NAME', []); kept.append(word)",
    "a setting": "app.config.NAME_words.append(word); kept = app.config.NAME_words",
    "a script": "app.add_js_file(f'{len(word)}.js'); kept = word",
    "a variable": "os.environ['NAME'] = kept = os.environ.get('NAME', '') + word",
    "the library": "kept = vars(sys.modules['shapes.base']).setdefault('NAME', []); kept.append(word)",
    "a file": "log = pathlib.Path(app.outdir, 'NAME.txt'); print(word, file=log.open('a'), flush=True)\n"
    "kept = log.read_text()",
}
# The body of `setup`. Pages use the extension through the words in USES.
RUNS = {
    "a directive": "app.add_directive('NAME', Shows)",
    "a role": "app.add_role('NAME', lambda *args: ([nodes.Text(work(app))], []))",
    "source-read": "app.connect('source-read', lambda _, page, text: 'NAME' in text[0] and "
    "text.append(text.pop().replace('NAME', work(app))))",
    "doctree-read": "app.connect('doctree-read', lambda _, tree: add_to(tree, app))",
    "a transform": "app.add_transform(Adds)",
    "a post-transform": "app.add_post_transform(Adds)",
    "doctree-resolved": "app.connect('doctree-resolved', lambda _, tree, page: add_to(tree, app))",
    "a missing reference": "app.connect('missing-reference', lambda _, env, node, text: "
    "nodes.inline(text=work(app)) if node['reftarget'] == 'NAME' else None)",
    "a visitor": "app.add_node(nodes.subscript, override=True, html=(lambda self, node: "
    "self.body.append(work(app)), lambda self, node: None))",
    "a patch": "HTML5Translator.depart_superscript = lambda self, node: self.body.append(work(app))",
    "html-page-context": "app.connect('html-page-context', lambda *args: "
    "'NAME' in args[3].get('body', '') and args[3].update(body=args[3]['body'] + work(app)) or None)",
    "every page's context": "app.connect('html-page-context', "
    "lambda *args: args[3].update(copyright=work(app)))",
    "a function for the template": "app.connect('html-page-context', lambda *args: "
    "args[3].update(extra=lambda: work(app) if 'NAME' in args[3].get('body', '') else ''))",
    "autodoc": "app.connect('autodoc-process-docstring', lambda *args: args[5].extend(['', work(app), '']))",
}
USES = {
    "a directive": ".. NAME::",
    "a role": ":NAME:`x`",
    "a missing reference": ":py:func:`NAME`",
    "a visitor": ":sub:`NAME`",
    "a patch": ":sup:`NAME`",
}
TEMPLATE = """
import functools, importlib, itertools, os, pathlib, random, re, subprocess, sys, types
from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator
{held}
DATA = pathlib.Path(os.getcwd()).parent / "data"
AT_START = (DATA / "word.txt").read_text() if {at_start} else ""
WORDS, MEMO, APP, COUNTER, CHANCE = [], {{}}, [], itertools.count(), random.Random(1)
NUMBERS = (number for number in range(999)) if {generates} else None
once = functools.lru_cache(lambda: (DATA / "word.txt").read_text())
enclosed = (lambda words: lambda word: words.append(word) or words)([])

class Keeper:
    words = ""

def work(app, default=[]):
    word = str({read})
{keep}
    return re.sub(r"\\W", "", str(kept))[-60:] or "empty"

class Shows(SphinxDirective):
    def run(self):
        return [nodes.paragraph(text=work(APP[0]))]

def add_to(tree, app):
    if "NAME" in tree.astext():
        tree.append(nodes.paragraph(text=work(app)))

class Adds(SphinxTransform):
    default_priority = 500

    def apply(self):
        add_to(self.document, APP[0])

def start(app):
    app.env.NAME_start = (DATA / "word.txt").read_text()
    app.env.NAME_list, app.env.NAME_set, app.env.NAME_object = [], set(), types.SimpleNamespace(text="")

def finish(app, error):
    pathlib.Path(app.outdir, "NAME-end.txt").write_text(work(app))

def setup(app):
    APP.append(app)
    app.add_config_value("NAME_words", [], "")
    app.connect("builder-inited", start)
    app.connect("build-finished", finish)
    {run}
    return {{"parallel_read_safe": True, "parallel_write_safe": True}}
"""
LAYOUT = (
    '{% extends "!layout.html" %}{% block footer %}Foot {{ copyright }} {{ extra and extra() }}{% endblock %}'
)
PAGES = [f"docs/more/page{number:02}.rst" for number in range(16)]


def extension(name, run, read, keep):
    return TEMPLATE.format(
        held="from shapes import area as held" * ("held" in READS[read]),
        at_start="AT_START" in READS[read],
        generates="NUMBERS" in KEEPS[keep],
        read=READS[read],
        keep=textwrap.indent(KEEPS[keep], "    "),
        run=RUNS[run],
    ).replace("NAME", name)


def use(name, run):
    return "\n" + USES.get(run, "Here is NAME.").replace("NAME", name) + "\n"


def install(repo, kinds, homes):
    """Give the sample site an extension of each kind, in conf.py, beside it or in the library."""
    conf = (repo.root / "docs/conf.py").read_text()
    for number, (kind, home) in enumerate(zip(kinds, homes, strict=True)):
        name = f"made{number}"
        if home == "conf":
            conf += "\nsample_setup = setup\n" + extension(name, *kind) + "\nmade_setup = setup\n"
            conf += "setup = lambda app: [sample_setup(app), made_setup(app)] and None\n"
        else:
            repo.write({f"{home}/{name}.py": extension(name, *kind)})
            conf += f"\nextensions.append('{'shapes.' * (home == 'shapes')}{name}')\n"
    repo.write({page: f"Page {page[-6:-4]}\n=======\n\nText.\n" for page in PAGES})
    repo.write({"docs/conf.py": conf, "docs/_templates/layout.html": LAYOUT, "data/word.txt": "early"})


def toggle_use(repo, page, text):
    old = (repo.root / page).read_text()
    (repo.root / page).write_text(old.replace(text, "") if text in old else old + text)


def toggle_data(repo, chance):
    if chance.random() < 0.5:
        repo.write({"data/word.txt": chance.choice(["early", "later", "much later"])})
    else:
        repo.write({"data/flag": None if (repo.root / "data/flag").exists() else ""})
