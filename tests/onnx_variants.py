"""Small models, drawn at random, that try the operators in all their variants."""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Model:
    """Builds a graph: m.Relu(m.input(1, 8)). An array as an operand becomes an initializer."""

    def __init__(self, seed=0, opset=13):
        self.random, self.opset = np.random.default_rng(seed), opset
        self.nodes, self.initializers, self.inputs = [], [], {}

    def numbers(self, *shape, low=-2, high=2):
        return self.random.uniform(low, high, shape).astype("f2").astype("f4")

    def input(self, *shape, name=None, **limits):
        name = name or f"x{len(self.inputs)}"
        self.inputs[name] = self.numbers(*shape, **limits)
        return name

    def operand(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype("f4") if array.dtype == float else array
        self.initializers.append(numpy_helper.from_array(array, f"c{len(self.initializers)}"))
        return self.initializers[-1].name

    def __getattr__(self, op_type):
        def add_node(*operands, outputs=None, **attributes):
            names = outputs or [f"t{len(self.nodes)}"]
            self.nodes.append(helper.make_node(op_type, [*map(self.operand, operands)], names,
                                               **attributes))
            return outputs or names[0]
        return add_node

    def build(self, *outputs):
        inputs = [helper.make_tensor_value_info(
            name, numpy_helper.from_array(x).data_type, x.shape) for name, x in self.inputs.items()]
        graph = helper.make_graph(self.nodes, "test", inputs,
                                  [onnx.ValueInfoProto(name=name) for name in outputs],
                                  self.initializers)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)],
                                 ir_version=8)

    def between(self, low, high, count=None):
        return self.random.integers(low, high + 1, count).tolist()

    def one_of(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def shape(self, least=1, most=5):
        return [self.one_of(1, 2, 3, 4, 5, 7) for _ in range(self.between(least, most))]

    def axes(self, rank):
        chosen = self.random.permutation(rank)[:self.between(1, min(rank, 3))]
        return [int(axis) - self.one_of(0, rank) for axis in chosen]

    def window(self, rank, dilates=True):
        """Sizes, and attributes."""
        size = self.between(1, 4, rank)
        attributes = {"strides": self.between(1, 3, rank), "kernel_shape": size}
        if self.between(0, 2):
            attributes["pads"] = [self.between(0, k - 1) for k in size * 2]
            if dilates and self.between(0, 1):
                attributes["dilations"] = self.between(1, 2, rank)
        else:
            attributes["auto_pad"] = self.one_of("VALID", "SAME_UPPER", "SAME_LOWER")
            # With a longer stride, onnxruntime pads by a negative amount.
            attributes["strides"] = [self.between(1, k) for k in size]
        return size, attributes


def convolution(m):
    rank, groups, inputs, outputs = m.one_of(1, 2, 2, 2, 3), *m.between(1, 3, 3)
    size, attributes = m.window(rank)
    channels = groups * outputs
    x = m.input(m.between(1, 2), groups * inputs, *m.between(7, 11, rank))
    if rank == 2 and not m.between(0, 3):
        x = m.Pad(x, [0, 0, *m.between(0, 2, 2)] * 2, mode=m.one_of("constant", "edge", "reflect"))
    y = m.Conv(x, m.numbers(channels, inputs, *size) / 2, m.one_of("", m.numbers(channels)),
               group=groups, **attributes)
    if m.between(0, 1):
        y = m.BatchNormalization(y, *m.numbers(3, channels), m.numbers(channels, low=0.5))
    return m.one_of(m.Identity, m.Relu, m.LeakyRelu, m.Elu, m.Softplus, m.HardSigmoid)(y)


def transposed_convolution(m):
    rank, groups, inputs, outputs = m.between(1, 2), *m.between(1, 3, 3)
    size, attributes = m.window(rank)
    if "pads" in attributes:
        attributes["output_padding"] = [m.between(0, s - 1) for s in attributes["strides"]]
    return m.ConvTranspose(
        m.input(m.between(1, 2), groups * inputs, *m.between(4, 7, rank)),
        m.numbers(groups * inputs, outputs, *size), m.one_of("", m.numbers(groups * outputs)),
        group=groups, **attributes)


def pooling(m):
    m.opset, rank = 19, m.one_of(1, 2, 2, 2, 3)
    x = m.input(m.between(1, 2), m.between(1, 4), *m.between(7, 11, rank))
    attributes = m.window(rank)[1]
    attributes["ceil_mode"] = m.between(0, "pads" in attributes)
    if m.between(0, 1):
        return m.MaxPool(x, **attributes)
    if "dilations" in attributes:
        return m.AveragePool(x, **attributes)
    m.opset = 17  # from 19 on, onnxruntime 1.24 does not count the padding at the end
    return m.AveragePool(x, count_include_pad=m.between(0, 1), **attributes)


def resizing(m):
    m.opset, shape = 19, [m.between(1, 2), m.between(1, 3), *m.between(2, 7, 2)]
    mode = m.one_of("nearest", "linear", "cubic")
    places = m.one_of("half_pixel", "half_pixel", "asymmetric", "pytorch_half_pixel",
                      "align_corners", "half_pixel_symmetric")
    scales = [m.one_of(0.5, 1, 1.5, 2, 2, 3, 4) for _ in "hw"]
    sizes = [*shape[:2], *(int(n * s) for n, s in zip(shape[2:], scales))]
    given = ["", sizes] if places == "align_corners" or m.between(0, 1) else [[1.0, 1, *scales]]
    return m.Resize(m.input(*shape), "", *given, mode=mode, coordinate_transformation_mode=places,
                    nearest_mode=m.one_of("floor", "round_prefer_floor", "ceil"))


def arithmetic(m):
    shape, operation = m.shape(0, 4), m.one_of("Add", "Sub", "Mul", "Div", "Max", "Min")
    a, b = ([m.one_of(n, n, 1) for n in shape[m.one_of(0, 0, 1):]] for _ in "ab")
    kinds = m.one_of((m.input, m.input), (m.input, m.numbers), (m.numbers, m.input))
    return getattr(m, operation)(kinds[0](*a), kinds[1](*b, low=0.5 if operation == "Div" else -2))


def product(m):
    rows, inner, columns = m.between(1, 9, 3)
    if m.between(0, 2):
        batch = m.shape(0, 3)
        a, b = ([*(m.one_of(n, n, 1) for n in batch[m.between(0, 2):]), *matrix]
                for matrix in ((rows, inner), (inner, columns)))
        kinds = m.one_of((m.input, m.input), (m.input, m.numbers), (m.numbers, m.input))
        y = m.MatMul(kinds[0](*m.one_of(a, a, [inner])), kinds[1](*m.one_of(b, b, [inner])))
        return m.Relu(m.Add(y, 0.5))
    a, b = m.between(0, 1, 2)
    offset = m.one_of([], [columns], [rows, 1], [rows, columns])
    return m.Gemm(m.input(*[rows, inner][::1 - 2 * a]),
                  m.one_of(m.input, m.numbers)(*[inner, columns][::1 - 2 * b]), m.numbers(*offset),
                  transA=a, transB=b, alpha=m.one_of(1.0, 0.5), beta=m.one_of(1.0, -2.0))


def reduction(m):
    m.opset, shape = 18, m.shape(1, 4)
    kind = m.one_of("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp")
    return getattr(m, f"Reduce{kind}")(m.input(*shape, low=-1), m.axes(len(shape)),
                                       keepdims=m.between(0, 1))


def normalisation(m):
    shape, kind = [m.between(1, 3), 6, *m.between(3, 6, m.between(1, 3))], m.between(0, 5)
    m.opset = m.one_of(11, 13) if kind < 2 else 21
    x, axis = m.input(*shape), m.between(-len(shape), len(shape) - 1)
    if kind < 2:
        return (m.Softmax, m.LogSoftmax)[kind](x, axis=axis)
    if kind == 2:
        return m.LayerNormalization(x, *m.numbers(2, *shape[axis:]), axis=axis)
    if kind == 3:
        return m.InstanceNormalization(x, *m.numbers(2, 6))
    if kind == 4:
        return m.GroupNormalization(x, *m.numbers(2, 6), num_groups=m.one_of(1, 2, 3))
    return m.LpNormalization(x, axis=axis, p=m.between(1, 2))


def moving(m):
    """A few steps in a row, so that each meets what another leaves."""
    m.opset, shape = 19, m.shape(1, 6)
    x = m.input(*shape)
    for _ in range(m.between(1, 3)):
        if math.prod(shape) > 5000:
            break
        rank, kind = len(shape), m.between(0, 7)
        axis = m.between(0, rank - 1)
        extent = shape[axis]
        if kind == 0:
            order = m.random.permutation(rank).tolist()
            x, shape = m.Transpose(x, perm=order), [shape[i] for i in order]
        elif kind == 1:
            shape = m.random.permutation([*shape[2:], math.prod(shape[:2]), 1]).tolist()
            x = m.Reshape(x, shape)
        elif kind == 2:
            start, step = m.between(0, extent - 1), m.one_of(1, 1, 2, 3, -1, -2)
            x = m.Slice(x, [start], [99 * step], [axis], [step])
            shape[axis] = len(range(extent)[start::step])
        elif kind == 3:
            other = m.one_of(m.input, m.numbers)(*shape[:axis], 2, *shape[axis + 1:])
            x, shape[axis] = m.Concat(x, other, x, axis=axis), 2 * extent + 2
        elif kind == 4:
            x, shape[axis] = m.Gather(x, m.between(-extent, extent - 1, 4), axis=axis), 4
        elif kind == 5:
            x = m.Tile(x, [2 if i == axis else 1 for i in range(rank)])
            shape[axis] *= 2
        elif kind == 6:
            shape.insert(axis, 3)
            x = m.Expand(m.Unsqueeze(x, [axis]), shape)
        else:
            pads = [m.between(0, min(n - 1, 2)) * m.between(0, 1) for n in shape * 2]
            x = m.Pad(x, pads, m.one_of(0.0, 1.5),
                      mode=m.one_of("constant", "constant", "edge", "reflect"))
            shape = [n + a + b for n, a, b in zip(shape, pads, pads[rank:])]
    return x


def activation(m):
    m.opset = 20
    x = m.input(2, 3, 50, low=-12, high=12)
    positive = m.Add(m.Abs(x), 0.1)
    return m.one_of(
        *(lambda name=name: getattr(m, name)(x) for name in """Relu Sigmoid Tanh Erf Gelu Mish Abs
          HardSwish HardSigmoid Softplus Softsign Selu Elu Celu Sin Cos Atan Floor Ceil Sign Neg
          ThresholdedRelu Shrink""".split()),
        *(lambda name=name: getattr(m, name)(positive) for name in ("Log", "Sqrt", "Reciprocal")),
        lambda: m.Pow(positive, m.one_of(0.5, -0.5, -1.0, 1.5, 0.75, 2.2, -2.0)),
        lambda: m.Pow(x, m.one_of(2.0, 3.0, 4.0)),
        lambda: m.Exp(m.Mul(x, 0.5)),
        lambda: m.Clip(x, m.one_of("", -1.3, 0.0, 2.0), m.one_of("", 6.0, 0.7, 100.0)),
        lambda: m.PRelu(x, m.numbers(*m.one_of([1], [3, 1], [50]))),
        lambda: m.LeakyRelu(x, alpha=m.one_of(0.2, -0.5, 3.0)),
        lambda: m.Gelu(x, approximate="tanh"))()


FAMILIES = (convolution, transposed_convolution, pooling, resizing, arithmetic, product, reduction,
            normalisation, moving, activation)


def draw(family, seed):
    """The model, whose output is y, and its inputs."""
    m = Model(seed)
    return m.build(*m.Identity(family(m), outputs=["y"])), m.inputs
