"""Builds that start side by side all find uv."""

import subprocess
import sys

# The pause widens the moment in which Python's table of build variables is half filled.
SIDE_BY_SIDE = """
import sysconfig, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
usual, sysconfig._CONFIG_VARS, sysconfig._CONFIG_VARS_INITIALIZED = sysconfig._init_posix, None, False
sysconfig._init_posix = lambda table: (time.sleep(0.3), usual(table))

from docbuild.environment.install import uv
from docbuild.settings import Settings

with ThreadPoolExecutor(4) as pool:
    print(*pool.map(lambda _: uv.run("--version", settings=Settings(), cwd=Path()).status, range(4)))
"""


def test_the_first_runs_of_uv_may_be_at_the_same_time(tmp_path):
    done = subprocess.run([sys.executable, "-c", SIDE_BY_SIDE], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "0 0 0 0\n", done.stderr
