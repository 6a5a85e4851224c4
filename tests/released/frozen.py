"""The frozen interface and samples, and ways to try them that need none of docbuild's internal modules."""

import ast
import functools
import json
import subprocess
import sys
from pathlib import Path

import yaml

import docbuild
from support import Repo

HERE = Path(__file__).parent
SAMPLES = HERE / "samples"
INTERFACE = yaml.safe_load((HERE / "interface.yaml").read_text(encoding="utf-8"))

# Starting Python for each of several hundred command lines would take minutes.
RUN_EACH = """
import contextlib, io, json, sys
from importlib.metadata import entry_points

(script,) = entry_points(group="console_scripts", name="docbuild")
main, results = script.load(), []
for arguments in json.load(sys.stdin):
    sys.argv = ["docbuild", *arguments]
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
    results.append([status or 0, out.getvalue(), err.getvalue()])
print(json.dumps(results))
"""


def run_each(folder, command_lines):
    """Run the installed command once for each list of arguments, all in one process."""
    command, lines = [sys.executable, "-c", RUN_EACH], json.dumps(command_lines)
    done = subprocess.run(command, cwd=folder, input=lines, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = zip(command_lines, json.loads(done.stdout), strict=True)
    return [subprocess.CompletedProcess(arguments, *result) for arguments, result in results]


@functools.cache
def source_nodes():
    """Every syntax node of the docbuild that is being tested."""
    paths = Path(docbuild.__file__).parent.rglob("*.py")
    return [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


class SampleClone(Repo):
    """A clone of the sample repository on `main`, with a remote of its own."""

    @classmethod
    def make(cls, folder):
        Repo(folder).git("clone", "-q", "--mirror", SAMPLES / "repository.bundle", "remote.git")
        Repo(folder).git("clone", "-q", "--branch", "main", (folder / "remote.git").as_uri(), "shapes")
        return cls(folder / "shapes")

    @property
    def remote(self):
        return Repo(self.root.with_name("remote.git"))

    def published(self, path, commit="gh-pages"):
        """The text of a file on the remote's publishing branch."""
        return self.remote.git("show", f"{commit}:{path}")

    def oids(self, *paths, commit="gh-pages"):
        """The git ids of published files and folders. Equal ids mean equal bytes."""
        return self.remote.git("rev-parse", *(f"{commit}:{path}" for path in paths)).split()
