"""anedump --layers gives our own networks back as they were written, and its forms of output."""

import re
import subprocess

from joining import JoiningCase, operations, outlines
from networks import TARGETS, Network, mobilenet_v1, np, random_network, resnet, transformer
from support import needs, stress

IMAGE, ODD = [1, 6, 20, 20], [2, 4, 9, 7]

# A layer that reads x, and how it comes back.
FORMS = [
    (IMAGE, lambda n, x: n.conv(x, 5, 3, pad=2, dilation=2, act="relu"),
     "conv x0 pad=2 dilation=2 act=relu kernel=[5,6,3,3] bias="),
    (IMAGE, lambda n, x: n.conv(x, 5, 3, pad=6, dilation=6),
     "conv x0 pad=6 dilation=6 kernel=[5,6,3,3] bias="),
    (IMAGE, lambda n, x: n.conv(x, 5, 4, stride=4), "conv x0 stride=4 kernel=[5,6,4,4] bias="),
    (IMAGE, lambda n, x: n.conv(x, 5, 11, stride=3, pad=2, bias=False),
     "conv x0 stride=3 pad=2 kernel=[5,6,11,11]"),
    (ODD, lambda n, x: n.conv(x, 6, 3, pad=1, groups=2, pad_mode="edge"),
     "conv x0 pad=1 pad_mode=edge groups=2 kernel=[6,2,3,3] bias="),
    (ODD, lambda n, x: n.conv(x, 8, 3, stride=2, pad=1, groups=4, act="exp"),
     "conv x0 stride=2 pad=1 groups=4 act=exp kernel=[8,1,3,3] bias="),
    ([3, 40, 1, 1], lambda n, x: n.conv(x, 10), "conv x0 kernel=[10,40,1,1] bias="),
    ([1, 4000, 3, 3], lambda n, x: n.conv(x, 2, 3), "conv x0 kernel=[2,4000,3,3] bias="),
    (IMAGE, lambda n, x: n.deconv(x, 3, 4, pad=1, act="relu"),
     "deconv x0 stride=2 pad=1 act=relu kernel=[3,6,4,4] bias="),
    (ODD, lambda n, x: n.deconv(x, 3, 3, pad=1), "deconv x0 stride=2 pad=1 kernel=[3,4,3,3] bias="),
    (ODD, lambda n, x: n.deconv(x, 2, 3, stride=3, pad=1, output_pad=1),
     "deconv x0 stride=3 pad=1 output_pad=1 kernel=[2,4,3,3] bias="),
    (ODD, lambda n, x: n.matmul(x, n.input([2, 1, 7, 5])), "matmul x0 x1"),
    (ODD, lambda n, x: n.linear(x, 12, act="gelu"), "matmul x0 [1,1,7,12] act=gelu"),
    (ODD, lambda n, x: n.matmul(n.constant(n.random([1, 1, 3, 9])), x), "matmul [1,1,3,9] x0"),
    (IMAGE, lambda n, x: n.pool("max_pool", x, 3, 2, 1), "max_pool x0 size=3 stride=2 pad=1"),
    (IMAGE, lambda n, x: n.pool("max_pool", x, 13, 1, 6), "max_pool x0 size=13 pad=6"),
    (IMAGE, lambda n, x: n.pool("max_pool", x, 4, 4), "max_pool x0 size=4 stride=4"),
    (IMAGE, lambda n, x: n.pool("avg_pool", x, 5, 5), "avg_pool x0 size=5 stride=5"),
    (ODD, lambda n, x: n.pool("avg_pool", x, 3, 1, 1, 0), "avg_pool x0 size=3 pad=1 count_pad=0"),
    (ODD, lambda n, x: n.binary("div", x, n.input([1, 4, 1, 1], values=[1, -2, 3, 5])),
     "div x0 x1"),
    (ODD, lambda n, x: n.binary("sub", n.constant(1), x), "sub 1.0 x0"),
    (ODD, lambda n, x: n.binary("max", x, n.constant(0.5)), "max x0 0.5"),
    (ODD, lambda n, x: n.binary("add", x, n.constant(n.random([1, 4, 1, 7]))), "add x0 [1,4,1,7]"),
    (ODD, lambda n, x: n.function("silu", x), "silu x0"),
    (ODD, lambda n, x: n.function("leaky_relu(0.1)", x), "leaky_relu(0.1) x0"),
    (ODD, lambda n, x: n.binary("mul", x, n.constant(0.35)), "mul x0 0.35"),
    (ODD, lambda n, x: n.cast(x, "int8"), "cast x0 to=int8"),
    (ODD, lambda n, x: n.reduce("mean", x, "nh"), "mean x0 axis=nh"),
    (ODD, lambda n, x: n.reduce("reduce_max", x, "c"), "reduce_max x0 axis=c"),
    (ODD, lambda n, x: n.softmax(x, "c"), "softmax x0 axis=c"),
    (ODD, lambda n, x: n.softmax(x, "hw"), "softmax x0 axis=hw"),
    ([1, 1, 2, 40000], lambda n, x: n.softmax(x, "w"), "softmax x0 axis=w"),
    ([1, 1, 40000, 2], lambda n, x: n.layer_norm(x, "h"), "layer_norm x0 axis=h epsilon=1e-5"),
    ([1, 3, 37, 8], lambda n, x: n.matmul(x, n.input([1, 3, 8, 5])), "matmul x0 x1"),
    (ODD, lambda n, x: n.layer_norm(x, "c"), "layer_norm x0 axis=c epsilon=1e-5"),
    (ODD, lambda n, x: n.concat([x, n.input([2, 4, 9, 3]), x], "w"), "concat x0 x1 x0 axis=w"),
    (ODD, lambda n, x: n.slice(x, c=(1, 3), w=(1, 6, 2)), "slice x0 c=1:3 w=1:6:2"),
    (ODD, lambda n, x: n.reshape(x, [3, 2, 14, 6]), "reshape x0 shape=[3,2,14,6]"),
    (ODD, lambda n, x: n.transpose(x, "whnc"), "transpose x0 order=whnc"),
    ([1, 4, 1, 7], lambda n, x: n.broadcast(x, ODD), "broadcast x0 shape=[2,4,9,7]"),
    (ODD, lambda n, x: n.pad(x, [1, 17, 0, 2]), "pad x0 pad=[1,17,0,2]"),
    (ODD, lambda n, x: n.pad(x, 2, "edge"), "pad x0 pad=2 pad_mode=edge"),
    (ODD, lambda n, x: n.upsample(x, [2, 3]), "upsample x0 factor=[2,3]"),
    (ODD, lambda n, x: n.upsample(x, 2, "bilinear"), "upsample x0 factor=2 mode=bilinear"),
]
MOVES = {"copy", "slice", "reshape", "transpose", "broadcast"}


class AsWritten(JoiningCase):
    def come_back(self, net, source, target):
        text = self.layers(self.assemble_network(net, source))
        self.assert_computes(self.moved(text, target), net)
        return text

    def each_form(self, targets_of):
        for i, (shape, layer, expected) in enumerate(FORMS):
            net = Network(i)
            net.output(layer(net, net.input(shape)))
            for target in targets_of(i):
                with self.subTest(expected, target=target):
                    text = self.come_back(net, target, TARGETS[i % 4])
                    self.assertEqual(outlines(text), [expected])

    def test_each_form(self):
        self.each_form(lambda i: [TARGETS[i % 2], TARGETS[2 + i % 2]])

    @stress
    def test_each_form_on_all_targets(self):
        self.each_form(lambda _: TARGETS)

    def assert_same_operations(self, net, *sources):
        for source in sources:
            self.assertEqual(sorted(operations(self.come_back(net, source, "h14"))),
                             sorted(operations("\n".join(net.lines))))

    def test_a_resnet_and_a_transformer(self):
        self.assert_same_operations(resnet(32, 8, (2, 2), 10), "h13", "h16")
        self.assert_same_operations(transformer(16, 4, 48, 3, batch=2), "h13", "h17")

    @stress
    def test_mobilenet_and_resnet50(self):
        for net in mobilenet_v1(), resnet():
            self.assert_same_operations(net, "h13", "h17")

    def test_a_batch_through_branches_that_are_written_in_place(self):
        net = Network()
        x = net.input([3, 8, 6, 6])
        both = net.concat([net.conv(x, 5, act="relu"), net.conv(x, 7, 3, pad=1, act="relu")], "c")
        net.output(net.reduce("mean", net.conv(both, 4, 3, groups=2), "hw"))
        self.assert_same_operations(net, "h13", "h16")

    def test_branches_from_one_tensor_stay_apart(self):
        net = Network()
        x = net.input([1, 4, 6, 6])
        net.output(net.binary("add", net.conv(x, 5), net.conv(x, 5, bias=False)),
                   net.concat([net.conv(x, 4, 3, groups=4) for _ in range(2)], "c"))
        self.assert_same_operations(net, "h16")

    def test_like_branches_that_are_concatenated(self):
        net = Network()
        x = net.input([2, 4, 6, 6])
        net.output(net.concat([net.conv(x, 3), net.conv(x, 5)], "c"),
                   net.concat([net.conv(net.conv(x, 2), 3, 3) for _ in range(2)], "c"),
                   net.concat([net.conv(net.conv(x, 2), 4, 3, groups=2), net.conv(x, 2, 3)], "c"),
                   net.concat([net.input([2, 1, 12, 12]), net.upsample(x, 2, "bilinear")], "c"))
        self.assert_same_operations(net, "h13", "h16")

    def test_a_function_of_a_list_that_holds_its_like(self):
        net = Network()
        x = net.input([1, 3, 4, 4])
        for _ in range(2):
            x = net.concat([x, net.function("tanh", x)], "c")
        net.output(net.function("sigmoid", x))
        self.assert_same_operations(net, "h13", "h16")

    def test_slices_of_a_kernel_that_nothing_reads_together(self):
        """The cores hold 1344 of these outputs."""
        net = Network()
        both = net.conv(net.input([2, 768, 1, 72]), 1376, bias=False)
        a, b = (net.slice(both, c=part) for part in [(0, 32), (1344, 1376)])
        net.output(net.matmul(net.reshape(a, [2, 1, 32, 72]), net.transpose(b, "nhwc")))
        found = operations(self.come_back(net, "h13", "h16"))
        self.assertEqual([name for name in found if name not in MOVES], ["conv", "matmul"])

    def random_networks(self, seeds, nlayers):
        for seed in seeds:
            with self.subTest(seed):
                self.come_back(random_network(seed, nlayers), TARGETS[seed % 4],
                               TARGETS[seed // 4 % 4])

    def test_random_networks_agree_across_targets(self):
        self.random_networks(range(32), 5)

    @stress
    def test_many_random_networks_agree_across_targets(self):
        self.random_networks(range(32, 400), 8)

    def test_random_networks_keep_their_operations(self):
        """Of those that no other layer lowers alike, and with no extents of 1."""
        def computing(text):
            return sorted(name for name in operations(text) if name not in MOVES | {"identity"})
        for seed in range(16):
            net = random_network(seed, 4, ["conv", "normalisation", "matmul", "function"],
                                 extents=(12, 16, 17, 24))
            with self.subTest(seed):
                found = self.layers(self.assemble_network(net, TARGETS[seed % 4]))
                self.assertEqual(computing(found), computing("\n".join(net.lines)))

    @stress
    def test_a_long_chain(self):
        text = (".target h16\n.input x fp16 [1,4,4,4]\nlayer y = relu x\n" +
                "layer s = softmax y axis=c\nlayer y = add s y\n" * 5000 + ".output y\n")
        self.assertEqual(operations(self.layers(self.write("long.txt", text))),
                         ["relu"] + ["softmax", "add"] * 5000)


SMALL = """.target h13
.input "my x" fp16 [1,2,4,4]
.input conv1 int8 [1,3,4,4]
layer h = conv "my x" kernel=[3,2,1,1]{ 1 2 3 4 5 6 } bias={ 1 0 -1 } act=tanh
layer a = add h conv1
layer b = mul a [1,3,1,1]{ 1 2 3 }
.output b
.output a
"""


class Forms(JoiningCase):
    def setUp(self):
        super().setUp()
        self.run_tool("aneasm", self.write("small.txt", SMALL), "-o", "small.hwx")

    def ports(self, program):
        return [(p["name"], p["direction"], p["shape"], p["type"])
                for p in self.run_json("anedump", program)["ports"]]

    def test_the_ports_keep_their_names_types_and_order(self):
        text = self.assert_moves("small.hwx", "h13")
        self.assertEqual(self.ports("moved.hwx"), self.ports("small.hwx"))
        self.assertEqual(re.findall(r"^layer (\S+)", text, re.M), ["conv2", "a", "b"])

    def test_arrays_as_files_beside_the_text_or_elsewhere(self):
        inline = self.read(self.moved(self.layers("small.hwx"), "h13"))
        (self.dir / "sub").mkdir()
        for folder, text, named in (("w", "a.txt", '"w/layer0-kernel.npy"'),
                                    ("sub/w", "sub/a.txt", '"w/layer0-kernel.npy"'),
                                    ("v", "sub/b.txt", '/v/layer0-kernel.npy"')):
            self.layers("small.hwx", "--weights", folder, "-o", text)
            self.assertIn(named, self.read(text).decode())
            self.run_tool("aneasm", text, "-o", "again.hwx")
            self.assertEqual(self.read("again.hwx"), inline)
        self.assertEqual(np.load(self.dir / "w/layer0-bias.npy").tolist(), [1, 0, -1])

    def test_the_folder_keeps_other_exports_and_the_users_edits(self):
        self.run_tool("anedump", "small.hwx", "--weights", "w")
        self.layers("small.hwx", "--weights", "w")
        self.run_tool("anedump", "small.hwx", "--weights", "w")
        for name in "task0-kernel.npy", "layer0-kernel.npy":
            self.assertTrue((self.dir / "w" / name).exists())
        np.save(self.dir / "w/layer0-bias.npy", np.ones(3))
        self.assert_fails("anedump", "--layers", "small.hwx", "--weights", "w",
                          saying="layer0-bias.npy")
        self.assertEqual(np.load(self.dir / "w/layer0-bias.npy").tolist(), [1, 1, 1])

    def test_a_stream_without_its_weights(self):
        self.write("one.txt", ".target h16\n.input x fp16 [1,2,4,4]\n"
                   "layer y = conv x kernel=[3,2,1,1]{ 1 2 3 4 5 6 } act=tanh\n.output y\n")
        self.run_tool("aneasm", "one.txt", "-o", "one.td")
        result = self.run_tool("anedump", "--layers", "--gen", "h16", "one.td")
        self.assertRegex(outlines(result.out)[0],
                         r"conv slot\d act=table kernel=\[3,2,1,1\] table=\[43\]")
        self.assertIn("lacks the weights", result.err)
        self.assert_fails("aneasm", "-", "-o", "wrong.hwx", stdin=result.stdout, saying="error")

    def test_a_table_keeps_its_numbers(self):
        self.write("own.txt", ".target h14\n.input x fp16 [1,1,8,64]\n"
                   "layer y = table x inputs={ -2 0 1 2 } outputs={ 3 -1 0.5 -2 }\n.output y\n")
        self.assertRegex(outlines(self.assert_moves("own.txt", "h14"))[0], r"table x .*table=")

    def test_several_procedures(self):
        body = ".procedure {}\n.input {} fp16 [1,2,4,4]\nlayer {} = {}\n.output {}\n"
        self.write("two.txt", ".target h14\n" + body.format("p", "a", "b", "relu a", "b") +
                   body.format("q", "c", "d", "softmax c axis=w", "d"))
        report = self.run_json("anedump", "--layers", self.moved(self.layers("two.txt"), "h17"))
        self.assertEqual([(n["procedure"], [layer["text"] for layer in n["layers"]])
                          for n in report["networks"]],
                         [("p", ["b = relu a"]), ("q", ["d = softmax c axis=w"])])
        self.assertEqual(report["networks"][1]["layers"][0]["tasks"], [1, 2, 3, 4, 5])

    @needs("dot")
    def test_the_graph(self):
        plain = subprocess.run(["dot", "-Tplain"], input=self.layers("small.hwx", "--dot"),
                               text=True, capture_output=True, check=True).stdout
        self.assertEqual([len(re.findall(f"^{kind} ", plain, re.M)) for kind in ("node", "edge")],
                         [7, 6])
        self.assertIn("a = add conv2 conv1", plain)

    def test_options_that_do_not_go_with_it(self):
        for args in ["--task", "0"], ["--asm"], ["--check"], ["small.hwx"]:
            self.assert_fails("anedump", "--layers", "small.hwx", *args, saying="--layers")
        self.write("cut.hwx", self.read("small.hwx")[:0x4100])
        self.assertEqual(self.run_tool("anedump", "--layers", "cut.hwx", status=2).out, "")
