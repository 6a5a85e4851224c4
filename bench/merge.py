"""Times publishing a merge from a fresh shallow clone, against a clean sphinx-build and ghp-import."""

import itertools
import shutil
import statistics

from harness import DOCBUILD, Docstring, Peer, arguments, commit, make_repository, run, scratch, timed


def prose_page(repo, docs, site):
    """The middle one of the pages that have no API on them."""
    sources = sorted(path for path in (repo / docs).rglob("*") if path.suffix in (".rst", ".md"))
    pages = {path: site / path.relative_to(repo / docs).with_suffix(".html") for path in sources}
    plain = [
        path for path, page in pages.items() if page.exists() and '<dl class="py' not in page.read_text()
    ]
    return plain[len(plain) // 2]


def main():
    options = arguments(__doc__).parse_args()
    with scratch() as folder:
        repo, cache, numbers = folder / "repo", folder / "cache", itertools.count()
        make_repository(options, repo)
        notes = repo / "NOTES.txt"
        notes.write_text("No page shows this.")
        commit(repo)

        def fresh_clone(remote):
            run("git", "init", "--bare", "-b", "main", folder / remote)
            run("git", "push", folder / remote, "main", cwd=repo)
            clone = folder / f"clone{next(numbers)}"
            run("git", "clone", "--depth=1", (folder / remote).as_uri(), clone)
            return clone

        def publish():
            return timed([*DOCBUILD, "publish", "--push"], cwd=fresh_clone("ours.git"))

        def merge(edit):
            edit()
            commit(repo)
            run("cp", "-a", cache, folder / "saved")  # as a CI system restores it: new files, same place
            shutil.rmtree(cache)
            (folder / "saved").rename(cache)
            run("sync")
            return publish()

        Peer.of(repo)  # puts uv's downloads at hand
        shutil.rmtree(cache)
        results = {"No cache": [publish()]}

        peer, site = Peer.of(repo), folder / "site"
        peer.install(folder / "tools", "ghp-import")
        clone = fresh_clone("peer.git")
        push = [peer.python, "-c", "import ghp_import; ghp_import.main()", "--no-jekyll", "--push", site]
        seconds, peak = timed(
            [*peer.build(site), "-d", folder / "trees"], push, cwd=clone, env=peer.env(clone)
        )

        docstring, runs = Docstring.find(repo, peer.library, site), range(options.runs)
        results["One docstring"] = [merge(lambda n=n: docstring.edit(n)) for n in runs]
        prose = prose_page(repo, peer.docs, site)
        text = prose.read_text()
        results["One paragraph"] = [
            merge(lambda n=n: prose.write_text(f"{text}\n\nEdited {n}.\n")) for n in runs
        ]
        results["No effect on the docs"] = [merge(lambda n=n: notes.write_text(str(n))) for n in runs]

        print(f"{len(list(site.rglob('*.html'))):,} pages; the docstring is on {docstring.page}")
        print(f"The paragraph is in {prose.relative_to(repo)}")
        print(f"{'sphinx-build, ghp-import':26}{seconds:7.1f} s{'':8}{peak:7.0f} MB")
        for name, taken in results.items():
            ours, most = statistics.median(each[0] for each in taken), max(each[1] for each in taken)
            spread = " ".join(f"{each[0]:.1f}" for each in taken)
            print(f"{name:26}{ours:7.1f} s{seconds / ours:7.1f}x{most:7.0f} MB  ({spread})")


if __name__ == "__main__":
    main()
