"""Every text that users write gives the same result, however their editor saved it."""

import programs
from support import BIN, ROOT, Case

ADD, CHAIN = (BIN.parent / f"dumps/{name}.hwx" for name in ("add", "chain"))

SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CRLF twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "Notepad's Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: text.encode("utf-16-be"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blanks at the ends": lambda text: text.replace("\n", "  \n").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "DOS end mark": lambda text: text.encode() + b"\x1a",
}


class Editors(Case):
    def assert_unmoved(self, text, *command, status=0):
        """The command reads the text from `f`."""
        def result(data):
            self.write("f", data)
            done = self.run_tool(*command, status=status)
            return done.stdout, done.err

        expected = result(text)
        self.assertTrue(expected[0])
        for name, save in SAVED.items():
            with self.subTest(name):
                self.assertEqual(result(save(text)), expected)

    def test_source_and_include(self):
        source = "# café\n.target h13\ntask {\n  Common.InDim Win=3\n  Common.InDim Hin=4\n}\n"
        self.assert_unmoved(source, "aneasm", "f", "-o", "-")
        self.assert_unmoved(source, "aneasm", self.write("outer", '.include "f"'), "-o", "-")

    def test_patch(self):
        self.assert_unmoved("# café\ntask 0 {\n  PE.Cfg OpMode=max\n}\n",
                            "aneasm", "--base", ADD, "f", "-o", "-")

    def test_hex(self):
        stream = programs.linked_stream([programs.h13_task()])
        self.assert_unmoved("".join(f"{at:08x}: {stream[at:at + 16].hex(' ')}\n"
                                    for at in range(0, len(stream), 16)), "anedump", "f")

    def test_overlay(self):
        self.assert_unmoved("generation: h13\nblocks:\n  PE:\n    registers:\n      Cfg:\n"
                            "        fields:\n          Mine: {bits: 31, doc: café}\n",
                            "anereg", "lookup", "--regdb", "f", "Mine")

    def test_table_of_a_sweep(self):
        self.assert_unmoved(f"file,k\n{ADD},1\n{CHAIN},2\n", "anediff", "--sweep", "f", status=1)

    def test_names(self):
        self.assert_unmoved("# café\n0x10 first\n0x20 second(int, int)\n", "anefw", "symbols",
                            self.write("dump", bytes(64)), "--base", "0", "--names", "f")

    def test_script(self):
        script = "# café\npower on\nread tm.STATUS\n"
        self.assert_unmoved(script, "ane-shell", "f")
        expected = self.run_tool("ane-shell", stdin=script.encode()).out
        for name, save in SAVED.items():
            with self.subTest(name):
                self.assertEqual(self.run_tool("ane-shell", stdin=save(script)).out, expected)

    def test_snapshot(self):
        self.run_tool("ane-shell", "-c", "power on; snapshot s tm")
        self.assert_unmoved(self.read("s").decode(),
                            "ane-shell", "--device", "snapshot:f", "-c", "dump tm")

    def test_trace(self):
        self.assert_unmoved((ROOT / "dumps/good.log").read_text().replace("TTY>", "TTY> é"),
                            "anereg", "trace", "f")
