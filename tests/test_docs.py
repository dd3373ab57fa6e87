"""Runs the examples of the manual, and follows its links.

In a ```console block, a line that starts with `$ ` is a command and the rest is its output, in
which a line of `...` stands for any lines. The commands of a page run in order, in a folder of its
own. Any other block whose first line is `# NAME.SUFFIX` is saved there under that name.
"""

import os
import re
import shutil
import subprocess
import sys

from support import BIN, ROOT, Case

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")),
         *sorted(ROOT.glob("docs/reference/*.md"))]
OPTIONAL_PROGRAMS = {"dot", "gdb-multiarch", "xxd"}


def blocks(page):
    """The language and the text of each."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def examples(page):
    """Each command, with any continuation lines or here-document, and its output."""
    for language, block in blocks(page):
        if name := re.match(r"# (\w+\.\w+)\n", block):
            yield f"cat >{name[1]} <<'END'\n{block}END\n", ""
        for example in re.split(r"^\$ ", block, flags=re.M)[1:] if language == "console" else []:
            command = re.match(r".*<<-? ?'?(\w+)'?.*\n(?:.*\n)*?\1\n|(?:.*[\\|]\n)*.*\n", example)
            yield command[0], example[command.end():]


def pattern(output):
    return "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n"
                   for line in output.splitlines())


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", text, re.M)}


class Manual(Case):
    def checkout(self, name):
        """Looks like the checkout, but what is written there stays out of it."""
        folder = self.dir / name
        (folder / "build").mkdir(parents=True)
        for part in ("docs", "dumps", "examples", "lib", "regdb", "tests"):
            (folder / part).symlink_to(ROOT / part)
        for part in BIN.parent.iterdir():
            if part.is_dir():
                (folder / "build" / part.name).symlink_to(part)
        return folder

    def test_examples(self):
        path = os.pathsep.join([str(BIN), os.path.dirname(sys.executable), os.environ["PATH"]])
        environment = {**os.environ, "PATH": path, "HOME": str(self.dir)}
        count = 0
        for page in PAGES:
            folder = self.checkout(f"{page.parent.name}-{page.stem}")
            for command, expected in examples(page):
                count += 1
                with self.subTest(page=page.name, command=command):
                    program = command.split()[0]
                    if program in OPTIONAL_PROGRAMS and not shutil.which(program):
                        self.skipTest(f"{program} is not installed")
                    output = subprocess.run(
                        ["sh", "-c", command], cwd=folder, env=environment, timeout=300, text=True,
                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT).stdout
                    if not re.fullmatch(pattern(expected), output):
                        self.assertEqual(output, expected)
        self.assertGreater(count, 0)

    def test_no_transcript_escapes_being_run(self):
        for page in PAGES:
            for language, block in blocks(page):
                if language != "console":
                    self.assertNotRegex(block, r"(?m)^\$ ", page.name)

    def test_every_block_of_yaml_loads(self):
        overlays = [text for page in PAGES for language, text in blocks(page) if language == "yaml"]
        self.assertGreater(len(overlays), 3)
        for overlay in overlays:
            with self.subTest(overlay):
                self.run_tool("anereg", "check", "--regdb", self.write("overlay.yaml", overlay))

    def test_links(self):
        for page in PAGES:
            text = re.sub(r"^```.*?^```|`[^`\n]*`", "x", page.read_text(), flags=re.M | re.S)
            for link in re.findall(r"\]\((?!https?:)([^)]*)\)", text):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
