"""Names the packages behind the well-known themes and extensions that the docs use."""

from collections.abc import Iterable

from packaging.utils import canonicalize_name

from docbuild.environment.recipe import conf_py
from docbuild.records import Checkout
from docbuild.settings import Settings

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
_PACKAGES: dict[str, str] = {module: canonicalize_name(module) for module in _SAME_NAME.split()} | {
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
# A project may need these for its tests or itself, so listing one says nothing about the docs.
_GENERAL = frozenset({"matplotlib", "numpy", "mock", "toml", "tomli", "pyyaml", "ipython", "ipykernel"})
# Sphinx, the default docs' extensions, and what they depend on.
_TOOLCHAIN = """
    accessible-pygments alabaster babel beautifulsoup4 certifi charset-normalizer colorama docutils idna
    imagesize jinja2 markdown-it-py markupsafe mdit-py-plugins mdurl myst-parser packaging pygments pyyaml
    requests roman-numerals roman-numerals-py snowballstemmer soupsieve sphinx sphinx-basic-ng
    sphinx-copybutton sphinxcontrib-applehelp sphinxcontrib-devhelp sphinxcontrib-htmlhelp
    sphinxcontrib-jquery sphinxcontrib-jsmath sphinxcontrib-qthelp sphinxcontrib-serializinghtml tomli
    typing-extensions urllib3
"""
TOOLCHAIN = frozenset(_TOOLCHAIN.split())


def used_by(checkout: Checkout, settings: Settings, own: Iterable[str] = ()) -> dict[str, str]:
    """The well-known packages that the docs use, by module. `own` are the checkout's modules."""
    if checkout.conf is None:
        modules = [settings.theme, "sphinx_copybutton", "myst_parser"]
    else:
        modules = list(conf_py.read(checkout.conf).modules)
    modules += [name for key in ("html_theme", "extensions") for name in _listed(settings.sphinx.get(key))]
    found = {"sphinx": "sphinx"}
    for module in modules:
        package = _package_for(module)
        if package and not _is_local(module, checkout, own):
            found[module] = package
    if "nbsphinx" in found:  # It runs notebooks, and does not require a kernel for that.
        found["ipykernel"] = "ipykernel"
    return found


def _listed(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _is_local(module: str, checkout: Checkout, own: Iterable[str]) -> bool:
    """Whether the library or the docs' folder has this module itself, so that no package is needed."""
    if any(f"{module}.".startswith(f"{name}.") for name in own):
        return True
    path = "/".join(module.split(".")[: 2 if module.startswith(("sphinxcontrib", "sphinxext")) else 1])
    folder = checkout.conf.parent if checkout.conf else checkout.docs
    forms = (f"{path}.py", f"{path}/__init__.py", f"{path}/theme.conf")
    return any(any(folder.glob(f"{depth}{form}")) for depth in ("", "*/") for form in forms)


def _package_for(module: str) -> str | None:
    parts = module.split(".")
    return _PACKAGES.get(".".join(parts[:2])) or _PACKAGES.get(parts[0])


def is_for_docs(package: str) -> bool:
    return "sphinx" in package or package == "docutils" or package in set(_PACKAGES.values()) - _GENERAL
