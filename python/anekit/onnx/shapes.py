"""The operators that make constants, or move elements without changing them."""

from __future__ import annotations

import itertools
import math

import numpy as np
import onnx

from .node import Node, array_of, operator
from .tensor import (Layer, Refusal, Tensor, checked, concat, find_groups, group_of, merged,
                     replaced)


@operator("Constant")
def constant(node: Node) -> Tensor:
    for name, value in node.attributes.items():
        if name == "value":
            return Tensor.of(array_of(node.get(name, onnx.TensorProto())))
        if name.startswith(("value_int", "value_float")):
            node.ignore(name)
            return Tensor.of(np.array(value, np.int64 if "int" in name else np.float32))
    raise Refusal("only dense tensors of numbers are supported")


@operator("ConstantOfShape")
def constant_of_shape(node: Node) -> Tensor:
    value = node.get("value", onnx.numpy_helper.from_array(np.zeros(1, np.float32)))
    return Tensor.of(array_of(value)).reshape().broadcast(checked(node.numbers("shape", 0)))


@operator("Range")
def arange(node: Node) -> Tensor:
    node.ignore("stash_type")
    start, limit, delta = (node.constant(i, "input").item() for i in range(3))
    shape = checked([max(math.ceil((limit - start) / delta), 0)])
    return node[0].result(start + delta * np.arange(*shape), shape)


@operator("Shape", takes_bytes=True)
def shape_of(node: Node) -> Tensor:
    shape = node[0].shape
    return Tensor.of(np.array(shape[node.get("start", 0):node.get("end", len(shape))], np.int64))


@operator("Size", takes_bytes=True)
def size_of(node: Node) -> Tensor:
    return Tensor.of(np.int64(node[0].size))


@operator("Identity", takes_bytes=True)
def identity(node: Node) -> Tensor:
    return node[0]


@operator("Dropout")
def dropout(node: Node) -> list[Tensor]:
    node.ignore("seed", "is_test")
    if node.numbers("ratio", 1) != [0] and any(node.numbers("training_mode", 2)):
        raise Refusal("training_mode is not supported")
    node.optional(2)
    return [node[0], Tensor.of(True).broadcast(node[0].shape)]


@operator("Reshape", takes_bytes=True)
def reshape(node: Node) -> Tensor:
    x, shape = node[0], node.numbers("shape", 1)
    if not node.get("allowzero", 0):
        shape = [extent or x.shape[i] for i, extent in enumerate(shape)]
    if shape.count(-1) == 1 and all(shape) and x.size % math.prod(shape) == 0:
        shape[shape.index(-1)] = x.size // -math.prod(shape)
    return x.reshape(*shape)


@operator("Flatten", takes_bytes=True)
def flatten(node: Node) -> Tensor:
    x = node[0]
    axis = x.rank if node.get("axis", 1) == x.rank else node.axis(1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@operator("Squeeze", takes_bytes=True)
def squeeze(node: Node) -> Tensor:
    x, axes = node[0], node.axes(node.numbers("axes", 1))
    return x.reshape(*(n for i, n in enumerate(x.shape) if (i not in axes if axes else n != 1)))


@operator("Unsqueeze", takes_bytes=True)
def unsqueeze(node: Node) -> Tensor:
    shape, axes = list(node[0].shape), node.numbers("axes", 1)
    for axis in sorted(node.axes(axes, len(shape) + len(axes))):
        shape.insert(axis, 1)
    return node[0].reshape(*shape)


@operator("Transpose", takes_bytes=True)
def transpose(node: Node) -> Tensor:
    return node[0].transpose(*node.numbers("perm") or range(node[0].rank)[::-1])


@operator("DepthToSpace", takes_bytes=True)
def depth_to_space(node: Node) -> Tensor:
    (n, c, h, w), b = node[0].shape, node.get("blocksize", 0)
    if node.choice("mode", "DCR", "CRD") == "DCR":
        blocks = node[0].reshape(n, b, b, c // b // b, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = node[0].reshape(n, c // b // b, b, b, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c // b // b, h * b, w * b)


@operator("SpaceToDepth", takes_bytes=True)
def space_to_depth(node: Node) -> Tensor:
    (n, c, h, w), b = node[0].shape, node.get("blocksize", 0)
    blocks = node[0].reshape(n, c, h // b, b, w // b, b).transpose(0, 3, 5, 1, 2, 4)
    return blocks.reshape(n, c * b * b, h // b, w // b)


@operator("Concat", takes_bytes=True)
def concatenate(node: Node) -> Tensor:
    return concat(node.all(), node.axis(1))


@operator("Split", takes_bytes=True)
def split(node: Node) -> list[Tensor]:
    x, axis, count = node[0], node.axis(0), node.get("num_outputs", len(node.proto.output))
    extent, part = x.shape[axis], -(-x.shape[axis] // count)
    sizes = node.numbers("split", 1) or [part] * (count - 1) + [extent - part * (count - 1)]
    if sum(sizes) != extent or min(sizes) < 0:
        raise Refusal(f"an extent of {extent} cannot be split into {sizes}")
    return [x.slice(axis, range(end - size, end))
            for size, end in zip(sizes, itertools.accumulate(sizes))]


@operator("Slice", takes_bytes=True)
def take_slice(node: Node) -> Tensor:
    x, starts, ends = node[0], node.numbers("starts", 1), node.numbers("ends", 2)
    axes = node.axes(node.numbers("axes", 3) or range(len(starts)))
    steps = node.numbers("steps", 4) or [1] * len(starts)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Unlike Python, ONNX starts a falling slice at 0 if its start lies before that.
        x = x.slice(axis, range(x.shape[axis])[max(start, -x.shape[axis]):end:step])
    return x


@operator("Gather", takes_bytes=True)
def gather(node: Node) -> Tensor:
    x, indices, axis = node[0], node.constant(1, "indices"), node.axis(0)
    extent = x.shape[axis]
    if ((indices < -extent) | (indices >= extent)).any():
        raise Refusal(f"an index lies outside the extent of {extent}")
    return x.take(axis, (indices % extent).ravel().tolist()).reshape(
        *replaced(x.shape, axis, *indices.shape))


@operator("Expand", takes_bytes=True)
def expand(node: Node) -> Tensor:
    return node[0].broadcast(checked(node.numbers("shape", 1)))


@operator("Tile", takes_bytes=True)
def tile(node: Node) -> Tensor:
    x = node[0]
    for axis, count in zip(range(x.rank), node.numbers("repeats", 1), strict=True):
        shape = x.shape
        x = x.reshape(*replaced(shape, axis, 1, shape[axis])) \
            .broadcast(checked(replaced(shape, axis, count, shape[axis]))) \
            .reshape(*replaced(shape, axis, count * shape[axis]))
    return x


def pad_tensor(x: Tensor, widths: dict[int, tuple[int, int]], mode: str = "constant",
               value: Tensor = Tensor.of(0.0)) -> Tensor:
    """The `pad` layer does zeros and edges, around rows and columns. The rest is put together."""
    widths = {axis: sides for axis, sides in widths.items() if any(sides)}
    shape = checked(n + sum(widths.get(axis, ())) for axis, n in enumerate(x.shape))
    groups = find_groups(x.shape, x.apart(list(widths)), x.layout)
    if widths and groups and x.value is None and min(group_of(groups, a) for a in widths) >= 2 \
            and (mode == "edge" or mode == "constant" and value.number == 0):
        sides = {2: (0, 0), 3: (0, 0)} | {group_of(groups, a): widths[a] for a in widths}
        options = {"pad": (sides[2][0], sides[3][0], sides[2][1], sides[3][1]),
                   "pad_mode": "edge" if mode == "edge" else "zero"}
        return x.result(Layer("pad", [x.layer(merged(x.shape, groups))], merged(shape, groups),
                              options), shape)
    for axis, (before, after) in widths.items():
        if mode == "constant":
            first, last = (value.broadcast(replaced(x.shape, axis, n)) for n in (before, after))
            x = concat([first, x, last], axis).typed(x.dtype)
        else:
            indices = np.pad(np.arange(x.shape[axis]), (before, after), mode)  # type: ignore
            x = x.take(axis, indices.tolist())
    return x


@operator("Pad", takes_bytes=True)
def pad(node: Node) -> Tensor:
    x, pads = node[0], node.numbers("pads", 1) or node.numbers("paddings")
    axes = node.axes(node.numbers("axes", 3) or range(x.rank))
    mode = node.choice("mode", "constant", "edge", "reflect", "wrap")
    value = node.optional(2) or Tensor.of(node.get("value", 0.0))
    widths = {}
    for axis, before, after in zip(axes, pads[:len(axes)], pads[len(axes):], strict=True):
        if max(-before, 0) + max(-after, 0) > x.shape[axis]:
            raise Refusal(f"pads={pads} takes more from {list(x.shape)} than it has")
        x = x.slice(axis, range(max(-before, 0), x.shape[axis] + min(after, 0)))
        widths[axis] = max(before, 0), max(after, 0)
    return pad_tensor(x, widths, mode, value.reshape() if value.size else Tensor.of(0.0))
