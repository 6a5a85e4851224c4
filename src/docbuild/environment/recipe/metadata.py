"""Learns what it can about a library from its packaging files, running none of its code."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from docbuild.environment.recipe import files, poetry
from docbuild.environment.recipe.requirement_line import name_of

#: Top-level names that a repository has beside its library.
NOT_THE_LIBRARY = re.compile(
    r"tests?|testing|test_.*|.*_tests?|docs?|examples?|benchmarks?|bench|scripts?|tools|tasks|build|dist|ci"
    r"|setup|conf|conftest|noxfile|fabfile|manage|versioneer|ez_setup|hatch_build|__\w+__"
)
_USUAL_ROOTS = ("src", ".", "lib", "Lib", "python")
# These backends only copy files into a wheel, unless they are told otherwise.
_PLAIN_BACKENDS = frozenset(
    {"setuptools", "wheel", "flit-core", "hatchling", "poetry-core", "pdm-backend", "uv-build"}
)
# Settings with which those backends generate, compile or move files.
_BUILD_STEPS = {
    "setuptools": {"cmdclass", "ext-modules"},
    "hatch.build": {"hooks", "force-include", "sources"},
    "hatch.build.targets.wheel": {"hooks", "force-include", "sources"},
    "hatch.metadata": {"hooks"},
    "poetry": {"build"},
    "pdm.build": {"custom-hook", "run-setuptools"},
}


@dataclass(frozen=True)
class Library:
    """A package in the checkout. Paths are from its `folder`."""

    folder: Path
    name: str | None = None
    version: str | None = None
    requires: tuple[str, ...] = ()
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    modules: Mapping[str, str] = field(default_factory=dict)  #: Each top package's file or folder.
    info: Mapping[str, str] = field(default_factory=dict)  #: The files of its dist-info folder.
    complete: bool = True  #: Whether this is all that its wheel would tell, so that none need be built.
    #: The files that only its wheel has. Those in `tree` go into the checkout, `site` and `bin` beside it.
    built: Path | None = None

    @property
    def canonical_name(self) -> str:
        return canonicalize_name(self.name or "")

    @property
    def roots(self) -> list[Path]:
        """The folders from which its modules are imported."""
        paths = ((self.folder / path).parents[name.count(".")] for name, path in self.modules.items())
        return list(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))


def allowed_pythons(folder: Path) -> SpecifierSet:
    data = files.toml(folder / "pyproject.toml")
    older = files.text(folder / "setup.cfg") + files.text(folder / "setup.py")
    found = re.search(r"""python_requires\s*=\s*["']?([<>=!~][<>=!~\d.*, ]+)""", older)
    written = (
        files.string(data, "project", "requires-python")
        or poetry.specifier(files.string(data, "tool", "poetry", "dependencies", "python"))
        or (found[1] if found else "")
    )
    if not written and "Python :: 2 :: Only" in older:
        written = "<3"
    try:
        return SpecifierSet(written)
    except InvalidSpecifier:
        return SpecifierSet()


def read(folder: Path) -> Library:
    data = files.toml(folder / "pyproject.toml")
    project, tool = files.table(data, "project"), files.table(data, "tool")
    config, script = files.ini(folder / "setup.cfg"), files.text(folder / "setup.py")
    in_script = dict(re.findall(r"""\b(name|version)\s*=\s*["']([\w.+-]+)["']\s*[,)]""", script)[::-1])
    name = (
        files.string(project, "name")
        or files.string(tool, "poetry", "name")
        or files.string(config, "metadata", "name")
        or in_script.get("name")
    )
    roots = [
        root
        for root in _roots(tool, config)
        if os.path.isdir(folder / root) and ".." not in root and root[0] != "/"
    ]
    modules, certain = _modules(folder, roots, name, tool)
    declared = _normal_version(files.string(project, "version") or _dynamic_version(folder, data, modules))
    version = (
        declared
        or _normal_version(
            files.string(tool, "poetry", "version")
            or files.string(config, "metadata", "version")
            or in_script.get("version")
        )
        or _normal_version(_likely_version(folder, modules))
    )
    extras = files.table(project, "optional-dependencies")
    unpackaged = not (script or project or "build-system" in data or "poetry" in tool or "metadata" in config)
    unpackaged |= (
        files.at(tool, "uv", "package") is False or files.at(tool, "poetry", "package-mode") is False
    )
    plain = not script and _only_copies_files(folder, data, config)
    return Library(
        folder,
        name,
        version,
        tuple(files.strings(project, "dependencies")),
        {canonicalize_name(extra): tuple(files.strings(extras, extra)) for extra in extras},
        modules,
        _info(name, version, project) if name and version else {},
        complete=unpackaged or bool(plain and declared and (certain or not modules)),
    )


def _only_copies_files(folder: Path, data: dict[str, Any], config: dict[str, dict[str, str]]) -> bool:
    """Whether the build is wholly described by pyproject.toml, and makes no files of its own."""
    tables = {place: files.table(data, "tool", *place.split(".")) for place in _BUILD_STEPS}
    return (
        all(keys.isdisjoint(tables[place]) for place, keys in _BUILD_STEPS.items())
        and not ("options" in config or files.string(config, "egg_info", "tag_build"))
        and not any((folder / file).exists() for file in ("hatch.toml", "pdm_build.py"))
        and {name_of(line) for line in files.strings(data, "build-system", "requires")} <= _PLAIN_BACKENDS
        and not files.at(data, "build-system", "backend-path")
        and set(files.table(data, "tool", "setuptools", "package-dir")) <= {""}
        and set(files.strings(data, "project", "dynamic"))
        <= {"version", "description", "readme", "classifiers"}
    )


def with_modules(library: Library, names: Iterable[str]) -> Library:
    """The library with the packages that the `modules` setting names, where they were not found already."""
    modules = dict(library.modules)
    for name in names:
        top = name.partition(".")[0]
        if not any(module.partition(".")[0] == top for module in modules):
            places = (f"{root}/{top}{end}" for root in _USUAL_ROOTS for end in ("/__init__.py", ".py"))
            if place := next((place for place in places if os.path.isfile(library.folder / place)), None):
                modules[top] = place.removesuffix("/__init__.py")
    return replace(library, modules=modules)


def _normal_version(version: str | None) -> str | None:
    try:
        return str(Version(version or ""))
    except InvalidVersion:
        return None


def _roots(tool: dict[str, Any], config: dict[str, dict[str, str]]) -> list[str]:
    """The folders that may hold the top packages: those that a backend is told of, then the usual ones."""
    named = [
        files.string(tool, "setuptools", "package-dir", ""),
        *files.strings(tool, "setuptools", "packages", "find", "where"),
        *(
            os.path.dirname(path)
            for path in files.strings(tool, "hatch", "build", "targets", "wheel", "packages")
        ),
        *(files.string(package, "from") for package in files.items(tool, "poetry", "packages")),
        files.string(tool, "pdm", "build", "package-dir"),
        files.string(tool, "uv", "build-backend", "module-root"),
        files.string(tool, "maturin", "python-source"),
        files.string(config, "options.packages.find", "where"),
    ]
    return list(dict.fromkeys([*filter(None, named), *_USUAL_ROOTS]))


def _modules(
    folder: Path, roots: list[str], name: str | None, tool: dict[str, Any]
) -> tuple[dict[str, str], bool]:
    """The library's top packages, and whether they are certain to be all that it ships."""
    own = re.sub(r"[-.]", "_", files.string(tool, "flit", "module", "name") or name or "").lower()
    layouts = []
    for root in roots:
        base = folder / root
        found = {
            module: path
            for module, path in _importable(base, 0)
            if not NOT_THE_LIBRARY.fullmatch(module.split(".")[0]) or module == own
        }
        named = {module: path for module, path in found.items() if module.replace(".", "_").lower() == own}
        if root == ".":
            # At the top of a project, a .py file beside a package is taken for a script, and a folder
            # with no __init__.py counts only if it has the library's name.
            packages = {module: path for module, path in found.items() if path.is_dir() and "." not in module}
            loose = {module: path for module, path in found.items() if path.is_file()}
            bare = base / own
            if own and not named and not packages and os.path.isdir(bare) and any(bare.glob("*.py")):
                named = {own: bare}
            certain = bool(named) and (packages | named == named)
            found = packages | named or loose
        else:
            certain = bool(named) and found == named
        if found:
            layouts.append((not named, found, certain))
    if not layouts:
        return {}, False
    # The first folder that has a package of the library's name wins, else the first that has any.
    _, found, certain = min(layouts, key=lambda layout: layout[0])
    return {module: path.relative_to(folder).as_posix() for module, path in found.items()}, certain


def _importable(folder: Path, depth: int) -> Iterator[tuple[str, Path]]:
    """The modules and packages in a folder, looking two levels into namespace packages."""
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py" and path.stem.isidentifier() and not depth:
            yield path.stem, path
        elif path.name.isidentifier() and path.is_dir():
            if (path / "__init__.py").is_file():
                yield path.name, path
            elif depth < 2 and path.name != "src":
                inner = [(f"{path.name}.{name}", place) for name, place in _importable(path, depth + 1)]
                yield from inner or (
                    [(path.name, path)] if folder.name == "src" and any(path.glob("*.py")) else []
                )


def _dynamic_version(folder: Path, data: dict[str, Any], modules: dict[str, str]) -> str | None:
    """The version, where the backend would read it as plain text from a file that it names."""
    tool = files.table(data, "tool")
    if attribute := files.string(tool, "setuptools", "dynamic", "version", "attr"):
        module, _, variable = attribute.rpartition(".")
        top = next((name for name in modules if f"{module}.".startswith(f"{name}.")), None)
        return (
            _literal(folder / modules[top] / module[len(top) + 1 :].replace(".", "/"), variable)
            if top
            else None
        )
    if names := files.strings(tool, "setuptools", "dynamic", "version", "file"):
        return files.text(folder / names[0]).strip()
    for source in (files.table(tool, "hatch", "version"), files.table(tool, "pdm", "version")):
        if set(source) <= {"path", "source"} and source.get("source") in (None, "regex", "file") and source:
            return _literal(folder / files.string(source, "path"), "__version__")
    if files.string(data, "build-system", "build-backend") == "flit_core.buildapi" and len(modules) == 1:
        return _literal(folder / next(iter(modules.values())), "__version__")
    return None


def _literal(module: Path, variable: str) -> str | None:
    """The text that a module assigns to a variable, if that is its only assignment."""
    source = files.text(module / "__init__.py") or files.text(module) or files.text(Path(f"{module}.py"))
    tree = files.syntax_tree(source if variable in source else "")
    stores = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and node.id == variable and isinstance(node.ctx, ast.Store)
    ]
    for node in tree.body if len(stores) == 1 else ():
        match node:
            case ast.Assign(targets=[*targets], value=ast.Constant(str(text))) if stores[0] in targets:
                return text
            case ast.AnnAssign(target=target, value=ast.Constant(str(text))) if target is stores[0]:
                return text
    return None


def _likely_version(folder: Path, modules: dict[str, str]) -> str | None:
    """The version in one of the usual files, for a library whose packaging files do not state it."""
    places = (
        folder / path / file
        for path in modules.values()
        for file in ("", "_version", "version", "__about__", "__version__")
    )
    in_code = next(filter(None, (_literal(place, "__version__") for place in places)), None)
    return in_code or (files.text(folder / "version.txt") or files.text(folder / "VERSION")).strip()


def _info(name: str, version: str, project: dict[str, Any]) -> dict[str, str]:
    """The files of a dist-info folder, for a library whose wheel is not built."""
    summary = " ".join(files.string(project, "description").split())
    groups = {"console_scripts": project.get("scripts"), "gui_scripts": project.get("gui-scripts")}
    points = [
        f"[{group}]\n" + "".join(f"{key} = {value}\n" for key, value in files.table(entries).items())
        for group, entries in (groups | files.table(project, "entry-points")).items()
        if entries
    ]
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: {summary}\n",
        "entry_points.txt": "\n".join(points),
    }
