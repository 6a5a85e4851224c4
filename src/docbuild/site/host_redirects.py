"""Writes the rules of `_redirects`, which Netlify and Cloudflare Pages follow without JavaScript."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from docbuild.paths import address, is_external, is_page
from docbuild.site.manifest import Manifest
from docbuild.site.names import STABLE

FILE = "_redirects"
# Cloudflare reads this many plain rules, and this many that have a `*`.
_MAX_PLAIN, _MAX_WILD = 2000, 100
_BLOCK = re.compile(r"(?ms)^# docbuild: rules for (\S+) .*?^# docbuild: end of \1$\n?")
_CATCH_ALL = re.compile(r"(?m)^[ \t]*/\*\s")

Exists = Callable[[str], bool]


def rules(manifest: Manifest, top: Sequence[str], exists: Exists, base: str) -> list[str]:
    """The rules, most useful first. Cloudflare follows one even where there is a file, so none names a file.

    `top` is what the folder of `manifest.home` holds, with a slash after a folder. `exists` takes a path
    from the site's root, and `base` is that root's path on the host.
    """
    home = manifest.home
    if home is None:
        return []
    lead = "" if manifest.root == STABLE else f"{quote(home)}/"
    moves = [*_moved_pages(manifest, "", "" if manifest.root == STABLE else f"{home}/", exists)]
    # Where `stable` leads can change, so browsers must not remember these.
    for name in top if lead else ():
        if not name.startswith("_") and not exists(name):
            if name.endswith("/"):
                moves.append((f"{quote(name)}*", f"{lead}{quote(name)}:splat", 302))
            elif is_page(name) or name == "objects.inv":
                moves += ((old, lead + quote(name), 302) for old in _forms(name))
    if not exists("en") and "en/" not in top:  # The addresses of Read the Docs.
        latest = manifest.resolve("latest") or manifest.get(manifest.default_branch or "")
        moves.append(("en/latest/*", f"{quote(latest.name) + '/' if latest else lead}:splat", 302))
        moves.append(("en/stable/*", f"{lead}:splat", 302))
    for entry in sorted(manifest.versions, key=lambda entry: entry != manifest.resolve(home)):
        for folder in (*entry.aliases, entry.name) if entry.kind != "preview" else ():
            moves += _moved_pages(manifest, f"{folder}/", f"{folder}/", exists)
    lines: dict[str, str] = {}
    for old, new, status in moves:
        lines.setdefault(old, f"{base}{old} {'' if is_external(new) else base}{new} {status}")
    plain, wild = ([lines[old] for old in lines if old.endswith("*") == is_wild] for is_wild in (False, True))
    return plain[:_MAX_PLAIN] + wild[:_MAX_WILD]


def _moved_pages(manifest: Manifest, old: str, new: str, exists: Exists) -> Iterator[tuple[str, str, int]]:
    """The `redirects` setting, from the folder `old` into `new`. No host sees an anchor."""
    moved = {_stem(page): to for page, to in manifest.redirects.items() if "#" not in page}
    for page in moved:
        if _file(old, page, exists) or _file(new, page, exists):
            continue
        step, anchor, target = page, "", None
        for _ in moved:  # A chain has no more steps than that, and a circle leads nowhere.
            if target or step not in moved:
                break
            if is_external(moved[step]):
                target, anchor = quote(moved[step], safe="%/:?=&#+@,;~"), ""
            else:
                path, _, named = moved[step].partition("#")
                step, anchor = _stem(path), f"#{quote(named)}" if named else anchor
                target = (found := _file(new, step, exists)) and (address(found) or "?")
        if target:
            for form in (*_forms(f"{old}{page}.html"), f"{quote(old + page)}/"):
                yield form, target.removesuffix("?") + anchor, 301 if old == new else 302


def _stem(page: str) -> str:
    """One name for `a/b.html`, `a/b/` and `a/b/index.html`, as in the scripts."""
    return re.sub(r"^\.?/+|(^|/)index\.html$|\.html$|/$", "", page)


def _file(folder: str, stem: str, exists: Exists) -> str | None:
    forms = [f"{stem}.html", f"{stem}/index.html".lstrip("/"), *[stem] * ("." in stem.rpartition("/")[2])]
    return next((folder + form for form in forms if exists(folder + form)), None)


def _forms(path: str) -> list[str]:
    """Both hosts also serve a page without its suffix."""
    return list(dict.fromkeys([quote(path), quote(path.removesuffix(".html"))]))


def merged(text: str, lines: Sequence[str], base: str) -> str:
    """The file with these as the rules of the site at `base`. All else in it is the user's."""
    block = "".join(f"{line}\n" for line in lines)
    if block:
        block = (
            f"# docbuild: rules for {base} follow. Keep yours outside.\n{block}# docbuild: end of {base}\n"
        )
    if ours := next((found for found in _BLOCK.finditer(text) if found[1] == base), None):
        before, after = text[: ours.start()], text[ours.end() :]
        if not _CATCH_ALL.split(users_part(after) + "\n")[0].strip():
            return before + block + after
        text = before + after
    # The first rule that matches counts. So the user's come first, but for one that matches everything.
    at = last.start() if (last := _CATCH_ALL.search(text)) else len(text)
    return text[:at] + "\n" * bool(block and text[at - 1 : at].strip("\n")) + block + text[at:]


def users_part(text: str) -> str:
    return _BLOCK.sub("", text).strip()
