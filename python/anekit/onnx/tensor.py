"""Tensors of any rank, and the layers of four axes that compute them.

A tensor holds either its numbers, and then each operation here is done at once in NumPy, or the
layer that gives its elements in C order. That layer's shape may be any of the same size, so a
reshape costs nothing until an operation needs the axes in other places.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Shape = tuple[int, ...]
Groups = list[range]  # for each axis of a layer, the tensor's axes that it stands for

LETTERS = "nchw"
LARGEST = float(np.finfo(np.float16).max)
LEAST_NORMAL = float(np.finfo(np.float16).tiny)
MOST_ELEMENTS = 2 ** 30
MOST_SLICES = 4096

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide,
    "max": np.maximum, "min": np.minimum}
REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum, "mean": np.mean, "reduce_max": np.max, "reduce_min": np.min}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs, "sign": np.sign, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc,
    "sqrt": np.sqrt, "exp": np.exp, "exp2": np.exp2, "log": np.log, "log2": np.log2,
    "tanh": np.tanh, "rsqrt": lambda x: 1 / np.sqrt(x), "reciprocal": lambda x: 1 / x,
    "relu": lambda x: np.maximum(x, 0), "sigmoid": lambda x: 1 / (1 + np.exp(-x))}


class Refusal(Exception):
    """Why a node cannot become layers."""


@dataclasses.dataclass(eq=False, repr=False)
class Layer:
    """As in the text. An "input" has no operands, nor has a "constant", which has a `value`."""

    operation: str
    operands: list[Layer]
    shape: Shape
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    act: str = ""
    name: str = ""
    origin: str = ""  # the node, for messages
    reshapes: dict[Shape, Layer] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        """A layer takes a constant only beside a tensor, unless it is a copy."""
        if self.operation != "copy" and {x.operation for x in self.operands} == {"constant"}:
            self.operands[0] = Layer("copy", self.operands[:1], self.operands[0].shape)

    def shaped(self, shape: Shape) -> Layer:
        if shape == self.shape:
            return self
        if self.operation == "reshape":
            return self.operands[0].shaped(shape)
        return self.reshapes.setdefault(shape, Layer("reshape", [self], shape, {"shape": shape}))

    def permuted(self, order: Sequence[int]) -> Layer:
        """Its shape is left as it was if the elements keep their order."""
        moved = [axis for axis in order if self.shape[axis] > 1]
        if moved == sorted(moved):
            return self
        return Layer("transpose", [self], pick(self.shape, order), {"order": letters(order)})


def in_order(last: Iterable[Layer], skip: Callable[[Layer], bool] = lambda _: False) -> list[Layer]:
    """These layers and all that they need, each after its operands."""
    done: dict[Layer, None] = {}
    stack = [(layer, False) for layer in last][::-1]
    while stack:
        layer, is_ready = stack.pop()
        if is_ready:
            done[layer] = None
        elif layer not in done and not skip(layer):
            stack += [(layer, True), *((operand, False) for operand in layer.operands[::-1])]
    return list(done)


def letters(axes: Iterable[int]) -> str:
    return "".join(LETTERS[axis] for axis in axes)


def pick(shape: Sequence[int], axes: Iterable[int]) -> Shape:
    return tuple(shape[axis] for axis in axes)


def padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def squeezed(shape: Shape) -> Shape:
    return tuple(extent for extent in shape if extent != 1)


def replaced(shape: Shape, axis: int, *extents: int) -> Shape:
    return (*shape[:axis], *extents, *shape[axis + 1:])


def merged(shape: Shape, groups: Groups) -> Shape:
    return tuple(math.prod(pick(shape, group)) for group in groups)


def checked(extents: Iterable[int]) -> Shape:
    shape = tuple(map(int, extents))
    if min(shape, default=0) < 0 or math.prod(shape) > MOST_ELEMENTS or len(shape) > 32:
        raise Refusal(f"a tensor cannot have the shape {list(shape)}; the limits are "
                      f"{MOST_ELEMENTS} elements and 32 axes")
    return shape


def find_groups(shape: Shape, kinds: Sequence[Hashable], like: Shape = ()) -> Groups | None:
    """Makes four axes by merging neighbours of one kind; an axis of kind None merges with any.

    It prefers the shape `like`, then the same rows, since other rows have to be repacked.
    """
    def cost(groups: Groups) -> tuple[Any, ...]:
        result = merged(shape, groups)
        return (result != like, result[3:] != like[3:], -len(squeezed(result)),
                [-len(group) if len(group) < 2 else 0 for group in groups[::-1]], result)

    rank = len(shape)
    choices = ([range(a), range(a, b), range(b, c), range(c, rank)]
               for a, b, c in itertools.combinations_with_replacement(range(rank + 1), 3))
    fitting = [groups for groups in choices
               if all(len({kinds[axis] for axis in group} - {None}) < 2 for group in groups)]
    return min(fitting, key=cost) if fitting else None


def need_groups(shape: Shape, kinds: Sequence[Hashable], like: Shape = ()) -> Groups:
    groups = find_groups(shape, kinds, like)
    if groups is None:
        raise Refusal(f"the axes of {list(shape)} cannot be merged into four here")
    return groups


def group_of(groups: Groups, axis: int) -> int:
    return next(i for i, group in enumerate(groups) if axis in group)


@dataclasses.dataclass(frozen=True, eq=False)
class Tensor:
    source: Layer | Array
    shape: Shape
    dtype: np.dtype[Any]  # in the model; the layers compute in fp16 whatever it is

    @staticmethod
    def of(value: Tensor | npt.ArrayLike) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        return Tensor(array, array.shape, array.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def value(self) -> Array | None:
        return None if isinstance(self.source, Layer) else self.source

    @property
    def number(self) -> float | None:
        """Of a constant whose elements are all the same."""
        if self.value is None or not self.size or (self.value != self.value.flat[0]).any():
            return None
        return float(self.value.flat[0])

    @property
    def layout(self) -> Shape:
        """The four extents that it has without a reshape."""
        if isinstance(self.source, Layer):
            return self.source.shape
        return merged(self.shape, need_groups(self.shape, [None] * self.rank))

    def layer(self, shape: Shape) -> Layer:
        if isinstance(self.source, Layer):
            return self.source.shaped(shape)
        return Layer("constant", [], shape, {"value": self.source.reshape(shape)})

    def result(self, source: Layer | npt.ArrayLike, shape: Iterable[int] | None = None) -> Tensor:
        """Of the same type, and by default of the same shape."""
        shape = self.shape if shape is None else checked(shape)
        if not math.prod(shape):
            return Tensor(np.zeros(shape), shape, self.dtype)
        if isinstance(source, Layer):
            return Tensor(source, shape, self.dtype)
        return Tensor(np.reshape(source, shape), shape, self.dtype)

    def typed(self, dtype: npt.DTypeLike) -> Tensor:
        source = self.source if self.value is None else self.value.astype(dtype, copy=False)
        return Tensor(source, self.shape, np.dtype(dtype))

    def kinds(self, kind: Callable[[int], Hashable]) -> list[Hashable]:
        return [None if extent == 1 else kind(axis) for axis, extent in enumerate(self.shape)]

    def apart(self, axes: Sequence[int]) -> list[Hashable]:
        """The kinds that give each of `axes` an axis of the layer to itself."""
        return [axis if axis in axes else kind
                for axis, kind in enumerate(self.kinds(lambda _: "other"))]

    # Moving elements

    def reshape(self, *shape: int) -> Tensor:
        if math.prod(shape) != self.size:
            raise Refusal(f"{list(self.shape)} cannot be reshaped to {list(shape)}")
        return self.result(self.source, shape)

    def transpose(self, *order: int) -> Tensor:
        if sorted(order) != list(range(self.rank)):
            raise Refusal(f"{list(order)} is no order of {self.rank} axes")
        shape = pick(self.shape, order)
        if self.value is not None:
            return self.result(self.value.transpose(order), shape)

        # Axes that stay neighbours form a run, which moves as one.
        old = [axis for axis in range(self.rank) if self.shape[axis] > 1]
        runs: list[list[int]] = []
        for axis in (axis for axis in order if axis in old):
            if not runs or old.index(axis) != old.index(runs[-1][-1]) + 1:
                runs.append([])
            runs[-1].append(axis)
        run_of = {axis: i for i, run in enumerate(runs) for axis in run}
        groups = find_groups(self.shape, self.kinds(run_of.get), self.layout)
        if groups is None:
            # Bringing one run to its place takes four axes, and leaves fewer runs.
            front = runs[0] + runs[1] if runs[0][0] == old[0] else runs[0]
            step = front + [axis for axis in range(self.rank) if axis not in front]
            return self.transpose(*step).transpose(*map(step.index, order))
        places = [max((run_of.get(axis, -1) for axis in group), default=-1) for group in groups]
        moving = iter(sorted((i for i in range(4) if places[i] >= 0), key=places.__getitem__))
        layer = self.layer(merged(self.shape, groups))
        return self.result(layer.permuted([i if places[i] < 0 else next(moving) for i in range(4)]),
                           shape)

    def swap(self, a: int, b: int) -> Tensor:
        order = list(range(self.rank))
        order[a], order[b] = order[b], order[a]
        return self.transpose(*order)

    def broadcast(self, shape: Shape) -> Tensor:
        shape = checked(np.broadcast_shapes(self.shape, shape))
        if self.value is not None:
            return self.result(np.broadcast_to(self.value, shape), shape)
        if math.prod(shape) in (0, self.size):
            return self.result(self.source, shape)
        own = padded(self.shape, len(shape))
        groups = need_groups(shape, [None if b == 1 else a == b for a, b in zip(own, shape)])
        wide = merged(shape, groups)
        return self.result(
            Layer("broadcast", [self.layer(merged(own, groups))], wide, {"shape": wide}), shape)

    def take(self, axis: int, indices: Sequence[int]) -> Tensor:
        """As NumPy's. Each run of evenly rising indices is one slice."""
        shape = checked(replaced(self.shape, axis, len(indices)))
        if self.value is not None or not len(indices):
            return self.result(self.source if self.value is None else
                               self.value.take(np.array(indices, int), axis), shape)
        runs: list[range] = []
        for index in indices:
            last = runs[-1] if runs else range(0)
            if len(last) == 1 and index > last[0] or last and index == last[-1] + last.step:
                runs[-1] = range(last[0], index + 1, index - last[-1])
            else:
                runs.append(range(index, index + 1))
            if len(runs) > MOST_SLICES:
                raise Refusal(f"it would take more than {MOST_SLICES} slices")
        slices = {run: self.slice(axis, run) for run in runs}
        return concat([slices[run] for run in runs], axis)

    def slice(self, axis: int, kept: range) -> Tensor:
        if kept == range(self.shape[axis]):
            return self
        if self.value is not None or not kept or kept.step < 0:
            return self.take(axis, kept)
        groups = need_groups(self.shape, self.apart([axis]), self.layout)
        shape = replaced(self.shape, axis, len(kept))
        span = f"{kept[0]}:{kept[-1] + 1}" + f":{kept.step}" * (kept.step > 1 and len(kept) > 1)
        return self.result(Layer("slice", [self.layer(merged(self.shape, groups))],
                                 merged(shape, groups), {LETTERS[group_of(groups, axis)]: span}),
                           shape)

    # Arithmetic

    def apply(self, function: str) -> Tensor:
        if self.value is not None and function in FUNCTIONS:
            return self.result(FUNCTIONS[function](self.value))
        return self.result(Layer("copy", [self.layer(self.layout)], self.layout, act=function))

    def over(self, axes: Iterable[int], operation: str, **options: float) -> Tensor:
        """A reduction, which keeps its axes with an extent of 1; or a softmax or a norm."""
        axes = tuple(axis for axis in axes if self.shape[axis] != 1)
        reduces = operation in REDUCTIONS
        shape = tuple(1 if reduces and i in axes else n for i, n in enumerate(self.shape))
        if self.value is not None and reduces:
            return self.result(REDUCTIONS[operation](self.value, axes), shape)
        if not axes:
            return self if reduces else self * 0 + float(operation == "softmax")
        groups = need_groups(self.shape, self.kinds(axes.__contains__), self.layout)
        axis = letters(sorted({group_of(groups, axis) for axis in axes}))
        return self.result(Layer(operation, [self.layer(merged(self.shape, groups))],
                                 merged(shape, groups), {"axis": axis, **options}), shape)

    def mix(self, axis: int, matrix: Array) -> Tensor:
        """Multiplies each vector along `axis` by the matrix [outputs, inputs], in a convolution."""
        if matrix.shape[1] != self.shape[axis]:
            raise Refusal(f"{list(self.shape)} and {list(matrix.T.shape)} cannot be multiplied")
        shape = replaced(self.shape, axis, len(matrix))
        if self.value is not None:
            return self.result(np.moveaxis(np.tensordot(self.value, matrix, (axis, 1)), -1, axis),
                               shape)
        groups = need_groups(self.shape, self.apart([axis]), self.layout)
        order = [i for i in range(4) if i != group_of(groups, axis)]
        order.insert(1, group_of(groups, axis))
        x = self.layer(merged(self.shape, groups))
        x = x.permuted(order).shaped(pick(x.shape, order))
        y = Layer("conv", [x], replaced(x.shape, 1, len(matrix)),
                  {"kernel": matrix[:, :, None, None]})
        return self.result(y.permuted([order.index(i) for i in range(4)]), shape)

    def combine(self, operation: str, operand: Tensor | npt.ArrayLike) -> Tensor:
        other = Tensor.of(operand)
        shape = checked(np.broadcast_shapes(self.shape, other.shape))
        if self.value is not None and other.value is not None:
            wide = np.dtype(float) if self.dtype.kind == "f" else self.dtype
            return self.result(ARITHMETIC[operation](self.value.astype(wide), other.value), shape)
        a, b = self, other
        if a.value is not None and operation not in ("sub", "div"):
            a, b = b, a
        if b.number == {"add": 0, "sub": 0, "mul": 1, "div": 1}.get(operation, math.nan):
            return self.result(a.broadcast(shape).source, shape)
        shapes = [padded(x.shape, len(shape)) for x in (a, b)]
        kinds = [None if n == 1 else (i == n, j == n) for n, i, j in zip(shape, *shapes)]
        like = max((a, b), key=lambda x: (x.value is None, x.size)).layout
        groups = need_groups(shape, kinds, like)
        operands = [x.layer(merged(own, groups)) for x, own in zip((a, b), shapes)]
        return self.result(Layer(operation, operands, merged(shape, groups)), shape)

    def __add__(self, other: Tensor | npt.ArrayLike) -> Tensor:
        return self.combine("add", other)

    def __sub__(self, other: Tensor | npt.ArrayLike) -> Tensor:
        return self.combine("sub", other)

    def __mul__(self, other: Tensor | npt.ArrayLike) -> Tensor:
        return self.combine("mul", other)

    def __truediv__(self, other: Tensor | npt.ArrayLike) -> Tensor:
        return self.combine("div", other)

    def __neg__(self) -> Tensor:
        return self * -1


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    if len({(part.rank, replaced(part.shape, axis)) for part in parts}) > 1:
        raise Refusal(f"{', '.join(str(list(part.shape)) for part in parts)} differ in more than "
                      f"axis {axis}")
    shape = checked(replaced(parts[0].shape, axis, sum(part.shape[axis] for part in parts)))
    parts = [part for part in parts if part.size] or parts[:1]
    first = next((part for part in parts if part.value is None), parts[0])
    if len(parts) == 1:
        return first.result(first.source, shape)
    if first.value is not None:
        return first.result(np.concatenate([np.asarray(p.value) for p in parts], axis), shape)
    groups = need_groups(first.shape, first.apart([axis]), first.layout)
    operands = [part.layer(merged(part.shape, groups)) for part in parts]
    return first.result(Layer("concat", operands, merged(shape, groups),
                              {"axis": LETTERS[group_of(groups, axis)]}), shape)
