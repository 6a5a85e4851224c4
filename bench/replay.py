"""Builds consecutive commits through the cache and with Sphinx alone, and compares results and times."""

import hashlib
import json
import os
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

from harness import DOCBUILD, IDENTITY, adjust, arguments, run, scratch

from docbuild import source, stamp
from docbuild.cache import output_folder
from docbuild.pipeline.building.build import workspace
from docbuild.pipeline.html import LEDGER, standalone_label
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.render import Mode, Renderer


def commits(options, repo):
    """Checks out each commit in turn, on the branch `replay`, and yields its hash."""
    run("git", "clone", options.project, repo)
    wanted = ["--first-parent", "--reverse", f"-{options.commits + 1}", "--format=%H %cI", options.until]
    for line in run("git", "log", *wanted, cwd=repo).splitlines():
        sha, date = line.split()
        run("git", "checkout", "--force", "-B", "replay", sha, cwd=repo)
        adjust(options, repo)
        run("git", "add", "--all", cwd=repo)
        dated = os.environ | IDENTITY | {"GIT_COMMITTER_DATE": date}
        run("git", "commit", "--amend", "--allow-empty", "--no-edit", cwd=repo, env=dated)
        yield sha


def digests(files, warnings):
    found = {name: hashlib.sha256(data).hexdigest() for name, data in files if name != LEDGER}
    return found | {"warnings": [list(each.values()) for each in warnings]}


def cached(repo, folder, jobs):
    env = os.environ | {"DOCBUILD_CACHE_DIR": str(folder / "cache")}
    out = folder / "html"
    result = json.loads(run(*DOCBUILD, "html", "replay", "--json", "-j", jobs, "-o", out, cwd=repo, env=env))
    files = (
        (path.relative_to(out).as_posix(), path.read_bytes()) for path in out.rglob("*") if path.is_file()
    )
    return result, digests(files, result["warnings"])


def plain(repo, folder):
    """In one process, with none of the cache's code, and in folders of its own."""
    project = open_project(repo)
    with (
        mock.patch.dict(os.environ, DOCBUILD_CACHE_DIR=str(folder / "plain")),
        output_folder() as out,
        workspace(project, source.resolve(project, "replay"), BuildOptions()) as ready,
        Renderer(ready) as renderer,
    ):
        rendered = renderer.render(out / "html", Mode.PLAIN)
        files = stamp.stamped(rendered, standalone_label(project, rendered))
        return digests(files, map(vars, rendered.warnings))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--until", default="HEAD", help="the last commit")
    parser.add_argument("--jobs", default=str(os.cpu_count()))
    parser.add_argument(
        "--keep", type=Path, help="a folder for Sphinx's results, which later runs only compare"
    )
    options = parser.parse_args()
    ratios, shares, different = [], [], 0
    with scratch() as folder:
        repo, kept = folder / "repo", options.keep or folder / "kept"
        kept.mkdir(exist_ok=True)
        for number, sha in enumerate(commits(options, repo)):
            start = time.perf_counter()
            result, ours = cached(repo, folder, options.jobs)
            middle = time.perf_counter()
            if not (kept / sha).exists():
                (kept / sha).write_text(json.dumps(plain(repo, folder)))
                ratios += [(time.perf_counter() - middle) / (middle - start)] * bool(number)
            theirs = json.loads((kept / sha).read_text())
            wrong = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
            different += bool(wrong)
            shares += [len(result["rebuilt"]) / result["pages"]] * bool(number)  # The first fills the cache.
            why = statistics.mode(result["rebuilt"].values() or [""])
            verdict = f"DIFFERENT: {wrong[:5]}" if wrong else "same"
            pages = f"{len(result['rebuilt'])} of {result['pages']} pages"
            print(f"{sha[:7]} {middle - start:5.1f} s, {verdict}, {pages}: {why}", flush=True)
    share = statistics.median(shares)
    ratio = f", median ratio {statistics.median(ratios):.1f}x" if len(ratios) == len(shares) else ""
    print(f"{len(shares)} commits, {different} different, median {share:.1%} of pages{ratio}")
    sys.exit(bool(different))


if __name__ == "__main__":
    main()
