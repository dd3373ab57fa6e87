"""Finds the norms that exporters spell out, and makes `layer_norm` layers of them.

Spelled out, a norm holds each square in fp16, so one element above 256 spoils its whole row. The
layer sums the squares without rounding them.
"""

from __future__ import annotations

from .tensor import LETTERS, Layer, Tensor, replaced


def operand_of(layer: Layer | None, act: str) -> Layer | None:
    """What that function is applied to, if the layer is that function."""
    return layer.operands[0] if layer and layer.operation == "copy" and layer.act == act else None


def under_root(layer: Layer) -> tuple[Layer, Layer] | None:
    """x and v, if the layer is x / sqrt(v) in one of its spellings."""
    if layer.operation == "div" and (v := operand_of(layer.operands[1], "sqrt")):
        return layer.operands[0], v
    if layer.operation == "mul":
        for x, factor in layer.operands, layer.operands[::-1]:
            divisor = operand_of(factor, "reciprocal")
            if factor.operation == "div" and number_of(factor.operands[0]) == 1:
                divisor = factor.operands[1]
            if v := operand_of(factor, "rsqrt") or operand_of(divisor, "sqrt"):
                return x, v
    return None


def number_of(layer: Layer) -> float | None:
    is_number = layer.operation == "constant" and layer.options["value"].size == 1
    return float(layer.options["value"].item()) if is_number else None


def is_mean_of(mean: Layer, operand: Layer, axis: str) -> bool:
    return (mean.operation, mean.operands, mean.options) == ("mean", [operand], {"axis": axis})


def join_norm(layer: Layer) -> None:
    """Changes the layer if it is x / sqrt(mean(x * x) + epsilon)."""
    if not (parts := under_root(layer)):
        return
    (x, mean), epsilon = parts, 0.0
    if mean.operation == "add" and (number := number_of(mean.operands[1])) and number > 0:
        mean, epsilon = mean.operands[0], number
    if mean.operation != "mean" or (mean.operands[0].operation, mean.operands[0].operands) \
            != ("mul", [x, x]):
        return
    axis = mean.options["axis"]
    options = {"axis": axis, "epsilon": epsilon}
    if x.operation == "sub" and is_mean_of(x.operands[1], x.operands[0], axis):
        layer.operation, layer.operands, layer.options = "layer_norm", x.operands[:1], options
        return

    # An RMS norm. Beside its negative, x has a mean of 0 and the same mean square.
    along = LETTERS.index(axis[0])
    shape = replaced(x.shape, along, 2 * x.shape[along])
    negative = Layer("mul", [x, Tensor.of(-1.0).layer((1,) * 4)], x.shape, origin=layer.origin)
    both = Layer("concat", [x, negative], shape, {"axis": axis[0]}, origin=layer.origin)
    norm = Layer("layer_norm", [both], shape, options, origin=layer.origin)
    layer.operation, layer.operands, layer.options = \
        "slice", [norm], {axis[0]: f"0:{x.shape[along]}"}
