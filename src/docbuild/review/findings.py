"""A fault that `check` found, and the baseline of those that a project accepts for now."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from docbuild.errors import DocbuildError
from docbuild.text import decode

BASELINE = "docbuild-baseline.json"
FORMAT = 1
MAX_BYTES = 32 << 20

_FIELDS = ("check", "path", "message")


@dataclass(frozen=True, order=True)
class Finding:
    """One fault. `path` is from the top of the repository."""

    path: str
    line: int
    check: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.check}: {self.message}"

    @property
    def identity(self) -> tuple[str, str, str]:
        """What stays the same when lines move."""
        return self.check, self.path, re.sub(r"(\.\w+:|\bline )\d+", r"\1N", self.message)


def read_baseline(path: Path) -> list[Finding]:
    """The accepted findings; none if there is no file."""
    if not path.exists():
        return []
    remedy = "Restore it from git, or delete it and run `docbuild check --update-baseline`."
    if path.stat().st_size > MAX_BYTES:
        raise DocbuildError("bad-baseline", f"{path.name} is larger than 32 MiB.", remedy)
    try:
        document = json.loads(decode(path.read_bytes()))
        if document["format"] > FORMAT:
            cause = f"{path.name} has format {document['format']}; this docbuild reads format {FORMAT}."
            raise DocbuildError("newer-baseline", cause, "Upgrade docbuild.")
        if not all(isinstance(entry[key], str) for entry in document["findings"] for key in _FIELDS):
            raise TypeError("a finding holds something other than text")
        return [Finding(entry["path"], 0, entry["check"], entry["message"]) for entry in document["findings"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DocbuildError("bad-baseline", f"{path.name} is damaged ({error!r:.200}).", remedy) from error


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """Write one finding to a line, in order, so that branches merge well."""
    entries = [dict(zip(_FIELDS, item, strict=True)) for item in sorted(item.identity for item in findings)]
    lines = ",".join(f"\n    {json.dumps(entry)}" for entry in entries)
    partial = path.with_suffix(".tmp")
    try:
        partial.write_bytes(f'{{\n  "format": {FORMAT},\n  "findings": [{lines}\n  ]\n}}\n'.encode())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def subtract(findings: Iterable[Finding], accepted: Iterable[Finding]) -> list[Finding]:
    """The findings beyond those accepted. One entry excuses one finding, so a second alike is new."""
    left = Counter(finding.identity for finding in accepted)
    new = []
    for finding in findings:
        left[finding.identity] -= 1
        if left[finding.identity] < 0:
            new.append(finding)
    # A warning may be placed in another file than it was when the baseline was written.
    spare = Counter(message for check, _, message in left.elements() if check == "warnings")
    for finding in [each for each in new if each.check == "warnings"]:
        if spare[finding.identity[2]]:
            spare[finding.identity[2]] -= 1
            new.remove(finding)
    return new
