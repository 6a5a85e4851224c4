"""Answers questions about state in memory, with a picture that is taken anew only when it has changed."""

from __future__ import annotations

from typing import Any, Callable, Container, NamedTuple

from ..digests import digest
from .values import Picture, Values


class Place(NamedTuple):
    picture: Picture
    digest: str  # without the commit, as work that shows it is never replayed anyway
    root: Any


class Places:
    def __init__(self, values: Values, without_commit: Callable[[bytes], bytes]) -> None:
        self.values = values
        self.checked: set[object] = set()  # Empty this whenever code may have run.
        self._without_commit = without_commit
        self._places: dict[object, Place] = {}

    def nodes(self) -> list[Any]:
        """The nodes of documents that any place holds."""
        return [node for place in self._places.values() for node in place.picture.nodes]

    def get(self, key: object, root: Any, opened: Container[str] = (), places: bool = True) -> Place:
        """What `root` holds now. The other arguments are those of a `Picture`."""
        known = self._places.get(key)
        if not known or known.root is not root or (key not in self.checked and known.picture.may_differ()):
            picture = Picture(self.values, root, opened, places).watch()
            text = self._without_commit(picture.text.encode("utf-8", "surrogatepass"))
            self._places[key] = Place(picture, digest(text), root)
        self.checked.add(key)
        return self._places[key]
