"""Starts the guest under a name of its own, so that it can document docbuild itself."""

import importlib
import importlib.util
import os
import sys

folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(folder)]
spec = importlib.util.spec_from_file_location("docbuild_guest", os.path.join(folder, "__init__.py"))
assert spec is not None
sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
# Where multiprocessing does not fork, as on macOS and Windows, it runs this file in each new process.
if __name__ == "__main__":
    importlib.import_module("docbuild_guest.channel").main()
