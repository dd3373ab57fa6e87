"""The operators that sum along axes: matrix products, reductions, softmax and norms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from .elementwise import per_channel, power
from .node import Node, operator
from .tensor import LEAST_NORMAL, Layer, Refusal, Tensor, checked, padded, replaced

Axes = Sequence[int]


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """As NumPy's matmul. A constant matrix becomes the kernel of a convolution."""
    if not a.rank or not b.rank or a.shape[-1] != b.shape[max(b.rank - 2, 0)]:
        raise Refusal(f"{list(a.shape)} and {list(b.shape)} cannot be multiplied")
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = checked((*batch, *a.shape[-2:-1], *b.shape[1:][-1:]))
    inner = a.shape[-1]
    a = a.reshape(*padded(a.shape, len(batch) + 2))
    b = b.reshape(*padded(b.shape if b.rank > 1 else (inner, 1), a.rank))
    if b.value is not None and math.prod(b.shape[:-2]) == 1:
        return a.mix(a.rank - 1, b.value.reshape(inner, -1).T).reshape(*shape)
    if a.value is not None and math.prod(a.shape[:-2]) == 1:
        return b.mix(b.rank - 2, a.value.reshape(-1, inner)).reshape(*shape)
    if math.prod(b.shape[:-2]) == 1:  # one product of all the rows takes fewer tasks than a batch
        a, b, batch = a.reshape(a.size // inner, inner), b.reshape(*b.shape[-2:]), ()
    elif len(batch) > 2:
        a, b = (x.broadcast((*batch, 1, 1)).reshape(math.prod(batch), *x.shape[-2:])
                for x in (a, b))
        batch = a.shape[:1]
    operands = [x.layer(padded(x.shape, 4)) for x in (a, b)]
    return a.result(Layer("matmul", operands, padded((*batch, a.shape[-2], b.shape[-1]), 4)), shape)


@operator("MatMul")
def matmul(node: Node) -> Tensor:
    return multiply(node[0], node[1])


@operator("Gemm")
def gemm(node: Node) -> Tensor:
    a, b = (node[i].transpose(*(1, 0) if node.get(flag, 0) else (0, 1))
            for i, flag in enumerate(("transA", "transB")))
    node.ignore("broadcast")
    offset = (node.optional(2) or Tensor.of(0.0)) * node.get("beta", 1.0)
    return multiply(a, b) * node.get("alpha", 1.0) + offset


@operator("CumSum")
def cumulative_sum(node: Node) -> Tensor:
    (axis,) = node.axes(node.numbers("axis", 1))
    extent, _ = checked([node[0].shape[axis]] * 2)
    matrix = np.tri(extent, k=-node.choice("exclusive", 0, 1), dtype=np.float16)
    return node[0].mix(axis, matrix.T if node.get("reverse", 0) else matrix)


def log_of_sum(x: Tensor, axes: Axes) -> Tensor:
    return x.over(axes, "sum").apply("log")


def log_sum_exp(x: Tensor, axes: Axes) -> Tensor:
    top = x.over(axes, "reduce_max")
    return log_of_sum((x - top).apply("exp"), axes) + top


def length(x: Tensor, axes: Axes) -> Tensor:
    """The elements are first divided by the largest, since fp16 cannot hold most squares."""
    if x.value is not None:
        return (x * x).over(axes, "sum").apply("sqrt")
    top = x.apply("abs").over(axes, "reduce_max").combine("max", LEAST_NORMAL)
    unit = x / top
    return (unit * unit).over(axes, "sum").apply("sqrt") * top


def product(x: Tensor, axes: Axes) -> Tensor:
    if x.value is None:
        raise Refusal("this operator is supported only on constants")
    return Tensor.of(np.prod(x.value, tuple(axes), x.dtype, keepdims=True))


REDUCTIONS: dict[str, Callable[[Tensor, Axes], Tensor]] = {
    "ReduceSum": lambda x, axes: x.over(axes, "sum"),
    "ReduceMean": lambda x, axes: x.over(axes, "mean"),
    "ReduceMax": lambda x, axes: x.over(axes, "reduce_max"),
    "ReduceMin": lambda x, axes: x.over(axes, "reduce_min"),
    "ReduceSumSquare": lambda x, axes: (x * x).over(axes, "sum"),
    "ReduceL1": lambda x, axes: x.apply("abs").over(axes, "sum"),
    "ReduceL2": length, "ReduceLogSum": log_of_sum, "ReduceLogSumExp": log_sum_exp,
    "ReduceProd": product}


@operator(*REDUCTIONS)
def reduce(node: Node) -> Tensor:
    x, axes = node[0], node.axes(node.numbers("axes", 1))
    if not node.get("noop_with_empty_axes", 0):
        axes = axes or list(range(x.rank))
    y = REDUCTIONS[node.type](x, axes)
    if node.get("keepdims", 1):
        return y
    return y.reshape(*(extent for axis, extent in enumerate(y.shape) if axis not in axes))


@operator("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: Node) -> Tensor:
    return node[0].over(range(2, node[0].rank), "reduce_max" if "Max" in node.type else "mean")


@operator("Softmax", "LogSoftmax")
def softmax(node: Node) -> Tensor:
    x = node[0]
    axes = [node.axis(-1)] if node.opset >= 13 else list(range(node.axis(1), x.rank))
    if node.type == "Softmax":
        return x.over(axes, "softmax")
    x = x - x.over(axes, "reduce_max")
    return x - log_of_sum(x.apply("exp"), axes)


@operator("BatchNormalization")
def batch_norm(node: Node) -> Tensor:
    node.ignore("momentum", "is_test")
    node.choice("training_mode", 0)
    node.choice("spatial", 1)
    if any(node.proto.output[1:]):
        raise Refusal("training, which its further outputs ask for, is not supported")
    x = node[0]
    gain, offset, mean, variance = (per_channel(node[i], x).typed(float) for i in range(1, 5))
    gain = gain * (variance + node.get("epsilon", 1e-5)).apply("rsqrt")
    return x * gain + (offset - mean * gain)


@operator("LayerNormalization")
def layer_norm(node: Node) -> list[Tensor]:
    x, epsilon = node[0], node.get("epsilon", 1e-5)
    axes = range(node.axis(-1), x.rank)
    node.ignore("stash_type")
    y = x.over(axes, "layer_norm", epsilon=epsilon) * node[1] + (node.optional(2) or 0)
    mean = x.over(axes, "mean")
    return [y, mean, (power(x - mean, 2).over(axes, "mean") + epsilon).apply("rsqrt")]


@operator("RMSNormalization")
def rms_norm(node: Node) -> Tensor:
    x = node[0]
    node.ignore("stash_type")
    squares = (x * x).over(range(node.axis(-1), x.rank), "mean")
    return x * (squares + node.get("epsilon", 1e-5)).apply("rsqrt") * node[1]


@operator("InstanceNormalization", "GroupNormalization")
def group_norm(node: Node) -> Tensor:
    x = node[0]
    count = node.get("num_groups", x.shape[1])
    node.ignore("stash_type")
    y = x.reshape(*replaced(x.shape, 1, count, x.shape[1] // count))
    y = y.over(range(2, y.rank), "layer_norm", epsilon=node.get("epsilon", 1e-5))
    if node[1].size != count:  # up to opset 20, the gains belong to the groups
        y = y.reshape(*x.shape)
    return (y * per_channel(node[1], y) + per_channel(node[2], y)).reshape(*x.shape)


@operator("MeanVarianceNormalization")
def standardise(node: Node) -> Tensor:
    return node[0].over(node.axes(node.numbers("axes") or [0, 2, 3]), "layer_norm", epsilon=0)


@operator("LpNormalization")
def normalise(node: Node) -> Tensor:
    return node[0] / REDUCTIONS[f"ReduceL{node.choice('p', 2, 1)}"](node[0], [node.axis(-1)])


@operator("LRN")
def local_response_norm(node: Node) -> Tensor:
    x, size = node[0], node.get("size", 0)
    channels, _ = checked([x.shape[1]] * 2)
    window = np.tri(channels, k=size // 2) - np.tri(channels, k=-((size + 1) // 2))
    small = x * math.sqrt(node.get("alpha", 1e-4) / size)
    squares = (small * small).mix(1, window)
    return x * power(squares + node.get("bias", 1.0), -node.get("beta", 0.75))
