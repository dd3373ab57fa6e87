"""anedump --check on the samples, and on edits of them that break one rule each."""

import re
import struct

from assembly import AssemblyCase
from support import ROOT

SAMPLES = sorted((ROOT / "dumps").glob("*.txt"))
PAGE = 0x4000
L2_BYTES = 2 << 20


def sample_source(name):
    text = (ROOT / "dumps" / f"{name}.txt").read_text()
    return text.replace('.include "', f'.include "{ROOT / "dumps"}/')


def with_word(program, offset, value):
    return program[:offset] + struct.pack("<I", value) + program[offset + 4:]


class CheckCase(AssemblyCase):
    def sample(self, name, *args):
        return self.aneasm(ROOT / "dumps" / f"{name}.txt", *args)

    def edited(self, program, *edits):
        """Pokes the fields alone, and lets any slot be empty."""
        blocks = [re.fullmatch(r"(?:([\d,]+):)?(.*)", edit).groups("*") for edit in edits]
        return self.patch(program, ".raw\n.unbound 1, 3, 9\n"
                          + "".join(f"task {tasks} {{ {line} }}\n" for tasks, line in blocks))

    def report(self, program, *args, status=(0, 1)):
        return self.run_tool("anedump", "--check", self.write("p", program), *args, status=status)

    def findings(self, program, *args, status=None):
        """Also holds the exit status and the totals to the findings."""
        document = self.run_json("anedump", "--check", self.write("p", program), *args,
                                 status=(0, 1, 2))
        found = document["check"]["findings"]
        errors = sum(f["severity"] == "error" for f in found)
        self.assertEqual((document["check"]["errors"], document["check"]["remarks"]),
                         (errors, len(found) - errors))
        self.report(program, *args, status=status or int(errors > 0))
        return found

    def verdicts(self, program, *args, **options):
        return [(f["severity"], f["rule"]) for f in self.findings(program, *args, **options)]

    def assert_finds(self, program, severity, rule, field, *saying, task=0):
        """That finding and no other."""
        found = self.findings(program)
        self.assertEqual([(f["severity"], f["rule"], f["task"], f["field"]) for f in found],
                         [(severity, rule, task, field)])
        self.assertTrue(found[0]["evidence"])
        for text in saying:
            self.assertIn(text, found[0]["reason"])


class Samples(CheckCase):
    def test_they_pass_in_every_container(self):
        self.assertGreater(len(SAMPLES), 5)
        for path in SAMPLES:
            for kind in "hwx", "ane", "td":
                with self.subTest(path.name, kind=kind):
                    self.assertEqual(self.findings(self.aneasm(path, "--to", kind)), [])


class Tasks(CheckCase):
    def test_errors(self):
        for name, edit, rule, field, *saying in [
            ("relu", "Din=0", "zero-geometry", "Common.InDepth.Din"),
            ("relu", "Common.ConvCfg=0", "zero-geometry", "Common.ConvCfg.Kw"),
            ("add", "TileHeight=0", "zero-geometry", "Common.TileCfg.TileHeight"),
            ("relu", "PatchHeight=1", "patch-on-cores", "Common.PatchCfg.PatchHeight"),
            ("add", "ENE=2", "planar-with-cores", "Header.W8.ENE", "it is 2"),
            ("relu", "NE.NonlinearMode=lut", "kernel-dma-off",
             "KernelDMASrc.CoeffDMAConfig[0].En", "table"),
            ("conv", "CoeffDMAConfig[1].En=0", "kernel-dma-off",
             "KernelDMASrc.CoeffDMAConfig[1].En", "core 1", "weights"),
            ("add", "SrcDMAConfig.En=0", "source-dma-off", "TileDMASrc.SrcDMAConfig.En"),
            ("relu", "ResultType=resident", "result-not-staged", "L2.ResultCfg.ResultType"),
            ("relu", "SourceType=chain", "broken-chain", "L2.SourceCfg.SourceType"),
            ("relu", "Sy=0", "empty-shape", "Common.ConvCfg.Sy"),
            ("relu", "SourceChannelStride=0x50", "narrow-window",
             "L2.SourceChannelStride.Stride", "0x50", "48 pixels", "0x60"),
            ("add", "Source2ChannelStride=0", "narrow-window", "L2.Source2ChannelStride.Stride"),
            ("relu", "RBE0=0", "unbound-slot", "Header.W8.RBE0"),
            ("relu", "RBase0=9", "unbound-slot", "Header.W8.RBase0", "slot 9"),
            ("add", "RBase1=3", "unbound-slot", "Header.W8.RBase1", "scratch"),
            ("conv", "CoeffBfrSize[1]=0", "short-kernel",
             "KernelDMASrc.CoeffBfrSize[1].MemBfrSize"),
            ("conv", "KBase0=y", "unwritten-source", "KernelDMASrc.CoeffBaseAddr[0].Addr",
             "kernel"),
            ("conv", "KBE0=0", "unbound-slot", "Header.W9.KBE0"),
            ("conv", f"CoeffBaseAddr[1]={PAGE}", "kernel-overrun",
             "KernelDMASrc.CoeffBaseAddr[1].Addr", "0x4000 to 0x4040"),
            ("conv", "CoeffBaseAddr[1]=0x100", "kernel-overrun",
             "KernelDMASrc.CoeffBaseAddr[1].Addr", "holds only 0x80"),
        ]:
            with self.subTest(edit):
                self.assert_finds(self.edited(self.sample(name), edit), "error", rule, field,
                                  *saying)

    def test_remarks(self):
        for name, edit, rule, field in [
            ("relu", "SourceType=resident", "unwritten-source", "L2.SourceBase.Addr"),
            ("relu", "ENE=3", "core-count", "Header.W8.ENE"),
            ("relu", "NE.OpMode=5", "not-understood", "NE.MACCfg.OpMode"),
            ("relu", "@0xc900=1", "not-understood", "@0xc900"),
            ("chain", "0:EON=1", "last-task", "Header.W0.EON"),
            ("relu", "EON=0", "last-task", "Header.W0.EON"),
            ("conv", "MasterConfig.En=0", "kernel-dma-off", "KernelDMASrc.MasterConfig.En"),
        ]:
            with self.subTest(edit):
                self.assert_finds(self.edited(self.sample(name), edit), "remark", rule, field)

    def test_a_format_of_zeros(self):
        self.assertEqual(self.verdicts(self.edited(self.sample("relu"), "TileDMADst.Fmt=0")),
                         [("error", "zero-format"), ("error", "port-type")])

    def test_a_bypass_may_drop_channels_but_not_add_them(self):
        relu = self.sample("relu", "--to", "td")
        self.assertEqual(self.findings(self.edited(relu, "Cin=2")), [])
        self.assert_finds(self.edited(relu, "Cout=2"), "error", "bypass-channels",
                          "Common.Cout.Cout", "2 channels out of 1")

    def test_a_window_needs_only_a_strip(self):
        narrow = self.edited(self.sample("relu"), "ShMin=2", "SourceChannelStride=0x40")
        self.assertEqual(self.findings(narrow), [])
        self.assertEqual(self.verdicts(self.edited(narrow, "ShMin=1")),
                         [("error", "narrow-window")])

    def test_the_last_byte_of_a_page(self):
        """64 pixels are 128 bytes."""
        relu = self.assemble(sample_source("relu").replace("W = 48", "W = 64"))
        for field in "TileDMASrc.SrcBaseAddr.Addr", "TileDMADst.BaseAddr.Addr":
            for base, rule in (PAGE - 128, "past-size"), (PAGE - 64, "buffer-overrun"):
                found = self.findings(self.edited(relu, f"{field}={base}"))[0]
                self.assertEqual((found["rule"], found["field"]), (rule, field))
                self.assertIn(f"{base:#x} to {base + 128:#x}", found["reason"])

    def test_an_unknown_layout_is_an_error_only_if_it_starts_outside(self):
        packed = self.edited(self.sample("relu"), "SrcFmt.MemFmt=3")
        for base, severity in (PAGE - 64, "remark"), (PAGE, "error"):
            self.assertIn((severity, "buffer-overrun"),
                          self.verdicts(self.edited(packed, f"SrcBaseAddr={base}")))

    def test_the_last_byte_of_the_l2(self):
        """48 pixels are 96 bytes."""
        relu = self.sample("relu")
        self.assertEqual(self.findings(self.edited(relu, f"SourceBase={L2_BYTES - 96}")), [])
        self.assert_finds(self.edited(relu, f"SourceBase={L2_BYTES - 80}"), "remark",
                          "l2-overrun", "L2.SourceBase.Addr", "0x200010")

    def test_a_tensor_may_wrap_in_the_l2(self):
        wrapped = self.edited(self.sample("network"), f"0:ResultBase={L2_BYTES - 0x100}",
                              f"1,2:SourceBase={L2_BYTES - 0x100}", "0:SourceBase=0x100000")
        self.assertEqual(self.findings(wrapped), [])

    def test_a_window_is_smaller_than_its_tensor(self):
        tall = self.edited(self.sample("relu", "--to", "td"), "Hin=30000", "Hout=30000")
        self.assertEqual(self.findings(tall), [])
        self.assertEqual(self.verdicts(self.edited(tall, "SourceType=dma_read2")),
                         [("error", "l2-overrun")])

    def test_a_window_on_top_of_the_other_source(self):
        resident = self.edited(self.sample("add"), "DualInput=0")
        self.assertEqual(self.verdicts(resident), [("remark", "unwritten-source")])
        self.assertEqual(self.verdicts(self.edited(resident, "Source2Base=0")),
                         [("remark", "unwritten-source"), ("remark", "covered-source")])

    def test_scratch_that_nothing_wrote(self):
        self.assert_finds(self.edited(self.sample("chain"), "1:TileDMADst.BaseAddr=0"), "error",
                          "unwritten-source", "TileDMASrc.SrcBaseAddr.Addr", "scratch", task=2)

    def test_a_result_that_goes_astray(self):
        """Slots 0 and 1 are the tasks and the weights, and the result is larger than either."""
        conv, lost = self.sample("conv"), [("error", "lost-result")]
        self.assertEqual(self.verdicts(self.edited(conv, "TileDMADst.DMAConfig.En=0")),
                         [("remark", "lost-result")] + lost)
        for slot in 0, 1:
            self.assertEqual(self.verdicts(self.edited(conv, f"WBase={slot}")),
                             [("remark", "past-size")] + 2 * lost)

    def test_a_bare_stream_has_no_sizes_but_that_of_its_weights(self):
        conv = self.sample("conv", "--to", "td")
        self.assertEqual(self.findings(self.edited(conv, "SrcBaseAddr=0x100000", "WBase=9")), [])
        self.assertIn("binds no buffers", self.report(conv).out)
        self.assertEqual(self.verdicts(self.edited(conv, f"CoeffBaseAddr[0]={PAGE}")),
                         [("error", "kernel-overrun")])

    def test_every_bit_set(self):
        conv = self.sample("conv")
        task = self.decode(conv)["tasks"][0]
        for skipped in (), (0x34, 0xc804), (0x34, 0xc804, 0x4804, 0x4830, 8):
            edits = [f"@{addr:#x}=0xffffffff" for addr, _ in task["writes"] if addr not in skipped]
            self.assertIn(("error", "buffer-overrun"), self.verdicts(self.edited(conv, *edits)))


class Wrappers(CheckCase):
    FIRST_SIZE, NTASKS, PAGES = 0x08, 0x0c, 0x28

    def wrapper(self, name):
        return self.sample(name, "--to", "ane")

    def test_the_tasks_decide_which_slot_is_the_output(self):
        self.assertEqual(self.findings(self.edited(self.wrapper("relu"), "RBase0=4", "WBase=5")),
                         [])

    def test_slots_that_fit_no_order_of_the_ports(self):
        found = self.findings(self.edited(self.wrapper("chain"), "0:WBase=5"))
        self.assertIn(("error", "wrapper-slots", 0),
                      [(f["severity"], f["rule"], f["task"]) for f in found])

    def test_a_slot_without_pages(self):
        for slot in 3, 4, 5:
            self.assertEqual(
                set(self.verdicts(with_word(self.wrapper("chain"), self.PAGES + 4 * slot, 0))),
                {("error", "unbound-slot")})

    def test_pages_count_rather_than_the_shape(self):
        far = self.edited(self.wrapper("relu"), f"SrcBaseAddr={PAGE}")
        self.assertEqual(self.verdicts(far), [("error", "buffer-overrun")])
        self.assertEqual(self.verdicts(with_word(far, self.PAGES + 4 * 5, 2)),
                         [("remark", "past-size")])

    def test_first_size(self):
        chain = self.wrapper("chain")
        size, = struct.unpack_from("<I", chain, self.FIRST_SIZE)
        for stated in size + 8, size - 32, 0x1f8:
            found = self.findings(with_word(chain, self.FIRST_SIZE, stated), status=(1, 2))
            reasons = [f["reason"] for f in found if f["rule"] == "first-size"]
            self.assertRegex("".join(reasons), f"{stated:#x} bytes.* has {size:#x}")

    def test_task_count(self):
        """The reader calls such a file damaged, hence the status."""
        for count in 2, 4:
            self.assertEqual(
                self.verdicts(with_word(self.wrapper("chain"), self.NTASKS, count), status=(1, 2)),
                [("error", "task-count")])

    def test_weights_right_after_the_tasks(self):
        conv = self.wrapper("conv")
        stream, weights = struct.unpack_from("<QQ", conv, 0x10)
        packed = with_word(conv, 0, stream + weights)[:0x1000 + stream] + conv[-weights:]
        self.assert_finds(packed, "error", "weights-offset", None, hex(stream), task=None)


class Report(CheckCase):
    def many(self, count):
        tasks = "".join(f"task t{i} : relu {{ Din=0 }}\n" for i in range(count))
        return self.assemble(sample_source("relu") + tasks)

    def test_many_findings_are_told_briefly(self):
        text = self.report(self.many(20000), status=1).out
        self.assertLess(len(text.splitlines()), 25)
        self.assertIn("and 19995 more, up to task 20000", text)
        self.assertIn("20000 errors, 0 remarks", text)

    def test_all_and_json_leave_nothing_out(self):
        program = self.many(8)
        self.assertEqual(re.findall(r"^  task (\d+)", self.report(program, "--all").out, re.M),
                         list("12345678"))
        self.assertEqual([f["task"] for f in self.findings(program)], list(range(1, 9)))

    def test_task_option(self):
        program = self.many(8)
        self.assertEqual([f["task"] for f in self.findings(program, "--task", "0,3-4")], [3, 4])
        self.assertEqual(self.findings(program, "--task", "0"), [])

    def test_errors_come_first_and_fit_the_page(self):
        program = self.edited(self.sample("relu"), "ENE=3", "SourceChannelStride=0")
        text = self.report(program).out
        self.assertEqual(re.findall(r"^(\w+): ([\w-]+)$", text, re.M),
                         [("error", "narrow-window"), ("remark", "core-count")])
        self.assertEqual(text.count("evidence: "), 2)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_the_manual_has_every_rule(self):
        relu, h15 = self.sample("relu"), self.assemble(".target h15\ntask { Win=1 }")
        rules = [self.run_json("anedump", "--check", self.write("p", p), status=(0, 1))["check"]
                 for p in (relu, h15, self.sample("mul-h16"))]
        manual = (ROOT / "docs/reference/registers/rules.md").read_text()
        self.assertEqual(set(re.findall(r"^## (.*)\n\n\w", manual, re.M)),
                         {name for check in rules for name in check["rules"]})


class Database(CheckCase):
    def overlay(self, generation, stream):
        return "--regdb", self.write("o.yaml", f"generation: {generation}\nstream: {stream}\n")

    def test_evidence_from_one_chip_stays_with_its_generation(self):
        late = self.edited(self.sample("mul-h16"), "TID=2")
        self.assertEqual(self.findings(late), [])
        self.assertRegex(self.report(late).out, r"\d+ of the \d+ rules apply to h16.\n.*hang")
        overlay = self.overlay("h16", "{rules: {last-id: {doc: Mine hung.}}}")
        self.assertEqual([(f["rule"], f["evidence"]) for f in self.findings(late, *overlay)],
                         [("last-id", "Mine hung.")])

    def test_an_overlay_changes_one_figure_of_a_rule(self):
        overlay = self.overlay("h16", "{rules: {patch-width: {figures: {least: 6}}}}")
        self.assertEqual([f["reason"] for f in self.findings(self.sample("mul-h16"), *overlay)],
                         ["it is 5, but should be from 6 to 9"])

    def test_an_overlay_changes_a_level(self):
        program = self.edited(self.sample("relu"), "TileHeight=0", "PatchWidth=1")
        overlay = self.overlay(
            "h13", "{rules: {zero-geometry: {level: remark}, patch-on-cores: {level: off}}}")
        self.assertEqual(self.verdicts(program, *overlay), [("remark", "zero-geometry")])

    def test_an_overlay_changes_a_figure(self):
        self.assertEqual(self.verdicts(self.sample("relu"), *self.overlay("h13", "{l2_bytes: 96}")),
                         [("error", "l2-overrun")])

    def test_mistakes(self):
        program = self.write("p", self.sample("relu"))
        for stream, *saying in [
            ("{rules: {zero-geometri: {}}}", "o.yaml:2:", "did you mean zero-geometry?"),
            ("{rules: {zero-geometry: {level: fatal}}}", "o.yaml:2:", "fatal"),
            ("{rules: {core-count: {figures: {mots: 1}}}}", "o.yaml:2:", "mots"),
            ("{rules: {zero-geometry: {sources: [nobody]}}}", "unknown source 'nobody'"),
        ]:
            self.assert_fails("anedump", "--check", program, *self.overlay("h13", stream),
                              saying=saying)
