"""anerun and the shell compute only with bytes that exist, and say what a run did not store."""

import gzip
import io
import lzma
import math
import struct
import zipfile

from test_run import COUNTING, PAGE, SHAPE, SUM, RunCase, halves, npy, tiled

DEVICES = [], ["--device", "sim"], ["--device", "sim:t600x"]
NARROW = "task 0 { Win=4 Wout=4 }"


def dense(code, values):
    return struct.pack(f"<{len(values)}{code}", *values)


class Gaps(RunCase):
    """The task stores four of each row's five elements. --force sets the static checks aside."""

    def setUp(self):
        super().setUp()
        self.command = ["anerun", self.edited("sum", NARROW), "a=1", "b=1", "--force"]

    def test_every_way_of_running_reports_them(self):
        for device in DEVICES:
            for options in [], ["-o", "y.npy"], ["-o", "-"], ["--expect", "2,2"], ["--repeat", "2"]:
                with self.subTest(device=device, options=options):
                    result = self.run_tool(*self.command, *device, *options, status=1)
                    self.assertIn("6 of 30 elements were never written, from [0,0,0,4]", result.err)

    def test_they_are_no_numbers(self):
        for device in DEVICES:
            result = self.run_json(*self.command, *device, status=1)
            self.assertEqual(result["outputs"][0]["values"], [2, 2, 2, 2, "0x7e00"] * 6)
            self.assertEqual(result["fill"][0]["unwritten"], 6)
        self.run_tool(*self.command, "-o", "y.npy", status=1)
        self.assertEqual(list(map(math.isnan, self.load("y.npy")[1])), ([False] * 4 + [True]) * 6)

    def test_they_match_nothing(self):
        for preset in "nan", "2":
            self.write("y.npy", npy([2, 2, 2, 2, float(preset)] * 6, SHAPE))
            out = self.run_tool(*self.command, f"--fill={preset}", "-e", "y.npy", status=1).out
            self.assertIn("differs in 6 of 30", out)
            self.assertIn("[0,0,0,4] was never written", out)

    def test_a_result_that_equals_the_preset_is_no_gap(self):
        for device in DEVICES:
            [fill] = self.run_json(*self.command, "--fill=2", *device)["fill"]
            self.assertEqual(fill["unwritten"], 6)

    def test_an_output_that_was_given_keeps_its_values(self):
        self.assertEqual(self.values(*self.command[1:], "y=7"), [2, 2, 2, 2, 7] * 6)
        self.assertIn("6 of 30 elements were never", self.run_tool(*self.command, "y=7").err)

    def test_only_tasks_that_were_left_out_excuse_them(self):
        self.run_tool(*self.command, "--task", "0", status=1)
        result = self.run_tool("anerun", self.sample("chain"), "a=1", "b=1", "--task", "0-1")
        self.assertRegex(result.err, "512 of 512 elements were never written.*not chosen")

    def test_a_second_batch_that_no_task_computes(self):
        self.write("p", self.assemble(SUM.replace("y  fp16 [1,", "y  fp16 [2,").replace(
            "WBase=y", "WBase=y; NumGroups=1")))
        self.assertIn("30 of 60 elements were never written, from [1,0,0,0]",
                      self.run_tool("anerun", "p", "a=1", "b=1", "--force", status=1).err)


class Reads(RunCase):
    def test_scratch(self):
        self.sample("chain")
        run = ["anerun", "chain", "a=1", "--task", "1-"]
        self.assert_fails(*run, saying=["task 1 reads byte 0x0 of scratch", "-i scratch="])
        self.assertEqual(self.values(*run[1:], "scratch=2"), [3] * 512)
        for short in self.write("s.bin", bytes(64)), self.write("s.npy", npy([0] * 32, (32,))):
            self.assert_fails(*run, f"scratch={short}", saying="byte 0x40 of scratch")
        self.assertEqual(self.values(*run[1:], "--force"), [1] * 512)

    def test_scratch_that_is_stored_in_part(self):
        self.edited(self.sample("chain"), "task 0 { Win=15 Wout=15 }")
        for device in DEVICES:
            self.assert_fails("anerun", "edited", "a=1", "b=1", *device, "-o", "y",
                              saying=["task 1", "scratch"])
        self.assertFalse((self.dir / "y").exists())

    def test_an_output(self):
        self.edited("sum", "task 0 { Header.W8 RBase1=y }")
        for options in *DEVICES, ["--fill=0"]:
            self.assert_fails("anerun", "edited", "a=1", "b=1", *options,
                              saying="byte 0x0 of output 'y'")

    def test_the_padding_of_an_input(self):
        self.write("p", self.assemble(SUM.replace("a  fp16 [1,C,H,W]", "a  fp16 [1,C,H,4]")))
        self.assertIn("task 0 reads byte 0x8 of input 'a'",
                      self.run_tool("anerun", "p", "a=1", "b=1", "--force").err)
        self.assert_fails("anerun", "p", "a=1", "b=1", saying=["task 0", "--force"])

    def test_l2(self):
        self.edited(self.sample("relu"), "task 0 { SourceType=0; TileDMASrc.SrcDMAConfig En=0 }")
        for device in DEVICES:
            self.assert_fails("anerun", "edited", "x=1", *device, saying=["task 0", "L2"])
        self.assertEqual(self.values("edited", "x=1", "l2=5"), [5] * 48)

    def test_l2_is_a_ring(self):
        self.edited(self.sample("relu"), """task 0 {
            SourceType=0; L2.SourceBase Addr=0x1ffff0; TileDMASrc.SrcDMAConfig En=0 }""")
        self.assertIn("byte 0x1ffff0 of L2", self.run_tool(
            "anerun", "edited", "x=1", "--force", "l2=" + self.write("l2", bytes(128))).err)
        self.assertEqual(self.values("edited", "x=1", "l2=5", "--force"), [5] * 48)

    def test_a_chain_is_not_fed_by_another_task(self):
        self.edited(self.sample("chain"), """
            task 0-1 { ResultType=chain WBE=0; TileDMADst.DMAConfig En=0 }
            task 2 { SourceType=chain RBE0=0; TileDMASrc.SrcDMAConfig En=0 }""")
        self.assert_fails("anerun", "edited", "a=1", "b=1", "--force", "--task", "0,2",
                          saying="straight from task 1")

    def test_weights_that_end_early(self):
        self.run_tool("anerun", self.sample("conv"), "x=1", "-o", "weights=w")
        self.write("w", self.read("w")[:64])
        for device in DEVICES:
            self.assert_fails("anerun", "conv", "x=1", "weights=w", *device,
                              saying="byte 0x40 of weights")

    def test_a_kernel_is_no_stream(self):
        self.write("k.npy", npy([1] * 36, (2, 2, 3, 3)))
        self.assert_fails("anerun", self.sample("conv"), "x=1", "weights=k.npy",
                          saying=["(2, 2, 3, 3)", ".weights"])


class RawFiles(RunCase):
    def assert_rejected(self, content, saying, name="x.bin", program="sum"):
        self.write(name, content)
        for use in [f"a={name}"], ["a=0", "--expect", name]:
            self.assert_fails("anerun", program, "b=0", *use, saying=[name, saying])
        self.assert_fails("ane-shell", "-c", f"load {program} a={name}", saying=[name, saying])

    def shaped(self, height, width):
        return self.write("p", self.assemble(
            SUM.replace("H = 3", f"H = {height}").replace("W = 5", f"W = {width}")))

    def test_whole_ones(self):
        whole = tiled(COUNTING, 5)
        for content in whole, whole[:330], whole.ljust(PAGE, b"\xff"):
            self.assertEqual(self.values("sum", "a=" + self.write("x", content), "b=0"), COUNTING)

    def test_values_that_spell_letters_are_no_text(self):
        self.shaped(1, 32)
        for value in 3, 0.1, 0.2, 1.0586:
            content = dense("e", [value] * 64)
            self.assertEqual(self.values("p", "a=" + self.write("x", content), "b=0"),
                             halves(content))

    def test_lengths(self):
        self.assert_rejected(b"", "empty")
        self.assert_rejected(tiled(COUNTING, 5)[:329], "takes 330")
        self.assert_rejected(tiled(COUNTING * 2, 5), "too long")
        self.assert_rejected(bytes(PAGE + 1), "16385 bytes")

    def test_dense_arrays(self):
        for code in "efd":
            self.assert_rejected(dense(code, COUNTING), "numpy.save()")
        for width in 16, 32:  # with 16, float32 is exactly as long as the padded tensor
            for code, bits in ("f", 32), ("d", 64), ("i", 32):
                self.assert_rejected(dense(code, range(1, 4 * width + 1)), f"{bits}-bit",
                                     program=self.shaped(2, width))
        self.write("x", tiled([3] * 64, 16))
        self.assertEqual(self.values(self.shaped(2, 16), "a=x", "b=0"), [3] * 64)

    def test_other_formats(self):
        text = "".join(f"{i}.000000\r\n" for i in range(30))
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as z:
            z.writestr("x.npy", npy(COUNTING, SHAPE))
        for encoding in "ascii", "utf-8-sig", "utf-16":
            self.assert_rejected(text.encode(encoding), "this is text")
        self.assert_rejected(archive.getvalue(), "zip")
        self.assert_rejected(gzip.compress(npy(COUNTING, SHAPE)), "gzip")
        self.assert_rejected(lzma.compress(npy(COUNTING, SHAPE)), "xz")
        self.assert_rejected(tiled(COUNTING, 5), "no .PT file", name="x.PT")
        for buffer in "weights", "l2":
            self.assert_fails("anerun", self.sample("conv"), "x=1",
                              f"{buffer}=" + self.write("w", text), saying="this is text")

    def test_asking_for_raw_bytes(self):
        self.write("x.txt", "1,2\n")
        self.assertEqual(self.values("sum", "a=raw:x.txt", "b=0"), halves(b"1,2\n") + [0] * 28)
        self.assertIn("after the first 2 are 0", self.run_tool("anerun", "sum", "a=raw:x.txt",
                                                               "b=0").err)
        self.assert_fails("anerun", "sum", "a=0", "b=0", "--expect", "raw:x.txt", saying="short")

    def test_names_of_outputs(self):
        for name in "y.csv", "y.npz", "y.TXT", "y.json", "y.npy.gz":
            self.assert_fails("anerun", "sum", "a=1", "b=1", "-o", name, saying=f"raw:{name}")
            self.assert_fails("ane-shell", "-c", f"load sum; run; save y={name}", saying=".npy")
            self.assertFalse((self.dir / name).exists())
        self.run_tool("anerun", "sum", "a=1", "b=1", "-o", "raw:y.csv")
        self.assertEqual(self.read("y.csv"), tiled([2] * 30, 5).ljust(PAGE, b"\0"))


class Values(RunCase):
    def test_an_array_without_axes_is_a_number(self):
        self.write("x.npy", npy([2.5], (), "<f8"))
        self.assertEqual(self.values("sum", "a=x.npy", "b=0"), [2.5] * 30)
        self.run_tool("anerun", "sum", "a=2", "b=0", "--expect", "x.npy", status=1)

    def test_two_arrays_in_one_file(self):
        self.write("x.npy", npy(COUNTING, SHAPE) * 2)
        self.assert_fails("anerun", "sum", "a=x.npy", "b=0", saying="more follows")

    def test_values_that_would_vanish_or_become_infinite(self):
        self.write("x.npy", npy([1e-9] * 30, SHAPE, "<f4"))
        for text in "1e-9", "1,1e-9", "1e-999", "1e999", "x.npy":
            self.assert_fails("anerun", "sum", f"a={text}", "b=0", saying="cannot hold")
        self.write("x.npy", npy([1e-9] + [1] * 29, SHAPE, "<f4"))
        self.assertEqual(self.values("sum", "a=x.npy", "b=0"), [0] + [1] * 29)

    def test_what_is_rounded_or_added_is_said(self):
        self.write("x.npy", npy([2049] + [1] * 29, SHAPE, "<i4"))
        self.write("3", "a file")
        self.write("floats.npy", npy([2049, 10001] + [1] * 28, SHAPE, "<f4"))
        self.write("reals.npy", npy([2049] + [1.5] * 29, SHAPE, "<f4"))
        self.assertEqual(self.run_tool("anerun", "sum", "a=reals.npy", "b=0").err, "")
        for text, saying in [("x.npy", "1 of these integers"), ("3", "./3"),
                             ("floats.npy", "2 of these integers"),
                             ("1,5", "30 elements, and those after the first 2 are 0")]:
            self.assertIn(saying, self.run_tool("anerun", "sum", f"a={text}", "b=0").err)
        self.assertEqual(self.run_tool("anerun", "sum", "a=1,5,", "b=0").err, "")

    def test_a_name_that_fits_two_ports(self):
        self.write("p", self.assemble(SUM.replace(".input  a ", ".input  ab ").replace(
            ".input  b ", ".input  aB ").replace("RBase0=a RBase1=b", "RBase0=5 RBase1=6")))
        self.assert_fails("anerun", "p", "AB=1", saying="fits 2 buffers")

    def with_port(self, declaration):
        return self.write("p", self.assemble(SUM.replace(".output", f"{declaration}\n.output")))

    def test_a_port_of_another_type_takes_no_fp16(self):
        run = ["anerun", self.with_port(".input c int32 [1,1,1,2]"), "a=0", "b=0"]
        self.assert_fails(*run, "c=1.5", saying="'c' (slot 7) is int32")
        self.assert_fails(*run, "c=0", "-o", "c=c.npy", saying="only as raw bytes")
        self.run_tool(*run, "c=" + self.write("c", dense("f", [1.5, 2])), "-o", "c=out")
        self.assertEqual(self.read("out")[:8], dense("f", [1.5, 2]))

    def test_elements_that_share_their_bytes_take_no_tensor(self):
        self.with_port(".input c fp16 [1,1,2,4] strides=[64,64,4,2]")
        self.write("c.npy", npy(range(8), (2, 4)))
        self.assert_fails("anerun", "p", "a=0", "b=0", "c=c.npy", saying=["strides", "(2, 4)"])

    def test_standard_input_serves_once(self):
        for options in ["a=-", "b=-"], ["a=-", "b=0", "--expect", "-"]:
            self.assert_fails("anerun", "sum", *options, stdin=npy(COUNTING, SHAPE),
                              saying="standard input")
        self.assert_fails("anerun", "-", "a=-", "b=0", stdin=self.read("sum"),
                          saying="standard input")

    def test_no_output_replaces_what_was_read(self):
        self.write("x.npy", npy(COUNTING, SHAPE))
        for name in "sum", "x.npy":
            before = self.read(name)
            self.assert_fails("anerun", "sum", "a=x.npy", "b=1", "-o", name, saying=name)
            self.assertEqual(self.read(name), before)


class Shell(RunCase):
    def test_gaps_end_a_script(self):
        load = f"load {self.edited('sum', NARROW)} a=1 b=1"
        for saying in "6 of 30 elements were never written", "not wholly written":
            self.assert_fails("ane-shell", "-c", f"{load}; run -q --force; save later.hwx",
                              saying=saying)
        self.assertFalse((self.dir / "later.hwx").exists())
        for command in "run -q -k", "run -q --fill", "sweep PE.Scale=2":
            result = self.run_tool("ane-shell", "-c", f"{load}; {command} --force")
            self.assertIn("6 of 30 elements were never written", result.out + result.err)

    def test_nothing_runs_on_scratch_that_no_task_stored(self):
        load = f"load {self.sample('chain')}"
        for command in "run", "sweep PE.Scale=2":
            self.assert_fails("ane-shell", "-c", f"{load}; set 1:SrcBaseAddr=64; {command}",
                              saying="task 1 reads byte 0x800 of scratch")
        self.assertRegex(self.run_tool("ane-shell", "-c", f"{load}; sweep 1:SrcBaseAddr=64").out,
                         r"skipped \(1\).*\n.*task 1 reads byte 0x800 of scratch")
        self.assertIn("different outputs", self.run_tool(
            "ane-shell", "-c", f"{load} scratch=1; sweep 1:SrcBaseAddr=64").out)
