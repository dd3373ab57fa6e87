"""Folds into a convolution the layers around it, and drops moves that undo each other."""

from __future__ import annotations

import collections

import numpy as np

from .tensor import LARGEST, LEAST_NORMAL, LETTERS, Array, Layer, in_order, letters, pick

MOVES = "reshape", "transpose"
CONVOLUTIONS = "conv", "deconv"
TAKE_ACT = (*CONVOLUTIONS, "matmul", "add", "sub", "mul")


def order_of(transpose: Layer) -> list[int]:
    return [LETTERS.index(letter) for letter in transpose.options["order"]]


def per_output(constant: Array, path: list[Layer]) -> Array | None:
    """A constant's number for each channel of the path's last layer, if it varies no further."""
    if constant.size == 1:
        return np.full(path[-1].shape[1], constant.item(), float)
    constant = np.broadcast_to(constant, path[0].shape)
    for move, source in zip(path, path[1:]):
        constant = constant.reshape(source.shape) if move.operation == "reshape" else \
            constant.transpose(np.argsort(order_of(move)))
    column = constant[:1, :, :1, :1]
    return column.ravel().astype(float) if (constant == column).all() else None


def fold_arithmetic(layer: Layer, path: list[Layer]) -> bool:
    """A batch norm is a `mul` and an `add`. Nothing is folded that fp16 would no longer hold."""
    conv, constant = path[-1], layer.operands[-1]
    if layer.operation not in ("add", "sub", "mul", "div") or constant.operation != "constant" \
            or conv.operation not in CONVOLUTIONS or layer.shape != path[0].shape \
            or (numbers := per_output(constant.options["value"], path)) is None:
        return False
    bias = conv.options.get("bias", np.zeros(len(numbers)))
    with np.errstate(all="ignore"):
        if layer.operation in ("add", "sub"):
            arrays = {"bias": bias + numbers if layer.operation == "add" else bias - numbers}
        else:
            gain = numbers if layer.operation == "mul" else 1 / numbers
            arrays = {"bias": bias * gain,
                      "kernel": conv.options["kernel"] * gain.reshape(-1, 1, 1, 1)}
    if not all(abs(array).max() <= LARGEST for array in arrays.values()) \
            or 0 < abs(arrays.get("kernel", np.ones(1))).max() < LEAST_NORMAL:
        return False
    conv.options.update(arrays)
    return True


def fold_into_source(layer: Layer, users: collections.Counter[Layer]) -> bool:
    path = layer.operands[:1]
    while path and path[-1].operation in MOVES:
        path.append(path[-1].operands[0])
    if not path or path[-1].act or any(users[step] > 1 for step in path):
        return False
    if layer.operation == "copy" and path[-1].operation in TAKE_ACT:
        path[-1].act = layer.act
    elif not fold_arithmetic(layer, path):
        return False
    path[-1].name = layer.name
    return True


def join_with_source(layer: Layer) -> bool:
    """Lets a layer do its operand's work too. True if that leaves it nothing to do."""
    source = layer.operands[0] if layer.operands else layer
    pair = source.operation, layer.operation
    if pair == ("transpose", "transpose"):
        layer.options["order"] = letters(pick(order_of(source), order_of(layer)))
    elif pair == ("slice", "slice") and not source.options.keys() & layer.options.keys():
        layer.options = source.options | layer.options
    elif pair == ("pad", "conv") and not any(layer.options.get("pad", ())):
        layer.options |= source.options
    elif pair != ("reshape", "reshape"):
        return False
    layer.operands = list(source.operands)
    return layer.options.get("order") == LETTERS or \
        layer.operation == "reshape" and layer.shape == layer.operands[0].shape


def fold(outputs: list[Layer]) -> list[Layer]:
    """Changes the layers in place, and gives those that stand for the outputs afterwards."""
    for folds_arithmetic in True, False:
        layers = in_order(outputs)
        users = collections.Counter([*outputs, *(x for layer in layers for x in layer.operands)])
        gone: dict[Layer, Layer] = {}
        for layer in layers:
            layer.operands = [gone.get(x, x) for x in layer.operands]
            if fold_into_source(layer, users) if folds_arithmetic else join_with_source(layer):
                gone[layer] = layer.operands[0]
                users[gone[layer]] = users[layer]
        outputs = [gone.get(y, y) for y in outputs]
    return outputs
