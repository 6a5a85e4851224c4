"""Python runs this at its start in each kernel or other process that an example starts."""

import importlib
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_GUEST = os.path.dirname(os.path.dirname(_HERE))


def _join() -> None:
    from importlib import util

    spec = util.spec_from_file_location("docbuild_guest", os.path.join(_GUEST, "__init__.py"))
    assert spec
    sys.modules[spec.name] = util.module_from_spec(spec)
    importlib.import_module("docbuild_guest.tracking.recorder").join(os.environ["DOCBUILD_EXAMPLE_LOG"])


sys.path[:] = [path for path in sys.path if path != _HERE]
if hasattr(sys, "addaudithook") and "DOCBUILD_EXAMPLE_LOG" in os.environ:
    _join()
_this = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)  # the one that this file hides, if there is one
except ModuleNotFoundError:
    sys.modules[__name__] = _this
