"""to_onnx() gives a model that computes what the simulator does."""

import re
import warnings

from onnx_judge import error_of, onnxruntime, run_exported
from package import anekit
from support import BIN, CORPUS, SHARED, Case, needs_corpus, read_table

import numpy as np
from networks import random_network

FUNCTIONS = """relu relu6 leaky_relu(0.2) clamp(-1,2.5) elu(0.5) selu sigmoid centred_sigmoid
    hard_sigmoid tanh erf gelu silu mish hard_swish softplus softsign exp exp2 abs sign step floor
    ceil trunc fraction sin cos atan identity""".split()
OF_POSITIVE_NUMBERS = "log log2 sqrt rsqrt reciprocal".split()


def numbers(shape, low=-3, high=3, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype("f2")


class Layers(Case):
    def assert_agrees(self, layers, x, tolerance=0.003, **arrays):
        """Gives the operators of the model."""
        dtype = x.dtype.name.replace("float", "fp")
        for generation in "h13", "h16":
            with warnings.catch_warnings(record=True):
                program = anekit.assemble(f".input x {dtype} {list(x.shape)}\n{layers}\n.output y",
                                          generation, arrays=arrays)
            found = run_exported(program, {"x": x})["y"]
            self.assertLessEqual(error_of(found, program.run(x)["y"]), tolerance)
        return [node.op_type for node in anekit.to_onnx(program).graph.node]

    def test_named_functions(self):
        for name in FUNCTIONS + OF_POSITIVE_NUMBERS:
            with self.subTest(name):
                x = numbers((1, 2, 3, 64), -3 if name in FUNCTIONS else 0.1)
                self.assertNotIn("Gather", self.assert_agrees(f"layer y = {name} x", x, 0.025))

    def test_a_table_without_a_name_is_its_knots(self):
        at = np.linspace(-4, 4, 200)
        halves = np.arange(0x7000, dtype="u2").view("f2")
        self.assert_agrees('layer y = table x samples="s"',
                           np.stack([halves, -halves]).reshape(1, 2, -1, 256), 0.001,
                           s=np.stack([at, np.sin(3 * at) * at], 1))

    def test_stored_kernels(self):
        kernel = numbers((4, 3, 3, 3), -100, 100).astype("i1")
        self.assert_agrees('layer y = conv x kernel="k" scale="s" bias="b" zero_point=3 pad=1 '
                           'pad_mode=edge', numbers((1, 3, 6, 6)), k=kernel,
                           s=numbers(4, 0.01, 0.1), b=numbers(4, -50, 50))

    def test_more_output_padding_than_a_stride(self):
        self.assert_agrees('layer y = deconv x kernel="k" stride=2 output_pad=[3,1] pad=1',
                           numbers((1, 2, 5, 6)), k=numbers((3, 2, 3, 3)))

    def test_random_networks(self):
        for seed in range(300 if onnxruntime else 20):
            with self.subTest(seed), warnings.catch_warnings(record=True):
                net = random_network(seed, most_elements=4000)
                program = anekit.assemble(net.text(("h13", "h16")[seed % 2]), arrays=net.files)
                found = run_exported(program, {t.text: t.exact for t in net.inputs})
                for t in net.outputs:
                    np.testing.assert_allclose(found[t.text], t.exact, 1e-5, t.tolerance())

    def test_a_port_with_a_depth(self):
        flat = anekit.assemble(".input x [1,2,6,8]; layer y = relu x; .output y", "h13")
        program = anekit.load(flat.to_bytes("td"), "h13")
        program.patch("task 0 { Hin=3 Hout=3 Din=2 Dout=2 SrcDepthStride=256 SrcPlaneStride=1024 "
                      "TileDMADst.DepthStride=256 TileDMADst.PlaneStride=1024 }")
        x = numbers((1, 2, 2, 3, 8))
        np.testing.assert_array_equal(run_exported(program, {"slot5": x})["slot4"], x.clip(0))

    def test_a_name_that_is_not_utf8(self):
        program = anekit.assemble(r'.input "\xff" [1,1,1,8]; layer y = relu "\xff"; .output y',
                                  "h13")
        self.assertEqual(anekit.to_onnx(program).graph.input[0].name, r"\xff")

    def test_norms_over_any_axes(self):
        x = numbers((2, 5, 3, 4))
        for kind in "softmax", "layer_norm":
            for axes in "c", "w", "hw", "ch", "chw":
                with self.subTest(f"{kind} {axes}"):
                    self.assert_agrees(f"layer y = {kind} x axis={axes}", x, 0.01)

    def test_bytes(self):
        x = np.arange(256, dtype="u1").reshape(1, 1, 8, 32)
        self.assert_agrees("layer a = sub x 50; layer b = mul a 0.75; layer y = cast b to=int8",
                           x, 0)

    def test_names_and_shapes(self):
        model = anekit.to_onnx(anekit.load(BIN.parent / "dumps/add.hwx"))
        self.assertEqual(
            [(info.name, [d.dim_value for d in info.type.tensor_type.shape.dim])
             for info in (*model.graph.input, *model.graph.output)],
            [(name, [1, 32, 1, 1]) for name in ("a", "b", "sum")])
        self.assertEqual([(node.op_type, node.name, node.doc_string) for node in model.graph.node],
                         [("Add", "sum/Add", "task 0")])

    def test_a_task_that_is_not_understood_is_named(self):
        self.run_tool("aneasm", "--base", BIN.parent / "dumps/conv.hwx", "--set", "MatrixBiasEn=1",
                      "-o", "odd.hwx")
        self.assert_fails("aneonnx", "odd.hwx", "-o", "odd.onnx", saying=["task 0", "MatrixBiasEn"])
        self.assertFalse((self.dir / "odd.onnx").exists())


def real_programs():
    known, m4 = SHARED / "known", SHARED / "known/m4"
    rows = [(folder / row[key], row["generation"]) for folder, table, key in (
        (CORPUS, "MANIFEST.tsv", "path"), (known, "cases.tsv", "path"),
        (m4, "PROVENANCE.tsv", "file")) for row in read_table(folder / table)]
    rows += [(path, path.parent.name[:3]) for path in sorted(known.glob("drivers/*/*"))]
    return [row for row in rows if row[0].suffix in (".hwx", ".ane", ".anec", ".td", ".txt")]


def give_weights(program, path):
    """Its published weights, or else random ones that keep the signal's size, and a real table."""
    for weights in path.with_suffix(".weights.bin"), path.with_suffix(".table.bin"):
        if weights.exists():
            program.raw_weights = weights.read_bytes()
    for layer in program.layers():
        arrays = {name: array for name, array in layer.arrays.items() if array.value is None}
        if any(x.is_constant and x.value is None for x in layer.operands):
            program.raw_weights = numbers(2 ** 16, -0.1, 0.1).tobytes()
        if layer.act and layer.act.name == "table" and not layer.act.table:
            table = np.fromfile(SHARED / "known/m4/mil-recip-128.table.bin", "f2", 43)
            program.tasks[layer.tasks[-1]].weights["table"] = table
        if "kernel" in arrays:
            reach = (6 / np.prod(arrays["kernel"].shape[1:])) ** 0.5
            program.patch(f"task {layer.tasks[0]} {{ .weights " + " ".join(
                f"{name}={{ hex {random_weights(array, reach).tobytes().hex()} }}"
                for name, array in arrays.items()) + " }")


def random_weights(array, reach):
    return numbers(array.shape, -reach, reach) if array.dtype.kind == "f" else \
        numbers(array.shape, 0, 3).astype(array.dtype)


@needs_corpus
class Real(Case):
    def test_each_that_the_simulator_runs(self):
        """Its model also becomes a program for another chip. NumPy judges only the small ones."""
        judged = 0
        for path, generation in real_programs():
            with self.subTest(path.name), warnings.catch_warnings(record=True):
                program = anekit.load(path, generation)
                if not onnxruntime and max(port.size for port in program.ports()) > 2 ** 17 \
                        or not all(task.is_understood for task in program.tasks):
                    continue
                give_weights(program, path)
                high = 8000 if "encoder-conv-pad" in path.name else 3  # its weights are tiny
                low = 0.1 if re.search("log|sqrt|inv|recip|div", path.name) else -high
                inputs = {port.name: numbers(port.shape, low, high, port.slot).astype(port.dtype)
                          for port in program.inputs}
                found, expected = run_exported(program, inputs), program.run(inputs)
                self.assertEqual(found.keys(), expected.keys())
                for name, y in expected.items():
                    self.assertEqual(found[name].shape, y.shape)
                    self.assertLess(error_of(found[name], y), 0.012)
                moved = anekit.from_onnx(anekit.to_onnx(program),
                                         "h16" if generation == "h13" else "h13")
                for name, y in moved.run(inputs).items():
                    self.assertLess(error_of(y, found[name]), 0.012)
                judged += 1
        self.assertGreaterEqual(judged, 179 if onnxruntime else 90)
