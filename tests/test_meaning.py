"""What anedump says that a task computes."""

import math
import struct

from assembly import H13_HEAD, AssemblyCase
from support import CORPUS, ROOT, needs_corpus

TASK = H13_HEAD + """.const C = 32; .const H = 4; .const W = 8
    .include "%s"
    task : %s { Header.W8 RBase0=a RBase1=b WBase=y; %s }
    """
TABLE = """NE.NonlinearMode=lut; KBase0=weights KBE0=1
    CoeffDMAConfig[0] En=1; CoeffBfrSize[0] MemBfrSize=128"""


def half(x):
    return struct.unpack("<e", struct.pack("<e", x))[0]


def half_away(value):
    """Ties go away from zero."""
    return half(math.nextafter(value, math.copysign(math.inf, value)))


class Written(AssemblyCase):
    def summary(self, template, lines, more=""):
        program = self.assemble(TASK % (ROOT / "dumps/h13.inc", template, lines) + more)
        self.dump = self.decode(program, "--summary")
        return self.dump["tasks"][0]["summary"]

    def table(self, function):
        """Knots half a unit apart, from -8 to 8."""
        knots = [function((i - 16) / 2) for i in range(33)]
        data = struct.pack("<41e2h", -8, 8, knots[0], knots[-1], *knots, 0, 0, 0, 0, 1, 1)
        self.summary("core", TABLE, f".weights {{ hex {data.hex()}; align 128 }}")
        return self.dump["layers"][0]

    def test_operations(self):
        conv = ("NE.OpMode=conv KernelMode=kernel UnicastEn=0 KernelFmt=fp16 BinaryPoint=-4 "
                "MasterConfig.En=1 OCGSize=5 ")
        unary, sum_ = "SecondSource=none TaskType=", "NE.OpMode=conv "
        window = "Kw=3 Kh=3 Px=1 Py=1 "
        for template, lines, expected in [
            ("planar", "", "add: a[1,32,4,8], b -> y[1,32,4,8]"),
            ("planar", "SecondSource=neg_src2", "subtract:"),
            ("planar", "PE.OpMode=mul Src2BroadcastW=1", "multiply: a[1,32,4,8], b[1,32,4,1] ->"),
            ("planar", unary + "pe_unary PE.Bias=1 PE.Scale=2",
             "scale (a+1)*2: a[1,32,4,8] ->"),
            ("planar", unary + "pe_reduce PE.FinalScale=1/32",
             "reduce_mean: a[1,32,4,8] -> y[1,32,1,1]"),
            ("planar", "TaskType=7", "not understood (Common.Cfg.TaskType=7)"),
            ("planar", "PE.OpMode=6", "not understood (PE.Cfg.OpMode=6)"),
            ("core", "Common.Cfg OutputTranspose=1", "transpose: a[1,32,4,8] -> y[1,8,4,32]"),
            ("core",
             conv + "Kw=5 Kh=3 Sx=2 Sy=2 NumGroups=2 BiasMode=in_kernel NE.NonlinearMode=relu",
             "conv 3x5 stride 2 pad [0,0,5,11] groups 2, bias, relu:"),
            ("core", conv + "Kw=3 Kh=3 UnicastEn=1", "depthwise_conv 3x3 pad [0,0,2,2]:"),
            ("core", conv, "conv 1x1:"),
            ("core", conv + "PalettizedEn=1 InFmt=int8", "conv 1x1, palette, 8-bit in (int8) "
             "(not understood: Common.ChCfg.InFmt=int8"),
            ("core", conv + window + "PaddingMode=replicate", "conv 3x3 edge pad 1:"),
            ("core", "TileDMADst.Fmt Interleave=8", "copy, interleaved by 8 out:"),
            ("core", "Kw=3", "bypass 1x3 (not understood: Common.ConvCfg.Kw=3):"),
            ("planar", "TaskType=pe_goc", "offset_gain (a+b[0])*b[1]:"),
            ("core", conv + "Hin=1 Hout=1", "matmul (conv 1x1):"),
            ("planar", unary + "pe_pool " + window, "average_pool 3x3 pad 1 without the padding:"),
            ("planar", unary + "pe_pool PoolMode=avg " + window,
             "average_pool 3x3 pad 1 counting the padding:"),
            ("core", sum_ + window + "PostScale=1/9",
             "average_pool 3x3 pad 1 counting the padding:"),
            ("core", sum_ + "Cout=1 UnicastCin=32",
             "reduce_sum over 32 channels: a[1,32,4,8] -> y[1,1,4,8]"),
            ("core", sum_ + "Cout=1 UnicastEn=0", "reduce_sum over 32 channels:"),
            ("core", sum_ + "AccBias.AccBias=2.0", "add 2:"),
            ("core", "NE.OpMode=max_pool BinaryPoint=-4 Cout=1 UnicastCin=32",
             "reduce_max over 32 channels:"),
            ("planar", unary + "pe_reduce PECfg.OutputTranspose=1",
             "reduce_sum, transpose: a[1,32,4,8] -> y[1,1,1,32]"),
        ]:
            with self.subTest(lines):
                self.assertEqual(self.summary(template, lines)[:len(expected)], expected)

    def test_a_scale_is_rounded_as_printf_would(self):
        for scale in [0.15625, 0.0001, 0.00009, 0.010025, 0.9995, 9.996, 12.5, 100, 9992, 10000,
                      -0.3333, -1000.5]:
            with self.subTest(scale):
                self.assertIn("scale %.4g:" % half(scale),
                              self.summary("core", f"NE.PostScale={scale}"))

    def test_a_table_is_named_with_its_worst_error(self):
        layer = self.table(math.tanh)
        inputs = [x for x, in struct.iter_unpack("<e", struct.pack("<18432H", *range(18432)))]
        errors = []
        for x in inputs:
            low, high = half(math.tanh(x // 0.5 / 2)), half(math.tanh(x // 0.5 / 2 + 0.5))
            step = half_away(x % 0.5 * 2 * (high - low))
            errors.append(abs(half_away(low + step) - math.tanh(x)))
        self.assertEqual(layer["activation"], "tanh")
        self.assertAlmostEqual(layer["table"]["error"], max(errors), places=9)

    def test_an_odd_table_gets_no_name(self):
        layer = self.table(lambda x: x * x % 3)
        self.assertEqual((layer["activation"], "table" in layer), ("unrecognised table", False))

    def test_sources_know_their_producers(self):
        self.aneasm(ROOT / "dumps/chain.txt")
        layers = self.run_json("anedump", "--summary", "out", "--task", "1-2")["layers"]
        self.assertEqual([[(s["place"], s.get("task")) for s in layer["sources"]]
                          for layer in layers], [[("scratch", 0), ("a", None)], [("scratch", 1)]])
        self.assertRegex(self.run_tool("anedump", "--summary", "out").out,
                         r"\n +1 +add +\[1,8,4,16\] +\[1,8,4,16\] +scratch\(t0\), a +scratch\n")


@needs_corpus
class Real(AssemblyCase):
    def layers(self, name):
        return self.run_json("anedump", "--summary", CORPUS / name)["layers"]

    def test_tables_are_what_their_files_are_called(self):
        for name, function in {
            "activation-gelu": "gelu", "activation-relu6": "relu6", "unary-exp2": "exp2",
            "activation-leakyrelu": "leaky_relu(0.01)", "unary-inv": "reciprocal",
            "unary-log2": "log2", "unary-sign": "sign", "unary-sqrt": "sqrt", "unary-tanh": "tanh",
        }.items():
            self.assertEqual(self.layers(f"h13/eiln-{name}.td")[0]["activation"], function)

    def test_the_error_of_sigmoid_is_that_measured_on_hardware(self):
        layer = self.layers("h13/tinygrad-sigmoid.hwx")[0]
        self.assertEqual((layer["activation"], round(layer["table"]["error"], 4)),
                         ("sigmoid", 0.0034))

    def test_every_generation(self):
        for pattern, operation in [("*/altea-matmul.hwx", "matmul"),
                                   ("*/oracle-binary-add*.td", "add"),
                                   ("*/oracle-conv-k3*.td", "conv"), ("h19/*.td", "conv")]:
            paths = list(CORPUS.glob(pattern))
            self.assertEqual({self.layers(path)[0]["operation"] for path in paths}, {operation})

    def test_all_real_tasks_are_understood(self):
        """But for the layout of the kernels of H19."""
        for path in [*CORPUS.glob("*/*.hwx"), *CORPUS.glob("*/*.td")]:
            with self.subTest(path.name):
                self.assertEqual({obstacle["field"] for layer in self.layers(path)
                                  for obstacle in layer["obstacles"]},
                                 {"NE.KernelCfg.SparseFmt"} if path.parent.name == "h19" else set())

    def test_softmax(self):
        layers = self.layers("h13/eiln-activation-softmax.td")
        self.assertEqual([(t["operation"], [s.get("task") for s in t["sources"]]) for t in layers],
                         [("reduce_max", [None]), ("subtract", [None, 0]), ("activation", [1]),
                          ("reduce_sum", [2]), ("multiply", [3, 2])])
