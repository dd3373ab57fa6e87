"""anereg's verbs."""

import os
import subprocess

import programs
from programs import h13_task, h16_task, linked_stream, sized_stream
from support import Case

GENERATIONS = ["m10", "t0"] + [f"h{n}" for n in range(11, 20)]


class Lookup(Case):
    def found(self, *args):
        return [(m["generation"], m["register"], [f["name"] for f in m["fields"]])
                for m in self.run_json("anereg", "lookup", *args)["matches"]]

    def value(self, *args):
        return self.run_json("anereg", "lookup", "--gen", "h13", *args)["matches"][0]["value"]

    def test_names(self):
        for name, register, field in [
            ("kw", "Common.ConvCfg", "Kw"), ("MACCfg.NonlinearMode", "NE.MACCfg", "NonlinearMode"),
            ("Header.TDE", "Header.W6", "TDE"), ("PE.PreScale", "PE.PreScale", "PreScale"),
            ("PE.Cfg[4:2]", "PE.Cfg", "OpMode"), ("@0x8800[3]", "PE.Cfg", "OpMode"),
            ("0x1f850", "KernelDMASrc.CoeffBaseAddr", "Addr"),
            ("CoeffDMAConfig[3].En", "KernelDMASrc.CoeffDMAConfig", "En"),
        ]:
            self.assertEqual(self.found("--gen", "h13", name), [("h13", register, [field])])

    def test_without_a_generation(self):
        self.assertEqual([match[:2] for match in self.found("0x8800")],
                         [("h13", "PE.Cfg"), ("h11", "NE.KernelCfg")])
        self.assertEqual(self.found("Winograd1D"), [("h17", "Common.Cfg", ["Winograd1D"])])

    def test_globs(self):
        self.assertEqual(
            [match[1] for match in self.found("--gen", "h13", "TileDMADst.*Stride")],
            [f"TileDMADst.{axis}Stride" for axis in ("Row", "Plane", "Depth", "Group")])

    def test_a_field_that_moved_is_found_elsewhere(self):
        text = self.run_tool("anereg", "lookup", "--gen", "h13", "OCGSize").out
        self.assertRegex(text, r"h14 h15 +Common.NECfg.OCGSize +0x1c +\[2:0\]")
        self.assertRegex(text, r"tg +tinygrad/tinygrad +MIT")

    def test_values(self):
        self.assertRegex(self.run_tool("anereg", "lookup", "PE.Cfg", "0x80008").out, "OpMode=max")
        for name, text, word in [("PE.OpMode", "MIN", 0xc), ("PE.OpMode", "0b100", 0x10),
                                 ("BinaryPoint", "-4", 0x1c00), ("BinaryPoint", "0x1c", 0x1c00),
                                 ("PE.Scale", "1", 0x3c000000), ("PE.Scale", "0x1", 0x10000),
                                 ("PE.Bias", "-0", 0x8000), ("PE.Bias", "2049", 0x6800),
                                 ("PE.Bias", "6e-8", 1), ("FinalScale", "0.1", 0x3dcccccd),
                                 ("SrcRowStride.Stride", "192", 192)]:
            self.assertEqual(self.value(name, text), word, (name, text))

    def test_errors(self):
        for args, message in [(["OpMode"], "it may be PE.Cfg.OpMode or NE.MACCfg.OpMode"),
                              (["Common.Wim"], "did you mean Common.InDim.Win?"),
                              (["0x8810"], "is PE.FinalScale"), (["0x8802"], "multiple of 4"),
                              (["PE.Cfg[32]"], "within [31:0]"),
                              (["CoeffBfrSize[16]"], "elements 0 to 15"),
                              (["Kw", "32"], "holds 0 to 31, not 32"),
                              (["BinaryPoint", "16"], "holds -16 to 15"),
                              (["PE.Bias", "65520"], "too large"),
                              (["SrcRowStride.Stride", "65"], "in steps of 64"),
                              (["PE.OpMode", "mux"], "add, mul, max"),
                              (["Kw", "1.5"], "whole number"),
                              (["Nothing*"], "matches no register")]:
            self.assert_fails("anereg", "lookup", "--gen", "h13", *args, saying=message)


class Verbs(Case):
    def programs(self):
        return [
            self.write("a",
                       linked_stream([h13_task({0x8800: 0x80304}),
                                      h13_task({0x8800: 0x80200})])),
            self.write("b", linked_stream([h13_task({0x8800: 0x80204})])),
            self.write("c", programs.hwx({"n": ([h16_task(programs.run(0x4600, 3))], [])}, 7))
        ]

    def test_check(self):
        counts = self.run_json("anereg", "check")["generations"]
        self.assertCountEqual([entry["name"] for entry in counts], GENERATIONS)
        self.assertEqual({entry["guess"] for entry in counts}, {0})

    def test_coverage(self):
        report = self.run_json("anereg", "coverage", *self.programs())
        self.assertEqual([(bit["name"], bit["task_count"], bit["file_count"])
                          for bit in report["unnamed"]],
                         [("PE.Cfg[9]", 3, 2), ("PE.Cfg[8]", 1, 1), ("@0x4600[0]", 1, 1),
                          ("@0x4600[1]", 1, 1)])
        self.assertEqual([example["file"] for example in report["unnamed"][0]["examples"]],
                         ["a", "b"])
        self.assertEqual(report["set_bits"] - report["named_bits"], 6)

    def test_coverage_is_an_overlay_that_names_every_bit(self):
        self.run_tool("anereg", "coverage", *self.programs(), "-o", "new.yaml")
        again = self.run_json("anereg", "coverage", "--regdb", "new.yaml", *self.programs())
        self.assertEqual(again["unnamed"], [])

    def test_values(self):
        def tally(glob):
            return [(f["generation"], f["name"],
                     [(v["value"], v["task_count"]) for v in f["values"]])
                    for f in self.run_json("anereg", "values", glob, *self.programs())["fields"]]

        self.assertEqual(tally("PE.OpMode"), [("h13", "PE.Cfg.OpMode", [("mul", 2), ("add", 1)]),
                                              ("h16", "PE.Cfg.OpMode", [("mul", 1)])])
        self.assertEqual(tally("@0x8800[9:8]"), [("h13", "PE.Cfg[9:8]", [(2, 2), (3, 1)])])
        self.assertEqual(tally("Hin")[1], ("h16", "Common.InHeight.Hin", [(256, 1)]))
        self.assert_fails("anereg", "values", "Nothing", self.write("s",
                                                                    sized_stream([h16_task()])),
                          saying="unknown name 'Nothing'")

    def test_diff(self):
        def changes(old, new):
            return [(c["name"], c["aspect"], c["old"], c["new"])
                    for c in self.run_json("anereg", "diff", old, new, status=1)["changes"]]

        self.assertIn(("Common.TaskInfo.NID", "bits", "[27:20]", "[28:21]"), changes("h16", "h17"))
        self.assertIn(("NE.MACCfg", "address", "0x4904", "0x4908"), changes("h18", "h19"))
        self.assertIn(("PE", "base", "0x8800", "0x900"), changes("h13", "h14"))
        self.assertIn(("Common.NECfg.OCGSize", "register", "Common.ConvCfg", "Common.NECfg"),
                      changes("h13", "h14"))
        self.assertEqual(
            self.run_tool("anereg", "diff", "h11", "h12").out, "0 changes from h11 to h12\n")

    def compile(self, source):
        result = subprocess.run([
            *os.environ.get("CC", "cc").split(), "-std=c11", "-Wall", "-Wextra", "-pedantic",
            "-Werror", "-fsyntax-only", self.write("use.c", source.rstrip() + "\n")
        ], cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_header(self):
        for generation in GENERATIONS:
            self.run_tool("anereg", "header", "--gen", generation, "-o", f"{generation}.h")
        self.compile('#include "h13.h"\n')
        self.compile("".join(f'#include "{generation}.h"\n' for generation in GENERATIONS) + """
            _Static_assert(ANE_H13_PE_CFG == 0x8800 && ANE_H13_PE_CFG_OPMODE == 0x1c, "");
            _Static_assert(ANE_H13_PE_CFG_OPMODE_MAX == 2 && ANE_H13_HEADER_W6_TDE == 1 << 24, "");
            _Static_assert(ANE_H11_KERNELDMASRC_COEFFBASEADDR(2) == 0x18904, "");
            _Static_assert(ANE_H16_COMMON_INWIDTH__RESET == 256, "");
            _Static_assert(ANE_H16_PE_SCALE_SCALE == 0xffffffff, "");
        """)

    def test_docs_cannot_break_out_of_the_header(self):
        self.write("o.yaml",
                   'generation: h13\nblocks: {PE: {registers: {Cfg: {doc: "*/ oops /* ??/"}}}}')
        self.run_tool("anereg", "header", "h13", "--regdb", "o.yaml", "-o", "h13.h")
        self.compile('#include "h13.h"\n')


class MappedLookup(Case):
    def matches(self, *args):
        return self.run_json("anereg", "lookup", *args)["matches"]

    def test_a_physical_address_and_a_value(self):
        found, = self.matches("0x26bc24008", "0x405")
        self.assertEqual((found["soc"], found["register"], found["hazards"]),
                         ("t8103", "tm.PUSH", ["kick"]))
        self.assertEqual({f["name"]: f["value"] for f in found["fields"]},
                         {"PRIORITY": 5, "QUEUE": 4})

    def test_an_element_of_a_nested_array(self):
        found, = self.matches(hex(0x26a000000 + 0x1c25000 + 4 * 0x148 + 0x20 + 2 * 4))
        self.assertEqual(found["element"], "tq.BAR1[4][2]")

    def test_a_name_or_an_offset_on_one_soc(self):
        for what in ("tm.STATUS", "0x1c24054"):
            found, = self.matches("--soc", "t6001", what)
            self.assertEqual(found["physical"], 0x285c24054)

    def test_what_is_not_there(self):
        self.assert_fails("anereg", "lookup", "0x26a123456", saying="no register of any SoC")
        self.assert_fails("anereg", "lookup", "tm.PUSHH", saying="tm.PUSH?")
        self.assert_fails("anereg", "lookup", "--soc", "t602x", "tm.PUSH", saying="t602x")
