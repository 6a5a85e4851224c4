"""Keeps the clock, memory addresses and this machine's folders out of the pages."""

from __future__ import annotations

import datetime
import dis
import os
import re
import sys
import time
import types
from contextlib import suppress
from typing import Any, Callable, ContextManager

from ..digests import MEMORY_ADDRESS
from ..job import Job
from ..sphinx_api import interpreter, startup

_ADDRESS_IN_REPR = re.compile(rf"(?: at| @)? ?\b({MEMORY_ADDRESS})\b")
_TEXT_FILES = (".html", ".js", ".json", ".txt", ".css", ".svg", ".xml", ".ipynb")


def commit_time(job: Job, asked: Callable[[], None]) -> ContextManager[None]:
    """Make it the time of the commit for conf.py. `asked` hears when it wants more than the year."""
    moment = time.gmtime(job.epoch)

    def noted(clock: Callable[..., Any]) -> Callable[..., Any]:
        def reading(*args: Any, **kwargs: Any) -> Any:
            # The caller's next instruction shows whether it takes only the year, as for a copyright.
            caller = sys._getframe(1)
            following = next(
                step for step in dis.get_instructions(caller.f_code) if step.offset > caller.f_lasti
            )
            if following.argval not in ("year", "tm_year") and args != ("%Y",):
                asked()
            return clock(*args, **kwargs)

        return reading

    class StandIn(type):
        """Makes a subclass that passes for its base, and makes instances of the base."""

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, cls.__mro__[1])

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return cls.__mro__[1](*args, **kwargs)

    def now(tz: datetime.tzinfo | None = None) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(job.epoch, tz) if tz else datetime.datetime(*moment[:6])

    def copy(module: types.ModuleType, **changes: Any) -> types.ModuleType:
        stand_in = types.ModuleType(module.__name__)
        vars(stand_in).update(vars(module), **changes)
        return stand_in

    frozen = {
        "datetime": copy(
            datetime,
            date=StandIn("date", (datetime.date,), {"today": staticmethod(noted(lambda: now().date()))}),
            datetime=StandIn(
                "datetime",
                (datetime.datetime,),
                dict.fromkeys(("now", "today", "utcnow"), staticmethod(noted(now))),
            ),
        ),
        "time": copy(
            time,
            strftime=noted(lambda pattern, when=moment: time.strftime(pattern, when)),
            gmtime=noted(lambda seconds=job.epoch: time.gmtime(seconds)),
            localtime=noted(lambda seconds=job.epoch: time.gmtime(seconds)),
            asctime=noted(lambda when=moment: time.asctime(when)),
            ctime=noted(lambda seconds=job.epoch: time.asctime(time.gmtime(seconds))),
        ),
    }
    return interpreter.substitute_modules(os.path.join(job.conf, "conf.py"), frozen)


def scrub_repr(job: Job, text: str) -> str:
    def drop_if_real(found: re.Match[str]) -> str:
        # Small and large objects live in two regions of memory; a constant such as a mask is far from both.
        number, small, large = int(found[1], 16), id(found), id(Job)
        is_real = number > 1 << 32 and min(abs(number - small), abs(number - large)) < 1 << 36
        return "" if is_real else found[0]

    return _ADDRESS_IN_REPR.sub(drop_if_real, without_folders(job, text))


def without_folders(job: Job, text: str) -> str:
    """`text` with the paths into the checkout and the cache made relative."""
    for folder, separator in job.own_folders:
        if folder in text:
            text = text.replace(folder + separator, "").replace(folder, ".")
    return text


def scrub_tree(job: Job, tree: Any) -> None:
    """Remove folders from a page before their words reach the search index. A list of to-dos shows some."""
    from docutils import nodes

    for node in startup.find_all(tree, nodes.Text):
        if os.sep in node and without_folders(job, str(node)) != node:
            # Sphinx highlights a block only while its text equals its source.
            node.parent.rawsource = without_folders(job, node.parent.rawsource)
            node.parent.replace(node, nodes.Text(without_folders(job, str(node))))


def scrub_file(job: Job, path: str) -> bytes:
    """Remove folders and times from a file that a template or an extension wrote, and return its content."""
    with open(path, "rb") as file:
        data = file.read()
    scrubbed = data
    if path.endswith(_TEXT_FILES):
        text = data.decode("utf-8", "surrogateescape")
        relative = without_folders(job, text)
        if relative is not text:
            scrubbed = relative.encode("utf-8", "surrogateescape")
    elif path.endswith(".pdf"):  # matplotlib puts the commit's time there.
        made = time.strftime("/CreationDate (D:%Y%m%d%H%M%S", time.gmtime(job.epoch))
        scrubbed = data.replace(made.encode(), b"/CreationDate (D:19800101000000")
    if scrubbed != data:
        os.unlink(path)  # it may be a link into the store
        with open(path, "wb") as file:
            file.write(scrubbed)
    return scrubbed


def site_files(job: Job) -> list[str]:
    """The files that Sphinx wrote. Its `.buildinfo`, a digest of paths and placeholders, is removed."""
    for name in (".buildinfo", ".buildinfo.bak"):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(job.html, name))
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(job.html) for name in names)
    return list(filter(os.path.isfile, paths))  # A link may lead nowhere.
