"""Names the packages behind the well-known themes and extensions that a conf.py asks for."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from docbuild.environment.recipe import files

# A name is never guessed: anyone may register the one that a module's name suggests.
_SAME_NAME = """
    autodocsumm breathe cloud_sptheme exhale furo guzzle_sphinx_theme insipid_sphinx_theme
    intersphinx_registry jupyter_sphinx jupyterlite_sphinx m2r m2r2 matplotlib myst_nb myst_parser nbsphinx
    nbsphinx_link numpy numpydoc pallets_sphinx_themes piccolo_theme pydata_sphinx_theme python_docs_theme
    pytorch_sphinx_theme pytorch_sphinx_theme2 recommonmark releases shibuya sphinx_autodoc_typehints
    sphinx_automodapi sphinx_book_theme sphinx_bootstrap_theme sphinx_click sphinx_codeautolink
    sphinx_copybutton sphinx_design sphinx_external_toc sphinx_favicon sphinx_gallery sphinx_immaterial
    sphinx_inline_tabs sphinx_issues sphinx_last_updated_by_git sphinx_markdown_tables sphinx_material
    sphinx_mdinclude sphinx_multiversion sphinx_panels sphinx_paramlinks sphinx_prompt sphinx_remove_toctrees
    sphinx_removed_in sphinx_reredirects sphinx_rtd_dark_mode sphinx_rtd_theme sphinx_sitemap sphinx_tabs
    sphinx_thebe sphinx_togglebutton sphinx_toolbox sphinxawesome_theme sphinxcontrib_trio sphinxemoji texext
    sphinx_argparse_cli mock toml tomli
    sphinxcontrib.apidoc sphinxcontrib.asyncio sphinxcontrib.autoprogram sphinxcontrib.bibtex
    sphinxcontrib.googleanalytics sphinxcontrib.httpdomain sphinxcontrib.jquery sphinxcontrib.katex
    sphinxcontrib.log_cabinet sphinxcontrib.mermaid sphinxcontrib.napoleon sphinxcontrib.plantuml
    sphinxcontrib.programoutput sphinxcontrib.spelling sphinxcontrib.towncrier sphinxcontrib.video
    sphinxcontrib.youtube sphinxext.opengraph sphinxext.rediraffe jaraco.packaging jaraco.tidelift rst.linker
"""
PACKAGES = {module: re.sub(r"[_.]", "-", module) for module in _SAME_NAME.split()} | {
    "IPython": "ipython",
    "autoapi": "sphinx-autoapi",
    "autodoc2": "sphinx-autodoc2",
    "hoverxref": "sphinx-hoverxref",
    "insipid": "insipid-sphinx-theme",
    "notfound": "sphinx-notfound-page",
    "sphinx-prompt": "sphinx-prompt",
    "sphinx_search": "readthedocs-sphinx-search",
    "sphinxarg": "sphinx-argparse",
    "sphinxcontrib.autodoc_pydantic": "autodoc-pydantic",
    "yaml": "pyyaml",
}
_GENERAL = frozenset({"matplotlib", "numpy", "mock", "toml", "tomli", "pyyaml", "ipython"})


@dataclass(frozen=True)
class Asked:
    """What a conf.py is seen to use, without running it."""

    modules: tuple[str, ...] = ()
    mocked: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()  #: The Sphinx that it needs, where it uses a form that later ones refuse.


def package_for(module: str) -> str | None:
    parts = module.split(".")
    return PACKAGES.get(".".join(parts[:2])) or PACKAGES.get(parts[0])


def is_for_docs(package: str) -> bool:
    return "sphinx" in package or package == "docutils" or package in set(PACKAGES.values()) - _GENERAL


def parse(source: str) -> ast.Module:
    """Python source as a tree, which is empty if the source cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def asked_by(conf: Path) -> Asked:
    tree = parse(files.text(conf))
    # What is under an `if` or a `try` may be optional, but a theme is needed wherever it is set.
    modules = [*_values(tree.body, "extensions"), *_values(list(ast.walk(tree)), "html_theme")]
    for node in tree.body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    if "sphinx_gallery.gen_gallery" in modules:
        modules.append("matplotlib")
    mocked = tuple(_values(tree.body, "autodoc_mock_imports"))
    unnamed = "sphinx.ext.intersphinx" in modules and any(map(_maps_by_address, tree.body))
    return Asked(tuple(dict.fromkeys(modules)), mocked, ("sphinx<8",) if unnamed else ())


def _maps_by_address(node: ast.stmt) -> bool:
    """Whether this is `intersphinx_mapping = {address: None}`, which sphinx-quickstart wrote for years."""
    match node:
        case ast.Assign(targets=[ast.Name("intersphinx_mapping")], value=ast.Dict(values=values)):
            return any(isinstance(value, ast.Constant) for value in values)
    return False


def _values(nodes: list[ast.stmt] | list[ast.AST], name: str) -> Iterator[str]:
    """The text that these statements put into a variable."""
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=target)], value=value)
                | ast.AugAssign(target=ast.Name(id=target), value=value)
                | ast.AnnAssign(target=ast.Name(id=target), value=ast.expr() as value)
                | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(id=target), "append" | "extend" | "insert")) as value
                )
            ) if target == name and not isinstance(value, ast.ListComp):
                constants = (part.value for part in ast.walk(value) if isinstance(part, ast.Constant))
                yield from (text for text in constants if isinstance(text, str))
