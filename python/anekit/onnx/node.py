"""One node of a model as its operator sees it, and the table of operators."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .tensor import Array, Refusal, Tensor

T = TypeVar("T")
Operator = Callable[["Node"], "Tensor | Sequence[Tensor]"]

OPERATORS: dict[str, Operator] = {}

# These also take 8-bit integers, which fp16 holds exactly. The rest would have to wrap around.
TAKE_BYTES: set[str] = set()

# The types that NumPy has too, by ONNX's numbers.
DTYPES: dict[int, np.dtype[Any]] = {
    numpy_helper.from_array(np.zeros(1, name)).data_type: np.dtype(name)
    for name in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 bool".split()}


def operator(*names: str, takes_bytes: bool = False) -> Callable[[Operator], Operator]:
    def register(function: Operator) -> Operator:
        OPERATORS.update(dict.fromkeys(names, function))
        TAKE_BYTES.update(names if takes_bytes else ())
        return function
    return register


def dtype_of(code: int) -> np.dtype[Any]:
    if code not in DTYPES:
        names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
        raise Refusal(f"the type {names.get(code, code)} is not supported")
    return DTYPES[code]


def can_carry(dtype: np.dtype[Any]) -> bool:
    """Whether the engine can hold a tensor of this type at run time."""
    return dtype.kind == "f" or dtype in (np.int8, np.uint8)


def array_of(tensor: onnx.TensorProto) -> Array:
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        raise Refusal("its data is in another file; give the model's path, or load that data first")
    if tensor.data_type == onnx.TensorProto.BFLOAT16:
        bits = np.frombuffer(tensor.raw_data, "<u2") if tensor.raw_data else tensor.int32_data
        return (np.array(bits, np.uint32) << 16).view(np.float32).reshape(tensor.dims)
    dtype_of(tensor.data_type)
    return np.asarray(numpy_helper.to_array(tensor))


@dataclasses.dataclass
class Node:
    """It notes which attributes and inputs were looked at, so that none is silently ignored."""

    proto: onnx.NodeProto
    opset: int
    inputs: list[Tensor | None]

    def __post_init__(self) -> None:
        self.type: str = self.proto.op_type
        self.attributes = {a.name: helper.get_attribute_value(a) for a in self.proto.attribute}
        self.unread = set(self.attributes) - {"consumed_inputs"}  # a hint, up to opset 5
        self.unread_inputs = {i for i, x in enumerate(self.inputs) if x is not None}

    def optional(self, index: int) -> Tensor | None:
        self.unread_inputs.discard(index)
        return self.inputs[index] if index < len(self.inputs) else None

    def __getitem__(self, index: int) -> Tensor:
        tensor = self.optional(index)
        if tensor is None:
            raise Refusal(f"input {index} is missing")
        return tensor

    def all(self) -> list[Tensor]:
        return [self[i] for i in range(max(len(self.inputs), 1))]

    def constant(self, index: int, what: str) -> Array:
        value = self[index].value
        if value is None:
            raise Refusal(f"its {what} '{self.proto.input[index]}' must be a constant, such as an "
                          "initializer")
        return value

    def get(self, name: str, default: T) -> T:
        """The attribute, which must have the type of the default."""
        self.unread.discard(name)
        value = self.attributes.get(name, default)
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        if not isinstance(value, type(default)):
            raise Refusal(f"the attribute {name} has the wrong type")
        return value

    def choice(self, name: str, default: T, *others: T) -> T:
        value = self.get(name, default)
        if value != default and value not in others:
            raise Refusal(f"{name}={value} is not supported")
        return value

    def ignore(self, *names: str) -> None:
        self.unread.difference_update(names)

    def numbers(self, name: str, index: int | None = None) -> list[Any]:
        """An attribute, or the constant input that later opsets have in its place; or []."""
        if index is not None and self.optional(index) is not None:
            return list(self.constant(index, name).ravel().tolist())
        self.unread.discard(name)
        return list(np.ravel(self.attributes.get(name, [])).tolist())

    def axes(self, axes: Sequence[int], rank: int | None = None) -> list[int]:
        """Counted from the start, by default among those of the first input."""
        rank = self[0].rank if rank is None else rank
        if any(not -rank <= axis < rank for axis in axes) or \
                len({axis % rank for axis in axes}) < len(axes):
            raise Refusal(f"{list(axes)} are not distinct axes of a tensor that has {rank}")
        return [axis % rank for axis in axes]

    def axis(self, default: int) -> int:
        return self.axes([self.get("axis", default)])[0]

    def convert(self) -> list[Tensor]:
        for name, x in zip(self.proto.input, self.inputs):
            if x and x.value is None and x.dtype.kind != "f" and self.type not in TAKE_BYTES:
                raise Refusal(f"'{name}' is {x.dtype}, and the engine computes in floating point")
        with np.errstate(all="ignore"):
            made = OPERATORS[self.type](self)
            results = [y.typed(y.dtype) for y in ([made] if isinstance(made, Tensor) else made)]
        unread = [*(f"the attribute {name}" for name in sorted(self.unread)),
                  *(f"the input '{self.proto.input[i]}'" for i in sorted(self.unread_inputs))]
        if unread:
            raise Refusal(f"{' and '.join(unread)} {'are' if unread[1:] else 'is'} not supported")
        return results
