"""`make test-package`: each way of installing the Python package, with Debian's own tools."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import unittest
import zipfile
from pathlib import Path

from support import BIN, ROOT, Case, output_of

OFFLINE = "--no-build-isolation --no-index"
USE = """
import anekit, importlib.metadata, pathlib, sys
assert pathlib.Path(anekit.__file__).is_relative_to(sys.argv[2]), anekit.__file__
assert anekit.__version__ == importlib.metadata.version("anekit")
p = anekit.load(sys.argv[1])
p.tasks[0]["PE.Cfg.OpMode"] = "max"
print(p.run({"a": 2, "b": 3})["sum"].max())
"""


@unittest.skipUnless((ROOT / ".git").exists(), "this is no git checkout")
class Packaged(Case):
    def setUp(self):
        super().setUp()
        self.sh(f"git clone -q {ROOT} clone && {sys.executable} -m venv --system-site-packages env")

    @classmethod
    def setUpClass(cls):
        """pkg-config finds libyaml and nothing else, and their headers are errors."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        bare = Path(folder.name)
        found = output_of("pkg-config", "--variable=pcfiledir", "yaml-0.1").strip()
        (bare / "yaml-0.1.pc").symlink_to(f"{found}/yaml-0.1.pc")
        for header in "capstone/capstone.h", "libelf.h", "gelf.h", "readline/readline.h":
            (bare / header).parent.mkdir(exist_ok=True)
            (bare / header).write_text("#error this is not installed\n")
        cls.environment = {**os.environ, "PKG_CONFIG_LIBDIR": str(bare), "CPATH": str(bare),
                           "CFLAGS": "-O0", "PIP_NO_CACHE_DIR": "1"}

    def sh(self, command):
        result = subprocess.run(command, shell=True, cwd=self.dir, capture_output=True, text=True,
                                env=self.environment)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def assert_works(self, within="env"):
        self.assertEqual(self.sh("git -C clone status --short"), "")
        if within == "env":
            self.sh("rm -rf clone")
        self.write("use.py", USE)
        self.sh(f"cp {BIN.parent}/dumps/add.hwx .")
        self.assertEqual(self.sh(f"env/bin/python use.py add.hwx {self.dir / within}"), "3.0\n")
        self.sh("env/bin/aneonnx add.hwx -o add.onnx")
        self.assertIn(b"Add", self.read("add.onnx"))

    def test_the_checkout(self):
        self.sh(f"cd clone && ../env/bin/pip install {OFFLINE} .")
        self.assert_works()
        self.sh("env/bin/pip uninstall -y anekit")
        self.assertEqual(self.sh("find env -ipath '*ane[ko]*'"), "")

    def test_editable(self):
        self.sh(f"env/bin/pip install {OFFLINE} -e clone")
        self.assert_works("clone")

    def test_git_with_an_isolated_build(self):
        self.sh("env/bin/pip install --no-index --find-links /usr/share/python-wheels "
                f"git+file://{self.dir}/clone")
        self.assert_works()

    def test_a_wheel_from_the_sdist(self):
        self.sh("cd clone && ../env/bin/python -m build --no-isolation && cp dist/*.whl ..")
        wheel, = self.dir.glob("*.whl")
        platform = sysconfig.get_platform().replace("-", "_")
        self.assertRegex(wheel.name, rf"^anekit-[\d.]+-py3-none-{platform}\.whl$")
        with zipfile.ZipFile(wheel) as archive:
            names = set(archive.namelist())
            about = "".join(archive.read(name).decode() for name in names
                            if name.endswith(("/WHEEL", "/METADATA")))
        self.assertLessEqual({"anekit/py.typed", "anekit/libanekit.so", *(
            f"anekit/{path}" for path in self.sh("git -C clone ls-files regdb").split())}, names)
        self.assertIn("Root-Is-Purelib: false", about)
        self.assertRegex(about, r"(?m)^Requires-Dist: numpy[^;\n]*$")
        self.assertRegex(about, r"(?m)^Requires-Dist: onnx.*extra == .onnx.$")
        self.sh(f"env/bin/pip install --no-index {wheel}")
        self.assert_works()
