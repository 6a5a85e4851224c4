"""What the benchmarks share: a project to measure, its environment for the peer, and a stopwatch."""

import argparse
import ast
import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uv

from docbuild import source
from docbuild.pipeline.building.build import workspace
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project

DOCBUILD = [sys.executable, "-m", "docbuild"]
IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.org"))
}


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "project", help="a repository's path or URL, NAME==VERSION on PyPI, or a number of pages"
    )
    parser.add_argument("--conf", type=Path, help="a file of lines to append to conf.py")
    parser.add_argument("--settings", type=Path, help="a file to use as docbuild.toml")
    parser.add_argument("--runs", type=int, default=3, help="how often to repeat each short measurement")
    return parser


@contextmanager
def scratch():
    """A temporary folder that also holds docbuild's cache."""
    with tempfile.TemporaryDirectory(prefix="docbuild-bench-") as name:
        os.environ.update(IDENTITY, DOCBUILD_CACHE_DIR=f"{name}/cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        yield Path(name).resolve()


def run(*command, cwd=None, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout.strip()


def timed(*commands, cwd, env=None):
    """The commands' seconds, the most memory (MB) that they hold at once, and their CPU seconds."""
    peak, stop, before = [0], threading.Event(), os.times()

    def sample():
        # Often enough at first to catch a short command; later seldom, as a large process is slow to read.
        while not stop.wait(min(1, 0.1 + (time.perf_counter() - start) / 20)):
            peak[0] = max(peak[0], memory(os.getpid(), own=False))

    start = time.perf_counter()
    threading.Thread(target=sample, daemon=True).start()
    for command in commands:
        run(*command, cwd=cwd, env=env)
    stop.set()
    return time.perf_counter() - start, peak[0], sum(os.times()[2:4]) - sum(before[2:4])


def memory(pid, own=True):
    """The proportional set size of a process and those below it, in MB. Linux alone tells."""
    total = 0
    with suppress(OSError, TypeError):
        if own:
            total = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1000
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(map(memory, children.read_text().split()))
    return total


def make_repository(options, repo):
    """The project as a repository, with a commit of today at the tip of main."""
    if options.project.isdigit():
        generate(int(options.project), repo)
    elif "==" in options.project:
        name = options.project.partition("==")[0]
        download = [
            "download",
            "--no-deps",
            "--no-binary",
            name,
            "-d",
            repo.parent / "sdist",
            options.project,
        ]
        run(sys.executable, "-m", "pip", *download)
        with tarfile.open(next((repo.parent / "sdist").iterdir())) as archive:
            archive.extractall(repo.parent / "unpacked", filter="data")
        (top,) = (repo.parent / "unpacked").iterdir()
        shutil.copytree(top, repo, ignore=shutil.ignore_patterns("PKG-INFO", "*.egg-info"))
    else:
        run("git", "clone", options.project, repo)
    run("git", "init", cwd=repo)
    run("git", "checkout", "-B", "main", cwd=repo)
    adjust(options, repo)
    commit(repo)


def adjust(options, repo):
    if options.conf:
        with min(repo.glob("[Dd]oc*/**/conf.py"), key=lambda path: len(path.parts)).open("a") as conf:
            conf.write("\n" + options.conf.read_text())
    if options.settings:
        shutil.copy(options.settings, repo / "docbuild.toml")


def commit(repo):
    run("git", "add", "--all", "--force", cwd=repo)
    run("git", "commit", "--allow-empty", "-m", "Change", cwd=repo)


def generate(pages, repo):
    """A library with a page for each function, in modules of 25."""
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubcdglmnprst", k=7)) for _ in range(2000)]
    modules = [f"m{number}" for number in range(max(pages // 26, 1))]
    files = {
        "pyproject.toml": '[project]\nname = "made"\nversion = "1"\n',
        "made/__init__.py": "",
        "docs/conf.py": 'extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary"]\n',
        "docs/index.rst": "Made\n====\n\n.. toctree::\n   :maxdepth: 1\n\n"
        + "".join(f"   {m}\n" for m in modules),
    }
    for module in modules:
        names = [f"{module}_f{number}" for number in range(25)]
        table = "".join(f"   made.{module}.{name}\n" for name in names)
        files[f"docs/{module}.rst"] = f"{module}\n======\n\n.. autosummary::\n   :toctree: api\n\n{table}"
        files[f"made/{module}.py"] = "".join(
            f'def {name}(x, y=1):\n    """Return a thing.\n\n    {" ".join(chance.choices(words, k=80))}\n\n'
            f'    :param x: as for :func:`{chance.choice(names)}`\n    """\n\n\n'
            for name in names
        )
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)


@dataclass
class Peer:
    """Sphinx itself, with the packages that docbuild chose."""

    python: Path
    variables: dict
    paths: list  # relative ones are in the checkout
    docs: Path
    conf: Path
    library: list
    built: dict  # the files that building the library adds to it, such as its version

    @classmethod
    def of(cls, repo, venv=None):
        project = open_project(repo)
        with workspace(project, source.resolve(project, "HEAD"), BuildOptions(venv=venv)) as ready:
            checkout, made = ready.checkout, ready.environment
            tops = (top for top in made.modules.values() if top.is_relative_to(checkout.root))
            files = {path.relative_to(checkout.root): path for top in tops for path in top.rglob("*.py")}
            built = {name: path.read_bytes() for name, path in files.items() if not (repo / name).exists()}

        def inside(path):
            return path.relative_to(checkout.root) if path.is_relative_to(checkout.root) else path

        folders = inside(checkout.docs), inside(checkout.conf.parent)
        library = [inside(path) for path in made.modules.values()]
        return cls(made.python, dict(made.variables), list(map(inside, made.paths)), *folders, library, built)

    def install(self, folder, *packages):
        run(uv.find_uv_bin(), "pip", "install", "--compile", "-p", self.python, "--target", folder, *packages)
        self.paths.append(folder)

    def env(self, clone):
        """Variables for running in `clone`, whose bytecode is compiled beforehand."""
        for name, data in self.built.items():
            (clone / name).write_bytes(data)
        subprocess.run(
            [self.python, "-m", "compileall", "-qq", *self.library], cwd=clone, capture_output=True
        )
        return (
            self.variables
            | IDENTITY
            | {"PYTHONPATH": os.pathsep.join(str(clone / path) for path in self.paths)}
        )

    def build(self, out):
        return [self.python, "-m", "sphinx", "-q", "-j", "auto", "-c", self.conf, self.docs, out]


@dataclass
class Docstring:
    """The docstring of a documented function, or else class, from the middle of the library."""

    file: Path
    line: int
    page: str

    @classmethod
    def find(cls, repo, library, site, kind="function"):
        shown = {}
        for page in sorted(site.rglob("*.html")):
            for name in re.findall(
                rf'<dl class="py {kind}">\s*<dt[^>]* id="[\w.]*\.(\w+)"', page.read_text()
            ):
                shown.setdefault(name, page.relative_to(site).as_posix())
        found = [
            cls(path, node.body[0].lineno, shown[node.name])
            for top in library
            for path in sorted((repo / top).rglob("*.py"))
            for node in ast.parse(path.read_bytes()).body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
            and node.name in shown
            and ast.get_docstring(node)
            if node.body[0].value.value.split("\n")[1:2] == [""]  # a summary line, then a gap
        ]
        return found[len(found) // 2] if found or kind == "class" else cls.find(repo, library, site, "class")

    def edit(self, word):
        """Follow the summary with a paragraph that holds `word`, in place of the last such paragraph."""
        lines = self.file.read_text().splitlines(keepends=True)
        end = self.line + 2 * ("    Edited" in lines[self.line + 1])
        lines[self.line : end] = ["\n", f"    Edited {word}.\n"]
        self.file.write_text("".join(lines))
