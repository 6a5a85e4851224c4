"""The words that commits and notices share."""

from collections.abc import Sequence

# These are read in the branch's history, to tell publications from what undid or relabelled them.
ROLLBACK_TRAILER = "Docbuild-Action: rollback"
RESTAMP_TRAILER = "Docbuild-Action: restamp"


def listed(names: Sequence[str]) -> str:
    """Names for one line."""
    return ", ".join(names) if len(names) <= 6 else f"{', '.join(names[:5])} and {len(names) - 5} more"
