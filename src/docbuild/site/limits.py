"""The sizes and names that GitHub Pages, git hosts and file systems will not take."""

from collections.abc import Iterable

from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.site.manifest import Manifest
from docbuild.site.names import folded, path_fault

MAX_FILE_BYTES = 100 << 20
SITE_BYTES = 10**9
_NEAR = 0.8


def check_file(name: str, path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DocbuildError(
            "file-too-large",
            f"{name}/{path} has {size / (1 << 20):,.1f} MiB, and GitHub refuses files over 100 MiB.",
            "Leave it out of the docs, or host it elsewhere and link to it.",
        )
    if fault := path_fault(path):
        raise DocbuildError(
            "bad-path", f"{name}/{path} {fault}.", "Leave it out of the docs, with `exclude_patterns`."
        )


def warn_of_case(name: str, paths: Iterable[str]) -> None:
    first: dict[str, str] = {}
    pairs = [(first[folded(path)], path) for path in paths if first.setdefault(folded(path), path) != path]
    if pairs:
        more = f" (and {len(pairs) - 1} more such pairs)" if len(pairs) > 1 else ""
        log.warning(
            f"{name} has both {' and '.join(pairs[0])}{more}. Both are published, but a checkout of the "
            "branch on macOS or Windows holds only one; `autosummary_filename_map` can rename them."
        )


def warn_of_size(manifest: Manifest) -> None:
    # Git stores a copy alias for nothing, but Pages serves it as files of its own.
    copies = manifest.alias_style == "copy"
    sizes = {entry.name: entry.size * (1 + copies * len(entry.aliases)) for entry in manifest.versions}
    if (total := sum(sizes.values())) >= _NEAR * SITE_BYTES:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:5]
        named = ", ".join(f"{name} ({sizes[name] // 10**6:,} MB)" for name in largest)
        log.warning(
            f"The site holds {total // 10**6:,} MB, and GitHub Pages' size limit is 1 GB. The largest "
            f"versions, with their aliases: {named}. "
            '`docbuild prune --keep N` or `aliases = "redirect"` makes room.'
        )
