"""Finds the pages that have moved, the addresses that break, and where each one's content went."""

import difflib
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping

from docbuild.paths import is_external
from docbuild.review.snapshot import Page, Snapshot


def moved_pages(
    old: Snapshot, new: Snapshot, renamed: Mapping[str, str], redirects: Mapping[str, str]
) -> dict[str, str]:
    """The new page that has taken each removed one's place, where there is one."""
    kept = {_stem(address): _stem(target) for address, target in redirects.items()}
    added = {path: _vocabulary(page) for path, page in new.pages.items() if path not in old.pages}
    by_stem = {_stem(path): path for path in added}
    found = {}
    for path in (path for path in old.pages if path not in new.pages):
        home = by_stem.get(kept.get(_stem(path), _stem(path)))
        if (home := home or _successor(path, old.pages[path], new, added, renamed)) in added:
            found[path] = str(home)
            del added[str(home)]
    return found


def meaning(side: Snapshot, moved: Mapping[str, str], renamed: Mapping[str, str]) -> Callable[[str], str]:
    """Gives one spelling for a link's target, so that a move does not change each link that follows it."""
    stems = {_stem(old): new for old, new in moved.items()}

    def meant(target: str) -> str:
        page, mark, anchor = target.partition("#")
        if anchor in side.api:
            return renamed.get(anchor, anchor)
        return target if is_external(target) else "/" + _stem(stems.get(_stem(page), page)) + mark + anchor

    return meant


def broken_addresses(
    old: Snapshot, new: Snapshot, renamed: Mapping[str, str], redirects: Mapping[str, str]
) -> Iterator[tuple[str, str | None]]:
    """Each page or anchor of `old` that neither `new` nor a redirect serves, with its likely successor."""
    kept = {_stem(address): target for address, target in redirects.items()}
    fresh: dict[str, list[str]] = {}
    for path, page in new.pages.items():
        for anchor in page.anchors - (old.pages[path].all_anchors if path in old.pages else frozenset()):
            fresh.setdefault(anchor, []).append(path)
    added = {path: _vocabulary(page) for path, page in new.pages.items() if path not in old.pages}
    by_stem = {_stem(path): path for path in new.pages}

    for path, page in old.pages.items():
        if path in new.forwarded:
            continue
        home: str | None = path
        if path not in new.pages and _stem(path) in kept:
            home = by_stem.get(_stem(kept[_stem(path)]))
        elif path not in new.pages:
            home = by_stem.get(_stem(path)) or _successor(path, page, new, added, renamed)
            yield path, home
        for anchor in sorted(page.anchors - (new.pages[home].all_anchors if home else frozenset())):
            # A class's redirect takes its members along.
            owners = (anchor.rsplit(".", depth)[0] for depth in range(anchor.count(".") + 1))
            if any(_stem(f"{path}#{owner}") in kept for owner in owners):
                continue
            wanted = renamed.get(anchor, anchor)
            if len(fresh.get(wanted, ())) == 1:
                yield f"{path}#{anchor}", f"{fresh[wanted][0]}#{wanted}"
            elif home:
                yield f"{path}#{anchor}", _similar_anchor(anchor, page, home, new.pages[home])


def _stem(address: str) -> str:
    """One spelling for `page`, `page.html` and `page/`."""
    path, mark, anchor = address.partition("#")
    return re.sub(r"((^|/)index\.html|\.html|^\./|/)$", "", path.lstrip("/")) + mark + anchor


def _vocabulary(page: Page) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"<[^>]*>", " ", page.content)))


def _successor(
    path: str, page: Page, new: Snapshot, added: Mapping[str, set[str]], renamed: Mapping[str, str]
) -> str | None:
    """The new page that took over a removed one."""
    name = posixpath.basename(_stem(path))
    if name in renamed:
        return new.api[renamed[name]].page
    own = _vocabulary(page)

    def likeness(other: str) -> float:
        named_alike = new.pages[other].title == page.title or posixpath.basename(_stem(other)) == name
        return 2 * len(own & added[other]) / (len(own) + len(added[other]) or 1) + 0.4 * named_alike

    best = max(added, key=likeness, default=None)
    return best if best and likeness(best) >= 0.6 else None


def _similar_anchor(anchor: str, old: Page, path: str, new: Page) -> str | None:
    """A new section whose title is close to that of a lost one. API objects have renames for this."""
    candidates = sorted(name for name in new.anchors - old.anchors if "." not in name)
    close = [] if "." in anchor else difflib.get_close_matches(anchor, candidates, n=1, cutoff=0.7)
    # "version-1-2" does not become "version-1-3".
    return (
        f"{path}#{close[0]}" if close and re.findall(r"\d+", anchor) == re.findall(r"\d+", close[0]) else None
    )
