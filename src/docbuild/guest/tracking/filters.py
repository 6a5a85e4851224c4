"""The filters for warnings that an example sets, which hold for all that Sphinx runs after it."""

from __future__ import annotations

import pickle
import warnings
from contextlib import suppress
from typing import Any, Iterable, NamedTuple, Sequence

from ..sphinx_api import executed


class Filter(NamedTuple):
    action: str
    message: str
    category: bytes  # pickled, so that loading a record imports nothing
    module: str
    line: int


class Filters:
    """Those that an import sets are left out, as each example that needs them makes that import."""

    def __init__(self) -> None:
        self._before: list[Any] = []
        self._outside: list[Any] = []
        executed.around_imports(self._importing, self._imported)

    def begin(self, earlier: Iterable[Filter]) -> None:
        for action, message, category, module, line in earlier:
            with suppress(Exception):  # Its class cannot be imported here, so nothing can raise it.
                warnings.filterwarnings(action, message, pickle.loads(category), module, line)  # type: ignore[arg-type]
        self._before = list(warnings.filters)

    def end(self) -> list[Filter]:
        """In the order that they were set. Setting one again makes a new entry that is equal to the old."""
        added, old = [], set(map(id, self._before))
        for entry in (each for each in reversed(warnings.filters) if id(each) not in old):
            action, message, category, module, line = entry
            message_text, module_text = (
                str(getattr(each, "pattern", each) or "") for each in (message, module)
            )
            with suppress(Exception):  # The class is the example's own.
                added.append(Filter(action, message_text, pickle.dumps(category, 4), module_text, line))
        return added

    def _importing(self) -> None:
        self._outside = list(warnings.filters)

    def _imported(self) -> None:
        outside = set(map(id, self._outside))
        self._before += [each for each in warnings.filters if id(each) not in outside]


def last_of_each(filters: Sequence[Filter]) -> tuple[Filter, ...]:
    return tuple(dict.fromkeys(reversed(filters)))[::-1]


def make_no_difference(had: tuple[Filter, ...], now: tuple[Filter, ...], warned: bool) -> bool:
    """An example that showed no warning shows none if more are ignored."""
    more = set(now) - set(had)
    return had == now or (not warned and {*had} <= {*now} and all(each.action == "ignore" for each in more))
