"""Gives a version's pages as Markdown, for programs."""

from docbuild.markdown.page import convert
from docbuild.markdown.whole import full_text, in_reading_order

__all__ = ["convert", "full_text", "in_reading_order"]
