"""Shows how a publish's time and memory grow with a generated site, under the shared stamp."""

import argparse
import statistics

from harness import commit, generate, run, scratch
from merge import Merges, append

SHORT_SIDEBAR = 'html_sidebars = {"**": ["localtoc.html", "relations.html"]}\n'


def measure(pages, options):
    with scratch() as folder:
        merges = Merges(folder)
        generate(pages, merges.repo)
        append(merges.repo / "docs/conf.py", SHORT_SIDEBAR * (options.sidebar == "short"))
        (merges.repo / "docbuild.toml").write_text('stamp = "shared"\n')
        run("git", "init", "-b", "main", cwd=merges.repo)
        commit(merges.repo)
        module = merges.repo / "made/m0.py"

        def docstring():
            module.write_text(module.read_text().replace("Return a", "Return a new", 1))
            return merges.merge()

        rows = {"No cache": merges.cold, "One docstring": docstring, "Nothing changed": merges.merge}
        taken = {name: [publish() for _ in range(options.runs)] for name, publish in rows.items()}
        return {name: [*map(statistics.median, zip(*each, strict=True))] for name, each in taken.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--sidebar",
        choices=["short", "full"],
        default="short",
        help="a full one lists every module on every page",
    )
    options = parser.parse_args()
    first = None
    for pages in options.pages:
        found = measure(pages, options)
        first = first or found
        for name, (seconds, peak, _) in found.items():
            print(
                f"{pages:7,} {name:18}{seconds:7.1f} s{seconds / first[name][0]:6.1f}x{peak:6.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
