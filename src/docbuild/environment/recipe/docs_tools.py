"""Names the packages behind the well-known themes and extensions that the docs use."""

from collections.abc import Iterable

from docbuild.environment.recipe import conf_py
from docbuild.package_names import PACKAGES, package_for
from docbuild.records import Checkout
from docbuild.settings import Settings

# A project may need these for its tests or itself, so listing one says nothing about the docs.
_GENERAL = """
    beautifulsoup4 ipykernel ipython matplotlib mock numpy pillow python-dateutil pyyaml scikit-learn toml
    tomli
"""
_FOR_DOCS = set(PACKAGES.values()) - set(_GENERAL.split())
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
        package = package_for(module)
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


def is_for_docs(package: str) -> bool:
    return "sphinx" in package or package == "docutils" or package in _FOR_DOCS
