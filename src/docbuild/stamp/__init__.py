"""Writes the version into rendered pages."""

from docbuild.stamp.addresses import NOT_FOUND_PAGES, for_any_address, own_base
from docbuild.stamp.compare import same_content
from docbuild.stamp.marks import unstamp
from docbuild.stamp.page import may_change, restamp
from docbuild.stamp.stamper import Stamper, stamped

__all__ = [
    "NOT_FOUND_PAGES",
    "Stamper",
    "for_any_address",
    "may_change",
    "own_base",
    "restamp",
    "same_content",
    "stamped",
    "unstamp",
]
