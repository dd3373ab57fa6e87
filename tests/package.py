"""The Python package of this build. Its tests start with `from package import anekit`."""

import os
import sys
import unittest

from support import BIN

FOLDER = BIN.parent / "python"
PYTHON = FOLDER / "python"  # runs an interpreter that can import the package

if "ANE_EMULATED" in os.environ:
    raise unittest.SkipTest("this Python cannot load a library for another processor")

# The commands bring their own sanitizers.
for setting in "LD_PRELOAD", "LSAN_OPTIONS":
    os.environ.pop(setting, None)

sys.path.insert(0, str(FOLDER))
try:
    import anekit  # noqa: F401
except ImportError as error:
    if error.name != "numpy" and "san_" not in str(error):
        raise
    raise unittest.SkipTest("there is no NumPy" if error.name else
                            "the sanitized package has a run of its own") from None
