"""Writes a program's layers as an ONNX model, which computes in float32."""

from __future__ import annotations

import math
import pathlib
from collections.abc import Callable, Sequence

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper

from .. import Error, Function, Layer, Program, Tensor, __version__
from .tables import write_table
from .tensor import LETTERS, Shape
from .writer import Writer, utf8

OPSET, IR_VERSION = 17, 8

SIMPLE = {
    "add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "max": "Max", "min": "Min",
    "matmul": "MatMul", "copy": "Identity"}
REDUCTIONS = {"mean": "ReduceMean", "reduce_max": "ReduceMax", "reduce_min": "ReduceMin"}
FUNCTIONS = {
    "identity": "Identity", "relu": "Relu", "selu": "Selu", "sigmoid": "Sigmoid", "tanh": "Tanh",
    "erf": "Erf", "hard_swish": "HardSwish", "softplus": "Softplus", "softsign": "Softsign",
    "exp": "Exp", "log": "Log", "sqrt": "Sqrt", "reciprocal": "Reciprocal", "abs": "Abs",
    "sign": "Sign", "floor": "Floor", "ceil": "Ceil", "sin": "Sin", "cos": "Cos", "atan": "Atan"}
BYTES = {np.dtype(np.int8): onnx.TensorProto.INT8, np.dtype(np.uint8): onnx.TensorProto.UINT8}


def truncated(op: Writer, x: str) -> str:
    return op("Mul", op("Sign", x), op("Floor", op("Abs", x)))


COMPOSED: dict[str, Callable[[Writer, str, float, float], str]] = {
    "relu6": lambda op, x, a, b: op("Clip", x, 0, 6),
    "clamp": lambda op, x, a, b: op("Clip", x, a, b),
    "leaky_relu": lambda op, x, a, b: op("LeakyRelu", x, alpha=a),
    "elu": lambda op, x, a, b: op("Elu", x, alpha=a),
    "centred_sigmoid": lambda op, x, a, b: op("Sub", op("Sigmoid", x), 0.5),
    "hard_sigmoid": lambda op, x, a, b: op("HardSigmoid", x, alpha=1 / 6, beta=0.5),
    "gelu": lambda op, x, a, b: op(
        "Mul", op("Mul", x, op("Add", op("Erf", op("Div", x, math.sqrt(2))), 1)), 0.5),
    "silu": lambda op, x, a, b: op("Mul", x, op("Sigmoid", x)),
    "mish": lambda op, x, a, b: op("Mul", x, op("Tanh", op("Softplus", x))),
    "exp2": lambda op, x, a, b: op("Pow", 2, x),
    "log2": lambda op, x, a, b: op("Div", op("Log", x), math.log(2)),
    "rsqrt": lambda op, x, a, b: op("Reciprocal", op("Sqrt", x)),
    "step": lambda op, x, a, b: op("Relu", op("Sign", x)),
    "trunc": lambda op, x, a, b: truncated(op, x),
    "fraction": lambda op, x, a, b: op("Sub", x, truncated(op, x))}


def write_function(op: Writer, x: str, function: Function) -> str:
    if function.name in ("sin", "cos") and function.table:
        # The table does not repeat, but stays level beyond its limits.
        knots, _ = function.table.knots()
        x = op("Clip", x, knots[1], knots[-2])
    if function.name in FUNCTIONS:
        return op(FUNCTIONS[function.name], x)
    if function.name in COMPOSED:
        return COMPOSED[function.name](op, x, *function.parameters)
    assert function.table
    return write_table(op, x, function.table)


def write_pad(op: Writer, x: str, pad: Sequence[int], mode: str = "zero") -> str:
    return op("Pad", x, op.integers("pads", [0, 0, *pad[:2], 0, 0, *pad[2:]]),
              mode="edge" if mode == "edge" else "constant")


def write_conv(op: Writer, x: str, layer: Layer) -> str:
    o = layer.options
    arrays = {name: np.asarray(array.value, float) for name, array in layer.arrays.items()}
    kernel = (arrays["kernel"] - arrays.get("zero_point", 0)) * arrays.get("scale", 1)
    attributes = {"kernel_shape": kernel.shape[2:], "strides": o["stride"], "pads": o["pad"],
                  "dilations": o["dilation"], "group": o["groups"]}
    if layer.kind == "deconv":
        kernel = kernel.reshape(o["groups"], -1, *kernel.shape[1:]).swapaxes(1, 2)
        kernel = kernel.reshape(-1, *kernel.shape[2:])
        # ONNX wants less than a stride here, so the input gains a pixel for each whole one.
        more, attributes["output_padding"] = np.array(
            np.divmod(o["output_pad"], o["stride"])).tolist()
        x = write_pad(op, x, (0, 0, *more)) if any(more) else x
    elif o["pad_mode"] == "edge":
        x = write_pad(op, x, attributes.pop("pads"), "edge")
    weights = [op.constant("kernel", kernel)]
    if "bias" in arrays:
        weights.append(op.constant("bias", (arrays["bias"] * arrays.get("scale", 1)).ravel()))
    return op("Conv" if layer.kind == "conv" else "ConvTranspose", x, *weights, **attributes)


def write_norm(op: Writer, x: str, axes: list[int], layer: Layer) -> str:
    """ONNX's operators take one axis, or the last few."""
    shape = layer.operands[0].shape
    wide = [axis for axis in axes if shape[axis] > 1] or axes[-1:]
    if layer.kind == "softmax" and len(wide) == 1:
        return op("Softmax", x, axis=wide[0])
    if layer.kind == "softmax":
        powers = op("Exp", op("Sub", x, op("ReduceMax", x, axes=axes)))
        return op("Div", powers, op("ReduceSum", powers, op.integers("axes", axes)))
    epsilon = layer.options["epsilon"]
    if all(axis in wide or shape[axis] == 1 for axis in range(wide[0], 4)):
        return op("LayerNormalization", x, op.constant("gain", np.ones(shape[wide[0]:])),
                  axis=wide[0], epsilon=epsilon)
    x = op("Sub", x, op("ReduceMean", x, axes=axes))
    variance = op("ReduceMean", op("Mul", x, x), axes=axes)
    return op("Div", x, op("Sqrt", op("Add", variance, epsilon)))


def write_bytes(op: Writer, x: str, dtype: npt.DTypeLike) -> str:
    """As the engine does, it rounds ties to even, and saturates."""
    return op("QuantizeLinear", x, 1, op.constant("zero_point", 0, dtype))


def write_operation(op: Writer, layer: Layer, operands: list[str]) -> str:
    kind, o, x = layer.kind, layer.options, operands[0]
    axes = [LETTERS.index(letter) for letter in o.get("axis", "")]
    assert layer.result
    if kind in SIMPLE:
        return op(SIMPLE[kind], *operands)
    if kind in REDUCTIONS:
        return op(REDUCTIONS[kind], x, axes=axes)
    match kind:
        case "conv" | "deconv":
            return write_conv(op, x, layer)
        case "max_pool":
            return op("MaxPool", x, kernel_shape=o["size"], strides=o["stride"], pads=o["pad"])
        case "avg_pool":
            return op("AveragePool", x, kernel_shape=o["size"], strides=o["stride"], pads=o["pad"],
                      count_include_pad=o["count_pad"])
        case "sum":
            return op("ReduceSum", x, op.integers("axes", axes))
        case "softmax" | "layer_norm":
            return write_norm(op, x, axes, layer)
        case "cast":
            x = write_bytes(op, x, layer.result.dtype) if layer.result.dtype in BYTES else x
            return op("Cast", x, to=onnx.TensorProto.FLOAT)
        case "concat":
            return op("Concat", *operands, axis=axes[0])
        case "slice":
            starts, ends, steps = zip(*(o[letter] for letter in LETTERS))
            return op("Slice", x, op.integers("starts", starts), op.integers("ends", ends),
                      op.integers("axes", range(4)), op.integers("steps", steps))
        case "reshape" | "broadcast":
            return op("Reshape" if kind == "reshape" else "Expand", x,
                      op.integers("shape", layer.result.shape))
        case "transpose":
            return op("Transpose", x, perm=[LETTERS.index(letter) for letter in o["order"]])
        case "pad":
            return write_pad(op, x, o["pad"], o["pad_mode"])
        case "upsample":
            return op("Resize", x, "", op.constant("scales", [1, 1, *o["factor"]]),
                      mode="nearest" if o["mode"] == "nearest" else "linear")
    raise Error(f"ONNX has no form for the layer '{kind}'")


def write_input(op: Writer, x: Tensor, port_shape: Shape) -> str:
    """A port may hold bytes, or have a depth as a fifth axis. The layers have neither."""
    name = op("Cast", op.stem, to=onnx.TensorProto.FLOAT) if x.dtype in BYTES else op.stem
    return name if port_shape == x.shape else op("Reshape", name, op.integers("shape", x.shape))


def write_output(op: Writer, name: str, y: Tensor, port_shape: Shape) -> str:
    name = write_bytes(op, name, y.dtype) if y.dtype in BYTES else name
    return name if port_shape == y.shape else op("Reshape", name, op.integers("shape", port_shape))


def write_layer(op: Writer, layer: Layer, names: dict[Tensor, str]) -> str:
    operands = [names[x] if x.value is None else op.constant("constant", x.value)
                for x in layer.operands]
    name = operands[0] if layer.kind == "copy" and layer.act else \
        write_operation(op, layer, operands)
    return write_function(op, name, layer.act) if layer.act else name


def write_model(program: Program, procedure: str | int | None) -> onnx.ModelProto:
    network = program.layers(procedure)
    network.require_complete()
    shapes = {utf8(port.name): port.shape for port in program.ports(procedure)
              if port.role in ("input", "output")}
    inputs, outputs = ({tensor: utf8(name) for name, tensor in ports.items()}
                       for ports in (network.inputs, network.outputs))
    op, names = Writer(list(shapes)), {}
    for x, op.stem in inputs.items():
        names[x] = write_input(op, x, shapes[op.stem])
    for layer in network:
        y = layer.result
        assert y and y.name
        op.stem, first = y.name, len(op.nodes)
        names[y] = write_layer(op, layer, names)
        if y in outputs and write_output(op, names[y], y, shapes[outputs[y]]) != names[y]:
            op.rename_result(outputs[y])
        else:
            names[y] = op.rename_result(outputs[y] if y in outputs else op.fresh(y.name))
        tasks = f"task{'s' * (len(layer.tasks) > 1)} {', '.join(map(str, layer.tasks))}"
        for node in op.nodes[first:]:
            node.doc_string = "; ".join(filter(None, (tasks, node.doc_string)))

    def infos(ports: dict[Tensor, str]) -> list[onnx.ValueInfoProto]:
        return [helper.make_tensor_value_info(name, BYTES.get(x.dtype, onnx.TensorProto.FLOAT),
                                              shapes[name]) for x, name in ports.items()]

    graph = helper.make_graph(
        op.nodes, utf8(pathlib.Path(program.name).stem.strip("<>")) or "program", infos(inputs),
        infos(outputs), op.initializers,
        f"A program for Apple's Neural Engine, {program.generation}",
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, x.shape)
         for x, name in names.items() if name not in shapes])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)],
                             ir_version=IR_VERSION, producer_name="anekit",
                             producer_version=__version__)
