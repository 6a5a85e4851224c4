"""Gives a commit the compiled files of an earlier wheel, with the version that its own sdist states."""

import email
import os
import re
import shutil
import tarfile
from pathlib import Path
from typing import Any

from packaging.version import Version


def copy(earlier: Path, entry: Path) -> None:
    """Link the files that building made into a new entry."""
    for part in ("tree", "site", "bin"):
        if (earlier / part).is_dir():
            shutil.copytree(earlier / part, entry / part, copy_function=os.link)


def made_in(entry: Path) -> list[Path]:
    return [path for part in ("tree", "site", "bin") for path in (entry / part).rglob("*") if path.is_file()]


def renew(
    entry: Path, fields: dict[str, Any], commit: str, sdist: Path, folder: Path
) -> dict[str, Any] | None:
    """Bring the files and `fields` that were made for `commit` up to date with the sdist of `folder`.

    Returns None if the old version is in a file that only building can write again.
    """
    made = {path.relative_to(entry).as_posix(): path for path in made_in(entry)}
    with tarfile.open(sdist) as archive:
        content = {
            name: file.read()
            for member in archive
            if ((name := f"tree/{member.name.partition('/')[2]}") in made or name == "tree/PKG-INFO")
            and (file := archive.extractfile(member))
        }
    described = content.pop("tree/PKG-INFO").decode("utf-8", "replace")
    old, new = fields["version"], str(Version(email.message_from_string(described)["Version"]))
    marks = {commit[:7], *{old, Version(old).public} - {new, Version(new).public}} - {""}
    for name, path in made.items():
        source = folder / name.removeprefix("tree/")
        if name in content and not (source.is_file() and source.read_bytes() == content[name]):
            path.unlink()
            path.write_bytes(content[name])
        elif any(mark.encode() in data for data in [path.read_bytes()] for mark in marks):
            return None
    if any(f"=={mark}" in repr([fields["requires"], fields["extras"]]) for mark in marks):
        return None
    head = re.sub(
        r"(?m)^Version: .*", f"Version: {new}", fields["info"]["METADATA"].partition("\n\n")[0], count=1
    )
    metadata = head.rstrip("\n") + "\n" + (f"\n{body}" if (body := described.partition("\n\n")[2]) else "")
    return fields | {"version": new, "info": fields["info"] | {"METADATA": metadata}}
