"""Tells whether a release is missing between two that the site has."""

from collections.abc import Collection

from packaging.version import Version


def follows_directly(earlier: Version, later: Version, depth: int, tagged: Collection[Version]) -> bool:
    """Whether all that is new in `later` came in that release.

    `depth` counts the numbers in its folder's name if that stands for a series, as 1.2 does for 1.2.3.
    `tagged` are the project's releases. Where they are not known, the numbers must leave no room.
    """
    series = later.release[:depth]
    if earlier in tagged and later in tagged:
        between = (each for each in tagged if earlier < each < later and not each.is_prerelease)
        return all(series and (*each.release, 0, 0)[: len(series)] == series for each in between)
    old, new = ((*numbers, 0, 0, 0)[:4] for numbers in (earlier.release, series or later.release))
    return old == new or any(new == (*old[:at], old[at] + 1, 0, 0, 0)[:4] for at in range(4))
