"""Writes a build to one file, and reads it back where none of the project's code may run."""

import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from docbuild.errors import DocbuildError, UsageError
from docbuild.offline.archive import add
from docbuild.paths import is_html, walk
from docbuild.records import Build, Kind, Placeholder, Rendered, Revision
from docbuild.site import api_record, documents, limits, storage
from docbuild.site.documents import choice, field, text_table, texts
from docbuild.site.names import path_fault

MAX_BYTES = 4 << 30
MAX_FILES = 200_000
_MAX_RECORD_BYTES = 100 << 20
_MAX_PLACEHOLDERS = 32
_RECORD, _FILES = "bundle.json", "html/"


def write(build: Build, path: Path) -> None:
    """The same build gives the same bytes. An interruption leaves no file at `path`."""
    revision, rendered = build.revision, build.rendered
    files = sorted(walk(rendered.folder))
    _require_replaceable(path)
    record = {
        "revision": asdict(revision) | {"date": revision.date.isoformat()},
        "stamp": rendered.stamp,
        "title": rendered.title,
        "builder": rendered.builder,
        "front": rendered.front,
        "placeholders": [asdict(placeholder) for placeholder in rendered.placeholders],
        "sources": dict(sorted(rendered.sources.items())),
        **storage.packages_table(build.packages),
        "files": len(files),
        "search": rendered.search,
        "markdown": rendered.markdown,
        "left_out": rendered.left_out,
        "api": rendered.api and api_record.table(rendered.api),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".docbuild-") as folder:
        partial = Path(folder, "bundle")
        with zipfile.ZipFile(partial, "w") as archive:
            add(archive, _RECORD, documents.dump(record), level=1)
            for name in files:
                add(archive, _FILES + name, (rendered.folder / name).read_bytes(), level=1)
        partial.replace(path)


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(30 + len(_RECORD))
        # A bundle begins with a zip header and the record's name, even one that was cut short.
        if not start or start[30:] == _RECORD.encode():
            return
    raise UsageError("output-not-ours", f"{path} exists and is not a bundle.", "Give --bundle a new file.")


@contextmanager
def read(path: Path) -> Iterator[Build]:
    """The build in a bundle, unpacked while inside. What it says about its name is only a claim."""
    if not path.is_file():
        raise DocbuildError(
            "bad-bundle", f"There is no file {path}.", "Give the file that `html --bundle` wrote."
        )
    with tempfile.TemporaryDirectory(prefix="docbuild-bundle-") as folder:
        try:
            build = _unpack(path, Path(folder))
        except documents.NewerFormat as error:
            cause = f"A newer docbuild wrote {path}: {error}."
            raise DocbuildError("newer-bundle", cause, "Use the same docbuild in every job.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise _refused(path, f"it is truncated or damaged, or is not a bundle ({error})") from None
        except (ValueError, OverflowError) as error:
            raise _refused(path, str(error)) from None
        yield build


def _refused(path: Path, fault: str) -> DocbuildError:
    return DocbuildError(
        "bad-bundle",
        f"The bundle {path} is refused: {fault}.",
        "Make it again with `docbuild html --bundle`.",
    )


def _unpack(path: Path, folder: Path) -> Build:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("it is larger than 4 GiB")
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # zipfile never gives out more than a member's stated size, so these sums can be trusted.
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
            raise ValueError(f"it holds more than {MAX_FILES:,} files or 4 GiB")
        for member in members:
            _check(member)
        if _RECORD not in archive.namelist():
            raise ValueError(f"it has no {_RECORD}")
        record = documents.load(archive.read(_RECORD), _MAX_RECORD_BYTES)
        build = _build(record, folder)
        files = [member for member in members if member.filename != _RECORD and not member.is_dir()]
        if not any(is_html(one.filename) or one.filename == _FILES + build.rendered.front for one in files):
            raise ValueError("it has no pages")
        # A zip file's list of members has no checksum of its own.
        if len(files) < field(record, "files", int):
            raise ValueError("some of its files are missing")
        for member in files:
            target = folder / member.filename.removeprefix(_FILES)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    file.write(archive.read(member))
            except (FileExistsError, NotADirectoryError):
                raise ValueError(
                    f"{member.filename!r} is there twice, or differs only in case from another file"
                ) from None
    return build


def _check(member: zipfile.ZipInfo) -> None:
    name = member.filename
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise ValueError(f"{name!r} is a link or a special file")
    if fault := path_fault(name.removeprefix(_FILES).removesuffix("/") or "html"):
        raise ValueError(f"{name!r} {fault}")
    if name != _RECORD and not name.startswith(_FILES):
        raise ValueError(f"{name!r} is outside the folder of pages")
    if len(name) > 1000 or any(len(part.encode()) > 255 for part in name.split("/")):
        raise ValueError(f"{name!r:.80} has too long a name")
    if member.file_size > limits.MAX_FILE_BYTES:
        raise ValueError(f"{name!r} is larger than 100 MiB")
    packed = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.flag_bits & 1 or member.header_offset < 0 or not packed:
        raise ValueError(f"{name!r} is damaged, or packed in a way that docbuild does not write")


def _build(record: dict[str, Any], folder: Path) -> Build:
    claimed = field(record, "revision", dict)
    revision = Revision(
        kind=choice(claimed, "kind", get_args(Kind)),
        ref=_short(claimed, "ref"),
        name=_short(claimed, "name"),
        commit=_short(claimed, "commit"),
        date=datetime.fromisoformat(_short(claimed, "date")),
        version=_short(claimed, "version", "") or None,
        dirty=field(claimed, "dirty", bool, False),
    )
    if not storage.COMMIT.fullmatch(revision.commit) or revision.date.tzinfo is None:
        raise ValueError("its commit or that commit's date is not valid")
    rendered = Rendered(
        folder=folder,
        stamp=_short(record, "stamp"),
        placeholders=_placeholders(field(record, "placeholders", list)),
        title=re.sub(r"\s+", " ", field(record, "title", str))[:250],
        builder=choice(record, "builder", ("html", "dirhtml")),
        sources=text_table(record, "sources"),
        warnings=(),
        rebuilt={},
        front=_short(record, "front", "index.html"),
        search=field(record, "search", bool, False),
        markdown=field(record, "markdown", bool, False),
        left_out=texts(record, "left_out"),
        api=api_record.from_table(record["api"]) if record.get("api") else None,
    )
    return Build(revision, rendered, storage.packages_from(record))


def _short(table: object, key: str, default: str | None = None) -> str:
    text = field(table, key, str, default)
    if len(text) > 250 or re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"`{key}` is not one short line")
    return text


def _placeholders(tables: list[object]) -> tuple[Placeholder, ...]:
    kinds = "stamp", "commit", "date", "other"
    found = [Placeholder(_short(t, "token"), _short(t, "value"), choice(t, "kind", kinds)) for t in tables]
    # Values that hold tokens would multiply a file's size with each replacement.
    if len(found) > _MAX_PLACEHOLDERS or any(
        len(one.token) < 4 or any(one.token in other.value for other in found if other != one)
        for one in found
    ):
        raise ValueError("its placeholders are not ones that docbuild writes")
    return tuple(found)
