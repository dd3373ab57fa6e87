"""The operators that work on each element."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .fold import CONVOLUTIONS, MOVES
from .node import Node, can_carry, dtype_of, operator
from .tensor import LARGEST, Array, Layer, Refusal, Tensor, replaced

SELU = 1.6732632423543772, 1.0507009873554805

NAMED = {
    "Abs": "abs", "Atan": "atan", "Ceil": "ceil", "Erf": "erf", "Exp": "exp", "Floor": "floor",
    "Log": "log", "Reciprocal": "reciprocal", "Relu": "relu", "Sigmoid": "sigmoid", "Sign": "sign",
    "Sqrt": "sqrt", "Tanh": "tanh"}

COMPOSED: dict[str, Callable[[Tensor], Tensor]] = {
    "Neg": lambda x: -x,
    "Sinh": lambda x: (x.apply("exp") - (-x).apply("exp")) * 0.5,
    "Cosh": lambda x: (x.apply("exp") + (-x).apply("exp")) * 0.5}

# Exporters compute shapes and masks with these.
OF_CONSTANTS: dict[str, Callable[..., Any]] = {
    "Equal": np.equal, "Less": np.less, "LessOrEqual": np.less_equal, "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal, "Not": np.logical_not, "And": np.logical_and,
    "Or": np.logical_or, "Xor": np.logical_xor, "Round": np.round, "Mod": np.mod}


def family(name: str, *parameters: float) -> str:
    if not all(abs(parameter) <= LARGEST for parameter in parameters):
        raise Refusal(f"fp16 cannot hold {max(parameters, key=abs):g}")
    return f"{name}({', '.join(f'{parameter:.7g}' for parameter in parameters)})"


def per_channel(factors: Tensor, x: Tensor, axis: int = 1) -> Tensor:
    """A vector, shaped to be broadcast along that axis of x."""
    if factors.size == 1:
        return factors.reshape()
    return factors.reshape(*replaced((1,) * x.rank, axis, x.shape[axis]))


def clamp(x: Tensor, low: float, high: float) -> Tensor:
    if x.value is not None or low >= high:
        return x.combine("max", low).combine("min", high)
    low, high = max(low, -LARGEST), min(high, LARGEST)
    if (low, high) == (-LARGEST, LARGEST):
        return x
    return x.apply("relu" if (low, high) == (0, LARGEST) else
                   "relu6" if (low, high) == (0, 6) else family("clamp", low, high))


def power(x: Tensor, exponent: float) -> Tensor:
    """Products and roots are closer than a logarithm, and right for a negative base."""
    if x.value is not None:
        return x.result(x.value.astype(float) ** exponent)
    if exponent in (0, 1):
        return x if exponent else x.result(np.ones(x.shape))
    if exponent == -0.5:
        return x.apply("rsqrt")
    if not abs(exponent) <= (4 if exponent * 4 % 1 else 16):
        raise Refusal(f"the exponent {exponent:g} is too large for the precision of fp16")
    if exponent * 4 % 1:
        return (x.apply("log2") * exponent).apply("exp2")
    if exponent < 0:
        return power(x.apply("reciprocal"), -exponent)
    if exponent < 1:
        return power(x.apply("sqrt"), exponent * 2)
    if exponent % 2:
        rest = exponent % 1 or 1
        return power(x, exponent - rest) * power(x, rest)
    return power(x * x, exponent / 2)


def select(condition: Array, x: Tensor, y: Tensor) -> Tensor:
    if x.value is not None and y.value is not None:
        chosen = np.where(condition, x.value, y.value)
        return x.result(chosen, chosen.shape)
    a, b = (side * mask.astype(float) if side.value is None else
            Tensor.of(np.where(mask, side.value, 0))
            for side, mask in ((x, condition), (y, ~condition)))
    return (a + b).typed(x.dtype)


@operator(*NAMED)
def named_function(node: Node) -> Tensor:
    return node[0].apply(NAMED[node.type])


@operator(*COMPOSED)
def composed_function(node: Node) -> Tensor:
    return COMPOSED[node.type](node[0])


@operator(*OF_CONSTANTS)
def function_of_constants(node: Node) -> Tensor:
    function: Any = np.fmod if node.get("fmod", 0) else OF_CONSTANTS[node.type]
    values = [x.value for x in node.all()]
    if any(value is None for value in values):
        raise Refusal("this operator is supported only on constants")
    return Tensor.of(function(*values))


@operator("Sin", "Cos")
def periodic_function(node: Node) -> Tensor:
    """The table covers one period. 2 pi is taken off in two parts, of which the first is exact."""
    x = node[0]
    if x.value is not None:
        return x.result(np.sin(x.value) if node.type == "Sin" else np.cos(x.value))
    turns = (x * (1 / math.tau) + 0.5).apply("floor")
    return (x - turns * 6.25 - turns * (math.tau - 6.25)).apply(node.type.lower())


@operator("LeakyRelu")
def leaky_relu(node: Node) -> Tensor:
    return node[0].apply(family("leaky_relu", node.get("alpha", 0.01)))


@operator("PRelu")
def prelu(node: Node) -> Tensor:
    x, slope = node[0], node[1]
    if slope.number is not None:
        return x.apply(family("leaky_relu", slope.number))
    if node.opset < 7 and slope.rank == 1 < x.rank:
        slope = per_channel(slope, x)
    return x.apply("relu") + x.combine("min", 0) * slope


def after_convolution(x: Tensor) -> bool:
    """There an activation is a table, which costs no task.

    The tables of the next few functions are off by up to 0.02, so elsewhere they are put together
    from closer ones.
    """
    layer = x.source
    while isinstance(layer, Layer) and layer.operation in (*MOVES, "add", "mul") \
            and all(other.operation == "constant" for other in layer.operands[1:]):
        layer = layer.operands[0]
    return isinstance(layer, Layer) and layer.operation in CONVOLUTIONS


def elu(x: Tensor, alpha: float) -> Tensor:
    if after_convolution(x):
        return x.apply(family("elu", alpha))
    return x.apply("relu") + (x.combine("min", 0).apply("exp") - 1) * alpha


def softplus(x: Tensor) -> Tensor:
    return x.apply("relu") + ((-x.apply("abs")).apply("exp") + 1).apply("log")


@operator("Softplus", "Softsign", "Mish")
def soft_function(node: Node) -> Tensor:
    x = node[0]
    if after_convolution(x):
        return x.apply(node.type.lower())
    if node.type == "Softsign":
        return x / (x.apply("abs") + 1)
    return softplus(x) if node.type == "Softplus" else x * softplus(x).apply("tanh")


@operator("Gelu")
def gelu(node: Node) -> Tensor:
    """Its two forms differ by less than 0.0005, which is below the error of a table."""
    x = node[0]
    node.choice("approximate", "none", "tanh")
    return x.apply("gelu") if after_convolution(x) else \
        x * (((x / math.sqrt(2)).apply("erf") + 1) * 0.5)


@operator("Swish")
def swish(node: Node) -> Tensor:
    x, alpha = node[0], node.get("alpha", 1.0)
    return x.apply("silu") if alpha == 1 and after_convolution(x) else \
        x * (x * alpha).apply("sigmoid")


@operator("HardSwish")
def hard_swish(node: Node) -> Tensor:
    x = node[0]
    return x.apply("hard_swish") if after_convolution(x) else x * x.apply("hard_sigmoid")


@operator("Elu", "Celu")
def exponential_unit(node: Node) -> Tensor:
    alpha = node.get("alpha", 1.0)
    if node.type == "Celu" and alpha <= 0:
        raise Refusal(f"alpha={alpha:g} is not supported")
    return elu(node[0], alpha) if node.type == "Elu" else elu(node[0] / alpha, 1) * alpha


@operator("Selu")
def selu(node: Node) -> Tensor:
    alpha, gamma = node.get("alpha", SELU[0]), node.get("gamma", SELU[1])
    if np.allclose((alpha, gamma), SELU, rtol=1e-4) and after_convolution(node[0]):
        return node[0].apply("selu")
    return elu(node[0], alpha) * gamma


@operator("HardSigmoid")
def hard_sigmoid(node: Node) -> Tensor:
    alpha, beta = node.get("alpha", 0.2), node.get("beta", 0.5)
    if np.allclose((alpha, beta), (1 / 6, 0.5), rtol=1e-4):
        return node[0].apply("hard_sigmoid")
    return clamp(node[0] * alpha + beta, 0, 1)


@operator("ThresholdedRelu")
def thresholded_relu(node: Node) -> Tensor:
    return node[0] * (node[0] - node.get("alpha", 1.0)).apply("step")


@operator("Shrink")
def shrink(node: Node) -> Tensor:
    x, bias = node[0], node.get("bias", 0.0)
    return (x - x.apply("sign") * bias) * (x.apply("abs") - node.get("lambd", 0.5)).apply("step")


@operator("Clip", takes_bytes=True)
def clip(node: Node) -> Tensor:
    low = node.optional(1) or Tensor.of(node.get("min", -math.inf))
    high = node.optional(2) or Tensor.of(node.get("max", math.inf))
    if low.number is not None and high.number is not None:
        return clamp(node[0], low.number, high.number)
    x = node[0].combine("max", low) if low.number is None else clamp(node[0], low.number, math.inf)
    return x.combine("min", high) if high.number is None else clamp(x, -math.inf, high.number)


def operands(node: Node) -> tuple[Tensor, Tensor]:
    """Up to opset 6, the second may be aligned with any axis of the first."""
    a, b = node[0], node[1]
    if node.get("broadcast", 0) and "axis" in node.attributes and b.size > 1:
        b = b.reshape(*b.shape, *[1] * (a.rank - b.rank - node.axis(0)))
    node.ignore("axis")
    return a, b


@operator("Add", "Sub", "Mul", "Div")
def arithmetic(node: Node) -> Tensor:
    a, b = operands(node)
    if node.type == "Div" and a.value is not None and b.value is not None and a.dtype.kind != "f":
        return Tensor.of((a.value - np.fmod(a.value, b.value)) // b.value)
    return a.combine(node.type.lower(), b)


@operator("Max", "Min", takes_bytes=True)
def extreme(node: Node) -> Tensor:
    return functools.reduce(lambda a, b: a.combine(node.type.lower(), b), node.all())


@operator("Sum", "Mean")
def total(node: Node) -> Tensor:
    result = functools.reduce(Tensor.__add__, node.all())
    return result / len(node.inputs) if node.type == "Mean" else result


@operator("Pow")
def raise_to_power(node: Node) -> Tensor:
    base, exponent = operands(node)
    shape = np.broadcast_shapes(base.shape, exponent.shape)
    if base.value is not None and exponent.value is not None:
        return base.result(base.value.astype(float) ** exponent.value, shape)
    if exponent.number is not None:
        return power(base, exponent.number).broadcast(shape)
    if base.value is not None and base.dtype.kind == "f" and (base.value > 0).all():
        return (exponent * np.log2(base.value)).apply("exp2")
    raise Refusal("its exponent must be one constant number, or its base a positive constant")


@operator("Where")
def where(node: Node) -> Tensor:
    return select(node.constant(0, "condition"), node[1], node[2])


@operator("Trilu")
def triangle(node: Node) -> Tensor:
    x, (diagonal,) = node[0], node.numbers("k", 1) or [0]
    mask = (np.triu if node.get("upper", 1) else np.tril)(np.ones(x.shape[-2:], bool), diagonal)
    return select(mask, x, Tensor.of(0))


def rounded_to_bytes(x: Tensor, dtype: np.dtype[Any]) -> Tensor:
    if x.value is not None:
        return x.result(np.clip(np.round(x.value), np.iinfo(dtype).min, np.iinfo(dtype).max)
                        ).typed(dtype)
    return Tensor(Layer("cast", [x.layer(x.layout)], x.layout, {"to": dtype.name}), x.shape, dtype)


@operator("Cast", "CastLike", takes_bytes=True)
def cast(node: Node) -> Tensor:
    x = node[0]
    dtype = dtype_of(node.get("to", 0)) if node.type == "Cast" else node[1].dtype
    node.ignore("saturate", "round_mode")  # these are for 8-bit floats
    if x.value is not None or dtype.kind == "f" or dtype == x.dtype:
        return x.typed(dtype)
    if x.dtype.kind != "f" or not can_carry(dtype):
        raise Refusal(f"a cast from {x.dtype} to {dtype} is supported only on constants")
    return rounded_to_bytes(x.apply("trunc"), dtype)


@operator("QuantizeLinear", "DequantizeLinear", takes_bytes=True)
def quantisation(node: Node) -> Tensor:
    x, zero = node[0], node.optional(2)
    node.choice("block_size", 0)
    node.ignore("axis", "saturate")
    axis = node.axis(1) if node[1].size > 1 else 0
    scale, offset = (per_channel(t, x, axis).typed(float) for t in (node[1], zero or Tensor.of(0)))
    if node.type == "DequantizeLinear":
        return ((x.typed(float) - offset) * scale).typed(node[1].dtype)
    dtype = zero.dtype if zero else np.dtype(np.uint8)
    if not can_carry(dtype):
        raise Refusal(f"the type {dtype} is not supported")
    return rounded_to_bytes(x / scale + offset, dtype)
