"""What all tests share: running the commands, scratch files, and the reference material."""

import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parent.parent
BIN = pathlib.Path(os.environ.get("ANE_BIN", ROOT / "build" / "bin")).resolve()
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("*.c"))
TARGET_CC = os.environ.get("ANE_TARGET_CC", "cc")  # for code that the commands load
SHARED = pathlib.Path(os.environ.get("ANE_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
NO_CORPUS = "other people's programs are missing (ANE_SHARED in docs/reference/install.md)"

# The user's own settings must not reach the commands: M1N1DEVICE may name a real Mac.
for setting in "ANE_REGDB ANE_HISTORY ANE_SYSFS M1N1DEVICE M1N1TIMEOUT M1N1WAIT NO_COLOR".split():
    os.environ.pop(setting, None)

needs_corpus = unittest.skipUnless(CORPUS.is_dir() and (SHARED / "facts").is_dir(), NO_CORPUS)


def stress(test):
    """Marks a test of a limit or a huge input, which takes seconds: `make test-stress` runs it."""
    test.is_stress = True
    return test


def needs(*things):
    """Paths, and the names of programs."""
    missing = [str(thing) for thing in things
               if not (shutil.which(thing) if isinstance(thing, str) else thing.exists())]
    return unittest.skipIf(missing, f"there is no {', '.join(missing)}")


def output_of(*command, **options):
    """Of a tool that is to have no complaint."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0 and not result.stderr, f"{command}\n{result.stderr}"
    return result.stdout


def read_table(path):
    """The rows of a tab-separated file, as dictionaries."""
    names, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return [dict(zip(names, row + [""] * len(names))) for row in rows]


class Case(unittest.TestCase):
    """Each test gets an empty folder, in which its commands run."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = pathlib.Path(folder.name)

    def write(self, name, content):
        """Writes text or bytes, and returns the name."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.dir / name).read_bytes()

    def run_tool(self, tool, *args, status=0, stdin=b"", env=None):
        """Runs a command and checks its exit status: a number, or several that are allowed."""
        result = subprocess.run(
            [BIN / tool, *map(str, args)], input=stdin, capture_output=True, cwd=self.dir,
            env={**os.environ, **(env or {})}, timeout=300)
        result.out = result.stdout.decode(errors="replace")
        result.err = result.stderr.decode()
        allowed = status if isinstance(status, tuple) else (status,)
        self.assertIn(result.returncode, allowed, f"{tool} {args}\n{result.err}")
        return result

    def run_json(self, tool, *args, **options):
        return json.loads(self.run_tool(tool, *args, "--json", **options).out)

    def assert_fails(self, tool, *args, saying, **options):
        """Exit status 2, with each given text on standard error."""
        result = self.run_tool(tool, *args, status=2, **options)
        for text in [saying] if isinstance(saying, str) else saying:
            self.assertIn(text, result.err)
        return result
