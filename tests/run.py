"""Runs every test, or those named, a class to each processor, and ends with a line of counts.

With ANE_REQUIRE_CORPUS set, a missing corpus is a failure instead of a reason to skip.
"""

import collections
import concurrent.futures
import multiprocessing
import os
import signal
import sys
import unittest

import support

CLASSES = collections.defaultdict(unittest.TestSuite)


def sort_into_classes(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            sort_into_classes(test)
        else:
            CLASSES[type(test).__module__, type(test).__name__].addTest(test)


def run_class(key):
    """How many passed, the report of each that failed, and why any were skipped."""
    result = CLASSES[key].run(unittest.TestResult())
    reports = collections.defaultdict(str)
    for test, trace in result.failures + result.errors:
        # Several subtests of one test may fail.
        reports[getattr(test, "test_case", test).id()] += f"\n{'=' * 70}\nFAIL: {test}\n{trace}"
    skips = {getattr(test, "test_case", test).id(): reason for test, reason in result.skipped}
    passed = max(result.testsRun - len(reports.keys() | skips.keys()), 0)
    return passed, list(reports.values()), list(skips.values())


def main(names):
    # In the background or under nohup these are ignored, and the commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

    loader = unittest.defaultTestLoader
    sort_into_classes(loader.loadTestsFromNames(names) if names
                      else loader.discover(support.ROOT / "tests"))
    passed, reports, skips = 0, [], collections.Counter()
    fork = multiprocessing.get_context("fork")  # so that the workers have CLASSES
    with concurrent.futures.ProcessPoolExecutor(mp_context=fork) as pool:
        for npassed, failures, reasons in pool.map(run_class, CLASSES):
            print("." * npassed + "F" * len(failures) + "s" * len(reasons), end="", flush=True)
            passed += npassed
            reports += failures
            skips.update(reasons)
    print("".join(reports))
    for reason, count in skips.items():
        print(f"Skipped {count}: {reason}")
    failed = len(reports)
    if os.environ.get("ANE_REQUIRE_CORPUS"):
        failed += skips.pop(support.NO_CORPUS, 0)
    skipped = sum(skips.values())
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
