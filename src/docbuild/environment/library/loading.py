"""Describes a library from its packaging files where they say enough, and otherwise from its wheel."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from docbuild.environment.install import dates
from docbuild.environment.install.pythons import Python
from docbuild.environment.library import wheels
from docbuild.environment.recipe import files, metadata
from docbuild.environment.recipe.metadata import Library
from docbuild.errors import DocbuildError
from docbuild.progress import log
from docbuild.records import Checkout
from docbuild.settings import Settings

# A conf.py that reads metadata beyond the name and version, such as the author, needs the real wheel's.
_READS_METADATA = re.compile(r"\bmetadata\s*[(\[]|\.metadata\.(get|json)\b|get_metadata")


def load(folder: Path, checkout: Checkout, python: Python, settings: Settings, held: ExitStack) -> Library:
    """The library in a folder or an archive of the checkout."""
    if folder.is_dir():
        found = metadata.read(folder)
        if found.complete and not (found.info and _READS_METADATA.search(files.text(checkout.conf))):
            return found
    cutoffs = dates.cutoffs_for(checkout.revision, settings, python)
    return wheels.build(folder, checkout, python, cutoffs, settings, held)


def load_main(
    checkout: Checkout, settings: Settings, loader: Callable[[Path], Library]
) -> tuple[Library, DocbuildError | None]:
    """The documented library. If its wheel cannot be built, what its files say, and the error."""
    try:
        found, failure = loader(checkout.project), None
    except DocbuildError as error:
        if error.code != "library-build-failed":
            raise
        found, failure = metadata.read(checkout.project), error
    return metadata.with_modules(found, settings.modules), failure


def warn_unbuilt(failure: DocbuildError | None) -> None:
    if failure:
        log.warning("%s Importing it from its sources instead; --verbose shows why.", failure.cause)
        log.debug(failure.details)
