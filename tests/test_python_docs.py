"""Runs the Python in the manual: ```pycon blocks as doctests, and a ```python block, whose output
is the ```text block after it. The blocks of a page share their variables."""

import contextlib
import doctest
import io
import os

from package import anekit

import numpy as np

from support import BIN, ROOT, Case
from test_docs import blocks


class Manual(Case):
    def run_page(self, name):
        (self.dir / "build").symlink_to(BIN.parent)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)
        variables, found, report = {"anekit": anekit, "np": np}, blocks(ROOT / name), io.StringIO()
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        for index, (language, text) in enumerate(found):
            if language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    exec(text, variables)
                self.assertEqual(("text", output.getvalue()), found[index + 1])
            elif language == "pycon":
                test = doctest.DocTestParser().get_doctest(text, variables, name, None, None)
                runner.run(test, out=report.write, clear_globs=False)
                variables = test.globs
        self.assertEqual(report.getvalue(), "")
        self.assertGreater(runner.tries, 0)

    def test_the_guide(self):
        self.run_page("docs/python.md")

    def test_the_reference(self):
        self.run_page("docs/reference/python.md")
