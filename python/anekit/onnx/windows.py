"""The operators that slide a window over an image: convolutions, pooling and resizing."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .elementwise import per_channel
from .node import Node, operator
from .shapes import pad_tensor
from .tensor import Array, Layer, Refusal, Shape, Tensor, checked, padded, replaced


@dataclasses.dataclass
class Window:
    """Along one axis."""

    extent: int = 1
    size: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    overhang: int = 0  # beyond `after`: what ceil_mode reads, or what a deconv's result gains

    @property
    def reach(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def slack(self) -> int:
        return self.before + self.extent + self.after + self.overhang - self.reach

    @property
    def count(self) -> int:
        if self.slack < 0:
            raise Refusal(f"a window of {self.reach} does not fit an extent of {self.extent}")
        return self.slack // self.stride + 1

    @property
    def spread(self) -> int:
        """The extent that a transposed convolution makes."""
        return (self.extent - 1) * self.stride + self.reach + self.overhang \
            - self.before - self.after

    def taps(self) -> Array:
        """The index that each tap of each window reads."""
        count, size = checked([self.count, self.size])
        starts = np.arange(count) * self.stride - self.before
        return np.add.outer(starts, np.arange(size) * self.dilation)

    def share_padding(self, total: int, odd_at_end: bool) -> None:
        self.before = (max(total, 0) + (not odd_at_end)) // 2
        self.after = max(total, 0) - self.before


def read_windows(node: Node, sizes: Sequence[int]) -> list[Window]:
    rank = len(sizes)
    pads = node.numbers("pads") or [0] * 2 * rank
    columns = (node[0].shape[2:], sizes, node.numbers("strides") or [1] * rank,
               node.numbers("dilations") or [1] * rank, pads[:rank], pads[rank:])
    if not rank or any(len(column) != rank for column in columns) or min(pads) < 0 \
            or np.min(columns[:4]) < 1:
        raise Refusal(f"its window, strides or pads do not suit {list(node[0].shape)}")
    windows = [Window(*row) for row in zip(*columns)]
    auto_pad = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "")
    if auto_pad not in ("NOTSET", "") and any(pads):
        raise Refusal("it has both auto_pad and pads")
    for w in windows if auto_pad.startswith("SAME") else []:
        w.share_padding((w.extent - 1) // w.stride * w.stride + w.reach - w.extent,
                        auto_pad == "SAME_UPPER")
    return windows


def slide(operation: str, x: Tensor, windows: list[Window], shape: Shape, **options: Any) -> Tensor:
    """A layer over one or two windows, whose result has that shape."""
    h, w = [Window(), *windows][-2:]
    options = {"stride": (h.stride, w.stride), "dilation": (h.dilation, w.dilation),
               "pad": (h.before, w.before, h.after, w.after), **options}
    if operation.endswith("pool"):
        options = {"size": (h.size, w.size), **options}
    if operation == "deconv":
        options["output_pad"] = h.overhang, w.overhang
    source = x.layer((*x.shape[:2], h.extent, w.extent))
    return x.result(Layer(operation, [source], shape[:2] + padded(shape[2:], 2), options), shape)


def read_kernel(node: Node, most_axes: int) -> tuple[Array, int, list[Window]]:
    kernel, groups = node.constant(1, "kernel"), node.get("group", 1)
    if node.numbers("kernel_shape") not in ([], list(kernel.shape[2:])):
        raise Refusal(f"kernel_shape is not that of the kernel {list(kernel.shape)}")
    if kernel.ndim - 2 > most_axes:
        raise Refusal(f"a window of {kernel.ndim - 2} axes is not supported")
    windows = read_windows(node, kernel.shape[2:])
    channels = kernel.shape[1] * groups if node.type == "Conv" else len(kernel)
    if groups < 1 or len(kernel) % groups or node[0].shape[1] != channels:
        raise Refusal(f"the kernel {list(kernel.shape)} with group={groups} does not suit "
                      f"{list(node[0].shape)}")
    return kernel[:, :, None] if kernel.ndim == 3 else kernel, groups, windows


@operator("Conv")
def conv(node: Node) -> Tensor:
    x, (kernel, groups, windows) = node[0], read_kernel(node, 3)
    shape = checked((x.shape[0], len(kernel), *(w.count for w in windows)))
    if len(windows) < 3:
        y = slide("conv", x, windows, shape, kernel=kernel, groups=groups)
    else:
        # The depth joins the batch, and the taps along it join the channels.
        (n, c, _, h, w), depth = x.shape, windows[0]
        x = pad_tensor(x, {2: (depth.before, depth.after)})
        x = x.take(2, (depth.taps() + depth.before).ravel().tolist())
        x = x.reshape(n, c, depth.count, depth.size, h, w).swap(1, 2)
        y = slide("conv", x.reshape(n * depth.count, c * depth.size, h, w), windows[1:],
                  (n * depth.count, len(kernel), *shape[3:]), groups=groups,
                  kernel=kernel.reshape(len(kernel), -1, *kernel.shape[3:]))
        y = y.reshape(n, depth.count, *y.shape[1:]).swap(1, 2)
    return y + per_channel(node.optional(2) or Tensor.of(0.0), y)


@operator("ConvTranspose")
def deconv(node: Node) -> Tensor:
    x, (kernel, groups, windows) = node[0], read_kernel(node, 2)
    auto_pad, wanted = node.get("auto_pad", ""), node.numbers("output_shape")[-len(windows):]
    if not wanted and auto_pad.startswith("SAME"):
        wanted = [w.extent * w.stride for w in windows]
    for w, extra in zip(windows, node.numbers("output_padding") or [0] * len(windows), strict=True):
        w.overhang = extra
    for w, extent in zip(windows, wanted):
        w.share_padding(w.spread + w.before + w.after - extent, auto_pad == "SAME_UPPER")
        w.overhang += extent - w.spread
    inputs, outputs, *size = kernel.shape
    kernel = kernel.reshape(groups, -1, outputs, *size).swapaxes(1, 2)
    y = slide("deconv", x, windows, (x.shape[0], groups * outputs, *(w.spread for w in windows)),
              kernel=kernel.reshape(-1, inputs // groups, *size), groups=groups)
    return y + per_channel(node.optional(2) or Tensor.of(0.0), y)


def max_along(x: Tensor, axis: int, w: Window) -> Tensor:
    """Each maximum of two shifted copies doubles the taps that are covered."""
    x = pad_tensor(x, {axis: (w.before, w.after + w.overhang)}, value=Tensor.of(-math.inf))
    covered = 1
    while step := min(covered, w.size - covered):
        places, shift = range(x.shape[axis]), step * w.dilation
        x = x.slice(axis, places[:-shift]).combine("max", x.slice(axis, places[shift:]))
        covered += step
    return x.slice(axis, range(0, x.shape[axis], w.stride))


def average_along(x: Tensor, axis: int, w: Window, counts_pad: bool) -> Tensor:
    taps = w.taps()
    inside = (taps >= 0) & (taps < w.extent)
    matrix = np.zeros(checked([len(taps), w.extent]))
    matrix[np.nonzero(inside)[0], taps[inside]] = 1
    counted = taps < w.extent + w.after if counts_pad else inside
    return x.mix(axis, matrix / counted.sum(1, keepdims=True))


@operator("AveragePool")
@operator("MaxPool", takes_bytes=True)
def pool(node: Node) -> Tensor:
    x, windows = node[0], read_windows(node, node.numbers("kernel_shape"))
    is_max, counts_pad = node.type == "MaxPool", bool(node.get("count_include_pad", 0))
    node.ignore("storage_order")  # of the indices, which are refused if they are used
    for w in windows if node.get("ceil_mode", 0) else []:
        # A further window must start before the padding at the end.
        if w.slack + -w.slack % w.stride < w.before + w.extent:
            w.overhang = -w.slack % w.stride
    for w in windows:
        if not ((w.taps() >= 0) & (w.taps() < w.extent)).any(1).all():
            raise Refusal("a window lies wholly in the padding")
    counts_pad &= any(w.before or w.after for w in windows)

    # Pooling is separable, so the layer takes the last two axes if it can, and the rest follow.
    last = windows[-2:]
    if all(w.dilation == 1 and not (counts_pad and w.overhang) for w in last):
        windows, front = windows[:-2], x.shape[:-len(last)]
        x = x.reshape(front[0], math.prod(front[1:]), *x.shape[len(front):])
        counts = [w.count for w in last]
        last = [dataclasses.replace(w, after=w.after + w.overhang) for w in last]
        x = slide("max_pool" if is_max else "avg_pool", x, last, (*x.shape[:2], *counts),
                  count_pad=int(is_max or counts_pad or not any(w.before or w.after for w in last)))
        x = x.reshape(*front, *counts)
    for axis, w in enumerate(windows, 2):
        x = max_along(x, axis, w) if is_max else average_along(x, axis, w, counts_pad)
    return x


ROUNDINGS: dict[str, Callable[[Array], Any]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5), "floor": np.floor, "ceil": np.ceil,
    "round_prefer_ceil": lambda at: np.floor(at + 0.5)}


def source_places(node: Node, extent: int, count: int, scale: float) -> Array:
    """Where each pixel of a resized axis lies in the source."""
    i = np.arange(count, dtype=float)
    mode = "asymmetric" if node.opset < 11 else node.choice(
        "coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric", "asymmetric",
        "pytorch_half_pixel", "align_corners", "tf_half_pixel_for_nn")
    if mode == "align_corners" and not math.isclose(extent * scale, count):
        raise Refusal("runtimes disagree on align_corners with a scale that gives no whole extent")
    centres = (i + 0.5) / scale - 0.5
    places: dict[str, Array] = {
        "half_pixel": centres, "asymmetric": i / scale, "tf_half_pixel_for_nn": centres + 0.5,
        "half_pixel_symmetric": centres + (extent - count / scale) / 2,
        "pytorch_half_pixel": centres * (count > 1),
        "align_corners": i * (extent - 1) / max(count - 1, 1)}
    return places[mode].round(9)


def interpolation(places: Array, extent: int, cubic: float | None = None, width: float = 1,
                  excludes_outside: bool = False) -> Array:
    """The matrix that interpolates at these places, with a filter stretched to that width."""
    margin = math.ceil(2 * width) + 1
    checked([len(places), extent + 2 * margin])
    pixels = np.arange(-margin, extent + margin)
    d = abs(np.subtract.outer(places, pixels)) / width
    weights = np.maximum(1 - d, 0) if cubic is None else np.select(
        [d <= 1, d < 2], [((cubic + 2) * d - cubic - 3) * d * d + 1,
                          cubic * (((d - 5) * d + 8) * d - 4)])
    matrix: Array = weights[:, margin:-margin].copy()
    if not excludes_outside:
        matrix[:, 0] += weights[:, :margin].sum(1)
        matrix[:, -1] += weights[:, -margin:].sum(1)
    return np.divide(matrix, matrix.sum(1, keepdims=True))


def read_scales(node: Node) -> dict[int, tuple[int, float]]:
    """The new extent and the scale of each axis that changes."""
    x = node[0]
    axes = node.axes(node.numbers("axes") or range(x.rank))
    scales = node.numbers("scales", 1 if node.opset < 11 else 2)
    counts = [int(np.float32(x.shape[axis]) * np.float32(s)) for axis, s in zip(axes, scales)]
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    if not scales:
        counts = node.numbers("sizes", 3)
        scales = [count / x.shape[axis] for axis, count in zip(axes, counts)]
        if policy != "stretch":
            scales = [min(scales) if policy == "not_larger" else max(scales)] * len(scales)
            counts = [int(x.shape[axis] * scales[0] + 0.5) for axis in axes]
    if len(scales) != len(axes) or min(counts) < 1:
        raise Refusal(f"its scales or sizes do not suit {list(x.shape)}")
    checked(counts)
    return {axis: (count, scale) for axis, count, scale in zip(axes, counts, scales) if scale != 1}


@operator("Resize", "Upsample")
def resize(node: Node) -> Tensor:
    x, mode = node[0], node.choice("mode", "nearest", "linear", "cubic")
    rounding = node.choice("nearest_mode", "round_prefer_floor", *ROUNDINGS)
    cubic, excludes_outside = node.get("cubic_coeff_a", -0.75), node.get("exclude_outside", 0)
    antialias = node.get("antialias", 0)
    source_places(node, 1, 1, 1)  # refuses the one mode that has a use for the next two
    node.ignore("extrapolation_value")
    node.optional(1)

    factors = [1] * x.rank  # for the `upsample` layer
    for axis, (count, scale) in read_scales(node).items():
        extent, factor = x.shape[axis], count // x.shape[axis]
        places = source_places(node, extent, count, scale)
        is_whole = count % extent == 0 and axis >= x.rank - 2
        if mode == "nearest":
            if node.opset < 11:
                rounding = "floor" if scale > 1 else "ceil"
            indices = np.clip(ROUNDINGS[rounding](places), 0, extent - 1).astype(int)
            if is_whole and (indices == np.arange(count) // factor).all():
                factors[axis] = factor
            else:
                x = x.take(axis, indices.tolist())
        elif mode == "linear" and is_whole and \
                np.allclose(places, (np.arange(count) + 0.5) / factor - 0.5):
            factors[axis] = factor
        else:
            x = x.mix(axis, interpolation(places, extent, cubic if mode == "cubic" else None,
                                          max(1 / scale, 1) if antialias else 1,
                                          bool(excludes_outside)))
    if math.prod(factors) == 1:
        return x
    shape = tuple(extent * factor for extent, factor in zip(x.shape, factors))
    before, after = (replaced(s[-4:], 0, math.prod(s[:-3]))
                     for s in (padded(x.shape, 4), padded(shape, 4)))
    return x.result(Layer("upsample", [x.layer(before)], after, {
        "factor": padded(tuple(factors), 2)[-2:],
        "mode": "nearest" if mode == "nearest" else "bilinear"}), shape)
