"""anefw data, and the cases of a switch in anefw dis."""

import re
import shutil

import images
from compiled import CLANG, GCC, CodeCase
from support import Case


class Data(CodeCase):
    SOURCE = """
        ret
        .section .rodata
    text: .asciz "idle"
        .data
        .balign 8
    table: .word 0x11223344, 5
        .quad text, start
        .size table, 24
    odd: .byte 1, 2, 3, 4, 5, 6
        .size odd, 6
        .bss
    counters: .zero 4096
        .size counters, 4096
    """

    def setUp(self):
        super().setUp()
        self.elf = self.assemble(self.SOURCE, address=0x1000)
        self.symbols = {name: address for address, name in images.nm(self.elf)}

    def rows(self, *what):
        return self.run_json("anefw", "data", self.elf, *what)["rows"]

    def test_bytes_words_and_pointers_stand_side_by_side(self):
        lines = self.run_tool("anefw", "data", self.elf, "table").out.splitlines()
        self.assertEqual(lines[:2], ["table:", f"  {self.symbols['table']:x}:  44 33 22 11 05 00 "
                                     "00 00  D3\".....  0x11223344 0x00000005"])
        self.assertRegex(lines[2], f" -> {self.symbols['text']:#x}\\?? \"idle\"$")
        self.assertRegex(lines[3], r" 0x00001000 0x00000000  -> 0x1000\?? start$")
        self.assertEqual(len(lines), 4)

    def test_what_may_be_named(self):
        table = self.symbols["table"]
        for what, start, sizes in (("odd", table + 24, [6]), (".data", table, [8, 8, 8, 6]),
                                   (f"{table + 4:#x}..{table + 17:#x}", table + 4, [4, 8, 1])):
            rows = self.rows(what)
            self.assertEqual((rows[0]["address"], [row["size"] for row in rows]), (start, sizes))
        self.assertEqual(sum(row["size"] for row in self.rows(hex(table))), 64)
        row, = self.rows("odd")
        self.assertEqual((row["bytes"], row["words"]), ([1, 2, 3, 4, 5, 6], [0x04030201]))

    def test_zeros_that_the_file_lacks_take_one_row(self):
        row, = self.rows("counters")
        self.assertEqual((row["size"], row["bytes"]), (4096, []))

    def test_what_is_not_there(self):
        self.assert_fails("anefw", "data", self.elf, "0x900000", saying="nothing at 0x900000")
        self.assert_fails("anefw", "data", self.elf, "tabel", saying="no symbol or section matches")


@images.needs_firmware
class Chained(Case):
    def test_pointers_are_shown_as_the_loader_leaves_them(self):
        expected = {row["address"]: row["pointer"] for row in self.run_json(
            "anefw", "data", images.BUILT / "v1.elf", "0x0..")["rows"] if row["pointer"]}
        found = {row["address"]: row["pointer"] for row in self.run_json(
            "anefw", "data", images.BUILT / "v1.im4p", "0x0..")["rows"] if row["pointer"]}
        self.assertGreater(len(found), 5)
        self.assertLessEqual(found.items(), expected.items())


class Switches(CodeCase):
    def source(self, kind, first):
        """Value first + i calls fi, but for a gap at 2, and 4 to 5 which share f4."""
        cases = "".join(f"case {first + i}: " + (f"return f{min(i, 4) if i < 6 else i}();\n"
                                                 if i != 4 else "") for i in (0, 1, *range(3, 14)))
        callees = "".join(f"__attribute__((noinline)) int f{i}(void) {{ return v + {i}; }}\n"
                          for i in (*range(14), 99))
        return (f"volatile int v;\n{callees}int start({kind} x) {{ switch (x) {{\n{cases}"
                "default: return f99(); } }\n")

    def test_each_value_leads_to_its_own_code(self):
        compilers = [CLANG] + [GCC] * bool(shutil.which(GCC[0]))
        for compiler in compilers:
            for kind, first in (("int", 0), ("int", 16), ("int", -5), ("unsigned", 0x12340),
                                ("unsigned char", 200), ("unsigned short", 0x2004)):
                with self.subTest(compiler=compiler[0], kind=kind, first=first):
                    source = self.dir / self.write("s.c", self.source(kind, first))
                    elf = self.compile(source, "-O2", compiler=compiler)
                    lines = self.run_json("anefw", "dis", elf, "start")["instructions"]
                    branch, = (line for line in lines if "cases" in line)
                    found = {}
                    for run in branch["cases"]:
                        callee = next(line["comment"] for line in lines if line["mnemonic"] == "b"
                                      and line["address"] >= run["target"])
                        values = [None] if run["default"] else range(run["first"], run["last"] + 1)
                        found.update(dict.fromkeys(values, callee))
                    self.assertEqual(found, {None: "f99", first + 5: "f4", **{
                        first + i: f"f{i}" for i in (0, 1, 3, 4, *range(6, 14))}})

    def test_the_listing_has_them_at_the_branch_and_at_each_label(self):
        elf = self.compile(self.dir / self.write("s.c", self.source("int", 16)), "-O2")
        out = self.run_tool("anefw", "dis", elf, "start").out
        branch = re.search(r"(\w+):  \w+  br ", out)[1]
        for case in "case 0x10", "case 0x14..0x15", "default":
            label = re.search(f"; {case} -> (loc_\\w+)\n", out)[1]
            self.assertRegex(out, f"\n{label}: +; {case} of the switch at 0x{branch}\n")
