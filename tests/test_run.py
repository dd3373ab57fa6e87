"""anerun: getting tensors in and out, and the aids for finding what went wrong."""

import ast
import os
import struct

from assembly import AssemblyCase
from support import BIN, CORPUS, ROOT, SHARED, needs_corpus
from terminal import Terminal

PAGE = 0x4000
DUMPS = ROOT / "dumps"
CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i",
         "u4": "I", "i8": "q", "u8": "Q", "b1": "?"}

# y = a + b, with rows of 10 bytes that lie 64 apart.
SUM = f"""\
.format 1
.target h13
.const C = 2; .const H = 3; .const W = 5
.input  a  fp16 [1,C,H,W]
.input  b  fp16 [1,C,H,W]
.output y  fp16 [1,C,H,W]
.include "{DUMPS}/h13.inc"
task add : planar {{
  Header.W8  RBase0=a RBase1=b WBase=y
}}
"""
SHAPE = (1, 2, 3, 5)
COUNTING = [float(i) for i in range(30)]


def npy(values, shape, descr="<f2", fortran=False, version=1):
    """A file as numpy.lib.format specifies it."""
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"  \n"
    data = struct.pack(f"{descr[0].replace('|', '<')}{len(values)}{CODES[descr[1:]]}", *values)
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def halves(data):
    return list(struct.unpack(f"<{len(data) // 2}e", data))


def tiled(values, width):
    rows = (values[i:i + width] for i in range(0, len(values), width))
    return b"".join(struct.pack(f"<{width}e", *row).ljust(64, b"\0") for row in rows)


class RunCase(AssemblyCase):
    def setUp(self):
        super().setUp()
        self.write("sum", self.assemble(SUM))

    def sample(self, name, *args):
        return self.write(name, self.aneasm(DUMPS / f"{name}.txt", *args))

    def edited(self, program, patch):
        return self.write("edited", self.patch(self.read(program), patch))

    def values(self, *args, **options):
        [output] = self.run_json("anerun", *args, **options)["outputs"]
        return output["values"]

    def load(self, name):
        """The shape and the values of a float16 .npy."""
        data = self.read(name)
        start = 10 + int.from_bytes(data[8:10], "little")
        header = ast.literal_eval(data[10:start].decode())
        self.assertEqual((data[:8], start % 64, data[start - 1]), (b"\x93NUMPY\1\0", 0, 10))
        self.assertEqual((header["descr"], header["fortran_order"]), ("<f2", False))
        return header["shape"], halves(data[start:])


class Tensors(RunCase):
    def through(self, content):
        return self.values("sum", "-i", "a=" + self.write("x.npy", content), "-i", "b=0")

    def assert_rejected(self, content, *saying):
        self.write("x.npy", content)
        self.assert_fails("anerun", "sum", "a=x.npy", "b=0", saying=["x.npy", *saying])

    def test_tiling_and_untiling(self):
        self.write("x.npy", npy(COUNTING, SHAPE))
        result = self.run_tool("anerun", "sum", "-i", "a=x.npy", "-i", "b=100", "-o", "y=y.npy",
                               "-o", "y=y.bin", "-o", "a=a.bin")
        expected = [x + 100 for x in COUNTING]
        self.assertEqual((result.out, result.err), ("", ""))
        self.assertEqual(self.load("y.npy"), (SHAPE, expected))
        self.assertEqual(self.read("y.bin"), tiled(expected, 5).ljust(PAGE, b"\0"))
        self.assertEqual(self.read("a.bin"), tiled(COUNTING, 5).ljust(PAGE, b"\0"))

    def test_every_type_in_both_byte_orders(self):
        for code in CODES:
            values = [i % 2 if code == "b1" else i - 15 * (code[0] != "u") for i in range(30)]
            for order in "|" if code[1] == "1" else "<>":
                with self.subTest(order + code):
                    self.assertEqual(self.through(npy(values, SHAPE, order + code)), values)

    def test_later_versions_and_fortran_order(self):
        for version in 2, 3:
            self.assertEqual(self.through(npy(COUNTING, SHAPE, version=version)), COUNTING)
        stored = [15 * c + 5 * y + x for x in range(5) for y in range(3) for c in range(2)]
        self.assertEqual(self.through(npy(stored, (2, 3, 5), fortran=True)), COUNTING)

    def test_wider_floats_round_to_even(self):
        values = [2049, 2051, 0.1] + [0] * 27
        self.assertEqual(self.through(npy(values, SHAPE, "<f8"))[:3], [2048, 2052, 0.0999755859375])
        self.assert_rejected(npy([0] * 29 + [1e5], SHAPE, "<f4"), "'a'", "100000", "[0,1,2,4]")

    def test_shapes(self):
        self.assertEqual(self.through(npy(COUNTING, (2, 1, 3, 5, 1))), COUNTING)
        for shape in (30,), (3, 2, 5), (2, 3), (), (0, 2, 3, 5):
            self.assert_rejected(npy(COUNTING, shape), str(shape), "input 'a'", "(1, 2, 3, 5)")

    def test_files_that_cannot_be_read(self):
        good = npy(COUNTING, SHAPE)
        self.assert_rejected(b"1,2,3\n", "not a .npy file")
        self.assert_rejected(good[:-1], "needs 60 bytes", "there are 59")
        self.assert_rejected(good.replace(b"<f2", b"<c8"), "'<c8'")
        self.assert_rejected(good.replace(b"'<f2'", b"[(1)]"), "plain array")
        self.assert_rejected(npy(COUNTING, SHAPE, version=4), "version 4")
        self.assert_rejected(npy([], (1 << 40, 1 << 40)), "no file could hold")
        self.assert_rejected(npy([0], (1,) * 17), "16 dimensions")
        for length in range(0, len(good), 7):
            self.assert_rejected(good[:length])

    def test_a_tensor_is_known_by_its_bytes(self):
        self.assertEqual(self.values("sum", "a=-", "b=0", stdin=npy(COUNTING, SHAPE)), COUNTING)

    def test_ports_of_bytes(self):
        self.write("p", self.assemble(SUM.replace(".output", ".input c int8 [1,1,1,3]\n.output")))
        self.run_tool("anerun", "p", "a=0", "b=0", "c=-128,127,0xff", "-o", "c=c.npy")
        self.assertIn(b"'|i1'", self.read("c.npy"))
        self.assertEqual(self.read("c.npy")[-4:], b"\n\x80\x7f\xff")
        for value in "128", "0.5", "nan":
            self.assert_fails("anerun", "p", "a=0", "b=0", f"c={value}",
                              saying="int8, which cannot")


class Inputs(RunCase):
    def test_a_port_may_have_the_name_of_another_buffer(self):
        for name in "weights", "l2":
            self.write("twice.txt", f".target h13\n.input {name} fp16 [1,1,1,4]\n"
                       f"layer y = conv {name} kernel=[1,1,1,1]{{ fp16 2 }}\n.output y\n")
            self.assertIn("matches in 4 of 4",
                          self.run_tool("anerun", "twice.txt", f"{name}=3", "-e", "y=6").out)

    def test_numbers(self):
        self.assertEqual(self.values("sum", "-i", "a=3", "-i", "b=-0.5"), [2.5] * 30)
        self.assertEqual(self.values("sum", "a=-3, 5", "b=0x3c00,"), [-2, 5] + [0] * 28)
        self.assertEqual(self.values("sum", "a=ramp:29:0", "b=0"), COUNTING[::-1])
        self.assertEqual(self.values("sum", "a=-inf,", "b=0")[0], "0xfc00")

    def test_mistakes(self):
        for text, saying in [("ramp:1", "ramp:FIRST:LAST"), ("ramp:0:inf", "ramp:FIRST:LAST"),
                             ("1,,2", "list of numbers"), ("1," * 31, "30 elements, but 31"),
                             ("70000", "cannot hold 70000"), ("absent", "cannot read absent")]:
            self.assert_fails("anerun", "sum", f"a={text}", "b=0", saying=["input 'a'", saying])
        self.assert_fails("anerun", "sum", "a=1", "A=2", saying="given twice")
        self.assert_fails("anerun", "sum", "a=", saying="nothing follows 'a='")
        self.assert_fails("anerun", "sum", "x.npy", saying="give it with -i")

    def test_ports_are_named_in_errors(self):
        self.assert_fails("anerun", "sum", "a=1", saying=["input 'b'", "missing", "[1,2,3,5]"])
        self.assert_fails("anerun", "sum", "z=1", saying=["no port 'z'", "'a'", "'b'", "'y'"])
        self.assert_fails("anerun", "sum", "-i", "1", saying="say which port")

    def test_slots_and_only_ports(self):
        slots = {p["name"]: p["slot"] for p in self.decode(self.read("sum"))["ports"]}
        self.assertEqual(self.values("sum", f"{slots['a']}=1", f"slot{slots['b']}=2"), [3] * 30)
        self.run_tool("anerun", self.sample("relu"), "-i", "-3,5", "-o", "y.npy")
        self.assertEqual(self.load("y.npy"), ((1, 1, 1, 48), [0, 5] + [0] * 46))

    def test_weights_come_from_the_file_unless_given(self):
        for kind in "hwx", "ane", "td":
            self.assertEqual(self.values(self.sample("table", "--to", kind), "-i", "1,-3")[:2],
                             [0.5, -0.75])
        self.run_tool("anerun", "table", "-i", "0", "-o", "weights=w")
        knots = halves(self.read("w"))[:37]
        knots[4 + 4] = 7  # the one at x = 1
        self.write("w", struct.pack("<37e", *knots) + self.read("w")[74:])
        self.assertEqual(self.values("table", "-i", "1,-3", "weights=w")[:2], [7, -0.75])


class BareStreams(RunCase):
    def stream(self, source):
        ports = "".join(f"{line} slot={4 + 'yab'.index(line.split()[1])}\n"
                        if line.startswith((".input", ".output")) else line + "\n"
                        for line in source.splitlines())
        return self.write("stream", self.assemble(ports, "--to", "td"))

    def test_shapes_come_from_the_tasks(self):
        self.write("x.npy", npy(COUNTING, SHAPE))
        self.run_tool("anerun", self.stream(SUM), "5=x.npy", "6=1", "-o", "4=y.npy")
        self.assertEqual(self.load("y.npy"), (SHAPE, [x + 1 for x in COUNTING]))
        self.assert_fails("anerun", "stream", "5=1", saying=["slot 6", "[1,2,3,5]"])

    def test_a_tensor_may_split_the_axes_that_a_task_sees(self):
        self.stream(SUM.replace("C = 2", "C = 1").replace("H = 3", "H = 6"))
        self.write("x.npy", npy(COUNTING, SHAPE))
        self.assertEqual(self.values("stream", "5=x.npy", "6=0"), COUNTING)
        for shape in (5, 6), (30,), (2, 15), (6, 5, 0), (6,):
            self.write("x.npy", npy(COUNTING, shape))
            self.assert_fails("anerun", "stream", "5=x.npy", "6=0", saying="(1, 1, 6, 5)")

    def test_sizes_come_from_the_tasks(self):
        self.stream(SUM.replace("C = 2", "C = 86"))  # two rows more than a page
        self.write("long", tiled([2] * 5, 5) * 1000)
        self.run_tool("anerun", "stream", "5=long", "6=1", "-o", "4=y")
        self.assertEqual(self.read("y"), (tiled([3] * 5, 5) * 258).ljust(2 * PAGE, b"\0"))

    def test_tiles_are_joined(self):
        self.stream(SUM + "task : add { PE.Cfg OpMode=mul; TileDMADst.BaseAddr Addr=y.size }\n")
        self.run_tool("anerun", "stream", "5=3", "6=2", "-o", "y.npy")
        self.assertEqual(self.load("y.npy"), ((1, 4, 3, 5), [5] * 30 + [6] * 30))

    def test_interleaved_channels(self):
        self.edited(self.stream(SUM), "task 0 { TileDMADst.Fmt Interleave=2 }")
        self.write("x.npy", npy(COUNTING, SHAPE))
        self.run_tool("anerun", "edited", "5=x.npy", "6=0", "-o", "y.npy", "-o", "y.bin")
        self.assertEqual(self.load("y.npy"), (SHAPE, COUNTING))
        self.assertEqual(halves(self.read("y.bin")[64:72]), [5, 20, 6, 21])

    def test_a_run_time_kernel_is_a_matrix(self):
        """Two products of 3x2 by 2x4. The first of two teams takes a second round."""
        self.write("product", self.assemble(f"""
            .target h16
            .const C = 2; .const H = 1; .const W = 4
            .include "{DUMPS}/h16.inc"
            task : conv {{
              Cout=3 NumGroups=2 WUStack=0 ENE=2 AlignmentFmt=1
              SrcBaseAddrLo=0 in slot 6; SrcBaseAddrHi=0 in slot 6; SrcGroupStride=128
              KernelDMASrc.BaseAddrLo=0 in slot 7; KernelDMASrc.BaseAddrHi=0 in slot 7
              CoeffDMAConfig[0]=0x21 in DATA_SET; CoeffDMAConfig[1]=0x21 in DATA_SET
              CoeffBfrSize[0..1]=64
              CoeffBaseAddr[0]=0; CoeffBaseAddr[1]=64
              KernelDMASrc.OCGStride=128 KernelDMASrc.GroupStride=192
              TileDMADst.BaseAddrLo=0 in slot 8; TileDMADst.BaseAddrHi=0 in slot 8
              TileDMADst.GroupStride=192
            }}""", "--to", "td"))
        a, b = COUNTING[:12], COUNTING[:16]
        self.write("a.npy", npy(a, (2, 3, 2)))
        self.write("b.npy", npy(b, (2, 2, 4)))
        self.run_tool("anerun", "--gen", "h16", "product", "6=b.npy", "7=a.npy", "-o", "y.npy")
        self.assertEqual(self.load("y.npy"), ((2, 3, 1, 4), [
            sum(a[6 * g + 2 * m + k] * b[8 * g + 4 * k + n] for k in range(2))
            for g in range(2) for m in range(3) for n in range(4)]))

    def test_absurd_strides_allocate_nothing(self):
        self.edited(self.stream(SUM), "task 0 { TileDMADst.PlaneStride Stride=0xffffffc0 }")
        self.assert_fails("anerun", "edited", "5=1", "6=1", "--force", saying=["slot 4", "MiB"])


class Outputs(RunCase):
    def test_the_log_spoils_neither_json_nor_a_buffer(self):
        for *options, other in ("--json", "the JSON"), ("-o", "-", "a buffer"):
            result = self.assert_fails("anerun", BIN.parent / "dumps/add.hwx", "a=1", "b=2",
                                       "--log", "-", *options, saying=f"both the log and {other}")
            self.assertEqual(result.out, "")

    def test_printing(self):
        lines = self.run_tool("anerun", "sum", "a=ramp:0:29", "b=0.5").out.splitlines()
        self.assertRegex(lines[0], r"^output 'y' \(slot \d\): fp16 \[1,2,3,5\], min 0.5, max 29.5$")
        self.assertEqual((len(lines), lines[-1].split()),
                         (7, ["[0,1,2,0]", "25.5", "26.5", "27.5", "28.5", "29.5"]))

    def test_only_the_ends_of_a_large_tensor_are_printed(self):
        self.write("p", self.assemble(SUM.replace("C = 2", "C = 100")))
        self.assertIn("1436 more", self.run_tool("anerun", "p", "a=1", "b=1").out)
        self.assertEqual(self.values("p", "a=1", "b=1"), [2] * 1500)

    def test_standard_output(self):
        self.assertEqual(self.run_tool("anerun", "sum", "a=1", "b=1", "-o", "-").stdout,
                         tiled([2] * 30, 5).ljust(PAGE, b"\0"))
        self.assert_fails("anerun", "sum", "a=1", "b=1", "-o", "-", "--json", saying="both")

    def test_a_failure_writes_nothing(self):
        self.write("y", "precious")
        before = sorted(os.listdir(self.dir))
        run = ["anerun", "sum", "a=1", "b=1", "-o", "y=y", "-o"]
        self.assert_fails(*run, "l2=no/such", saying="cannot write no/such")
        self.assert_fails(*run, "l2=./y", saying="two outputs")
        self.assertEqual((self.read("y"), sorted(os.listdir(self.dir))), (b"precious", before))


class Aids(RunCase):
    def test_trace(self):
        steps = self.run_json("anerun", self.sample("chain"), "a=-2", "b=3", "--trace")["trace"]
        self.assertEqual([(s["task"], s["shape"], set(s["values"])) for s in steps],
                         [(i, [1, 8, 4, 16], {v}) for i, v in enumerate([-6, -8, 0])])
        text = self.run_tool("anerun", "chain", "a=-2", "b=3", "--trace", "-o", "y").out
        self.assertRegex(text, r"(?s)task 1.*min -8.0, max -8.0\n +-8.0 .*task 2")

    def test_stopping_early_and_going_on(self):
        self.run_tool("anerun", self.sample("chain"), "a=2", "b=3", "--task", "0", "-o",
                      "scratch=s.npy", "-o", "l2=l2", "-o", "y=y.npy")
        shape, scratch = self.load("s.npy")
        self.assertEqual((shape, scratch[:17]), ((PAGE // 2,), [6] * 16 + [0]))
        self.assertEqual((scratch.count(6), sum(x != x for x in scratch)), (512, 512))
        self.assertEqual(len(self.read("l2")), 2 << 20)
        self.assertEqual(self.read("y.npy")[-1024:], b"\0\x7e" * 512)
        self.assertEqual(self.values("chain", "a=1", "scratch=s.npy", "--task", "1-"), [7] * 512)
        self.assert_fails("anerun", "chain", "--task", "0-3", saying=["no task 3", "0 to 2"])

    def test_l2_holds_a_resident_result(self):
        self.edited(
            "sum", """task 0 { L2.ResultCfg ResultType=0 L2BfrMode=0; L2.ResultBase Addr=0x1000
            L2.ResultChannelStride Stride=16; L2.ResultRowStride Stride=32
            TileDMADst.DMAConfig En=0 L2BfrMode=0 }""")
        self.run_tool("anerun", "edited", "a=ramp:0:29", "b=0", "-o", "l2=l2", "--force", status=1)
        self.assertEqual(halves(self.read("l2")[0x1010:0x101a]), COUNTING[15:20])

    def test_fill(self):
        self.assertIn("every element was written",
                      self.run_tool("anerun", "sum", "--fill", "a=1", "b=1").out)
        self.edited("sum", "task 0 { Win=4 Wout=4 }")
        result = self.run_json("anerun", "edited", "a=1", "b=1", "--fill")
        self.assertEqual(result["outputs"][0]["values"], [2, 2, 2, 2, "0x7e00"] * 6)
        self.assertEqual((result["fill"][0]["unwritten"], result["fill"][0]["ranges"][1]),
                         (6, [9, 9]))
        self.assertEqual(self.values("edited", "a=1", "b=1", "--fill", "-7")[4], -7)
        self.assert_fails("anerun", "sum", "--fill=much", saying="'much'")

    def test_fill_goes_by_stores_and_not_by_values(self):
        self.edited("sum", "task 0 { Cin=1 Cout=1 }")
        self.assertIn("15 of 30 elements were never written\n  [0,1,0,0] to [0,1,2,4]\n",
                      self.run_tool("anerun", "edited", "a=1", "b=1", "--fill=2").out)

    def test_zeros_do_not_pass_for_small_values(self):
        self.run_tool("anerun", "sum", "a=0", "b=0", "--expect", "0.001", status=1)
        self.run_tool("anerun", "sum", "a=0.001", "b=0", "--expect", "0.001")

    def test_expect(self):
        run = ["anerun", "sum", "a=ramp:0:29", "b=0", "--expect"]
        self.assertIn("matches", self.run_tool(*run, self.write("y", tiled(COUNTING, 5))).out)
        self.write("y.npy", npy([0, 1.25] + COUNTING[2:29] + [30], SHAPE, "<f4"))
        self.assertIn("differs in 2 of 30 elements (tolerance 0.005,0.005)\n"
                      "  worst: [0,0,0,1] is 1, expected 1.25, off by 0.25\n",
                      self.run_tool(*run, "y=y.npy", status=1).out)
        [verdict] = self.run_json(*run, "y.npy", "--tolerance", "0.5,0", status=1)["expect"]
        self.assertEqual((verdict["mismatches"], verdict["worst"]),
                         (1, {"index": [0, 1, 2, 4], "found": 29, "expected": 30, "error": 1}))
        self.run_tool(*run, "y.npy", "--tolerance", "0.25")
        self.run_tool(*run, "0,1", "--tolerance", "0")
        self.run_tool(*run, "0,1.0001", "--tolerance", "0", status=1)
        for value in "inf", "nan":
            self.run_tool(*run, value, "--tolerance", "100", status=1)
        self.assert_fails(*run, "0", "--tolerance", "-1", saying="--tolerance takes")
        self.assert_fails(*run, self.write("y.npy", npy([0], (1,))), saying="output 'y'")

    def test_repeat_keeps_the_memory(self):
        self.edited("sum", "task 0 { Header.W8 RBase1=y }")
        self.assertEqual(self.values("edited", "a=2", "b=0", "y=1", "--repeat", "4"), [9] * 30)
        self.assert_fails("anerun", "sum", "--repeat", "0", saying="--repeat takes")

    def test_procedures(self):
        head, ports = SUM.split(".input", 1)
        ports, task = (".input" + ports).split("task add")
        self.write("p", self.assemble(
            f"{head}.procedure plus\n{ports}task add{task}.procedure times\n"
            f"{ports.split('.include')[0]}task{task.replace('}', 'PE.Cfg OpMode=mul }')}"))
        for choice, value in ([], 5), (["--procedure", "times"], 6), (["--procedure", "1"], 6):
            self.assertEqual(self.values("p", "a=2", "b=3", *choice), [value] * 30)
        self.assert_fails("anerun", "p", "--procedure", "minus", saying="0 plus, 1 times")


class Refusals(RunCase):
    def test_check_errors(self):
        self.edited("sum", "task 0 { TileHeight=0 }")
        self.assert_fails("anerun", "edited", "a=1", "b=2", saying=["TileHeight", "--force"])
        self.assertEqual(self.values("edited", "a=1", "b=2", "--force"), [3] * 30)

    def test_an_unmodelled_task_stops_all_that_come_before_it(self):
        self.edited(self.sample("chain"), "task 1 { PE.Cfg.OpMode=5 }")
        run = ["anerun", "edited", "a=1", "b=2", "--force", "--trace"]
        self.assertEqual(self.assert_fails(*run, saying=["task 1", "OpMode"]).out, "")
        self.run_tool(*run, "--task", "0")

    def test_force_does_not_reach_outside_a_buffer(self):
        self.edited("sum", "task 0 { TileDMADst.BaseAddr Addr=0x4000 }")
        self.assert_fails("anerun", "edited", "a=1", "b=2", "--force", "-o", "y", saying="task 0")
        self.assertFalse((self.dir / "y").exists())

    def test_other_generations_devices_and_damage(self):
        self.assert_fails("anerun", self.sample("mul-h16"), saying="h16")
        self.assert_fails("anerun", "sum", "--device", "abacus", "a=1", "b=1", saying="abacus")
        self.assertEqual(self.values("sum", "--device", "sim", "a=1", "b=1"), [2] * 30)
        self.assert_fails("anerun", self.write("cut", self.read("sum")[:-9000]), "--force",
                          saying="damaged")


@needs_corpus
class Corpus(RunCase):
    def test_a_port_goes_by_the_name_that_the_model_gave_it(self):
        self.run_tool("anerun", CORPUS / "h13/tinygrad-sum.hwx", "image=3", "image2=2", "--expect",
                      "probs=5", "--tolerance", "0")

    def test_wrappers_of_newer_compilers(self):
        products = [3 * i for i in range(64)]
        for path, expected in [(CORPUS / "h13/allbilly-mul-macos14.ane", products),
                               (CORPUS / "h13/allbilly-mul-macos26-m4.ane", products),
                               (SHARED / "known/drivers/h13-add/program-0.anec",
                                [3 + i for i in range(64)])]:
            for device in [], ["--device", "sim"]:
                self.assertEqual(self.values(path, "input0=ramp:0:63", "input1=3", *device),
                                 expected)

    def test_a_wrapper_computes_what_its_container_does(self):
        inputs = [f"{slot}=random:{slot}" for slot in range(4, 11)]
        stem = CORPUS / "h13/allbilly-atan2-macos14"
        self.run_tool("anerun", f"{stem}.hwx", *inputs, "-o", "y.npy")
        for device in [], ["--device", "sim"]:
            self.run_tool("anerun", f"{stem}.ane", *inputs, *device, "--expect", "y.npy",
                          "--tolerance", "0")

    def test_a_stream_without_its_weights(self):
        stream = CORPUS / "h13/oracle-conv-probe-k3-c64-n64-s16-st1-g64-bias0-same.td"
        self.assert_fails("anerun", stream, "-i", "1", saying="-i weights=FILE")
        ones = self.write("ones", struct.pack("<e", 1) * 4096)
        self.assertEqual(self.values(stream, "-i", "1", f"weights={ones}")[:18],
                         [4] + [6] * 14 + [4, 6, 9])


class Progress(RunCase):
    def test_a_long_run_shows_it_on_the_terminal_that_gets_the_result(self):
        for count, things, *options in [(8000000, "tasks"), (8000000, "tasks", "--json"),
                                        (1000000, "runs", "--device", "sim")]:
            terminal = Terminal([BIN / "anerun", BIN.parent / "dumps/add.hwx", "a=1", "b=2",
                                 "--repeat", str(count), *options], self.dir, os.environ)
            try:
                self.assertRegex(terminal.expect(f" of {count} {things}"), r"^anerun: \d+$")
            finally:
                terminal.close()
