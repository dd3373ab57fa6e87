"""Where the tensors of layers lie, how they pass through L2, and what their tasks wait for."""

import math

from assembly import AssemblyCase
from networks import NetworkCase, random_network
from schedule_model import Task, follow_l2
from support import ROOT, stress

TARGETS = "h13", "h14", "h16", "h17"
LIVE_MASKS = {"h14": "LiveOuts", "h16": "LiveL2", "h17": "LiveL2"}
ALL_IN_MEMORY = "lower: {h13 h14 h16 h17: {figures: {resident_bytes: 0}}}"


def kernel(*shape):
    return f"kernel={list(shape)}{{ repeat {math.prod(shape)} fp16 {1 / math.prod(shape[1:])} }}"


class LoweringCase(AssemblyCase):
    def lowered(self, gen, shape, layers, *args, more=""):
        """The tasks of a network from x to y, which has to pass the checks and the model."""
        lines = [line if line.startswith(("task", ".", "}")) else f"layer {line}"
                 for line in map(str.strip, layers.split(";"))]
        source = "\n".join([f".target {gen}", f".input x fp16 {list(shape)}", more, *lines,
                            ".output y", ""])
        self.program = self.write("program", self.assemble(source, *args))
        self.assertEqual(self.run_json("anedump", "--check", self.program)["check"]["findings"], [])
        self.decoded = self.run_json("anedump", self.program)
        tasks = [Task(task) for task in self.decoded["tasks"]]
        follow_l2(tasks, LIVE_MASKS.get(gen))
        return tasks

    def in_memory(self, gen, shape, layers):
        return self.lowered(gen, shape, layers, "--regdb", self.write("o.yaml", ALL_IN_MEMORY))

    def scratch(self):
        return sum(b["size"] for b in self.decoded["buffers"] if b["slot"] == 3)

    def assert_gives(self, x, y):
        self.run_tool("anerun", self.program, f"x={x}", "--expect", y)


def chain(n):
    """It adds n to x."""
    return ";".join(["h = add x 1", *["h = add h 1"] * (n - 2), "y = add h 1"])


class Places(LoweringCase):
    def test_small_results_stay_in_l2(self):
        for gen in TARGETS:
            tasks = self.lowered(gen, (1, 16, 32, 32), chain(20))
            self.assertEqual([t.is_resident("Result") for t in tasks], [True] * 19 + [False])
            self.assertEqual({t["ResultBase.Addr"] for t in tasks[:-1]}, {0, 16 * 32 * 64})
            self.assertEqual(self.scratch(), 0)
            self.assert_gives(1, 21)

    def test_large_results_take_turns_in_two_places_of_scratch(self):
        for gen in TARGETS:
            tasks = self.lowered(gen, (1, 16, 256, 256), chain(7))
            self.assertFalse(any(t.is_resident("Result") for t in tasks))
            self.assertEqual(self.scratch(), 2 * (2 << 20))
        self.assert_gives(1, 8)

    def test_what_does_not_fit_beside_the_others_goes_to_scratch(self):
        layers = ("a = add x 1; b = add x 2; c = add x 3; d = add x 4;"
                  "a = add a b; c = add c d; y = add a c")
        for gen in TARGETS:
            tasks = self.lowered(gen, (1, 48, 64, 128), layers)  # 768 KiB each
            self.assertEqual({t.is_resident("Result") for t in tasks[:4]}, {True, False})
        self.assert_gives(1, 14)

    def test_a_tensor_that_is_needed_much_later_goes_to_scratch(self):
        layers = "a = add x 1;" + chain(70).replace("y =", "h =") + "; y = add h a"
        self.assertFalse(self.lowered("h16", (1, 4, 4, 4), layers)[0].is_resident("Result"))
        self.assert_gives(1, 73)

    def test_a_result_that_nothing_reads_is_not_covered(self):
        for gen in TARGETS:
            self.in_memory(gen, (1, 4, 4, 4), "unused = add x 5;" + chain(4))
            self.lowered(gen, (1, 4, 4, 4), "a = add x 1; b = add x 2; c = concat a b axis=h;"
                         "c = slice c h=0:4; c = add c 1; c = add c 1; y = add c 1")
            self.assert_gives(1, 5)

    def test_many_gaps(self):
        layers = [f"t{i} = add x {i % 2}" for i in range(600)]
        order = [*range(0, 600, 2), *range(1, 600, 2)]
        layers += ["h = copy x", *(f"h = max h t{i}" for i in order)]
        self.in_memory("h13", (1, 1, 1, 8), ";".join([*layers, "y = add h 1"]))
        self.assert_gives(1, 3)

    def test_the_queue_is_switched_only_where_l2_is_empty(self):
        tasks = self.lowered("h13", (1, 4, 4, 4), chain(3))
        self.assertEqual([(t["SPL"], t["TSE"]) for t in tasks], [(1, 0), (0, 0), (0, 1)])


class Tiles(LoweringCase):
    def test_tensors_larger_than_l2(self):
        for gen in TARGETS:
            for shape, layer in [((1, 512, 128, 128), f"conv x {kernel(16, 512, 3, 3)} pad=1"),
                                 ((1, 96, 300, 500), "max_pool x size=3 stride=2"),
                                 ((2, 2000, 24, 600), "mul x x")]:
                with self.subTest(gen=gen, layer=layer[:10]):
                    tasks = self.lowered(gen, shape, f"y = {layer}")
                    self.assertTrue(any(t["TileHeight"] < t["Hout"] for t in tasks))

    def test_a_staged_result_of_upsampling(self):
        task, = self.lowered("h13", (1, 64, 400, 200), "y = upsample x factor=2")
        self.assertEqual((task["Ox"], task["ResultCfg.L2BfrMode"]), (2, 0))
        self.assertLess(task["TileHeight"], task["Hout"])

    def test_strips_narrow_where_a_row_does_not_fit(self):
        for gen in TARGETS:
            task, = self.lowered(gen, (1, 8192, 2, 512), "y = relu x")
            self.assertGreater(task["ShPref"], 0)
            task, = self.lowered(gen, (1, 4096, 2, 512), "y = add x x")
            self.assertLess(task["PatchWidth"], 7)

    def test_every_width_and_many_channel_counts(self):
        for gen in TARGETS:
            layers = [f"s = slice x c=0:{c} w=0:{w}; s = relu s; s = add s s;"
                      f"s = conv s {kernel(w % 40 + 1, c, 3, 3)} pad=1; s = max_pool s size=2;"
                      "s = reduce_max s axis=chw; h = add h s"
                      for w in range(2, 140, 5) for c in [w * 7 % 37 + 1]]
            self.in_memory(gen, (1, 40, 5, 140),
                           ";".join(["h = sum x axis=chw", *layers, "y = relu h"]))


class Waits(LoweringCase):
    def waits(self, task):
        return [(task[f"{dma}DMAConfig.DependencyMode"], task[f"{dma}DMAConfig.DependencyInterval"])
                for dma in ("Src", "Src2")]

    def test_a_source_waits_for_its_writer(self):
        layers = "a = add x 1; b = add x 2; c = add x 3; d = add a c; y = add d b"
        for gen in "h16", "h17":
            tasks = self.in_memory(gen, (1, 4, 4, 4), layers)
            self.assertEqual([self.waits(t) for t in tasks[2:]],
                             [[(0, 0), (0, 0)], [(2, 2), (2, 0)], [(2, 0), (2, 2)]])
            self.assertEqual(self.waits(self.in_memory(gen, (3, 4, 4, 4), layers)[3]),
                             [(1, 2), (1, 0)])
        for gen in "h13", "h14":
            tasks = self.in_memory(gen, (1, 4, 4, 4), layers)
            self.assertEqual([t["SrcDMAConfig.DependencyMode"] for t in tasks], [0, 0, 0, 1, 1])
            tasks = self.lowered(gen, (1, 64, 128, 128), "a = add x 1; m = mean x axis=hw;"
                                 "y = add a m")
            self.assertEqual(tasks[-1]["SrcDMAConfig.DependencyMode"], 1)

    def test_a_writer_out_of_reach(self):
        layers = "a = add x 1;" + chain(30).replace("y =", "h =") + "; y = add a h"
        self.assertEqual(self.waits(self.in_memory("h16", (1, 4, 4, 4), layers)[-1]),
                         [(0, 0), (2, 0)])  # the chain's own waits have covered it
        tasks = self.lowered("h16", (1, 64, 128, 128), "a = add x 1; h = mean x axis=hw;"
                             + "h = add h 1;" * 20 + "y = add a h")
        self.assertEqual(self.waits(tasks[-1]), [(2, 15), (0, 0)])

    def test_an_h13_result_waits_for_the_reader_of_what_it_covers(self):
        layers = "a = add x 1; b = add a 1; c = add b 1; d = add x 1; e = add c d; y = add e 1"
        self.in_memory("h13", (1, 4, 4, 4), layers)
        words = [dict(task["writes"])[0x17800] for task in self.decoded["tasks"]]
        self.assertEqual([word >> 18 & 1 for word in words], [0, 0, 1, 1, 0, 0])

    def test_a_kernel_names_its_writer(self):
        for gen in TARGETS:
            tasks = self.lowered(gen, (1, 1, 8, 8), "b = add x 2; a = add x 1; y = matmul a b")
            task = next(t for t in tasks if t["TDE"])
            self.assertFalse(tasks[task["DTID"]].is_resident("Result"))
            self.assert_gives(1, 48)

    def test_tags_wrap_in_a_long_program(self):
        tasks = self.in_memory("h16", (1, 1, 1, 8), chain(300))
        self.assertEqual([t["SrcDMAConfig.UserTag"] for t in tasks[254:258]], [254, 255, 0, 1])
        self.assert_gives(1, 301)

    def test_no_h13_task_crosses_a_page(self):
        def crossing(program):
            tasks = self.run_json("anedump", program)["tasks"]
            spans = [(t["offset"] - tasks[0]["offset"], t["size"]) for t in tasks]
            return [start for start, size in spans if start >> 14 != (start + size - 1) >> 14]
        self.lowered("h13", (1, 1, 1, 8), chain(70))
        self.assertEqual(crossing(self.program), [])
        self.assert_gives(1, 71)
        source = self.run_tool("anedump", "--asm", self.program).out
        self.assertNotIn(".exact", source)
        self.assertEqual(self.assemble(source), (self.dir / self.program).read_bytes())
        packed = self.assemble(source.replace(".within_pages", ""))
        self.assertNotEqual(crossing(self.write("packed", packed)), [])

    @stress
    def test_a_long_program(self):
        source = (".target h13\n.input x fp16 [1,1,1,8]\nlayer h = relu x\n"
                  ".for i in 1..30000 { layer a = relu h; layer h = max a h }\n.output h\n")
        program = self.write("program", self.assemble(source))
        self.assertEqual(self.run_json("anedump", "--check", program)["check"]["findings"], [])


class HandWrittenTasks(LoweringCase):
    def test_nothing_stays_in_l2_and_the_next_layer_waits(self):
        for gen, template, task in [
                ("h13", "h13.inc", "core { RBase0=a WBase=t; SrcBaseAddr=a.offset\n"
                 "TileDMADst.BaseAddr=t.offset; SrcDMAConfig.DependencyMode=1 }"),
                ("h16", "h16.inc", "planar { SrcBaseAddrLo=a.offset in a\n"
                 "Src2BaseAddrLo=a.offset in a; TileDMADst.BaseAddrLo=t.offset in t\n"
                 "PE.OpMode=max; SrcDMAConfig DependencyMode=2 in 4\n"
                 "Src2DMAConfig DependencyMode=2 in 4 }")]:
            self.program = self.write("program", self.assemble(f"""
                .target {gen}
                .input x fp16 [1,4,4,32]
                .const C = 4; .const H = 4; .const W = 32
                .include "{ROOT}/dumps/{template}"
                .tensor t fp16 [1,4,4,32]
                layer kept = add x 2
                layer a = add x 1
                task : {task}
                layer y = mul t kept
                .output y"""))
            decoded = self.run_json("anedump", "--check", self.program)
            self.assertEqual(decoded["check"]["findings"], [])
            first, _, _, last = map(Task, decoded["tasks"])
            self.assertFalse(first.is_resident("Result"))
            self.assertEqual(last["SrcDMAConfig.DependencyMode"], 1)
            self.assert_gives(1, 6)


class RandomNetworks(NetworkCase):
    def test_against_the_model(self):
        for seed in range(1000, 1012):
            net = random_network(seed, nlayers=12)
            for gen in TARGETS:
                with self.subTest(seed=seed, gen=gen):
                    decoded = self.run_json("anedump", "--check", self.assemble_network(net, gen))
                    self.assertEqual(decoded["check"]["findings"], [])
                    follow_l2(list(map(Task, decoded["tasks"])), LIVE_MASKS.get(gen))


class Rules(LoweringCase):
    RELU = ".input x fp16 [1,1,1,8]\nlayer y = relu x\n.output y\n"

    def test_other_targets_are_refused_by_name(self):
        for gen in "h11", "h15", "h18":
            self.assert_refused(f".target {gen}\n{self.RELU}", "s.txt:3:",
                                f"layers cannot be assembled for {gen}", "h13, h14, h16, h17")

    def test_an_overlay_changes_words(self):
        overlay = self.write("o.yaml", "lower: {h16: {when: last, unless: first, set: "
                                       "{TileDMADst.CacheHint: 14, ExeCycles: $number}}}")
        tasks = self.lowered("h16", (1, 1, 1, 8), chain(3), "--regdb", overlay)
        self.assertEqual([t["ExeCycles"] for t in tasks], [0, 0, 3])
        self.assertEqual(tasks[2]["TileDMADst.CacheHint"], 14)

    def test_an_overlay_adds_a_target(self):
        overlay = self.write("o.yaml", "generations: {h20: {subtype: 99, framing: sized}}\n"
                                       "generation: h20\nextends: h17\nlower: {h20: {like: h17}}")
        new, old = (self.assemble(f".target {gen}\n.container td\n{self.RELU}", "--regdb", overlay)
                    for gen in ("h20", "h17"))
        self.assertEqual(new, old)

    def test_mistakes_in_an_overlay(self):
        for section, saying in [
                ("h99: {}", "'h99' is not a generation"),
                ("h18: {figures: {l2_bytes: 0x10000}}", "h18 lacks the figure"),
                ("h16: {figures: {pixel_group: 0}}", "pixel_group must be at least 1"),
                ("h16: {figures: {l2_byte: 1}}", "l2_bytes"),
                ("h16: {when: last, figures: {l2_bytes: 0x10000}}", "hold for every task"),
                ("h16: {when: lats, set: {TSR: 1}}", "last"),
                ("h16: {set: {Nothing: 1}}", "Nothing"),
                ("h16: {set: {TSR: 2}}", "holds 0 to 1"),
                ("h16: {set: {TSR: $tsk}}", "$task"),
                ("h16: {sources: [nobody]}", "nobody")]:
            with self.subTest(section):
                overlay = self.write("o.yaml", f"lower: {{{section}}}")
                self.assert_fails("anereg", "check", "--regdb", overlay,
                                  saying=["o.yaml:1:", saying])
