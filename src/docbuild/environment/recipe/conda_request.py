"""What a revision asks of conda, whichever kind of file says it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

FORGE = "conda-forge"


@dataclass(frozen=True)
class CondaRequest:
    origin: str  #: Who asks, for messages.
    specs: tuple[str, ...]
    channels: tuple[str, ...] = (FORGE,)  #: `defaults` stands for the user's.
    adds_defaults: bool = False  #: Whether `defaults` may be added if these lack a package.
    strict: bool = False  #: Whether a package comes only from the first channel that has its name.
    constraints: tuple[str, ...] = ()
    lock: Path | None = None  #: pixi's, with the name of its `environment`.
    environment: str = ""
    folder: Path = Path()  #: Where the `pip` lines are read.
    pip: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(map(name_in, self.specs))


def name_in(spec: str) -> str:
    """The package in a spec such as `conda-forge::numpy >=2`."""
    return re.split(r"[^\w.-]", spec.rpartition("::")[2].strip())[0].lower()
