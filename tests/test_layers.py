"""Includes point one way, as the table of docs/architecture.md says."""

import re
import unittest

from support import ROOT


class Layers(unittest.TestCase):
    def test_includes(self):
        rows = re.findall(r"^\| `((?:lib/)?\w+)` \|([^|]*)\|",
                          (ROOT / "docs/architecture.md").read_text(), re.M)
        below = {}
        for folder, stands_on in rows:
            name = folder.rpartition("/")[2]
            below[name] = {name}.union(*(below[n] for n in re.findall(r"\w+", stands_on)))
        self.assertEqual({folder for folder, _ in rows} - {"disasm", "tools"},
                         {f"lib/{path.name}" for path in (ROOT / "lib").iterdir()})
        for folder, _ in rows:
            for path in (ROOT / folder).rglob("*.[ch]"):
                included = set(re.findall(r'#include "(\w+)/', path.read_text())) & below.keys()
                self.assertLessEqual(included, below[folder.rpartition("/")[2]], path)
