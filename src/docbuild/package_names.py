"""Knows which package provides each of the well-known modules that docs use."""

from packaging.utils import canonicalize_name

# The modules whose package has the same name. A package's name is never guessed from any other module's,
# because anyone may register that name on an index.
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
PACKAGES: dict[str, str] = {module: canonicalize_name(module) for module in _SAME_NAME.split()} | {
    "IPython": "ipython",
    "PIL": "pillow",
    "autoapi": "sphinx-autoapi",
    "autodoc2": "sphinx-autodoc2",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "hoverxref": "sphinx-hoverxref",
    "insipid": "insipid-sphinx-theme",
    "notfound": "sphinx-notfound-page",
    "sklearn": "scikit-learn",
    "sphinx-prompt": "sphinx-prompt",
    "sphinx_search": "readthedocs-sphinx-search",
    "sphinxarg": "sphinx-argparse",
    "sphinxcontrib.autodoc_pydantic": "autodoc-pydantic",
    "yaml": "pyyaml",
}


def package_for(module: str) -> str | None:
    parts = module.split(".")
    return PACKAGES.get(".".join(parts[:2])) or PACKAGES.get(parts[0])
