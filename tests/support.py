"""What all tests share: running the commands, scratch files, and the reference material."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parent.parent
BIN = pathlib.Path(os.environ.get("ANE_BIN", ROOT / "build" / "bin")).resolve()
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("*.c"))
TARGET_CC = os.environ.get("ANE_TARGET_CC", "cc")  # for code that the commands load
SHARED = pathlib.Path(os.environ.get("ANE_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
NO_CORPUS = f"there is no {CORPUS}"

needs_corpus = unittest.skipUnless(CORPUS.is_dir(), NO_CORPUS)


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
        inherited = {k: v for k, v in os.environ.items() if k not in ("ANE_REGDB", "NO_COLOR")}
        result = subprocess.run(
            [BIN / tool, *map(str, args)], input=stdin, capture_output=True, cwd=self.dir,
            env={**inherited, **(env or {})}, timeout=300)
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
