"""Runs a model in onnxruntime or, where that is missing, in NumPy as ONNX's documents describe it.

The NumPy side knows only what to_onnx() writes. `make test-onnxruntime` brings the real judge.
"""

import math
import unittest

from package import anekit

import numpy as np

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError:
    raise unittest.SkipTest("onnx is not installed")
try:
    import onnxruntime
except ImportError:
    onnxruntime = None

DTYPES = {onnx.TensorProto.FLOAT: "f4", onnx.TensorProto.INT8: "i1", onnx.TensorProto.UINT8: "u1"}


def windows(x, kernel_shape, strides=(1, 1), pads=(0,) * 4, dilations=(1, 1), fill=0):
    """[n, c, y, x, j, i]"""
    x = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=fill)
    reach = [(k - 1) * d + 1 for k, d in zip(kernel_shape, dilations)]
    return np.lib.stride_tricks.sliding_window_view(x, reach, (2, 3))[
        :, :, ::strides[0], ::strides[1], ::dilations[0], ::dilations[1]]


def conv(x, w, b=0, group=1, **window):
    seen = windows(x, **window)
    y = np.einsum("ngcyxji,gocji->ngoyx", seen.reshape(len(x), group, -1, *seen.shape[2:]),
                  w.reshape(group, -1, *w.shape[1:]), optimize=True)
    return y.reshape(len(x), -1, *y.shape[3:]) + np.reshape(b, (-1, 1, 1))


def conv_transpose(x, w, b=0, *, group, kernel_shape, strides, pads, dilations, output_padding):
    n, _, h, width = x.shape
    y = np.zeros((n, group * w.shape[1], *(
        (e - 1) * s + (k - 1) * d + 1 + o for e, s, k, d, o
        in zip(x.shape[2:], strides, kernel_shape, dilations, output_padding))))
    for j, i in np.ndindex(*kernel_shape):
        part = np.einsum("ngcyx,gco->ngoyx", x.reshape(n, group, -1, h, width),
                         w[:, :, j, i].reshape(group, -1, w.shape[1])).reshape(n, -1, h, width)
        y[:, :, j * dilations[0]::strides[0], i * dilations[1]::strides[1]][..., :h, :width] += part
    y = y[:, :, pads[0]:y.shape[2] - pads[2], pads[1]:y.shape[3] - pads[3]]
    return y + np.reshape(b, (-1, 1, 1))


def resize(x, roi, scales, mode):
    for axis, (extent, scale) in enumerate(zip(x.shape, scales)):
        at = np.clip((np.arange(int(extent * scale)) + 0.5) / scale - 0.5, 0, extent - 1)
        at = np.ceil(at - 0.5) if mode == b"nearest" else at
        weights = np.maximum(1 - abs(at[:, None] - np.arange(extent)), 0)
        x = np.moveaxis(np.tensordot(weights, x, (1, axis)), 0, axis)
    return x


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def layer_norm(x, gain, axis, epsilon):
    over = {"axis": tuple(range(axis, x.ndim)), "keepdims": True}
    return (x - x.mean(**over)) / np.sqrt(x.var(**over) + epsilon) * gain


def reduction(function):
    return lambda x, axes: function(x, tuple(axes), keepdims=True)


OPERATORS = {
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Max": np.maximum,
    "Min": np.minimum, "Pow": np.power, "MatMul": np.matmul, "Tanh": np.tanh, "Exp": np.exp,
    "Log": np.log, "Sqrt": np.sqrt, "Reciprocal": np.reciprocal, "Abs": np.abs, "Sign": np.sign,
    "Floor": np.floor, "Ceil": np.ceil, "Sin": np.sin, "Cos": np.cos, "Atan": np.arctan,
    "Clip": np.clip, "Identity": np.copy, "Where": np.where, "Gather": np.take,
    "GreaterOrEqual": np.greater_equal, "Reshape": np.reshape, "Expand": np.broadcast_to,
    "Erf": np.vectorize(math.erf),
    "Relu": lambda x: np.maximum(x, 0),
    "LeakyRelu": lambda x, alpha: np.where(x < 0, alpha * x, x),
    "Elu": lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x),
    "Selu": lambda x: 1.050701 * np.where(x < 0, 1.6732632 * np.expm1(x), x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "HardSigmoid": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Conv": conv, "ConvTranspose": conv_transpose, "Resize": resize, "Softmax": softmax,
    "LayerNormalization": layer_norm,
    "MaxPool": lambda x, **window: windows(x, fill=-np.inf, **window).max((4, 5)),
    "AveragePool": lambda x, count_include_pad, **window: np.nanmean(
        windows(x, fill=0 if count_include_pad else np.nan, **window), (4, 5)),
    "ReduceSum": reduction(np.sum), "ReduceMean": reduction(np.mean),
    "ReduceMax": reduction(np.max), "ReduceMin": reduction(np.min),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Transpose": lambda x, perm: x.transpose(perm),
    "Slice": lambda x, starts, ends, axes, steps: x[tuple(
        slice(*dict(zip(axes, zip(starts, ends, steps))).get(i, [None])) for i in range(x.ndim))],
    "Pad": lambda x, pads, mode: np.pad(x, pads.reshape(2, -1).T, mode.decode()),
    "Cast": lambda x, to: x.astype(DTYPES[to]),
    "QuantizeLinear": lambda x, scale, zero: np.clip(
        np.round(x / scale) + zero, np.iinfo(zero.dtype).min, np.iinfo(zero.dtype).max
    ).astype(zero.dtype)}


def evaluate(model, inputs):
    """The outputs, by their names."""
    names = [info.name for info in model.graph.output]
    if onnxruntime:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return dict(zip(names, session.run(None, inputs)))
    values = {"": None, **inputs}
    values.update((t.name, numpy_helper.to_array(t)) for t in model.graph.initializer)
    with np.errstate(all="ignore"):
        for node in model.graph.node:
            values[node.output[0]] = OPERATORS[node.op_type](
                *(values[name] for name in node.input),
                **{a.name: helper.get_attribute_value(a) for a in node.attribute})
    return {name: values[name] for name in names}


def run_exported(program, inputs):
    """What the program's model gives, once it has passed the checker."""
    model = anekit.to_onnx(program)
    onnx.checker.check_model(model, full_check=True)
    feeds = {}
    for info in model.graph.input:
        kind = info.type.tensor_type
        feeds[info.name] = np.asarray(inputs[info.name], DTYPES[kind.elem_type]).reshape(
            [d.dim_value for d in kind.shape.dim])
    return evaluate(model, feeds)


def error_of(found, expected):
    """The worst difference, as a part of the element's size plus the tensor's typical size."""
    expected = np.asarray(expected, float)
    found = np.asarray(found, float).reshape(expected.shape)
    typical = np.sqrt(np.mean(expected ** 2)) or 1
    return np.nan_to_num(abs(found - expected) / (abs(expected) + typical), nan=np.inf).max()
