"""Makes the index of the instant search."""

from docbuild.search.index import index_files, unwanted
from docbuild.search.sections import Section, sections

__all__ = ["Section", "index_files", "sections", "unwanted"]
