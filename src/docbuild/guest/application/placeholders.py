"""Works out the stamp, and hides what changes with each commit from Sphinx behind tokens.

Only the hash and the commit count are hidden, so code that parses or shortens the version still
sees a true one. Tokens start with a digit, since old Sphinx writes other search words unquoted.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..digests import digest
from ..job import Job
from ..protocol import TOKEN_MARK, Token

if TYPE_CHECKING:
    from typing import Literal

_COUNT = re.compile(r"(.*\d.*?(?:dev|post)|.*\d-(?=\d+-g))([1-9]\d*)")


def _token(name: str) -> str:
    return f"0{TOKEN_MARK}{digest('docbuild ' + name)[:8]}0"


class Placeholders:
    def __init__(self, job: Job, declared: list[str]) -> None:
        """`declared` holds the `release` and `version` of conf.py."""
        self.job = job
        self._tokens: dict[str, Token] = {}
        self.declared = declared
        self.dates: list[tuple[str, str, str | None]] = []  # the arguments of `date`
        self._hash = re.compile(f"(?<![0-9a-f]){job.commit[:7]}[0-9a-f]*") if job.commit else None
        self._counts: dict[str, str] = {}
        self._locals: dict[str, str] = {}  # as in a dirty tree's `+g9bc97fc.d20240301`
        if job.release:
            self.stamp = self.release = job.release
            self._hash = None
            return
        lengths = (*range(7, 13), len(job.commit)) if job.commit else ()
        self._hashes = {
            job.commit[:n]: self._add(f"{_token('hash')[:13]}{n:02}0", job.commit[:n], "commit")
            for n in lengths
        }
        versions = [text for text in (job.version, *declared) if text and text.strip("0.")]
        for text in versions:
            found = _COUNT.match(text)
            # `1.0.post1` alone is a release; with a hash, the number counts commits.
            if found and (found[1].endswith("dev") or any(job.commit[:7] in other for other in versions)):
                token = TOKEN_MARK + str(int(digest(f"count {len(self._counts)}")[:8], 16))[:7]
                self._counts.setdefault(found[0], found[1] + self._add(token, found[2], "other"))
        for local in dict.fromkeys(text.partition("+")[2] for text in versions):
            if job.commit and job.commit[:7] in local:
                self._locals[f"+{local}"] = "+" + self._add(
                    _token(f"local {len(self._locals)}"), local, "other"
                )
        self.stamp = _stamp(versions[0] if versions else job.name, job.commit[:7], job.dirty)
        public, plus, local = self.stamp.partition("+")
        self.release = self.hide(public) + (plus + self._add(_token("local"), local, "other") if plus else "")
        self._add(self.release, self.stamp, "stamp")

    def _add(self, token: str, value: str, kind: Literal["stamp", "commit", "date", "other"]) -> str:
        self._tokens[token] = Token(token, value, kind)
        return token

    def date(self, name: str, pattern: str, language: str | None) -> str:
        """A token for the commit's date. With no `language`, `pattern` is the text itself."""
        from sphinx.util.i18n import format_date

        self.dates.append((name, pattern, language))
        return self._add(
            _token(name), format_date(pattern, language=language) if language else pattern, "date"
        )

    def hide(self, value: Any) -> Any:
        """`value` with tokens in its text. What needs none is returned as the same object."""
        if type(value) is str:
            for real, hidden in self._locals.items():
                value = re.sub(re.escape(real) + r"(?!\.?\w)", hidden, value) if real in value else value
            for real, hidden in self._counts.items():
                value = re.sub(re.escape(real) + r"(?!\d)", hidden, value) if real in value else value
            return (
                self._hash.sub(lambda found: self._hashes.get(found[0], found[0]), value)
                if self._hash
                else value
            )
        if type(value) in (list, tuple, dict):
            items = list(value.values() if type(value) is dict else value)
            hidden_items = [self.hide(item) for item in items]
            if any(new is not old for new, old in zip(hidden_items, items)):
                return type(value)(zip(value, hidden_items) if type(value) is dict else hidden_items)
        return value

    def _marks(self) -> list[bytes]:
        """Patterns for text that gives away this commit: its hash, and its count as in `dev12`."""
        counts = [re.escape(re.sub(r".*(?=dev|post)", "", real)) + r"(?!\d)" for real in self._counts]
        commit = [self.job.commit[:7] + r"[0-9a-f]*(\.d\d{8})?"] if self._hash else []
        return [mark.encode() for mark in commit + counts]

    def mentioned_in(self, data: bytes) -> bool:
        return any(re.search(mark, data) for mark in self._marks())

    def without_commit(self, data: bytes) -> bytes:
        """A generated `_version.py`, as it would be at any commit."""
        for mark in self._marks():
            data = re.sub(mark, b"", data)
        return data

    def tokens(self) -> list[Token]:
        """In the order to replace them: the whole stamp before its parts."""
        return sorted(self._tokens.values(), key=lambda each: (-len(each.token), each.token))


def _stamp(version: str, short: str, dirty: bool) -> str:
    local = [short] if short and short not in version else []
    local += ["dirty"] if dirty and "dirty" not in version else []
    return version + ("." if "+" in version else "+") + ".".join(local) if local else version
