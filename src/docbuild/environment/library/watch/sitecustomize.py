"""Is loaded by each Python of a wheel's build, and notes the files that it reads other than to copy them."""

import os
import sys

_COPIERS = ("shutil", "file_util", "zipfile", "tarfile", "wheel", "wheelfile")


def _watch(tree: str, log: str) -> None:
    seen = set()

    def hook(event: str, arguments: "tuple[object, ...]") -> None:
        if event != "open" or not isinstance(arguments[0], (str, bytes, os.PathLike)):
            return
        try:
            path = os.path.abspath(os.fsdecode(arguments[0]))
            frame = sys._getframe().f_back
        except (OSError, ValueError):
            return
        if path in seen or not path.startswith(tree):
            return
        while frame and "pathlib" in frame.f_code.co_filename:
            frame = frame.f_back
        name = frame.f_globals.get("__name__", "") if frame else ""
        if not name.endswith(_COPIERS):
            seen.add(path)
            note(path[len(tree) :])

    def note(line: str) -> None:
        with open(log, "ab") as file:
            file.write(os.fsencode(line) + b"\0")

    note("")
    sys.addaudithook(hook)


if hasattr(sys, "addaudithook") and "DOCBUILD_WATCHED" in os.environ:
    _work = os.environ["DOCBUILD_WATCHED"]
    _watch(os.path.join(_work, "tree", ""), os.path.join(_work, "read"))
