"""Tells whether a release is missing between two that the site has."""

from collections.abc import Collection

from packaging.version import Version


def follows_directly(earlier: Version, later: Version, depth: int, tagged: Collection[Version]) -> bool:
    """Whether all that is new in `later` came in that release.

    `depth` counts the numbers in its folder's name if that stands for a series, as 1.2 does for 1.2.3.
    `tagged` are the project's releases. Where they are not known, the numbers must leave no room.
    """
    series = later.release[:depth]
    between = (each for each in tagged if earlier < each < later and not each.is_prerelease)
    if not all(series and (*each.release, 0, 0)[: len(series)] == series for each in between):
        return False
    old, new = ((*numbers, 0, 0, 0)[:4] for numbers in (earlier.release, series or later.release))
    at = next((at for at in range(4) if old[at] != new[at]), 3)
    if earlier not in tagged or later not in tagged:
        return new[at] - old[at] <= 1 and not any(new[at + 1 :])
    # A project may skip a number, but 8.0.4 had an 8.0.0, whatever the tags say.
    # Where the first number is a year, the second starts at 1 or is a month.
    is_new_year = not at and new[0] >= 15 and new[0] - old[0] == 1
    return not any(new[at + 1 + is_new_year :])
