"""What every reader is told about the revision."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: What projects call the group, extra, file or tox environment for their docs, most usual first.
DOCS_NAMES = ("docs", "doc", "documentation", "sphinx", "rtd", "readthedocs", "build-docs", "docs-build")


@dataclass(frozen=True)
class Context:
    root: Path  #: The top of the repository.
    project: Path  #: The folder with the packaging files.
    docs: Path  #: The folder with conf.py.
    pyproject: dict[str, Any]  #: The project's pyproject.toml, or an empty table.
    extras: Collection[str]  #: The library's extras, by their canonical names.

    @property
    def folders(self) -> list[Path]:
        """Where the project's files may be: its own folder, then the top of the repository."""
        return list(dict.fromkeys((self.project, self.root)))
