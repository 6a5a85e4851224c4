"""Stands in for a dictionary, a list or a set, and reports each use of it."""

from __future__ import annotations

import copy
from typing import Any, Callable

ALL, SIZE, END = "\0all", "\0size", "\0end"  # keys for the whole table, its length, and adding to a list


class Watched:
    """`note(key, writes)` is called first. No subclass would do, as Python's own code goes around one."""

    __slots__ = ("__docbuild_table__", "_note")

    def __init__(self, table: Any, note: Callable[[Any, bool], None]) -> None:
        self.__docbuild_table__ = table
        self._note = note

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__docbuild_table__)

    def _use(self, key: Any, writes: bool = False) -> Any:
        table = self.__docbuild_table__
        self._note(ALL if type(table) is list and key != END else key, writes)
        return table

    def whole(self) -> Any:
        return self._use(ALL)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole(), name)

    def __reduce_ex__(self, _protocol: Any) -> Any:
        return copy.copy, (self.whole(),)

    def __getitem__(self, key: Any) -> Any:
        return self._use(key)[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._use(key, True)[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._use(key, True)[key]

    def __contains__(self, key: Any) -> bool:
        return key in self._use(key)

    def __len__(self) -> int:
        self._note(SIZE, False)
        return len(self.__docbuild_table__)

    def get(self, key: Any, default: Any = None) -> Any:
        return self._use(key).get(key, default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        return self._use(key).setdefault(key, default)

    def pop(self, *args: Any) -> Any:
        return self._use(args[0] if args else ALL).pop(*args)

    def add(self, key: Any) -> None:
        self._use(key, True).add(key)

    def append(self, item: Any) -> None:
        self._use(END, True).append(item)

    def extend(self, items: Any) -> None:
        self._use(END, True).extend(items)


def _forwarded(name: str) -> Any:
    def method(watched: Watched, *args: Any) -> Any:
        table, others = watched.whole(), [each.whole() if type(each) is Watched else each for each in args]
        if not hasattr(table, name):
            return others[0] + table if name == "__radd__" else NotImplemented
        found = getattr(table, name)(*others)
        return watched if found is table else found

    return method


_OPERATORS = [
    f"{side}{name}" for name in ("add", "sub", "or", "and", "xor", "mul") for side in ("", "r", "i")
]
for _name in (*_OPERATORS, "iter", "reversed", "eq", "ne", "lt", "le", "gt", "ge", "repr"):
    setattr(Watched, f"__{_name}__", _forwarded(f"__{_name}__"))
