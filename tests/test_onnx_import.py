"""from_onnx() and aneonnx: what is folded, what is refused, names and files."""

import os
import unittest.mock

from onnx_judge import conv, error_of, onnx
from onnx_variants import Model
from package import anekit
from support import BIN, Case

import numpy as np


class ImportCase(Case):
    def save(self, model, name="m.onnx"):
        return self.write(name, model.SerializeToString())

    def layers(self, model):
        """The operation of each layer, and its act."""
        self.run_tool("aneonnx", self.save(model), "-o", "m.txt")
        lines = [line.split() for line in self.read("m.txt").decode().splitlines()]
        return [" ".join([words[3], *(word for word in words if word.startswith("act="))])
                for words in lines if words[:1] == ["layer"]]

    def assert_gives(self, m, expected, **options):
        """`expected` has an array for each output."""
        found = anekit.from_onnx(m.build(*expected), **options).run(m.inputs)
        for name, wanted in expected.items():
            y = found[f"{name}@output" if name in m.inputs else name]
            self.assertEqual(y.squeeze().shape, np.squeeze(wanted).shape)
            self.assertLess(error_of(y, wanted), 0.003)
        return found

    def refusal(self, model, **options):
        with self.assertRaises(anekit.Error) as caught:
            anekit.from_onnx(model, **options)
        return [line.removeprefix("<model>: error: ") for line in str(caught.exception).split("\n")]


class Folding(ImportCase):
    def test_a_batch_norm_and_an_activation_join_the_convolution(self):
        m = Model()
        x, kernel = m.input(1, 3, 6, 6), m.numbers(4, 3, 3, 3)
        bias, gain, offset, mean = m.numbers(4, 4)
        variance = m.numbers(4, low=0.5)
        y = m.Conv(m.Pad(x, [0, 0, 1, 0, 0, 0, 2, 1]), kernel, bias)
        y = m.Clip(m.BatchNormalization(y, gain, offset, mean, variance, epsilon=0.25), 0.0, 6.0)
        self.assertEqual(self.layers(m.build(y)), ["conv act=relu6"])
        sums = conv(m.inputs[x], kernel, bias, kernel_shape=(3, 3), pads=(1, 0, 2, 1)).T[..., 0]
        normal = (sums - mean) / np.sqrt(variance + 0.25) * gain + offset
        self.assert_gives(m, {y: normal.clip(0, 6).T})

    def test_nothing_is_folded_into_a_result_that_is_used_again(self):
        m = Model()
        x = m.input(1, 1, 2, 8)
        doubled = m.Conv(x, [[[[2.0]]]])
        positive = m.Relu(doubled)
        self.assert_gives(m, {doubled: 2 * m.inputs[x],
                              m.Add(positive, 1.0): 2 * m.inputs[x].clip(0) + 1})

    def test_a_constant_that_varies_within_a_channel_is_no_bias(self):
        m = Model()
        x, offsets = m.input(1, 4, 4, 4), m.numbers(4)
        y = m.Add(m.Conv(x, np.eye(4).reshape(4, 4, 1, 1)), offsets)
        self.assert_gives(m, {y: m.inputs[x] + offsets})

    def test_a_gain_that_would_overflow_the_kernel_stays_apart(self):
        m = Model()
        x = m.input(1, 1, 1, 8, low=0.01, high=0.02)
        self.assert_gives(m, {m.Mul(m.Conv(x, [[[[1000.0]]]]), 100.0): 1e5 * m.inputs[x]})

    def test_linear_layers_need_no_transposes_between_them(self):
        m = Model()
        x, a, bias, b = m.input(1, 5, 8), m.numbers(8, 6), m.numbers(6), m.numbers(6, 3)
        y = m.MatMul(m.Relu(m.Add(m.MatMul(x, a), bias)), b)
        self.assertEqual(self.layers(m.build(y)),
                         ["transpose", "conv act=relu", "conv", "transpose"])
        self.assert_gives(m, {y: (m.inputs[x] @ a + bias).clip(0) @ b})

    def test_a_batch_by_one_matrix_is_one_product(self):
        m = Model()
        a, b = m.input(40, 1, 32), m.input(32, 32)
        y = m.MatMul(a, b)
        self.assertLess(len(anekit.from_onnx(m.build(y)).tasks), 10)
        self.assert_gives(m, {y: m.inputs[a] @ m.inputs[b]})

    def test_the_engine_computes_what_is_not_folded(self):
        m = Model()
        x, constant = m.input(4), m.numbers(4)
        self.assert_gives(m, {m.Mul(x, m.Softmax(constant)):
                              m.inputs[x] * np.exp(constant) / np.exp(constant).sum()})

    def test_a_coarse_table_is_used_only_where_it_costs_no_task(self):
        m = Model()
        x = m.input(1, 1, 2, 8)
        self.assertEqual(self.layers(m.build(m.Softsign(m.Conv(x, [[[[2.0]]]])), m.Softsign(x))),
                         ["conv act=softsign", "abs", "add", "div"])

    def test_hard_swish_alone_is_close_near_0(self):
        m = Model(opset=14)
        x = m.input(64, low=-0.1, high=0.1)
        self.assert_gives(m, {m.HardSwish(x): m.inputs[x] * (m.inputs[x] / 6 + 0.5)})

    def test_arithmetic_on_shapes_is_done_at_once(self):
        m = Model()
        x = m.input(2, 6, 4)
        half = m.Div(m.Gather(m.Shape(x), 1), 2)
        half = m.Cast(m.Floor(m.Mul(m.Cast(half, to=1), 1.25)), to=7)
        shape = m.Concat(m.Unsqueeze(half, [0]), [-1], axis=0)
        shape = m.Where(m.Equal(shape, 7), m.ConstantOfShape([2], value=onnx.helper.make_tensor(
            "", 7, [1], [1])), shape)
        self.assert_gives(m, {m.Reshape(x, shape): m.inputs[x].reshape(3, 16)})


class Norms(ImportCase):
    """Spelled out as exporters do, on numbers whose squares fp16 cannot hold."""

    def test_a_layer_norm_is_one_layer(self):
        m = Model()
        x = m.input(2, 5, 16, low=-900, high=900)
        centred = m.Sub(x, m.ReduceMean(x, axes=[-1]))
        y = m.Div(centred, m.Sqrt(m.Add(m.ReduceMean(m.Pow(centred, 2.0), axes=[-1]), 1e-12)))
        self.assertEqual(self.layers(m.build(y)), ["layer_norm"])
        x = m.inputs[x]
        self.assert_gives(m, {y: (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)})

    def test_an_rms_norm_in_each_spelling(self):
        for axes in [-1], [1], [1, 2]:
            m = Model()
            x = m.input(2, 5, 16, low=-300, high=900)
            root = m.Sqrt(m.Add(m.ReduceMean(m.Mul(x, x), axes=axes), 5000.0))
            spellings = m.Div(x, root), m.Mul(x, m.Div(1.0, root)), m.Mul(m.Reciprocal(root), x)
            x = m.inputs[x]
            y = x / np.sqrt((x * x).mean(tuple(axes), keepdims=True) + 5000)
            for gen in "h13", "h16":
                self.assert_gives(m, dict.fromkeys(spellings, y), gen=gen)

    def test_a_mean_over_other_axes_is_no_layer_norm(self):
        m = Model()
        x = m.input(1, 5, 16)
        centred = m.Sub(x, m.ReduceMean(x, axes=[1]))
        y = m.Div(centred, m.Sqrt(m.ReduceMean(m.Mul(centred, centred), axes=[2])))
        x = m.inputs[x] - m.inputs[x].mean(1, keepdims=True)
        self.assert_gives(m, {y: x / np.sqrt((x * x).mean(2, keepdims=True))})


class Tables(ImportCase):
    def setUp(self):
        super().setUp()
        at = np.linspace(-4, 4, 200)
        with self.assertWarnsRegex(anekit.Remark, "worst error"):
            self.program = anekit.assemble(
                '.input x [1,1,1,64]; layer y = table x samples="s"; .output y', "h13",
                arrays={"s": np.c_[at, np.sin(3 * at) * at]})
        self.model = anekit.to_onnx(self.program)

    def test_one_without_a_name_comes_back(self):
        x = np.linspace(-5, 5, 64)
        np.testing.assert_array_equal(anekit.from_onnx(self.model).run(x)["y"],
                                      self.program.run(x)["y"])

    def test_edited_knots_are_not_taken_for_the_table(self):
        values = next(t for t in self.model.graph.initializer if t.name == "y/values")
        values.raw_data = bytes(len(values.raw_data))
        self.assertIn("GreaterOrEqual node", self.refusal(self.model)[0])


class Ports(ImportCase):
    def test_each_rank_takes_arrays_of_the_models_shape(self):
        for shape in (), (5,), (3, 5), (2, 3, 5), (2, 1, 3, 5), (2, 3, 1, 4, 5):
            with self.subTest(shape):
                m = Model()
                x = m.input(*shape)
                self.assert_gives(m, {m.Neg(x): -m.inputs[x]})

    def test_six_axes_are_transposed_in_steps(self):
        m = Model()
        x, order = m.input(2, 3, 2, 4, 3, 5), (5, 3, 1, 4, 2, 0)
        found = anekit.from_onnx(m.build(m.Transpose(x, perm=order))).run(m.inputs)
        np.testing.assert_array_equal(found["t0"].ravel(), m.inputs[x].transpose(order).ravel())

    def test_names_are_kept(self):
        names = ["input.1", "/a/b:0", 'say "x"\\', "größe 大", "0", "inf", "relu", "A", "a", "k.npy",
                 "a\nb # c", "layer", "weights"]
        m = Model()
        for name in names:
            m.Neg(m.input(1, 4, name=name), outputs=[f"{name}'"])
        found = self.assert_gives(m, {f"{name}'": -x for name, x in m.inputs.items()})
        self.assertEqual(list(found), [f"{name}'" for name in names])

    def test_unused_inputs_and_outputs_that_are_inputs_constants_or_each_other(self):
        m = Model()
        x, _, constant = m.input(1, 4), m.input(3), m.numbers(2, 3)
        y = m.Neg(x)
        found = self.assert_gives(m, {x: m.inputs[x], y: -m.inputs[x], m.Dropout(y): -m.inputs[x],
                                      m.Neg(constant): -constant})
        self.assertEqual(list(found), ["x0@output", "t0", "t1", "t2"])

    def test_bytes(self):
        m = Model()
        m.inputs["image"] = image = np.arange(256, dtype="u1").reshape(1, 1, 8, 32)
        y = m.QuantizeLinear(m.Sub(m.Cast("image", to=1), 100.0), 1.0, np.int8(0))
        found = anekit.from_onnx(m.build(y)).run(m.inputs)[y]
        self.assertEqual(found.dtype, np.int8)
        np.testing.assert_array_equal(found, (image - 100.0).clip(-128, 127))

    def test_a_dynamic_shape_is_named_and_can_be_given(self):
        m = Model()
        model = m.build(m.Neg(m.input(2, 5)))
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
        self.assertEqual(self.refusal(model), [
            "input 'x0': its shape [batch, 5] is dynamic; give a fixed one with --shape",
            "In Python, use shapes={NAME: SHAPE}"])
        self.assertNotIn("Python", self.run_tool("aneonnx", self.save(model), "-o", "m.hwx",
                                                 status=2).err)
        self.assertEqual(self.refusal(model, shapes={"x0": (2, 6), "z": ()}),
                         ["input 'x0': its shape [batch, 5] cannot be [2, 6]",
                          "a shape is given for 'z', which is no input"])
        self.run_tool("aneonnx", self.save(model), "-o", "m.hwx", "--shape", "x0=2,5")
        np.testing.assert_array_equal(anekit.load(self.read("m.hwx")).run(m.inputs)["t0"].squeeze(),
                                      -m.inputs["x0"])


class Refusals(ImportCase):
    def test_all_are_named_at_once(self):
        m = Model()
        x = m.input(1, 2, 4, 4)
        y = m.Hardmax(x, name="first")
        y = m.Resize(y, "", [1.0, 1, 2, 2], coordinate_transformation_mode="tf_crop_and_resize")
        y = m.Relu(y, name="odd", slope=2)
        y = m.Conv(y, m.input(2, 2, 1, 1), name="late\x1b")
        y = m.Tan(m.Special(y, name="own", domain="my.ops"))
        m.Det(x, name="unused")
        model = m.build(y)
        model.opset_import.add(domain="my.ops", version=1)
        self.assertEqual(self.refusal(model), [
            "Hardmax node 'first': this operator is not supported",
            "Resize node 1 (output 't1'): coordinate_transformation_mode=tf_crop_and_resize is not "
            "supported",
            "Relu node 'odd': the attribute slope is not supported",
            "Conv node 'late\\x1b': its kernel 'x1' must be a constant, such as an initializer",
            "my.ops.Special node 'own': this operator is not supported",
            "Tan node 5 (output 't5'): this operator is not supported"])

    def test_weights_that_fp16_cannot_hold(self):
        m = Model()
        x, kernel = m.input(1, 2, 4, 4), np.ones((2, 2, 1, 1))
        kernel[1, 0] = 70000
        outputs = (m.Conv(x, kernel, name="large"), m.Conv(x, kernel * 1e-15, name="small"),
                   m.Conv(x, kernel / 2, [0, np.nan], name="bias"), m.Add(x, -1e9, name="mask"))
        for line, start in zip(self.refusal(m.build(*outputs)), [
                "Conv node 'large': its kernel has 70000 at [1,0,0,0], which fp16 cannot hold",
                "Conv node 'small': its kernel is at most 7e-11, which fp16 cannot hold",
                "Conv node 'bias': its constant has nan at [0,1,0,0], which fp16 cannot hold",
                "Add node 'mask': its constant has -1e+09, which fp16 cannot hold"], strict=True):
            self.assertEqual(line[:len(start)], start)

    def test_a_guard_that_vanishes_gets_a_remark(self):
        m = Model()
        x = m.input(8)
        model = m.build(m.Log(m.Add(x, 1e-10, name="sum")), m.Log(m.Add(x, 1e-6)),
                        m.Log(m.Clip(m.Mul(x, x), 1e-9, name="floor")))
        remarks = ["m.onnx: remark: Add node 'sum': its constant 1e-10 is 0 in fp16",
                   "m.onnx: remark: Clip node 'floor': its constant 1e-09 is 0 in fp16"]
        self.assertEqual(self.run_tool("aneonnx", self.save(model), "-o", "m.txt").err.splitlines(),
                         remarks)

    def test_a_later_opset(self):
        m = Model(opset=99)
        self.assertIn("opset 99 is not known", self.refusal(m.build(m.Relu(m.input(3))))[0])

    def test_an_operator_that_changed_after_the_opsets_that_we_know(self):
        m = Model(opset=15)
        model = m.build(m.Relu(m.Tanh(m.input(3))))
        with unittest.mock.patch("anekit.onnx.graph.NEWEST_OPSET", 13):
            self.assertEqual(self.refusal(model), [
                "Relu node 1 (output 't1'): this operator has changed since opset 13"])

    def test_a_model_with_any_byte_changed_gives_a_program_or_an_error(self):
        m = Model()
        y = m.Conv(m.input(1, 2, 4, 4), m.numbers(1, 2, 1, 1), strides=[2, 2], pads=[1, 1, 1, 1])
        data = m.build(y, m.Slice("x0", [1], [3], [2])).SerializeToString()
        refused = 0
        for i, byte in enumerate(data):
            for other in 0, byte ^ 1, byte ^ 0x80:
                try:
                    anekit.from_onnx(data[:i] + bytes([other]) + data[i + 1:])
                except anekit.Error:
                    refused += 1
        self.assertGreater(refused, len(data))

    def test_what_is_no_model(self):
        self.assertIn("no ONNX model", self.refusal(b"")[0])
        self.assertIn("takes a model, a path or bytes", self.refusal(None)[0])
        self.assertIn("shapes must map", self.refusal(Model().build(), shapes=np.ones(3))[0])
        self.assertIn("cannot read", self.refusal(self.dir / "missing.onnx")[0])


class Command(ImportCase):
    def setUp(self):
        super().setUp()
        self.m = Model()
        self.kernel = self.m.numbers(20, 30)
        self.model = self.m.build(self.m.MatMul(self.m.input(1, 20), self.kernel))
        self.save(self.model)

    def assert_computes(self, name):
        found = anekit.load(self.read(name)).run(self.m.inputs)["t0"]
        self.assertLess(error_of(found, self.m.inputs["x0"] @ self.kernel), 0.002)

    def test_the_text_assembles_to_the_same_program(self):
        self.run_tool("aneonnx", "m.onnx", "-o", "m.hwx", "--gen", "h16")
        self.run_tool("aneonnx", "m.onnx", "-o", "m.txt", "--gen", "h16")
        self.run_tool("aneasm", "m.txt", "-o", "text.hwx")
        self.assertEqual(self.read("m.hwx"), self.read("text.hwx"))
        self.assertEqual(self.run_json("anedump", "m.hwx")["generation"], "h16")
        self.assert_computes("m.hwx")

    def test_through_pipes_and_back_to_text(self):
        data = self.read("m.onnx")
        for _ in range(3):
            data = self.run_tool("aneonnx", "-", "-o", "-", stdin=data).stdout
        self.run_tool("aneonnx", self.write("piped", data), "-o", "back.txt")
        self.run_tool("aneasm", "back.txt", "-o", "back.hwx")
        self.assert_computes("back.hwx")

    def test_anerun_takes_arrays_of_the_models_shape(self):
        m = Model()
        x = m.input(3, 20)
        self.run_tool("aneonnx", self.save(m.build(m.Gemm(x, self.kernel))), "-o", "m.hwx")
        np.save(self.dir / "x.npy", m.inputs[x])
        self.run_tool("anerun", "m.hwx", "-i", "x0=x.npy", "-o", "t0=y.npy")
        self.assertLess(error_of(np.load(self.dir / "y.npy"), m.inputs[x] @ self.kernel), 0.002)

    def test_external_data(self):
        onnx.save(self.model, str(self.dir / "m.onnx"), save_as_external_data=True, location="data")
        self.run_tool("aneonnx", "m.onnx", "-o", "m.hwx")
        self.assert_computes("m.hwx")
        self.assertIn("its data is in another file", self.refusal(self.read("m.onnx"))[0])
        self.assert_fails("aneonnx", "m.onnx", "-o", "data", saying="data")
        self.assertEqual(self.read("data"), self.kernel.tobytes())
        self.model.graph.initializer[0].external_data[0].value = "../data"
        self.assert_fails("aneonnx", self.save(self.model, "sub/m.onnx"), "-o", "m.hwx",
                          saying="in the model's folder")

    def test_nothing_is_overwritten(self):
        os.link(self.dir / "m.onnx", self.dir / "same.hwx")
        self.write("add.onnx.in", (BIN.parent / "dumps/add.hwx").read_bytes())
        self.write("old.hwx", "old")
        before = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        self.assert_fails("aneonnx", "m.onnx", "-o", "same.hwx", saying="same.hwx")
        self.assert_fails("aneonnx", "add.onnx.in", "-o", "add.onnx.in", saying="add.onnx.in")
        self.assert_fails("aneonnx", "m.onnx", "-o", "old.hwx", "--gen", "h99",
                          saying="aneonnx: error: unknown generation 'h99'")
        self.assertEqual({path.name: path.read_bytes() for path in self.dir.iterdir()}, before)

    def test_mistakes(self):
        self.write("cut.onnx", self.read("m.onnx")[:-99])
        for *arguments, text in (
                ("m.onnx", "aneonnx: error: the following arguments are required: -o"),
                ("m.onnx", "-o", "a", "-o", "b", "-o is given twice"),
                ("m.onnx", "-o", "n.onnx", "m.onnx is an ONNX model already"),
                ("cut.onnx", "-o", "a", "cut.onnx: error: this is no ONNX model"),
                (BIN.parent / "dumps/add.hwx", "-o", "a.hwx", "aneasm converts programs")):
            self.assert_fails("aneonnx", *arguments, saying=text)
