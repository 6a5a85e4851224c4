"""Reads and validates `docbuild.toml` or `[tool.docbuild]` into one frozen object."""

import dataclasses
import difflib
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Any, Self

import tomli
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from docbuild.errors import DocbuildError, UsageError
from docbuild.progress import log
from docbuild.text import decode

PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
MAX_BYTES = 1 << 20
_MAX_DEPTH = 20


@dataclass(frozen=True)
class Settings:
    """The settings, under their documented names with `_` for `-`."""

    docs: str | None = None
    modules: tuple[str, ...] = ()
    theme: str = "pytorch_sphinx_theme"
    builder: str | None = None
    python: str | None = None
    install: tuple[str, ...] | None = None
    resolve_date: str | None = None  #: An ISO date or time, or "today".
    conda: str | bool = True  #: A file, or whether to look for one.
    programs: tuple[str, ...] | None = None
    readthedocs: bool = True
    prepare: tuple[str, ...] = ()
    tags: tuple[str, ...] | None = None
    workdir: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    sphinx: Mapping[str, Any] = field(default_factory=dict)
    allow_failed_imports: bool = False
    timeout: int = 4 * 3600
    search: str | None = None
    markdown: bool | None = None
    downloads: tuple[str, ...] | None = None
    branch: str = "gh-pages"
    remote: str = "origin"
    prefix: str = ""
    url: str | None = None
    root: str = "redirect"
    name: str = "{version}"
    stamp: str = "inline"
    aliases: str = "copy"
    stable_aliases: tuple[str, ...] = ()
    history: bool = True
    head: str = ""
    redirects: Mapping[str, str] = field(default_factory=dict)
    templates: str | None = None
    check_ignore: tuple[str, ...] = ()
    check_terms: Mapping[str, str] = field(default_factory=dict)
    check_output: bool = False
    check_since: bool = False
    check_timeout: int = 20
    overrides: tuple[tuple[SpecifierSet, Mapping[str, Any]], ...] = ()

    def with_flags(self, **flags: object) -> Self:
        """These settings under the command line's; None means that a flag was not given."""
        given = {key: value for key, value in flags.items() if value is not None}
        return dataclasses.replace(self, **_read(given, _KEYS, "the command line"))

    def downloads_or(self, formats: Iterable[str]) -> tuple[str, ...]:
        """The kinds of download, where the recipe asks for `formats`."""
        return tuple(formats if self.downloads is None else self.downloads)

    def for_version(self, version: str | None) -> Self:
        """These settings with the `overrides` that match a release's version."""
        try:
            release = Version(version or "")
        except InvalidVersion:
            return self
        chosen = self
        for versions, values in self.overrides:
            # By PEP 440 `<2` leaves out 2.0rc1, which is what people mean here too.
            if versions.contains(release, prereleases=True):
                chosen = dataclasses.replace(chosen, **values)
        return chosen


def load(folder: Path) -> Settings:
    """The settings of the project in `folder`."""
    own, shared = folder / "docbuild.toml", folder / "pyproject.toml"
    text = _text_of(shared) if shared.is_file() else ""
    if own.is_file():
        if re.search(r"(?m)^\s*\[+\s*tool\.docbuild\b", text):
            log.warning(f"The settings come from {own.name}; those in {shared.name} are not read.")
        table = _parse(_text_of(own), own.name)
        if list(table) == ["tool"]:  # As copied from pyproject.toml.
            table = _tool_table(table, own.name) or table
        return parse(table, own.name)
    # A fault elsewhere in that file is for the packaging tools to report.
    if "docbuild" in text:
        return parse(_tool_table(_parse(text, shared.name), shared.name), shared.name)
    return Settings()


def parse(table: object, origin: str) -> Settings:
    """Validate a table of settings. `origin` names its file in messages."""
    values = _read(table, _KEYS | {"check": _table, "overrides": _tables}, origin)
    check = _read(values.pop("check", {}), _CHECK_KEYS, f"`check` of {origin}")
    overrides = tuple(_override(item, f"`overrides` of {origin}") for item in values.pop("overrides", ()))
    return Settings(**values, **{f"check_{key}": value for key, value in check.items()}, overrides=overrides)


def check_builder(name: str) -> str:
    """The builder that a project's recipe names, if docbuild can publish its pages."""
    if name not in ("html", "dirhtml"):
        raise DocbuildError(
            "unsupported-builder",
            f"The project's recipe uses the builder {name!r:.60}; docbuild publishes `html` and `dirhtml`.",
            'Set `builder = "html"` to build one page for each source file.',
        )
    return name


def _text_of(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(
            "bad-settings", f"{path.name} is larger than 1 MiB.", "Move what is not settings out of it."
        )
    return decode(path.read_bytes())


def _parse(text: str, origin: str) -> dict[str, Any]:
    try:
        # Decimal keeps `python = 3.10` from turning into 3.1.
        return tomli.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        # Escaped, so that a curly quote or a non-breaking space pasted from a web page shows.
        place = re.search(r"at line (\d+)", str(error))
        line = ascii(text.split("\n")[int(place[1]) - 1][:200])[1:-1].replace("\\\\", "\\") if place else ""
        raise UsageError(
            "bad-settings",
            f"{origin} is not valid TOML: {error}.",
            "Correct that line. Text needs plain quotes, and a path with backslashes needs 'single quotes'.",
            line,
        ) from error


def _tool_table(document: dict[str, Any], origin: str) -> Any:
    tool = document.get("tool", {})
    if not isinstance(tool, dict):
        return tool
    for place, table in (("tool.", tool), ("tools.", document.get("tools")), ("", document)):
        for name in table if isinstance(table, dict) else ():
            if re.fullmatch(r"(?i)(sphinx.)?docbuild", name) and place + name != "tool.docbuild":
                cause = f"`[{place}{name}]` in {origin} would not be read."
                raise UsageError("bad-settings", cause, "Call that table `[tool.docbuild]`.")
    return tool.get("docbuild", {})


def _read(table: object, readers: Mapping[str, Callable[[Any], Any]], origin: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(
            "bad-settings", f"The settings in {origin} are not a table.", "Write `key = value` lines."
        )
    values = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key not in readers:
            raise UsageError(
                "bad-settings", f"`{written}` in {origin} is not a setting.", _nearest(key, readers)
            )
        if key in values:
            raise UsageError("bad-settings", f"`{written}` is set twice in {origin}.", "Keep one spelling.")
        if _is_deeper(value, _MAX_DEPTH):
            cause = f"`{written}` in {origin} is nested more than {_MAX_DEPTH} deep."
            raise UsageError("bad-settings", cause, "Put quotes around keys that hold dots.")
        try:
            values[key] = readers[key](value)
        except ValueError as error:
            cause = f"`{written}` in {origin} cannot be {_plain(value)!r:.200}."
            raise UsageError("bad-settings", cause, f"Give {error}.") from None
    return values


def _is_deeper(value: object, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(item, depth - 1) for item in inner)


def _nearest(key: str, known: Iterable[str]) -> str:
    if key in _KEYS:
        return "It belongs with the general settings: move it above that table's heading."
    if key in _CHECK_KEYS:
        return "It belongs in the table `check`."
    names = [name.replace("_", "-") for name in known]
    close = difflib.get_close_matches(key.lower().replace("_", "-"), names, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"The settings here are: {', '.join(names)}."


def _override(table: dict[str, Any], origin: str) -> tuple[SpecifierSet, dict[str, Any]]:
    values = _read(table, _BUILD_KEYS | {"versions": _versions}, origin)
    if "versions" not in values:
        raise UsageError("bad-settings", f"A table in {origin} has no `versions`.", 'Add one such as "<2".')
    return values.pop("versions"), values


# Each reader below returns the clean value, or raises ValueError with what it wanted.


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("text in quotes")
    return value


def _matching(pattern: str, wanted: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        text = str(value).strip() if isinstance(value, str | Decimal | int) else "\0"
        if "\0" in text or not re.fullmatch(pattern, text):
            raise ValueError(wanted)
        return text

    return read


def _one_of(*choices: str) -> Callable[[object], str]:
    read = _matching(f"(?i){'|'.join(choices)}", " or ".join(f'"{choice}"' for choice in choices))
    return lambda value: read(value).lower()


def _list_of(read: Callable[[object], str]) -> Callable[[object], tuple[str, ...]]:
    return lambda value: tuple(map(read, value if isinstance(value, list) else [value]))


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("a table")
    return value


def _tables(value: object) -> list[dict[str, Any]]:
    return [_table(item) for item in (value if isinstance(value, list) else [value])]


def _text_table(value: object) -> dict[str, str]:
    table = _table(value)
    if any(isinstance(item, dict | list) or not key or "\0" in f"{key}{item}" for key, item in table.items()):
        raise ValueError('a table of text, with quotes around keys that hold a dot: "old.html" = "new.html"')
    return {key: str(item).lower() if isinstance(item, bool) else str(item) for key, item in table.items()}


def _variables(value: object) -> dict[str, str]:
    table = _text_table(value)
    if any("=" in name for name in table):
        raise ValueError('a table such as { MPLBACKEND = "agg" }')
    return table


def _redirects(value: object) -> dict[str, str]:
    return {old.replace("\\", "/"): new.replace("\\", "/") for old, new in _text_table(value).items()}


def _switch(value: object) -> bool:
    return _matching("(?i)true|false", "true or false")(value).lower() == "true"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, str | int) else str(value)


def _folder(value: object) -> str:
    path = PurePosixPath(_text(value).strip().replace("\\", "/"))
    if path.is_absolute() or re.match(r"[A-Za-z]:", str(path)) or re.search(r"[\x00-\x1f]", str(path)):
        raise ValueError("a relative path with forward slashes, such as docs/source")
    return str(path)


def _prefix(value: object) -> str:
    path = PurePosixPath(_folder(_text(value).strip().lstrip("/\\")))
    if any(part.lower() in ("..", ".git") for part in path.parts):
        raise ValueError("a folder inside the publishing branch, such as docs")
    return "/".join(path.parts)


def _command(value: object) -> str:
    return shlex.join(map(_text, value)) if isinstance(value, list) else _text(value)


def _date(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    text = _matching(r"today|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?", 'a date such as 2021-03-01, or "today"')(value)
    try:
        if text != "today":
            datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("a date that exists, as year-month-day") from None
    return text


def _url(value: object) -> str:
    wanted = "an address such as https://example.org/docs/"
    return _matching(r"https?://[^\s/@?#]+(/[^\s?#]*)?", wanted)(value).rstrip("/") + "/"


def _versions(value: object) -> SpecifierSet:
    text = _matching(".+", 'a range such as "<2"')(value)
    try:
        return SpecifierSet(f"=={text}" if text[0].isdigit() else text)
    except ValueError:
        raise ValueError('a range such as "<2" or ">=1.2,<1.5"') from None


_BUILD_KEYS: dict[str, Callable[[Any], Any]] = {
    "docs": _folder,
    "modules": _list_of(_matching(r"\w+(\.\w+)*", "a list of module names, such as lib.nn")),
    "theme": _matching(r"[\w.-]+", "the name of a Sphinx theme"),
    "builder": _one_of("html", "dirhtml"),
    "python": _matching(r"[23]\.[0-9]{1,2}(\.[0-9]{1,3})?", 'a version such as "3.12"'),
    "install": _list_of(_text),
    "resolve_date": _date,
    "conda": lambda value: value if isinstance(value, bool) else _folder(value),
    "programs": _list_of(
        _matching(r"\w[\w.-]*( *[<>=!~]=?[\w.*,<>=!|+ -]+)?", 'conda-forge packages, such as ["pandoc>=3"]')
    ),
    "readthedocs": _switch,
    "prepare": _list_of(_command),
    "tags": _list_of(_matching(r"[^\s-]\S*", 'a list of Sphinx tags, such as ["public"]')),
    "workdir": _folder,
    "env": _variables,
    "pass_env": _list_of(_text),
    "sphinx": lambda value: _plain(_table(value)),
    "allow_failed_imports": _switch,
    "timeout": lambda value: int(_matching(r"[1-9]\d{0,6}", "a number of seconds")(value)),
    "search": _one_of("theme", "instant"),
    "markdown": _switch,
    "downloads": _list_of(_one_of("zip", "epub", "pdf")),
}
_KEYS: dict[str, Callable[[Any], Any]] = _BUILD_KEYS | {
    "branch": _matching(r"[^\s-]\S*", "the name of a branch"),
    "remote": _matching(r"[^-].*", "the name or address of a remote"),
    "prefix": _prefix,
    "url": _url,
    "root": _one_of("redirect", "stable"),
    "name": _matching(
        r"[\w.+-]*(\{(version|major|minor|patch|micro)\}[\w.+-]*)+",
        "a pattern of {version}, {major}, {minor} and {patch}",
    ),
    "stamp": _one_of("inline", "shared"),
    "aliases": _one_of("copy", "redirect"),
    "stable_aliases": _list_of(_text),
    "history": _switch,
    "head": _text,
    "redirects": _redirects,
    "templates": _folder,
}
_CHECK_KEYS: dict[str, Callable[[Any], Any]] = {
    "ignore": _list_of(_text),
    "terms": _text_table,
    "output": _switch,
    "since": _switch,
    "timeout": _BUILD_KEYS["timeout"],
}
