"""Measures what one merge costs the publishing branch, with no Sphinx: time by site size, and growth.

python bench/branch_size.py                 # a branch of 50 versions against a branch of 1
python bench/branch_size.py --merge         # a large site, from a fresh shallow clone
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from docbuild import source
from docbuild.pipeline.building import bundle
from docbuild.pipeline.editing.placement import Placement, Placer
from docbuild.pipeline.editing.published import working_on
from docbuild.pipeline.options import ChangeOptions
from docbuild.pipeline.project import open_project
from docbuild.records import Build, Packages, Placeholder, Rendered

TOKEN = "0stamp0token0"
TARGET = 1.5


def git(folder, *args):
    command = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org", *map(str, args)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def write_pages(folder, pages, sidebar):
    """Pages that share a long sidebar, as a large API reference's do."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(3000)]
    links = "".join(
        f'<li class="toctree-l2"><a class="reference internal" href="../{word}.html">{word}</a></li>\n'
        for word in words[:sidebar]
    )
    for number in range(pages):
        body = "".join(f"<p>{' '.join(chance.choices(words, k=30))}</p>\n" for _ in range(25))
        path = folder / f"part{number % 10}/page{number}.html"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f'<html><head><title>Page {number} {TOKEN}</title><link href="../_static/pygments.css"></head>'
            f"<body><nav>{links}</nav><main>{body}</main></body></html>"
        )


def make_build(clone, ref, pages):
    revision = source.resolve(open_project(clone), ref)
    stamp = revision.version or f"2.0.dev0+{revision.commit[:7]}"
    rendered = Rendered(pages, stamp, (Placeholder(TOKEN, stamp, "stamp"),), "Bench", "html", {}, (), {})
    return Build(revision, rendered, Packages("3.11", ()))


def publish(clone, refs, pages, stamp="inline"):
    """All that `docbuild publish --push` does around the build."""
    with working_on(open_project(clone, stamp=stamp), ChangeOptions(push=True)) as site:
        site.read()
        Placer(site, Placement()).commit([make_build(clone, ref, pages) for ref in refs])


def make_site(folder, versions, pages, stamp="inline"):
    work, remote = folder / "work", folder / "remote.git"
    work.mkdir(parents=True)
    git(folder, "init", "-q", "--bare", "-b", "main", remote)
    git(work, "init", "-q", "-b", "main")
    git(work, "remote", "add", "origin", remote.as_uri())
    merge(work)
    tags = [f"v1.{number}" for number in range(versions - 1)]
    for tag in tags:
        git(work, "tag", tag)
    publish(work, [*tags, "main"], pages, stamp)
    return work, remote


def merge(work):
    git(work, "commit", "-q", "--allow-empty", "-m", "Merge")
    git(work, "push", "-q", "origin", "main")


def timed(function, *args, **options):
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def compare_sizes(folder, pages, runs):
    clones = {count: make_site(folder / str(count), count, pages)[0] for count in (1, 50)}
    times = {count: [] for count in clones}
    for _ in range(runs):
        for count, work in clones.items():
            merge(work)
            bundle.write(make_build(work, "main", pages), folder / "bundle.zip")
            command = [sys.executable, "-m", "docbuild", "publish", "--push", "--from", folder / "bundle.zip"]
            times[count].append(timed(subprocess.run, command, cwd=work, check=True, capture_output=True))
    one, fifty = (statistics.median(times[count]) for count in clones)
    print(f"1 version: {one:.2f} s; 50 versions: {fifty:.2f} s; ratio {fifty / one:.2f} (target {TARGET})")
    return fifty / one <= TARGET


def measure_merges(folder, pages, runs, stamp):
    work, remote = make_site(folder, 1, pages, stamp)

    def stored():
        return sum(path.stat().st_size for path in (remote / "objects").rglob("*") if path.is_file())

    def merge_in_ci(number):
        with (pages / f"part0/page{number * 10}.html").open("a") as page:
            page.write("<p>Edited.</p>")
        merge(work)
        git(folder, "clone", "-q", "--depth=1", remote.as_uri(), "ci")
        seconds = timed(publish, folder / "ci", ["main"], pages, stamp)
        shutil.rmtree(folder / "ci")
        return seconds

    merge_in_ci(runs)
    git(remote, "repack", "-adfq")
    before = stored()
    print(f"{stamp}: a merge takes {statistics.median(map(merge_in_ci, range(runs))):.2f} s")
    print(f"each adds {(stored() - before) / runs / 1e3:,.0f} KB to the remote")
    git(remote, "gc", "-q", "--prune=now")
    print(f"and {(stored() - before) / runs / 1e3:,.0f} KB once `git gc` has run")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--merge", action="store_true", help="time merges on 1,700 pages of 88 KB")
    parser.add_argument("--stamp", choices=("inline", "shared"), default="inline")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_pages(folder / "html", *((1700, 950) if arguments.merge else (200, 100)))
        if arguments.merge:
            measure_merges(folder / "site", folder / "html", arguments.runs, arguments.stamp)
        elif not compare_sizes(folder, folder / "html", arguments.runs):
            sys.exit(1)


if __name__ == "__main__":
    main()
