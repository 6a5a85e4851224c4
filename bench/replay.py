"""Builds consecutive commits through the cache and clean, compares the results, and times both."""

import json
import os
import statistics
import sys
import time

from harness import DOCBUILD, IDENTITY, adjust, arguments, run, scratch


def main():
    parser = arguments(__doc__)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--until", default="HEAD", help="the last commit")
    parser.add_argument("--jobs", default=str(os.cpu_count()))
    options = parser.parse_args()
    with scratch() as folder:
        repo = folder / "repo"
        run("git", "clone", options.project, repo)
        wanted = ["--first-parent", "--reverse", f"-{options.commits + 1}", "--format=%H %cI", options.until]
        ratios, different = [], 0

        def build(name, *flags):
            # The clean build has a cache of its own, so that it cannot refresh the other's pages.
            env = os.environ | {"DOCBUILD_CACHE_DIR": str(folder / f"cache-{name}")}
            command = ["html", "replay", "--json", "--jobs", options.jobs, "-o", folder / name, *flags]
            start = time.perf_counter()
            result = json.loads(run(*DOCBUILD, *command, cwd=repo, env=env))
            seconds = time.perf_counter() - start
            files = {
                path.relative_to(folder / name): path for path in (folder / name).rglob("*") if path.is_file()
            }
            return seconds, result, {name: path.read_bytes() for name, path in files.items()}

        for number, line in enumerate(run("git", "log", *wanted, cwd=repo).splitlines()):
            sha, date = line.split()
            run("git", "checkout", "--force", "-B", "replay", sha, cwd=repo)
            adjust(options, repo)
            run("git", "add", "--all", cwd=repo)
            dated = os.environ | IDENTITY | {"GIT_COMMITTER_DATE": date}
            run("git", "commit", "--amend", "--allow-empty", "--no-edit", cwd=repo, env=dated)
            (ours, cached, our_files), (theirs, clean, their_files) = (
                build("cached"),
                build("clean", "--clean"),
            )
            wrong = [
                str(name) for name in our_files | their_files if our_files.get(name) != their_files.get(name)
            ]
            wrong += ["warnings"] * (cached["warnings"] != clean["warnings"])
            different += bool(wrong)
            ratios += [theirs / ours] * bool(number)  # the first commit only fills the cache
            why = next(iter(cached["rebuilt"].values()), "")
            verdict = f"DIFFERENT: {wrong[:5]}" if wrong else "same"
            print(
                f"{sha[:7]} {ours:5.1f} s, clean {theirs:5.1f} s, {verdict}, "
                f"{len(cached['rebuilt'])} pages: {why}"
            )
        print(f"{len(ratios)} commits, {different} different, median ratio {statistics.median(ratios):.1f}x")
        sys.exit(bool(different))


if __name__ == "__main__":
    main()
