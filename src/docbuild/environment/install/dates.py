"""Chooses the dates as of which packages are resolved."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from docbuild.environment.install.pythons import Python, released
from docbuild.errors import UsageError
from docbuild.records import Revision
from docbuild.settings import Settings

# Sphinx 1.8 is the oldest that docbuild supports, and 1.8.1 was out by this day.
EARLIEST = datetime(2018, 9, 23, tzinfo=UTC)
# The default docs are built with a Sphinx no older than this. A fixed day keeps builds repeatable.
CURRENT = datetime(2026, 12, 1, tzinfo=UTC)
# uv builds setup.py projects with setuptools 40.8 or later, which was out by this day.
_SETUPTOOLS = datetime(2019, 2, 7, tzinfo=UTC)


@dataclass(frozen=True)
class Cutoff:
    """Which releases a resolution may use. With no `date`, all of them."""

    date: datetime | None
    current: tuple[str, ...] = ()  #: Packages that are taken as of `CURRENT` instead.
    exempts_pins: bool = False  #: Whether exact pins may be newer, as the date may be before the commit.
    notice: str = ""  #: The warning to give if this cutoff is used. Only fallbacks have one.

    def flags(self) -> list[str]:
        if self.date is None:
            return []
        later = dict.fromkeys(("setuptools", "wheel"), _SETUPTOOLS) | dict.fromkeys(self.current, CURRENT)
        return [
            f"--exclude-newer={self.date:%Y-%m-%dT%H:%M:%SZ}",
            *(
                f"--exclude-newer-package={name}={day:%Y-%m-%dT%H:%M:%SZ}"
                for name, day in later.items()
                if day > self.date
            ),
        ]

    def __str__(self) -> str:
        return f"{self.date:%Y-%m-%d}" if self.date else "today"


UNDATED = Cutoff(None, notice="The package index gives no upload dates, so today's packages are used.")


def of_revision(revision: Revision, settings: Settings) -> datetime:
    """The time whose Python and packages suit a revision."""
    chosen = settings.resolve_date
    if chosen is None:
        if revision.kind == "release":
            return revision.date
        # A date that moved with each commit would cost each merge a new environment and a full build.
        return datetime.combine(revision.date.replace(day=1), time(), UTC)
    if chosen == "today":
        chosen = datetime.now(UTC).date().isoformat()
    try:
        moment = datetime.fromisoformat(chosen if "T" in chosen else f"{chosen}T23:59:59")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            "bad-settings", f"`resolve-date` cannot be {chosen}.", "Give a date such as 2021-03-01."
        ) from None


def of_default_docs(revision: Revision, settings: Settings) -> datetime:
    """The time whose Python and Sphinx build the docs of a revision that has no conf.py."""
    return max(CURRENT, of_revision(revision, settings))


def cutoffs_for(revision: Revision, settings: Settings, python: Python | None = None) -> list[Cutoff]:
    """The cutoffs to try, in order. A date that the user chose is the only one."""
    first = of_revision(revision, settings)
    if settings.resolve_date:
        return [Cutoff(max(first, EARLIEST))]
    not_before = max(released(python.minor), EARLIEST) if python else EARLIEST
    exact = max(revision.date, not_before)
    cutoffs = [
        Cutoff(date, exempts_pins=revision.kind != "release")
        for date in sorted({max(first, not_before), exact})
    ]
    notice = "The packages as of the commit's date do not work together, so those of {} are used."
    for days in (31, 366):
        later = exact + timedelta(days)
        if later < datetime.now(UTC):
            cutoffs.append(Cutoff(later, notice=notice.format(f"{later:%Y-%m-%d}")))
    return [*cutoffs, Cutoff(None, notice=notice.format("today"))]
