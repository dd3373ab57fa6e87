"""Runs every test, or those named, and ends with a line of counts.

With ANE_REQUIRE_CORPUS set, a missing corpus is a failure instead of a reason to skip.
"""

import os
import sys
import unittest

import support


def main(names):
    loader = unittest.defaultTestLoader
    suite = loader.loadTestsFromNames(names) if names else loader.discover(support.ROOT / "tests")
    result = unittest.TextTestRunner(stream=sys.stdout).run(suite)

    # Several subtests of one test may fail.
    failed = len({getattr(test, "test_case", test) for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    passed = result.testsRun - failed - skipped
    if any(reason == support.NO_CORPUS for _, reason in result.skipped):
        print(f"The corpus tests were skipped: there is no {support.CORPUS}.")
        if os.environ.get("ANE_REQUIRE_CORPUS"):
            failed, skipped = failed + skipped, 0
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
