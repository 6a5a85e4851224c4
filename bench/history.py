"""Times publishing each of a project's last commits as merge.py does, and verifies the last one."""

import statistics

from harness import DOCBUILD, Peer, adjust, arguments, commit, run, scratch
from merge import Merges


def main():
    parser = arguments(__doc__)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--until", default="HEAD", help="the last commit")
    options = parser.parse_args()
    with scratch() as folder:
        merges, repo, taken = Merges(folder), folder / "repo", []
        run("git", "clone", options.project, repo)
        wanted = ["--first-parent", "--reverse", f"-{options.commits + 1}", "--format=%h %s", options.until]
        first, *others = run("git", "log", *wanted, cwd=repo).splitlines()

        def take(line):
            run("git", "read-tree", "--reset", "-u", line.split()[0], cwd=repo)
            adjust(options, repo)

        run("git", "checkout", "-B", "main", cwd=repo)
        take(first)
        commit(repo)
        merges.cold()
        for line in others:
            take(line)
            taken.append(merges.merge()[0])
            print(f"{taken[-1]:6.1f} s  {line[:90]}", flush=True)
        peer = Peer.of(repo)
        peer.install(folder / "tools", "ghp-import")
        theirs = statistics.median(merges.by_peer(peer, folder / "site")[0] for _ in range(options.runs))
        low, median, high = statistics.quantiles(taken)
        print(f"The peer takes {theirs:.1f} s, and the median merge {median:.1f} s: {theirs / median:.1f}x")
        print(f"The quartiles are {low:.1f} s and {high:.1f} s", flush=True)
        run(*DOCBUILD, "publish", "--verify", cwd=merges.clone("ours.git"))
        print("The last commit's pages are those of Sphinx alone.")


if __name__ == "__main__":
    main()
