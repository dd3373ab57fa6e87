"""Builds libanekit with make, and puts it and the register database into the package."""

import os
import pathlib
import re
import shutil
import subprocess

import setuptools
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

BUILD = pathlib.Path("build-pip")


class Distribution(setuptools.Distribution):
    def has_ext_modules(self) -> bool:
        return True


class BuildPackage(build_py):
    def run(self) -> None:
        # What an earlier build left would go into the wheel, though its source may be gone.
        package = pathlib.Path("python" if self.editable_mode else self.build_lib, "anekit")
        shutil.rmtree(package / "regdb" if self.editable_mode else package, ignore_errors=True)
        super().run()
        try:
            subprocess.run([os.environ.get("MAKE", "make"), f"-j{os.cpu_count() or 1}",
                            f"BUILD={BUILD}", f"PACKAGE_DATA={package}", "package-data"],
                           env={**os.environ, "MAKEFLAGS": ""}, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise ExecError("building libanekit needs a C compiler, GNU make, pkg-config and "
                            f"libyaml's headers (on Debian, libyaml-dev): {error}") from None


# The class is in `wheel` or in setuptools, depending on their versions.
class BuildWheel(Distribution().get_command_class("bdist_wheel")):
    def get_tag(self) -> tuple[str, str, str]:
        """The library is for one platform, but it is not linked to Python."""
        return "py3", "none", super().get_tag()[2]


setuptools.setup(
    version=re.findall(r"^VERSION = (.*)", pathlib.Path("Makefile").read_text(), re.M)[0],
    distclass=Distribution,
    cmdclass={"build_py": BuildPackage, "bdist_wheel": BuildWheel},
    options={"build": {"build_base": str(BUILD / "setuptools")}})
