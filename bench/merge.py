"""Times publishing a merge from a fresh shallow clone, against a clean sphinx-build and ghp-import."""

import itertools
import math
import re
import shutil
import statistics
import sys
from pathlib import Path

import uv
from harness import DOCBUILD, Docstring, Peer, arguments, commit, make_repository, run, scratch, timed

ROWS = ("docstring", "paragraph", "body", "function", "page", "nothing")
START = """
import os, sys
from sphinx.application import Sphinx
Sphinx.preload_builder = lambda *_: os._exit(0)
Sphinx(*sys.argv[1:], "html")
"""


class Merges:
    """Publishes the repository's tip as CI would."""

    def __init__(self, folder, flags=()):
        self.folder, self.repo, self.cache, self.flags = folder, folder / "repo", folder / "cache", flags
        self._numbers = itertools.count()

    def clone(self, remote):
        run("git", "init", "--bare", "-b", "main", self.folder / remote)
        run("git", "push", self.folder / remote, "main", cwd=self.repo)
        clone = self.folder / f"clone{next(self._numbers)}"
        run("git", "clone", "--depth=1", (self.folder / remote).as_uri(), clone)
        return clone

    def cold(self):
        for name in ("cache", "ours.git"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        return self._publish()

    def merge(self):
        commit(self.repo)
        # As a CI system restores it: new files in the same place. Nothing looks at an environment's inodes.
        for part in (each for each in self.cache.glob("*/*/") if each.name != "environments"):
            run("cp", "-a", part, self.folder / "saved")
            shutil.rmtree(part)
            (self.folder / "saved").rename(part)
        return self._publish()

    def _publish(self):
        clone = self.clone("ours.git")
        run("sync")
        return timed([*DOCBUILD, "publish", "--push", *self.flags], cwd=clone)

    def by_peer(self, peer, site):
        for path in (site, self.folder / "trees", self.folder / "peer.git"):
            shutil.rmtree(path, ignore_errors=True)
        clone = self.clone("peer.git")
        push = [peer.python, "-c", "import ghp_import; ghp_import.main()", "--no-jekyll", "--push", site]
        return timed([*peer.build(site), "-d", self.folder / "trees"], push, cwd=clone, env=peer.env(clone))

    def start_sphinx(self, peer):
        """Import Sphinx and the extensions, and run conf.py. No merge that renders a page can cost less."""
        clone, out = self.clone("ours.git"), self.folder / "unused"
        return timed(
            [peer.python, "-c", START, peer.docs, peer.conf, out, out], cwd=clone, env=peer.env(clone)
        )


class Edits:
    """Each method makes one kind of change, and takes the number of the run."""

    def __init__(self, repo, peer, site):
        self.repo, self.docs, self.site = repo, repo / peer.docs, site
        self.sources = sorted(path for path in self.docs.rglob("*") if path.suffix in (".rst", ".md"))
        self.found = Docstring.find(repo, peer.library, site)

    def docstring(self, number):
        """One docstring"""
        self.found.edit(number)

    def paragraph(self, number):
        """One paragraph"""
        pages = {path: self.site / path.relative_to(self.docs).with_suffix(".html") for path in self.sources}
        plain = [path for path, at in pages.items() if at.exists() and '<dl class="py' not in at.read_text()]
        append(plain[len(plain) // 2], f"\n\nEdited {number}.\n")

    def body(self, number):
        """One function's body"""
        lines = self.found.file.read_text().splitlines(keepends=True)
        end = next(at for at in range(self.found.line, len(lines)) if lines[at].strip().endswith('"""'))
        lines.insert(end + 1, f"    _edited = {number}\n")
        self.found.file.write_text("".join(lines))

    def function(self, number):
        """A new function, with its page"""
        name = f"added{number}"
        exported = f'\n__all__ = [*__all__, "{name}"]' * ("__all__" in self.found.file.read_text())
        append(self.found.file, f'{exported}\n\n\ndef {name}(x):\n    """Return a thing."""\n')
        entry = re.compile(rf"(?m)^( +[~\w.]*?){re.escape(self.found.page.split('.')[-2])}$")
        listing = next(path for path in self.sources if entry.search(path.read_text()))
        listing.write_text(entry.sub(rf"\g<0>\n\g<1>{name}", listing.read_text(), count=1))

    def page(self, number):
        """A new page in every page's navigation"""
        (self.docs / f"added{number}.rst").write_text(f"Added {number}\n========\n\nText.\n")
        append(self.docs / "index.rst", f"\n\n.. toctree::\n\n   added{number}\n")

    def nothing(self, number):
        """No effect on the docs"""
        (self.repo / f"NOTES{number}.txt").write_text("No page shows this.")


def append(path, text):
    path.write_text(path.read_text() + text)


def overhead(folder, runs):
    """What a CI job pays besides: docbuild's installation, and its cache as GitHub's action packs it."""
    root, archive = Path(__file__).parents[1], folder / "cache.tzst"
    parts = {"environments": ["v1/environments"], "the rest": ["--exclude=v1/environments", "v1"]}
    for name, paths in parts.items() if (folder / "cache/v1/environments").exists() else ():
        tar = ["tar", "--posix", "--use-compress-program=zstd -T0 --long=30", "-f", archive]
        taken = []
        for _ in range(runs):
            shutil.rmtree(folder / "unpacked", ignore_errors=True)
            (folder / "unpacked").mkdir()
            run("sync")
            packing = timed([*tar, "-c", *paths], cwd=folder / "cache")[0]
            taken.append((packing, timed([*tar, "-x"], cwd=folder / "unpacked")[0]))
        pack, unpack = map(statistics.median, zip(*taken, strict=True))
        size = int(run("du", "-sb", folder / "unpacked").split()[0]) / 1e6
        packed = archive.stat().st_size / 1e6
        print(
            f"Cache, {name}: {size:.0f} MB, packed {packed:.0f} MB; {pack:.1f} s to pack, {unpack:.1f} s back"
        )
    installs = [
        [uv.find_uv_bin(), "pip", "install", "-p", sys.executable, "--target", folder / f"ours{n}", root]
        for n in range(runs)
    ]
    print(f"Installing docbuild: {statistics.median(timed(each, cwd=folder)[0] for each in installs):.1f} s")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument(
        "--long-runs", type=int, default=3, help="how often to repeat the builds with no cache"
    )
    parser.add_argument("--venv", type=Path, help="an environment for both sides")
    parser.add_argument("--alone", action="store_true", help="leave out the peer, where it would take hours")
    options = parser.parse_args()
    with scratch() as folder:
        merges, site = Merges(folder, ["--venv", options.venv] * bool(options.venv)), folder / "site"
        make_repository(options, merges.repo)
        Peer.of(merges.repo, options.venv)  # puts uv's downloads at hand
        theirs, cold = [], []
        for number in range(options.long_runs):
            cold.append(merges.cold())
            peer = Peer.of(merges.repo, options.venv)
            if not options.alone:
                peer.install(folder / f"tools{number}", "ghp-import")
                theirs.append(merges.by_peer(peer, site))
        if options.alone:
            run("git", "clone", "--branch=gh-pages", folder / "ours.git", site)
            site, theirs = site / "main", [[math.nan] * 3]
        seconds, edits = statistics.median(each[0] for each in theirs), Edits(merges.repo, peer, site)

        def report(name, taken):
            ours, most = statistics.median(each[0] for each in taken), max(each[1] for each in taken)
            spread = " ".join(f"{each[0]:.1f}" for each in taken)
            costs = f"{most:7.0f} MB{statistics.median(each[2] for each in taken):7.1f} s of CPU"
            print(f"{name:40}{ours:7.1f} s{seconds / ours:7.1f}x{costs}  ({spread})", flush=True)

        print(f"{len(list(site.rglob('*.html'))):,} pages; the docstring is on {edits.found.page}")
        report("sphinx-build, ghp-import", theirs)
        report("Only starting Sphinx", [merges.start_sphinx(peer) for _ in range(options.runs)])
        report("No cache", cold)
        for edit in (getattr(edits, row) for row in options.rows):
            report(edit.__doc__, [edit(number) or merges.merge() for number in range(options.runs)])
        overhead(folder, options.runs)


if __name__ == "__main__":
    main()
