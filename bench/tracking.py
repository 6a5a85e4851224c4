"""Times what watching adds to examples that do little but call the library's functions, on one core."""

import argparse
import re
import statistics

from harness import DOCBUILD, Peer, commit, run, scratch

LIBRARY = "def add(a, b):\n    return a + b\n\n\ndef count(n):\n    return sum(add(i, 1) for i in range(n))\n"
CODE = """import time
began = time.perf_counter()
import made
made.count(30_000_000)
print("took", time.perf_counter() - began)"""
GALLERY = 'sphinx_gallery_conf = {"examples_dirs": "../examples"}'
HEAD = "---\nfile_format: mystnb\nkernelspec:\n  name: python3\n---\n"
TOOLS = {
    "sphinx-gallery": ("sphinx_gallery.gen_gallery", "examples/plot_{}.py", f'"""\nOne\n===\n"""\n{CODE}\n'),
    "myst-nb": ("myst_nb", "docs/{}.md", f"{HEAD}# One\n\n```{{code-cell}}\n{CODE}\n```\n"),
}


def times(site):
    """The seconds that each example says it took."""
    return [
        float(each)
        for page in site.rglob("*.html")
        for each in re.findall(r"took (\d+\.\d+)", page.read_text())
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how often to repeat each measurement")
    runs = parser.parse_args().runs
    for tool, (extension, name, text) in TOOLS.items():
        files = {
            "pyproject.toml": '[project]\nname = "made"\nversion = "1"\n',
            "docbuild.toml": 'install = [".", "matplotlib"]\n',
            "made/__init__.py": LIBRARY,
            "docs/conf.py": f"extensions = [{extension!r}]\n{GALLERY}\n",
            "docs/index.rst": "Made\n====\n",
            "examples/GALLERY_HEADER.rst": "Gallery\n=======\n",
            **{name.format(number): text for number in range(6)},
        }
        with scratch() as folder:
            repo, ours, theirs = folder / "repo", [], []
            for path, content in files.items():
                (repo / path).parent.mkdir(parents=True, exist_ok=True)
                (repo / path).write_text(content)
            run("git", "init", "-b", "main", repo)
            commit(repo)
            peer = Peer.of(repo)
            for number in range(runs):
                clone = folder / f"clone{number}"
                run("git", "clone", repo, clone)
                build = [*peer.build(clone / "site"), "-j", "1"]
                run(*build, cwd=clone, env=peer.env(clone))
                run(*DOCBUILD, "html", "--clean", "--jobs", "1", cwd=repo)
                theirs += times(clone / "site")
                ours += times(repo / "_build/html")
        plain, watched = statistics.median(theirs), statistics.median(ours)
        print(
            f"{tool:16}sphinx-build {plain:5.2f} s   docbuild {watched:5.2f} s   {watched / plain - 1:+.0%}"
        )


if __name__ == "__main__":
    main()
