"""Builds a library's wheel, to learn its version and packages and to get the files that building makes."""

import email
import hashlib
import json
import os
import re
import shutil
import zipfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

from docbuild import cache
from docbuild.environment.install import dates, integrity, pythons, uv
from docbuild.environment.recipe import files
from docbuild.environment.recipe.metadata import NOT_THE_LIBRARY, Library
from docbuild.errors import DocbuildError
from docbuild.git import Git
from docbuild.progress import stage
from docbuild.records import Checkout
from docbuild.settings import Settings

_ASKS_GIT = re.compile(
    r"\bgit\b(?!\+)|scm|vcs|versioneer|versioningit|dunamai|\bpbr\b|miniver|dynamic.versioning"
)
_RECIPES = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml", "hatch_build.py", "meson.build")
_PAGES = (".rst", ".md", ".ipynb", ".png", ".jpg", ".svg", ".css", ".html", "/conf.py")
_PYTHON_2 = re.compile(
    r"Missing parentheses in call to '(print|exec)'|name '(execfile|unicode|file)' is not defined"
)


def build(
    folder: Path,
    checkout: Checkout,
    python: pythons.Python,
    cutoffs: list[dates.Cutoff],
    settings: Settings,
    held: ExitStack,
) -> Library:
    """The library in a folder or an archive, as its wheel describes it. `held` keeps it in the cache."""
    place = folder.relative_to(checkout.root)
    name = cache.key(place, _inputs(folder, checkout), python.path, cutoffs[0].flags(), settings.env)
    with cache.entry("libraries", name) as entry:
        if not integrity.is_whole(entry):
            stage(f"Building {'the library' if folder == checkout.project else place.as_posix()}")
            integrity.empty(entry)
            wheel = (
                folder
                if folder.suffix == ".whl"
                else _run_backend(place, checkout, entry / "work", python, cutoffs, settings)
            )
            facts = _unpack(wheel, folder, entry)
            cache.remove(entry / "work")
            (entry / "library.json").write_text(json.dumps(facts))
            integrity.seal(entry)
        held.enter_context(cache.lease(entry))
        return Library(folder, built=entry, **json.loads((entry / "library.json").read_bytes()))


def _inputs(folder: Path, checkout: Checkout) -> list[object]:
    """All that a build could read: any file of the repository but the docs' pages, and maybe its history."""
    git = Git(checkout.root)
    docs = f"{checkout.docs.relative_to(checkout.root).as_posix()}/"
    listed = dict(line.partition("\t")[::-2] for line in git("ls-files", "--stage", "-z").split("\0"))
    changed = git("ls-files", "--modified", "--others", "-z").split("\0")
    for path in filter(None, changed):
        file = checkout.root / path
        listed[path] = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
        if file.is_dir():  # a submodule with changes
            listed[path] = Git(file)("diff", "HEAD")
    recipe = re.sub(r"\w+://\S+", "", "".join(files.text(folder / name) for name in _RECIPES))

    def is_page(path: str) -> bool:
        return path.startswith(docs) and path.endswith(_PAGES) and path.rpartition("/")[2] not in recipe

    inputs: list[object] = [{path: state for path, state in listed.items() if not is_page(path)}]
    if _ASKS_GIT.search(recipe) or _imports_local_code(folder):
        inputs += [checkout.revision.commit, checkout.revision.dirty, git.attempt("describe", "--tags").text]
    return inputs


def _imports_local_code(folder: Path) -> bool:
    """Whether setup.py hands work to the repository's other modules, which may ask git."""
    names = re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", files.text(folder / "setup.py"))
    return any((folder / name).is_dir() or (folder / f"{name}.py").is_file() for name in names)


def _run_backend(
    place: Path,
    checkout: Checkout,
    work: Path,
    python: pythons.Python,
    cutoffs: list[dates.Cutoff],
    settings: Settings,
) -> Path:
    # Backends litter their sources, and pages must not depend on whether the wheel was cached.
    shutil.copytree(checkout.root, work / "tree", symlinks=True)
    flags = ["--wheel", "--no-sources", "--python", str(python.path), "--out-dir", str(work / "out")]
    epoch = {"SOURCE_DATE_EPOCH": str(max(int(checkout.revision.date.timestamp()), 315619200))}
    remaining, failures = list(cutoffs), []
    while remaining:
        arguments = ("build", *flags, *remaining.pop(0).flags(), str(work / "tree" / place))
        done = uv.run(*arguments, settings=settings, cwd=work, index_secrets=False, env=epoch)
        if not done.status:
            return next((work / "out").glob("*.whl"))
        failures.append(done.output.replace(str(work / "tree"), "."))
        if uv.lacks_dates(done) and len(failures) == 1:
            remaining, failures = [dates.UNDATED], [""]
        elif _PYTHON_2.search(done.errors):
            raise pythons.too_old("This revision's setup.py is written for Python 2")
        elif "No solution found" not in done.errors:
            # Later tools may mend a backend's fault; a compiler's would only come back, slowly.
            remaining = remaining[-2:-1] if len(failures) == 1 else []
    what = place.as_posix() if place.parts else "The library"
    raise DocbuildError(
        "library-build-failed",
        f"{what} could not be built on Python {python.version}.",
        "Install what its build needs, or use --venv with an environment that has it. To import it "
        'from its sources unbuilt, give an `install` setting without ".".',
        next(filter(None, failures), ""),
    )


def _unpack(wheel: Path, folder: Path, entry: Path) -> dict[str, Any]:
    """Keep the files that the checkout lacks, and return the fields of a `Library`."""
    with zipfile.ZipFile(wheel) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith(("/", ".pyc")) and ".." not in name.split("/") and name[0] != "/"
        ]
        content = {re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name): archive.read(name) for name in names}
    info = {
        name.partition("/")[2]: content.pop(name)
        for name in list(content)
        if re.match(r"[^/]+\.dist-info/", name)
    }
    roots = _source_roots(content, folder)
    modules = {}
    for name, data in content.items():
        top = _top(name, content)
        if script := re.fullmatch(r"[^/]+\.data/scripts/(.+)", name):
            target, data = entry / "bin" / script[1], re.sub(rb"^#!pythonw?", b"#!/usr/bin/env python", data)
        elif top in roots:
            module = top.removesuffix(".py").replace("/", ".")
            if not NOT_THE_LIBRARY.fullmatch(module.partition(".")[0]) or len(roots) == 1:
                modules[module] = (roots[top] / top).as_posix()
            source = folder / roots[top] / name
            if source.is_file() and source.read_bytes() == data:
                continue
            target = entry / "tree" / roots[top] / name
        else:
            target = entry / "site" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        if script or data.startswith((b"#!", b"\x7fELF")):
            target.chmod(0o755)
    message = email.message_from_string(info["METADATA"].decode("utf-8", "replace"))
    requires, extras = _requirements(
        message.get_all("Requires-Dist", []), message.get_all("Provides-Extra", [])
    )
    kept = {
        name: info[name].decode("utf-8", "replace")
        for name in ("METADATA", "entry_points.txt", "top_level.txt")
        if name in info
    }
    return {
        "name": message["Name"],
        "version": message["Version"],
        "requires": requires,
        "extras": extras,
        "modules": dict(sorted(modules.items())),
        "info": kept,
    }


def _requirements(lines: list[str], names: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    always: list[str] = []
    extras: dict[str, list[str]] = {canonicalize_name(name): [] for name in names}
    clause = re.compile(r"""extra\s*==\s*["']([^"']+)["']""")
    for line in lines:
        # The rest of the marker still applies, so the clause gives way to one that is always true.
        plain = clause.sub('python_version >= "3"', line)
        for name in clause.findall(line):
            extras.setdefault(canonicalize_name(name), []).append(plain)
        if plain == line:
            always.append(line)
    return always, extras


def _top(name: str, content: dict[str, bytes]) -> str:
    """The outermost regular package, or the module, that a wheel's file belongs to."""
    parts = name.split("/")
    folders = ("/".join(parts[:count]) for count in range(1, len(parts)))
    return next((folder for folder in folders if f"{folder}/__init__.py" in content), parts[0])


def _source_roots(content: dict[str, bytes], folder: Path) -> dict[str, PurePosixPath]:
    """For each top package, the folder of the checkout where most of its files are found unchanged."""
    by_name = defaultdict(list)
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            by_name[name].append(Path(parent, name).relative_to(folder).as_posix())
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for name, data in content.items():
        for path in by_name[name.rpartition("/")[2]] if name.endswith(".py") else ():
            if f"/{path}".endswith(f"/{name}") and (folder / path).is_file():
                votes[_top(name, content)][path[: -len(name)]] += 1 + ((folder / path).read_bytes() == data)
    return {top: PurePosixPath(counts.most_common(1)[0][0]) for top, counts in votes.items()}
