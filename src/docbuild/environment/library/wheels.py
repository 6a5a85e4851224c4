"""Builds a library's wheel, to learn its version and packages and to get the files that building makes."""

import hashlib
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

from docbuild import cache, process
from docbuild.environment.install import dates, integrity, pythons, uv
from docbuild.environment.library import build_tools, unpacking
from docbuild.environment.recipe import files
from docbuild.environment.recipe.metadata import Library
from docbuild.errors import DocbuildError
from docbuild.git import Git
from docbuild.progress import stage
from docbuild.records import Checkout
from docbuild.settings import Settings

# Words in the build files which suggest that the version comes from git.
_ASKS_GIT = re.compile(
    r"\bgit\b(?!\+)|scm|vcs|versioneer|versioningit|dunamai|\bpbr\b|miniver|dynamic.versioning"
)
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml", "hatch_build.py", "meson.build")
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

    def make(entry: Path, _damaged: bool) -> None:
        stage(f"Building {'the library' if folder == checkout.project else place.as_posix()}")
        work = entry / "work"
        wheel = folder
        if folder.suffix != ".whl":
            tools = build_tools.kept(folder, _build_text(folder), python, cutoffs[0], settings, held)
            wheel = _run_backend(place, checkout, work, python, tools, cutoffs, settings)
        fields = unpacking.unpack(wheel, folder, entry)
        cache.remove(work)
        (entry / "library.json").write_text(json.dumps(fields))

    entry = integrity.intact_entry("libraries", name, make, held)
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
        if file.is_dir():  # This is a submodule with changes.
            listed[path] = Git(file)("diff", "HEAD")
    build_text = _build_text(folder)

    def is_page(path: str) -> bool:
        return path.startswith(docs) and path.endswith(_PAGES) and path.rpartition("/")[2] not in build_text

    inputs: list[object] = [{path: state for path, state in listed.items() if not is_page(path)}]
    if _ASKS_GIT.search(build_text) or _imports_local_code(folder):
        inputs += [checkout.revision.commit, checkout.revision.dirty, git.attempt("describe", "--tags").text]
    return inputs


def _build_text(folder: Path) -> str:
    """Addresses are dropped, since a link to the repository would look like a use of git."""
    return re.sub(r"\w+://\S+", "", "".join(files.text(folder / name) for name in _BUILD_FILES))


def _imports_local_code(folder: Path) -> bool:
    """Whether setup.py hands work to the repository's other modules, which may ask git."""
    names = re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", files.text(folder / "setup.py"))
    return any((folder / name).is_dir() or (folder / f"{name}.py").is_file() for name in names)


def _run_backend(
    place: Path,
    checkout: Checkout,
    work: Path,
    python: pythons.Python,
    tools: Path | None,
    cutoffs: list[dates.Cutoff],
    settings: Settings,
) -> Path:
    # Backends leave files among the sources. They get a copy, so that the pages are the same whether or not
    # the wheel came from the cache.
    shutil.copytree(checkout.root, work / "tree", symlinks=True)
    flags = ["--wheel", "--no-sources", "--out-dir", str(work / "out")]
    # A zip file cannot hold a date before 1980.
    epoch = {"SOURCE_DATE_EPOCH": str(max(int(checkout.revision.date.timestamp()), 315619200))}

    def attempt(*more: str | Path) -> process.Done:
        arguments = ("build", *flags, *more, work / "tree" / place)
        return uv.run(*arguments, settings=settings, cwd=work, index_secrets=False, env=epoch)

    if tools and not attempt("--no-build-isolation", "--python", tools).status:
        return next((work / "out").glob("*.whl"))
    remaining, failures = list(cutoffs), []
    while remaining:
        done = attempt("--python", python.path, *remaining.pop(0).flags())
        if not done.status:
            return next((work / "out").glob("*.whl"))
        failures.append(done.output.replace(str(work / "tree"), "."))
        if uv.lacks_dates(done) and len(failures) == 1:
            remaining, failures = [dates.UNDATED], [""]
        elif _PYTHON_2.search(done.errors):
            raise pythons.too_old("This revision's setup.py is written for Python 2")
        elif "No solution found" not in done.errors:
            # The build itself failed. Newer build tools may help, so the last dated cutoff gets one try.
            # More tries would only repeat a compiler's error, slowly.
            remaining = remaining[-2:-1] if len(failures) == 1 else []
    what = place.as_posix() if place.parts else "The library"
    raise DocbuildError(
        "library-build-failed",
        f"{what} could not be built on Python {python.version}.",
        "Install what its build needs, or use --venv with an environment that has it. To import it "
        'from its sources unbuilt, give an `install` setting without ".".',
        next(filter(None, failures), ""),
    )
