"""Keeps the secrets that `pass-env` gives a build out of the site, and out of the cache that CI uploads."""

import base64
import html
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from docbuild import cache, process
from docbuild.content import inventory
from docbuild.errors import DocbuildError
from docbuild.paths import is_html, walk
from docbuild.progress import log
from docbuild.records import Checkout, Workspace
from docbuild.settings import Settings

_TAG = re.compile(rb"</?(?:span|wbr)\b[^<>]*>")
# What Sphinx's smart quotes make of prose.
_AS_TYPED = {0x2013: "--", 0x2014: "---", 0x2026: "...", 0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}
# Besides the checkout's own entry, these hold what the project's code has written.
_BUILT_KINDS = ("libraries", "builds")


def refuse_in_site(folder: Path, ready: Workspace) -> None:
    secrets = _Secrets(ready.settings)
    for path in sorted(walk(folder)) if secrets.forms else ():
        if name := secrets.found_in(folder / path):
            # The pages in the cache may spell it in ways that no search finds.
            cache.remove(ready.checkout.root.with_name("pages"))
            raise DocbuildError(
                "secret-in-output",
                f"{path} holds the value of {name}, which `pass-env` lets into the build.",
                "Keep it out of the docs: autodoc shows default values, so read it inside the function. "
                "If the value is meant to be public, set it in `env` instead.",
            )


@contextmanager
def kept_out_of_cache(checkout: Checkout, settings: Settings) -> Iterator[None]:
    """On the way out, remove what builds have left in the cache that holds a secret."""
    secrets, home = _Secrets(settings), checkout.root.parent
    # A killed build leaves its mark, and the next one looks that far back.
    mark = home / "unswept"
    if secrets.forms and not mark.exists():
        mark.touch()
    try:
        yield
    finally:
        if secrets.forms:
            _sweep(home, secrets, mark.stat().st_mtime_ns)
            mark.unlink()


def _sweep(home: Path, secrets: "_Secrets", since: int) -> None:
    built = (entry for kind in _BUILT_KINDS for entry in (cache.root() / cache.FORMAT / kind).glob("*/"))
    lost = set()
    for entry in (home, *(entry for entry in built if entry.stat().st_mtime_ns >= since)):
        for path in list(walk(entry)):
            with suppress(FileNotFoundError):
                if (entry / path).stat().st_mtime_ns >= since and (name := secrets.found_in(entry / path)):
                    # A record of pages is of no use without all its parts. Other entries notice a gap.
                    is_record = path.startswith("pages/")
                    cache.remove(entry / ("pages" if is_record else path))
                    lost |= {name} if is_record or entry != home else set()
    if lost:
        log.warning(
            f"The build put the value of {', '.join(sorted(lost))} in a warning or a file, "
            "so the cache does not keep its results."
        )


class _Secrets:
    def __init__(self, settings: Settings) -> None:
        passed = process.passed_secrets(settings.pass_env)
        #: Each way to spell a secret, in lower case as the search index has it, with its variable.
        self.forms = {
            os.fsencode(form).lower(): name
            for name, secret in passed.items()
            if name not in settings.env
            for form in _spellings(secret)
        }

    def found_in(self, file: Path) -> str | None:
        """The variable whose value the file holds, if any."""
        texts = (data.lower() for data in _contents(file))
        return next((name for text in texts for form, name in self.forms.items() if form in text), None)


def _spellings(secret: str) -> set[str]:
    forms = {secret, html.escape(secret), json.dumps(secret)[1:-1], quote(os.fsencode(secret), safe="")}
    # These outlast any quoting and wrapping, of a token as of a key file.
    forms.update(run for run in re.findall(r"[A-Za-z0-9]{20,}", secret) if not run.isalpha())
    # As in an Authorization header, where it may start at any of three places in a group.
    for shift in range(3):
        forms.add(base64.b64encode(bytes(shift) + os.fsencode(secret)).decode().rstrip("=")[2 * shift : -1])
    return forms


def _contents(file: Path) -> Iterator[bytes]:
    """A file's bytes, and what a reader of its format would see."""
    data = file.read_bytes()
    yield data
    if is_html(file.name):
        yield _TAG.sub(b"", data).decode("utf-8", "replace").translate(_AS_TYPED).encode()
    with suppress(zlib.error, zipfile.BadZipFile, RuntimeError, EOFError):
        if header := inventory.HEADER.match(data):
            yield zlib.decompress(data[header.end() :])
        elif data.startswith(b"\x1f\x8b"):
            yield zlib.decompress(data, zlib.MAX_WBITS + 16)
        elif data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                yield from map(archive.read, archive.infolist())
