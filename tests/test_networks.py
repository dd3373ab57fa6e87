"""Layers compute what NumPy does, on every target, in tasks against which --check has nothing."""

import re

from networks import (FUNCTIONS, HALF_STEP, OPERATIONS, TARGETS, Network, NetworkCase, mobilenet_v1,
                      np, random_network, resnet, transformer)
from support import stress

OLD_AND_NEW = ["h13", "h17"]


class Random(NetworkCase):
    def test_networks(self):
        for seed in range(16):
            with self.subTest(seed=seed):
                self.assert_network(random_network(seed, 8, most_elements=8000),
                                    [TARGETS[seed % 4]])

    def test_each_operation(self):
        for seed, operation in enumerate(sorted(set(OPERATIONS))):
            with self.subTest(operation):
                self.assert_network(random_network(seed, 5, [operation], most_elements=8000),
                                    TARGETS[seed % 2::2])

    @stress
    def test_many_networks(self):
        for seed in range(100, 200):
            with self.subTest(seed=seed):
                self.assert_network(random_network(seed))


class Models(NetworkCase):
    def assert_model(self, net, targets=TARGETS):
        for t in net.outputs:
            self.assertLess(t.tolerance(), np.abs(t.exact).max() / 8, "it would say little")
        self.assert_network(net, targets)

    def test_small_resnet(self):
        self.assert_model(resnet(32, 8, (2, 2), 10))

    def test_small_transformer(self):
        self.assert_model(transformer(16, 4, 48, 3, batch=2))

    @stress
    def test_mobilenet_v1(self):
        self.assert_model(mobilenet_v1())

    @stress
    def test_resnet50(self):
        self.assert_model(resnet())

    @stress
    def test_vision_transformer(self):
        self.assert_model(transformer())


class Sizes(NetworkCase):
    def assert_layers(self, *makers, targets=OLD_AND_NEW):
        """Each is an input's shape, and what adds a layer to a network with that input."""
        net = Network()
        net.output(*(make(net, net.input(shape)) for shape, make in makers))
        self.assert_network(net, targets)

    def test_kernels_and_strides_that_no_task_has(self):
        self.assert_layers(
            ([2, 3, 32, 48], lambda n, x: n.conv(x, 20, 16, 16)),
            ([1, 3, 39, 39], lambda n, x: n.conv(x, 8, 11, 4, 2, act="relu")),
            ([1, 5, 20, 20], lambda n, x: n.conv(x, 7, 3, 3, [0, 1, 2, 0])),
            ([1, 6, 25, 25], lambda n, x: n.conv(x, 6, 3, 1, 12, 12, groups=6)),
            ([1, 2, 20, 20], lambda n, x: n.conv(x, 2, 17, 1, 8, groups=2)),
            ([1, 4, 5, 5], lambda n, x: n.deconv(x, 4, 16, 8, 4)),
            ([1, 4, 20, 20], lambda n, x: n.pool("max_pool", x, 13, 1, 6)),
            ([1, 4, 21, 21], lambda n, x: n.pool("avg_pool", x, 7, 7, 3, count_pad=0)))

    def test_groups_of_one_output_share_a_task_only_where_that_is_known_to_run(self):
        net = Network()
        net.output(net.conv(net.input([1, 6, 9, 9]), 3, 3, groups=3))
        self.assert_network(net, ["h13", "h16"])
        self.assertEqual([len(self.run_json("anedump", f"{target}.hwx")["tasks"])
                          for target in ("h13", "h16")], [1, 3])

    def test_more_inputs_than_a_core_holds(self):
        self.assert_layers(
            ([2, 4000, 3, 3], lambda n, x: n.conv(x, 3, 3, 1, 1, act="tanh")),
            ([1, 1, 2, 20000], lambda n, x: n.linear(x, 40)),
            ([1, 1, 130, 5000], lambda n, x: n.matmul(x, n.input([1, 1, 5000, 3]), act="relu")))

    def test_extents_that_no_field_holds(self):
        self.assert_layers(
            ([1, 1, 2, 70000], lambda n, x: n.softmax(x, "w")),
            ([1, 70000, 1, 1], lambda n, x: n.softmax(x, "c")),
            ([1, 1, 70000, 2], lambda n, x: n.layer_norm(x, "h")),
            ([70000, 1, 1, 2], lambda n, x: n.function("relu", x)),
            ([1, 2, 1, 70000], lambda n, x: n.conv(x, 3)))

    @stress
    def test_rows_that_l2_cannot_hold(self):
        self.assert_layers(
            ([1, 3000, 6, 130], lambda n, x: n.pool("max_pool", x, 5, 2, 2)),
            ([1, 2048, 3, 70], lambda n, x: n.conv(x, 20, 3, 1, 1)),
            ([1, 1, 1100, 1200], lambda n, x: n.transpose(x, "ncwh")),
            ([1, 20000, 1, 40], lambda n, x: n.binary("add", x, n.input([1, 20000, 1, 1]))),
            ([1, 1, 1100, 64], lambda n, x: n.linear(x, 1200)),
            ([1, 2, 1100, 64], lambda n, x: n.matmul(x, n.input([1, 2, 64, 1100]))),
            targets=TARGETS)

    def test_a_transpose_of_rows_as_long_as_a_vocabulary(self):
        net = Network()
        net.output(net.transpose(net.input([1, 1, 25, 50257]), "ncwh"))
        self.assert_network(net, ["h16"])

    def test_a_large_kernel_is_split_as_the_compiler_splits_it(self):
        """ResNet-50's 3x3 of 256 channels is 32 and then 224; at 7x7 pixels it is not split."""
        for size, outputs in (14, [32, 224]), (7, [256]):
            net = Network()
            net.output(net.conv(net.input([1, 256, size, size]), 256, 3, 1, 1))
            tasks = self.run_json("anedump", "--summary", self.assemble_network(net, "h16"))
            self.assertEqual([t["result"]["shape"][1] for t in tasks["layers"]], outputs)


class Numbers(NetworkCase):
    def test_sums_beyond_fp16_on_the_way(self):
        net = Network()
        x = net.input([1, 2, 40, 40], values=net.random([1, 2, 40, 40], 3000) + 9000)
        net.output(net.reduce("mean", x, "hw"), net.layer_norm(x, "hw"),
                   net.pool("avg_pool", x, 8, 2), net.reduce("sum", x, "chw", act="rsqrt"))
        self.assert_network(net)

    def test_squares_are_stored_only_if_something_else_needs_them(self):
        for axis, act in ("c", "sqrt"), ("nw", None), ("h", "tanh"):
            net = Network()
            x, large = net.input([2, 5, 6, 7]), net.input([2, 5, 6, 7], values=[300, 1, 2] * 140)
            square = net.binary("mul", x, x)
            net.output(net.reduce("sum", square, axis, act=act), square,
                       net.reduce("mean", net.binary("mul", large, large), axis, act=act))
            self.assert_network(net, ["h13", "h17"])

    def test_an_average_of_many_small_values(self):
        net = Network()
        net.output(net.pool("avg_pool", net.input([1, 1, 42, 40], values=[0.01] * 1680), 40))
        self.assert_network(net)

    def test_softmax_of_large_and_masked_scores(self):
        net = Network()
        x = net.input([1, 4, 1, 4], values=[[60000, -65504, 0, 1], [-65504] * 4,
                                            [300, 301, 299, -65504], [-20, -21, -22, -23]])
        net.output(net.softmax(x, "w"), net.softmax(x, "c"))
        self.assert_network(net)

    def test_divisors_of_either_sign_and_factors_beyond_fp16(self):
        net = Network()
        x = net.input([1, 1, 1, 6], values=[-900, -3, -0.01, 0.02, 7, 4000])
        tiny = net.input([1, 1, 1, 2], values=[0.001, -0.002])
        net.output(net.binary("div", net.constant(2), x), net.binary("div", x, x),
                   net.binary("div", x, net.constant(-3e6)),
                   net.binary("mul", tiny, net.constant(1e6)))
        self.assert_network(net)

    def test_numbers_too_small_for_fp16(self):
        self.write("t.txt", ".target h13\n.input x fp16 [1,1,1,2]\nlayer a = add x 1e-12\n"
                   "layer a = max a 1e-12\nlayer y = layer_norm a axis=w epsilon=1e-12\n.output y")
        self.run_tool("anerun", "t.txt", "x=1,3", "--expect", "y=-1,1")
        self.run_tool("anerun", "t.txt", "x=2,2", "--expect", "y=0,0")

    def test_integer_weights_whose_sums_leave_the_accumulator(self):
        net = Network()
        x = net.input([1, 64, 4, 4], "int8", net.rng.integers(-128, 128, [1, 64, 4, 4]))
        net.output(*(net.conv(x, 8, 3, stride, storage=["int8"]) for stride in (1, 2)))
        self.assert_network(net)

    def test_bytes_stay_bytes_where_they_are_known_to_run(self):
        self.write("t.txt", ".input x fp16 [1,2,1,1]\n.output y\n"
                   "layer y = conv x kernel=[1,2,1,1]{ uint8 3 200 } format=uint8 scale=0.25\n")
        for target, stored in ("h13", "uint8"), ("h14", "float16"), ("h16", "uint8"):
            remarks = self.run_tool("aneasm", "--gen", target, "t.txt", "-o", "t.hwx").err
            self.assertEqual("stored as dense fp16" in remarks, stored == "float16")
            arrays = self.run_json("anedump", "--weights", target, "t.hwx")["weights"]
            self.assertEqual(arrays[0]["type"], stored)
            self.run_tool("anerun", "t.hwx", "x=4,1", "--expect", "53")

    def test_every_form_of_a_kernel(self):
        net = Network()
        x = net.input([1, 6, 7, 7])
        for storage in ("int8", "uint8 zero_points scales", "scales", "palette", "sparse",
                        "int8 palette", "int8 sparse", "sparse palette"):
            for options in {}, {"stride": 2}, {"dilation": 2, "act": "sigmoid"}:
                net.output(net.conv(x, 20, 3, storage=storage.split(), **options))
        self.assert_network(net)
        self.assertEqual(self.remarks.count("so it is stored as"), 1)


class Tensors(NetworkCase):
    def count_tasks(self, net):
        self.assert_network(net, OLD_AND_NEW)
        return len(self.run_json("anedump", "h17.hwx")["tasks"])

    def test_views_take_no_task(self):
        net = Network()
        x = net.transpose(net.reshape(net.input([1, 4, 6, 128]), [2, 6, 4, 64]), "hcnw")
        x = net.slice(x, c=(1, 6, 2), w=(32, 50, 1))
        net.output(net.concat([net.function("relu", x), net.function("tanh", x)], "c"))
        self.assertEqual(self.count_tasks(net), 2)

    def test_a_convolution_casts_its_own_result(self):
        net = Network()
        net.output(net.cast(net.conv(net.input([1, 4, 3, 3], "int8"), 4), "int8"))
        self.assertEqual(self.count_tasks(net), 1)

    def test_outputs_that_are_read_again_and_results_that_are_not(self):
        net = Network()
        x = net.input([1, 3, 4, 5])
        y = net.function("relu", x)
        net.function("tanh", y)
        net.output(y, net.concat([y, x, y], "c"), net.move("copy", [x], lambda v: v),
                   net.reshape(x, [1, 1, 12, 5]), net.softmax(y, "h"))
        self.assert_network(net)

    def test_views_that_have_the_shape_of_what_was_written(self):
        net = Network()
        x = net.transpose(net.function("relu", net.input([3, 153, 1, 1])), "wnhc")
        net.output(net.function("relu", net.reshape(x, [1, 459, 1, 1])))
        halves = [net.function(name, net.input([1, 4, 1, 3])) for name in ("relu", "tanh")]
        net.output(net.function("relu", net.slice(net.concat(halves, "c"), c=(0, 8, 2))))
        self.assert_network(net)

    def test_every_cast(self):
        net = Network()
        types = "fp16", "fp32", "int8", "uint8"
        for kind in types:
            limits = {"int8": (-128, 127), "uint8": (0, 255)}.get(kind, (-301, 301))
            x = net.input([1, 1, 2, 35], kind, np.round(np.linspace(*limits, 70)))
            net.output(*(net.cast(x, to) for to in types), net.transpose(x, "nwhc"))
        self.assert_network(net)

    def test_ports_with_strides_of_their_own(self):
        for strides in "[4096,512,128,2]", "[2048,64,256,2]", "[1280,2,320,64]":
            net = Network()
            y = net.conv(net.input([2, 3, 4, 5], options=f"strides={strides}"), 3, 3, 1, 1)
            net.lines.append(f".output {y} fp16 [2,3,4,5] strides={strides}")
            program = self.assemble_network(net, "h14")
            net.output(y)
            self.assert_no_finding(program)
            self.assert_computes(program, net)


class Tables(NetworkCase):
    def test_each_function_at_every_input(self):
        halves = np.arange(0, 0x7c00, 7, np.uint16).view(np.float16)
        x = np.concatenate([halves, -halves[1:]])
        net = Network()
        source = net.input([1, 1, 1, len(x)], values=x)
        results = {name: net.function(name, source) for name in FUNCTIONS}
        net.output(net.concat(list(results.values()), "h"))
        for target in "h13", "h16":
            self.run_tool("anerun", self.assemble_network(net, target), "-i", "x0.npy",
                          "-o", "y.npy")
            for (name, t), got in zip(results.items(), np.load(self.dir / "y.npy")[0, 0]):
                exact, (_, absolute, relative) = t.exact.ravel(), FUNCTIONS[name]
                holds = (np.abs(exact) < 60000) & ((np.abs(x) < 9) | (name != "exp"))
                np.testing.assert_allclose(got[holds], exact[holds], relative + 2 * HALF_STEP,
                                           absolute + 2 ** -24, err_msg=f"{name} on {target}")

    def test_the_summary_names_each_function(self):
        net = Network()
        x = net.input([1, 1, 1, 1])
        net.output(*(net.conv(x, 1, act=name) for name in FUNCTIONS if name != "log"))
        tasks = self.run_json("anedump", "--summary", self.assemble_network(net, "h14"))["layers"]
        self.assertEqual([t["activation"] for t in tasks],
                         [name.replace(" ", "") for name in FUNCTIONS if name != "log"])

    def fit(self, x, y, status=0):
        np.save(self.dir / "s.npy", np.stack([x, y], 1))
        self.write("t.txt", f".target h16\n.input x fp16 [1,1,1,{len(x)}]\n"
                   'layer y = table x samples="s.npy"\n.output y\n')
        return self.run_tool("aneasm", "t.txt", "-o", "t.hwx", status=status).err

    def test_samples(self):
        for function, low, high, tolerance in [
                (lambda x: x ** 3 / 9, -3, 3, 0.003), (np.sin, -1, 5, 0.012),
                (np.log1p, 0, 7, 0.005), (lambda x: np.abs(x - 1), -2, 6, 0),
                (lambda x: np.tanh(x / 300), -1000, 1000, 0.002),
                (lambda x: np.exp(x * 500), -0.01, 0, 0.003)]:
            x = np.random.default_rng(1).permutation(np.linspace(low, high, 257).astype(np.float16))
            y = function(x.astype(float))
            remark = self.fit(x, y)
            np.save(self.dir / "x.npy", x)
            self.run_tool("anerun", "t.hwx", "-i", "x.npy", "-o", "y.npy")
            error = np.abs(np.load(self.dir / "y.npy").ravel() - y).max()
            self.assertLessEqual(error, tolerance)
            stated = float(re.search("257 samples is (.*), at", remark)[1])
            self.assertAlmostEqual(stated, error, delta=tolerance / 4)

    def test_samples_that_give_no_function(self):
        self.assertIn("two samples at 1 differ: ", self.fit([0, 1, 1], [0, 1, 2], 2))
        self.assertIn("samples at two inputs or more", self.fit([1, 1], [2, 2], 2))
        self.assertIn("sample 1 is (1, nan)", self.fit([0, 1], [0, np.nan], 2))


class Errors(NetworkCase):
    def assert_layer_refused(self, tensor, layer, saying):
        self.write("t.txt", f".target h13\n.input x fp16 {tensor}\nlayer y = {layer}\n.output y\n")
        self.assert_fails("aneasm", "t.txt", "-o", "t.hwx", saying=["t.txt:3:", saying])
        self.assertFalse((self.dir / "t.hwx").exists())

    def test_each_says_what_would_fit(self):
        for case in [
                ("[1,1,1,20000]", "max_pool x size=[1,3]",
                 "a window would move over 20000 columns; on h13 at most 16384 would fit"),
                ("[1,1,1,1]", "add x 70000", "70000 is too large for fp16; from -65504 to 65504"),
                ("[1,1,1,1]", "max x -1e6", "from -65504 to 65504 would fit"),
                ("[1,1,1,1]", "div x 0", "the divisor is 0"),
                ("[1,1,1,1]", "mul x 1e12", "a factor of 1e+12 is too large; at most"),
                ("[1,5,1,1]", "conv x kernel=[1,5,1,1]{ fp16 1 2 3 4 5 } palette=2",
                 "5 different values; palette=3 would fit"),
                ("[1,1,1,1]", "broadcast x shape=[1,10000,10000,1]", "less than 4 GiB would fit"),
                ("[70000,1,2,2]", "conv x kernel=[1,1,1,1]{ fp16 1 }", "the 65535 tasks"),
                ("[1,2,2,2] strides=[16,8,4,2]", "relu x", "multiples of 64")]:
            with self.subTest(case[1]):
                self.assert_layer_refused(*case)
