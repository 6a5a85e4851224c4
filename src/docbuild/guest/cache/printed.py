"""Spares pydata-sphinx-theme the parsed form of a sidebar, where a template only prints it."""

from __future__ import annotations

import operator
from typing import Any, Callable


class Printed:
    """`parse` is called if more than the text is wanted. It has no plain names, as those find tags."""

    def __init__(self, text: str, parse: Callable[[], Any]) -> None:
        self.__text, self.__parse, self.__parsed = text, parse, None

    def __docbuild_parsed__(self) -> Any:
        if self.__parsed is None:
            self.__parsed = self.__parse()
        return self.__parsed

    def __str__(self) -> str:
        return self.__text if self.__parsed is None else str(self.__parsed)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.__docbuild_parsed__().__class__  # type: ignore[no-any-return]


def once(sidebar: Any) -> Any:
    """The sidebar, such that printing it again costs nothing."""
    return sidebar if type(sidebar) in (str, Printed) else Printed(str(sidebar), lambda: sidebar)


def _forwarded(use: Callable[..., Any]) -> Any:
    return lambda printed, *args, **kwargs: use(printed.__docbuild_parsed__(), *args, **kwargs)


_USES: list[Any] = [getattr, bool, len, iter, repr, operator.getitem, operator.contains, operator.eq]
for _use in _USES:
    setattr(Printed, f"__{_use.__name__}__", _forwarded(_use))
Printed.__call__ = _forwarded(lambda parsed, *args, **kwargs: parsed(*args, **kwargs))  # type: ignore[method-assign]
