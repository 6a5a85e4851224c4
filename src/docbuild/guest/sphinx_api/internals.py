"""The one list of what docbuild patches, and of the private names that it uses, each with its reason.

Only the modules beside this one may import it. A test looks for each name in every tested Sphinx.
"""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any, NamedTuple

_REQUIRED: Any = object()
_ALWAYS = (1, 8)


class Internal(NamedTuple):
    """A name in another project's code. For an instance's attribute, pass the instance as `owner`."""

    place: str  # `module:name` or `module:Class.name`
    why: str
    since: tuple[int, int] = (7, 0)  # the first Sphinx in which docbuild uses it
    until: tuple[int, int] | None = None  # the last Sphinx that has it

    @property
    def name(self) -> str:
        return self.place.replace(":", ".").rpartition(".")[2]

    def get(self, owner: Any = None, default: Any = _REQUIRED) -> Any:
        found = getattr(self._home() if owner is None else owner, self.name, default)
        if found is _REQUIRED:
            raise AttributeError(f"{self.place} is not there")
        return found

    def set(self, value: Any, owner: Any = None) -> None:
        setattr(self._home() if owner is None else owner, self.name, value)

    def _home(self) -> Any:
        module, _, path = self.place.partition(":")
        return functools.reduce(getattr, path.split(".")[:-1], importlib.import_module(module))


# In every build, also a plain one

EVAL_CONF = Internal(
    "sphinx.config:eval_config_file",
    "Patched to lay the stamp and the settings over conf.py before any extension sees its values.",
    _ALWAYS,
)
REPR_ADDRESS = Internal(
    "sphinx.util.inspect:memory_address_re",
    "Replaced, as it leaves many memory addresses and all folders in the default values that autodoc shows.",
    _ALWAYS,
)
BUILD_DATE = Internal(
    "sphinx.builders.html:format_date",
    "Replaced to put a placeholder after `Last updated on`. Extensions need the setting itself as it is.",
    _ALWAYS,
)
TEMPLATE_LOADERS = Internal(
    "sphinx.jinja2glue:BuiltinTemplateLoader.loaders",
    "Extended with our repairs of the PyTorch theme. `templates_path` would not do, because "
    '`{% extends "!layout.html" %}` skips all that is on it.',
    _ALWAYS,
)
VIEWCODE_MODULES = Internal(
    "sphinx.ext.viewcode:_viewcode_modules",
    "Read to mend the links back from source pages, and replaced to cache those pages one by one.",
    _ALWAYS,
)
MYST_LABEL = Internal(
    "myst_parser.mdit_to_docutils.sphinx_:SphinxRenderer._random_label",
    "Replaced, as it gives each numbered equation a new anchor in each build.",
    (0, 0),
    (0, 0),
)
WRITE_SPINE, BOOK_CONTENTS = (
    Internal(f"sphinx.builders._epub_base:EpubBuilder.{name}", why, _ALWAYS)
    for name, why in (
        ("build_content", "Wrapped, as it takes a page's quoted address for the name of its file."),
        ("refnodes", "Replaced meanwhile, for the same reason."),
    )
)
IMPORT = Internal("builtins:__import__", "Patched to give conf.py the commit's time as the clock.", _ALWAYS)
ZIP_MEMBER = Internal("zipfile:ZipInfo.__init__", "Patched to keep the time out of zip files.", _ALWAYS)
LIST_NAMES = Internal("os:listdir", "Patched to give the same order on every file system.", _ALWAYS)
LIST_ENTRIES = Internal("os:scandir", "Patched to give the same order on every file system.", _ALWAYS)
PATH_ACCESSORS = [
    Internal(
        place, "Patched in the Pythons where it keeps its own copies of functions of `os`.", (0, 0), (0, 0)
    )
    for place in ("pathlib:_NormalAccessor", "glob:_StringGlobber")
]
THREAD_EXIT_HANDLERS = Internal(
    "threading:_threading_atexits", "Called first, as they end the pools that those wait for.", (0, 0), (0, 0)
)
EXIT_HANDLERS = Internal(
    "atexit:_run_exitfuncs", "Called, since the guest ends without Python's slow clean-up.", _ALWAYS
)

# Watching a build

VARIABLE_LOOKUP = Internal(
    "os:_Environ.__getitem__", "Patched to note which variables are read; no audit event says so.", _ALWAYS
)
VARIABLE_LISTING = Internal("os:_Environ.__iter__", "Patched to note who reads all of them.", _ALWAYS)
PATH_QUESTIONS = [
    Internal(f"os:{name}", "Patched to note who asks about a file; no audit event says so.", _ALWAYS)
    for name in ("stat", "lstat", "access", "readlink")
]
GLOB_IN_FOLDER = Internal(
    "glob:_glob1", "Its pattern is read, so that other files in the folder are no change.", _ALWAYS
)
START_PROGRAM = Internal(
    "_posixsubprocess:fork_exec",
    "Patched to note a process that multiprocessing spawns, as it does on macOS; no audit event says so.",
    _ALWAYS,
)
JSON_FALLBACK = Internal("json:JSONEncoder.default", "Patched to encode a watched table like the real one.")
FUNCTION_CODE = Internal(
    "types:FunctionType.__code__",
    "Replaced in foreign functions, to note when they run, and in one of ours, to give it a larger frame.",
    _ALWAYS,
)
MODULE_CODE = Internal(
    "importlib.machinery:SourceFileLoader.get_code",
    "Patched to note the project's modules, and to find their bytecode by content. Python goes by size "
    "and time, which a fresh checkout or a quick edit defeats.",
    _ALWAYS,
)
MOVE_CODE = Internal(
    "_imp:_fix_co_filename", "Called as Python's importer does, for bytecode from another folder.", _ALWAYS
)
DOMAIN_TABLES = Internal(
    "sphinx.environment:BuildEnvironment.domaindata",
    "Each table here and on the environment gives way to a watched one while a page is read or written.",
)
RELATIONS = Internal(
    "sphinx.builders.html:StandaloneHTMLBuilder.relations",
    "Watched likewise, for the next and previous pages.",
)
SOURCE_FOLDER = Internal(
    "sphinx.application:Sphinx.srcdir",
    "From Sphinx 7.2 its class is a private kind of path. That is made to pickle as text, like other paths.",
)
MOCK_MARK = Internal(
    "sphinx.ext.autodoc.mock:_MockObject.__sphinx_mock__",
    "Read to keep from following a mock's endless members.",
)
MOCKED_NAMES = Internal(
    "sphinx.ext.autodoc.mock:MockFinder.modnames", "Read to replay an import with the same mocks.", (3, 0)
)
ADD_ANNOTATIONS = [
    Internal(f"sphinx.ext.autodoc{place}", "Patched to replay what it adds to the library's classes.", since)
    for place, since in (
        (":AttributeDocumenter.update_annotations", (7, 0)),
        (":DataDocumenter.update_annotations", (7, 0)),
        ("._dynamic._type_comments:_update_module_annotations_from_type_comments", (9, 0)),
    )
]
ANNOTATED = Internal(
    "sphinx.ext.autodoc._dynamic._type_comments:_objects_with_type_comment_annotations",
    "Emptied when those are taken back, so that it adds them again.",
    (9, 0),
)
PENDING_WARNINGS = Internal(
    "sphinx.util.logging:pending_warnings",
    "Turned off, so that a warning arrives while its page is the current one.",
    _ALWAYS,
)
ONCE_FILTER = Internal(
    "sphinx.util.logging:OnceFilter",
    "Turned off, so that a page's warnings do not depend on which pages came before it.",
    (3, 0),
)
ADD_TASK = Internal(
    "sphinx.util.parallel:ParallelTasks.add_task",
    "Patched to learn what Sphinx's own workers have read.",
    _ALWAYS,
)
LISTENERS = Internal(
    "sphinx.events:EventManager.listeners",
    "Read to learn which code hooks into which event, and edited to wrap some of Sphinx's own.",
)

# Reading pages

READ_PAGES = Internal("sphinx.builders:Builder._read_serial", "Replaced by the loop that replays pages.")
ROLES = Internal("docutils.parsers.rst.roles:_roles", "Watched, since `.. role::` outlives its page.")
DIRECTIVES = Internal(
    "docutils.parsers.rst.directives:_directives", "Watched likewise, and read to find code."
)
AUTODOC_STEPS = [
    Internal(f"sphinx.ext.{place}", "Patched to record the text that it generates, and to ask again.", since)
    for module, since in (("autodoc.directive", (7, 0)), ("autodoc._directive", (9, 0)))
    for place in (f"{module}:AutodocDirective.run", f"{module}:parse_generated_content")
] + [Internal(f"sphinx.ext.autosummary:Autosummary.{name}", "Likewise.") for name in ("run", "get_table")]
LIST_PAGES = Internal(
    "sphinx.directives.other:TocTree.parse_content",
    "Patched to note only the pages that a toctree names, since it copies the set of all.",
)
ADD_IMAGE = Internal(
    "sphinx.util:FilenameUniqDict.add_file", "Patched to replay a page's images, whose names depend on order."
)
ADD_DOWNLOAD = Internal("sphinx.util:DownloadFiles.add_file", "Patched to replay a page's downloads.")
TREES_TO_WRITE = Internal(
    "sphinx.environment:BuildEnvironment._write_doc_doctree_cache",
    "Emptied so that memory stays flat, but for the trees whose nodes an extension holds.",
    (7, 2),
)

# Writing pages

WRITE_PAGES = Internal("sphinx.builders:Builder._write_serial", "Replaced by the loop that restores pages.")
WRITE_INDEX = Internal(
    "sphinx.builders.html:StandaloneHTMLBuilder.write_genindex",
    "Replaced, so that the general index is cached like a page.",
)
HANDLE_PAGE = Internal(
    "sphinx.builders.html:StandaloneHTMLBuilder.handle_page",
    "Patched to keep a page's body, so that foreign hooks can run again without it being made again.",
)
RENDER_TEMPLATE = Internal(
    "sphinx.jinja2glue:BuiltinTemplateLoader.render", "Patched to stop where those hooks change nothing."
)
LOAD_TEMPLATE = Internal("jinja2:Environment._load_template", "Patched to count templates for all pages.")
DRAW_GRAPH = Internal("sphinx.ext.graphviz:render_dot", "Patched to learn which files the program writes.")
DRAW_FORMULA = Internal("sphinx.ext.imgmath:render_math", "Likewise.")
SHARED_SIDEBARS = Internal(
    "pydata_sphinx_theme.toctree:_sidebar_cache",
    "Replaced, so that a page counts the lookups of one it shares.",
)
GET_TREE = Internal(
    "sphinx.environment:BuildEnvironment.get_doctree",
    "Patched to load trees from the store, and to note which pages use another's tree.",
)
ROOT_TREE = Internal(
    "sphinx.environment:BuildEnvironment.master_doctree",
    "Patched to note that a sidebar needs only the toctrees of the root page.",
    (7, 2),
)
PICKLED_TREES = Internal(
    "sphinx.environment:BuildEnvironment._pickled_doctree_cache",
    "Emptied, so that memory stays flat.",
    (7, 2),
)
RESOLVE_TOCTREE = Internal(
    "sphinx.environment.adapters.toctree:_resolve_toctree",
    "Patched to learn the page that a toctree is for, and the depth to which it will be cut.",
    (7, 2),
)
TOCTREE_ENTRIES = Internal(
    "sphinx.environment.adapters.toctree:_entries_from_toctree",
    "Patched to learn how deep a toctree's entries lie, and whether it shows titles only.",
    (7, 2),
)
TOCTREE_ENTRY = Internal(
    "sphinx.environment.adapters.toctree:_toctree_entry",
    "Patched to note how much of a page a toctree shows, and to leave out what would be cut.",
    (7, 2),
)
TOCTREE_ANCESTORS = Internal(
    "sphinx.environment.adapters.toctree:_get_toctree_ancestors",
    "Replaced, since Sphinx's walks every toctree, which would make each page depend on them all.",
    (7, 2),
)
FIND_OBJECT = Internal(
    "sphinx.domains.python:PythonDomain.find_obj",
    "Patched to note only the objects that a partial name can mean, since it goes through them all.",
)
SEARCH_BY_PAGE = [
    Internal(
        f"sphinx.search:IndexBuilder.{name}", "Joined from each page's stored share of the search index."
    )
    for name in ("_titles", "_filenames", "_all_titles", "_index_entries")
]
SEARCH_BY_WORD = [
    Internal(f"sphinx.search:IndexBuilder.{name}", "Joined from each page's stored words.")
    for name in ("_mapping", "_title_mapping")
]
SEARCH_IN_ENV = Internal(
    "sphinx.environment:BuildEnvironment._search_index",
    "Tables whose names start so belong to the search index, and are not watched like the others.",
    (7, 1),
)
TODO_LISTS = Internal(
    "sphinx.ext.todo:TodoListProcessor.process",
    "Skipped on pages with no list, since it gathers all to-dos, and each page would depend on them.",
)

# In the processes that run `>>>` examples

NETWORK_FUNCTIONS = [
    Internal(f"socket:{name}", "Replaced to keep examples off the network.", _ALWAYS)
    for name in ("getaddrinfo", "gethostbyname", "create_connection")
]
SOCKET_METHODS = [
    Internal(
        f"socket:socket.{name}", "Replaced likewise, except on Windows, where asyncio needs them.", _ALWAYS
    )
    for name in ("connect", "connect_ex", "sendto", "listen")
]

# To see what an example uses

CLASS_CHANGED = Internal(
    "ctypes:pythonapi.PyType_Modified", "Called after a built-in class's `__doc__` is replaced.", _ALWAYS
)
RUN_MODULE = Internal(
    "importlib.machinery:SourceFileLoader.exec_module",
    "Patched to adapt a package once it is imported.",
    _ALWAYS,
)
SUDDEN_EXIT = Internal("os:_exit", "Patched so that an example's workers report what they used.", _ALWAYS)
CLEAR_EXIT_HANDLERS = Internal("atexit:_clear", "Called in a fork, as they are its parent's to run.", _ALWAYS)


def _of_gallery(place: str, why: str) -> Internal:
    return Internal(f"sphinx_gallery.{place}", why, (0, 0), (0, 0))


GALLERY_FOLDER = _of_gallery(
    "gen_gallery:generate_dir_rst", "Patched to run a folder's scripts on all cores."
)
GALLERY_FILE = _of_gallery("gen_rst:generate_file_rst", "Patched to replay what a script gave.")
GALLERY_SCRIPTS = _of_gallery("gen_rst:_collect_gallery_files", "Called to list a folder's scripts.")
GALLERY_SECTIONS = _of_gallery("gen_gallery:get_subsections", "Called to list the folders in a gallery.")
GALLERY_PARSER = _of_gallery("gen_rst:_get_parser", "Called to tell a script's code from its prose.")
GALLERY_AST = _of_gallery("py_source_parser:ast", "Replaced to parse each script once.")
GALLERY_EXPECTED_FAILURES = _of_gallery(
    "gen_gallery:_expected_failing_examples", "Called, as those are kept."
)
GALLERY_RUN, GALLERY_RESET, GALLERY_NAMES, GALLERY_SHORT_NAME = (
    _of_gallery(place, "Patched to make a page with new prose from what the script gave before.")
    for place in (
        "gen_rst:execute_script",
        "gen_rst:clean_modules",
        "backreferences:NameFinder.get_mapping",
        "backreferences:_get_short_module_name",
    )
)
IPYTHON_LEFT_OUT = Internal(
    "IPython.sphinxext.ipython_directive:IPythonDirective._is_inside_excluded_only",
    "Asked on the page, and answered for the directive's stand-in in a fork.",
    (0, 0),
    (0, 0),
)

# For speed alone

COMPILE_TEMPLATE = Internal(
    "jinja2:Environment.compile",
    "Patched to keep compiled templates. Compiling a theme takes longer than writing a page, "
    "and some themes do it again for every page.",
    _ALWAYS,
)
ANALYSE_MODULE = Internal(
    "sphinx.pycode:ModuleAnalyzer.analyze",
    "Patched to keep a module's comments and definitions. Finding them takes longer than reading a page.",
)
SOURCE_LINES = Internal(
    "inspect:getsourcelines",
    "Patched to keep where an object's source starts and ends. For a class, Python parses the whole file.",
)
IS_ANALYSED = Internal("sphinx.pycode:ModuleAnalyzer._analyzed", "Read to leave a finished analysis alone.")
PREPARE_STATE = Internal(
    "docutils.parsers.rst.states:RSTState.add_initial_transitions",
    "Put off until a state is used. For each nested block docutils sets up some twenty, and uses one or two.",
)
STATE_ATTRIBUTE = Internal(
    "docutils.parsers.rst.states:RSTState.__getattr__", "Added to notice that such a state is used."
)
FIND_NODES = [
    Internal(f"docutils.nodes:Node.{name}", "Replaced, as it starts a generator for each node of the tree.")
    for name in ("_fast_findall", "_superfast_findall")
]
STEM = Internal("sphinx.search:SearchLanguage.stem", "Memoised, as most words are on many pages.")
PRUNE_SEARCH = Internal("sphinx.search:IndexBuilder.prune", "Turned off: a new index has no removed pages.")
SAVE_ENVIRONMENT = Internal(
    "sphinx.builders:pickle", "Patched to leave the environment unsaved, since each build makes a new one."
)
FAKE_DIRECTIVE = Internal(
    "sphinx.ext.autosummary:FakeDirective",
    "Memoised, as autosummary makes a throwaway Sphinx for each name.",
    until=(8, 2),
)
IMPORT_BY_NAME = Internal(
    "sphinx.ext.autosummary:_import_by_name", "Patched to tell when autosummary is trying out a name."
)
IMPORTER_TRACEBACK = Internal(
    "sphinx.ext.autodoc.importer:traceback",
    "Silenced while autosummary tries out a name, since it formats tracebacks that nobody sees.",
    until=(8, 2),
)
MAKE_STUB_FOLDER, STUB_PATH, RENDER_STUB, FIND_SUMMARIES, WRITE_STUBS = (
    Internal(f"sphinx.ext.autosummary.generate:{name}", why, since)
    for name, why, since in (
        ("ensuredir", "Memoised, as it is called for each stub.", (7, 0)),
        ("Path", "Made to resolve each folder once, and to parse no stub's path.", (8, 2)),
        ("AutosummaryRenderer.render", "Made to look for each template once.", (7, 0)),
        ("find_autosummary_in_lines", "Skipped for files without the directives that it looks for.", (7, 0)),
        ("generate_autosummary_docs", "Not given such stubs when it calls itself.", (7, 0)),
    )
)
CHOOSE_DOCUMENTER = [
    Internal(f"sphinx.ext.autosummary.generate:{name}", "Memoised, as classes inherit members.", since, until)
    for name, since, until in (("get_documenter", (7, 0), (8, 1)), ("_get_documenter", (8, 2), None))
]
NEW_CONTEXT = Internal(
    "jinja2.environment:new_context",
    "Given the globals as one dictionary, since a `ChainMap` is slow to copy.",
)
RUN_TYPE_GUARD = Internal(
    "sphinx_autodoc_typehints:resolve_type_guarded_imports",
    "Watched and called again, and its tables with GUARD in their names are put back. Its module varies, "
    "and it may start with an underscore.",
)
TYPE_MAPPING = Internal(
    "sphinx_autodoc_typehints:_intersphinx_type_mapping",
    "An attribute of the settings. From 3.14 on, it holds a memo beside `documented` and `rank`.",
)
TYPE_INDEX = [
    Internal(f"sphinx_autodoc_typehints:IndexedPythonDomain.{name}", "Moved into the domain's data.")
    for name in ("_types_by_scope", "_types_by_doc")
]
FIND_STYLESHEET = Internal(
    "docutils.utils:find_file_in_dirs", "Memoised, as docutils looks for its own styles for each title."
)
ASSET_CHECKSUM = Internal(
    "sphinx.builders.html:_file_checksum", "Memoised, as it resolves each asset's path on each page.", (8, 2)
)
PATTERN_CACHE = Internal("re:_cache", "Read to compile the same patterns ahead for `serve`.", _ALWAYS)
ASSEMBLE_PATTERN = Internal(
    "re._compiler:_code" if sys.version_info >= (3, 11) else "sre_compile:_code",
    "Patched to keep the programs of slow patterns between builds.",
    _ALWAYS,
)
PATTERN_CACHE_SIZE = Internal(
    "re:_MAXCACHE", "Raised, to hold the patterns of docutils and of Pygments' lexers.", _ALWAYS
)
