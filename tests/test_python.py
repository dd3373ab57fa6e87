"""The Python package. What it gives must equal what the commands and NumPy give."""

import copy
import html
import json
import pickle
import re
import subprocess
import tracemalloc
import warnings

from package import PYTHON, anekit

import numpy as np

import programs
import proxy
from support import BIN, CORPUS, ROOT, Case, needs_corpus

DUMPS = BIN.parent / "dumps"
ADD, CONV = DUMPS / "add.hwx", DUMPS / "conv.hwx"
A = np.arange(-16, 16, dtype=np.float16).reshape(1, 32, 1, 1)
B = A[:, ::-1] / 4
OVERLAY = """format: 1
generation: h13
blocks: {NE: {registers: {KernelCfg: {fields: {KeepKernel: {bits: 12, doc: Mine.}}}}}}
"""


class Package(Case):
    def setUp(self):
        super().setUp()
        self.enter(warnings.catch_warnings())
        warnings.simplefilter("ignore", anekit.Remark)
        self.p = anekit.load(ADD)

    def enter(self, context):
        self.addCleanup(context.__exit__, None, None, None)
        return context.__enter__()

    def refuses(self, saying):
        return self.assertRaisesRegex(anekit.Error, saying)

    def assert_same(self, found, expected):
        self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(found, expected)


class Reading(Package):
    def test_a_path_bytes_and_text_give_one_program(self):
        content, source = ADD.read_bytes(), ROOT / "dumps/add.txt"
        for p in (anekit.load(str(ADD)), anekit.load(content), anekit.load(bytearray(content)),
                  anekit.load(np.frombuffer(content, np.uint8)), anekit.load(source),
                  anekit.assemble(source.read_text(), name=source)):
            self.assertEqual((p.generation, p.container, bytes(p)), ("h13", "hwx", content))

    def test_bytes_cannot_name_files(self):
        for options in {}, {"first_size": 64}:
            with self.refuses("this is assembler text"):
                anekit.load((ROOT / "dumps/add.txt").read_bytes(), **options)

    def test_ports(self):
        self.assertEqual([(port.name, port.shape, port.slot, port.dtype)
                          for port in self.p.inputs + self.p.outputs],
                         [(name, (1, 32, 1, 1), slot, np.float16)
                          for name, slot in (("a", 5), ("b", 6), ("sum", 4))])

    def test_values_are_those_of_the_text(self):
        task = self.p.tasks[-1]
        values = [task[name] for name in ("PE.Cfg.OpMode", "Cin", "PE.Scale", "@0x8804[31:16]")]
        self.assertEqual(repr(values), "['add', 32, 1.0, 15360]")
        self.assertEqual(task.number("PE.Cfg.OpMode"), 0)
        self.assertEqual(dict(task)["PE.Cfg.OpMode"], "add")
        self.assertEqual(("Cin" in task, "Cinn" in task, task.get("Cinn")), (True, False, None))
        field, = task.fields("PE.Cfg.OpMode")
        self.assertEqual((field.address, field.lsb, field.width, field.choices[:3]),
                         (0x8800, 2, 3, ("add", "mul", "max")))
        self.assertIn((0x8804, 0x3c000000), [(w.address, w.value) for w in task.writes()])

    def test_every_value_can_be_set_again(self):
        p = anekit.load(DUMPS / "table.hwx")
        p.tasks[0]["NE.PostScale.PostScale"] = "0x7c00"
        before = p.copy()
        for field in p.tasks[0].fields("NE.*"):
            p.tasks[0][field.name] = field.value
        self.assertEqual(anekit.diff(before, p), [])

    def test_texts_are_the_commands(self):
        for form in "listing", "json", "asm", "summary", "check", "cost", "html", "dot", "layers":
            options = [] if form == "listing" else [f"--{form}"]
            self.assertEqual(self.p.text(form), self.run_tool("anedump", *options, ADD).out)

    def test_cost(self):
        p = anekit.load(CONV)
        self.assertEqual((p.cost().macs, p.cost("m1").chip), (2 * 2 * 9 * 64, "M1"))
        self.assertEqual(p.tasks[0].cost(), p.cost())

    def test_procedures(self):
        p = anekit.load(programs.hwx({name: ([programs.h13_task()] * count, programs.ADD_PORTS)
                                      for name, count in (("first", 1), ("second", 2))}))
        self.assertEqual([(q.name, q.tasks) for q in p.procedures],
                         [("first", range(1)), ("second", range(1, 3))])
        self.assertEqual([len(p.copy(procedure=q).tasks) for q in ("first", 1)], [1, 2])
        self.assertEqual([t.index for t in p.tasks[::-2]], [2, 0])

    def test_reprs(self):
        self.assertRegex(repr(self.p), r"add.hwx': h13, 1 task, \(a fp16 \[1,32,1,1\], b .*\(sum")
        self.assertRegex(repr(self.p.tasks), r"^\[<Task 0: add: a\[1,32,1,1\], b -> sum")
        self.assertIn("kernel fp16 [2, 2, 3, 3]", repr(anekit.load(CONV).tasks[0].weights))

    def test_a_notebook_gets_the_page_in_a_frame(self):
        self.p.name = '"><script>'
        frame = re.fullmatch(r'<iframe sandbox="allow-scripts"[^<>]* srcdoc="([^<>"]*)"></iframe>',
                             self.p._repr_html_())
        self.assertIn(self.run_tool("anedump", "--html", ADD).out, html.unescape(frame[1]))

    @needs_corpus
    def test_real_programs_come_back_whole(self):
        paths = sorted(CORPUS.rglob("*.hwx"))[::4]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.assertEqual(bytes(pickle.loads(pickle.dumps(anekit.load(path)))),
                                 path.read_bytes())


class Editing(Package):
    def test_edits_are_the_assemblers(self):
        self.p.tasks[0]["PE.Cfg.OpMode"] = "max"
        self.p.set("PE.Bias", np.float32(-1.5))
        self.p.tasks[0]["PE.Cfg.ReluEn"] = True
        for kind in "hwx", "ane", "td":
            self.run_tool("aneasm", "--base", ADD, "--set", "PE.Cfg.OpMode=max", "--set",
                          "PE.Bias=-1.5", "--set", "PE.Cfg.ReluEn=1", "-o", f"expected.{kind}")
            self.p.save(self.dir / f"made.{kind}")
            self.assertEqual(self.read(f"made.{kind}"), self.read(f"expected.{kind}"))
            self.assertEqual(self.p.to_bytes(kind), self.read(f"expected.{kind}"))

    def test_a_failed_edit_changes_nothing(self):
        self.p.tasks[0]["PE.Bias"] = 2
        for name, value, saying in (("PE.Cfg.OpMode", "mx", "did you mean max"),
                                    ("Win", 1 << 20, "holds 0 to 32767"), ("Win", 1.5, "1.5"),
                                    ("Win", None, "NoneType"), ("Win", [1], "list"),
                                    ("Win", 10 ** 5000, "64 bits"), ("Win\0", 1, "NUL")):
            with self.refuses(saying):
                self.p.tasks[0][name] = value
        with self.refuses("<patch>:2:"):
            self.p.patch("task 0 { PE.Cfg OpMode=min }\nnonsense")
        self.assertEqual([(c.name, c.new) for c in anekit.diff(anekit.load(ADD), self.p)],
                         [("PE.BiasScale.Bias", 2.0)])

    def test_differences(self):
        new = self.p.copy()
        new.patch("task 0 { PE.Cfg OpMode=max ReluEn=1 }")
        self.assertEqual([(c.task, c.name, c.old, c.new) for c in anekit.diff(self.p, new)],
                         [(0, "PE.Cfg.OpMode", "add", "max"), (0, "PE.Cfg.ReluEn", 0, 1)])
        self.assertEqual(len(anekit.diff(self.p, new, only="*.OpMode")), 1)
        self.assertEqual(anekit.diff(self.p, new, ignore=["PE.Cfg.OpMode", "*ReluEn"]), [])
        self.p.patch(anekit.diff_text(self.p, new, "patch"))
        self.assertEqual(bytes(self.p), bytes(new))

    def test_findings(self):
        self.assertEqual(self.p.check(), [])
        self.p.tasks[0]["Common.InDim.Win"] = 0
        self.p.save(self.dir / "bad.hwx")
        expected = self.run_json("anedump", "--check", "bad.hwx", status=1)["check"]["findings"]
        keys = "rule", "severity", "task", "field", "reason"
        self.assertEqual([[getattr(f, key) for key in keys] for f in self.p.check()],
                         [[f.get(key) for key in keys] for f in expected])
        self.assertFalse(self.p.tasks[0].is_understood)

    def test_weights_both_ways(self):
        p = anekit.load(CONV)
        weights = p.tasks[0].weights
        self.assert_same(weights["kernel"][1, 1], np.float16([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]))
        kernel = np.zeros((3, 3, 2, 2)).T
        kernel[0, 1, 1, 1] = kernel[1, 0, 1, 1] = 1
        weights["kernel"] = kernel
        weights["kernel"] *= 2
        x = np.arange(128, dtype=np.float16).reshape(1, 2, 8, 8)
        self.assert_same(p.run(x)["y"], 2 * x[:, ::-1])
        self.assertEqual((list(weights), "bias" in weights), (["kernel"], False))
        for array, saying in ((np.ones((3, 3, 2, 2)), r"shape \(3, 3, 2, 2\)"), ([], "empty"),
                              (kernel * 1e6, "1e.06|1000000")):
            with self.refuses(saying):
                weights["kernel"] = array

    def test_a_bare_stream_keeps_its_weights(self):
        whole = anekit.load(DUMPS / "conv-h16.hwx")
        p = anekit.load(whole.to_bytes("td"), "h16")
        p.raw_weights = whole.raw_weights
        self.assertEqual(p.raw_weights, bytes(whole.run(0, outputs="kern_0", raw=True)["kern_0"]))
        for q in p, copy.deepcopy(p), pickle.loads(pickle.dumps(p)):
            self.assertEqual((q.container, bytes(q)), ("td", bytes(p)))
            self.assert_same(q.tasks[0].weights["kernel"], whole.tasks[0].weights["kernel"])

    def test_loaders(self):
        source = DUMPS / "conv-h16.hwx"
        p = anekit.load(source)
        self.run_tool("aneasm", "--base", source, "--loader", "abi3", "-o", "expected.hwx")
        self.run_tool("aneasm", "--base", source, "--to", "sections", "-o", "expected")
        p.save(self.dir / "made.hwx", loader="abi3")
        p.save(self.dir / "made", "sections")
        self.assertEqual(self.read("made.hwx"), self.read("expected.hwx"))
        self.assertEqual(*(sorted(path.name for path in (self.dir / name).iterdir())
                           for name in ("made", "expected")))
        self.assertEqual(anekit.load(self.dir / "made.hwx").check("abi3"), [])
        self.assertIn("error", [finding.severity for finding in self.p.check("abi3")])
        folder = anekit.load(self.dir / "made")
        for q in folder, folder.copy(), pickle.loads(pickle.dumps(folder)):
            self.assert_same(*(list(program.run(1).values())[0] for program in (q, p)))
        with self.refuses("leave out"):
            p.save(self.dir / "x", "td", loader="abi3")

    def test_copies_are_their_own(self):
        self.p.tasks[0]["PE.Cfg.OpMode"] = "max"
        copies = [copy.copy(self.p), copy.deepcopy(self.p), pickle.loads(pickle.dumps(self.p))]
        self.p.tasks[0]["PE.Cfg.OpMode"] = "min"
        self.p.close()
        self.assertEqual([p.tasks[0]["PE.Cfg.OpMode"] for p in copies], ["max"] * 3)

    def test_only_its_own_file_is_replaced(self):
        own, other, model = (self.dir / self.write(name, ADD.read_bytes()) for name in "abc")
        p, _ = anekit.load(own), anekit.load(other)
        self.assertEqual(p.database.read_file(model), ADD.read_bytes())
        p.set("PE.Cfg.OpMode", "max")
        p.save(own)
        self.assertEqual(own.read_bytes(), bytes(p))
        for path in other, model, self.dir / self.write("mine.yaml", OVERLAY):
            before = path.read_bytes()
            for write in p.save, lambda path: p.database.write_file(path, b"x"):
                with self.refuses("write to another file"):
                    write(path)
            self.assertEqual(path.read_bytes(), before)

    def test_a_program_is_not_saved_under_a_models_name(self):
        with self.refuses("to_onnx"):
            self.p.save(self.dir / "add.onnx")
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_a_remark_is_a_warning_at_the_callers_line(self):
        with self.assertWarnsRegex(anekit.Remark, "unverified") as caught:
            anekit.load(ROOT / "dumps/mul-h16.txt").save(self.dir / "mul.hwx")
        self.assertEqual(caught.filename, __file__)


class Running(Package):
    def test_a_sweep(self):
        for mode, expected in ("add", A + B), ("mul", A * B), ("max", np.maximum(A, B)):
            self.p.tasks[0]["PE.Cfg.OpMode"] = mode
            self.assert_same(self.p.run({"a": A, "b": B})["sum"], expected)

    def test_any_array_of_numbers_will_do(self):
        unaligned = np.frombuffer(b"\0" + A.astype("f4").tobytes(), "f4", offset=1)
        for a in (A.astype(">f8"), A.astype("i8"), A.astype(np.longdouble), A.ravel().tolist(),
                  np.repeat(A, 2)[::2], np.asfortranarray(A), unaligned):
            self.assert_same(self.p.run({5: a, self.p.inputs[1]: True})["sum"], A + 1)

    def test_what_will_not_do(self):
        for a, saying in ((A[:, :8], r"shape is \(1, 8, 1, 1\)"), (A.reshape(4, 8), "shape"),
                          (1e6, "cannot hold 1e.06"), (A * 1j, "real numbers"), ("1", "real"),
                          (None, "real numbers"), (np.empty((0, 32)), "empty"), (b"", "raw bytes"),
                          (np.broadcast_to(A, (1 << 50, 32, 1, 1)), "allocate"),
                          (np.ones((1,) * 20), "20 axes")):
            with self.subTest(saying), self.refuses(saying):
                self.p.run({"a": a, "b": B})
        for inputs, saying in ({"a": A}, "'b'.* is missing"), ({"c": A}, "'c'"), (A, "which port"):
            with self.subTest(saying), self.refuses(saying):
                self.p.run(inputs)

    def test_raw_bytes(self):
        padded = np.zeros((32, 32), np.float16)
        padded[:, 0] = A.ravel()
        output = self.p.run({"a": padded.tobytes(), "b": B}, raw=True)["sum"]
        self.assert_same(output.view(np.float16)[::32], (A + B).ravel())

    def test_python_copies_no_input(self):
        source = (ROOT / "dumps/add.txt").read_text().replace("H = 1", "H = 64")
        p = anekit.assemble(source.replace("W = 1", "W = 128"), name=ROOT / "dumps/wide.txt")
        a = np.ones((1, 32, 64, 128), np.float32)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        output = p.run({"a": a, "b": a})["sum"]
        self.assertLess(tracemalloc.get_traced_memory()[1], 1.2 * output.nbytes)
        self.assertTrue((output == 2).all())

    def test_errors_that_the_checks_find_refuse_it(self):
        self.p.tasks[0]["Common.InDim.Win"] = 0
        with self.refuses("empty-shape"):
            self.p.run({"a": A, "b": B})

    def test_an_option_in_a_message_is_followed_by_its_keyword(self):
        with self.refuses(r"-i b=NUMBER\nIn Python, use run\(\{PORT: ARRAY"):
            self.p.run({"a": A})
        with self.assertWarnsRegex(anekit.Remark, "--gen settles it\nIn Python, use gen=$"):
            bare = anekit.load(anekit.load(DUMPS / "conv-h16.hwx").to_bytes("td"))
        with self.refuses("weights=FILE\nIn Python, use program.raw_weights = DATA$"):
            bare.run(1)
        self.p.tasks[0]["Common.InDim.Win"] = 0
        with self.refuses(r"anyway\nIn Python, use check\(\), force=True$"):
            self.p.run({"a": A, "b": B})

    def test_devices(self):
        self.assert_same(self.p.run({"a": A, "b": B}, device="sim")["sum"], A + B)
        with anekit.Device("sim", log=self.dir / "accesses.log") as device:
            self.assert_same(self.p.run({"a": A, "b": A}, device, repeat=3)["sum"], A + A)
            device.recover()
        self.assertEqual(self.read("accesses.log").count(b" tm.PUSH "), 3)
        with self.refuses("the device is closed"):
            self.p.run({"a": A, "b": B}, device)
        p = anekit.load(DUMPS / "conv-h16.hwx")
        self.assert_same(p.run(1, "sim:h16")["y"], p.run(1)["y"])
        proxy.serve(self)
        self.assert_same(self.p.run({"a": A, "b": B}, f"m1n1:{self.dir}/link")["sum"], A + B)
        with self.refuses("there is no .*absent"):
            self.p.run({"a": A, "b": B}, device=f"m1n1:{self.dir}/absent")


class Layers(Package):
    def network(self, shape, *lines, **arrays):
        text = "\n".join([f".input x fp16 {shape}", *lines, ".output y"])
        return anekit.assemble(text, "h13", arrays=arrays)

    def test_arrays_go_in_by_name_and_come_back(self):
        kernel, bias = np.arange(96.0).reshape(4, 2, 3, 4) / 64, np.float32([1, 2, 3, 4])
        p = self.network("[1,2,9,9]", 'layer h = conv x kernel="k" bias="b" pad=[1,2,0,1] act=relu',
                         "layer y = max_pool h size=[2,3] stride=[2,1]", k=kernel, b=bias)
        conv, pool = network = p.layers()
        self.assertEqual((conv.kind, conv.act.name, conv.options["pad"], conv.options["groups"]),
                         ("conv", "relu", (1, 2, 0, 1), 1))
        self.assert_same(conv.arrays["kernel"].value, kernel.astype(np.float16))
        self.assert_same(conv.arrays["bias"].value.ravel(), bias.astype(np.float16))
        self.assertEqual((pool.kind, pool.options["size"], pool.options["stride"], pool.act),
                         ("max_pool", (2, 3), (2, 1), None))
        self.assertEqual([conv.operands, pool.operands, pool.result],
                         [(network.inputs["x"],), (conv.result,), network.outputs["y"]])
        self.assertEqual(sorted(conv.tasks + pool.tasks), list(range(len(p.tasks))))
        self.assertRegex(str(pool), "^y = max_pool ")
        network.require_complete()

    def test_options(self):
        for line, options in (("softmax x axis=c", {"axis": "c"}),
                              ("mean x axis=hw", {"axis": "hw"}),
                              ("transpose x order=nhcw", {"order": "nhcw"}),
                              ("upsample x factor=2", {"factor": (2, 2), "mode": "nearest"}),
                              ("slice x c=1:3", {"n": (0, 1, 1), "c": (1, 3, 1), "h": (0, 6, 1),
                                                 "w": (0, 8, 1)})):
            with self.subTest(line):
                layer, = self.network("[1,4,6,8]", f"layer y = {line}").layers()
                self.assertEqual((layer.kind, layer.options), (line.split()[0], options))

    def test_a_tables_knots(self):
        """The sample's knots are x / (1 + |x|) at each quarter up to 8, and it ends at 32."""
        table = anekit.load(DUMPS / "table.hwx").layers()[0].act.table
        quarters = np.arange(-31, 32) / 4
        expected = (quarters / (1 + abs(quarters))).astype(np.float16).astype(float)
        self.assert_same(table(quarters), expected)
        x, y = table.knots()
        self.assertLess(len(x), 80)
        between = np.linspace(-7.7, 7.7, 100)
        np.testing.assert_allclose(np.interp(between, x, y),
                                   np.interp(between, quarters, expected))
        self.assertEqual(np.interp(1000, x, y), np.float16(32 / 33))

    def test_what_is_missing_is_named(self):
        self.p.tasks[0]["Common.InDim.Win"] = 3
        network = self.p.layers()
        self.assertEqual((network[0].kind, network[0].result, network[0].tasks),
                         ("task", None, (0,)))
        with self.refuses("^task 0: .*Wout=1 is not modelled"):
            network.require_complete()
        network = anekit.load(anekit.load(DUMPS / "conv-h16.hwx").to_bytes("td"), "h16").layers()
        self.assertIsNone(network[0].arrays["kernel"].value)
        with self.refuses("does not hold the weights"):
            network.require_complete()


class Registers(Package):
    def test_lookups_are_the_commands(self):
        self.assertEqual(anekit.lookup("PE.Cfg", 8, "h13"),
                         self.run_tool("anereg", "lookup", "--gen", "h13", "PE.Cfg", 8).out)
        self.assertEqual(json.loads(anekit.lookup(0x8800, gen="m1", form="json")),
                         self.run_json("anereg", "lookup", "--gen", "m1", "0x8800"))
        self.assertEqual([f.address for f in anekit.registers("h16", "PE.Cfg.OpMode")], [0x4500])
        self.assertLessEqual({"h13", "h16"}, set(self.p.database.generations()))

    def test_overlays(self):
        database = anekit.Database(self.dir / self.write("mine.yaml", OVERLAY))
        self.assertEqual([f.doc for f in database.registers("h13", "KeepKernel")], ["Mine."])
        p = anekit.load(ADD, database=database)
        p.tasks[0]["KeepKernel"] = 1
        for q in p, pickle.loads(pickle.dumps(p)), p.copy(database=self.p.database).copy(
                database=database):
            self.assertEqual(q.tasks[0]["KeepKernel"], 1)
        self.assertNotIn("KeepKernel", self.p.tasks[0])
        self.assertEqual([c.name for c in anekit.diff(p, self.p)], ["NE.KernelCfg.KeepKernel"])
        with self.refuses("database=program.database"), anekit.Device("sim") as device:
            p.run({"a": A, "b": B}, device)
        with self.refuses("bad.yaml:1:"):
            anekit.Database([self.dir / self.write("bad.yaml", "colour: 1\n")])

    def test_the_environment_names_overlays_too(self):
        code = "import anekit; print(anekit.registers('h13', 'KeepKernel')[0].lsb)"
        self.assertEqual(subprocess.check_output(
            ["env", f"ANE_REGDB=:{self.write('mine.yaml', OVERLAY)}", PYTHON, "-c", code],
            cwd=self.dir), b"12\n")
