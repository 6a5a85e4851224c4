"""Is loaded by each Python of a job, which may have been started by its full path and not by its stand-in."""

import os
import sys

_commands = os.environ.get("DOCBUILD_STAND_INS", "")
_words = getattr(sys, "orig_argv", [])[1:]
if _commands and _words[:2] in (["-m", "sphinx"], ["-m", "pip"]) and "DOCBUILD_REAL" not in os.environ:
    os.execv(f"{_commands}/python", ["python", *_words])
_paths = f"{_commands}/../paths"
if os.path.exists(_paths):  # The job has installed a folder of the checkout.
    with open(_paths, encoding="utf-8") as _file:
        sys.path[:0] = [line for line in _file.read().splitlines() if line not in sys.path]
