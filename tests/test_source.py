"""Programs written from scratch, and what the assembler says about mistakes."""

import struct

import macho
import programs
from assembly import H13_HEAD, AssemblyCase
from support import ROOT

SUBTYPES = {"m10": 0, "h11": 1, "t0": 2, "h12": 3, "h13": 4, "h14": 5, "h15": 6, "h16": 7, "h17": 9,
            "h18": 10}


def task(lines):
    return f"{H13_HEAD}task {{\n{lines}\n}}\n"


class Language(AssemblyCase):
    def weights(self, data):
        return macho.Container(self.assemble(f"{task('')}.weights {data}\n")).contents("__const")

    def test_registers_by_address_give_the_documented_bytes(self):
        lines = [f"@{address:#x} = {value:#x}" for address, value in programs.H13_ADD.items()]
        lines += ["Header.W2=0x422 Header.W4=0x6a Header.W6=0x30009800",
                  "Header.W8 RBase0=a RBE0=1 RBase1=b RBE1=1 WBase=y WBE=1"]
        self.assert_same_bytes(self.assemble(task("\n".join(lines)), "--to", "td"),
                               programs.linked_stream([programs.h13_task()]))

    def test_a_line_means_the_same_each_time(self):
        """Once its register has been named, a line may take a quicker way."""
        for line, word in [
            ("Win=3 Hin=4", 0x40003), ("Hin=4 Win=3", 0x40003), ("Win=3 + 1 # Hin=4", 4),
            ("Win=3; Hin=4", 0x40003), ("Win=0x7f [3:0]=1 [4]=0", 0x61), ("[N:1]=1 Win=N", 2),
            ("Win=1_0", 10), ("Win=0b11", 3), ("Win=1e2", 100), ("Win=010", 10),
        ]:
            source = f".const N = 2\n{H13_HEAD}" + f"task {{\nCommon.InDim {line}\n}}\n" * 3
            with self.subTest(line):
                tasks = self.decode(self.assemble(source))["tasks"]
                self.assertEqual([dict(t["writes"])[0] for t in tasks], [word] * 3)
        self.assert_refused(task("Common.InDim Win=1\nCommon.InDim Win=32768"), "s.txt:8:", "32767")

    def test_every_generation(self):
        for generation in [*SUBTYPES, "h19"]:
            source = H13_HEAD.replace("h13", generation) + "task { Win=7 }\ntask { Win=9 }\n"
            with self.subTest(generation):
                stream = self.decode(self.assemble(source, "--to", "td"), "--gen", generation)
                self.assertEqual([[v for name, v in t["fields"].items() if name.endswith(".Win")]
                                  for t in stream["tasks"]], [[7], [9]])
                if generation not in SUBTYPES:
                    self.assert_refused(source, "--to td")
                    continue
                program = self.assemble(source)
                self.assertEqual("unverified" in self.remarks, SUBTYPES[generation] >= 7)
                self.assertEqual(macho.Container(program).subtype, SUBTYPES[generation])
                dump = self.decode(program)
                self.assertEqual([t["writes"] for t in dump["tasks"]],
                                 [t["writes"] for t in stream["tasks"]])
                self.assertEqual((dump["messages"], dump["unclaimed"]), ([], []))

    def test_expressions(self):
        for text, value in {
            "2 + 3 * 4": 14, "(2 + 3) * 4": 20, "1 << 4 | 1": 17, "7 / 2": 3, "7 % 4": 3,
            "~0 & 0xff": 255, "0b101 ^ 1": 4, "-3 + N": 9, "up(N, 8)": 16, "log2(64)": 6,
            "min(N, 3) + max(N, 3)": 15, "a.c + a.plane_stride": 96,
        }.items():
            with self.subTest(text):
                self.assertEqual(self.fields(".const N = 12\n" + task(f"Cin={text}"),
                                             "Common.Cin.Cin"), [value])

    def test_values_follow_their_field(self):
        source = task("PE.Scale=1 / 4; PE.Bias=0xbc00; BinaryPoint=-4; SrcRowStride=128\n"
                      "CoeffBaseAddr[1..2] Addr=i * 64; PE.Cfg[4:2]=2")
        writes = dict(self.decode(self.assemble(source))["tasks"][0]["writes"])
        self.assertEqual([writes[a] for a in (0x8804, 0x1380c, 0x1f84c, 0x1f850, 0x8800)],
                         [0x3400bc00, 128, 64, 128, 8])
        self.assertEqual(self.fields(source, "NE.MACCfg.BinaryPoint"), [-4])

    def test_templates_loops_and_includes(self):
        self.write("lib/inner.inc", ".const BASE = 100\n")
        self.write("lib/outer.inc", '.include "inner.inc"\ntemplate t { Cout=BASE; Cin=1 }\n')
        source = H13_HEAD + """.include "lib/outer.inc"
            .for k in 1..2 { task last : t { Cin=BASE + k } }
            task : last { Cout=5 }"""
        self.assertEqual([(t["fields"]["Common.Cin.Cin"], t["fields"]["Common.Cout.Cout"])
                          for t in self.decode(self.assemble(source))["tasks"]],
                         [(101, 100), (102, 100), (102, 5)])

    def test_data(self):
        self.write("w.bin", b"raw")
        for text, expected in {
            "fp16 1 -2.5 (1 / 4) 0x3c00 (0x40 + 1)": struct.pack("<5e", 1, -2.5, 0.25, 1, 65),
            "{ int8 -1, 2\n 3; uint32 7; fp32 0.1 }": struct.pack("<3bIf", -1, 2, 3, 7, 0.1),
            '{ file "w.bin"; align 4; hex 01ff; zero 1; base64 QUJD }': b"raw\0\1\xff\0ABC",
            "{ repeat 3 int16 -1; here: uint8 here }": b"\xff" * 6 + b"\6",
        }.items():
            with self.subTest(text):
                self.assertEqual(self.weights(text), expected)

    def test_the_lines_of_a_listing_are_source(self):
        for generation, stream in [("h13", programs.linked_stream([programs.h13_task()])),
                                   ("h16", programs.h16_stream([programs.h16_task()]))]:
            listing = self.run_tool("anedump", self.write("old", stream)).out
            lines = listing[listing.index("\ntask 0"):].splitlines()[2:]
            self.assemble("\n".join([f".target {generation}", "task {", *lines, "}"]), "--to", "td")
            self.run_tool("anediff", "--gen", generation, "old", "out")

    def test_spelling_is_free(self):
        source = task("PE.Cfg OpMode=max  # note\nHeader.W8 RBase0=a RBE0=1")
        expected = self.assemble(source)
        shouted = source.replace("PE.Cfg OpMode=max", "pe.CFG\tOPMODE = Max")
        for variant in [source.replace("\n", "\r\n"), "\ufeff" + source, source.rstrip(),
                        shouted.replace(".target h13", ".TARGET H13").replace("task", "Task")]:
            self.assert_same_bytes(self.assemble(variant), expected)

    def test_samples(self):
        samples = sorted((ROOT / "dumps").glob("*.txt"))
        self.assertEqual(len(samples), 15)
        for path in samples:
            with self.subTest(path.name):
                program = self.aneasm(path)
                self.assertEqual(self.decode(program)["messages"], [])
                self.assertNotIn(".exact", self.assert_round_trip(program))


class Mistakes(AssemblyCase):
    def test_each_has_a_place_a_caret_and_a_way_out(self):
        error = self.assert_refused(task("  PE.Cfg OpMdoe=max\n  Kw=99\n  PE.Cfg.OpMode=mxa")).err
        self.assertRegex(error, r"s.txt:7:10: error: .*OpMode.*\n.*  PE.Cfg OpMdoe=max\n.* {9}\^")
        self.assertRegex(error, r"s.txt:8:6: error: .*0 to 31")
        self.assertRegex(error, r"s.txt:9:17: error: .*max")

    def test_what_is_allowed_but_suspect(self):
        for source, saying in {
            task("SrcRowStride=100"): "steps of 64",
            H13_HEAD + ".input c [1,1,1,1] slot=1\ntask { }": "displaces",
            H13_HEAD + ".input c [1,4,1,1] size=2\ntask { }": "too small",
            task("SrcBaseAddrLo Addr=0 in a").replace("h13", "h14"): "other word",
        }.items():
            self.assemble(source)
            self.assertIn(saying, self.remarks)

    def test_causes(self):
        self.write("loop.inc", '.include "loop.inc"\n')
        for source, saying in {
            "task { }": ".target h13",
            ".format 2\n": "format 2",
            H13_HEAD: "no task",
            ".target h13\n.procedure a\n.procedure b\ntask { }": "procedure 'a' has no task",
            H13_HEAD + ".inptu c [1,1,1,1]": ".input",
            H13_HEAD + ".input a [1,1,1,1]": "already",
            H13_HEAD + ".input c [1,1,1]": "n, c, h and w",
            H13_HEAD + "task {\n": "never closed",
            H13_HEAD + "task one { }\ntask : oen { }": "did you mean",
            H13_HEAD + '.include "loop.inc"': "include itself",
            H13_HEAD + '.weights file "absent"': "absent",
            H13_HEAD + ".weights uint8 256": "0 to 255",
            H13_HEAD + ".weights zero 1 << 40": "MiB",
            task("Cin=1 / 0"): "zero",
            task("Cin=WIDTH"): "WIDTH",
            task("SrcRowStride.Stride=65"): "steps of 64",
            task("Stride=64"): "ambiguous",
            task("RBase0=c"): "'c'",
        }.items():
            with self.subTest(source):
                self.assert_refused(source, saying)

    def test_the_output_is_left_alone(self):
        self.write("out", "precious")
        self.assert_fails("aneasm", self.write("s.txt", task("Kw=99")), "-o", "out", saying="Kw")
        self.assertEqual(self.read("out"), b"precious")

    def test_a_program_is_not_source(self):
        self.assert_refused(programs.linked_stream([programs.h13_task()]), "--base")
