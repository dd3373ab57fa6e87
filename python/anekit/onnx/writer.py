"""Collects the nodes and constants of a model that is being written."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper

from .. import Error

MOST_BYTES = 2 * 10 ** 9


def utf8(name: str) -> str:
    """A program's names may be any bytes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


class Writer:
    """Nodes and constants are named after the layer that is being written."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.taken = collections.Counter(reserved)
        self.stem, self.size = "", 0

    def fresh(self, name: str) -> str:
        result = name = utf8(name)
        while result in self.taken:
            self.taken[name] += 1
            result = f"{name}_{self.taken[name]}"
        self.taken[result] += 1
        return result

    def constant(self, role: str, value: npt.ArrayLike, dtype: npt.DTypeLike = np.float32) -> str:
        name = self.fresh(f"{self.stem}/{role}")
        self.initializers.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        self.size += len(self.initializers[-1].raw_data)
        if self.size > MOST_BYTES:
            raise Error("in float32 the weights pass the 2 GB that one ONNX file can hold")
        return name

    def integers(self, role: str, value: npt.ArrayLike) -> str:
        return self.constant(role, value, np.int64)

    def __call__(self, op_type: str, *operands: str | float, **attributes: Any) -> str:
        inputs = [x if isinstance(x, str) else self.constant("constant", x) for x in operands]
        name = self.fresh(f"{self.stem}/{op_type}")
        self.nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def rename_result(self, name: str) -> str:
        self.nodes[-1].output[0] = name
        return name
