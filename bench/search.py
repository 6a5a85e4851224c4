"""Counts the bytes that the instant search loads, in Chromium, from a built version's folder."""

import argparse
import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.sync_api import sync_playwright

QUERIES = [
    "shortest_path",
    "Graph.add_edge",
    "pagerank",
    "minimum spanning tree",
    "graph",
    "directed graph with weighted edges",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help='built with `search = "instant"`')
    parser.add_argument("queries", nargs="*", default=QUERIES)
    args = parser.parse_args()
    print("| Query | KB to the first result | KB for all results | First result |\n|---|---|---|---|")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        for query in args.queries:
            page, loaded = browser.new_page(), set()
            page.on("request", lambda request, loaded=loaded: loaded.add(urlsplit(request.url).path))
            page.goto((args.folder / "index.html").absolute().as_uri())
            page.keyboard.press("/")
            page.keyboard.insert_text(query)
            first = page.locator("dialog [role=option] b").first.text_content()
            early = kilobytes(loaded)
            page.wait_for_selector("dialog [role=status]:not(:empty)")
            print(f"| `{query}` | {early} | {kilobytes(loaded)} | {first} |")


def kilobytes(paths: set[str]) -> int:
    """Uncompressed, with the search's own script and stylesheet."""
    return (
        sum(Path(url2pathname(path)).stat().st_size for path in paths if "/docbuild-search" in path) // 1000
    )


if __name__ == "__main__":
    main()
