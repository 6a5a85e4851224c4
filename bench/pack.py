"""Times docbuild's pack writer against `git fast-import`, in a merge that restamps every page and pushes."""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from branch_size import git, make_site, merge, publish, write_pages

from docbuild.publish import objects


class FastImport:
    """Takes the place of `Pack`. Git compresses in its own process, while docbuild stamps and hashes."""

    depth = 0

    def __init__(self, folder, _algorithm):
        self.repository, self.added, self.trees = folder.parent.parent, set(), []
        command = ["git", "-c", "pack.compression=1", "fast-import", "--quiet", f"--depth={self.depth}"]
        pipe = subprocess.PIPE
        self.git = subprocess.Popen(command, cwd=self.repository, stdin=pipe, stdout=pipe, pipesize=1 << 20)

    def __contains__(self, oid):
        return oid in self.added

    def add(self, oid, encoded):
        kind, data = encoded
        if kind == "tree":
            self.trees.append(data)
        elif oid not in self.added:
            self.added.add(oid)
            self.git.stdin.writelines([b"blob\ndata %d\n" % len(data), data])

    def read(self, oid):
        self.git.stdin.write(f"cat-blob {oid}\n".encode())
        self.git.stdin.flush()
        return self.git.stdout.read(int(self.git.stdout.readline().split()[2]) + 1)[:-1]

    def save(self):
        self.git.communicate()
        assert self.git.returncode == 0
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(self.trees))]
            for path, data in zip(paths, self.trees, strict=True):
                path.write_bytes(data)
            git(self.repository, "hash-object", "-w", "-t", "tree", *paths)

    def discard(self):
        self.git.communicate()


class WithDeltas(FastImport):
    depth = 50  # git's default


def timed_merge(work, remote, pages, writer, clone):
    merge(work)
    git(work, "clone", "-q", "--depth=1", remote.as_uri(), clone)
    stand_in = mock.patch.multiple(objects, Pack=writer, encode=lambda kind, data: (kind, data))
    with stand_in if writer else nullcontext():
        start = time.perf_counter()
        publish(clone, ["main"], pages)
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--sidebar", type=int, default=1000, help="links on each page")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    writers = {"docbuild's pack": None, "fast-import": FastImport, "fast-import with deltas": WithDeltas}
    with tempfile.TemporaryDirectory(prefix="docbuild-bench-") as name:
        folder = Path(name)
        pages = folder / "pages"
        write_pages(pages, options.pages, options.sidebar)
        size = sum(path.stat().st_size for path in pages.rglob("*.html"))
        sites = {each: make_site(folder / each, 1, pages) for each in writers}
        times = {each: [] for each in writers}
        for run in range(options.runs):
            for each, writer in writers.items():
                times[each].append(timed_merge(*sites[each], pages, writer, folder / each / f"clone{run}"))
        print(f"{options.pages:,} pages, {size / 1e6:.0f} MB")
        ours = statistics.median(times["docbuild's pack"])
        for each, (_, remote) in sites.items():
            git(remote, "fsck")
            median, spread = statistics.median(times[each]), " ".join(f"{one:.1f}" for one in times[each])
            git(remote, "gc", "-q")
            kept = sum(path.stat().st_size for path in remote.rglob("*.pack")) / 1e6
            print(f"{each:26}{median:6.1f} s{median / ours:6.2f}x  {kept:5.1f} MB after git gc  ({spread})")


if __name__ == "__main__":
    main()
