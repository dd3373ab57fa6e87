"""The manual pages and the completion scripts, held against --help and tried in their shells."""

import os
import pty
import re
import select
import subprocess

from support import BIN, TOOLS, Case, needs


class Manuals(Case):
    def options(self, tool):
        text = self.run_tool(tool, "--help").out.partition("\nOptions:\n")[2]
        return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("\n\n")[0], re.M)

    @needs("mandoc")
    def test_manual_pages(self):
        for tool in TOOLS:
            page = BIN.parent / f"man/{tool}.1"
            lint = subprocess.run(["mandoc", "-Tlint", "-Wwarning", page], capture_output=True)
            self.assertEqual(lint.stdout + lint.stderr, b"")
            shown = subprocess.check_output(["mandoc", "-Tascii", page], text=True)
            text = re.sub(".\b", "", shown)
            for option in self.options(tool):
                self.assertRegex(text, rf"\n +(-\w, )?{option}\b")

    def bash(self, *words):
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '"_$1" "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; '
                  'echo "${COMPREPLY[@]}"')
        path = BIN.parent / "completion/bash" / words[0]
        return subprocess.check_output(["bash", "-c", script, "-", path, *words], text=True).split()

    @needs("bash")
    def test_bash(self):
        for tool in TOOLS:
            self.assertEqual(self.bash(tool, "--"), self.options(tool))
        self.assertEqual(self.bash("anefw", "di"), ["dis", "diff"])
        self.assertEqual(self.bash("anefw", "dis", "di"), [])
        self.assertEqual(self.bash("aneasm", "--to", "h"), ["hwx", "hex"])
        self.assertEqual(self.bash("anedump", "--gen", "=", "t"), ["t0"])
        self.assertIn("M1", self.bash("anedump", "--chip", "M"))
        self.assertEqual(self.bash("anereg", "-o", "l"), [])

    def zsh(self, typed, expected):
        """Types a line and Tab at a real zsh, and waits for the completed word."""
        self.write(".zshrc", f"fpath=({BIN.parent}/completion/zsh $fpath)\n"
                             "autoload compinit; compinit -u -D; PS1='ready>'\n")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen(["zsh", "-d", "-i"], stdin=theirs, stdout=theirs, stderr=theirs,
                              cwd=self.dir, start_new_session=True,
                              env={**os.environ, "ZDOTDIR": self.dir, "TERM": "vt100"}) as shell:
            os.close(theirs)
            seen = b""
            try:
                for wanted, reply in zip(["ready>", *expected], [*typed, ""]):
                    while wanted.encode() not in seen:
                        self.assertTrue(select.select([ours], [], [], 60)[0], seen)
                        seen += os.read(ours, 4096)
                    os.write(ours, f"\x15{reply}\t".encode())
            finally:
                shell.kill()

    @needs("zsh")
    def test_zsh(self):
        self.write("unusual.hwx", "")
        self.zsh(["anefw xr", "aneasm --to hw", "anerun --tole", "anedump --task 3 unus",
                  "ane-shell --device sn", "anediff --qu", "anereg cov"],
                 ["xrefs", "hwx", "rance", "ual.hwx", "apshot", "iet", "erage"])

    def test_a_long_option_does_not_run_into_its_help(self):
        self.assertRegex(self.run_tool("aneasm", "--help").out, r"NAME=VALUE\n {26}Set ")

    def test_an_unknown_form(self):
        self.assert_fails("anedump", "--help=fish", saying="man, bash or zsh")
