"""Real programs compute what they are named for."""

import math
import random

from simulation import SimulationCase, fp16, pack, unpack
from support import CORPUS, needs_corpus

H13 = CORPUS / "h13"

# The streams' tensors. A few rows are worked out here, and repeated to fill them.
HEIGHT, WIDTH, ROWS = 2560, 1600, 5
STEP = 2 ** -11  # what rounding to fp16 may add, relatively


def ramp(first, last):
    n = ROWS * WIDTH
    return fp16(first + (last - first) * i / n for i in range(n))


def shuffled(values, seed=1):
    return random.Random(seed).sample(values, len(values))


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def softmax(row):
    total = sum(map(math.exp, row))
    return [math.exp(x) / total for x in row]


def unit_length(row):
    length = math.hypot(*row)
    return [x / length for x in row]


WIDE = ramp(-10, 10)
POSITIVE = fp16(2 ** x for x in ramp(-6, 10))

# The function, its inputs, and the absolute and relative error of its table.
ELEMENTWISE = {
    "activation-gelu": (lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2, WIDE, 0.0062, STEP),
    "activation-leakyrelu": (lambda x: max(x, 0.01 * x), WIDE, 2 ** -24, 2 * STEP),
    "activation-relu": (lambda x: max(x, 0), WIDE, 0, 0),
    "activation-relu6": (lambda x: min(max(x, 0), 6), WIDE, 0, 0),
    "activation-rrelu": (lambda x: max(x, (1 / 8 + 1 / 3) / 2 * x), WIDE, 0, 2 * STEP),
    "activation-silu": (lambda x: x * sigmoid(x), WIDE, 0.0149, 0),
    "unary-ceil": (math.ceil, WIDE, 0, 0),
    "unary-exp2": (lambda x: 2 ** x, WIDE, 0, 0.0009),
    "unary-inv": (lambda x: 1 / (x + 1e-4), POSITIVE[::2] + [-x for x in POSITIVE[::2]], 0, 0.0009),
    "unary-log": (math.log, POSITIVE, 0.0005, 3 * STEP),
    "unary-log2": (math.log2, POSITIVE, 0.0007, STEP),
    "unary-sigmoid": (sigmoid, WIDE, 0.0012, 0),
    "unary-sign": (lambda x: (x > 0) - (x < 0), WIDE, 0, 0),
    "unary-sqrt": (math.sqrt, POSITIVE, 0, 0.00095),
    "unary-square": (lambda x: x * x, WIDE, 2 ** -25, STEP),
    "unary-tanh": (math.tanh, WIDE, 0.0017, 0),
}
BY_ROW = {
    "activation-softmax": softmax,
    "activation-softmin": lambda row: softmax([-x for x in row]),
    "unary-norm": unit_length,
}
BINARY = {
    "binary-add": lambda a, b: a + b,
    "binary-max": max,
    "binary-mul": lambda a, b: a * b,
    "binary-sub": lambda a, b: a - b,
}


@needs_corpus
class Functions(SimulationCase):
    def run_stream(self, name, *inputs):
        tiled = {5 + i: pack(values) * (HEIGHT // ROWS) for i, values in enumerate(inputs)}
        result = self.simulate(H13 / f"eiln-{name}.td", tiled, 4)[:2 * HEIGHT * WIDTH]
        self.assertTrue(result == result[:2 * ROWS * WIDTH] * (HEIGHT // ROWS), "rows differ")
        return unpack(result, ROWS * WIDTH)

    def test_every_stream_is_tried(self):
        names = {path.stem[len("eiln-"):] for path in H13.glob("eiln-[abu]*.td")}
        self.assertEqual(names, {*ELEMENTWISE, *BY_ROW, *BINARY, "unary-frac"})

    def test_elementwise(self):
        for name, (function, x, absolute, relative) in ELEMENTWISE.items():
            with self.subTest(name):
                self.assert_close(self.run_stream(name, x), list(map(function, x)), absolute,
                                  relative)

    def test_by_row(self):
        x = shuffled(ramp(-2, 2))
        for name, function in BY_ROW.items():
            with self.subTest(name):
                rows = (function(x[i:i + WIDTH]) for i in range(0, len(x), WIDTH))
                self.assert_close(self.run_stream(name, x), sum(rows, []), 2 ** -24, 0.005)

    def test_binary(self):
        a, b = shuffled(WIDE), shuffled(WIDE, 2)
        for name, function in BINARY.items():
            with self.subTest(name):
                self.assert_close(self.run_stream(name, a, b), fp16(map(function, a, b)))

    def test_frac(self):
        """It is given floor(|x|) beside x."""
        result = self.run_stream("unary-frac", [math.floor(abs(x)) for x in WIDE], WIDE)
        self.assert_close(result, [math.modf(x)[0] for x in WIDE])


def whole_numbers(count, seed):
    return random.Random(seed).choices(range(-9, 10), k=count)


def product(a, b, inner, columns):
    return [sum(a[i + k] * b[k * columns + j] for k in range(inner))
            for i in range(0, len(a), inner) for j in range(columns)]


@needs_corpus
class Programs(SimulationCase):
    def test_matrix_products(self):
        for name, slots, rows, inner, columns in (("eiln-m1n1-matmul.td", (5, 6, 4), 5, 8, 3),
                                                  ("altea-matmul.hwx", (4, 5, 6), 2, 3, 2)):
            with self.subTest(name):
                a, b = whole_numbers(rows * inner, 1), whole_numbers(inner * columns, 2)
                inputs = {slots[0]: pack(a, inner), slots[1]: pack(b, columns)}
                result = self.simulate(H13 / name, inputs, slots[2])
                self.assertEqual(unpack(result, rows * columns, columns),
                                 product(a, b, inner, columns))

    def test_a_batch_of_matrix_products(self):
        a = [whole_numbers(5 * 7, seed) for seed in range(5)]
        b = [whole_numbers(7, seed) for seed in range(5, 10)]
        result = self.simulate(H13 / "eiln-m1n1-matmul3d-base.td",
                               {5: pack(sum(a, []), 7), 6: pack(sum(b, []), 1)}, 4)
        self.assertEqual(unpack(result, 25, 1),
                         [y for pair in zip(a, b) for y in product(*pair, 7, 1)])

    def test_a_real_depthwise_task(self):
        """Each of its 16 cores takes every 16th channel."""
        kernels = [whole_numbers(9, seed) for seed in range(64)]
        weights = b"".join(pack(sum(kernels[core::16], [])).ljust(128, b"\0") for core in range(16))
        x = whole_numbers(64 * 256, 99)
        result = self.simulate(H13 / "oracle-conv-probe-k3-c64-n64-s16-st1-g64-bias0-same.td",
                               {4: pack(x, 16), "weights": weights}, 5)
        self.assertEqual(unpack(result, len(x), 16), [
            sum(kernels[c][3 * j + i] * x[c * 256 + (row + j - 1) * 16 + column + i - 1]
                for j in range(3) for i in range(3)
                if 0 < row + j <= 16 and 0 < column + i <= 16)
            for c in range(64) for row in range(16) for column in range(16)])

    def test_the_groups_of_a_convolution_are_channels_of_its_ports(self):
        self.write("p", "task 0 { .weights kernel={ repeat 9216 1 } bias={ repeat 64 0 } }")
        self.run_tool("aneasm", "p", "-o", "conv", "--base",
                      H13 / "oracle-conv-probe-k3-c64-n64-s16-st2-g4-bias1-same.td")
        [output] = self.run_json("anerun", "conv", "4=1")["outputs"]
        self.assertEqual(output["shape"], [1, 64, 8, 8])

    def test_every_program_with_its_weights_runs(self):
        paths = [*H13.glob("*.hwx"), *H13.glob("allbilly-*.td"), *H13.glob("oracle-binary-*.td")]
        self.assertGreater(len(paths), 12)
        for path in paths:
            with self.subTest(path.name):
                ports = self.run_json("anedump", path)["ports"]
                inputs = {port["slot"]: 1 for port in ports if port["direction"] == "input"}
                output = next(port["slot"] for port in ports if port["direction"] == "output")
                result = self.simulate(path, inputs, output)
                self.assertEqual(any(result), path.name != "tinygrad-gemm.hwx")  # all zero weights
