"""Works out the whole list of packages for a revision: what it declares, and what it leaves unsaid."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from docbuild.environment.recipe import conf_py, lockfiles
from docbuild.environment.recipe.metadata import Library
from docbuild.environment.recipe.requirements import Wanted, name_of
from docbuild.errors import UsageError
from docbuild.records import Checkout
from docbuild.settings import Settings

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


def tools(checkout: Checkout, settings: Settings, own: Iterable[str] = ()) -> dict[str, str]:
    """The well-known packages that the docs use, by module. `own` are the checkout's modules."""
    if checkout.conf is None:
        modules = [settings.theme, "sphinx_copybutton", "myst_parser"]
    else:
        modules = list(conf_py.asked_by(checkout.conf).modules)
    modules += [name for key in ("html_theme", "extensions") for name in _listed(settings.sphinx.get(key))]
    found = {"sphinx": "sphinx"}
    for module in modules:
        package = conf_py.package_for(module)
        if package and not _is_local(module, checkout, own):
            found[module] = package
    return found


def _listed(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _is_local(module: str, checkout: Checkout, own: Iterable[str]) -> bool:
    if any(f"{module}.".startswith(f"{name}.") for name in own):
        return True
    path = "/".join(module.split(".")[: 2 if module.startswith(("sphinxcontrib", "sphinxext")) else 1])
    folder = checkout.conf.parent if checkout.conf else checkout.docs
    forms = (f"{path}.py", f"{path}/__init__.py", f"{path}/theme.conf")
    return any(any(folder.glob(f"{depth}{form}")) for depth in ("", "*/") for form in forms)


def gather(
    wanted: Wanted, library: Library, checkout: Checkout, load: Callable[[Path], Library]
) -> list[Library]:
    """Add the dependencies of the checkout's libraries to `wanted`, and return those libraries.

    A line that names one of them stands for its extras: the index's copy is never the revision's.
    """
    libraries = {library.folder: library}
    places = lockfiles.siblings(checkout)
    # A project that does not install itself for its docs mocks what would be too heavy to install.
    asked = library.folder in wanted.local or not checkout.conf
    mocked = () if asked or not checkout.conf else conf_py.asked_by(checkout.conf).mocked
    skipped = {canonicalize_name(module.split(".")[0]) for module in mocked}
    wanted.local.setdefault(library.folder, set())
    done: set[tuple[Path, str]] = set()
    while True:
        libraries |= {folder: load(folder) for folder in wanted.local if folder not in libraries}
        places |= {canonicalize_name(item.name): item.folder for item in libraries.values() if item.name}
        for line in [line for line in wanted.packages if name_of(line) in places]:
            wanted.packages.remove(line)
            extras = re.match(r"[\w.-]+\s*\[([^\]]*)", line)
            names = re.findall(r"[\w.-]+", extras[1]) if extras else []
            wanted.local.setdefault(places[name_of(line)], set()).update(map(canonicalize_name, names))
        pending = {
            (folder, extra) for folder, extras in wanted.local.items() for extra in ("", *extras)
        } - done
        if not pending:
            return list(libraries.values())
        for folder, extra in sorted(pending):
            if item := libraries.get(folder):
                lines = item.extras.get(extra, ()) if extra else item.requires
                lines = tuple(line for line in lines if extra or name_of(line) not in skipped)
                wanted.add(lines, folder, f"the dependencies of {item.name}")
                done.add((folder, extra))


def recorded_pins(pins: Iterable[str], without: Iterable[str]) -> list[str]:
    """A record's packages. It comes from the branch, so only plain requirements are taken."""
    try:
        return [pin for pin in pins if canonicalize_name(Requirement(pin).name) not in without]
    except InvalidRequirement as error:
        raise UsageError(
            "damaged-record",
            "The recorded package list of this version is damaged.",
            "Resolve its packages anew with `republish --refresh`.",
            str(error),
        ) from None
