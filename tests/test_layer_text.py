"""The `layer` statement: its spellings, its errors, its block, and layers beside tasks."""

import unittest

from support import ROOT, Case

try:
    import numpy as np
except ImportError:
    raise unittest.SkipTest("NumPy is not installed")

HEAD = ".target h13\n.input x fp16 [1,2,4,4]\n"
KERNEL = "kernel=[4,2,3,3]{ repeat 72 0.25 }"
TEMPLATES = f'.const C = 2; .const H = 4; .const W = 4\n.include "{ROOT}/dumps/h13.inc"\n'
X = (np.arange(32).reshape(1, 2, 4, 4) - 12).astype(np.float16)


class LayerCase(Case):
    def assemble(self, text, *args):
        self.run_tool("aneasm", self.write("in.txt", text), "-o", "out.hwx", *args)
        return self.read("out.hwx")

    def compute(self, text, *args):
        self.assemble(text)
        np.save(self.dir / "x.npy", X)
        self.run_tool("anerun", "out.hwx", "-i", "x=x.npy", "-o", "y=y.npy", *args)
        return np.load(self.dir / "y.npy")

    def layer(self, line):
        return self.compute(f"{HEAD}layer y = {line}\n.output y\n")


class Spellings(LayerCase):
    def test_each_gives_the_same_program(self):
        np.save(self.dir / "k.npy", np.full((4, 2, 3, 3), 0.25))
        np.save(self.dir / "flat.npy", np.full(72, 0.25, ">f4"))
        np.save(self.dir / "b.npy", np.ones((1, 4, 1, 1), np.float32))
        plain = f"layer y = conv x {KERNEL} bias=1 pad=1 act=relu\n.output y\n"
        expected = self.assemble(HEAD + plain)
        for text in [
            'layer y = conv x kernel="k.npy" bias="b.npy" pad=[1,1] act=relu\n.output y',
            'layer y = conv x kernel=[4,2,3,3]"flat.npy" bias={1 1 1 1} pad=same act=relu;'
            ' .output y',
            "layer y=conv x, act = relu, pad=1,1,1,1, size=3, kernel={ repeat 72 0.25 }, bias=1\n"
            ".output y",
            f"LAYER y = CONV X {KERNEL.upper()} BIAS=1 PAD=1 ACT=RELU\r\n.OUTPUT y\r\n",
            ".const K = 3\n.output y fp16 [1,4,4,4]\n"
            'layer "y" = conv "x" kernel=[4,x.c,K,K]{\n  repeat 72 (1 / 4)\n} bias=1 pad=K/2 '
            'act=relu',
            f".output y\nlayer y = conv x {KERNEL} bias=1 pad=1 act=relu  # the same",
        ]:
            with self.subTest(text):
                self.assertEqual(self.assemble(HEAD + text), expected)

    def test_constants(self):
        np.save(self.dir / "c.npy", np.array([1, -2], np.int8))
        np.save(self.dir / "w.npy", np.array([1, 2, 3, 4.0]))
        for line, expected in [
            ("mul x 1/4", X / 4), ("sub 1 x", 1 - X), ("add x -2", X - 2), ("add x (x.c)", X + 2),
            ('mul x "c.npy"', X * np.array([1, -2]).reshape(2, 1, 1)),
            ('mul x "w.npy"', X * [1, 2, 3, 4]),
            ('mul x [4,1]"w.npy"', X * np.array([1, 2, 3, 4]).reshape(4, 1)),
            ("add [2,1,1]{ 8 16 } x", X + np.array([8, 16]).reshape(2, 1, 1)),
        ]:
            with self.subTest(line):
                np.testing.assert_array_equal(self.layer(line), expected)

    def test_slices_count_as_in_python(self):
        for options, expected in [("c=1", X[:, 1:2]), ("w=-3: h=:2", X[:, :, :2, -3:]),
                                  ("h=::2 w=1:-1", X[:, :, ::2, 1:-1]), ("c=-1", X[:, 1:])]:
            with self.subTest(options):
                np.testing.assert_array_equal(self.layer(f"slice x {options}"), expected)

    def test_a_name_means_the_latest_tensor(self):
        text = "layer y = copy x\n.for k in 1..3 { layer y = add y k }\n.output y"
        np.testing.assert_array_equal(self.compute(HEAD + text), X + 6)

    def test_letter_case_decides_between_a_tensor_and_a_constant(self):
        text = ".const H = 4\nlayer h = add x 1\nlayer y = mul h H\n.output y"
        np.testing.assert_array_equal(self.compute(HEAD + text), (X + 1) * 4)

    def test_each_procedure_has_its_own_tensors(self):
        body = ".input x fp16 [1,2,4,4]\nlayer h = add x {}\nlayer y = mul h h\n.output y\n"
        text = f".target h13\n.procedure a\n{body.format(1)}.procedure b\n{body.format(2)}"
        for name, offset in ("a", 1), ("b", 2):
            np.testing.assert_array_equal(self.compute(text, "--procedure", name),
                                          (X + offset) ** 2)

    def test_a_table_is_fitted_to_samples(self):
        inputs = np.linspace(-16, 16, 65)
        np.save(self.dir / "xs.npy", inputs)
        np.save(self.dir / "ys.npy", inputs ** 2 / 16)
        np.save(self.dir / "pairs.npy", np.stack([inputs, inputs ** 2 / 16], 1))
        for options in 'samples="pairs.npy"', 'inputs="xs.npy" outputs="ys.npy"':
            np.testing.assert_allclose(self.layer(f"table x {options}"),
                                       np.minimum(X, 16) ** 2 / 16, atol=0.03)
            self.assertIn("worst error among the 65 samples",
                          self.run_tool("aneasm", "in.txt", "-o", "out.hwx").err)

    def test_arrays_are_rounded_as_numpy_does(self):
        halves = np.arange(0x7c00, dtype=np.uint16).view(np.float16).astype(float)
        ties = (halves[1:] + halves[:-1]) / 2
        values = np.stack([ties, -np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
        for array in values, np.asfortranarray(values), values.astype(">f4"), values.astype(">f2"):
            np.save(self.dir / "w.npy", array)
            program = self.assemble('.target h13\ntask {}\n.weights npy "w.npy"\n')
            self.assertTrue(array.astype("<f2").tobytes() in program, array.dtype)


class Errors(LayerCase):
    def assert_refused(self, text, line, saying):
        result = self.assert_fails("aneasm", self.write("in.txt", HEAD + text), "-o", "out.hwx",
                                   saying=[f"in.txt:{line}:", saying])
        self.assertEqual(result.err.count("error:"), 1, result.err)
        self.assertFalse((self.dir / "out.hwx").exists())

    def test_a_layer_that_does_not_fit(self):
        np.save(self.dir / "big.npy", np.full((4, 2, 1, 1), 1e5))
        for line, saying in [
            ("conv x kernel=[4,3,1,1]{ repeat 12 1 }", "a kernel of [4,2,1,1] would fit"),
            ("conv x kernel=[4,2,5,1]{ repeat 40 1 }", "at most 4 would fit"),
            ("conv x kernel=[4,2,1,1]{ 1 2 3 }", "has 3 numbers, but its shape needs 8"),
            ("conv x kernel=[4,2,1,1]", "a shape without its numbers"),
            ("conv x kernel={ 1 2 }", "write the kernel's shape"),
            ('conv x kernel="big.npy"', "fp16 cannot hold"),
            ('conv x kernel="absent.npy"', "cannot read absent.npy"),
            (f"conv x {KERNEL} bias={{ 1 2 }}", "has 2 numbers, but the kernel has 4 outputs"),
            (f"conv x {KERNEL} groups=4", "groups=4 does not divide"),
            (f"conv x {KERNEL} format=int8", "0.25, which int8 cannot hold"),
            (f"conv x {KERNEL} zero_point=1", "only a kernel of format=int8 or uint8"),
            (f"conv x {KERNEL} strde=2", "did you mean stride?"),
            (f"conv x {KERNEL} pad=1 pad=2", "pad is given twice"),
            (f"conv x {KERNEL} stride=0", "from 1 to 65536, not 0"),
            (f"conv x {KERNEL} act=sigmod", "did you mean sigmoid?"),
            (f"deconv x {KERNEL} pad=3", "at most 5 would fit"),
            ("conv x", "needs the option kernel"),
            ("max_pool x size=2 pad=2", "at most 1 would fit"),
            ("maxpool x size=2", "did you mean max_pool?"),
            ("matmul x [1,1,3,4]{ repeat 12 1 }", "must be the first's w, 4"),
            ("add x [3]{ 1 2 3 }", "their w must be the same, or one of them 1"),
            ("add x", "takes two operands, not 1"),
            ("add 1 2", "an operand that is not a constant"),
            ("add x z", "no input or layer above is called 'z'"),
            ("sum x axis=cq", "letters n, c, h and w"),
            ("concat x x axis=hw", "one of the letters"),
            ("slice x c=1:1", "is empty; 0:2 is all of it"),
            ("slice x w=0:5", "from -4 to 4, not 5"),
            ("reshape x shape=[1,1,1,31]", "with 32 elements, but [1,1,1,31] has 31"),
            ("reshape x shape=[1,-1,3,1]", "no multiple of 3"),
            ("transpose x order=nchh", "the four letters"),
            ("broadcast x shape=[1,4,4,4]", "c must stay 2"),
            ("upsample x factor=65536", "at most 1073741824 elements"),
            ("leaky_relu x", "takes a number in parentheses"),
            ("relu x act=tanh", "a function already"),
            ("table x", "needs one of samples="),
            ("table x table={ 1 2 3 }", "a table has 43 numbers"),
        ]:
            with self.subTest(line):
                self.assert_refused(f"layer y = {line}\nlayer z = relu y\n.output z\n", 3, saying)

    def test_a_row_that_fits_two_axes_is_ambiguous(self):
        self.assert_refused("layer h = concat x x axis=c\nlayer y = add h [4]{ 1 2 3 4 }\n"
                            ".output y", 4, "write [4,1,1] or [1,1,4]")

    def test_outputs(self):
        for text, line, saying in [
            ("layer y = relu x", 3, "add '.output y'"),
            ("layer hidden = relu x\n.output hiden", 4, "did you mean hidden?"),
            (".output y fp16 [1,2,4,5]\nlayer y = relu x", 3, "makes y [1,2,4,4]"),
            (".output y int8 [1,2,4,4]\nlayer y = relu x", 3, "convert it with 'cast'"),
            (".output y fp16 [1,2,4,4]\nlayer z = relu y", 4, "nothing above has written it"),
            (".output y\ntask {}", 3, "needs a shape"),
            ("layer y = relu x\n.output y\n.output Y", 5, "is the output y already"),
        ]:
            with self.subTest(text):
                self.assert_refused(text, line, saying)

    def test_more_ports_than_slots(self):
        text = "".join(f"layer a{i:02} = add x {i}; .output a{i:02}\n" for i in range(29))
        self.assert_refused(text, 2, "on h13, ports have the slots 4 to 31")

    def test_a_block_that_outgrows_the_kernel(self):
        self.assert_refused(f"layer y = conv x {KERNEL} {{ Cin=64 }}\n.output y", 3,
                            "changes the shape or the type of the kernel")

    def test_weights_below_the_layers(self):
        self.assert_refused(f"layer y = conv x {KERNEL}\n.output y\n.weights 1 2", 5,
                            "goes above the layers")


class Blocks(LayerCase):
    def test_each_task_of_the_layer_and_no_other_gets_the_lines(self):
        def tags():
            listing = self.run_tool("anedump", "out.hwx", "--all", "--field", "LogEvents").out
            return [line.count("0x1234") for line in listing.splitlines() if "LogEvents" in line]

        text = "layer h = tanh x\nlayer s = softmax h axis=c{}\nlayer y = exp s\n.output y"
        for block in " { LogEvents=0x1234 }", "\n{\n  LogEvents=0x1234\n}":
            self.assemble(HEAD + text.format(block))
            found = tags()
            self.assertGreater(len(found), 4)
            self.assertEqual(found, [0] + [1] * (len(found) - 2) + [0])

    def test_a_block_changes_what_is_computed(self):
        np.testing.assert_array_equal(self.layer("add x x { PE.Cfg OpMode=mul }"), X * X)

    def test_the_kernel_is_laid_out_for_the_block(self):
        kernel = np.arange(128.0).reshape(64, 2, 1, 1) - 64
        np.save(self.dir / "k.npy", kernel)
        np.testing.assert_array_equal(self.layer('conv x kernel="k.npy" { OCGSize=1 }'),
                                      np.einsum("oi,nihw->nohw", kernel[:, :, 0, 0], X))


class BesideTasks(LayerCase):
    def task(self, source, result):
        """It takes a relu from one tensor to another."""
        return (f"task : core {{\n  RBase0={source} WBase={result}\n"
                "  SrcDMAConfig.DependencyMode=1\n"
                f"  TileDMASrc.SrcBaseAddr Addr={source}.offset\n"
                f"  TileDMADst.BaseAddr Addr={result}.offset\n  NE.NonlinearMode=relu\n}}\n")

    def test_a_task_between_layers(self):
        text = (f"{HEAD}{TEMPLATES}.scratch 100\nlayer g = mul x 3\nlayer h = add x 2\n"
                f".tensor t fp16 [1,2,4,4]\n{self.task('h', 't')}layer y = sub t g\n.output y\n")
        np.testing.assert_array_equal(self.compute(text), np.maximum(X + 2, 0) - 3 * X)

    def test_a_task_writes_the_output(self):
        text = f"{HEAD}.output y [1,2,4,4]\n{TEMPLATES}layer h = sub 5 x\n{self.task('h', 'y')}"
        np.testing.assert_array_equal(self.compute(text), np.maximum(5 - X, 0))

    def test_a_layer_reads_an_output_that_a_task_wrote(self):
        """The last output sorts first, so it changes the slots that the task names."""
        text = (f"{HEAD}.output z fp16 [1,2,4,4]\n{TEMPLATES}{self.task('x', 'z')}"
                "layer y = mul z 2\n.output y\n")
        np.testing.assert_array_equal(self.compute(text), 2 * np.maximum(X, 0))

    def test_the_weights_of_the_source_stay_beside_those_of_layers(self):
        text = (f"{HEAD}{TEMPLATES}.weights 7 7 7\nlayer h = mul x [2,1,1]{{ 2 -2 }}\n"
                f".tensor t fp16 [1,2,4,4]\n{self.task('h', 't')}"
                "layer y = conv t kernel=[1,2]{ 1 10 }\n.output y\n")
        expected = np.maximum(2 * X[:, :1], 0) + 10 * np.maximum(-2 * X[:, 1:], 0)
        np.testing.assert_array_equal(self.compute(text), expected)

    def test_a_layer_does_not_take_the_name_of_a_template(self):
        text = (f"{HEAD}.output y [1,2,4,4]\n{TEMPLATES}layer core = add x x\n"
                f"{self.task('core', 'y')}")
        np.testing.assert_array_equal(self.compute(text), np.maximum(2 * X, 0))

    def test_a_task_depends_on_the_last_task_of_a_layer(self):
        task = self.task("h", "y").replace("{", "{ DTID=h TDE=1", 1)
        self.assemble(f"{HEAD}.output y [1,2,4,4]\n{TEMPLATES}layer h = softmax x axis=c\n{task}")
        tasks = self.run_json("anedump", "out.hwx")["tasks"]
        self.assertGreater(len(tasks), 2)
        self.assertEqual(tasks[-1]["identities"]["Header.DTID"], len(tasks) - 2)
