"""Lists the packages that read nothing but what the cache watches."""

from __future__ import annotations

from ..job import Job

_TOOLS = frozenset(
    {
        *("sphinx", "docutils", "jinja2", "markupsafe", "pygments", "babel", "snowballstemmer"),
        *("imagesize", "markdown_it", "mdit_py_plugins", "bs4", "soupsieve", "alabaster", "furo"),
        *("sphinx_basic_ng", "pydata_sphinx_theme", "sphinx_book_theme", "sphinx_rtd_theme"),
        *("pytorch_sphinx_theme", "pallets_sphinx_themes", "sphinx_copybutton", "sphinx_design"),
        *("sphinx_inline_tabs", "sphinx_tabs", "sphinx_issues", "sphinx_togglebutton", "sphinx_favicon"),
        *("sphinx_autodoc_typehints", "notfound", "myst_parser", "numpydoc", "texext", "docbuild_guest"),
    }
)
PLOTS = "matplotlib.sphinxext.plot_directive"
_CONTRIB = ["applehelp", "devhelp", "htmlhelp", "qthelp", "serializinghtml", "jquery", "log_cabinet"]
_SUPPORTED = tuple(f"{name}." for name in (*_TOOLS, PLOTS, *(f"sphinxcontrib.{name}" for name in _CONTRIB)))
# These import the library, or run programs.
_EXCEPT = ("sphinx.ext.graphviz.", "sphinx.ext.inheritance_diagram.", "pallets_sphinx_themes.themes.")


def is_supported(module: str) -> bool:
    return (module + ".").startswith(_SUPPORTED) and not (module + ".").startswith(_EXCEPT)


def documents_a_tool(job: Job) -> bool:
    """Whether the library is one of these packages, so that a change to it changes how Sphinx behaves."""
    return not _TOOLS.isdisjoint(job.modules)
