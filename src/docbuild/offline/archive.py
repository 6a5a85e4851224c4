"""Writes zip files that hold nothing of the clock or the machine."""

import io
import stat
import zipfile
from collections.abc import Iterable


def add(archive: zipfile.ZipFile, name: str, data: bytes, level: int = 6) -> None:
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, (stat.S_IFREG | 0o644) << 16
    archive.writestr(member, data, zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED, level or None)


def packed(files: Iterable[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files:
            add(archive, name, data, 0 if name == "mimetype" else 6)  # An ePub is known by that one's bytes.
    return buffer.getvalue()
