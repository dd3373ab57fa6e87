"""Writes a graph's layers as assembler text, with the arrays inline."""

from __future__ import annotations

import base64
import collections
import re
from typing import Any

import numpy as np

from .fold import fold
from .graph import Graph
from .norms import join_norm, number_of
from .tensor import (ARITHMETIC, LARGEST, LEAST_NORMAL, Array, Layer, Refusal, Tensor, in_order,
                     squeezed)

# The options that the text implies.
DEFAULTS = {"stride": (1, 1), "dilation": (1, 1), "pad": (0, 0, 0, 0), "output_pad": (0, 0),
            "groups": 1, "count_pad": 1, "pad_mode": "zero"}


def quoted(name: str) -> str:
    if re.fullmatch(r"(?!(inf|infinity|nan)$)[a-z_][a-z0-9_]*", name, re.I | re.A):
        return name
    return '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
                         for byte in name.encode()) + '"'


def listed(numbers: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, numbers))}]"


def in_fp16(array: Array, what: str, is_factor: bool) -> Array:
    """Infinity may be added or compared, as in a mask. Factors must not all be tiny."""
    with np.errstate(all="ignore"):
        half = array.astype("<f2")
    unfit = ~np.isfinite(half) & (is_factor or half != array)
    if unfit.any():
        index = np.unravel_index(unfit.argmax(), unfit.shape)
        place = f" at {listed(tuple(map(int, index)))}" * (array.size > 1)
        is_mask = what == "constant" and not is_factor and bool(array[index] < 0)
        raise Refusal(f"its {what} has {float(array[index]):g}{place}, which fp16 cannot hold; the "
                      f"largest is {LARGEST:g}" + ", but a mask may be -inf" * is_mask)
    if is_factor and (top := float(abs(array).max())) < LEAST_NORMAL \
            and abs(half.astype(float) - array).max() > top / 100:
        raise Refusal(f"its {what} is at most {top:g}, which fp16 cannot hold; it counts in steps "
                      "of 6e-08")
    return half


def data_text(half: Array) -> str:
    if half.size > 8 or np.isinf(half).any():
        return f"{{ base64 {base64.b64encode(half.tobytes()).decode()} }}"
    return f"{{ fp16 {' '.join(map(str, half.flat))} }}"


def constant_text(value: Array, operation: str) -> str:
    half = in_fp16(value, "constant", operation in ("mul", "div", "matmul") and value.size > 1)
    if value.size == 1 and operation in ARITHMETIC and np.isfinite(value):
        return f"{value.item():.7g}"
    return listed(value.shape) + data_text(half)


def option_text(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray):
        is_kernel = name == "kernel"
        return listed(value.shape) * is_kernel + data_text(in_fp16(value, name, is_kernel))
    if isinstance(value, tuple):
        return str(value[0]) if len(set(value)) == 1 and name != "shape" else listed(value)
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def layer_text(layer: Layer) -> str:
    is_function = layer.operation == "copy" and bool(layer.act)
    words = ["layer", quoted(layer.name), "=", layer.act if is_function else layer.operation]
    words += [constant_text(x.options["value"], layer.operation) if x.operation == "constant" else
              quoted(x.name) for x in layer.operands]
    options = layer.options.items()
    words += [f"{name}={option_text(name, value)}" for name, value in options
              if not isinstance(value, np.ndarray) and value != DEFAULTS.get(name)]
    words += [f"act={layer.act}"] * (bool(layer.act) and not is_function)
    words += [f"{name}={option_text(name, value)}" for name, value in options
              if isinstance(value, np.ndarray) and (name == "kernel" or value.any())]
    return " ".join(words)


def offsets_and_bounds(layer: Layer) -> list[float]:
    """Models use tiny ones to keep a logarithm or a quotient finite."""
    if bounds := re.fullmatch(r"clamp\((.*), (.*)\)", layer.act):
        return [float(bound) for bound in bounds.groups()]
    if layer.operation not in ("add", "sub", "max", "min"):
        return []
    return [number for x in layer.operands if (number := number_of(x))]


def suits_port(x: Tensor, layer: Layer) -> bool:
    """A port takes arrays of the model's shape if the two differ only in extents of 1."""
    return layer.shape == x.shape if x.rank == 4 else squeezed(layer.shape) == squeezed(x.shape)


def output_layer(y: Tensor) -> Layer:
    if suits_port(y, y.layer(y.layout)):
        return y.layer(y.layout)
    return y.layer(Tensor.of(0).broadcast(y.shape).layout)


def place_inputs(inputs: dict[str, Tensor], layers: list[Layer], outputs: list[Layer]) -> None:
    """An input that is only ever reshaped in one way is given that shape to begin with."""
    users = collections.defaultdict(list)
    for layer in layers:
        for operand in layer.operands:
            users[operand].append(layer)
    for x in inputs.values():
        port = x.layer(x.layout)
        reshape = users[port][0] if len(users[port]) == 1 else port
        if reshape.operation == "reshape" and suits_port(x, reshape) \
                and port not in outputs and reshape not in outputs:
            port.shape = reshape.shape
            for user in users[reshape]:
                user.operands = [port if y is reshape else y for y in user.operands]


def write_text(graph: Graph, target: str) -> list[tuple[str, str]]:
    """Each line with the node that it comes from. It adds to the graph's problems and remarks."""
    outputs = [output_layer(y) for y in graph.outputs.values()]
    for layer in in_order(outputs):
        join_norm(layer)
    graph.remarks += [f"{layer.origin}: its constant {number:g} is 0 in fp16"
                      for layer in in_order(outputs) for number in offsets_and_bounds(layer)
                      if 0 < abs(number) < 1 and not np.float16(number)]
    outputs = fold(outputs)
    place_inputs(graph.inputs, in_order(outputs), outputs)

    taken = collections.Counter(graph.inputs.keys())
    ports = {x.layer(x.layout): (".input", x) for x in graph.inputs.values()}
    for (name, y), layer in zip(graph.outputs.items(), outputs):
        if y.dtype.kind != "f" and (layer in ports or layer.operation != "cast"):
            layer = Layer("cast", [layer], layer.shape, {"to": y.dtype.name})
        elif layer in ports or layer.operation == "constant":
            layer = Layer("copy", [layer], layer.shape)
        layer.origin = layer.origin or f"output '{name}'"
        layer.name = f"{name}@output" if name in taken else name
        taken[layer.name] += 1
        ports[layer] = ".output", y

    lines = [(".format 1", ""), (f".target {quoted(target)}", "")]
    for layer, (statement, x) in ports.items():
        dtype = "fp16" if x.dtype.kind == "f" else x.dtype.name
        lines.append((f"{statement} {quoted(layer.name)} {dtype} {listed(layer.shape)}",
                      f"{statement[1:]} '{layer.name}'"))
    lines.append(("", ""))
    for layer in in_order(ports):
        if layer.operation in ("input", "constant"):
            continue
        if layer not in ports:
            name = layer.name = layer.name or layer.operation
            while layer.name in taken:
                taken[name] += 1
                layer.name = f"{name}_{taken[name]}"
            taken[layer.name] += 1
        try:
            lines.append((layer_text(layer), layer.origin))
        except Refusal as problem:
            graph.problems.append(f"{layer.origin}: {problem}")
    return lines
