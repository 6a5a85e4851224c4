"""Real repositories and the real command, for tests."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

# The environment that runs the tests has Sphinx, so `--venv` on it saves making another.
VENV = ("--venv", sys.prefix)
DOCBUILD = (sys.executable, "-m", "docbuild")

LIBRARY = {
    "pyproject.toml": """
        [project]
        name = "shapes"
        version = "1.0"
        [build-system]
        requires = ["flit_core"]
        build-backend = "flit_core.buildapi"
        """,
    "README.rst": "Shapes\n======\n\nAreas of shapes.\n",
    "src/shapes/__init__.py": '''
        """Areas of shapes."""


        def area(width, height=1):
            """Return the area of a rectangle."""
            return width * height
        ''',
    "docs/conf.py": 'project = "Shapes"\nextensions = ["sphinx.ext.autodoc"]\n',
    "docs/index.rst": "Shapes\n======\n\n.. toctree::\n\n   api\n",
    "docs/api.rst": "API\n===\n\n.. automodule:: shapes\n   :members:\n",
}


class Repo:
    """A git repository. Every method returns at once with the work done, or fails the test."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files, date=None):
        Path(root).mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q", "-b", "main")
        repo.commit(files, date=date)
        return repo

    def git(self, *args, env=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "-c", "safe.bareRepository=all", *map(str, args)]
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | (env or {}), capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write text (dedented) or bytes; None removes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink(missing_ok=True)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(textwrap.dedent(content).lstrip("\n"), encoding="utf-8", newline="\n")

    def commit(self, files=None, tag=None, date=None):
        self.write(files or {})
        self.git("add", "-A")
        env = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else None
        self.git("commit", "-q", "--allow-empty", "-m", "Change", env=env)
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def add_remote(self):
        """Give it a bare `origin` that has its branches and tags, and return that."""
        remote = self.root.with_name(f"{self.root.name}-remote.git")
        self.git("init", "-q", "--bare", "-b", "main", remote)
        self.git("remote", "add", "origin", remote.as_uri())
        self.git("push", "-q", "--tags", "origin", "refs/heads/*:refs/heads/*")
        return Repo(remote)

    def docbuild(self, *args, status=0, env=None, cwd=".", cache_fails=False):
        """Run the command and check its exit status, and that no plain build has covered for the cache."""
        command = [*DOCBUILD, *map(str, args)]
        done = subprocess.run(
            command, cwd=self.root / cwd, env=os.environ | (env or {}), capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "docbuild crashed" not in done.stderr
        assert ("page cache failed" in done.stderr) == cache_fails, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.docbuild(*args, "--json", **options).stdout)

    def page(self, name):
        """A file that `docbuild html` wrote."""
        return (self.root / "_build/html" / name).read_text(encoding="utf-8")


def use_git_3_defaults(patch, folder):
    """Set what git 3.0 will do unasked. A git before 2.45 has no reftable, and passes over that one."""
    config = folder / "gitconfig"
    config.write_text("[init]\ndefaultBranch = main\n[safe]\nbareRepository = explicit\n")
    patch.setenv("GIT_CONFIG_GLOBAL", str(config))
    patch.setenv("GIT_DEFAULT_HASH", "sha256")
    patch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")


def read_tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
