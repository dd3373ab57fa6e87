"""A program as a network of layers. These are copies, and are equal only to themselves."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _library
from ._calls import walk
from .errors import Error, MissingIndex
from .records import shape_text


@dataclass(frozen=True, eq=False)
class Tensor:
    """Its shape is (n, c, h, w). A constant has no name, and no value if the file lacks it."""

    name: str | None
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    value: NDArray[Any] | None

    @property
    def is_constant(self) -> bool:
        return self.name is None

    def __repr__(self) -> str:
        name = "constant" if self.name is None else repr(self.name)
        return f"<Tensor {name}: {self.dtype} {shape_text(self.shape)}>"


@dataclass(frozen=True, eq=False)
class Table:
    """An activation table's numbers as they are stored, and the factor for its input."""

    numbers: NDArray[np.float16] = dataclasses.field(repr=False)
    scale: float = 1.0

    def __call__(self, x: ArrayLike) -> NDArray[np.float64]:
        """The table's value at each x, before the engine rounds it."""
        values = _convert.dense(x, "x").astype(np.float64)
        values *= self.scale
        numbers = _convert.dense(self.numbers, "the table")
        if (numbers.dtype != np.float16 or numbers.size != _library.TABLE_SIZE or _library.function(
                "table_values")(numbers.ctypes.data, values.ctypes.data, values.size) < 0):
            raise Error(f"a table is {_library.TABLE_SIZE} float16 numbers with a known mode")
        return values

    def knots(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Points (x, y) whose straight lines give the table wherever scale * x is a finite fp16."""
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        x = np.unique(halves[np.isfinite(halves)]).astype(np.float64)
        y = Table(self.numbers)(x)
        with np.errstate(invalid="ignore"):
            slopes = np.where(y[1:] == y[:-1], 0, np.diff(y) / np.diff(x))
        turns = np.flatnonzero([True, *(slopes[1:] != slopes[:-1]), True])
        turns = turns[::-1] if self.scale < 0 else turns
        return x[turns] / self.scale, y[turns]


@dataclass(frozen=True, eq=False)
class Function:
    """An activation. The name is "table" if it has no other; `table` is None if it needs none."""

    name: str
    parameters: tuple[float, float]
    table: Table | None


@dataclass(frozen=True, eq=False)
class Layer:
    """`kind` and the keys of `options` and `arrays` are as in the text, and no option is left out.

    A task that is not understood has the kind "task", no result and an `obstacle`.
    """

    kind: str
    operands: tuple[Tensor, ...]
    result: Tensor | None
    options: dict[str, Any]
    arrays: dict[str, Tensor]
    act: Function | None
    tasks: tuple[int, ...]
    obstacle: str | None
    outline: str

    def __str__(self) -> str:
        return self.outline

    def __repr__(self) -> str:
        return f"<Layer {self.outline}>"


@dataclass(frozen=True, eq=False)
class Network(Sequence[Layer]):
    """The layers of one procedure in running order, and its ports' tensors by their names."""

    layers: tuple[Layer, ...]
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]

    def __len__(self) -> int:
        return len(self.layers)

    @overload
    def __getitem__(self, index: int) -> Layer: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Layer]: ...

    def __getitem__(self, index: int | slice) -> Layer | Sequence[Layer]:
        try:
            return self.layers[index]
        except IndexError:
            raise MissingIndex(f"there is no layer {index} among its {len(self)}") from None
        except (TypeError, ValueError) as error:
            raise Error(f"layers are chosen by a number or a slice: {error}") from None

    def require_complete(self) -> None:
        """Raises an error that names whatever keeps the network from being computed."""
        gaps = []
        for layer in self:
            act = layer.act
            if layer.obstacle:
                gaps.append(layer.obstacle)
            elif (act and act.name == "table" and not act.table) or any(
                    t.is_constant and t.value is None
                    for t in (*layer.operands, *layer.arrays.values())):
                gaps.append(f"the file does not hold the weights of {layer}; a bare stream takes "
                            "them from -i weights=FILE")
        if gaps:
            raise Error("\n".join(gaps))

    def __repr__(self) -> str:
        return "[" + ",\n ".join(map(repr, self)) + "]"


def _constant(c: _library.Array) -> Tensor:
    return Tensor(None, tuple(c.shape[:c.rank]), _convert.DTYPES[c.dtype.decode()],
                  _convert.array_of(c) if c.data else None)


def _tensors(first: int | None, known: dict[bytes, Tensor]) -> list[Tensor]:
    """A name always gives the same object, so that a result is found among later operands."""
    def tensor(c: _library.Array) -> Tensor:
        if c.name is None:
            return _constant(c)
        return known.setdefault(
            c.name, dataclasses.replace(_constant(c), name=_convert.name_of(c.name)))

    return [tensor(c) for c in walk(_library.Array, first)]


def _option(c: _library.Option) -> Any:
    if c.count:
        return c.numbers[0] if c.count == 1 else tuple(c.numbers[:c.count])
    return c.word.decode() if c.word else c.real


def _function(c: _library.Layer) -> Function:
    table = Table(_convert.array_at(c.table, np.dtype(np.float16), (_library.TABLE_SIZE,)),
                  c.table_scale) if c.table else None
    return Function(c.function.decode(), (c.parameters[0], c.parameters[1]), table)


def _layer(c: _library.Layer, known: dict[bytes, Tensor]) -> Layer:
    return Layer(c.kind.decode(), tuple(_tensors(c.operands, known)),
                 _tensors(c.result, known)[0] if c.result else None,
                 {o.name.decode(): _option(o) for o in walk(_library.Option, c.options)},
                 {a.name.decode(): _constant(a) for a in walk(_library.Array, c.arrays)},
                 _function(c) if c.function else None, tuple(c.tasks[:c.task_count]),
                 _convert.text_of(c.obstacle), _convert.text_of(c.outline) or "")


def read_network(address: int) -> Network:
    c = _library.Network.from_address(address)
    known: dict[bytes, Tensor] = {}
    inputs, outputs = ({str(t.name): t for t in _tensors(first, known)}
                       for first in (c.inputs, c.outputs))
    return Network(tuple(_layer(layer, known) for layer in walk(_library.Layer, c.layers)),
                   inputs, outputs)
