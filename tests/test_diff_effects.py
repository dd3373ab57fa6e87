"""anediff: which changes alter the operation, which are inert, and which nobody can tell."""

from programs import H13_SHORT_BLOCKS, h13_task, h16_task, run, sized_stream, sized_task
from support import CORPUS, SHARED, needs_corpus, read_table
from test_diff import CIN, PE_CFG, DiffCase, container, stream

KIND, MAC_CFG, LANE, LANE_SIZE, UNKNOWN = 0x34, 0xc804, 0x1f808, 0x1f888, 0x13840
BYPASS = {KIND: 0, MAC_CFG: 0xc, 0x4804: 0x500172}
CONVOLUTION = {**BYPASS, MAC_CFG: 0, 0xc800: 2, LANE: 1}


class EffectCase(DiffCase):
    def classes(self, old, new, *args):
        return {c["name"]: c["class"] for c in self.diff(old, new, *args, status=1)["changes"]}

    def assert_class(self, wanted, edit, base=None):
        old, new = (stream(h13_task({**(base or {}), **more}, kernel=1)) for more in ({}, edit))
        self.assertEqual(set(self.classes(old, new).values()), {wanted}, edit)


class Classes(EffectCase):
    def test_an_engine_matters_only_to_its_own_tasks(self):
        for planar, core, edit in (("operation", "inert", {PE_CFG: 0x80004}),
                                   ("inert", "operation", {0xc810: 0x4000})):
            self.assert_class(planar, edit)
            self.assert_class(core, edit, BYPASS)
            self.assert_class("unknown", edit, {KIND: 0xf0})

    def test_a_lane_matters_while_it_is_on(self):
        self.assert_class("operation", {LANE_SIZE: 128}, CONVOLUTION)
        self.assert_class("inert", {LANE_SIZE + 4: 128}, CONVOLUTION)
        self.assert_class("operation", {LANE + 4: 1, LANE_SIZE + 4: 128}, CONVOLUTION)
        self.assert_class("unknown", {LANE: 0x81}, CONVOLUTION)

    def test_unwritten_registers_of_lanes_that_are_off(self):
        classes = self.classes(stream(h13_task()), stream(h13_task(blocks=H13_SHORT_BLOCKS)))
        self.assertEqual(set(classes.values()), {"inert"})

    def test_operands(self):
        second_base, result_base = {0x1381c: 0x40}, {0x17804: 0x40}
        self.assert_class("operation", second_base)
        self.assert_class("inert", second_base, BYPASS)
        self.assert_class("operation", result_base)
        self.assert_class("inert", result_base, {0x17800: 0, 0x4830: 0})

    def test_a_stride_matters_where_there_is_a_second_element(self):
        self.assert_class("operation", {0x13810: 0x80})
        self.assert_class("inert", {0x1380c: 0x80})

    def test_what_has_no_evidence_is_unknown(self):
        for edit in ({UNKNOWN: 0x100}, {0xc800: 0x1000}, {0x28: 2}, {0x13800: 0x338c1}):
            self.assert_class("unknown", edit)

    def test_a_guess_is_never_inert(self):
        overlay = self.write("mine.yaml", "generation: h13\nblocks: {NE: {registers: "
                             "{KernelCfg: {fields: {Keep: {bits: 12}}}}}}\n")
        self.assertEqual(self.classes(stream(h13_task()), stream(h13_task({0xc800: 0x1000})),
                                      "--regdb", overlay), {"NE.KernelCfg.Keep": "unknown"})

    def test_inert_on_one_side_is_not_enough(self):
        classes = self.classes(stream(h13_task()), stream(h13_task({**BYPASS, PE_CFG: 0x80004})))
        self.assertEqual((classes["PE.Cfg.OpMode"], classes["NE.MACCfg.OpMode"]),
                         ("operation", "operation"))

    def test_estimates_and_log_masks_still_count_as_differences(self):
        task = h13_task()
        task.header[1:3] = 7, 0x42a
        old, new = stream(h13_task()), stream(task)
        self.assertEqual(self.classes(old, new),
                         {"Header.W1.ExeCycles": "inert", "Header.W2.LogEvents": "inert"})
        self.assertIn("1 task changed; all of it is inert", self.text(old, new))

    def test_the_slot_of_a_based_packet(self):
        old, new = (sized_stream([sized_task("h16", [run(0x5100, 1), run(0x5108, 0, slot=slot)])])
                    for slot in (4, 9))
        self.assertEqual(self.classes(old, new, "--gen", "h16"),
                         {"TileDMADst.BaseAddrLo.slot": "operation"})

    def test_across_generations(self):
        self.assertEqual(self.classes(container(h13_task()),
                                      container(h16_task(run(CIN, 9)), subtype=7), "-f", "Cin"),
                         {"Common.Cin.Cin": "operation"})


class Order(EffectCase):
    def test_a_late_change_of_operation_comes_before_early_noise(self):
        new = stream(h13_task({LANE_SIZE: 64}), h13_task({UNKNOWN: 0x100}),
                     h13_task({PE_CFG: 0x80008, LANE_SIZE: 64}))
        text = self.text(stream(*[h13_task()] * 3), new)
        self.assertEqual([line.split(":")[0] for line in text.splitlines() if line[:5] == "task "],
                         ["task 2", "task 1, effect unknown", "task 0, inert", "task 2, inert"])
        self.assertRegex(text, r"task 2: max.*\n +was: add.*\n +PE.Cfg.OpMode +add +-> +max\n\n")
        self.assertTrue(text.endswith("# lane off\n\n3 tasks changed\n"))

    def test_the_same_meaning_is_given_once(self):
        self.assertNotIn("was:", self.text(stream(h13_task()), stream(h13_task(slots=(4, 5, 6)))))


@needs_corpus
class Corpus(EffectCase):
    def test_two_compilers_differ_in_their_slots(self):
        old, new = ((CORPUS / f"h13/allbilly-{name}.hwx").read_bytes()
                    for name in ("mul", "mul-macos14"))
        classes = self.classes(old, new, "--ignore", "ports")
        self.assertEqual([(name, effect) for name, effect in classes.items() if effect != "inert"],
                         [("Header.W8.RBase0", "operation"), ("Header.W8.RBase1", "operation"),
                          ("Header.W8.WBase", "operation"), ("TileDMASrc.Unk13840", "unknown")])
        self.assertIn("RBase0", self.text(old, new).splitlines()[4])

    def test_no_edit_that_mattered_on_hardware_is_inert(self):
        base, inert = CORPUS / "h13/tinygrad-relu.hwx", []
        for row in read_table(SHARED / "facts/measured.tsv"):
            if row["program"] == base.name and row["edits"].startswith("0x"):
                edits = ["--set=@" + edit for edit in row["edits"].split()]
                self.run_tool("aneasm", "--base", base, *edits, "-o", "edited")
                changes = self.diff(base.read_bytes(), self.read("edited"))["changes"]
                if {c["class"] for c in changes} == {"inert"}:
                    inert.append(row["observed"])
        self.assertEqual([seen for seen in inert if not seen.startswith("slot4 0,5")], [])
        self.assertGreater(len(inert), 10)
