"""anedump --layers on tasks that are split and placed as a compiler might, or as nobody would."""

import random

from joining import JoiningCase, operations, outlines
from networks import TARGETS, convolve, np, padded
from support import ROOT, stress

L2_BYTES = 2 << 20


class Place:
    """Part of a tensor in a buffer or in "l2", with its [channels, height, width] and strides."""

    def __init__(self, where, shape, base=0, strides=None, interleave=1):
        c, h, w = shape
        row = -(-2 * w * interleave // 64) * 64
        nested = (row, c * row + 48) if where == "l2" else (h * row, row)
        self.where, self.shape, self.base, self.interleave = where, list(shape), base, interleave
        self.plane, self.row = strides or nested

    def part(self, c=None, h=None):
        (c0, c1), (h0, h1) = c or (0, self.shape[0]), h or (0, self.shape[1])
        base = self.base + c0 // self.interleave * self.plane + h0 * self.row
        return Place(self.where, [c1 - c0, h1 - h0, self.shape[2]],
                     base % L2_BYTES if self.where == "l2" else base, (self.plane, self.row),
                     self.interleave)


class Tasks:
    """Writes H13 tasks that wait for nothing, so they run only with --force."""

    def __init__(self, case, **ports):
        self.case, self.rng = case, np.random.default_rng(1)
        self.lines = [".target h13", ".scratch 0x400000"]
        for name, shape in ports.items():
            role = "output" if name == "y" else "input"
            self.lines.append(f".{role} {name} fp16 {[1, *shape]}")
            setattr(self, name, Place(name, shape))
        self.lines += [".const C = 1; .const H = 1; .const W = 1",
                       f'.include "{ROOT}/dumps/h13.inc"']

    @staticmethod
    def source(n, p):
        l2, dma = ("Source", "Src") if n == 0 else ("Source2", "Src2")
        if p.where == "chain":
            return "DualInput=1 DualInputChained=1" if n else "SourceType=chain SrcDMAConfig.En=0"
        if p.where == "l2":
            return (f"{l2}Base={p.base} {l2}ChannelStride={p.plane} {l2}RowStride={p.row}\n" +
                    ("DualInput=0" if n else "SourceType=resident SrcDMAConfig.En=0"))
        return (f"RBase{n}={p.where} {dma}BaseAddr={p.base} {dma}PlaneStride={p.plane} "
                f"{dma}RowStride={p.row} SrcFmt.Interleave={p.interleave} SrcDMAConfig.En=1")

    @staticmethod
    def result(p):
        if p.where not in ("l2", "chain"):
            return (f"WBase={p.where} TileDMADst.BaseAddr={p.base} TileDMADst.RowStride={p.row} "
                    f"TileDMADst.PlaneStride={p.plane} TileDMADst.Fmt.Interleave={p.interleave}")
        return (f"ResultType={'resident' if p.where == 'l2' else 'chain'} ResultBase={p.base} "
                f"ResultChannelStride={p.plane} ResultRowStride={p.row} ResultCfg.L2BfrMode=0\n"
                "TileDMADst.DMAConfig En=0 L2BfrMode=0")

    def task(self, template, result, sources, *lines):
        sizes = "Cin={} Hin={} Win={} Cout={} Hout={} Wout={}".format(*sources[0].shape,
                                                                      *result.shape)
        self.lines += [f"task : {template} {{", sizes,
                       *(self.source(n, p) for n, p in enumerate(sources)), self.result(result),
                       *lines, "}"]

    def copy(self, result, source, *lines):
        self.task("core", result, [source], *lines)

    def add(self, result, a, b, *lines):
        self.task("planar", result, [a, b], *lines)

    def kernel(self, *shape):
        return self.rng.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float16)

    def conv(self, result, source, kernel, *lines, pad=0):
        name = f"k{len(self.lines)}.npy"
        np.save(self.case.dir / name, kernel)
        self.task("core", result, [source], "UnicastEn=0 NE.KernelFmt=fp16 NE.OpMode=conv",
                  f"KernelMode=kernel BinaryPoint=-4 Kh={kernel.shape[2]} Kw={kernel.shape[3]}",
                  f"Px={kernel.shape[3] // 2} Py={pad}", *lines, f'.weights kernel="{name}"')

    def assemble(self):
        self.case.run_tool("aneasm", self.case.write("tasks.txt", "\n".join(self.lines) + "\n"),
                           "-o", "tasks.hwx")
        return "tasks.hwx"


class TasksCase(JoiningCase):
    def assert_layers(self, tasks, *expected, targets=("h16",)):
        text = self.assert_moves(tasks.assemble(), *targets, force=True)
        if expected:
            self.assertEqual(outlines(text), list(expected))
        return text

    def tasks_of_layers(self):
        network, = self.run_json("anedump", "--layers", "tasks.hwx")["networks"]
        return [layer["tasks"] for layer in network["layers"]]


class Splits(TasksCase):
    def test_a_block_of_resnet(self):
        """Channel slices out of order, a wrap in L2, a spill, a chained add, and one in place."""
        t = Tasks(self, x=[24, 6, 10], y=[24, 6, 10])
        first, second = t.kernel(16, 24, 1, 1), t.kernel(24, 16, 3, 3)
        third = t.kernel(24, 24, 1, 1)
        narrow = Place("l2", [16, 6, 10], L2_BYTES - 0x900)
        spill, wide = Place("scratch", [24, 6, 10], interleave=8), Place("l2", [24, 6, 10], 0x8000)
        other, chain = Place("l2", [24, 6, 10], 0x10000), Place("chain", [24, 6, 10], 0x20000)
        for start, end in (11, 16), (0, 2), (2, 11):
            t.conv(narrow.part(c=(start, end)), t.x, first[start:end], "NE.NonlinearMode=relu")
        t.conv(chain, narrow, second, pad=1)
        t.add(spill, t.x, chain, "ReluEn=1")
        t.copy(wide, spill)
        for start, end in (8, 24), (0, 8):
            t.conv(other.part(c=(start, end)), wide, third[start:end])
        t.add(wide, wide, other, "ReluEn=1")
        t.copy(t.y, wide)
        self.assert_layers(t, "conv x act=relu kernel=[16,24,1,1]",
                           "conv conv1 pad=1 kernel=[24,16,3,3]",
                           "add x conv2 act=relu", "conv add1 kernel=[24,24,1,1]",
                           "add add1 conv3 act=relu", targets=TARGETS)
        self.assertEqual(self.tasks_of_layers(), [[0, 1, 2], [3], [4], [5, 6, 7], [8, 9]])
        self.layers("tasks.hwx", "--weights", "w")
        np.testing.assert_array_equal(np.load(self.dir / "w/layer0-kernel.npy"), first)

    def test_a_large_kernel_in_rising_order(self):
        t = Tasks(self, x=[512, 2, 8], y=[512, 2, 8])
        for channels in (0, 256), (256, 512):
            t.conv(t.y.part(c=channels), t.x, t.kernel(256, 512, 1, 1))
        self.assert_layers(t, "conv x kernel=[512,512,1,1]")

    def test_slices_that_are_read_apart(self):
        for place in Place("l2", [16, 2, 8], L2_BYTES - 0x100), Place("scratch", [16, 2, 8],
                                                                      interleave=8):
            t = Tasks(self, x=[4, 2, 8], y=[8, 2, 8])
            for channels in (8, 16), (0, 8):
                t.conv(place.part(c=channels), t.x, t.kernel(8, 4, 1, 1))
            t.add(t.y, place.part(c=(0, 8)), place.part(c=(8, 16)))
            self.assert_layers(t, "conv x kernel=[16,4,1,1]", "slice conv1 c=0:8",
                               "slice conv1 c=8:16", "add slice1 slice2")

    def test_tiles_of_rows_with_halos_and_of_channels(self):
        for stride in 1, 2:
            t = Tasks(self, x=[4, 12, 8], y=[6, 12 // stride, 8])
            kernel, rows = t.kernel(6, 4, 3, 3), 12 // stride
            for top, end in (2, 5), (5, rows), (0, 2):
                seen = t.x.part(h=(max(top * stride - 1, 0), min((end - 1) * stride + 2, 12)))
                for c in (4, 6), (0, 4):
                    t.conv(t.y.part(c, (top, end)), seen, kernel[c[0]:c[1]],
                           f"Sy={stride} NE.SparseFmt={stride - 1}", pad=int(not top))
            self.assert_layers(t, f"conv x {'stride=[2,1] ' * (stride - 1)}pad=1 kernel=[6,4,3,3]")
            x = np.load(self.dir / "in0.npy").astype(float)
            np.testing.assert_allclose(np.load(self.dir / "out0.npy"), convolve(
                padded(x, 1), kernel.astype(float), (stride, 1), (1, 1), 1), atol=5e-3)

    def test_tiles_with_other_kernels_stay_apart(self):
        t = Tasks(self, x=[4, 8, 8], y=[4, 8, 8])
        for rows in (0, 4), (4, 8):
            t.conv(t.y.part(h=rows), t.x.part(h=rows), t.kernel(4, 4, 1, 1))
        self.assertEqual(operations(self.assert_layers(t)), ["slice", "conv"] * 2 + ["concat"])

    def test_several_layers_go_tile_by_tile(self):
        t = Tasks(self, x=[4, 9, 8], x2=[4, 9, 8], y=[4, 9, 8])
        kernel, tile = t.kernel(4, 4, 1, 1), Place("l2", [4, 3, 8])
        for rows in (0, 3), (3, 6), (6, 9):
            t.conv(tile, t.x.part(h=rows), kernel)
            t.add(tile, tile, t.x2.part(h=rows), "PE.OpMode=mul")
            t.copy(t.y.part(h=rows), tile, "NE.NonlinearMode=relu")
        self.assert_layers(t, "conv x kernel=[4,4,1,1]", "mul conv1 x2", "relu mul1")
        self.assertEqual(self.tasks_of_layers(), [[0, 3, 6], [1, 4, 7], [2, 5, 8]])

    @stress
    def test_thousands_of_tiles_in_any_order(self):
        t = Tasks(self, x=[2, 8000, 8], y=[2, 8000, 8])
        for row in random.Random(1).sample(range(8000), 8000):
            t.add(t.y.part(h=(row, row + 1)), *[t.x.part(h=(row, row + 1))] * 2)
        self.assert_layers(t, "add x x")


class Strides(TasksCase):
    def test_an_overwritten_part(self):
        t = Tasks(self, x=[6, 4, 8], x2=[2, 4, 8], y=[6, 4, 8])
        t.copy(t.y, t.x)
        t.copy(t.y.part(c=(1, 3)), t.x2)
        self.assert_layers(t, "slice x c=0:1", "slice x c=3:6", "concat slice1 x2 slice2 axis=c")

    def test_narrow_rows_over_wide_ones_in_one_granule(self):
        t = Tasks(self, x=[2, 4, 8], x2=[2, 4, 3], y=[2, 4, 8])
        t.copy(t.y, t.x)
        t.copy(Place("y", [2, 4, 3]), t.x2)
        self.assert_layers(t, "slice x w=3:8", "concat x2 slice1 axis=w")

    def test_steps_repeats_and_exchanged_axes(self):
        for shape, strides, expected in (([3, 2, 8], (512, 128), "slice x c=0:5:2 h=0:3:2"),
                                         ([4, 6, 8], (64, 256), "transpose x order=nhcw"),
                                         ([3, 8, 8], (512, 64), "reshape x shape=[1,3,8,8]")):
            t = Tasks(self, x=[6, 4, 8], y=shape)
            t.copy(t.y, Place("x", shape, strides=strides))
            self.assert_layers(t, expected)

    def test_interleaved_channels_that_do_not_fill_a_plane(self):
        t = Tasks(self, x=[11, 3, 5], y=[11, 3, 5])
        t.copy(Place("scratch", [11, 3, 5], interleave=4), t.x)
        t.copy(t.y, Place("scratch", [11, 3, 5], interleave=4), "NE.NonlinearMode=relu")
        self.assert_layers(t, "relu x")

    def test_random_strides(self):
        """Reads and writes that overlap, repeat and cross one another, in memory that is full."""
        for seed in range(12):
            rng = random.Random(seed)
            t = Tasks(self, x=[8, 8, 32], y=[3, 4, 8])

            def anywhere(shape):
                return Place("scratch", shape, 64 * rng.randrange(8),
                             (64 * rng.randrange(9), 64 * rng.randrange(5)),
                             rng.choice([1, 1, 2, 4]))
            t.copy(Place("scratch", [8, 8, 32]), t.x)
            for _ in range(2):
                shape = [rng.choice([2, 4]), rng.randint(1, 4), rng.choice([3, 8])]
                t.add(anywhere(shape), *[anywhere(shape)] * 2)
            t.copy(t.y, anywhere([3, 4, 8]))
            with self.subTest(seed):
                self.assert_layers(t, targets=[TARGETS[seed % 4]])


class Fields(TasksCase):
    def test_each_step_of_the_planar_engine(self):
        for lines, expected in {
            "PreScale=0.5 Bias=1 Scale=-2 ReluEn=1": ["mul", "add", "add", "mul", "relu"],
            "FirstSource=1": ["sub"],
            "Condition=abs PE.OpMode=min SecondSource=neg_src2": ["abs", "mul", "min"],
            "PE.OpMode=sum_sqr": ["add", "mul"],
        }.items():
            t = Tasks(self, x=[3, 4, 8], x2=[3, 4, 8], y=[3, 4, 8])
            t.add(t.y, t.x, t.x2, lines)
            with self.subTest(lines):
                self.assertEqual(operations(self.assert_layers(t)), expected)

    def test_squares_that_fp16_cannot_hold(self):
        t = Tasks(self, x=[3, 4, 8], y=[3, 1, 1])
        t.task("planar", t.y, [t.x], "TaskType=pe_reduce DualInput=0 Hout=4 Wout=8",
               "PE.OpMode=sum_sqr SecondSource=0 FinalScale=0.03125",
               "FinalScaleEpsilon=0.5 PE.NonlinearMode=sqrt")
        text = self.assert_layers(t, "mul x x", "mean mul1 axis=hw", "add mean1 0.5 act=sqrt")
        x = t.rng.normal(0, 3000, [1, 3, 4, 8]).astype(np.float16)
        np.save(self.dir / "x.npy", x)
        for target in TARGETS:
            self.run_tool("anerun", self.moved(text, target), "x=x.npy", "--output=y=y.npy")
            np.testing.assert_allclose(np.load(self.dir / "y.npy").ravel(), np.sqrt(
                np.mean(x.astype(float) ** 2, (0, 2, 3)) + 0.5), 2e-3)

    def test_kernels_of_ones(self):
        for shape, lines, expected in (
                ([2, 6, 8], "NE.OpMode=conv UnicastCin=3", ["reshape", "sum", "reshape"]),
                ([1, 6, 8], "NE.OpMode=conv UnicastEn=0 PostScale=0.1666", ["mean"]),
                ([6, 3, 4], "NE.OpMode=conv Kw=2 Kh=2 Sx=2 Sy=2 PostScale=0.25", ["avg_pool"]),
                ([3, 6, 8], "NE.OpMode=conv UnicastCin=2 Kw=3 Px=1 AccBias=0.5", ["conv"]),
                ([6, 5, 8], "NE.OpMode=max_pool Kh=2", ["max_pool"])):
            t = Tasks(self, x=[6, 6, 8], y=shape)
            t.copy(t.y, t.x, lines, "BinaryPoint=-4")
            with self.subTest(lines):
                self.assertEqual(operations(self.assert_layers(t)), expected)

    def test_a_depth(self):
        t = Tasks(self, x=[2, 12, 8], x2=[2, 4, 8], y=[2, 12, 8])
        t.add(t.y.part(h=(0, 4)), t.x.part(h=(0, 4)), t.x2, "Din=3 Dout=3 Src2BroadcastD=1",
              "SrcDepthStride=256 TileDMADst.DepthStride=256")
        self.assertEqual([name for name in operations(self.assert_layers(t)) if name != "reshape"],
                         ["add"])

    def test_a_window_whose_kernel_is_an_input(self):
        t = Tasks(self, x=[2, 5, 8], x2=[1, 1, 64], y=[3, 5, 8])
        t.task("core", t.y, [t.x], "UnicastEn=0 NE.KernelFmt=fp16 NE.OpMode=conv KernelMode=kernel",
               "BinaryPoint=-4 Kw=3 Kh=3 Px=1 Py=1 OCGSize=2 BiasMode=in_kernel KBE0=1 KBase0=x2",
               "CoeffDMAConfig[0].En=1 CoeffBfrSize[0]=128")
        self.assertIn("matmul", operations(self.assert_layers(t)))


class Obstacles(TasksCase):
    def assert_named(self, tasks, saying):
        result = self.run_tool("anedump", "--layers", tasks.assemble(), status=1)
        self.assertIn(saying, result.err)
        self.assert_fails("aneasm", "-", "-o", "wrong.hwx", stdin=result.stdout, saying=saying)
        self.assertFalse((self.dir / "wrong.hwx").exists())
        return result.out

    def test_a_task_that_is_not_understood_keeps_its_place(self):
        t = Tasks(self, x=[4, 4, 8], y=[4, 4, 8])
        between = Place("l2", [4, 4, 8])
        t.copy(between, t.x, "NE.NonlinearMode=relu")
        t.conv(between, between, t.kernel(4, 4, 1, 1), "MatrixBiasEn=1")
        t.add(t.y, between, t.x)
        text = self.assert_named(t, "NE.MACCfg.MatrixBiasEn=1")
        self.assertEqual(outlines(text), ["relu x", "add unknown1 x"])
        network, = self.run_json("anedump", "--layers", "tasks.hwx", status=1)["networks"]
        self.assertEqual([u["task"] for u in network["unjoined"]], [1])
        self.assertEqual([(layer["operation"], [o["name"] for o in layer["operands"]])
                          for layer in network["layers"]],
                         [("relu", ["x"]), ("task", ["relu1"]), ("add", ["unknown1", "x"])])

    def test_a_read_of_what_nothing_wrote(self):
        t = Tasks(self, x=[2, 4, 8], y=[3, 4, 8])
        t.copy(Place("scratch", [2, 4, 8]), t.x)
        t.copy(t.y, Place("scratch", [3, 4, 8]))
        self.assert_named(t, "reads byte 0x200 of scratch")

    def test_such_a_read_does_no_harm_if_it_is_dropped(self):
        t = Tasks(self, x=[2, 4, 8], y=[2, 4, 8])
        t.copy(Place("scratch", [2, 4, 8]), t.x)
        t.copy(Place("l2", [3, 4, 8]), Place("scratch", [3, 4, 8]))
        t.copy(t.y, Place("l2", [3, 4, 8]).part(c=(0, 2)))
        self.assert_layers(t, "copy x")

    def test_an_output_with_gaps(self):
        t = Tasks(self, x=[2, 4, 8], y=[3, 4, 8])
        t.copy(t.y.part(c=(0, 2)), t.x)
        result = self.run_tool("anedump", "--layers", t.assemble())
        self.assertIn("no task writes 32 of the 96 elements of y", result.err)
        self.assertEqual(outlines(result.out), ["concat x [1,1,4,8] axis=c"])
